import importlib
import sys

from plugins.installing import install_example

import topopilot as tp
from topopilot.runtime import executor
from topopilot.runtime.cache import MemoryCache


def test_a_plug_ins_result_is_cached_until_any_of_its_modules_changes(study, monkeypatch):
    install_example(study / "site")
    monkeypatch.syspath_prepend(study / "site")
    operations = importlib.import_module("topopilot_skyline.operations")
    node = operations.ComputeSkyline(tp.LoadScalarField("hills.vti"), floor=0.99)

    def is_computed():
        said = []
        executor.code_version.cache_clear()
        monkeypatch.setattr(executor, "_memory", MemoryCache())
        assert executor.Executor(said.append).at(node, 0).positions.tolist() == [[6, 6, 0]]
        return bool(said)

    try:
        assert [is_computed(), is_computed()] == [True, False]
        with (study / "site/topopilot_skyline/skyline.py").open("a") as file:
            file.write("MENDED = True\n")
        assert is_computed()
    finally:
        for name in [name for name in sys.modules if name.startswith("topopilot_skyline")]:
            del sys.modules[name]
