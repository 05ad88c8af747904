import csv
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from formats.results import Given, chain, ramp
from formats.vti_files import read
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkDataSetReader
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader

from topopilot.data.base import Data, Shape
from topopilot.data.fields import AsymmetricTensorField, ScalarField, VectorField
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.formats.export import export, planned_files, suffixes
from topopilot.formats.writers.images import IMAGE_SUFFIXES
from topopilot.formats.writers.vtk import write_shape

UPRIGHT = Grid.regular((4, 3, 2), (1 / 3, -1e-9 / 7, 2), (np.pi, 1e-7 / 3, -1e7 / 3))
TURNED = Grid.regular((4, 1, 3), (0.5, 1, 2), (1, 2, 3), [(0.6, 0.8, 0), (-0.8, 0.6, 0), (0, 0, 1)])
UNEVEN = replace(UPRIGHT, ticks=(np.array([1.0, 2, 4, 8]), *UPRIGHT.ticks[1:]))


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def through_vtk(results, path, series=False):
    export(results, path, series)
    reader = {".vti": vtkXMLImageDataReader, ".vtp": vtkXMLPolyDataReader, ".vtk": vtkDataSetReader}[path.suffix]()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def values(attributes, name):
    return vtk_to_numpy(attributes.GetArray(name)).tolist()


def corners(cells):
    return vtk_to_numpy(cells.GetConnectivityArray()).tolist()


def test_suffixes_follow_the_forms(tmp_path):
    assert [suffixes(kind) for kind in (Given, Data)] == [(".csv", ".vtp", ".vtk"), ()]
    assert suffixes(ScalarField, UPRIGHT) == (".vti", ".vtk", ".vts", ".nc", ".npy", *IMAGE_SUFFIXES)
    assert suffixes(ScalarField, UNEVEN) == (".vts", ".vtk", ".nc", ".npy")
    with pytest.raises(BadInput, match=r"scalar field .*f\.csv.*\.vti or \.vtk"):
        export([ramp()], tmp_path / "f.csv", series=False)
    assert not list(tmp_path.iterdir())


def test_csv_cells(tmp_path):
    table = {
        "value": np.array([0.1, np.nan, -np.inf], np.float32),
        "vertex": np.array([-1, 0, 2**62 + 1]),
        "finite": np.array([True, False, True]),
        "=name": np.array(["1-saddle", "=1+1", 'é,"\n']),
    }
    assert rows(*export([Given(table)], tmp_path / "t.CSV", series=False)) == [
        ["value", "vertex", "finite", "'=name"],
        ["0.10000000149011612", "-1", "1", "1-saddle"],
        ["", "0", "0", "'=1+1"],
        ["-inf", str(2**62 + 1), "1", 'é,"\n'],
    ]


@given(arrays(st.sampled_from([np.float32, np.float64]), st.integers(0, 9)))
def test_csv_numbers_come_back_exactly(tmp_path, column):
    header, *body = rows(*export([Given({"x": column})], tmp_path / "t.csv", series=False))
    assert header == ["x"]
    assert_array_equal([float(cell or "nan") for (cell,) in body], column)


def test_csv_of_a_series(tmp_path):
    steps = [Given({"x": np.arange(count)}) for count in (0, 40_000, 1)]
    found = rows(*export(steps, tmp_path / "t.csv", series=True))
    assert found == [["x", "step"], *([str(x), "1"] for x in range(40_000)), ["0", "2"]]


@pytest.mark.parametrize("suffix", [".vti", ".vtk"])
@pytest.mark.parametrize("grid", [UPRIGHT, TURNED])
def test_a_grid_keeps_its_geometry(tmp_path, suffix, grid):
    found = through_vtk([ramp(grid)], tmp_path / f"é f{suffix}")
    assert_allclose([found.GetPoint(i) for i in range(grid.size)], grid.positions(np.arange(grid.size)), rtol=1e-14)
    assert_array_equal(vtk_to_numpy(found.GetPointData().GetScalars()), np.arange(grid.size))


def test_uneven_ticks_need_the_legacy_format(tmp_path):
    assert through_vtk([ramp(UNEVEN)], tmp_path / "f.vtk").GetPoint(2)[0] == np.pi + 4
    with pytest.raises(BadInput, match=r"uneven.*\.vtk"):
        export([ramp(UNEVEN)], tmp_path / "f.vti", series=False)


@pytest.mark.parametrize("name", ["f", 'wind <"é"> & rain'])
def test_a_simplified_field_reloads_with_its_order(tmp_path, name):
    flat = np.array([np.nan] + [1] * 11, np.float32)
    flat.flags.writeable = False
    field = ScalarField(TURNED, flat, name, order=np.arange(12)[::-1])
    loaded = read(*export([field], tmp_path / "f.vti", series=False), name)
    assert_array_equal(loaded.arrays[0], flat)
    assert_array_equal(loaded.order, field.order)
    assert_allclose(loaded.grid.positions(np.arange(12)), TURNED.positions(np.arange(12)))


@pytest.mark.parametrize("suffix", [".vti", ".vtk"])
@pytest.mark.parametrize(
    ("kind", "row", "active"),
    [
        (VectorField, (3,), "GetVectors"),
        (AsymmetricTensorField, (2, 2), "GetScalars"),
        (AsymmetricTensorField, (3, 3), "GetTensors"),
    ],
)
def test_the_first_array_is_active(tmp_path, suffix, kind, row, active):
    field = kind(UPRIGHT, np.random.default_rng(0).random((24, *row)), "a b")
    found = getattr(through_vtk([field], tmp_path / f"f{suffix}").GetPointData(), active)()
    assert found.GetName() == "a b"
    assert_array_equal(vtk_to_numpy(found), field.columns)


@pytest.mark.parametrize("suffix", [".vtp", ".vtk"])
@pytest.mark.parametrize("series", [False, True])
@pytest.mark.parametrize("count", [0, 2])
def test_lone_points_are_vertex_cells(tmp_path, suffix, series, count):
    point_arrays = {"kind": np.array(["sink", "saddle"])[:count], "on_boundary": np.ones(count, bool)}
    found = through_vtk([Given(Shape(np.ones((count, 3)), point_arrays=point_arrays))], tmp_path / f"p{suffix}", series)
    assert found.GetNumberOfPoints() == found.GetNumberOfVerts() == count
    if count:
        assert values(found.GetPointData(), "on_boundary") == [1, 1]
        assert found.GetPointData().GetAbstractArray("kind").GetValue(1) == "saddle"


@pytest.mark.parametrize("suffix", [".vtp", ".vtk"])
def test_shapes_of_a_series_are_joined(tmp_path, suffix):
    triangle = Shape(np.eye(3), None, np.array([[0, 1, 2]]), {"Scalar": np.ones(3, np.float32)}, {"Arc": np.array([7])})
    found = through_vtk([Given(triangle), chain(2), chain(0), chain(3)], tmp_path / f"s{suffix}", series=True)
    assert values(found.GetPointData(), "step") == [0, 0, 0, 1, 1, 3, 3, 3]
    assert values(found.GetPointData(), "Scalar") == [1, 1, 1, 0, 3 / 7, 0, 3 / 7, 6 / 7]
    assert (corners(found.GetLines()), corners(found.GetPolys())) == ([3, 4, 5, 6, 6, 7], [0, 1, 2])
    assert values(found.GetCellData(), "Arc") == [0, 0, 1, 7]
    assert found.GetPoint(7) == (6 / 7, 1, 8 / 7)


def test_grids_of_a_series_are_numbered_and_all_or_nothing(tmp_path):
    def failing():
        yield from [ramp(UPRIGHT)] * 3
        raise BadInput("Step 3 is damaged.")

    written = export([ramp(), ramp()], tmp_path / "f.vti", series=True)
    assert written == planned_files(ScalarField, tmp_path / "f.vti", 2) == sorted(tmp_path.iterdir())
    assert [file.name for file in written] == ["f_0000.vti", "f_0001.vti"]
    with pytest.raises(BadInput, match="Step 3"):
        export(failing(), tmp_path / "f.vti", series=True)
    assert sorted(tmp_path.iterdir()) == written and read(written[0]).grid.size == 12
    assert planned_files(Given, tmp_path / "f.vtk", 2) == [tmp_path / "f.vtk"]


@pytest.mark.parametrize(
    ("suffix", "make"), [(".csv", lambda: Given({"x": np.ones(3)})), (".vtp", lambda: chain(3)), (".vti", ramp)]
)
def test_a_series_is_not_held_in_memory(tmp_path, suffix, make):
    def steps():
        held = []
        for _ in range(6):
            assert sum(array() is not None for array in held) <= 1
            result = make()
            form = getattr(result, "form", None)
            held.append(weakref.ref(form["x"] if suffix == ".csv" else form.points if form else result.values))
            yield result

    export(steps(), tmp_path / f"s{suffix}", series=True)


FULL_DISK = """
import resource, sys
from pathlib import Path
import numpy as np
from formats.results import Given, chain, ramp
from topopilot.formats.export import export
from topopilot.formats.writers.vtk import write_shape

cases = [("t.csv", Given({"x": np.ones(99)})), ("s.vtp", chain(400)), ("s.vtk", chain(400))]
cases += [("g.vti", ramp()), ("g.vtk", ramp())]
sys.dont_write_bytecode = True  # Python would keep a file that the limit cut short.
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
for name, result in cases:
    for series in (False, True):
        folder = Path(sys.argv[1], f"{name}-{series}")
        (path,) = export([result], folder / name, series)
        old = path.read_bytes()
        for room in [*range(0, len(old), len(old) // 20), len(old) - 1]:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, unlimited[1]))
            try:
                export([result], folder / name, series)
                sys.exit(f"{name} was written in {room} of {len(old)} bytes")
            except OSError as error:
                assert error.filename == str(path), error
            resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
            assert list(folder.iterdir()) == [path] and path.read_bytes() == old
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Needs a limit on the size of files.")
def test_a_full_disk_leaves_the_old_file(tmp_path):
    command = [sys.executable, "-c", FULL_DISK, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["T_{max}", "}{", "{{0}}", "%s%n {:d}", "é" * 42])
def test_a_legacy_file_keeps_any_name(tmp_path, name):
    for sort, shape in ((ScalarField, ()), (VectorField, (3,)), (AsymmetricTensorField, (3, 3))):
        field = sort(UPRIGHT, np.ones((UPRIGHT.size, *shape)), name)
        assert through_vtk([field], tmp_path / "{a}" / "f.vtk").GetPointData().GetArrayName(0) == name
    table = {name: np.ones(2), f"{name}s": np.array(["{", "}"])}
    write_shape(Shape(np.ones((2, 3)), point_arrays=table), tmp_path / "p.vtk", None, {}, None, None)
    reader = vtkDataSetReader(file_name=str(tmp_path / "p.vtk"))
    reader.Update()
    assert reader.GetOutput().GetPointData().GetAbstractArray(f"{name}s").GetValue(1) == "}"


def test_a_name_that_no_reader_of_legacy_files_takes_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"too long for a \.vtk"):
        export([ScalarField(UPRIGHT, np.ones(UPRIGHT.size), "é" * 43)], tmp_path / "f.vtk", series=False)
