"""The colour scales, opacities and chart ranges that the panes of one picture have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from topopilot.data.colors import is_diverging
from topopilot.data.opacity import opacity_curve
from topopilot.data.scene import Arrows, DiagonalChart, Heatmap, Layer, LevelSets, Primitive, TreeChart, Volume
from topopilot.data.units import conversion

Colored = Heatmap | Volume | LevelSets | Arrows
Chart = DiagonalChart | TreeChart
Scaled = Colored | Chart


def on_common_scales(units: Mapping[Layer, str]) -> dict[Layer, Layer]:
    """Each layer as it is drawn beside the others, given the units of each one's values.

    All that shows one quantity, by name and units, has one range. A diverging colormap is then centred on zero if the
    range holds both signs.
    """
    groups: dict[tuple[bool, str], dict[str, list[Scaled]]] = {}
    for layer, own in units.items():
        for primitive in layer.primitives:
            if isinstance(primitive, Scaled):
                name = _title(primitive).removesuffix(f" ({own})")
                by_units = groups.setdefault((isinstance(primitive, Chart), name), {})
                same = next((other for other in by_units if conversion(own, other) == (1, 0)), own)
                by_units.setdefault(same, []).append(primitive)
    drawn: dict[Primitive, Primitive] = {}
    for group in (group for by_units in groups.values() for group in by_units.values()):
        drawn.update(zip(group, _together(group), strict=True))
    return {layer: replace(layer, primitives=tuple(drawn.get(p, p) for p in layer.primitives)) for layer in units}


def _title(primitive: Scaled) -> str:
    return primitive.y_title if isinstance(primitive, Chart) else primitive.scale.title


def _range(primitive: Scaled) -> tuple[float, float]:
    ends = primitive if isinstance(primitive, Chart) else primitive.scale
    return ends.low, ends.high


def _together(group: Sequence[Scaled]) -> list[Scaled]:
    lows, highs = zip(*map(_range, group), strict=True)
    spanning = [_spanning(primitive, min(lows), max(highs)) for primitive in group]
    samples = {p: p.sample for p in group if isinstance(p, Volume) and p.sample is not None and len(p.sample)}
    if len({volume.opacity for volume in samples}) < 2:
        return spanning
    opacity = opacity_curve(np.concatenate(list(samples.values())), list(map(_range, samples)))
    return [replace(p, opacity=opacity) if isinstance(p, Volume) and p.sample is not None else p for p in spanning]


def _spanning(primitive: Scaled, low: float, high: float) -> Scaled:
    """The same object if nothing changes, as the renderer then keeps what it has made of it."""
    if isinstance(primitive, Chart):
        return replace(primitive, low=low, high=high)
    if low < 0 < high and is_diverging(primitive.scale.colormap):
        low, high = min(low, -high), max(high, -low)
    if (low, high) == _range(primitive):
        return primitive
    return replace(primitive, scale=replace(primitive.scale, low=low, high=high))
