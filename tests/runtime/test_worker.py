import os
import signal
from contextlib import closing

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
