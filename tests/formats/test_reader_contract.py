"""What every reader must do, whatever its format."""

import gzip
import os
import re
import struct
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from formats import examples
from formats.examples import EXAMPLES
from formats.loading import assert_ramp, assert_refused, load, places
from numpy.testing import assert_allclose, assert_array_equal

from topopilot.errors import BadInput, TopoPilotError
from topopilot.formats import atomic, file_parts, gunzip
from topopilot.formats.readers import numpy_files
from topopilot.formats.readers.builtin import READERS
from topopilot.formats.readers.zarr_store import ZarrReader
from topopilot.formats.registry import reader_type

SHAPES = ("f.ply", "f.stl", "f.obj")
ANSWERS = {"f.raw": {"shape": "4x3x5", "dtype": "float64"}, **{name: {"array": "z"} for name in SHAPES}}
each_format = pytest.mark.parametrize("name", EXAMPLES)


@pytest.fixture
def path(name, tmp_path):
    EXAMPLES[name](tmp_path / name)
    return tmp_path / name


def assert_holds_the_example(file, name):
    field = load(file, **ANSWERS.get(name, {}))
    if name in SHAPES:
        assert_allclose(np.linalg.norm(places(field) - (1, 2, 3), axis=1), 2, rtol=1e-5)
        assert_array_equal(field.values, places(field)[:, 2])
        assert field.grid.size - len(field.grid.cells) / 2 == 2
    else:
        assert_ramp(field)


def test_every_reader_has_an_example(tmp_path):
    # A Zarr store is a folder, and so can't be cut off, emptied or gzipped.
    assert {reader_type(tmp_path / name) for name in EXAMPLES} == {*READERS} - {ZarrReader}


@each_format
def test_the_values_are_where_the_file_puts_them_and_nothing_is_written(name, path, capfd):
    before = sorted(path.parent.rglob("*"))
    assert_holds_the_example(path, name)
    assert sorted(path.parent.rglob("*")) == before
    assert capfd.readouterr() == ("", "")


@each_format
def test_gzipped(name, path):
    (packed := path.with_name(f"{name}.gz")).write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    before = sorted(path.parent.rglob("*"))
    assert_holds_the_example(packed, name)
    assert sorted(path.parent.rglob("*")) == before
    packed.write_bytes(packed.read_bytes()[: packed.stat().st_size // 2])
    assert_refused(packed, "cut off", **ANSWERS.get(name, {}))


@each_format
def test_empty_cut_off_and_foreign_files_are_refused(name, path, capfd):
    whole, answers = path.read_bytes(), ANSWERS.get(name, {})
    path.write_bytes(b"")
    assert_refused(path, "it is empty", **answers)
    for content in (whole[:7], whole[: len(whole) * 2 // 5], np.random.default_rng(0).bytes(3000), b"Dear all,\n" * 99):
        path.write_bytes(content)
        assert_refused(path, "can't be read: it|its |fits no", **answers)
    if name not in ("f.png", "f.raw"):
        EXAMPLES["f.png"](picture := path.with_name("other.png"))
        picture.replace(path)
        assert_refused(path, r"it is a PNG picture\. Give it the suffix \.png", **answers)
    assert capfd.readouterr() == ("", "")


def test_plain_copies_are_removed_and_so_are_those_of_a_killed_process(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / f".topopilot-{atomic._machine()}-999999999-01234567").mkdir()
    (tmp_path / "f.gz").write_bytes(gzip.compress(b"text"))
    copy = gunzip.PlainCopy(tmp_path / "f.gz")
    assert copy.path.read_text() == "text"
    del copy
    assert [*tmp_path.iterdir()] == [tmp_path / "f.gz"]


def test_a_full_temporary_folder_is_named_and_a_gzipped_file_is_not_blamed(tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "f.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**21))
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, usual[1]))
    try:
        with pytest.raises(TopoPilotError, match=re.escape(f"folder {tempfile.gettempdir()} is full")):
            load(tmp_path / "f.csv.gz")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def replaced(old, new):
    return lambda content: re.sub(old, lambda _: new, content, count=1)


def huge_hdf5(name):
    def write(path):
        import h5py

        with h5py.File(path, "a") as file:
            file.pop(name)
            file.create_dataset(name, (10**6, 10**6), "f8", chunks=(10, 10))

    return write


def huge_netcdf(name, dimensions):
    def write(path):
        import netCDF4

        with netCDF4.Dataset(path, "w") as root:
            root.createVariable(name, "f8", [root.createDimension(*one).name for one in dimensions], zlib=True)

    return write


def huge_hdf4(path):
    from pyhdf.SD import SD, SDC

    file = SD(str(path), SDC.WRITE | SDC.CREATE | SDC.TRUNC)
    file.create("f", SDC.FLOAT64, (10**6, 10**6)).endaccess()
    file.end()


INFLATED = {
    "f.vti": lambda content: content.replace(b"0 3 0 2 0 4", b"0 99999 0 99999 0 99999"),
    "f.vtk": replaced(b"DIMENSIONS 4 3 5", b"DIMENSIONS 99999 99999 99999"),
    "f.xmf": replaced(rb'TopologyType="\w+" Dimensions="24"', b'TopologyType="3DSMesh" Dimensions="99999 99999 99999"'),
    "f.msh": replaced(rb"\$Nodes\n\d+", b"$Nodes\n999999999999"),
    "f.ply": replaced(rb"element vertex \d+", b"element vertex 999999999999"),
    "f.stl": lambda _: bytes(80) + struct.pack("<I", 2**32 - 1) + bytes(500),
    "f.grib2": replaced(struct.pack(">II", 4, 3), struct.pack(">II", 10**6, 10**6)),
    "f.agr": replaced(b"ncols 2\nnrows 2", b"ncols 999999\nnrows 999999"),
    "f.cube": replaced(b"-4 ", b"-999999999999 "),
    "f.vasp": replaced(b"4 3 5", b"99999 99999 99999"),
    "f.dx": lambda content: content.replace(b"4 3 5", b"10000 10000 10000").replace(b"items 60", b"items %d" % 10**12),
    "f.xsf": replaced(b"4 3 5", b"99999 99999 99999"),
    "f.nii": replaced(struct.pack("<3h", 4, 3, 5), struct.pack("<3h", 30000, 30000, 30000)),
    "f.mrc": replaced(struct.pack("<3i", 4, 3, 5), struct.pack("<3i", 99999, 99999, 99999)),
    "f.nrrd": replaced(b"4 3 5", b"99999 99999 99999"),
    "f.dcm": lambda content: re.sub(rb"(\(\0[\x10\x11]\0US\x02\0)..", lambda at: at[1] + b"\xff\xff", content),
    "f.mha": replaced(b"4 3 5", b"99999 99999 99999"),
    "f.fits": lambda content: re.sub(rb"(NAXIS[12]  = +) {5}\d", rb"\g<1>999999", content),
    "f.npy": replaced(rb"\(5, 3, 4\), } {15}", b"(500000, 300000, 400000), }"),
    "tecplot.txt": replaced(b"I=4, J=3", b"I=999999, J=999999"),
    "f.mat": replaced(struct.pack("<2i", 3, 4), struct.pack("<2i", 10**6, 10**6)),
}
REWRITTEN = {
    "f.h5": huge_hdf5("f"),
    "f.vtkhdf": huge_hdf5("VTKHDF/Points"),
    "f.nc": huge_netcdf("f", (("y", 10**6), ("x", 10**6))),
    "f.exo": huge_netcdf("coordx", (("num_nodes", 10**12),)),
    "f.hdf4": huge_hdf4,
    "f.txt": lambda path: os.truncate(path, 2**30),
}


@pytest.mark.parametrize("name", [*INFLATED, *REWRITTEN])
def test_a_size_past_the_limit_is_refused(name, path):
    REWRITTEN[name](path) if name in REWRITTEN else path.write_bytes(INFLATED[name](path.read_bytes()))
    with pytest.raises(BadInput, match=r"promises|memory|larger than|cut off|but it has|holds no array"):
        load(path, **ANSWERS.get(name, {}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x0e\x03\x13\x01" + bytes(99), r"an HDF4 file\. Give it the suffix \.hdf"),
        (gzip.compress(b"CDF\x01"), r"gzipped\. Add \.gz"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"<!DOCTYPE html><title>Log in</title>", "web page"),
    ],
    ids=["hdf4", "gzip", "lfs", "html"],
)
@pytest.mark.parametrize("name", ["f.nc", "f.unknown"])
def test_a_file_is_named_for_what_it_is(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert_refused(tmp_path / name, cause)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("f.hdf4", "f.hdf"),
        ("f.vtkhdf", "f.hdf"),
        ("f.agr", "f.asc"),
        ("f.agr", "f.grd"),
        ("f.txt", "f.dat"),
        ("f.grib2", "gfs.t00z.f012"),
        ("f.dcm", "IM0001"),
    ],
)
def test_contents_decide_where_the_name_does_not(name, other, path):
    assert_ramp(load(path.rename(path.with_name(other))))


def test_a_missing_extra_gives_its_install_command(tmp_path):
    needs = {"f.grib2": "eccodes", "f.dcm": "pydicom", "f.fits": "astropy", "f.hdf4": "pyhdf"}
    for name in needs:
        EXAMPLES[name](tmp_path / name)
    program = f"""
import sys, topopilot as tp
sys.modules.update(dict.fromkeys({[*needs.values()]}))
for name in {[*needs]}:
    try:
        tp.LoadScalarField(name)
    except tp.TopoPilotError as error:
        print(str(error).partition("Run: ")[2])
"""
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert ended.stdout.splitlines() == [f"pip install {library}" for library in needs.values()], ended.stderr


@pytest.mark.parametrize("later", [np.zeros((2, 2)), examples.VOLUME.T + 1], ids=["shorter", "as long"])
def test_a_file_that_is_saved_again_while_it_is_read(tmp_path, monkeypatch, later):
    np.save(path := tmp_path / "f.npy", examples.VOLUME.T)
    os.utime(path, (0, 0))

    def interrupted(*arguments):
        np.save(path, later)
        os.utime(path, (next(times), next(times)))
        return file_parts.stored_part(*arguments)

    times = iter(range(1, 99))
    monkeypatch.setattr(numpy_files, "stored_part", interrupted)
    assert_refused(path, "saved again while it was being read", fill_values=[])


@pytest.mark.parametrize("name", ["f.npy", "f.raw", "f.mrc", "f.vti", "f.vtk", "f.fits", "f.nii", "f.tif"])
def test_no_input_is_mapped_into_memory(name, path, monkeypatch):
    import mmap

    monkeypatch.setattr(mmap, "mmap", None)
    assert_holds_the_example(path, name)


@pytest.mark.parametrize("order", "CF")
def test_parts_of_a_stored_array(tmp_path, monkeypatch, order):
    monkeypatch.setattr(file_parts, "_SMALL_READ", 40)
    whole, random = np.arange(7 * 8 * 9, dtype=">i2").reshape(7, 8, 9), np.random.default_rng(0)
    (path := tmp_path / "f").write_bytes(b"abc" + whole.tobytes(order))
    for _ in range(60):
        ends = np.sort(random.integers(0, 8, (3, 2))).tolist()
        index = tuple(
            random.choice([slice(low, high + 1), slice(low, None, 2), slice(None), low % 7]) for low, high in ends
        )
        assert_array_equal(file_parts.stored_part(path, 3, whole.dtype, whole.shape, index, order), whole[index])
