import os
import shutil
import subprocess
import sys

import pytest

from topopilot.kernels import compiled

CALLER = """
from callee import answer
from compiled import kernel

@kernel
def ask():
    return answer()

print(ask(), len(ask.dispatcher.stats.cache_hits))
"""


@pytest.fixture
def ask(tmp_path):
    """Runs a kernel that calls one in another file, and gives its answer and its number of cache hits."""
    folder = tmp_path / "kernels"
    folder.mkdir()
    shutil.copy(compiled.__file__, folder)
    (folder / "caller.py").write_text(CALLER)

    def run(answer, at_once=1, **variables):
        (folder / "callee.py").write_text(f"from compiled import kernel\n@kernel\ndef answer():\n    return {answer}")
        env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), **variables}
        command = [sys.executable, "-B", folder / "caller.py"]
        callers = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in range(at_once)]
        return [word for caller in callers for word in caller.communicate()[0].split()]

    return run


def test_code_is_compiled_by_one_process_and_reused_until_a_callee_in_another_file_changes(ask):
    assert ask(7, at_once=2) in (["7", "0", "7", "1"], ["7", "1", "7", "0"])
    assert ask(2) == ["2", "0"]


def test_damaged_machine_code_is_compiled_again(ask, tmp_path):
    ask(0x12345678)
    for file in (tmp_path / "cache").rglob("*.nbc"):
        file.write_bytes(file.read_bytes().replace(bytes.fromhex("78563412"), bytes(4)))
    assert ask(0x12345678) == [str(0x12345678), "0"]


def test_kernels_run_with_no_folder_to_cache_in(ask, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert ask(1, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator") == ["1", "0"]
