"""Matches the set forms that operations declare, such as "x from 10 to 50"."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from topopilot.language.vocabulary.roles import Op, Slot, wordless_parameters
from topopilot.language.words.numbers import COUNT, DIGITS, value_of
from topopilot.workflow.parameters import Saying


class Said(NamedTuple):
    start: int
    end: int
    values: dict[Slot, Any]
    saying: Saying
    operation: Op


@cache
def _sayings(operation: Op) -> list[tuple[Saying, re.Pattern[str]]]:
    """A parameter with no words of its own can always be set as `name=value`."""
    assignments = [Saying(rf"{name} ?= ?(?P<{name}>\S*\w)") for name in wordless_parameters(operation)]
    return [(saying, _compiled(saying.pattern)) for saying in (*operation.sayings, *assignments)]


def _compiled(pattern: str) -> re.Pattern[str]:
    serial = count()
    number = rf"{DIGITS}|{COUNT}\b(?![ -](?:per ?cent|point|one|{COUNT})\b)"
    numbered = re.sub(r"\{([a-z_]+)\}", lambda match: f"(?P<{match[1]}__{next(serial)}>{number})", pattern)
    return re.compile(rf"(?<![\w.])(?:{numbered})(?![\w%]|\.\d)", re.IGNORECASE)


def find_sayings(message: str, operations: Iterable[Op]) -> Iterator[Said]:
    for operation in operations:
        for saying, pattern in _sayings(operation):
            for match in pattern.finditer(message):
                values = saying.derive({**saying.values, **_groups(match)})
                if values.keys() <= operation.Parameters.model_fields.keys():
                    slots = {Slot(operation, name): value for name, value in values.items()}
                    yield Said(*match.span(), slots, saying, operation)


def _groups(match: re.Match[str]) -> dict[str, Any]:
    found: dict[str, list[Any]] = {}
    for group, text in match.groupdict().items():
        name, is_number, _ = group.partition("__")
        if text is not None:
            value = value_of(text) if is_number else text
            found.setdefault(name, []).append(int(value) if isinstance(value, float) and value.is_integer() else value)
    return {name: values[0] if len(values) == 1 else tuple(values) for name, values in found.items()}
