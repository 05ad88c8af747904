"""Operations that mask, fill and rescale a field's values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field as Described
from pydantic import model_validator

from topopilot.data.base import counted
from topopilot.data.fields import Field, ScalarField
from topopilot.data.measures import distances
from topopilot.data.mesh import Domain
from topopilot.data.metric import is_map, unlike_axes
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.value_range import ValueRange, field_range
from topopilot.operations.prepare.base import Preparation, changed, order_of
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Values
from topopilot.workflow.parameters import Conflict, Meaning, Question, phrases
from topopilot.workflow.types import DataType

_WHICH = Question(
    "mask", "Which values should I leave out? Say 'below', 'above' or 'equal to' a value in the data's units."
)


def _bound(relation: str, test: str) -> tuple[object, ...]:
    return (
        Described(description=f"Leave out the values {relation} this, in the data's units."),
        Meaning("number", unit="value", condition=("value", test), question=_WHICH),
    )


class MaskByValue(Preparation):
    """Marks points as missing by their value, or by their magnitude in a vector or tensor field. They leave the
    domain, so the edge of what remains is a boundary.
    """

    class Parameters(parameters.Parameters):
        below: Annotated[float | None, *_bound("below", "<")] = None
        above: Annotated[float | None, *_bound("above", ">")] = None
        equal: Annotated[float | None, *_bound("equal to", "=")] = None

        any_of = ("below", "above", "equal")

        @model_validator(mode="after")
        def _leaves_something(self) -> Self:
            if self.below is not None and self.above is not None and self.below > self.above:
                raise Conflict("above", f"every value is below {self.below:g} or above {self.above:g}.")
            return self

    params: Parameters
    label = "mask"
    words = phrases("masked, masking, mask out, masked out, masking out, blank out")
    near_words = phrases("blank")

    @property
    def caption(self) -> str:
        return "masked " + ", ".join(f"{side} {bound:g}" for side, bound in self.params if bound is not None)

    def run(self, field: Field) -> Field:
        levels = field.levels()
        masked = np.zeros(len(levels), bool)
        tests = (np.less, self.params.below), (np.greater, self.params.above), (np.equal, self.params.equal)
        # A bound is rounded as the values were, so that 0.1 means the 0.1 in a file of single precision.
        with np.errstate(over="ignore"):
            for compare, bound in tests:
                if bound is not None:
                    masked |= compare(levels, levels.dtype.type(bound))
        values = np.where(masked[:, None], np.nan, field.columns).reshape(field.values.shape)
        left = len(levels) - field.missing_count - np.count_nonzero(masked)
        remark = f"{counted(int(np.count_nonzero(masked)), 'point')} masked, and {left:,} left"
        return changed(field, values, remark, order=order_of(field))


class FillGaps(Preparation):
    """Gives missing points values that run smoothly between those around each gap (harmonic interpolation), so that
    the domain has no holes. The new values are estimates, and so is any feature among them.
    """

    label = "gap filling"
    stored = True
    words = (
        *phrases("gap filling, gap filled, inpaint, inpainting"),
        *(
            f"{verb} {article}{noun}"
            for verb in ("fill", "fill in", "patch", "interpolate across", "interpolate over")
            for article in ("", "the ", "those ", "any ")
            for noun in ("gap", "hole", "missing value", "missing point", "missing data", "nan")
        ),
    )

    @property
    def caption(self) -> str:
        return "gaps filled"

    def run(self, field: Field) -> Field:
        from topopilot.numerics.gaps import edges_from, filled

        grid, missing = field.grid, np.isnan(field.columns[:, 0])
        edges = edges_from(grid.complex, missing)
        if not edges.size or missing.all():
            return replace(field, remarks=("every value is missing" if missing.all() else "there is no gap",))
        values = filled(field.columns, edges, _lengths(grid, edges), grid.dimension).reshape(field.values.shape)
        left = changed(field, values).missing_count
        remarks = [f"{counted(int(missing.sum()) - left, 'point')} filled with estimates"]
        return changed(field, values, *remarks, *([f"{left:,} touch no data, and stay missing"] if left else []))


def _lengths(grid: Domain, edges: Array) -> Array:
    if unlike_axes(grid) or (grid.geographic and not is_map(grid)):  # levels are no lengths
        return np.ones(edges.shape[1])
    return distances(grid, *map(grid.positions, edges))


class Normalize(Preparation):
    """Rescales a scalar field to run from 0 to 1, and a vector or tensor field so that its largest magnitude is 1.
    A series gets one scale for all its steps. No feature moves or changes its kind.
    """

    label = "normalisation"
    words = phrases("normalize, normalise, normalized, normalised, normalizing, normalising, normalization")
    near_words = phrases("rescale, rescaled")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(super().output_type(types, values), units="")

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, field_range(self.inputs[0])

    def run(self, field: Field, spread: ValueRange) -> Field:
        low = spread.low if isinstance(field, ScalarField) else 0.0
        values = np.subtract(field.values, low, dtype=np.float64)
        values /= spread.high - low or 1
        remark = f"{low:.6g} became 0, and {spread.high:.6g} became 1" if spread.high > low else "all values became 0"
        result = changed(field, values, remark, order=order_of(field))
        return replace(result, name=f"normalised {field.name}", units="")


OPERATIONS = (MaskByValue, FillGaps, Normalize)
