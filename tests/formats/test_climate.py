import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr
from formats.loading import asked, assert_ramp, assert_refused, cut, load, places, ramp
from numpy.testing import assert_allclose, assert_array_equal

import topopilot as tp

LON, LAT = np.array([10.0, 11, 13, 16]), np.array([5.0, 4, 2])
pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")


def weather(lon=LON, lat=LAT, days=2):
    time = np.datetime64("2020-01-01", "ns") + np.arange(days) * np.timedelta64(1, "D")
    values = ramp(lon, lat[:, None]) + np.arange(days)[:, None, None] / 2
    return xr.Dataset({"t2m": (("time", "lat", "lon"), values, {"units": "K"})}, {"time": time, "lat": lat, "lon": lon})


WRITERS = {
    "classic.nc": lambda data, path: data.to_netcdf(path, format="NETCDF3_CLASSIC"),
    "Été 4.NC": lambda data, path: data.to_netcdf(path),
    "scales.h5": lambda data, path: data.to_netcdf(path, engine="netcdf4"),
    "two.zarr": lambda data, path: data.to_zarr(path, zarr_format=2),
    "three.zarr": lambda data, path: data.to_zarr(path, zarr_format=3),
}
PACKED = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 300.0, "_FillValue": -1}


@pytest.mark.parametrize("encoding", [PACKED, {"_FillValue": 1e20, "dtype": "float32"}])
@pytest.mark.parametrize("name", WRITERS)
def test_packing_gaps_time_and_uneven_falling_coordinates(tmp_path, name, encoding):
    data = weather()
    data.t2m[1, 0, 1] = np.nan
    data = data.transpose("lon", "time", "lat")
    data.t2m.encoding = encoding
    WRITERS[name](data, tmp_path / name)
    first, second = tp.LoadScalarField(tmp_path / name).compute()
    assert_ramp(first)
    assert (first.units, first.grid.geographic, first.grid.periodic) == ("K", True, (False,) * 3)
    assert_array_equal(places(second)[np.isnan(second.values)], [[11, 5, 0]])
    assert np.nanmax(second.values - first.values) == 0.5


def saved(data, path):
    data.to_netcdf(path)
    return path


@pytest.mark.parametrize(
    ("lon", "ticks", "periodic"),
    [
        ([0, 90, 180, 270], [0, 90, 180, 270], True),
        ([-180, -60, 60, 180], [-180, -60, 60], True),
        ([270, 180, 90, 0], [270, 180, 90, 0], True),
        ([0, 90, -180, -90], [-180, -90, 0, 90], True),
        ([170, 175, -180, -175], [170, 175, 180, 185], False),
        ([0, 90, 180], [0, 90, 180], False),
    ],
)
def test_longitudes(tmp_path, lon, ticks, periodic):
    field = load(saved(weather(np.array(lon, float)), tmp_path / "f.nc"))
    assert (field.grid.ticks[0].tolist(), field.grid.periodic[0]) == (ticks, periodic)
    assert_allclose((field.values - ramp(*places(field).T)) % 360, 0)


def test_levels_are_z_and_other_axes_are_asked_about(tmp_path):
    data = weather().expand_dims(level=[850.0, 1000, 500], member=[7, 8]).copy(deep=True)
    data["t2m"] = data.t2m + 10_000 * data.level + data.member
    path = saved(data, tmp_path / "f.nc")
    assert asked(path) == ("axes", ("member=m,time=0", "member=0,time=t", "member=0,time=0"))
    assert_ramp(load(path, axes="member = 1"), 8)
    assert load(path, axes="member=0,level=2").grid.dimension == 2
    assert_ramp(load(path, axes="member=t,time=1", step=1), 8.5)
    assert asked(path, axes="member=2")[0] == asked(path, axes="mmber=0")[0] == asked(path, axes="member=t,time=t")[0]


def test_of_two_times_neither_is_guessed(tmp_path):
    path = saved(weather().expand_dims(step=3), tmp_path / "f.nc")
    parameter, choices = asked(path)
    steps = [tp.LoadScalarField(path, **{parameter: choice}).type.steps for choice in choices]
    assert steps == [3, 2, None]


def test_each_array_has_its_own_steps_and_files_join_their_time_axes(tmp_path):
    for month, days in ((1, 1), (2, 3), (10, 2)):
        data = weather(days=days) + month
        data["time"] = data.time + np.timedelta64(31 * month, "D")
        saved(data.assign(height=data.t2m[0].drop_vars("time")), tmp_path / f"m{month}.nc")
    assert tp.LoadScalarField(tmp_path / "m2.nc", array="height").type.steps is None
    offsets = [field.values[0] - 510 for field in tp.LoadScalarField(tmp_path, array="t2m").compute()]
    assert offsets == [1, 2, 2.5, 3, 10, 10.5]
    (tmp_path / "m10.nc").write_text("damaged")
    assert_refused(tmp_path, r"Step 4 .*m10\.nc", array="t2m")


def test_wind_from_two_files(tmp_path):
    u, v = saved(weather().rename(t2m="u"), tmp_path / "u.nc"), saved(-weather().rename(t2m="v"), tmp_path / "v.nc")
    wind = load([u, v], "LoadVectorField", step=1)
    assert_allclose(wind.values, (ramp(*places(wind).T) + 0.5)[:, None] * [1, -1])
    flipped = saved(weather(lat=LAT[::-1]), tmp_path / "flipped.nc")
    assert asked([u, flipped], "LoadVectorField")[0] == "arrays"
    assert asked([u, saved(weather(days=3), tmp_path / "long.nc")], "LoadVectorField")[0] == "path"


def test_two_dimensional_coordinates(tmp_path):
    row, column = np.indices((3, 4))
    lon, lat = 178.0 + column + row / 2, 10.0 + row - column / 4
    space = ("Time", "south_north", "west_east")
    coordinates = {"XLONG": (space, [(lon + 180) % 360 - 180] * 2), "XLAT": (space, [lat] * 2)}
    field = load(saved(xr.Dataset({"T2": (space, [ramp(lon, lat)] * 2)}, coordinates), tmp_path / "wrf.nc"), step=1)
    assert field.grid.geographic
    assert_ramp(field)


def test_masking_agrees_with_the_netcdf_library(tmp_path):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as root:
        group = root.createGroup("model")
        root.createDimension("y", 2), root.createDimension("x", 3)
        group.createVariable("unwritten", "f4", ("y", "x"))[0] = 1
        for name, kind, notes in (
            ("ranged", "i2", {"valid_range": np.int16([-1, 100]), "scale_factor": 2.0}),
            ("unsigned", "i1", {"_Unsigned": "true"}),
            ("marked", "f4", {"missing_value": np.float32([-2, 120])}),
        ):
            variable = group.createVariable(name, kind, ("y", "x"))
            variable[:] = [[-2, -1, 0], [1, 100, 120]]
            variable.setncatts(notes)
    with netCDF4.Dataset(tmp_path / "f.nc") as root:
        expected = {name: one[:].astype(float).filled(np.nan) for name, one in root["model"].variables.items()}
    for name, values in expected.items():
        assert_array_equal(load(tmp_path / "f.nc", array=f"model/{name}").values, values.ravel())


def test_plain_hdf5_finds_the_coordinates_beside_it(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["run/x"], file["run/y"], file["run/f"], file["run/name"] = LON, LAT, ramp(LON[:, None], LAT), "first"
    assert_ramp(load(tmp_path / "f.h5"))


def test_plain_hdf5_finds_its_only_coordinates_in_another_group(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["grid/x"], file["grid/y"], file["fields/f"] = LON, LAT, ramp(LON, LAT[:, None])
    assert_ramp(load(tmp_path / "f.h5"))


@pytest.mark.parametrize(("across", "x", "down", "y"), [("nx", "x", "ny", "y"), ("dim_1", "dim_1", "dim_0", "dim_0")])
def test_coordinates_that_nothing_links(tmp_path, across, x, down, y):
    data = xr.Dataset({"f": ((down, across), ramp(LON, LAT[:, None])), x: (across, LON), y: (down, LAT)})
    assert_ramp(load(saved(data, tmp_path / "f.nc")))


def test_limits_written_as_text(tmp_path):
    notes = {"missing_value": "none", "valid_range": "0, 5", "scale_factor": "2.f"}
    data = xr.Dataset({"f": (("y", "x"), np.int16([[-1, 1], [5, 6]]), notes)})
    assert_array_equal(load(saved(data, tmp_path / "f.nc")).values, [np.nan, 2, 10, np.nan])


def test_plain_and_ome_zarr(tmp_path):
    zarr.create_array(tmp_path / "store", data=ramp(np.arange(4.0), np.arange(3)[:, None]), zarr_format=2)
    assert_ramp(load(tmp_path / "store"))
    zarr.open_array(tmp_path / "store")[0, 0] = 7
    assert load(tmp_path / "store").values[0] == 7
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [2, 0.5]}]}
    image = {"axes": [{"name": "y"}, {"name": "x"}], "datasets": [level]}
    group = zarr.create_group(tmp_path / "f.ome.zarr", attributes={"multiscales": [image]})
    group.create_array("0", data=ramp(np.arange(4) / 2, 2 * np.arange(3)[:, None]))
    assert_ramp(load(tmp_path / "f.ome.zarr"))


def test_refusals(tmp_path):
    for name in list(WRITERS)[:3]:
        WRITERS[name](weather(), tmp_path / name)
        assert_refused(cut(tmp_path / name, 16), "cut off|HDF error|truncated")
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("f", (10**5,) * 3, "f4", chunks=(8, 8, 8))
    assert_refused(tmp_path / "huge.h5", "memory")
    with h5py.File(tmp_path / "image.hdf", "w") as file:
        file["VTKHDF/PointData/f"] = np.ones((2, 2, 2))
    assert_refused(tmp_path / "image.hdf", "damaged")
    zarr.create_array(tmp_path / "long.zarr", shape=(2, 10**10), dtype="f4", chunks=(1, 100))
    assert_refused(tmp_path / "long.zarr", "limit")
    zarr.create_array(tmp_path / "p.zarr", shape=(2, 2), dtype="f4", zarr_format=2, compressors={"id": "pickle"})
    assert_refused(tmp_path / "p.zarr", "pickle")
    stations = xr.Dataset({"rain": (("time", "station"), np.ones((3, 4)))})
    assert_refused(saved(stations, tmp_path / "stations.nc"), "two or three axes in space")
