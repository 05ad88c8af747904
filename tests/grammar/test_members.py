"""An ensemble's members are named by their own labels."""

import numpy as np
import pytest
import xarray as xr
from grammar.talking import last_reply, planning, values_of


@pytest.fixture
def talk(tmp_path):
    values = np.random.default_rng(0).random((4, 5, 6))
    xr.Dataset({"t": (("member", "y", "x"), values)}, {"member": [1, 2, 3, 4]}).to_netcdf(tmp_path / "runs.nc")
    return planning(tmp_path)


def test_a_member_goes_by_its_label_and_a_step_by_its_position(talk):
    assert last_reply(talk, "show runs.nc", "show member 3").workflow.step == 2
    assert talk.say("go to step 3").workflow.step == 3


def test_a_span_of_members(talk):
    picked = talk.say("show members 2 to 3 of runs.nc").workflow
    assert [values_of(picked, "PickSteps", end) for end in ("first", "last")] == [[1], [2]]


def test_a_member_that_is_not_there_is_refused(talk):
    reply = talk.say("show member 0 of runs.nc")
    assert reply.status == "refused" and "from 1 to 4" in reply.text


def test_a_folder_is_an_ensemble_when_it_is_called_one(chat):
    assert values_of(chat.say("show the ensemble in ./days").workflow, "LoadScalarField", "join") == ["members"]
