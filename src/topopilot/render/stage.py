"""A scene that is kept ready, so that it can be drawn again and again as its cameras move."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from topopilot.data.scene import Camera, DiagonalChart, LegendEntry, Pane, Scene, TreeChart
from topopilot.kernels.arrays import Array
from topopilot.render.canvas import Canvas, Rect
from topopilot.render.chart import ChartPlot
from topopilot.render.keys import draw_color_bar, draw_legend
from topopilot.render.layout import Layout, Needs, Size, lay_out, natural_size
from topopilot.render.moves import Move, moved
from topopilot.render.picking import Picked, inside, pick_ball, pick_dot
from topopilot.render.spatial import SpatialPlot, space_of
from topopilot.render.theme import LIGHT, Theme
from topopilot.render.tree_chart import TreePlot

Plot = ChartPlot | TreePlot | SpatialPlot

TITLE_SIZE = 1.12


class Stage:
    """Only what has changed since the last frame is drawn again. A primitive's arrays must not be edited in place.

    A `steady` stage, for the steps of a series, keeps the first scene's layout and boxes for as long as later
    scenes have the same panes and colour bars.
    """

    def __init__(self, theme: Theme = LIGHT, steady: bool = False) -> None:
        self._theme, self._steady = theme, steady
        self._panes: tuple[Pane, ...] = ()
        self._plots: list[Plot] = []
        self._caption = ""
        self._plan: tuple[list[Needs], bool] = [], False
        self._page: tuple[Layout, Canvas] | None = None
        self._drawn: dict[int, tuple[Camera | None, bool]] = {}

    def show(self, scene: Scene, anew: bool = False) -> None:
        """Raises `CannotDraw` if the scene has shapes (balls, lines, level sets, arrows) and there is no OpenGL.

        With `anew`, a steady stage takes this scene for the first.
        """
        self._plots = [self._plot(number, pane, self._steady and not anew) for number, pane in enumerate(scene.panes)]
        self._panes, self._caption, self._page = scene.panes, scene.caption, None
        needs = list(map(self._needs, self._plots))
        if not self._steady:
            self._plan = needs, bool(scene.caption)
        elif anew or _outline(needs) != _outline(self._plan[0]):
            # A later step may have something to put in a legend, though this one has not.
            blank = (LegendEntry("", self._theme.background),)
            self._plan = [replace(pane, legend=pane.legend or blank) for pane in needs], bool(scene.caption)

    @property
    def cameras(self) -> tuple[Camera | None, ...]:
        """One for each pane, and None for a chart. Setting None brings a pane back to its home view."""
        return tuple(plot.camera if isinstance(plot, SpatialPlot) else None for plot in self._plots)

    @cameras.setter
    def cameras(self, cameras: Sequence[Camera | None]) -> None:
        if len(cameras) != len(self._plots):
            raise ValueError(f"There are {len(self._plots)} panes, but {len(cameras)} cameras.")
        for plot, camera in zip(self._plots, cameras, strict=True):
            if isinstance(plot, SpatialPlot):
                plot.camera = camera or plot.space.home_camera()

    @property
    def turning(self) -> tuple[bool, ...]:
        """For each pane, whether its camera can turn."""
        return tuple(plot.needs.turns for plot in self._plots)

    def move(self, move: Move, size: Size, linked: bool = True) -> dict[int, Camera | None]:
        """Gives the cameras that changed, by pane, with None for one that went home.

        If they are `linked`, the other flat panes follow a flat one, and the other solid panes a solid one.
        """
        places = self.layout(size).panes
        spatial = {number: plot for number, plot in enumerate(self._plots) if isinstance(plot, SpatialPlot)}
        changed: dict[int, Camera | None] = {}
        for number, plot in spatial.items():
            if number in changed or (move.at and not inside(np.array(move.at), places[number].room)):
                continue
            pose = None if move.kind == "home" else moved(plot.space, plot.camera, places[number].plot, move)
            for other, follower in spatial.items():
                if other == number or (linked and follower.space.flat == plot.space.flat):
                    changed[other] = pose.camera(follower.space) if pose else None
        self.cameras = [changed.get(number, camera) for number, camera in enumerate(self.cameras)]
        return changed

    def pick(self, at: tuple[float, float], size: Size) -> tuple[int, Picked] | None:
        """The pane at this pixel, and the ball or dot that is there."""
        layout, pixel = self.layout(size), np.array(at)
        for number, (pane, plot, places) in enumerate(zip(self._panes, self._plots, layout.panes, strict=True)):
            if not inside(pixel, places.room):
                continue
            if isinstance(plot, ChartPlot | TreePlot):
                picked = pick_dot(plot, places.plot, pixel, layout.em)
            else:
                view = plot.space.view(plot.camera, places.plot)
                picked = pick_ball(pane, plot.space, view, self._seen(number, layout), pixel, layout.em / 2)
            return (number, picked) if picked else None
        return None

    def locate(self, number: int, place: Sequence[float], size: Size) -> tuple[float, float] | None:
        """The pixel at which a pane shows a place such as `pick` gives, if it is in sight."""
        layout, plot = self.layout(size), self._plots[number]
        rect = layout.panes[number].plot
        if isinstance(plot, ChartPlot | TreePlot):
            pixel = plot.project(np.array(place), rect)
        else:
            pixel = plot.space.view(plot.camera, rect).project(plot.space.to_box(np.array(place)))
        return (float(pixel[0]), float(pixel[1])) if inside(pixel, self._seen(number, layout)) else None

    def _seen(self, number: int, layout: Layout) -> Rect:
        places = layout.panes[number]
        return places.room if self.turning[number] else places.plot

    @property
    def natural_size(self) -> Size:
        return natural_size(*self._plan)

    def layout(self, size: Size | None = None) -> Layout:
        """Where things are in a frame. A camera's focal point is in the middle of its `plot`, as high as its view."""
        return lay_out(*self._plan, size or self.natural_size)

    def frame(self, size: Size | None = None, draft: bool = False) -> Array:
        """RGB bytes, indexed [row, column] from the top left. A `draft` is coarse and quick, for a moving camera."""
        width, height = size or self.natural_size
        if min(width, height) < 1:
            raise ValueError(f"A picture can't be {width}×{height} pixels.")
        if self._page is None or self._page[1].rect[2:] != (width, height):
            layout = self.layout((width, height))
            self._page, self._drawn = (layout, self._annotated_page(layout, width, height)), {}
        layout, page = self._page
        for number, (plot, camera, places) in enumerate(zip(self._plots, self.cameras, layout.panes, strict=True)):
            room = places.room.within(page.rect)
            if self._drawn.get(number) in ((camera, draft), (camera, False)) or not room.width * room.height:
                continue
            canvas = Canvas(room.width, room.height, self._theme.background)
            inner = places.plot._replace(left=places.plot.left - room.left, top=places.plot.top - room.top)
            plot.draw(canvas, inner, layout.em, draft)
            page.pixels[room.slices] = canvas.pixels
            self._drawn[number] = camera, draft and camera is not None
        return np.array(Image.fromarray(page.pixels).convert("RGB"))

    def _needs(self, plot: Plot) -> Needs:
        return plot.needs if self._theme.keys else replace(plot.needs, scales=(), legend=())

    def _plot(self, number: int, pane: Pane, steady: bool) -> Plot:
        charts = [p for layer in pane.layers for p in layer.primitives if isinstance(p, DiagonalChart)]
        if charts:
            return ChartPlot(pane, charts, replace(self._theme, axes=True))  # A chart says nothing without them.
        if trees := [p for layer in pane.layers for p in layer.primitives if isinstance(p, TreeChart)]:
            return TreePlot(pane, trees[0], self._theme)
        space, plot = space_of(pane), self._plots[number] if number < len(self._plots) else None
        if not isinstance(plot, SpatialPlot) or not (
            plot.space.flat == space.flat if steady else plot.space.matches(space)
        ):
            plot = SpatialPlot(space, self._theme)
        plot.show(pane)
        return plot

    def _annotated_page(self, layout: Layout, width: int, height: int) -> Canvas:
        theme, em = self._theme, layout.em
        page = Canvas(width, height, theme.background)
        page.fitted_text(self._caption, *layout.caption.middle, TITLE_SIZE * em, theme.text, layout.caption.width)
        for needs, places in zip(map(self._needs, self._plots), layout.panes, strict=True):
            middle, title = places.plot.middle[0], places.title
            room = 2 * min(middle - title.left, title.right - middle)
            page.fitted_text(needs.title, middle, title.middle[1], TITLE_SIZE * em, theme.text, room)
            for scale, bar in zip(needs.scales, places.bars, strict=True):
                draw_color_bar(page, bar, scale, em, theme)
            draw_legend(page, places.legend, middle, needs.legend, em, theme)
        return page


def _outline(panes: list[Needs]) -> list[tuple[float, int]]:
    return [(pane.aspect, len(pane.scales)) for pane in panes]
