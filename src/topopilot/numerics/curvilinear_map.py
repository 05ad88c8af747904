"""Gradients and zeros on a lattice or a mesh that lists each vertex's longitude and latitude, per radius.

Longitude jumps at a seam, and east turns all round at a pole. So both are found in the space around the sphere, and
only then given eastward and northward parts.

`points` is (n, 3) and begins with longitude and latitude in degrees. `counting` is the lattice's geometry in its own
indices.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.numerics import derivatives
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice, Triangulation
from topopilot.topology.lattice_zeros import find_zeros
from topopilot.topology.sphere import compass, positions_of, unit_vectors
from topopilot.topology.zeros import Zeros

_SHORTEST_STEP = 1e-9  # in radii; a row with shorter ones is drawn together at a pole
_HALVINGS = 8


def gradient(lattice: Lattice, counting: Geometry, points: Array, values: Array) -> Array:
    """Differentiate (n,) scalars or (n, 2) vectors. The result has one more axis: the derivatives east and north.

    Those of a vector include the turning of the two directions.
    """
    return _by_compass(partial(derivatives.curvilinear_gradient, lattice, counting), points, values)


def mesh_gradient(mesh: Triangulation, points: Array, values: Array) -> Array:
    """The same as `gradient`, on triangles."""
    return _by_compass(partial(derivatives.mesh_gradient, mesh), points, values)


def _by_compass(differentiate: Callable[[Array, Array], Array], points: Array, values: Array) -> Array:
    axes = compass(points)
    in_space = values if values.ndim == 1 else np.einsum("na,nax->nx", values, axes)
    slopes = differentiate(unit_vectors(points), in_space)
    slopes = np.einsum("nax,n...x->n...a", axes, slopes)
    return np.asarray(slopes if values.ndim == 1 else axes @ slopes)


def zeros(lattice: Lattice, counting: Geometry, points: Array, values: Array, spin: int) -> Zeros:
    """Find the zeros of (n, 2) eastward and northward components. Their `places` are longitude, latitude and z.

    The components are interpolated along and across the rows of the lattice. `spin` is as in `Globe.polar_zeros`.
    """
    places = unit_vectors(points)
    rows = derivatives.gradient(lattice, counting, places)[..., 0]
    turned = values @ (1, 1j) * _headings(points, rows).conj() ** spin
    found = find_zeros(lattice, counting, np.column_stack([turned.real, turned.imag]))
    vertices, steps, weights = Cells(lattice).simplices_around(found.places[:, lattice.axes])

    def between(columns: Array) -> Array:
        return np.asarray(np.einsum("vm,vmx->mx", weights, columns[vertices]))

    positions = _positions(between(places), points) + between(points) * (0, 0, 1)
    found = _turned(found, positions, _headings(positions, between(rows)) ** spin)
    edges = np.diff(places[vertices.T], axis=1)
    return found.stretched(compass(positions) @ edges.transpose(0, 2, 1) @ steps)


def mesh_zeros(mesh: Triangulation, points: Array, values: Array, spin: int) -> Zeros:
    """The same as `zeros`, on triangles. Each half of the sphere is taken in its own stereographic chart.

    The two interpolate a little differently along the edges that they share. So of a few ways to halve the sphere, the
    one is taken where the field turns least along those, and no zero is near.
    """
    from topopilot.topology.mesh_zeros import find_mesh_zeros

    places, vectors = unit_vectors(points), values @ (1, 1j)
    middles = places[mesh.cells].sum(axis=1)

    def along_chart(axes: Array) -> Array:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(vectors * _headings(points, _chart_rows(places, axes)).conj() ** spin)

    def turn_on_border(axes: Array) -> float:
        sides = places[mesh.cells] @ axes[2] > 0
        corners = along_chart(axes)[mesh.cells[sides.any(axis=1) & ~sides.all(axis=1)]]
        turns = corners * np.roll(corners, 1, axis=1).conj()
        return float(np.nanmax(np.where(turns == 0, np.pi, np.abs(np.angle(turns))), initial=0))

    centres = [places.mean(axis=0) + 1e-9, *np.random.default_rng(0).normal(size=(_HALVINGS, 3))]
    frames = (np.vstack([compass(at)[0], unit_vectors(at)]) for at in (positions_of(one[None]) for one in centres))
    best, halves = min(frames, key=turn_on_border), []
    is_near = middles @ best[2] > 0
    for axes, own in ((best, is_near), (best * [[1], [-1], [-1]], ~is_near)):
        local = places @ axes.T
        chart = local * (1, 1, 0) / (1 + local[:, 2:]).clip(1e-9)
        half, turned = Triangulation(mesh.size, mesh.cells[own]), along_chart(axes)
        found = find_mesh_zeros(half, chart, np.eye(3)[:2], np.column_stack([turned.real, turned.imag]))
        scales = 2 / (1 + (found.places**2).sum(axis=1, keepdims=True))
        directions = ((found.places + np.array([0, 0, 1])) * scales - (0, 0, 1)) @ axes
        positions = _positions(directions, points)
        headings = _headings(positions, _chart_rows(directions, axes))
        rows = headings[:, None] * (1, 1j) * scales
        halves.append(_turned(found, positions, headings**spin).stretched(np.stack([rows.real, rows.imag], axis=1)))
    return halves[0].joined(halves[1])


def _chart_rows(places: Array, axes: Array) -> Array:
    """The direction of x in the stereographic chart that touches the sphere at the last of three orthonormal `axes`."""
    return np.asarray(axes[0] - ((places @ axes[0]) / (1 + places @ axes[2]))[:, None] * (places + axes[2]))


def _positions(directions: Array, points: Array) -> Array:
    return positions_of(directions, (points[:, 0].min() + points[:, 0].max()) / 2 - 180)


def _turned(found: Zeros, positions: Array, turns: Array) -> Zeros:
    """At these positions, and with the components of their Jacobians turned by these complex numbers."""
    slopes = (1, 1j) @ found.jacobians * turns[:, None]
    return replace(found, places=positions, jacobians=np.stack([slopes.real, slopes.imag], axis=1))


def _headings(positions: Array, steps: Array) -> Array:
    """The directions of steps in space, as complex numbers of length 1 with east as 1 and north as i."""
    headings = np.einsum("nax,nx->na", compass(positions), steps) @ (1, 1j)
    return np.asarray(np.where(np.abs(headings) > _SHORTEST_STEP, np.exp(1j * np.angle(headings)), np.nan))
