import numpy as np
import pytest
from scipy.spatial.distance import cdist

from topopilot.numerics.nearness import nearness_test


@pytest.mark.parametrize(("dimension", "offset"), [(2, 0), (3, 0), (2, 1e9)])
def test_no_near_place_is_ruled_out(dimension, offset):
    rng = np.random.default_rng(0)
    targets = rng.normal(offset, 5, (50, dimension))
    places = np.repeat(targets, 40, axis=0) + rng.normal(0, 0.01, (2000, dimension))
    expected = cdist(places, targets).min(axis=1) < 0.015
    assert 500 < expected.sum() < 1500 and (nearness_test(targets, 0.015)(places) == expected).all()
