"""Arithmetic on arrays, from text. The text is parsed into a tree that is checked and walked, and is never run."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import reduce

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

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise ValueError(f"it has {len(text):,} characters, and the limit is {LONGEST}")
        if stray := re.search(r"[^\w\s.,()+\-*/%<>=!]", plain := text.translate(_SPELLINGS)):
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
        parts: list[ast.expr] = []
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                if number > float(np.finfo(float).max):
                    raise ValueError("a number in it is too large")
            case ast.Name(id=name):
                self.variables |= {name} - CONSTANTS.keys()
            case ast.UnaryOp(op=operator) if type(operator) in _OPERATORS:
                parts = [node.operand]
            case ast.BinOp(op=operator) if type(operator) in _OPERATORS:
                parts = [node.left, node.right]
            case ast.BoolOp():
                parts = node.values
            case ast.Compare() if all(type(operator) in _OPERATORS for operator in node.ops):
                parts = [node.left, *node.comparators]
            case ast.Call(func=ast.Name(id=name), args=parts, keywords=[]):
                if name not in FUNCTIONS:
                    raise ValueError(f"there is no function {name}. There are: {', '.join(FUNCTIONS)}")
                if len(parts) != FUNCTIONS[name][1]:
                    raise ValueError(
                        f"{name} works point by point, and takes {counted(FUNCTIONS[name][1], 'argument')}"
                    )
            case _:
                raise ValueError(f"{ast.unparse(node):.40} isn't arithmetic")
        for part in parts:
            self._check(part, depth + 1)

    def evaluate(self, variables: Mapping[str, Array]) -> Array:
        """In double precision. Whatever depends on a NaN is NaN."""
        with np.errstate(all="ignore"):
            return _value(self.tree, variables)


def with_names(text: str, names: Mapping[str, str]) -> str:
    """A formula's text, with its variables renamed."""
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def constant_value(node: ast.expr) -> float | None:
    """The value of a part of a formula, or None if it has variables or isn't finite."""
    with np.errstate(all="ignore"), suppress(KeyError):
        return value if np.isfinite(value := float(_value(node, {}))) else None
    return None


def _value(node: ast.expr, variables: Mapping[str, Array]) -> Array:
    def of(*parts: ast.expr) -> list[Array]:
        return [_value(part, variables) for part in parts]

    def compared(operator: ast.cmpop, *sides: ast.expr) -> Array:
        # A number is rounded as the field beside it was, so that f == 0.1 finds the 0.1 of single precision.
        stored = [variables[side.id].dtype for side in sides if isinstance(side, ast.Name) and side.id in variables]
        return _test(
            operator, *(value.astype(stored[0]) if stored and not value.ndim else value for value in of(*sides))
        )

    match node:
        case ast.Name(id=name):
            return np.asarray(CONSTANTS[name] if name in CONSTANTS else variables[name], np.float64)
        case ast.UnaryOp():
            return _OPERATORS[type(node.op)](*of(node.operand))
        case ast.BinOp():
            return _OPERATORS[type(node.op)](*of(node.left, node.right))
        case ast.BoolOp():
            return reduce(lambda left, right: _test(node.op, left, right), of(*node.values))
        case ast.Compare():
            return reduce(np.multiply, map(compared, node.ops, [node.left, *node.comparators], node.comparators))
        case ast.Call(func=ast.Name(id=name)):
            return FUNCTIONS[name][0](*of(*node.args))
    return np.asarray(float(ast.literal_eval(node)))


def _test(operator: ast.AST, left: Array, right: Array) -> Array:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, _OPERATORS[type(operator)](left, right))
