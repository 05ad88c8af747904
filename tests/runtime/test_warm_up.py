"""A worker and the second process both hide their failures, so only these tests would notice one."""

from topopilot.kernels.compiled import is_kept
from topopilot.render.view3d.ray_kernels import cast_values
from topopilot.runtime import warm_up


def test_warming_up_runs_to_its_end_and_leaves_the_second_process_nothing_to_do(monkeypatch):
    list(warm_up.computing())
    list(warm_up.drawing())
    list(warm_up.computing_and_drawing())
    assert is_kept(cast_values)
    monkeypatch.setattr(warm_up, "_helper", None)
    warm_up.compile_elsewhere()
    assert warm_up._helper is None


def test_the_second_process_leaves_its_kernels_on_disk(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("topopilot.kernels.threads.usable_cores", lambda: 2)
    monkeypatch.setattr(warm_up, "_has_been_drawn", lambda sort: False)
    monkeypatch.setattr(warm_up, "_helper", None)
    warm_up.compile_elsewhere([(2, 4)])
    assert warm_up._helper.wait() == 0
    assert list(tmp_path.rglob("*resample_rows*.nbc")) and list(tmp_path.rglob("*_spill_over*.nbc"))
