"""The parameters with which an embedding turns values into colours."""

from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from topopilot.data.color_scale import USUAL_COLORMAP, ColorScale, ColorStops, ScaleKind
from topopilot.data.colors import canonical_colormap, rgb
from topopilot.data.opacity import Curve
from topopilot.errors import BadParameter
from topopilot.operations.draw.value_range import ValueRange
from topopilot.workflow import parameters
from topopilot.workflow.node import Values
from topopilot.workflow.parameters import Conflict, Meaning, phrases

SCALE_PARAMETERS = ("colormap", "range", "center", "scale", "label")
_LOG_DECADES = 8  # The most that an automatic log range spans, since rounding noise near zero has no end.


def _known_color(color: str | None) -> str | None:
    if color is not None:
        rgb(color)
    return color


def _check_rising(pairs: tuple[tuple[float, Any], ...]) -> None:
    if len(pairs) < 2:
        raise ValueError("it needs at least two pairs")
    if any(later < earlier for (earlier, _), (later, _) in pairwise(pairs)) or pairs[0][0] == pairs[-1][0]:
        raise ValueError("the pairs' values must rise from each to the next")


def _colormap(given: Any, handler: ValidatorFunctionWrapHandler) -> str | ColorStops:
    try:
        colormap: str | ColorStops = handler(given)
    except ValueError:
        raise ValueError('it must be a name, or a list of [value, colour] such as [[0, "white"], [5, "red"]]') from None
    if isinstance(colormap, str):
        return canonical_colormap(colormap)
    _check_rising(colormap)
    for _, color in colormap:
        rgb(color)
    return colormap


def _transfer_function(given: Any, handler: ValidatorFunctionWrapHandler) -> float | Curve | None:
    try:
        opacity: float | Curve | None = handler(given)
    except ValueError:
        raise ValueError("it must be a number from 0 to 1, or a list of [value, such a number]") from None
    if isinstance(opacity, tuple):
        _check_rising(opacity)
    return opacity


def low_to_high(ends: tuple[float, float] | None) -> tuple[float, float] | None:
    """Check a range, for pydantic."""
    if ends and ends[0] >= ends[1]:
        raise ValueError("its low end must be below its high end")
    return ends


Share = Annotated[float, Field(ge=0, le=1)]
_OPACITY_WORDS = phrases("alpha, opaque")
_LABEL_WORDS = phrases("""
    color bar label, colour bar label, colorbar label, colourbar label,
    label the color bar, label the colour bar, label the colorbar
""")
_HALF_CLEAR = {0.5: phrases("semi transparent, semitransparent, half transparent, translucent, see through")}

Colormap = Annotated[
    str | ColorStops,
    WrapValidator(_colormap),
    Field(
        description="A colormap, such as viridis, inferno, kindlmann or coolwarm (add _r to reverse it), or a list of "
        "[value, colour]."
    ),
    Meaning(
        "colormap",
        words=phrases("""
            color map, colour map, colourmap, cmap, palette, color scheme, colour scheme, color scale, colour scale,
            color stop, colour stop
        """),
    ),
]
SolidColor = Annotated[
    str | None,
    AfterValidator(_known_color),
    Field(description="One colour (name or hex) for all of it, in place of the colormap."),
    Meaning("color", words=phrases("colour, solid color, solid colour")),
]
Opacity = Annotated[
    Share | None,
    Field(description="From 0 (clear) to 1 (opaque); null leaves it automatic."),
    Meaning("number", words=_OPACITY_WORDS, choices=_HALF_CLEAR, unit="fraction"),
]
TransferFunction = Annotated[
    Share | tuple[tuple[float, Share], ...] | None,
    WrapValidator(_transfer_function),
    Field(
        description="From 0 (clear) to 1 (opaque), or for a volume a list of [value, opacity]; null leaves it "
        "automatic. With an opacity, it can lie over another field."
    ),
    Meaning(
        "opacity",
        words=(*_OPACITY_WORDS, *phrases("transfer function, opacity function, opacity curve, opacity map")),
        choices=_HALF_CLEAR,
        unit="fraction",
    ),
]


class ColorScaleParameters(parameters.Parameters):
    """What every embedding with a colormap takes."""

    colormap: Colormap = USUAL_COLORMAP
    range: Annotated[
        tuple[float, float] | None,
        AfterValidator(low_to_high),
        Field(description="The values at the two ends of the colormap; null spans the data, over all time steps."),
        Meaning(
            "range",
            words=phrases("""
                color range, colour range, color limits, colour limits, clim, color bar range, colour bar range,
                colorbar range, colourbar range
            """),
            unit="value",
        ),
    ] = None
    center: Annotated[
        float | None,
        Field(description="The value at the middle of the colormap; null is 0 for a diverging one over both signs."),
        Meaning("number", words=phrases("centre, centered, centred, midpoint"), unit="value"),
    ] = None
    scale: Annotated[
        ScaleKind,
        Field(description="How values are spaced along the colormap. symlog is logarithmic both ways from zero."),
        Meaning(
            "choice",
            choices={
                "linear": phrases("linear scale, linear color scale, linear colour scale"),
                "log": phrases("""
                    log scale, logarithmic, logarithmic scale, log color scale, log colour scale, log colors,
                    log colours, logarithmic color scale, logarithmic colour scale
                """),
                "symlog": phrases("symlog, symlog scale, symmetric log, symmetric log scale, signed log scale"),
            },
        ),
    ] = "linear"
    label: Annotated[
        str | None,
        Field(max_length=200, description="The colour bar's text; null gives the quantity and its units."),
        Meaning("label", words=_LABEL_WORDS),
    ] = None
    opacity: Opacity = None

    @model_validator(mode="after")
    def _scale_is_possible(self) -> Self:
        stops = None if isinstance(self.colormap, str) else [value for value, _ in self.colormap]
        if self.center is not None and stops:
            raise Conflict("center", "colour stops say where each colour lies, so they take no center.")
        if self.center is not None and self.range and not self.range[0] < self.center < self.range[1]:
            raise Conflict("center", f"center {self.center:g} must lie inside the range {list(self.range)}.")
        for name, values in (("range", self.range), ("colormap", stops), ("center", [self.center])):
            if self.scale == "log" and any(value is not None and value <= 0 for value in values or ()):
                raise Conflict(name, f"a log scale needs {name} to stay above 0. A symlog scale takes any value.")
        return self

    @property
    def alpha(self) -> float:
        """The opacity where it is one number, and else 1."""
        return self.opacity if isinstance(self.opacity, float) else 1.0

    def color_scale(self, values: ValueRange) -> ColorScale:
        """The scale for a quantity with this range of values."""
        given = self.range or (None if isinstance(self.colormap, str) else (self.colormap[0][0], self.colormap[-1][0]))
        low, high = given or (values.low, values.high)
        if self.scale == "log" and not given:
            if high <= 0:
                raise BadParameter("scale", f"{values.title} has no value above 0, so it has no log scale. Try symlog.")
            low = min(max(values.least_positive, high / 10**_LOG_DECADES), high)
        exceeded = (values.low < low, values.high > high) if len(values.sample) else (False, False)
        return ColorScale(
            self.colormap, low, high, values.title, self.scale, self.center, self.label, bool(given), exceeded
        )


def overridden_by_color(values: Values) -> tuple[str, ...]:
    """Those of the values that change nothing, since one `color` is given."""
    return tuple(name for name in SCALE_PARAMETERS if name in values and values.get("color"))
