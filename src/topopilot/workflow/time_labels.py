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
        """The step by its own number, as in "step 32"."""
        return f"step {self.timeline.number(self.position)}"

    @property
    def title(self) -> str:
        """Its time or its file's name, for a heading. It is empty if there is nothing to say."""
        title = self.timeline.title(self.position)
        return title if self.numbered or title != self.number else ""

    @property
    def text(self) -> str:
        """Its number and its time together, for a sentence."""
        return self.timeline.text(self.position) if self.numbered else self.title


def moment(node: Node, step: int) -> TimeStep:
    """Which step of its own timeline a node's result at this step is."""
    timeline, is_series = node.type.timeline, node.type.steps is not None
    return TimeStep(timeline, step if is_series else 0, is_series or timeline.numbers is not None)


def moments(node: Node, step: int) -> list[TimeStep]:
    """The time steps that a node's result is of. One with several inputs, such as a difference, has one for each."""
    alike = [given for given in node.inputs if given.type.steps == node.type.steps]
    if alike and (len(node.inputs) > 1 or alike[0].type.timeline is node.type.timeline):
        return [one for given in node.inputs for one in moments(given, step)]
    return [moment(node, step)]


def stamped(node: Node, table: Table, step: int, series: bool = True) -> Table:
    """A table of the node's, with the columns that say when it is. A result that spans time has them already."""
    return table if node.spans_time else node.type.timeline.stamped(table, step, series)


def listed(texts: Iterable[str]) -> str:
    """The distinct texts that aren't empty, joined by "and"."""
    return " and ".join(dict.fromkeys(filter(None, texts)))


def when(nodes: Iterable[Node], step: int) -> str:
    """Say when these nodes' results are, as in "step 32 (time 192)". It is empty for data with no steps or time."""
    return listed(one.text for node in nodes for one in moments(node, step))


def counting(timeline: Timeline, step: int, steps: int) -> str:
    """Name a step for a line of progress, as in "step 32, 3 of 48"."""
    return f"{timeline.text(step)}, {step + 1} of {steps}"
