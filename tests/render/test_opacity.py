import numpy as np
import pytest

from topopilot.render.opacity import opacity_curve


def window(values):
    curve = opacity_curve(np.asarray(values))
    return curve[0][0], curve[-1][0]


def test_the_peak_sits_in_the_widest_fifth():
    values = np.array([20, 0, 1, 2, 3, 4, 10, np.nan, 21, 22, 23])
    assert opacity_curve(values) == ((4, 0), (8, 0.2), (10, 0.5), (12, 1), (14, 0.5), (16, 0.2), (20, 0))


def test_a_large_field_is_strided():
    values = np.tile([0.0, 1000.0, 1.0, 1000.0], 500_000)
    assert window(values) == (0, 1)


def test_a_spike_between_strides_is_still_found():
    values = np.zeros(2_000_000, np.float32)
    values[1] = 5
    assert window(values) == (0, 5)


@pytest.mark.parametrize("constant", [0, 3, -1e-20, 1e30])
def test_a_constant_is_opaque(constant):
    knots, opacities = np.transpose(opacity_curve(np.full(50, constant)))
    assert np.interp(constant, knots, opacities) == pytest.approx(1)


@pytest.mark.parametrize("values", [[], [np.nan] * 9, [1.0], [1, np.inf], [-1e308, 1e308], np.int8([-128, 127])])
def test_the_window_is_never_empty(values):
    low, high = window(values)
    assert -np.inf < low < high < np.inf
