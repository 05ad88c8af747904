"""The persistence diagram."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class PersistenceDiagram(Data):
    """The m persistence pairs of a scalar field. Every array is (m,).

    `birth` and `death` are values, and `birth_vertex` and `death_vertex` the ids of the vertices that have them. A pair
    that isn't `finite` lasts until the highest value of its piece of the domain.
    """

    noun = "persistence diagram"
    in_space = False

    dimension: Array
    birth: Array
    death: Array
    birth_vertex: Array
    death_vertex: Array
    finite: Array
    title: str
    domain_dimension: int
    listed: tuple[int, ...]
    """The dimensions that were asked for, even those with no pairs."""

    units: str = ""
    sublevel: bool = False
    """The top dimension is the homology of sublevel sets. Otherwise it holds the pairs of maxima, which are not."""

    remarks: tuple[str, ...] = ()

    @property
    def persistence(self) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(self.death - self.birth)

    def select(self, chosen: Array) -> Self:
        """Return the diagram of these rows alone."""
        names = ("dimension", "birth", "death", "birth_vertex", "death_vertex", "finite")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def points(self, dimension: int, finite_only: bool = False) -> Array:
        """The births and deaths in one dimension, as (m, 2) float64."""
        chosen = (self.dimension == dimension) & (self.finite | (not finite_only))
        return np.column_stack([self.birth[chosen], self.death[chosen]]).astype(np.float64)

    def families(self) -> dict[str, Array]:
        """The rows of each sort of pair."""
        lowest, highest = self.dimension == 0, self.dimension == self.domain_dimension - 1
        voids = self.dimension == 2
        top = "saddle–maximum" if not self.sublevel else "void" if self.domain_dimension == 3 else "loop"
        return {
            "minimum–saddle": self.finite & lowest,
            "saddle–saddle": self.finite & ~lowest & ~highest,
            top: self.finite & highest,
            "minimum–maximum": ~self.finite & lowest,
            "lasting loop": ~self.finite & ~lowest & ~voids,
            "lasting void": ~self.finite & voids,
        }

    def table(self) -> Table:
        names = ("dimension", "birth", "death", "persistence", "birth_vertex", "death_vertex", "finite")
        return {name: getattr(self, name) for name in names}

    def shape(self) -> Shape:
        """Each pair as a segment from the diagonal up to its point."""
        heights = np.stack([self.birth, self.death], axis=1).ravel()
        points = np.stack([np.repeat(self.birth, 2), heights, np.zeros_like(heights)], axis=1)
        vertices = np.stack([self.birth_vertex, self.death_vertex], axis=1).ravel()
        pairs = {"Birth": self.birth, "Persistence": self.persistence, "IsFinite": self.finite.astype(np.uint8)}
        segments = np.arange(len(points)).reshape(-1, 2)
        return Shape(points, segments, None, {"VertexId": vertices}, {**pairs, "PairType": self.dimension})

    def array_meanings(self) -> dict[str, str]:
        return {"IsFinite": "1, or 0 for a pair that never dies", "PairType": "the dimension"}

    def findings(self) -> list[str]:
        counts = [counted(int(rows.sum()), f"{name} pair") for name, rows in self.families().items() if rows.any()]
        return [", ".join(counts) or "no pairs", *self.remarks]


def over_dimensions(distances: Sequence[float] | Array, order: float) -> float:
    """The norm of this order of the distances in each dimension, with no overflow on the way."""
    most = float(max(distances))
    if most in (0, np.inf):
        return most
    return most * float(sum((part / most) ** order for part in distances) ** (1 / order))


@dataclass(frozen=True, eq=False)
class DiagramDistances(Data):
    """How far apart two diagrams are.

    `bottleneck` and `wasserstein` have an entry for each dimension that the diagrams list. The Wasserstein distances
    are of this `order`. `move` says in words how long a move is.
    """

    noun = "distances between diagrams"

    first: PersistenceDiagram
    second: PersistenceDiagram
    bottleneck: Array
    wasserstein: Array
    order: float
    move: str

    def named(self) -> list[tuple[str, float, Array]]:
        """Each sort's name, its distance over all dimensions, and that in each. Pairs match within their own."""
        total = over_dimensions(self.wasserstein, self.order)
        return [
            ("bottleneck", float(self.bottleneck.max()), self.bottleneck),
            (f"{self.order:g}-Wasserstein", total, self.wasserstein),
        ]

    def table(self) -> Table:
        bottleneck, wasserstein = (np.append(parts, total) for _, total, parts in self.named())
        dimensions = np.array([*map(str, self.first.listed), "all"])
        return {"dimension": dimensions, "bottleneck": bottleneck, "wasserstein": wasserstein}

    def findings(self) -> list[str]:
        found = []
        for name, total, parts in self.named():
            each = ", ".join(f"{part:.6g} in dimension {at}" for at, part in zip(self.first.listed, parts, strict=True))
            found.append(f"the {name} distance is {total:.6g} ({each})")
        units = self.first.units or "the data's units"
        found.append(f"both are in {units}, and {self.move}")
        return found


@dataclass(frozen=True, eq=False)
class PersistenceCurve(Data):
    """How many pairs have at least each `persistence`, which is (p,) and rises. `counts` is (d, p), by dimension."""

    noun = "persistence curve"

    persistence: Array
    counts: Array
    listed: tuple[int, ...]
    title: str

    def table(self) -> Table:
        each = {f"count_{dimension}": counts for dimension, counts in zip(self.listed, self.counts, strict=True)}
        return {"persistence": self.persistence, "count": self.counts.sum(axis=0), **each}

    def findings(self) -> list[str]:
        levels, totals = self.persistence, self.counts.sum(axis=0)
        found = [counted(int(totals.max(initial=0)), "pair")]
        if len(levels) > 1:
            at = int(np.diff(levels).argmax())
            gap = f"from {levels[at]:.6g} to {levels[at + 1]:.6g}"
            found.append(f"the widest gap in persistence is {gap}, with {totals[at + 1]:,} above it")
        return found


@dataclass(frozen=True, eq=False)
class DiagramVector(Data):
    """A diagram's persistence images or landscapes, one for each `listed` dimension, over the values `low` to `high`.

    `values` is indexed [dimension, persistence, birth] for images, and [dimension, landscape, level] for landscapes.
    """

    noun = "diagram vector"

    values: Array
    is_image: bool
    low: float
    high: float
    listed: tuple[int, ...]
    title: str
    remarks: tuple[str, ...]

    def table(self) -> Table:
        """One row, whose columns are named by their place in `values`."""
        names = (f"dim{self.listed[which]}_{row}_{column}" for which, row, column in np.ndindex(self.values.shape))
        return dict(zip(names, self.values.reshape(-1, 1), strict=True))

    def findings(self) -> list[str]:
        _, rows, columns = self.values.shape
        each = (
            f"an image of {rows} by {columns} pixels"
            if self.is_image
            else f"{counted(rows, 'landscape')} at {columns} levels"
        )
        dimensions = " and ".join(map(str, self.listed))
        return [
            f"{self.values.size:,} numbers: {each}, in dimension {dimensions}",
            f"the range is {self.low:.6g} to {self.high:.6g}",
            *self.remarks,
        ]
