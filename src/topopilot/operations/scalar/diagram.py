"""The persistence diagram and its chart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from pydantic import Field

from topopilot.data.base import rows_of
from topopilot.data.colors import rgb
from topopilot.data.diagram import PersistenceDiagram
from topopilot.data.pairs import ExtremumPairs
from topopilot.data.scene import DiagonalChart, Dots, Layer
from topopilot.errors import BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.kernels.copying import gathered
from topopilot.operations.draw.styles import BALL_WORDS, TUBE_WORDS
from topopilot.operations.draw.value_range import ValueRange, field_range
from topopilot.operations.scalar.pairs import SCALAR_OR_BLOCKS, PairExtrema
from topopilot.operations.scalar.saddle_pairs import PairSaddles, PairVoids, SaddlePairs
from topopilot.operations.scalar.simplification import SIMPLIFY_IF_IN_FORCE
from topopilot.topology.scalar.adjacency import stable_order
from topopilot.topology.scalar.function import index_type
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_WHICH = Question("filter", "Which pairs should I keep? Say 'with persistence at least 2' or 'the top 5'.")
_COLORS = ("#2166d9", "#ff9500", "#e01f26", "#8a8d93", "#1a9850", "#8e44ad")
_USUAL_BALL, _USUAL_TUBE = 0.008, 0.0012


class ComputePersistenceDiagram(Operation):
    """Pairs each minimum and maximum with the saddle where it merges into a stronger one, and lists the values at
    which the pair is born and dies. Pairs far from the diagonal are strong features; those near it are noise.
    In 3D it can also pair the saddles that close a loop with those that fill it in. The pairs of maxima follow the
    pieces above a falling level; for the homology below a rising one in their place, set sublevel_homology.
    """

    class Parameters(parameters.Parameters):
        dimensions: Annotated[
            tuple[int, ...] | None,
            Field(
                min_length=1,
                description="0 for the pairs of minima; 1 in 2D, or 2 in 3D, for maxima; null for both. "
                "1 in 3D gives the saddle-saddle pairs, which take longer.",
            ),
            Meaning(
                "numbers",
                words=("dimension", "dimensional", "dim", "homology dimension", "order", "degree"),
                choices={
                    (0, 1, 2): phrases("including saddle saddle pairs, with saddle saddle pairs"),
                    (0,): ("h0", "zeroth"),
                    (1,): ("h1",),
                    (2,): ("h2", "void", "cavities"),
                },
                names={(1,): ("saddle saddle diagram",)},
                near_names={(1,): ("saddle saddle pairs",)},
            ),
        ] = None
        sublevel_homology: Annotated[
            bool,
            Field(
                description="In the top dimension, list the true homology of the sublevel sets (loops in 2D, voids in "
                "3D) in place of the pairs of maxima. The two differ where the domain has a boundary or is periodic."
            ),
            Meaning(
                "choice",
                choices={
                    True: phrases("""
                        sublevel homology, sublevel set homology, homology of sublevel sets,
                        homology of the sublevel sets, true homology, h1, h2, void, cavities
                    """)
                },
            ),
        ] = False

    params: Parameters
    takes = SCALAR_OR_BLOCKS
    gives = PersistenceDiagram
    label = "persistence diagram"
    words = phrases("""
        diagram, pd, persistence plot, birth death diagram, birth death plot, birth death pairs, persistence pairs,
        persistence chart, persistence dgm, dgm
    """)
    near_words = phrases("""
        diag, barcode, bar code, persistence barcode, persistent homology, persistent diagram, birth vs death,
        birth versus death, birth against death, births and deaths, births against deaths
    """)
    guardrails = (SIMPLIFY_IF_IN_FORCE,)

    @classmethod
    def needless(cls, values: Values, given: DataType) -> tuple[str, ...]:
        has_top = given.grid.dimension - 1 in (values.get("dimensions") or (given.grid.dimension - 1,))
        return ("sublevel_homology",) if values.get("sublevel_homology") and not has_top else ()

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        top = types[0].grid.dimension - 1
        if types[0].blocks and values.get("sublevel_homology") and top in (values.get("dimensions") or (top,)):
            raise Impossible(f"The sublevel homology of dimension {top} needs the whole field, not blocks.")
        for dimension in values.get("dimensions") or ():
            if not 0 <= dimension <= top:
                raise BadParameter("dimensions", f"dimensions must be from 0 to {top} for this field, not {dimension}.")
            if types[0].blocks and dimension not in (0, top):
                raise Impossible("Saddle-saddle pairs (dimensions = [1] in 3D) need the whole field, not blocks.")

    @property
    def _listed(self) -> tuple[int, ...]:
        return tuple(sorted(set(self.params.dimensions or (0, self.type.grid.dimension - 1))))

    @property
    def _of_cycles(self) -> list[int]:
        """The listed dimensions that the pairs of extrema don't give."""
        return [n for n in self._listed if 0 < n < self.type.grid.dimension - (not self.params.sublevel_homology)]

    def needs(self) -> tuple[Node, ...]:
        cycles = [(PairVoids if n == 2 else PairSaddles)(*self.inputs) for n in self._of_cycles]
        return *cycles, *([PairExtrema(*self.inputs)] if len(cycles) < len(self._listed) else [])

    def run(self, *found: SaddlePairs | ExtremumPairs) -> PersistenceDiagram:
        top, cycles = self.type.grid.dimension - 1, [each for each in found if isinstance(each, SaddlePairs)]
        families: list[_Family] = []
        if isinstance(found[-1], ExtremumPairs):
            wanted = {*self._listed} - {*self._of_cycles}
            families += [one for one in _extremum_families(found[-1], top) if one.dimension in wanted]
        for n, each in zip(self._of_cycles, cycles, strict=True):
            families.append(_Family(n, each.birth, each.death, each.born_at, each.dies_at, each.finite))
        units = self.inputs[0].type.units
        return PersistenceDiagram(
            *_sorted_columns(families), found[0].title, top + 1, self._listed, units, top in self._of_cycles
        )


class _Family(NamedTuple):
    """Pairs of one dimension, with the columns of a `PersistenceDiagram`."""

    dimension: int
    birth: Array
    death: Array
    born_at: Array
    dies_at: Array
    finite: Array | bool


def _extremum_families(found: ExtremumPairs, top: int) -> list[_Family]:
    pairs = found.pairs
    return [
        _Family(
            0, pairs.piece_minimum_values, pairs.piece_maximum_values, pairs.piece_minima, pairs.piece_maxima, False
        ),
        _Family(0, pairs.minimum_values, pairs.minimum_saddle_values, pairs.minima, pairs.minimum_saddles, True),
        _Family(top, pairs.maximum_saddle_values, pairs.maximum_values, pairs.maximum_saddles, pairs.maxima, True),
    ]


def _sorted_columns(families: Sequence[_Family]) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The pairs that persist at all, the longest first. One column is joined at a time, since noise has millions."""

    def joined(column: str, dtype: DTypeLike) -> Array:
        return np.concatenate([np.broadcast_to(getattr(one, column), len(one.birth)) for one in families], dtype=dtype)

    rows = np.flatnonzero(np.concatenate([(one.death > one.birth) | np.logical_not(one.finite) for one in families]))
    rows = rows.astype(index_type(rows.max(initial=0)))
    rows = rows[stable_order(gathered(joined("birth", np.float64) / 2 - joined("death", np.float64) / 2, rows))]

    def kept(column: str, dtype: DTypeLike) -> Array:
        return gathered(joined(column, dtype), rows)

    values, vertices = (kept("birth", float), kept("death", float)), (kept("born_at", int), kept("dies_at", int))
    return kept("dimension", np.int8).astype(int), *values, *vertices, kept("finite", bool)


class FilterPairs(Operation):
    """Keeps the pairs of a persistence diagram that are persistent enough, or only the most persistent few. Unlike a
    simplification it leaves the field alone. A pair that never dies counts as more persistent than any other.
    """

    class Parameters(parameters.Parameters):
        min_persistence: Annotated[
            float | None,
            Field(ge=0, description="The least persistence to keep, in the data's units."),
            Meaning(
                "number", unit="value", difference=True, condition=("persistence", ">="), implies=True, question=_WHICH
            ),
        ] = None
        top: Annotated[
            int | None,
            Field(ge=1, description="Keep at most so many pairs, the most persistent first."),
            Meaning("number", implies=True),
        ] = None

        any_of = ("min_persistence", "top")

    params: Parameters
    takes = (Takes((PersistenceDiagram,)),)
    gives = PersistenceDiagram
    label = "filtered pairs"
    stored = False
    words = ("filter", "filtered", "pair filter")
    positional = "top"

    def run(self, diagram: PersistenceDiagram) -> PersistenceDiagram:
        persistence = np.where(diagram.finite, diagram.persistence, np.inf)
        ranking = np.argsort(-persistence, kind="stable")
        kept = ranking[persistence[ranking] >= (self.params.min_persistence or 0)]
        kept, dropped = np.split(kept, [self.params.top or len(kept)])
        remarks = [f"{len(ranking) - len(kept):,} of {len(ranking):,} filtered out"]
        if len(dropped) and (ties := np.count_nonzero(persistence[dropped] == persistence[kept[-1]])):
            remarks.append(f"{ties:,} of those tie with the last one kept")
        return replace(diagram.select(np.sort(kept)), remarks=tuple(remarks))


def unfiltered(diagram: Node) -> Node:
    """Return the node that computed a diagram, before any filter."""
    return unfiltered(diagram.inputs[0]) if isinstance(diagram, FilterPairs) else diagram


class EmbedPersistenceDiagram(Embedding):
    """Draws a persistence diagram as a chart of death against birth, in a pane of its own."""

    class Parameters(parameters.Parameters):
        ball_radius: Annotated[
            float | None,
            Field(gt=0, description="The dots' radius in the field's units; null fits it to the chart."),
            Meaning("number", words=("radius", "radii", "size", *BALL_WORDS), unit="length"),
        ] = None
        tube_radius: Annotated[
            float | None,
            Field(gt=0, description="Half the width of the stems, in the field's units; null fits it to the chart."),
            Meaning("number", words=TUBE_WORDS, unit="length"),
        ] = None

    params: Parameters
    takes = (Takes((PersistenceDiagram,)),)
    label = "chart"
    occupies = "pane"

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, field_range(unfiltered(self.inputs[0]).inputs[0])

    def draw(self, step: int, diagram: PersistenceDiagram, spread: ValueRange) -> Layer:
        table = diagram.table()
        series = tuple(
            Dots(diagram.birth[rows], diagram.death[rows], rgb(color), f"{name} ({rows.sum():,})", rows_of(table, rows))
            for (name, rows), color in zip(diagram.families().items(), _COLORS, strict=True)
            if rows.any()
        )
        titles = f"birth: {diagram.title}", f"death: {diagram.title}"
        # The spread of a field in blocks is that of its subsample.
        low, high = float(diagram.birth.min(initial=spread.low)), float(diagram.death.max(initial=spread.high))
        chart = DiagonalChart(series, *titles, low, high, self.params.ball_radius, self.params.tube_radius)
        extent = high - low or 1.0
        return Layer(None, (chart,), (), {"ball_radius": _USUAL_BALL * extent, "tube_radius": _USUAL_TUBE * extent})


OPERATIONS = (ComputePersistenceDiagram, FilterPairs, EmbedPersistenceDiagram)
