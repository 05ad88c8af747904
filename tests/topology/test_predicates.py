from fractions import Fraction
from itertools import combinations, permutations
from math import prod

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from topology.lattices import generators

from topopilot.topology.predicates import dependence, determinant_signs


def exact_sign(matrix):
    determinant = sum(
        (-1) ** sum(a > b for a, b in combinations(order, 2))
        * prod(Fraction(row[column]) for row, column in zip(matrix, order, strict=True))
        for order in permutations(range(len(matrix)))
    )
    return (determinant > 0) - (determinant < 0)


@given(st.data(), st.integers(1, 3))
def test_signs_are_exact_over_the_whole_range_of_floats(data, size):
    numbers = st.floats(allow_nan=False, allow_infinity=False)
    matrix = np.reshape(data.draw(st.lists(numbers, min_size=size**2, max_size=size**2)), (size, size))
    assert determinant_signs(matrix[..., None])[0] == exact_sign(matrix)


@given(generators, st.integers(2, 3))
def test_signs_are_exact_where_rounding_decides(rng, size):
    vectors = np.einsum("ikm,kjm->ijm", rng.normal(size=(size + 1, size - 1, 5)), rng.normal(size=(size - 1, size, 5)))
    for problem, weights in zip(vectors.transpose(2, 0, 1), dependence(vectors).T, strict=True):
        wanted = [(-1) ** i * exact_sign(np.delete(problem, i, axis=0)) for i in range(size + 1)]
        assert np.sign(weights).tolist() == wanted
        assert np.allclose(weights @ problem, 0, atol=1e-9 * np.abs(weights).max())
