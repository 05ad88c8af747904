"""Which panes share a colour bar, and where it stands beside them."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from topopilot.data.color_scale import ColorScale
from topopilot.render.plot.cells import Cell, box_around, in_figure
from topopilot.render.plot.color_bar import WIDEST_WITH_UPRIGHT_BAR, color_bar, label_bar

# In ems.
GAP, THICKNESS, SHORTEST, LONGEST = 1.0, 0.85, 7, 34


def bar_groups(cells: Sequence[Cell]) -> list[tuple[ColorScale, list[Cell]]]:
    """Panes that stand in a block share one bar for a scale. The bars of fewer panes come first."""

    def is_block(some: list[Cell]) -> bool:
        rows, columns = [cell.row for cell in some], [cell.column for cell in some]
        inside = (min(rows) <= cell.row <= max(rows) and min(columns) <= cell.column <= max(columns) for cell in cells)
        return sum(inside) == len(some)

    groups = []
    for scale in dict.fromkeys(scale for cell in cells for scale in cell.plot.scales):
        sharing = [cell for cell in cells if scale in cell.plot.scales]
        rows = [list(row) for _, row in groupby(sharing, lambda cell: cell.row)]
        for some in [sharing] if is_block(sharing) else rows:
            groups += [(scale, some)] if is_block(some) else [(scale, [cell]) for cell in some]
    return sorted(groups, key=lambda group: len(group[1]))


class SharedBar:
    """A colour bar to the right of a block of cells, or below one that is wide."""

    def __init__(self, figure: Figure, scale: ColorScale, cells: list[Cell]) -> None:
        self._figure, self._cells, self._em = figure, cells, cells[0].plot.em
        aspect = sum(cell.aspect for cell in cells if cell.row == cells[0].row) / len({cell.row for cell in cells})
        self.is_upright, self._offset = aspect <= WIDEST_WITH_UPRIGHT_BAR, 0.0
        self._scale, self._bar = scale, self._drawn(scale)

    def _drawn(self, scale: ColorScale) -> Colorbar:
        ax = self._figure.add_axes((0, 0, 1, 1), in_layout=False)
        orientation = "vertical" if self.is_upright else "horizontal"
        return color_bar(self._figure, scale, self._em, cax=ax, orientation=orientation)

    def show(self, scale: ColorScale) -> None:
        """Show another scale in the same place."""
        if (scale, scale.exceeded) != (self._scale, self._scale.exceeded):
            self._bar.ax.remove()
            self._scale, self._bar = scale, self._drawn(scale)
            self.place()

    def reserve(self) -> None:
        """Widen the margins of the cells that it stands beside. The figure must be at 72 dots to the inch."""
        upright, cells = self.is_upright, self._cells
        side, last = "right" if upright else "bottom", max(cell.column if upright else cell.row for cell in cells)
        beside = [cell for cell in cells if (cell.column if upright else cell.row) == last]
        self._offset = max(getattr(cell.reserve.margins, side) for cell in beside) + (GAP if upright else 0.6)
        span = sum({(cell.row if upright else cell.column): cell.size[int(upright)] for cell in cells}.values())
        self.place(Bbox.from_bounds(0, 0, span, span))
        box = self._bar.ax.get_tightbbox(for_layout_only=True)
        assert box is not None
        reach = self._offset + (box.width if upright else box.height) / self._em
        for cell in beside:
            cell.reserve.margins = cell.reserve.margins._replace(**{side: reach})

    def place(self, panes: Bbox | None = None) -> None:
        """Put it beside its cells' axes, or beside another box of the display."""
        pixels = self._figure.dpi / 72
        em, panes = self._em * pixels, panes or box_around(self._cells)
        span = panes.height if self.is_upright else panes.width
        is_flush = self.is_upright and not self._cells[0].plot.turns
        length = np.clip(span if is_flush else 0.65 * span, SHORTEST * em, LONGEST * em)
        if self.is_upright:
            box = (panes.x1 + self._offset * em, panes.y0 + (span - length) / 2), (THICKNESS * em, length)
        else:
            box = (panes.x0 + (span - length) / 2, panes.y0 - (self._offset + THICKNESS) * em), (length, THICKNESS * em)
        self._bar.ax.set_position(in_figure(self._figure, *box))
        label_bar(self._bar, self._scale, (max(span, length) + 2 * em) / pixels)
