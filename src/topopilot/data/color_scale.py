"""How values become colours."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from topopilot.data.colors import TABLE_SIZE, color_table, rgb, scale_places
from topopilot.kernels.arrays import Array

ColorStops = tuple[tuple[float, str], ...]
ScaleKind = Literal["linear", "log", "symlog"]

USUAL_COLORMAP = "viridis"
MISSING_COLOR = (0.6, 0.6, 0.6)
_SYMLOG_DECADES = 3
_LINEAR_DECADES = 10 / 9  # The length of each half of symlog's linear part, as in matplotlib.


@dataclass(frozen=True)
class ColorScale:
    """A colormap's name, or (value, colour) stops, spread over a range. Equal scales share one colour bar.

    Scales with the same title, which names the quantity and its units, are widened to one range in a picture, unless
    the range is `fixed`. The middle of the colormap lies at `center`, if there is one.
    """

    colormap: str | ColorStops
    low: float
    high: float
    title: str
    kind: ScaleKind = "linear"
    center: float | None = None
    label: str | None = None
    """The user's own text for the colour bar."""
    fixed: bool = False
    exceeded: tuple[bool, bool] = field(default=(False, False), compare=False)
    """Whether there are values below the range, and above it. They get the colours of its ends."""

    @property
    def caption(self) -> str:
        """The text beside the colour bar."""
        return self.title if self.label is None else self.label

    @property
    def linear_width(self) -> float:
        """How far from zero a symlog scale stays linear: a power of ten, which is matplotlib's `linthresh`."""
        reach = max(abs(self.low), abs(self.high)) or 1.0
        return float(10.0 ** (np.ceil(np.log10(reach)) - _SYMLOG_DECADES))

    def places(self, values: Array) -> Array:
        """Where the values lie along the colour bar, from 0 at `low` to 1 at `high`. Missing ones stay NaN."""
        return scale_places(self.transformed(values), *self.transformed_range)

    @property
    def transformed_range(self) -> tuple[float, float]:
        """`low` and `high`, transformed."""
        low, high = self.transformed(np.array([self.low, self.high])).tolist()
        return low, high

    def transformed(self, values: Array) -> Array:
        """The values on an axis along which the colours are evenly spaced. A log scale puts those up to 0 far below."""
        if self.kind == "linear":
            return values
        values = np.asarray(values, np.float64)
        if self.kind == "log":
            return np.asarray(np.log10(np.maximum(values, np.finfo(np.float64).smallest_subnormal)))
        widths = np.abs(values) / self.linear_width
        return np.asarray(np.sign(values) * (_LINEAR_DECADES * np.minimum(widths, 1) + np.log10(np.maximum(widths, 1))))

    def untransformed(self, along: Array) -> Array:
        """The inverse of `transformed`."""
        if self.kind != "symlog":
            return along if self.kind == "linear" else 10.0**along
        linear = np.minimum(np.abs(along), _LINEAR_DECADES)
        return np.asarray(
            np.sign(along) * self.linear_width * linear / _LINEAR_DECADES * 10 ** (np.abs(along) - linear)
        )

    def table(self) -> Array:
        """`TABLE_SIZE` RGB rows, evenly spaced along the colour bar. They take account of the centre and the stops."""
        along = np.linspace(0, 1, TABLE_SIZE)
        if not isinstance(self.colormap, str):
            stops = self.places(np.array([value for value, _ in self.colormap]))
            channels = np.array([rgb(color) for _, color in self.colormap]).T
            return np.column_stack([np.interp(along, stops, channel) for channel in channels])
        table = color_table(self.colormap)
        if self.center is None:
            return table
        middle = float(self.places(np.array([self.center]))[0])
        shares = np.interp(along, [min(0, middle - 1e-9), middle, max(1, middle + 1e-9)], [0, 0.5, 1])
        return np.asarray(table[np.rint(shares * (TABLE_SIZE - 1)).astype(int)])

    def colors(self, values: Array) -> Array:
        """An RGB row for each value, grey where it is missing."""
        places = self.places(values)
        rows = (np.nan_to_num(places).clip(0, 1) * TABLE_SIZE).astype(int)
        return np.where(np.isnan(places)[..., None], MISSING_COLOR, self.table().take(rows, axis=0, mode="clip"))
