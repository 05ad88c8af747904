"""What the things in a list share: in "the maxima and the merge tree of the speed", both are of the speed."""

from collections.abc import Sequence
from dataclasses import replace

from topopilot.commands.roles import Role, with_role
from topopilot.commands.types import Term, Thing
from topopilot.grammar.things import Phrase

Listed = tuple[Phrase, set[str]]
"""A phrase, with the marks of the separator before it."""


def with_shared_fields(listed: Sequence[Listed]) -> list[Listed]:
    """Each result or derived field that doesn't say what it is of takes that from the thing after it."""
    found, links, names_data = [phrase for phrase, _ in listed], [link for _, link in listed], False
    for at in range(len(found) - 2, -1, -1):
        first, second = found[at : at + 2]
        ours, theirs = first.things[0], second.things[0]
        names_data |= bool(theirs.data) or any(term.operands for term in theirs.terms)
        own, are_results = ours.having(Role.DERIVATION), bool(ours.results and theirs.results)
        if are_results and own and not (_complement(ours) or theirs.having(Role.DERIVATION)):
            found[at + 1] = replace(second, doubt=f"I took {own[0].words!r} to be said of {theirs.words!r} too")
        verbs = [term for term in ours.having(Role.FOLLOWER) if ours.words.startswith(term.words)]
        if are_results and verbs and ours.having(Role.DESCRIPTOR) and not theirs.having(Role.FOLLOWER):
            things = [replace(thing, terms=(*thing.terms, *verbs)) for thing in second.things]
            doubt = f"I took {verbs[0].words!r} to be said of {theirs.words!r} too"
            found[at + 1] = replace(second, things=tuple(things), doubt=doubt)
        if not (own or ours.results) or ours.data or ours.pointer or ours.made_of or _complement(ours):
            continue
        lies_on_it = ours.results and not theirs.results and {"under", "upon"} & links[at + 1]
        shared = _that_fit(theirs.having(Role.DERIVATION) if lies_on_it else _complement(theirs), ours)
        made_of = theirs.made_of if are_results else ()
        things = [replace(thing, terms=(*shared, *thing.terms), made_of=made_of) for thing in first.things]
        if lies_on_it and not second.things[1:] and not (theirs.data.loaders or theirs.terms):
            things = [replace(thing, data=theirs.data) for thing in things]
        if are_results and (fields := list(dict.fromkeys(thing.data for thing in second.things)))[1:]:
            things = [replace(thing, data=data) for data in fields for thing in things]
        # Where no data is named, the first result may as well be of the field in use.
        is_sure = (are_results and names_data) or not (shared or made_of)
        doubt = "" if is_sure else f"I took {ours.words!r} to be of the {(*made_of, *shared)[-1].words} too"
        found[at] = replace(first, things=tuple(things), doubt=doubt)
    for at in range(2, len(found)):  # In "a.vti with its maxima, beside b.vti with its minima", each has its own.
        ours, theirs = found[at].things[0], found[at - 1].things[0]
        is_earlier = any(thing.results for phrase in found[: at - 1] for thing in phrase.things)
        is_open = ours.results and not ours.data and ours.pointer in ("", "it") and not found[at].things[1:]
        if is_earlier and is_open and "with" in links[at] and not (theirs.terms or found[at - 1].things[1:]):
            found[at] = replace(found[at], things=(replace(ours, data=theirs.data),))
    return list(zip(found, links, strict=True))


def _complement(thing: Thing) -> list[Term]:
    """The derivations that it is of: "smoothed" in "the contours of the smoothed field", not "smoothed contours"."""
    terms = thing.having(Role.DERIVATION)
    if thing.results:
        return [term for term in terms if term.words not in thing.words.partition(thing.results[0].words)[0]]
    head = thing.words.partition(" of ")[0]
    return terms[: next((at for at, term in enumerate(terms) if term.words in head), 0)]


def _that_fit(terms: list[Term], thing: Thing) -> list[Term]:
    """As many of the first terms as give something that the thing can be made of."""
    first = (thing.having(Role.DERIVATION) or thing.results)[0]
    if first.role is Role.FOLLOWER:
        return terms
    wanted, fitting = tuple(data for operation in first.operations for data in operation.takes[0].data), 0
    given = fields = {loader.gives for loader in with_role(Role.LOADER)}
    for count, term in enumerate(terms, 1):
        able = [(op, data) for op in term.operations for data in given if issubclass(data, op.takes[0].data)]
        given = {made for op, data in able for made in fields if issubclass(made, op.output_data([data]))}
        fitting = count if any(issubclass(data, wanted) for data in given) else fitting
    return terms[:fitting]
