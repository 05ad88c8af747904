"""A matplotlib figure with a scene's panes, titles, legends and colour bars in their places.

matplotlib's constrained layout finds the margins. What is added here is that the page, or the part of it in use,
shrinks to what panes of fixed proportions need, and that legends and colour bars keep close to their panes.
Lengths are in points.
"""

from collections.abc import Sequence
from math import ceil
from string import ascii_lowercase

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

from topopilot.data.figure import Scene
from topopilot.data.scene import Balls
from topopilot.kernels.arrays import Array
from topopilot.render.plot.cells import Cell, Reserve, box_around, in_figure
from topopilot.render.plot.flat import FlatPlot
from topopilot.render.plot.legend import ROW_HEIGHT, add_legend, legend_shape
from topopilot.render.plot.paper import MM, Paper
from topopilot.render.plot.plot import Plot
from topopilot.render.plot.shared_bars import SharedBar, bar_groups
from topopilot.render.plot.style import LARGE, TINY
from topopilot.render.plot.text import Wording, text_width, write
from topopilot.render.theme import Theme

PAD = 0.6  # ems
_NARROWEST_PAGE = 60 * MM
_MOST_ROUNDS = 4


class Layout:
    """It is laid out at 72 dots to the inch, where a pixel is a point. `fits` says whether the panes found room."""

    def __init__(self, scene: Scene, plots: Sequence[Plot], theme: Theme, columns: int, paper: Paper) -> None:
        self._scene, self._paper, self._em = scene, paper, scene.font_size
        self.figure = Figure(tuple(np.divide(paper.most, 72)), dpi=72, facecolor=theme.background)
        self.canvas = FigureCanvasAgg(self.figure)
        rows = max(1, ceil(len(plots) / columns))
        own = [plot.fitted_aspect if None in paper.size else plot.aspect for plot in plots] or [1]
        aspects = np.reshape([*own, *[np.nan] * (rows * columns - len(own))], (rows, columns))
        # Panes in a row are equally high, unless one is so wide that the others would shrink to nothing beside it.
        self._widths = np.nanmax(aspects, axis=0).clip(0.3 * (len(plots) > 1), 2.2)
        self._heights = np.nanmax(self._widths / aspects, axis=1).clip(max=1 if rows == 1 < columns else 1.4)
        grid = self.figure.add_gridspec(rows, columns, width_ratios=self._widths, height_ratios=self._heights)
        self._cells = []
        for number, plot in enumerate(plots):
            place = divmod(number, columns)
            plot.attach(self.figure.add_subplot(grid[place]), self._em)
            self._cells.append(Cell(plot, *place, aspects[place], Reserve(plot)))
        self._heading = self.figure.text(0.5, 1, "", size=LARGE * self._em, ha="center", va="top")
        self._footnote = self.figure.text(0, 0, "", size=TINY * self._em, va="bottom", color=theme.frame)
        self._bars = [SharedBar(self.figure, scale, cells) for scale, cells in bar_groups(self._cells)]
        self._legends: list[Legend] = []
        # Legends that count points may differ at the next step, so those are never shared.
        self._shares_legend = _have_one_legend(plots) and not any(map(self._may_gain_legend, plots))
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
        for bar, (scale, _) in zip(self._bars, bar_groups(self._cells), strict=True):
            bar.show(scale)
        self._place_legends()

    def has_room_for(self, plots: Sequence[Plot]) -> bool:
        """Whether these plots' legends take the rows that were left for those before."""
        if self._shares_legend:
            return _have_one_legend(plots) and plots[0].legend == self._cells[0].plot.legend
        cells = zip(self._cells, plots, strict=True)
        return all(self._legend_rows(plot, cell.legend_room) == cell.legend_rows for cell, plot in cells)

    def suits_the_cameras(self) -> bool:
        """Whether the numbers on the upright axes are still as long as those that it was laid out for."""
        return self._longest_ticks() == self._tick_lengths

    def widen(self, inches: Array) -> None:
        """Put all that is on the page in the middle of a larger one."""
        boxes = [cell.plot.ax.bbox.frozen() for cell in self._cells]
        shift = (inches - self.figure.get_size_inches()) * 72 / 2
        self.figure.set_size_inches(*inches)
        self._write_page_texts()
        self._place_panes([Bbox(box.get_points() + shift) for box in boxes])

    def _longest_ticks(self) -> list[int]:
        axes = (cell.plot.ax.yaxis for cell in self._cells if isinstance(cell.plot, FlatPlot) and cell.plot.ax.axison)
        labels = (axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs())) for axis in axes)
        return [max(map(len, own), default=0) for own in labels]

    def _lay_out(self) -> None:
        """Texts wrap to the panes' sizes, which depend on the texts, so this takes a few rounds to settle."""
        em, shape = self._em, np.array([len(self._widths), len(self._heights)])
        engine = ConstrainedLayoutEngine(w_pad=PAD * em / 72, h_pad=PAD * em / 72, wspace=0, hspace=0)
        ratios, most = np.array([self._widths.sum(), self._heights.sum()]), np.array(self._paper.most)
        # On a page of a given size, a 3D pane takes all the room there is, for its camera to move in.
        spreads = None not in self._paper.size and any(cell.plot.turns for cell in self._cells)
        units = np.maximum(most - (7 * em, 5 * em) * shape, most / 4) / ratios
        for turn in range(_MOST_ROUNDS):
            margins = self._used - units * ratios
            wanted = units if spreads else np.full(2, ((most - margins) / ratios).min())
            self._used = margins + wanted * ratios if turn else most
            for cell in self._cells:
                cell.fit(wanted * (self._widths[cell.column], self._heights[cell.row]))
            width, height = self._paper.size
            self.figure.set_size_inches(
                (width or max(self._used[0], _NARROWEST_PAGE)) / 72, (height or self._used[1]) / 72
            )
            engine.set(rect=self._reserve_margins())
            if not self._cells or not self._execute(engine):
                break
            units = self._cells[0].plot.size / (self._widths[0], self._heights[0])
            if turn and (spreads or ((units - units.min()) * ratios).max() < em):
                break
        self._place_panes([cell.plot.ax.bbox.frozen() for cell in self._cells])

    def _execute(self, engine: ConstrainedLayoutEngine) -> bool:
        """matplotlib leaves the axes where they are if their labels leave no room for them."""
        before = self._cells[0].plot.ax.get_position().extents
        engine.execute(self.figure)
        self.fits = not np.array_equal(self._cells[0].plot.ax.get_position().extents, before)
        return self.fits

    def _reserve_margins(self) -> tuple[float, float, float, float]:
        """Gives the part of the page that is left for the panes, as its left, bottom, width and height."""
        em, page = self._em, np.array(self.figure.bbox.size)
        for cell in self._cells:
            plot, ax = cell.plot, cell.plot.ax
            ax.set_position(in_figure(self.figure, (0, 0), cell.size))
            ax.set_in_layout(True)
            self._write_labels(cell)
            labels = ax.xaxis.get_tightbbox() if ax.axison else None
            cell.below = max(plot.margins.bottom, (ax.bbox.y0 - labels.y0) / em if labels else 0)
        for cell in self._cells:
            plot = cell.plot
            is_alone = self._has_the_row_to_itself(cell)
            share = self._used[0] * self._widths[cell.column] / self._widths.sum()
            room = min(page[0], max(2 * share, _NARROWEST_PAGE)) if is_alone else share
            room = page[0] if self._shares_legend else room
            cell.legend_room = room / em - 2 * PAD
            is_left_out = self._shares_legend and cell.row < self._cells[-1].row
            cell.legend_rows = 0 if is_left_out else self._legend_rows(plot, cell.legend_room)
            legend = cell.legend_rows and 0.35 + ROW_HEIGHT * cell.legend_rows
            below = max(other.below for other in self._cells if other.row == cell.row) if legend else cell.below
            cell.reserve.margins = plot.margins._replace(bottom=below + legend)
        for bar in self._bars:
            bar.reserve()
        above, below = self._write_page_texts()
        box: Bbox = in_figure(self.figure, (page - self._used) / 2 + (0, below), self._used - (0, above + below))
        left, bottom, width, height = box.bounds
        return left, bottom, width, height

    def _has_the_row_to_itself(self, cell: Cell) -> bool:
        """Whether its legend may run on under the other panes of its row."""
        others = [other.plot for other in self._cells if other.row == cell.row and other is not cell]
        is_taken = any(plot.legend or self._may_gain_legend(plot) for plot in others)
        return not others or not (is_taken or any(not bar.is_upright for bar in self._bars))

    def _may_gain_legend(self, plot: Plot) -> bool:
        has_points = any(isinstance(primitive, Balls) for primitive in plot.panel.primitives)
        return plot.panel.legend and has_points and bool(self._scene.caption)

    def _legend_rows(self, plot: Plot, room: float) -> int:
        """A step with no points keeps a row free for those of the next."""
        return max(legend_shape(plot.legend, room)[0], self._may_gain_legend(plot))

    def _place_panes(self, boxes: list[Bbox]) -> None:
        for cell, box in zip(self._cells, boxes, strict=True):
            cell.fit(np.array(box.size))
            cell.plot.ax.set_position(in_figure(self.figure, box.min + (box.size - cell.size) / 2, cell.size))
        for bar in self._bars:
            bar.place()
        self._place_legends()

    def _place_legends(self) -> None:
        while self._legends:
            self._legends.pop().remove()
        em, page = self._em * self.figure.dpi / 72, self.figure.bbox
        for cells in [self._cells] if self._shares_legend else [[cell] for cell in self._cells]:
            if (last := cells[-1]).plot.legend and last.legend_rows:
                legend = add_legend(self.figure, last.plot, last.legend_room, last.legend_rows, loc="upper center")
                reach = min(legend.get_window_extent().width / 2 + PAD * em, page.width / 2)
                middle = np.clip(box_around(cells).intervalx.mean(), reach, page.width - reach)
                is_wide = self._shares_legend or 2 * reach > last.plot.room.width + 6 * em
                above = [cell for cell in self._cells if cell is last or (is_wide and cell.row == last.row)]
                top = min(cell.plot.ax.bbox.y0 - (cell.below + 0.5) * em for cell in above)
                legend.set_bbox_to_anchor((middle / page.width, top / page.height))
                self._legends.append(legend)

    def _write_labels(self, cell: Cell) -> None:
        em, plot, ax, (width, height) = self._em, cell.plot, cell.plot.ax, cell.size
        write(ax.xaxis.label, plot.axis_labels[0], width + 4 * em)
        write(ax.yaxis.label, plot.axis_labels[1], height + 3 * em)
        pad, indent = (0.6 + max(other.plot.margins.top for other in self._cells if other.row == cell.row)) * em, 0.0
        title = ax.set_title("", pad=pad)
        if self._scene.letters:
            rounds, number = divmod(self._cells.index(cell), len(ascii_lowercase))
            letter = f"({ascii_lowercase[number] * (rounds + 1)})"
            ax.set_title(letter, loc="left", weight="bold", size=LARGE * em, pad=pad)
            indent = (LARGE * text_width(letter) + 0.6) * em
            shift = ScaledTranslation(indent / 72, 0, self.figure.dpi_scale_trans)
            title.set(x=0, ha="left", transform=title.get_transform() + shift)
        least = _NARROWEST_PAGE - 7 * em if len(self._widths) == 1 else 9 * em
        write(title, plot.title, max(width, least) - indent + (0 if indent else 2 * PAD * em))

    def _write_page_texts(self) -> tuple[float, float]:
        """Gives the room that they take above the panes, and below."""
        pad, page = PAD * self._em, self.figure.get_size_inches() * 72
        margin = ((page[1] - self._used[1]) / 2 + pad) / page[1]
        write(self._heading, Wording.of(self._scene.title, self._scene.caption), page[0] - 2 * pad).set_y(1 - margin)
        write(self._footnote, Wording(self._scene.footnote), page[0] - 2 * pad, most_lines=12)
        self._footnote.set_position((pad / page[0], margin))
        return _height_of(self._heading), _height_of(self._footnote)


def _have_one_legend(plots: Sequence[Plot]) -> bool:
    return len(plots) > 1 and bool(plots[0].legend) and all(plot.legend == plots[0].legend for plot in plots)


def _height_of(text: Text) -> float:
    lines = len(text.get_text().splitlines())
    return lines and (1.25 * lines + 0.35) * text.get_fontproperties().get_size()
