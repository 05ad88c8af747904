"""Each test states one rule about what is computed again."""

import os
from collections import OrderedDict

import numpy as np
import pytest
from small_files import hills, write_grid

import topopilot as tp
from topopilot.folders import cache_folder
from topopilot.runtime import executor
from topopilot.runtime.cache import DiskCache, MemoryCache
from topopilot.runtime.executor import Executor, Findings
from topopilot.topology import scalar


def peaks(epsilon=0.1, path="hills.vti", **params):
    clean = tp.PersistenceSimplification(tp.LoadScalarField(path), epsilon=epsilon, **params)
    return tp.ComputeCriticalPoints(clean, kinds=["maxima"])


def work(node, step=0):
    said = []
    Executor(said.append).at(node, step)
    return list(OrderedDict.fromkeys(said))


@pytest.fixture
def new_process(study, monkeypatch):
    def forget():
        monkeypatch.setattr(executor, "_memory", MemoryCache())

    forget()
    return forget


def test_a_new_look_computes_nothing(new_process):
    work(tp.EmbedPoints(peaks()))
    new_process()
    assert work(tp.EmbedPoints(peaks(), radius=2, colors={"all": "teal"})) == []


def test_a_new_threshold_reuses_the_pairs(new_process, monkeypatch):
    """The simplified field has pairs of its own, whose one pass over the links also gives the extrema."""
    assert "Computing the persistence pairs" in work(peaks(0.1))
    new_process()
    assert work(peaks(0.2).inputs[0]) == ["Computing the simplification"]
    paired, pair = [], scalar.extremum_pairs
    monkeypatch.setattr(scalar, "extremum_pairs", lambda f: paired.append(f) or pair(f))
    monkeypatch.setattr(scalar, "critical_vertices", None)
    work(peaks(0.3))
    assert [f.order is not None for f in paired] == [True]


def test_a_default_given_or_left_out_is_the_same_node(new_process):
    assert peaks(relative=True) == peaks() != peaks(relative=False)
    assert tp.LoadScalarField("hills.vti") == tp.LoadScalarField("./hills.vti", array="height")


def test_a_step_is_computed_without_the_others(new_process):
    assert all("step 2 (day2.vti), 3 of 4" in line for line in work(peaks(path="days"), 2))


def test_an_edited_file_is_read_again_though_its_size_and_time_are_the_same(new_process, study):
    node, before = peaks(), (study / "hills.vti").stat()
    assert len(node.compute()) == 2
    write_grid(study / "hills.vti", height=hills((6, 6, 1)))
    os.utime(study / "hills.vti", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(node.compute()) == 1


def test_changed_code_is_run_again(new_process, monkeypatch):
    work(peaks())
    monkeypatch.setattr(executor, "code_version", lambda operation: "mended")
    assert "Computing the persistence pairs" in work(peaks())


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:200] + bytes(40) + b[240:]])
def test_a_damaged_entry_is_computed_again(new_process, damage):
    right = peaks().compute().table()
    for entry in (cache_folder() / "results").iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    new_process()
    np.testing.assert_equal(peaks().compute().table(), right)


def test_a_cache_that_cannot_be_written_only_costs_time(new_process, study, monkeypatch):
    monkeypatch.setenv("TOPOPILOT_CACHE", str(study / "hills.vti"))
    assert len(peaks().compute()) == 2


def test_a_shared_result_cannot_be_changed(new_process):
    with pytest.raises(ValueError, match="read-only"):
        peaks().compute().values[0] = 0


def test_the_disk_keeps_the_latest_within_its_limit(tmp_path):
    disk = DiskCache(tmp_path, limit=100_000)
    for number in range(40):
        disk.put(f"k{number}", Findings(("x" * 9000,)))
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 100_000
    assert disk.get("k39") and not disk.get("k0")


def test_making_room_removes_no_file_of_the_users(tmp_path):
    own = [tmp_path / name for name in ("run.npz", "notes.txt", ".settings")]
    for file in own:
        file.write_bytes(bytes(60_000))
        os.utime(file, (0, 0))
    disk = DiskCache(tmp_path, limit=100_000)
    for number in range(40):
        disk.put(f"k{number}", Findings(("x" * 9000,)))
    assert all(file.exists() for file in own)
    assert disk.get("k39") and not disk.get("k0")


def test_memory_keeps_the_latest_within_its_limit():
    memory = MemoryCache(limit=30_000)
    for number in range(5):
        memory.put(f"k{number}", np.zeros(1000))
    assert [memory.get(f"k{number}") is not None for number in range(5)] == [False, False, False, True, True]


def test_large_work_first_drops_the_oldest_results_that_it_does_not_want():
    memory, keys = MemoryCache(limit=1_000_000), "abcde"
    for key in keys:
        memory.put(key, np.zeros(190_000, np.uint8))

    def held_after(working):
        memory.make_room(working, wanted={"a"})
        return "".join(key for key in keys if memory.get(key) is not None)

    assert [held_after(working) for working in (50_000, 200_000, 10**9)] == ["abcde", "acde", "ae"]
