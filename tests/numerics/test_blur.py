import numpy as np
import pytest

from topopilot.numerics.blur import blur_globe
from topopilot.topology.complexes import Geometry, Lattice
from topopilot.topology.sphere import Globe


@pytest.mark.parametrize(("longitudes", "latitudes"), [([-0.1, 0, 0.1], [0.0]), ([0.0], [-0.1, 0, 0.1])])
def test_a_single_parallel_or_meridian_is_blurred_along_itself(longitudes, latitudes):
    ticks = np.array(longitudes), np.array(latitudes)
    globe = Globe(Lattice((len(longitudes), len(latitudes), 1)), *ticks)
    means = blur_globe(globe, Geometry(ticks, np.eye(2)), np.array([[0.0], [1], [0]]), sigma=0.1)
    near, far = np.exp(-0.5), np.exp(-2)
    assert np.allclose(means[:, 0], [near / (1 + near + far), 1 / (1 + 2 * near), near / (1 + near + far)])
