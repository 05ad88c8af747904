"""The connected components above or below a level, and a filter for any regions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.fields import Field as FieldData
from topopilot.data.fields import ScalarField
from topopilot.data.measures import size_meaning, size_unit, total_measure
from topopilot.data.mesh import Domain, Mesh
from topopilot.data.metric import unlike_axes
from topopilot.data.regions import Components, MeasuredRegions
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.regions.measuring import components_of, is_image, reach_boundary, shape_of, span_of
from topopilot.operations.scalar.pairs import SCALAR
from topopilot.topology.components import CONNECTIVITIES, neighbour_offsets
from topopilot.workflow import parameters
from topopilot.workflow.node import DataClass, Node, Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_ROUNDING = 1e-7
NEIGHBOURS = Meaning(
    "number", counts=phrases("connected, connectivity, neighbour, neighbor, neighbourhood, neighborhood")
)
_RANKINGS = {
    "largest": ("size", False),
    "smallest": ("size", True),
    "strongest": ("persistence", False),
    "weakest": ("persistence", True),
}
_AT_THE_EDGE = phrases("{place}, {place} {noun}, {noun} touching the {place}, {noun} that touch the {place}")
_WHICH_SIDE = Question(
    "phase", "Which points make up the shape? Say 'above' or 'below' a value in the data's units, as in 'above 0.5'."
)
_WHICH_REGIONS = Question(
    "filter", "Which regions should I keep? Say 'with size above 50', 'the 5 largest' or 'without boundary regions'."
)


def _side(relation: str, test: str) -> tuple[object, ...]:
    return (
        Field(description=f"The shape is the points strictly {relation} this, in the data's units."),
        Meaning("number", unit="value", condition=("value", test), question=_WHICH_SIDE),
    )


class PhaseParameters(parameters.Parameters):
    """The side of a level that makes up a shape."""

    above: Annotated[float | None, *_side("above", ">")] = None
    below: Annotated[float | None, *_side("below", "<")] = None

    one_of = ("above", "below")

    @property
    def side(self) -> tuple[float, bool]:
        """The level, and whether the shape is above it."""
        return (self.below or 0.0, False) if self.above is None else (self.above, True)

    @property
    def wording(self) -> str:
        level, above = self.side
        return f"{'above' if above else 'below'} {level:g}"


def check_connectivity(chosen: int | None, grid: Domain, offered: Sequence[int]) -> None:
    """Raise `BadParameter` unless the connectivity is null, or one of those `offered` on a grid."""
    if chosen is not None and isinstance(grid, Mesh):
        raise BadParameter("connectivity", "connectivity is for grids. On a mesh, points are joined by its edges.")
    if chosen not in (None, *offered):
        choices = tuple(map(str, offered))
        problem = f"connectivity can't be {chosen} on a {grid.dimension}D grid. It can be {' or '.join(choices)}."
        raise BadParameter("connectivity", problem, choices)


def connectivity_remarks(chosen: int | None, grid: Domain) -> list[str]:
    """What the report says where a grid's samples were joined otherwise than imaging programs join them."""
    if chosen is not None or isinstance(grid, Mesh):
        return []
    (least, *_, most), own = CONNECTIVITIES[grid.dimension], len(neighbour_offsets(grid.dimension, None))
    return [f"a sample has the triangulation's {own} neighbours, where imaging uses connectivity {least} or {most}"]


class ComputeComponents(Operation):
    """Finds the connected pieces of the points above or below a level, such as pores, grains, cells or clouds, and
    measures each: its size, mean, least and greatest value, centroid and surface area.
    """

    class Parameters(PhaseParameters):
        connectivity: Annotated[
            int | None,
            Field(
                description="How many neighbours a sample has: 4 or 8 in 2D, and 6, 18 or 26 in 3D. Null takes the "
                "triangulation's, as every other descriptor does."
            ),
            NEIGHBOURS,
        ] = None

    params: Parameters
    takes = SCALAR
    gives = Components
    label = "connected components"
    in_common = ("connectivity",)
    vague_words = phrases("region, area, patch, cluster, object, component, void, piece, zone")
    stored = False
    working_bytes = 10
    words = phrases("""
        connected component, connected region, connected piece, connected cluster, connected object,
        component labelling, component labeling, connected component labelling, connected component labeling,
        connected component analysis, label image, region properties, regionprops, pore, grain, blob, clump, island,
        contiguous area, contiguous region, connected area, labelled region, labeled region,
        labelled object, labeled object
    """)
    column_words = {
        "surface_area": ("perimeter",),
        "points": ("voxels", "pixels", "voxel count", "pixel count", "number of voxels", "number of pixels"),
        "mean": ("mean value", "mean intensity"),
    }

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        check_connectivity(values.get("connectivity"), types[0].grid, CONNECTIVITIES[types[0].grid.dimension])

    @property
    def caption(self) -> str:
        return self.params.wording

    def run(self, field: ScalarField) -> Components:
        _, missing = shape = shape_of(field, *self.params.side)
        found = components_of(field, *self.params.side, self.params.connectivity, shape)
        if not found.count:
            return replace(found, remarks=(f"no point is {self.params.wording}{span_of(field)}",))
        return replace(found, remarks=(*self._totals(found, missing), *self._conventions(field)))

    def _totals(self, found: Components, missing: Array | None) -> list[str]:
        sizes, at_edge = found.features["size"], int(found.features["on_boundary"].sum())
        whole = total_measure(found.grid, missing, whole_cells=True)
        remarks = [f"together {sizes.sum() / (whole or 1):.2%} of the domain"]
        if found.count > 1 and sizes.any():
            remarks.append(f"the largest holds {sizes[0] / sizes.sum():.2%} of that")
        return remarks + [f"{at_edge:,} on the boundary"] * (at_edge > 0)

    def _conventions(self, field: ScalarField) -> list[str]:
        grid, chosen = field.grid, self.params.connectivity
        remarks = [f"sizes are {size_meaning(grid)}"]
        if unlike_axes(grid):
            remarks.append("there are no surface areas, since the axes aren't all lengths")
        else:
            what = "is the perimeter" if grid.dimension == 2 else "is"
            unit, method = size_unit(grid, 1), "by Crofton's formula" if is_image(grid) else "along the level set"
            remarks.append(f"surface_area {what} {unit and f'in {unit}, '}{method}, without the domain's edge")
        return remarks + connectivity_remarks(chosen, grid)


def _bound(column: str, is_least: bool, measure: str, *nouns: str) -> tuple[object, ...]:
    test, extreme, adjective = (">=", "least", "minimum") if is_least else ("<=", "greatest", "maximum")
    words = tuple(f"{adjective} {noun}" for noun in nouns)
    meaning = Meaning("number", words=words, condition=(column, test), implies=True, question=_WHICH_REGIONS)
    return Field(ge=0, description=f"The {extreme} {measure} to keep."), meaning


class FilterRegions(Operation):
    """Keeps the regions that meet every condition given: of size, of keeping clear of the boundary, and then perhaps
    only the largest or the strongest few. They keep their order, and are numbered anew.
    """

    class Parameters(parameters.Parameters):
        min_size: Annotated[float | None, *_bound("size", True, "area or volume", "size", "volume", "area")] = None
        max_size: Annotated[float | None, *_bound("size", False, "area or volume", "size", "volume", "area")] = None
        min_points: Annotated[int | None, *_bound("points", True, "number of samples")] = None
        max_points: Annotated[int | None, *_bound("points", False, "number of samples")] = None
        top: Annotated[
            int | None,
            Field(ge=1, description="Keep at most so many."),
            Meaning("number", implies=True, question=_WHICH_REGIONS),
        ] = None
        rank: Annotated[
            Literal["largest", "smallest", "strongest", "weakest"],
            Field(description="Which come first for top: by size, or by a vortex's strength or a peak's persistence."),
            Meaning("choice", rankings=_RANKINGS, implies=True),
        ] = "largest"
        boundary: Annotated[
            bool,
            Field(description="False leaves out the regions at the domain's edge, or beside a missing point."),
            Meaning(
                "choice",
                part=tuple(
                    form.format(noun=noun, place=place)
                    for form in _AT_THE_EDGE
                    for place in ("boundary", "border", "edge")
                    for noun in ("regions", "components", "pores", "grains")
                ),
                implies=True,
            ),
        ] = True

        any_of = ("top", "min_size", "max_size", "min_points", "max_points", "boundary")

    params: Parameters
    takes = (Takes((MeasuredRegions,)),)
    gives = MeasuredRegions
    label = "filtered regions"
    stored = False
    words = ("region filter", "size filter")
    positional = "top"

    @classmethod
    def output_data(cls, data: Sequence[DataClass]) -> DataClass:
        return data[0]

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        for measure in "size", "points":
            least, most = values.get(f"min_{measure}"), values.get(f"max_{measure}")
            if least is not None and most is not None and least > most:
                raise BadParameter(f"max_{measure}", f"max_{measure} can't be less than min_{measure}, {least:g}.")

    def needs(self) -> tuple[Node, ...]:
        if self.params.boundary:
            return self.inputs
        return *self.inputs, [node for node in self.lineage() if issubclass(node.type.data, FieldData)][-1]

    def run(self, regions: MeasuredRegions, field: FieldData | None = None) -> MeasuredRegions:
        own, sizes, remarks = self.params, regions.features["size"], []
        # A size is a sum, so 27 cells of 0.001 may fall a rounding short of 0.027.
        kept = sizes >= (own.min_size or 0) * (1 - _ROUNDING)
        kept &= own.max_size is None or sizes <= own.max_size * (1 + _ROUNDING)
        points = regions.features["points"]
        kept &= (points >= (own.min_points or 0)) & (own.max_points is None or points <= own.max_points)
        if field is not None:
            kept &= ~_on_boundary(regions, field)
        if own.top:
            keys = _ranking_keys(regions, own.rank)
            ranking = np.flatnonzero(kept)[np.argsort(keys[kept], kind="stable")]
            kept[dropped := ranking[own.top :]] = False
            if len(dropped) and (ties := np.isclose(keys[dropped], keys[ranking[own.top - 1]], _ROUNDING, 0).sum()):
                remarks.append(f"{ties:,} of those tie with the last one kept")
        told = f"{regions.count - int(kept.sum()):,} of {regions.count:,} filtered out"
        return replace(
            regions.select(np.flatnonzero(kept)), remarks=(told, *remarks, f"sizes are {size_meaning(regions.grid)}")
        )


def _ranking_keys(regions: MeasuredRegions, rank: str) -> Array:
    """A number for each region, the least for the one that comes first."""
    column, lowest_first = _RANKINGS[rank]
    column = "strength" if column == "persistence" and "strength" in regions.features else column
    if column not in regions.features:
        problem = f"These {regions.noun} have no strength or persistence, so they can only be ranked by size."
        raise BadParameter("rank", problem, ("the largest", "the smallest"))
    return np.asarray(regions.features[column] * (1 if lowest_first else -1))


def _on_boundary(regions: MeasuredRegions, field: FieldData) -> Array:
    """Regions with no such column of their own are held against the field that they were found in."""
    if "on_boundary" in regions.features:
        return regions.features["on_boundary"].astype(bool)
    return reach_boundary(regions.grid, regions.labels, regions.count, np.isnan(field.columns[:, 0]))


OPERATIONS = (ComputeComponents, FilterRegions)
