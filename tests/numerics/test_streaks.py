import numpy as np
import pytest
from topology.lattices import unit_geometry, vertex_indices

from topopilot.numerics import streaks
from topopilot.numerics.streaks import streak_texture
from topopilot.topology.complexes import Geometry, Lattice

LATTICE = Lattice((21, 11, 1))


@pytest.fixture(autouse=True)
def small_images(monkeypatch):
    monkeypatch.setattr(streaks, "LONGER_SIDE", 200)


def smoothest_shift(image):
    """As (along the first axis, along the second)."""
    shifts = [(3, 0), (0, 3), (2, 2), (2, -2), (3, 1), (1, 3)]
    return min(shifts, key=lambda shift: np.abs(image - np.roll(image, shift, axis=(1, 0))).mean())


@pytest.mark.parametrize("oriented", [True, False])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_streaks_follow_the_world_direction_on_a_stretched_and_mirrored_grid(oriented, scale):
    geometry = Geometry((np.arange(21.0) ** 2 / 20, np.arange(11.0) * -2), np.diag([2.0, 1]))
    image = streak_texture(LATTICE, geometry, np.full((LATTICE.size, 2), scale), oriented)
    assert (image.shape, image.dtype) == ((100, 200), np.float32)
    assert smoothest_shift(image) == (2, -2)
    assert 0 <= image.min() < 0.1 and 0.9 < image.max() <= 1


def test_unsigned_directions_may_flip_from_one_vertex_to_the_next():
    directions = vertex_indices(LATTICE) - (9.3, 4.6)
    flips = np.random.default_rng(0).choice([-1, 1], (LATTICE.size, 1))
    plain, flipped = (streak_texture(LATTICE, unit_geometry(LATTICE), directions * s, False) for s in (1, flips))
    assert np.array_equal(plain, flipped)


def test_missing_and_still_regions_are_even_grey():
    i, _ = vertex_indices(LATTICE).T
    directions = np.select([i[:, None] < 5, i[:, None] < 15], [np.nan, [1, 0]], 0).astype(np.float32)
    image = streak_texture(LATTICE, unit_geometry(LATTICE), directions, True)
    assert (image[:, :50] == 0.5).all() and (image[:, 150:] == 0.5).all()
    assert image[:, 50:150].std() > 0.15
    assert (streak_texture(LATTICE, unit_geometry(LATTICE), directions * 0, True) == 0.5).all()
