"""The zeros of a piecewise linear vector field on a triangulation, by the rules in `zeros`."""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Triangulation
from topopilot.topology.stars import boundary_of
from topopilot.topology.zeros import ZeroCandidates, Zeros, holds_perturbed_zero, sign_bits, sites_in, zeros_among


def find_mesh_zeros(mesh: Triangulation, points: Array, frame: Array, values: Array) -> Zeros:
    """Find the zeros of a vector field on a mesh, in the order of their cells.

    `points` has the position of each vertex, and `frame` d orthonormal rows that span the mesh. `values` is (n, d),
    with its components along those rows. The `places` of the result are in the coordinates of `points`.
    """
    still = _still_vertices(mesh, values)
    simplices = np.flatnonzero(np.bitwise_and.reduce(sign_bits(values, still)[mesh.cells], axis=1) == 0)
    simplices = simplices[np.isfinite(values[mesh.cells[simplices]]).all(axis=(1, 2))]
    vectors = np.ascontiguousarray(values[mesh.cells[simplices]].transpose(1, 2, 0), np.float64)
    holders, weights, orientation = sites_in(vectors)
    simplices, vectors = simplices[holders], vectors.take(holders, axis=-1)
    vertices = mesh.cells[simplices]

    corners = points[vertices].astype(np.float64)
    edges = (corners[:, 1:] - corners[:, :1]) @ frame.T
    handedness = np.where(np.linalg.slogdet(edges).sign < 0, -1, 1)
    faces = np.sort(np.where(weights.T > 0, vertices, -1), axis=1)
    distinct, site = np.unique(faces, axis=0, return_inverse=True)
    seen = ZeroCandidates(
        site=site,
        simplex=simplices,
        places=np.einsum("cm,mcx->mx", weights / weights.sum(axis=0), corners),
        jacobian=(np.linalg.pinv(edges) @ (vectors[1:] - vectors[0]).transpose(2, 0, 1)).transpose(0, 2, 1),
        orientation=orientation * handedness,
        winding=orientation * handedness * holds_perturbed_zero(vectors, weights, orientation),
        full_star=_full_stars(mesh, distinct)[site],
        is_still=(faces[:, -2] < 0) & still[faces[:, -1]],
    )
    return zeros_among(seen)


def _still_vertices(mesh: Triangulation, values: Array) -> Array:
    """Marks the vertices of all-zero simplices, and of all-zero edges between vertices on the boundary."""
    zero, still = np.asarray(~values.any(axis=1)), np.zeros(mesh.size, bool)
    if zero.any():
        wall = zero & np.isin(np.arange(mesh.size), boundary_of(mesh))
        still[mesh.cells[zero[mesh.cells].all(axis=1)]] = True
        for pair in combinations(range(mesh.dimension + 1), 2):
            edges = mesh.cells[:, pair]
            still[edges[wall[edges].all(axis=1)]] = True
    return still


def _full_stars(mesh: Triangulation, faces: Array) -> Array:
    """How many cells have each face, and more if it is on the boundary. Faces are padded with -1 in front."""
    counts, shared = np.ones(len(faces), np.int64), faces[:, 0] < 0
    if shared.any():
        counts[shared] = sum(_holding(faces[shared], rows, mesh.size) for rows in (mesh.cells, boundary_of(mesh)))
    return counts


def _holding(faces: Array, simplices: Array, size: int) -> Array:
    """How many of the simplices have each face."""

    def members(rows: Array) -> csr_array:
        row, column = np.nonzero(rows >= 0)
        return csr_array((np.ones(len(row), np.int8), (row, rows[row, column])), shape=(len(rows), size))

    common = (members(faces) @ members(simplices).T).tocoo()
    return np.bincount(common.row[common.data == (faces >= 0).sum(axis=1)[common.row]], minlength=len(faces))
