import numpy as np
import pytest

from topopilot.data.opacity import opacity_curve

Z, Y, X = np.mgrid[-6:6:30j, -6:6:30j, -6:6:30j].reshape(3, -1)
R = np.sqrt(X**2 + Y**2 + Z**2)
BLOB = np.exp(-(R**2) / 4)


def opacity(curve, at):
    knots, opacities = np.transpose(curve)
    assert (np.diff(knots) >= 0).all()
    return np.interp(at, knots, opacities, left=0, right=0)


def test_both_lobes_of_an_orbital_show_alike():
    values = X * np.exp(-R)
    curve, levels = opacity_curve(values), np.linspace(0, values.max(), 20)
    assert opacity(curve, levels) == pytest.approx(opacity(curve, -levels), abs=0.01)
    assert opacity(curve, [values.min(), 0, values.max()]) == pytest.approx([1, 0, 1], abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("weak", [0.5, 0.1, 0.02])
def test_a_small_and_weak_lobe_shows_beside_a_broad_and_strong_one(sign, weak):
    values = sign * np.where(R < 1, -weak, np.exp(-((R - 3) ** 2)))
    assert opacity(opacity_curve(values), [values.min(), values.max()]).min() > 0.1


@pytest.mark.parametrize("background", [0, 10, -1000])
@pytest.mark.parametrize("shape", [BLOB, -BLOB, (R < 2) * 1.0, BLOB.clip(max=0.5)], ids=["blob", "dip", "ball", "cut"])
def test_the_background_is_clear_and_the_strongest_value_opaque(shape, background):
    values = background + shape
    curve = opacity_curve(values)
    assert opacity(curve, [background, values[np.abs(shape).argmax()]]) == pytest.approx([0, 1])


def test_the_densest_of_three_materials_shows():
    values = np.repeat([0.0, 100, 110], [500, 450, 50]) + np.random.default_rng(0).random(1000)
    assert opacity(opacity_curve(values), values.max()) > 0.1


def test_a_spike_between_strides_is_still_found():
    values = np.zeros(2_000_000, np.float32)
    values[1] = 5
    assert opacity(opacity_curve(values), [0, 5]).tolist() == [0, 1]


def test_something_shows_of_each_range():
    values = np.append(np.linspace(-1, 1, 100), np.linspace(-0.1, 0.1, 100))
    assert opacity(opacity_curve(values, [(-1, 1), (-0.1, 0.1)]), 0.1) > 0


@pytest.mark.parametrize("constant", [0, 3, -1e-20, 1e30])
def test_a_constant_is_opaque(constant):
    assert opacity(opacity_curve(np.full(50, constant)), constant) == pytest.approx(1)


@pytest.mark.parametrize("values", [[], [np.nan] * 9, [1.0], [1, np.inf], [-1e308, 1e308], np.int8([-128, 127])])
def test_the_window_is_never_empty(values):
    curve = opacity_curve(np.asarray(values))
    assert -np.inf < curve[0][0] < curve[-1][0] < np.inf
