"""Draws the live view. It runs in a process of its own, so the view moves while a turn computes."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from topopilot.apps.web.counts import counts
from topopilot.apps.web.facts import card
from topopilot.apps.web.selection import Mark, Selection, drawn_result, marks_for, selection_of
from topopilot.conversation.edits import Edit
from topopilot.data.scene import Camera
from topopilot.render.moves import Move
from topopilot.runtime.answers import cell
from topopilot.runtime.executor import Executor, Progress
from topopilot.runtime.scenes import scene
from topopilot.workflow.appearance import Appearance
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.node import Embedding
from topopilot.workflow.time_labels import listed, moments
from topopilot.workflow.workflow import Workflow

if TYPE_CHECKING:
    from PIL.Image import Image

    from topopilot.render.plot.page import Page

Side = Annotated[int, Field(ge=50, le=5000)]


class Sight(Appearance):
    """What the page wants to see. A `click` or a `selection` replaces the marks."""

    size: tuple[Side, Side]
    step: int | None = None
    preview: Edit | None = None
    moves: tuple[Move, ...] = ()
    linked: bool = True
    draft: bool = False
    marks: tuple[Mark, ...] = ()
    click: tuple[float, float] | None = None
    selection: Selection | None = None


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
            notes["card"], notes["selection"], marks = self._clicked(page, sight.click, sight.size, step)
        elif sight.selection:
            marks = list(marks_for(sight.selection, self._workflow, Executor(progress), step))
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
    ) -> tuple[dict[str, Any] | None, dict[str, Any] | None, list[Mark]]:
        """The card of what is at a pixel, that as a selection, and its rings in all panes."""
        found = page.pick(at, size)
        if found is None:
            return None, None, []
        (pane, picked), results = found, Executor()
        view, facts = self._workflow.views[pane], dict(picked.facts)
        node = drawn_result(view, facts, results, step)
        selection = selection_of(facts, node, results, step)
        others = (mark for mark in marks_for(selection, self._workflow, results, step) if mark.pane != pane)
        for end, place in selection.places.items():
            if facts.pop(f"{end}_vertex", None) is not None:
                facts[f"{end} at"] = place
        facts = facts if "step" in facts else _time_facts(view, step) | facts
        told = card(replace(picked, facts=facts), node.type.grid.axis_titles)
        return told, selection.model_dump(), [Mark(pane=pane, place=picked.place), *others]


def _time_facts(view: Sequence[Embedding], step: int) -> dict[str, str]:
    """Only what lies over a background can be clicked."""
    layers = [layer for layer in view if layer.occupies != "background"] or view
    found = [one for layer in layers for one in moments(layer, step)]
    rows = [one.timeline.columns(np.array([one.position]), one.numbered) for one in found]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: listed(cell(row[name][0].item()) for row in rows if name in row) for name in names}


def _encoded(image: "Image", draft: bool) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=75 if draft else 96, subsampling=2 if draft else 0)
    return buffer.getvalue()


@cache
def _viewer() -> _Viewer:
    return _Viewer()
