"""Determinants with exact signs: in floating point where that is safe, and in integers where it isn't.

Every array ends with an axis of independent problems.
"""

import numpy as np

from topopilot.kernels.arrays import Array

# Bounds on a determinant, as shares of its permanent: its rounding error, and what still leaves it nine good digits.
ROUNDING = 16 * np.finfo(np.float64).eps
CANCELLATION = 1e-6
# Three factors above this cannot underflow.
SMALLEST_SAFE = 2.0**-300


def dependence(vectors: Array) -> Array:
    """For m sets of k + 1 vectors with k components, find the weights that sum each set to zero.

    `vectors` is (k + 1, k, m) float64, and the result is (k + 1, m). Up to a positive factor, weight i is (-1)^i times
    the determinant of the other vectors, and its sign is exact. All are zero if the vectors' rank is below k.
    """
    scaled = np.ldexp(vectors, -np.frexp(np.abs(vectors).max(axis=0))[1])
    sizes = np.abs(scaled)
    weights, permanents = _cofactors(scaled, -1), _cofactors(sizes, 1)
    unsure = (
        (np.abs(weights) < ROUNDING * permanents).any(axis=0)
        | (np.abs(weights).max(axis=0) < CANCELLATION * permanents.max(axis=0))
        | ((sizes < SMALLEST_SAFE) & (vectors != 0)).any(axis=(0, 1))
    )
    if unsure.any():
        weights[:, unsure] = _exact_cofactors(vectors[..., unsure])
    return weights


def determinant_signs(matrices: Array) -> Array:
    """The exact signs of the determinants of (k, k, m) float64 matrices, as (m,) values of -1, 0 or 1."""
    return np.asarray(np.sign(dependence(np.concatenate([np.zeros_like(matrices[:1]), matrices]))[0]))


def _cofactors(vectors: Array, alternation: int) -> Array:
    """With an alternation of 1 in place of -1, the determinants become permanents."""
    rows = list(vectors)
    minors = [_expand(rows[:i] + rows[i + 1 :], alternation) for i in range(len(rows))]
    return np.array([minor * alternation if i % 2 else minor for i, minor in enumerate(minors)])


def _expand(rows: list[Array], alternation: int) -> Array:
    if len(rows) == 1:
        return np.asarray(rows[0][-1])
    terms = [row[-len(rows)] * _expand(rows[:i] + rows[i + 1 :], alternation) for i, row in enumerate(rows)]
    return np.asarray(sum(terms[2::2], terms[0]) + alternation * terms[1])


def _exact_cofactors(vectors: Array) -> Array:
    mantissas, exponents = np.frexp(vectors)
    shifts = exponents - exponents.min(axis=0)
    integers = np.ldexp(mantissas, 53).astype(np.int64).astype(object) << shifts.astype(object)
    exact = _cofactors(integers, -1)
    sizes = np.abs(exact)
    shares = (sizes / np.maximum(sizes.max(axis=0), 1)).astype(np.float64)
    return np.asarray(np.sign(exact).astype(np.float64) * np.maximum(shares, np.finfo(np.float64).tiny))
