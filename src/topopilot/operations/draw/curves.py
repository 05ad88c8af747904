"""The picture of any curves: streamlines, separatrices and particle paths."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.base import rows_of
from topopilot.data.curves import Curves
from topopilot.data.mesh import Domain
from topopilot.data.proportions import drawn_diagonal, drawn_scales
from topopilot.data.scene import Balls, Layer, Lines
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.columns import ColumnParameters, MarkShape, Ranges, TableEmbedding
from topopilot.operations.draw.styles import (
    TUBE_WORDS,
    Arrowheads,
    Colors,
    across_seams,
    check_color_keys,
    check_radii,
    kind_colors,
    legend_of,
    usual_radius,
)
from topopilot.workflow.node import Values
from topopilot.workflow.parameters import Meaning
from topopilot.workflow.types import DataType, Takes

_TUBE_SHARE = {2: 0.14, 3: 0.17}  # of a sphere's usual radius, by dimension
_HEAD_SIZE = 4.5
_ARROWHEAD_GAP = 1 / 5  # along a line, as a share of the domain's diagonal


def _usual_tube_radius(grid: Domain) -> float:
    return _TUBE_SHARE[grid.dimension] * usual_radius(grid)


def _color_column(values: Values, curves: DataType) -> str | None:
    assert issubclass(curves.data, Curves)
    return values.get("color_by") or (None if values.get("colors") else curves.data.usual_color_column)


class EmbedCurves(TableEmbedding):
    """Draws streamlines, separatrices or particle paths, with arrowheads where they follow a steady flow. Streamlines
    are coloured by speed, or over a field are black or white; other curves are coloured by their kind. A particle is a
    sphere at the end of its path so far.
    """

    class Parameters(ColumnParameters):
        radius: Annotated[
            float | None,
            Field(gt=0, description="The tubes' radius in the data's length units; null fits it to the domain."),
            Meaning("number", words=("radius", "radii", *TUBE_WORDS), unit="length", automatic=_usual_tube_radius),
        ] = None
        colors: Annotated[
            Colors,
            Field(description="A colour for 'all', or for incoming, outgoing, descending or ascending lines."),
            Meaning("colors", choices={name: (name,) for name in ("incoming", "outgoing", "descending", "ascending")}),
        ] = {}
        arrowheads: Arrowheads = True

    params: Parameters
    takes = (Takes((Curves,)),)
    label = "curve picture"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        assert issubclass(types[0].data, Curves)
        check_color_keys(values.get("colors", {}), types[0].data.kinds)
        check_radii(values, types[0].grid)

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        return super().needless({**values, "color_by": _color_column(values, given)}, given)

    @property
    def color_column(self) -> str | None:
        return _color_column(dict(self.params), self.inputs[0].type)

    def best_step(self) -> int | None:
        """The last, where paths through time are whole."""
        return (self.type.steps or 1) - 1 if self.inputs[0].spans_time else None

    def draw(self, step: int, curves: Curves, ranges: Ranges) -> Layer:
        params, grid, table, keeps_size = self.params, curves.grid, curves.table(), not self.params.radius
        radius = params.radius or _usual_tube_radius(grid)
        colors = kind_colors(curves.codes[curves.line], curves.kinds, params.colors)
        legend = legend_of(curves.codes, curves.kinds, params.colors, "line")
        styles = self.row_styles(table, ranges, colors, legend, MarkShape("line", radius, keeps_size))
        steps = curves.along.get("step")
        shown = np.ones(len(curves.line), bool) if steps is None else steps <= step
        starts = np.flatnonzero((np.diff(curves.line) == 0) & shown[1:])
        links, senses = np.column_stack([starts, starts + 1]), curves.flow_senses()[curves.line[starts]]
        links[senses < 0] = links[senses < 0, ::-1]
        points, segments, drawn = across_seams(grid, curves.positions, links)
        rows = starts[drawn]
        # In order along each line, which the pieces at a seam are not.
        order = np.argsort(rows, kind="stable")
        segments, rows, directed = segments[order], rows[order], (senses[drawn][order] != 0) & params.arrowheads
        lengths = np.linalg.norm(np.diff(points[segments], axis=1)[:, 0] * drawn_scales(grid), axis=1)
        heads = _spaced_along(curves.line[rows], lengths / (_ARROWHEAD_GAP * drawn_diagonal(grid)))
        lines = Lines(points, segments, colors[rows], radius, heads[directed[heads]], keeps_size=keeps_size)
        is_automatic = bool(self.color_column) and not params.color_by and grid.dimension == 2
        primitives: list[Lines | Balls] = [replace(styles.applied(lines, rows), colors_are_automatic=is_automatic)]
        if steps is None:
            labeled = rows[_spaced_along(curves.line[rows], lengths / (lengths.sum() or 1))]
        else:
            now = np.flatnonzero(steps == step)
            labeled = now = now[np.diff(curves.line[now], append=-1) != 0]
            particles = Balls(
                curves.positions[now],
                _HEAD_SIZE * radius,
                colors[now],
                facts=rows_of(table, now),
                keeps_size=keeps_size,
            )
            primitives.append(styles.applied(particles, now))
        labels = styles.labels(labeled, curves.positions[labeled], _HEAD_SIZE * radius, keeps_size)
        return Layer(grid, (*primitives, *labels), styles.legend, {"radius": radius})


def _spaced_along(line: Array, lengths: Array) -> Array:
    """Segments that lie about a length of 1 apart on each line. A shorter line has its middle one."""
    totals = np.bincount(line, lengths)
    counts = np.maximum(np.rint(totals), totals > 0).astype(int)
    owner = np.repeat(np.arange(len(totals)), counts)
    within = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    # Staggered from line to line, or the heads of parallel lines would stand in rows.
    phase = np.where(counts > 1, 0.2 + 0.6 * (np.arange(len(totals)) * 0.618 % 1), 0.5)[owner]
    places = (np.cumsum(totals) - totals)[owner] + (within + phase) / counts[owner] * totals[owner]
    return np.unique(np.searchsorted(np.cumsum(lengths), places).clip(max=len(line) - 1))


OPERATIONS = (EmbedCurves,)
