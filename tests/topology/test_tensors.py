import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from topology.lattices import (
    coordinates,
    counts_of,
    crooked_geometry,
    generators,
    lattices,
    simplices_of,
    vertex_indices,
)

from topopilot.topology.complexes import Lattice
from topopilot.topology.lattice_zeros import find_zeros
from topopilot.topology.tensors import eigenvalue_partition, eigenvector_partition, major_directions, stretching_of


def tensors(scaling, rotation, along, across):
    rows = [[scaling + along, across - rotation], [across + rotation, scaling - along]]
    return np.moveaxis(np.array(rows, float), (0, 1), (-2, -1))


@settings(max_examples=20)
@given(generators, st.sampled_from([(1, 1), (-1, 0)]))
def test_wedges_and_trisectors_are_told_apart_on_any_geometry(rng, case):
    sign, code = case
    lattice = Lattice((5, 1, 4))
    geometry = crooked_geometry(lattice, rng)
    x, y = (coordinates(geometry, vertex_indices(lattice)) - coordinates(geometry, np.array([[2.3, 1.4]]))).T
    zeros = find_zeros(lattice, geometry, stretching_of(tensors(3, 2, x, sign * y)))
    indices, codes, on_boundary = zeros.places, zeros.keeps_orientation, zeros.on_boundary
    assert np.allclose(indices, [[2.3, 0, 1.4]])
    assert (codes.tolist(), on_boundary.tolist()) == ([code], [False])


@settings(max_examples=30)
@given(lattices(dimensions=[2]), generators, st.integers(1, 4), st.sampled_from([1, 1e-200, 1e200]))
def test_partitions_classify_the_interpolated_tensor(lattice, rng, resolution, scale):
    values = rng.normal(size=(lattice.size, 2, 2))
    values[rng.integers(lattice.size)] = np.nan
    width, height = (np.array(counts_of(lattice)) - 1) * resolution + 1
    fine = np.empty((height, width, 2, 2))
    for indices, vertices in simplices_of(Lattice(lattice.shape)):
        for first in range(resolution + 1):
            for second in range(resolution + 1 - first):
                weights = np.array([first, second, resolution - first - second])
                x, y = weights @ indices
                fine[y, x] = np.tensordot(weights[weights > 0], values[vertices[weights > 0]], 1)
    a, b, c, d = fine.reshape(-1, 4).T
    scaling, rotation, stretching = a + d, c - b, np.hypot(a - d, b + c)
    by_vectors = np.sum([rotation > -stretching, rotation > 0, rotation > stretching], axis=0)
    by_values = np.argmax([scaling, rotation, -scaling, -rotation, stretching], axis=0)
    for partition, wanted in ((eigenvector_partition, by_vectors), (eigenvalue_partition, by_values)):
        assert np.array_equal(partition(lattice, values * scale, resolution), np.where(np.isnan(a), -1, wanted))


@pytest.mark.parametrize(
    ("parts", "by_vectors", "by_values"),
    [
        ((0, 0, 0, 0), -1, -1),
        ((1, 0, 0, 0), 1, 0),
        ((0, 0, 1, 0), 1, 4),
        ((0, 1, 0, 1), 2, 1),
        ((0, -1, 0, 1), 1, 3),
        ((-1, 1, 0, 0), 3, 2),
        ((-1, -1, 0, 0), 0, 2),
        ((1, 0, 1, 0), 1, 0),
    ],
)
def test_ties_go_one_way_throughout_a_constant_field(parts, by_vectors, by_values):
    lattice, values = Lattice((2, 2, 1)), np.tile(tensors(*parts).astype(np.float32) / 10, (4, 1, 1))
    assert set(eigenvector_partition(lattice, values, 7)) == {by_vectors}
    assert set(eigenvalue_partition(lattice, values, 7)) == {by_values}
    assert values.flags.writeable


def test_major_directions_are_eigenvectors_as_long_as_the_stretching():
    values = np.random.default_rng(0).normal(size=(50, 2, 2))
    values[0] = np.eye(2)
    eigenvalues, eigenvectors = np.linalg.eigh((values + values.transpose(0, 2, 1)) / 2)
    along_each = np.abs(np.einsum("ni,nik->nk", major_directions(values), eigenvectors))
    assert np.allclose(along_each, np.diff(eigenvalues) / 2 * [0, 1])
