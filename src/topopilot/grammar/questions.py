"""The grammar's actions that make questions: Ask and Explain."""

from dataclasses import replace
from typing import Any

from topopilot.commands import conditions
from topopilot.commands.roles import Role
from topopilot.commands.types import (
    Ask,
    Explain,
    Ranking,
    Setting,
    Term,
    Thing,
)
from topopilot.data.rows import sorts_of
from topopilot.grammar.actions import action, every, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.numbers import Number
from topopilot.grammar.things import phrase_of
from topopilot.grammar.vocabulary import Tagged
from topopilot.workflow.threshold import Thresholding


def _subject(atoms: Atoms, words: str) -> Thing | None:
    phrase = phrase_of(atoms, words)
    if not phrase or len(phrase.things) > 1 or phrase.variants or phrase.things[0].place == "new":
        return None
    thing = phrase.things[0]
    return replace(thing, pointer=thing.pointer or "them") if not thing.results else thing


def _asking(ask: Any, atoms: Atoms, words: str, **more: Any) -> Atoms | None:
    thing = _subject(tuple(atom for atom in atoms if atom != "all"), words)
    names_field = (
        thing and not thing.results and not thing.rows and (thing.pointer == "field" or thing.having(Role.DERIVATION))
    )
    return (Ask(ask, thing, words=words, **more),) if thing and not names_field else None


@action
def count(atoms: Atoms, words: str) -> Atoms | None:
    return None if any(one.ranking for one in every(Setting, atoms)) else _asking("count", atoms, words)


@action
def count_over_time(atoms: Atoms, words: str) -> Atoms | None:
    return _asking("count_over_time", atoms, words)


@action
def list_(atoms: Atoms, words: str) -> Atoms | None:
    by_size = (conditions.ranking(Ranking("size", False), words),) if "size" in atoms else ()
    return _asking("list", (*atoms, *by_size), words)


@action
def those_that(atoms: Atoms, words: str) -> Atoms | None:
    """As in "which maxima are on the boundary"."""
    return _asking("list", atoms, words) if any(one.bounds for one in every(Setting, atoms)) else None


@action
def summary(atoms: Atoms, words: str) -> Atoms | None:
    """Of a field's values, unless a result is named."""
    phrase = phrase_of(("field", *atoms), words)
    if not phrase or phrase.things[1:] or phrase.variants:
        return None
    return (Ask("summary", phrase.things[0], words=words),)


@action
def list_of(atoms: Atoms, words: str) -> Atoms | None:
    """Unlike "what is the Euler characteristic", "what is the Euler characteristic of a.tif" asks for a figure."""
    found = _asking("list", atoms, words)
    if (
        found
        and "singular" not in atoms
        and any("regions" in sorts_of(term.operations[0].gives) for term in found[0].thing.results)
    ):
        return None  # "What are the Morse-Smale cells of a.vti" is answered by a picture.
    return found if found and found[0].thing.results and (found[0].thing.data or every(Setting, atoms)) else None


@action
def ranked_list(atoms: Atoms, words: str) -> Atoms | None:
    """Unlike "where are the peaks", "where is the highest peak" is a question."""
    if orders := every(Ranking, atoms):
        column = tagged("column", atoms) or [orders[0].by]
        atoms = (
            *(a for a in atoms if not isinstance(a, Ranking)),
            conditions.ranking(orders[0]._replace(by=column[0]), words),
        )
    if not any(one.ranking for one in every(Setting, atoms)):
        return None
    is_one = " is " in f" {words} " or " has " in words
    return _asking("list", (*atoms, *["singular"] * is_one), words)


@action
def nearest(atoms: Atoms, words: str) -> Atoms | None:
    return _asking("nearest", atoms, words, place=tagged("point", atoms)[-1])


@action
def parent(atoms: Atoms, words: str) -> Atoms | None:
    thing, numbers = Thing(pointer="them", rows="nodes", words=words), every(Number, atoms)
    where: dict[str, Any] = {"vertex": int(numbers[0].value)} if numbers else {"place": tagged("point", atoms)[0]}
    return (Ask("parent", thing, words=words, **where),)


@action
def advice(atoms: Atoms, words: str) -> Atoms | None:
    slot = atoms[0].slots[0]
    if issubclass(slot.operation, Thresholding) and (thing := _subject(atoms[1:], words)):
        return (Ask("thresholds", thing, words=words),)
    return None if atoms[1:] else (Explain("term", slot.parameter, words=words),)


@action
def ask_again(atoms: Atoms, words: str) -> Atoms | None:
    return (Ask("", thing, words=words),) if (thing := _subject(atoms, words)) else None


def _about_file(about: Any, atoms: Atoms, words: str) -> Atoms | None:
    thing = _subject(atoms, words)
    if not thing or thing.terms or thing.settings or thing.data.arrays or thing.rows:
        return None
    return (Explain(about, next(iter(thing.data.paths), ""), words=words),)


@action
def contents(atoms: Atoms, words: str) -> Atoms | None:
    return _about_file("contents", atoms, words)


@action
def possibilities(atoms: Atoms, words: str) -> Atoms | None:
    return _about_file("possibilities", atoms, words)


@action
def term(atoms: Atoms, words: str) -> Atoms | None:
    named = atoms[0]
    if isinstance(named, Term):
        return tuple(Explain("term", operation.name(), words=words) for operation in named.operations)
    if isinstance(named, Tagged):
        return (Explain("term", named.value, words=words),)
    return (Explain("term", named.slots[0].parameter, named.slots, words=words),)
