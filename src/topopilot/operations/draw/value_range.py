"""How a field's values are spread over all its time steps, so that a series keeps one colour range."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import Field
from topopilot.data.opacity import opacity_curve
from topopilot.kernels.arrays import Array
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.workflow.node import Node, Operation, SeriesOperation
from topopilot.workflow.types import Takes

_SAMPLE_SIZE = 2000


@dataclass(frozen=True, eq=False)
class ValueRange(Data):
    """Of a scalar field's values or another field's magnitudes. The sample is empty if all are missing."""

    noun = "spread of values"

    low: float
    high: float
    opacity: tuple[tuple[float, float], ...]
    sample: Array


def _spread(values: Array, low: float, high: float) -> ValueRange:
    if np.isnan(low):
        return ValueRange(0.0, 1.0, opacity_curve(np.array([0.0, 1.0])), np.empty(0))
    present = values[~np.isnan(values)]
    sample = present[np.random.default_rng(0).integers(len(present), size=_SAMPLE_SIZE)]
    return ValueRange(low, high, opacity_curve(values), sample.astype(np.float64))


class MeasureStep(Operation):
    """The spread of one step."""

    takes = (Takes((Field,), blocks=("read",)),)
    gives = ValueRange
    label = "value range"

    def run(self, field: Field) -> ValueRange:
        values = field.levels()
        return _spread(values, float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))


class MeasureSeries(SeriesOperation):
    """The spread of all steps together."""

    takes = (Takes((ValueRange,), series=True),)
    gives = ValueRange
    label = "value range of all steps"

    def run(self, steps: Sequence[ValueRange]) -> ValueRange:
        low, high, samples = np.nan, np.nan, [np.empty(0)]
        share = max(10, 100 * _SAMPLE_SIZE // len(steps))
        for step in steps:
            if len(step.sample):
                low, high = float(np.fmin(low, step.low)), float(np.fmax(high, step.high))
                samples.append(step.sample[:share].copy())
        return _spread(np.concatenate([*samples, [low, high]]), low, high)


def spread_of(field: Node) -> Node:
    """Simplifying keeps the range, so a new threshold needs no new pass over the series."""
    step = MeasureStep(unsimplified(field))
    return step if field.type.steps is None else MeasureSeries(step)
