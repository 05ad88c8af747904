"""The record of the values that made a picture or an export, which goes into the file itself."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.workflow import Workflow


def provenance(workflow: Workflow, ends: Sequence[Node]) -> str:
    """Return one line of JSON with each step that leads to `ends`, its values, and the kind of each value's origin.

    Files get published, so it holds neither the folders of the data nor the user's words.
    """
    steps = [
        {
            "id": workflow.ids[node],
            "op": node.name(),
            "inputs": [workflow.ids[given] for given in node.inputs],
            "params": _values(node),
            "origins": {name: origin.kind for name, origin in workflow.origins.get(node, {}).items()},
        }
        for node in _lineage(ends)
    ]
    return json.dumps({"software": f"TopoPilot {version('topopilot')}", "nodes": steps})


def footnote(workflow: Workflow) -> str:
    """Return the line under a picture that lists the values which change its results and which no person confirmed.

    It is empty if there are none.
    """
    results = (node for node in _lineage(workflow.embeddings) if not isinstance(node, Embedding))
    told = [f"{node.label}: {', '.join(values)}" for node in results if (values := list(_relayed(workflow, node)))]
    return f"Relayed by an assistant, unconfirmed. {'; '.join(dict.fromkeys(told))}" if told else ""


def _lineage(ends: Sequence[Node]) -> list[Node]:
    return list(dict.fromkeys(node for end in ends for node in end.lineage()))


def _values(node: Node) -> dict[str, Any]:
    values = node.params.model_dump(mode="json")
    if isinstance(node, Root):
        paths = values["path"]
        values["path"] = [Path(path).name for path in paths] if isinstance(paths, list) else Path(paths).name
    return values


def _relayed(workflow: Workflow, node: Node) -> Iterator[str]:
    values = _values(node)
    for name, origin in workflow.origins.get(node, {}).items():
        if origin.kind == "relayed" and name != "path":
            # A name with no value is a guardrail's waiver.
            yield (
                f"{name} = {json.dumps(values[name], ensure_ascii=False)}".replace('"', "") if name in values else name
            )
