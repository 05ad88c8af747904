"""ESRI's grids, turned GeoTIFFs, HDF4, XSF, MATLAB's files and matrices of text."""

import struct

import h5py
import numpy as np
import pytest
import tifffile
from formats.examples import EXAMPLES, FILES, PLANE, VOLUME
from formats.loading import asked, assert_ramp, assert_refused, load, places, ramp, ramp_on
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import topopilot as tp


def test_an_esri_grid_is_at_its_cells_centres_on_its_map():
    field = load(FILES / "utm.asc")
    x, y, _ = (places(field) - (500_000, 4_000_000, 0)).T
    assert_allclose(field.values, np.where((x == 5) & (y == 25), np.nan, ramp(x, y)))
    assert field.grid.units[0] == "m"
    assert_allclose(field.grid.projection.lonlat(places(field))[0], (15, 36.145), atol=1e-3)


def test_a_turned_geotiff_in_degrees(tmp_path):
    matrix = [0.8, 0.6, 0, 10, 0.6, -0.8, 0, 50, 0, 0, 0, 0, 0, 0, 0, 1]
    tags = [(34264, "d", 16, matrix), (34735, "H", 8, (1, 1, 0, 1, 1024, 0, 1, 2))]
    values = ramp_on((4, 3, 1), [[0.8, 0.6, 0], [0.6, -0.8, 0], [0, 0, 1]], (10.7, 49.9, 0))[..., 0].T
    tifffile.imwrite(tmp_path / "f.tif", values, extratags=tags)
    assert_ramp(field := load(tmp_path / "f.tif"))
    assert field.grid.geographic


def test_a_modis_tile_in_hdf4(tmp_path):
    from pyhdf.SD import SD, SDC

    file = SD(str(path := tmp_path / "f.hdf"), SDC.WRITE | SDC.CREATE)
    grid = (
        'GridName="G"\nXDim=4\nYDim=3\nUpperLeftPointMtrs=(-0.5,2.5)\nLowerRightMtrs=(3.5,-0.5)\nProjection=GCTP_SNSOID'
    )
    setattr(file, "StructMetadata.0", f"GROUP=GRID_1\n{grid}\nProjParams=(6371007.181,0,0,0)\nEND_GROUP=GRID_1")
    setattr(file, "CoreMetadata.0", "MODIS")
    data = file.create("NDVI", SDC.INT16, (3, 4))
    data.dim(0).setname("YDim:G"), data.dim(1).setname("XDim:G")
    data.setcal(10_000.0, 0.0, 5.0, 0.0, SDC.FLOAT32), data.setfillvalue(5)
    data[:] = np.ascontiguousarray(PLANE[::-1] + 5, np.int16)
    data.endaccess(), file.end()
    field = load(path)
    expected = ramp(*places(field).T)
    assert_allclose(field.values, np.where(expected == 0, np.nan, expected / 10_000))
    assert_allclose(field.grid.projection.lonlat(np.array([[0, 1111950.52, 0]])), [[0, 10]], atol=1e-6)


def test_a_crystal_in_xsf_repeats_without_its_last_planes(tmp_path):
    field = load(FILES / "ramp.xsf")
    assert field.atoms.numbers.tolist() == [30, 16] and field.atoms.positions[1].tolist() == [1, 1, 2]
    assert not any(field.grid.periodic)  # Its opposite faces differ.
    head, _, rest = (FILES / "ramp.xsf").read_text().partition("4 3 5\n")
    closed = np.pad(VOLUME[:3, :3, :4], [(0, 1)] * 3, "wrap")
    lines = ["4 4 5", *rest.splitlines()[:4], " ".join(map(str, closed.ravel("F"))), "END_DATAGRID_3D\n"]
    (tmp_path / "f.xsf").write_text(head + "\n".join(lines))
    field = load(tmp_path / "f.xsf")
    assert_array_equal(field.values, VOLUME[:3, :3, :4].ravel("F"))
    assert_allclose(field.grid.periods, [[3, 0, 0], [1, 4, 0], [0, 0, 5]])


@pytest.mark.parametrize("name", ["f.cube", "f.dx", "f.xsf", "f.vasp", "f.agr", "f.txt", "f.msh"])
@pytest.mark.parametrize("ending", [b"\r", b"\r\n"])
def test_line_ends(tmp_path, name, ending):
    EXAMPLES[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes().replace(b"\n", ending))
    assert_ramp(load(path))


def new_matlab(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in arrays.items():
            file[name] = np.atleast_2d(values).T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
        file["note"] = np.ones((9, 9), "u2")
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.0 MAT-file")


@pytest.mark.parametrize("write", [savemat, new_matlab])
def test_matlab_old_and_new(tmp_path, write):
    path, (x, y, z) = tmp_path / "f.mat", (np.arange(size) * 2.0 + 1 for size in (4, 3, 5))
    write(path, {"f": ramp(x, y[:, None]), "x": x, "y": y, "dt": 0.1})
    assert_ramp(load(path))
    for indexing in ("xy", "ij"):
        write(path, {"f": ramp(*(grids := np.meshgrid(x, y, z, indexing=indexing))), "x": x, "y": y, "z": z})
        assert_ramp(load(path))
        write(path, {"f": ramp(*grids), **dict(zip("XYZ", grids, strict=True))})
        assert_ramp(load(path))
    write(path, {"f": ramp(*np.meshgrid(x, x, x)), "x": x, "y": x, "z": x})
    assert "y,x,z" in asked(path)[1]
    assert_ramp(load(path, axes="y,x,z"))
    write(path, {"f": VOLUME})
    assert asked(path) == ("axes", ("y,x,z", "x,y,z", "y,x,t", "x,y,t"))
    assert_ramp(load(path, axes="x,y,z"))


def test_a_matlab_structure(tmp_path):
    savemat(tmp_path / "f.mat", {"run": {"x": [5, 6, 7, 8], "y": [0, 1, 2], "T": PLANE + 5, "note": "text"}})
    assert_ramp(field := load(tmp_path / "f.mat"))
    assert field.name == "run/T"


@pytest.mark.parametrize(
    "text",
    [
        '"","V1","V2","V3"\n"1",200,201,202\n"2",100,101,102\n"3",0,1,2\n',
        '"V1","","V2","V3"\n200,"1",201,202\n100,"2",101,102\n0,"3",1,2\n',
        '"V1","V2","V3"\n200,201,202\n100,101,102\n0,1,2\n',
        '"";"X1";"X2";"X3"\n"1";200,0;201;202\n"2";100;101;102\n"3";0;1;2\n',
        '"V1" "V2" "V3"\n"1" 200 201 202\n"2" 100 101 102\n"3" 0 1 2\n',
        '"","0","1","2"\n"0",0,1,2\n"1",100,101,102\n"2",200,201,202\n',
        "% heights\n  2.0D+02\t2.01D+02\t2.02D+02\n  1.0D+02\t1.01D+02\t1.02D+02\n  0.0D+00\t1.0D+00\t2.0D+00\n",
        "# x y f\n0 0 0\n0 1 100\n\n1 0 1\n1 1 101\n",
    ],
    ids=["write.csv", "row names moved", "no row names", "write.csv2", "write.table", "dimnames", "Fortran", "gnuplot"],
)
def test_matrices_as_r_and_others_write_them(tmp_path, text):
    (tmp_path / "f.dat").write_text(text)
    assert_ramp(load(tmp_path / "f.dat"))


def test_a_format_in_quotes_is_named(tmp_path):
    from topopilot.workflow.file import read_document

    (tmp_path / "f.json").write_text('{"format": "1", "nodes": []}')
    with pytest.raises(tp.TopoPilotError, match='"format" is "1", and must be the number 1'):
        read_document(tmp_path / "f.json")


def test_matlab_puts_time_after_the_axes_that_meshgrid_places(tmp_path):
    x, y = np.meshgrid(np.arange(4.0) * 2, np.arange(3.0) + 5)
    arrays = {"X": x, "Y": y, "u": ramp(x, y)[..., None] + np.arange(6)}
    savemat(path := tmp_path / "f.mat", arrays)
    assert_ramp(load(path, step=5, axes=asked(path)[1][0]), 5)
    savemat(path := tmp_path / "g.mat", arrays | {"t": np.arange(6) / 2})
    assert_ramp(load(path, step=5), 5)
    assert tp.LoadScalarField(path).type.timeline.title(5) == "time 2.5"


def test_a_line_over_time_is_offered_as_a_plane(tmp_path):
    x, t = np.arange(4.0) * 2, np.arange(3.0) / 2
    np.savez(path := tmp_path / "f.npz", x=x, t=t, u=ramp(x[:, None], t))
    assert asked(path) == ("axes", ("t=y",))
    assert_ramp(load(path, axes="t=y"))


@pytest.mark.parametrize(
    "text",
    [
        "100\t101\t102\n0\t1 2\n",
        '"","X10","X20","X35"\n"0.5",60,70,85\n"2",210,220,235\n',
        "% Model: a.mph\n% x    y    T (K)\n0 0 0\n1 0 1\n0 1 100\n1 1 101\n",
        "x,y,T\n0,0,0\n1,0,1\n1,1,101\n0,1,100\n0,0,0\n",
    ],
    ids=["tabs and spaces", "R's names", "COMSOL", "a repeated row"],
)
def test_more_tables_of_text(tmp_path, text):
    (path := tmp_path / "f.txt").write_text(text)
    assert_ramp(load(path))


def test_a_space_within_a_cell_marks_only_thousands(tmp_path):
    (path := tmp_path / "f.csv").write_text("x,y,T\n0,0,1 2\n1,0,1\n1,1,101\n0,1,100\n")
    assert_refused(path, "'1 2' where there should be a number")


@pytest.mark.parametrize("packing", ["POINT", "BLOCK"])
@pytest.mark.parametrize("skew", [0, 0.5])
def test_tecplot_in_a_dat_file(tmp_path, packing, skew):
    j, i = np.indices((3, 4))
    columns = np.array([i + skew * j, 2 * j, ramp(i + skew * j, 2 * j)]).reshape(3, -1)
    head = (
        f'TITLE = "a zone"\nVARIABLES = "X [m]", "Y [m]"\n"P (Pa)"\nZONE T="1" I=4, J=3\nF={packing} SOLUTIONTIME=2.5'
    )
    np.savetxt(path := tmp_path / "f.dat", columns.T if packing == "POINT" else columns, header=head, comments="")
    assert_ramp(field := load(path))
    assert (field.units, field.grid.units[0], field.grid.points is None) == ("Pa", "m", not skew)
    assert tp.LoadScalarField(path).type.timeline.times.text(0) == "time 2.5"
    path.write_text(path.read_text() * 2)
    assert_refused(path, "only one ordered zone")


def test_an_hdf4_picture_is_named_for_what_it_is(tmp_path):
    parts = struct.pack(">HIHHiiHHii", 2, 0, 200, 1, 34, 4, 202, 1, 38, 4)
    (path := tmp_path / "f.hdf").write_bytes(b"\x0e\x03\x13\x01" + parts + struct.pack(">HH", 2, 2) + bytes(4))
    assert_refused(path, "raster images")
