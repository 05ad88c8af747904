"""Exports with chosen names, and in grid coordinates."""

import numpy as np
import pytest
from operations.given import Given, as_mesh
from small_files import hills, rows
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.errors import BadInput

SKEWED = Grid.regular((30, 20), (0.3, 0.7), (5, -2, 1), [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]])
UNEVEN = Grid((np.arange(30.0) ** 2, -np.sqrt(np.arange(20.0)), np.zeros(1)), np.zeros(3), np.eye(3))
VALUES = hills((6, 7, 1), (20, 12, 0.6)).ravel()


def read(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


@pytest.mark.parametrize("grid", [SKEWED, UNEVEN])
def test_places_are_written_as_indices_under_the_chosen_names(grid, tmp_path):
    peaks = tp.ComputeCriticalPoints(Given(grid, VALUES), kinds=["maxima"])
    peaks.export(tmp_path / "peaks.csv", names={"x": "i", "y": "j"}, coordinates="grid")
    assert [(float(row["i"]), float(row["j"])) for row in rows(tmp_path / "peaks.csv")] == [(6, 7), (20, 12)]
    peaks.export(tmp_path / "peaks.vtp", names={"Scalar": "height"}, coordinates="grid")
    written = read(vtkXMLPolyDataReader(), tmp_path / "peaks.vtp")
    assert written.GetPoint(1) == (20, 12, 0)
    assert written.GetPointData().GetArray("height").GetValue(1) == pytest.approx(0.6)


def test_a_field_goes_onto_the_unit_grid(tmp_path):
    Given(SKEWED, VALUES).export(tmp_path / "field.vti", names={"f": "height"}, coordinates="grid")
    written = read(vtkXMLImageDataReader(), tmp_path / "field.vti")
    assert (written.GetBounds(), written.GetPointData().GetScalars().GetName()) == ((0, 29, 0, 19, 0, 0), "height")


@pytest.mark.parametrize(
    ("grid", "options", "reason"),
    [
        (SKEWED, {"names": {"Scalar": "height"}}, "It has: x, y, z, vertex"),
        (SKEWED, {"names": {"x": "y"}}, "same name"),
        (as_mesh(SKEWED), {"coordinates": "grid"}, "regular or rectilinear"),
    ],
)
def test_an_option_that_cant_be_met_writes_nothing(grid, options, reason, tmp_path):
    with pytest.raises(BadInput, match=reason):
        tp.ComputeCriticalPoints(Given(grid, VALUES), kinds=["maxima"]).export(tmp_path / "peaks.csv", **options)
    assert not list(tmp_path.iterdir())
