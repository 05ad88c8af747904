"""Betti curves and the Euler characteristic, and their chart."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.betti import MOST_LEVELS_TOLD, BettiCurves
from topopilot.data.colors import rgb
from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.data.measures import vertex_measures
from topopilot.data.mesh import Domain
from topopilot.data.scene import Dots, Layer, XYChart
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.regions.components import NEIGHBOURS, check_connectivity, connectivity_remarks
from topopilot.operations.regions.measuring import is_image, rounded_level, span_of
from topopilot.operations.scalar.pairs import SCALAR, function
from topopilot.topology.components import CONNECTIVITIES
from topopilot.topology.scalar import Function
from topopilot.topology.scalar.betti import BettiNumbers, betti_numbers, voxel_betti_numbers
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_USUAL_LEVELS = 101
_MOST_LEVELS = 10_000
_COLORS = {"b0": "#2166d9", "b1": "#e8590c", "b2": "#2b9348", "euler": "#6b6b70", "level": "#c4c4c8"}

Side = Annotated[
    Literal["below", "above"],
    Field(description="Whether the shape at a level is the samples at or below it, or those at or above it."),
    Meaning(
        "choice",
        choices={
            "below": phrases("sublevel, sub level, sublevel set, sub level set, at or below"),
            "above": phrases("superlevel, super level, superlevel set, super level set, at or above"),
        },
    ),
]


def oriented(field: ScalarField, side: str) -> Function:
    """The field as the kernels take it, upside down if the shape is what lies above a level."""
    f = function(field)
    return f if side == "below" else Function(f.complex, -f.values, None if f.order is None else -f.order)


class ComputeBettiCurves(Operation):
    """Counts the components (b0), the tunnels or holes (b1) and the cavities (b2) of the samples at or below each
    level, and gives their Euler characteristic, b0 - b1 + b2, and their share of the domain. For a porous sample's
    pore space those are its pores, its independent channels, its floating grains and its porosity.
    """

    class Parameters(parameters.Parameters):
        levels: Annotated[
            tuple[float, ...] | None,
            Field(
                min_length=1,
                max_length=_MOST_LEVELS,
                description=f"The levels, in the data's units. Null takes {_USUAL_LEVELS} across the range, or the "
                "two values of a binary field.",
            ),
            AfterValidator(lambda levels: levels and tuple(sorted(set(levels)))),
            Meaning("numbers", words=("level",), unit="value", condition=("value", "<=")),
        ] = None
        side: Side = "below"
        connectivity: Annotated[
            int | None,
            Field(
                description="How many neighbours a sample has: 4 or 8 in 2D, and 6 or 26 in 3D. Null takes the "
                "triangulation's, as every other descriptor does."
            ),
            NEIGHBOURS,
        ] = None

    params: Parameters
    takes = SCALAR
    gives = BettiCurves
    label = "Betti curves"
    in_common = ("connectivity",)
    positional = "levels"
    working_bytes = 24
    words = phrases("""
        betti, betti curve, betti number, euler characteristic, euler characteristic curve, euler number, euler curve,
        euler poincare characteristic, volume fraction, tunnel, cavity, cavities,
        tunnels and cavities, pores and tunnels, pores tunnels and cavities, components tunnels and cavities,
        components and holes, pores and holes, components loops and voids, pores channels and cavities,
        b0 b1 and b2, b0 and b1
    """)
    near_words = ("porosity",)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        grid, chosen = types[0].grid, values.get("connectivity")
        least, *_, most = CONNECTIVITIES[grid.dimension]
        check_connectivity(chosen, grid, (least, most))
        if chosen and isinstance(grid, Grid) and grid.dimension == 3 and all(grid.periodic):
            raise BadParameter("connectivity", "connectivity can't be chosen for a volume that is periodic throughout.")

    def run(self, field: ScalarField) -> BettiCurves:
        own, sign = self.params, 1 if self.params.side == "below" else -1
        asked = np.array(own.levels or _spread(field), np.float64)
        # A few levels are charted on the whole curves, where those come at no cost.
        is_marked = len(asked) <= MOST_LEVELS_TOLD and not own.connectivity
        levels = np.union1d(asked, _spread(field)) if is_marked and own.levels else asked
        rising = np.array([sign * rounded_level(field, level) for level in levels[::sign]], field.values.dtype)
        values = field.values if sign > 0 else -field.values
        if own.connectivity and isinstance(field.grid, Grid):
            rows = [voxel_betti_numbers(field.grid.lattice, values <= level, own.connectivity) for level in rising]
            numbers = BettiNumbers(*np.array(rows, np.int64).reshape(-1, 4).T)
        elif field.is_blank:
            numbers = BettiNumbers(*np.zeros((4, len(rising)), np.int64))
        else:
            numbers = betti_numbers(oriented(field, own.side), rising)
        columns = {**numbers._asdict(), "volume_fraction": _fractions(field.grid, values, rising)}
        curves = {"level": levels} | {name: column[::sign] for name, column in columns.items()}
        remarks = connectivity_remarks(own.connectivity, field.grid)
        if field.grid.periods is not None and not field.grid.geographic:
            remarks.append("loops and sheets that run right across the periodic domain count too")
        if own.levels and not field.is_blank and (asked[-1] < field.range[0] or asked[0] > field.range[1]):
            remarks.insert(0, f"that is outside the field's range{span_of(field)}")
        rows_asked = np.searchsorted(levels, asked)
        return BettiCurves(curves, rows_asked, own.side, field.grid.dimension, field.title, tuple(remarks))


def _spread(field: ScalarField) -> Array:
    if field.is_blank:
        return np.empty(0)
    low, high = field.range
    is_binary = not ((field.values > low) & (field.values < high)).any()
    return np.unique(np.linspace(low, high, 2 if is_binary else _USUAL_LEVELS))


def _fractions(grid: Domain, values: Array, rising: Array) -> Array:
    """The share of the domain whose values are at or below each level."""
    levels = np.append(rising, np.inf).astype(values.dtype)
    if not is_image(grid):
        measures = vertex_measures(grid, whole_cells=True)
        sizes = np.cumsum(np.bincount(np.searchsorted(levels, values), measures, len(levels)))[: len(levels)]
    elif len(rising) <= MOST_LEVELS_TOLD:
        sizes = np.array([np.count_nonzero(values <= level) for level in levels])
    else:
        sizes = np.searchsorted(np.sort(values), levels, side="right")
    return np.asarray(sizes[:-1] / (sizes[-1] or 1))


class EmbedBettiCurves(Embedding):
    """Draws the Betti numbers and the Euler characteristic against the level, in a pane of its own. A few levels that
    were asked for are marked on the whole curves.
    """

    takes = (Takes((BettiCurves,)),)
    label = "Betti chart"
    occupies = "pane"

    def draw(self, step: int, betti: BettiCurves) -> Layer:
        levels, names = betti.curves["level"], {name: f"{name}, {plural}" for name, (_, plural) in betti.nouns.items()}
        series = [
            Dots(levels, betti.curves[name].astype(np.float64), rgb(_COLORS[name]), label)
            for name, label in (names | {"euler": "Euler characteristic"}).items()
        ]
        title = f"{betti.title}, at or {betti.side}"
        if len(levels) <= MOST_LEVELS_TOLD:
            return Layer(None, (XYChart(tuple(series), title, "count", "dots"),))
        counts = np.concatenate([dots.y for dots in series])
        ends = np.array([counts.min(), counts.max()])
        marked = levels[betti.asked] if len(betti.asked) < len(levels) else levels[:0]
        rules = [Dots(np.full(2, level), ends, rgb(_COLORS["level"]), f"level {level:g}") for level in marked]
        return Layer(None, (XYChart((*rules, *series), title, "count"),))


OPERATIONS = (ComputeBettiCurves, EmbedBettiCurves)
