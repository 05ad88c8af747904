"""The lows and highs that have a closed contour round them."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from topopilot.data.points import ClosedExtrema, CriticalPoints
from topopilot.operations.scalar.critical_points import ComputeCriticalPoints
from topopilot.operations.scalar.pairs import SCALAR
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Operation
from topopilot.workflow.parameters import Meaning, Question, phrases

_LOWS = phrases("low, lows, minimum, minima, depression, cyclone, low pressure system, low centre, low center")
_HIGHS = phrases("high, highs, maximum, maxima, anticyclone, high pressure system, high centre, high center")
_WHICH = Question(
    "which_points",
    "Closed lows, or closed highs?",
    (("closed lows", "minima inside a closed contour"), ("closed highs", "maxima inside a closed contour")),
)
_HOW_DEEP = Question(
    "depth",
    "How deep must each be? Give the least difference between its own value and its outermost closed contour, in "
    "the data's units. For sea-level pressure 2 hPa (200 Pa) is common. 0 keeps every ripple off the edge.",
)


def _closed(nouns: tuple[str, ...]) -> tuple[str, ...]:
    having = phrases("with a closed contour, with closed contours, that have a closed contour, with closed isobars")
    plurals = [noun for noun in nouns if noun.endswith(("s", "a"))]
    return *(f"closed {noun}" for noun in nouns), *(f"{noun} {what}" for noun in plurals for what in having)


class ComputeClosedExtrema(Operation):
    """Finds the closed lows or highs: the extrema inside a contour that keeps clear of the domain's edge and of missing
    data, and holds no stronger extremum. The depth is how far the outermost such contour is from the extremum's value.
    It is at most the persistence, so a least depth removes noise too, with no simplification.
    """

    class Parameters(parameters.Parameters):
        kinds: Annotated[
            tuple[Literal["minima", "maxima"], ...],
            Field(min_length=1, description="Lows (minima), highs (maxima) or both."),
            AfterValidator(lambda kinds: tuple(sorted(set(kinds), reverse=True))),
            Meaning(
                "choices",
                names={
                    "minima": _closed(_LOWS),
                    "maxima": _closed(_HIGHS),
                    ("minima", "maxima"): _closed(phrases("lows and highs, highs and lows, minima and maxima")),
                },
                everything=("minima", "maxima"),
                question=_WHICH,
            ),
        ]
        min_depth: Annotated[
            float,
            Field(ge=0, description="The least depth, in the data's units."),
            Meaning(
                "number",
                words=("minimum depth", "least depth"),
                unit="value",
                difference=True,
                condition=("depth", ">="),
                question=_HOW_DEEP,
            ),
        ]

    params: Parameters
    takes = SCALAR
    gives = ClosedExtrema
    label = "closed extrema"
    words = ("closed extremum",)
    positional = "min_depth"
    column_words = {"depth": phrases("depths, deep, contour depth, closed contour depth")}
    stored = False

    def needs(self) -> tuple[Node, ...]:
        return (ComputeCriticalPoints(*self.inputs, kinds=self.params.kinds),)

    def run(self, points: CriticalPoints) -> ClosedExtrema:
        assert points.depth is not None
        least = self.params.min_depth
        kept = (points.depth >= least) & (points.depth > 0)
        is_open = ~kept & (points.persistence >= least) & (points.persistence > 0)
        remarks = [f"each has a closed contour at least {least:g} {self.type.units}".rstrip() + " from its value"]
        if is_open.any():
            remarks.append(f"{int(is_open.sum()):,} more stand out by as much, but are open to the boundary")
        return ClosedExtrema(**vars(replace(points.select(kept), remarks=tuple(remarks))))


OPERATIONS = (ComputeClosedExtrema,)
