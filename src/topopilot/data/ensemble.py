"""How the diagrams of an ensemble's members, or of a series' time steps, compare."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Table, counted
from topopilot.data.times import Timeline
from topopilot.kernels.arrays import Array

_MOST_LISTED = 12
_WEAK_SILHOUETTE = 0.25
_FAITHFUL_STRESS = 0.2


@dataclass(frozen=True, eq=False)
class DistanceMatrix(Data):
    """The (n, n) `distances` between the diagrams of the `timeline`'s steps. `title` names them, with their units."""

    noun = "distance matrix"

    distances: Array
    timeline: Timeline
    title: str
    remarks: tuple[str, ...]

    def labels(self) -> list[str]:
        """A short name for each step, for an axis or a dot."""
        timeline = self.timeline
        titles = (timeline.title(step).removeprefix("step ") for step in range(len(self.distances)))
        return list(timeline.members or titles)

    def table(self) -> Table:
        """A row for each entry of the matrix, row by row."""
        rows, columns = (self.timeline.columns(steps.ravel()) for steps in np.indices(self.distances.shape))
        table = {"i": rows.pop("step"), "j": columns.pop("step"), "distance": self.distances.ravel()}
        return table | {f"{name}_{end}": own[name] for name in rows for end, own in (("i", rows), ("j", columns))}

    def findings(self) -> list[str]:
        rows, columns = np.triu_indices(len(self.distances), 1)
        distances, text = self.distances[rows, columns], self.timeline.text
        ends = (
            f"the {which} are {text(rows[at])} and {text(columns[at])}, at {distances[at]:.6g}"
            for which, at in (("nearest", distances.argmin()), ("farthest apart", distances.argmax()))
        )
        return [f"{len(self.distances):,} diagrams", *ends, *self.remarks]


@dataclass(frozen=True, eq=False)
class DiagramProjection(Data):
    """A place in a plane for each diagram, as (n, 2). The distances between them are off by the share `stress`."""

    noun = "projection of the diagrams"

    matrix: DistanceMatrix
    places: Array
    stress: float

    def table(self) -> Table:
        steps = self.matrix.timeline.columns(np.arange(len(self.places)))
        return steps | {"mds_1": self.places[:, 0], "mds_2": self.places[:, 1]}

    def findings(self) -> list[str]:
        doubt = ", so judge nearness by the distance matrix" if self.stress > _FAITHFUL_STRESS else ""
        return [f"distances in the plane are off by {self.stress:.0%} (root mean square){doubt}", *self.matrix.remarks]


@dataclass(frozen=True, eq=False)
class DiagramClusters(DiagramProjection):
    """Each diagram's `cluster` and `silhouette`, as (n,), and the position of each cluster's medoid, as (k,)."""

    noun = "clusters of diagrams"

    cluster: Array
    medoids: Array
    silhouette: Array

    def table(self) -> Table:
        steps, plane = np.arange(len(self.cluster)), super().table()
        own = {
            "cluster": self.cluster,
            "is_medoid": self.medoids[self.cluster] == steps,
            "distance": self.matrix.distances[self.medoids[self.cluster], steps],
            "silhouette": self.silhouette,
        }
        return {"step": plane["step"]} | own | plane

    def findings(self) -> list[str]:
        timeline, sizes, score = self.matrix.timeline, np.bincount(self.cluster), self.silhouette.mean()
        listed = [
            f"cluster {number} has {counted(int(sizes[number]), timeline.noun)} around {timeline.text(medoid)}"
            for number, medoid in enumerate(self.medoids[:_MOST_LISTED])
        ]
        doubt = ", so the diagrams hardly fall into such clusters" if score < _WEAK_SILHOUETTE else ""
        return [
            counted(len(sizes), "cluster"),
            *listed,
            f"the mean silhouette is {score:.2f}{doubt}",
            *super().findings(),
        ]
