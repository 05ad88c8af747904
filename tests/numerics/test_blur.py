import numpy as np
import pytest
from scipy import ndimage

from topopilot.numerics.blur import blur_globe, blur_lattice
from topopilot.topology.complexes import Geometry, Lattice
from topopilot.topology.sphere import Globe


@pytest.mark.parametrize(("longitudes", "latitudes"), [([-0.1, 0, 0.1], [0.0]), ([0.0], [-0.1, 0, 0.1])])
def test_a_single_parallel_or_meridian_is_blurred_along_itself(longitudes, latitudes):
    ticks = np.array(longitudes), np.array(latitudes)
    globe = Globe(Lattice((len(longitudes), len(latitudes), 1)), *ticks)
    means = blur_globe(globe, Geometry(ticks, np.eye(2)), np.array([[0.0], [1], [0]]), sigma=0.1)
    near, far = np.exp(-0.5), np.exp(-2)
    assert np.allclose(means[:, 0], [near / (1 + near + far), 1 / (1 + 2 * near), near / (1 + near + far)])


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(("shape", "columns"), [((70, 50, 23), 1), ((1100, 70), 2), ((3, 4, 5), 3)])
def test_a_lattice_is_blurred_as_scipy_blurs_its_values_and_their_weights(shape, columns, missing):
    rng, sigmas = np.random.default_rng(0), np.array([2.0, 1.0, 3.0][: len(shape)])
    present = rng.random((*shape[::-1], 1)) >= missing
    values = np.where(present, rng.normal(size=(*shape[::-1], columns)), np.nan)

    def spread(block):
        modes = ["constant"] * (len(shape) - 1) + ["wrap"]
        return ndimage.gaussian_filter(block, sigmas[::-1], mode=modes, axes=range(len(shape)))

    lattice = Lattice((*shape, 1)[:3], (True, False, False))
    ticks = tuple(np.arange(length + (axis == 0), dtype=float) for axis, length in enumerate(shape))
    means = blur_lattice(lattice, Geometry(ticks, np.eye(len(shape))), values.reshape(-1, columns), sigmas)
    expected = spread(np.nan_to_num(values)) / np.where(present, spread(present * 1.0), np.nan)
    np.testing.assert_allclose(means, expected.reshape(-1, columns), atol=1e-12)
