"""Vector fields as arrows."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.colors import rgb
from topopilot.data.fields import VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.proportions import drawn_diagonal, drawn_scales
from topopilot.data.scene import Arrows, Layer
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.coloring import ColorScaleParameters, SolidColor, overridden_by_color
from topopilot.operations.draw.flow_geometry import as_drawn, confined_flow, frame_scales
from topopilot.operations.draw.value_range import ValueRange, field_range
from topopilot.workflow.node import Embedding, Node, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_COUNT, _COUNT_ON_STREAKS = 500, 130
_USUAL_LENGTH = 1.3  # in gaps between arrows


class EmbedArrows(Embedding):
    """Draws a vector field as evenly spread arrows, which can lie over another field. They are coloured by their
    length, or over a field are black or white. In 2D their lengths are in proportion to the vectors'.
    """

    class Parameters(ColorScaleParameters):
        color: SolidColor = None
        count: Annotated[
            int | None,
            Field(ge=4, le=20_000, description="About how many arrows to draw; null is 500."),
            Meaning("number", counts=("arrow",), words=("number of arrows",)),
        ] = None

    params: Parameters
    takes = (Takes((VectorField,)),)
    label = "arrows"
    words = phrases("arrow, arrow plot, arrow glyph, quiver, quiver plot, vector arrow, wind arrow, hedgehog")

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        return overridden_by_color(values)

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, field_range(self.inputs[0])

    def draw(self, step: int, field: VectorField, values: ValueRange) -> Layer:
        params, is_flat = self.params, len(field.grid.frame) == 2
        count = params.count or _COUNT
        arrows = replace((_flat_arrows if is_flat else arrows_in_3d)(field, values, count), opacity=params.alpha)
        if params.color:
            return Layer(field.grid, (replace(arrows, color=rgb(params.color)),))
        return Layer(field.grid, (replace(arrows, scale=params.color_scale(values), colors_are_automatic=is_flat),))


def direction_arrows(field: VectorField) -> Arrows:
    """A few white arrows of one length, which show only the direction of a flat flow."""
    vertices, gap = _spread_vertices(field.grid, _COUNT_ON_STREAKS)
    vertices, speeds = _moving(field, vertices)
    return replace(_centred(field, vertices, speeds, np.full(len(speeds), 0.45 * gap)), color=(1.0, 1.0, 1.0))


def arrows_in_3d(field: VectorField, values: ValueRange, count: int = _COUNT) -> Arrows:
    """Uncoloured arrows throughout the domain, or through the fast part of a flow that is confined."""
    fast = confined_flow(field.magnitudes()) if field.grid.dimension == 3 else None
    vertices, gap = _spread_vertices(field.grid, count) if fast is None else _spread_among(field.grid, fast, count)
    vertices, speeds = _moving(field, vertices)
    # The square root keeps slow flow visible beside fast.
    return _centred(field, vertices, speeds, max(gap, drawn_diagonal(field.grid) / 30) * np.sqrt(speeds / values.high))


def _flat_arrows(field: VectorField, values: ValueRange, count: int) -> Arrows:
    """All but the fastest few are about as long as the gap between them at most. The key is a round speed."""
    vertices, gap = _spread_vertices(field.grid, count)
    vertices, speeds = _moving(field, vertices)
    if not len(speeds):
        return _centred(field, vertices, speeds, speeds)
    usual = max(float(np.quantile(values.sample, 0.95)), values.high / 3)
    power = 10 ** np.floor(np.log10(usual))
    key = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= usual)
    arrows = _centred(field, vertices, speeds, _USUAL_LENGTH * gap * speeds / usual)
    return replace(arrows, key=(_USUAL_LENGTH * gap * key / usual, f"{key:g} {field.units}".strip()))


def _moving(field: VectorField, vertices: Array) -> tuple[Array, Array]:
    """Those of the vertices whose vector has a direction, and its length."""
    speeds = np.hypot.reduce(field.values[vertices], axis=1, dtype=np.float64)
    return vertices[speeds > 0], speeds[speeds > 0]


def _centred(field: VectorField, vertices: Array, speeds: Array, lengths: Array) -> Arrows:
    """Arrows with their middles at the vertices, of these lengths as drawn."""
    grid = field.grid
    if len(grid.frame) == 2:
        drawn = as_drawn(grid, field.in_frame())[vertices].astype(np.float64)
        norms = np.hypot.reduce(drawn, axis=1)
        vectors = drawn * (lengths / np.where(norms > 0, norms, np.inf))[:, None] / frame_scales(grid) @ grid.frame
    else:  # Each keeps its true direction in a stretched box.
        vectors = field.values[vertices] * (lengths / speeds)[:, None] / np.abs(drawn_scales(grid))
    return Arrows(grid.positions(vertices) - vectors / 2, vectors, speeds, None)


def _spread_vertices(grid: Domain, count: int) -> tuple[Array, float]:
    """About so many vertices that are spread evenly, and about how far apart they are drawn."""
    if not (isinstance(grid, Grid) and grid.points is None):
        return _spread_among(grid, np.arange(grid.size), count)
    spanned = list(grid.lattice.axes)
    scales = np.linalg.norm(grid.basis * drawn_scales(grid), axis=1)
    extents = np.abs([ticks[-1] - ticks[0] for ticks in grid.ticks]) * scales
    gap = float(np.prod(extents[spanned] / count ** (1 / len(spanned))) ** (1 / len(spanned)))
    along = [
        _evenly(ticks, int(np.clip(round(extent / gap), 1, count // 2)))
        for ticks, extent in zip(grid.ticks, extents, strict=True)
    ]
    gap = max(gap, min(extents[axis] / len(along[axis]) for axis in spanned))
    return np.asarray(np.ravel_multi_index(np.meshgrid(*along), grid.shape, order="F")).ravel(), gap


def _evenly(ticks: Array, count: int) -> Array:
    """The indices of about so many ticks that are evenly spaced: by one stride, if the ticks are even themselves."""
    steps = np.diff(ticks)
    if np.allclose(steps, steps[:1], rtol=0.05):
        stride = max(1, round(len(ticks) / count))
        return np.arange((len(ticks) - 1) % stride // 2, len(ticks), stride)
    wanted = ticks[0] + (np.arange(count) + 0.5) / count * (ticks[-1] - ticks[0])
    return np.unique(np.abs(ticks - wanted[:, None]).argmin(axis=1))


def _spread_among(grid: Domain, vertices: Array, count: int) -> tuple[Array, float]:
    """The most central of the vertices in each box of a lattice, and the boxes' side, which leaves at most `count`."""
    offsets = (grid.positions(vertices) - grid.bounds[0]) * np.abs(drawn_scales(grid))
    gap = drawn_diagonal(grid) / (2 * count**0.5)
    while True:
        boxes, within = np.divmod(offsets / gap, 1)
        central_first = np.argsort(np.abs(within - 0.5).sum(axis=1))
        chosen = central_first[np.unique((boxes @ (1, 1024, 1024**2))[central_first], return_index=True)[1]]
        if len(chosen) <= count:
            return vertices[chosen], gap
        gap *= max(1.1, (len(chosen) / count) ** (1 / 3))
