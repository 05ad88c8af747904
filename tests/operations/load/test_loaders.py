import warnings

import netCDF4
import numpy as np
import pytest
import xarray as xr
from formats.loading import asked, assert_ramp, load, places, ramp, ramp_on
from formats.vti_files import image, write
from numpy.testing import assert_array_equal
from small_files import write_grid

import topopilot as tp
from topopilot.errors import BadInput, Impossible

SYMMETRIC, ASYMMETRIC = "LoadSymmetricTensorField", "LoadAsymmetricTensorField"


def labelled():
    lon, lat = np.arange(0.0, 360, 90), np.array([30.0, 10, 0])
    values = ramp(lon, lat[:, None]) + np.arange(2)[:, None, None]
    return xr.DataArray(values, {"lon": lon, "lat": lat}, ("time", "lat", "lon"), "a/b", {"units": "K"})


def test_an_array_is_known_by_its_content():
    values = ramp_on((3, 4, 5)).T.copy()
    node = tp.LoadScalarField(values)
    assert node == tp.LoadScalarField(np.asfortranarray(values)) != tp.LoadScalarField(values.reshape(4, 5, 3))
    values[0, 0, 0] = -1
    assert_ramp(node.compute())
    assert load(values).values[0] == -1
    assert load(np.ma.masked_less(values.astype(int), 0)).missing_count == 1
    assert_array_equal(load([values[0], -values[0]], "LoadVectorField").values[1], [1, -1])


def test_xarray_keeps_its_coordinates():
    field = load(labelled(), step=1)
    assert_ramp(field, 1)
    assert (field.name, field.units, field.grid.geographic, field.grid.periodic[0]) == ("a/b", "K", True, True)
    assert_ramp(load(labelled().isel(time=0).T))
    assert tp.LoadScalarField(labelled()) != tp.LoadScalarField(labelled().assign_coords(lat=[3, 2, 1]))


def test_a_vtk_data_set_is_left_as_it_was():
    made = image(points={"f": np.array([np.inf, *range(11)])})
    node = tp.LoadScalarField(made)
    assert node.compute().missing_count == 1 and made.GetPointData().GetArray("f").GetValue(0) == np.inf
    made.SetSpacing(2, 2, 2)
    assert tp.LoadScalarField(made) != node


@pytest.mark.parametrize(("save", "name"), [("save_workflow", "flow.json"), ("save_script", "flow.py")])
def test_data_in_memory_cannot_be_saved(tmp_path, save, name):
    workflow = tp.Workflow(nodes={"field": tp.LoadScalarField(np.eye(3))})
    with pytest.raises(BadInput, match="NumPy array from memory"):
        getattr(tp, save)(workflow, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_series_exports_to_one_netcdf_file_or_numbered_arrays(tmp_path):
    node = tp.LoadScalarField(labelled())
    (path,) = node.export(tmp_path / "f.nc")
    with netCDF4.Dataset(path) as root:
        assert (root["a_b"].units, root["lat"].units, root["lat"][:].tolist()) == ("K", "degrees_north", [30, 10, 0])
        assert_array_equal(root["a_b"][:], labelled())
    assert load(path).grid.periodic[0]
    assert_array_equal([np.load(file) for file in node.export(tmp_path / "f.npy")], labelled())


def test_a_simplified_field_keeps_its_order_in_netcdf(tmp_path):
    node = tp.PersistenceSimplification(tp.LoadScalarField(np.random.default_rng(0).random((9, 9))), epsilon=0.5)
    assert_array_equal(load(*node.export(tmp_path / "f.nc")).order, node.compute().order)


def test_a_flat_tensor_in_one_array_asks_its_order_and_exports_it(tmp_path):
    path = write(tmp_path / "f.vti", image(points={"stress": np.tile([1.0, 2, 3], (12, 1))}))
    assert asked(path, SYMMETRIC) == ("order", ("xx,xy,yy", "xx,yy,xy"))
    node = tp.LoadSymmetricTensorField(path, order="xx,yy,xy")
    assert_array_equal(node.compute().values[0], [[1, 3], [3, 2]])
    again = load(*node.export(tmp_path / "f.nc"), ASYMMETRIC)
    assert_array_equal(again.values, node.compute().values)
    assert_array_equal(places(again), places(node.compute()))


def test_solid_tensors(tmp_path):
    full = np.arange(9.0).reshape(3, 3)
    made = image((2, 3, 2), {"gradient": np.tile(full.ravel(), (12, 1))})
    assert asked(made, ASYMMETRIC)[0] == "order"
    made.GetPointData().SetActiveTensors("gradient")
    for source in (made, write(tmp_path / "f.vti", made)):
        assert_array_equal(load(source, ASYMMETRIC).values[5], full)
    with pytest.raises(Impossible, match="aren't symmetric"):
        load(made, SYMMETRIC)
    names = ["Sxx", "Syy", "Szz", "Syz", "Sxz", "Sxy"]
    made = image((2, 3, 2), {name: np.full(12, value) for value, name in enumerate(names)})
    for arrays in (None, names):
        assert_array_equal(load(made, SYMMETRIC, arrays=arrays).values[0], [[0, 5, 4], [5, 1, 3], [4, 3, 2]])


def test_an_answer_that_the_file_has_no_use_for_is_refused(tmp_path):
    assert asked(write(tmp_path / "f.vti"), shape="3x4")[0] == "shape"


@pytest.mark.parametrize(
    ("loader", "arrays", "more", "expected"),
    [
        (tp.LoadVectorField, "v u", {}, "u, v"),
        (tp.LoadVectorField, "wind[1] wind[0]", {}, "wind[0], wind[1]"),
        (tp.LoadSymmetricTensorField, "A D B", {}, "A, B, D"),
        (tp.LoadSymmetricTensorField, "A B D", {"order": "xx,yy,xy"}, "A, D, B"),
        (tp.LoadAsymmetricTensorField, "A C B D", {}, "A, B, C, D"),
        (tp.LoadVectorField, "u v", {}, None),
        (tp.LoadVectorField, "D A", {}, None),
        (tp.LoadSymmetricTensorField, "A D B", {"order": "xx,yy,xy"}, None),
    ],
)
def test_components_against_their_names_bring_a_warning(tmp_path, loader, arrays, more, expected):
    values = np.random.default_rng(0).random((4, 5, 6))
    named = dict(zip("uvABCD", np.moveaxis(values, 2, 0), strict=True))
    path = write_grid(tmp_path / "all.vti", **named, wind=values[..., :2])
    with warnings.catch_warnings(record=True, action="always") as raised:
        field = loader(path, arrays=arrays.split(), **more)
    for told in ([str(one.message) for one in raised], field.compute().findings()):
        said = [text.partition("names say ")[2].partition(". ")[0] for text in told if "names say" in text]
        assert said == ([expected] if expected else [])


@pytest.mark.parametrize("odd", [0.5, np.inf, 1e30, -999])
def test_reading_an_array_in_memory_leaves_its_copy_as_it_was(odd):
    array = np.random.default_rng(0).random((4, 5), np.float32)
    array[1, 2] = odd
    given = array.copy()
    cleaned = tp.LoadScalarField(array, fill_values=[-999] if odd == -999 else None)
    as_stored = tp.LoadScalarField(array, fill_values=[])
    array[:] = 0
    assert_array_equal(cleaned.compute().values, np.where(np.abs(given) > 1, np.nan, given).ravel())
    assert_array_equal(as_stored.compute().values, np.where(np.isinf(given), np.nan, given).ravel())
