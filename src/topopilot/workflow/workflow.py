"""A whole workflow: named nodes, the panes that show them, and where each value came from."""

import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from topopilot.data.scene import Camera
from topopilot.data.spans import position_at
from topopilot.data.times import UNTIMED, Timeline
from topopilot.errors import BadInput, BadParameter
from topopilot.formats.source import Source
from topopilot.workflow.figure import Figure, Pane
from topopilot.workflow.hook import runtime
from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.panes import clash
from topopilot.workflow.types import check_step

_TOLD = {
    "user": "you said {words}",
    "answer": "you answered {words}",
    "reading": "read from {words}",
    "relayed": "relayed by the client",
    "file": "from the file",
    "default": "default",
}


@dataclass(frozen=True)
class Origin:
    """Where a parameter's value came from, with the user's `words` if it came from them.

    `kept` marks a value that was given in an earlier turn and is still in force.
    """

    kind: Literal["user", "answer", "reading", "relayed", "file", "default"]
    words: str = ""
    kept: bool = False

    def __str__(self) -> str:
        told = _TOLD[self.kind].format(words=repr(self.words))
        return f"still in force: {told}" if self.kept else told


Origins = Mapping[Node, Mapping[str, Origin]]
Views = Sequence[Node] | Sequence[Sequence[Node] | Pane] | Pane | Figure


class Workflow:
    """`views` is a list of embeddings for one pane, or one such list for each pane.

    `nodes` gives names to any of the nodes, and adds those that aren't drawn. `step` is the time step on show,
    by its position from 0 among those at hand. `panes` has the settings of each pane, and `figure` those of the
    page. `views` may also be a `Pane` or a `Figure` that holds its embeddings, or a list with such panes in it.
    `cameras` are where the user has moved each pane's camera to, and take the place of its `view` and `limits`.
    """

    def __init__(
        self,
        views: Views = (),
        nodes: Mapping[str, Node] | None = None,
        cameras: Sequence[Camera | None] = (),
        step: int | None = None,
        origins: Origins | None = None,
        panes: Sequence[Pane] = (),
        figure: Figure | None = None,
    ) -> None:
        if isinstance(views, Figure):
            figure = figure or views
            views = views.contents
        listed = [views] if isinstance(views, Pane) else list(views)
        self.views = _panes([view.contents if isinstance(view, Pane) else view for view in listed])
        if len(panes) > len(self.views):
            raise BadInput(f"panes has {len(panes)} entries, but views has only {len(self.views)}.")
        panes = panes or [view if isinstance(view, Pane) else Pane() for view in listed]
        self.panes = tuple(pane.changed() for pane in (*panes, *[Pane()] * len(self.views))[: len(self.views)])
        self.figure = (figure or Figure()).changed()
        for view, pane in zip(self.views, self.panes, strict=True):
            _check_map(view, pane)
        self.nodes = _name_all(nodes or {}, [embedding for pane in self.views for embedding in pane])
        self.ids = {node: name for name, node in reversed(self.nodes.items())}
        self.cameras = (*cameras, *[None] * len(self.views))[: len(self.views)]
        self.origins = origins or {}
        self.step = step
        self.wiring: Mapping[str | int, Sequence[str]] = {}
        """The names by which a file gave each node's inputs and each pane's layers. Equal nodes may have several."""
        check_step(step or 0, self.steps)

    def changed(self, **parts: Any) -> "Workflow":
        """A copy in which these arguments of the constructor are replaced."""
        names = ("views", "nodes", "cameras", "step", "origins", "panes", "figure")
        copy = Workflow(**{name: getattr(self, name) for name in names} | parts)
        copy.wiring = self.wiring
        return copy

    @property
    def embeddings(self) -> list[Embedding]:
        return [embedding for pane in self.views for embedding in pane]

    @property
    def steps(self) -> int | None:
        """How many time steps every pane has, or None if nothing drawn varies in time."""
        return min((node.type.steps for node in self.embeddings if node.type.steps is not None), default=None)

    @property
    def timeline(self) -> Timeline:
        """That of the first series drawn, or else of the first field that has one."""
        types = sorted((node.type for node in self.embeddings), key=lambda drawn: drawn.steps is None)
        return next((drawn.timeline for drawn in types if drawn.steps or drawn.timeline.times), UNTIMED)

    @property
    def shown_step(self) -> int:
        if self.step is not None:
            return self.step
        best = [step for node in self.embeddings if (step := node.best_step()) is not None]
        return min(*best, (self.steps or 1) - 1) if best else 0

    def at_time(self, time: float | str | None) -> "Workflow":
        """The same, with the step at this time on show: a number in the file's unit of time, or an ISO date."""
        if time is None:
            return self
        if not self.views:
            raise BadInput("A time picks the step of the picture, and the workflow's views are empty.")
        return self.changed(step=position_at(self.timeline, time))

    def steps_behind(self, step: int) -> dict[Node, int]:
        """The step of each node that this step of the workflow comes from. Of several, it is the first one's."""
        found: dict[Node, int] = {}
        for node in reversed(self.nodes.values()):
            own = found.setdefault(node, step)
            found |= dict.fromkeys(node.inputs, own if node.spans_time else node.input_step(node.own_step(own)))
        return found

    @property
    def ends(self) -> list[Node]:
        """The nodes that no other takes."""
        taken = {given for node in self.ids for given in node.inputs}
        return [node for node in self.ids if node not in taken]

    @property
    def roots(self) -> list[Root]:
        return [node for node in self.ids if isinstance(node, Root)][::-1]

    @property
    def warnings(self) -> list[str]:
        """What its loaders warn of."""
        return [warning for root in self.roots for warning in root.warnings()]

    @property
    def sources(self) -> list[Source]:
        return [source for root in self.roots for source in root.sources]

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise BadInput(f"The workflow has no node {name!r}. It has: {', '.join(self.nodes)}.")
        return self.nodes[name]

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return dict(runtime("shown")(self))


def _panes(views: Sequence[Node | Sequence[Node]]) -> tuple[tuple[Embedding, ...], ...]:
    flat = [view for view in views if isinstance(view, Node)]
    if flat and len(flat) < len(views):
        raise BadInput("Give a list of embeddings, or a list of panes, but not a mixture.")
    panes = []
    for pane in [flat] if flat else [view for view in views if not isinstance(view, Node)]:
        embeddings = tuple(node for node in pane if isinstance(node, Embedding))
        if not pane:
            raise BadInput("A pane is empty: it needs at least one embedding.")
        if others := [node for node in pane if node not in embeddings]:
            raise BadInput(f"A pane holds embeddings, such as EmbedScalarField, and {others[0]!r:.120} isn't one.")
        if reason := clash([(type(node), dict(node.params), node.type) for node in embeddings]):
            raise BadInput(f"{' and '.join(node.name() for node in embeddings)} are in one pane. {reason}")
        panes.append(embeddings)
    return tuple(panes)


def _check_map(view: Sequence[Embedding], pane: Pane) -> None:
    """A chart has no use for a projection, and ignores it."""
    grids = [node.type.grid for node in view if node.occupies != "pane"]
    setting = next((name for name in ("projection", "graticule", "map_center") if getattr(pane, name)), None)
    if setting and not all(grid.is_on_earth for grid in grids):
        raise BadParameter(
            setting,
            f"{setting} needs 2D data with longitude and latitude, and this pane's has the axes "
            f"{', '.join(grids[0].axis_titles[: max(2, len(grids[0].frame))])}.",
        )


def _name_all(named: Mapping[str, Node], drawn: Sequence[Node]) -> dict[str, Node]:
    """Every node under its given names or a new one, inputs first."""
    ordered: dict[str, Node] = {}
    for node in dict.fromkeys(earlier for last in (*named.values(), *drawn) for earlier in last.lineage()):
        names = [name for name, other in named.items() if other == node]
        for name in names or [fresh_name(node.label, {*named, *ordered})]:
            ordered[name] = node
    return ordered


def fresh_name(wanted: str, taken: set[str]) -> str:
    """A Python name like `wanted` that isn't taken."""
    stem = re.sub(r"[^0-9A-Za-z]+", "_", wanted).strip("_") or "node"
    if stem[0].isdigit() or keyword.iskeyword(stem):
        stem = f"node_{stem}"
    names = (stem if count == 1 else f"{stem}_{count}" for count in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
