import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from operations.given import Given, as_mesh

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.times import Timeline, Times
from topopilot.runtime.cache import MemoryCache
from topopilot.runtime.executor import Executor

GRID = Grid.regular((4, 3))


def at_times(times, values, units="", grid=GRID, **more):
    return Given(grid, *values, timeline=Timeline(Times.of(times, units)), **more)


@pytest.mark.filterwarnings("ignore:.*(slice|freedom)")
@pytest.mark.parametrize("how", ["mean", "min", "max", "std"])
def test_a_missing_value_is_left_out_at_its_own_point_and_a_large_mean_costs_no_digits(how):
    values = 1e9 + np.random.default_rng(0).random((6, 12))
    values[2], values[:, 0], values[4, 5] = np.nan, np.nan, np.nan
    result = tp.ReduceTime(Given(as_mesh(GRID), *values), how=how).compute()
    wanted = getattr(np, f"nan{how}")(values - 1e9, axis=0) + 1e9 * (how != "std")
    np.testing.assert_allclose(result.values, wanted, rtol=0, atol=1e-6)
    assert "1 step with no data left out; 1 point is missing at some steps" in "; ".join(result.findings())


def test_an_anomaly_is_a_series_of_differences_and_a_mean_has_no_time():
    values, times = np.random.default_rng(0).random((5, 3, 4)), pd.date_range("2020-01-01", periods=5)
    field = tp.LoadScalarField(xr.DataArray(values, {"time": times}, ("time", "y", "x"), "t", {"units": "degC"}))
    anomaly, mean = (tp.ReduceTime(field, how=how) for how in ("anomaly", "mean"))
    np.testing.assert_allclose(anomaly.to_xarray(), values - values.mean(axis=0))
    assert (anomaly.to_xarray().time == times).all() and "time" not in mean.to_xarray().coords
    assert (anomaly.compute()[0].units, mean.compute().units) == ("delta_degC", "degC")


def test_vectors_have_a_mean_and_an_anomaly_but_no_maximum():
    values = np.random.default_rng(0).random((3, 12, 2))
    flow = Given(GRID, *values)
    np.testing.assert_allclose(tp.ReduceTime(flow, how="anomaly").compute()[1].values, values[1] - values.mean(axis=0))
    with pytest.raises(tp.TopoPilotError, match="magnitude"):
        tp.ReduceTime(flow, how="max")
    with pytest.raises(tp.TopoPilotError, match="time-varying"):
        tp.ReduceTime(Given(GRID, values[0]), how="mean")


def test_densely_saved_steps_do_not_outweigh_the_rest_of_the_time():
    times = np.append(np.linspace(0, 1, 50, endpoint=False), np.linspace(1, 10, 46))
    ramp = at_times(times, np.outer(times, np.ones(12)), "s")
    assert tp.ReduceTime(ramp, how="mean").compute().values == pytest.approx(5, rel=0.01)
    assert tp.ReduceTime(ramp, how="std").compute().values == pytest.approx(10 / 12**0.5, rel=0.012)
    assert tp.ReduceTime(ramp, how="mean", weights="equal").compute().values == pytest.approx(times.mean())


def test_months_weigh_equally_and_a_gap_is_asked_about():
    months, values = pd.date_range("2019-01-01", periods=24, freq="MS"), np.outer(np.arange(24.0) ** 2, np.ones(12))
    assert tp.ReduceTime(at_times(months, values), how="mean").compute().values == pytest.approx(values.mean())
    summer = months.month.isin([6, 7, 8])
    summers = at_times(months[summer], values[summer])
    with pytest.raises(tp.TopoPilotError, match=r"gap after step 2 \(2019-08-01\)"):
        tp.ReduceTime(summers, how="mean")
    assert tp.ReduceTime(summers, how="mean", weights="equal").compute().values == pytest.approx(values[summer].mean())
    assert tp.ReduceTime(summers, how="max").compute().values == pytest.approx(19**2)
    with pytest.raises(tp.TopoPilotError, match="no times"):
        tp.ReduceTime(Given(GRID, *values), how="mean", weights="time")


def test_a_monthly_baseline_removes_the_seasonal_cycle():
    times = xr.date_range("2001-03-01", periods=30, freq="MS", calendar="360_day", use_cftime=True)
    data = xr.DataArray(np.random.default_rng(0).random((30, 3, 4)), {"time": times}, ("time", "y", "x"), "t")
    found = tp.ReduceTime(tp.LoadScalarField(data), how="anomaly", baseline="month").to_xarray()
    np.testing.assert_allclose(found, data.groupby("time.month") - data.groupby("time.month").mean(), atol=1e-12)
    with pytest.raises(tp.TopoPilotError, match="date"):
        tp.ReduceTime(Given(GRID, *np.zeros((2, 12))), how="anomaly", baseline="month")


def test_steps_on_other_points_are_refused():
    series = Given(GRID, *np.zeros((2, 12)))
    series.fields[1] = Given(Grid.regular((4, 3), origin=(1, 0, 0)), np.zeros(12)).compute()
    with pytest.raises(tp.TopoPilotError, match="points of step 1"):
        tp.ReduceTime(series, how="mean").compute()


def test_it_holds_only_a_few_steps_of_a_long_series(tmp_path):
    values = np.random.default_rng(0).random((120, 100, 100))
    np.save(tmp_path / "long.npy", values)
    field = tp.LoadScalarField(tmp_path / "long.npy", axes="t,y,x")
    tp.ReduceTime(tp.PickSteps(field, first=0, last=1), how="std").compute()
    tracemalloc.start()
    result = Executor(memory=MemoryCache(limit=0)).at(tp.ReduceTime(field, how="std"), 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(result.values, values.std(axis=0).ravel())
    assert peak < values.nbytes / 4
