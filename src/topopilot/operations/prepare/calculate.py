"""A new field from a formula."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import reduce
from typing import Annotated

import numpy as np
from pydantic import AfterValidator
from pydantic import Field as Described

from topopilot.data.base import Data, counted
from topopilot.data.field_formula import FieldFormula
from topopilot.data.fields import Field, ScalarField, TensorField, VectorField
from topopilot.data.formula import COORDINATES, DEEPEST, FIELDS, LONGEST, with_names
from topopilot.data.formula_units import FormulaWithUnits
from topopilot.data.grid import LEVELS
from topopilot.data.mesh import same_domain
from topopilot.data.times import UNTIMED, Timeline
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.prepare.base import changed, order_of
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_SPOKEN = {
    "log(f)": phrases("log, logarithm, ln, natural log, natural logarithm"),
    "log10(f)": phrases("log10, base 10 log, base 10 logarithm, decimal log, decimal logarithm"),
    "sqrt(f)": phrases("square root, sqrt"),
    "f**2": ("square",),
    "abs(f)": ("absolute value",),
    "-f": ("negation",),
    "exp(f)": ("exponential",),
    "cos(f)": ("cos", "cosine"),
    "sin(f)": ("sin", "sine"),
    "f - mean(f)": phrases("""
        subtract the spatial mean, subtract its spatial mean, remove the spatial mean, minus its spatial mean,
        minus the spatial mean, spatial anomaly, deviation from the spatial mean, subtract the domain mean,
        subtract the bulk velocity, subtract the bulk flow, subtract the mean flow, remove the mean flow,
        minus the mean flow, minus its mean flow
    """),
    "det(f)": ("determinant",),
    "trace(f)": ("tensor trace", "trace of the tensor"),
    "(f + transpose(f))/2": ("symmetric part",),
    "(f - transpose(f))/2": phrases("antisymmetric part, skew symmetric part"),
}
_WHICH = Question(
    "expression",
    "Which formula? Write f for the field, and x, y and z for the coordinates.",
    (("log(f)", "the natural logarithm"), ("abs(f)", "the size, whatever the sign"), ("f**2", "the square")),
)


def _readable(text: str) -> str:
    if unknown := FieldFormula(text).variables - {*FIELDS, *COORDINATES}:
        raise ValueError(f"{min(unknown)} is unknown. The field is f, further ones g, h and so on, and places x, y, z")
    return text.strip()


class Calculate(Operation):
    """Applies a formula at every point of a field f, such as log(f), or f - [1, 0] to take a uniform stream out of a
    flow. Further fields on the same grid are g, h, i, j and k. Points where the formula has no finite value become
    missing, and are counted. Terms that are added or compared are converted to the unit of the first.
    """

    class Parameters(parameters.Parameters):
        expression: Annotated[
            str,
            Described(
                description="In f (and g, h... for further inputs), x, y, z, pi and e, with + - * / **, comparisons, "
                "sin, cos, exp, log, sqrt, abs, min, max, where and the like. mean(f) is the mean over the domain. "
                "Vectors and tensors have [1, 0], f[0], f[0, 1], dot, cross, norm, trace, det and transpose. "
                f"At most {LONGEST} characters, nested {DEEPEST} deep."
            ),
            AfterValidator(_readable),
            Meaning("formula", words=("formula",), names=_SPOKEN, implies=True, question=_WHICH),
        ]

    params: Parameters
    takes = (Takes((ScalarField, VectorField, TensorField)),)
    gives = Field
    label = "formula"
    stored = False
    words = phrases("formula, expression")

    @classmethod
    def input_count(cls, values: Values) -> int:
        used = FieldFormula(values["expression"]).variables if "expression" in values else set()
        return max((count for count, name in enumerate(FIELDS, 1) if name in used), default=1)

    @classmethod
    def check_inputs(cls, types: Sequence[DataType]) -> None:
        if not 1 <= len(types) <= len(FIELDS):
            raise BadInput(f"{cls.name()} takes from 1 to {len(FIELDS)} fields, but was given {len(types)}.")
        for given in types:
            super().check_inputs([given])
            if not same_domain(given.grid, types[0].grid):
                raise Impossible(
                    f"{cls.name()} combines fields only at the same points, and these lie on different ones "
                    f"({types[0].grid.describe()} and {given.grid.describe()} points, or in other places)."
                )
        if len(lengths := sorted({given.steps for given in types if given.steps})) > 1:
            raise Impossible(f"{cls.name()} can't combine a series of {lengths[0]} steps with one of {lengths[-1]}.")

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if "expression" not in values:
            return
        used, given = FieldFormula(values["expression"]).variables, FIELDS[: len(types)]
        if lacking := used - {*given, *COORDINATES}:
            inputs = counted(len(types), "field")
            raise BadParameter("expression", f"expression uses {min(lacking)}, but {cls.name()} was given {inputs}.")
        if unused := set(given[1:]) - used:
            raise BadParameter("expression", f"{cls.name()} was given a field {min(unused)}, which expression omits.")
        _checked(values["expression"], types)

    @classmethod
    def output_data(cls, data: Sequence[type[Data]]) -> type[Data]:
        return data[0]

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        result = replace(super().output_type(types, values), units="", timeline=_shared_timeline(types) or UNTIMED)
        with suppress(BadParameter, KeyError):
            sort, converted = _checked(values["expression"], types)
            is_difference = converted.is_difference or all(given.is_difference for given in types)
            return replace(result, data=sort, units=converted.units, is_difference=is_difference)
        return result

    def run(self, *fields: Field) -> Field:
        text, grid = self.params.expression, fields[0].grid
        formula, named = FieldFormula(text), dict(zip(FIELDS, fields, strict=False))
        if not all(same_domain(field.grid, grid) for field in fields):
            raise Impossible(f"At this step the fields of {text} lie at different points.")
        variables = {name: field.values for name, field in named.items()}
        if formula.variables & set(COORDINATES):
            variables |= dict(zip(COORDINATES, grid.all_positions().T, strict=True))
        sort, converted = _checked(text, [DataType(type(field), grid, units=field.units) for field in fields])
        with _blamed_on(text):
            values, means = converted.formula.evaluate_on(grid, variables)
        missing = reduce(np.logical_or, (np.isnan(field.columns[:, 0]) for field in fields))
        undefined = np.zeros(grid.size, bool)
        if not (is_finite := np.isfinite(values)).all() or missing.any():
            undefined = ~reduce(np.logical_and, is_finite.reshape(grid.size, -1).T) & ~missing
            values[np.flatnonzero(missing | undefined)] = np.nan
        remarks = [f"{name} is {field.name}" for name, field in named.items() if len(fields) > 1]
        remarks += dict.fromkeys(converted.conversions)
        remarks += [f"{part} over the domain is {_listed(mean)}" for part, mean in means.items()]
        if _shared_timeline([given.type for given in self.inputs]) is None:
            remarks.append("the fields are at different times, so steps are paired in order and the result has no time")
        if undefined.any():
            first = int(undefined.argmax())
            example = ", ".join(f"{name} = {_listed(variables[name][first])}" for name in sorted(formula.variables))
            lost = f"{text} has no finite value at {counted(int(undefined.sum()), 'point')}"
            lost += f", as where {example}" if example else ""
            if (missing | undefined).all() and self.type.steps is None:
                raise BadParameter("expression", f"expression leaves nothing: {lost}.")
            remarks.append(f"{lost}, and those are now missing")
        order = _inherited_order(fields[0], values) if len(fields) == 1 and sort is ScalarField else None
        if order is None and any(order_of(field) is not None for field in fields):
            remarks.append("the formula reorders the values, so the result is no longer simplified")
        made = sort(grid, values, _named(text, named), converted.units, atoms=fields[0].atoms)
        return changed(made, values, *made.description(), *remarks, order=order)


def _listed(value: Array) -> str:
    return f"[{', '.join(map(_listed, value))}]" if value.ndim else f"{value:.6g}"


def _checked(text: str, types: Sequence[DataType]) -> tuple[type[Field], FormulaWithUnits]:
    """The sort of field that the formula gives, and the formula with the conversions that its units need."""
    grid, named = types[0].grid, dict(zip(FIELDS, types, strict=False))
    axes = ["" if own == LEVELS or (grid.geographic and axis < 2) else own for axis, own in enumerate(grid.units)]
    units = {name: given.units for name, given in named.items()} | dict(zip(COORDINATES, axes, strict=True))
    with _blamed_on(text):
        formula = FieldFormula(text)
        sort = formula.sort(grid, {name: given.data for name, given in named.items()})
        return sort, FormulaWithUnits(formula, units)


@contextmanager
def _blamed_on(text: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadParameter("expression", f"expression can't be {text!r:.80}: {error}.") from None


def _shared_timeline(types: Sequence[DataType]) -> Timeline | None:
    """None if they are at different times. A single field beside a series holds for all its steps."""
    timelines = [given.timeline for given in types if given.steps] or [given.timeline for given in types]
    timed = [(timeline, timeline.times) for timeline in timelines if timeline.times]
    if not timed:
        return timelines[0]
    return timed[0][0] if all(times.same_as(timed[0][1]) for _, times in timed[1:]) else None


def _named(text: str, fields: dict[str, Field]) -> str:
    """The formula with the fields' own names, unless that would make two of them alike."""
    if len({field.name for field in fields.values()}) < len(fields):
        return f"{text} of {fields['f'].name}"
    names = {key: field.name if field.name.isidentifier() else f"({field.name})" for key, field in fields.items()}
    return with_names(text, names)


def _inherited_order(field: Field, values: Array) -> Array | None:
    """A simplified field's flat parts keep their order under a formula that only rises, or only falls, with it."""
    if (order := order_of(field)) is None:
        return None
    rising = np.argsort(order, kind="stable")
    ranks, along = np.argsort(rising), values[rising]
    changes = np.diff(along[~np.isnan(along)])
    return ranks if (changes >= 0).all() else ranks.max() - ranks if (changes <= 0).all() else None


OPERATIONS = (Calculate,)
