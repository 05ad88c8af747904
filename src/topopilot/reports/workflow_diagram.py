"""The workflow as cards with every value and its origin: for the page, and as an SVG file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from textwrap import wrap

from topopilot.commands.roles import role
from topopilot.reports.wording import shown, title
from topopilot.workflow.file import Document, NodeEntry
from topopilot.workflow.registry import operation_named
from topopilot.workflow.workflow import Origin

_WIDTH, _GAP, _LINE, _PAD, _COLUMNS = 290, 36, 17, 12, 36
_OWN_TIME = re.compile("at (?!most |least |or )")
_STYLES = {
    "title": 'font-family="sans-serif" font-size="13" font-weight="bold" fill="#1b1f27"',
    "value": 'font-family="monospace" font-size="12" fill="#1b1f27"',
    "note": 'font-family="sans-serif" font-size="11" fill="#5d6675"',
}


@dataclass(frozen=True)
class Value:
    """One row of a card. `text` is empty for a guardrail that the user waived."""

    name: str
    text: str
    origin_kind: str
    origin: str


@dataclass(frozen=True)
class Card:
    """One node as the page and the diagram show it. `panes` count from 1, and are listed only if there are several."""

    id: str
    title: str
    role: str
    explanation: str
    inputs: list[str]
    values: list[Value]
    findings: str
    panes: list[int]


def cards(document: Document, findings: Mapping[str, Sequence[str]], time: str, folder: Path) -> list[Card]:
    """One card for each node, with what it found at the `time` on show. Paths under `folder` are given from there."""
    found = []
    for entry in document.nodes:
        operation, values = operation_named(entry.op), _values(entry, folder)
        panes = [pane for pane, view in enumerate(document.views, 1) if entry.id in view and len(document.views) > 1]
        what = title(entry.op), role(operation).name.lower(), operation.explanation()
        lines, own_time = list(findings.get(entry.id, ())), "" if operation.spans_time else time
        if lines and _OWN_TIME.match(lines[-1]):  # It goes first, since a card cuts a long text off.
            own_time = lines.pop().removeprefix("at ")
        told = f"At {own_time}: {'; '.join(lines)}" if lines and own_time else "; ".join(lines)
        found.append(Card(entry.id, *what, entry.inputs, values, told, panes))
    return found


def _values(entry: NodeEntry, folder: Path) -> list[Value]:
    """Those that are left to be automatic share the last row."""
    values = []
    for name in dict.fromkeys([*entry.params, *entry.origins]):
        text = shown(entry.params[name]) if name in entry.params else ""
        origin = entry.origins.get(name, Origin("default"))
        values.append(Value(name, text.removeprefix(f"{folder}/"), origin.kind, str(origin)))
    unset = [value for value in values if (value.text, value.origin_kind) == (shown(None), "default")]
    shared = [replace(first, name=", ".join(value.name for value in unset)) for first in unset[:1]]
    return [value for value in values if value not in unset] + shared


def svg(cards: Sequence[Card]) -> str:
    """Draw the cards, each a row below its inputs. A chain runs straight down, and a branch starts a new column."""
    places: dict[str, tuple[int, int]] = {}
    for card in cards:
        row = max((places[given][0] + 1 for given in card.inputs), default=0)
        column = places[card.inputs[0]][1] if card.inputs else 0
        if any(r >= row and c == column for r, c in places.values()):
            column = max(c for _, c in places.values()) + 1
        places[card.id] = row, column
    lines = {card.id: _lines(card) for card in cards}
    heights = {name: len(text) * _LINE + 2 * _PAD for name, text in lines.items()}
    tops = [_GAP]
    for row in range(max(r for r, _ in places.values()) + 1):
        tops.append(tops[-1] + _GAP + max(heights[name] for name, (r, _) in places.items() if r == row))
    corners = {name: (_GAP + column * (_WIDTH + _GAP), tops[row]) for name, (row, column) in places.items()}
    parts = []
    for card in cards:
        x, y = corners[card.id]
        for given in card.inputs:
            start, end = f"{corners[given][0] + _WIDTH // 2} {corners[given][1] + heights[given]}", x + _WIDTH // 2
            parts.append(f'<path d="M{start}V{y - _GAP // 2}H{end}V{y - 6}" fill="none" stroke="#7b8494"/>')
            parts.append(f'<path d="M{end} {y}l-4-8h8z" fill="#7b8494"/>')
        box = f'x="{x}" y="{y}" width="{_WIDTH}" height="{heights[card.id]}"'
        parts.append(f'<rect {box} rx="8" fill="#f6f7f9" stroke="#c5cad3"/>')
        for number, (style, text) in enumerate(lines[card.id], 1):
            place = f'x="{x + _PAD}" y="{y + _PAD + number * _LINE - 4}"'
            parts.append(f"<text {place} {_STYLES[style]}>{escape(text)}</text>")
    width, height = max(x for x, _ in corners.values()) + _WIDTH + _GAP, tops[-1]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


def _lines(card: Card) -> list[tuple[str, str]]:
    texts = [("title", card.title + "".join(f", pane {pane}" for pane in card.panes)), ("note", card.findings)]
    for value in card.values:
        texts += [("value", f"{value.name} = {value.text}" if value.text else value.name), ("note", value.origin)]
    printable = ((style, "".join(c if c.isprintable() else " " for c in text)) for style, text in texts)
    return [(style, line) for style, text in printable for line in wrap(text, _COLUMNS + 8 * (style == "note"))]
