"""The lines on which a 3D flow is parallel to the axis that it swirls around.

That axis is the real eigenvector of a Jacobian J whose other eigenvalues are complex (Sujudi and Haimes 1995), so that
v is parallel to Jv there (Peikert and Roth 1999). The part of v across the axis winds once around such a line. Its
angle is followed along the edges of the tetrahedra, and a line crosses each triangle round which that adds up to a
whole turn. Two triangles that share an edge share its angle, so a line never breaks between them, even if it runs along
an edge, or if the flow along it is zero.
"""

from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Complex, Lattice

_FACES = np.array([[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]])  # all turning the same way, as seen from outside
_ALIKE = 0.5  # the cosine of an angle within which directions leave no room to wind
_ASKEW = np.array([0.5377, 0.3188, 0.7805])  # a direction that no grid favours


class Crossings(NamedTuple):
    """The p points at which lines cross triangles, given by their (p, 3) `vertices` and `weights`.

    `links` is (s, 2), and has the rows of two points for each tetrahedron that a line passes through.
    """

    vertices: Array
    weights: Array
    links: Array


def core_crossings(cells: Complex, velocities: Array, axes: Array) -> Crossings:
    """Find the lines on which the (n, 3) velocities are parallel to the (n, 3) unit axes, which may be NaN."""
    # The nudge moves a line off any vertex that it would run through.
    across = velocities + np.outer(1e-9 * np.einsum("nx->n", np.abs(velocities), dtype=np.float64) + 1e-150, _ASKEW)
    across -= np.einsum("nx,nx->n", across, axes)[:, None] * axes
    lengths = np.sqrt(np.einsum("nx,nx->n", across, across))
    with np.errstate(invalid="ignore", divide="ignore"):
        directions = across / lengths[:, None]
    tetrahedra = _near_a_line(cells, directions)
    turns = np.zeros((len(tetrahedra), 4), np.int8)
    arrays = read_only(tetrahedra, np.int64), read_only(axes, np.float64), read_only(directions, np.float64)
    in_slabs(_count_turns, len(turns), *arrays, turns, grain=1 << 12)
    passed = (turns != 0).any(axis=1) & (turns.sum(axis=1) == 0)
    ends = [tetrahedra[passed][:, _FACES][turns[passed] == way] for way in (-1, 1)]
    faces = np.sort(np.stack(ends, axis=1).reshape(-1, 3), axis=1).astype(np.int64)
    edges = np.unique(faces[:, 0] * cells.size + faces[:, 1], return_inverse=True)[1]
    _, firsts, links = np.unique(edges * cells.size + faces[:, 2], return_index=True, return_inverse=True)
    vertices = faces[firsts]
    corners, axis = across[vertices], axes[vertices].sum(axis=1)
    areas = np.einsum("pcx,px->pc", np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1)), axis)
    areas = np.abs(areas) + 1e-300
    return Crossings(vertices, areas / areas.sum(axis=1, keepdims=True), links.reshape(-1, 2))


def _near_a_line(cells: Complex, directions: Array) -> Array:
    """The (t, 4) tetrahedra of the cells in which the directions differ enough to wind."""
    if isinstance(cells, Lattice):
        boxes = Cells(cells)
        closed = boxes.closed(directions)
        first, *others = (boxes.at_corner(closed, corner) for corner in boxes.corners)
    else:
        first, *others = (directions[corner] for corner in cells.cells.T)
    differ = np.zeros(first.shape[:-1], bool)
    for other in others:
        differ |= ~(np.einsum("...x,...x->...", first, other) > _ALIKE)
    if not isinstance(cells, Lattice):
        return np.asarray(cells.cells[differ])
    known = ~np.isnan(closed[..., 0])
    differ &= sum(boxes.at_corner(known, corner).view(np.int8) for corner in boxes.corners) >= 4
    origins = boxes.origins(np.flatnonzero(differ))
    corners = np.column_stack([boxes.vertices(origins + corner[:, None]) for corner in boxes.corners])
    return np.asarray(corners.take(boxes.simplices.dot((1, 2, 4)), axis=1).reshape(-1, 4))


@in_place_kernel
def _angle(axes: Array, directions: Array, one: int, other: int) -> float:
    """From one vertex's direction to the other's, about their mean axis. NaN if the axes are opposed."""
    a, b = min(one, other), max(one, other)
    x, y, z = axes[a, 0] + axes[b, 0], axes[a, 1] + axes[b, 1], axes[a, 2] + axes[b, 2]
    square = x * x + y * y + z * z
    if not square > 2:
        return np.nan
    ax, ay, az = directions[a, 0], directions[a, 1], directions[a, 2]
    bx, by, bz = directions[b, 0], directions[b, 1], directions[b, 2]
    sine = (x * (ay * bz - az * by) + y * (az * bx - ax * bz) + z * (ax * by - ay * bx)) / np.sqrt(square)
    cosine = ax * bx + ay * by + az * bz - (ax * x + ay * y + az * z) * (bx * x + by * y + bz * z) / square
    return float(np.arctan2(sine, cosine) * (1 if one < other else -1))


@in_place_kernel
def _count_turns(start: int, stop: int, tetrahedra: Array, axes: Array, directions: Array, turns: Array) -> None:
    """The whole turns round each of the `_FACES`. They stay 0 in a tetrahedron with an edge that has no angle."""
    for row in range(start, stop):
        a, b, c, d = tetrahedra[row, 0], tetrahedra[row, 1], tetrahedra[row, 2], tetrahedra[row, 3]
        if np.isnan(axes[a, 0] + axes[b, 0] + axes[c, 0] + axes[d, 0]):
            continue
        ab, ac, ad = _angle(axes, directions, a, b), _angle(axes, directions, a, c), _angle(axes, directions, a, d)
        bc, bd, cd = _angle(axes, directions, b, c), _angle(axes, directions, b, d), _angle(axes, directions, c, d)
        if not np.isnan(ab + ac + ad + bc + bd + cd):
            for face, total in enumerate((bc + cd - bd, ad - cd - ac, ab + bd - ad, ac - bc - ab)):
                turns[row, face] = np.rint(total / (2 * np.pi))
