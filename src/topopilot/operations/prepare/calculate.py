"""A new field from a formula."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.base import counted
from topopilot.data.fields import ScalarField
from topopilot.data.formula import COORDINATES, DEEPEST, FIELDS, LONGEST, Formula, with_names
from topopilot.data.formula_units import FormulaWithUnits
from topopilot.data.grid import LEVELS
from topopilot.data.mesh import Domain, same_domain
from topopilot.data.times import UNTIMED, Timeline
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.scalar.pairs import SCALAR
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType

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
}
_WHICH = Question(
    "expression",
    "Which formula? Write f for the field, and x, y and z for the coordinates.",
    (("log(f)", "the natural logarithm"), ("abs(f)", "the size, whatever the sign"), ("f**2", "the square")),
)


def _readable(text: str) -> str:
    if unknown := Formula(text).variables - {*FIELDS, *COORDINATES}:
        raise ValueError(f"{min(unknown)} is unknown. The field is f, further ones g, h and so on, and places x, y, z")
    return text.strip()


class Calculate(Operation):
    """Applies a formula at every point of a scalar field f, such as log(f) or f * exp(-z). Further fields on the same
    grid are g, h, i, j and k. Points where the formula has no finite value become missing, and are counted. Terms
    that are added or compared are converted to the unit of the first.
    """

    class Parameters(parameters.Parameters):
        expression: Annotated[
            str,
            Field(
                description="In f (and g, h... for further inputs), x, y, z, pi and e, with + - * / **, comparisons, "
                "sin, cos, exp, log, sqrt, abs, min, max, where and the like. "
                f"At most {LONGEST} characters, nested {DEEPEST} deep."
            ),
            AfterValidator(_readable),
            Meaning("formula", words=("formula",), names=_SPOKEN, implies=True, question=_WHICH),
        ]

    params: Parameters
    takes = SCALAR
    gives = ScalarField
    label = "formula"
    stored = False
    words = phrases("formula, expression")

    @classmethod
    def input_count(cls, values: Values) -> int:
        used = Formula(values["expression"]).variables if "expression" in values else set()
        return max((count for count, name in enumerate(FIELDS, 1) if name in used), default=1)

    @classmethod
    def check_inputs(cls, types: Sequence[DataType]) -> None:
        if not 1 <= len(types) <= len(FIELDS):
            raise BadInput(f"{cls.name()} takes from 1 to {len(FIELDS)} scalar fields, but was given {len(types)}.")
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
        used, given = Formula(values["expression"]).variables, FIELDS[: len(types)]
        if lacking := used - {*given, *COORDINATES}:
            inputs = counted(len(types), "field")
            raise BadParameter("expression", f"expression uses {min(lacking)}, but {cls.name()} was given {inputs}.")
        if unused := set(given[1:]) - used:
            raise BadParameter("expression", f"{cls.name()} was given a field {min(unused)}, which expression omits.")
        _with_units(values["expression"], types[0].grid, [given.units for given in types])

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        units = ""
        with suppress(BadParameter):
            units = _with_units(values.get("expression", "nan"), types[0].grid, [given.units for given in types]).units
        return replace(super().output_type(types, values), units=units, timeline=_shared_timeline(types) or UNTIMED)

    def run(self, *fields: ScalarField) -> ScalarField:
        text, grid = self.params.expression, fields[0].grid
        formula, named = Formula(text), dict(zip(FIELDS, fields, strict=False))
        if not all(same_domain(field.grid, grid) for field in fields):
            raise Impossible(f"At this step the fields of {text} lie at different points.")
        variables = {name: field.values for name, field in named.items()}
        if formula.variables & set(COORDINATES):
            variables |= dict(zip(COORDINATES, grid.all_positions().T, strict=True))
        converted = _with_units(text, grid, [field.units for field in fields])
        values = np.broadcast_to(converted.formula.evaluate(variables), grid.size).copy()
        missing = np.any([np.isnan(field.values) for field in fields], axis=0)
        undefined = ~np.isfinite(values) & ~missing
        values[missing | undefined] = np.nan
        remarks = [f"{name} is {field.name}" for name, field in named.items() if len(fields) > 1]
        remarks += dict.fromkeys(converted.conversions)
        if _shared_timeline([given.type for given in self.inputs]) is None:
            remarks.append("the fields are at different times, so steps are paired in order and the result has no time")
        if undefined.any():
            first = int(undefined.argmax())
            example = ", ".join(f"{name} = {variables[name][first]:.6g}" for name in sorted(formula.variables))
            lost = f"{text} has no finite value at {counted(int(undefined.sum()), 'point')}"
            lost += f", as where {example}" if example else ""
            if (missing | undefined).all() and self.type.steps is None:
                raise BadParameter("expression", f"expression leaves nothing: {lost}.")
            remarks.append(f"{lost}, and those are now missing")
        order = _inherited_order(fields[0], values) if len(fields) == 1 else None
        if order is None and any(field.order is not None for field in fields):
            remarks.append("the formula reorders the values, so the result is no longer simplified")
        made = ScalarField(grid, values, _named(text, named), converted.units, atoms=fields[0].atoms, order=order)
        return replace(made, remarks=(*made.description(), *remarks))


def _with_units(text: str, grid: Domain, units: Sequence[str]) -> FormulaWithUnits:
    axes = ["" if own == LEVELS or (grid.geographic and axis < 2) else own for axis, own in enumerate(grid.units)]
    try:
        return FormulaWithUnits(
            Formula(text), dict(zip(FIELDS, units, strict=False)) | dict(zip(COORDINATES, axes, strict=True))
        )
    except ValueError as error:
        raise BadParameter("expression", f"expression can't be {text!r:.80}: {error}.") from None


def _shared_timeline(types: Sequence[DataType]) -> Timeline | None:
    """None if they are at different times. A single field beside a series holds for all its steps."""
    timelines = [given.timeline for given in types if given.steps] or [given.timeline for given in types]
    timed = [(timeline, timeline.times) for timeline in timelines if timeline.times]
    if not timed:
        return timelines[0]
    return timed[0][0] if all(times.same_as(timed[0][1]) for _, times in timed[1:]) else None


def _named(text: str, fields: dict[str, ScalarField]) -> str:
    """The formula with the fields' own names, unless that would make two of them alike."""
    if len({field.name for field in fields.values()}) < len(fields):
        return f"{text} of {fields['f'].name}"
    names = {key: field.name if field.name.isidentifier() else f"({field.name})" for key, field in fields.items()}
    return with_names(text, names)


def _inherited_order(field: ScalarField, values: Array) -> Array | None:
    """A simplified field's flat parts keep their order under a formula that only rises, or only falls, with it."""
    if field.order is None:
        return None
    rising = np.argsort(field.order, kind="stable")
    ranks, along = np.argsort(rising), values[rising]
    changes = np.diff(along[~np.isnan(along)])
    return ranks if (changes >= 0).all() else ranks.max() - ranks if (changes <= 0).all() else None


OPERATIONS = (Calculate,)
