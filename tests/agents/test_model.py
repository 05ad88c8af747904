"""How a model's turn goes: when it is called, what it may mend, the verifier, and what becomes of its prose."""

import re
from threading import Timer

import pytest
from agents.scripted import BOAST, OBJECTION, Scripted, node, propose
from small_files import hills, write_grid

from topopilot.agents.builtin import Builtin
from topopilot.agents.model import MOST_COMPUTATIONS, ModelOrchestrator
from topopilot.conversation.session import Conversation

PEAKS = "Zeig die Gipfel von hills.vti, vereinfacht um 10%"
FIELD = node("field", "LoadScalarField", path="hills.vti")


@pytest.fixture
def conversation(study):
    return Conversation(Builtin(), study / "out", study, plan_only=True)


def say(conversation, text, *moves, reviews=(), progress=lambda step: None):
    model = Scripted(*moves, reviews=reviews)
    conversation.orchestrator = ModelOrchestrator(model, model)
    return conversation.say(text, progress), model


def points(epsilon=(0.1, "10%"), field=FIELD):
    clean = node("clean", "PersistenceSimplification", "field", words="vereinfacht", epsilon=epsilon)
    found = node(
        "points", "ComputeCriticalPoints", "clean" if epsilon else "field", words="Gipfel", kinds=(["maxima"], "Gipfel")
    )
    return [field, *[clean] * bool(epsilon), found]


def peaks(epsilon=(0.1, "10%"), field=FIELD, **rest):
    return propose(*points(epsilon, field), node("balls", "EmbedPoints", "points"), views=[["balls"]], **rest)


def topics(reply):
    return [question.topic for question in reply.questions]


def test_what_the_grammar_reads_whole_costs_no_call(conversation):
    for words, status in [("show the peaks of hills.vti", "question"), ("yes, 10%", "done"), ("how many?", "reply")]:
        reply, model = say(conversation, words)
        assert (reply.status, model.requests, model.dossiers, reply.tokens) == (status, [], [], None)


def test_one_call_proposes_the_edit_and_the_verifier_sees_the_history_the_code_and_the_rules(conversation):
    conversation.say("show block.vti")
    reply, model = say(conversation, f"{PEAKS}, wie 1999", peaks(unused=["wie 1999"]))
    (request,), (dossier,) = model.requests, model.dossiers
    assert "height" in request[0].parts[0].content, "the file's header comes with the request"
    for part in (
        "show block.vti",
        PEAKS,
        "epsilon=0.1",
        "Guardrail: The user decides",
        "no use of the user's words 'wie",
    ):
        assert part in dossier
    assert [entry.id for entry in reply.workflow.nodes] == ["field", "clean", "points", "balls"]


def test_the_model_is_told_all_its_faults_at_once_and_keeps_its_explanation(conversation):
    faulty = peaks((1.5, "10%"))
    faulty[1]["nodes"] += [node("map", "EmbedScalarField", "field", colormap="nope"), node("x", "Frobnicate")]
    reply, model = say(
        conversation, PEAKS, faulty, peaks(explanation="Bei 10% bleibt das Wesentliche. Es sind 77 Gipfel.")
    )
    (feedback,) = model.heard
    assert all(part in feedback for part in ("clean: epsilon", "map: colormap", "x: There is no operation"))
    assert reply.status == "done" and "Frobnicate" not in reply.text
    assert reply.text.endswith("The model says: Bei 10% bleibt das Wesentliche.")


def test_after_the_verifiers_no_the_model_may_mend_its_plan_and_after_two_the_user_decides(conversation):
    reply, model = say(conversation, PEAKS, peaks(), peaks(), reviews=[OBJECTION] * 2)
    assert "It lacks the valleys." in model.heard[0]
    assert topics(reply) == ["confirm"] and "It lacks the valleys." in reply.text
    assert conversation.transcript.current is None
    assert conversation.say("no").status == "refused"
    assert say(conversation, PEAKS, peaks(), peaks(), reviews=[OBJECTION])[0].status == "done"


def test_prose_after_a_no_or_a_fault_is_dropped(conversation):
    conversation.say("show hills.vti")
    export = propose(files=[{"what": "script", "path": "a.py", "words": "Skript"}])
    reply, model = say(conversation, "Skript nach a.py", export, reviews=[OBJECTION])
    assert topics(reply) == ["confirm"] and BOAST not in reply.text
    assert "It writes the script to" in model.dossiers[0]
    conversation.say("no")
    reply, _ = say(conversation, PEAKS, peaks((1.5, "10%")))
    assert reply.status == "refused" and BOAST not in reply.text


def test_prose_alone_is_marked_as_the_models_and_holds_no_figure_of_its_own(conversation):
    reply, _ = say(conversation, PEAKS, f"{BOAST} It has 77 peaks.")
    assert (reply.status, reply.text) == ("reply", f"Nothing ran. The model says:\n\n{BOAST}")


def test_an_offer_at_the_end_of_an_explanation_opens_no_question(conversation):
    reply, _ = say(conversation, "Was ist ein Baum?", "It follows sublevel sets. Shall I draw one?")
    assert (reply.status, conversation.transcript.pending) == ("reply", None)


def test_a_model_may_decline(conversation):
    reply, _ = say(conversation, "make tea", ("decline", {"reason": "I only do topology."}))
    assert reply.status == "refused" and "I only do topology." in reply.text


def test_missing_values_are_asked_for_by_code_and_the_answers_count_as_origins(conversation):
    reply, _ = say(conversation, "Zeig die Gipfel von hills.vti", peaks(None))
    assert topics(reply) == ["simplify"]
    reply, _ = say(conversation, "ja, vereinfacht um 10%", peaks())
    assert reply.status == "done"
    assert reply.workflow.nodes[1].origins["epsilon"].kind == "answer"


def test_the_model_says_when_a_message_drops_the_open_request(conversation):
    say(conversation, "Zeig die Gipfel von hills.vti", peaks(None))
    other = [
        node("field", "LoadScalarField", path="block.vti"),
        node("map", "EmbedScalarField", "field", words="Lieber"),
    ]
    reply, _ = say(conversation, "Lieber block.vti", propose(*other, views=[["map"]], is_new_request=True))
    assert reply.status == "done", reply.text


@pytest.mark.parametrize(
    ("words", "move"),
    [
        ("Zurück bitte", lambda cited: propose(undo=True, cites={"undo": cited})),
        ("Skript bitte", lambda cited: propose(files=[{"what": "script", "words": cited}])),
        ("Wie viele?", lambda cited: propose(query={"ask": "count"}, about=["points"], cites={"query": cited})),
    ],
)
def test_an_undo_an_export_and_a_question_rest_on_words_too(conversation, words, move):
    conversation.say("show block.vti")
    say(conversation, PEAKS, peaks())
    assert topics(say(conversation, words, move(""))[0]) == ["confirm"]
    conversation.say("no")
    assert say(conversation, words, move(words))[0].status in ("done", "reply")


def trial(epsilon):
    return "compute", {"nodes": points(epsilon), "query": {"ask": "count"}, "about": ["points"]}


def plain(move):
    """A trial's nodes cite nothing."""
    tool, arguments = move
    nodes = [{key: node[key] for key in ("id", "op", "inputs", "params")} for node in arguments["nodes"]]
    return tool, arguments | {"nodes": nodes}


def test_a_model_computes_reads_and_goes_on_and_stop_ends_that(study):
    write_grid(study / "three.vti", height=hills((6, 4, 9), (14, 4, 5), (22, 10, 1)))
    field, counts = node("field", "LoadScalarField", path="three.vti"), []

    def count_at(epsilon):
        return plain(("compute", {"nodes": points(epsilon, field), "query": {"ask": "count"}, "about": ["points"]}))

    def choose(heard):
        counts.extend(int(re.search(r"\d+", answer)[0]) for answer in heard)
        return peaks(0.3, field, unused=["zwei"])

    conversation = Conversation(Builtin(), study / "out", study)
    try:
        words = "Gipfel von three.vti, vereinfacht, bis zwei bleiben"
        reply, _ = say(conversation, words, count_at(0.05), count_at(0.3), choose)
        assert counts == [3, 2]
        assert topics(reply) == ["confirm"] and "assumed epsilon = 0.3" in reply.text
        assert conversation.transcript.current is None

        def stop_at_once(step):
            if step.startswith("Computing for the model"):
                Timer(0, conversation.stop).start()

        reply, model = say(conversation, words, *map(count_at, (0.11, 0.12, 0.13, 0.14)), progress=stop_at_once)
        assert reply.text.startswith("Stopped") and model.moves
    finally:
        conversation.close()


def test_the_rounds_of_computing_are_bounded(conversation):
    trials = [plain(trial(0.01 * (1 + number))) for number in range(MOST_COMPUTATIONS + 1)]
    _, model = say(conversation, PEAKS, *trials)
    assert ["at most" in answer for answer in model.heard] == [False] * MOST_COMPUTATIONS + [True]


@pytest.mark.parametrize("tool", ["inspect_file", "propose", "compute"])
def test_a_file_that_the_user_never_named_is_not_even_opened(conversation, tmp_path_factory, tool):
    private = str(write_grid(tmp_path_factory.mktemp("private") / "pay.vti", salary=hills((1, 1, 1))))
    field = node("field", "LoadScalarField", path=private)
    computing = plain(("compute", {"nodes": points(field=field), "query": {"ask": "count"}, "about": ["points"]}))
    moves = {"inspect_file": (tool, {"path": private}), "propose": peaks(field=field), "compute": computing}
    reply, model = say(conversation, PEAKS, moves[tool])
    assert reply.status == "refused"
    assert model.heard[0].endswith(f"{private} is outside the conversation's folder, and the user hasn't named it.")
    say(conversation, f"Meine Daten sind in {private}", "Noted.")
    _, model = say(conversation, "Was steht darin?", ("inspect_file", {"path": private}))
    assert "salary" in model.heard[0]


def test_a_picture_whose_file_has_gone_does_not_block_the_next_request(conversation, study):
    conversation.say("show block.vti")
    (study / "block.vti").unlink()
    assert say(conversation, PEAKS, peaks())[0].status == "done"
