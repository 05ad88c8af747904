"""The grammar's actions that make commands about what is drawn: Show, Hide, Replace and Arrange."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from topopilot.commands.binding import is_look
from topopilot.commands.roles import Role, fills_pane, is_adjustment
from topopilot.commands.types import (
    Arrange,
    Command,
    Compare,
    Hide,
    Insert,
    Load,
    Place,
    Pointer,
    Remove,
    Replace,
    Set,
    Setting,
    Show,
    Thing,
)
from topopilot.grammar.actions import action, every, is_preparation
from topopilot.grammar.chart import Atoms
from topopilot.grammar.coordination import Listed, with_shared_fields
from topopilot.grammar.looks import switched
from topopilot.grammar.numbers import Number
from topopilot.grammar.things import Phrase, claims_in, is_field, phrase_of, wants_preparing
from topopilot.grammar.vocabulary import Tagged


def listed_in(atoms: Atoms) -> Iterator[Listed]:
    """Each phrase of a list, with the marks of the separator before it."""
    marks: set[str] = set()
    for atom in atoms:
        if isinstance(atom, Phrase):
            yield atom, marks
            marks = set()
        elif isinstance(atom, str):
            marks.add(atom)


def things_in(atoms: Atoms, with_decorations: bool = False) -> list[Thing] | None:
    """Of a plain list, with no "except", "next to" or the like."""
    listed = list(listed_in(atoms))
    if any(marks & {"except", "replacing", "beside", "under"} or phrase.variants for phrase, marks in listed):
        return None
    things = [thing for phrase, _ in listed for thing in phrase.things]
    return things if with_decorations or not any(map(is_decoration, things)) else None


def _layout(atoms: Atoms, words: str) -> list[Arrange]:
    count = next((int(number.value) for number in every(Number, atoms)), 0)
    return [Arrange(how, count, words=words) for how in ("apart", "together") if how in atoms][:1]


@action
def arrange(atoms: Atoms, words: str) -> Atoms | None:
    return tuple(_layout(atoms, words))


@action
def arranged(atoms: Atoms, words: str) -> Atoms | None:
    """As in "two panes for a.vti"."""
    return (*every(Command, atoms), *_layout(atoms, words))


@action
def show(atoms: Atoms, words: str) -> Atoms | None:
    listed = list(listed_in(atoms))
    marks, lead = listed[0][1], atoms[: atoms.index(listed[0][0])]
    listed = with_shared_fields(listed)
    place = (
        found := phrase_of(
            (*(one for one in lead if one in ("new", "same", "middle", "left", "right") or isinstance(one, Tagged)),),
            "",
        )
    ) and found.things[0].place
    if "where" in marks and any(one.ranking for phrase, _ in listed for t in phrase.things for one in t.all_settings):
        return None
    mode: Any = next((mode for mode in ("instead", "also", "alone", "only") if mode in marks), "")
    commands: list[Command] = []
    after: list[Command] = []
    for number, (phrase, link) in enumerate(listed):
        own_mode: Any = next((one for one in ("alone", "only", "also") if one in phrase.marks), mode)
        own_mode = "also" if mode == "also" and own_mode == "only" else own_mode  # "Add just the maxima."
        own_mode = own_mode or ("also" if "under" in phrase.marks else "")
        if number and listed[number - 1][0].variants and " side by side with " in words:
            link -= {"beside"}  # It is the steps that are side by side.
        after += [Compare(phrase.variants, words=words)] if phrase.variants else []
        if number and "except" in listed[number - 1][1] and link & {"and", "nor"}:
            if "nor" not in link and not all(
                is_decoration(one.things[0]) for one, _ in listed[number - 1 : number + 1]
            ):
                return None  # Is it left out too?
            link.add("except")
        for thing in phrase.things:
            if thing.pointer == "all" and ("under" in link or (number and thing.place in ("new", "same"))):
                return None
            if is_decoration(thing):
                earlier: Place = next((one.thing.place for one in commands[-1:] if isinstance(one, Show)), "")
                after += _decorating(replace(thing, place=thing.place or earlier), "except" not in link)
            elif "except" in link and number:
                # "All white except the saddles" hides nothing, and "no points but the wedges" not those.
                is_painted = ("but" in link or "stressed" in marks) and any(
                    map(_is_painted, listed[number - 1][0].things)
                )
                if not _can_be_hidden(thing) or is_painted or ("except" in listed[number - 1][1] and "but" in link):
                    return None
                is_difference = is_field(thing) and f"minus {thing.words}" in words
                doubt = f"I took 'minus {thing.words}' to leave that out, and not to subtract it" * bool(is_difference)
                after.append(Hide(thing, doubt=doubt, words=thing.words))
            elif "replacing" in link and commands and isinstance(last := commands[-1], Show | Load):
                where = thing.place or ("" if last.thing.place == "new" else last.thing.place)
                commands[-1:] = _replacing(replace(thing, place=where), last.thing, words)
            elif (
                _is_the_same_for(thing)
                or (thing.pointer == "it" and "computes" in marks and not thing.terms)
                or (
                    (number or "bare" in marks)
                    and "file" in phrase.marks
                    and "under" not in link
                    and _is_unnamed(thing)
                )
                or ("back" in atoms and thing == Thing(pointer=thing.pointer))
            ):
                return None
            elif _is_only_a_step(thing) and (number or all(map(is_preparation, thing.terms))):
                after += [Insert(term, words=thing.words) for term in thing.terms]
                after += [Set((one,), words=one.words) for one in thing.settings]
            elif (
                "computes" in marks
                and not (link | phrase.marks) & {"under", "drawn"}
                and is_field(thing)
                and not thing.having(Role.EMBEDDING)
                and not (thing.place or ("stressed" in marks and any(map(is_look, thing.settings))))
            ):
                commands.append(Load(thing, joined=bool(commands), words=words))
            else:
                thing, shared = _preparation_apart(thing, phrase, listed)
                thing = replace(thing, place=thing.place or (place if not commands else "") or _beside(link))
                if not (thing.terms or thing.data or thing.pointer or thing.rows):
                    return None
                shown = Show(thing, own_mode, joined=bool(commands), bare="bare" in marks, words=thing.words)
                is_against = "versus" in link and thing.data.arrays and is_field(thing)
                doubt = "I put the fields side by side, and draw no chart of one against the other" * bool(is_against)
                if "inside" in link and (thing.pointer == "them" or thing.rows):
                    doubt = f"I can't keep only what lies inside {thing.words!r}, so I draw all of it there"
                if "bare" in marks and "upon" in link and thing.data.paths and thing.words in thing.data.words:
                    doubt = f"I took 'on {thing.words}' to ask for that field too"
                claims = claims_in(marks | link) & {"overlaid", "stressed", "moved"}
                commands.append(replace(shown, doubt=phrase.doubt or doubt, claims=claims))
                after += shared
        if "over_it" in phrase.marks and not is_field(phrase.things[0]):
            after.append(Show(Thing(pointer="field"), "beneath", joined=True, words=words))
        if "atop" in link:
            _lift_opacity(commands)
        if "with" in link and number and not is_decoration(phrase.things[0]):
            _place_together(commands, len(phrase.things))
    layout = _layout(atoms, words)
    if any(isinstance(command, Compare) for command in after):
        layout = []
    elif "together" in atoms and "apart" not in atoms and not any(w in words for w in ("same", "one", "single")):
        layout = layout if len(every(Show, commands)) < 2 else []
    return (*_only_named(commands, listed), *after, *layout)


def _beside(link: set[str]) -> Place:
    return "first" if "before" in link else "new" if "beside" in link else ""


def is_decoration(thing: Thing) -> bool:
    """Whether it is the axes, the legend or the like, which a setting switches on and off."""
    return thing.pointer == "decoration"


def _decorating(thing: Thing, on: bool) -> list[Command]:
    pointer: Pointer = "all" if thing.place else "field" if "of_field" in thing.claims else ""
    owner = replace(thing, settings=(), pointer=pointer) if pointer or thing.terms or thing.data else None
    return [Set(tuple(switched(one, on) for one in thing.settings), owner, words=thing.words)]


@action
def show_result(atoms: Atoms, words: str) -> Atoms | None:
    """As in "contour the pressure at 0", where the result's name is the verb."""
    return show((phrase,), words) if "singular" in atoms and (phrase := phrase_of(atoms, words)) else None


@action
def show_each(atoms: Atoms, words: str) -> Atoms | None:
    """As in "the isosurface at 0.5 in red and at -0.5 in blue"."""
    (phrase,) = every(Phrase, atoms)
    thing, starts = phrase.things[0], [at for at, atom in enumerate(atoms) if atom == "next"]
    if phrase.things[1:] or not (thing.results and thing.settings and (term := thing.results[-1]).settings):
        return None
    things = [thing]
    for start, end in pairwise([*starts, len(atoms)]):
        value, looks = atoms[start + 1].setting, tuple(every(Setting, atoms[start:end]))
        if not isinstance(value, Setting) or not any(map(value.option_for, term.operations)):
            return None
        terms = tuple(replace(term, settings=(value,)) if one is term else one for one in thing.terms)
        things.append(replace(thing, terms=terms, settings=looks))
    return show((*atoms[: atoms.index(phrase)], replace(phrase, things=tuple(things))), words)


@action
def show_some(atoms: Atoms, words: str) -> Atoms | None:
    """As in "keep the tracks that last a day"."""
    things = things_in(atoms) or []
    return (
        show(atoms, words)
        if things and all(any(one.bounds or (one.ranking and t.is_pointer) for one in t.all_settings) for t in things)
        else None
    )


@action
def move(atoms: Atoms, words: str) -> Atoms | None:
    return show(atoms, words) if any(thing.place for thing in things_in(atoms) or ()) else None


@action
def show_with(atoms: Atoms, words: str) -> Atoms | None:
    """As in "the maxima should be drawn in red"."""
    end = max(at for at, atom in enumerate(atoms) if isinstance(atom, Phrase)) + 1
    shown, looks = show(atoms[:end], words), phrase_of(("them", *atoms[end:]), words)
    if not shown or not looks or looks.things[0].data:
        return None
    return (*shown, Show(looks.things[0], words=words)) if atoms[end:] else shown


def _only_named(commands: Sequence[Command], listed: Sequence[Listed]) -> Iterator[Command]:
    """With no verb, and only commas round it, a file's name says where the data is: "a.vti, merge tree"."""
    links = [link & {"and", "with", "beside"} for _, link in listed] + [set()]
    tied = [
        thing
        for at, (phrase, _) in enumerate(listed)
        if links[at] or links[at + 1] or phrase.marks & {"under", "drawn"}
        for thing in phrase.things
    ]
    has_results = any(thing.results for phrase, _ in listed for thing in phrase.things)
    for command in commands:
        if isinstance(command, Show) and command.bare and command.mode in ("", "only") and command.thing.data:
            thing = command.thing
            asks_more = thing.results or thing.having(Role.EMBEDDING) or (thing.terms and not has_results)
            if not (asks_more or thing.place or _has_looks(thing) or any(thing.words == one.words for one in tied)):
                is_field_named = thing.pointer == "field" and thing.data.arrays and has_results
                doubt = f"I took {thing.words!r} only to say which data is meant" if is_field_named else ""
                command = Load(thing, joined=command.joined, bare=True, doubt=doubt, words=command.words)
        elif (isinstance(command, Show) and command.bare and has_results and is_field(thing := command.thing)) and (
            thing.without and not (thing.terms or thing.place or any(thing.words == one.words for one in tied))
        ):
            # "The maxima, raw data" says what they are of.
            command = Remove(thing.without, words=command.words)
        yield command


def _is_only_a_step(thing: Thing) -> bool:
    """As "masking values below 0" and "smooth by 2" are, and "the slice" isn't."""
    derived = [term for term in thing.terms if term.role is Role.DERIVATION]
    verbs = [
        t
        for t in derived
        if t.words.endswith("ing")
        or (t.settings and thing.words.startswith(t.words) and is_adjustment(t.operations[0]))
    ]
    is_step = (is_preparation(term) or term in verbs for term in thing.terms)
    return bool(thing.terms) and all(is_step) and not (thing.data or thing.pointer or thing.place)


def _is_unnamed(thing: Thing) -> bool:
    """ "Just that file" after a result says what that is of."""
    return not (thing.data or thing.terms or thing.settings)


def _is_the_same_for(thing: Thing) -> bool:
    """ "That for b.vti" is no thing to show."""
    return thing.pointer in ("it", "all") and not thing.terms and bool(thing.data.paths or thing.data.arrays)


def _is_painted(thing: Thing) -> bool:
    return any("colors" in dict(option.values) for one in thing.settings for option in one.options[:1])


def _has_looks(thing: Thing) -> bool:
    return any(name == "colormap" for one in thing.settings for option in one.options[:1] for name, _ in option.values)


def _preparation_apart(thing: Thing, phrase: Phrase, listed: Sequence[Listed]) -> tuple[Thing, list[Command]]:
    """In "the maxima over the field, simplified by 4%", the threshold is for the maxima."""
    steps = [term for term in thing.terms if is_preparation(term) and (term.settings or "postposed" in phrase.marks)]
    others = any(wants_preparing(other) for one, _ in listed for other in one.things)
    if others and is_field(thing) and not thing.place and len(thing.without) == 1:
        return thing, [Remove(thing.without, words=thing.words)]
    if not (steps and others and is_field(thing) and not thing.place):
        return thing, []
    return replace(thing, terms=tuple(term for term in thing.terms if term not in steps)), [
        Insert(steps[0], words=steps[0].words)
    ]


def _lift_opacity(commands: list[Command]) -> None:
    """In "humidity over temperature at 50% opacity", it is the upper field that is seen through."""
    shown = [one for one in commands[-2:] if isinstance(one, Show) and is_field(one.thing)]
    clear = (
        [one for one in shown[-1].thing.settings if any("opacity" in dict(own.values) for own in one.options)]
        if shown[1:]
        else []
    )
    if clear and not shown[0].thing.settings:
        upper, lower = (one.thing for one in shown)
        kept = tuple(one for one in lower.settings if one not in clear)
        commands[-2:] = (
            replace(shown[0], thing=replace(upper, settings=tuple(clear))),
            replace(shown[1], thing=replace(lower, settings=kept)),
        )


def _place_together(commands: list[Command], count: int) -> None:
    """In "the field with its maxima on the right", both go there."""
    if (
        (
            len(commands) > count
            and isinstance(last := commands[-1], Show)
            and isinstance(first := commands[-count - 1], Show)
        )
        and last.thing.place
        and not first.thing.place
        and not first.thing.is_pointer
    ):
        commands[-count - 1] = replace(first, thing=replace(first.thing, place=last.thing.place))
        commands[-1] = replace(last, thing=replace(last.thing, place=""))


@action
def hide(atoms: Atoms, words: str) -> Atoms | None:
    things, links = things_in(atoms, with_decorations=True), [link for _, link in listed_in(atoms)]
    # In "not the minima, the maxima", a comma on its own ends what is ruled out.
    if links[1:] and "and" not in links[-1]:
        return None
    if (
        not things
        or not all(map(_can_be_hidden, things))
        or any(phrase.marks & {"only", "alone"} for phrase in every(Phrase, atoms))
    ):
        return None
    if "closes" in atoms and not all(
        one.place or any(fills_pane(t.operations[0]) for t in one.results) for one in things
    ):
        return None  # To "close the contours" doesn't hide them.
    is_file = "deletes" in atoms and any(thing.data.paths and is_field(thing) for thing in things)
    doubt = "I take it out of the picture, and never delete a file" * is_file
    hidden = (
        _decorating(replace(one, words=words), False) if is_decoration(one) else [Hide(one, doubt=doubt, words=words)]
        for one in things
    )
    return tuple(command for commands in hidden for command in commands)


def _can_be_hidden(thing: Thing) -> bool:
    """In "no saddles, threshold 0.1", the value is for what stays."""
    is_simplified = any(is_preparation(term) and term.settings for term in thing.terms)
    return not is_simplified and (
        thing.pointer in ("them", "decoration") or all(one.bounds or one.ranking for one in thing.settings)
    )


@action
def replace_(atoms: Atoms, words: str) -> Atoms | None:
    things = (things_in(atoms) or [])[:: -1 if "reversed" in atoms else 1]
    return _replacing(things[0], things[1], words) if len(things) == 2 else None


def _replacing(old: Thing, new: Thing, words: str) -> tuple[Command, ...]:
    if _names_a_step(old) and (_names_a_step(new) or (_is_only_a_step(new) and not new.terms[1:])):
        looks = (Set((one,), words=one.words) for one in new.settings)
        return Remove(old.terms[0].operations, words=words), Insert(new.terms[0], corrects=True, words=words), *looks
    if new.place not in ("", "new", "same") and not old.place and old.results:
        old = replace(old, place=new.place)  # "Replace the maxima with the minima in pane 2."
    return (Replace(old, new, words=words),)


def _names_a_step(thing: Thing) -> bool:
    """As "the smoothing" does, and "the smoothed field" doesn't."""
    is_step = len(thing.terms) == 1 and (is_preparation(thing.terms[0]) or thing.terms[0].words.endswith("ing"))
    return is_step and not (thing.data or thing.pointer or thing.place or thing.results)


@action
def again_for(atoms: Atoms, words: str) -> Atoms | None:
    things = things_in(atoms) or []
    return (
        (Replace(None, things[0], words=words),)
        if len(things) == 1 and is_field(things[0]) and things[0].data
        else None
    )
