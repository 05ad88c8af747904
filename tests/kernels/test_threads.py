from threading import get_ident

import pytest

from topopilot.kernels import threads


@pytest.mark.parametrize("count", [0, 1, 9, 1000])
def test_slabs_cover_the_range_in_order(count):
    slabs = threads.in_slabs(range, count, grain=4)
    assert slabs
    assert [index for slab in slabs for index in slab] == list(range(count))


def test_a_job_starts_no_threads_once_every_core_has_one(monkeypatch):
    def stays_on_its_thread():
        return set(threads.together(get_ident, get_ident)) == {get_ident()}

    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    assert threads.together(stays_on_its_thread, stays_on_its_thread) == [True, True]
    assert not stays_on_its_thread()
    monkeypatch.setattr(threads, "usable_cores", lambda: 4)
    assert threads.together(stays_on_its_thread, stays_on_its_thread) == [False, False]
