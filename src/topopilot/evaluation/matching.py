"""Compares a workflow with the one that a suite expects."""

from collections import Counter
from pathlib import Path
from typing import Any

from matplotlib.colors import is_color_like, to_hex

from topopilot.conversation.documents import lineage
from topopilot.evaluation.cases import Chain
from topopilot.workflow.file import Document
from topopilot.workflow.registry import catalogue

Panes = list[list[Chain]]


def chains_of(document: Document) -> Panes:
    return [[[(e.op, e.params) for e in lineage(document, name)] for name in view] for view in document.views]


def _plain(form: str, value: Any) -> Any:
    """One spelling for values that mean the same."""
    if isinstance(value, list | tuple):
        parts = [_plain(form, part) for part in value]
        return sorted(parts, key=repr) if form in ("choices", "numbers") else parts
    if isinstance(value, dict):
        return sorted((key, to_hex(color) if is_color_like(color) else color) for key, color in value.items())
    if isinstance(value, str) and form == "formula":
        return value.replace(" ", "")
    if isinstance(value, str):
        return Path(value).name if form == "path" else value.lower().split(":")[-1] if form == "colormap" else value
    return round(float(value), 9) if type(value) in (int, float) else value


def _node_text(name: str, values: dict[str, Any]) -> str:
    operation = catalogue().get(name)
    forms = {key: meaning.form for key, meaning in operation.Parameters.meanings().items()} if operation else {}
    defaults = operation.Parameters.defaults() if operation else {}
    plain = {key: _plain(forms.get(key, ""), value) for key, value in sorted(values.items())}
    own = [key for key in plain if key not in defaults or plain[key] != _plain(forms.get(key, ""), defaults[key])]
    return f"{name}({', '.join(f'{key}={plain[key]!r}' for key in own)})"


def written(panes: Panes) -> list[list[str]]:
    """Equal for workflows that show the same: defaults are left out, and order within a pane doesn't count."""
    return [sorted(" | ".join(_node_text(*node) for node in chain) for chain in pane) for pane in panes]


def same_operations(ours: Panes, theirs: Panes) -> bool:
    """Whether they could differ in values only."""

    def shape(panes: Panes) -> list[Counter[tuple[str, ...]]]:
        return [Counter(tuple(name for name, _ in chain) for chain in pane) for pane in panes]

    return shape(ours) == shape(theirs)
