import os
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from formats.vti_files import image, read, write
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from topopilot.errors import BadInput, BadParameter
from topopilot.formats import opening
from topopilot.formats.numbering import in_order
from topopilot.formats.reader import Answers
from topopilot.formats.source import absolute, open_source


def fill(folder, stems):
    for stem in stems.split():
        write(folder / f"{stem}.vti")
    return folder


def stems_of(path):
    return " ".join(file.stem for file in open_source(str(path)).files)


def refusal(path):
    with pytest.raises(BadParameter) as caught:
        open_source(str(path))
    assert caught.value.parameter == "path"
    return caught.value


@pytest.mark.parametrize(
    "stems",
    [
        "f1 f2 f10",
        "1 2 10",
        "run-1 run-2 run-10",
        "t0.25 t0.5 t1 t1.5",
        "t-10 t-2 t0 t3",
        "t_-10 t_-2",
        "t--1.5 t--1 t-0 t-2",
        "t5e-3 t1e-2 t2",
        "f.1 f.2 f.10",
        "v1.1 v1.2 v1.10",
        "2019-12-31 2020-01-02 2020-01-10 2020-02-01",
        "s8_t0.8 s9_t0.9 s10_t1.0",
        "grid64_9 grid64_10",
    ],
)
def test_natural_order(tmp_path, stems):
    assert stems_of(fill(tmp_path, stems)) == stems_of(tmp_path / "*.vti") == stems


@given(st.sampled_from(["t", "t_", "t-", ""]), st.lists(st.integers(-999, 999), unique=True), st.sampled_from([1, 8]))
def test_any_numbers_sort_by_value(prefix, numbers, divisor):
    files = {Path(f"{prefix}{number / divisor:g}.vti"): number for number in [*numbers, 1000]}
    assert in_order(list(files)) == sorted(files, key=files.get)


def test_clutter_is_ignored(tmp_path):
    fill(tmp_path, "f1 f3 old/f4 f5.vti/f6")
    write(tmp_path / "f2.VTI")
    for name in (".DS_Store", "._f1.vti", "notes.txt", "f1.vti.bak"):
        (tmp_path / name).write_text("not data")
    assert stems_of(tmp_path) == stems_of(tmp_path / "*") == stems_of(tmp_path / "f*.vti") == "f1 f2 f3"
    source = open_source(str(tmp_path))
    assert (source.is_series, source.steps, source.name) == (True, 3, tmp_path.name)


@pytest.mark.parametrize(
    "groups",
    [
        ["a1 a2", "b1 b2"],
        ["f1 f2", "mask"],
        ["f1 f2", "f"],
        ["f1 f2", "f1_mask f2_mask"],
        ["a1 a2", "ab1"],
        ["run1_t1 run1_t2", "run2_t1 run2_t2"],
        ["f1 f2", "f01 f02"],
        ["f-1 f0 f1", "g"],
        ["salt", "heat"],
    ],
)
def test_a_mixed_folder_offers_each_series(tmp_path, groups):
    choices = refusal(fill(tmp_path / "runs [new]", " ".join(groups))).choices
    assert sorted(map(stems_of, choices)) == sorted(groups)


def test_a_folder_with_one_unnumbered_file_is_that_file(tmp_path):
    assert not open_source(str(fill(tmp_path, "field"))).is_series


def test_a_glob_across_folders(tmp_path):
    fill(tmp_path, "t10/f t9/f .t1/f")
    assert [file.parent.name for file in open_source(f"{tmp_path}/*/f.vti").files] == ["t9", "t10"]


def test_awkward_names(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    write(tmp_path / "mes données" / "Été [1].VTI")
    write(tmp_path / "mes données" / "Été 1.VTI")
    source = open_source("~/mes données/Été [1].VTI")
    assert (source.name, source.is_series, source.steps) == ("Été [1].VTI", False, 1)
    assert pickle.loads(pickle.dumps(source)).read(0, ["f"]).arrays[0][-1] == 11


def test_a_missing_path_offers_near_misses(tmp_path):
    wanted = str(write(tmp_path / "storms" / "isabel.vti"))
    write(tmp_path / "storms" / "other.vti")
    for typed in ("storms/isabell.vti", "storms/ISABEL.vti", "storms/isabel", "strms/isabel.vti"):
        error = refusal(tmp_path / typed)
        assert error.choices == (wanted,) and str(tmp_path / typed) in str(error)


def test_what_cannot_be_opened(tmp_path):
    (tmp_path / "data.abc").write_text("1 2 3")
    for path in (tmp_path, tmp_path / "data.abc", tmp_path / "*.vti"):
        assert "reads .vti" in str(refusal(path))
    for path in ("", "a\0b", tmp_path / ("x" * 300), tmp_path / "data.abc" / "f.vti", "~nobody-at-all/f.vti"):
        refusal(path)
    assert "sample:terrain" in refusal("sample:terain").choices


def test_components_and_unknown_names(tmp_path):
    wind = np.arange(36.0).reshape(12, 3)
    path = write(tmp_path / "f.vti", image(points={"wind": wind, "heat": -wind[:, 0], "wind[0]": wind[:, 0] + 0.5}))
    second, named_so, again = read(path, "wind[1]", "wind[0]", "wind[1]").arrays
    assert second.flags.c_contiguous
    assert_array_equal([second, named_so, again], [wind[:, 1], wind[:, 0] + 0.5, wind[:, 1]])
    for name in ("haet", "wind[3]", "wind[-1]", "wind[1"):
        with pytest.raises(BadInput, match=r"f\.vti has no array .*'wind' .*'heat'"):
            read(path, name)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-60]), "cut off"),
        (lambda path: write(path, image(points={"g": np.zeros(12)})), "no array 'f'"),
        (lambda path: write(path, image((2, 3, 2), {"f": np.zeros(12)})), "3D"),
        (lambda path: write(path, image(points={"f": np.zeros((12, 2))})), "2 components"),
        (lambda path: (path.unlink(), path.symlink_to("absent")), "gone"),
    ],
)
def test_a_bad_step_is_named(tmp_path, spoil, cause):
    spoil(fill(tmp_path, "f5 f6 f7") / "f6.vti")
    source = open_source(str(tmp_path))
    source.read(2, ["f"])
    with pytest.raises(BadInput, match=cause) as caught:
        source.read(1, ["f"])
    assert "Step 1" in str(caught.value) and "f6.vti" in str(caught.value)


def test_a_damaged_first_step_leaves_the_others_usable(tmp_path):
    (fill(tmp_path, "f5 f6 f7") / "f5.vti").write_text("")
    source = open_source(str(tmp_path))
    assert (source.steps, len(source.inputs()), source.read(1, ["f"]).arrays[0][-1]) == (3, 3, 11)
    with pytest.raises(BadInput, match=r"Step 0 .*f5\.vti.*empty"):
        source.read(0, ["f"])
    for file in source.files:
        file.write_text("")
    with pytest.raises(BadInput, match=r"Step 0 .*f5\.vti.*empty"):
        open_source(str(tmp_path))


def test_changes_are_seen(tmp_path):
    path = fill(tmp_path, "f1") / "f1.vti"
    source, status = open_source(str(tmp_path)), path.stat()
    before = source.identity(0)
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        write(path, image(points={"g": np.arange(12.0)}))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size and source.identity(0) != before
    reopened = open_source(str(fill(tmp_path, "f2")))
    assert (reopened.steps, reopened.header.arrays[0].name) == (2, "g")


def test_absolute(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "a" / "b")
    assert absolute("sample:storm", tmp_path) == "sample:storm"
    assert absolute("../f*.vti", tmp_path / "a") == str(tmp_path / "f*.vti")
    assert absolute("link/f.vti", tmp_path) == str(tmp_path / "link" / "f.vti")
    assert Path(absolute("link/../f.vti", tmp_path)).resolve() == tmp_path.resolve() / "a" / "f.vti"
    assert absolute("~/f.vti", tmp_path) == str(Path.home() / "f.vti")


@pytest.mark.parametrize(("written", "is_kept"), [(10**18 + 4 * 10**6, True), (10**18, False)])
def test_a_header_is_kept_once_the_files_clock_has_ticked(tmp_path, monkeypatch, written, is_kept):
    np.save(path := tmp_path / "f.npy", np.eye(3))
    monkeypatch.setattr(opening, "stamps", lambda files: [(str(file), 1, written, written) for file in files])
    monkeypatch.setattr(opening, "time", SimpleNamespace(time_ns=lambda: written + 10**9))
    assert (opening.open_file(path, Answers()) is opening.open_file(path, Answers())) == is_kept
