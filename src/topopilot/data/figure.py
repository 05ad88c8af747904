"""A figure at one time step, as the renderer gets it. `workflow.figure` declares and explains the settings."""

from dataclasses import dataclass

from topopilot.data.scene import Camera, Layer, Primitive


@dataclass(frozen=True, eq=False)
class Panel:
    """A pane's layers with its settings. `name` stands in for a `title` of None, and `camera` is a moved one."""

    layers: tuple[Layer, ...]
    name: str = ""
    camera: Camera | None = None
    title: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    z_label: str | None = None
    limits: tuple[float | None, ...] | None = None
    axes: bool = True
    legend: bool = True
    view: str | tuple[float, float] | Camera | None = None
    coastlines: bool = True
    graticule: bool | None = None
    projection: str | None = None
    map_center: tuple[float, float] | None = None

    @property
    def primitives(self) -> list[Primitive]:
        """Those of all its layers, in order."""
        return [primitive for layer in self.layers for primitive in layer.primitives]


@dataclass(frozen=True, eq=False)
class Scene:
    """Panels with the settings of their page.

    `caption` gives the time on show, and stands in for a `title` of None. `footnote` is printed small under the
    panels, and `description` goes into the file's metadata.
    """

    panels: tuple[Panel, ...]
    caption: str = ""
    footnote: str = ""
    description: str = ""
    title: str | None = None
    columns: int | None = None
    size_mm: tuple[float, float | None] | None = None
    dpi: int = 300
    font_size: float = 8
    background: str = "white"
    letters: bool = False
