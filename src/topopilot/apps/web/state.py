"""What the page is told of the conversation, the picture and the choices on offer."""

from dataclasses import asdict
from typing import Any

from topopilot.apps.web.chat import turn
from topopilot.apps.web.downloads import results
from topopilot.apps.web.draft_card import draft_card
from topopilot.apps.web.figure_panel import page_forms
from topopilot.apps.web.forms import form
from topopilot.apps.web.settings import Settings
from topopilot.apps.web.slider import sliders
from topopilot.apps.web.tables import answer_tables, tables
from topopilot.apps.web.uploads import LARGEST_FILE
from topopilot.commands.describe import result_name
from topopilot.conversation.abilities import SUGGESTIONS
from topopilot.conversation.actions import hidden_layers
from topopilot.conversation.documents import data_paths, lost_paths
from topopilot.conversation.session import Conversation
from topopilot.errors import BadInput, explain
from topopilot.formats.samples import SAMPLES
from topopilot.reports.workflow_diagram import cards
from topopilot.workflow.file import from_document
from topopilot.workflow.time_labels import TimeStep
from topopilot.workflow.workflow import Workflow


def revision(conversation: Conversation) -> str:
    """Changes whenever a turn has run, or the picture was made again from a changed file."""
    done = sum(exchange.reply.status == "done" for exchange in conversation.transcript.exchanges)
    versions = "".join(conversation.transcript.versions.values())
    return f"{conversation.name}/{done}/{len(conversation.transcript.shown)}/{versions}"


def chat(conversation: Conversation) -> dict[str, Any]:
    """The conversation's turns. `asking` is the number of the turn whose questions are open."""
    transcript = conversation.transcript
    open_questions = transcript.pending.questions if transcript.pending else ()
    exchanges = list(transcript.exchanges)
    asked = [number for number, exchange in enumerate(exchanges) if exchange.reply.questions == open_questions]
    answered = [number for number, exchange in enumerate(exchanges) if exchange.reply.asked]
    return {
        "name": conversation.name,
        "title": transcript.title,
        "turns": list(map(turn, exchanges)),
        "asking": asked[-1] if asked and open_questions else None,
        "draft": draft_card(transcript, conversation.folder),
        "answer": {"turn": answered[-1], "tables": answer_tables(transcript.asked)} if answered else None,
        "asksForPath": any(question.topic == "path" for question in open_questions),
        "unsaved": conversation.unsaved,
    }


def picture(conversation: Conversation) -> dict[str, Any] | None:
    """The workflow on show: its cards and forms, time steps, sliders and downloads. None before the first picture."""
    document = conversation.transcript.current
    if document is None:
        return None
    plain: dict[str, Any] = {
        "revision": revision(conversation),
        "cards": [],
        "steps": None,
        "times": [],
        "sliders": [],
        "results": [],
        "tables": [],
    }
    try:
        workflow = from_document(document)
    except (BadInput, OSError) as error:  # Its file or its plug-in has gone, or the file now holds something else.
        paths = lost_paths(document)
        problem = f"The data is no longer at {' or '.join(paths)}." if paths else explain(error)
        return plain | {"problem": problem, "paths": paths or data_paths(document)}
    shown = cards(document, conversation.transcript.findings, conversation.transcript.time_found, conversation.folder)
    nodes = [workflow.node(card.id) for card in shown]
    return plain | {
        "cards": [
            asdict(card) | {"operation": node.name(), "form": form(node)}
            for card, node in zip(shown, nodes, strict=True)
        ],
        "steps": workflow.steps,
        "times": [_time(workflow, step) for step in range(workflow.steps or 0)],
        "sliders": list(map(asdict, sliders(document))),
        "results": results(workflow),
        "tables": tables(workflow),
        "pages": page_forms(workflow),
        "hidden": [result_name(item)[0].capitalize() for item in hidden_layers(conversation.transcript)],
    }


def _time(workflow: Workflow, step: int) -> tuple[int, str]:
    """For the time bar: the step's own number, and its time or its file's name if it has one."""
    own = TimeStep(workflow.timeline, step, numbered=False)
    return workflow.timeline.number(step), own.title


def offers(settings: Settings | None) -> dict[str, Any]:
    """What the empty page offers: whether it has a box to type in, the model, and requests to try."""
    samples = [{"request": request, "description": _about(request)} for request in SUGGESTIONS]
    talking = {"talks": settings is not None, "model": settings and settings.model}
    return talking | {"samples": samples, "largestUpload": LARGEST_FILE}


def _about(request: str) -> str:
    told = (sample.description for name, sample in SAMPLES.items() if f"{name} sample" in request)
    return next(told, "").partition(". ")[0].rstrip(".")
