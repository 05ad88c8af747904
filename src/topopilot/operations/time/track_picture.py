"""The pictures of tracks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.base import rows_of
from topopilot.data.colors import distinct_colors, rgb
from topopilot.data.points import Points
from topopilot.data.regions import MeasuredRegions
from topopilot.data.scene import Balls, Layer, LegendEntry, Lines, Regions
from topopilot.data.track_summary import TrackSummary, summary_units
from topopilot.data.tracks import Tracks
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.columns import ColumnParameters, MarkShape, Ranges, TableEmbedding
from topopilot.operations.draw.fields import EmbedScalarField, EmbedTensorField, EmbedVectorField
from topopilot.operations.draw.styles import (
    BALL_SIZE,
    Colors,
    Radius,
    across_seams,
    automatic_radius,
    check_color_keys,
    check_radii,
    chosen_color,
)
from topopilot.operations.draw.value_range import source_field
from topopilot.operations.points.common import doubtful
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.operations.time.tracking import TrackPoints
from topopilot.workflow.node import Node, Results, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_TRAIL_SHARE = 0.3
_JOIN_SHARE = 0.3
_REGION_OPACITY = 0.45
_KEY_COLOR = (0.75, 0.75, 0.75)


class _TrackPicture(TableEmbedding):
    class Parameters(ColumnParameters):
        radius: Annotated[
            Radius, replace(BALL_SIZE, words=(*BALL_SIZE.words, "tube", "thickness", "width", "line"))
        ] = None
        colors: Colors = {}

    params: Parameters

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        kinds = [kind for sort in Points.__subclasses__() for kind in sort.kinds(types[0].grid.dimension)]
        check_color_keys(values.get("colors", {}), kinds)
        check_radii(values, types[0].grid)

    def _colors(self, tracks: Tracks) -> tuple[Array, list[LegendEntry]]:
        """A colour for each track. One given to a kind goes by the track's first point, so that it stays steady."""
        kinds, first_codes = tracks.points.kinds(tracks.grid.dimension), tracks.points.codes[tracks.ends()[0]]
        palette, legend, own = distinct_colors(tracks.ids), [], []
        for code in np.unique(first_codes):
            if color := chosen_color(kinds[code], self.params.colors):
                palette[first_codes == code] = rgb(color)
                legend.append(LegendEntry(f"tracks of {kinds[code].plural}", rgb(color)))
            else:
                own.append(kinds[code].plural)
        if own:
            what = " and ".join(own) if len(own) < 3 else tracks.points.noun
            legend.append(LegendEntry(f"tracks of {what}, a colour each", tuple(distinct_colors(np.arange(1))[0])))
        return palette, legend


def _with_units(ranges: Ranges, units: dict[str, str]) -> Ranges:
    """Columns about whole tracks are titled with their own units. A track's speed is not its field's."""
    titles = {"speed": "speed"} | {name: f"{name} ({unit})" for name, unit in units.items()}
    return {name: replace(found, title=titles.get(name, found.title)) for name, found in ranges.items()}


class EmbedTracks(_TrackPicture):
    """Draws the tracked points of a time step, each with its trail so far, over their field in grey, or tracked regions
    with the trails of their centroids. A track keeps one colour throughout, unless a column gives the colours. A label
    stands at the end of each trail.
    """

    class Parameters(_TrackPicture.Parameters):
        backdrop: Annotated[
            bool,
            Field(description="Whether the tracked regions, or field if nothing else fills the pane, are drawn too."),
            Meaning("choice", part=phrases("backdrop, background field, underlying field, field behind")),
        ] = True

    params: Parameters
    takes = (Takes((Tracks,)),)
    label = "trails"

    def best_step(self) -> int | None:
        """The last tracked step, where the trails are whole."""
        tracking = self._tracking()
        return tracking.span[-1] if isinstance(tracking, TrackPoints) else (self.type.steps or 1) - 1

    def _tracking(self) -> Node:
        """The node that made the tracks, before any were filtered out."""
        return next(node for node in self.lineage() if issubclass(node.type.data, Tracks))

    def needs(self) -> tuple[Node, ...]:
        return *super().needs(), *self._backdrops()

    def evaluate(self, results: Results, step: int) -> Layer:
        layer, backdrop = super().evaluate(results, step), None
        for node in self._backdrops():
            backdrop = results.at(node, step)
        if not isinstance(backdrop, MeasuredRegions):
            return replace(layer, backdrop=backdrop)
        balls = next(primitive for primitive in layer.primitives if isinstance(primitive, Balls))
        filling = Regions(
            backdrop.grid,
            backdrop.select(balls.facts["region"]).labels,
            np.vstack([balls.colors, np.ones(3)]),
            _REGION_OPACITY,
        )
        return replace(layer, primitives=(filling, *layer.primitives))

    def _backdrops(self) -> list[Node]:
        """The tracked regions, or else the picture of the field. That is grey, which leaves colour to the tracks."""
        field, tracked = unsimplified(source_field(self)), self._tracking().inputs[0]
        if self.params.backdrop and issubclass(tracked.type.data, MeasuredRegions):
            return [tracked]
        pictures = (EmbedScalarField, EmbedVectorField, EmbedTensorField) if self.params.backdrop else ()
        # The strongest values of a volume are dark, since white would not show on a page.
        colormap = "gray" if field.type.grid.dimension == 2 else "greys"
        return [picture(field, colormap=colormap) for picture in pictures if picture.takes[0].admits(field.type)]

    def draw(self, step: int, tracks: Tracks, ranges: Ranges) -> Layer:
        points, grid, table, keeps_size = tracks.points, tracks.points.grid, tracks.table(), not self.params.radius
        radius = self.params.radius or automatic_radius(grid, len(points) // (tracks.last - tracks.first + 1))
        palette, legend = self._colors(tracks)
        colors, ranges = palette[tracks.owners], _with_units(ranges, summary_units(tracks))
        styles = self.row_styles(table, ranges, colors, legend, MarkShape("ball", radius, keeps_size))
        links = tracks.edges
        links = links[tracks.step[links[:, 1]] <= step]
        ends, segments, drawn = across_seams(grid, points.positions, links)
        # A line into a merge keeps the colour of the track that ends there.
        rows = np.where(np.isin(links[drawn, 0], tracks.ends()[1]), links[drawn, 0], links[drawn, 1])
        trails = Lines(ends, segments, colors[rows], _TRAIL_SHARE * radius, keeps_size=keeps_size)
        now = np.flatnonzero(tracks.step == step)
        marked, marks = doubtful(points.select(now))
        balls = Balls(points.positions[now], radius, colors[now], marked, rows_of(table, now), keeps_size=keeps_size)
        latest = np.union1d(now, np.intersect1d(links, tracks.ends()[1]))
        labels = styles.labels(latest, points.positions[latest], radius, keeps_size)
        trails, balls = styles.applied(trails, rows), styles.applied(balls, now)
        if (joins := np.not_equal(*tracks.track[links[drawn].T])).any():
            trails = replace(
                trails, sizes=np.where(joins, _JOIN_SHARE, 1) * (1 if trails.sizes is None else trails.sizes)
            )
            marks.append(
                LegendEntry(
                    "thin: a merge or a split", _KEY_COLOR, "line", _JOIN_SHARE * _TRAIL_SHARE * radius, keeps_size
                )
            )
        return Layer(grid, (trails, balls, *labels), (*styles.legend, *marks), {"radius": radius})


class EmbedTrackSummary(_TrackPicture):
    """Draws whole tracks, each from a ball at its first point to a cube at its last. Any column of their summary can
    colour, size or label them.
    """

    takes = (Takes((TrackSummary,)),)
    label = "map of tracks"

    def draw(self, step: int, summary: TrackSummary, ranges: Ranges) -> Layer:
        tracks, table, keeps_size = summary.tracks, summary.columns, not self.params.radius
        grid, positions, units = tracks.grid, tracks.points.positions, summary_units(tracks)
        radius = self.params.radius or automatic_radius(grid, 2 * tracks.count)
        colors, legend = self._colors(tracks)
        legend = [replace(entry, symbol="line") for entry in legend]
        styles = self.row_styles(
            table, _with_units(ranges, units), colors, legend, MarkShape("ball", radius, keeps_size)
        )
        links, (firsts, lasts), each = tracks.links(), tracks.ends(), np.arange(tracks.count)
        points, segments, drawn = across_seams(grid, positions, links)
        owners, twice = tracks.owners[links[drawn, 0]], np.tile(each, 2)
        lines = Lines(points, segments, colors[owners], _TRAIL_SHARE * radius, keeps_size=keeps_size)
        is_last, facts = np.repeat([False, True], tracks.count), rows_of(table, twice)
        balls = Balls(positions[np.append(firsts, lasts)], radius, colors[twice], is_last, facts, keeps_size=keeps_size)
        name = self.params.labels
        labelled = f", with the {name}{f' ({units[name]})' if name in units else ''}" if name else ""
        key = LegendEntry("first point", _KEY_COLOR), LegendEntry(f"last point{labelled}", _KEY_COLOR, "cube")
        labels = styles.labels(each, positions[lasts], radius, keeps_size)
        lines, balls = styles.applied(lines, owners), styles.applied(balls, twice)
        return Layer(grid, (lines, balls, *labels), (*styles.legend, *key), {"radius": radius})


OPERATIONS = (EmbedTracks, EmbedTrackSummary)
