import sys

import pytest
from plugins.installing import announce

from topopilot.apps import doctor
from topopilot.errors import TopoPilotError
from topopilot.formats.registry import readers
from topopilot.workflow.registry import catalogue

OPERATION = """
from topopilot.data.fields import ScalarField
from topopilot.workflow.node import Operation

class Offered(Operation):
    label, gives, run = "copy", ScalarField, lambda self: None
"""
READER = "from topopilot.formats.readers.numpy_files import NpyReader\nclass Offered(NpyReader):\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    def offer(group, source):
        (tmp_path / "careless.py").write_text(source)
        announce(tmp_path, "careless", {group: {"careless": "careless:Offered"}})
        monkeypatch.syspath_prepend(tmp_path)

    catalogue(), readers()
    yield offer
    sys.modules.pop("careless", None)


def test_a_sound_class_is_taken(install):
    install("topopilot.operations", OPERATION)
    assert set(catalogue.__wrapped__()) - set(catalogue()) == {"Offered"}


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import absent_library", "absent_library"),
        ("def (", "syntax"),
        ("raise SystemExit('no licence')", "no licence"),
        ("Offered = ['ComputeThing']", "not an operation class"),
        (OPERATION + "del Offered.label", "label"),
        (OPERATION + "del Offered.run", "run"),
        (OPERATION + "    words = ('copy')", "words"),
        (OPERATION + "    takes = (ScalarField,)", "takes"),
        (OPERATION + "Offered.__name__ = 'ComputeMergeTree'", "taken"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_operation_is_named_and_skipped(install, source, told):
    install("topopilot.operations", source)
    with pytest.warns(UserWarning, match=f"careless:Offered.*{told}"):
        assert catalogue.__wrapped__() == catalogue()
    with pytest.raises(TopoPilotError, match=r"careless.*uninstall"):
        doctor._plug_ins()


@pytest.mark.parametrize(("suffixes", "told"), [("('.npy',)", "taken"), ("('.own')", "tuple")])
def test_a_broken_reader_is_named_and_skipped(install, suffixes, told):
    install("topopilot.readers", f"{READER}    suffixes = {suffixes}")
    with pytest.warns(UserWarning, match=f"careless:Offered.*{told}"):
        assert readers.__wrapped__() == readers()
