"""What a remark still gives a draft: where the data is, or what a later "them" means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from topopilot.commands.binding import things_of
from topopilot.commands.roles import Role
from topopilot.commands.types import (
    Answer,
    Command,
    DataPhrase,
    Explain,
    Hide,
    Insert,
    Load,
    Remove,
    Replace,
    Set,
    Show,
    Thing,
)
from topopilot.grammar.actions import every
from topopilot.grammar.chart import Chart
from topopilot.grammar.things import EachField


class Hint(NamedTuple):
    """Data or a result that a remark names. If `joined`, it goes on with the list of the hint before."""

    thing: Thing
    joined: bool = False


def hints_in(chart: Chart, places: set[int]) -> Iterator[Hint]:
    end = 0
    for place in (place for place in sorted(places) if place >= end):
        rules = ("components", "data", "named", "kind")
        found = [(at, p) for rule in rules for at, ps in chart.parse(rule, place).items() for p in ps[:1]]
        end, parse = max((one for one in found if not one[1].guesses), key=lambda one: one[0], default=(end, None))
        if isinstance(atom := parse.atoms[0] if parse else None, DataPhrase | EachField):
            fields = atom.fields if isinstance(atom, EachField) else (atom,)
            yield from (Hint(Thing(data, words=data.words), bool(at)) for at, data in enumerate(fields))
        elif atom:
            yield Hint(Thing(terms=(atom,), words=atom.words))


def _requests_in(atoms: Sequence[object]) -> list[Command]:
    return [one for one in every(Command, atoms) if not isinstance(one, Answer)]


def names_nothing(atoms: Sequence[object], has_picture: bool) -> bool:
    """Whether what is wanted must have been put as a remark."""
    asked = _requests_in(atoms)
    if has_picture:
        return not asked
    is_vague = (
        isinstance(one, Load | Set | Remove | Explain) or (isinstance(one, Show) and one.thing.is_pointer)
        for one in asked
    )
    if (
        any(hint.thing.terms for hint in every(Hint, atoms))
        and every(Insert, asked)
        and all(map(_only_prepares, asked))
    ):
        return True
    settings = [setting for one in asked for setting in getattr(getattr(one, "thing", None) or one, "settings", ())]
    has_colormap = any("colormap" in dict(option.values) for one in settings for option in one.options[:1])
    return all(is_vague) and not has_colormap and not any(isinstance(one, Load) and one.anew for one in asked)


def with_hints_taken(atoms: Sequence[object], has_picture: bool) -> list[object]:
    """A hint of data that no request names is loaded, and a pronoun takes what a remark has just named."""
    asked = _requests_in(atoms)
    said, kept = [thing.data for one in asked for thing in things_of(one)], list[object]()
    named: Thing | None = None
    has_results = False
    for atom in atoms:
        if not isinstance(atom, Hint):
            if isinstance(atom, Replace) and not (atom.old or has_picture):
                atom = Show(replace(atom.new, pointer="it"), words=atom.words)  # "Can I see it for a.vti?"
            if isinstance(atom, Show | Hide) and named and not has_results and _points_at(atom, named, has_picture):
                terms, data = (*named.terms, *atom.thing.terms), atom.thing.data or named.data
                atom = replace(atom, thing=replace(atom.thing, terms=terms, pointer=named.pointer, data=data))
            has_results |= isinstance(atom, Command) and any(thing.results for thing in things_of(atom))
            kept.append(atom)
        elif atom.thing.terms:
            named = atom.thing
        elif asked and _adds_to(atom, said, has_picture):
            said.append(atom.thing.data)
            kept.append(Load(atom.thing, joined=atom.joined))
        elif has_picture:
            named = Thing(atom.thing.data if atom.thing.data.arrays else DataPhrase(), pointer="field")
    return kept


def _points_at(command: Show | Hide, named: Thing, has_picture: bool) -> bool:
    thing = command.thing
    if thing.is_pointer and (thing.pointer == "them" or isinstance(command, Hide) or command.mode == "also"):
        return True
    return (
        isinstance(command, Show) and thing.pointer == "it" and bool(named.terms) and not (thing.terms or has_picture)
    )


def _only_prepares(command: Command) -> bool:
    return isinstance(command, Load | Set) or (isinstance(command, Insert) and command.term.role is Role.PREPARATION)


def _adds_to(hint: Hint, said: Sequence[DataPhrase], has_picture: bool) -> bool:
    own = hint.thing.data
    if (has_picture and not own.paths) or (own.loaders and not own.arrays and len(own.words.split()) < 2):
        return False
    parts = [part for part in ("paths", "arrays", "loaders") if getattr(own, part)]
    return hint.joined or not any(getattr(other, part) for other in said for part in parts)
