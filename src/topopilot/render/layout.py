"""Where each pane's plot, title, colour bars and legend go. Lengths are in ems until they become a `Rect`."""

from dataclasses import dataclass

from topopilot.data.scene import ColorScale, LegendEntry
from topopilot.render.axes import Margins
from topopilot.render.keys import (
    BAR_THICKNESS,
    LEGEND_ROW_HEIGHT,
    LYING_BAR_HEIGHT,
    MOST_LEGEND_ROWS,
    legend_rows,
    standing_bar_width,
)
from topopilot.render.rect import Rect

Size = tuple[int, int]

PAGE_MARGIN, PANE_GAP, BAR_GAP = 0.7, 1.4, 0.6
TITLE_HEIGHT, CAPTION_HEIGHT = 1.7, 1.9
SHORTEST_BAR = 8.0
# Panes share the width by their aspects, kept within these.
NARROWEST, WIDEST = 0.3, 2.0
NATURAL_EM, TALLEST = 22, 1500


@dataclass(frozen=True)
class Needs:
    """What a pane asks of the page. One that `turns` takes all the room that is left, for its camera to move in."""

    aspect: float
    margins: Margins
    turns: bool
    title: str
    scales: tuple[ColorScale, ...]
    legend: tuple[LegendEntry, ...]

    @property
    def bars_lie(self) -> bool:
        return self.aspect > 3.2

    @property
    def bars_width(self) -> float:
        return BAR_GAP + sum(map(standing_bar_width, self.scales)) if self.scales and not self.bars_lie else 0.0

    @property
    def bars_height(self) -> float:
        return LYING_BAR_HEIGHT if self.scales and self.bars_lie else 0.0

    @property
    def side_width(self) -> float:
        return self.margins.left + self.margins.right + self.bars_width


@dataclass(frozen=True)
class Places:
    """`room` holds all that moves with the camera: the plot and its axes."""

    plot: Rect
    room: Rect
    title: Rect
    bars: tuple[Rect, ...]
    legend: Rect


@dataclass(frozen=True)
class Layout:
    em: float
    panes: tuple[Places, ...]
    caption: Rect


def natural_size(panes: list[Needs], captioned: bool) -> Size:
    """A size that the panes fill. Both sides are even, as video needs."""
    width, height = float(min(_ems_across(len(panes)) * NATURAL_EM, 4400)), float(TALLEST)
    narrowest = min(width, 30 * NATURAL_EM * len(panes))
    # The size of the lettering depends on the page's, so this takes a few rounds to settle.
    for _ in range(4):
        page = _Page(
            panes, captioned, width, TALLEST if len(panes) < 2 else 0.8 * TALLEST, _em(width, height, len(panes))
        )
        width, height = max(narrowest, width - page.spare_width * page.em), (page.height - page.spare_height) * page.em
    return 2 * round(width / 2), 2 * round(height / 2)


def lay_out(panes: list[Needs], captioned: bool, size: Size) -> Layout:
    return _Page(panes, captioned, *size, _em(*size, len(panes))).layout()


def _ems_across(count: int) -> int:
    return 68 + 36 * max(count - 1, 0)


def _em(width: float, height: float, count: int) -> float:
    return min(max(width / _ems_across(count), height / 56), height / 12, width / (26 * max(count, 1)))


class _Page:
    def __init__(self, panes: list[Needs], captioned: bool, width: float, height: float, em: float) -> None:
        self.panes, self.em, self.width, self.height = panes, em, width / em, height / em
        free = self.width - 2 * PAGE_MARGIN - PANE_GAP * (len(panes) - 1) - sum(pane.side_width for pane in panes)
        shares = [min(max(pane.aspect, NARROWEST), WIDEST) for pane in panes]
        widest = [max(free, 1) * share / sum(shares) for share in shares]
        self.cells = [most + pane.side_width for most, pane in zip(widest, panes, strict=True)]
        self.legends = [
            min(len(legend_rows(pane.legend, cell)), MOST_LEGEND_ROWS) * LEGEND_ROW_HEIGHT
            for pane, cell in zip(panes, self.cells, strict=True)
        ]
        self.caption = CAPTION_HEIGHT * captioned
        self.title = TITLE_HEIGHT * any(pane.title for pane in panes)
        self.above = max((pane.margins.top for pane in panes), default=0)
        below = (
            pane.margins.bottom + pane.bars_height + legend for pane, legend in zip(panes, self.legends, strict=True)
        )
        tallest = max(1, self.height - 2 * PAGE_MARGIN - self.caption - self.title - self.above - max(below, default=0))
        self.heights = [
            min(tallest, most / max(pane.aspect, NARROWEST)) for most, pane in zip(widest, panes, strict=True)
        ]
        self.spare_widths = [
            most - height * pane.aspect for most, height, pane in zip(widest, self.heights, panes, strict=True)
        ]
        self.spare_width = sum(
            max(0, most - tallest * max(pane.aspect, NARROWEST)) for most, pane in zip(widest, panes, strict=True)
        )
        self.band = max(self.heights, default=tallest)
        self.spare_height = tallest - self.band

    def layout(self) -> Layout:
        turning = any(pane.turns for pane in self.panes)
        top = PAGE_MARGIN + (0 if turning else self.spare_height / 2)
        band = self.band + (self.spare_height if turning else 0)
        places, left = [], PAGE_MARGIN
        for number, cell in enumerate(self.cells):
            places.append(self._places(number, left, top + self.caption, band))
            left += cell + PANE_GAP
        return Layout(self.em, tuple(places), self._rect(PAGE_MARGIN, top, self.width - 2 * PAGE_MARGIN, self.caption))

    def _places(self, number: int, left: float, top: float, band: float) -> Places:
        pane, cell, height = self.panes[number], self.cells[number], self.heights[number]
        margins, width, spare = pane.margins, height * pane.aspect, self.spare_widths[number] / 2
        band_top = top + self.title + self.above
        x, y = left + spare + margins.left, band_top + (band - height) / 2
        beside, over = (spare, (band - height) / 2) if pane.turns else (0, 0)
        room_left, room_right = x - margins.left - beside, x + width + margins.right + beside
        room_top, room_bottom = y - margins.top - over, y + height + margins.bottom + over
        bars = []
        if pane.bars_lie:
            pitch = width / max(len(pane.scales), 1)
            length = min(0.8 * pitch, 30)
            for count in range(len(pane.scales)):
                bars.append(
                    self._rect(x + (count + 0.5) * pitch - length / 2, room_bottom + 0.4, length, 0.9 * BAR_THICKNESS)
                )
        else:
            length = min(max(0.62 * height if pane.turns else height, SHORTEST_BAR), band)
            bar_left = room_right + BAR_GAP
            for scale in pane.scales:
                bars.append(self._rect(bar_left, y + (height - length) / 2, min(BAR_THICKNESS, length), length))
                bar_left += standing_bar_width(scale)
        return Places(
            plot=self._rect(x, y, width, height),
            room=self._rect(room_left, room_top, room_right - room_left, room_bottom - room_top),
            title=self._rect(left, room_top - self.title, cell, self.title),
            bars=tuple(bars),
            legend=self._rect(left, room_bottom + pane.bars_height, cell, self.legends[number]),
        )

    def _rect(self, left: float, top: float, width: float, height: float) -> Rect:
        x, y = round(left * self.em), round(top * self.em)
        return Rect(x, y, max(1, round((left + width) * self.em) - x), max(1, round((top + height) * self.em) - y))
