"""Isocontours and their picture."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.colors import rgb
from topopilot.data.contours import Isocontours, levels_text
from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain, Mesh
from topopilot.data.scene import Layer, LegendEntry, LevelSets
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.coloring import ColorScaleParameters, SolidColor, overridden_by_color
from topopilot.operations.draw.fields import EmbedScalarField
from topopilot.operations.draw.value_range import ValueRange, field_range
from topopilot.operations.scalar.pairs import SCALAR
from topopilot.topology.level_sets import level_sets
from topopilot.topology.mesh_level_sets import cut
from topopilot.workflow import parameters
from topopilot.workflow.guardrails import Matches
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

MOST_LEVELS = 200
_WHERE = Question(
    "isovalues",
    "Where should I draw contours? Give values in the data's units ('at 0.5 and 1.5'), or a number of levels.",
    (("5 levels", "evenly spaced over the range"), ("10 levels", "evenly spaced over the range")),
)
_WORDS = phrases("""
    isocontour, iso contour, contour, contour line, contour plot, contour map, isoline, iso line, isosurface, isosurf,
    iso surface, level set, level curve, level surface, contour surface, contour level, isobar, isotherm
""")
_COUNTED = phrases("level, line, surface, evenly spaced, equally spaced, evenly spread")


def _ascending(values: tuple[float, ...] | None) -> tuple[float, ...] | None:
    return values and tuple(sorted(set(values)))


class ComputeIsocontours(Operation):
    """Finds where a scalar field takes given values: lines in 2D, and surfaces in 3D."""

    class Parameters(parameters.Parameters):
        values: Annotated[
            tuple[float, ...] | None,
            Field(
                min_length=1,
                max_length=MOST_LEVELS,
                description="The levels, in the data's units. Give these, count or spacing.",
            ),
            AfterValidator(_ascending),
            Meaning(
                "numbers",
                words=phrases("""
                    isovalue, iso value, isolevel, iso level, iso, level, contour level, contour value
                """),
                unit="value",
                question=_WHERE,
            ),
        ] = None
        count: Annotated[
            int | None,
            Field(
                ge=1,
                le=MOST_LEVELS,
                description="How many levels cut the step's range into equal parts.",
            ),
            Meaning(
                "number",
                counts=(*_COUNTED, *_WORDS),
                words=("number of levels", "number of contours"),
                question=_WHERE,
            ),
        ] = None
        spacing: Annotated[
            float | None,
            Field(gt=0, description="The levels are all multiples of this, in the data's units."),
            Meaning(
                "number",
                words=phrases("every, interval, contour interval, contour spacing, level spacing"),
                unit="value",
                difference=True,
                question=_WHERE,
            ),
        ] = None

        one_of = ("values", "count", "spacing")

    params: Parameters
    takes = SCALAR
    gives = Isocontours
    label = "isocontours"
    words = _WORDS
    near_words = phrases("""
        line of equal, lines of equal, line of constant, lines of constant, surface of constant, surfaces of constant,
        surfaces of equal, marching cubes, isohume, isoheight, isodensity surface, zero crossing, surface around,
        contouring, contoured, shell, lobe, surface where, line where, curve where, isovalue, isohypse, nodal surface,
        isopycnal, isopleth, equipotential, equipotential surface, equipotential line, surface at, surfaces at,
        lines at, curves at, envelope
    """)
    bundles = {"isotach": ("speed",), "isotachs": ("speed",)}
    positional = "values"

    def is_worth_storing(self) -> bool:
        return self.type.grid.dimension == 2 or _upright_ticks(self.type.grid) is None

    def run(self, field: ScalarField) -> Isocontours:
        if spacing := self.params.spacing:
            levels = _multiples(spacing, *field.range)
        else:
            levels = np.array(self.params.values or np.linspace(*field.range, (self.params.count or 0) + 2)[1:-1])
        levels = np.unique(levels[~np.isnan(levels)])
        return Isocontours(
            field.grid, *_contours(field.grid, field.values, levels), tuple(levels.tolist()), field.title
        )


def _multiples(spacing: float, low: float, high: float) -> Array:
    """The multiples of the spacing between `low` and `high`, which are NaN for a wholly missing step."""
    if np.isnan(low):
        return np.empty(0)
    first, last = np.floor(low / spacing) + 1, np.ceil(high / spacing) - 1
    if not last - first < MOST_LEVELS:
        raise BadParameter(
            "spacing",
            f"A spacing of {spacing:g} gives more than {MOST_LEVELS} levels, since the values run from {low:.6g} to "
            f"{high:.6g}. Give a wider one.",
        )
    # Rounded, so that three times 0.1 is 0.3.
    return np.array([float(f"{multiple * spacing:.15g}") for multiple in np.arange(first, last + 1)])


def _contours(grid: Domain, values: Array, levels: Array) -> tuple[Array, Array, Array]:
    """Points, the cells between them, and each point's level."""
    if not isinstance(grid, Mesh):
        ticks = _upright_ticks(grid)
        found = level_sets(grid.lattice, values, levels, ticks)
        return found.indices if ticks else grid.locate(found.indices), found.cells, found.levels
    points, cells = [np.empty((0, 3))], [np.empty((0, grid.dimension), np.int64)]
    for level in levels:
        part = cut(grid.complex, grid.points, values, level)
        cells.append(part.cells + sum(map(len, points)))
        points.append(grid.between(part.sample))
    return np.concatenate(points), np.concatenate(cells), np.repeat(levels, [len(part) for part in points[1:]])


def _upright_ticks(grid: Domain) -> list[Array] | None:
    """The world's x, y and z along the grid's three axes, if each depends on its own axis alone."""
    if (
        not isinstance(grid, Grid)
        or grid.points is not None
        or np.count_nonzero(grid.basis - np.diag(np.diag(grid.basis)))
    ):
        return None
    steps = (np.outer(np.arange(count + 1), way) for count, way in zip(grid.shape, np.eye(3), strict=True))
    return [grid.locate(indices)[:, axis] for axis, indices in enumerate(steps)]


class EmbedIsocontours(Embedding):
    """Draws contour lines or surfaces, coloured by their level or in one colour. Lines have their levels written on
    them, and over a field are black or white. Surfaces are opaque, unless they would hide something.
    """

    class Parameters(ColorScaleParameters):
        color: SolidColor = None
        labels: Annotated[
            bool,
            Field(description="Whether contour lines have their levels written on them."),
            Meaning("choice", part=phrases("level label, contour label")),
        ] = True

    params: Parameters
    takes = (Takes((Isocontours,)),)
    label = "contour picture"
    guardrails = (Matches("colormap", EmbedScalarField),)

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        return overridden_by_color(values)

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, field_range(self.inputs[0].inputs[0])

    def draw(self, step: int, contours: Isocontours, field: ValueRange) -> Layer:
        params, grid = self.params, contours.grid
        points, cells, values = contours.points, contours.cells, contours.values
        if grid.geographic and grid.dimension == 3:
            cells = cells[np.ptp(points[cells, 0], axis=1) < 180]
        labeled = params.labels and grid.dimension == 2
        sets = LevelSets(points, cells, values, None, opacity=params.opacity, labeled=labeled)
        if params.color:
            entry = LegendEntry(
                levels_text(contours.title, contours.levels),
                rgb(params.color),
                "line" if grid.dimension == 2 else "patch",
            )
            return Layer(grid, (replace(sets, color=entry.color),), (entry,))
        scale = params.color_scale(self._colored_range(field))
        return Layer(grid, (replace(sets, scale=scale, colors_are_automatic=True),))

    def _colored_range(self, field: ValueRange) -> ValueRange:
        """Levels that the user lists span the colormap, or an orbital's two signs would be all but one colour."""
        listed: list[float] = list(dict(self.inputs[0].params).get("values") or ())
        if len(listed) < 2:
            return field
        least_positive = min((level for level in listed if level > 0), default=np.inf)
        return replace(field, low=listed[0], high=listed[-1], least_positive=least_positive)


OPERATIONS = (ComputeIsocontours, EmbedIsocontours)
