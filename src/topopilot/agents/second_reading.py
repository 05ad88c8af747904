"""The parser reads every message too. An origin proves that a value was said, and not that it was meant so."""

import json
from collections.abc import Hashable

from topopilot.agents.builtin import Builtin
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.session import Words
from topopilot.conversation.transcript import Run
from topopilot.errors import BadInput
from topopilot.language.plan import plan_of
from topopilot.language.request import Refusal
from topopilot.language.sources import Open
from topopilot.language.thread import understand_thread
from topopilot.language.tokens import tokenize
from topopilot.workflow.parameters import Question
from topopilot.workflow.registry import operation_named


def _parsers_answer(gate: Gate) -> Verdict | Words:
    try:
        return Builtin().respond(Gate(gate.transcript, gate.messages, gate.folder, gate.out))
    except BadInput as error:
        return Words("refused", str(error))


def _still_open(gate: Gate, answer: Verdict | Words) -> list[Question]:
    """Each topic is asked once only, or a message that the parser misreads would be asked about for ever."""
    asked = {topic for message in gate.messages for topic in message.answering}
    questions = answer.questions if isinstance(answer, Verdict) and not answer.run else []
    return [question for question in questions if question.topic not in asked]


def open_questions(gate: Gate) -> list[Question]:
    """What the parser finds missing from the request."""
    return _still_open(gate, _parsers_answer(gate))


def cross_checked(gate: Gate, verdict: Verdict) -> Verdict:
    """A model's run goes ahead unasked only if the parser comes to the same one."""
    assert verdict.run
    answer = _parsers_answer(gate)
    if questions := _still_open(gate, answer):
        return Verdict(questions)
    if isinstance(answer, Words) or not answer.run:
        doubts = ["This is the model's reading of your words, and I couldn't confirm it by my own"]
    elif _effect(answer.run) != _effect(verdict.run):
        doubts = ["The model and I read your words differently, so please check its plan"]
    else:
        doubts = [] if _only_unknown_words(gate) else list(answer.doubts)
    return Verdict.on(verdict.run, [*verdict.doubts, *doubts], verdict.file_doubts)


def _only_unknown_words(gate: Gate) -> bool:
    """Whether the parser's one worry is words that it doesn't know. Those are what a model is for.

    An unused number, negation or catalogue word, or a second possible reading, is still put to the user.
    """
    plan = plan_of(gate.transcript.current, gate.transcript.automatic)
    thread = [(message.text, message.answering) for message in gate.messages]
    try:
        found = understand_thread(thread, plan, gate.standing, gate.folder)
    except (Refusal, Open):
        return False
    tokens = [token for text, _ in thread for token in tokenize(text, gate.folder, found.plan.paths)]
    unknown = {token.text for token in tokens if token.is_unknown}
    return bool(found.leftover) and not found.doubts and set(found.leftover) <= unknown


def _effect(run: Run) -> object:
    """Equal for runs that show and write the same, whatever their steps are called."""
    keys: dict[str, Hashable] = {"": None}
    for entry in run.workflow.nodes:
        meanings = operation_named(entry.op).Parameters.meanings()
        unordered = {name for name, meaning in meanings.items() if meaning.form in ("choices", "numbers")}
        values = {name: sorted(v) if name in unordered and v else v for name, v in entry.params.items()}
        keys[entry.id] = entry.op, json.dumps(values, sort_keys=True), tuple(keys[name] for name in entry.inputs)
    panes = [{keys[name] for name in view} for view in run.workflow.views]
    return panes, run.workflow.step, run.undoes, {(save.what, save.path, keys[save.node]) for save in run.saves}
