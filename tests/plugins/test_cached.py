import importlib
import sys

from plugins.installing import install_example

import topopilot as tp
from topopilot.runtime import code_version, executor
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


def test_a_loader_is_stale_once_a_plug_ins_reader_changes(tmp_path, monkeypatch):
    source = tmp_path / "own_reader.py"
    source.write_text("class OwnReader: ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    reader = importlib.import_module("own_reader").OwnReader
    monkeypatch.setattr(code_version, "readers", lambda: (reader,))
    before = code_version.code_version.__wrapped__(tp.LoadScalarField)
    assert code_version.code_version.__wrapped__(tp.LoadScalarField) == before
    source.write_text("class OwnReader:\n    MENDED = True\n")
    assert code_version.code_version.__wrapped__(tp.LoadScalarField) != before
