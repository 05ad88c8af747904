"""Blanking, ghosts, number types and times in the VTK files of other programs."""

import base64

import numpy as np
import pytest
from formats.loading import assert_ramp, assert_refused, load, places, ramp
from formats.test_vtk_sets import CUBE, LATTICE, SETS, mesh, saved, with_ramps
from formats.vti_files import ENCODINGS, by_hand, image, piece, write
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules import vtkCommonCore as core
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import VTK_HEXAHEDRON

import topopilot as tp
from topopilot.formats.source import open_source

KINDS = {**SETS, ".vti": lambda: with_ramps(image((3, 3, 3)))}
GRIDS = (".vti", ".vtr", ".vts")


def add(owner, name, values):
    array = numpy_to_vtk(np.asarray(values), deep=True)
    array.SetName(name)
    owner.AddArray(array)


def flag(owner, count, rows, bit, name="vtkGhostType"):
    add(owner, name, np.isin(np.arange(count), rows).astype(np.uint8) * np.uint8(bit))


def corners(data_set, cell):
    ids = data_set.GetCell(cell).GetPointIds()
    return {ids.GetId(n) for n in range(ids.GetNumberOfIds())}


def missing(field):
    return set(np.flatnonzero(np.isnan(field.values)).tolist())


def info(path):
    return open_source(str(path)).header.arrays[0]


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize(
    ("name", "bit"), [("vtkGhostType", 32), ("vtkGhostType", 8), ("vtkGhostType", 1), ("avtGhostZones", 16)]
)
@pytest.mark.parametrize("suffix", KINDS)
def test_a_blanked_cell_takes_its_own_points_with_it(tmp_path, suffix, name, bit, legacy):
    made = KINDS[suffix]()
    count = made.GetNumberOfCells()
    others = set().union(*(corners(made, cell) for cell in range(count) if cell != 2))
    own = corners(made, 2) - others
    flag(made.GetCellData(), count, [2], bit, name)
    path = saved(made, tmp_path / f"f{'.vtk' if legacy else suffix}")
    assert own and missing(load(path, array="f")) - {8} == own - {8}
    assert missing(load(path, array="c")) - {8} == ({2} if suffix in GRIDS else own - {8})


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("suffix", KINDS)
def test_a_blanked_point_takes_its_cells_with_it(tmp_path, suffix, legacy):
    made = KINDS[suffix]()
    cells = [corners(made, cell) for cell in range(made.GetNumberOfCells())]
    flag(made.GetPointData(), made.GetNumberOfPoints(), [1], 2)
    path = saved(made, tmp_path / f"f{'.vtk' if legacy else suffix}")
    assert missing(load(path, array="f")) == {1}
    if suffix in GRIDS:
        assert missing(load(path, array="c")) == {cell for cell in range(8) if not made.IsCellVisible(cell)} == {0, 1}
    else:
        seen = set().union(*(cell for cell in cells if 1 not in cell and len(cell) > 2))
        assert missing(load(path, array="c")) == set(range(made.GetNumberOfPoints())) - seen


def test_a_blanked_cell_is_a_hole_in_a_mesh(tmp_path):
    made = SETS[".vtu"]()
    whole = load(saved(made, tmp_path / "whole.vtu"), array="f").grid
    flag(made.GetCellData(), 8, [0], 32)
    holed = load(saved(made, tmp_path / "holed.vtu"), array="f").grid
    volumes = [np.abs(np.linalg.det(np.diff(one.points[one.cells], axis=1))).sum() / 6 for one in (whole, holed)]
    assert_allclose(volumes, [8, 7])


def test_blanking_of_an_old_structured_grid(tmp_path):
    points = " ".join(f"{x} {y} 0" for y in range(2) for x in range(3))
    (path := tmp_path / "f.vtk").write_text(
        "# vtk DataFile Version 3.0\nold\nASCII\nDATASET STRUCTURED_GRID\nDIMENSIONS 3 2 1\n"
        f"POINTS 6 float\n{points}\nBLANKING 6 unsigned_char\n1 1 0 1 1 1\n"
        "POINT_DATA 6\nSCALARS f float\nLOOKUP_TABLE default\n0 1 99 3 4 5\n"
    )
    assert missing(load(path)) == {2}


def strip(low, high, ghost_cell):
    """Part of a grid of 6 × 3 points, with a column of ghost cells whose outer points and own values are stale."""
    made = image()
    made.SetExtent(low, high, 0, 2, 0, 0)
    x, y = np.meshgrid(np.arange(low, high + 1.0), np.arange(3.0))
    stale_point, stale_cell = x == (low if ghost_cell == low else high), x[1:, :-1] == ghost_cell
    add(made.GetPointData(), "f", np.where(stale_point, 1e6, ramp(x, y)).ravel())
    add(made.GetCellData(), "c", np.where(stale_cell, 1e6, ramp(x + 0.5, y + 0.5)[:-1, :-1]).ravel())
    add(made.GetCellData(), "vtkGhostType", stale_cell.ravel().astype(np.uint8))
    return made


def index(path, kind, attributes, pieces):
    ghosts = '<PDataArray type="UInt8" Name="vtkGhostType"/>'
    path.write_text(
        f'<VTKFile type="P{kind}" version="2.0"><P{kind} GhostLevel="1" {attributes}>'
        '<PPoints><PDataArray type="Float64" NumberOfComponents="3"/></PPoints>'
        '<PPointData><PDataArray type="Float64" Name="f"/></PPointData>'
        f'<PCellData><PDataArray type="Float64" Name="c"/>{ghosts}</PCellData>{pieces}</P{kind}></VTKFile>'
    )
    return path


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("parallel", [False, True])
def test_ghost_layers_of_a_grid_yield_to_their_owners(tmp_path, order, parallel):
    parts = [(0, 4, 3), (2, 5, 2)][::order]
    files = [write(tmp_path / f"part{part[0]}.vti", strip(*part), "ascii") for part in parts]
    if parallel:
        listed = "".join(f'<Piece Extent="{a} {b} 0 2 0 0" Source="part{a}.vti"/>' for a, b, _ in parts)
        geometry = 'WholeExtent="0 5 0 2 0 0" Origin="0 0 0" Spacing="1 1 1"'
        path = index(tmp_path / "f.pvti", "ImageData", geometry, listed)
    else:
        texts = [file.read_text() for file in files]
        joined = "".join(text[text.index("<Piece") : text.index("</ImageData>")] for text in texts)
        path = by_hand(tmp_path / "f.vti", "0 5 0 2 0 0", joined)
    for name in "fc":
        assert_ramp(load(path, array=name))


def test_ghost_cells_of_a_mesh_yield_to_their_owners(tmp_path):
    for own in (0, 1):
        made = mesh(LATTICE, [(VTK_HEXAHEDRON, CUBE), (VTK_HEXAHEDRON, CUBE + 1)])
        add(made.GetPointData(), "f", np.where(LATTICE[:, 0] == 2 - 2 * own, 1e6, ramp(*LATTICE.T)))
        add(made.GetCellData(), "c", np.where(np.arange(2) == own, 10.0 * own, 1e6))
        flag(made.GetCellData(), 2, [1 - own], 1)
        saved(made, tmp_path / f"part{own}.vtu")
    path = index(tmp_path / "f.pvtu", "UnstructuredGrid", "", '<Piece Source="part0.vtu"/><Piece Source="part1.vtu"/>')
    at_points, of_cells = load(path, array="f"), load(path, array="c")
    used = ~np.isnan(at_points.values)
    assert used.sum() == 12
    assert_allclose(at_points.values[used], ramp(*places(at_points)[used].T))
    assert_allclose(of_cells.values[used], 5 * places(of_cells)[used, 0])


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("suffix", [".vti", ".vtk"])
@pytest.mark.parametrize(
    ("kind", "ends"),
    [
        ("SignedChar", (-128, 127)),
        ("UnsignedChar", (3, 250)),
        ("Bit", (0, 1)),
        ("UnsignedShort", (0, 65535)),
        ("UnsignedInt", (0, 2**32 - 1)),
        ("LongLong", (-(2**50), 2**50)),
        ("LongLong", (-(2**62) - 1, -(2**62))),
        ("UnsignedLongLong", (2**64 - 2, 2**64 - 1)),
        ("IdType", (-(2**30), 2**30)),
    ],
)
def test_number_types_keep_their_sign_and_order(tmp_path, suffix, text, kind, ends):
    picks = np.random.default_rng(0).integers(0, 2, 12)
    made, array = image(), getattr(core, f"vtk{kind}Array")()
    array.SetName("f")
    for pick in picks:
        array.InsertNextValue(ends[pick])
    made.GetPointData().AddArray(array)
    field = load(saved(made, tmp_path / f"f{suffix}", text))
    if abs(ends[1]) < 2**53:
        assert_array_equal(field.values, np.array(ends, float)[picks])
    assert_array_equal(np.unique(field.values if field.order is None else field.order, return_inverse=True)[1], picks)


def test_components_named_as_a_tensors_entries(tmp_path):
    made = image(points={"t": np.tile([1.0, 2, 3], (12, 1))})
    for place, entry in enumerate(("XX", "YY", "XY")):
        made.GetPointData().GetArray(0).SetComponentName(place, entry)
    for suffix in (".vti", ".vtk"):
        found = load(saved(made, tmp_path / f"t{suffix}"), "LoadSymmetricTensorField")
        assert_array_equal(found.values[0], [[1, 3], [3, 2]])


@pytest.mark.parametrize(("mode", "compressor"), ENCODINGS)
@pytest.mark.parametrize("settings", [(), ("ByteOrderToBigEndian", "HeaderTypeToUInt64")])
def test_field_data_in_every_encoding(tmp_path, mode, compressor, settings):
    titles = ["é" * 50, "", "a <b> & c"]
    fields = {"TimeValue": [59.5], "time_units": ["days since 2000-01-01"], "time_calendar": ["360_day"]}
    made = image(points={"f": np.arange(12.0)}, fields=fields | {"axis_titles": titles})
    path = write(tmp_path / "f.vti", made, mode, compressor, *settings)
    assert info(path).times.column().tolist() == ["2000-02-30 12:00:00"]
    assert list(load(path).grid.axis_titles) == titles


@pytest.mark.parametrize("name", ["TimeValue", "TIME"])
@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("suffix", KINDS)
def test_the_time_of_other_programs(tmp_path, suffix, legacy, name):
    made = KINDS[suffix]()
    add(made.GetFieldData(), name, np.array([0.1], np.float32))
    found = info(saved(made, tmp_path / f"f{'.vtk' if legacy else suffix}", text=legacy))
    assert (found.times.values.tolist(), found.steps) == ([0.1], None)


def test_a_length_that_is_encoded_by_itself(tmp_path):
    data = b"".join(base64.b64encode(part.tobytes()) for part in (np.uint32(8), np.float64(2.5))).decode()
    time = f'<DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="binary">{data}</DataArray>'
    body = f"<FieldData>{time}</FieldData>{piece('0 1 0 1 0 0', '1 2 3 4')}"
    assert info(by_hand(tmp_path / "f.vti", "0 1 0 1 0 0", body)).times.values.tolist() == [2.5]


def test_damaged_field_data_is_refused(tmp_path):
    made = image(points={"f": np.arange(12.0)}, fields={"grid_mapping": ["{"], "map_scale": [1.0]})
    assert_refused(write(tmp_path / "f.vti", made), "'grid_mapping' is damaged")


def test_a_part_cut_from_a_periodic_grid_is_periodic_only_where_it_is_whole(tmp_path):
    made = image((4, 3, 1), points={"f": np.arange(12.0)}, fields={"periodic_samples": [8, 3, 0]})
    assert load(write(tmp_path / "f.vti", made)).grid.periodic == (False, True, False)


@pytest.mark.parametrize("suffix", [".vtu", ".vtk"])
def test_a_series_of_meshes_goes_by_its_times(tmp_path, suffix):
    for number, time in enumerate((2.0, 0.5, 1.0)):
        made = SETS[".vtu"]()
        add(made.GetFieldData(), "TimeValue", [time])
        flag(made.GetCellData(), 8, range(number), 32)
        saved(made, tmp_path / f"f{number}{suffix}")
    assert tp.LoadScalarField(tmp_path, array="f").type.timeline.times.values.tolist() == [0.5, 1, 2]
    assert [len(missing(load(tmp_path, step=step, array="f"))) for step in range(3)] == [1, 3, 0]
