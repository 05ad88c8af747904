"""A flat field cut from a solid one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field as Described

from topopilot.data.fields import Field
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain, Mesh
from topopilot.errors import BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.prepare.base import Reshaping, changed, extent_of, order_of, part_of, rounding_of, rows_at
from topopilot.topology.mesh_level_sets import cut
from topopilot.workflow import parameters
from topopilot.workflow.node import Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType

_ACROSS = Question(
    "axis",
    "Across which axis should I slice?",
    (
        ("z axis", "a plane of x and y, such as one level"),
        ("y axis", "a plane of x and z"),
        ("x axis", "a plane of y and z"),
    ),
)
_WHERE = Question("position", "Where should I slice? Give a position in the file's coordinates, or an index from 0.")


class _Section(NamedTuple):
    """`take` gives the rows on the section. It is `exact` if they are samples, with no interpolation."""

    grid: Domain
    take: Callable[[Array], Array]
    place: str
    exact: bool = False


class Slice(Reshaping):
    """Cuts a 2D field from a 3D one, which also picks a level. Between layers of samples it interpolates linearly.
    Vectors and 3×3 tensors keep their part in the plane, so they become a 2D flow and 2×2 tensors.
    """

    class Parameters(parameters.Parameters):
        axis: Annotated[
            Literal["x", "y", "z"],
            Described(description="The axis to cut across. On a turned grid, its own axis that is nearest to this."),
            Meaning(
                "choice",
                choices={
                    "x": phrases("x axis, yz plane, sagittal"),
                    "y": phrases("y axis, xz plane, coronal"),
                    "z": phrases("z axis, xy plane, axial, horizontal"),
                },
                question=_ACROSS,
            ),
        ]
        position: Annotated[
            float | None,
            Described(description="Where to cut, in the file's coordinates. Give this or index."),
            Meaning(
                "number", words=("slice position", "level"), implies=True, unit="length", axis="axis", question=_WHERE
            ),
        ] = None
        index: Annotated[
            int | None,
            Described(ge=0, description="Which layer of samples to take, counted from 0. Give this or position."),
            Meaning("number", words=("slice number", "slice index", "layer", "layer index"), question=_WHERE),
        ] = None

        one_of = ("position", "index")

    params: Parameters
    label = "slice"
    words = phrases("sliced, slicing, cross section, cut plane, cutting plane")
    near_words = phrases("cut through")
    positional = "position"

    @classmethod
    def suits(cls, given: DataType) -> bool:
        return given.grid.dimension == 3

    @property
    def caption(self) -> str:
        own = self.params
        return f"{own.axis} layer {own.index}" if own.position is None else f"{own.axis} = {own.position:g}"

    @classmethod
    def question(cls, parameter: str, types: Sequence[DataType]) -> Question:
        question = super().question(parameter, types)
        if not types:
            return question
        grid = types[0].grid
        if question is _ACROSS and isinstance(grid, Grid):
            middles = zip(question.choices, reversed(_own_axes(grid)), strict=True)
            choices = [
                (f"{axis}, index {grid.shape[own] // 2}", f"halfway: {meaning}") for (axis, meaning), own in middles
            ]
            return replace(question, choices=tuple(choices))
        if question is not _WHERE:
            return question
        extents = [extent_of(grid, axis) for axis in range(3)]
        if isinstance(grid, Grid):
            extents = [
                f"{text} in {grid.shape[own]} layers" for text, own in zip(extents, _own_axes(grid), strict=True)
            ]
        return replace(question, text=f"{question.text} Here {', '.join(extents)}.")

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if isinstance(types[0].grid, Mesh) and types[0].grid.dimension == 2:
            raise Impossible("This field lies on a surface already, so it can't be sliced.")
        super().check_values(values, types)

    @classmethod
    def reshaped(cls, given: DataType, params: Parameters) -> DataType:
        return replace(
            given, grid=_section(given.grid, params).grid, is_slice=given.is_slice or given.grid.dimension == 3
        )

    @classmethod
    def provisional(cls, given: DataType) -> DataType:
        (x, y, z), (width, depth, _) = given.grid.bounds[0], np.ptp(given.grid.bounds, axis=0)
        plane = Grid.regular((2, 2), (width or 1, depth or 1), (x, y, z))
        return given if given.grid.dimension == 2 else replace(given, grid=plane)

    def run(self, field: Field) -> Field:
        section, order = _section(field.grid, self.params), order_of(field)
        values, frame = section.take(field.values).astype(field.values.dtype), section.grid.frame
        remarks = [f"{section.grid.describe()} points at {section.place}"]
        if values.shape[1:2] == (3,) and len(frame) == 2:
            values = values @ frame.T if values.ndim == 2 else frame @ values @ frame.T
            remarks.append("components that point out of the plane are left out")
        order = section.take(order) if section.exact and order is not None else None
        return changed(field, values, *remarks, grid=section.grid, order=order)


def _section(grid: Domain, params: Slice.Parameters) -> _Section:
    axis = "xyz".index(params.axis)
    if isinstance(grid, Mesh):
        return _through_mesh(grid, axis, params.position)
    own = _own_axes(grid)[axis]
    count, heights = grid.shape[own], _layer_heights(grid, axis, own)
    if grid.dimension == 2 and count > 1:
        raise Impossible(f"This field is 2D already, so a slice across {params.axis} would leave only a line.")
    if params.index is not None and params.index >= count:
        raise BadParameter("index", f"index is {params.index}, but along {params.axis} it runs from 0 to {count - 1}.")
    layer = _layer_at(grid, axis, heights, params.position or 0.0) if params.index is None else params.index
    first, share = int(layer), layer % 1
    near, far = (
        [np.array([at]) if a == own else np.arange(n) for a, n in enumerate(grid.shape)] for at in (first, first + 1)
    )

    def take(rows: Array) -> Array:
        return (
            (1 - share) * rows_at(grid, near, rows) + share * rows_at(grid, far, rows)
            if share
            else rows_at(grid, near, rows)
        )

    plane = part_of(grid, near)
    if grid.points is not None:
        plane = replace(plane, points=take(grid.points))
    else:
        tick = np.interp([layer], np.arange(count), grid.ticks[own])
        plane = part_of(grid, near, [tick if a == own else ticks for a, ticks in enumerate(grid.ticks)])
    place = f"between layers {first} and {first + 1}" if share else f"layer {first}"
    if heights is not None:
        place = f"{grid.axis_titles[axis]} = {np.interp(layer, np.arange(count), heights):.6g} ({place})"
    return _Section(plane, take, place, exact=not share)


def _own_axes(grid: Grid) -> tuple[int, ...]:
    """For each of the world's axes, the grid's axis that runs most nearly along it."""
    ways = grid.basis.copy()
    if grid.points is not None:
        block = grid.points.reshape(*grid.shape[::-1], 3)
        ways = np.array([np.abs(np.diff(block, axis=2 - axis)).sum(axis=(0, 1, 2)) for axis in range(3)])
    shares = np.abs(ways) / np.linalg.norm(ways, axis=1, keepdims=True).clip(np.finfo(np.float32).tiny)
    return max(permutations(range(3)), key=lambda own: round(shares[own, range(3)].sum(), 6))


def _layer_heights(grid: Grid, axis: int, own: int) -> Array | None:
    """The world coordinate of each layer, if each has only one."""
    along = np.moveaxis(grid.coordinate(axis), 2 - own, 0)
    level = len(along) == grid.shape[own] and np.ptp(along, axis=(1, 2)).max() <= 2 * rounding_of(along)
    steps = np.diff(along[:, 0, 0])
    return along[:, 0, 0] if level and ((steps > 0).all() or (steps < 0).all()) else None


def _layer_at(grid: Grid, axis: int, heights: Array | None, position: float) -> float:
    if heights is None:
        name = "xyz"[axis]
        raise BadParameter("position", f"this grid's layers aren't planes of one {name}, so give an index instead.")
    if grid.geographic and axis == 0 and not heights.min() <= position <= heights.max():
        position -= 360 * round((position - heights.mean()) / 360)
    nearest, rising = int(np.abs(heights - position).argmin()), np.argsort(heights)
    if abs(heights[nearest] - position) <= rounding_of(heights):
        return nearest
    if not heights.min() < position < heights.max():
        raise BadParameter("position", f"position is {position:g}, but {extent_of(grid, axis)}.")
    return float(np.interp(position, heights[rising], rising))


def _through_mesh(mesh: Mesh, axis: int, position: float | None) -> _Section:
    if position is None or mesh.dimension == 2:
        raise BadParameter("position", "a mesh has no layers to count, so give a position instead.")
    heights = mesh.points[:, axis].astype(np.float64) - position
    heights[np.abs(heights) <= rounding_of(mesh.points[:, axis])] = 0
    # A cut comes from the cells below it, of which the mesh's floor has none.
    found = cut(mesh.complex, mesh.points, heights if heights.min() < 0 else -heights, 0)
    if not len(found.cells):
        raise BadParameter("position", f"at {position:g} the slice misses the mesh: {extent_of(mesh, axis)}.")
    points = found.sample(mesh.points)
    points[:, axis] = position
    plane = replace(mesh, points=points, cells=found.cells)
    return _Section(plane, found.sample, f"{mesh.axis_titles[axis]} = {position:.6g}")


OPERATIONS = (Slice,)
