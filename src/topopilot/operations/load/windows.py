"""Fields that can be read from their file a part at a time."""

from typing import NamedTuple

from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.formats.windows import Window
from topopilot.workflow.node import Node


class UnreadField(NamedTuple):
    """Where a field's values are, its grid, and the field with no values yet."""

    window: Window
    grid: Grid
    blank: ScalarField


class Windowed:
    """Mixed into the operations whose result may be just some samples of a file."""

    inputs: tuple[Node, ...]

    @property
    def has_window(self) -> bool:
        return has_window(self.inputs[0])

    def unread(self, step: int) -> UnreadField:
        raise NotImplementedError


def has_window(node: Node) -> bool:
    """Whether the node's result is just some samples of a file, which can be read without the rest."""
    return isinstance(node, Windowed) and node.has_window


def unread(node: Node, step: int) -> UnreadField:
    """Where the samples of such a node are, at one time step."""
    assert isinstance(node, Windowed)
    return node.unread(0 if node.type.steps is None else step)
