"""Times that files hold, and the series that they make."""

import cftime
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from formats.loading import asked, load
from formats.vti_files import image, write
from numpy.testing import assert_allclose

import topopilot as tp
from topopilot.errors import BadInput, BadParameter
from topopilot.formats.source import open_source
from topopilot.formats.summary import contents, facts

DAYS = "days since 2020-01-01"
PLANE = np.arange(12.0).reshape(3, 4)


def series(times, marks=None, units=DAYS, calendar="standard", name="h", unit="", x=(0, 1, 2, 3)):
    """Each step's first value is its mark, which is its time unless it is given."""
    values = np.array(times if marks is None else marks, float)[:, None, None] + PLANE
    time = ("time", list(times), {"units": units, "calendar": calendar})
    return xr.Dataset({name: (("time", "y", "x"), values, {"units": unit})}, {"time": time, "x": list(x)})


def saved(folder, **files):
    for name, data in files.items():
        data.to_netcdf(folder / f"{name}.nc")
    return folder


def marks(path, **params):
    return [field.values[0] for field in tp.LoadScalarField(path, **params).compute()]


def titles(path, **params):
    kind = tp.LoadScalarField(path, **params).type
    return [kind.timeline.title(step) for step in range(kind.steps or 1)]


@pytest.mark.parametrize(
    ("times", "units", "calendar", "expected"),
    [
        ([0, 59], DAYS, "standard", ["2020-01-01", "2020-02-29"]),
        ([0, 59], DAYS, "noleap", ["2020-01-01", "2020-03-01"]),
        ([0, 59], DAYS, "360_day", ["2020-01-01", "2020-02-30"]),
        ([20200131.25, 20200201.5], "day as %Y%m%d.%f", "standard", ["2020-01-31 06:00", "2020-02-01 12:00"]),
        ([0, 14], "months since 1960-01-01", "standard", ["1960-01-01", "1961-03-01"]),
        ([0.5, 2], "s", "", ["time 0.5 s", "time 2 s"]),
    ],
)
def test_times_in_any_count(tmp_path, times, units, calendar, expected):
    assert titles(saved(tmp_path, h=series(times, [0, 1], units, calendar)) / "h.nc") == expected


def test_wrf_writes_its_times_as_text(tmp_path):
    with netCDF4.Dataset(path := tmp_path / "wrfout_d01", "w") as root:
        for name, size in {"Time": None, "DateStrLen": 19, "south_north": 3, "west_east": 4}.items():
            root.createDimension(name, size)
        texts = np.array(["2005-08-28_12:00:00", "2005-08-28_15:30:00"], "S19")
        root.createVariable("Times", "S1", ("Time", "DateStrLen"))[:] = texts.view("S1").reshape(2, 19)
        root.createVariable("T2", "f4", ("Time", "south_north", "west_east"))[:] = [PLANE, PLANE]
    assert titles(path) == ["2005-08-28 12:00", "2005-08-28 15:30"]


def test_a_forecast_is_at_its_valid_times():
    start, leads = np.datetime64("2020-01-01", "ns"), np.array([6, 12], "m8[h]").astype("m8[ns]")
    coords = {
        "time": ((), start, {"standard_name": "forecast_reference_time"}),
        "step": ("step", leads, {"standard_name": "forecast_period"}),
        "valid_time": ("step", start + leads, {"standard_name": "time"}),
    }
    data = xr.DataArray([PLANE, PLANE], coords, ("step", "y", "x"))
    assert titles(data) == ["2020-01-01 06:00", "2020-01-01 12:00"]
    assert titles(data[1]) == titles(data[1].drop_vars("valid_time")) == ["2020-01-01 12:00"]


@pytest.mark.parametrize("date", [pd.Timestamp, cftime.Datetime360Day])
def test_data_in_memory_is_told_apart_by_its_dates(date):
    one, other = (series([0, 1]).assign_coords(time=[date(year, 1, 1), date(year, 2, 1)]) for year in (2000, 2001))
    held = tp.LoadScalarField(one)
    assert titles(other) == ["2001-01-01", "2001-02-01"] and held != tp.LoadScalarField(other)


def test_levels_that_are_stepped_through_keep_their_order():
    data = series([3, 2, 1], units="hPa").rename(time="level")
    assert marks(data, axes="level=t") == [3, 2, 1] and titles(data, axes="level=t")[0] == "step 0"


def test_files_go_by_time_whatever_their_names_and_epochs(tmp_path):
    february = series([48, 0], [33, 31], "hours since 2020-02-01")
    saved(tmp_path, h_Jan=series([0, 5]), h_Feb=february, h_Apr=series([91]))
    assert marks(tmp_path) == marks(tmp_path / "*.nc") == [0, 5, 31, 33, 91]
    assert titles(tmp_path)[3] == "2020-02-03"
    source = open_source(str(tmp_path))
    assert "from 2020-01-01 to 2020-04-01" in contents(source) and len(facts(source)["times"]["values"]) == 5


def test_a_damaged_file_blocks_no_other_step_of_single_times(tmp_path):
    saved(tmp_path, **{f"h{n}": series([time]).isel(time=0) for n, time in enumerate([7, 5, 6, 1])})
    (tmp_path / "h2.nc").write_text("damaged")
    steps = tp.LoadScalarField(tmp_path).compute()
    assert [steps[n].values[0] for n in (0, 1, 3)] == [1, 5, 7]
    with pytest.raises(BadInput, match=r"Step 2 .*h2\.nc"):
        steps[2]


@pytest.mark.parametrize(
    "stems", ["h_30-12-2019 h_31-12-2019 h_01-01-2020", "h_12-31-2019 h_01-02-2020", "Dec2019 Jan2020 February2020"]
)
def test_dates_in_names_order_files_that_hold_no_times(tmp_path, stems):
    for stem in stems.split():
        np.save(tmp_path / stem, PLANE)
    assert titles(tmp_path / "*.npy") == [f"{stem}.npy" for stem in stems.split()]


def test_a_default_time_of_zero_in_every_file_is_no_time(tmp_path):
    saved(tmp_path, h1=series([0], [1], "s"), h2=series([0], [2], "s"))
    assert titles(tmp_path) == ["h1.nc", "h2.nc"]


def test_times_along_a_dimension_of_any_name():
    assert titles(series([0, 1]).swap_dims(time="record").reset_coords("time")) == ["2020-01-01", "2020-01-02"]


def test_a_restart_is_joined_only_when_asked(tmp_path):
    saved(tmp_path, run1=series([0, 1, 2, 3]), run2=series([2, 3, 4], [12, 13, 14]))
    assert asked(tmp_path) == ("join", ("stored", "latest"))
    assert marks(tmp_path, join="latest") == [0, 1, 12, 13, 14]
    assert marks(tmp_path, join="stored") == [0, 1, 2, 3, 12, 13, 14]
    assert titles(tmp_path, join="stored")[4] == "step 4"


@pytest.mark.parametrize("times", [[0, 1, 1, 2], [0, 2, 1, 3]])
def test_times_that_repeat_or_run_back_in_one_file(times):
    assert asked(series(times))[0] == "join"
    assert marks(series(times), join="latest") == sorted(set(times))


def test_members_are_offered_as_separate_series(tmp_path):
    saved(tmp_path, **{f"h_r{r}_{year}": series([year]) for r in (1, 2) for year in (2000, 2001)})
    with pytest.raises(BadParameter, match=r"h_r1_2000\.nc and h_r2_2000\.nc.*h_r1_\*\.nc, h_r2_\*\.nc"):
        tp.LoadScalarField(tmp_path)
    assert marks(tmp_path / "h_r2_*.nc") == [2000, 2001]


@pytest.mark.parametrize(
    ("second", "choices"),
    [
        (series([1], calendar="noleap"), ("stored",)),
        (series([1]).drop_vars("time"), ("stored",)),
        (series([1], x=(5, 6, 7, 8)), ("stored", "latest")),
    ],
)
def test_other_calendars_and_grids_are_asked_about(tmp_path, second, choices):
    assert asked(saved(tmp_path, h1=series([0]), h2=second)) == ("join", choices)
    assert marks(tmp_path, join="stored") == [0, 1]


def test_the_grid_of_a_file_without_times_is_checked_when_it_is_read(tmp_path):
    for n, values in enumerate([PLANE, PLANE.T, PLANE]):
        np.save(tmp_path / f"f{n}", values)
    with pytest.raises(BadParameter, match=r"f1\.npy is on another grid"):
        load(tmp_path, step=1)
    assert load(tmp_path, step=1, join="stored").grid.shape == (3, 4, 1)


def test_a_pvd_gives_its_times_and_may_change_its_grid(tmp_path):
    write(tmp_path / "a.vti")
    write(tmp_path / "b.vti", image((2, 6, 1), {"f": np.zeros(12)}))
    entries = '<DataSet timestep="2.5" file="a.vti"/><DataSet timestep="0.1" file="b.vti"/>'
    (path := tmp_path / "f.pvd").write_text(f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>')
    assert titles(path) == ["time 0.1", "time 2.5"] and load(path, step=1).values[-1] == 11


def test_components_must_be_from_the_same_times():
    u, hourly = series([0, 1], name="u"), series([0, 24], [0, 1], "hours since 2020-01-01", name="v")
    assert tp.LoadVectorField([u, hourly]).type.steps == 2
    assert asked([u, series([0, 2], name="v")], "LoadVectorField") == ("join", ("stored",))


def test_steps_are_converted_to_the_first_unit(tmp_path):
    saved(tmp_path, t1=series([0], [280], unit="K"), t2=series([1], [7], unit="degC"), t3=series([2], unit="Pa"))
    node = tp.LoadScalarField(tmp_path)
    second = node.compute()[1]
    assert_allclose([second.values, node.unread(1).window.read()], [280.15 + PLANE.ravel()] * 2)
    assert second.units == "K" and "h was converted from degC to K" in second.findings()
    with pytest.raises(BadInput, match=r"Step 2 .*Pa"):
        node.compute()[2]
    saved(tmp_path, t1=series([0], unit="degC"))
    assert tp.LoadScalarField(tmp_path).compute()[1].values[0] == 7


def test_components_are_converted_to_the_first_unit():
    u = series([0], [1], name="u", unit="m s-1")
    assert load([u, series([0], [50], name="v", unit="cm/s")], "LoadVectorField").values[0].tolist() == [1, 0.5]
    with pytest.raises(BadInput, match="Pa"):
        tp.LoadVectorField([u, series([0], name="v", unit="Pa s-1")])
