"""True sizes, centroids and distances, in a domain's own unit of length. On the globe they are in kilometres."""

from math import factorial, prod

import numpy as np

from topopilot.data.base import Table
from topopilot.data.grid import LEVELS, Grid
from topopilot.data.mesh import Domain
from topopilot.data.metric import (
    axis_scales,
    earth_radius,
    horizontal_positions,
    in_one_unit,
    is_map,
    length_unit,
    map_scale,
    stretches,
    true_places,
    unlike_axes,
)
from topopilot.data.units import as_written, has_offset, product
from topopilot.kernels.arrays import Array
from topopilot.numerics.region_sums import RegionSums, region_sums
from topopilot.topology.cells import Cells
from topopilot.topology.runs import Runs, runs_of
from topopilot.topology.sphere import unit_vectors

_POWERS = {1: "", 2: "²", 3: "³"}


def distance_unit(grid: Domain) -> str:
    """The unit of what `distances` gives. It is empty where the file gives none."""
    return "km" if grid.geographic else length_unit(grid)


def _size_units(grid: Domain) -> list[tuple[str, int]]:
    others = ["" if grid.units[axis] == LEVELS else grid.units[axis] for axis in unlike_axes(grid)]
    return [(distance_unit(grid), max(grid.dimension - len(others), 1)), *((units, 1) for units in others)]


def size_meaning(grid: Domain) -> str:
    """Say in words what a region's size is on this domain, as in "area on the globe in km²"."""
    (unit, power), *others = _size_units(grid)
    noun = ("length", "area", "volume")[power - 1] + (" on the globe" if map_scale(grid) else "")
    own = unit + _POWERS[power] if unit else "the data's length units"
    extents = [
        f", times the {'xyz'[axis]} extent" + (f" in {units}" if units else "")
        for axis, (units, _) in zip(unlike_axes(grid), others, strict=True)
    ]
    return f"{noun} in {own}{''.join(extents)}"


def integral_unit(grid: Domain, units: str) -> tuple[str, float]:
    """The unit of an integral of values in `units`, and the factor that a sum of values times sizes then needs.

    The unit is empty if it isn't known.
    """
    powers = (units, 1), *_size_units(grid)
    if all(unit for unit, _ in powers) and has_offset(units):
        return as_written(*powers), 1.0
    return product(*powers, per_second=False)


def size_unit(grid: Domain, less: int = 0) -> str:
    """The unit of a region's size, or with `less` = 1 of its surface. It is empty where it isn't one known unit."""
    (unit, power), *others = _size_units(grid)
    return unit + _POWERS[power - less] if unit and not others and power > less else ""


def vertex_measures(grid: Domain, whole_cells: bool = False) -> Array:
    """The area or volume that each vertex stands for, as (n,) float64. Together they make up the domain's.

    With `whole_cells`, a sample at the edge of a straight grid stands for a whole cell too, as an image's voxel does.
    """
    along_rows, rest = _measure_factors(grid, whole_cells)
    return np.asarray((along_rows * rest).ravel())


def total_measure(grid: Domain, missing: Array | None, whole_cells: bool = False) -> float:
    """The sum of the `vertex_measures`, but for the vertices that an (n,) boolean says are `missing`."""
    along_rows, rest = _measure_factors(grid, whole_cells)
    if rest.shape[2] == 1 and missing is None:
        return float(along_rows.sum() * rest.sum())
    return float((along_rows * rest).ravel().sum(where=missing is None or ~missing))


def _measure_factors(grid: Domain, whole_cells: bool) -> tuple[Array, Array]:
    """Two arrays, indexed [i] and [k, j, i], whose product is the `vertex_measures`. A mesh is one row."""
    scaled, is_flat = in_one_unit(grid), is_map(grid) or len(grid.frame) == grid.dimension
    if isinstance(scaled, Grid) and scaled.points is None:
        x, y, z = (_widths(scaled, axis, whole_cells) for axis in range(3))
        spanned = scaled.basis[list(scaled.lattice.axes)]
        measures = z[:, None, None] * y[:, None] * np.sqrt(np.linalg.det(spanned @ spanned.T))
    else:
        cells = (Cells(grid.lattice).triangulation() if isinstance(grid, Grid) else grid.complex).cells
        edges = scaled.positions(cells[:, 1:]) - scaled.positions(cells[:, :1])
        if grid.geographic:
            edges[..., 0] -= 360 * np.round(edges[..., 0] / 360)
        if is_map(grid) and not isinstance(grid, Grid):
            edges = _flat_images(unit_vectors(grid.points)[cells]) * earth_radius(grid)
        elif is_map(grid):
            edges = edges[..., :2]
        elif not is_flat and map_scale(grid):
            edges = edges @ stretches(grid, grid.positions(cells[:, 0]))
        shares = simplex_sizes(edges) / cells.shape[1]
        measures = np.bincount(cells.ravel(), np.repeat(shares, cells.shape[1]), grid.size).reshape(_block_shape(grid))
        x = np.ones(measures.shape[2])
    if isinstance(grid, Grid) and is_flat and map_scale(grid):
        places = horizontal_positions(grid)
        measures = measures * np.linalg.det(stretches(grid, places.reshape(-1, 2))).reshape(places.shape[:3])
    return x, measures / 1000 ** _size_units(grid)[0][1] if grid.geographic else measures


def _flat_images(corners: Array) -> Array:
    """Two edges of a flat triangle with the area of each spherical one, by Van Oosterom and Strackee's formula."""
    volumes, cosines = np.abs(np.linalg.det(corners)), (corners * np.roll(corners, 1, axis=1)).sum(axis=(1, 2))
    return np.asarray(np.sqrt(4 * np.arctan2(volumes, 1 + cosines))[:, None, None] * np.eye(2))


def simplex_sizes(edges: Array) -> Array:
    """The length, area or volume of each simplex, from the (c, k, any) edges that leave one of its corners."""
    return np.asarray(np.sqrt(np.abs(np.linalg.det(edges @ edges.transpose(0, 2, 1)))) / factorial(edges.shape[1]))


def _block_shape(grid: Domain) -> tuple[int, ...]:
    return grid.shape[::-1] if isinstance(grid, Grid) else (1, 1, grid.size)


def _widths(grid: Grid, axis: int, whole_cells: bool) -> Array:
    steps = np.abs(np.diff(grid.ticks[axis]))
    if not len(steps):
        return np.ones(1)
    before, after = [abs(grid.spacing[axis])] * 2 if grid.periodic[axis] else steps[[0, -1]] * whole_cells
    return np.asarray((np.append(before, steps) + np.append(steps, after)) / 2)


def shortest(grid: Domain, offsets: Array) -> Array:
    """The same (m, 3) offsets, but to the nearest copy where the domain is periodic."""
    if grid.periods is None:
        return offsets
    return np.asarray(offsets - np.round(offsets @ np.linalg.pinv(grid.periods)) @ grid.periods)


def distances(grid: Domain, positions: Array, place: Array) -> Array:
    """The (m,) true distances of (m, 3) positions from one place, or each from its own.

    They are in the `distance_unit`, and along great circles on a map. An axis that is no length is left out.
    """
    if not map_scale(grid):
        offsets = shortest(grid, positions - place) * axis_scales(grid)
        return np.asarray(np.linalg.norm(np.delete(offsets, unlike_axes(grid), axis=1), axis=1))
    return _over_the_earth(grid, true_places(grid, positions) - true_places(grid, np.atleast_2d(place)))


def hop_lengths(grid: Domain, positions: Array) -> Array:
    """The (m - 1,) `distances` from each of (m, 3) positions to the next."""
    if not map_scale(grid):
        return distances(grid, positions[:-1], positions[1:])
    return _over_the_earth(grid, np.diff(true_places(grid, positions), axis=0))


def _over_the_earth(grid: Domain, offsets: Array) -> Array:
    """The distances that differences of `true_places` stand for."""
    (x, y, z, *heights), radius = offsets.T, earth_radius(grid)
    arcs = 2 * radius * np.arcsin((np.sqrt(x * x + y * y + z * z) / (2 * radius)).clip(max=1))
    return np.asarray((np.hypot(arcs, *heights) if heights else arcs) / (1000 if grid.geographic else 1))


def measure_regions(grid: Domain, labels: Array, anchors: Array, values: Array | None = None, units: str = "") -> Table:
    """A table with a row for each region: its number of points, size, integral of the `values`, and centroid.

    `labels` is (n,), with each vertex's region or -1. `anchors` has one vertex of each region, around which it is held
    together across a periodic seam. The integral is in the `integral_unit` of the values' `units`.
    """
    sums, centroids = region_moments(grid, labels, anchors, values)
    table: Table = {"points": sums.points, "size": sums.size}
    if values is not None:
        table["integral"] = sums.integral * integral_unit(grid, units)[1]
    return table | {f"centroid_{axis}": column for axis, column in zip("xyz", centroids.T, strict=True)}


def region_moments(
    grid: Domain,
    labels: Array,
    anchors: Array,
    values: Array | None = None,
    whole_cells: bool = False,
    runs: Runs | None = None,
) -> tuple[RegionSums, Array]:
    """The sums over each region, weighted by the `vertex_measures`, and the regions' (m, 3) centroids.

    The arguments are as in `measure_regions`. A region with no size has its anchor for a centroid. The `runs` of
    the labels may be given if they are known.
    """
    shape, homes = _block_shape(grid), grid.positions(anchors)
    if isinstance(grid, Grid) and grid.periods is None and not grid.geographic:
        places = [grid.coordinate(axis) for axis in range(3)]
    else:
        inside, columns = np.flatnonzero(labels >= 0), np.zeros((3, grid.size))
        positions = grid.positions(inside)
        if isinstance(grid, Grid) and grid.periods is not None and not grid.geographic:
            positions -= _periods_too_far(grid, inside, labels[inside], anchors) @ grid.periods
        columns[:, inside] = (unit_vectors(positions) if grid.geographic else positions).T
        places = list(columns.reshape(3, *shape))
    factors = _measure_factors(grid, whole_cells)
    if runs is None or runs.width != shape[2]:
        runs = runs_of(labels.astype(np.int32, copy=False).reshape(-1, shape[2]), -1)
    sums = region_sums(runs, shape[1], len(anchors), values, *factors, places)
    has_size = sums.size > 0
    centroids = homes.copy()
    centroids[has_size] = sums.moments[has_size] / sums.size[has_size, None]
    if grid.geographic:
        (x, y, z), longitudes = centroids[has_size].T, homes[has_size, 0]
        heights = np.bincount(labels[inside], np.multiply(*factors).ravel()[inside] * positions[:, 2], len(anchors))
        centroids[has_size, 0] = longitudes + (np.degrees(np.arctan2(y, x)) - longitudes + 180) % 360 - 180
        centroids[has_size, 1] = np.degrees(np.arctan2(z, np.hypot(x, y)))
        centroids[has_size, 2] = heights[has_size] / sums.size[has_size]
    return sums, centroids


def _periods_too_far(grid: Grid, vertices: Array, own: Array, anchors: Array) -> Array:
    """For each vertex and periodic axis, by how many periods to move it back so that its region hangs together.

    A region is cut at a layer that it leaves empty. One that goes all round is cut opposite its anchor, and that layer
    counts half on each side.
    """
    columns = []
    for axis in np.flatnonzero(grid.periodic):
        count, stride = grid.shape[axis], prod(grid.shape[:axis])
        laps, ahead = np.divmod(vertices // stride % count - (anchors // stride % count)[own], count)
        wide = np.unique(own[ahead == count // 2])
        rows, filled = np.isin(own, wide), np.zeros((len(wide), count), bool)
        filled[np.searchsorted(wide, own[rows]), ahead[rows]] = True
        gaps = np.where(filled, count, np.abs(np.arange(count) - count / 2)).argmin(axis=1)
        cuts = np.full(len(anchors), count / 2)
        cuts[wide] = np.where(filled.all(axis=1), count / 2, gaps)
        columns.append(laps + np.heaviside(ahead - cuts[own], 0.5))
    return np.column_stack(columns)


def unbroken(grid: Domain, positions: Array, links: Array) -> Array:
    """The rows of the (c, 2) `links` between `positions` that don't jump across a periodic seam or the date line."""
    periods = np.array([[360.0, 0, 0]]) if grid.geographic else grid.periods
    if periods is None:
        return links
    turns = (positions[links[:, 1]] - positions[links[:, 0]]) @ np.linalg.pinv(periods)
    return np.asarray(links[(np.abs(turns) <= 0.5).all(axis=1)])
