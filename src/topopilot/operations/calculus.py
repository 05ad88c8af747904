"""Gradients and zeros on each sort of domain, in its own metric."""

from dataclasses import replace

import numpy as np

from topopilot.data.base import counted
from topopilot.data.fields import Field
from topopilot.data.grid import EARTH_RADIUS, LEVELS, Grid
from topopilot.data.map_scale import DEGREE
from topopilot.data.mesh import Domain, Mesh
from topopilot.data.metric import (
    axis_scales,
    horizontal_positions,
    in_one_unit,
    length_unit,
    map_scale,
    spanned_axes,
    stretches,
    true_places,
    unlike_axes,
)
from topopilot.data.metric import is_map as is_map
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.numerics import curvilinear_map
from topopilot.numerics.derivatives import PerPoint, curvilinear_gradient, gradient, mesh_gradient
from topopilot.numerics.laplacian import curved_laplacian, laplacian, mesh_laplacian
from topopilot.topology.cells import Cells
from topopilot.topology.lattice_zeros import find_zeros
from topopilot.topology.sphere import Globe
from topopilot.topology.zeros import Zeros


def globe_of(grid: Domain) -> Globe | None:
    """The domain as a `Globe`, or None unless it is a map whose rows are circles of latitude."""
    if isinstance(grid, Mesh) or grid.points is not None or not is_map(grid):
        return None
    return Globe(grid.lattice, grid.coordinate(0)[0, 0], grid.coordinate(1)[0, :, 0])


def require_metric(grid: Domain, what: str) -> None:
    """Raise `Impossible`, naming `what` was asked for, unless the domain's axes are lengths that compare."""
    unlike = unlike_axes(grid)
    if grid.geographic and not is_map(grid):
        cause = (
            "they aren't lengths that compare with longitude and latitude"
            if unlike
            else "on longitude and latitude I work on one sphere at a time"
        )
        raise Impossible(f"{what} can't be computed across levels: {cause}. Slice the field at one level first.")
    if unlike:
        sides = " and ".join(_measured(grid, axis) for axis in dict.fromkeys((spanned_axes(grid)[0], unlike[0])))
        advice = " Slice the field at one level first." if unlike == [2] and grid.dimension == 3 else ""
        raise Impossible(f"{what} can't be computed, as {sides}, so they aren't lengths that compare.{advice}")


def _measured(grid: Domain, axis: int) -> str:
    units = grid.units[axis]
    return f"{'xyz'[axis]} " + {"": "has no unit", LEVELS: "only counts levels"}.get(units, f"is in {units}")


def require_frame(grid: Domain, what: str) -> None:
    """Vectors and tensors at different places can be compared only if they refer to known axes."""
    require_metric(grid, what)
    if len(grid.frame) != grid.dimension:
        raise Impossible(f"{what} can't be computed on a curved surface, only on a flat one or in a volume.")


def require_chart(grid: Domain, what: str) -> None:
    """Lines are followed in the domain's coordinates, so those must not jump within a cell."""
    require_frame(grid, what)
    if _has_seam_or_pole(grid):
        raise Impossible(
            f"{what} can't be computed on a curvilinear map or a mesh that holds a pole or has a seam. "
            "Crop it to a region without either, or regrid the file to longitude and latitude."
        )


def _has_seam_or_pole(grid: Domain) -> bool:
    """Whether it is a curvilinear map or a mesh over which longitude doesn't run smoothly."""
    if not grid.geographic or grid.points is None:
        return False
    if isinstance(grid, Mesh):
        return bool(np.ptp(grid.points[grid.cells, 0], axis=1).max() >= 90 or np.abs(grid.bounds[:, 1]).max() >= 89.99)
    longitudes, latitudes = grid.coordinate(0)[0], grid.coordinate(1)
    jump = max(np.abs(np.diff(longitudes, axis=axis)).max(initial=0) for axis in range(2))
    return bool(any(grid.periodic) or jump >= 90 or np.ptp(longitudes) >= 360 or np.abs(latitudes).max() >= 89.99)


def per_length_remarks(grid: Domain, units: str) -> list[str]:
    """What the report says of a derivative's unit of length, unless its `units` say that already."""
    return [f"derivatives are per {length_unit(grid)}"] if length_unit(grid) and not units else []


def lost_remarks(given: Field, made: Field) -> list[str]:
    """What the report says of the points that have a value, but no derivative."""
    lost = made.missing_count - given.missing_count
    return [f"no derivative at {counted(lost, 'point')} with too few neighbours"] if lost else []


def gradient_on(grid: Domain, values: Array) -> Array:
    """Adds a last axis: the derivatives per `length_unit` along the rows of the `frame`, or east and north."""
    scaled = in_one_unit(grid)
    if isinstance(grid, Mesh) and grid.geographic:
        return curvilinear_map.mesh_gradient(grid.complex, grid.points, values) / EARTH_RADIUS
    if isinstance(scaled, Mesh):
        return mesh_gradient(scaled.complex, scaled.points @ grid.frame.T, values)
    if globe := globe_of(scaled):
        return globe.per_length(values, gradient(scaled.lattice, scaled.geometry, values), EARTH_RADIUS)
    assert isinstance(grid, Grid)
    if scaled.points is None:
        slopes = gradient(scaled.lattice, scaled.geometry, values)
    elif grid.geographic:
        return curvilinear_map.gradient(grid.lattice, grid.geometry, scaled.points, values) / EARTH_RADIUS
    else:
        slopes = curvilinear_gradient(grid.lattice, grid.geometry, scaled.points @ grid.frame.T, values)
    return _on_the_ground(grid, values, slopes)


def _on_the_ground(grid: Grid, values: Array, slopes: Array) -> Array:
    """Derivatives along a map as those along the Earth. A vector's include the turning of its own directions."""
    if (scale := map_scale(grid)) is None:
        return slopes
    places, count = horizontal_positions(grid), slopes.shape[-1]
    rows, layout = places.reshape(-1, 2), places.shape[:3]
    block = slopes.reshape(*grid.shape[::-1], -1, count)
    block = block @ np.linalg.inv(stretches(grid, rows)).reshape(*layout, count, count)
    if values.ndim == 2 and np.array_equal(grid.frame[:2], np.eye(3)[:2]):
        across = (values[:, 1::-1] * (-1, 1)).reshape(*grid.shape[::-1], 2, 1)
        block[..., :2, :2] += across * scale.turning(rows).reshape(*layout, 1, 2)
    return block.reshape(slopes.shape)


def from_gradient(grid: Domain, values: Array, then: PerPoint) -> Array:
    """What `then` makes of `gradient_on`. On a straight grid the whole gradient is never held, which is faster too."""
    if isinstance(scaled := in_one_unit(grid), Grid) and scaled.points is None and not map_scale(grid):
        return gradient(scaled.lattice, scaled.geometry, values, then)
    return np.ascontiguousarray(then(gradient_on(grid, values)))


def laplacian_on(grid: Domain, values: Array) -> Array:
    """The Laplacian of (n,) values per `length_unit` squared, along the Earth on a map and along a curved surface."""
    scaled = in_one_unit(grid)
    if isinstance(scaled, Mesh):
        return mesh_laplacian(scaled.complex, true_places(grid, grid.all_positions()), values)
    if scaled.points is None and not map_scale(grid):
        return laplacian(scaled.lattice, scaled.geometry, values)
    result = curved_laplacian(scaled.lattice, scaled.geometry, true_places(grid, grid.all_positions()), values)
    if globe := globe_of(grid):
        rows = globe.in_rows(result)
        for pole in globe.pole_rows:
            rows[pole] = rows[pole - 1 if pole else 1].mean() + 0 * globe.in_rows(values)[pole]
    return result


def zeros_on(grid: Domain, values: Array, spin: int = 1) -> Zeros:
    """Find the zeros of (n, d) vectors on any domain.

    Their `places` are world positions, and their Jacobians are per `length_unit`. `spin` is as in `Globe.polar_zeros`.
    """
    globe = globe_of(grid)
    if isinstance(grid, Mesh) and grid.geographic:
        zeros = curvilinear_map.mesh_zeros(grid.complex, grid.points, values, spin)
        return replace(zeros, jacobians=zeros.jacobians / EARTH_RADIUS)
    if isinstance(grid, Mesh):
        from topopilot.topology.mesh_zeros import find_mesh_zeros

        zeros = find_mesh_zeros(grid.complex, grid.points, grid.frame, values)
    elif grid.points is not None and _has_seam_or_pole(grid):
        zeros = curvilinear_map.zeros(grid.lattice, grid.geometry, grid.points, values, spin)
        return replace(zeros, jacobians=zeros.jacobians / EARTH_RADIUS)
    else:
        zeros = find_zeros(grid.lattice, grid.geometry, globe.without_poles(values) if globe else values)
        if grid.points is not None:
            vertices, steps, _ = Cells(grid.lattice).simplices_around(zeros.places[:, grid.lattice.axes])
            edges = np.diff(grid.positions(vertices.T), axis=1) @ grid.frame.T
            zeros = zeros.stretched(edges.transpose(0, 2, 1) @ steps)
        zeros = replace(zeros, places=grid.locate(zeros.places))
    if map_scale(grid) or in_one_unit(grid) is not grid:
        zeros = zeros.stretched(stretches(grid, zeros.places) @ (grid.frame * axis_scales(grid)) @ grid.frame.T)
    for polar in globe.polar_zeros(values, spin) if globe else ():
        places = np.column_stack([polar.places, np.full(len(polar.places), grid.bounds[0, 2])])
        zeros = zeros.joined(replace(polar, places=places, jacobians=polar.jacobians / DEGREE))
    return zeros
