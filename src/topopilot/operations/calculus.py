"""Gradients and zeros on each sort of domain, in its own metric."""

from dataclasses import replace

import numpy as np

from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.data.mesh import Domain, Mesh
from topopilot.errors import Impossible
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Array
from topopilot.topology.derivatives import curvilinear_gradient, gradient, mesh_gradient
from topopilot.topology.lattice_zeros import find_zeros
from topopilot.topology.sphere import Globe, compass, unit_vectors, widths
from topopilot.topology.zeros import Zeros


def is_map(grid: Domain) -> bool:
    """Whether it spans longitude and latitude, and nothing else."""
    return isinstance(grid, Grid) and grid.geographic and grid.lattice.axes == (0, 1)


def globe_of(grid: Domain) -> Globe | None:
    """None unless it is a map whose rows are circles of latitude."""
    if isinstance(grid, Mesh) or grid.points is not None or not is_map(grid):
        return None
    return Globe(grid.lattice, grid.coordinate(0)[0, 0], grid.coordinate(1)[0, :, 0])


def require_metric(grid: Domain, what: str) -> None:
    if grid.geographic and not is_map(grid):
        raise Impossible(
            f"{what} can't be computed across levels: they aren't lengths that compare with longitude and latitude. "
            "Slice the field at one level first."
        )


def require_frame(grid: Domain, what: str) -> None:
    """Vectors and tensors at different places can be compared only if they refer to known axes."""
    require_metric(grid, what)
    if len(grid.frame) != grid.dimension:
        raise Impossible(f"{what} can't be computed on a curved surface, only on a flat one or in a volume.")
    if grid.geographic and globe_of(grid) is None:
        raise Impossible(
            f"{what} can't be computed on a curvilinear map, where components may follow the grid or the compass. "
            "Regrid the file to longitude and latitude first."
        )


def gradient_on(grid: Domain, values: Array) -> Array:
    """Adds a last axis: the derivatives along the rows of the domain's `frame`, or per metre east and north."""
    if isinstance(grid, Mesh):
        return mesh_gradient(grid.complex, grid.points @ grid.frame.T, values)
    if grid.points is None:
        slopes, globe = gradient(grid.lattice, grid.geometry, values), globe_of(grid)
        return globe.per_length(values, slopes, EARTH_RADIUS) if globe else slopes
    if not grid.geographic:
        return curvilinear_gradient(grid.lattice, grid.geometry, grid.points @ grid.frame.T, values)
    slopes = curvilinear_gradient(grid.lattice, grid.geometry, EARTH_RADIUS * unit_vectors(grid.points), values)
    return np.asarray(np.einsum("nax,nx->na", compass(grid.points), slopes))


def zeros_on(grid: Domain, values: Array, spin: int = 1) -> Zeros:
    """With world positions as `places`, and Jacobians in the domain's metric. `spin` is as in `Globe.polar_zeros`."""
    if isinstance(grid, Mesh):
        from topopilot.topology.mesh_zeros import find_mesh_zeros

        return find_mesh_zeros(grid.complex, grid.points, grid.frame, values)
    globe = globe_of(grid)
    zeros = find_zeros(grid.lattice, grid.geometry, globe.without_poles(values) if globe else values)
    positions = grid.locate(zeros.places)
    if grid.points is not None:
        vertices, steps, _ = Cells(grid.lattice).simplices_around(zeros.places[:, grid.lattice.axes])
        edges = np.diff(grid.positions(vertices.T), axis=1) @ grid.frame.T
        zeros = zeros.stretched(edges.transpose(0, 2, 1) @ steps)
    zeros = replace(zeros, places=positions)
    if globe is None:
        return zeros
    zeros = zeros.stretched(np.stack([widths(positions[:, 1]), np.ones(len(positions))], axis=1)[:, None] * np.eye(2))
    for polar in globe.polar_zeros(values, spin):
        heights = np.full(len(polar.places), grid.bounds[0, 2])
        zeros = zeros.joined(replace(polar, places=np.column_stack([polar.places, heights])))
    return zeros
