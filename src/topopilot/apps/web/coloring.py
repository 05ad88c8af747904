"""What an embedding's form shows of the data: its columns, and a histogram of the values that colours stand for."""

from typing import Any

import numpy as np

from topopilot.apps.web.facts import hex_color
from topopilot.commands.roles import slots_of
from topopilot.data.scene import Colored, Layer, Volume
from topopilot.operations.draw.value_range import table_of
from topopilot.runtime.executor import Executor, Progress
from topopilot.runtime.scenes import drawn_layers
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.node import Embedding

_BINS = 64


def coloring(order: tuple[Document, str, int], progress: Progress) -> dict[str, Any]:
    """For the embedding of that name, at that time step. `histogram` is None where colours stand for no numbers."""
    document, name, step = order
    workflow, results = from_document(document), Executor(progress)
    embedding = workflow.node(name)
    assert isinstance(embedding, Embedding)
    layer = drawn_layers({node: results.at(node, step) for node in workflow.embeddings})[embedding]
    columns = table_of(results.at(embedding.inputs[0], step)) if slots_of(type(embedding), "column") else {}
    return {"histogram": _histogram(layer), "columns": list(columns)}


def _histogram(layer: Layer) -> dict[str, Any] | None:
    """With the colour range and the transfer function as they are drawn."""
    colored = [one for one in layer.primitives if isinstance(one, Colored) and one.scale]
    values = np.concatenate([np.ravel(one.values) for one in colored if one.values is not None] or [np.empty(0)])
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    first, scale = colored[0], layer.scales[0]
    ends = np.float64(min(values.min(), scale.low)), np.float64(max(values.max(), scale.high))
    counts, edges = np.histogram(values, _BINS, ends)
    return {
        "title": scale.title,
        "ends": [float(edges[0]), float(edges[-1])],
        "counts": counts.tolist(),
        "colors": [hex_color(tuple(color)) for color in scale.colors((edges[:-1] + edges[1:]) / 2)],
        "range": [scale.low, scale.high],
        "opacity": [(at, share * first.opacity_factor) for at, share in first.opacity]
        if isinstance(first, Volume)
        else [],
    }
