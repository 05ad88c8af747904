"""Formulas of fields, which may be vectors and tensors, and may be averaged over their domain.

While a formula is evaluated the points run along the last axis, so that scalars broadcast: a vector is (d, n), and a
tensor (d, d, n). A constant has 1 for n. With a d of 2 the components are along the rows of a flat domain's `frame`,
and with 3 along the world's axes.
"""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import (
    AsymmetricTensorField,
    Field,
    ScalarField,
    SymmetricTensorField,
    TensorField,
    VectorField,
)
from topopilot.data.formula import Formula, applied, constant_value
from topopilot.data.measures import vertex_measures
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_blocks

Sort = type[Field]

_BY_RANK: tuple[Sort, ...] = (ScalarField, VectorField, AsymmetricTensorField)
_NOUNS = ("a number", "a vector", "a tensor")
# The rank of each function's result, for the ranks of the arguments that it takes.
_RANKS: dict[str, dict[tuple[int, ...], int]] = {
    "norm": {(1,): 0, (2,): 0},
    "dot": {(1, 1): 0, (1, 2): 1, (2, 1): 1, (2, 2): 2},
    "cross": {(1, 1): 1},
    "trace": {(2,): 0},
    "det": {(2,): 0},
    "transpose": {(2,): 2},
    "mean": {(0,): 0, (1,): 1, (2,): 2},
}
_OF_ANY_SIZE = (
    "Vectors and tensors can be added to their like, as in f - [1, 0], and multiplied or divided by numbers. For "
    f"anything else take a component, as in f[0], or use {', '.join(_RANKS)}"
)


class FieldFormula(Formula):
    """A formula that may also hold [a, b], f[0], f[0, 1] and the functions of vectors and tensors."""

    arguments: ClassVar[Mapping[str, int]] = {**Formula.arguments, **{f: len(min(r)) for f, r in _RANKS.items()}}

    def operands(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.List(elts=entries):
                if len(entries) not in (2, 3):
                    raise ValueError(f"a vector has 2 or 3 entries, and {ast.unparse(node):.40} has {len(entries)}")
                return entries
            case ast.Tuple():
                raise ValueError("a vector goes in square brackets, as in [1, 0], and a decimal takes a point")
            case ast.Subscript():
                _indices(node)
                return [node.value]
        return super().operands(node)

    def sort(self, grid: Domain, fields: Mapping[str, type[Data]]) -> Sort:
        """The class of the result, from those of the fields. Raises ValueError where operands don't go together."""

        def of(node: ast.expr) -> Sort:
            if isinstance(node, ast.Name) and issubclass(given := fields.get(node.id, ScalarField), Field):
                return given
            if isinstance(node, ast.List) and len(node.elts) < len(grid.frame):
                raise ValueError(f"{ast.unparse(node):.40} needs three entries on this domain")
            parts = self.operands(node)
            sorts = [of(part) for part in parts]
            ranks = tuple(2 if issubclass(sort, TensorField) else _BY_RANK.index(sort) for sort in sorts)
            if (rank := _rank(node, parts, ranks)) is None:
                listed = zip(parts, ranks, strict=True)
                what = " and ".join(f"{ast.unparse(part):.40} is {_NOUNS[own]}" for part, own in listed)
                raise ValueError(f"in {ast.unparse(node):.60}, {what}. {_OF_ANY_SIZE}")
            return SymmetricTensorField if rank == 2 and _is_symmetric(node, sorts) else _BY_RANK[rank]

        return of(self.tree)

    def evaluate_on(self, grid: Domain, variables: Mapping[str, Array]) -> tuple[Array, dict[str, Array]]:
        """The (n, ...) float64 values, and each mean that went into them by its text. `sort` must have passed.

        The variables are (n, ...) too. Points are taken a block at a time, so what is in between stays small.
        """
        means: dict[ast.expr, Array] = {}

        def in_block(node: ast.expr, rows: slice) -> Array:
            with np.errstate(all="ignore"):
                own = {name: _by_component(variables[name][rows]) for name in self.variables}
                return np.atleast_1d(self._value(node, grid, own, means))

        def fill(rows: slice) -> None:
            parts = in_block(self.tree, rows)
            for component in np.ndindex(parts.shape[:-1]):
                values[rows, *component] = parts[component]

        for call in self._means_in(self.tree):
            means[call] = _mean(grid, partial(in_block, call.args[0]))
        values = np.empty((grid.size, *in_block(self.tree, slice(1)).shape[:-1]))
        in_blocks(fill, grid.size)
        return values, {f"{ast.unparse(call):.40}": mean for call, mean in means.items()}

    def _means_in(self, node: ast.expr) -> Iterator[ast.Call]:
        """Each comes after those that it needs."""
        for part in self.operands(node):
            yield from self._means_in(part)
        match node:
            case ast.Call(func=ast.Name(id="mean")):
                yield node

    def _value(
        self, node: ast.expr, grid: Domain, variables: Mapping[str, Array], means: Mapping[ast.expr, Array]
    ) -> Array:
        if node in means:
            return means[node][..., None]
        operands = _of_one_size([self._value(part, grid, variables, means) for part in self.operands(node)], grid.frame)
        match node:
            case ast.List():
                if operands[0].ndim > 1 and len(operands) != len(operands[0]):
                    raise ValueError(f"{ast.unparse(node):.40} needs as many rows as columns")
                return np.stack(np.broadcast_arrays(*map(np.atleast_1d, operands)))
            case ast.Subscript():
                if max(_indices(node)) >= len(operands[0]):
                    raise ValueError(f"{ast.unparse(node.value):.40} has only the components 0 and 1")
                return np.asarray(operands[0][_indices(node)])
            case ast.Call(func=ast.Name(id=name)) if name in _RANKS:
                return _function(name, grid, *operands)
        return applied(node, operands, variables)


def _by_component(values: Array) -> Array:
    """A scalar keeps its precision, to which the numbers that it is compared with are rounded."""
    return values if values.ndim == 1 else np.ascontiguousarray(np.moveaxis(values, 0, -1), np.float64)


def _indices(node: ast.Subscript) -> tuple[int, ...]:
    listed = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    texts = [ast.unparse(index) for index in listed]
    if not texts or not set(texts) <= set("012"):
        raise ValueError(f"components are numbered 0, 1 and 2, unlike in {ast.unparse(node):.40}")
    return tuple(map(int, texts))


def _rank(node: ast.expr, parts: Sequence[ast.expr], ranks: tuple[int, ...]) -> int | None:
    """0 for a number, 1 for a vector and 2 for a tensor. None if operands of these ranks don't suit the node."""
    match node:
        case ast.List():
            return ranks[0] + 1 if len(set(ranks)) == 1 and ranks[0] < 2 else None
        case ast.Subscript():
            return ranks[0] - len(_indices(node)) if ranks[0] >= len(_indices(node)) else None
        case ast.Call(func=ast.Name(id=name)) if name in _RANKS:
            return _RANKS[name].get(ranks)
        case ast.UnaryOp():
            return ranks[0]
        case ast.BinOp(op=ast.Add() | ast.Sub()) if ranks[0] == ranks[1]:
            return ranks[0]
        case ast.BinOp(op=ast.Mult() | ast.Div()) if ranks[1] == 0 or (ranks[0] == 0 and isinstance(node.op, ast.Mult)):
            return max(ranks)
        case ast.Call(func=ast.Name(id="where")) if ranks[0] == 0:
            # Zero and nan stand for a value of any size.
            sized = zip(ranks[1:], parts[1:], strict=True)
            choices = {rank for rank, part in sized if constant_value(part) != 0 and ast.unparse(part) != "nan"}
            return max(ranks) if len(choices) < 2 else None
    return None if any(ranks) else 0


def _is_symmetric(node: ast.expr, sorts: Sequence[Sort]) -> bool:
    """Whether a tensor is so by the way that it is made."""
    match node:
        case ast.List(elts=rows):
            texts = [[ast.unparse(entry) for entry in getattr(row, "elts", ())] for row in rows]
            return all(texts) and texts == [list(column) for column in zip(*texts, strict=False)]
        case ast.BinOp(op=ast.Add()) | ast.Call(func=ast.Name(id="dot")):
            one, other = map(ast.unparse, node.args if isinstance(node, ast.Call) else (node.left, node.right))
            if one == f"transpose({other})" or other == f"transpose({one})":
                return True
            if isinstance(node, ast.Call):
                return False
    return all(sort in (ScalarField, SymmetricTensorField) for sort in sorts)


def _in_world(value: Array, frame: Array) -> Array:
    if value.ndim < 2 or len(value) == 3:
        return value
    return np.asarray(frame.T @ value if value.ndim == 2 else np.einsum("ai,bj,abn->ijn", frame, frame, value))


def _of_one_size(operands: list[Array], frame: Array) -> list[Array]:
    differ = len({len(value) for value in operands if value.ndim > 1}) > 1
    return [_in_world(value, frame) for value in operands] if differ else operands


def _mean(grid: Domain, value_in: Callable[[slice], Array]) -> Array:
    """Over the points that have a value, each weighted by the area or volume that it stands for."""
    measures = vertex_measures(grid)

    def sums(rows: slice) -> tuple[Array, float]:
        value, weights = value_in(rows), measures[rows]
        value = np.broadcast_to(value, (*value.shape[:-1], len(weights)))
        if not np.isfinite(total := np.einsum("...n,n->...", value, weights)).all():
            known = np.isfinite(value).reshape(-1, len(weights)).all(axis=0)
            total = np.einsum("...n,n->...", np.where(known, value, 0), weights := weights * known)
        return total, weights.sum()

    totals, sizes = zip(*in_blocks(sums, grid.size), strict=True)
    with np.errstate(all="ignore"):
        return np.asarray(np.sum(totals, axis=0) / np.sum(sizes))


def _function(name: str, grid: Domain, first: Array, *others: Array) -> Array:
    match name:
        case "norm":
            result = np.hypot.reduce(first.reshape(-1, first.shape[-1]))
        case "dot":
            left, right = "i" * (first.ndim - 2), "k" * (others[0].ndim - 2)
            result = np.einsum(f"{left}j...,j{right}...->{left}{right}...", first, others[0])
        case "cross":  # Axes with z downward are left-handed.
            one, other = _in_world(first, grid.frame), _in_world(others[0], grid.frame)
            result = np.cross(one, other, axis=0) * (-1 if grid.downward else 1)
        case "trace":
            result = np.trace(first)
        case "det":
            result = np.linalg.det(np.moveaxis(first, -1, 0))
        case _:
            result = first.swapaxes(0, 1)
    return np.asarray(result)
