"""A decision's value as a person sees it in a form, and what they type there as a value."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from topopilot.conversation.relay.decisions import Decision, Values, values_in
from topopilot.conversation.sketching import check
from topopilot.errors import BadInput

NO_THRESHOLD = "none"
_DECLINING = (NO_THRESHOLD, "no", "no simplification", "unsimplified")


def as_text(decision: Decision, values: Values) -> str:
    """Return the text that `from_text` reads as these values."""
    value = to_jsonable_python(values[decision.slot.parameter])
    if decision.is_threshold and not value:
        return NO_THRESHOLD
    if flag := decision.slot.meaning.absolute_unless:
        return f"{100 * value:.10g}%" if values[flag] else f"{value:.12g} in data units"
    if isinstance(value, list) and not any(isinstance(part, list) for part in value):
        return ", ".join(map(_word, value)) or "[]"
    return _word(value)


def _word(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "default" if value is None else value if isinstance(value, str) else json.dumps(value)


def from_text(decision: Decision, text: str) -> Values:
    """Return the first reading of the text that the operation accepts for its data, or raise `BadInput`."""
    slot, sketch, problem = decision.slot, decision.sketch, "It is empty."
    replaced = (slot.parameter, slot.meaning.absolute_unless, *slot.operation.Parameters.one_of)
    others = {} if decision.rail else {name: value for name, value in sketch.values.items() if name not in replaced}
    inputs = sketch.inputs[:1] if decision.rail else sketch.inputs
    for values in _readings(decision, text.strip()):
        try:
            checked = check(slot.operation, inputs, {**others, **values})
            if not checked.faults:
                return values_in(slot, checked.sketch)
            problem = str(checked.faults[0])
        except BadInput as error:
            problem = str(error)
    raise BadInput(problem)


def _readings(decision: Decision, text: str) -> Iterator[Values]:
    slot, meaning, lower = decision.slot, decision.slot.meaning, text.lower()
    if decision.is_threshold and lower in _DECLINING:
        yield {slot.parameter: 0}
    if lower == "default" and slot.parameter in slot.operation.Parameters.defaults():
        yield {}
    if lower == "all" and meaning.everything is not None:
        yield {slot.parameter: meaning.everything}
    tables = (meaning.choices, meaning.names)
    called = {phrase: value for table in tables for value, phrases in table.items() for phrase in phrases}

    def value_of(words: str) -> Any:
        return called.get(words.lower(), called.get(words.lower().removesuffix("s"), _plain(words)))

    if text:
        yield {slot.parameter: value_of(text)}
        yield {slot.parameter: [value_of(part.strip()) for part in text.replace(" and ", ",").split(",")]}
        yield {slot.parameter: text}


def _plain(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
