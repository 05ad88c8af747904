import base64
import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from small_files import hills, write_grid
from vtkmodules.util.numpy_support import vtk_to_numpy

import topopilot as tp


def peaks(path):
    return tp.ComputeCriticalPoints(
        tp.PersistenceSimplification(tp.LoadScalarField(path), epsilon=0.1), kinds=["maxima"]
    )


def displayed(thing):
    return DisplayFormatter().format(thing)[0]


def test_a_node_shows_its_findings_and_a_file_name_stays_text(study):
    assert all(part in displayed(peaks("hills.vti"))["text/html"] for part in ("2 maxima", "<table", "persistence"))
    assert "step 0" in displayed(peaks("days"))["text/html"]
    assert "2 maxima" in displayed(tp.Workflow(nodes={"peaks": peaks("hills.vti")}))["text/html"]
    write_grid(study / "a&amp.vti", height=hills((6, 6, 1)))
    assert "a&amp;amp.vti" in displayed(tp.LoadScalarField("a&amp.vti"))["text/html"]


def test_an_embedding_and_a_workflow_show_their_screenshot(study):
    heatmap = tp.EmbedScalarField(tp.LoadScalarField("hills.vti"))
    tp.screenshot([heatmap], "shot.png")
    for thing in (heatmap, tp.Workflow([heatmap])):
        png = displayed(thing)["image/png"]
        shown = Image.open(io.BytesIO(base64.b64decode(png) if isinstance(png, str) else png))
        np.testing.assert_array_equal(shown, Image.open("shot.png"))


def test_a_failure_shows_as_its_message(study):
    node = peaks("hills.vti")
    (study / "hills.vti").unlink()
    assert "hills.vti" in displayed(node)["text/plain"]


@pytest.mark.parametrize("path", ["hills.vti", "days"])
def test_a_table_is_the_csv_export(study, path):
    peaks(path).export("peaks.csv")
    table = peaks(path).to_pandas().astype({"on_boundary": int, "from_ties": int})
    pd.testing.assert_frame_equal(table, pd.read_csv("peaks.csv"), check_dtype=False)


def test_a_field_has_a_row_for_each_point(study):
    write_grid(study / "named.vti", spacing=(2, 3, 1), x=hills((6, 4, 1)))
    table = tp.LoadScalarField("named.vti").to_pandas()
    assert table.loc[table["x[0]"].idxmax()].tolist() == [12, 12, 0, 1]


def test_a_data_set_is_a_copy_in_the_files_frame(study):
    field = tp.LoadScalarField(write_grid(study / "f.vti", spacing=(2, 3, 1), origin=(5, 0, 0), f=hills((6, 4, 1))))
    image = field.to_vtk()
    values = vtk_to_numpy(image.GetPointData().GetArray("f"))
    assert image.GetPoint(int(values.argmax())) == (17, 12, 0)
    values[:] = 0
    assert field.compute().values.max() == 1


def test_a_series_gives_one_data_set_for_each_step(study):
    assert vtk_to_numpy(peaks("days").to_vtk(step=2).GetPoints().GetData()).tolist() == [[8, 6, 0], [22, 12, 0]]
    for step in (None, 4, -1):
        with pytest.raises(tp.TopoPilotError, match="0 to 3"):
            peaks("days").to_vtk(step)


def test_a_field_has_a_table_and_says_which_forms_it_lacks(study):
    field = tp.LoadScalarField("hills.vti").compute()
    table = field.table()
    assert list(table) == ["x", "y", "z", "height"]
    top = table["height"].argmax()
    assert (table["x"][top], table["y"][top], len(table["x"])) == (6, 6, 30 * 20)
    with pytest.raises(tp.TopoPilotError, match=r"scalar field.*Use samples\(\)"):
        field.shape()


def test_a_list_of_arrays_is_a_series_with_its_spacing_and_origin_and_comes_back_for_xarray():
    steps = np.random.default_rng(0).random((3, 4, 5))
    field = tp.LoadScalarField(list(steps), spacing=(2, 0.5), origin=(10, -1))
    array = field.to_xarray()
    np.testing.assert_array_equal(array, steps)
    assert (array.x.values.tolist(), array.y.values.tolist()) == ([10, 12, 14, 16, 18], [-1, -0.5, 0, 0.5])
    np.testing.assert_array_equal(field.to_xarray(step=2), steps[2])
    assert tp.ComputeGradient(field).to_xarray().dims == ("step", "y", "x", "component")
    assert tp.LoadScalarField([np.zeros((4, 5, 6))] * 2).to_xarray().shape == (2, 4, 5, 6)
    assert tp.LoadVectorField([np.ones((4, 5, 2))] * 3, axes="t,y,x,c").type.steps == 3
    assert tp.LoadVectorField([list(steps), list(-steps)]).type.steps == 3


def test_xarray_gets_back_its_times_coordinates_and_units():
    times = pd.date_range("2020-01-01", periods=3)
    lon, lat = (
        (name, np.arange(5.0), {"units": f"degrees_{way}"}) for name, way in (("lon", "east"), ("lat", "north"))
    )
    values = np.random.default_rng(0).random((3, 5, 5))
    given = xr.DataArray(values, {"time": times, "lat": lat, "lon": lon}, name="sea level", attrs={"units": "m"})
    for data in (given, list(given)):
        back = tp.LoadScalarField(data).to_xarray()
        xr.testing.assert_equal(back, given)
        assert (back.name, back.units) == ("sea level", "m")
    with pytest.raises(tp.TopoPilotError, match="coordinates of its own"):
        tp.LoadScalarField(given, spacing=2)


def test_what_is_no_series_or_no_grid_is_refused(study):
    for make, cause in (
        (lambda: tp.LoadScalarField([np.zeros((4, 5)), np.zeros((5, 4))]), "one shape"),
        (lambda: tp.LoadScalarField(np.zeros((4, 5, 6)), spacing=(1, 2)), "needs 3 numbers"),
        (lambda: tp.LoadScalarField("hills.vti", spacing=2), "states its own spacing"),
        (lambda: peaks("hills.vti").to_xarray(), "no array on a grid"),
    ):
        with pytest.raises(tp.TopoPilotError, match=cause):
            make()
