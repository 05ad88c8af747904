"""Gaussian smoothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field as Described

from topopilot.data.fields import Field, ScalarField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain, Mesh
from topopilot.data.metric import (
    horizontal_positions,
    in_one_unit,
    is_map,
    length_unit,
    map_scale,
    stretches,
    true_places,
)
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import globe_of, require_metric
from topopilot.operations.prepare.base import Preparation, changed
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry
from topopilot.topology.sphere import compass, unit_vectors
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.quantities import has_unit
from topopilot.workflow.types import DataType

_MOST_SHEAR = 0.1
_HOW_WIDE = Question(
    "sigma",
    "How widely should I smooth? Give the Gaussian's standard deviation, in cells or in the data's length units. "
    "Smoothing moves and lowers peaks, which simplifying doesn't.",
    (("sigma 1 in cells", "removes noise from sample to sample"), ("sigma 3 in cells", "removes small features too")),
)


class Smooth(Preparation):
    """Replaces each value by a Gaussian mean of those around it. Missing points stay missing and count for nothing,
    and periodic axes wrap. Unlike simplification, it moves peaks and changes their heights.
    """

    class Parameters(parameters.Parameters):
        sigma: Annotated[
            float,
            Described(
                gt=0,
                description="The standard deviation in the data's length units, which on longitude and latitude are "
                "degrees of a great circle, unless in_cells is true.",
            ),
            Meaning(
                "number", words=("σ", "standard deviation"), unit="length", counted_if="in_cells", question=_HOW_WIDE
            ),
        ]
        in_cells: Annotated[
            bool,
            Described(description="Whether sigma counts cells: samples along each axis, or a mesh's typical edges."),
            Meaning(
                "choice",
                choices={
                    True: phrases("in cells, in voxels, in pixels, in grid points, cell, grid cell, voxel, pixel")
                },
            ),
        ] = False

    params: Parameters
    label = "smoothing"
    working_bytes = 48
    stored = True
    words = phrases("""
        smooth, smoothed, blur, blurred, blurring, gaussian blur, gaussian filter, gaussian smoothing,
        gaussian smoothed
    """)
    near_words = phrases("gaussian")
    positional = "sigma"

    def __init__(self, *inputs: Node, **params: Any) -> None:
        if params.get("in_cells") and has_unit(params.get("sigma")):
            raise BadParameter("sigma", f"sigma is {params['sigma']:.80}, but in_cells says that it counts cells.")
        super().__init__(*inputs, **params)

    @property
    def caption(self) -> str:
        own = self.params
        return f"smoothed, sigma {own.sigma:g}{' (cells)' if own.in_cells else ''}"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        if "sigma" in values and not values.get("in_cells"):
            require_metric(types[0].grid, "Smoothing by a length, not in cells,")

    def is_worth_storing(self) -> bool:
        grid = self.type.grid
        return not (isinstance(grid, Grid) and grid.points is None and not is_map(grid) and _is_square(grid.geometry))

    def run(self, field: Field) -> Field:
        grid, sigma, in_cells = field.grid, self.params.sigma, self.params.in_cells
        if not is_map(grid) or isinstance(field, ScalarField) or field.values.shape[1] == 3:
            values = _blurred(grid, field.columns, sigma, in_cells).reshape(field.values.shape)
        else:
            # East and north turn from place to place, so the mean is taken along axes that don't.
            axes = compass(grid.all_positions())
            fixed = _referred(axes.transpose(0, 2, 1), field.values)
            means = _blurred(grid, fixed.reshape(grid.size, -1), sigma, in_cells).reshape(fixed.shape)
            values = _referred(axes, means).astype(field.values.dtype)
        own = f" {length_unit(grid)}" if length_unit(grid) else " in the data's length units"
        unit = "° of a great circle" if grid.geographic else own
        width = " in cells" if in_cells else f"{unit}, or about {sigma / in_one_unit(grid).cell_length:.2g} in cells"
        return changed(field, values, f"sigma is {sigma:g}{width}")


def _referred(axes: Array, values: Array) -> Array:
    """Vectors or tensors along the rows of each one's `axes`."""
    return np.asarray((axes @ values[..., None])[..., 0] if values.ndim == 2 else axes @ values @ axes.mT)


def _blurred(grid: Domain, columns: Array, sigma: float, in_cells: bool) -> Array:
    from topopilot.numerics import blur

    if not in_cells and not grid.geographic and map_scale(grid):
        assert isinstance(grid, Grid)
        return _blurred_on_map(grid, columns, sigma)
    grid = in_one_unit(grid)
    if isinstance(grid, Mesh):
        points = np.degrees(unit_vectors(grid.points)) if grid.geographic else grid.points
        return blur.blur_points(grid.complex, points, columns, sigma * (grid.cell_length if in_cells else 1))
    lattice, geometry = grid.lattice, grid.geometry
    if in_cells:
        counting = replace(Grid.regular(grid.shape), periodic=grid.periodic).geometry
        means = blur.blur_lattice(lattice, counting, columns, np.full(grid.dimension, sigma))
        if globe := globe_of(grid):
            rows, poles = globe.in_rows(means), list(globe.pole_rows)
            rows[poles] = rows[poles].mean(axis=1, keepdims=True) if not np.isnan(rows[poles]).any() else rows[poles]
        return means
    if globe := globe_of(grid):
        return blur.blur_globe(globe, geometry, columns, sigma)
    if _is_square(geometry) and grid.points is None:
        return blur.blur_lattice(lattice, geometry, columns, sigma / np.linalg.norm(geometry.basis, axis=1))
    if grid.is_even and grid.points is None:
        return blur.blur_skewed(lattice, grid.spacing[list(lattice.axes), None] * geometry.basis, columns, sigma)
    points = grid.all_positions()
    points = np.degrees(unit_vectors(points)) if is_map(grid) else points
    return blur.blur_points(Cells(lattice).triangulation(), points, columns, sigma)


def _blurred_on_map(grid: Grid, columns: Array, sigma: float) -> Array:
    """On a projected map, where a length on the ground spans more ticks in some places than in others."""
    from topopilot.numerics import blur

    if grid.points is None:
        geometry, places = in_one_unit(grid).geometry, horizontal_positions(grid)
        sides = geometry.basis @ stretches(grid, places.reshape(-1, 2))
        lengths = np.linalg.norm(sides, axis=2)
        cosines = sides @ sides.mT / (lengths[:, None] * lengths[..., None])
        if np.abs(cosines - np.eye(grid.dimension)).max() < _MOST_SHEAR:
            layout = [places.shape[2 - axis] for axis in grid.lattice.axes[::-1]]
            return blur.blur_stretched(
                grid.lattice, geometry, columns, [sigma / one.reshape(layout) for one in lengths.T]
            )
    return blur.blur_points(
        Cells(grid.lattice).triangulation(), true_places(grid, grid.all_positions()), columns, sigma
    )


def _is_square(geometry: Geometry) -> bool:
    ways = geometry.basis / np.linalg.norm(geometry.basis, axis=1, keepdims=True)
    return np.allclose(ways @ ways.T, np.eye(len(ways)), atol=1e-4)


OPERATIONS = (Smooth,)
