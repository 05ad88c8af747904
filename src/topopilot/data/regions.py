"""Divisions of a domain into regions."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from topopilot.data.base import Data, Samples, Table, counted, rows_of
from topopilot.data.kinds import Kind, code_list
from topopilot.data.measures import measure_regions
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class MeasuredRegions(Data):
    """Regions of a domain, with a row of `features` for each.

    `labels` is (n,) int32, and gives the row of the region that each vertex is in, or -1. The columns always include
    `region`, which counts the rows, `points`, `size`, `x`, `y` and `z`.
    """

    noun = "regions"
    places: ClassVar[str] = "the centroid's"
    """Whose place the columns x, y and z give."""
    kinds: ClassVar[tuple[Kind, ...]] = ()
    """If there are any, a picture colours and counts the regions by them."""

    grid: Domain
    labels: Array
    features: Table
    remarks: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return len(self.features["region"])

    def kind_codes(self) -> Array:
        """For each region, its place among the `kinds`. Override it along with those."""
        raise NotImplementedError

    def select(self, rows: Array) -> Self:
        """Only the regions in these rows, numbered anew in that order."""
        numbers = np.full(self.count + 1, -1, np.int32)
        numbers[rows] = np.arange(len(rows))
        features = rows_of(self.features, rows) | {"region": np.arange(len(rows))}
        return replace(self, labels=numbers[self.labels], features=features)

    def table(self) -> Table:
        """The features, and the `label` that each region has in an image file, where 0 is the background."""
        return self.features | {"label": self.features["region"] + 1}

    def samples(self) -> Samples:
        return Samples(self.grid, {"Partition": self.labels})

    def array_meanings(self) -> dict[str, str]:
        return {"Partition": "the point's region, as the table numbers it; -1 where it is in none"}

    def findings(self) -> list[str]:
        return [counted(self.count, "region"), *self.remarks]


class Components(MeasuredRegions):
    """The connected components of the points above or below a level, the largest first."""

    noun = "connected components"

    def findings(self) -> list[str]:
        return [counted(self.count, "connected component"), *self.remarks]


class ArcRegions(MeasuredRegions):
    """One region for each arc of a tree or a Reeb graph, in the order of the arcs."""

    noun = "arc regions"


@dataclass(frozen=True, eq=False)
class Segmentation(Data):
    """A Morse-Smale segmentation. Each array is (n,), with -1 where the vertex is missing.

    `labels` numbers each vertex's region. `minimum` and `maximum` are the ids of the vertices that it flows down and up
    to.
    """

    noun = "Morse-Smale segmentation"

    grid: Domain
    labels: Array
    minimum: Array
    maximum: Array
    remarks: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def region_table(self) -> Table:
        """A row for each region, with the vertices of its two extrema, its size and its centroid."""
        labels, firsts = np.unique(self.labels, return_index=True)
        firsts = firsts[labels >= 0]
        ends = {"minimum_vertex": self.minimum[firsts], "maximum_vertex": self.maximum[firsts]}
        measures = measure_regions(self.grid, self.labels, ends["maximum_vertex"])
        return {"region": np.arange(self.count), **measures, **ends}

    def samples(self) -> Samples:
        return Samples(self.grid, {"Partition": self.labels, "Minimum": self.minimum, "Maximum": self.maximum})

    def array_meanings(self) -> dict[str, str]:
        return {
            "Partition": "the id of the point's Morse-Smale region",
            "Minimum": "the vertex of the minimum that it flows down to, which is the id of its ascending manifold",
            "Maximum": "the vertex of the maximum that it flows up to, which is the id of its descending manifold",
        }

    def findings(self) -> list[str]:
        return [counted(self.count, "region"), *self.remarks]


@dataclass(frozen=True, eq=False)
class Partition(Data):
    """A tensor field's domain, divided by the type of its tensors. `grid` is finer than the field's own.

    `labels` has a row for each of its vertices, and indexes `classes` and `colors`. It is -1 where the tensor is
    missing or zero.
    """

    noun = "tensor partition"

    grid: Domain
    labels: Array
    classes: tuple[str, ...]
    colors: tuple[str, ...]

    def shares(self) -> Array:
        """The fraction of the samples in each class."""
        return np.array([np.count_nonzero(self.labels == code) for code in range(len(self.classes))]) / self.labels.size

    def samples(self) -> Samples:
        return Samples(self.grid, {"Partition": self.labels.astype(np.int32)})

    def array_meanings(self) -> dict[str, str]:
        return {"Partition": f"{code_list(self.classes)}; -1 where the tensor is missing or zero"}

    def findings(self) -> list[str]:
        shares = zip(self.classes, self.shares(), strict=True)
        return [f"{share:.1%} {name}" for name, share in shares if share] or [
            "the tensor is missing or zero throughout"
        ]
