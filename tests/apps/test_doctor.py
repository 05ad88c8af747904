from agents.wire import Fails, Says, Wire

from topopilot.apps import doctor


def failures(capsys):
    return {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if " FAILS " in line}


def test_a_model_that_answers_is_greeted_once(capsys):
    with Wire() as wire:
        wire.replies = [Says(text="ready")]
        assert doctor.examine("compatible:small", f"{wire.address}/v1", None), failures(capsys)
    assert len(wire.bodies) == 1


def test_each_fault_is_named_with_its_cure(study, monkeypatch, capsys):
    monkeypatch.setenv("TOPOPILOT_CACHE", str(study / "hills.vti"))
    with Wire() as wire:
        wire.replies = [Fails(401)]
        assert not doctor.examine("compatible:small", f"{wire.address}/v1", None)
    told, cures = failures(capsys), {"Cache": "TOPOPILOT_CACHE", "Model": "TOPOPILOT_API_KEY"}
    assert told.keys() == cures.keys()
    assert all(cure in told[part] for part, cure in cures.items())
