"""Long texts of numbers, which are read in pieces by another parser, and the rows that a mesh repeats."""

import numpy as np
import pytest
from formats.loading import assert_refused, load
from numpy.testing import assert_array_equal

from topopilot.formats import repeats
from topopilot.formats.reader import Malformed
from topopilot.formats.readers import fortran, sheet


@pytest.fixture
def all_are_long(monkeypatch):
    monkeypatch.setattr(fortran, "LONG_TEXT", 0)
    monkeypatch.setattr(sheet, "LONG_TEXT", 0)


def test_every_digit_counts_in_each_piece(all_are_long):
    values = np.random.default_rng(0).integers(0, 2**64, 120_000, np.uint64).view(float)
    values = values[np.isfinite(values)]
    text = "".join(f"{value!r}" + " \t\n"[place % 3] for place, value in enumerate(values.tolist())).encode()
    assert_array_equal(fortran.numbers(text + b"1.5D+01 2.0-100 ***"), [*values, 15, 2e-100, np.nan])
    assert fortran.word_counts(text)[:-1].tolist() == [3] * ((len(values) - 1) // 3)


@pytest.mark.parametrize("word", [b"True", b"1e", b"1.5.3", b"-", b"1,5", b'"1"'])
def test_a_long_text_is_read_as_strictly(all_are_long, word):
    with pytest.raises(Malformed):
        fortran.numbers(b"1 2\n" + word + b"\n3\n")


@pytest.mark.parametrize(("row", "values"), [("7,-2.5e1,.5", [7, -25, 0.5]), ("1 200,,3", [1200, np.nan, 3])])
def test_a_long_matrix_keeps_each_cell_in_its_place(all_are_long, tmp_path, row, values):
    (path := tmp_path / "f.csv").write_text(f"9.5,2.5,4.5\n{row}\n3.5,8.5,1.5\n")
    assert_array_equal(load(path).values, [9.5, 2.5, 4.5, *values, 3.5, 8.5, 1.5])


def test_obj_with_indents_comments_and_normals_between_its_vertices(tmp_path):
    text = " v 0 0 0\nvn 0 0 1\n\tv 1 0 0 # v f\nvn 0 0 1\nv\t1 1 2\ng f\n  f 1/0/1 2/0/1 3/0/1 # 4"
    (path := tmp_path / "f.obj").write_text(text)
    assert load(path, array="z").values.tolist() == [0, 0, 2]


@pytest.mark.parametrize("lines", ["v 1 1\nv 2 2 2 2\nf 1 2 3", "v 1v 1 1\nv 2 0 2\nf 1 2 3", "v 1 1 1\nf 1 2f 3"])
def test_obj_with_a_damaged_line_is_refused(tmp_path, lines):
    (path := tmp_path / "f.obj").write_text("v 0 0 0\nv 1 0 0\n" + "v 3 1 0\n" * 20 + lines)
    assert_refused(path, "number")


@pytest.mark.parametrize("in_any_order", [False, True])
@pytest.mark.parametrize("multiplier", [repeats._ODD, 0], ids=["hashed", "colliding"])
def test_repeated_rows_are_those_that_a_dictionary_finds(monkeypatch, in_any_order, multiplier):
    monkeypatch.setattr(repeats, "_ODD", np.uint64(multiplier))
    rows = np.random.default_rng(1).choice([-0.0, 0.0, 1, 2, 1e-300, *range(3, 12)], (3000, 3))
    keys, seen = [tuple(sorted(row) if in_any_order else row) for row in rows.tolist()], {}
    expected = [seen.setdefault(key, len(seen)) for key in keys]
    firsts, numbers = repeats.distinct_rows(rows, in_any_order)
    assert numbers.tolist() == expected and firsts.tolist() == [keys.index(key) for key in seen]
