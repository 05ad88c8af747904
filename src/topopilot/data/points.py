"""Classified points: the critical points of scalars and vectors, and the degenerate points of tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from topopilot.data.base import Data, Shape, Table, place_columns, rows_of
from topopilot.data.kinds import Kind, code_list, names_of, scalar_kinds, tally
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Points(Data):
    """The base class of m classified points.

    `positions` is (m, 3). `codes` is (m,) and indexes `kinds()`, and `on_boundary` is an (m,) mask. `blank` marks a
    time step whose data is wholly missing. Every array that a subclass adds must also have a row for each point.
    """

    noun = "points"
    code_array: ClassVar[str] = "CriticalType"

    grid: Domain
    positions: Array
    codes: Array
    on_boundary: Array
    blank: bool
    remarks: tuple[str, ...]

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        """The kinds that such points can have on a domain of this dimension."""
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def kind(self) -> Array:
        """Each point's kind, by name."""
        return names_of(self.codes, self.kinds(self.grid.dimension))

    @property
    def groups(self) -> Array:
        """Each point's group of kinds, within which it can be tracked."""
        return np.asarray(np.array([kind.group for kind in self.kinds(self.grid.dimension)])[self.codes])

    def doubts(self) -> dict[str, Array]:
        """The points that may be no feature of the data, by the reason."""
        return {"on the boundary": self.on_boundary}

    def _columns(self) -> Table:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def _with(self, columns: Mapping[str, Any]) -> Self:
        return replace(self, **columns)

    def select(self, chosen: Array) -> Self:
        """The points that a mask or an array of rows chooses."""
        return self._with(rows_of(self._columns(), chosen))

    def joined(self, others: Sequence[Self]) -> Self:
        """These points, followed by the others'."""
        columns = [points._columns() for points in (self, *others)]
        return self._with({name: np.concatenate([part[name] for part in columns]) for name in columns[0]})

    def table(self) -> Table:
        return {**place_columns(self.grid, self.positions), "kind": self.kind, "on_boundary": self.on_boundary}

    def shape(self) -> Shape:
        arrays: Table = {self.code_array: self.codes.astype(np.int32), "OnBoundary": self.on_boundary.astype(np.uint8)}
        return Shape(self.positions, point_arrays=arrays)

    def array_meanings(self) -> dict[str, str]:
        return {self.code_array: code_list(kind.name for kind in self.kinds(self.grid.dimension))}

    def findings(self) -> list[str]:
        if self.blank:
            return ["none: every value is missing"]
        found = [tally(self.codes, self.kinds(self.grid.dimension)) or "none found"]
        found += [f"{int(mask.sum()):,} of them {why}" for why, mask in self.doubts().items() if mask.any()]
        return [*found, *self.remarks]


@dataclass(frozen=True, eq=False)
class CriticalPoints(Points):
    """The critical points of a scalar field, with the id and the value of the vertex that each lies at.

    `persistence` is that of the point's pair in the diagram of the same field, and NaN where it has none. `from_ties`
    marks those that would be regular if equal values were ordered another way.

    `depth` is how far the outermost closed contour round an extremum lies from its value, and NaN for a saddle. It is
    None where that wasn't measured, as in a field that is read in blocks.
    """

    noun = "critical points"

    vertices: Array
    values: Array
    persistence: Array
    from_ties: Array
    depth: Array | None = field(default=None, kw_only=True)

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        return scalar_kinds(dimension)

    def doubts(self) -> dict[str, Array]:
        return {**super().doubts(), "only from equal values": self.from_ties}

    def table(self) -> Table:
        return {
            **place_columns(self.grid, self.positions),
            "vertex": self.vertices,
            "kind": self.kind,
            "value": self.values,
            "persistence": self.persistence,
            "on_boundary": self.on_boundary,
            "from_ties": self.from_ties,
            **({} if self.depth is None else {"depth": self.depth}),
        }

    def shape(self) -> Shape:
        own = {"Scalar": self.values, "Persistence": self.persistence, "VertexId": self.vertices}
        own |= {} if self.depth is None else {"Depth": self.depth}
        return Shape(self.positions, point_arrays={**super().shape().point_arrays, **own})


class ClosedExtrema(CriticalPoints):
    """Minima and maxima that each have a closed contour round them."""

    noun = "closed extrema"


@dataclass(frozen=True, eq=False)
class VectorCriticalPoints(Points):
    """The zeros of a vector field.

    `sense` is (m,): 1 where the flow turns counterclockwise, -1 where clockwise, and 0 where it doesn't turn. `real`
    and `imaginary` are (m, d), with the eigenvalues of the Jacobian by falling real part and then imaginary part.
    """

    noun = "vector critical points"

    sense: Array
    real: Array
    imaginary: Array

    def _eigenvalues(self, name: str, real: str, imaginary: str) -> Table:
        parts = (real, self.real), (imaginary, self.imaginary)
        return {f"{name}{n + 1}{part}": rows[:, n] for n in range(self.real.shape[1]) for part, rows in parts}

    def table(self) -> Table:
        return {**super().table(), "sense": self.sense, **self._eigenvalues("eigenvalue", "_real", "_imag")}

    def shape(self) -> Shape:
        own = {"Sense": self.sense.astype(np.int32), **self._eigenvalues("Eigenvalue", "Real", "Imag")}
        return Shape(self.positions, point_arrays={**super().shape().point_arrays, **own})

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        # In a plane a real vortex flips between spiral source and sink, so all but saddles are one group.
        inward = 0 if dimension == 2 else 2
        return (
            Kind("source", "sources", "#e01f26", 0),
            Kind("sink", "sinks", "#2166d9", inward),
            Kind("saddle", "saddles", "white", 1),
            Kind("center", "centers", "#ffd21f", 0 if dimension == 2 else 3),
            Kind("spiral-source", "spiral sources", "#ff8a5c", 0),
            Kind("spiral-sink", "spiral sinks", "#59c8f5", inward),
        )


class DegeneratePoints(Points):
    """The points where the two eigenvalues of a tensor's symmetric part are equal."""

    noun = "degenerate points"
    code_array = "DegeneracyType"

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        return Kind("trisector", "trisectors", "#ff69b4", 0), Kind("wedge", "wedges", "white", 1)


@dataclass(frozen=True, eq=False)
class TablePoints(Points):
    """Points with all the `columns` of the table that they came from."""

    columns: Table

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        """Those of every other sort of point, and a last one for rows of no known kind."""
        sorts = VectorCriticalPoints, DegeneratePoints, CriticalPoints
        by_name = {kind.name: kind for sort in sorts for kind in sort.kinds(dimension)}
        return *by_name.values(), Kind("point", "points", "#ff9500", 0)

    def select(self, chosen: Array) -> Self:
        return replace(super().select(chosen), columns=rows_of(self.columns, chosen))

    def joined(self, others: Sequence[Self]) -> Self:
        columns = {name: np.concatenate([part.columns[name] for part in (self, *others)]) for name in self.columns}
        return replace(super().joined(others), columns=columns)

    def table(self) -> Table:
        return super().table() | self.columns
