"""The picture of tracks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.base import rows_of
from topopilot.data.colors import distinct_colors, rgb
from topopilot.data.points import Points
from topopilot.data.scene import Balls, Layer, LegendEntry, Lines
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


class EmbedTracks(TableEmbedding):
    """Draws the tracked points of a time step, each with its trail so far, over their field in grey. A track keeps one
    colour throughout, unless a column gives the colours. A label stands at the end of each trail.
    """

    class Parameters(ColumnParameters):
        radius: Annotated[
            Radius, replace(BALL_SIZE, words=(*BALL_SIZE.words, "tube", "thickness", "width", "line"))
        ] = None
        colors: Colors = {}
        backdrop: Annotated[
            bool,
            Field(description="Whether the tracked field is drawn behind them, if nothing else fills the pane."),
            Meaning("choice", part=phrases("backdrop, background field, underlying field, field behind")),
        ] = True

    params: Parameters
    takes = (Takes((Tracks,)),)
    label = "trails"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        kinds = [kind for sort in Points.__subclasses__() for kind in sort.kinds(types[0].grid.dimension)]
        check_color_keys(values.get("colors", {}), kinds)
        check_radii(values, types[0].grid)

    def best_step(self) -> int | None:
        """The last tracked step, where the trails are whole."""
        tracking = self.inputs[0]
        return tracking.span[-1] if isinstance(tracking, TrackPoints) else None

    def needs(self) -> tuple[Node, ...]:
        return *super().needs(), *self._backdrops()

    def evaluate(self, results: Results, step: int) -> Layer:
        backdrops = [results.at(picture, step) for picture in self._backdrops()]
        return replace(super().evaluate(results, step), backdrop=next(iter(backdrops), None))

    def _backdrops(self) -> list[Node]:
        """The picture of the field, if it is wanted. It is grey, which leaves colour to the tracks."""
        field = unsimplified(source_field(self))
        pictures = (EmbedScalarField, EmbedVectorField, EmbedTensorField) if self.params.backdrop else ()
        # The strongest values of a volume are dark, since white would not show on a page.
        colormap = "gray" if field.type.grid.dimension == 2 else "greys"
        return [picture(field, colormap=colormap) for picture in pictures if picture.takes[0].admits(field.type)]

    def draw(self, step: int, tracks: Tracks, ranges: Ranges) -> Layer:
        points, grid, table, keeps_size = tracks.points, tracks.points.grid, tracks.table(), not self.params.radius
        radius = self.params.radius or automatic_radius(grid, len(points) // (tracks.last - tracks.first + 1))
        colors, legend = self._colors(tracks)
        styles = self.row_styles(table, ranges, colors, legend, MarkShape("ball", radius, keeps_size))
        links = tracks.links()
        links = links[tracks.step[links[:, 1]] <= step]
        ends, segments, drawn = across_seams(grid, points.positions, links)
        rows = links[drawn, 1]
        trails = Lines(ends, segments, colors[rows], _TRAIL_SHARE * radius, keeps_size=keeps_size)
        now = np.flatnonzero(tracks.step == step)
        marked, marks = doubtful(points.select(now))
        balls = Balls(points.positions[now], radius, colors[now], marked, rows_of(table, now), keeps_size=keeps_size)
        latest = np.union1d(now, np.setdiff1d(links[:, 1], links[:, 0]))
        labels = styles.labels(latest, points.positions[latest], radius, keeps_size)
        trails, balls = styles.applied(trails, rows), styles.applied(balls, now)
        return Layer(grid, (trails, balls, *labels), (*styles.legend, *marks), {"radius": radius})

    def _colors(self, tracks: Tracks) -> tuple[Array, list[LegendEntry]]:
        """A colour that the user gave to a kind goes by a track's first point, so that it stays steady."""
        kinds = tracks.points.kinds(tracks.points.grid.dimension)
        first_codes = tracks.points.codes[np.unique(tracks.track, return_index=True)[1]]
        palette, legend, own = distinct_colors(np.arange(tracks.count)), [], []
        for code in np.unique(first_codes):
            if color := chosen_color(kinds[code], self.params.colors):
                palette[first_codes == code] = rgb(color)
                legend.append(LegendEntry(f"tracks of {kinds[code].plural}", rgb(color)))
            else:
                own.append(kinds[code].plural)
        if own:
            what = " and ".join(own) if len(own) < 3 else tracks.points.noun
            legend.append(LegendEntry(f"tracks of {what}, a colour each", tuple(distinct_colors(np.arange(1))[0])))
        return palette[tracks.track], legend


OPERATIONS = (EmbedTracks,)
