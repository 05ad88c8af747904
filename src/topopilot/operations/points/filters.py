"""Keeps some of a result's points."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.intervals import between
from topopilot.data.kinds import kinds_called
from topopilot.data.points import CriticalPoints, Points
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.scalar.critical_points import ComputeCriticalPoints
from topopilot.workflow import parameters
from topopilot.workflow.node import DataClass, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, Question
from topopilot.workflow.types import DataType, Takes

_WHICH = Question(
    "filter",
    "Which points should I keep? Say 'with value above 50', 'with x from 0 to 10' or 'the 5 highest maxima'.",
)
_OF_SCALARS = ("above", "below", "min_persistence", "min_depth", "top")


def _bound(column: str, test: str, description: str) -> tuple[object, ...]:
    meaning = Meaning(
        "number", unit="value", difference=column != "value", condition=(column, test), implies=True, question=_WHICH
    )
    return Field(description=description), meaning


def _range(axis: str) -> tuple[object, ...]:
    on_maps = " Longitudes go from west to east." * (axis == "x")
    described = Field(description=f"The lowest and the highest {axis} to keep, in the file's coordinates.{on_maps}")
    return described, Meaning("range", unit="length", axis=axis, implies=True)


class FilterPoints(Operation):
    """Keeps the points that meet every condition given: of kind, value, persistence, depth or place, and then perhaps
    only the top few. Unlike a crop or a simplification it leaves the field alone, so it makes and moves no point.
    """

    class Parameters(parameters.Parameters):
        above: Annotated[float | None, *_bound("value", ">", "Keep the values above this.")] = None
        below: Annotated[float | None, *_bound("value", "<", "Keep the values below this.")] = None
        min_persistence: Annotated[
            float | None, *_bound("persistence", ">=", "The least persistence to keep, in the data's units.")
        ] = None
        min_depth: Annotated[
            float | None,
            *_bound("depth", ">=", "The least depth of an extremum's outermost closed contour, in the data's units."),
        ] = None
        x: Annotated[tuple[float, float] | None, *_range("x")] = None
        y: Annotated[tuple[float, float] | None, *_range("y")] = None
        z: Annotated[tuple[float, float] | None, *_range("z")] = None
        kinds: Annotated[tuple[str, ...] | None, Field(description="The kinds to keep, such as maxima.")] = None
        top: Annotated[
            int | None, Field(ge=1, description="Keep at most so many."), Meaning("number", implies=True)
        ] = None
        rank: Annotated[
            Literal["highest", "lowest", "persistence"],
            Field(description="Which come first for top."),
            Meaning(
                "choice",
                rankings={
                    "highest": ("value", False),
                    "lowest": ("value", True),
                    "persistence": ("persistence", False),
                },
                implies=True,
            ),
        ] = "highest"

        any_of = ("above", "below", "min_persistence", "min_depth", "x", "y", "z", "kinds", "top")

    params: Parameters
    takes = (Takes((Points,)),)
    gives = Points
    label = "filtered points"
    stored = False
    words = ("filter", "filtered", "point filter")
    positional = "top"

    @classmethod
    def output_data(cls, data: Sequence[DataClass]) -> DataClass:
        return data[0]

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        given = types[0].data
        assert issubclass(given, Points)
        for name in () if issubclass(given, CriticalPoints) else _OF_SCALARS:
            if values.get(name) is not None:
                raise BadParameter(name, f"{name} can't be used: {given.noun} have no value and no persistence.")
        kinds = given.kinds(types[0].grid.dimension)
        if unknown := [name for name in values.get("kinds") or () if not kinds_called([name], kinds)]:
            offered = ", ".join(kind.plural for kind in kinds)
            raise BadParameter("kinds", f"kinds can't hold {unknown[0]!r:.80}. There are: {offered}.")

    @property
    def _goes_by_persistence(self) -> bool:
        return self.params.min_persistence is not None or bool(self.params.top and self.params.rank == "persistence")

    def needs(self) -> tuple[Node, ...]:
        return (_with_saddles_paired(self.inputs[0]),) if self._goes_by_persistence else self.inputs

    def run(self, points: Points) -> Points:
        own, kept, remarks = self.params, np.ones(len(points), bool), list[str]()
        if own.kinds is not None:
            kinds = kinds_called(own.kinds, points.kinds(points.grid.dimension))
            kept &= np.isin(points.kind, [kind.name for kind in kinds])
        for axis, (places, ends) in enumerate(zip(points.positions.T, (own.x, own.y, own.z), strict=True)):
            if ends:
                kept &= between(points.grid, axis, places, ends)
        if isinstance(points, CriticalPoints):
            kept, remarks = self._by_numbers(points, kept)
        told = f"{len(points) - int(kept.sum()):,} of {len(points):,} filtered out"
        return replace(points.select(kept), remarks=(told, *remarks))

    def _by_numbers(self, points: CriticalPoints, kept: Array) -> tuple[Array, list[str]]:
        own, remarks = self.params, []
        kept &= (own.above is None or points.values > own.above) & (own.below is None or points.values < own.below)
        if self._goes_by_persistence:
            unpaired = int(np.isnan(points.persistence[kept]).sum())
            remarks += [f"{unpaired:,} of those have no persistence"] if unpaired else []
            kept &= points.persistence >= (own.min_persistence or 0)
        if own.min_depth is not None:
            if points.depth is None:
                raise BadParameter("min_depth", f"min_depth can't be used: these {points.noun} have no depth.")
            kept &= points.depth >= own.min_depth
        if own.top:
            keys = {"highest": -points.values, "lowest": points.values, "persistence": -points.persistence}[own.rank]
            ranking = np.flatnonzero(kept)[np.argsort(keys[kept], kind="stable")]
            kept[dropped := ranking[own.top :]] = False
            if len(dropped) and (ties := np.count_nonzero(keys[dropped] == keys[ranking[own.top - 1]])):
                remarks.append(f"{ties:,} of those tie with the last one kept")
        return kept, remarks


def _with_saddles_paired(found: Node) -> Node:
    """Most 3D saddles have a persistence only once saddles are paired with each other, which is costly."""
    if isinstance(found, FilterPoints):
        return found.build([_with_saddles_paired(found.inputs[0])], dict(found.params))
    if not isinstance(found, ComputeCriticalPoints) or found.params.on_contour_tree:
        return found
    has_saddles = any("saddle" in kind for kind in found.params.kinds)
    return found.build(found.inputs, dict(found.params) | {"pair_saddles": True}) if has_saddles else found


OPERATIONS = (FilterPoints,)
