"""The colour scales, opacities and chart ranges that the panes of one picture have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from topopilot.data.color_scale import ColorScale
from topopilot.data.colors import is_diverging
from topopilot.data.opacity import automatic_opacity
from topopilot.data.scene import (
    Balls,
    BarChart,
    Colored,
    DiagonalChart,
    Layer,
    Lines,
    Primitive,
    Regions,
    TreeChart,
    Volume,
)
from topopilot.data.units import conversion

_RangeChart = DiagonalChart | TreeChart


def on_common_scales(units: Mapping[Layer, str]) -> dict[Layer, Layer]:
    """Each layer as it is drawn beside the others, given the units of each one's values.

    All that shows one quantity, by name and units, on one kind of scale has one range, unless the user fixed its own.
    The range is then made even about the scale's centre, which for a diverging colormap over both signs is zero.
    """
    groups: dict[tuple[object, ...], dict[str, list[Primitive]]] = {}
    for layer, own in units.items():
        for primitive in (*layer.primitives, *(layer.backdrop.primitives if layer.backdrop else ())):
            if quantity := _quantity(primitive):
                # A backdrop may not be drawn at all, so it widens no range but another backdrop's.
                title, sort = quantity[0], (quantity[1], primitive in layer.primitives)
                by_units = groups.setdefault((title.removesuffix(f" ({own})"), sort), {})
                same = next((other for other in by_units if conversion(own, other) == (1, 0)), own)
                by_units.setdefault(same, []).append(primitive)
    drawn: dict[Primitive, Primitive] = {}
    for group in (group for by_units in groups.values() for group in by_units.values()):
        drawn.update(_charts_together(group) or _bars_together(group) or _colored_together(group))

    def redrawn(layer: Layer) -> Layer:
        primitives = tuple(drawn.get(primitive, primitive) for primitive in layer.primitives)
        return replace(layer, primitives=primitives, backdrop=layer.backdrop and redrawn(layer.backdrop))

    return {layer: redrawn(layer) for layer in units}


def _quantity(primitive: Primitive) -> tuple[str, object] | None:
    """The title of what it shows, and what else must agree for a range to be shared."""
    if isinstance(primitive, _RangeChart):
        return primitive.y_title, "chart"
    if isinstance(primitive, BarChart):
        return primitive.x_title, "bars"
    if isinstance(primitive, Colored) and (scale := primitive.scale):
        return scale.title, (scale.kind, scale.fixed and (scale.low, scale.high))
    return None


def _charts_together(group: Sequence[Primitive]) -> dict[Primitive, Primitive]:
    charts = [chart for chart in group if isinstance(chart, _RangeChart)]
    return {c: replace(c, low=min(o.low for o in charts), high=max(o.high for o in charts)) for c in charts}


def _bars_together(group: Sequence[Primitive]) -> dict[Primitive, Primitive]:
    charts = [chart for chart in group if isinstance(chart, BarChart)]
    return {chart: replace(chart, top=max(other.top for other in charts)) for chart in charts}


def _colored_together(group: Sequence[Primitive]) -> dict[Primitive, Primitive]:
    scales = {p: p.scale for p in group if isinstance(p, Colored) and p.scale}
    low, high = min(scale.low for scale in scales.values()), max(scale.high for scale in scales.values())
    below, above = (any(scale.exceeded[end] for scale in scales.values()) for end in (0, 1))
    common = {p: _centered(replace(s, low=low, high=high, exceeded=(below, above))) for p, s in scales.items()}
    drawn: dict[Primitive, Primitive] = {primitive: _rescaled(primitive, scale) for primitive, scale in common.items()}
    samples = {p: p.sample for p in scales if isinstance(p, Volume) and p.sample is not None and len(p.sample)}
    if len({volume.opacity for volume in samples}) > 1:
        ranges = [(volume.scale.low, volume.scale.high) for volume in samples]
        opacity = automatic_opacity(common[next(iter(samples))], np.concatenate(list(samples.values())), ranges)
        drawn |= {volume: replace(volume, scale=common[volume], opacity=opacity) for volume in samples}
    return drawn


def _centered(scale: ColorScale) -> ColorScale:
    has_both_signs = scale.low < 0 < scale.high
    diverges = (
        scale.center is None and has_both_signs and isinstance(scale.colormap, str) and is_diverging(scale.colormap)
    )
    center = 0.0 if diverges else scale.center
    if center is None or scale.fixed:
        return replace(scale, center=center)
    low, middle, high = scale.transformed(np.array([scale.low, center, scale.high]))
    reach = max(middle - low, high - middle)
    low, high = scale.untransformed(middle + np.array([-reach, reach])).tolist()
    return replace(scale, low=min(low, scale.low), high=max(high, scale.high), center=center)


def _rescaled(primitive: Colored, scale: ColorScale) -> Colored:
    """The same object if nothing changes, as the renderer then keeps what it has made of it."""
    if primitive.scale and vars(scale) == vars(primitive.scale):
        return primitive
    if isinstance(primitive, Balls | Lines | Regions) and primitive.values is not None:
        return replace(primitive, scale=scale, colors=scale.colors(primitive.values))
    return replace(primitive, scale=scale)
