"""Turns what a message asks for and rules out into items of the plan."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from topopilot.language.plan import Item, Step, same_data
from topopilot.language.planning.draft import Draft, Wish
from topopilot.language.planning.kinds import KindChoice
from topopilot.language.planning.making_way import make_way
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import kinds_slot, slots_of
from topopilot.language.words.token import quote


def grant(draft: Draft, wanted: Sequence[Wish], unwanted: Sequence[Wish], retargeted: bool) -> None:
    """If the picture was `retargeted` to other data, the wishes for those fields are met already."""
    if retargeted:
        wanted, unwanted = ([wish for wish in wishes if wish.operation] for wishes in (wanted, unwanted))
    vacated = [wish for wish in unwanted if _gives_way(draft, wish, wanted)]
    for wish in unwanted:
        if not any(_narrows(draft, wish, other) for other in wanted):
            _remove(draft, wish, keeps_place=wish in vacated)
    for wish in wanted:
        narrowing = [other for other in unwanted if _narrows(draft, other, wish)]
        existing = _existing(draft, wish, retargeted)
        for item in existing or [_add(draft, wish)]:
            if slot := kinds_slot(wish.operation):
                KindChoice(draft, item, wish, slot).make(narrowing, replacing=bool(vacated), is_new=not existing)
            _fulfil(item, wish)
    make_way(draft, wanted, retargeted)
    draft.drop([item for item in draft.plan.items if item.kinds == ()])


def _narrows(draft: Draft, unwanted: Wish, wish: Wish) -> bool:
    """ "All but the saddles" rules kinds out of what the same message asks for."""
    return unwanted.operation is wish.operation and bool(unwanted.kinds) and not draft.matching(wish)


def _gives_way(draft: Draft, unwanted: Wish, wanted: Sequence[Wish]) -> bool:
    has_successor = any(wish.operation is unwanted.operation or not draft.matching(wish) for wish in wanted)
    return has_successor and bool(draft.matching(unwanted))


def _remove(draft: Draft, wish: Wish, keeps_place: bool) -> None:
    text, items = draft.text, draft.matching(wish)
    names_value = any(text.after(want.token, Cue.AT, Cue.FOR).number for want in wish.wants)
    if names_value and wish.operation and slots_of(wish.operation, "numbers"):
        return  # It is one of the values that goes.
    names_field = not wish.operation and not any(want.subject and want.subject.is_generic for want in wish.wants)
    if names_field and len({str(item.data) for item in draft.old}) > 1:
        items = [item for item in draft.old if same_data(item.data, wish.data)]
    slot, in_vain = kinds_slot(wish.operation), f"I can't leave out just the {wish.token.text} here"
    for item in items:
        wish.wants[0].items.append(item)
        if not slot or not wish.kinds or not all(want.names_kinds for want in wish.wants):
            draft.drop([item])
        elif not KindChoice(draft, item, wish, slot).leave_out() and not keeps_place:
            text.doubt(in_vain)
    if wish.kinds and not items and any(item.colors_slot for item in draft.old):
        text.doubt(in_vain)


def _existing(draft: Draft, wish: Wish, retargeted: bool) -> list[Item]:
    """The items that the wish changes. To export one is to change a copy of it."""
    items = draft.matching(wish)
    if retargeted and not items:
        items = [item for item in draft.old if item.descriptor is wish.operation]
    if items and wish.exported:
        draft.plan.items.append(replace(items[0].copy(), exported=True))
        return draft.plan.items[-1:]
    if _wants_a_second(draft, wish):
        return []
    covering = [item for item in items if set(wish.kinds) <= set(item.kinds or ())]
    return covering if wish.followers and covering else items


def _wants_a_second(draft: Draft, wish: Wish) -> bool:
    """ "Put the unsimplified diagram next to it" adds one, where there is a simplified one."""
    varied = any(
        want.prepared or want.unprepared or (want.token.senses.choices and not want.names_kinds) for want in wish.wants
    )
    return varied and draft.says_of(wish, Cue.ALSO, Cue.APART, *PLACES) and not draft.answering


def _add(draft: Draft, wish: Wish) -> Item:
    item = Item(deepcopy(wish.data), [Step(wish.operation)] if wish.operation else [], exported=wish.exported)
    item.refit()
    draft.plan.items.append(item)
    draft.new.append(item)
    return item


def _fulfil(item: Item, wish: Wish) -> None:
    for follower in wish.followers:
        item.follow(follower)
    for want in wish.wants:
        want.items.append(item)
        for choice, token in want.qualifiers:
            if step := item.step(choice.slot):
                step.set(choice.slot.parameter, choice.value, quote(want.token, token))
