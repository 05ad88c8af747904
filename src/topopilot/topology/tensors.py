"""The topology of 2×2 tensor fields [[a, b], [c, d]], after Zhang et al. (2009).

A tensor is the sum of a scaling γd = (a + d) / 2, a rotation γr = (c − b) / 2, and a stretching whose strength γs
is half the length of (a − d, b + c).

`values` is always (n, 2, 2), and the domain is flat.
"""

import math

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel, read_only
from topopilot.kernels.threads import in_slabs
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Lattice

SAMPLES_IN_A_SLAB = 1 << 16


def major_directions(values: Array) -> Array:
    """The major eigenvector of each tensor's symmetric part, up to sign, as (n, 2) float64.

    Its length is γs, so it is zero where there is none.
    """
    along, across = stretching_of(values).T
    angles = np.arctan2(across, along) / 2
    return np.asarray(np.stack([np.cos(angles), np.sin(angles)], axis=1) * (np.hypot(along, across) / 2)[:, None])


def eigenvector_partition(lattice: Lattice, values: Array, resolution: int) -> Array:
    """Classify the tensors by their eigenvectors, at `resolution` samples for each cell edge.

    0 for γr < −γs, 1 for −γs ≤ γr ≤ 0, 2 for 0 < γr ≤ γs, 3 for γr > γs, and -1 where missing or zero.

    So 1 and 2 hold exactly the tensors with real eigenvalues, and a symmetric tensor is in 1.

    Returns flat int8 codes with the first axis fastest. An axis of k vertices has (k - 1) * resolution + 1 samples.
    """
    return _partition(lattice, values, resolution, by_eigenvalues=False)


def eigenvalue_partition(lattice: Lattice, values: Array, resolution: int) -> Array:
    """Classify the tensors by their dominant part, at the same samples as `eigenvector_partition`.

    0 to 4 where the largest is γd, γr, −γd, −γr or γs, and -1 where missing or zero.

    Scaling wins a tie, and then rotation, so a mirror image has the mirrored partition.
    """
    return _partition(lattice, values, resolution, by_eigenvalues=True)


def stretching_of(values: Array) -> Array:
    """The vector field (a − d, b + c), as (n, 2) float64.

    Its zeros are the degenerate points: wedges where it keeps orientation, and trisectors where it doesn't.
    """
    stretching = np.empty((2, len(values)))
    np.subtract(values[:, 0, 0], values[:, 1, 1], out=stretching[0], dtype=np.float64)
    np.add(values[:, 0, 1], values[:, 1, 0], out=stretching[1], dtype=np.float64)
    return stretching.T


def _partition(lattice: Lattice, values: Array, resolution: int, by_eigenvalues: bool) -> Array:
    width, height = Cells(lattice).vertex_counts
    tensors = read_only(values).reshape(height, width, 4)
    codes = np.empty(((height - 1) * resolution + 1, (width - 1) * resolution + 1), np.int8)
    grain = SAMPLES_IN_A_SLAB // codes.shape[1]
    in_slabs(_partition_rows, len(codes), tensors, int(resolution), by_eigenvalues, codes, grain=grain)
    return codes.ravel()


@kernel
def _partition_rows(start: int, stop: int, tensors: Array, resolution: int, by_eigenvalues: bool, codes: Array) -> None:
    """Fill the rows of `codes` from `start` to `stop`, interpolating the tensors linearly on each triangle."""
    for row in range(start, stop):
        j, up = row // resolution, row % resolution
        i = right = 0
        for column in range(codes.shape[1]):
            # Weights are whole numbers and the parts are doubled, since only their ratios matter.
            beyond = right + up - resolution
            far = int(beyond > 0)
            weights = (abs(beyond), min(right, resolution - up), min(up, resolution - right))
            scaling = rotation = along = across = 0.0
            for corner in range(3):
                if weights[corner]:  # a sample on an edge owes nothing to a missing vertex across from it
                    y, x = j + (far, 0, 1)[corner], i + (far, 1, 0)[corner]
                    a, b = np.float64(tensors[y, x, 0]), np.float64(tensors[y, x, 1])
                    c, d = np.float64(tensors[y, x, 2]), np.float64(tensors[y, x, 3])
                    scaling += weights[corner] * (a + d)
                    rotation += weights[corner] * (c - b)
                    along += weights[corner] * (a - d)
                    across += weights[corner] * (b + c)
            stretching = math.hypot(along, across)
            if not abs(scaling) + abs(rotation) + stretching > 0:
                code = -1
            elif not by_eigenvalues:
                code = int(rotation >= -stretching) + int(rotation > 0) + int(rotation > stretching)
            elif abs(scaling) >= abs(rotation) and abs(scaling) >= stretching:
                code = 0 if scaling > 0 else 2
            elif abs(rotation) >= stretching:
                code = 1 if rotation > 0 else 3
            else:
                code = 4
            codes[row, column] = code
            right += 1
            if right == resolution:
                i, right = i + 1, 0
