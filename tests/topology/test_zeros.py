from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from topology.lattices import (
    coordinates,
    counts_of,
    crooked_geometry,
    generators,
    lattices,
    simplices_of,
    unit_geometry,
    vertex_indices,
)

from topopilot.topology.complexes import Lattice
from topopilot.topology.lattice_zeros import find_zeros

PLANE, BOX = Lattice((7, 7, 1)), Lattice((5, 5, 5))


def zeros_of(lattice, values):
    return find_zeros(lattice, unit_geometry(lattice), np.asarray(values, float))


def lone_zeros(indices, vectors):
    """The places where some face of a simplex has exactly one zero inside it."""
    for size in range(1, len(vectors) + 1):
        for face in map(list, combinations(range(len(vectors)), size)):
            system, wanted = np.vstack([vectors[face].T, np.ones(size)]), np.eye(len(vectors))[-1]
            weights, _, rank, _ = np.linalg.lstsq(system, wanted, rcond=1e-9)
            if rank == size and np.abs(system @ weights - wanted).max() < 1e-9 and weights.min() > 1e-9:
                yield weights @ indices[face]


@settings(max_examples=40)
@given(lattices(), generators, st.sampled_from([np.float32, np.float64]))
def test_random_fields_agree_with_solving_every_simplex(lattice, rng, dtype):
    geometry = crooked_geometry(lattice, rng)
    values = rng.normal(size=(lattice.size, lattice.dimension)).astype(dtype)
    values[rng.random(lattice.size) < 0.1] = np.nan
    values.flags.writeable = False
    zeros = find_zeros(lattice, geometry, values)
    tree, count = KDTree(zeros.places[:, lattice.axes]), 0
    for indices, vertices in simplices_of(lattice):
        vectors, places = values[vertices].astype(float), coordinates(geometry, indices)
        weights = np.linalg.solve(np.vstack([vectors.T, np.ones(len(vectors))]), np.eye(len(vectors))[-1])
        if (weights > 0).all():
            count += 1
            distance, found = tree.query(weights @ indices)
            jacobian = np.linalg.solve(places[1:] - places[0], vectors[1:] - vectors[0]).T
            assert distance < 1e-9
            assert np.allclose(zeros.jacobians[found], jacobian)
            assert zeros.keeps_orientation[found] == (np.linalg.det(jacobian) > 0)
    assert len(zeros.places) == count
    assert not zeros.on_boundary.any()


@settings(max_examples=40)
@given(lattices(), generators)
def test_fields_full_of_ties_have_each_isolated_zero_once_and_each_other_piece_at_most_once(lattice, rng):
    values = rng.integers(-1, 3, (lattice.size, lattice.dimension)).astype(float)
    values[rng.random(lattice.size) < 0.05] = np.nan
    pieces = []
    for indices, vertices in simplices_of(lattice):
        if not np.isnan(values[vertices]).any():
            places = (np.round(at, 10) % counts_of(lattice) for at in lone_zeros(indices, values[vertices]))
            piece = {tuple(np.round(at, 7)) for at in places}
            pieces = [p for p in pieces if p and not p & piece] + [piece.union(*(p for p in pieces if p & piece))]
    found = [tuple(at) for at in np.round(zeros_of(lattice, values).places[:, lattice.axes], 7)]
    assert set(found) <= set().union(*pieces)
    for piece in pieces:
        count = sum(at in piece for at in found)
        assert count == 1 if len(piece) == 1 else count <= 1


@given(generators)
def test_a_zero_on_an_edge_has_the_orientation_of_those_that_a_nudge_leaves(rng):
    lattice = Lattice((6, 5, 1), (True, True, False))
    # No two of these are parallel but for one opposite pair, whose zeros lie on edges.
    choices = np.array([(1, 0), (-1, 0), (1, 2), (-1, 3), (1, -1), (-2, -3)])
    values = choices[rng.integers(2, 6, lattice.size)]
    values[[0, 5, 14, 15]] = choices[[0, 1, 0, 1]]
    zeros = zeros_of(lattice, values)
    nudged = zeros_of(lattice, values + rng.normal(0, 1e-6, values.shape))
    assert 2 * nudged.keeps_orientation.sum() == len(nudged.places)
    owners = KDTree(zeros.places, boxsize=(6, 5, 6)).query(nudged.places)[1]
    windings = np.bincount(owners, 2 * nudged.keeps_orientation - 1, len(zeros.places))
    assert np.array_equal(zeros.keeps_orientation, windings > 0)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_zero_on_any_face_is_found_once_and_knows_if_it_is_on_the_boundary(dimension):
    rng = np.random.default_rng(dimension)
    lattice = Lattice((3, 3, 3 if dimension == 3 else 1))
    for place in product((0, 0.25, 0.5, 1, 2), repeat=dimension):
        jacobian = rng.permutation(rng.integers(-1, 2, (dimension, dimension)) + 4 * np.eye(dimension))
        zeros = zeros_of(lattice, (vertex_indices(lattice) - place) @ jacobian.T)
        assert zeros.places[:, :dimension].tolist() == [list(place)]
        assert np.allclose(zeros.jacobians, jacobian)
        assert zeros.keeps_orientation[0] == (np.linalg.det(jacobian) > 0)
        assert zeros.on_boundary[0] == (0 in place or 2 in place)


@pytest.mark.parametrize("missing", [(4, 3), (2, 3), (3, 4), (3, 2), (4, 2), (2, 4)])
def test_a_zero_beside_a_missing_point_is_found(missing):
    values = vertex_indices(PLANE) - 3.0
    values[missing[0] + 7 * missing[1]] = np.nan
    zeros = zeros_of(PLANE, values)
    assert (zeros.places.tolist(), zeros.on_boundary.tolist()) == ([[3, 3, 0]], [True])


@pytest.mark.parametrize("side", [1, -1])
def test_a_fold_whose_windings_cancel_is_one_point(side):
    x, y = (vertex_indices(PLANE) - 3).T
    zeros = zeros_of(PLANE, np.stack([side * x**2, y], axis=1))
    assert (zeros.places.tolist(), zeros.keeps_orientation.tolist()) == ([[3, 3, 0]], [False])


def test_a_vortex_that_rounding_stretched_along_an_edge_is_one_point():
    x, y = (vertex_indices(PLANE) - (2.5, 3)).T
    zeros = zeros_of(PLANE, np.stack([-y, np.trunc(x)], axis=1))
    assert zeros.keeps_orientation.tolist() == [True]
    assert zeros.places[0].tolist() in ([2, 3, 0], [3, 3, 0])


@pytest.mark.parametrize("signs", list(product((1, -1), repeat=3)))
def test_a_stretched_zero_in_a_volume_has_the_orientation_of_its_winding(signs):
    x, y, z = (vertex_indices(BOX) - (1.5, 2, 2)).T
    zeros = zeros_of(BOX, np.stack([np.trunc(x), y, z], axis=1) * signs)
    assert zeros.keeps_orientation.tolist() == [np.prod(signs) > 0]


def test_a_zero_on_a_periodic_seam_is_inside():
    lattice = Lattice((4, 3, 1), (True, False, False))
    i, j = vertex_indices(lattice).T
    zeros = zeros_of(lattice, np.stack([np.array([0, 1, 0, -1])[i], j - 1], axis=1))
    assert sorted(zeros.places.tolist()) == [[0, 1, 0], [2, 1, 0]]
    assert not zeros.on_boundary.any()


@settings(max_examples=30)
@given(st.sampled_from([PLANE, BOX]), generators)
def test_walls_and_still_regions_hold_no_zeros_and_hide_no_others(lattice, rng):
    indices = vertex_indices(lattice)
    values = rng.normal(size=indices.shape)
    still = (indices[:, 1] == 0) | ((indices == 2) | (indices == 3)).all(axis=1)
    values[still] = 0
    found = zeros_of(lattice, values).places
    values[still] = np.nan
    assert np.array_equal(found, zeros_of(lattice, values).places)


def test_lines_of_zeros_are_not_points():
    x, y = (vertex_indices(PLANE) - 3).T
    for values in ([y, 0 * y], [x + y - 0.5] * 2, [x**2 + y**2 - 3, 0 * y], [0 * y, 0 * y]):
        assert not len(zeros_of(PLANE, np.transpose(values)).places)
    x, y, z = (vertex_indices(BOX) - 1.75).T
    assert not len(zeros_of(BOX, np.stack([-y, x, 0 * z], axis=1)).places)


@pytest.mark.parametrize("lattice", [PLANE, BOX])
@pytest.mark.parametrize("scale", [1e-200, 1e200, 5e-324])
def test_scaling_changes_nothing(lattice, scale):
    values = np.random.default_rng(0).choice([-2.0, -1, 0, 1, 2], (lattice.size, lattice.dimension))
    plain, scaled = zeros_of(lattice, values), zeros_of(lattice, values * scale)
    assert len(plain.places)
    assert np.allclose(plain.places, scaled.places)
    assert np.array_equal(plain.keeps_orientation, scaled.keeps_orientation)


@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 1, 1), (1, 1, 4)])
def test_a_lattice_without_cells_has_no_zeros(shape):
    zeros = zeros_of(Lattice(shape), np.zeros((max(shape), 2)))
    assert (zeros.places.shape, zeros.jacobians.shape) == ((0, 3), (0, 2, 2))
