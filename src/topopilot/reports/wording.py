"""How replies and reports write the names of operations and nodes, values, and the time on show."""

import json
import re
from typing import Any

from topopilot.data.spans import span
from topopilot.workflow.registry import catalogue
from topopilot.workflow.time_labels import when
from topopilot.workflow.workflow import Workflow


def spaced(name: str) -> str:
    """Write an operation's name as words: "ComputeMergeTree" gives "Compute merge tree"."""
    first, *others = re.split(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", name)
    # The labels tell which words are someone's name.
    names = re.findall(r"\w+", " ".join(operation.label for operation in catalogue().values()))
    words = " ".join([first, *(word if word.isupper() or word in names else word.lower() for word in others)])
    return words.replace("Morse Smale", "Morse-Smale")


def title(name: str) -> str:
    """An operation's name as a heading: "EmbedPoints" gives "Draw points"."""
    return spaced(name).replace("Embed", "Draw")


def spoken(node: str) -> str:
    """Write a node's name as words: "critical_points_2" gives "Critical points 2"."""
    return node[:1].upper() + node[1:].replace("_", " ")


def shown(value: Any) -> str:
    """A parameter's value, as JSON holds it, for a person to read."""
    if value is None:
        return "automatic"
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    if isinstance(value, dict):
        return ", ".join(f"{key}: {part}" for key, part in value.items()) or "automatic"
    return value if isinstance(value, str) else json.dumps(value)


def time_on_show(workflow: Workflow) -> str:
    """A sentence, or nothing for data that has neither steps nor a time."""
    time = when(workflow.embeddings, workflow.shown_step)
    series = f", out of {span(workflow.timeline, 0, workflow.steps - 1)}" if workflow.steps else ""
    return time and f"The picture and the counts are of {time}{series}."
