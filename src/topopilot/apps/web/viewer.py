"""Draws the live view. It runs in a process of its own, so the view moves while a turn computes."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from topopilot.apps.web.counts import counts
from topopilot.apps.web.facts import card
from topopilot.conversation.edits import Edit
from topopilot.data import fields
from topopilot.data.scene import Camera
from topopilot.render.moves import Move
from topopilot.runtime.answers import cell
from topopilot.runtime.executor import Executor, Progress
from topopilot.runtime.scenes import scene
from topopilot.workflow.appearance import Appearance
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.time_labels import listed, moments
from topopilot.workflow.workflow import Workflow

if TYPE_CHECKING:
    from PIL.Image import Image

    from topopilot.render.plot.page import Page

Side = Annotated[int, Field(ge=50, le=5000)]
_ENDS = ("birth_vertex", "death_vertex")


class Mark(BaseModel):
    """A place in a pane that the page rings."""

    pane: int = Field(ge=0)
    place: tuple[float, ...]
    label: str = ""


class Sight(Appearance):
    """What the page wants to see. A `click` replaces the marks."""

    size: tuple[Side, Side]
    step: int | None = None
    preview: Edit | None = None
    moves: tuple[Move, ...] = ()
    linked: bool = True
    draft: bool = False
    marks: tuple[Mark, ...] = ()
    click: tuple[float, float] | None = None


@dataclass(frozen=True)
class Order:
    """`revision` changes with each turn that ran, after which the files are looked at again."""

    document: Document
    revision: str
    sight: Sight


@dataclass(frozen=True)
class Frame:
    image: bytes
    cameras: list[Camera | None]
    notes: dict[str, Any]


def draw(order: Order, progress: Progress) -> Frame:
    return _viewer().draw(order, progress)


class _Viewer:
    def __init__(self) -> None:
        self._page: Page | None = None
        self._workflow = Workflow()
        self._built: object = None
        self._counts: dict[str, Any] = {}
        self._shown: tuple[object, int] | None = None

    def draw(self, order: Order, progress: Progress) -> Frame:
        sight = order.sight
        page, step = self._prepared(order, progress)
        page.cameras = [*order.document.cameras, *[None] * len(page.cameras)][: len(page.cameras)]
        for move in sight.moves:
            page.move(move, sight.size, sight.linked)
        started = perf_counter()
        image = _encoded(page.image(sight.size, sight.draft), sight.draft)
        notes: dict[str, Any] = {"step": step, "turning": page.turning, "seconds": perf_counter() - started}
        notes["counts"] = self._counts | {"revision": order.revision}
        marks = [mark for mark in sight.marks if mark.pane < len(page.cameras)]
        if sight.click:
            notes["card"], marks = self._clicked(page, sight.click, sight.size, step)
        notes["marks"] = [{**mark.model_dump(), "at": page.locate(mark.pane, mark.place, sight.size)} for mark in marks]
        return Frame(image, list(page.cameras), notes)

    def _prepared(self, order: Order, progress: Progress) -> tuple["Page", int]:
        from topopilot.render.plot.page import Page

        document, sight = order.document, order.sight
        still = document.model_copy(update={"step": None, "cameras": []})
        content = order.revision, still, sight.dark, sight.axes, sight.keys
        if content != self._built:
            self._workflow, self._built = sight.applied_to(from_document(still)), content
        asked = next(step for step in (sight.step, document.step, self._workflow.shown_step) if step is not None)
        step = min(max(asked, 0), (self._workflow.steps or 1) - 1)
        if self._page is None or self._shown != (content, step):
            results = Executor(progress)
            picture = scene(self._workflow, results, step)
            self._counts = counts(still, self._workflow, step, results)
            steady, self._shown = self._shown is not None and self._shown[0] == content, None
            if self._page is None:
                self._page = Page(picture)
            else:
                self._page.show(picture, steady)
            self._shown = content, step
        return self._page, step

    def _clicked(
        self, page: "Page", at: tuple[float, float], size: tuple[int, int], step: int
    ) -> tuple[dict[str, Any] | None, list[Mark]]:
        found = page.pick(at, size)
        if found is None:
            return None, []
        pane, picked = found
        marks, views = [Mark(pane=pane, place=picked.place)], self._workflow.views
        field, roots = _field(views[pane][0]), _roots(views[pane])
        facts = dict(picked.facts)
        if picked.label and all(end in facts for end in _ENDS):
            grid = Executor().at(field, step).grid
            places = grid.positions(np.array([facts.pop(end) for end in _ENDS]))
            ends = {
                end.removesuffix("_vertex"): tuple(place.tolist()) for end, place in zip(_ENDS, places, strict=True)
            }
            facts |= {f"{end} at": place for end, place in ends.items()}
            for other, view in enumerate(views):
                if view[0].occupies != "pane" and roots[0] in _roots(view):
                    marks += [Mark(pane=other, place=place, label=end) for end, place in ends.items()]
        facts = facts if "step" in facts else _time_facts(views[pane], step) | facts
        return card(replace(picked, facts=facts), field.type.grid.axis_titles), marks


def _time_facts(view: Sequence[Embedding], step: int) -> dict[str, str]:
    """Only what lies over a background can be clicked."""
    layers = [layer for layer in view if layer.occupies != "background"] or view
    found = [one for layer in layers for one in moments(layer, step)]
    rows = [one.timeline.columns(np.array([one.position]), one.numbered) for one in found]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: listed(cell(row[name][0].item()) for row in rows if name in row) for name in names}


def _field(embedding: Node) -> Node:
    """The last field before it, whose vertices it counts: cropping, say, numbers them anew."""
    return [node for node in embedding.lineage() if issubclass(node.type.data, fields.Field)][-1]


def _roots(embeddings: Sequence[Node]) -> list[Root]:
    return [node for embedding in embeddings for node in embedding.lineage() if isinstance(node, Root)]


def _encoded(image: "Image", draft: bool) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=75 if draft else 96, subsampling=2 if draft else 0)
    return buffer.getvalue()


@cache
def _viewer() -> _Viewer:
    return _Viewer()
