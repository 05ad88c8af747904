"""Checks one operation as it is proposed: its input types, its ranges, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from topopilot.commands.plan import require_fit
from topopilot.commands.roles import Op
from topopilot.errors import BadInput, BadParameter
from topopilot.workflow.node import Root
from topopilot.workflow.parameters import Question, faults
from topopilot.workflow.quantities import without_units
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.types import DataType


@dataclass(frozen=True)
class Checked:
    """`questions` ask for what is lacking or wrong. `from_file` names the values that the file decided.

    `faults` are the problems with values that were given, each of which has its question too.
    """

    sketch: Sketch
    questions: tuple[Question, ...] = ()
    from_file: frozenset[str] = field(default_factory=frozenset)
    faults: tuple[BadParameter, ...] = ()


def check(operation: Op, inputs: Sequence[Sketch], values: Mapping[str, Any]) -> Checked:
    """Raises `Impossible` where no answer could mend it."""
    types = [given.type for given in inputs if given.type]
    typed = len(types) == len(inputs)
    if typed:
        require_fit(operation, types)
    elif not 0 < len(operation.takes) <= len(inputs):
        raise BadInput(f"{operation.name()} takes {len(operation.takes)} inputs, not {len(inputs)}.")
    if typed and inputs:
        values = without_units(operation.Parameters, values, types[0])
    good, problems = validated(operation, values)
    sketch = Sketch(operation, tuple(inputs), good, operation.output_type(types, good) if typed and inputs else None)
    from_file: frozenset[str] = frozenset()
    try:
        if issubclass(operation, Root) and "path" in good:
            sources = operation.open(good)
            sketch = replace(sketch, type=operation.loaded_type(good, sources))
            settled = operation.settle(good, sources)
            from_file = frozenset(name for name in settled if _file_decides(operation, good, name, settled[name]))
            sketch = replace(
                sketch, values={**good, **settled}, type=operation.loaded_type({**good, **settled}, sources)
            )
        elif typed:
            operation.check_values(good, types)
    except BadParameter as problem:
        problems.append(problem)
    questions = [_ask_again(operation, problem, types) for problem in problems]
    questions += [operation.question(name, types) for name in operation.lacking(values)]
    return Checked(sketch, tuple(questions), from_file, tuple(p for p in problems if p.parameter in values))


def _file_decides(operation: type[Root], values: Mapping[str, Any], name: str, value: Any) -> bool:
    others = {other: given for other, given in values.items() if other != name}
    try:
        return bool(operation.settle(others, operation.open(others)).get(name) == value)
    except BadInput:
        return False


def validated(operation: Op, values: Mapping[str, Any]) -> tuple[dict[str, Any], list[BadParameter]]:
    """The values in their standard form, and the faults among them. Lacking values are no fault here."""
    model, problems = operation.Parameters, []
    if unknown := [name for name in values if name not in model.model_fields]:
        raise BadInput(
            f"{operation.name()} has no parameter {unknown[0]!r}. It takes: {', '.join(model.model_fields)}."
        )
    try:
        model.model_validate(values)
    except ValidationError as error:
        problems = [fault for fault in faults(error, model) if fault.parameter in values]
    faulty = {problem.parameter for problem in problems}
    good = {name: model.standard(name, value) for name, value in values.items() if name not in faulty}
    return good, problems


def _ask_again(operation: Op, problem: BadParameter, types: Sequence[DataType]) -> Question:
    usual = operation.question(problem.parameter, types)
    choices = tuple((choice, "") for choice in problem.choices) or usual.choices
    # A file's name keeps its case.
    is_word = problem.message.split()[0].rstrip(":,").replace("_", "").isalpha()
    message = problem.message[0].upper() + problem.message[1:] if is_word else problem.message
    return Question(usual.topic, message if "?" in message else f"{message} {usual.text}", choices)
