import html
import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from formats.vti_files import ENCODINGS, by_hand, image, piece, read, write
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.vtkCommonCore import vtkBitArray

from topopilot.errors import BadInput
from topopilot.formats import values as stored_values
from topopilot.formats.reader import ArrayInfo
from topopilot.formats.source import open_source

RAMP = np.arange(12.0)
EXACT_IN_FLOAT32 = ("int8", "uint8", "int16", "uint16", "float32")
TYPES = (*EXACT_IN_FLOAT32, "int32", "uint32", "int64", "uint64", "float64")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "field.vti"


@pytest.fixture(autouse=True)
def nothing_is_printed(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def missing_rows(values):
    return np.flatnonzero(np.isnan(values).reshape(len(values), -1).all(axis=1)).tolist()


@pytest.mark.parametrize("encoding", ENCODINGS, ids="-".join)
@pytest.mark.parametrize("byte_order", ["LittleEndian", "BigEndian"])
@pytest.mark.parametrize("header", ["UInt32", "UInt64"])
def test_every_type_in_every_encoding(path, encoding, byte_order, header):
    arrays = {}
    for name in TYPES:
        limits = np.finfo(name) if "float" in name else np.iinfo(name)
        arrays[name] = np.array([limits.min, limits.max, *range(22)], name)
    arrays["wind"] = np.random.default_rng(0).random((24, 3))
    write(path, image((4, 3, 2), arrays), *encoding, f"ByteOrderTo{byte_order}", f"HeaderTypeTo{header}")

    offered = open_source(str(path)).header.arrays
    assert offered == (*(ArrayInfo(name, 1, name) for name in TYPES), ArrayInfo("wind", 3, "float64"))
    for (name, stored), values in zip(arrays.items(), read(path, *arrays).arrays, strict=True):
        assert type(values) is np.ndarray and values.flags.c_contiguous and values.flags.aligned
        assert values.dtype == (np.float32 if name in EXACT_IN_FLOAT32 else np.float64)
        assert_array_equal(values, stored.astype(float))


@pytest.mark.parametrize("encoding", ENCODINGS, ids="-".join)
def test_bits(path, encoding):
    made, bits = image(), vtkBitArray()
    bits.SetName("f")
    for value in RAMP % 3 == 0:
        bits.InsertNextValue(int(value))
    made.GetPointData().AddArray(bits)
    assert_array_equal(read(write(path, made, *encoding)).arrays[0], RAMP % 3 == 0)


def test_the_header_is_read_without_vtk(path):
    code = "import sys; from topopilot.formats.source import *; open_source(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, write(path)], capture_output=True, text=True, check=True)
    assert "vtkmodules" not in done.stdout


def test_points_and_cells_lie_where_vtk_puts_them(path):
    made = image(points={"f": np.arange(24.0)}, cells={"c": np.arange(6.0)})
    made.SetExtent(-2, 1, 5, 7, 3, 4)
    made.SetOrigin(10, 20, 30)
    made.SetSpacing(0.5, -2, 3)
    made.SetDirectionMatrix(0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1)
    corners = np.array([made.GetPoint(point) for point in range(24)])
    centres = [corners[[made.GetCell(cell).GetPointId(i) for i in range(8)]].mean(axis=0) for cell in range(6)]

    header = open_source(str(write(path, made))).header
    assert_allclose(header.grid.positions(np.arange(24)), corners)
    assert_allclose(header.grid_of("c").positions(np.arange(6)), centres)
    assert read(path, "c").grid.shape == (3, 2, 1)
    with pytest.raises(BadInput, match="same points"):
        read(path, "f", "c")


def test_cells_of_a_flat_grid_stay_in_its_plane(path):
    header = open_source(str(write(path, image(cells={"f": np.arange(6.0)})))).header
    assert_allclose(header.grid.bounds, [(0.5, 0.5, 0), (2.5, 1.5, 0)])


def test_a_name_that_points_and_cells_share(path):
    write(path, image(points={"f": RAMP}, cells={"f": -RAMP[:6]}))
    assert_array_equal(read(path, "f").arrays[0], RAMP)
    assert_array_equal(read(path, "f (cells)").arrays[0], -RAMP[:6])


def test_pieces_are_put_together(path):
    by_hand(path, "0 2 0 1 0 0", piece("1 2 0 1 0 0", "1 2 4 5") + piece("0 1 0 1 0 0", "0 1 3 4"))
    assert_array_equal(read(path).arrays[0], np.arange(6))


def test_notes_may_come_before_the_values(path):
    note = '<InformationKey name="Unknown" location="Elsewhere"><Value index="0">9</Value></InformationKey>'
    by_hand(path, "0 1 0 1 0 0", piece("0 1 0 1 0 0", f"{note} 0 1 2 3 {note}"))
    assert_array_equal(read(path).arrays[0], np.arange(4))


def test_names_and_units_are_text(path):
    name = 'température <"&">'
    made = image(points={html.escape(name): RAMP})
    array = made.GetPointData().GetArray(0)
    array.GetInformation().Set(array.UNITS_LABEL(), "°C")
    for encoding in ("ascii", "base64", "raw"):
        write(path, made, encoding)
        assert open_source(str(path)).header.arrays == (ArrayInfo(name, 1, "float64", "°C"),)
        assert_array_equal(read(path, name).arrays[0], RAMP)


@pytest.mark.parametrize("mode", ["ascii", "raw"])
def test_missing_rows_are_nan_throughout(path, mode):
    wind = np.ones((12, 3), np.float32)
    wind[[0, 1, 2, 3, 4], [0, 1, 2, 0, 1]] = np.nan, np.inf, -np.inf, 1e20, -999.9
    points = {
        "wind": wind,
        "count": np.array([1] * 11 + [-999], np.int16),
        "vtkValidPointMask": (RAMP != 5).astype(np.int8),
        "vtkGhostType": np.array([0] * 6 + [2, 3, 1, 0, 0, 0], np.uint8),
        "label": ["a"] * 12,
    }
    write(path, image(points=points, fields={"_FillValue": [1e20], "missing_value": [-999.9], "by": ["me"]}), mode)
    assert [array.name for array in open_source(str(path)).header.arrays] == ["wind", "count"]
    wind, count, component = read(path, "wind", "count", "wind[2]").arrays
    assert missing_rows(wind) == missing_rows(component) == list(range(8))
    assert missing_rows(count) == [5, 6, 7]


def test_hidden_cells_and_integer_fill_values(path):
    cells = {"f": np.arange(6, dtype=np.uint8), "vtkGhostType": np.array([32, 2, 1, 0, 0, 0], np.uint8)}
    write(path, image(cells=cells, fields={"_FillValue": [5], "missing_value": [-1]}))
    assert missing_rows(read(path).arrays[0]) == [0, 2, 5]


def test_the_order_companion_counts_only_if_it_agrees(path):
    flat, order = np.array([np.nan] + [1.0] * 10 + [2.0]), np.array([5, *range(10, 0, -1), 11], np.int32)
    write(path, image(points={"f": flat, "f_Order": order, "g": -flat, "g_Order": order, "h_Order": order}))
    assert [array.name for array in open_source(str(path)).header.arrays] == ["f", "g", "h_Order"]
    assert_array_equal(read(path, "f").order, order)
    assert read(path, "g").order is None
    assert read(path, "f", "g").order is None


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_integers_that_floats_would_tie_are_ranked(path, dtype):
    small = np.array([3, 1, 2, 2] * 3, dtype)
    write(path, image(points={"f": small + dtype(2**62), "small": small}))
    assert_array_equal(read(path).order, small - 1)
    assert read(path, "small").order is None


@pytest.mark.parametrize("encoding", ENCODINGS, ids="-".join)
def test_a_file_cut_anywhere_is_refused(path, encoding):
    whole = write(path, None, *encoding).read_bytes().rstrip()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(BadInput, match=r"field\.vti.*(cut off|empty|doesn't begin)"):
            open_source(str(path))


@pytest.mark.parametrize("encoding", ENCODINGS, ids="-".join)
@pytest.mark.parametrize("extent", [b"0 3 0 3 0 0", b"0 3 0 1 0 0", b"0 99999 0 99999 0 99999"])
def test_an_extent_that_the_data_does_not_fit(path, encoding, extent):
    path.write_bytes(write(path, None, *encoding).read_bytes().replace(b"0 3 0 2 0 0", extent))
    with pytest.raises(BadInput, match=r"field\.vti.*promises .* holds 12"):
        read(path)


@pytest.mark.parametrize("encoding", ENCODINGS[1:], ids="-".join)
def test_a_gap_in_the_data(path, encoding):
    whole = write(path, None, *encoding).read_bytes()
    end = whole.rindex(b"</DataArray>" if encoding[0] == "base64" else b"</AppendedData>")
    path.write_bytes(whole[: end - 30] + whole[end:])
    with pytest.raises(BadInput, match="cut off"):
        read(path)


@pytest.mark.parametrize("compressor", ["ZLib", "LZMA"])
def test_damage_inside_compressed_data(path, compressor):
    whole = write(path, None, "raw", compressor).read_bytes()
    end = whole.rindex(b"</AppendedData>")
    path.write_bytes(whole[: end - 18] + b"\xff" * 8 + whole[end - 10 :])
    with pytest.raises(BadInput, match=r"field\.vti.*damaged"):
        read(path)


def test_damaged_strings_in_field_data_do_not_reach_vtk(path):
    whole = write(path, image(points={"f": RAMP}, fields={"by": ["me"]})).read_bytes()
    path.write_bytes(whole.replace(b'NumberOfTuples="1"', b'NumberOfTuples="99999999999999"'))
    assert_array_equal(read(path).arrays[0], RAMP)


@given(st.sampled_from(ENCODINGS), st.data())
def test_any_damage_is_refused_or_read(tmp_path, encoding, data):
    made = image(points={"f": RAMP}, fields={"_FillValue": [-9.0], "by": ["me"]})
    content = bytearray(write(tmp_path / "f.vti", made, *encoding).read_bytes())
    value = data.draw(st.sampled_from(list(re.finditer(rb'(?<==")[^"]+', bytes(content)))))
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.sampled_from(b"09A<\xff "))
    content[value.start() : value.end()] = data.draw(st.sampled_from([value[0], b"", b"-1", b"2000000000", b"String"]))
    (tmp_path / "f.vti").write_bytes(content)
    with suppress(BadInput):
        read(tmp_path / "f.vti")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "a PNG picture"),
        (b"# vtk DataFile Version 4.2\n", "a legacy VTK file"),
        (b"<html><body>Not found</body></html>", "a web page"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><VTKFile/>', "not a VTK file"),
        (b'<VTKFile type="PolyData"><PolyData/></VTKFile>', "PolyData"),
        (b'<VTKFile type="ImageData"><ImageData WholeExtent="0 1 0 1 0 0"/></VTKFile>', "no arrays"),
        (b'<VTKFile type="ImageData"><ImageData></VTKFile>', "XML is damaged"),
    ],
)
def test_foreign_files(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(BadInput, match=rf"field\.vti.*{cause}"):
        open_source(str(path))


SQUARE = "0 1 0 1 0 0"


@pytest.mark.parametrize(
    ("extent", "pieces", "geometry", "cause"),
    [
        (SQUARE, piece(SQUARE, "1 2 3 4"), 'Spacing="0 1 1"', "Spacing"),
        (SQUARE, piece(SQUARE, "1 2 3 4"), 'Spacing="0,5 0,5 1"', "Spacing"),
        (SQUARE, piece(SQUARE, "1 2 3 4"), 'Origin="nan 0 0"', "Origin"),
        (SQUARE, piece(SQUARE, "1 2 3 4"), 'Direction="1 1 0 0 0 0 0 0 1"', "Direction"),
        (SQUARE, piece(SQUARE, "1 two 3 4"), "", "damaged"),
        (SQUARE, piece(SQUARE, "1 2 3 4,5"), "", "'4,5'"),
        (SQUARE, piece(SQUARE, "1 2 3 4", 'type="Float16" Name="f" format="ascii"'), "", "Float16"),
        (SQUARE, piece("1 2 0 1 0 0", "1 2 3 4"), "", "outside"),
        ("0 99999 0 99999 0 9", piece(SQUARE, "1 2 3 4"), "", "promises"),
        ("0 2 0 1 0 0", piece(SQUARE, "1 2 3 4") * 2, "", "gap"),
    ],
)
def test_contradictions(path, extent, pieces, geometry, cause):
    with pytest.raises(BadInput, match=rf"field\.vti.*{cause}"):
        read(by_hand(path, extent, pieces, geometry))


def test_more_than_memory_holds(path, monkeypatch):
    assert not stored_values.fits_in_memory(2**50)
    monkeypatch.setattr(stored_values, "fits_in_memory", lambda byte_count: byte_count < 90)
    with pytest.raises(BadInput, match=r"field\.vti.*memory"):
        read(write(path))
