"""Sizes, centroids and distances in a domain's own units. On the globe they are in kilometres."""

from math import factorial

import numpy as np

from topopilot.data.base import Table
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.data.mesh import Domain
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Array
from topopilot.topology.sphere import unit_vectors

_RADIUS = EARTH_RADIUS / 1000


def size_meaning(grid: Domain) -> str:
    if grid.geographic:
        return "area on the globe in km²" if grid.dimension == 2 else "area on the globe in km², times the z extent"
    return f"{'area' if grid.dimension == 2 else 'volume'} in the data's length units"


def vertex_measures(grid: Domain) -> Array:
    """The area or volume that each vertex stands for. Together they make up the domain's."""
    if isinstance(grid, Grid) and grid.points is None:
        x, y, z = (_widths(grid, axis) for axis in range(3))
        spanned = grid.basis[list(grid.lattice.axes)]
        measures = (z[:, None, None] * y[:, None] * x).ravel() * np.sqrt(np.linalg.det(spanned @ spanned.T))
    else:
        cells = (Cells(grid.lattice).triangulation() if isinstance(grid, Grid) else grid.complex).cells
        edges = grid.positions(cells[:, 1:]) - grid.positions(cells[:, :1])
        if grid.geographic:
            edges[..., 0] -= 360 * np.round(edges[..., 0] / 360)
        shares = np.sqrt(np.abs(np.linalg.det(edges @ edges.transpose(0, 2, 1)))) / factorial(cells.shape[1])
        measures = np.bincount(cells.ravel(), np.repeat(shares, cells.shape[1]), grid.size)
    if isinstance(grid, Grid) and grid.geographic:
        cosines = np.broadcast_to(np.cos(np.radians(grid.coordinate(1))), grid.shape[::-1]).ravel()
        measures = measures * cosines * np.radians(_RADIUS) ** 2
    return np.asarray(measures)


def _widths(grid: Grid, axis: int) -> Array:
    steps = np.abs(np.diff(grid.ticks[axis]))
    if not len(steps):
        return np.ones(1)
    closing = [abs(grid.spacing[axis]) if grid.periodic[axis] else 0]
    return np.asarray((np.concatenate([closing, steps]) + np.concatenate([steps, closing])) / 2)


def shortest(grid: Domain, offsets: Array) -> Array:
    """The same offsets, but to the nearest copy where the domain repeats."""
    if grid.periods is None:
        return offsets
    return np.asarray(offsets - np.round(offsets @ np.linalg.pinv(grid.periods)) @ grid.periods)


def distances(grid: Domain, positions: Array, place: Array) -> Array:
    """From one place, or from one for each position."""
    if not grid.geographic:
        return np.asarray(np.linalg.norm(shortest(grid, positions - place), axis=1))
    chords = np.linalg.norm(unit_vectors(positions) - unit_vectors(np.atleast_2d(place)), axis=1)
    return np.asarray(2 * _RADIUS * np.arcsin((chords / 2).clip(max=1)))


def measure_regions(grid: Domain, labels: Array, anchors: Array, values: Array | None = None) -> Table:
    """Each region's points, size, integral and centroid. Across a seam, it hangs together around its anchor vertex."""
    inside = np.flatnonzero(labels >= 0)
    own, weights, count = labels[inside], vertex_measures(grid)[inside], len(anchors)
    table: Table = {"points": np.bincount(own, minlength=count), "size": np.bincount(own, weights, count)}
    if values is not None:
        table["integral"] = np.bincount(own, weights * values[inside], count)

    def means(rows: Array) -> Array:
        sums = np.stack([np.bincount(own, weights * column, count) for column in rows.T], axis=1)
        return np.asarray(sums / np.where(table["size"] > 0, table["size"], np.nan)[:, None])

    homes, positions = grid.positions(anchors), grid.positions(inside)
    centroids = homes + means(shortest(grid, positions - homes[own]))
    if grid.geographic:
        x, y, z = means(unit_vectors(positions)).T
        centroids[:, 0] = homes[:, 0] + (np.degrees(np.arctan2(y, x)) - homes[:, 0] + 180) % 360 - 180
        centroids[:, 1] = np.degrees(np.arctan2(z, np.hypot(x, y)))
    return table | {f"centroid_{axis}": column for axis, column in zip("xyz", centroids.T, strict=True)}


def unbroken(grid: Domain, positions: Array, links: Array) -> Array:
    """The pairs of rows that don't jump across a periodic seam, and so can be drawn as lines."""
    periods = np.array([[360.0, 0, 0]]) if grid.geographic else grid.periods
    if periods is None:
        return links
    turns = (positions[links[:, 1]] - positions[links[:, 0]]) @ np.linalg.pinv(periods)
    return np.asarray(links[(np.abs(turns) <= 0.5).all(axis=1)])
