"""Reads a request together with the answers that followed it."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from topopilot.language.plan import Plan
from topopilot.language.request import Refusal, Understanding, understand
from topopilot.language.standing import Standing
from topopilot.language.syntax.clauses import structure
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Role, Slot
from topopilot.language.words.files import try_open
from topopilot.language.words.token import Token
from topopilot.language.words.tokenizing import tokenize
from topopilot.workflow.registry import catalogue

REST = "rest"
"""The topic of the offer to do what is possible of a request."""
_ABOUT_DATA = {"path", "field_kind", "arrays", "expression"}

Said = tuple[str, Sequence[str]]
"""A message, and the topics that it answers."""


def understand_thread(thread: Sequence[Said], plan: Plan, standing: Standing, folder: Path) -> Understanding:
    """A message whose every part looked like an aside is read again as a request."""
    found = _understand(thread, plan, standing, folder, asides=True)
    return found if found.understood else _understand(thread, plan, standing, folder, asides=False)


def _understand(thread: Sequence[Said], plan: Plan, standing: Standing, folder: Path, asides: bool) -> Understanding:
    named = [token.path for message, _ in thread for token in tokenize(message, folder) if token.path]
    in_use = [step.operation for item in plan.items for step in item.steps]
    in_use += [op for message, _ in thread for token in tokenize(message, folder) for op in token.named(*Role)]
    request, *answers = (tokenize(message, folder, [*reversed(named), *plan.paths], in_use) for message, _ in thread)
    answers = [_bare_value(*said) or answer for said, answer in zip(thread[1:], answers, strict=True)]
    topics = [asked for _, asked in thread[1:]]
    if any(REST in asked for asked in topics):
        request = possible_part(request)
    for answer, asked in zip(answers, topics, strict=True):
        if "arrays" in asked:
            _check_array_exists(request, answer)
        if _ABOUT_DATA & set(asked):
            _merge_data(request, answer, asked)
    found = understand(structure(_as_replacement(request), asides), plan, standing)
    for answer, asked in zip(answers, topics, strict=True):
        if REST not in asked:
            gives_value = sum(bool(token.number) for token in answer) == 1 and not any(
                token.has(Cue.NOT, Cue.NO) for token in answer
            )
            more = understand(structure(answer, asides and not gives_value), found.plan, standing, asked)
            saves = [save.follow(more.plan) for save in found.saves] + more.saves
            found = Understanding(
                more.plan,
                saves,
                found.doubts + more.doubts,
                found.leftover + more.leftover,
                found.understood or more.understood,
            )
    return found


def _bare_value(message: str, asked: Sequence[str]) -> list[Token]:
    """An answer that is, as it stands, a value for a parameter with no words of its own: "t,y,x"."""
    for topic in asked:
        slots = [
            Slot(op, topic)
            for op in catalogue().values()
            if topic in op.Parameters.model_fields.keys() - op.Parameters.meanings().keys()
        ]
        with suppress(ValidationError):
            if values := {slot: slot.operation.Parameters.standard(topic, message.strip()) for slot in slots}:
                return [Token(message, 0, len(message), values=values)]
    return []


def possible_part(tokens: Sequence[Token]) -> list[Token]:
    """The message without the phrases that ask for what can't be done."""
    text = structure([replace(token) for token in tokens])
    spoiled = {token.phrase for token in text if token.senses.beyond and not token.negated}
    gone = {token.start for token in text.tokens if token.phrase in spoiled}
    return [token for token in tokens if token.start not in gone]


def _as_replacement(tokens: list[Token]) -> list[Token]:
    """ "Go back to viridis" names what it wants, so it is no undo."""
    for token, after in itertools.pairwise(tokens):
        if token.has(Cue.UNDO) and after.has(Cue.TO):
            token.senses = Senses({Cue.INSTEAD})
    return tokens


def _check_array_exists(request: Sequence[Token], answer: Sequence[Token]) -> None:
    """An array that was asked for, and named again when the file's own were offered, isn't there."""
    words = {token.word for token in request}
    if (
        answer
        and not any(token.array or token.named(Role.LOADER) for token in answer)
        and answer[0].word in words
        and (answer[0].is_filler or answer[0].named(Role.DERIVATION))
    ):
        raise Refusal(f"The file holds no array {answer[0].text!r}, so I ran nothing.")


def _merge_data(request: list[Token], answer: list[Token], asked: Sequence[str]) -> None:
    """Moves what an answer says about the data into the request, as if it had stood there."""
    paths = [token for token in answer if token.names_file] if "path" in asked else []
    for path in paths:
        broken = [
            token
            for token in request
            if token.path and not try_open(token.path) and token.path.endswith(("vti", Path(path.path).suffix or "/"))
        ]
        broken = broken or [token for token in request if token.path and not try_open(token.path)]
        if broken:
            request[request.index(broken[0])] = path
        else:
            request += [Token(path.message, path.start, path.start, Senses({Cue.OF})), path]
            request[:] = [token for token in request if not token.has(Cue.STOP) or token not in request[-3:]]
    said = [
        token for token in answer if token.array or token.named(Role.LOADER, Role.DERIVATION) or token.has(Cue.AXIS)
    ]
    ruled_out = {token.start for token in structure([replace(token) for token in answer]).tokens if token.negated}
    kept = [token for token in said if token.start not in ruled_out]
    arrays, kinds = [token for token in kept if token.array], [token for token in kept if token.named(Role.LOADER)]
    if len({tuple(token.named(Role.LOADER)) for token in kinds}) > 1 and not set.intersection(
        *(set(token.named(Role.LOADER)) for token in kinds)
    ):
        kept = [token for token in kept if token not in kinds]
    holders = [
        token
        for token in request
        if token.path and (source := try_open(token.path)) and all(source.header.find(a.array) for a in arrays)
    ]
    if arrays:
        request[:] = [token for token in request if not token.array or not _is_superseded(token, holders)]
    formulas = [slot for token in kept for slot in token.values]
    request[:] = [token for token in request if not any(slot.operation in token.senses.operations for slot in formulas)]
    position = request.index(holders[0]) + 1 if holders else len(request)
    request[position:position] = [token for token in kept if not token.has(Cue.AXIS)]
    request += [token for token in kept if token.has(Cue.AXIS)]
    answer[:] = [
        token
        for token in answer
        if (token not in (*paths, *said) and not token.has(Cue.FIELD, Cue.COMPONENT, Cue.NOT))
        or (token.has(Cue.NOT) and not ruled_out & {t.start for t in said})
    ]


def _is_superseded(array: Token, holders: Sequence[Token]) -> bool:
    """Arrays that the request named for this file led to the question, so the answer's take their place."""
    source = try_open(holders[0].path) if holders else None
    return not source or bool(source.header.find(array.array)) or array.quoted
