"""Work that won't fit is foreseen, and each way out that is offered works."""

import tracemalloc
from contextlib import closing

import numpy as np
import pytest
import zarr
from numpy.testing import assert_array_equal

import topopilot as tp
from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.errors import BadInput


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setenv("TOPOPILOT_MEMORY", "2MB")
    values = np.random.default_rng(0).random((60, 70, 80), np.float32)
    np.save(tmp_path / "large.npy", values)
    return values


def test_python_gets_an_error_that_says_what_would_fit(large, tmp_path):
    field = tp.LoadScalarField(tmp_path / "large.npy")
    with pytest.raises(BadInput, match=r"large.npy needs .* 2 MB.*BlockwiseReading\(field\).*stride=2"):
        tp.ComputePersistenceDiagram(field).compute()
    with pytest.raises(BadInput, match="Crop") as refusal:
        tp.ComputeContourTree(field).export(tmp_path / "tree.csv")
    assert "BlockwiseReading" not in str(refusal.value)


def test_a_subset_that_is_read_alone_reports_its_fill_values(large, tmp_path):
    large[7, 8, 20] = 1e35
    np.save(tmp_path / "large.npy", large)
    crop = tp.Crop(tp.LoadScalarField(tmp_path / "large.npy"), x=[10, 30], z=[5, 10])
    assert crop.reads_in_parts
    assert np.isnan(crop.compute().values).sum() == 1
    assert any("1e+35" in remark for remark in crop.compute().remarks)


def test_subsets_of_a_field_that_does_not_fit_are_read_alone(large, tmp_path):
    field = tp.LoadScalarField(tmp_path / "large.npy")
    part = tp.Subsample(tp.Crop(field, x=[10, 70], z=[5, 58]), stride=3).compute()
    assert_array_equal(part.values, large[5:59:3, ::3, 10:71:3].ravel())
    assert_array_equal(part.grid.bounds, [[10, 0, 5], [70, 69, 56]])


def test_a_corner_of_four_terabytes(tmp_path):
    store = zarr.create_array(tmp_path / "vast.zarr", shape=(10**4,) * 3, chunks=(50,) * 3, dtype="f4")
    store[9990, 3, 5] = 7
    field = tp.LoadScalarField(tmp_path / "vast.zarr")
    with pytest.raises(BadInput, match="memory"):
        field.compute()
    tracemalloc.start()
    corner = tp.Crop(field, x=[0, 9], y=[0, 9], z=[9990, 9999]).compute()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (corner.values.argmax(), corner.values.sum(), peak < 10**8) == (35, 7, True)


def test_a_conversation_asks_and_takes_each_choice_as_it_stands(large, tmp_path):
    def asked(conversation):
        conversation.reset()
        (question,) = conversation.say("show the maxima of large.npy simplified by 50%").questions
        assert question.topic == "memory"
        return [words for words, _ in question.choices]

    with closing(Conversation(Builtin(), tmp_path, tmp_path, plan_only=True)) as conversation:
        for place, operation in enumerate(["BlockwiseReading", "Crop", "Subsample"]):
            reply = conversation.say(asked(conversation)[place])
            assert reply.status == "done", reply.text
            assert operation in [node.op for node in reply.workflow.nodes]
