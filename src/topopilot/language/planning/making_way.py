"""Decides which of the items that a message didn't mention stay in the picture."""

from collections.abc import Sequence

from topopilot.language.plan import Item, same_data, same_source
from topopilot.language.planning.draft import Draft, Wish
from topopilot.language.syntax.text import EDGE, Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Role, kinds_slot
from topopilot.language.words.token import Token


def make_way(draft: Draft, wishes: Sequence[Wish], retargeted: bool) -> None:
    mentioned = [item for wish in wishes for want in wish.wants for item in want.items]
    others = [item for item in draft.old if item in draft.plan.items and item not in mentioned]
    drawn, new = [wish for wish in wishes if not wish.exported], [item for item in draft.new if not item.exported]
    if draft.says(Cue.RESET):
        return draft.drop(others)
    _doubt_only(draft.text, drawn)
    if not others or not drawn:
        return None
    if _excludes_the_rest(draft, drawn, [item for item in mentioned if item not in new]):
        return draft.drop(others)
    joins = draft.says(Cue.APART, Cue.KEEP, Cue.TOGETHER, *PLACES) and not draft.says(Cue.INSTEAD)
    if not new or joins or any(draft.says_of(wish, Cue.ALSO) for wish in drawn):
        return None
    if draft.removed:
        return draft.drop(_hidden_backgrounds(draft, others))
    if not any(same_source(item.data, other.data) for item in new for other in draft.old):
        if spoken_of := [token for token in draft.text if any(token.path == other.path for other in others)]:
            _doubt_loss(draft.text, spoken_of[0], new)
        return draft.drop(others)
    if any(token.names_file for token in draft.text) and not retargeted and not draft.answering:
        if all(item.occupies == "overlay" for item in new) and all(item in new for item in mentioned):
            draft.text.doubt("I started a new picture, since you named the file again")
        return draft.drop(others)
    for item in new:
        draft.drop(_displaced_by(draft, item, others))
    return None


def _doubt_loss(text: Text, name: Token, new: Sequence[Item]) -> None:
    if not name.negated and all(item.path != name.path for item in new):
        text.doubt(f"I started a new picture, without {name.text}")


def _doubt_only(text: Text, wishes: Sequence[Wish]) -> None:
    """ "X with its tree. Just the tree" asks for two things and then for one."""
    for token in text.having(Cue.ONLY):
        if inside := [wish for wish in wishes if wish.is_in_clause(token)]:
            of_kinds = any(w.names_kinds and w.token.clause == token.clause for wish in inside for w in wish.wants)
            is_afterthought = token.sentence > 0 and not any(wish.operation for wish in inside)
            repeats = is_afterthought or any(len(wish.wants) > 1 for wish in inside)
            unclear = len(inside) < len(wishes) and repeats and not of_kinds
        else:
            excludes = token.word.startswith("nothing") or bool(text.before(token).senses.slots)
            has_field = len(wishes) > 1 and any(not wish.operation for wish in wishes)
            unclear = excludes and has_field and token.word not in ("nothing else", "nothing more")
        if unclear:
            text.doubt(f"I wasn't sure what {token.text!r} leaves out")


def _excludes_the_rest(draft: Draft, wishes: Sequence[Wish], changed: Sequence[Item]) -> bool:
    """ "Only the tree" does. "Only the maxima", of points on show, narrows those."""
    exclusive = [wish for wish in wishes if _is_exclusive(draft, wish)]
    narrowed = any(item.analysis[0].quotes.get(s.parameter) for item in changed if (s := kinds_slot(item.descriptor)))
    filters = [token for token in draft.text.naming(Role.FOLLOWER) if token.values]
    qualified = any(want.qualifiers for wish in exclusive for want in wish.wants)
    qualified |= any(draft.text.phrase_has(token, Cue.ONLY) for token in filters)
    # In "replace the tree with just the minima", the message has said what goes.
    replaces = bool(draft.removed) and draft.says(Cue.INSTEAD)
    adds_pane = bool(draft.new) and draft.says(*PLACES)
    return bool(exclusive) and not (draft.answering or narrowed or qualified or replaces or adds_pane)


def _is_exclusive(draft: Draft, wish: Wish) -> bool:
    """ "Just" often only softens: "just make them red", "add the peaks and nothing else"."""
    for token in draft.text.having(Cue.ONLY):
        after = draft.text.after(token)
        softens = token.word == "just" and (draft.says(Cue.ALSO) or draft.is_styled(wish) or after.has(Cue.COMPUTE))
        softens |= token.word.startswith("nothing") and draft.says_of(wish, Cue.ALSO)
        if (wish.is_in_clause(token) or token.word.startswith("nothing")) and not softens and not after.number:
            return True
    return False


def _hidden_backgrounds(draft: Draft, others: Sequence[Item]) -> list[Item]:
    """In a picture of one pane, a new background takes the old one's place."""
    if len({item.pane for item in draft.old}) > 1 or all(item.occupies != "background" for item in draft.new):
        return []
    return [item for item in others if item.occupies == "background"]


def _displaced_by(draft: Draft, item: Item, others: Sequence[Item]) -> Sequence[Item]:
    text = draft.text
    instead = draft.says(Cue.INSTEAD) or (draft.says(Cue.CORRECTION, Cue.NO) and not draft.answering)
    on_top = draft.says(Cue.ON, Cue.MARK, Cue.UNDER) or next(iter(text), EDGE).has(Cue.WITH, Cue.AND)
    analyses = [other for other in others if other.analysis]
    picture = item.embedding and item.embedding.operation
    kin = [other for other in others if other.embedding and other.embedding.operation is picture]
    rivals = [other for other in others if other.occupies == "background"]
    if item.occupies == "background" and (instead or not on_top or not rivals):
        doomed = (kin or rivals) if rivals else analyses if instead else []
        left = [other for other in analyses if other not in doomed and other not in draft.removed]
        belongs = same_source if on_top and not instead else same_data
        strangers = [other for other in left if not belongs(other.data, item.data)]
        unasked = not instead and (left if rivals else item.analysis)
        if unasked or strangers or len(doomed) > 1:
            text.doubt("I wasn't sure how much of the last picture to keep")
        return [*doomed, *strangers]
    if instead:
        alike = [other for other in analyses if other.occupies == item.occupies]
        replaced = kin or (others if item.occupies == "pane" else alike or analyses or others)
        if len(replaced) > 1 or (on_top and item.occupies != "pane" and not kin and not analyses):
            text.doubt("I wasn't sure how much of the last picture to replace")
        return replaced
    if analyses and not on_top and item.occupies != "pane":
        text.doubt(f"I wasn't sure whether to {'replace' if kin else 'keep'} what is already shown")
    return [] if on_top else kin
