"""How the layers of one pane lie over each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topopilot.data.color_scale import USUAL_COLORMAP, ColorScale
from topopilot.data.colors import TABLE_SIZE, Color, color_table, is_diverging, lightness
from topopilot.data.contours import levels_text
from topopilot.data.scene import (
    Arrows,
    Filling,
    Heatmap,
    Layer,
    LegendEntry,
    LevelSets,
    Lines,
    Primitive,
    Regions,
    Volume,
)
from topopilot.kernels.arrays import Array

_BLACK, _WHITE = (0.08, 0.08, 0.1), (1.0, 1.0, 1.0)
_COLORS_SAMPLED = 2000
_REGIONS_OVER_FIELD = 0.55
_MOST_NAMED_LEVELS = 4
_PLAIN = ("linear", False, None, None)


def stacked(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """The layers in the order of drawing: opaque fields, fields that show through, regions, and then all others.

    A backdrop is added if nothing fills the pane. What lies over a field, and has no look of the user's, is adapted.
    With no field, a few level surfaces get a colour and a line of the legend each, in place of a colour bar.
    """
    if not any(map(_fillings, layers)):
        layers = [*[layer.backdrop for layer in layers if layer.backdrop][:1], *layers]
    ordered = sorted(layers, key=_height)
    fields = [field for layer in ordered for field in _fillings(layer) if not isinstance(field, Regions)]
    if fields:
        return tuple(_over(layer, fields[0]) for layer in ordered)
    levels = np.unique(np.concatenate([[], *(sets.values for layer in ordered for sets in _automatic_surfaces(layer))]))
    return tuple(_named(layer, levels) if len(levels) <= _MOST_NAMED_LEVELS else layer for layer in ordered)


def _automatic_surfaces(layer: Layer) -> list[LevelSets]:
    surfaces = [p for p in layer.primitives if isinstance(p, LevelSets) and p.cells.shape[1] == 3]
    return [p for p in surfaces if p.colors_are_automatic and p.scale and _settings(p.scale) == _PLAIN]


def _named(layer: Layer, levels: Array) -> Layer:
    """With its surfaces taken apart by level. `levels` are those of the whole pane."""
    primitives, legend = list(layer.primitives), list(layer.legend)
    for sets in _automatic_surfaces(layer):
        assert sets.scale
        primitives.remove(sets)
        for level, color in zip(levels.tolist(), _level_colors(str(sets.scale.colormap), levels), strict=True):
            if (own := sets.values == level).any():
                cells = (np.cumsum(own) - 1)[sets.cells[own[sets.cells[:, 0]]]]
                entry = LegendEntry(levels_text(sets.scale.title, [level]), tuple(color.tolist()), "patch")
                primitives.append(LevelSets(sets.points[own], cells, sets.values[own], None, entry.color, sets.opacity))
                legend.append(entry)
    return replace(layer, primitives=tuple(primitives), legend=tuple(legend))


def _level_colors(colormap: str, levels: Array) -> Array:
    """Spread over the colormap, short of its ends, which are often too dark or too pale for one of the themes."""
    if is_diverging(colormap):
        shares = 0.5 + np.sign(levels) * (0.2 + 0.25 * np.abs(levels) / (np.abs(levels).max(initial=0) or 1))
    else:
        shares = np.linspace(0.27, 0.94, len(levels)) if len(levels) > 1 else np.full(len(levels), 0.55)
    return np.asarray(color_table(colormap)[(shares * TABLE_SIZE).astype(int)])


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
    if not (isinstance(primitive, Lines | LevelSets | Arrows) and primitive.colors_are_automatic):
        return primitive
    if isinstance(field, Volume) or not primitive.scale:
        return primitive
    # A scale like the field's own would leave the lines unseen on it, and a plain one was never asked for.
    has_own_colormap = primitive.scale.colormap not in (USUAL_COLORMAP, field.scale.colormap)
    if has_own_colormap or _settings(primitive.scale) not in (_PLAIN, _settings(field.scale)):
        return primitive
    color = _contrasting_color(field)
    if isinstance(primitive, Lines):
        return replace(primitive, scale=None, values=None, colors=np.tile(color, (len(primitive.segments), 1)))
    return replace(primitive, scale=None, color=color)


def _settings(scale: ColorScale) -> tuple[object, ...]:
    """What the user can set besides the colormap. A centre of zero comes with a diverging colormap."""
    return scale.kind, scale.fixed and (scale.low, scale.high), scale.center or None, scale.label


def _contrasting_color(field: Heatmap) -> Color:
    """White if the field is dark for the most part, and else black."""
    values = field.values[:: len(field.values) // _COLORS_SAMPLED + 1]
    shades = lightness(field.scale.colors(values[~np.isnan(values)]))
    return _WHITE if np.count_nonzero(shades < 0.5) * field.opacity > len(shades) / 2 else _BLACK
