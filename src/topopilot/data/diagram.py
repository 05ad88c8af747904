"""The persistence diagram."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.topology.complexes import Array


@dataclass(frozen=True, eq=False)
class PersistenceDiagram(Data):
    """One row for each pair. A pair that isn't `finite` spans a whole piece of the domain."""

    noun = "persistence diagram"

    dimension: Array
    birth: Array
    death: Array
    birth_vertex: Array
    death_vertex: Array
    finite: Array
    title: str

    @property
    def persistence(self) -> Array:
        return np.asarray(self.death - self.birth)

    def families(self) -> dict[str, Array]:
        """The rows of each sort of pair."""
        return {
            "minimum–saddle": self.finite & (self.dimension == 0),
            "saddle–maximum": self.finite & (self.dimension > 0),
            "minimum–maximum": ~self.finite,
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

    def findings(self) -> list[str]:
        counts = [counted(int(rows.sum()), f"{name} pair") for name, rows in self.families().items() if rows.any()]
        return [", ".join(counts) or "no pairs"]
