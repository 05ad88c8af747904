"""Maps, and the axes that components are measured along."""

import nibabel
import numpy as np
import pyproj
import pytest
import xarray as xr
from formats.loading import asked, load, places
from numpy.testing import assert_allclose, assert_array_equal

import topopilot as tp
from topopilot.data.grid import LEVELS

VECTOR, PLANE = "LoadVectorField", ("y", "x")
LAMBERT = {
    "grid_mapping_name": "lambert_conformal_conic",
    "standard_parallel": (30.0, 60.0),
    "longitude_of_central_meridian": -97.0,
    "latitude_of_projection_origin": 40.0,
    "earth_radius": 6_371_000.0,
}
POLAR = {
    "grid_mapping_name": "polar_stereographic",
    "latitude_of_projection_origin": 90.0,
    "straight_vertical_longitude_from_pole": -45.0,
    "standard_parallel": 70.0,
}
KM = np.linspace(-2000, 2000, 21)


def along_x(mapping):
    """Longitude, latitude, and the eastward and northward parts of a unit vector along x, all by PROJ."""
    projection = pyproj.Proj(pyproj.CRS.from_cf(mapping))
    lon, lat = projection(*np.meshgrid(1000 * KM, 1000 * KM[::-1]), inverse=True)
    angle = np.radians(projection.get_factors(lon, lat).meridian_convergence)
    return lon, lat, np.cos(angle), -np.sin(angle)


def on_map(u, v, names=("", ""), mapping=None, table=None, axes=True):
    arrays = {
        name: (PLANE, values, {"standard_name": standard, "grid_mapping": "crs"})
        for name, values, standard in zip("uv", (u, v), names, strict=True)
    }
    coords = {"x": ("x", KM, {"units": "km"}), "y": ("y", KM[::-1], {"units": "km"})} if axes else {}
    if table:
        coords |= {
            "lon": (PLANE, table[0], {"units": "degrees_east"}),
            "lat": (PLANE, table[1], {"units": "degrees_N"}),
        }
    return xr.Dataset(arrays | ({"crs": ((), 0, mapping)} if mapping else {}), coords)


@pytest.mark.parametrize("mapping", [LAMBERT, POLAR], ids=["lambert", "with the pole"])
@pytest.mark.parametrize("by_table", [False, True])
def test_eastward_and_northward_are_turned_onto_a_projection(mapping, by_table):
    lon, lat, east, north = along_x(mapping)
    placed = {"table": (lon, lat)} if by_table else {"mapping": mapping}
    field = load(on_map(east, north, ("eastward_wind", "northward_wind"), **placed), VECTOR)
    assert_allclose(field.values, np.tile([1, 0], (KM.size**2, 1)), atol=0.01 if by_table else 1e-3)
    assert_allclose(field.grid.projection.lonlat(places(field))[:, 1], lat.ravel(), atol=1e-6)
    assert "turned from east and north" in field.findings()[-1]
    unlabelled = on_map(east, north, **placed)
    assert asked(unlabelled, VECTOR) == ("frame", ("grid", "compass"))
    assert_array_equal(load(unlabelled, VECTOR, frame="compass").values, field.values)
    for stored in (
        load(unlabelled, VECTOR, frame="grid"),
        load(on_map(east, north, ("x_wind", "y_wind"), **placed), VECTOR),
    ):
        assert_array_equal(stored.values[:, 1], north.ravel())


def test_a_tensor_is_turned_like_the_square_of_a_vector():
    _, _, east, north = along_x(LAMBERT)
    data = on_map(east**2, east * north, mapping=LAMBERT).rename(u="txx", v="txy")
    field = load(data.assign(tyy=data.txx.copy(data=north**2)), "LoadSymmetricTensorField", frame="compass")
    assert_allclose(field.values, np.broadcast_to([[1, 0], [0, 0]], field.values.shape), atol=1e-5)


def test_the_winds_of_wrf_become_eastward_and_northward():
    lon, lat, east, north = (values[::-1] for values in along_x(LAMBERT))
    data = on_map(1 + 0 * lon, 0 * lon, table=(lon, lat), axes=False).rename(u="U10", v="V10")
    assert asked(data, VECTOR)[0] == "frame"
    field = load(data.assign_attrs(MAP_PROJ=1), VECTOR)
    assert field.grid.geographic and field.grid.units[0] == "degrees_east"
    assert_allclose(field.values, np.column_stack([east.ravel(), north.ravel()]), atol=1e-3)


def test_a_rotated_pole_and_a_false_origin_in_kilometres():
    pole = {"grid_north_pole_latitude": 39.25, "grid_north_pole_longitude": -162.0}
    rotated = on_map(*along_x(LAMBERT)[2:], mapping={"grid_mapping_name": "rotated_latitude_longitude", **pole})
    grid = load(rotated.assign_coords(x=KM / 200, y=KM / 200).rename(x="rlon", y="rlat"), array="u").grid
    assert grid.geographic
    assert_allclose(grid.projection.lonlat(np.zeros((1, 2))), [[18, 50.75]])
    grid = load(on_map(*along_x(LAMBERT)[2:], mapping=LAMBERT | {"false_easting": 400.0}), array="u").grid
    assert_allclose(grid.projection.lonlat(np.array([[400.0, 0]])), [[-97, 40]])
    assert load(on_map(*along_x(LAMBERT)[2:], mapping={"grid_mapping_name": "mine"}), array="u").grid.projection is None


def ocean(z, about_z, about_w):
    ones, dims = np.ones((3, 4, 5)), ("level", *PLANE)
    coords = {"x": ("x", range(5), {"units": "m"}), "y": ("y", range(4), {"units": "m"})}
    coords |= {} if z is None else {"level": ("level", z, about_z)}
    return xr.Dataset({"u": (dims, ones), "v": (dims, ones), "w": (dims, ones, about_w)}, coords)


@pytest.mark.parametrize(
    ("z", "about", "downward"),
    [
        ([0, 5, 9], {"positive": "down"}, True),
        ([900, 500, 200], {"units": "hPa"}, True),
        ([0, 5, 9], {"standard_name": "depth"}, True),
        ([0, -5, -9], {"standard_name": "depth"}, False),
        ([0, 5, 9], {"units": "m"}, False),
    ],
)
def test_a_vertical_component_ends_up_along_z(z, about, downward):
    sign = -1 if downward else 1
    field = load(ocean(z, about, {"standard_name": "upward_sea_water_velocity"}), VECTOR)
    assert (field.grid.downward, field.values[0].tolist()) == (downward, [1, 1, sign])
    assert load(ocean(z, about, {"long_name": "Downward velocity"}), VECTOR).values[0, 2] == -sign
    if downward:
        assert asked(ocean(z, about, {}), VECTOR) == ("vertical", ("up", "down"))
        assert load(ocean(z, about, {}), VECTOR, vertical="up").values[0, 2] == -1


def test_levels_without_a_coordinate_are_no_length():
    assert load(ocean(None, {}, {}), VECTOR).grid.units == ("m", "m", LEVELS)


def test_rows_that_are_turned_over_take_v_with_them_if_it_is_along_them(tmp_path):
    x, y = np.meshgrid(*[np.linspace(-1, 1, 6)] * 2)
    paths = [tmp_path / "u.csv", tmp_path / "v.csv"]
    for path, component in zip(paths, (-y, x), strict=True):
        np.savetxt(path, component, delimiter=",")
    assert asked(paths, VECTOR) == ("frame", ("world", "grid"))
    for frame, kind in (("grid", "center"), ("world", "saddle")):
        assert tp.ComputeVectorCriticalPoints(tp.LoadVectorField(paths, frame=frame)).to_pandas().kind.tolist() == [
            kind
        ]


def test_nifti_components_in_separate_files_on_upright_voxels(tmp_path):
    paths = [tmp_path / f"{axis}.nii" for axis in "xyz"]
    for value, path in enumerate(paths, 1):
        nibabel.Nifti1Image(np.full((3, 4, 5), value, np.float32), np.eye(4)).to_filename(path)
    parameter, choices = asked(paths, VECTOR)
    found = {frame: load(paths, VECTOR, **{parameter: frame}).values[0].tolist() for frame in choices}
    assert found == {"world": [1, 2, 3], "grid": [1, 2, 3], "fsl": [-1, 2, 3], "itk": [-1, -2, 3]}


def curvilinear(lon, lat, values):
    return on_map(values, values, table=(lon, lat), axes=False).u


@pytest.mark.parametrize("columns", [range(12), range(13), range(-1, 13)], ids=["none", "one", "two"])
def test_repeated_columns_of_a_global_map_are_dropped(columns):
    lon, lat = np.meshgrid((np.array(columns) * 30.0 + 255) % 360 - 180, np.arange(-20.0, 21, 10))
    field = load(curvilinear(lon, lat, lon + lat))
    assert (field.grid.shape, field.grid.periodic[0]) == ((12, 5, 1), True)
    assert_array_equal(field.values, places(field)[:, :2].sum(axis=1))
    assert sorted(places(field)[:12, 0]) == list(range(-165, 180, 30))


def test_the_repeated_row_of_a_tripolar_fold_is_dropped():
    lon, lat = np.meshgrid(np.arange(12) * 30.0, np.arange(40.0, 81, 10))
    lon, lat = np.vstack([lon, lon[-1, ::-1]]), np.vstack([lat, lat[-1]])
    assert load(curvilinear(lon, lat, lat)).grid.shape == (12, 5, 1)


def test_a_region_across_the_date_line_is_not_periodic():
    lon, lat = np.meshgrid([170.0, 175, -180, -175, -170], [0.0, 5, 10])
    grid = load(curvilinear(lon, lat, lat).assign_coords(x=("x", range(5), {"units": "1"}))).grid
    assert (grid.bounds[:, 0].tolist(), grid.periodic[0]) == ([170, 190], False)
