"""One picture drawn several times: at several time steps, or before and after a step such as smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from topopilot.language.mentions.moments import Moment
from topopilot.language.plan import Item, Plan, Step
from topopilot.language.planning.adjustments import Adjustment
from topopilot.language.syntax.text import EDGE, Text, sort_of
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses, senses_of
from topopilot.language.vocabulary.roles import Op, Role, is_adjustment
from topopilot.language.words.token import Token


@dataclass
class Side:
    """One copy of the picture. `token` speaks of it, and is `EDGE` for what is on show already."""

    token: Token
    without: Op | None = None
    moment: Moment | None = None

    def of(self, item: Item) -> Item:
        copy = item.copy()
        copy.data = [step for step in copy.data if step.operation is not self.without]
        if self.moment:
            picking = Step(senses_of("pick step").operations[0])
            for end in picking.operation.lacking({}):
                picking.set(end, self.moment.step, self.moment.words)
            copy.data.append(picking)
        copy.refit()
        return copy


def before_and_after(text: Text, plan: Plan, adjustments: Sequence[Adjustment]) -> list[Side]:
    """As in "smoothed, next to the original". Where the message names each side's data, it needs no copies."""
    if _names_several(text) or len(plan.panes) > 1 or len(adjustments) > 1 or text.naming(Role.PREPARATION):
        return []
    present = list(dict.fromkeys(step.operation for step in plan.steps if is_adjustment(step.operation)))
    if not adjustments:
        return _beside_the_original(text, plan, present)
    (new,) = adjustments
    operation, changed = new.step.operation, Side(new.token)
    if new.describes or operation in present:
        return []
    if both := text.having(Cue.BEFORE_AND_AFTER):
        return _arranged(text, [Side(both[0], operation), changed], both)
    if (raw := text.having(Cue.ORIGINAL)) and text.having(Cue.APART, *PLACES) and not present:
        sides = sorted([Side(raw[0], operation), changed], key=lambda side: text.index(side.token))
        if _are_contrasted(text, sides[0].token, sides[1].token):
            sides.sort(key=lambda side: bool(plan.items) and side is changed)  # What is on show keeps its place.
            return _arranged(text, sides, [*raw, *text.having(Cue.SAME)])
    is_added = text.verb(new.token).has(Cue.SHOW, Cue.WANT) or text.phrase_has(new.token, Cue.BESIDE, Cue.NEW_PANE)
    if plan.items and is_added and _only_places(text) and text.phrase_has(new.token, Cue.APART, *PLACES):
        return _arranged(text, [Side(EDGE, operation), changed], [])
    return []


def _names_several(text: Text) -> bool:
    return any(sum(sort_of(token) == sort for token in text) > 1 for sort in ("path", "array"))


def _are_contrasted(text: Text, one: Token, other: Token) -> bool:
    """They are in "raw and smoothed", and not in "smooth the raw data"."""
    is_parted = any(token.has(Cue.APART, *PLACES) for token in text.between(one, other))
    if is_parted and text.naming(Role.DESCRIPTOR, Role.DERIVATION):
        text.doubt("I drew the same things on both sides")
    return is_parted or (text.after(one).has(Cue.AND) and text.are_listed([one, other]))


def _beside_the_original(text: Text, plan: Plan, present: Sequence[Op]) -> list[Side]:
    if not _only_places(text):
        return []
    for token in text:
        undone = senses_of(token.word.removeprefix("un")).operations if token.word.startswith("un") else []
        is_plain = token.has(Cue.ORIGINAL) and len(present) == 1 and not any(item.preparation for item in plan.items)
        if meant := [operation for operation in present if is_plain or operation in undone]:
            return _arranged(text, [Side(EDGE), Side(token, meant[0])], [token])
    return []


def _only_places(text: Text) -> bool:
    """Whether it asks for another pane, and names nothing new to put there."""
    things = ("path", "array", "descriptor", "field", "color", Role.DERIVATION, Role.LOADER)
    return bool(text.having(Cue.APART, *PLACES)) and not any(sort_of(token) in things for token in text)


def at_moments(text: Text, plan: Plan, moments: Sequence[Moment]) -> list[Side]:
    """As in "steps 0 and 11, side by side"."""
    sides = [Side(moment.token, moment=moment) for moment in moments]
    if len(sides) < 2 or _names_several(text) or plan.has_followers or text.naming(Role.FOLLOWER):
        return []
    between = text.between(moments[0].token, moments[-1].token)
    if not text.having(Cue.APART, *PLACES) or any(sort_of(token) not in (None, "number") for token in between):
        text.doubt("I drew the whole picture once for each time step")
    return _arranged(text, sides, [])


def _arranged(text: Text, sides: list[Side], words: Sequence[Token]) -> list[Side]:
    """From left to right. It takes over these words and those for places, so the rest reads as one picture."""

    def rank(side: Side) -> int:
        return text.phrase_has(side.token, Cue.RIGHT) - text.phrase_has(side.token, Cue.LEFT)

    if text.having(Cue.LEFT, Cue.MIDDLE, Cue.RIGHT) and len({rank(side) for side in sides}) < len(sides):
        text.doubt("I wasn't sure in which order to put the panes")
    sides = sorted(sides, key=rank)
    for token in (*words, *text.having(Cue.APART, *PLACES)):
        token.senses = Senses(neutral=True)
    return sides


def lay_out_sides(text: Text, plan: Plan, sides: Sequence[Side]) -> None:
    panes = plan.panes
    if len(panes) > 1 or len({repr(item.data[0].values) for item in plan.items}) > 1:
        text.doubt("I repeated the whole picture for the comparison")
    plan.items = [item for item in plan.items if item.exported]
    for place, (side, pane) in enumerate((side, pane) for side in sides for pane in panes):
        for copy in map(side.of, pane):
            copy.pane = place
            plan.items.append(copy)
    if sides[0].moment:
        plan.step = None
