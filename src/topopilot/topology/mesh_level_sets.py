"""Level sets of a piecewise linear field on a triangulation, by the same rules as on a lattice."""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Triangulation


class MeshLevelSets(NamedTuple):
    """A level set as segments (2D) or triangles (3D) between p points.

    Point i lies `shares[i]` of the way from the vertex `high[i]` to the vertex `low[i]`. `cells` is (c, d), and indexes
    the points.
    """

    high: Array
    low: Array
    shares: Array
    cells: Array

    def sample(self, rows: Array) -> Array:
        """Interpolate an (n, ...) array at the points, as (p, ...) float64. Pass the mesh's positions to get theirs."""
        start = rows[self.high].astype(np.float64)
        return np.asarray(start + self.shares.reshape(-1, *[1] * (rows.ndim - 1)) * (rows[self.low] - start))


def cut(mesh: Triangulation, points: Array, values: Array, level: float) -> MeshLevelSets:
    """Extract one level set of (n,) values, on a mesh whose vertices are at the (n, 3) `points`.

    It divides the vertices at or above the level from those below. Triangles face the higher values.
    """
    dimension, above = mesh.dimension, values >= np.float64(level)
    cells = mesh.cells[above[mesh.cells].any(axis=1) & ~above[mesh.cells].all(axis=1)].astype(np.int64)
    cells = cells[~np.isnan(values[cells]).any(axis=1)]
    cells = np.take_along_axis(cells, np.argsort(above[cells], axis=1, kind="stable"), axis=1)
    counts, parts = (~above[cells]).sum(axis=1), []
    for below in range(1, dimension + 1):
        edges = [(low, high) for low in range(below) for high in range(below, dimension + 1)]
        parts += [cells[counts == below][:, edges[at : at + dimension]] for at in range(len(edges) - dimension + 1)]
    ends = np.concatenate(parts)
    if dimension == 3:
        middles = points[ends].mean(axis=2, dtype=np.float64)
        backward = np.linalg.det(middles - points[ends[:, :1, 1]]) > 0
        ends[backward] = ends[backward, ::-1]
    low, high = ends[..., 0], ends[..., 1]
    keys = high * mesh.size + np.where(values[high] == np.float64(level), high, low)
    keys = keys[(np.diff(np.sort(keys, axis=1), axis=1) > 0).all(axis=1)]
    distinct, facets = np.unique(keys, return_inverse=True)
    high, low = np.divmod(distinct, mesh.size)
    start = values[high].astype(np.float64)
    shares = np.divide(level - start, values[low] - start, out=np.zeros(len(start)), where=high != low)
    return MeshLevelSets(high, low, shares, facets.reshape(-1, dimension))
