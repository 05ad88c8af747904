import numpy as np
from hypothesis import given, settings
from topology.lattices import (
    coordinates,
    counts_of,
    crooked_geometry,
    generators,
    lattices,
    unit_geometry,
    vertex_indices,
)

from topopilot.numerics.derivatives import gradient
from topopilot.topology.complexes import Geometry, Lattice


@settings(max_examples=30)
@given(lattices(), generators)
def test_a_linear_field_has_its_matrix_everywhere(lattice, rng):
    lattice = Lattice(lattice.shape)
    geometry, matrix = crooked_geometry(lattice, rng), rng.normal(size=(3, lattice.dimension))
    slopes = gradient(lattice, geometry, coordinates(geometry, vertex_indices(lattice)) @ matrix.T)
    assert slopes.shape == (lattice.size, *matrix.shape)
    assert np.allclose(slopes, matrix)


@settings(max_examples=30)
@given(lattices(), generators)
def test_differences_are_numpys_on_uneven_and_periodic_axes(lattice, rng):
    geometry = Geometry(crooked_geometry(lattice, rng).ticks, np.eye(lattice.dimension))
    values = rng.normal(size=lattice.size).astype(np.float32)
    slopes = gradient(lattice, geometry, values)
    block = values.astype(float).reshape(counts_of(lattice), order="F")
    for k, (axis, ticks) in enumerate(zip(lattice.axes, geometry.ticks, strict=True)):
        own = np.arange(lattice.shape[axis])
        if lattice.periodic[axis]:
            around = block.take(np.arange(-1, len(own) + 1), axis=k, mode="wrap")
            wanted = np.gradient(around, [ticks[0] - ticks[-1] + ticks[-2], *ticks], axis=k).take(own + 1, axis=k)
        else:
            wanted = np.gradient(block, ticks, axis=k)
        assert np.allclose(slopes[:, k], wanted.ravel("F"), rtol=1e-12)


def test_differences_are_one_sided_beside_missing_points_and_missing_between_them():
    lattice = Lattice((7, 2, 1))
    values = np.tile([0, 1, 4, np.nan, 16, np.nan, 36], 2)
    wanted = [[1, 0], [2, 0], [3, 0], *[[np.nan, np.nan]] * 4]
    np.testing.assert_array_equal(gradient(lattice, unit_geometry(lattice), values), wanted * 2)


def test_a_single_row_is_constant_across_itself():
    lattice = Lattice((3, 1, 1))
    assert gradient(lattice, unit_geometry(lattice), np.array([0.0, 2, 4])).tolist() == [[2, 0]] * 3
