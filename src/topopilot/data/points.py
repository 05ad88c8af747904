"""Classified points: the critical points of scalars and vectors, and the degenerate points of tensors."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.data.mesh import Domain
from topopilot.topology.complexes import Array


class Kind(NamedTuple):
    """`family` is a broader name that also covers it. Points are tracked within a `group`."""

    name: str
    plural: str
    color: str
    group: int
    family: str = ""


@dataclass(frozen=True, eq=False)
class Points(Data):
    """`codes` index `kinds()`. `blank` marks a time step whose data is wholly missing."""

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
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def kind(self) -> Array:
        """Each point's kind, by name."""
        return np.asarray(np.array([kind.name for kind in self.kinds(self.grid.dimension)])[self.codes])

    @property
    def groups(self) -> Array:
        return np.asarray(np.array([kind.group for kind in self.kinds(self.grid.dimension)])[self.codes])

    def doubts(self) -> dict[str, Array]:
        """The points that may be no feature of the data, by the reason."""
        return {"on the boundary": self.on_boundary}

    def _columns(self) -> dict[str, Array]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def select(self, chosen: Array) -> Self:
        return replace(self, **{name: column[chosen] for name, column in self._columns().items()})  # type: ignore[arg-type]

    def joined(self, others: Sequence[Self]) -> Self:
        columns = [points._columns() for points in (self, *others)]
        return replace(self, **{name: np.concatenate([part[name] for part in columns]) for name in columns[0]})  # type: ignore[arg-type]

    def _places(self) -> Table:
        return dict(zip("xyz", self.positions.T, strict=True))

    def table(self) -> Table:
        return {**self._places(), "kind": self.kind, "on_boundary": self.on_boundary}

    def shape(self) -> Shape:
        arrays: Table = {self.code_array: self.codes.astype(np.int32), "OnBoundary": self.on_boundary.astype(np.uint8)}
        return Shape(self.positions, point_arrays=arrays)

    def findings(self) -> list[str]:
        if self.blank:
            return ["none: every value is missing"]
        kinds = self.kinds(self.grid.dimension)
        counts = zip(kinds, np.bincount(self.codes, minlength=len(kinds)).tolist(), strict=True)
        found = [", ".join(counted(count, kind.name, kind.plural) for kind, count in counts if count) or "none found"]
        found += [f"{int(mask.sum()):,} of them {why}" for why, mask in self.doubts().items() if mask.any()]
        return [*found, *self.remarks]


def scalar_kinds(dimension: int) -> tuple[Kind, ...]:
    """In the order of TTK's codes."""
    first = "saddle" if dimension == 2 else "1-saddle"
    return (
        Kind("minimum", "minima", "#2166d9", 0),
        Kind(first, f"{first}s", "white", 1, "saddle"),
        Kind("2-saddle", "2-saddles", "#ff9500", 2, "saddle"),
        Kind("maximum", "maxima", "#e01f26", 3),
        Kind("multi-saddle", "multi-saddles", "#b8b8b8", 4, "saddle"),
    )


@dataclass(frozen=True, eq=False)
class CriticalPoints(Points):
    """`persistence` is that of the point's pair in the unsimplified field, and NaN where it has none."""

    noun = "critical points"

    vertices: Array
    values: Array
    persistence: Array
    from_ties: Array

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        return scalar_kinds(dimension)

    def doubts(self) -> dict[str, Array]:
        return {**super().doubts(), "only from equal values": self.from_ties}

    def table(self) -> Table:
        return {
            **self._places(),
            "vertex": self.vertices,
            "kind": self.kind,
            "value": self.values,
            "persistence": self.persistence,
            "on_boundary": self.on_boundary,
            "from_ties": self.from_ties,
        }

    def shape(self) -> Shape:
        own = {"Scalar": self.values, "Persistence": self.persistence, "VertexId": self.vertices}
        return Shape(self.positions, point_arrays={**super().shape().point_arrays, **own})


class VectorCriticalPoints(Points):
    noun = "vector critical points"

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
    noun = "degenerate points"
    code_array = "DegeneracyType"

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        return Kind("trisector", "trisectors", "#ff69b4", 0), Kind("wedge", "wedges", "white", 1)
