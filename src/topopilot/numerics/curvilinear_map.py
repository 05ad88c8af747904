"""Gradients and zeros on a lattice that lists each vertex's longitude and latitude, per radius of the sphere.

Longitude jumps at a seam, and east turns all round at a pole. So both are found in the space around the sphere, and
only then given eastward and northward parts.

`points` is (n, 3) and begins with longitude and latitude in degrees. `counting` is the lattice's geometry in its own
indices.
"""

from dataclasses import replace

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.numerics import derivatives
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice
from topopilot.topology.lattice_zeros import find_zeros
from topopilot.topology.sphere import compass, unit_vectors
from topopilot.topology.zeros import Zeros

_SHORTEST_STEP = 1e-9  # in radii; a row with shorter ones is drawn together at a pole


def gradient(lattice: Lattice, counting: Geometry, points: Array, values: Array) -> Array:
    """Differentiate (n,) scalars or (n, 2) vectors. The result has one more axis: the derivatives east and north.

    Those of a vector include the turning of the two directions.
    """
    axes = compass(points)
    in_space = values if values.ndim == 1 else np.einsum("na,nax->nx", values, axes)
    slopes = derivatives.curvilinear_gradient(lattice, counting, unit_vectors(points), in_space)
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

    x, y, z = between(places).T
    longitudes, latitudes = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    west = (points[:, 0].min() + points[:, 0].max()) / 2 - 180
    positions = np.column_stack([west + (longitudes - west) % 360, latitudes, between(points)[:, 2]])
    slopes = (1, 1j) @ found.jacobians * _headings(positions, between(rows))[:, None] ** spin
    found = replace(found, places=positions, jacobians=np.stack([slopes.real, slopes.imag], axis=1))
    edges = np.diff(places[vertices.T], axis=1)
    return found.stretched(compass(positions) @ edges.transpose(0, 2, 1) @ steps)


def _headings(positions: Array, steps: Array) -> Array:
    """The directions of steps in space, as complex numbers of length 1 with east as 1 and north as i."""
    headings = np.einsum("nax,nx->na", compass(positions), steps) @ (1, 1j)
    return np.asarray(np.where(np.abs(headings) > _SHORTEST_STEP, np.exp(1j * np.angle(headings)), np.nan))
