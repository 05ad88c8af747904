"""Arithmetic on arrays, from text. The text is parsed into a tree that is checked and walked, and is never run."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import pairwise
from typing import ClassVar

import numpy as np

from topopilot.data.base import counted
from topopilot.kernels.arrays import Array

LONGEST, DEEPEST = 500, 40
FIELDS, COORDINATES = "fghijk", "xyz"

CONSTANTS = {"pi": np.pi, "e": np.e, "nan": np.nan}
_SPELLINGS = str.maketrans({"^": "**", "−": "-", "×": "*", "·": "*", "÷": "/", "²": "**2", "³": "**3", "π": "pi"})


def _where(condition: Array, yes: Array, no: Array) -> Array:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, yes, no))


_PLAIN = "sin cos tan sinh cosh tanh arcsin arccos arctan asin acos atan exp log log10 log2 log1p sqrt cbrt abs sign"
FUNCTIONS: dict[str, tuple[Callable[..., Array], int]] = {
    **{name: (getattr(np, name), 1) for name in (*_PLAIN.split(), "floor", "ceil", "radians", "degrees")},
    **{name: (getattr(np, name), 2) for name in ("atan2", "arctan2", "hypot", "pow", "minimum", "maximum")},
    "ln": (np.log, 1),
    "min": (np.minimum, 2),
    "max": (np.maximum, 2),
    "clip": (np.clip, 3),
    "where": (_where, 3),
}
"""Each with the number of its arguments."""
_OPERATORS: dict[type[ast.AST], Callable[..., Array]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}


class Formula:
    """Making one raises ValueError, with the reason, unless the text holds only what is listed above."""

    arguments: ClassVar[Mapping[str, int]] = {name: count for name, (_, count) in FUNCTIONS.items()}
    """How many each function takes."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise ValueError(f"it has {len(text):,} characters, and the limit is {LONGEST}")
        if stray := re.search(r"[^\w\s.,()[\]+\-*/%<>=!]", plain := text.translate(_SPELLINGS)):
            raise ValueError(f"{stray[0]!r} has no meaning in a formula")
        try:
            with warnings.catch_warnings(action="error"):
                self.tree = ast.parse(" ".join(plain.split()), mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError("it isn't a formula such as 2*sqrt(f) + x; check the brackets and operators") from None
        self.variables: set[str] = set()
        self._check(self.tree, 0)

    def _check(self, node: ast.expr, depth: int) -> None:
        if depth > DEEPEST:
            raise ValueError(f"it nests operations more than {DEEPEST} deep")
        if isinstance(node, ast.Name):
            self.variables |= {node.id} - CONSTANTS.keys()
        for part in self.operands(node):
            self._check(part, depth + 1)

    def operands(self, node: ast.expr) -> list[ast.expr]:
        """The parts that a node is computed from. Raises ValueError for a node that a formula may not have."""
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                if number > float(np.finfo(float).max):
                    raise ValueError("a number in it is too large")
                return []
            case ast.Name():
                return []
            case ast.UnaryOp(op=operator) if type(operator) in _OPERATORS:
                return [node.operand]
            case ast.BinOp(op=operator) if type(operator) in _OPERATORS:
                return [node.left, node.right]
            case ast.BoolOp():
                return node.values
            case ast.Compare() if all(type(operator) in _OPERATORS for operator in node.ops):
                return [node.left, *node.comparators]
            case ast.Call(func=ast.Name(id=name), args=parts, keywords=[]):
                if name not in self.arguments:
                    raise ValueError(f"there is no function {name}. There are: {', '.join(self.arguments)}")
                if len(parts) != self.arguments[name]:
                    how = "works point by point, and " * (name in FUNCTIONS)
                    raise ValueError(f"{name} {how}takes {counted(self.arguments[name], 'argument')}")
                return parts
        raise ValueError(f"{ast.unparse(node):.40} isn't arithmetic")

    def evaluate(self, variables: Mapping[str, Array]) -> Array:
        """In double precision. Whatever depends on a NaN is NaN."""

        def value(node: ast.expr) -> Array:
            return applied(node, [value(part) for part in self.operands(node)], variables)

        with np.errstate(all="ignore"):
            return value(self.tree)


def with_names(text: str, names: Mapping[str, str]) -> str:
    """A formula's text, with its variables renamed."""
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def constant_value(node: ast.expr) -> float | None:
    """The value of a part of a formula, or None if it has variables or isn't a finite number."""
    with suppress(ValueError, KeyError):
        return value if np.isfinite(value := float(Formula(ast.unparse(node)).evaluate({}))) else None
    return None


def applied(node: ast.expr, operands: Sequence[Array], variables: Mapping[str, Array]) -> Array:
    """The value of a node, from those of its operands."""

    def compared(operator: ast.cmpop, sides: Sequence[ast.expr], values: Sequence[Array]) -> Array:
        # A number is rounded as the field beside it was, so that f == 0.1 finds the 0.1 of single precision.
        stored = [variables[side.id].dtype for side in sides if isinstance(side, ast.Name) and side.id in variables]
        return _test(operator, *(value.astype(stored[0]) if stored and not value.ndim else value for value in values))

    match node:
        case ast.Name(id=name):
            return np.asarray(CONSTANTS[name] if name in CONSTANTS else variables[name], np.float64)
        case ast.UnaryOp() | ast.BinOp():
            return _OPERATORS[type(node.op)](*operands)
        case ast.BoolOp():
            return reduce(lambda left, right: _test(node.op, left, right), operands)
        case ast.Compare():
            sides = pairwise([node.left, *node.comparators])
            return reduce(np.multiply, map(compared, node.ops, sides, pairwise(operands)))
        case ast.Call(func=ast.Name(id=name)):
            return FUNCTIONS[name][0](*operands)
    return np.asarray(float(ast.literal_eval(node)))


def _test(operator: ast.AST, left: Array, right: Array) -> Array:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, _OPERATORS[type(operator)](left, right))
