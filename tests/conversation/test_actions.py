"""What is done with the mouse, and the commands that the history shows for it."""

import pytest

from topopilot.agents.builtin import Builtin
from topopilot.commands.plan import plan_of
from topopilot.conversation.actions import AddStep, RemoveStep, RunDraft, SetPage, ShowLayer, hidden_layers
from topopilot.conversation.edits import Edit
from topopilot.conversation.session import Conversation

PEAKS = "show hills.vti with its maxima, simplified by 4%"


@pytest.fixture
def talk(study):
    return Conversation(Builtin(), study / "out", plan_only=True)


def node(talk, op):
    return next(entry.id for entry in talk.transcript.current.nodes if entry.op == op)


def panes(talk):
    return [
        [[n.operation.name() for n in item.nodes[1:-1]] for item in pane]
        for pane in plan_of(talk.transcript.current).panes
    ]


def test_typing_the_commands_of_the_history_gives_the_same_pictures(talk, study):
    twin = Conversation(Builtin(), study / "out", plan_only=True)
    talk.say("show hills.vti"), twin.say("show hills.vti")
    field, maxima = node(talk, "LoadScalarField"), {"kinds": ["maxima"]}
    for action in (
        lambda: AddStep(node=field, operation="ComputeCriticalPoints", values=maxima, preparation={"epsilon": "10%"}),
        lambda: Edit(node=node(talk, "PersistenceSimplification"), values={"epsilon": 0.04}, by="slider"),
        lambda: Edit(node=node(talk, "EmbedScalarField"), values={"colormap": "magma", "range": ["0", "0.5"]}),
        lambda: Edit(node=node(talk, "EmbedScalarField"), values={"range": None}),
        lambda: AddStep(node=field, operation="ComputePersistenceDiagram"),
        lambda: AddStep(node=field, operation="Smooth", values={"sigma": "1"}),
        lambda: SetPage(pane=0, values={"title": "Hills", "axes": False}),
        lambda: SetPage(values={"size_mm": ["120", None], "dpi": "600"}),
        lambda: SetPage(values={"size_mm": ["120", "60"], "dpi": None}),
        lambda: RemoveStep(node=node(talk, "EmbedPoints")),
        lambda: ShowLayer(number=0),
        lambda: RemoveStep(node=node(talk, "Smooth")),
        lambda: RemoveStep(node=node(talk, "PersistenceSimplification")),
    ):
        assert talk.edit(action()).status == "done"
        said = talk.transcript.exchanges[-1].said
        assert twin.say(said).status == "done" and "Start over" not in said, said
        assert plan_of(twin.transcript.current).outline() == plan_of(talk.transcript.current).outline(), said
    assert panes(talk) == [[[], ["ComputeCriticalPoints"]], [["ComputePersistenceDiagram"]]]
    assert talk.transcript.current.figure.given == {"size_mm": (120, 60)}


def test_an_edit_of_one_of_two_panes_is_worded_for_that_one(talk, study):
    twin = Conversation(Builtin(), study / "out", plan_only=True)
    for one in (talk, twin):
        one.say("show the maxima of hills.vti at 4% and at 10% side by side")
    talk.edit(Edit(node=talk.transcript.current.views[1][-1], values={"radius": 2}))
    assert talk.transcript.exchanges[-1].said == "Use radius 2 for pane 2."
    twin.say(talk.transcript.exchanges[-1].said)
    assert [entry.params["radius"] for entry in twin.transcript.current.nodes if entry.op == "EmbedPoints"] == [None, 2]


def test_a_step_that_the_others_cannot_follow_gets_a_pane_of_its_own(talk):
    talk.say(PEAKS)
    talk.edit(AddStep(node=node(talk, "LoadScalarField"), operation="ComputeGradient"))
    assert panes(talk) == [[[], ["PersistenceSimplification", "ComputeCriticalPoints"]], [["ComputeGradient"]]]


def test_a_removed_result_takes_its_layer_and_can_come_back(talk):
    before = talk.say(PEAKS).workflow
    talk.edit(RemoveStep(node=node(talk, "ComputeCriticalPoints")))
    assert panes(talk) == [[[]]] and len(hidden_layers(talk.transcript)) == 1
    talk.edit(ShowLayer(number=0))
    assert plan_of(talk.transcript.current).outline() == plan_of(before).outline()
    assert not hidden_layers(talk.transcript)


@pytest.mark.parametrize(
    ("action", "named"),
    [
        (AddStep(node="field", operation="Smooth"), "How widely"),
        (AddStep(node="field", operation="Smooth", values={"sigma": "wide"}), "igma"),
        (AddStep(node="field", operation="ComputeVorticity"), "vector field"),
        (AddStep(node="nothing", operation="Normalize"), "nothing"),
        (RemoveStep(node="field"), "nothing to show"),
        (ShowLayer(number=0), "hidden"),
        (SetPage(pane=3, values={"axes": False}), "no pane 4"),
        (SetPage(values={"dpi": "5"}), "dpi"),
        (RunDraft(values={"field": {}}), "No draft"),
    ],
)
def test_a_refused_action_names_its_cause_and_changes_nothing(talk, action, named):
    before = talk.say(PEAKS).workflow
    if getattr(action, "node", "") == "field":
        action = action.model_copy(update={"node": node(talk, "LoadScalarField")})
    reply = talk.edit(action)
    assert reply.status == "refused" and named in reply.text
    assert talk.transcript.current == before


def test_a_draft_runs_with_its_edited_values_and_still_writes_its_file(talk, study):
    assert talk.say(f"{PEAKS} frobnicated nicely and export them to peaks.csv").status == "question"
    draft = {entry.op: entry.id for entry in talk.transcript.pending.run.workflow.nodes}
    assert talk.edit(RunDraft(values={draft["PersistenceSimplification"]: {"epsilon": "7"}})).status == "refused"
    reply = talk.edit(RunDraft(values={draft["PersistenceSimplification"]: {"epsilon": "0.2"}}))
    entries = {entry.op: entry for entry in reply.workflow.nodes}
    assert entries["PersistenceSimplification"].params["epsilon"] == 0.2
    assert entries["ComputeCriticalPoints"].origins["kinds"].words == "maxima"
    assert talk.transcript.exchanges[-1].said == "Yes, but use epsilon 0.2."
