from itertools import combinations

import numpy as np
import pytest
from formats.loading import asked, assert_ramp, assert_refused, cut, load, places, ramp
from formats.vti_files import image, write
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules import vtkCommonDataModel as model
from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkIOLegacy import vtkDataSetWriter

import topopilot as tp
from topopilot.errors import BadInput

LATTICE = np.indices((3, 3, 3)).reshape(3, -1, order="F").T.astype(float)
CUBE = np.array([0, 1, 4, 3, 9, 10, 13, 12])
CORNERS = (0, 1, 3, 4, 9, 10, 12, 13)


def with_points(data_set, positions):
    points = vtkPoints()
    points.SetData(numpy_to_vtk(np.asarray(positions, float), deep=True))
    data_set.SetPoints(points)
    return data_set


def with_ramps(data_set):
    at_points = np.array([data_set.GetPoint(point) for point in range(data_set.GetNumberOfPoints())])
    cells = (data_set.GetCell(cell).GetPointIds() for cell in range(data_set.GetNumberOfCells()))
    centres = [at_points[[ids.GetId(n) for n in range(ids.GetNumberOfIds())]].mean(axis=0) for ids in cells]
    for name, owner, where in (("f", data_set.GetPointData(), at_points), ("c", data_set.GetCellData(), centres)):
        array = numpy_to_vtk(ramp(*np.transpose(where)), deep=True)
        array.SetName(name)
        owner.AddArray(array)
    return data_set


def mesh(positions, cells, kind=model.vtkUnstructuredGrid):
    made = with_points(kind(), positions)
    made.Allocate(len(cells))
    for cell_type, corners in cells:
        made.InsertNextCell(cell_type, len(corners), list(corners))
    return with_ramps(made)


def rectilinear():
    made = model.vtkRectilinearGrid()
    made.SetDimensions(3, 3, 3)
    for axis, ticks in zip("XYZ", ([0.0, 1, 4], [3.0, 2, 0], [1.0, 2, 3]), strict=True):
        getattr(made, f"Set{axis}Coordinates")(numpy_to_vtk(np.array(ticks), deep=True))
    return with_ramps(made)


def curvilinear():
    made = model.vtkStructuredGrid()
    made.SetDimensions(3, 3, 3)
    return with_ramps(with_points(made, LATTICE + LATTICE[:, [1, 2, 0]] ** 2 / 8))


def hexahedra():
    return mesh(LATTICE, [(model.VTK_HEXAHEDRON, CUBE + corner) for corner in CORNERS])


def surface():
    cells = [(model.VTK_LINE, [0, 8]), (model.VTK_QUAD, [0, 1, 4, 3]), (model.VTK_POLYGON, [1, 2, 5, 8, 4])]
    return mesh(LATTICE[:9], [*cells, (model.VTK_TRIANGLE_STRIP, [3, 4, 6, 7])], model.vtkPolyData)


SETS = {".vtr": rectilinear, ".vts": curvilinear, ".vtu": hexahedra, ".vtp": surface}


def saved(data_set, path, text=False):
    if path.suffix == ".vtk":
        writer = vtkDataSetWriter()
        writer.SetFileType(1 if text else 2)
    else:
        writer = getattr(vtkIOXML, f"vtkXML{data_set.GetClassName()[3:]}Writer")()
        writer.SetDataMode(writer.Ascii if text else writer.Appended)
    writer.SetInputData(data_set)
    writer.SetFileName(str(path))
    assert writer.Write()
    return path


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("suffix", SETS)
def test_every_kind_of_data_set(tmp_path, suffix, legacy, text):
    path = saved(SETS[suffix](), tmp_path / f"f{'.vtk' if legacy else suffix}", text)
    assert_ramp(load(path, array="f"))
    if suffix in (".vtr", ".vts"):
        assert_ramp(load(path, array="c"))
    assert_refused(cut(path, 50), "can't be read", array="f")


def test_cell_data_of_a_mesh_is_averaged_and_says_so(tmp_path):
    field = load(saved(hexahedra(), tmp_path / "f.vtu"), array="c")
    assert field.name == "c (mean of cells)"
    assert_allclose(field.values, ramp(*np.clip(LATTICE, 0.5, 1.5).T))


@pytest.mark.parametrize("seed", range(6))
def test_solid_cells_are_split_conformingly(seed):
    random = np.random.default_rng(seed)
    positions = np.vstack([LATTICE, [0.5] * 3])
    faces = ([0, 1, 2, 3], [7, 6, 5, 4], [0, 4, 5, 1], [1, 5, 6, 2], [2, 6, 7, 3], [3, 7, 4, 0])
    halves = [0, 2, 1, 4, 6, 5], [0, 3, 2, 4, 7, 6]
    cells = [(model.VTK_PYRAMID, [*CUBE[face], 27]) for face in faces]
    cells += [(model.VTK_HEXAHEDRON, CUBE + corner) for corner in (1, 3, 9, 10, 12)]
    cells += [(model.VTK_WEDGE, (CUBE + c)[half]) for c in (4, 13) for half in halves]
    renamed = random.permutation(28)
    grid = load(mesh(positions[np.argsort(renamed)], [(kind, renamed[ids]) for kind, ids in cells]), array="f").grid
    corners = grid.points[grid.cells]
    assert_allclose(np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 6, 8)
    assert face_uses(grid) == (2, 48)


def face_uses(grid):
    """The most tetrahedra that share a triangle, and the number of triangles on the boundary."""
    triangles = np.sort(grid.cells, axis=1)[:, list(combinations(range(4), 3))].reshape(-1, 3)
    _, uses = np.unique(triangles, axis=0, return_counts=True)
    return uses.max(), np.count_nonzero(uses == 1)


def vtu(path, *pieces):
    def array(name, kind, text, width=1):
        return f'<DataArray Name="{name}" type="{kind}" NumberOfComponents="{width}" format="ascii">{text}</DataArray>'

    body = "".join(
        f'<Piece NumberOfPoints="{count}" NumberOfCells="1"><Points>{array("p", "Float64", points, 3)}</Points>'
        f"<Cells>{array('connectivity', 'Int64', corners)}{array('offsets', 'Int64', 3)}{array('types', 'UInt8', 5)}"
        f"</Cells><PointData>{array('f', 'Float64', '1 2 3')}</PointData></Piece>"
        for count, points, corners in pieces
    )
    path.write_text(f'<VTKFile type="UnstructuredGrid"><UnstructuredGrid>{body}</UnstructuredGrid></VTKFile>')
    return path


def test_pieces_are_joined_along_their_seam(tmp_path):
    field = load(vtu(tmp_path / "f.vtu", (3, "0 0 0 1 0 0 0 1 0", "0 1 2"), (3, "1 1 0 1 0 0 0 1 0", "0 1 2")))
    assert (field.grid.cells.tolist(), field.values.tolist()) == ([[0, 1, 2], [3, 1, 2]], [1, 2, 3, 1])


def test_cells_that_share_no_point_are_joined_conformingly():
    corners = np.concatenate([LATTICE[CUBE + corner] for corner in CORNERS])
    renamed = np.random.default_rng(0).permutation(64)
    cells = [(model.VTK_HEXAHEDRON, ids) for ids in renamed.reshape(8, 8)]
    field = load(mesh(corners[np.argsort(renamed)], cells), array="f")
    assert (field.name, field.grid.size, face_uses(field.grid)) == ("f", 27, (2, 48))
    assert_ramp(field)


def test_the_mean_of_equal_cells_is_exact():
    level = hexahedra()
    level.GetCellData().GetArray("c").Fill(0.1)
    assert set(load(level, array="c").values) == {0.1}


def in_pieces(data_set, path, text=False):
    """An index, and the files of two pieces that share a seam."""
    kind, pieces = data_set.GetClassName()[3:], ""
    structured = hasattr(data_set, "GetExtent")
    for number in (0, 1):
        if structured:
            piece = data_set.NewInstance()
            piece.DeepCopy(data_set)
            piece.Crop((0, 2, number, number + 1, 0, 2))
        else:
            piece = mesh(LATTICE, [(model.VTK_HEXAHEDRON, CUBE + corner) for corner in CORNERS[number::2]])
        file = saved(piece, path.with_name(f"{path.stem}_{number}.{path.suffix[2:]}"), text)
        pieces += f'<Piece Extent="0 2 {number} {number + 1} 0 2" Source="{file.name}"/>'
    array = '<PDataArray type="Float64" Name="{}" NumberOfComponents="{}"/>'.format
    path.write_text(
        f'<VTKFile type="P{kind}"><P{kind} WholeExtent="0 2 0 2 0 2" GhostLevel="0">'
        f"<PPointData>{array('f', 1)}</PPointData><PCellData>{array('c', 1)}</PCellData>"
        f"<PPoints>{array('Points', 3)}</PPoints><PCoordinates>{array('ticks', 1) * 3}</PCoordinates>"
        f"{pieces}</P{kind}></VTKFile>"
    )
    return path


def spaced_image():
    made = model.vtkImageData()
    made.SetDimensions(3, 3, 3), made.SetSpacing(1, 2, 0.5), made.SetOrigin(4, 0, -1)
    return with_ramps(made)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(
    ("suffix", "make"), [("vti", spaced_image), ("vtr", rectilinear), ("vts", curvilinear), ("vtu", hexahedra)]
)
def test_parallel_files(tmp_path, suffix, make, text):
    path = in_pieces(make(), tmp_path / f"f.p{suffix}", text)
    assert load(tmp_path, array="f").grid.size == 27
    assert_ramp(load(path, array="f"))
    assert_allclose(np.sort(load(path, array="c").values), np.sort(load(make(), array="c").values))
    (narrow := tmp_path / f"g.p{suffix}").write_text(path.read_text().replace("Float64", "Int32", 1))
    assert_refused(narrow, "too small", array="f")
    cut(piece := tmp_path / f"f_1.{suffix}", 50)
    assert_refused(path, f"{piece.name}, it is cut off", array="f")
    piece.unlink()
    assert_refused(path, f"{piece.name} is not there", array="f")


def test_a_collection_of_parallel_files_sees_its_pieces(tmp_path):
    files = [in_pieces(hexahedra(), tmp_path / f"t{step}.pvtu") for step in range(2)]
    entries = "".join(f'<DataSet timestep="{step}" file="{file.name}"/>' for step, file in enumerate(files))
    (tmp_path / "f.pvd").write_text(f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>')
    node = tp.LoadScalarField(tmp_path, array="f")
    assert_ramp(node.compute()[1])
    with pytest.raises(BadInput, match="never overwritten"):
        tp.LoadScalarField(files[0], array="f").export(tmp_path / "t0_1.vtu")
    assert tmp_path / "t1_1.vtu" in node.sources[0].inputs()
    cut(tmp_path / "t1_1.vtu")
    assert_ramp(node.compute()[0])
    with pytest.raises(BadInput, match=r"Step 1 .*t1_1\.vtu"):
        node.compute()[1]


def test_mesh_refusals(tmp_path):
    cloud = mesh(LATTICE, [(model.VTK_POLY_VERTEX, range(27))], model.vtkPolyData)
    assert asked(saved(cloud, tmp_path / "f.vtp")) == ("triangulate", ("volume",))
    assert_ramp(load(tmp_path / "f.vtp", triangulate="volume"))
    assert_refused(vtu(tmp_path / "f.vtu", (3, "0 0 0 1 0 0 0 1 0", "0 1 9999999")), "points that it doesn't have")
    assert_refused(vtu(tmp_path / "f.vtu", (10**11, "0 0 0 1 0 0 0 1 0", "0 1 2")), "promises")
    (tmp_path / "f.vtk").write_text("# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 2000000000 float\n")
    assert_refused(tmp_path / "f.vtk", "promises")
    assert asked(hexahedra(), array="f", periodic=["x"])[0] == "periodic"


def test_a_collection_goes_by_time_and_sees_its_files_change(tmp_path):
    entries = ""
    for name, time, part in (("a", 10, 0), ("b", 9.5, 0), ("c", 10, 1)):
        write(tmp_path / "steps" / f"{name}.vti", image(points={"f": np.full(12, time + part)}))
        entries += f'<DataSet timestep="{time}" part="{part}" file="steps/{name}.vti"/>'
    (path := tmp_path / "f.pvd").write_text(f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>')
    assert asked(path) == ("axes", ("part=0", "part=1"))
    node = tp.LoadScalarField(path, axes="part=0")
    assert [field.values[0] for field in node.compute()] == [9.5, 10]
    write(tmp_path / "steps" / "a.vti")
    assert node.compute()[1].values[0] == 0
    with pytest.raises(BadInput, match="never overwritten"):
        tp.LoadScalarField(path, axes="part=1").export(tmp_path / "steps" / "c.vti")


@pytest.mark.parametrize(
    ("source", "suffix"),
    [(".vtu", ".vtu"), (".vtu", ".vtk"), (".vtp", ".vtp"), (".vts", ".vts"), (".vts", ".nc"), (".vtr", ".nc")],
)
def test_exports_keep_the_geometry(tmp_path, source, suffix):
    node = tp.LoadScalarField(SETS[source](), array="f")
    before, after = node.compute(), load(*node.export(tmp_path / f"out{suffix}"))
    assert_array_equal(places(after), places(before))
    assert_array_equal(after.values, before.values)
    assert_array_equal(*(np.sort(getattr(field.grid, "cells", [0])) for field in (before, after)))
    with pytest.raises(BadInput, match=r"\.vtk"):
        node.export(tmp_path / "out.vti")
