"""Explanations, from the catalogue and the current results. Nothing is offered that the data's types rule out."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from topopilot.commands.roles import Op, Role, Slot, accepts, with_role
from topopilot.commands.types import Explain
from topopilot.conversation.abilities import abilities
from topopilot.conversation.documents import data_paths, lineage
from topopilot.conversation.report import asking, explanation, read_back
from topopilot.conversation.transcript import Transcript
from topopilot.errors import BadInput
from topopilot.formats.source import Source, open_source
from topopilot.formats.summary import contents
from topopilot.operations.points.names import KIND_MEANINGS
from topopilot.reports.wording import shown, time_on_show, title
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.node import Root
from topopilot.workflow.registry import catalogue, operation_named
from topopilot.workflow.types import DataType


def explain(command: Explain, transcript: Transcript, folder: Path) -> str:
    current = transcript.current
    paths = [command.name] if command.name else data_paths(*transcript.history[-1:])
    match command.about:
        case "term":
            return (current and _in_force(command.slots, current)) or term(command.name, command.slots)
        case "contents" | "possibilities" if paths:
            told = contents if command.about == "contents" else possibilities
            return "\n\n".join(told(open_source(path)) for path in paths)
        case "time" if current:
            return time_on_show(from_document(current)) or "The data on show has a single step, and no time."
        case "commands" if current:
            return f"This makes the picture:\n\n```\n{read_back(current, folder)}\n```"
        case "picture" | "time" | "commands":
            return picture(transcript)
    return abilities()


def _in_force(slots: Sequence[Slot], picture: Document) -> str:
    """What the picture has for the parameters that a word may name, and what they mean."""
    lines = []
    for entry, slot in product(picture.nodes, slots):
        if slot.operation.name() == entry.op:
            info = slot.operation.Parameters.model_fields[slot.parameter]
            value = shown(entry.params.get(slot.parameter, info.default))
            lines.append(f"{title(entry.op)} has `{slot.parameter} = {value}`. {info.description}")
    return "\n\n".join(dict.fromkeys(lines))


def term(name: str, slots: Sequence[Slot] = ()) -> str:
    """An operation, a kind of point, or the choices for a parameter."""
    if name in KIND_MEANINGS:
        return KIND_MEANINGS[name]
    if slots[1:] and all(slot.is_look and slot.parameter == name for slot in slots):
        return f"`{name}`: {slots[0].operation.Parameters.model_fields[name].description}"
    for operation in catalogue().values():
        meaning = operation.Parameters.meanings().get(name)
        if meaning and meaning.question:
            return asking([meaning.question])
        if info := operation.Parameters.model_fields.get(name):
            return f"{title(operation.name())}, `{name}`: {info.description}"
    return explanation(name)


def picture(transcript: Transcript) -> str:
    if not (current := transcript.current):
        return "There is no picture yet."
    parts, told = [], set()
    for number, view in enumerate(current.views, 1):
        parts += [f"Pane {number}, from the left:"] if len(current.views) > 1 else []
        for name in view:
            first, *between, embedding = steps = lineage(current, name)
            what = operation_named(steps[-2].op).label
            lines = [f"The {what} of `{shown(first.params['path'])}`. {operation_named(embedding.op).explanation()}"]
            for entry in (first, *between):
                operation, found = operation_named(entry.op), "; ".join(transcript.findings.get(entry.id, ()))
                given = [f"{key} = {shown(entry.params[key])}" for key in operation.lacking({}) if entry is not first]
                about = f" {operation.explanation()}" if entry is not first and entry.op not in told else ""
                told.add(entry.op)
                lines.append(
                    f"- {title(entry.op)}{''.join(f', `{value}`' for value in given)}.{about}"
                    + (f" Here: {found}." if found else "")
                )
            parts += [lines[0], "\n".join(lines[1:])]
    return "\n\n".join(parts)


def possibilities(source: Source) -> str:
    parts = []
    for loader in with_role(Role.LOADER):
        assert issubclass(loader, Root)
        readings = loader.array_choices(source)
        if not readings:
            continue
        given = loader.loaded_type({"path": source.path, "periodic": None}, [source])
        arrays = "; ".join(", ".join(f"`{name}`" for name in reading.arrays) for reading in readings[:12])
        parts.append(f"Taking `{source.name}` as {given} ({arrays}), I can draw it, and compute:")
        parts.append("\n".join(f"- {line}" for line in _offers(given)))
    return "\n\n".join(parts) or f"The names in `{source.name}` don't say what its arrays are. `inspect` lists them."


def _offers(given: DataType) -> Iterator[str]:
    def fitting(wanted: Role, result: DataType) -> list[Op]:
        return [op for op in with_role(wanted) if _fits(op, result) and op.suits(result)]

    for operation in fitting(Role.DESCRIPTOR, given):
        followers = [op.label for op in fitting(Role.FOLLOWER, operation.output_type([given], {}))]
        yield operation.label + (f", and from those: {', '.join(followers)}" if followers else "")
    usable = [op.label for wanted in (Role.PREPARATION, Role.DERIVATION) for op in fitting(wanted, given)]
    yield f"before any of these: {', '.join(usable)}"


def _fits(operation: Op, given: DataType) -> bool:
    try:
        if fits := accepts(operation, given):
            operation.check_values({}, [given])
    except BadInput:
        return False
    return fits
