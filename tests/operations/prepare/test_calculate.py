import numpy as np
import pytest
from operations.given import Given, as_mesh, places

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.errors import BadInput, BadParameter, Impossible

GRID = Grid.regular((4, 3), (0.5, 2), (1, -1, 0))
F, (X, Y, _) = np.arange(12.0) - 3, places(GRID).T


@pytest.mark.parametrize("grid", [GRID, as_mesh(GRID)])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cos(f) * x + y", np.cos(F) * X + Y),
        ("-f^2 + 2^3^2", 512 - F**2),
        ("f² × π − 1/2", F**2 * np.pi - 0.5),
        ("where(0 < f <= 4 or x == 1, f, -1)", np.where(((F > 0) & (F <= 4)) | (X == 1), F, -1)),
        ("max(f, 0) % 3", np.maximum(F, 0) % 3),
        ("where(f > 0, log(f), 0)", np.log(np.maximum(F, 1))),
        (" 2 ", 0 * F + 2),
    ],
)
def test_formulas(grid, text, expected):
    np.testing.assert_allclose(tp.Calculate(Given(grid, F), expression=text).compute().values, expected)


@pytest.mark.parametrize(
    "text",
    [
        *("f.__class__", "__import__('os')", "open(f)", "f[0]", "lambda: 1", "f if x else y", "f # - 1", "1j", "True"),
        *("", "f +", "2f", "q", "g", "sin", "sin(f, f)", "max(f)", "sin(x=f)", "sin(*f)", "f, f", "f is f", "1e999"),
        *("f" + "+f" * 300, "-" * 60 + "f", "(" * 240 + "f" + ")" * 240, "f\0"),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(BadParameter, match="expression"):
        tp.Calculate(Given(GRID, F), expression=text)


def test_undefined_points_are_counted_and_a_blank_result_is_refused():
    result = tp.Calculate(Given(GRID, F), expression="log(f)").compute()
    assert np.isnan(result.values).tolist() == (F <= 0).tolist()
    assert "no finite value at 4 points, as where f = -3" in result.findings()[-1]
    with pytest.raises(BadParameter, match="leaves nothing"):
        tp.Calculate(Given(GRID, F), expression="f + 9**9**9").compute()


def test_missing_points_stay_missing_and_single_precision_loses_nothing():
    field = Given(GRID, np.array([np.nan, 0.1, *[1e30] * 10], np.float32))
    values = tp.Calculate(field, expression="where(f == 0.1, 7, f * f)").compute().values
    np.testing.assert_allclose(values, [np.nan, 7, *[1e60] * 10], rtol=1e-6)
    assert np.isnan(tp.Calculate(field, expression="x").compute().values[0])


def test_several_fields_must_share_their_points_and_steps():
    series, other = Given(GRID, F, 2 * F), Given(Grid.regular((4, 3), (0.5, 2), (1, -1, 0)), X)
    np.testing.assert_array_equal(tp.Calculate(series, other, expression="f - g").compute()[1].values, 2 * F - X)
    with pytest.raises(Impossible, match="same points"):
        tp.Calculate(series, Given(Grid.regular((4, 3)), X), expression="f - g")
    with pytest.raises(Impossible, match="2 steps with one of 3"):
        tp.Calculate(series, Given(GRID, F, F, F), expression="f - g")
    with pytest.raises(BadInput, match="omits"):
        tp.Calculate(series, other, expression="f")


@pytest.mark.parametrize(("text", "kind"), [("exp(f)", "maxima"), ("-f", "minima")])
def test_a_monotone_formula_keeps_a_field_simplified(text, kind):
    clean = tp.PersistenceSimplification(
        Given(Grid.regular((20, 20)), np.random.default_rng(0).random(400)), epsilon=0.6
    )
    found = tp.ComputeCriticalPoints(tp.Calculate(clean, expression=text), kinds=[kind]).compute()
    assert found.vertices.tolist() == tp.ComputeCriticalPoints(clean, kinds=["maxima"]).compute().vertices.tolist()


def test_a_field_of_many_blocks_has_one_mean_and_one_histogram():
    values, weights = np.random.default_rng(0).normal(3, 1, (400, 700)), np.ones((400, 700))
    values[390:, 5:9], weights[[0, -1]] = np.nan, 0.5
    weights[:, [0, -1]] /= 2
    known, field = ~np.isnan(values), tp.LoadScalarField(values, axes="y,x")
    departures = values - np.average(values[known], weights=weights[known])
    expected = departures / np.average(departures[known] ** 2, weights=weights[known]) + np.arange(400)[:, None]
    found = tp.Calculate(field, expression="(f - mean(f)) / mean((f - mean(f))**2) + y").compute()
    np.testing.assert_allclose(found.values, expected.ravel(), atol=1e-11)
    histogram = tp.ComputeHistogram(field, bins=7, range=(1, 4)).compute()
    assert histogram.counts.tolist() == np.histogram(values[known], 7, (1, 4))[0].tolist()
    sizes = np.histogram(values[known], 7, (1, 4), weights=weights[known])[0]
    np.testing.assert_allclose(histogram.fractions, sizes / weights[known].sum())
