"""The catalogue of operations. Ours and other packages' come in by the same entry points."""

import inspect
from functools import cache

from rapidfuzz import process

from topopilot.data.base import Data
from topopilot.errors import UnknownOperation
from topopilot.plugins import load_entry_points
from topopilot.workflow.guardrails import Guardrail
from topopilot.workflow.node import Embedding, Node, Operation, SeriesOperation
from topopilot.workflow.parameters import Parameters, Question
from topopilot.workflow.types import Takes


@cache
def catalogue() -> dict[str, type[Node]]:
    """Every operation by its name: TopoPilot's own, and then those of the installed plug-ins."""
    operations = load_entry_points("operations", _checked, lambda operation: [operation.name()], "name")
    return {operation.name(): operation for operation in operations}


def _checked(operation: object) -> type[Node]:
    """A slip in one declaration would otherwise fail every conversation, whatever it asked for."""
    if not (isinstance(operation, type) and issubclass(operation, Node)):
        raise TypeError(f"{operation!r:.80} is not an operation class")
    computes: dict[str, type | tuple[type, ...]] = {"draw": Embedding, "run": (Operation, SeriesOperation)}
    gives = getattr(operation, "gives", None)
    needs = {
        "a label": isinstance(getattr(operation, "label", None), str),
        "a Data class as `gives`": isinstance(gives, type) and issubclass(gives, Data),
        "a tuple of Takes as `takes`": _is_tuple_of(operation.takes, Takes),
        "a tuple of phrases as `words`": _is_tuple_of(operation.words, str) and _is_tuple_of(operation.near_words, str),
        "one of its parameters as `positional`": operation.positional
        in ("", *getattr(operation.Parameters, "model_fields", ())),
        "a tuple of Guardrails as `guardrails`": _is_tuple_of(operation.guardrails, Guardrail),
        "a Question as each Meaning's `question`": all(
            isinstance(meaning.question, Question | None)
            for meaning in getattr(operation.Parameters, "meanings", dict)().values()
        ),
        "its abstract methods": not inspect.isabstract(operation),
        **{
            f"a method `{name}`": hasattr(operation, name) for name in computes if issubclass(operation, computes[name])
        },
        "Parameters that derive from TopoPilot's": issubclass(operation.Parameters, Parameters),
    }
    if lacking := [need for need, is_met in needs.items() if not is_met]:
        raise TypeError(f"{operation.name()} needs {lacking[0]}")
    if not operation.__module__.startswith("topopilot."):
        operation.Parameters.model_rebuild()  # Ours are built at their first use, for a quicker start.
    return operation


def _is_tuple_of(values: object, kind: type) -> bool:
    return isinstance(values, tuple) and all(isinstance(value, kind) for value in values)


def operation_named(name: str) -> type[Node]:
    """The operation class of this name. Raises `UnknownOperation`, with the nearest name, if there is none."""
    if name not in catalogue():
        nearest = process.extract(name, list(catalogue()), limit=1)[0][0]
        raise UnknownOperation(
            f"There is no operation {name!r}. The nearest is {nearest}; `topopilot operations` lists all. "
            "If the name is right, it needs a newer TopoPilot or a plug-in."
        )
    return catalogue()[name]
