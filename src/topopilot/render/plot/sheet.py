"""A matplotlib figure with a scene's panes, titles, legends and colour bars in their places.

matplotlib's constrained layout finds the margins. What is added here is that the page, or the part of it in use,
shrinks to what panes of fixed proportions need, and that legends and colour bars keep close to their panes.
Lengths are in points.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

from topopilot.data.color_scale import ColorScale
from topopilot.data.figure import Scene
from topopilot.data.scene import Balls
from topopilot.kernels.arrays import Array
from topopilot.render.plot.color_bar import color_bar, label_bar
from topopilot.render.plot.flat import FlatPlot
from topopilot.render.plot.legend import ROW_HEIGHT, add_legend, legend_shape
from topopilot.render.plot.paper import MM, Paper
from topopilot.render.plot.plot import Margins, Plot
from topopilot.render.plot.style import LARGE
from topopilot.render.plot.text import Wording, text_width, write
from topopilot.render.theme import Theme

# In ems.
PAD, BAR_GAP, BAR_THICKNESS, SHORTEST_BAR, LONGEST_BAR = 0.6, 1.0, 0.85, 7, 34
_WIDEST_WITH_UPRIGHT_BAR = 2.7
_NARROWEST_PAGE = 60 * MM
_MOST_ROUNDS = 4


class _Reserve(Artist):
    """Nothing to see. It has the layout keep margins free around its axes."""

    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self.margins, self._ax, self._em = plot.margins, plot.ax, plot.em
        self.set_clip_on(False)
        plot.ax.add_artist(self)

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        return self.margins.around(self._ax, self._em)


@dataclass
class _Cell:
    """A pane's place in the grid. `size` is that of its axes, and `below` how many ems its own labels reach down."""

    plot: Plot
    row: int
    column: int
    aspect: float
    reserve: _Reserve
    size: Array = field(default_factory=lambda: np.ones(2))
    below: float = 0
    legend_room: float = 0
    legend_rows: int = 0


@dataclass
class _Bar:
    """A colour bar `offset` ems to the right of its cells, or below them."""

    scale: ColorScale
    cells: list[_Cell]
    is_upright: bool
    drawn: Colorbar
    offset: float = 0


class Sheet:
    """It is laid out at 72 dots to the inch, where a pixel is a point. `fits` says whether the layout found room."""

    def __init__(self, scene: Scene, plots: Sequence[Plot], theme: Theme, columns: int, paper: Paper) -> None:
        self._scene, self._theme, self._paper, self._em = scene, theme, paper, scene.font_size
        self.figure = Figure(np.divide(paper.most, 72), dpi=72, facecolor=theme.background)
        self.canvas = FigureCanvasAgg(self.figure)
        self._is_cut_to_fit = None in paper.size
        rows = max(1, ceil(len(plots) / columns))
        aspects = np.full(rows * columns, np.nan)
        aspects[: len(plots)] = [plot.fitted_aspect if self._is_cut_to_fit else plot.aspect for plot in plots] or 1
        aspects = aspects.reshape(rows, columns) if plots else np.ones((1, 1))
        self._widths = np.nanmax(aspects, axis=0).clip(0.3 * (len(plots) > 1), 2.2)
        self._heights = np.nanmax(self._widths / aspects, axis=1).clip(max=1 if rows == 1 < columns else 1.4)
        grid = self.figure.add_gridspec(rows, columns, width_ratios=self._widths, height_ratios=self._heights)
        self._cells = []
        for number, plot in enumerate(plots):
            place = divmod(number, columns)
            plot.attach(self.figure.add_subplot(grid[place]), self._em)
            self._cells.append(_Cell(plot, *place, aspects[place], _Reserve(plot)))
        self._heading = self.figure.text(0.5, 1, "", size=LARGE * self._em, ha="center", va="top")
        self._footnote = self.figure.text(0, 0, "", size=0.75 * self._em, va="bottom", color=theme.frame)
        self._bars, self._legends = self._color_bars(), list[Legend]()
        self._used = np.array(paper.most, float)
        self.fits = True
        self._lay_out()
        self._tick_lengths = self._longest_ticks()

    def update(self, scene: Scene, plots: Sequence[Plot]) -> None:
        """Show another scene in the same places. Its plots must have taken over the axes of those before."""
        self._scene = scene
        for cell, plot in zip(self._cells, plots, strict=True):
            cell.plot = plot
            self._write_labels(cell)
        self._write_page_texts()
        for bar, (scale, _) in zip(self._bars, self._bar_groups(), strict=True):
            if (scale, scale.exceeded) != (bar.scale, bar.scale.exceeded):
                bar.drawn.ax.remove()
                bar.scale, bar.drawn = scale, self._new_bar(scale, bar.is_upright)
                self._place_bar(bar)
        self._place_legends()

    def has_room_for(self, scene: Scene, plots: Sequence[Plot]) -> bool:
        """Whether a new layout for these would come out the same, given that their settings and scales are."""
        return all(
            self._legend_rows(plot, cell.legend_room) == cell.legend_rows
            for cell, plot in zip(self._cells, plots, strict=True)
        )

    def suits_the_cameras(self) -> bool:
        """Whether the numbers on the upright axes are still as long as those that it was laid out for."""
        return self._longest_ticks() == self._tick_lengths

    def _longest_ticks(self) -> list[int]:
        axes = (cell.plot.ax.yaxis for cell in self._cells if isinstance(cell.plot, FlatPlot) and cell.plot.ax.axison)
        return [
            max(map(len, axis.get_major_formatter().format_ticks(axis.get_majorticklocs())), default=0) for axis in axes
        ]

    def widen(self, inches: Array) -> None:
        """Put all that is on the page in the middle of a larger one."""
        boxes = [cell.plot.ax.bbox.frozen() for cell in self._cells]
        shift = (inches - self.figure.get_size_inches()) * 72 / 2
        self.figure.set_size_inches(inches)
        self._write_page_texts()
        self._place_panes([Bbox(box.get_points() + shift) for box in boxes])

    def _bar_groups(self) -> list[tuple[ColorScale, list[_Cell]]]:
        """Panes that stand in a block share one bar for a scale. The bars of fewer panes come first."""
        groups = []
        for scale in dict.fromkeys(scale for cell in self._cells for scale in cell.plot.scales):
            sharing = [cell for cell in self._cells if scale in cell.plot.scales]
            rows = [list(row) for _, row in groupby(sharing, lambda cell: cell.row)]
            for cells in [sharing] if self._is_block(sharing) else rows:
                groups += [(scale, cells)] if self._is_block(cells) else [(scale, [cell]) for cell in cells]
        return sorted(groups, key=lambda group: len(group[1]))

    def _is_block(self, cells: list[_Cell]) -> bool:
        rows, columns = [cell.row for cell in cells], [cell.column for cell in cells]
        inside = (min(rows) <= c.row <= max(rows) and min(columns) <= c.column <= max(columns) for c in self._cells)
        return sum(inside) == len(cells)

    def _color_bars(self) -> list[_Bar]:
        bars = []
        for scale, cells in self._bar_groups():
            aspect = sum(cell.aspect for cell in cells if cell.row == cells[0].row) / len({cell.row for cell in cells})
            is_upright = aspect <= _WIDEST_WITH_UPRIGHT_BAR
            bars.append(_Bar(scale, cells, is_upright, self._new_bar(scale, is_upright)))
        return bars

    def _new_bar(self, scale: ColorScale, is_upright: bool) -> Colorbar:
        ax = self.figure.add_axes((0, 0, 1, 1), in_layout=False)
        return color_bar(self.figure, scale, self._em, cax=ax, orientation="vertical" if is_upright else "horizontal")

    def _lay_out(self) -> None:
        """Texts wrap to the panes' sizes, which depend on the texts, so this takes a few rounds to settle."""
        em, shape = self._em, np.array([len(self._widths), len(self._heights)])
        engine = ConstrainedLayoutEngine(w_pad=PAD * em / 72, h_pad=PAD * em / 72, wspace=0, hspace=0)
        ratios, most = np.array([self._widths.sum(), self._heights.sum()]), np.array(self._paper.most)
        spread = not self._is_cut_to_fit and any(cell.plot.turns for cell in self._cells)
        free = np.maximum(most - (7 * em, 5 * em) * shape, most / 4)
        for turn in range(_MOST_ROUNDS):
            scale = (free / ratios).min()
            if turn and not spread:
                self._used = np.minimum(self._used - (free - scale * ratios), most)
            for cell in self._cells:
                room = (free / ratios if spread else scale) * np.array(
                    [self._widths[cell.column], self._heights[cell.row]]
                )
                cell.size = self._fitted(cell, room)
            page = [self._paper.size[0] or max(self._used[0], _NARROWEST_PAGE), self._paper.size[1] or self._used[1]]
            self.figure.set_size_inches(np.divide(page, 72))
            engine.set(rect=self._reserve_margins())
            if self._cells:
                self.fits = self._execute(engine)
            boxes = {(cell.row, cell.column): cell.plot.ax.bbox.size for cell in self._cells}
            free = (boxes[0, 0] / (self._widths[0], self._heights[0]) if boxes else np.ones(2)) * ratios
            if not self.fits or (turn and (spread or np.abs(free - (free / ratios).min() * ratios).max() < em)):
                break
        self._place_panes([cell.plot.ax.bbox.frozen() for cell in self._cells])

    def _place_panes(self, boxes: list[Bbox]) -> None:
        for cell, box in zip(self._cells, boxes, strict=True):
            cell.size = self._fitted(cell, box.size)
            cell.plot.ax.set_position(self._in_figure(box.min + (box.size - cell.size) / 2, cell.size))
        for bar in self._bars:
            self._place_bar(bar)
        self._place_legends()

    def _execute(self, engine: ConstrainedLayoutEngine) -> bool:
        """matplotlib leaves the axes where they are if their labels leave no room for them."""
        probe = self._cells[0].plot.ax
        probe.set_position(before := probe.get_position().translated(1e-9, 0))
        probe.set_in_layout(True)
        engine.execute(self.figure)
        return not np.array_equal(probe.get_position().extents, before.extents)

    def _fitted(self, cell: _Cell, room: Array) -> Array:
        return room if cell.plot.turns else min(room[0] / cell.aspect, room[1]) * np.array([cell.aspect, 1])

    def _in_figure(self, corner: Array, size: Array) -> Bbox:
        return Bbox([corner, corner + size]).transformed(self.figure.transFigure.inverted())

    @property
    def _scale(self) -> float:
        """Pixels to the point."""
        return self.figure.dpi / 72

    def _reserve_margins(self) -> tuple[float, float, float, float]:
        """Gives the part of the page that is left for the panes."""
        em = self._em
        for cell in self._cells:
            plot, share = cell.plot, self._used[0] * self._widths[cell.column] / self._widths.sum()
            plot.ax.set_position(self._in_figure(np.zeros(2), cell.size))
            plot.ax.set_in_layout(True)
            self._write_labels(cell)
            labels = plot.ax.xaxis.get_tightbbox() if plot.ax.axison else None
            cell.below = max(plot.margins.bottom, (plot.ax.bbox.y0 - labels.y0) / em if labels else 0)
            cell.legend_room = max(share, _NARROWEST_PAGE * (len(self._widths) == 1)) / em - 2 * PAD
            cell.legend_room = min(cell.legend_room, self.figure.bbox.width / em - 2 * PAD)
            cell.legend_rows = self._legend_rows(plot, cell.legend_room)
            legend = cell.legend_rows and 0.35 + ROW_HEIGHT * cell.legend_rows
            cell.reserve.margins = plot.margins._replace(bottom=cell.below + legend)
        for bar in self._bars:
            self._reserve_bar(bar)
        above, below = self._write_page_texts()
        page = self.figure.bbox.size
        left, bottom = (page - self._used) / 2
        return (
            left / page[0],
            (bottom + below) / page[1],
            self._used[0] / page[0],
            (self._used[1] - above - below) / page[1],
        )

    def _legend_rows(self, plot: Plot, room: float) -> int:
        """A step with no points keeps a row free for those of the next."""
        may_have_one = plot.panel.legend and any(isinstance(p, Balls) for p in plot.panel.primitives)
        return max(legend_shape(plot.legend, room)[0], bool(may_have_one and self._scene.caption))

    def _reserve_bar(self, bar: _Bar) -> None:
        side = "right" if bar.is_upright else "bottom"
        last = max(cell.column if bar.is_upright else cell.row for cell in bar.cells)
        beside = [cell for cell in bar.cells if (cell.column if bar.is_upright else cell.row) == last]
        bar.offset = max(getattr(cell.reserve.margins, side) for cell in beside) + (BAR_GAP if bar.is_upright else 0.6)
        along = {(cell.row if bar.is_upright else cell.column): cell.size[int(bar.is_upright)] for cell in bar.cells}
        self._place_bar(bar, Bbox.from_bounds(0, 0, *[sum(along.values())] * 2))
        box = bar.drawn.ax.get_tightbbox(for_layout_only=True)
        assert box is not None
        for cell in beside:
            breadth = (box.width if bar.is_upright else box.height) / self._em
            cell.reserve.margins = Margins(**cell.reserve.margins._asdict() | {side: bar.offset + breadth})

    def _place_bar(self, bar: _Bar, panes: Bbox | None = None) -> None:
        em, panes = self._em * self._scale, panes or Bbox.union([cell.plot.ax.bbox for cell in bar.cells])
        is_flush = bar.is_upright and not bar.cells[0].plot.turns
        span = panes.height if bar.is_upright else panes.width
        length = np.clip(span if is_flush else 0.65 * span, SHORTEST_BAR * em, LONGEST_BAR * em)
        if bar.is_upright:
            corner, size = (panes.x1 + bar.offset * em, panes.y0 + (span - length) / 2), (BAR_THICKNESS * em, length)
        else:
            corner = (panes.x0 + (span - length) / 2, panes.y0 - (bar.offset + BAR_THICKNESS) * em)
            size = (length, BAR_THICKNESS * em)
        bar.drawn.ax.set_position(self._in_figure(np.array(corner), np.array(size)))
        label_bar(bar.drawn, bar.scale, (max(span, length) + 2 * em) / self._scale)

    def _place_legends(self) -> None:
        for legend in self._legends:
            legend.remove()
        self._legends, em, page = [], self._em * self._scale, self.figure.bbox
        for cell in (cell for cell in self._cells if cell.plot.legend and cell.legend_rows):
            look = self._theme, self._em, cell.legend_room, cell.legend_rows
            legend, box = add_legend(self.figure, cell.plot.legend, *look, loc="upper center"), cell.plot.ax.bbox
            reach = min(legend.get_window_extent().width / 2 + PAD * em, page.width / 2)
            middle = np.clip(box.x0 + box.width / 2, reach, page.width - reach)
            legend.set_bbox_to_anchor((middle / page.width, (box.y0 - (cell.below + 0.5) * em) / page.height))
            self._legends.append(legend)

    def _write_labels(self, cell: _Cell) -> None:
        em, plot, ax, (width, height) = self._em, cell.plot, cell.plot.ax, cell.size
        write(ax.xaxis.label, plot.axis_labels[0], width + 4 * em)
        write(ax.yaxis.label, plot.axis_labels[1], height + 3 * em)
        pad, letter = (0.6 + plot.margins.top) * em, ""
        if self._scene.letters:
            letter = _letter(self._cells.index(cell))
            ax.set_title(letter, loc="left", weight="bold", size=LARGE * em, pad=pad)
        title = ax.set_title("", pad=pad)
        indent = letter and (LARGE * text_width(letter) + 0.6) * em
        if indent:
            title.set(x=0, ha="left")
            title.set_transform(title.get_transform() + ScaledTranslation(indent / 72, 0, self.figure.dpi_scale_trans))
        write(title, plot.title, width + 2 * em - (indent or 0))

    def _write_page_texts(self) -> tuple[float, float]:
        """Gives the room that they take above the panes, and below."""
        em, page = self._em, self.figure.bbox.size / self._scale
        margin, width = (page - self._used) / 2 + PAD * em, max(self._used[0], min(page[0], _NARROWEST_PAGE))
        write(self._heading, Wording.of(self._scene.title, self._scene.caption), width - 2 * PAD * em)
        write(self._footnote, Wording(self._scene.footnote), width - 2 * PAD * em, most_lines=8)
        self._heading.set_y(1 - margin[1] / page[1])
        self._footnote.set_position((((page[0] - width) / 2 + PAD * em) / page[0], margin[1] / page[1]))
        return self._height_of(self._heading), self._height_of(self._footnote)

    def _height_of(self, text: Text) -> float:
        lines = len(text.get_text().splitlines())
        return lines and (1.25 * lines + 0.35) * text.get_fontproperties().get_size()


def _letter(number: int) -> str:
    return f"({'abcdefghijklmnopqrstuvwxyz'[number % 26] * (number // 26 + 1)})"
