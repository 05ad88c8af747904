"""A scene that is kept ready, so that it can be saved, or drawn again and again as its cameras move."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from topopilot.data.figure import Scene
from topopilot.data.scene import Camera
from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array
from topopilot.render.moves import Move
from topopilot.render.picking import Picked, pick
from topopilot.render.plot.charts import ChartPlot
from topopilot.render.plot.layout import Layout
from topopilot.render.plot.paper import MM, Paper, columns_for, paper_for, screen_dpi
from topopilot.render.plot.plot import Plot
from topopilot.render.plot.plots import plot_for
from topopilot.render.plot.style import page_style
from topopilot.render.theme import theme_on

Size = tuple[int, int]

MOST_PIXELS = 100_000_000
_CLICK_SLACK = 0.5  # ems
_HARMLESS = "Glyph .* missing|constrained_layout not applied|Attempting to set identical"


class Page:
    """The live view, a video's frames and a saved file all come from here, so they agree.

    A `size` is (width, height) in pixels, or None for the scene's own. Pixels count from the top left. A primitive's
    arrays must not be edited in place.
    """

    _scene: Scene

    def __init__(self, scene: Scene) -> None:
        self.plots: list[Plot] = []
        self._layout: Layout | None = None
        self._size: Size | None = None
        self._outline: object = None
        self._filled: dict[int, tuple[Camera | None, bool]] = {}
        self._backdrop: tuple[set[int], Any] | None = None
        self.show(scene)

    def show(self, scene: Scene, steady: bool = False) -> None:
        """A `steady` scene is another step of the same series. It keeps the layout and the boxes of the one before."""
        theme, before = theme_on(scene.background), dict(enumerate(self.plots))
        plots = [plot_for(panel, theme, before.get(number), steady) for number, panel in enumerate(scene.panels)]
        outline, layout = _outline(scene, plots), self._layout
        is_alike = outline == self._outline
        if layout and is_alike and not steady:
            is_alike = _texts(scene, plots) == _texts(self._scene, self.plots) and layout.has_room_for(plots)
        self._scene, self._theme, self._outline, self._filled, self._backdrop = scene, theme, outline, {}, None
        if layout and is_alike:
            with self._styled():
                for plot, earlier in zip(plots, self.plots, strict=True):
                    plot.take_over(earlier)
                layout.update(scene, plots)
        else:
            self._layout = None
        self.plots = plots

    @property
    def cameras(self) -> tuple[Camera | None, ...]:
        """Where each pane's camera has been moved to. None stands for the view that the pane's settings give."""
        return tuple(plot.camera for plot in self.plots)

    @cameras.setter
    def cameras(self, cameras: Sequence[Camera | None]) -> None:
        if len(cameras) != len(self.plots):
            raise ValueError(f"There are {len(self.plots)} panes, but {len(cameras)} cameras.")
        for plot, camera in zip(self.plots, cameras, strict=True):
            if plot.camera != camera and not isinstance(plot, ChartPlot):
                plot.camera = camera
                if self._layout:
                    plot.aim()

    @property
    def turning(self) -> list[bool]:
        """For each pane that has a camera, whether that can turn."""
        return [plot.turns for plot in self.plots if not isinstance(plot, ChartPlot)]

    def move(self, move: Move, size: Size, linked: bool = True) -> None:
        """Move the cameras. If they are `linked`, 2D panes follow a 2D one, and 3D panes a 3D one."""
        self._laid_out(size)
        at = move.at and (move.at[0], size[1] - move.at[1])
        move, changed = replace(move, at=at, by=(move.by[0], -move.by[1])), dict[Plot, Camera | None]()
        for plot in self.plots:
            if plot not in changed and (not at or plot.room.contains(*at)) and (pose := plot.moved(move)):
                followers = [other for other in self.plots if other is plot or (linked and type(other) is type(plot))]
                changed |= {other: None if move.kind == "home" else other.camera_at(pose) for other in followers}
        self.cameras = [changed.get(plot, plot.camera) for plot in self.plots]

    def pick(self, at: tuple[float, float], size: Size) -> tuple[int, Picked] | None:
        """The pane at this pixel, and the ball or dot that is there."""
        slack = _CLICK_SLACK * self._scene.font_size * self._laid_out(size).figure.dpi / 72
        pixel = np.array([at[0], size[1] - at[1]])
        for number, plot in enumerate(self.plots):
            if plot.room.padded(slack).contains(*pixel) and (picked := pick(plot.targets(), pixel, slack)):
                return number, picked
        return None

    def locate(self, number: int, place: Sequence[float], size: Size) -> tuple[float, float] | None:
        """The pixel at which a pane shows a place such as `pick` gives, if it is in sight."""
        self._laid_out(size)
        return next(((float(x), size[1] - float(y)) for x, y in self.plots[number].locate(np.array(place))), None)

    def frame(self, size: Size | None = None, draft: bool = False) -> Array:
        """RGB bytes, indexed [row, column]. A `draft` is coarse and quick, for a moving camera."""
        return np.array(self.image(size, draft).convert("RGB"))

    def image(self, size: Size | None = None, draft: bool = False) -> Image.Image:
        """The same as an image that shares the page's memory, and so is valid only until the next is drawn."""
        layout = self._laid_out(size)
        if not draft and self._filled and not layout.suits_the_cameras():
            self._layout = None
            layout = self._laid_out(size)
        with self._styled():
            self._draw_changed(layout, self._fill(draft))
        pixels = np.asarray(layout.canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        return Image.frombuffer("RGBX", (pixels.shape[1], pixels.shape[0]), pixels, "raw", "RGBX", 0, 1)

    def save(self, file: Path | BinaryIO, kind: str, size: Size | None = None) -> None:
        """Write a "png", "pdf" or "svg" file. The same scene gives the same bytes, so none holds a date."""
        figure, scene = self._laid_out(size).figure, self._scene
        metadata = {"Subject" if kind == "pdf" else "Description": scene.description} if scene.description else {}
        figure.set_facecolor("none" if scene.background == "transparent" else self._theme.background)
        if kind == "png":
            self._save_png(file, size, metadata)
        else:
            no_date = {"CreationDate" if kind == "pdf" else "Date": None}
            with self._styled():
                self._fill(draft=False)
                figure.savefig(file, format=kind, dpi=figure.dpi, metadata=metadata | no_date)
        self._layout = None

    def _save_png(self, file: Path | BinaryIO, size: Size | None, metadata: dict[str, str]) -> None:
        """Unlike matplotlib's, it has the nearest number of pixels, and an alpha channel only if that is used."""
        figure, notes = self._laid_out(size).figure, PngInfo()
        figure.set_size_inches(*(np.rint(figure.bbox.size) + 1e-6) / figure.dpi)
        self._backdrop, self._filled = None, {}
        image = self.image(size)
        is_clear = self._scene.background == "transparent"
        for name, text in metadata.items():
            notes.add_text(name, text)
        image = Image.fromarray(np.asarray(image), "RGBA") if is_clear else image.convert("RGB")
        image.save(file, "PNG", dpi=(figure.dpi, figure.dpi), pnginfo=notes, compress_level=3)

    @contextmanager
    def _styled(self) -> Iterator[None]:
        with page_style(self._theme, self._scene.font_size), warnings.catch_warnings():
            warnings.filterwarnings("ignore", _HARMLESS)
            yield

    def _laid_out(self, size: Size | None) -> Layout:
        if self._layout is None or size != self._size:
            if size and min(size) < 1:
                raise ValueError(f"A picture can't be {size[0]}×{size[1]} pixels.")
            with self._styled():
                self._layout, self._size, self._filled, self._backdrop = self._new_layout(size), size, {}, None
        return self._layout

    def _new_layout(self, size: Size | None) -> Layout:
        """A page with a size of its own is fitted into the pixels. Any other fills them."""
        scene, columns = self._scene, columns_for(self._scene, [plot.aspect for plot in self.plots])
        if size and not scene.size_mm:
            dpi = screen_dpi(size, max(1, ceil(len(self.plots) / columns)), columns)
            points = (size[0] * 72 / dpi, size[1] * 72 / dpi)
            layout = Layout(scene, self.plots, self._theme, columns, Paper(points, points))
        else:
            layout, dpi = Layout(scene, self.plots, self._theme, columns, paper_for(scene, columns)), scene.dpi
            inches = layout.figure.get_size_inches()
            millimetres = " by ".join(f"{side * 72 / MM:.0f}" for side in inches)
            if not layout.fits:
                raise BadInput(
                    f"The labels leave no room for the panes on a page of {millimetres} mm. "
                    "Give a larger size_mm, a smaller font_size or other columns."
                )
            if size:
                dpi = float((size / inches).min())
                layout.widen(np.divide(size, dpi))
            elif inches.prod() * dpi**2 > MOST_PIXELS:
                raise BadInput(f"{millimetres} mm at {dpi} dpi is over {MOST_PIXELS:,} pixels. Give a lower dpi.")
        if size:
            layout.figure.set_size_inches(*np.add(size, 1e-6) / dpi)  # matplotlib rounds the pixels down.
        layout.figure.set_dpi(dpi)
        return layout

    def _fill(self, draft: bool) -> set[int]:
        """Gives the panes that had to be filled anew."""
        changed = set()
        for number, plot in enumerate(self.plots):
            if self._filled.get(number) not in ((plot.camera, draft), (plot.camera, False)):
                plot.fill(draft)
                self._filled[number] = plot.camera, draft and not isinstance(plot, ChartPlot)
                changed.add(number)
        return changed

    def _draw_changed(self, layout: Layout, changed: set[int]) -> None:
        """All else is kept as pixels, for as long as the same panes go on changing."""
        canvas: Any = layout.canvas
        if self._backdrop and not changed:
            return
        if self._backdrop and self._backdrop[0] == changed:
            canvas.restore_region(self._backdrop[1])
        else:
            for number in changed:
                self.plots[number].ax.set_animated(True)
            canvas.draw()
            self._backdrop = changed, canvas.copy_from_bbox(layout.figure.bbox)
        for number in sorted(changed):
            self.plots[number].ax.set_animated(False)
            layout.figure.draw_artist(self.plots[number].ax)


def _outline(scene: Scene, plots: Sequence[Plot]) -> object:
    """What a layout depends on that stays the same through a series."""
    page = vars(scene) | {"panels": None, "description": None, "caption": bool(scene.caption)}
    scales = list(dict.fromkeys(scale for plot in plots for scale in plot.scales))
    panes = [
        (type(plot), plot.aspect, plot.margins, plot.axis_labels, list(map(scales.index, plot.scales)))
        for plot in plots
    ]
    return page, panes, [vars(replace(plot.panel, layers=(), name="", camera=None)) for plot in plots]


def _texts(scene: Scene, plots: Sequence[Plot]) -> object:
    """What else it depends on: the titles, and all that numbers are written for."""
    ranges = [[(scale.low, scale.high, scale.kind, scale.caption) for scale in plot.scales] for plot in plots]
    return scene.caption, [(plot.title, plot.extent.tolist()) for plot in plots], ranges
