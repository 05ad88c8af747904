"""Compares the picture before and after a follow-up, and doubts a change that its words don't plainly call for.

The other stages each judge a few words. A sentence that misleads one of them mostly shows here, as a loss.
"""

from collections.abc import Sequence

from topopilot.language.mentions.want import Want
from topopilot.language.plan import Item, Plan, arrays_of, same_source
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Role, slots_of
from topopilot.language.words.token import quote


def doubt_side_effects(text: Text, before: Plan, after: Plan, wants: Sequence[Want]) -> None:
    if not before.items:
        return
    kept = {item.mark: item for item in after.items}
    lost = [item for item in before.items if item.mark not in kept]
    if lost or any(_is_reduced(item, kept[item.mark]) for item in before.items if item.mark in kept):
        _doubt_negations(text, wants)
    _doubt_named_loss(text, after, lost)
    _doubt_comparison(text)
    _doubt_old_color(text, before)
    if any(same_source(old.data, new.data) for old in before.items for new in after.items):
        _doubt_panes(text, before, after, [item for item in lost if not _is_ruled_out(item, wants)])
    _doubt_instead(text, before, lost, wants)
    if after.outline() == before.outline() and (more := text.having(Cue.MORE)):
        text.doubt(f"I found nothing to change for {more[0].text!r}")
    elif after.outline() == before.outline() and not text.having(Cue.SAVE) and _asks_for_change(text):
        text.doubt("As I read it, that changes nothing")


def _asks_for_change(text: Text) -> bool:
    cues = text.having(Cue.REPLACE, Cue.INSTEAD, Cue.INSTEAD_OF, Cue.CORRECTION, Cue.BUT)
    cues += [token for token in text if token.has(Cue.NOT, Cue.DOUBLE) or token.word in ("not", "don't", "dont")]
    lacks_value = text.having(Cue.COLORMAP, Cue.COLOR) and not any(sort_of(token) == "color" for token in text)
    return bool(cues or lacks_value) or any(token.remark and not token.is_filler for token in text.tokens)


def _doubt_named_loss(text: Text, after: Plan, lost: Sequence[Item]) -> None:
    """As in "the maxima can stay, the other points can go"."""
    gone = {item.descriptor for item in lost} - {*after.descriptors}
    for token in text.tokens:
        if not token.negated and not gone.isdisjoint(token.named(Role.DESCRIPTOR)) and not text.having(Cue.INSTEAD):
            text.doubt(f"I wasn't sure whether the {token.text} should stay")


def _is_reduced(old: Item, new: Item) -> bool:
    fewer_kinds = set(old.kinds or ()) - set(new.kinds or ())
    return bool(fewer_kinds) or len(new.analysis) < len(old.analysis) or bool(old.preparation and not new.preparation)


def _is_ruled_out(item: Item, wants: Sequence[Want]) -> bool:
    return any(other.mark == item.mark for want in wants if want.negated for other in want.items)


def _doubt_negations(text: Text, wants: Sequence[Want]) -> None:
    """In "make the radius 0.1, not the threshold", the "not" takes nothing away. It does in "maxima, not minima"."""
    gives_value = any(sort_of(token) in ("number", "color") and not token.negated for token in text)
    says_more = gives_value or any(not want.negated for want in wants)
    for word in text.having(Cue.NOT, Cue.CORRECTION):
        if word.has(Cue.CORRECTION):
            if any(token.negated and not token.corrects for token in text.tokens[: text.index(word)]):
                text.doubt(f"I didn't take {word.text!r} to undo the removal before it")
            continue
        earlier, thing = text.before(word, Cue.COMMA, Cue.BUT, Cue.AND), text.after(word, Cue.ITS)
        is_object = not gives_value and not text.before(earlier).has(Cue.TO, Cue.FOR, Cue.ON)
        contrasts = thing.negated and sort_of(earlier) == sort_of(thing) and is_object
        declines = thing.negated and (word.word.startswith("no ") or word.word == "no" or thing.named(Role.PREPARATION))
        if says_more and not contrasts and not declines:
            text.doubt(f"I took {quote(*text.phrase(word)).strip(' ,.;')!r} to take something away")


def _doubt_comparison(text: Text) -> None:
    """No value is ever copied from one thing to another."""
    for link in text.having(Cue.AS):
        compares = any(token.has(Cue.SAME, Cue.BIGGER, Cue.SMALLER) for token in text.preceding_in_phrase(link))
        if compares and sort_of(other := text.after(link)) not in (None, "number"):
            text.doubt(f"I took nothing over from the {other.text}")


def _doubt_old_color(text: Text, before: Plan) -> None:
    """In "green instead of blue", the old colour may say which of several things is meant."""
    looks = [(step, slot) for step in before.steps for slot in slots_of(step.operation, "colors", "colormap")]
    for token in text:
        if token.negated and sort_of(token) == "color":
            form = "colormap" if token.senses.colormap else "colors"
            values = [step.value(slot.parameter) for step, slot in looks if slot.meaning.form == form]
            distinct = {each for value in values for each in (value.values() if form == "colors" else [value])}
            if len(distinct) > 1:
                text.doubt(f"I didn't take {token.text!r} to say which thing to change")


def _doubt_panes(text: Text, before: Plan, after: Plan, unnamed_losses: Sequence[Item]) -> None:
    """With several panes, most follow-ups are about one of them."""
    if len(before.panes) < 2:
        return
    merges = len(after.panes) < len(before.panes) and (text.having(*PLACES) or any(t.word == "there" for t in text))
    loses = merges or any(item.occupies != "pane" for item in unnamed_losses)
    if loses and not text.having(Cue.REMOVE, Cue.OFF, Cue.KEEP, Cue.TOGETHER, Cue.ONE_PANE):
        text.doubt("I wasn't sure how much of the other panes to keep")
    elif len(after.panes) > len(before.panes) and not text.having(Cue.BESIDE, Cue.NEW_PANE, Cue.APART):
        if any(all(item.occupies == "overlay" for item in pane) for pane in after.panes):
            text.doubt("I wasn't sure whether you want another pane")
    elif after.outline() == before.outline() and text.having(Cue.ALSO):
        text.doubt("That is in one of the panes already")


def _doubt_instead(text: Text, before: Plan, lost: Sequence[Item], wants: Sequence[Want]) -> None:
    """A replacement that also speaks of what is there may be meant to keep some of it, or to say what goes."""
    cues = text.having(Cue.INSTEAD)
    if not cues:
        return
    if lost and all(want.negated for want in wants) and not text.naming(Role.FOLLOWER) and wants:
        text.doubt("I found nothing to put in its place")
    arrays = {name for item in lost for name in arrays_of(item.data[0])}
    pointing = [token for token in text.having(Cue.THEM) if lost and text.before(token).has(Cue.SHOW, Cue.KEEP)]
    pointing += [
        token for token in text if token.array in arrays and not token.negated and token.clause != cues[0].clause
    ]
    shown = [want for want in wants if not want.negated and any(op in before.descriptors for op in want.operations)]
    elsewhere = [want.token for want in shown if want.token.clause < cues[0].clause and len(shown) > 1]
    for token in [*pointing, *elsewhere][:1]:
        text.doubt(f"I wasn't sure whether {token.text!r} should stay")
