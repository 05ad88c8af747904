"""Finds and measures the connected components on one side of a level, for every operation that gives such regions."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from topopilot.data.base import Table, place_columns
from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.data.measures import region_moments, simplex_sizes
from topopilot.data.mesh import Domain, Mesh
from topopilot.data.metric import in_one_unit, map_scale, true_places, unlike_axes
from topopilot.data.regions import Components
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_blocks, together
from topopilot.numerics.crofton import crofton_areas
from topopilot.operations.calculus import globe_of
from topopilot.topology.cells import Cells
from topopilot.topology.components import component_runs, label_components, neighbour_offsets
from topopilot.topology.level_sets import level_sets
from topopilot.topology.mesh_level_sets import cut
from topopilot.topology.runs import Runs
from topopilot.topology.stars import boundary_of, edges_of

_MOST_STRETCHED_VOXEL = 20


def rounded_level(field: ScalarField, level: float) -> float:
    """The level rounded as the values were, so that 0.1 means the 0.1 in a file of single precision."""
    limit = float(np.finfo(field.values.dtype).max)
    return float(field.values.dtype.type(min(max(level, -limit), limit)))


def shape_of(field: ScalarField, level: float, above: bool) -> tuple[Array, Array | None]:
    """Masks of the n points that are strictly above (or below) the level, and of those that are missing, if any are."""
    values, bound, inside = field.values, rounded_level(field, level), np.empty(field.grid.size, bool)
    compare = np.greater if above else np.less

    def mark(block: slice) -> bool:
        compare(values[block], bound, out=inside[block])
        return bool(np.isnan(values[block].min()))

    has_gaps = any(in_blocks(mark, len(values)))
    if not isinstance(field.grid, Mesh):
        return inside, np.isnan(values) if has_gaps else None
    missing = np.isnan(values)
    inside[field.grid.unused], missing[field.grid.unused] = False, True
    return inside, missing


def span_of(field: ScalarField) -> str:
    """A clause on the field's range, to follow the news that a level misses it."""
    return "" if field.is_blank else ": the values run from {:.6g} to {:.6g}".format(*field.range)


def components_of(
    field: ScalarField,
    level: float,
    above: bool,
    connectivity: int | None = None,
    shape: tuple[Array, Array | None] | None = None,
) -> Components:
    """The connected components of the points strictly above (or below) a level, the largest first, with no remarks.

    The columns are `region`, `points`, `size`, `mean`, `min`, `max`, the centroid's place, `surface_area` and
    `on_boundary`. On a straight grid each sample stands for a whole cell, and the mean is weighted by those.
    The `shape` may be given if `shape_of` has been called already.
    """
    grid, (inside, missing) = field.grid, shape or shape_of(field, level, above)
    runs = None
    if isinstance(grid, Grid) and is_image(grid):
        runs, anchors = component_runs(grid.lattice, inside, connectivity)
        labels = runs.painted()
        surfaces = partial(_voxel_surfaces, grid, runs, len(anchors), inside if missing is None else inside | missing)
    else:
        labels, anchors = label_components(grid.complex, inside, connectivity)
        surfaces = partial(_level_surfaces, field, labels, len(anchors), level, above)
    measures: tuple[Callable[[], Any], ...] = (
        surfaces,
        partial(region_moments, grid, labels, anchors, field.values, whole_cells=True, runs=runs),
        partial(reach_boundary, grid, labels, len(anchors), missing, connectivity),
    )
    areas, (sums, centroids), on_boundary = together(*measures)
    means = np.divide(sums.integral, sums.size, out=(sums.least + sums.greatest) / 2, where=sums.size > 0)
    features: Table = {
        "region": np.arange(len(anchors)),
        "points": sums.points,
        "size": sums.size,
        "mean": means.clip(sums.least, sums.greatest),
        "min": sums.least,
        "max": sums.greatest,
        **place_columns(grid, centroids),
        "surface_area": areas,
        "on_boundary": on_boundary,
    }
    found = Components(grid, labels, features)
    return found if is_image(grid) else found.select(np.argsort(-sums.size, kind="stable"))


def is_image(grid: Domain) -> bool:
    """Whether all the domain's cells are one and the same box in true lengths, and not a sliver."""
    if isinstance(grid, Mesh) or grid.points is not None or not grid.is_even or map_scale(grid) or unlike_axes(grid):
        return False
    return bool(np.linalg.cond(cell_edges(grid)) <= _MOST_STRETCHED_VOXEL)


def cell_edges(grid: Grid) -> Array:
    """A straight grid's mean step along each axis that it spans, as (d, d) rows in its frame and unit of length."""
    scaled = in_one_unit(grid)
    return np.asarray(scaled.spacing[list(grid.lattice.axes), None] * scaled.geometry.basis)


def _padded(cells: Cells, rows: Array, mode: Literal["edge", "constant"]) -> Array:
    """The rows as a block with one more layer on every side: from across a seam, or else by the `mode` of np.pad."""
    wraps, block = cells.periodic[::-1], cells.block(rows)
    block = np.pad(block, [(1, 1) if each else (0, 0) for each in wraps], "wrap") if any(wraps) else block
    return np.asarray(np.pad(block, [(0, 0) if each else (1, 1) for each in wraps], mode))


def _voxel_surfaces(grid: Grid, runs: Runs, count: int, not_outside: Array) -> Array:
    return crofton_areas(runs, count, _padded(Cells(grid.lattice), not_outside, "edge"), cell_edges(grid))


def _level_surfaces(field: ScalarField, labels: Array, count: int, level: float, above: bool) -> Array:
    """The size of each region's part of the level set. It is NaN where the axes aren't all lengths."""
    grid = field.grid
    if unlike_axes(grid):
        return np.full(count, np.nan)
    # Shifted so that no vertex is on the level set, and each of its points lies on an edge that leaves a region.
    depths = (field.values - np.float64(rounded_level(field, level))) * (-1 if above else 1)
    depths[depths == 0] = 1e-6 * -depths.max(where=depths < 0, initial=-1)
    if isinstance(grid, Mesh):
        part = cut(grid.complex, grid.points, depths, 0.0)
        points, facets, owners = grid.between(part.sample), part.cells, labels[part.low[part.cells[:, 0]]]
    else:
        found = level_sets(grid.lattice, depths, [0.0])
        points, facets = grid.locate(found.indices), found.cells
        middles = found.indices[facets].mean(axis=1)[:, grid.lattice.axes]
        vertices, _, weights = Cells(grid.lattice).simplices_around(middles)
        nearest = np.where(labels[vertices] >= 0, weights, -1).argmax(axis=0)
        owners = labels[vertices[nearest, np.arange(len(facets))]]
    corners = true_places(grid, points)[facets] / (1000 if grid.geographic else 1)
    return np.bincount(owners + 1, simplex_sizes(corners[:, 1:] - corners[:, :1]), count + 1)[1:]


def reach_boundary(
    grid: Domain, labels: Array, count: int, missing: Array | None, connectivity: int | None = None
) -> Array:
    """Whether each region has a vertex at the domain's edge, or beside a `missing` one. A pole is no edge."""
    return np.bincount(_labels_at_edge(grid, labels, missing, connectivity) + 1, minlength=count + 1)[1:] > 0


def _labels_at_edge(grid: Domain, labels: Array, missing: Array | None, connectivity: int | None) -> Array:
    if isinstance(grid, Mesh):
        ends = edges_of(grid.complex)
        beside = [] if missing is None else [ends[:, missing[ends].any(axis=0)]]
        return np.asarray(labels[np.concatenate([boundary_of(grid.complex), *beside], axis=None)])
    cells, globe = Cells(grid.lattice), globe_of(grid)
    block, found = cells.block(labels), [np.empty(0, labels.dtype)]
    for axis, (count, wraps) in enumerate(zip(cells.vertex_counts, cells.periodic, strict=True)):
        poles = globe.pole_rows if globe and axis == 1 else ()
        found += [block.take(end, block.ndim - 1 - axis) for end in (0, count - 1) if not wraps and end not in poles]
    if missing is not None:
        around, beside_missing = _padded(cells, missing, "constant"), np.zeros(block.shape, bool)
        for offset in neighbour_offsets(grid.dimension, connectivity)[:, ::-1] + 1:
            beside_missing |= around[tuple(map(slice, offset, offset + block.shape))]
        found.append(block[beside_missing])
    return np.concatenate(found, axis=None)
