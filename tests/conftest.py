import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from topopilot.apps.entry import rest_idle_threads

rest_idle_threads()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Many tests start processes. Where Python is told to keep no bytecode beside the source, as in many containers, each
# would compile every library again. So it is kept in pytest's own folder.
if os.environ.pop("PYTHONDONTWRITEBYTECODE", ""):
    sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(Path(__file__).parents[1] / ".pytest_cache/bytecode")
    sys.dont_write_bytecode = False


# With every library imported, the garbage collector would take a tenth of the run.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test sees the user's cache, or another test's."""
    monkeypatch.setenv("TOPOPILOT_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("TOPOPILOT_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The working folder, which holds one small file of each kind."""
    from small_files import write_study

    monkeypatch.chdir(tmp_path)
    return write_study(tmp_path)
