"""The kinds of a flow's critical points, and how it turns around them."""

from functools import reduce

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.zeros import Zeros

KINDS = ("source", "sink", "saddle", "center", "spiral-source", "spiral-sink")
SOURCE, SINK, SADDLE, CENTER, SPIRAL_SOURCE, SPIRAL_SINK = range(len(KINDS))

# Rounding to float32 splits a double eigenvalue into a complex pair, by about the square root of its precision.
LEAST_SPIRAL = 1e-3
_EDGE_ON = 1e-3  # radians


def classify(zeros: Zeros, center_tolerance: float = 0.02) -> Array:
    """Classify the m zeros of a flow by the eigenvalues of their Jacobians, as (m,) int8.

    Codes that index `KINDS`.

    A complex pair of eigenvalues with |Re| ≤ `center_tolerance`·|Im| makes a center, in 3D whatever the third is.
    Otherwise real parts of one sign make a source or a sink, which spirals if there is a complex pair.
    All else is a saddle: in 2D, exactly the zeros that don't keep orientation.
    """
    largest = reduce(np.maximum, (np.abs(entry) for column in zeros.jacobians.T for entry in column))
    jacobians = zeros.jacobians / np.where(largest > 0, largest, 1)[:, None, None]
    describe = _planar if jacobians.shape[1] == 2 else _spatial
    saddle, repels, growth, turning = describe(jacobians, zeros.keeps_orientation)
    spirals = turning > LEAST_SPIRAL * np.abs(growth)
    center = spirals & (np.abs(growth) <= center_tolerance * turning)
    cases = [center, saddle, spirals & repels, spirals, repels]
    return np.select(cases, [CENTER, SADDLE, SPIRAL_SOURCE, SPIRAL_SINK, SOURCE], SINK).astype(np.int8)


def eigenvalues_of(zeros: Zeros) -> Array:
    """The (m, d) complex eigenvalues of the zeros' Jacobians, by falling real part and then imaginary part.

    A double eigenvalue that rounding has split into a complex pair is made real again.
    """
    found = np.linalg.eigvals(np.nan_to_num(zeros.jacobians)).astype(complex)
    found.imag[np.abs(found.imag) <= LEAST_SPIRAL * np.abs(found.real)] = 0
    return np.sort(found, axis=1)[:, ::-1]


def senses_of(zeros: Zeros, turning: Array, handedness: int) -> Array:
    """The sense of rotation at each zero, as (m,) int8: 1 for counterclockwise, and -1 for clockwise.

    `turning` is an (m,) mask of the centers and spirals, and all others get 0. In 3D the flow is seen from above. An
    upright plane of rotation is seen with x to the right, or failing that y. `handedness` is -1 if the last axis points
    down.
    """
    senses, jacobians = np.zeros(len(turning), np.int8), np.nan_to_num(zeros.jacobians[turning])
    if jacobians.shape[1] == 2:
        senses[turning] = handedness * np.sign(jacobians[:, 1, 0] - jacobians[:, 0, 1])
        return senses
    values, vectors = np.linalg.eig(jacobians)
    plane = vectors[np.arange(len(values)), :, values.imag.argmax(axis=1)]
    senses[turning] = senses_about(np.cross(plane.imag, plane.real), handedness)
    return senses


def senses_about(axes: Array, handedness: int, edge_on: float = _EDGE_ON) -> Array:
    """The (m,) senses of rotations about (m, 3) axes, seen as in `senses_of`.

    A view is passed over if the axis's part along it is at most `edge_on` times its largest.
    """
    x, y, z = axes.T
    views = np.column_stack([z, -handedness * y, handedness * x])
    seen = np.abs(views) > edge_on * np.abs(views).max(axis=1, keepdims=True)
    return np.asarray(np.sign(views[np.arange(len(views)), seen.argmax(axis=1)]), np.int8)


def _planar(jacobians: Array, keeps_orientation: Array) -> tuple[Array, Array, Array, Array]:
    """Whether each is a saddle, whether it repels, and the real and imaginary part of its complex pair, if any."""
    (a, b), (c, d) = jacobians.transpose(1, 2, 0)
    turning = np.sqrt(np.maximum(-b * c - ((a - d) / 2) ** 2, 0)) * keeps_orientation
    return ~keeps_orientation, a + d > 0, (a + d) / 2, turning


def _spatial(jacobians: Array, keeps_orientation: Array) -> tuple[Array, Array, Array, Array]:
    eigenvalues = np.linalg.eigvals(jacobians)
    pair = np.take_along_axis(eigenvalues, eigenvalues.imag.argmax(axis=1)[:, None], axis=1)[:, 0]
    repels = (eigenvalues.real > 0).all(axis=1) & keeps_orientation
    attracts = (eigenvalues.real < 0).all(axis=1) & ~keeps_orientation
    return ~(repels | attracts), repels, pair.real, pair.imag
