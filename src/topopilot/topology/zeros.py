"""The zeros of a piecewise linear vector field: what holds on lattices and meshes alike.

A *site* is a vertex, an edge, a triangle or a tetrahedron with exactly one zero inside it. The zeros of a simplex
are the convex hull of the sites among its faces, so sites that share a simplex lie in one piece of the zero set.

- A piece of one site is one point, wherever it lies.
- A longer piece that reaches the boundary (a no-slip wall) or an all-zero simplex (land) is no point.
- Any other piece is one point if the field winds around it. Its winding number is the signed count of the simplices
  that hold a zero of the field minus (ε, ε², ε³): Edelsbrunner and Mücke's simulation of simplicity (1990).
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.predicates import dependence, determinant_signs


@dataclass(frozen=True, eq=False)
class Zeros:
    """The m zeros of a vector field.

    `places` has a row for each: fractional indices on a lattice, and a position on a mesh. `jacobians` is (m, d, d),
    indexed [zero, component, axis]. Where several simplices share a zero, its Jacobian is their mean.

    The other two are (m,) booleans. `keeps_orientation` says that the field winds positively around the zero, as at a
    source in 2D and unlike at a saddle. `on_boundary` marks a zero that lies exactly on the edge of the domain, or of a
    hole that missing points leave.
    """

    places: Array
    jacobians: Array
    keeps_orientation: Array
    on_boundary: Array

    def select(self, chosen: Array) -> "Zeros":
        """The zeros that a mask or an array of rows chooses."""
        return Zeros(*(column[chosen] for column in vars(self).values()))

    def joined(self, other: "Zeros") -> "Zeros":
        """These zeros, followed by the other's."""
        return Zeros(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def stretched(self, maps: Array) -> "Zeros":
        """The same zeros in other coordinates, whose derivatives by the present ones are the (m, d, d) `maps`."""
        kept = self.keeps_orientation ^ (np.linalg.slogdet(maps).sign < 0)
        return replace(self, jacobians=self.jacobians @ np.linalg.pinv(maps), keeps_orientation=kept)


class ZeroCandidates(NamedTuple):
    """One row for each site in each simplex that has it as a face."""

    site: Array
    simplex: Array
    places: Array
    jacobian: Array
    orientation: Array  # of the simplex's map: 1, -1, or 0 if it is singular
    winding: Array  # the same if the simplex holds the perturbed zero, else 0
    full_star: Array  # how many simplices have this face, away from any boundary
    is_still: Array  # whether the site is a vertex of land or of a wall


def zeros_among(seen: ZeroCandidates) -> Zeros:
    """Reduce the candidates to one zero for each piece of the zero set that counts as a point."""
    inside, shared = np.flatnonzero(seen.full_star == 1), np.flatnonzero(seen.full_star > 1)
    on_boundary = np.zeros(len(seen.site), bool)
    if len(shared):
        chosen, jacobians, exposed = _one_for_each_piece(ZeroCandidates(*(column[shared] for column in seen)))
        shared = shared[chosen]
        seen.jacobian[shared], on_boundary[shared] = jacobians, exposed
    kept = np.concatenate([inside, shared])
    kept = kept[np.argsort(seen.simplex[kept], kind="stable")]
    return Zeros(seen.places[kept], seen.jacobian[kept], seen.orientation[kept] > 0, on_boundary[kept])


def sign_bits(values: Array, still: Array) -> Array:
    """Two bits for each component: positive, negative. Vertices that share a bit have no zero between them.

    Still and missing vertices have every bit, as no zero that is worth finding depends on them.
    """
    signs = (still | np.isnan(values[:, 0])) * np.uint8(255)
    for axis, component in enumerate(values.T):
        signs |= (component > 0) * np.uint8(1 << 2 * axis)
        signs |= (component < 0) * np.uint8(2 << 2 * axis)
    return np.asarray(signs)


def sites_in(vectors: Array) -> tuple[Array, Array, Array]:
    """Find the sites among the faces of m simplices, from the (d + 1, d, m) vectors at their corners.

    Returns, for each of k sites: its simplex (k,), its barycentric weights up to scale (d + 1, k), and the sign of the
    simplex's determinant (k,).
    """
    weights = dependence(vectors)
    positive, negative = weights.max(axis=0) > 0, weights.min(axis=0) < 0
    regular, singular = np.flatnonzero(positive ^ negative), np.flatnonzero(~(positive | negative))
    found = [(regular, np.abs(weights.take(regular, axis=1)), np.where(positive[regular], 1, -1).astype(np.int8))]
    if len(singular):
        for size in range(1, len(vectors)):
            for face in map(list, combinations(range(len(vectors)), size)):
                on_face = np.zeros((len(vectors), len(singular)))
                on_face[face] = _weights_of_lone_zero(vectors[face].take(singular, axis=-1))
                held = np.flatnonzero(on_face.any(axis=0))
                found.append((singular[held], on_face[:, held], np.zeros(len(held), np.int8)))
    holders, weights, orientation = (np.concatenate(column, axis=-1) for column in zip(*found, strict=True))
    return holders, weights, orientation


def _weights_of_lone_zero(vectors: Array) -> Array:
    """Positive weights where a face of a singular simplex is a site, and zeros elsewhere."""
    size, dimension, count = vectors.shape
    if size == 1:
        return np.asarray(~vectors.any(axis=1))
    weights = np.zeros((size, count))
    for components in combinations(range(dimension), size - 1):
        projected = dependence(vectors[:, components])
        agree = (projected > 0).all(axis=0) | (projected < 0).all(axis=0)
        weights[:, agree] = np.abs(projected[:, agree])
    # A facet is dependent because its simplex is singular. An edge in 3D may only look so in projection.
    if size < dimension:
        for components in combinations(range(dimension), size):
            weights[:, determinant_signs(vectors[:, components]) != 0] = 0
    return weights


def holds_perturbed_zero(vectors: Array, weights: Array, orientation: Array) -> Array:
    """Whether each site's simplex still holds a zero once the field is perturbed, as a (k,) mask.

    A weight that is zero takes the sign of its first term in ε that isn't.
    """
    holds = orientation != 0
    on_face = np.flatnonzero(holds & (weights == 0).any(axis=0))
    if not len(on_face):
        return np.asarray(holds)
    signs = np.sign(weights[:, on_face])
    for component in range(vectors.shape[1]):
        derivative = vectors.take(on_face, axis=-1)
        derivative[:, component] = -1
        signs = np.where(signs == 0, np.sign(dependence(derivative)) * orientation[on_face], signs)
    holds[on_face] = (signs > 0).all(axis=0)
    return np.asarray(holds)


def _one_for_each_piece(seen: ZeroCandidates) -> tuple[Array, Array, Array]:
    """For each piece that is a point: the candidate that stands for it, its Jacobian, and if it is on the boundary."""
    sites, site, star = np.unique(seen.site, return_inverse=True, return_counts=True)
    piece = _pieces(site, seen.simplex)
    exposed = np.bincount(piece, star[site] < seen.full_star) > 0
    piece_of_site = np.empty(len(sites), np.int64)
    piece_of_site[site] = piece
    isolated = np.bincount(piece_of_site) == 1
    winding = np.where(exposed, 0, np.sign(np.bincount(piece, seen.winding)))
    is_point = (isolated | (winding != 0)) & (np.bincount(piece, seen.is_still) == 0)

    # Where no winding decides, the simplices vote, and a draw reverses orientation.
    vote = np.where(np.bincount(piece, seen.orientation) > 0, 1, -1)
    agreement = seen.orientation * np.where(winding == 0, vote, winding)[piece]
    ranked = np.lexsort((seen.simplex, seen.site, -agreement, piece))
    chosen = ranked[np.unique(piece[ranked], return_index=True)[1]]
    alike = seen.orientation == seen.orientation[chosen][piece]
    means = np.zeros_like(seen.jacobian[chosen])
    np.add.at(means, piece[alike], seen.jacobian[alike] / np.bincount(piece, alike)[piece[alike], None, None])
    faithful = determinant_signs(means.T) == seen.orientation[chosen]
    jacobians = np.where(faithful[:, None, None], means, seen.jacobian[chosen])
    return chosen[is_point], jacobians[is_point], exposed[is_point]


def _pieces(site: Array, simplex: Array) -> Array:
    """Numbers the connected pieces of the zero set, for each candidate."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    _, first, same_simplex = np.unique(simplex, return_index=True, return_inverse=True)
    links = coo_array((np.ones(len(site)), (site, site[first][same_simplex])), shape=(site.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][site])
