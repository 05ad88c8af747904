"""Reads a request together with the answers that followed it."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from topopilot.language.data_answers import merge_data
from topopilot.language.plan import Plan
from topopilot.language.request import Understanding, understand
from topopilot.language.standing import Standing
from topopilot.language.syntax.clauses import structure
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Role, Slot, wordless_parameters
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
    if found.understood:
        return found
    again = _understand(thread, plan, standing, folder, asides=False)
    return again if again.saves or again.plan.outline() != plan.outline() else found


def _understand(thread: Sequence[Said], plan: Plan, standing: Standing, folder: Path, asides: bool) -> Understanding:
    first_look = [token for message, _ in thread for token in tokenize(message, folder)]
    named = [token.path for token in first_look if token.path]
    in_use = [step.operation for step in plan.steps]
    in_use += [operation for token in first_look if not token.doubtful for operation in token.named(*Role)]
    request, *answers = (tokenize(message, folder, [*reversed(named), *plan.paths], in_use) for message, _ in thread)
    answers = [_bare_value(*said) or answer for said, answer in zip(thread[1:], answers, strict=True)]
    topics = [asked for _, asked in thread[1:]]
    if any(REST in asked for asked in topics):
        request = possible_part(request)
    for answer, asked in zip(answers, topics, strict=True):
        if _ABOUT_DATA & set(asked):
            merge_data(request, answer, asked)
    found = understand(structure(_as_replacement(request), asides), plan, standing)
    for answer, asked in zip(answers, topics, strict=True):
        if REST not in asked:
            text = structure(answer, asides and not _gives_one_value(answer))
            found = _continued(found, understand(text, found.plan, standing, asked))
    return found


def _gives_one_value(answer: Sequence[Token]) -> bool:
    """As "we used 5% last time" does, though it reads like a story."""
    return sum(bool(token.number) for token in answer) == 1 and not any(token.has(Cue.NOT, Cue.NO) for token in answer)


def _continued(found: Understanding, more: Understanding) -> Understanding:
    saves = [save.follow(more.plan) for save in found.saves] + more.saves
    doubts, leftover = found.doubts + more.doubts, found.leftover + more.leftover
    return Understanding(more.plan, saves, doubts, leftover, found.understood or more.understood)


def _bare_value(message: str, asked: Sequence[str]) -> list[Token]:
    """An answer that is, as it stands, a value for a parameter with no words of its own: "t,y,x"."""
    for topic in asked:
        slots = [Slot(op, topic) for op in catalogue().values() if topic in wordless_parameters(op)]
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
