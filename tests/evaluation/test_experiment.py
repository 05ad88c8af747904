"""Scoring, the simulated users, the record and the command."""

import json
import sys

import pytest
from agents.scripted import Scripted, node, propose
from agents.wire import READ, WRITTEN, Fails, Fills, Says, Wire
from scipy.stats import binomtest

from topopilot.agents.builtin import Builtin
from topopilot.apps.cli import main
from topopilot.conversation.session import Conversation
from topopilot.evaluation.cases import Case, parse_chain
from topopilot.evaluation.control import ControlConversation
from topopilot.evaluation.matching import written
from topopilot.evaluation.summary import interval
from topopilot.evaluation.trial import Failure, play

FIELD = "LoadScalarField(path='hills.vti', array='height')"
PEAKS = f"{FIELD} | PersistenceSimplification(epsilon=0.1) | ComputeCriticalPoints(kinds=['maxima']) | EmbedPoints()"
HEATMAP = f"{FIELD} | EmbedScalarField()"
SUITE = f"""
[[case]]
id = "heatmap"
group = "fields"
turn = [{{ say = "show hills.vti", views = [["{HEATMAP}"]] }}]

[[case]]
id = "peaks"
group = "points"
answers = {{ simplify = "yes, 10%" }}
turn = [{{ say = "show the peaks of hills.vti", views = [["{PEAKS}"]], must_ask = ["simplify"] }}]
"""


@pytest.mark.parametrize(
    ("turn", "outcome", "failure"),
    [
        ({"say": "peaks of hills.vti", "views": [[PEAKS]], "must_ask": ["simplify"]}, "right", None),
        ({"say": "show hills.vti", "views": [[PEAKS]], "or_views": [[HEATMAP]]}, "right", None),
        ({"say": "simplify eddy.vti as a vector field by 5%", "refusal": True}, "right", None),
        ({"say": "show hills.vti", "views": [[HEATMAP]], "must_ask": ["arrays"]}, "wrong", Failure.CLARIFICATION),
        ({"say": "show hills.vti", "refusal": True}, "wrong", Failure.CAPABILITIES),
        ({"say": "show hills.vti in magma", "views": [[HEATMAP]]}, "wrong", Failure.VALUE),
        ({"say": "show hills.vti", "views": [[PEAKS]]}, "wrong", Failure.GOAL),
        ({"say": "show hills.vti frobnicated", "views": [[PEAKS]]}, "stopped", Failure.GOAL),
        ({"say": "show air.vti", "views": [[HEATMAP]]}, "stopped", Failure.CLARIFICATION),
    ],
)
def test_outcomes_and_failure_modes(study, turn, outcome, failure):
    case = Case(id="one", answers={"simplify": "yes, 10%"}, turn=[turn])
    result = play(Conversation(Builtin(), study / "out", study, plan_only=True), case)
    assert (result.outcome, result.failure) == (outcome, failure), result.seen


def test_workflows_compare_by_meaning():
    def same(ours, theirs):
        return written([[parse_chain(ours)]]) == written([[parse_chain(theirs)]])

    assert same("EmbedPoints(radius=1, colors={'all': 'red'})", "EmbedPoints(colors={'all': '#ff0000'}, radius=1.0)")
    assert same("ComputeIsocontours(values=[1, 2], count=None)", "ComputeIsocontours(values=[2.0, 1.0])")
    assert same("LoadScalarField(path='/a/b.vti')", "LoadScalarField(path='b.vti')")
    assert not same("LoadVectorField(arrays=['u', 'v'])", "LoadVectorField(arrays=['v', 'u'])")
    assert not same("PersistenceSimplification(epsilon=0.1)", "PersistenceSimplification(epsilon=0.1, relative=False)")


@pytest.mark.parametrize(("count", "size"), [(0, 10), (3, 10), (50, 50), (991, 1000)])
def test_intervals_agree_with_scipy(count, size):
    assert interval(count / size, size) == pytest.approx(binomtest(count, size).proportion_ci(method="wilson"))


def test_the_control_runs_an_invented_value_and_computes_nothing(study):
    nodes = node("field", "LoadScalarField", path="hills.vti"), node("map", "EmbedScalarField", "field", colormap="jet")
    model = Scripted(propose(*nodes, views=[["map"]]))
    reply = ControlConversation(model, study / "out", study).say("show hills.vti")
    assert (reply.status, model.dossiers) == ("done", [])
    assert not (study / "out").exists()


@pytest.fixture
def evaluate(study, monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["topopilot", "evaluate", "suite.toml", "--folder", ".", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    (study / "suite.toml").write_text(SUITE)
    return run


def test_the_report_and_the_exit_status(evaluate, study):
    status, out, _ = evaluate("--trials", "2")
    assert (status, out.splitlines()[-1]) == (0, "4 of 4 right (0 after a confirmation), 0 stopped, 0 wrong")
    (study / "suite.toml").write_text(SUITE.replace('"yes, 10%"', '"yes, 20%"'))
    status, out, _ = evaluate("--json")
    found = json.loads(out)
    assert (status, found["groups"]["points"]["wrong"]["count"], found["total"]["mean"]["turns"]) == (1, 1, 1.5)
    assert found["failure_modes"]["F3 value"] == {"stopped": 0, "wrong": 1}


def test_an_outage_is_not_scored_and_the_experiment_resumes(evaluate, study):
    (study / "suite.toml").write_text(SUITE.replace('say = "', 'say = "Na schön, '))  # Or no model is called.
    with Wire() as wire:
        options = ["--model", "compatible:m", "--base-url", f"{wire.address}/v1", "--results", "log.jsonl", "--json"]
        wire.replies = [Says(text="No idea."), Fails(503)]
        status, _, error = evaluate(*options)
        assert (status, "resume" in error) == (2, True)
        with (study / "log.jsonl").open("a") as log:
            log.write('{"case": "pea')
        wire.replies, wire.bodies = [Says(text="No idea.")], []
        total = json.loads(evaluate(*options)[1])["total"]
    assert (total["stopped"]["count"], len(wire.bodies)) == (2, 1)
    assert (total["mean"]["input_tokens"], total["mean"]["output_tokens"]) == (READ, WRITTEN)


@pytest.mark.parametrize("name", ["log.jsonl", "suite.toml"])
def test_a_file_that_is_not_this_experiments_record_is_left_alone(evaluate, study, name):
    evaluate("--results", "log.jsonl", "--only", "peaks")
    before = (study / name).read_bytes()
    assert evaluate("--results", name)[0] == 2
    assert (study / name).read_bytes() == before


def test_the_tester_agent_sees_topics_and_never_the_answers(evaluate):
    with Wire() as wire:
        wire.replies = [Fills({"simplify": True})]
        status, out, _ = evaluate("--tester", "compatible:m", "--base-url", f"{wire.address}/v1")
    (request,) = wire.bodies
    assert (status, "2 of 2 right" in out) == (0, True)
    assert "whether to simplify" in json.dumps(request)
    assert "yes, 10%" not in json.dumps(request)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "case: Field required"),
        ("[[case", "isn't TOML"),
        (SUITE.replace("views", "veiws"), "case 1 turn 1 veiws"),
        (SUITE.replace("EmbedScalarField()", "__import__('os').getcwd()"), "isn't a chain"),
        (SUITE.replace('"heatmap"', '"peaks"'), "two cases have the id 'peaks'"),
    ],
)
def test_a_faulty_suite_is_refused(evaluate, study, text, words):
    (study / "suite.toml").write_text(text)
    status, _, error = evaluate()
    assert (status, words in error, "suite.toml" in error) == (2, True, True), error
