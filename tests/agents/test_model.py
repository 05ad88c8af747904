"""How a model's turn ends: the verifier, the second reading, and what becomes of its prose."""

import pytest
from agents.scripted import BOAST, Call, Scripted, show, step
from small_files import hills, write_grid

from topopilot.agents.builtin import Builtin
from topopilot.agents.model import MOST_REJECTIONS, ModelOrchestrator
from topopilot.conversation.session import Conversation

NO = {"matches_request": {"reason": "It lacks the valleys.", "answer": False}}
PEAKS = "show the peaks of hills.vti, simplified by 10%"


@pytest.fixture
def conversation(study):
    return Conversation(Builtin(), study / "out", study, plan_only=True)


def say(conversation, text, *moves, reviews=()):
    model = Scripted(*moves, reviews=reviews)
    conversation.orchestrator = ModelOrchestrator(model, model)
    return conversation.say(text), model


def load(path="hills.vti"):
    return step("LoadScalarField", path=path, quotes={"path": path})


def peaks(field):
    return step("EmbedPoints", step("ComputeCriticalPoints", field, kinds=["maxima"], quotes={"kinds": "peaks"}))


def simplified(field, epsilon=0.1, words="10%"):
    return step("PersistenceSimplification", field, epsilon=epsilon, quotes={"epsilon": words})


def export(**file):
    return Call("export", {"files": [file]})


def test_the_verifier_sees_the_history_the_code_and_each_operations_rules(conversation):
    conversation.say("show hills.vti")
    reply, model = say(conversation, PEAKS, show([peaks(simplified("field"))]))
    (dossier,) = model.dossiers
    for part in ("show hills.vti", PEAKS, "epsilon=0.1", "relative (default true)", "Guardrail: The user decides"):
        assert part in dossier
    assert reply.workflow


def test_a_no_goes_back_to_the_model_which_may_mend_it(conversation):
    plans = [show([peaks(simplified(load()))]) for _ in range(2)]
    reply, model = say(conversation, PEAKS, *plans, reviews=[NO])
    assert reply.status == "done"
    assert any("It lacks the valleys." in feedback for feedback in model.heard)


def test_a_models_query_is_checked_against_the_parsers(conversation):
    conversation.say(PEAKS)

    def ask(**query):
        call = Call("query", {"steps": ["critical_points"], "query": {"ask": "count", **query}})
        return say(conversation, "how many peaks are above 0.7?", call)[0]

    above = [{"column": "value", "test": ">", "value": 0.7}]
    assert ask(kinds=["maxima"], where=above).asked.query.where[0].value == 0.7
    assert "read your words differently" in ask(kinds=["maxima"]).text
    assert "leaves out the minima" in ask(kinds=["minima"]).text


def test_the_verifiers_noes_are_bounded(conversation):
    plans = [show([peaks(simplified(load()))]) for _ in range(9)]
    reply, model = say(conversation, PEAKS, *plans, reviews=[NO] * 9)
    assert (reply.status, len(model.dossiers)) == ("refused", MOST_REJECTIONS)
    assert "It lacks the valleys." in reply.text
    assert conversation.transcript.current is None


def test_the_verifier_guards_exports_and_prose_is_dropped_after_its_no(conversation):
    conversation.say(PEAKS)
    reply, model = say(conversation, "save the script as a.py", export(what="script", path="a.py"), reviews=[NO])
    assert reply.status == "refused"
    assert BOAST not in reply.text
    assert "It writes the script to" in model.dossiers[0]


def test_prose_alone_is_marked_as_the_models_and_as_having_run_nothing(conversation):
    reply, _ = say(conversation, PEAKS, BOAST)
    assert reply.status == "reply"
    assert reply.text.startswith("Nothing ran. The model says")


def test_an_offer_at_the_end_of_an_explanation_opens_no_question(conversation):
    reply, _ = say(conversation, "what is a merge tree?", "It follows sublevel sets. Shall I draw one?")
    assert (reply.status, conversation.transcript.pending) == ("reply", None)


def test_a_model_may_decline(conversation):
    reply, _ = say(conversation, "make tea", Call("decline", {"reason": "I only do topology."}))
    assert reply.status == "refused"
    assert "I only do topology." in reply.text


def test_missing_values_are_asked_for_by_code_and_the_answers_count_as_origins(conversation):
    reply, _ = say(conversation, "show the peaks of hills.vti", "Would you like it smoothed?")
    assert [question.topic for question in reply.questions] == ["simplify"]
    reply, _ = say(conversation, "yes, 10%", show([peaks(simplified(load()))]))
    assert reply.status == "done"
    assert reply.workflow.nodes[1].origins["epsilon"].kind == "answer"


def test_an_invented_step_does_not_replace_the_question_whether_to_take_it(conversation):
    reply, model = say(conversation, "show the peaks of hills.vti", show([peaks(simplified(load()))]))
    assert [question.topic for question in reply.questions] == ["simplify"]
    assert any("No quoted words of the user's give epsilon" in feedback for feedback in model.heard)


def test_a_follow_up_builds_on_the_steps_of_the_current_picture(conversation):
    conversation.say(PEAKS)
    points = step("ComputeCriticalPoints", simplified("field", 0.2, "20%"), kinds=["maxima"])
    reply, _ = say(conversation, "make the threshold 20%", show([step("EmbedPoints", points)]))
    assert reply.status == "done"
    assert reply.workflow.nodes[2].origins["kinds"].kept


@pytest.mark.parametrize(
    ("text", "move"),
    [
        ("save the script as a.py", export(what="workflow")),
        ("save the peaks as a.csv", export(what="data", step="field", suffix=".vti")),
        ("save the script", Call("undo")),
        ("go back", show(["field_picture"], files=[{"what": "script"}])),
        ("what is a merge tree?", Call("undo")),
        ("show days/", show([step("EmbedScalarField", load("days/"))], step=2)),
        ("show hills.vti with its frobnicators", show([step("EmbedScalarField", load())])),
    ],
)
def test_what_the_parser_reads_otherwise_or_cannot_read_needs_the_users_yes(conversation, text, move):
    conversation.say("show block.vti")
    conversation.say("show hills.vti with its peaks, simplified by 10%")
    shown = list(conversation.transcript.shown)
    reply, _ = say(conversation, text, move)
    assert [question.topic for question in reply.questions] == ["confirm"], reply.text
    assert conversation.transcript.shown == shown
    assert conversation.say("yes").workflow == reply.workflow


@pytest.mark.parametrize(
    ("text", "move"), [("go back", Call("undo")), ("save the script as a.py", export(what="script", path="a.py"))]
)
def test_an_undo_or_export_that_both_read_alike_runs_at_once(conversation, text, move):
    conversation.say("show block.vti")
    conversation.say(PEAKS)
    assert say(conversation, text, move)[0].status == "done"


def test_a_plan_does_not_say_that_the_user_agreed_before_they_have(conversation):
    reply, _ = say(conversation, "show hills.vti", show([step("EmbedScalarField", load(), colormap="jet")]))
    assert "You didn't give colormap = jet" in reply.text and "you answered" not in reply.text


@pytest.mark.parametrize("tool", ["inspect_file", "LoadScalarField"])
def test_a_file_that_the_user_never_named_is_not_even_opened(conversation, tmp_path_factory, tool):
    private = str(write_grid(tmp_path_factory.mktemp("private") / "pay.vti", salary=hills((1, 1, 1))))
    reply, model = say(conversation, "show hills.vti", step(tool, path=private))
    assert reply.status == "refused"
    assert model.heard == [f"{private} is outside the conversation's folder, and the user hasn't named it."]
    say(conversation, f"my data is in {private}", "Noted.")
    _, model = say(conversation, "what is in it?", step("inspect_file", path=private))
    assert "salary" in model.heard[0]


def test_a_picture_whose_file_has_gone_does_not_block_the_next_request(conversation, study):
    conversation.say("show block.vti")
    (study / "block.vti").unlink()
    reply, _ = say(conversation, PEAKS, show([peaks(simplified(load()))]))
    assert reply.workflow
