import numpy as np
import pytest
from formats.loading import asked, assert_ramp, assert_refused, cut, load, ramp, ramp_on
from numpy.testing import assert_array_equal

import topopilot as tp


@pytest.mark.parametrize("stored", [np.ascontiguousarray, np.asfortranarray, lambda values: values.astype(">i4")])
def test_npy_has_x_last(tmp_path, stored):
    np.save(tmp_path / "f.npy", stored(ramp_on((3, 4, 5)).T))
    assert_ramp(load(tmp_path / "f.npy"))


def test_a_short_axis_is_asked_about_unless_the_loader_tells(tmp_path):
    np.save(path := tmp_path / "f.npy", ramp_on((9, 8, 1)).transpose(1, 0, 2) + np.array([0, 5]))
    assert asked(path) == ("axes", ("y,x,c", "z,y,x", "t,y,x"))
    assert_ramp(load(path, axes="y,x,c", array="values[1]"), 5)
    assert tp.LoadVectorField(path).params.axes == "y,x,c"
    assert asked(path, axes="y,x")[0] == asked(path, axes="sideways")[0] == "axes"
    np.save(path, np.zeros((5, 5, 5, 3)))
    assert asked(path, "LoadVectorField") == ("axes", ("z,y,x,c", "t,y,x,c"))


def test_npz_with_coordinates(tmp_path):
    x, y = np.array([1.0, 2, 4]), np.array([0.0, 5])
    np.savez_compressed(tmp_path / "f.npz", x=x, y=y, f=ramp(x, y[:, None]), note=np.array({"a": 1}))
    assert_ramp(load(tmp_path / "f.npz"))


LINES = {"x": np.array([1.0, 2, 4]), "y": np.array([0.0, 5, 6]), "z": np.array([2.0, 3])}


@pytest.mark.parametrize(("indexing", "layout"), [("xy", "y,x,z"), ("ij", "x,y,z")])
def test_coordinates_of_equal_length_are_asked_about(tmp_path, indexing, layout):
    np.savez(path := tmp_path / "f.npz", **LINES, f=ramp(*np.meshgrid(*LINES.values(), indexing=indexing)))
    parameter, choices = asked(path)
    assert (parameter, sorted(choices)) == ("axes", ["x,y,z", "y,x,z"])
    assert_ramp(load(path, axes=layout))


def test_square_arrays_keep_their_coordinates(tmp_path):
    x, y = LINES["x"], LINES["y"]
    np.savez(path := tmp_path / "f.npz", x=x, y=y, by_x=ramp(x[:, None], y), stack=[ramp(x, y[:, None])] * 4)
    assert_ramp(load(path, array="by_x", axes="x,y"))
    assert asked(path, array="stack")[1][:2] == ("axis0=t", "axis0=z")
    assert_ramp(load(path, array="stack", axes="axis0=t"))


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_npz_with_a_sparse_meshgrid(tmp_path, indexing):
    x, y = np.meshgrid(LINES["x"], LINES["y"], indexing=indexing, sparse=True)
    np.savez(tmp_path / "f.npz", x=x, y=y, f=ramp(x, y))
    assert_ramp(load(tmp_path / "f.npz"))


@pytest.mark.parametrize("indexing", ["xy", "ij"])
def test_npz_with_a_meshgrid(tmp_path, indexing):
    x, y = np.meshgrid([1.0, 2, 4], [0.0, 5], indexing=indexing)
    np.savez(tmp_path / "f.npz", X=x, Y=y, Z=ramp(x, y))
    assert_ramp(load(tmp_path / "f.npz"))


@pytest.mark.parametrize("names", [("x", "y"), ("xedges", "yedges")])
@pytest.mark.parametrize("y_edges", [[0, 10, 12], [0, 10, 12, 14], [0, 10, 12, 14, 20]])
def test_the_edges_of_cells_give_their_centres(tmp_path, names, y_edges):
    x, y = np.array([1, 3, 6]), np.array([5, 11, 13, 17])[: len(y_edges) - 1]
    np.savez(path := tmp_path / "f.npz", **{names[0]: [0, 2, 4, 8], names[1]: y_edges}, f=ramp(x[:, None], y))
    if is_square := len(x) == len(y):
        assert sorted(asked(path)[1]) == ["x,y", "y,x"]
    assert_ramp(load(path, axes="x,y" if is_square else None))


def test_numpy_refusals(tmp_path):
    np.save(tmp_path / "f.npy", np.array([[{}, {}], [{}, {}]]))
    assert_refused(tmp_path / "f.npy", "pickled")
    np.save(tmp_path / "f.npy", np.ones((4, 4), complex))
    assert_refused(tmp_path / "f.npy", "real numbers")
    np.save(tmp_path / "f.npy", np.ones((4, 4)))
    assert_refused(cut(tmp_path / "f.npy", 1), "promises 128 bytes")


def test_raw_asks_for_its_shape_and_type(tmp_path):
    ramp_on((3, 4, 2)).T.astype(">u2").tofile(path := tmp_path / "scan_3x4x2.RAW")
    assert asked(path) == ("shape", ("3x4x2",))
    parameter, choices = asked(path, shape="3 × 4 × 2")
    assert parameter == "dtype" and {"uint16", "int16", "uint16be"} < set(choices) and "float32" not in choices
    assert_ramp(load(path, shape=[3, 4, 2], dtype="uint16be"))
    assert asked(path, shape="3x4x2", dtype="float32")[0] == "dtype"
    assert asked(path, shape="99999x99999x99999", dtype="uint8")[0] == "shape"


POINTS = [(x, y, ramp(x, y)) for x in (0.5, 1, 3) for y in (10, 20)]
ROWS = "".join(f"{x},{y},{value}\n" for x, y, value in POINTS)
SHEETS = {
    "matrix": "100,101,102\n0,1,2\n",
    "spaces": "# made by savetxt\n 1.00e2  101 102\n 0 1 2\n",
    "pandas": ",0,1,2\n1,100,101,102\n0,0,1,2\n",
    "numbered columns": "0,1,2\n100.0,101.0,102.0\n0.0,1.0,2.0\n",
    "R": '"","V1","V2","V3"\n"1",100,101,102\n"2",0,1,2\n',
    "edges": '\ufeffHeights;;;\r\n;;;\r\ny\\x;0,5;1;3\r\n10;1.000,5;1001;1003\r\n20;2000,5;"2001";2003\r\n;;;\r\n',
    "rows": "X (km),Y (km),f\n" + ROWS,
    "z as values": "A survey\n\nx,y,z\n" + ROWS + "\nSource: ours\n",
    "units": "x,y,f\nm,m,K\n  \n" + ROWS,
    "tabs": "lon\tlat\theight\n" + ROWS.replace(",", "\t").replace(".", ","),
    "savetxt": "# a survey of x and y\n# x,y,f\n" + ROWS,
    "gnuplot": "# x y f\n" + ROWS.replace(",", " "),
    "Fluent": "x-coordinate, y-coordinate, f\n" + ROWS,
    "a value named like x": "x_velocity,x,y\n" + "".join(f"{f},{x},{y}\n" for x, y, f in POINTS),
    "rounding": "x,y,f\n" + ROWS.replace("0.5,20,", "0.5000000000000001,20,"),
    "totals": "x,y,f\n" + ROWS + "Total,90,9009\n",
    "ParaView": '"Points:0","Points:1","f","Points:2"\n' + ROWS.replace("\n", ",0\n"),
}


@pytest.mark.parametrize("name", SHEETS)
def test_sheets(tmp_path, name):
    (tmp_path / "f.csv").write_bytes(SHEETS[name].encode())
    field = load(tmp_path / "f.csv")
    assert field.grid.shape == (3, 2, 1)
    assert_ramp(field)


def test_a_corner_that_may_be_a_missing_value_is_asked_about(tmp_path):
    (path := tmp_path / "f.csv").write_text("NaN,1,2\n3,301,302\n4,401,402\n")
    assert asked(path) == ("edges", ("coordinates", "values"))
    assert_ramp(load(path, edges="coordinates"))
    assert load(path, edges="values").grid.shape == (3, 3, 1)


@pytest.mark.parametrize("corner", [0, 3, -999])
def test_even_steps_after_a_number_in_the_corner_are_asked_about(tmp_path, corner):
    x, y = np.array([1, 2, 3]), np.array([[10], [20], [30]])
    np.savetxt(path := tmp_path / "f.csv", np.block([[corner, x], [y, ramp(x, y)]]), "%g", ",")
    assert asked(path) == ("edges", ("coordinates", "values"))
    assert_ramp(load(path, edges="coordinates"))


@pytest.mark.parametrize("corner", ["y\\x", "height", ""])
@pytest.mark.parametrize("side", [2, 3, 6])
def test_a_label_or_a_blank_heads_coordinates_at_any_size(tmp_path, corner, side):
    ticks = range(1, side + 1)
    rows = [[corner, *ticks], *([10 * y, *(ramp(x, 10 * y) for x in ticks)] for y in ticks)]
    (path := tmp_path / "f.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert_ramp(load(path))


@pytest.mark.filterwarnings("error")
def test_a_gap_beside_the_coordinates_raises_no_warning(tmp_path):
    (path := tmp_path / "f.csv").write_text("0,2,4,6\n2,1,NA,5\n4,7,1,2\n6,3,9,4\n")
    assert asked(path) == ("edges", ("coordinates", "values"))


@pytest.mark.parametrize(("heading", "style"), [("", "%g"), ("0,1,2,3,4", "%.1f")])
def test_values_that_rise_evenly_are_not_coordinates(tmp_path, heading, style):
    values = ramp(np.arange(5), np.arange(5)[::-1, None])
    np.savetxt(path := tmp_path / "f.csv", values, style, ",", header=heading, comments="")
    assert_ramp(load(path))


@pytest.mark.parametrize("heading", ["x,y,z,T", "Points:0,Points:1,Points:2,pressure"])
@pytest.mark.parametrize("order", [1, -1])
def test_values_named_like_an_axis_are_not_one(tmp_path, heading, order):
    rows = [heading.split(","), *([x, y, z, ramp(x, y, z)] for x, y, _ in POINTS for z in (0, 1, 2))]
    (tmp_path / "f.csv").write_text("".join(",".join(map(str, row[::order])) + "\n" for row in rows))
    field = load(tmp_path / "f.csv")
    assert field.grid.shape == (3, 2, 3)
    assert_ramp(field)


@pytest.mark.parametrize(
    ("text", "parameter", "right", "other", "other_shape"),
    [
        (ROWS, "edges", "coordinates", "values", (3, 6, 1)),
        ("0,1,2\n100,101,102\n0,1,2\n", "edges", "coordinates", "values", (3, 3, 1)),
        ("0,1,2\n1,101,102\n2,201,202\n", "edges", "coordinates", "values", (3, 3, 1)),
        ("x,10,20\n1,1001,2001\n2,1002,2002\n4,1004,2004\n", "axes", "x,y", "y,x", (2, 3, 1)),
    ],
)
def test_a_sheet_with_two_readings_is_asked_about(tmp_path, text, parameter, right, other, other_shape):
    (path := tmp_path / "f.csv").write_text(text)
    assert asked(path) == (parameter, (right, other))
    assert_ramp(load(path, **{parameter: right}))
    assert load(path, **{parameter: other}).grid.shape == other_shape


@pytest.mark.parametrize("days", [{"2024-02-01": 1, "2024-01-31": 0}, {"31.01.2024": 0, "01.02.2024": 1}])
def test_dates_are_steps(tmp_path, days):
    rows = "".join(f"{day},{x},{y},{f + step}\n" for day, step in days.items() for x, y, f in POINTS)
    (tmp_path / "f.csv").write_bytes(f"date,lon (°),lat (°),f\n{rows}".encode("cp1252"))
    field = load(tmp_path / "f.csv", step=1)
    assert field.grid.geographic
    assert_ramp(field, 1)


def test_gaps_and_steps_in_sheets(tmp_path):
    (path := tmp_path / "f.csv").write_text("1,,3\n#N/A,5,NaN\n")
    assert_array_equal(load(path).values, [1, np.nan, 3, np.nan, 5, np.nan])
    path.write_text("t,x,y,f\n" + "".join(f"{t},{x},{y},{f + t}\n" for t in (10, 9) for x, y, f in POINTS)[:-16])
    assert load(path).missing_count == 1
    assert_ramp(load(path, step=1), 10)
    path.write_text("x,y,z\n0,0,1\n1,0,NA\n0,1,3\n1,1,4\n")
    assert_array_equal(load(path).values, [1, np.nan, 3, 4])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,five,6\n7,8,9\n", "'five'"),
        ("1,2,3\n4,5\n", "different lengths"),
        ("1,234;2\n3;4\n", "thousands"),
        ("x,y,f\n0,0,1\n1,0,2\ninf,1,3\n1,1,4\n", "coordinate x is 'inf' in one of its rows"),
        ("x,y,f\n0,0,1\n1,0,2\n,1,3\n1,1,4\n", "coordinate x is blank"),
        ("x,y,f\n0,0,\n1,0,\n0,1,\n1,1,\n", "column 'f' holds no numbers"),
        ("x,y,z\n0,0,\n1,0,\n0,1,\n1,1,\n", "column 'z' holds no numbers"),
        ("x,y\n0,0\n1,0\n0,1\n1,1\n", "no column of values"),
        ("x,y,f\n" + ROWS + "1,10,99\n", "same x, y, such as 1, 10"),
        ("age,mass,income\n" + ROWS, "no coordinates"),
        ("depth,c1,c2\n" + ROWS, "no coordinates"),
        ("0,1,2\n", "single row"),
        ("Notes\n", "no rows"),
    ],
)
def test_sheets_that_hold_no_grid(tmp_path, text, cause):
    (tmp_path / "f.csv").write_text(text)
    assert_refused(tmp_path / "f.csv", cause)
