"""Regions followed through time, and the graph of their merges and splits."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted, rows_of
from topopilot.data.kinds import Kind, code_list
from topopilot.data.measures import size_meaning
from topopilot.data.points import TablePoints
from topopilot.data.tracks import Tracks
from topopilot.kernels.arrays import Array

EVENTS = ("birth", "continue", "merge", "split")
_LEADING_COLUMNS = ("step", "region", "track", "size", "x", "y", "z", "event")


class Centroids(TablePoints):
    """The centroids of regions, with the `columns` of the regions' table."""

    noun = "regions"

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        return (Kind("region", "regions", "#ff9500", 0),)

    def doubts(self) -> dict[str, Array]:
        return {"reaches the boundary": self.on_boundary}

    def table(self) -> Table:
        """Not every sort of region is known to be on the boundary or not."""
        return {"kind": self.kind} | self.columns


@dataclass(frozen=True, eq=False)
class RegionTracks(Tracks):
    """Tracks whose points are the centroids of regions.

    `overlaps` has a row for each two regions of neighbouring steps that are linked: the rows of the `earlier` and the
    `later` among the points, the `overlap` as a size, and its `share` of the smaller of the two.
    """

    noun = "region tracks"

    overlaps: Table = field(default_factory=dict)

    def select(self, chosen: Array) -> Self:
        kept = chosen[self.owners]
        overlaps = rows_of(self.overlaps, kept[self.overlaps["earlier"]] & kept[self.overlaps["later"]])
        overlaps |= {end: (np.cumsum(kept) - 1)[overlaps[end]] for end in ("earlier", "later")}
        return replace(super().select(chosen), overlaps=overlaps)

    @property
    def edges(self) -> Array:
        return np.column_stack([self.overlaps["earlier"], self.overlaps["later"]])

    def table(self) -> Table:
        table = super().table()
        return {name: table[name] for name in _LEADING_COLUMNS} | table

    def shape(self) -> Shape:
        table, plain = self.points.table(), super().shape()
        of_points = self.points.shape().point_arrays
        arrays = {name: rows for name, rows in plain.point_arrays.items() if name not in of_points}
        own = {"Region": table["region"], "Size": table["size"], "Event": np.searchsorted(EVENTS, table["event"])}
        return Shape(plain.points, self.edges, None, arrays | own, {"Overlap": self.overlaps["overlap"]})

    def array_meanings(self) -> dict[str, str]:
        return {"Event": code_list(EVENTS)}

    def events(self) -> str:
        """Count, in words, the regions that several merge into and those that split into several."""
        merges, splits = (int((np.bincount(self.overlaps[end]) > 1).sum()) for end in ("later", "earlier"))
        return f"{counted(merges, 'merge')} and {counted(splits, 'split')}"

    @property
    def _members(self) -> str:
        return "regions"

    def _how_linked(self) -> list[str]:
        return [self.events(), f"sizes are {size_meaning(self.grid)}, and places are centroids"]


@dataclass(frozen=True, eq=False)
class TrackingGraph(Data):
    """The graph of tracked regions, with a row of the page, its lane, for each track. Its table lists the edges."""

    noun = "tracking graph"

    tracks: RegionTracks
    lanes: Array

    def table(self) -> Table:
        nodes, overlaps = self.tracks.table(), self.tracks.overlaps
        ends: Table = {name: nodes[name] for name in ("step", "time", "region", "track") if name in nodes}
        later = {f"next_{name}": column for name, column in rows_of(ends, overlaps["later"]).items()}
        sizes = {name: overlaps[name] for name in ("overlap", "share")}
        return rows_of(ends, overlaps["earlier"]) | later | sizes | {"event": nodes["event"][overlaps["later"]]}

    def findings(self) -> list[str]:
        tracks = self.tracks
        parts = f"{counted(len(tracks.points), 'region')} and {counted(len(tracks.edges), 'overlap')}"
        return [f"{parts}, in {counted(tracks.count, 'track')}", tracks.events()]
