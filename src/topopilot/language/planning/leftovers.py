"""Finds the words of a message that may carry meaning and had no effect on the plan."""

from collections.abc import Sequence

from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.subjects import refers_to_data
from topopilot.language.plan import Item, Plan, Step
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import OUTPUTS, PLACES, VERBS, Cue
from topopilot.language.vocabulary.neutral import NARROWING_ADJECTIVES, NARROWING_NOUNS, REGIONS
from topopilot.language.vocabulary.roles import Role, fills_pane, is_adjustment, kinds_slot
from topopilot.language.words.token import Token

_MUST_ACT = (
    *(Cue.NOT, Cue.WITHOUT, Cue.REMOVE, Cue.OFF, Cue.BELOW, Cue.ABOVE, Cue.UNIT, Cue.TIMES, Cue.MEANS, Cue.GUIDED),
    *(Cue.BIGGER, Cue.SMALLER, Cue.SAVE, Cue.UNDO, Cue.AXIS, Cue.LAST, Cue.SECOND, Cue.BEFORE_AND_AFTER, Cue.OR),
    *(Cue.REVERSED, Cue.HALF, *PLACES),
)


def leftovers(text: Text, plan: Plan, earlier: Sequence[Item], settings: Sequence[Setting]) -> list[str]:
    left = [token for token in text.tokens if not token.used and _matters(text, token, plan, earlier, settings)]
    return list(dict.fromkeys(token.text for token in left))


def _matters(text: Text, token: Token, plan: Plan, earlier: Sequence[Item], settings: Sequence[Setting]) -> bool:
    senses = token.senses
    if token.remark:
        return not _is_excused_remark(text, token, plan, earlier, settings)
    if token.negated:
        return not _is_excused_negation(text, token, plan, settings)
    if token.number and text.before(token).negated:
        return not any(setting.token.number for setting in settings)
    if token.dimension:
        dimensions = {given.grid.dimension for given in plan.field_types}
        return "x" not in token.word and bool(dimensions) and token.dimension not in dimensions
    if token.is_unknown or token.asks or token.values or token.number:
        return True
    if senses.beyond or senses.color or senses.colormap or token.is_only_a_color_key:
        return True
    if token.named(Role.FOLLOWER) and not token.is_plural and text.after(token, Cue.IT).has(Cue.TO):
        return False  # "Move it to 0.7."
    if token.corrects and senses.slots and text.before(token).word in ("i meant", "i mean"):
        return not any(token in setting.tokens for setting in settings)  # "I meant the radius."
    if senses.cues - set(OUTPUTS):
        return _cue_matters(text, token, plan)
    if senses.neutral:
        return _narrows_the_next(text, token) or _picks_a_file(text, token, plan) or _lacks_regions(text, token, plan)
    if slots := [*senses.slots, *senses.counts]:
        is_series = bool(senses.counts) and any(given.steps for given in plan.field_types)
        return not is_series and not any(item.step(slot) for item in plan.items for slot in slots)
    return senses.from_catalogue


def _narrows_the_next(text: Text, token: Token) -> bool:
    """Words that are idle elsewhere make another quantity of "the potential temperature" and "the slope of a.vti"."""
    after = text.adjacent(token)
    if after.array or after.named(Role.DESCRIPTOR):
        return token.word in NARROWING_ADJECTIVES
    is_shown = text.before(token).has(Cue.SHOW, Cue.WANT, Cue.COMPUTE, Cue.OF) or bool(text.before(token).array)
    return token.word in NARROWING_NOUNS and is_shown and after.has(Cue.OF)


def _lacks_regions(text: Text, token: Token, plan: Plan) -> bool:
    """As in "give each peak its own region", where only the peaks would be drawn."""
    is_named = token.word in REGIONS or f"{text.adjacent(token, -1).word} {token.word}" in REGIONS
    return is_named and bool(plan.descriptors) and not any(map(fills_pane, plan.descriptors))


def _picks_a_file(text: Text, token: Token, plan: Plan) -> bool:
    """As in "the good one"."""
    return len(plan.paths) > 1 and text.adjacent(token, -1).word == "the" and text.adjacent(token).word == "one"


def _cue_matters(text: Text, token: Token, plan: Plan) -> bool:
    """Most words of grammar need no effect of their own."""
    ends_clause = text.after(token).has(Cue.STOP, Cue.COMMA)
    may_be_prepared = any(item.needs_preparing and not item.declined for item in plan.items)
    if token.has(Cue.TIME):
        is_series = any(given.steps for given in plan.field_types)
        return not plan.has_followers and (any(map(kinds_slot, plan.descriptors)) or not is_series)
    if token.has(Cue.SIGNIFICANT, Cue.SMALL):
        return not may_be_prepared and not any(item.preparation for item in plan.items)
    if token.has(Cue.LARGE):
        return not may_be_prepared
    if token.has(Cue.COLOR):  # Only a field is coloured by something, and that by itself.
        by = next((other for other in text.following_in_phrase(token) if other.has(Cue.BY)), None)
        return by is not None and (bool(plan.descriptors) or not refers_to_data(text.after(by, Cue.ITS)))
    if token.has(Cue.REMOVE) and ends_clause and " " in token.text:
        return False  # "Never mind." is only a way to begin.
    if token.has(Cue.REPLACE) and not token.has(Cue.INSTEAD, Cue.ALSO):
        toggles = any(other.word in ("off", "back") for other in text.phrase(token))  # "Turn the field off."
        return not toggles and not any(map(_is_a_change_made, text.following(token)))
    if token.word == "double":
        return True
    if token.word == "overwrite":
        return not any(other.has(Cue.SAVE) for other in text)
    if token.has(Cue.FIRST, Cue.LAST) and text.adjacent(token, -1).word == "the":
        # "The first one" and "all but the first" pick something out, and "the first 5 steps" counts.
        return token.has(Cue.LAST) or ends_clause or text.adjacent(token).word in ("", "one", "ones")
    if token.has(Cue.AXIS):
        return token is not text.tokens[0] or not token.has(Cue.YES)
    return token.has(*_MUST_ACT) and not token.has(Cue.YES, Cue.KEEP) and not (token.has(Cue.LAST) and ends_clause)


def _is_a_change_made(token: Token) -> bool:
    names_change = sort_of(token) or token.has(Cue.APART, Cue.DEFAULT, Cue.BIGGER, Cue.SMALLER)
    is_pane = token.negated and token.has(Cue.APART)
    return token.used and bool(names_change) and not (token.path or token.has(Cue.FIELD) or is_pane)


def _is_excused_negation(text: Text, token: Token, plan: Plan, settings: Sequence[Setting]) -> bool:
    """What is ruled out needs no effect, as long as the plan is without it and the request says what instead."""
    sort = sort_of(token)
    if token.values:
        return any(setting.slots[0] in token.values for setting in settings)
    if token.number:
        lists = [value for step in plan.steps for value in step.values.values()]
        if any(isinstance(value, tuple) and token.number.value in value for value in lists):
            return False
    if _is_a_value(token):
        instead = [other for other in _values_given(text, settings) if sort_of(other) == sort]
        return any(other.corrects or not token.corrects for other in instead)
    if token.has(Cue.IT, Cue.THEM):
        return text.before(token).has(Cue.INSTEAD_OF) or token.word == "that"
    return not (token.senses.beyond or token.named(Role.DERIVATION) or token.has(Cue.APART, *PLACES))


def _is_excused_remark(
    text: Text, token: Token, plan: Plan, earlier: Sequence[Item], settings: Sequence[Setting]
) -> bool:
    """What is only talked about needs no effect, as long as the request settles that matter itself."""
    takes_up = any(text.precedes(token, word) and text.before(word).has(Cue.COMPUTE) for word in text.having(Cue.IT))
    may_correct = takes_up or any(word.has(Cue.CORRECTION) for word in text.tokens[: text.index(token)])
    if token.values and not token.negated:
        return _is_in_plan(token, plan)
    if token.has(Cue.FIRST) and may_correct:
        return False  # "No, the first one was right."
    if _is_a_value(token):
        return not may_correct and _is_settled(text, token, plan, settings)
    if token.is_unknown:
        asking = (*VERBS, Cue.UNDO, Cue.DOUBLE, Cue.HALF, Cue.YES, Cue.NO)
        return any(other.has(*asking) or sort_of(other) not in (None, "path", "field") for other in text)
    if not (named := token.named(Role.DESCRIPTOR, Role.PREPARATION, Role.FOLLOWER, Role.DERIVATION)):
        return not token.senses.beyond or token.is_participle
    if any(map(is_adjustment, named)) and any(step.operation in named for step in plan.steps):
        return any(setting.slots[0].operation in named for setting in settings if setting.slots)
    steps = [step for item in (*plan.items, *earlier) for step in item.steps if step.operation in named]
    overtaken = any(text.precedes(token, other) for other in text.naming(Role.DESCRIPTOR))
    return any(_has_its_kinds(step, token) for step in steps) or token.negated or (overtaken and not may_correct)


def _is_in_plan(saying: Token, plan: Plan) -> bool:
    given = [(slot, value, step) for slot, value in saying.values.items() for step in plan.steps]
    return any(step.operation is slot.operation and step.value(slot.parameter) == value for slot, value, step in given)


def _is_settled(text: Text, value: Token, plan: Plan, settings: Sequence[Setting]) -> bool:
    """Whether a value in a remark is one that the request gives too, or has no use for."""
    given = any(sort_of(other) == sort_of(value) for other in _values_given(text, settings))
    if not value.number:
        return given and not text.before(value, Cue.OF).has(Cue.IT, Cue.THEM)  # "And those in red, so they show."
    beside = (text.before(value), text.after(value))
    meant_for = text.phrase(value) if text.phrase_has(value, Cue.FOR) else []
    cued = [slot for word in (*beside, *meant_for) for slot in (*word.senses.slots, *word.senses.counts)]
    unset = [s for s in cued for item in plan.items if (step := item.step(s)) and s.parameter not in step.values]
    if beside[0].senses.counts or (unset and not any(slot.is_required for slot in unset)):
        return False
    prepares = any(other.named(Role.PREPARATION) or other.has(Cue.UNTOUCHED) for other in text)
    return given or prepares or not value.is_percentage


def _has_its_kinds(step: Step, token: Token) -> bool:
    kinds = [choice for choice in token.senses.choices if choice.slot.operation is step.operation]
    return all(
        choice.value in (step.value(choice.slot.parameter) or (choice.value,)) or isinstance(choice.value, tuple)
        for choice in kinds
    )


def _is_a_value(token: Token) -> bool:
    return sort_of(token) in ("number", "color") or bool(token.senses.choices and not token.named(Role.DESCRIPTOR))


def _values_given(text: Text, settings: Sequence[Setting]) -> list[Token]:
    tokens = [*(setting.token for setting in settings), *(token for token in text if token.senses.color and token.used)]
    return [token for token in tokens if not token.negated]
