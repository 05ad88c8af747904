"""read(describe(w)) == w. Cameras have no words, and a workflow that breaks a guardrail can't be said."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from grammar.random_workflows import Workflows
from grammar.round_trip import covering, fault, used_in, uses
from plugins.installing import install_example
from typer.testing import CliRunner

import topopilot as tp
from topopilot.apps.cli import app
from topopilot.workflow.file import from_document, save_workflow
from topopilot.workflow.registry import catalogue
from topopilot.workflow.workflow import Workflow


@pytest.fixture(scope="module")
def sample(folder):
    workflows = Workflows(folder, seed=1)
    formulas = [workflows.using(tp.Calculate, inputs=count) for count in (2, 3)]
    density = tp.LoadScalarField(folder / "water.cube")
    charges = Workflow([[tp.EmbedBaderCharges(tp.ComputeBaderCharges(density, density, tp.Smooth(density, sigma=1)))]])
    return [*covering(catalogue().values(), folder, seed=0), *formulas, charges]


def test_the_sample_holds_every_operation_and_parameter(sample):
    assert set().union(*map(used_in, sample)) == set(uses(catalogue().values()))
    assert {1, 2, 3} <= {len(workflow.views) for workflow in sample}
    assert any(len(pane) > 1 for workflow in sample for pane in workflow.views)
    assert any(workflow.step for workflow in sample)
    joining = {node.name() for workflow in sample for node in workflow.ids if len(node.inputs) > 1}
    assert {"Calculate", "CompareDiagrams"} <= joining


def test_a_description_runs_at_once_as_the_same_workflow(sample, folder):
    faults = [*filter(None, (fault(workflow, folder) for workflow in sample))]
    assert not faults, f"{len(faults)} of {len(sample)}:\n\n" + "\n\n".join(sorted(faults, key=len))


def test_so_does_one_with_the_example_plug_in(folder, tmp_path):
    """In a process of its own, since the grammar is made once."""
    install_example(tmp_path)
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, Path(__file__).parents[1]]))}
    words = [sys.executable, "-m", "grammar.round_trip", str(folder)]
    done = subprocess.run(words, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == ["ComputeSkyline.", "ComputeSkyline.floor", "EmbedSkyline."]


def test_the_describe_command_prints_a_message_that_rebuilds_the_file(chat, folder, tmp_path):
    field = tp.LoadScalarField(folder / "Ann's runs/run 7.vti", array="sea level")
    peaks = tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.07), kinds=["maxima"])
    diagram = tp.EmbedPersistenceDiagram(tp.ComputePersistenceDiagram(field))
    workflow = Workflow([[tp.EmbedScalarField(field, colormap="magma"), tp.EmbedPoints(peaks, radius=0.3)], [diagram]])
    save_workflow(workflow, tmp_path / "flow.json")
    printed = CliRunner().invoke(app, ["describe", str(tmp_path / "flow.json")])
    assert printed.exit_code == 0
    reply = chat.say(printed.stdout)
    assert reply.status == "done", reply.text
    assert from_document(reply.workflow).views == workflow.views


def test_a_replys_commands_rebuild_its_picture(chat):
    first = chat.say("show hills.vti in magma with its peaks at 10%")
    chat.reset()
    assert from_document(chat.say(first.commands).workflow).views == from_document(first.workflow).views
