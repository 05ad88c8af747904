"""The graph of the merges and splits of tracked regions, and its chart."""

import numpy as np

from topopilot.data.base import rows_of
from topopilot.data.colors import distinct_colors, rgb
from topopilot.data.durations import STEPS, duration_unit, elapsed
from topopilot.data.region_tracks import RegionTracks, TrackingGraph
from topopilot.data.regions import MeasuredRegions
from topopilot.data.scene import Dots, GraphChart, Labels, Layer, LegendEntry, Lines
from topopilot.data.tracks import Tracks
from topopilot.kernels.arrays import Array
from topopilot.operations.time.track_statistics import Timeless
from topopilot.operations.time.tracking_regions import TrackRegions
from topopilot.topology.overlaps import lanes_of
from topopilot.workflow.node import Embedding, Node
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import Takes

_JOIN_COLOR = (0.5, 0.5, 0.53)
_MOST_LABELS = 60


class ComputeTrackingGraph(Timeless):
    """Lays out the graph of regions through time, with a node for each region at each step, and an edge wherever two
    overlap. It shows where they are born, merge, split and vanish. Regions that aren't yet tracked are linked by any
    overlap.
    """

    takes = (Takes((RegionTracks, MeasuredRegions), series=True),)
    gives = TrackingGraph
    label = "tracking graph"
    words = phrases("""
        merges and splits, splits and merges, mergers and splits, graph of merges and splits, merge split graph,
        graph of the merges and splits, merge and split graph, overlap graph, event graph, graph of the tracks
    """)

    def needs(self) -> tuple[Node, ...]:
        return self.inputs if issubclass(self.inputs[0].type.data, RegionTracks) else (TrackRegions(*self.inputs),)

    def run(self, tracks: RegionTracks) -> TrackingGraph:
        joins = tracks.owners[tracks.edges]
        return TrackingGraph(tracks, lanes_of(*tracks.lives(), joins[joins[:, 0] != joins[:, 1]]))


class EmbedTrackingGraph(Embedding):
    """Draws a tracking graph as a chart, with time across. Each track is a line in its own colour, whose width grows
    with its region's size. Grey lines join the tracks that merge or split.
    """

    takes = (Takes((TrackingGraph,)),)
    label = "chart of merges and splits"
    occupies = "pane"

    def draw(self, step: int, graph: TrackingGraph) -> Layer:
        tracks, table = graph.tracks, graph.tracks.table()
        (times, title), (earlier, later), count = _time_axis(tracks), tracks.edges.T, len(tracks.step)
        places = np.column_stack([times, graph.lanes[tracks.owners], np.zeros(count)])
        parents, children = np.bincount(later, minlength=count), np.bincount(earlier, minlength=count)
        is_own = tracks.track[earlier] == tracks.track[later]
        marks = {
            ("first seen", "#2e9e5b"): (parents == 0) & (children > 0),
            ("last seen", "#303030"): (parents > 0) & (children == 0),
            ("seen once", "#b8b8b8"): parents + children == 0,
            ("merges", "#2166d9"): parents > 1,
            ("splits", "#e01f26"): children > 1,
        }
        series = tuple(
            Dots(places[rows, 0], places[rows, 1], rgb(color), f"{name} ({rows.sum():,})", rows_of(table, rows))
            for (name, color), rows in marks.items()
            if rows.any()
        )
        sizes = np.sqrt(table["size"] / (table["size"].max(initial=0) or 1))
        colors = np.where(is_own[:, None], distinct_colors(tracks.track[later]), _JOIN_COLOR)
        edges = Lines(places, tracks.edges, colors, sizes=is_own * (sizes[earlier] + sizes[later]) / 2)
        named = tracks.ends()[0][: _MOST_LABELS * (tracks.count <= _MOST_LABELS)]
        labels = Labels(places[named], tuple(map(str, tracks.track[named])), np.zeros(len(named)))
        legend = [LegendEntry(dots.label, dots.color) for dots in series]
        legend.append(
            LegendEntry("a track: the larger its region, the wider", tuple(distinct_colors(np.arange(1))[0]), "line")
        )
        return Layer(None, (GraphChart(series, title, "", "dots", labels=labels, edges=edges),), tuple(legend))


def _time_axis(tracks: Tracks) -> tuple[Array, str]:
    """Where each point stands along the axis of time, and its title."""
    timeline, unit = tracks.timeline, duration_unit(tracks.timeline)
    if timeline.times is None or unit == STEPS:
        return tracks.numbers(tracks.step), "step"
    if timeline.times.calendar:
        return elapsed(timeline, np.zeros_like(tracks.step), tracks.step), f"{unit} since {timeline.title(0)}"
    return timeline.times.values[tracks.step], f"time ({unit})" if unit else "time"


OPERATIONS = (ComputeTrackingGraph, EmbedTrackingGraph)
