"""The round numbers at which a form's sliders stop, so that a value can be given without typing."""

from typing import Any

import numpy as np
from pydantic import ValidationError

from topopilot.commands.roles import Slot, slots_of
from topopilot.data.fields import Field, ScalarField
from topopilot.data.measures import distances
from topopilot.kernels.arrays import Array
from topopilot.runtime.executor import Executor, Progress
from topopilot.workflow.file import Document, from_document
from topopilot.workflow.node import Node
from topopilot.workflow.registry import operation_named

# Round numbers, about evenly spread on a logarithmic axis.
_DIGITS = (10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 24, 26, 28, 30, 33, 36, 40, 45, 50, 55, 60, 65, 70, 75, 80, 90)
_DECADES = 3
_EVEN_STOPS = 50
_LARGEST_COUNT = 1000
_MOST_SAMPLES = 100_003


def logarithmic(top: float, decades: float) -> list[float]:
    """Round numbers up to `top`, from at least that many decades below it."""
    powers = range(int(np.floor(np.log10(top) - decades)), int(np.log10(top)) + 1)
    return [stop for power in powers for digits in _DIGITS if (stop := float(f"{digits}e{power - 1}")) <= top]


def form_stops(order: tuple[Document, str, str, int], progress: Progress) -> dict[str, Any]:
    """For the parameters of an operation that takes the named node's result, at a time step.

    Each has a rising list, or one for each axis if another parameter names the axis. Some have none.
    """
    document, operation, name, step = order
    given = from_document(document).node(name)
    slots = slots_of(operation_named(operation), "number", "numbers", "range")
    # The values of a look have the histogram instead.
    slots = tuple(slot for slot in slots if not (slot.is_look and slot.meaning.unit == "value"))
    needs_values = any(slot.meaning.unit == "value" for slot in slots)
    values = _sampled_values(given, Executor(progress), step) if needs_values else np.empty(0)
    return {slot.parameter: stops for slot in slots if (stops := _stops(slot, given, values))}


def _stops(slot: Slot, given: Node, values: Array) -> list[float] | dict[str, list[float]]:
    meaning, grid = slot.meaning, given.type.grid
    stops: list[float] = []
    if meaning.axis:
        # The ends aren't rounded, so the end of a range that is left alone cuts nothing off.
        sides = zip("xyz", grid.bounds.T, strict=True)
        along = {axis: sorted({*_within(ends), *ends.tolist()}) for axis, ends in sides if np.ptp(ends)}
        return along.get(meaning.axis, []) if meaning.axis in "xyz" else along
    if meaning.unit == "value" and len(values) and (extent := float(np.ptp(values))):
        stops = logarithmic(extent, _DECADES) if meaning.difference else _within(values)
    elif meaning.unit == "length":
        low, high = grid.bounds
        reach = 2 * float(distances(grid, low[None], (low + high) / 2)[0]) if meaning.in_km else grid.diagonal
        stops = logarithmic(reach / 2, _DECADES - 1)
    elif meaning.unit == "fraction":
        stops = logarithmic(1, _DECADES)
    elif meaning.steps:
        stops = [step + (meaning.steps == "count") for step in range(given.type.steps or 0)]
    elif slot.is_whole:
        stops = sorted({round(stop) for stop in logarithmic(_LARGEST_COUNT, _DECADES + 1)})
    return [stop for stop in stops if _is_allowed(slot, stop)]


def _within(values: Array) -> list[float]:
    """Even steps over the range, and quantiles, since most of a density's range holds few of its samples."""
    low, high = float(values.min()), float(values.max())
    shares = np.linspace(0, 1, _EVEN_STOPS + 1)
    places = np.union1d(low + shares * (high - low), np.quantile(values, shares))
    # No more digits than tell a stop from its neighbours.
    gaps = np.maximum(np.gradient(places), 1e-6 * (high - low)) if high > low else []
    stops = {round(float(place), -int(np.floor(np.log10(gap)))) + 0.0 for place, gap in zip(places, gaps, strict=False)}
    return sorted(stop for stop in stops if low <= stop <= high)


def _sampled_values(given: Node, results: Executor, step: int) -> Array:
    """The extremes and a spread of the values of the last field up to that node; none if it is read in blocks."""
    node = [earlier for earlier in given.lineage() if issubclass(earlier.type.data, Field)][-1]
    if node.type.blocks:
        return np.empty(0)
    field = results.at(node, min(step, (node.type.steps or 1) - 1))
    values = field.values if isinstance(field, ScalarField) else field.magnitudes()
    some = np.append(values[:: len(values) // _MOST_SAMPLES + 1], [np.fmin.reduce(values), np.fmax.reduce(values)])
    return np.asarray(some[np.isfinite(some)], np.float64)


def _is_allowed(slot: Slot, stop: float) -> bool:
    value = {"numbers": [stop], "range": [stop, stop + abs(stop) + 1]}.get(slot.meaning.form, stop)
    try:
        slot.operation.Parameters.standard(slot.parameter, value)
    except ValidationError:
        return False
    return True
