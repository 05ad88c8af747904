"""Many inputs and long series: in this process, on local workers, and on a real scheduler on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import LocalCluster
from small_files import hills, rows, write_grid

import topopilot as tp
from topopilot.apps.cli import main
from topopilot.errors import TopoPilotError
from topopilot.runtime import pool, prefetch
from topopilot.runtime.cache import MemoryCache
from topopilot.runtime.pool import Pool

INPUTS = ["a.vti", "b.vti", "c.vti"]


@pytest.fixture
def run(study, monkeypatch, capsys):
    def call(*words):
        monkeypatch.setattr(sys, "argv", ["topopilot", "run", "flow.json", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    for place, name in enumerate(INPUTS):
        write_grid(study / name, height=hills((5 + 4 * place, 6, 1)))
    field = tp.LoadScalarField("days")
    peaks = tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.1), kinds=["maxima"])
    workflow = tp.Workflow([tp.EmbedScalarField(field), tp.EmbedPoints(peaks)], {"peaks": peaks})
    tp.save_workflow(workflow, "flow.json")
    tp.save_script(workflow, "flow.py")
    return call


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    cache = {"TOPOPILOT_CACHE": str(tmp_path_factory.mktemp("workers"))}
    with LocalCluster(n_workers=2, threads_per_worker=1, env=cache, **settings) as cluster:
        yield cluster.scheduler_address


def test_many_inputs_give_one_table_and_a_bad_one_is_listed(run):
    Path("b.vti").write_text("<VTKFile")
    status, out, error = run(*INPUTS, "--input", "absent.vti", "--export", "peaks=p.csv", "--export", "peaks=p.vtp")
    assert [(row["input"], row["x"]) for row in rows(Path("p.csv"))] == [("a.vti", "5.0"), ("c.vti", "13.0")]
    assert out.split()[1::2] == ["p.csv", "p_a.vtp", "p_c.vtp"]
    assert status == 2 and [line.split()[0] for line in error.splitlines()[1:]] == ["b.vti:", "absent.vti:"]


def test_a_name_may_start_with_a_tilde(run):
    Path("b.vti").rename("~b.vti")
    assert run("a.vti", "~b.vti", "--export", "peaks=~p.csv", "--script", "~s.py")[::2] == (0, "")
    assert [row["input"] for row in rows(Path("~p.csv"))] == ["a.vti", "~b.vti"] and Path("~s.py").exists()


def test_a_worker_that_dies_while_starting_ends_the_run_with_a_message(run, monkeypatch):
    monkeypatch.setattr("topopilot.runtime.cluster._IGNORE_CTRL_C", "import os\nos._exit(1)")
    status, _, error = run(*INPUTS, "--workers", "1", "--export", "peaks=p.csv")
    assert status == 2 and len(error.splitlines()) == 1 and "couldn't start" in error and "--workers 0" in error


def test_a_bad_step_is_left_out_and_the_others_keep_their_numbers(run):
    bad = sorted(Path("days").iterdir())[2]
    bad.write_bytes(bad.read_bytes()[:600])
    status, _, error = run("--export", "peaks=p.csv")
    assert [row["step"] for row in rows(Path("p.csv"))] == list("001133")
    assert status == 2 and bad.name in error


def test_no_output_replaces_another_input(run):
    Path("bad.csv").write_text("not a field")
    write_grid(Path("f_a.vti"), height=hills((9, 9, 1)))
    before = Path("f_a.vti").read_bytes()
    assert "is an input" in run("a.vti", "bad.csv", "--export", "peaks=bad.csv")[2]
    assert "is an input" in run("a.vti", "f_a.vti", "--export", "field=f.vti")[2]
    assert (Path("bad.csv").read_text(), Path("f_a.vti").read_bytes()) == ("not a field", before)


def test_a_run_that_is_cut_short_goes_on_from_the_cache(run, monkeypatch):
    computed, compute = [], prefetch._compute

    def counting(unit):
        computed.append(unit[0].step)
        if computed == [0, 1, 2]:
            raise KeyboardInterrupt
        return compute(unit)

    monkeypatch.setattr(prefetch, "_compute", counting)
    assert run("--export", "peaks=p.csv")[0] == 130 and not Path("p.csv").exists()
    assert run("--export", "peaks=p.csv")[0] == 0
    assert computed == [0, 1, 2, 2, 3] and len(rows(Path("p.csv"))) == 8


def test_a_script_takes_many_inputs_and_small_work_never_imports_dask(run):
    code = "import runpy, sys; runpy.run_path('flow.py', run_name='__main__'); print('distributed' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code, *INPUTS, "--export", "peaks=p.csv"], capture_output=True)
    assert (ran.stdout.split()[-1], ran.stderr) == (b"False", b"")
    assert [row["input"] for row in rows(Path("p.csv"))] == INPUTS


def test_a_cluster_gives_the_same_bytes(run, scheduler, monkeypatch):
    np.save("large.npy", np.random.default_rng(0).integers(9, size=(40, 50)))
    blocks = tp.ComputeCriticalPoints(tp.BlockwiseReading(tp.LoadScalarField("large.npy"), size=20), kinds=["maxima"])
    whole = tp.load_workflow("flow.json").node("peaks")
    tp.save_workflow(tp.Workflow(nodes={"peaks": whole, "blocks": blocks}), "flow.json")
    words = ["days", "large.npy", "a.vti", "large.npy", "--export", "peaks=p.csv", "--export", "blocks=q.csv"]
    with monkeypatch.context() as here:
        here.setattr("topopilot.topology.scalar.sweep.Sweep", None)  # So nothing can be computed in this process.
        assert run(*words, "--scheduler", scheduler)[::2] == (0, "")
    remote = Path("p.csv").read_bytes(), Path("q.csv").read_bytes()
    monkeypatch.setenv("TOPOPILOT_CACHE", "empty")
    monkeypatch.setattr(MemoryCache, "get", lambda *_: None)
    assert run(*words, "--workers", "0")[0] == 0
    assert (Path("p.csv").read_bytes(), Path("q.csv").read_bytes()) == remote


def test_a_killed_worker_loses_nothing(scheduler, tmp_path):
    def square(number):
        if number == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return 1 / 0 if number == 5 else number**2

    with closing(Pool(scheduler)) as workers:
        found = dict(workers.outcomes([partial(square, number) for number in range(8)]))
    assert isinstance(found.pop(5), TopoPilotError) and (tmp_path / "killed").exists()
    assert found == {number: number**2 for number in (0, 1, 2, 3, 4, 6, 7)}


def test_long_work_moves_to_workers_that_listen_on_loopback_alone(monkeypatch):
    monkeypatch.setattr(pool, "_SECONDS_WORTH_WORKERS", 0)
    monkeypatch.setattr(pool, "usable_cores", lambda: 2)
    with closing(Pool()) as workers:
        found = dict(workers.outcomes([os.getpid] * 6))
        family = [psutil.Process(pid) for pid in {*found.values()}]
        hosts = {link.laddr.ip for one in family for link in one.net_connections() if link.status == "LISTEN"}
    assert [found[index] == os.getpid() for index in range(6)] == [True] * 2 + [False] * 4
    assert hosts == {"127.0.0.1"}
