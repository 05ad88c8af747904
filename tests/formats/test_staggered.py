"""Components on the faces of cells, and ERA5's two versions."""

import numpy as np
import pytest
import xarray as xr
from formats.loading import asked, assert_ramp, load, places, ramp
from numpy.testing import assert_allclose, assert_array_equal

import topopilot as tp

CENTRES = np.arange(6.0), np.arange(5.0)


def assert_flow(field, shape):
    x, y, _ = places(field).T
    assert field.grid.shape[:2] == shape
    assert_allclose(field.values[:, :2], np.column_stack([ramp(x, y), ramp(y, x)]), atol=1e-9)


@pytest.mark.parametrize(
    ("faces", "shape"),
    [
        (lambda at: np.append(at - 0.5, at[-1] + 0.5), (6, 5)),
        (lambda at: at[1:] - 0.5, (4, 3)),
        (lambda at: at - 0.5, (5, 4)),
        (lambda at: at + 0.5, (5, 4)),
    ],
    ids=["WRF", "ROMS", "MITgcm", "NEMO"],
)
def test_each_way_to_stagger(faces, shape):
    (x, y), (xu, yv) = CENTRES, map(faces, CENTRES)
    arrays = {"u": (("y", "xu"), ramp(xu, y[:, None])), "v": (("yv", "x"), ramp(yv[:, None], x))}
    axes = {name: (name, own, {"units": "m"}) for name, own in {"x": x, "y": y, "xu": xu, "yv": yv}.items()}
    assert_flow(field := load(xr.Dataset(arrays, axes), "LoadVectorField"), shape)
    assert "staggered" in " ".join(field.remarks)


def turned_wrf():
    def on(rows, columns, ending, i, j, value):
        dims, (i, j) = ("bottom_top", rows, columns), np.meshgrid(i, j)
        where = {f"XLONG{ending}": (dims[1:], 0.01 * (i - j), {"units": "degree_east"})}
        where |= {f"XLAT{ending}": (dims[1:], 0.01 * (i + j), {"units": "degree_north"})}
        return dims, np.full((3, *i.shape), value), {"coordinates": " ".join(where)}, where

    i, j = CENTRES
    parts = {
        "T": on("south_north", "west_east", "", i, j, 0.0),
        "U": on("south_north", "west_east_stag", "_U", np.arange(7) - 0.5, j, 1.0),
        "V": on("south_north_stag", "west_east", "_V", i, np.arange(6) - 0.5, 0.0),
    }
    data = xr.Dataset({name: part[:3] for name, part in parts.items()}, attrs={"MAP_PROJ": 1})
    data["W"] = ("bottom_top_stag", "south_north", "west_east"), np.zeros((4, 5, 6)) + np.arange(4)[:, None, None]
    data["W"].attrs["coordinates"] = "XLONG XLAT"
    data = data.assign({name: own for part in parts.values() for name, own in part[3].items()})
    return data


def test_wrf_shares_the_grid_of_its_scalars_and_is_turned_to_the_compass(tmp_path):
    data = turned_wrf()
    data.to_netcdf(path := tmp_path / "wrfout_d01")
    wind = load(path, "LoadVectorField", arrays=["U", "V", "W"])
    assert_array_equal(places(wind), places(load(path, array="T")))
    assert_allclose(wind.values[:, :2], np.sqrt(0.5), atol=1e-3)
    assert_allclose(wind.values[:, 2], places(wind)[:, 2] + 0.5)
    assert asked(path, "LoadVectorField", arrays=["U", "V"]) == ("axes", ("bottom_top=0", "bottom_top=2"))
    assert load(path, "LoadVectorField", arrays=["U", "V"], axes="bottom_top=2").grid.shape == (6, 5, 1)


def test_the_globe_keeps_its_seam():
    lon, lat = np.arange(0.0, 360, 30), np.arange(-30.0, 31, 30)
    axes = {"lon": lon, "lon_u": lon + 15, "lat": lat, "lat_v": np.arange(-45.0, 46, 30)}
    arrays = {"u": (("lat", "lon_u"), np.tile(np.arange(12.0), (3, 1))), "v": (("lat_v", "lon"), np.ones((4, 12)))}
    field = load(xr.Dataset(arrays, axes), "LoadVectorField")
    assert field.grid.periodic[0] and field.values[:3, 0].tolist() == [5.5, 0.5, 1.5]


@pytest.mark.parametrize("shift", [0.2, 3])
def test_grids_that_only_differ_are_not_taken_for_staggered(shift):
    x, y = CENTRES
    arrays = {"u": (("y", "xu"), np.ones((5, 6))), "v": (("yv", "x"), np.ones((5, 6)))}
    assert (
        asked(xr.Dataset(arrays, {"x": x, "y": y, "xu": x + shift, "yv": y + shift}), "LoadVectorField")[0] == "arrays"
    )


def test_the_two_versions_of_era5_make_one_series(tmp_path):
    x, y = CENTRES
    values = np.full((3, 2, 5, 6), np.nan)
    values[[0, 1, 2], [0, 0, 1]] = ramp(x, y[:, None]) + np.arange(3)[:, None, None]
    data = xr.Dataset({"t2m": (("time", "expver", "latitude", "longitude"), values)})
    data = data.assign_coords(time=[0, 6, 12], expver=[1, 5], latitude=y, longitude=x)
    data.to_netcdf(path := tmp_path / "f.nc", encoding={"t2m": {"dtype": "i2", "_FillValue": -32767}})
    for step, field in enumerate(tp.LoadScalarField(path).compute()):
        assert_ramp(field, step)
    assert step == 2 and np.isnan(load(path, axes="expver=1").values).all()
    assert tp.LoadScalarField(path, time_unit="hours").type.timeline.title(1) == "time 6 hours"
    assert tp.LoadScalarField(path, time_unit="days since 2000-01-01").type.timeline.title(1) == "2000-01-07"
    data.time.attrs["units"] = "s"
    assert asked(data, time_unit="hours")[0] == asked(data, time_unit="km")[0] == "time_unit"


def test_a_nest_that_moves_has_each_steps_own_places(tmp_path):
    steps = [turned_wrf() for _ in range(3)]
    for number, data in enumerate(steps):
        for name in ("XLONG", "XLONG_U", "XLONG_V"):
            data[name].values += number
        data["T"].values[:] = ramp(data.XLONG.values, data.XLAT.values)
    xr.concat(steps, "Time").to_netcdf(path := tmp_path / "wrfout_d02")
    for field in (
        load(path, step=2, array="T", axes="bottom_top=0"),
        load(path, array="T", axes="Time=2,bottom_top=0"),
    ):
        assert_ramp(field)
        assert places(field)[0, 0] == 2
    wind = load(path, "LoadVectorField", 2, arrays=["U", "V"], axes="bottom_top=0")
    assert_allclose(places(wind), places(field), atol=1e-9)
    assert_allclose(wind.values[:, :2], np.sqrt(0.5), atol=1e-3)


def test_nemo_names_the_same_levels_differently_in_each_file(tmp_path):
    for name, shift in {"u": (0.5, 0), "v": (0, 0.5)}.items():
        x, y = np.meshgrid(CENTRES[0] + shift[0], CENTRES[1] + shift[1])
        values = np.array([0 * x, ramp(x, y) if name == "u" else ramp(y, x)])
        axes = {"x": x[0], "y": y[:, 0], f"depth{name}": [5.0, 15.0]}
        xr.Dataset({f"{name}o": ((f"depth{name}", "y", "x"), values)}, axes).to_netcdf(tmp_path / f"grid_{name}.nc")
    paths = [tmp_path / "grid_u.nc", tmp_path / "grid_v.nc"]
    assert asked(paths, "LoadVectorField") == ("axes", ("depthu=0", "depthu=1"))
    assert_flow(load(paths, "LoadVectorField", axes="depthu=1"), (5, 4))


def test_roms_has_no_values_on_land_and_its_own_name_for_a_calendar():
    sea, plane = np.arange(30).reshape(5, 6) != 7, ("eta_rho", "xi_rho")
    time = ("ocean_time", [86400], {"units": "seconds since 2016-01-01", "calendar": "gregorian_proleptic"})
    arrays = {"zeta": (("ocean_time", *plane), [sea * 2.0]), "h": (plane, sea + 1.0), "mask_rho": (plane, sea * 1.0)}
    node = tp.LoadScalarField(data := xr.Dataset(arrays, {"ocean_time": time}), array="zeta")
    assert np.flatnonzero(np.isnan(node.compute().values)).tolist() == [7]
    assert node.type.timeline.times.text(0) == "2016-01-02"
    assert np.isfinite(load(data, array="h").values).all()


@pytest.mark.parametrize(("ticks", "about"), [([20240101, 20240201], {}), ([202401, 202402], {"units": "yyyymm"})])
def test_months_that_are_written_as_digits(ticks, about):
    data = xr.Dataset({"t2m": (("date", "y", "x"), np.ones((2, 3, 4)))}, {"date": ("date", ticks, about)})
    assert tp.LoadScalarField(data).type.timeline.title(1) == "2024-02-01"


def test_a_tile_of_a_cubed_sphere_is_at_its_own_places():
    tile, j, i = np.indices((2, 3, 4))
    lons, lats, dims = 90.0 * tile + i + 0.1 * j, j + 0.1 * i, ("nf", "Ydim", "Xdim")
    east, north = {"units": "degrees_east"}, {"units": "degrees_north"}
    axes = {"Xdim": ("Xdim", np.arange(4.0), east), "Ydim": ("Ydim", np.arange(3.0), north)}
    axes |= {"lons": (dims, lons, east), "lats": (dims, lats, north)}
    assert_ramp(load(xr.Dataset({"f": (dims, ramp(lons, lats))}, axes), axes="nf=1"))


def test_a_valid_range_does_not_take_away_coordinates(tmp_path):
    x, y = CENTRES
    data = xr.Dataset({"f": (("lat", "lon"), ramp(x, y[:, None]))}, {"lon": x, "lat": ("lat", y, {"valid_max": 3.0})})
    data.to_netcdf(tmp_path / "f.nc")
    assert_ramp(load(tmp_path / "f.nc"))


@pytest.mark.parametrize("start", [((), 1.0), ("time", [1.0, 1.0])])
def test_a_forecast_with_only_starts_and_leads_is_at_its_valid_times(start):
    axes = {"reftime": (*start, {"standard_name": "forecast_reference_time", "units": "days since 2000-01-01"})}
    axes["leadtime"] = "time", [6, 12], {"standard_name": "forecast_period", "units": "hours"}
    data = xr.Dataset({"f": (("time", "y", "x"), np.ones((2, 3, 4)))}, axes)
    assert tp.LoadScalarField(data).type.timeline.title(1) == "2000-01-02 12:00"
