"""The settings of a figure and of its panes. Like an operation's parameters, they declare the words for them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
)

from topopilot.data.colors import rgb
from topopilot.data.scene import Camera
from topopilot.errors import BadParameter
from topopilot.workflow.parameters import Meaning, Parameters, faults, phrases

DARK_BACKGROUND = "#14171c"
LONGEST_TEXT = 500

NamedView = Literal["+x", "-x", "+y", "-y", "+z", "-z", "isometric"]
Projection = Literal["plate-carree", "robinson", "orthographic", "north-polar", "south-polar", "lambert"]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Millimetres = Annotated[float, Field(ge=20, le=2000)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


class PageSettings(Parameters):
    """Every setting is optional, and only those that differ from their defaults are written."""

    _contents: tuple[Any, ...] = PrivateAttr(())

    def __init__(self, contents: Any = (), /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            fault = faults(error, type(self))[0]
            raise BadParameter(fault.parameter, f"{type(self).__name__}: {fault}") from None
        self._contents = tuple(contents) if isinstance(contents, Sequence) else (contents,)

    # Keeps pydantic from calling it for a file's settings, whose faults pydantic reports with their place in the file.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @property
    def contents(self) -> tuple[Any, ...]:
        """What it was given to hold in Python: a pane's embeddings, or a figure's panes."""
        return self._contents

    @property
    def given(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        if not self.model_fields_set:  # Saving a conversation asks this of every picture in its history.
            return {}
        fields = type(self).model_fields
        return {name: value for name, value in self if value != fields[name].default}

    def changed(self, **settings: Any) -> Self:
        """A checked copy with these settings replaced, and with no contents."""
        return type(self)(**self.given | settings)

    @model_serializer(mode="wrap")
    def _without_defaults(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        given = self.given
        return {name: value for name, value in serialize(self).items() if name in given}


def _flat_limits(limits: Any) -> Any:
    """Also takes a [low, high] for each axis, in a list or by the axis's name."""
    if isinstance(limits, dict) and set(limits) <= set("xyz"):
        limits = [limits.get(axis) or (None, None) for axis in ("xyz" if "z" in limits else "xy")]
    if isinstance(limits, list | tuple) and any(isinstance(pair, list | tuple) for pair in limits):
        return [end for pair in limits for end in (pair if isinstance(pair, list | tuple) else (pair, pair))]
    return limits


def _paired_limits(limits: tuple[float | None, ...] | None) -> tuple[float | None, ...] | None:
    if limits is None:
        return None
    if len(limits) not in (4, 6):
        raise ValueError("give the two ends of x, then those of y, and in 3D those of z")
    if any(low is not None and low == high for low, high in zip(limits[::2], limits[1::2], strict=True)):
        raise ValueError("the two ends of an axis must differ")
    return limits


def _known_view(view: Any) -> Any:
    """Says what a view can be, where pydantic would list why it is none of the three."""
    if isinstance(view, str) and view not in _VIEW_WORDS:
        raise ValueError(f"it is one of {', '.join(_VIEW_WORDS)}, an [azimuth, elevation] in degrees, or a camera")
    return view


def _known_background(color: str) -> str:
    if color != "transparent":
        rgb(color)
    return color


_VIEW_WORDS = {
    "+x": phrases("+x, positive x, plus x, along x, along the x axis, right, side"),
    "-x": phrases("-x, negative x, minus x, left"),
    "+y": phrases("+y, positive y, plus y, back, behind"),
    "-y": phrases("-y, negative y, minus y, along y, along the y axis, front"),
    "+z": phrases("+z, positive z, plus z, along z, along the z axis, above, top, top down"),
    "-z": phrases("-z, negative z, minus z, below, bottom, underneath"),
    "isometric": ("isometric",),
}


class Pane(PageSettings):
    """How one pane is shown. In Python it may hold its embeddings too: `Pane([heatmap, peaks], title="Day 3")`."""

    title: Annotated[
        Text | None,
        Field(description="The text above the pane; null names what sets it apart, and an empty text hides it."),
        Meaning("label", words=phrases("title, titled, heading, pane title, panel title")),
    ] = None
    x_label: Annotated[
        Text | None,
        Field(description="The label of the horizontal axis (in 3D, of x); null gives its name and units."),
        Meaning(
            "label",
            words=phrases("x label, xlabel, x axis label, x axis title, horizontal axis label, label the x axis"),
        ),
    ] = None
    y_label: Annotated[
        Text | None,
        Field(description="The label of the vertical axis (in 3D, of y); null gives its name and units."),
        Meaning(
            "label", words=phrases("y label, ylabel, y axis label, y axis title, vertical axis label, label the y axis")
        ),
    ] = None
    z_label: Annotated[
        Text | None,
        Field(description="The label of z in a 3D pane; null gives its name and units."),
        Meaning("label", words=phrases("z label, zlabel, z axis label, z axis title, label the z axis")),
    ] = None
    limits: Annotated[
        tuple[float | None, ...] | None,
        BeforeValidator(_flat_limits),
        AfterValidator(_paired_limits),
        Field(
            description="The part on show, as [left, right, bottom, top] in the axes' units or in degrees on a map. "
            "In 3D, the ends of x, y and z that the camera closes in on. An end that is null is the data's own."
        ),
        Meaning("numbers", words=phrases("limits, axis limits, extent, map extent")),
    ] = None
    axes: Annotated[
        bool,
        Field(description="Whether there are axes, with their ticks and labels."),
        Meaning("choice", part=phrases("axes, ticks, bounding box")),
    ] = True
    legend: Annotated[
        bool,
        Field(description="Whether there are a legend and colour bars."),
        Meaning(
            "choice",
            part=phrases("legend, legends, color bar, colour bar, colorbar, colourbar, color bars, colour bars"),
        ),
    ] = True
    view: Annotated[
        NamedView | tuple[float, Latitude] | Camera | None,
        BeforeValidator(_known_view),
        Field(
            description="Where a 3D pane is seen from: the side that the camera is on (+x to -z), isometric, "
            "[azimuth, elevation] in degrees (from +x toward +y, and up toward +z), or a camera."
        ),
        Meaning(
            "view",
            words=phrases("""
                view, view from, viewed from, seen from, look from, view it from, look at it from, camera, camera angle,
                viewpoint, look
            """),
            choices={"+z": ("from above", "from the top"), "-z": ("from below",), "-y": ("from the front",)},
            slot_choices=_VIEW_WORDS,
        ),
    ] = None
    coastlines: Annotated[
        bool,
        Field(description="Whether geographic data has coastlines."),
        Meaning("choice", part=phrases("coastlines, coastline, coasts, coast lines, continents, shorelines")),
    ] = True
    graticule: Annotated[
        bool | None,
        Field(description="Whether a map has meridians and parallels; null draws them on all but plate-carree."),
        Meaning("choice", part=phrases("graticule, graticules, grid lines, gridlines, meridians and parallels")),
    ] = None
    projection: Annotated[
        Projection | None,
        Field(description="The map projection of geographic data; null keeps the data's own coordinates."),
        Meaning(
            "choice",
            words=phrases("projection, map projection, projection map"),
            choices={
                "plate-carree": phrases("plate carree, plate carrée, equirectangular"),
                "robinson": phrases("robinson"),
                "orthographic": phrases("orthographic, on a globe"),
                "north-polar": phrases("north polar, north polar stereographic"),
                "south-polar": phrases("south polar, south polar stereographic"),
                "lambert": phrases("lambert, lambert conformal, lambert conformal conic"),
            },
        ),
    ] = None
    map_center: Annotated[
        tuple[float, Latitude] | None,
        Field(description="The [longitude, latitude] that a map is centred on; null is the middle of the data."),
        Meaning("numbers", words=phrases("map center, map centre, map centered on, map centred on")),
    ] = None


class Figure(PageSettings):
    """How the page is laid out. In Python it may hold its panes too: `Figure([left, right], letters=True)`."""

    title: Annotated[
        Text | None,
        Field(description="The text above all panes; null gives the time on show, and an empty text hides it."),
        Meaning("label", words=phrases("figure title, overall title, main title, page title, suptitle")),
    ] = None
    columns: Annotated[
        int | None,
        Field(ge=1, le=20, description="How many panes stand in a row; null fits that to their shapes."),
        Meaning("number", words=phrases("columns"), counts=phrases("column, columns")),
    ] = None
    size_mm: Annotated[
        tuple[Millimetres, Millimetres | None] | None,
        Field(description="The page's [width, height] in millimetres. A height or a size of null fits the panes."),
        Meaning(
            "size",
            words=phrases("figure size, page size, size in mm"),
            choices={
                (88, None): phrases("single column, single column width, one column wide"),
                (180, None): phrases("double column, double column width, two columns wide, full page width"),
            },
        ),
    ] = None
    dpi: Annotated[
        int,
        Field(ge=30, le=2400, description="Pixels to the inch: of a PNG, and of the rasters in a PDF or an SVG."),
        Meaning("number", words=phrases("dpi, dots per inch"), counts=phrases("dpi, ppi, dots per inch")),
    ] = 300
    font_size: Annotated[
        float,
        Field(ge=3, le=72, description="The size of labels, in points. Ticks are a little smaller, titles larger."),
        Meaning("number", words=phrases("font size, fontsize, font, text size, text, lettering")),
    ] = 8
    background: Annotated[
        str,
        AfterValidator(_known_background),
        Field(description="The page's colour (name or hex), or transparent. On a dark one, the lettering is light."),
        Meaning(
            "color",
            words=phrases("background, background color, background colour, theme"),
            slot_choices={"transparent": ("transparent",), DARK_BACKGROUND: ("dark",), "white": ("light",)},
        ),
    ] = "white"
    letters: Annotated[
        bool,
        Field(description="Whether the panes are lettered (a), (b) and so on."),
        Meaning(
            "choice",
            choices={True: phrases("lettered, lettered panes, lettered panels")},
            part=phrases("letters, pane letters, panel letters, panel labels"),
        ),
    ] = False
