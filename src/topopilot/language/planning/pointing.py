"""Edits that name no descriptor: "track them", "stop tracking", "hide the spheres", "all of them"."""

from collections.abc import Sequence
from itertools import product

from topopilot.language.plan import Item, Plan, same_source
from topopilot.language.planning.draft import Draft
from topopilot.language.planning.targets import place_mentions
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, feeds, is_filter, kinds_slot
from topopilot.language.words.token import Token


def edit_by_pointing(draft: Draft, followers: Sequence[Token], asked: Sequence[str]) -> None:
    """`followers` are the words such as "track" that no want took."""
    text, plan = draft.text, draft.plan
    for token in followers:
        follower = token.named(Role.FOLLOWER)[0]
        for item in plan.items:
            if item.descriptor and feeds(item.descriptor, follower):
                token.used = True
                item.follow(follower)
        if token.is_plural and token.used and text.phrase_has(token, Cue.ONLY):  # "Only their tracks."
            draft.drop([item for item in plan.items if not any(step.operation is follower for step in item.analysis)])
    in_pane = place_mentions(text, plan.items) if len(plan.panes) > 1 else {}
    for token in [token for token in text if token.negated and not token.used]:
        if not (token.has(Cue.THEM) and text.before(token).has(Cue.INSTEAD_OF)):
            _take_away(draft, token, in_pane.get(token, []))
    _lift_filters(draft)
    says_more = any(sort_of(token) in ("descriptor", "number", "color") or token.values for token in text)
    if not draft.new and not says_more:
        _keep_only_a_shape(text, plan)
    if not text.naming(Role.DESCRIPTOR):
        for item in plan.items:
            if item not in draft.new:
                _show_every_kind(text, item, asked)


def _take_away(draft: Draft, token: Token, in_pane: Sequence[Item]) -> None:
    followers = token.named(Role.FOLLOWER)
    # "Without those above 0.8" asks for all the others, which no removal gives.
    token.used = bool(followers) and not token.values
    adds_data = any(not same_source(new.data, old.data) for new in draft.new for old in draft.old)
    if adds_data and not draft.text.verb(token).has(Cue.REMOVE):
        return  # In "b.vti beside it, with no spheres", it is about the new data.
    for item in [item for item in draft.plan.items if item in draft.old]:
        if any(step.operation in followers for step in item.analysis):
            if token.is_plural:
                draft.text.doubt("I kept the points, and stopped tracking them")
            item.analysis = [step for step in item.analysis if step.operation not in followers]
            item.refit()
        elif item in in_pane or _stands_for(token, item):
            if token.has(Cue.THEM) and sum(other.occupies == "overlay" for other in draft.old) > 1:
                draft.text.doubt(f"I took {token.text!r} to mean everything drawn on top")
            draft.drop([item])
            token.used = True


def _lift_filters(draft: Draft) -> None:
    """ "All of the minima", where only the lowest few are on show."""
    text = draft.text
    if any(token.values and not token.negated for token in text):
        return
    for word, item in product(text.having(Cue.ALL), draft.old):
        noun = text.after(word, Cue.OF, Cue.ITS)
        is_meant = noun.has(Cue.THEM) or item.descriptor in noun.named(Role.DESCRIPTOR)
        kept = [step for step in item.analysis if not is_filter(step.operation)]
        if is_meant and not noun.negated and kept != item.analysis:
            item.analysis = kept
            text.doubt(f"I took {word.text!r} to lift the filter")


def _stands_for(token: Token, item: Item) -> bool:
    """As "them" does for any overlay, and "the spheres" for points."""
    names_balls = not token.has(Cue.SIZE) and any(s.parameter == "radius" and item.step(s) for s in token.senses.slots)
    return item.occupies == "overlay" and (token.has(Cue.THEM) or (names_balls and bool(kinds_slot(item.descriptor))))


def _keep_only_a_shape(text: Text, plan: Plan) -> None:
    """ "Only the spheres", "just the lines"."""
    for token in text:
        if not token.senses.slots or token.negated or not text.phrase_has(token, Cue.ONLY):
            continue
        levels = token.senses.counts[:1] if token.word in ("lines", "surfaces") else []
        if named := [item for item in plan.items if _stands_for(token, item) or any(map(item.step, levels))]:
            token.used, plan.items = True, named


def _show_every_kind(text: Text, item: Item, asked: Sequence[str]) -> None:
    """ "All kinds", or "all" as the answer to which."""
    if not (slot := kinds_slot(item.descriptor)):
        return
    for token in text.having(Cue.ALL, Cue.BOTH):
        after = text.after(token, Cue.OF)
        answers = slot.topic in asked and token.has(Cue.ALL) and not after.senses.counts and not after.has(Cue.SERIES)
        if answers or any(other.word.removesuffix("s") in ("kind", "type", "sort") for other in text.phrase(token)):
            token.used = True
            if slot.is_required:
                item.analysis[0].set(slot.parameter, slot.meaning.everything, token.text)
            else:
                item.analysis[0].unset(slot.parameter)
