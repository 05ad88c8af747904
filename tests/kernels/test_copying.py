import numpy as np
from numpy.testing import assert_array_equal

from topopilot.kernels.copying import copied, gathered, scatter


def test_a_large_copy_is_contiguous_whatever_the_original():
    array = np.random.default_rng(0).integers(0, 256, (3, 1000, 1001), np.uint8)
    for view in (array, array.T, array.ravel()[::-1], array[:0]):
        assert_array_equal(copy := copied(view), view)
        assert copy.flags.c_contiguous and not np.shares_memory(copy, array)


def test_gathering_undoes_scattering():
    places = np.random.default_rng(0).permutation(600_000).astype(np.int32)
    array, values = np.zeros(len(places)), np.arange(len(places)) / 2
    scatter(array, places, values)
    assert_array_equal(array[places], values)
    assert_array_equal(gathered(array, places), values)
