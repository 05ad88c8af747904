"""The read-back: a workflow as plain English, which the grammar reads as that same workflow."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from topopilot.commands.plan import (
    Chain,
    Item,
    PlanNode,
    arrays_of,
    arrays_parameter,
    chain_of,
    data_type,
    outline,
    paths_of,
    plan_of,
    standard_values,
)
from topopilot.commands.roles import FigureSettings, PaneSettings, Role, Slot, guardrails
from topopilot.data.colors import color_names, colormap_phrases
from topopilot.errors import BadInput
from topopilot.workflow.file import Document
from topopilot.workflow.guardrails import Matches
from topopilot.workflow.registry import operation_named
from topopilot.workflow.types import DataType


def describe(document: Document, folder: Path | None = None, in_full: bool = True) -> str:
    """One sentence to a line. Paths under `folder` are given from there. Cameras have no words, and are left out.

    Unless `in_full`, it doesn't say what keeps an undrawn result in the workflow.
    """
    text = _sentences(document, in_full)
    return text.replace(f'"{folder}{os.sep}', f'".{os.sep}') if folder else text


def _sentences(document: Document, in_full: bool) -> str:
    plan, sentences = plan_of(document), list[str]()
    loaded, used = "", set[object]()
    for number, pane in enumerate(plan.panes, 1):
        for item in pane:
            result = item.analysis[0].operation if item.analysis else None
            if outline(_field_nodes(item)) != loaded or result in used or any(node.others for node in item.chain):
                sentences += loading(item)
                loaded, used = outline(_field_nodes(item)), set()
            used.add(result)
            sentences += showing(item, pane, "Show", f" in pane {number}" * (len(plan.panes) > 1))
            loaded = "" if any(node.others for node in item.chain) else loaded
    pages = [(PaneSettings, one, f" for pane {number}") for number, one in enumerate(plan.pane_settings, 1)]
    for owner, values, where in (*pages, (FigureSettings, plan.figure, "")):
        sentences += [f"Use {said}{where}." for said in _settings(PlanNode(owner, dict(values)), None)]
    taken = {name for entry in document.nodes for name in entry.inputs} | {n for view in document.views for n in view}
    for entry in document.nodes:
        if entry.id not in taken and (item := Item(chain_of(document, entry.id))).chain[-1].role is not Role.EMBEDDING:
            sentences += [*loading(item), *_result(item, "Compute", "", [])]
            sentences += ["Export it as data.", "Hide it."][: 1 + bool(item.analysis)] if in_full else []
    if plan.step is not None and (series := [t for item in plan.items if (t := data_type(item.chain)) and t.steps]):
        sentences.append(f"Go to step {min(series, key=lambda given: given.steps or 0).timeline.number(plan.step)}.")
    return "\n".join(sentences)


def _field_nodes(item: Item) -> Chain:
    """A preparation is said with its result, unless it follows another."""
    repeated = item.preparation and item.data[-1].role is Role.PREPARATION
    return [*item.data, item.preparation] if repeated and item.preparation else item.data


def loading(item: Item) -> Iterator[str]:
    """Sets the further inputs aside, in the order that their nodes take them back, and then makes the field."""
    for node in reversed(item.chain):
        for other in map(Item, node.others):
            yield from loading(other)
            if other.analysis:
                yield from _result(other, "Compute", "", [])
            elif other.preparation and other.preparation not in _field_nodes(other)[len(other.data) :]:
                yield applying(other.preparation, other.data)
            yield "Set it aside."
    nodes = _field_nodes(item)
    start = max((at + 1 for at, node in enumerate(nodes) if node.role is Role.FOLLOWER), default=1)
    yield from _making(Item(nodes[:start])) if start > 1 else [_load(nodes[0])]
    for end in range(start, len(nodes)):
        yield applying(nodes[end], nodes[:end])


def _making(item: Item) -> Iterator[str]:
    """For a field that is made of a result. Its further inputs are set aside already."""
    yield from loading(Item([replace(node, others=[]) for node in item.chain]))
    yield from _result(item, "Compute", "", [])
    yield "Take it as the field."


def _load(loader: PlanNode) -> str:
    skipped = ("path", arrays_parameter(loader.operation))
    arrays = f" {_listed([*map(_quoted, arrays_of(loader))])}" if arrays_of(loader) else ""
    files = _listed([*map(_quoted, paths_of(loader))])
    return f"Load the {loader.operation.gives.noun}{arrays} in {files}{_with(_settings(loader, None, skipped))}."


def applying(node: PlanNode, before: Chain) -> str:
    """The sentence that puts a node after a chain."""
    again = " again" * any(earlier.operation is node.operation for earlier in before)
    return f"Apply the {node.operation.label}{again}{_with(_settings(node, data_type(before)))}."


def showing(item: Item, pane: Sequence[Item], verb: str, where: str) -> Iterator[str]:
    """The sentences that draw a layer of this pane, once its field is loaded."""
    return _result(item, verb, where, _looks(item, pane))


def result_name(item: Item) -> tuple[str, list[str]]:
    """What a layer is called, and the settings of its result that the name leaves unsaid."""
    first = len(item.chain) - len(item.analysis)
    name, settings = _name(item.analysis[0], data_type(item.chain[:first])) if item.analysis else ("field", [])
    usual = replace(item, embedding=None)
    usual.refit()
    if item.embedding and usual.embedding and item.embedding.operation is not usual.embedding.operation:
        name = item.embedding.operation.words[0]
    return name, settings


def _result(item: Item, verb: str, where: str, looks: list[str]) -> Iterator[str]:
    first, preparation = len(item.chain) - len(item.analysis), item.preparation
    name, settings = result_name(item)
    after = ""
    if preparation and len(_field_nodes(item)) > len(item.data):
        after = f", after {preparation.operation.label}"
    elif preparation:
        after = f", after {preparation.operation.label}{_with(_settings(preparation, None))}"
    elif item.rail and not item.node(item.rail.preparation):
        after = f", without {item.rail.preparation.label}"
    yield f"{verb} the {name}{where}{_with(settings)}{after}."
    for end in range(first + 1, len(item.chain)):
        yield applying(item.chain[end], item.chain[:end])
    if looks:
        yield f"Draw {'them' if name.endswith(('s', 'a')) else 'it'}{_with(looks)}."


def _name(node: PlanNode, given: DataType | None) -> tuple[str, list[str]]:
    """By the words for its kinds, where they have some: "minima and saddles"."""
    for name, meaning in node.operation.Parameters.meanings().items():
        chosen = standard_values(node).get(name)
        if meaning.form == "choices" and chosen and all(kind in meaning.names for kind in chosen):
            if set(chosen) == set(meaning.everything) and not Slot(node.operation, name).is_required:
                continue
            words = [
                kind
                if kind.replace("-", " ").removesuffix("s") in meaning.names[kind] or kind in meaning.names[kind]
                else meaning.names[kind][0]
                for kind in chosen
            ]
            plurals = [word if word.endswith(("s", "a")) else f"{word}s" for word in words]
            owners = {n: m.of_operation for n, m in node.operation.Parameters.meanings().items() if m.of_operation}
            owners = {own: operation_named(owner).label for own, owner in owners.items() if node.value(own)}
            of = "".join(f" of the {label}" for label in owners.values())
            return _listed(plurals) + of, _settings(node, given, (name, *owners))
    return node.operation.label, _settings(node, given)


def _looks(item: Item, pane: Sequence[Item]) -> list[str]:
    """A default is said too, where another layer would otherwise lend its own value or take this one's."""
    assert item.embedding
    own, stated = item.embedding, []
    for follower in (other.nodes[-1] for other in pane):
        for rail in guardrails(follower.operation, Matches):
            pair = [node for other in pane if (node := other.nodes[-1]) is follower or node.operation is rail.other]
            if any(node is own for node in pair) and len({str(node.value(rail.parameter)) for node in pair}) > 1:
                stated.append(rail.parameter)
    return _settings(own, None, stated=stated)


def _settings(
    node: PlanNode, given: DataType | None, skipped: Sequence[str] = (), stated: Sequence[str] = ()
) -> list[str]:
    defaults, values = node.operation.Parameters.defaults(), standard_values(node)
    return [
        setting_words(Slot(node.operation, name), values.get(name, defaults.get(name)), given)
        for name in node.operation.Parameters.model_fields
        if name in stated or (name in values and name not in skipped and values[name] != defaults.get(name, ...))
    ]


def setting_words(slot: Slot, value: Any, given: DataType | None) -> str:
    """A parameter with its value, for an operation whose input is of the `given` type."""
    # "Time node 4" would go to a node.
    meaning, name = slot.meaning, slot.parameter if slot.label.endswith(" step") else slot.label
    if slot.operation is FigureSettings and slot.parameter in PaneSettings.Parameters.model_fields:
        name = meaning.words[0]
    if isinstance(value, bool):
        phrase = next(iter(meaning.choices.get(value, ())), "")
        return phrase if phrase.startswith(("in ", "absolute")) else f"{name} {'on' if value else 'off'}"
    if value in (None, "") or (value == () and meaning.form != "text"):
        return f"no {name}"
    if meaning.counts and value == meaning.everything:
        return f"all {name}"
    match meaning.form:
        case "number" if meaning.steps in ("first", "last") and given and value >= 0:
            return f"{name} {given.timeline.number(value)}"
        case "number" | "time" | "duration" | "opacity" if isinstance(value, int | float):
            return f"{name} {_number(value)}"
        case "numbers" if None not in value:
            return f"{name} {_listed([*map(_number, value)])}"
        case "range":
            return f"{name} from {_number(value[0])} to {_number(value[1])}"
        case "size":
            sides = " by ".join(_number(side) for side in value if side)
            return f"{meaning.words[0] if value[1] else 'figure width'} {sides} mm"
        case "points":
            return f"{name} {_listed(['(' + ', '.join(map(_number, point)) + ')' for point in value])}"
        case "choice" | "choices" if all(str(one).replace("-", "").isalpha() for one in _parts(value)):
            return f"{name} {_listed(_parts(value))}" if slot.choices else f"{name} {_literal(value)}"
        case "colormap" if isinstance(value, str):
            return f"{name} {value if colormap_phrases().get(value) == value else _quoted(value)}"
        case "colors":
            return ", ".join(f"color {_color(color)} for {_key(slot, kind)}" for kind, color in value.items())
    return f"{name} {_literal(value)}"


def _parts(value: Any) -> list[str]:
    return list(map(str, value)) if isinstance(value, tuple) else [str(value)]


def _color(color: str) -> str:
    return color if color in color_names() else _quoted(color)


def _key(slot: Slot, kind: str) -> str:
    return kind if kind == "all" or kind in slot.meaning.choices.get(kind, ()) else _quoted(kind)


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _literal(value: Any) -> str:
    return _quoted(value if isinstance(value, str) else to_json(value).decode())


def _quoted(text: str) -> str:
    mark = next((mark for mark in "\"`'" if mark not in text), None)
    if mark is None or "\n" in text:
        raise BadInput(f"{text!r} holds a line break or every kind of quotation mark, so no message can name it.")
    return f"{mark}{text}{mark}"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _with(settings: Sequence[str]) -> str:
    return f"{'' if settings[0].startswith('in ') else ' with'} {', '.join(settings)}" if settings else ""
