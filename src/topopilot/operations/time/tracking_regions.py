"""Following regions through time by their overlaps."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field as Described

from topopilot.data.base import Table, place_columns
from topopilot.data.fields import Field
from topopilot.data.measures import vertex_measures
from topopilot.data.region_tracks import Centroids, RegionTracks
from topopilot.data.regions import MeasuredRegions
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.value_range import source_field
from topopilot.operations.time.reduction import require_same_points
from topopilot.operations.time.tracking import TrackPoints
from topopilot.topology.overlaps import Overlaps, continuing, overlaps_of
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, SeriesOperation
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import Takes

_ROUNDING = 1e-9


class TrackRegions(SeriesOperation):
    """Follows regions through all the time steps, linking those that overlap from one step to the next. It records
    where regions merge and split. There a track goes on along the largest overlap, and the others end or begin.
    """

    class Parameters(parameters.Parameters):
        min_overlap: Annotated[
            float,
            Described(ge=0, le=1, description="The least share of the smaller region that two must have in common."),
            Meaning("number", words=phrases("overlap, minimum overlap, overlap of at least"), unit="fraction"),
        ] = 0

    params: Parameters
    takes = (Takes((MeasuredRegions,), series=True),)
    gives = RegionTracks
    label = "region tracks"
    words = (*TrackPoints.words, TrackPoints.label, "overlap tracking")
    near_words = TrackPoints.near_words

    def needs(self) -> tuple[Node, ...]:
        """The field tells a step with no regions from one with no data."""
        return *self.inputs, source_field(self.inputs[0])

    def run(self, series: Sequence[MeasuredRegions], fields: Sequence[Field]) -> RegionTracks:
        from topopilot.topology.tracking import numbered_tracks

        tables, earlier, bridged, overlaps = self._linked(series, fields)
        grid, timeline = series[0].grid, self.type.timeline
        track = np.concatenate(numbered_tracks(earlier, np.setdiff1d(np.arange(len(series)), bridged).tolist()))
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        places = np.column_stack([columns.pop(f"centroid_{axis}", columns[axis]) for axis in "xyz"])
        # A region with no extent has no centroid, and stands at its own place.
        places = np.where(np.isnan(places), np.column_stack([columns[axis] for axis in "xyz"]), places)
        columns |= place_columns(grid, places) | _events(overlaps, track)
        at_edge = columns.get("on_boundary", np.zeros(len(track), bool))
        return RegionTracks(
            points=Centroids(grid, places, np.zeros(len(track), np.int8), at_edge, False, (), columns),
            step=np.repeat(np.arange(len(series)), [*map(len, earlier)]),
            track=track,
            first=0,
            last=len(series) - 1,
            max_distance=0.0,
            bridged=tuple(bridged),
            timeline=timeline,
            overlaps=overlaps,
        )

    def _linked(
        self, series: Sequence[MeasuredRegions], fields: Sequence[Field]
    ) -> tuple[list[Table], list[Array], list[int], Table]:
        """Each step's table and the regions that its own continue, the steps with no data, and all the overlaps.

        It holds the labels of two steps at a time.
        """
        grid, tables, earlier, bridged, links = series[0].grid, [], [], [], []
        measures, labels, sizes = vertex_measures(grid), np.full(grid.size, -1, np.int32), np.empty(0)
        senses, row = np.empty(0), 0
        for step, regions in enumerate(series):
            require_same_points(grid, regions.grid, self.type.timeline, step)
            tables.append(regions.features)
            earlier.append(np.full(regions.count, -1))
            found, new_sizes = overlaps_of(labels, regions.labels, regions.count, measures)
            smaller = np.minimum(sizes[found.earlier], new_sizes[found.later])
            shares = np.divide(found.sizes, smaller, out=np.ones(len(smaller)), where=smaller > 0).clip(max=1)
            # A vortex that moves into the place of one that turns the other way is not that one. In 3D, though, the
            # sense that is seen changes as a vortex leans.
            new_senses = regions.features.get("sense", np.zeros(regions.count)) * (regions.grid.dimension == 2)
            kept = (shares >= self.params.min_overlap - _ROUNDING) & (senses[found.earlier] == new_senses[found.later])
            found = Overlaps(*(column[kept] for column in found))
            goes_on = continuing(found)
            earlier[step][found.later[goes_on]] = found.earlier[goes_on]
            links.append((found.earlier + row - len(sizes), found.later + row, found.sizes, shares[kept]))
            if not regions.count and fields[step].is_blank:
                bridged.append(step)
            else:
                labels, sizes, senses, row = regions.labels, new_sizes, new_senses, row + regions.count
        columns = map(np.concatenate, zip(*links, strict=True))
        return tables, earlier, bridged, dict(zip(("earlier", "later", "overlap", "share"), columns, strict=True))


def _events(overlaps: Table, track: Array) -> Table:
    """Each region's `event`, and where its track begins or ends beside another, the track that it overlaps most."""
    earlier, later, count = overlaps["earlier"], overlaps["later"], len(track)
    parents, children = np.bincount(later, minlength=count), np.bincount(earlier, minlength=count)
    has_siblings = np.bincount(later, children[earlier] > 1, count) > 0
    events = np.select([parents > 1, has_siblings, parents == 0], ["merge", "split", "birth"], "continue")

    def relatives(own: Array, other: Array) -> Array:
        found, largest_first = np.full(count, -1), np.argsort(-overlaps["overlap"], kind="stable")
        rows, firsts = np.unique(own[largest_first], return_index=True)
        found[rows] = track[other[largest_first[firsts]]]
        found[own[track[own] == track[other]]] = -1
        return found

    return {"event": events, "split_from": relatives(later, earlier), "merged_into": relatives(earlier, later)}


OPERATIONS = (TrackRegions,)
