"""How the layers of one pane lie over each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topopilot.data.color_scale import USUAL_COLORMAP
from topopilot.data.colors import Color, lightness
from topopilot.data.scene import Arrows, Filling, Heatmap, Layer, LevelSets, Lines, Primitive, Regions, Volume

_BLACK, _WHITE = (0.08, 0.08, 0.1), (1.0, 1.0, 1.0)
_COLORS_SAMPLED = 2000
_REGIONS_OVER_FIELD = 0.55


def stacked(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """The layers in the order of drawing: opaque fields, fields that show through, regions, and then all others.

    A backdrop is added if nothing fills the pane. What lies over a field, and has no look of the user's, is adapted.
    """
    if not any(map(_fillings, layers)):
        layers = [*[layer.backdrop for layer in layers if layer.backdrop][:1], *layers]
    ordered = sorted(layers, key=_height)
    fields = [field for layer in ordered for field in _fillings(layer) if not isinstance(field, Regions)]
    return tuple(_over(layer, fields[0]) if fields else layer for layer in ordered)


def _fillings(layer: Layer) -> list[Filling]:
    return [primitive for primitive in layer.primitives if isinstance(primitive, Filling)]


def _height(layer: Layer) -> int:
    match _fillings(layer):
        case [Heatmap(opacity=opacity) | Volume(opacity_factor=opacity), *_]:
            return 0 if opacity == 1 else 1
        case [Regions(), *_]:
            return 2
    return 3


def _over(layer: Layer, field: Heatmap | Volume) -> Layer:
    adapted = tuple(_adapted(primitive, field) for primitive in layer.primitives)
    return layer if adapted == layer.primitives else replace(layer, primitives=adapted)


def _adapted(primitive: Primitive, field: Heatmap | Volume) -> Primitive:
    if isinstance(primitive, Regions) and primitive.opacity is None:
        return replace(primitive, opacity=_REGIONS_OVER_FIELD)
    if not (isinstance(primitive, Lines | LevelSets | Arrows) and primitive.plain_over_field):
        return primitive
    has_own_colormap = primitive.scale and primitive.scale.colormap not in (USUAL_COLORMAP, field.scale.colormap)
    if isinstance(field, Volume) or has_own_colormap:
        return primitive
    color = _contrasting_color(field)
    if isinstance(primitive, Lines):
        return replace(primitive, scale=None, values=None, colors=np.tile(color, (len(primitive.segments), 1)))
    return replace(primitive, scale=None, color=color)


def _contrasting_color(field: Heatmap) -> Color:
    """White if the field is dark for the most part, and else black."""
    values = field.values[:: len(field.values) // _COLORS_SAMPLED + 1]
    shades = lightness(field.scale.colors(values[~np.isnan(values)]))
    return _WHITE if np.count_nonzero(shades < 0.5) * field.opacity > len(shades) / 2 else _BLACK
