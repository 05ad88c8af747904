import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from topopilot.errors import Cancelled, TopoPilotError
from topopilot.runtime.worker import Worker

# The worker can't import a test module, so its tasks are snippets.
SPIN = """
import pathlib, numba
from topopilot.formats.atomic import replacing
@numba.njit
def spin(x):
    while x >= 0:
        x = (x * x + 1) % 7
    return x
spin(-1)
with replacing(pathlib.Path(path)) as draft:
    draft.write_text("half")
    progress("spinning")
    spin(1)
"""


WAIT = """
import pathlib, time
from topopilot.formats.atomic import replacing
with replacing(pathlib.Path(path)):
    progress("waiting")
    time.sleep(60)
"""


class Task:
    """Unpickles as a function that runs the code."""

    def __init__(self, code, **names):
        self.source = f"lambda _, progress: exec({code!r}, {{**{names!r}, 'progress': progress}})"

    def __reduce__(self):
        return eval, (self.source,)


def test_a_stop_ends_compiled_code_and_a_crash_costs_one_call(tmp_path):
    with closing(Worker()) as worker:
        target = tmp_path / "out.txt"
        with pytest.raises(Cancelled):
            worker.call(Task(SPIN, path=str(target)), None, lambda message: worker.cancel(), [target])
        assert not list(tmp_path.iterdir())

        with pytest.raises(TopoPilotError, match="crashed"):
            worker.call(Task(f"import os; os.kill(os.getpid(), {int(signal.SIGSEGV)})"), None)
        with pytest.raises(TopoPilotError, match="ZeroDivisionError"):
            worker.call(Task("1 / 0"), None)

        pids = []
        for _ in range(2):
            worker.call(Task("import os; progress(os.getpid())"), None, pids.append)
        assert pids[0] == pids[1] != os.getpid()


def test_a_worker_clears_up_after_a_parent_that_is_killed(tmp_path):
    parent = f"""
import os, pathlib
from runtime.test_worker import Task, Worker
from topopilot.formats.atomic import claiming
with claiming(path := pathlib.Path({str(tmp_path / "out.txt")!r})):
    Worker().call(Task({WAIT!r}, path=str(path)), None, lambda _: os.kill(os.getpid(), 9), [path])
"""
    # The worker shares the parent's streams, so they close only when it has ended too.
    ended = subprocess.run([sys.executable, "-c", parent], cwd=Path(__file__).parents[1], capture_output=True)
    assert ended.returncode == -9 and not list(tmp_path.iterdir())
