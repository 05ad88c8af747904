"""The figure panel: forms for the figure and its panes, and a preview of the export."""

import io
from typing import Any

from topopilot.apps.web.forms import fields
from topopilot.commands.roles import FigureSettings, PaneSettings
from topopilot.runtime.executor import Executor, Progress
from topopilot.runtime.scenes import scene
from topopilot.workflow.appearance import Appearance
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.workflow import Workflow

_PREVIEW_DPI = 130
_LONGEST_PREVIEW_MM = 300
_MM_TO_AN_INCH = 25.4


def page_forms(workflow: Workflow) -> list[dict[str, Any]]:
    """A form for the figure, and one for each pane."""
    pages = [(None, "Figure", FigureSettings, workflow.figure)]
    panes = [(n, f"Pane {n + 1}", PaneSettings, pane) for n, pane in enumerate(workflow.panes)]
    return [
        {"pane": number, "title": title, "form": fields(owner, settings.model_dump(mode="json"), [])}
        for number, title, owner, settings in (*pages, *panes)
    ]


def preview(order: tuple[Document, Appearance], progress: Progress) -> tuple[bytes, str]:
    """A PNG of the picture as it would be saved, at a lower resolution, and the size of the saved one in words."""
    from PIL import Image

    from topopilot.render.plot.page import Page

    document, appearance = order
    workflow = appearance.applied_to(from_document(document))
    longest = max([_LONGEST_PREVIEW_MM, *filter(None, workflow.figure.size_mm or ())])
    dpi = max(30, round(_PREVIEW_DPI * _LONGEST_PREVIEW_MM / longest))
    coarse, buffer = workflow.changed(figure=workflow.figure.changed(dpi=dpi)), io.BytesIO()
    Page(scene(coarse, Executor(progress), workflow.shown_step)).save(buffer, "png")
    width, height = (round(side / dpi * _MM_TO_AN_INCH) for side in Image.open(buffer).size)
    return buffer.getvalue(), f"{width} × {height} mm, at {workflow.figure.dpi} dpi"
