"""Persistence simplification, and the guardrails that concern it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from topopilot.data.base import Data, counted
from topopilot.data.fields import ScalarField
from topopilot.data.pairs import ExtremumPairs
from topopilot.operations.scalar.pairs import PairExtrema, function, over_poles
from topopilot.topology import scalar
from topopilot.workflow import parameters
from topopilot.workflow.guardrails import Prepared, Unprepared
from topopilot.workflow.node import Node, Results, Values
from topopilot.workflow.parameters import Conflict, Meaning, Question, phrases
from topopilot.workflow.threshold import FeaturePersistence, Thresholding
from topopilot.workflow.types import DataType, Takes

_MANY_FEATURES = 500
_AMOUNTS = (
    ("1%", "removes only faint ripples"),
    ("4%", "removes most noise"),
    ("10%", "keeps only the main features"),
)
_HOW_MUCH = Question(
    "epsilon",
    "By how much should I simplify? Peaks and dips that stand out by less than the threshold are removed. Give a "
    "share of the value range (4% or 0.04), or a value such as '0.3 in data units'.",
    _AMOUNTS,
)
_WHETHER = Question(
    "simplify",
    "Should I simplify first, and by how much? In raw data every ripple of noise counts as a feature. Simplifying "
    "removes the peaks and dips that stand out by less than a threshold, given as a share of the value range, and "
    "leaves the others where they are.",
    (*_AMOUNTS, ("no simplification", "keeps every feature, noise included")),
)


class PersistenceSimplification(Thresholding):
    """Removes the minima and maxima whose persistence (how far they stand out before merging into a stronger one)
    is below a threshold. The others keep their places and values, and no value moves by more than the threshold.
    """

    class Parameters(parameters.Parameters):
        epsilon: Annotated[
            float,
            Field(
                ge=0, description="The threshold: a fraction of the value range from 0 to 1, unless relative is false."
            ),
            Meaning(
                "number",
                words=phrases("""
                    epsilon, eps, ε, threshold, thresh, thr, cutoff, cut off, persistence, tolerance, prominence,
                    persistence cut, minimum persistence, noise threshold, noise cutoff
                """),
                unit="fraction",
                absolute_unless="relative",
                implies=True,
                question=_HOW_MUCH,
            ),
        ]
        relative: Annotated[
            bool,
            Field(description="Whether epsilon is a fraction of the value range; if false, it is in the data's units."),
            Meaning(
                "choice",
                implies=True,
                choices={
                    True: phrases("""
                        relative, of the range, of the value range, of the data range, of range, of its range,
                        of the scalar range, of the total range, of the full range, of the function range
                    """),
                    False: phrases("""
                        absolute, as an absolute value, an absolute value, abs, in absolute units,
                        in absolute terms, in data units,
                        data units, in the data's units, in the data's own units, in raw units, in physical units,
                        in field units, in the field's units, in the field's own units, in the units of the data
                    """),
                },
            ),
        ] = True

        @model_validator(mode="after")
        def _fraction_is_at_most_one(self) -> Self:
            if self.relative and self.epsilon > 1:
                size = f"{self.epsilon:g}"
                choices = ((f"{size}%",) if self.epsilon <= 100 else ()) + (f"{size} in data units",)
                raise Conflict("epsilon", f"epsilon is {size}, but a fraction of the range is at most 1.", choices)
            return self

    params: Parameters
    takes = (Takes((ScalarField,), blocks=("read",)),)
    gives = ScalarField
    label = "simplification"
    stored = False
    working_bytes = 20
    threshold = "epsilon"
    words = (
        *phrases("""
            simplify, simplified, simplifying, simplify the topology, simp, simpl, denoise, denoised, denoising,
            de noise, de noised, noise removal, prune, pruned, pruning, persistence filter, persistence filtering,
            persistence filtered, persistence thresholding, filter by persistence, filter them by persistence
        """),
        *(
            f"{how} {form}"
            for how in ("persistence", "persistence based", "topological", "topologically")
            for form in ("simplification", "simplified", "simplify", "simplifying")
        ),
    )
    near_words = (
        *phrases("""
            clean, cleaned, cleaning, cleanup, clean up, clean it up, cleaned up, tidy up, tidied up, thresholding,
            thresholded, despeckle, despeckled, noise reduction, noise filter, noise level, cancel, cancelled,
            cancellation, filter it, filter at, filtering, filtered at
        """),
        *(
            f"{verb} {noun}"
            for verb in phrases("remove, removing, filter out, get rid of, strip out, reduce, suppress, ignore")
            for noun in ("noise", "the noise", "topological noise")
        ),
    )
    positional = "epsilon"

    @property
    def caption(self) -> str:
        own = self.params
        amount = f"{100 * own.epsilon:g}%" if own.relative else f"{own.epsilon:g} {self.type.units}"
        return f"simplified by {amount}".rstrip()

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, PairExtrema(*self.inputs)

    @classmethod
    def feature_persistence(cls, given: Node, results: Results, step: int) -> FeaturePersistence:
        pairs = results.at(PairExtrema(given), step).pairs
        lasting = np.full(len(pairs.piece_minima), np.inf)
        minima = np.append(pairs.minimum_persistence, lasting)
        maxima = np.append(pairs.maximum_persistence, lasting)
        return FeaturePersistence(pairs.extent if len(lasting) else 0.0, {"maxima": maxima, "minima": minima})

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(super().output_type(types, values), blocks="simplified" if types[0].blocks else None)

    def evaluate(self, results: Results, step: int) -> Data:
        """No field is made of one in blocks. The pairs that outlast the threshold stand for it."""
        if not self.type.blocks:
            return super().evaluate(results, step)
        found = results.at(PairExtrema(*self.inputs), step)
        threshold, remarks = self._cut(found.pairs) if len(found.pairs.piece_minima) else (0.0, [])
        outlasting: Data = found.outlasting(threshold, *remarks)
        return outlasting

    def _cut(self, pairs: "scalar.Pairs") -> tuple[float, list[str]]:
        """The threshold in the data's units, and what the report says of it."""
        threshold = self.params.epsilon * pairs.extent if self.params.relative else self.params.epsilon
        minima = np.count_nonzero(pairs.minimum_persistence < threshold)
        maxima = np.count_nonzero(pairs.maximum_persistence < threshold)
        removed = f"{counted(int(minima), 'minimum', 'minima')} and {counted(int(maxima), 'maximum', 'maxima')}"
        units = self.type.units or "in the data's units"
        return threshold, [f"the threshold is {threshold:.6g} {units}", f"{removed} fell below it"]

    def run(self, field: ScalarField, found: ExtremumPairs) -> ScalarField:
        pairs = found.pairs
        if not len(pairs.piece_minima):
            return field
        threshold, remarks = self._cut(pairs)
        original = function(field)
        result = scalar.simplify(original, pairs, threshold)
        if len(result.stuck):
            remarks.append(
                f"{counted(len(result.stuck), 'extremum', 'extrema')} had to remain, at dead ends or narrow necks"
            )
        values = result.values
        if original.values is not field.values:
            moved = over_poles(field, np.abs(values - original.values) > 0)
            values = np.where(moved, over_poles(field, values), field.values)
        return replace(field, values=values, order=over_poles(field, result.order), remarks=tuple(remarks))


def unsimplified(node: Node) -> Node:
    """The node from before any simplifications that directly made this one."""
    return unsimplified(node.inputs[0]) if isinstance(node, PersistenceSimplification) else node


def noise_advice(field: Node, count: int) -> tuple[str, ...]:
    """A remark for the report if an unsimplified field has this many features, and that suggests noise."""
    noisy = count > _MANY_FEATURES and not isinstance(field, PersistenceSimplification)
    return ("so many usually means noise: simplifying, by 1% say, would leave the main ones",) if noisy else ()


ASK_TO_SIMPLIFY = Prepared(PersistenceSimplification, "unsimplified", _WHETHER)
SIMPLIFY_IF_IN_FORCE = Prepared(PersistenceSimplification, "unsimplified")
DRAW_UNSIMPLIFIED = Unprepared(PersistenceSimplification, "simplified")

OPERATIONS = (PersistenceSimplification,)
