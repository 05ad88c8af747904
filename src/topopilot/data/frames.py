"""The axes of the plane that some points lie in."""

import numpy as np

from topopilot.kernels.arrays import Array

# Coordinates are often saved in single precision, or to six digits.
_FLATNESS = 1e-5


def frame_of(points: Array) -> Array:
    """Two orthonormal rows that span the points' plane, or the world's three axes if they lie in none."""
    offsets = np.subtract(points, points.mean(axis=0, dtype=np.float64))
    extents = np.ptp(offsets, axis=0)
    thinnest = 2 - int(np.argmin(extents[::-1]))
    if extents[thinnest] <= _FLATNESS * extents.max():
        return np.delete(np.eye(3), thinnest, axis=0)
    normal = np.linalg.eigh(offsets.T @ offsets).eigenvectors[:, 0]
    if np.ptp(offsets @ normal) > _FLATNESS * extents.max():
        return np.eye(3)
    return orthonormal(np.delete(np.eye(3) - np.outer(normal, normal), np.abs(normal).argmax(), axis=0))


def orthonormal(rows: Array) -> Array:
    """Make (k, 3) rows orthonormal, as by Gram-Schmidt: the first keeps its direction."""
    columns, triangular = np.linalg.qr(rows.T)
    return np.asarray((columns * np.sign(np.diag(triangular))).T)
