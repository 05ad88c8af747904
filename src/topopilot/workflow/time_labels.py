"""When a node's result is, in words: the file's time, or else the file's name, or else the step's number."""

from collections.abc import Iterable
from typing import NamedTuple

from topopilot.data.base import Table
from topopilot.data.times import Timeline
from topopilot.workflow.node import Node


class TimeStep(NamedTuple):
    """One step of a timeline. It is `numbered` if it is, or was picked from, a series."""

    timeline: Timeline
    position: int
    numbered: bool

    @property
    def number(self) -> str:
        return f"step {self.timeline.number(self.position)}"

    @property
    def title(self) -> str:
        title = self.timeline.title(self.position)
        return title if self.numbered or title != self.number else ""

    @property
    def text(self) -> str:
        return self.timeline.text(self.position) if self.numbered else self.title


def moment(node: Node, step: int) -> TimeStep:
    timeline, is_series = node.type.timeline, node.type.steps is not None
    return TimeStep(timeline, step if is_series else 0, is_series or timeline.numbers is not None)


def moments(node: Node, step: int) -> list[TimeStep]:
    """Its own, and for a result of several inputs, such as a difference of two days, that of each."""
    alike = [given for given in node.inputs if given.type.steps == node.type.steps]
    if alike and (len(node.inputs) > 1 or alike[0].type.timeline is node.type.timeline):
        return [one for given in node.inputs for one in moments(given, step)]
    return [moment(node, step)]


def stamped(node: Node, table: Table, step: int, series: bool = True) -> Table:
    """Its table with the columns that say when that is. A result that spans time has them already."""
    return table if node.spans_time else node.type.timeline.stamped(table, step, series)


def listed(texts: Iterable[str]) -> str:
    return " and ".join(dict.fromkeys(filter(None, texts)))


def when(nodes: Iterable[Node], step: int) -> str:
    """For a sentence, as in "step 32 (time 192)". It is empty for data that has neither steps nor a time."""
    return listed(one.text for node in nodes for one in moments(node, step))


def counting(timeline: Timeline, step: int, steps: int) -> str:
    """For a line of progress."""
    return f"{timeline.text(step)}, {step + 1} of {steps}"
