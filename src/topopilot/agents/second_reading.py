"""The parser reads every message too. An origin proves that a value was said, and not that it was meant so."""

import json
from collections.abc import Hashable

from topopilot.agents.builtin import Builtin
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.session import Words
from topopilot.conversation.transcript import Run
from topopilot.errors import BadInput
from topopilot.workflow.registry import operation_named


def _parsers_answer(gate: Gate) -> Verdict | Words:
    try:
        return Builtin().respond(Gate(gate.transcript, gate.messages, gate.folder, gate.out))
    except BadInput as error:
        return Words("refused", str(error))


def is_aside(gate: Gate) -> bool:
    """Whether the user only wants something explained, so that their next message answers nothing."""
    answer = _parsers_answer(gate)
    return isinstance(answer, Words) and answer.status == "reply"


def cross_checked(gate: Gate, verdict: Verdict) -> Verdict:
    """A model's run goes ahead unasked only if the parser, in no doubt, comes to the same one.

    The parser's questions come before the model's, which may rest on a step that nobody asked for. Each topic is
    asked once only, or a message that the parser misreads would be asked about for ever.
    """
    answer = _parsers_answer(gate)
    if isinstance(answer, Verdict) and not answer.run:
        asked = {topic for message in gate.messages for topic in message.answering}
        if questions := [question for question in answer.questions if question.topic not in asked]:
            return Verdict(questions, advice=answer.advice)
    if not verdict.run:
        return verdict
    if isinstance(answer, Words) or not answer.run:
        doubts = ["This is the model's reading of your words, and I have none of my own to check it by"]
    elif _effect(answer.run) != _effect(verdict.run):
        doubts = ["The model and I read your words differently, so please check its plan"]
    else:
        doubts = list(answer.doubts)
    return Verdict.on(verdict.run, [*verdict.doubts, *doubts], verdict.file_doubts)


def _effect(run: Run) -> object:
    """Equal for runs that show and write the same, whatever their steps are called."""
    keys: dict[str, Hashable] = {"": None}
    for entry in run.workflow.nodes:
        meanings = operation_named(entry.op).Parameters.meanings()
        unordered = {name for name, meaning in meanings.items() if meaning.form in ("choices", "numbers")}
        values = {name: sorted(v) if name in unordered and v else v for name, v in entry.params.items()}
        keys[entry.id] = entry.op, json.dumps(values, sort_keys=True), tuple(keys[name] for name in entry.inputs)
    panes = [{keys[name] for name in view} for view in run.workflow.views]
    saves = {(save.what, save.path, keys[save.node], str(save.options)) for save in run.saves}
    asked = run.asked and (run.asked.query, {keys[name] for name in run.asked.nodes})
    return panes, run.workflow.step, run.undoes, saves, asked
