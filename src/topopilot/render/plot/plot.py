"""What the page asks of a pane, whatever is in it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from topopilot.data.color_scale import ColorScale
from topopilot.data.figure import Panel
from topopilot.data.scene import Camera, Heatmap, LegendEntry, Volume
from topopilot.kernels.arrays import Array
from topopilot.render.moves import Move
from topopilot.render.picking import Targets
from topopilot.render.plot.text import Wording
from topopilot.render.theme import Theme

NEAREST, FARTHEST = 1e-4, 5.0
"""The height of a view, as a share of the one that holds all of the data."""


class Margins(NamedTuple):
    """Ems around the axes, for what a pane draws there itself."""

    left: float = 0
    bottom: float = 0
    right: float = 0
    top: float = 0

    def around(self, ax: Axes, em: float) -> Bbox:
        """The axes' box on the display with these margins. `em` is in points."""
        return Bbox.from_extents(*ax.bbox.extents + np.multiply(self, (-1, -1, 1, 1)) * em * ax.figure.dpi / 72)


class Pose(NamedTuple):
    """A camera as shares of the data's box, so that it means the same in any pane of its kind."""

    focus: Array
    height: float
    directions: Array | None = None


class Plot(ABC):
    """Draws one panel on the axes that it is attached to. Pixels are matplotlib's, from the bottom left."""

    turns: ClassVar[bool] = False
    """Whether its camera can turn. Then it fills its cell of the page, whatever its `aspect`."""

    ax: Axes
    em: float

    def __init__(self, panel: Panel, theme: Theme) -> None:
        self.panel, self.theme, self.camera = panel, theme, panel.camera
        self._artists: list[Artist] = []

    @property
    @abstractmethod
    def aspect(self) -> float:
        """The width of its axes over their height."""

    @property
    @abstractmethod
    def extent(self) -> Array:
        """The ends of its axes when all of the data is in sight."""

    @property
    def fitted_aspect(self) -> float:
        """The aspect on a page that is cut to fit it."""
        return self.aspect

    @property
    def margins(self) -> Margins:
        return Margins()

    @property
    def size(self) -> Array:
        """The width and the height of the axes, in points."""
        return np.multiply(self.ax.bbox.size, 72 / self.ax.figure.dpi)

    @property
    def room(self) -> Bbox:
        """The axes with their margins."""
        return self.margins.around(self.ax, self.em)

    @property
    def title(self) -> Wording:
        return Wording.of(self.panel.title, self.panel.name)

    @property
    def axis_labels(self) -> tuple[Wording, Wording]:
        """Those that matplotlib's axes carry."""
        return Wording(""), Wording("")

    @property
    def scales(self) -> list[ColorScale]:
        """Those that need a colour bar."""
        scales = (scale for layer in self.panel.layers for scale in layer.scales if self.panel.legend)
        return [scale for scale in dict.fromkeys(scales) if np.isfinite([scale.low, scale.high]).all()]

    @property
    def legend(self) -> list[LegendEntry]:
        return list(dict.fromkeys(self._entries())) if self.panel.legend else []

    def radius_in_points(self, radius: float, keeps_size: bool) -> float:
        """How large a ball of this radius is drawn. A chart has no balls."""
        return 0.0

    def _entries(self) -> Iterable[LegendEntry]:
        return (entry for layer in self.panel.layers for entry in layer.legend)

    def attach(self, ax: Axes, em: float) -> None:
        """Take these axes for its own. `em` is the size of their labels, in points."""
        self.ax, self.em, self._artists = ax, em, []
        if not self.panel.axes:
            ax.set_axis_off()
        self.aim()

    def take_over(self, earlier: "Plot") -> None:
        """Take the axes of a plot of the same kind and settings, with what is on them until the next `fill`."""
        self.ax, self.em, self._artists = earlier.ax, earlier.em, earlier._artists
        self.aim()

    @abstractmethod
    def aim(self) -> None:
        """Set the axes' limits from the camera."""

    def fill(self, draft: bool = False) -> None:
        """Put the data on the axes, which must have their final size. A `draft` is coarse and quick."""
        while self._artists:
            self._artists.pop().remove()
        self._artists = [*self._contents(draft), *self._notice()]

    @abstractmethod
    def _contents(self, draft: bool) -> Iterable[Artist]: ...

    def _notice(self) -> Iterator[Artist]:
        fields = [p.values for p in self.panel.primitives if isinstance(p, Heatmap | Volume)]
        if any(np.isnan(values[:1]).all() and np.isnan(values).all() for values in fields):
            box = {"facecolor": self.theme.background, "edgecolor": "none", "alpha": 0.85}
            look: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "size": self.em,
                "bbox": box,
                "zorder": 7,
                "in_layout": False,
            }
            yield self.ax.text(0.5, 0.5, "No data: every value is missing", transform=self.ax.transAxes, **look)

    def moved(self, move: Move) -> Pose | None:
        """Where the move takes its camera, or None if it has none."""
        return None

    def camera_at(self, pose: Pose) -> Camera | None:
        """Its camera for a pose, which may be that of another pane of its kind."""
        return None

    @abstractmethod
    def targets(self) -> Iterable[Targets]:
        """What a click can pick."""

    @abstractmethod
    def locate(self, place: Array) -> Array:
        """The pixels, if any, at which a place such as a click gives is in sight."""
