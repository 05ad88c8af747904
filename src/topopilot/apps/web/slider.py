"""The threshold sliders of a workflow, and the persistence curve under each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from topopilot.apps.web.stops import logarithmic
from topopilot.commands.carried import in_data_units
from topopilot.commands.roles import Slot
from topopilot.conversation.edits import Edit, edited, preparations_lacking
from topopilot.kernels.arrays import Array
from topopilot.runtime.executor import Executor, Progress
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.registry import operation_named
from topopilot.workflow.threshold import Thresholding

_FEWEST_DECADES, _MOST_DECADES = 2, 6


@dataclass(frozen=True)
class Slider:
    """A slider that edits the threshold of `node`.

    With no value yet, the workflow has no threshold, and the first move inserts one after `node`.
    """

    node: str
    operation: str
    parameter: str
    given: str
    value: float | None
    is_fraction: bool


def sliders(document: Document) -> list[Slider]:
    """A slider for each threshold in the workflow, or else for each place where one could go."""
    found = []
    for entry in document.nodes:
        operation = operation_named(entry.op)
        if issubclass(operation, Thresholding):
            name = operation.threshold
            is_fraction = not in_data_units(Slot(operation, name), entry.params)
            found.append(Slider(entry.id, entry.op, name, entry.inputs[0], entry.params[name], is_fraction))
    # Where simplified and raw results stand side by side, the raw ones are meant to stay raw.
    return found or [
        Slider(given, operation.name(), operation.threshold, given, None, True)
        for given, operation in preparations_lacking(document)
        if issubclass(operation, Thresholding)
    ]


def previewed(document: Document, move: Edit) -> Document:
    """The picture after a slider's move. The threshold that it would insert may have been inserted meanwhile."""
    own = (one.node for one in sliders(document) if one.value is not None and one.given == move.node)
    if move.insert and (node := next(own, "")):
        move = move.model_copy(update={"node": node, "insert": ""})
    return edited(document, move)


def curve(order: tuple[Document, Slider, int], progress: Progress) -> dict[str, Any]:
    """The slider's stops, in its parameter's own units, and how many features of each sort outlast each."""
    document, slider, step = order
    operation = operation_named(slider.operation)
    assert issubclass(operation, Thresholding)
    persistence = operation.feature_persistence(from_document(document).node(slider.given), Executor(progress), step)
    unit = persistence.extent if slider.is_fraction else 1.0
    shares = np.concatenate(list(persistence.features.values())) / (persistence.extent or 1)
    stops = np.union1d(_stops(shares, 1.0 if slider.is_fraction else persistence.extent or 1), [0, slider.value or 0])
    counts = {
        name: (len(lives) - np.searchsorted(np.sort(lives), stops * unit)).tolist()
        for name, lives in persistence.features.items()
    }
    return {"stops": stops.tolist(), "counts": counts, "unit": unit, "isFraction": slider.is_fraction}


def _stops(shares: Array, top: float) -> list[float]:
    """From `top` down to where half of the features have appeared."""
    mortal = shares[(shares > 0) & np.isfinite(shares)]
    decades = np.clip(-np.log10(np.median(mortal)) + 0.3 if len(mortal) else 0, _FEWEST_DECADES, _MOST_DECADES)
    return logarithmic(top, float(decades))
