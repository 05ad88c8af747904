from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from topology.lattices import generators, lattices, simplices_of, vertex_indices

from topopilot.topology.complexes import Lattice
from topopilot.topology.level_sets import level_sets


def rounded(points):
    return frozenset(map(tuple, np.round(points, 8)))


@settings(max_examples=40)
@given(lattices(), generators)
def test_every_simplex_is_cut_where_the_interpolant_has_the_level_and_faces_upward(lattice, rng):
    values = rng.normal(size=lattice.size)
    values[rng.random(lattice.size) < 0.1] = np.nan
    found = level_sets(lattice, values, [-0.5, 0.3])
    points, dimension = found.indices[:, lattice.axes], lattice.dimension
    assert len(rounded(points)) == len(points) == len(np.unique(found.cells))
    facets = {rounded(points[cell]): cell for cell in found.cells}
    count = 0
    for indices, vertices in simplices_of(lattice):
        heights = values[vertices]
        for level in [] if np.isnan(heights).any() else [-0.5, 0.3]:
            crossings = [
                indices[low] + (level - heights[low]) / (heights[high] - heights[low]) * (indices[high] - indices[low])
                for low in np.flatnonzero(heights < level)
                for high in np.flatnonzero(heights > level)
            ]
            polygon = rounded(crossings)
            own = [facets[key] for key in {polygon, *(polygon - {corner} for corner in polygon)} if key in facets]
            assert len(own) == max(len(crossings) - dimension + 1, 0)
            count += len(own)
            for cell in own:
                assert (found.levels[cell] == level).all()
                assert np.linalg.det(np.vstack([points[cell[1:]], indices[heights.argmax()]]) - points[cell[0]]) > 0
    assert count == len(found.cells)


@pytest.mark.parametrize("level", [25, 30.5])
def test_a_sphere_is_closed_even_where_it_passes_through_vertices(level):
    lattice = Lattice((15, 15, 15))
    found = level_sets(lattice, ((vertex_indices(lattice) - 7) ** 2).sum(axis=1).astype(np.float32), [level])
    sides = Counter(map(tuple, found.cells[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)))
    assert all(count == 1 and sides[b, a] == 1 and a != b for (a, b), count in sides.items())
    assert len(found.indices) - len(sides) // 2 + len(found.cells) == 2
    assert len(rounded(found.indices)) == len(found.indices)
    assert np.linalg.det(found.indices[found.cells]).sum() / 6 == pytest.approx(4 / 3 * np.pi * level**1.5, rel=0.05)


def test_a_level_is_not_rounded_to_the_values_precision():
    values = np.array([0, 1, 0, 1], np.float32)
    assert len(level_sets(Lattice((2, 2, 1)), values, [1.0]).cells) == 1
    assert len(level_sets(Lattice((2, 2, 1)), values, [1 + 1e-12]).cells) == 0


@pytest.mark.parametrize(("shape", "levels"), [((2, 2, 1), []), ((2, 2, 1), [9]), ((4, 1, 1), [1.5])])
def test_an_empty_result_keeps_its_shapes(shape, levels):
    found = level_sets(Lattice(shape), np.arange(4.0), levels)
    assert (found.indices.shape, found.cells.shape, found.levels.shape) == ((0, 3), (0, 2), (0,))


@pytest.mark.parametrize("periodic", [(False, False, False), (True, True, True)])
@pytest.mark.parametrize("shape", [(5, 4, 9), (1, 6, 9), (6, 9, 1)])
def test_slabs_share_the_points_between_them(shape, periodic, monkeypatch):
    lattice, rng = Lattice(shape, periodic), np.random.default_rng(0)
    values = np.where(rng.random(lattice.size) < 0.05, np.nan, rng.integers(0, 9, lattice.size))
    whole = level_sets(lattice, values, [2, 4.5, 6])

    def layer_by_layer(work, count, *arguments, grain=1):
        return [work(start, start + 1, *arguments) for start in range(count)]

    monkeypatch.setattr("topopilot.topology.level_sets.in_slabs", layer_by_layer)
    np.testing.assert_equal(vars(level_sets(lattice, values, [2, 4.5, 6])), vars(whole))
    assert len(rounded(whole.indices)) == len(whole.indices) == len(np.unique(whole.cells)) > 20
    assert (np.ptp(whole.levels[whole.cells], axis=1) == 0).all()


def test_ticks_put_the_points_in_their_places():
    lattice, rng = Lattice((4, 5, 3), (False, True, False)), np.random.default_rng(0)
    values, ticks = rng.random(lattice.size), [np.cumsum(rng.random(count)) for count in (4, 6, 3)]
    indices = level_sets(lattice, values, [0.5]).indices
    expected = [np.interp(indices[:, axis], np.arange(len(along)), along) for axis, along in enumerate(ticks)]
    np.testing.assert_allclose(level_sets(lattice, values, [0.5], ticks).indices.T, expected, rtol=1e-14)
