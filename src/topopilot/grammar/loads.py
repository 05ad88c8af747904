"""The grammar's actions that say which data is meant, and so make Load commands."""

from dataclasses import replace

from topopilot.commands.roles import Role
from topopilot.commands.types import (
    DataPhrase,
    Load,
    Show,
    Thing,
)
from topopilot.grammar.actions import action, every
from topopilot.grammar.chart import Atoms
from topopilot.grammar.requests import listed_in, things_in
from topopilot.grammar.things import Phrase, is_field, merged


@action
def load(atoms: Atoms, words: str) -> Atoms | None:
    things = things_in(atoms)
    if not things or not all(is_field(thing) or thing.pointer == "it" for thing in things):
        return None
    if any(thing.results or thing.place for thing in things):
        return None
    if any("with" in marks or phrase.marks & {"under", "over_it"} for phrase, marks in listed_in(atoms)):
        return None
    if any(thing.having(Role.EMBEDDING) for thing in things):
        return tuple(Show(thing, joined=bool(place), words=words) for place, thing in enumerate(things))
    return tuple(Load(thing, True, joined=bool(place), words=words) for place, thing in enumerate(things))


@action
def context(atoms: Atoms, words: str) -> Atoms | None:
    loads = load(atoms, words)
    if loads and words.lower().startswith(("for ", "from ", "in ")):  # "For the volume a.vti" draws no volume.
        plain = (
            replace(one.thing, terms=tuple(t for t in one.thing.terms if t.role is not Role.EMBEDDING or t.settings))
            for one in loads
        )
        loads = tuple(Load(thing, joined=bool(at), words=words) for at, thing in enumerate(plain))
    if not loads or not all(one.thing.data.paths or one.thing.data.arrays for one in loads):
        return None
    return tuple(replace(one, anew=False) if isinstance(one, Load) else one for one in loads)


@action
def statement(atoms: Atoms, words: str) -> Atoms | None:
    """As in "it is a vector field": both sides only describe data."""
    things = [thing for phrase in every(Phrase, atoms) for thing in phrase.things]
    said = [*(thing.data for thing in things), *every(DataPhrase, atoms)]
    if len(things) > 2 or any(
        thing.terms or thing.settings or thing.place or thing.moment or thing.rows for thing in things
    ):
        return None
    return (Load(Thing(data, words=words), words=words),) if said[-1] and (data := merged(said)) else None
