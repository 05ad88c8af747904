"""Exodus, XDMF, VTKHDF, multiblock VTK, Gmsh and PLY."""

import h5py
import netCDF4
import numpy as np
import pytest
from formats import examples
from formats.examples import EXAMPLES, FILES, VOLUME, blocks, by_vtk, hexahedra, image
from formats.loading import asked, assert_ramp, assert_refused, load, places, ramp, ramp_on
from numpy.testing import assert_allclose, assert_array_equal

import topopilot as tp
from topopilot.data.measures import vertex_measures


def volume(field):
    return pytest.approx(vertex_measures(field.grid).sum())


@pytest.mark.parametrize("path", sorted(FILES.glob("*.msh")), ids=lambda path: path.stem)
def test_gmsh_of_each_version_and_order(path):
    node = tp.LoadScalarField(path)
    assert node.type.timeline.times.values.tolist() == [0.5, 2]
    assert_ramp(field := node.compute()[1], 1)
    assert volume(field) == 24


def test_gmsh_values_of_elements_and_of_their_nodes(tmp_path):
    def view(section, name, rows):
        return f'${section}\n1\n"{name}"\n1\n0\n3\n0\n1\n2\n{rows}\n$End{section}\n'

    mesh = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n7 0 0 0\n5 1 0 0\n9 1 1 0\n2 0 1 0\n$EndNodes\n"
    mesh += "$Elements\n2\n4 2 2 0 0 7 5 9\n3 2 2 0 0 7 9 2\n$EndElements\n" + view("ElementData", "c", "3 10\n4 20")
    (path := tmp_path / "f.msh").write_text(mesh + view("ElementNodeData", "n", "4 3 0 1 101\n3 3 0 101 100"))
    assert load(path, array="c").values.tolist() == [15, 20, 15, 10]
    assert_ramp(load(path, array="n"))


def test_exodus_over_time_with_a_vector_and_a_block_that_lacks_an_array(tmp_path):
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

    def two_blocks():
        mesh = hexahedra()
        for data, name, values in (
            (mesh.GetPointData(), "v", vtk_to_numpy(mesh.GetPoints().GetData())),
            (mesh.GetCellData(), "ObjectId", 1 + np.arange(24, dtype="i4") // 12),
            (mesh.GetCellData(), "c", np.ones(24)),
        ):
            data.AddArray(array := numpy_to_vtk(values, deep=True))
            array.SetName(name)
        return mesh

    by_vtk("vtkIOExodus", "vtkExodusIIWriter", two_blocks)(path := tmp_path / "f.e")
    with netCDF4.Dataset(path, "a") as root:
        root["time_whole"][1] = 0.25
        for name in (name for name in list(root.variables) if name.startswith("vals_")):
            root[name][1] = root[name][0] + 1
        root.renameVariable(next(name for name in root.variables if name.endswith("eb2") and "vals" in name), "unused")
    node = tp.LoadScalarField(path, array="f")
    assert node.type.timeline.title(1) == "time 0.25"
    assert_ramp(field := node.compute()[1], 1)
    assert volume(field) == 24
    flow = load(path, "LoadVectorField")
    assert_allclose(flow.values, places(flow))
    field = load(path, array="c")
    assert_array_equal(np.isnan(field.values), places(field)[:, 2] > 2)


def test_blocks_join_at_their_seams_and_overlapping_ones_are_asked_about(tmp_path):
    def written(*parts):
        by_vtk("vtkIOXML", "vtkXMLMultiBlockDataWriter", lambda: blocks(*parts))(path := tmp_path / "f.vtm")
        return path

    field = load(written(image(), hexahedra((3, 0, 0)), image(shape=(4, 3, 1), name="wall")))
    assert_ramp(field)
    assert (field.grid.size, volume(field)) == (7 * 3 * 5, 48)
    assert load(written(image())).grid.shape == (4, 3, 5)
    assert asked(path := written(image(), image((0.5, 0.5, 0)))) == ("axes", ("block=0", "block=1"))
    assert load(path, axes="block=1").grid.bounds[0].tolist() == [0.5, 0.5, 0]


def test_vtkhdf_as_an_image_over_time(tmp_path):
    with h5py.File(path := tmp_path / "f.vtkhdf", "w") as file:
        root = file.create_group("VTKHDF")
        root.attrs.update(Version=[2, 0], WholeExtent=[0, 3, 0, 2, 0, 4], Origin=[0.0, 0, 0], Spacing=[1.0, 1, 1])
        root.attrs.update(Direction=np.eye(3).ravel(), Type=np.bytes_("ImageData"))
        root["PointData/f"], root["Steps/Values"] = np.stack([VOLUME.T, VOLUME.T + 1]), [0.5, 3]
        root["Steps"].attrs["NSteps"] = 2
    node = tp.LoadScalarField(path)
    assert node.type.timeline.title(1) == "time 3"
    assert_ramp(node.compute()[1], 1)


def xdmf(path, domain):
    path.write_text(f'<Xdmf Version="3.0" xmlns:xi="http://www.w3.org/2001/XInclude"><Domain>{domain}</Domain></Xdmf>')
    return path


def item(values):
    return f'<DataItem Dimensions="{np.size(values)}">{" ".join(map(str, np.ravel(values)))}</DataItem>'


def test_xdmf_images_list_z_first(tmp_path):
    ramp_on((4, 3, 5), np.diag([1, 2, 3]), (7, 8, 9)).T.astype(">f4").tofile(tmp_path / "f.bin")
    grid = '<Topology TopologyType="3DCoRectMesh" Dimensions="5 3 4"/><Geometry GeometryType="ORIGIN_DXDYDZ">'
    grid += f'{item([9, 8, 7])}{item([3, 2, 1])}</Geometry><Attribute Name="f">'
    grid += '<DataItem Format="Binary" Endian="Big" Dimensions="5 3 4">f.bin</DataItem></Attribute>'
    assert_ramp(load(xdmf(tmp_path / "f.xmf", f"<Grid>{grid}</Grid>")))


def test_xdmf_as_fenics_writes_it_with_mixed_cells_and_slabs(tmp_path):
    points = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [2, 0]])
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file["f"] = ramp(*points.T) + np.arange(2)[:, None]
    mesh = f'<Grid Name="mesh"><Topology TopologyType="Mixed">{item([5, 0, 1, 2, 3, 4, 1, 4, 2])}</Topology>'
    mesh += f'<Geometry GeometryType="XY">{item(points)}</Geometry></Grid>'
    shared = (
        "<xi:include xpointer=\"xpointer(/Xdmf/Domain/Grid[@Name='mesh'][1]/*[self::Topology or self::Geometry])\"/>"
    )
    steps = "".join(
        f'<Grid>{shared}<Time Value="{2.5 * step}"/><Attribute Name="f"><DataItem ItemType="HyperSlab">'
        f'{item([step, 0, 1, 1, 1, 5])}<DataItem Format="HDF">f.h5:/f</DataItem></DataItem></Attribute></Grid>'
        for step in range(2)
    )
    xdmf(tmp_path / "f.xdmf", f'{mesh}<Grid GridType="Collection" CollectionType="Temporal">{steps}</Grid>')
    node = tp.LoadScalarField(tmp_path)
    assert node.type.timeline.title(1) == "time 2.5"
    assert_ramp(field := node.compute()[1], 1)
    assert volume(field) == 1.5


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_keeps_its_own_properties_among_faces_of_any_size(tmp_path, form):
    order = ">" if "big" in form else "<"
    rows = [[("f4", (x, y, 0)), ("f8", (ramp(x, y),))] for x, y in ((0, 0), (1, 0), (1, 1), (0, 1), (2, 0), (2, 1))]
    rows += [[("u1", (len(face),)), ("i4", face), ("i2", (7,))] for face in ((1, 4, 2), (0, 1, 2, 3), (4, 5, 2))]
    head = f"ply\nformat {form} 1.0\nelement vertex 6\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    head += "property double quality\nelement face 3\nproperty list uchar int vertex_indices\nproperty short tag\n"
    text = "".join(" ".join(str(n) for _, part in row for n in part) + "\n" for row in rows).encode()
    binary = b"".join(np.array(part, order + code).tobytes() for row in rows for code, part in row)
    (path := tmp_path / "f.ply").write_bytes(f"{head}end_header\n".encode() + (text if form == "ascii" else binary))
    assert_ramp(field := load(path, array="quality"))
    assert volume(field) == 2 and load(path, array="tag").values.tolist() == [7] * 6


def test_a_shape_with_no_values_offers_its_coordinates(tmp_path):
    EXAMPLES["f.stl"](tmp_path / "f.stl")
    assert asked(tmp_path / "f.stl") == ("array", ("x", "y", "z"))
    assert load(tmp_path / "f.stl", array="x").grid.size == examples.surface().GetNumberOfPoints()


def test_obj_with_absent_textures_relative_numbers_and_a_broken_line(tmp_path):
    text = "v 0 0 0 1 1 1\r\nv 1 0 0\nv 1 1 2 # a/b\nf 1/7/1 2/8/1 3/9/1\nv 0 1 3\nf -4//1 \\\n-2//1 -1//1\nv 5 5 5\n"
    (path := tmp_path / "f.obj").write_text(text)
    field = load(path, array="z")
    assert field.grid.cells.tolist() == [[0, 1, 2], [0, 2, 3]] and field.values[:4].tolist() == [0, 0, 2, 3]


def test_ply_is_joined_across_its_seams_and_has_no_numbers_to_spare(tmp_path):
    head = "ply\nformat ascii 1.0\nelement vertex 7\nproperty float X\nproperty float Y\nproperty float Z\n"
    head += "element face 3\nproperty list uchar int vertex_indices\nend_header\n"
    body = "0 0 0\n1 0 0\n1 1 1\n0 0 0\n1 1 1\n0 1 2\n-1 0 3\n3 0 1 2\n3 3 4 5\n3 3 5 6\n"
    (path := tmp_path / "f.ply").write_text(head + body)
    assert load(path, array="z").values.tolist() == [0, 0, 1, 2, 3]
    path.write_text(head + body + "3 0 1 6\n")
    assert_refused(path, "37 numbers, and its header accounts for 33")


def test_a_polygon_that_is_far_from_flat_is_whole(tmp_path):
    (path := tmp_path / "f.obj").write_text("v -5 0 5\nv 5 0 5\nv 5 0 -5\nv -5 0 -5\nv 0 5 -5\nf 1 2 3 4 5\n")
    assert load(path, array="y").grid.cells.tolist() == [[0, 1, 2], [0, 2, 3], [0, 3, 4]]
