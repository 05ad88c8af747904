"""Results as rows that questions can count, filter and rank."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.base import Data, Table, place_columns, rows_of
from topopilot.data.diagram import PersistenceDiagram
from topopilot.data.features import FeatureRegions
from topopilot.data.kinds import Kind
from topopilot.data.measures import distance_unit, distances, measure_regions, size_meaning
from topopilot.data.points import Points
from topopilot.data.regions import Segmentation
from topopilot.data.times import Timeline
from topopilot.data.tracks import Tracks
from topopilot.data.trees import MergeTree, Tree
from topopilot.kernels.arrays import Array

Sort = Literal["points", "regions", "arcs", "nodes", "tracks", "pairs", "atoms"]


@dataclass(frozen=True, eq=False)
class Rows:
    """`kinds` are those that the column `kind` can hold, and `note` says what other columns mean."""

    columns: Table
    kinds: tuple[Kind, ...] = ()
    note: str = ""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def select(self, chosen: Array) -> Self:
        return replace(self, columns=rows_of(self.columns, chosen))

    @property
    def positions(self) -> Array:
        return np.stack([self.columns[axis] for axis in "xyz"], axis=1)


def _points(points: Points) -> Rows:
    return Rows(points.table(), points.kinds(points.grid.dimension))


def _features(regions: FeatureRegions) -> Rows:
    return Rows(regions.features, note=f"Size is {size_meaning(regions.grid)}; x, y and z are the extremum's.")


def _regions(regions: Segmentation) -> Rows:
    labels, firsts = np.unique(regions.labels, return_index=True)
    firsts = firsts[labels >= 0]
    ends = {"minimum_vertex": regions.minimum[firsts], "maximum_vertex": regions.maximum[firsts]}
    measures = measure_regions(regions.grid, regions.labels, ends["maximum_vertex"])
    return Rows({"region": labels[labels >= 0], **measures, **ends}, note=f"Size is {size_meaning(regions.grid)}.")


def _arcs(tree: Tree) -> Rows:
    table = tree.table()
    return Rows({**table, "length": table["upper_value"] - table["lower_value"]}, note="Length is in value.")


def _nodes(tree: Tree) -> Rows:
    lower, upper = (np.bincount(ends, minlength=len(tree.vertices)) for ends in tree.arcs.T)
    is_leaf = lower + upper == 1
    if isinstance(tree, MergeTree):
        is_leaf = (upper if tree.leaves == "minima" else lower) == 0
    return Rows({**tree.node_table(), "leaf": is_leaf}, tree.kinds)


def _lifetimes(timeline: Timeline, births: Array, deaths: Array) -> Table:
    if (times := timeline.times) is None:
        return {}
    duration = times.values[deaths] - times.values[births]
    return {"first_time": times.column()[births], "last_time": times.column()[deaths], "duration": duration}


def _tracks(tracks: Tracks) -> Rows:
    points, (births, deaths), (starts, ends) = tracks.points, tracks.lives(), tracks.links().T
    hops = distances(points.grid, points.positions[ends], points.positions[starts])
    firsts = np.flatnonzero(tracks.step == births[tracks.track])
    firsts = firsts[np.argsort(tracks.track[firsts])]
    columns = {
        "track": tracks.track[firsts],
        "kind": points.kind[firsts],
        "steps": deaths - births + 1,
        "first_step": tracks.numbers(births),
        "last_step": tracks.numbers(deaths),
        **_lifetimes(tracks.timeline, births, deaths),
        "length": np.bincount(tracks.track[starts], hops, tracks.count),
        **place_columns(points.grid, points.positions[firsts]),
    }
    unit, times = distance_unit(points.grid), tracks.timeline.times
    duration = f"; duration is in {times.unit}" if times is not None and times.unit else ""
    note = f"Length is the way travelled{unit and f', in {unit}'}{duration}; kind, x, y and z are the first point's."
    return Rows(columns, points.kinds(points.grid.dimension), note)


def _table(data: Data) -> Rows:
    return Rows(data.table())


_MAKERS: dict[type[Data], dict[Sort, Callable[[Any], Rows]]] = {
    Points: {"points": _points},
    FeatureRegions: {"regions": _features},
    Segmentation: {"regions": _regions},
    Tree: {"nodes": _nodes, "arcs": _arcs},
    Tracks: {"tracks": _tracks},
    PersistenceDiagram: {"pairs": _table},
    Atoms: {"atoms": _table},
}


def sorts_of(data: type[Data]) -> dict[Sort, Callable[[Any], Rows]]:
    """The sorts of row that such a result has, the usual one first, and what makes each."""
    return next((makers for base, makers in _MAKERS.items() if issubclass(data, base)), {})
