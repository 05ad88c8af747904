"""The commands that grant wishes, for drafts in which the sentences' own structure didn't."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from topopilot.commands.conditions import opposite
from topopilot.commands.editing import kinds_in
from topopilot.commands.roles import Role, Slot
from topopilot.commands.sources import try_open
from topopilot.commands.types import (
    Arrange,
    Command,
    Compare,
    DataPhrase,
    Hide,
    Insert,
    Load,
    Option,
    Place,
    Remove,
    Replace,
    Set,
    Setting,
    Show,
    Term,
    Thing,
    Undo,
)
from topopilot.grammar.mentions import Mention
from topopilot.grammar.wishes import Wish

_FIELD = Thing(pointer="field")
_DRAWN = (Role.DESCRIPTOR, Role.EMBEDDING)


def editing(wishes: Mapping[Wish, bool]) -> list[Command]:
    """Changes a picture so that it meets each wish or doesn't, as it says."""
    wanted = [wish for wish, side in wishes.items() if side]
    sorts, terms, settings = {wish.sort for wish in wanted}, _terms(wanted), _settings(wanted)
    if "undo" in sorts:
        return [Undo()]
    things = {
        wish: Thing(terms=(wish.meaning,), words=wish.meaning.words) for wish in terms if wish.meaning.role in _DRAWN
    }
    if "field" in sorts and "picture" not in sorts:
        things[next(wish for wish in wanted if wish.sort == "field")] = _FIELD
    commands: list[Command] = []
    if fields := _fields(wanted):
        data = Thing(fields[-1][1], place="new" if "panes" in sorts else "", words=fields[-1][1].words)
        commands.append(Load(replace(data, place="")) if things else Replace(None, data))
    elif "panes" in sorts and settings and not things:
        return [Compare((None, settings[0][1]))]
    commands += [Insert(wish.meaning) for wish in terms if wish.meaning.role is Role.DERIVATION]
    commands += [Show(thing, "also", joined=bool(at)) for at, thing in enumerate(things.values())]
    commands += [Insert(wish.meaning) for wish in terms if wish.meaning.role is Role.FOLLOWER]
    owners = _owners(settings, [*things])
    commands += [Set((one,), things.get(owners.get(wish)), corrects=True, words=one.words) for wish, one in settings]  # type: ignore[arg-type]
    for wish in (wish for wish, side in wishes.items() if not side):
        if wish.sort == "field":
            commands.append(Hide(_FIELD))
        elif isinstance(term := wish.meaning, Term) and not _is_only_a_value(wish):
            commands.append(
                Hide(Thing(terms=(term,)), corrects=True) if term.role in _DRAWN else Remove(term.operations)
            )
    layouts = (side for wish, side in wishes.items() if wish.sort == "panes")
    return [*commands, *(Arrange("apart" if side else "together") for side in layouts)]


def composing(wishes: Mapping[Wish, bool], places: Sequence[Mention]) -> Iterator[list[Command]]:
    """Ways to make a first picture that meets the wishes. `places` are the message's words for panes."""
    wanted = [wish for wish, side in wishes.items() if side]
    if all(wish.sort != "panes" for wish in wanted):
        unwanted = (wish.meaning for wish, side in wishes.items() if wish.sort == "result" and not side)
        kinds = [Hide(Thing(terms=(term,)), corrects=True) for term in unwanted if kinds_in(term.options[0])]
        yield [*_pane(wanted, ""), *kinds]
        return
    for panes in (_by_place(wanted, places), _by_turn(wanted)):
        own = [wish for pane in panes for wish in pane]
        shared = [wish for wish in wanted if wish not in own]
        if panes[1:]:
            yield [one for at, pane in enumerate(panes, 1) for one in _pane(_with_shared(pane, shared, wanted), at)]
    yield from ([*_pane(wanted, "", field_first), Arrange("apart")] for field_first in (True, False))


def _by_place(wanted: Sequence[Wish], places: Sequence[Mention]) -> list[list[Wish]]:
    """A mention goes with the word for a pane that is in its sentence: the one before it, or else the next."""
    panes: dict[Mention, list[Wish]] = {place: [] for place in sorted(places, key=lambda place: place.meanings[0])}
    for wish in wanted:
        for number, edge in wish.mention.places if wish.mention else ():
            there = [place for place in places if place.start[0] == number]
            before = [place for place in there if place.start[1] < edge.start]
            leads = there and all(
                one.mention.start >= there[0].start for one in wanted if one.mention and one.mention.start[0] == number
            )
            owners = before[-1:] if leads or len(before) == len(there) else there[len(before) :][:1]
            for pane in (panes[owner] for owner in owners):
                pane += [wish] * (wish not in pane)
    return [pane for pane in panes.values() if pane]


def _by_turn(wanted: Sequence[Wish]) -> list[list[Wish]]:
    """Several fields, results or values of one parameter go to the panes in turn."""
    groups: dict[object, list[Wish]] = defaultdict(list)
    for wish, setting in _settings(wanted, joins=False):
        groups[tuple(name for name, _ in setting.options[0].values[:1])].append(wish)
    groups["data"] = [wish for wish in wanted if any(wish.mention is mention for mention, _ in _fields(wanted))]
    groups["drawn"] = [wish for wish in _terms(wanted) if wish.meaning.role in _DRAWN]
    count = max(map(len, groups.values()))
    return [[group[at] for group in groups.values() if len(group) == count] for at in range(count)]


def _with_shared(own: Sequence[Wish], shared: Sequence[Wish], wanted: Sequence[Wish]) -> list[Wish]:
    """A pane that names a picture of its own takes no other, and a field is only under what is in every pane."""
    draws = any(wish.sort in ("result", "picture") for wish in own)
    others = [wish for wish in shared if not (draws and wish.sort in ("result", "picture", "unsaid", "field"))]
    return [wish for wish in wanted if wish in own or wish in others]


def _pane(wanted: Sequence[Wish], place: Place, field_first: bool = True) -> list[Command]:
    """Each thing is of the nearest field, and a field that is left over is drawn."""
    terms, settings, fields = _terms(wanted), _settings(wanted), _fields(wanted)
    steps = tuple(wish.meaning for wish in terms if wish.meaning.role is Role.DERIVATION)
    followers = tuple(wish.meaning for wish in terms if wish.meaning.role is Role.FOLLOWER)
    drawn = [wish for wish in terms if wish.meaning.role in _DRAWN]
    named = {mention: data for mention, data in fields if mention}
    first, things = fields[0][1] if fields else DataPhrase(), dict[Wish, Thing]()
    for wish in drawn:
        data = named[wish.mention.nearest(named)] if wish.mention and fields[1:] else first
        own = (*steps, wish.meaning, *followers[: len(followers) * (wish.meaning.role is Role.DESCRIPTOR)])
        things[wish] = Thing(data, own, words=wish.meaning.words)
    spare = [(mention, data) for mention, data in fields if all(thing.data != data for thing in things.values())]
    has_field = any(wish.sort == "field" for wish in wanted) and all(wish.sort != "picture" for wish in drawn)
    for mention, data in spare or fields[:has_field]:
        wish = next((one for one in wanted if one.mention is mention), wanted[0])
        field = {wish: Thing(data, steps, pointer="field", words=data.words)}
        things = field | things if field_first else things | field
    owners = _owners(settings, [*things])
    commands: list[Command] = []
    for wish, thing in things.items():
        own_settings = tuple(
            one
            for said, one in settings
            if owners.get(said) is wish or (place and said not in owners and _may_take(thing, one))
        )
        commands.append(
            Show(replace(thing, settings=own_settings, place=place), "also", joined=bool(commands), words=thing.words)
        )
    return [*commands, *(Set((one,), words=one.words) for wish, one in settings if not (place or wish in owners))]


def _may_take(thing: Thing, setting: Setting) -> bool:
    return bool(thing.results) or "colormap" in dict(setting.options[0].values)


def _is_only_a_value(wish: Wish) -> bool:
    option: Option = wish.meaning.options[0]
    return wish.sort == "unsaid" and bool(option.values) and not kinds_in(option)


def _terms(wanted: Sequence[Wish]) -> list[Wish]:
    """Whether to prepare a result is asked in any case, so a word for that isn't guessed at."""
    terms = (wish for wish in wanted if isinstance(wish.meaning, Term) and wish.sort != "layer")
    return [wish for wish in terms if wish.meaning.role is not Role.PREPARATION and not _is_only_a_value(wish)]


def _settings(wanted: Sequence[Wish], joins: bool = True) -> list[tuple[Wish, Setting]]:
    """One for each mention, the most particular. If it `joins`, the numbers for one list become one."""
    found: dict[object, tuple[Wish, Setting]] = {}
    for wish in wanted:
        if isinstance(wish.meaning, Term) and _is_only_a_value(wish):
            found[wish] = wish, Setting(wish.meaning.options)
        elif isinstance(wish.meaning, Setting) and (setting := opposite(wish.meaning) or wish.meaning).options:
            operation, values = setting.options[0]
            is_list = joins and values and Slot(operation, values[0][0]).meaning.form == "numbers"
            key = values[0][0] if is_list else wish.mention or wish
            if is_list and key in found:
                earlier = found[key][1].options[0].values[0][1]
                options = (Option(op, ((key, (*earlier, *own[0][1])),)) for op, own in setting.options)  # type: ignore[arg-type]
                setting = replace(setting, options=tuple(options))
            found[key] = wish, setting
    return list(found.values())


def _fields(wanted: Sequence[Wish]) -> list[tuple[Mention | None, DataPhrase]]:
    """Arrays whose names are single letters are one field's components, and any others are a field each."""
    paths, arrays, kinds = ([wish for wish in wanted if wish.sort == sort] for sort in ("path", "array", "kind"))
    paths = [wish for wish in paths if try_open(wish.meaning.paths[0])] or paths[:1]  # Any other is to be written.
    if paths[1:]:
        return [(wish.mention, wish.meaning) for wish in paths]
    loaders, words = kinds[0].meaning.loaders if kinds else (), " ".join(w.meaning.words for w in (*paths, *arrays))
    whole = DataPhrase(paths[0].meaning.paths if paths else (), loaders=loaders, words=words)
    if all(len(wish.meaning.arrays[0]) == 1 for wish in arrays) and len(arrays) != 1:
        return [(paths[0].mention if paths else None, whole)] if whole else []
    return [
        (wish.mention, replace(whole, arrays=wish.meaning.arrays, loaders=() if arrays[1:] else loaders))
        for wish in arrays
    ]


def _owners(settings: Sequence[tuple[Wish, Setting]], things: Sequence[Wish]) -> dict[Wish, Wish]:
    """A colour is for a result, and a colormap for a field: in turn if they are as many, or else for the nearest."""
    found: dict[Wish, Wish] = {}
    colors = [
        (wish, "colors" in dict(one.options[0].values))
        for wish, one in settings
        if wish.mention and wish.mention.sort == "color"
    ]
    for is_paint in (True, False):
        own = [wish for wish, paints in colors if paints == is_paint]
        able = {wish.mention: wish for wish in things if wish.mention and (wish.sort == "result") == is_paint}
        if len(own) == len(able) and all(len(mention.places) == 1 for mention in able):
            found |= zip(own, able.values(), strict=True)
        elif able:
            found |= {wish: able[wish.mention.nearest(able)] for wish in own if wish.mention}
    return found
