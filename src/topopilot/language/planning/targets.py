"""Finds which items of the plan each value of a message is for."""

from collections.abc import Sequence

from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.want import Want
from topopilot.language.plan import Item, Plan, same_data
from topopilot.language.planning.draft import Draft
from topopilot.language.planning.singling_out import singled_out
from topopilot.language.planning.sources import Sources
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, Slot, kinds_slot, role
from topopilot.language.words.token import Token

Mentions = dict[Token, list[Item]]
"""The items that each word of a message stands for."""


def find_mentions(text: Text, wants: Sequence[Want], sources: Sources, plan: Plan) -> Mentions:
    mentions = place_mentions(text, plan.items)
    for token, items in mentions.items():
        gives_value = any(sort_of(other) in ("color", "number") for other in text.phrase(token))
        token.used |= bool(items) and len(plan.panes) > 1 and gives_value
    for subject, referents in sources.referents.items():
        own = [want for want in wants if want.subject is subject]
        fields = [item for want in own if not want.operations for item in want.items]
        owned = [item for want in own if want.owned for item in want.items]
        chains = [sources.chain(referent) for referent in referents if referent.base.loader]
        alike = [item for item in plan.items if any(same_data(item.data, chain) for chain in chains)]
        mentions |= dict.fromkeys(subject.tokens, fields or owned or alike)
    named = [item for want in wants for item in want.items]
    overlays = [item for item in plan.items if item.analysis and item.occupies == "overlay" and item not in named]
    points = [item for item in overlays if kinds_slot(item.descriptor)]
    plurals = [want for want in wants if want.operations and want.token.is_plural]
    for token in text.having(Cue.THEM):
        earlier = [want for want in plurals if text.precedes(want.token, token)]
        mentions[token] = earlier[-1].items if earlier else points or overlays
    return mentions | {want.token: want.items for want in wants if not want.negated and want.operations}


def place_mentions(text: Text, items: Sequence[Item]) -> Mentions:
    """ "The left one" stands for what is in that pane."""
    panes = sorted({item.pane or 0 for item in items})
    places = {Cue.LEFT: panes[:1], Cue.RIGHT: panes[-1:], Cue.MIDDLE: panes[1:-1]}
    in_place = {cue: [item for item in items if item.pane in own] for cue, own in places.items()}
    return {token: in_place[cue] for token in text for cue in places if token.has(cue)}


def find_targets(draft: Draft, mentions: Mentions, setting: Setting, rivals: Sequence[Setting]) -> list[Item]:
    """`rivals` are all the message's values for the same parameter, this one among them."""
    text, slot = draft.text, setting.slots[0]
    items = [item for item in draft.plan.items if any(map(item.step, setting.slots))]
    if setting.items:
        return [item for item in items if item in setting.items]
    if role(slot.operation) in (Role.LOADER, Role.DERIVATION) and len({item.path for item in items}) < 2:
        # Everything made from one field shares these steps.
        return items if draft.new else singled_out(text, [setting.token], items, draft.old)
    several = len({repr(other.value) for other in rivals}) > 1 and not any(other.token.corrects for other in rivals)
    if len(items) < 2 or (text.phrase_has(setting.token, Cue.BOTH, Cue.ALL) and not several):
        return items
    in_order = text.having(Cue.RESPECTIVELY) or text.are_listed([other.token for other in rivals])
    if several and len(rivals) == len(items) and in_order:
        return [items[rivals.index(setting)]]
    is_one_threshold = not several and not slot.is_look and slot.meaning.unit == "fraction"
    if is_one_threshold and draft.answering and (left_open := [item for item in items if _lacks(item, slot)]):
        return left_open
    is_for_all = is_one_threshold and (draft.answering or not draft.old)
    if not is_for_all and (anchored := _anchored(text, mentions, setting.token, items, far=several)):
        if not several and any(item in draft.new and item not in anchored for item in items):
            _doubt_reach(text, mentions, setting.token, items)
        return [item for item in items if item in anchored]
    if several:
        text.doubt(f"I wasn't sure what {setting.token.text} is for")
    chosen = [item for item in items if item in draft.new] or singled_out(text, [setting.token], items, draft.old)
    if slot.is_look and slot.meaning.form == "number" and _picture_count(chosen) > 1:
        chosen = [item for item in chosen if item.occupies != "pane"]
        if _picture_count(chosen) > 1 and setting.value is not None:
            text.doubt(f"I used {setting.token.text} for more than one thing")
    return chosen


def _lacks(item: Item, slot: Slot) -> bool:
    return bool((step := item.step(slot)) and step.operation.lacking(step.values))


def _picture_count(items: Sequence[Item]) -> int:
    return len({item.embedding.operation for item in items if item.embedding})


def _anchored(text: Text, mentions: Mentions, value: Token, items: Sequence[Item], far: bool) -> list[Item]:
    """The items named nearest to a value: right after it, else before it, else later in its phrase."""
    after = text.following_in_phrase(value, Cue.COLORMAP, Cue.SIZE)
    leading = after[:2] if after and after[0].has(Cue.FOR, Cue.ON, Cue.TO) else after[:1]
    nearest = [*leading, *text.preceding_in_phrase(value), *after, *(text.preceding(value) if far else ())]
    named = ([item for item in mentions.get(token, []) if item in items] for token in nearest)
    return next(filter(None, named), [])


def _doubt_reach(text: Text, mentions: Mentions, value: Token, items: Sequence[Item]) -> None:
    """A value at the end of a list may be for all of it."""
    is_last = all(text.precedes(token, value) for token, named in mentions.items() if set(named) & set(items))
    if is_last and not text.phrase_has(value, Cue.LEFT, Cue.RIGHT) and not text.after(value).has(Cue.FOR):
        text.doubt(f"I used {value.text} only for what stands next to it")
