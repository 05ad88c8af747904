"""What the nodes of a picture found at the time step on show, for the cards and the threshold sliders."""

from pathlib import Path
from typing import Any

from topopilot.apps.web.slider import sliders
from topopilot.conversation.documents import lineage
from topopilot.data.fields import Field
from topopilot.reports.workflow_diagram import Card, cards
from topopilot.runtime.executor import Executor, Progress
from topopilot.runtime.outputs import Job, findings_at
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.time_labels import when
from topopilot.workflow.workflow import Workflow


def counts(document: Document, workflow: Workflow, step: int, results: Executor) -> dict[str, Any]:
    """`cards` has each card's findings. `sliders` has, for each slider, a count of each result that it changes."""
    findings, time = _findings(workflow, step, results)
    on_show = {name for view in document.views for name in view}
    drawn = [entry.inputs[0] for entry in document.nodes if entry.id in on_show]
    counted = [name for name in drawn if findings.get(name) and not issubclass(workflow.node(name).type.data, Field)]
    made_from = {name: {entry.id for entry in lineage(document, name)} for name in counted}
    return {
        "cards": {card.id: card.findings for card in cards(document, findings, time, Path())},
        "sliders": [
            [findings[name][0] for name, earlier in made_from.items() if slider.node in earlier]
            for slider in sliders(document)
        ],
    }


def cards_on_show(order: tuple[Document, Path], progress: Progress) -> list[Card]:
    """For a worker to run: the cards at the document's own time step. Paths are given from the folder."""
    document, folder = order
    workflow = from_document(document)
    return cards(document, *_findings(workflow, workflow.shown_step, Executor(progress)), folder)


def _findings(workflow: Workflow, step: int, results: Executor) -> tuple[dict[str, tuple[str, ...]], str]:
    nodes = Job(workflow, report=True).reported()
    return findings_at(workflow, step, nodes, results), when(workflow.embeddings, step)
