"""The unit of a formula's result, and the conversions that its terms need in order to be added or compared."""

import ast
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from topopilot.data.field_formula import FieldFormula
from topopilot.data.formula import constant_value
from topopilot.data.units import DIFFERENCE, conversion, factor, has_offset, is_known, of_difference, product

_OF_LIKE_ARGUMENTS = ("abs", "floor", "ceil", "min", "max", "minimum", "maximum", "clip", "hypot")
_OF_ONE_ARGUMENT = ("norm", "trace", "transpose", "mean")
_ROOTS = {"sqrt": 1 / 2, "cbrt": 1 / 3}


@dataclass(frozen=True)
class _Term:
    """`units` is None for a plain number, which takes the unit of what it meets, and empty where it is unknown."""

    tree: ast.expr
    units: str | None = None
    constant: float | None = None
    """What it was multiplied by, if that number may have a unit of its own, or convert one: 9.81, or 1/100."""
    zeros: float = 1.0
    """How many times it holds the zero of its temperature scale. A difference holds none."""


class FormulaWithUnits:
    """Raises ValueError, with the reason, if the formula adds or compares what doesn't convert."""

    def __init__(self, formula: FieldFormula, units: Mapping[str, str]) -> None:
        self._variables = units
        self.conversions: list[str] = []
        result = self._term(formula.tree)
        self.formula = copy(formula)
        self.formula.tree = result.tree
        self.units = (result.constant is None and result.units) or ""
        self.is_difference = result.zeros == 0
        if self.is_difference:
            self.units = of_difference(self.units)

    def _term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Name(id=name) if name in self._variables:
                units = self._variables[name]
                return _Term(node, units.removeprefix(DIFFERENCE), zeros=float(not units.startswith(DIFFERENCE)))
            case ast.UnaryOp():
                inner = self._term(node.operand)
                sign = -1 if isinstance(node.op, ast.USub) else 1
                return replace(inner, tree=ast.UnaryOp(node.op, inner.tree), zeros=sign * inner.zeros)
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mod()):
                return self._sum(node)
            case ast.BinOp(op=ast.Pow()) | ast.Call(func=ast.Name(id="pow")):
                base, exponent = map(self._term, node.args if isinstance(node, ast.Call) else (node.left, node.right))
                return _power(base, constant_value(exponent.tree), ast.BinOp(base.tree, ast.Pow(), exponent.tree))
            case ast.BinOp():
                left, right = self._term(node.left), self._term(node.right)
                power = 1 if isinstance(node.op, ast.Mult) else -1
                return self._product(left, right, power, lambda one, other: ast.BinOp(one, node.op, other))
            case ast.Call(func=ast.Name(id="dot" | "cross")):
                left, right = map(self._term, node.args)
                return self._product(left, right, 1, lambda one, other: ast.Call(node.func, [one, other], []))
            case ast.List():
                entries = self._alike([self._term(entry) for entry in node.elts])
                return replace(_shared(entries), tree=ast.List([entry.tree for entry in entries]))
            case ast.Subscript():
                whole = self._term(node.value)
                return replace(whole, tree=ast.Subscript(whole.tree, node.slice))
            case ast.Compare():
                first, *others = self._alike([self._term(side) for side in (node.left, *node.comparators)])
                return _Term(ast.Compare(first.tree, node.ops, [other.tree for other in others]))
            case ast.BoolOp():
                return _Term(ast.BoolOp(node.op, [self._term(part).tree for part in node.values]))
            case ast.Call(func=ast.Name(id=name)):
                return self._call(name, [self._term(part) for part in node.args])
        return _Term(node)

    def _call(self, name: str, parts: list[_Term]) -> _Term:
        conditions, parts = (parts[:1], parts[1:]) if name == "where" else ([], parts)
        parts = self._alike(parts)
        tree = ast.Call(ast.Name(name), [part.tree for part in conditions + parts], [])
        if name in _ROOTS:
            return _power(parts[0], _ROOTS[name], tree)
        if conditions or name in _OF_LIKE_ARGUMENTS + _OF_ONE_ARGUMENT:
            return replace(_shared(parts), tree=tree)
        # A determinant's power is the tensors' size, which is known only once they are read.
        return _Term(tree, "" if name == "det" else None)

    def _sum(self, node: ast.BinOp) -> _Term:
        left, right = terms = self._alike([self._term(node.left), self._term(node.right)])
        total = replace(_shared(terms), tree=ast.BinOp(left.tree, node.op, right.tree))
        if left.units and right.units:
            return replace(total, zeros=left.zeros + (right.zeros if isinstance(node.op, ast.Add) else -right.zeros))
        # A number that is added to a temperature usually changes its scale, as 273.15 does.
        shifts = total.units and (total.units == "K" or factor(total.units, "K"))
        return replace(total, units="") if shifts else total

    def _product(self, left: _Term, right: _Term, power: int, joined: Callable[..., ast.expr]) -> _Term:
        """The left times the right to the `power`, whose tree is `joined` from theirs."""
        if left.units and right.units and left.units != right.units and conversion(left.units, right.units):
            left, right = (self._converted(one, "K") if has_offset(one.units or "") else one for one in (left, right))
        tree = joined(left.tree, right.tree)
        if right.units is None:
            return _scaled(left, constant_value(right.tree), power, tree)
        if left.units is None:
            number = constant_value(left.tree)
            if power == 1:
                return _scaled(right, number, 1, tree)
            return _scaled(_power(right, -1, tree), None if number == 1 else number, 1, tree)
        units, scale = product((_absolute(left), 1), (_absolute(right), power), per_second=False)
        if scale != 1:
            self.conversions.append(f"{ast.unparse(tree):.60} is multiplied by {scale:.6g}, to be in {units}")
        has_constant = left.constant is not None or right.constant is not None
        return _Term(_linear(tree, scale), units, np.nan if has_constant else None)

    def _alike(self, terms: list[_Term]) -> list[_Term]:
        """All in the unit of the first that has one."""
        first = next((term for term in terms if term.units), None)
        return [self._like(term, first) if first and term.units else term for term in terms]

    def _like(self, term: _Term, first: _Term) -> _Term:
        own, wanted = term.units or "", first.units or ""
        if own == wanted or (own.casefold() == wanted.casefold() and not is_known(own)):
            return replace(term, units=wanted)
        if found := conversion(own, wanted):
            by_hand = np.isclose(abs((term.constant or 1) / (first.constant or 1)), found[0], rtol=1e-3, atol=0)
            return replace(term, units="") if by_hand and found[0] != 1 else self._converted(term, wanted)
        if term.constant is None and first.constant is None:
            one, other = (f"{ast.unparse(each.tree):.60}" for each in (first, term))
            raise ValueError(
                f"{one} is in {wanted} and {other} in {own}, which don't convert. Multiply one by the constant that "
                "relates them, even if that is 1"
            )
        return replace(term, units="")

    def _converted(self, term: _Term, wanted: str) -> _Term:
        scale, offset = conversion(term.units or "", wanted) or (1, 0)
        if (scale, offset) != (1, 0):
            self.conversions.append(f"{ast.unparse(term.tree):.60} is converted from {term.units} to {wanted}")
        return replace(term, tree=_linear(term.tree, scale, offset * term.zeros), units=wanted)


def _linear(tree: ast.expr, scale: float, offset: float = 0) -> ast.expr:
    scaled = tree if scale == 1 else ast.BinOp(tree, ast.Mult(), ast.Constant(scale))
    return ast.BinOp(scaled, ast.Add(), ast.Constant(offset)) if offset else scaled


def _shared(terms: list[_Term]) -> _Term:
    """What is known of the unit of any one of several that are alike."""

    def both(one: _Term, other: _Term) -> _Term:
        if one.units is None or other.units is None:
            return other if one.units is None else one
        constant = one.constant if one.constant == other.constant else np.nan
        return replace(one, units=one.units and other.units, constant=constant)

    return reduce(both, terms)


def _absolute(term: _Term) -> str:
    """Products and powers of a temperature on a scale such as degC have no unit, though those of a difference do."""
    return "" if term.zeros and has_offset(term.units or "") else term.units or ""


def _power(base: _Term, exponent: float | None, tree: ast.expr) -> _Term:
    if base.units is None:
        return _Term(tree)
    units, scale = product((_absolute(base), exponent), per_second=False) if exponent else ("", 1)
    return _Term(tree, units if scale == 1 else "", None if base.constant is None else np.nan)


def _scaled(term: _Term, number: float | None, power: int, tree: ast.expr) -> _Term:
    """Only a small whole number, or one over it, is surely a plain one, as in (f + g)/2."""
    if not number or term.units is None:
        return replace(term, tree=tree)
    multiple = number**power
    is_plain = term.constant is None and round(max(abs(number), 1 / abs(number)), 9) in range(2, 10)
    constant = None if is_plain else (term.constant or 1) * multiple
    return _Term(tree, term.units, constant, term.zeros * multiple)
