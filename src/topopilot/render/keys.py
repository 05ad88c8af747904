"""Colour bars and legends. Sizes are in ems."""

import numpy as np

from topopilot.data.colors import color_table, scale_mapping
from topopilot.data.scene import ColorScale, LegendEntry
from topopilot.render.axes import LABEL_GAP, Axis, draw_ruler_below, draw_ruler_beside, line_width
from topopilot.render.canvas import Canvas, Rect, shortened, text_width
from topopilot.render.theme import Theme

BAR_THICKNESS = 1.0
LYING_BAR_HEIGHT = 4.6
LEGEND_ROW_HEIGHT = 1.6
MOST_LEGEND_ROWS = 4
_LEGEND_SIZE, _SYMBOL_WIDTH, _ENTRY_GAP = 0.95, 1.5, 1.5


def standing_bar_width(scale: ColorScale) -> float:
    return BAR_THICKNESS + LABEL_GAP + _axis(scale).label_width() + 2.2


def draw_color_bar(canvas: Canvas, bar: Rect, scale: ColorScale, em: float, theme: Theme) -> None:
    """Lying, with its ruler below, if it is wider than high; or else standing, with its ruler on the right."""
    table, lying = color_table(scale.colormap), bar.width > bar.height
    length = bar.width if lying else bar.height
    places = (np.arange(length) + 0.5) / length if scale_mapping(scale.low, scale.high)[0] else np.full(length, 0.5)
    colors = np.rint(255 * table[(places * len(table)).astype(int)])
    if bar.within(canvas.rect) == bar:
        canvas.pixels[(*bar.slices, slice(3))] = colors[None] if lying else colors[::-1, None]
    canvas.outline(bar, theme.frame, line_width(em))
    if lying:
        draw_ruler_below(canvas, bar, _axis(scale), em, theme, room=bar.width + 2 * em)
    else:
        draw_ruler_beside(canvas, bar, _axis(scale), em, theme, room=bar.height + 2 * em, side=1)


def legend_rows(entries: tuple[LegendEntry, ...], width: float) -> list[list[LegendEntry]]:
    rows: list[list[LegendEntry]] = []
    for entry in entries:
        if rows and _row_width([*rows[-1], entry]) <= width:
            rows[-1].append(entry)
        else:
            rows.append([entry])
    return rows


def draw_legend(
    canvas: Canvas, rect: Rect, middle: float, entries: tuple[LegendEntry, ...], em: float, theme: Theme
) -> None:
    """In rows, centred as near to `middle` as the rectangle allows. Entries that don't fit are counted."""
    width, most = rect.width / em, max(1, round(rect.height / em / LEGEND_ROW_HEIGHT))
    rows, left_out = legend_rows(entries, width), 0
    if len(rows) > most:
        rows = legend_rows(entries, width - 6)[:most]
        left_out = len(entries) - sum(map(len, rows))
    widest = min(width, max(map(_row_width, rows), default=0) + 6 * bool(left_out)) * em
    left = min(max(middle - widest / 2, rect.left), rect.right - widest)
    for number, row in enumerate(rows):
        x, y = left, rect.top + (number + 0.5) * LEGEND_ROW_HEIGHT * em
        for entry in row:
            _draw_symbol(canvas, entry, x + 0.55 * em, y, em, theme)
            label = shortened(entry.label, _LEGEND_SIZE, width - _SYMBOL_WIDTH)
            canvas.text(label, x + _SYMBOL_WIDTH * em, y, _LEGEND_SIZE * em, theme.text, align=0)
            x += (_row_width([entry]) + _ENTRY_GAP) * em
        if left_out and row is rows[-1]:
            canvas.text(f"+ {left_out} more", x, y, _LEGEND_SIZE * em, theme.text, align=0)


def _axis(scale: ColorScale) -> Axis:
    return Axis(scale.low, scale.high, scale.title)


def _row_width(row: list[LegendEntry]) -> float:
    return sum(_SYMBOL_WIDTH + text_width(entry.label, _LEGEND_SIZE) + _ENTRY_GAP for entry in row) - _ENTRY_GAP


def _draw_symbol(canvas: Canvas, entry: LegendEntry, x: float, y: float, em: float, theme: Theme) -> None:
    if entry.symbol == "ball":
        canvas.dots([(x, y)], 0.42 * em, entry.color, theme.frame, em / 16)
        return
    width, height = {"cube": (0.72, 0.72), "line": (1.1, 0.2), "patch": (1.1, 0.76)}[entry.symbol]
    rect = Rect(round(x - width * em / 2), round(y - height * em / 2), round(width * em), max(1, round(height * em)))
    canvas.fill(rect, entry.color)
    if entry.symbol != "line" or np.abs(np.subtract(entry.color, theme.background)).max() < 0.25:
        canvas.outline(rect, theme.frame, line_width(em))
