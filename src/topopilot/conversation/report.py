"""What the user is told, written by code from what ran or is about to."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from topopilot.commands.describe import describe
from topopilot.conversation.transcript import Asked, Message, PlannedFile, Run
from topopilot.errors import BadInput
from topopilot.reports.wording import shown, spaced, title
from topopilot.runtime.outputs import Outcome
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.parameters import Question
from topopilot.workflow.registry import operation_named


def code(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").splitlines()) + "`"


def _values(entry: NodeEntry) -> list[str]:
    lines, defaults = [], []
    for name, value in entry.params.items():
        origin = entry.origins.get(name)
        if origin is None or origin.kind == "default":
            # A loader's null parameters are questions that its file didn't raise.
            defaults += [f"{name} = {shown(value)}"] if value is not None or "path" not in entry.params else []
        else:
            lines.append(f"{code(f'{name} = {shown(value)}')} ({origin})")
    lines += [f"{name} ({origin})" for name, origin in entry.origins.items() if name not in entry.params]
    return lines + ([f"by default: {code(', '.join(defaults))}"] if defaults else [])


def steps(document: Document, findings: Mapping[str, Sequence[str]] | None = None) -> str:
    """A numbered list in Markdown that reads as well in plain text."""
    numbers = {entry.id: number for number, entry in enumerate(document.nodes, 1)}
    panes = {name: pane for pane, view in enumerate(document.views, 1) for name in view}
    lines = []
    for entry in document.nodes:
        inputs = " and ".join(str(numbers[name]) for name in entry.inputs)
        where = f", in pane {panes[entry.id]}" if entry.id in panes and len(document.views) > 1 else ""
        found = "; ".join((findings or {}).get(entry.id, ()))
        heading = f"{title(entry.op)}{f' of {inputs}' if inputs else ''}{where}"
        marker = f"{numbers[entry.id]}. "
        lines.append(f"{marker}{heading}{f': {found}' if found else ''}")
        lines += [f"{' ' * len(marker)}- {line}" for line in _values(entry)]
    pages = {f"Pane {number}": pane for number, pane in enumerate(document.panes, 1)} | {"The figure": document.figure}
    for name, settings in pages.items():
        given = ", ".join(code(f"{key} = {shown(value)}") for key, value in settings.model_dump(mode="json").items())
        lines += [f"\n{name}: {given}."] if given else []
    return "\n".join(lines)


def read_back(document: Document, folder: Path | None = None, in_full: bool = True) -> str:
    """The commands that make it, or its steps where no message could name one of its values."""
    try:
        return describe(document, folder, in_full)
    except BadInput:
        return steps(document)


def outline(run: Run) -> str:
    """What a run would do, in plain words."""
    saves = [
        f"Write the {save.node.replace('_', ' ') or save.what} to {code(save.path)}{_options(save)}."
        for save in run.saves
    ]
    workflow = run.asked.workflow if run.asked and not run.shows else run.workflow
    listed = "\n".join(
        f"{number}. {line}" for number, line in enumerate(read_back(workflow, in_full=False).splitlines(), 1)
    )
    return "\n\n".join([listed, *saves, *([put(run.asked)] if run.asked else [])])


def _options(save: PlannedFile) -> str:
    return f" ({code(told)})" if (told := str(save.options)) else ""


def put(asked: Asked) -> str:
    names = [name.replace("_", " ") for name in asked.nodes]
    return f"The question put to the {' and the '.join(names)}: {code(str(asked.query))}."


def written(files: Sequence[Path]) -> str:
    """Return the sentence that names the files, or the first few and the last of many."""
    names = [code(str(file)) for file in files]
    return f"Wrote {', '.join(names if len(names) < 6 else [*names[:3], '…', names[-1]])}."


def report(run: Run, outcome: Outcome, time: str) -> str:
    parts = ["Went back to the picture before."] if run.undoes else []
    exported = {save.node for save in run.saves if save.node}
    if run.shows or exported:
        parts.append(steps(run.workflow, outcome.findings))
    parts += [time] if time and run.shows else []
    parts += [written(outcome.files)] if outcome.files else []
    parts += [f"The {save.node.replace('_', ' ')}{_options(save)}." for save in run.saves if str(save.options)]
    return "\n\n".join([*parts, *outcome.remarks])


def unread_pattern(unread: Sequence[str]) -> str:
    """A regular expression for these stretches of a message, as whole words with any spaces between them."""
    stretches = (r"\s+".join(map(re.escape, words.split())) for words in sorted(unread, key=len, reverse=True))
    return "|".join(rf"(?<!\w){words}(?!\w)" for words in stretches)


def marked(messages: Sequence[Message], unread: Sequence[str]) -> str:
    """The request, with what had no effect between brackets. Empty if all of it was read."""
    quoted, pattern = [], unread_pattern(unread)
    for message in messages:
        text = " ".join(message.text.split())
        if unread and re.search(pattern, text):
            quoted.append(code(re.sub(pattern, r"⟦\g<0>⟧", text)))
    return "\n".join(quoted)


def asking(questions: Sequence[Question], preface: str = "") -> str:
    parts = [preface] if preface else []
    for question in questions:
        choices = [f"- {code(answer)}{f': {meaning}' if meaning else ''}" for answer, meaning in question.choices]
        parts += [question.text, *(["\n".join(choices)] if choices and question.topic != "confirm" else [])]
    return "\n\n".join(parts)


def explanation(name: str) -> str:
    operation = operation_named(name)
    return f"{spaced(name)}: {operation.explanation()}"
