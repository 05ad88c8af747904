"""The persistence diagram."""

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
        return np.asarray(self.death - self.birth)

    def select(self, chosen: Array) -> Self:
        """Return the diagram of these rows alone."""
        names = ("dimension", "birth", "death", "birth_vertex", "death_vertex", "finite")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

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


@dataclass(frozen=True, eq=False)
class DiagramDistances(Data):
    """How far apart two diagrams are.

    `bottleneck` and `wasserstein` have an entry for each dimension that the diagrams list. The Wasserstein distances
    are of this `order`, and too large by at most the fraction `excess`.
    """

    noun = "distances between diagrams"

    first: PersistenceDiagram
    second: PersistenceDiagram
    bottleneck: Array
    wasserstein: Array
    order: float
    excess: float

    def named(self) -> list[tuple[str, float, Array]]:
        """Each sort's name, its distance over all dimensions, and that in each. Pairs match within their own."""
        scale = self.wasserstein.max() or 1
        total = float(scale * np.linalg.norm(self.wasserstein / scale, self.order))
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
        found.append(f"both are in {units}, and a move costs the larger of its changes in birth and death")
        if self.excess:
            found.append(f"with so many pairs, the Wasserstein distance may be up to {self.excess:.0%} too large")
        return found
