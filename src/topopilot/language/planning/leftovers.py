"""Finds the words of a message that may carry meaning and had no effect on the plan."""

from collections.abc import Sequence

from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.subjects import refers_to_data
from topopilot.language.plan import Item, Plan, Step, data_type
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import OUTPUTS, PLACES, VERBS, Cue
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token

_MUST_ACT = (
    *(Cue.NOT, Cue.WITHOUT, Cue.REMOVE, Cue.OFF, Cue.BELOW, Cue.ABOVE, Cue.UNIT, Cue.TIMES, Cue.MEANS, Cue.GUIDED),
    *(
        Cue.BIGGER,
        Cue.SMALLER,
        Cue.SAVE,
        Cue.UNDO,
        Cue.AXIS,
        Cue.LAST,
        Cue.SECOND,
        Cue.BEFORE_AND_AFTER,
        Cue.OR,
        *PLACES,
    ),
)


def leftovers(text: Text, plan: Plan, earlier: Sequence[Item], settings: Sequence[Setting]) -> list[str]:
    left = [token for token in text.tokens if not token.used and _matters(text, token, plan, earlier, settings)]
    return list(dict.fromkeys(token.text for token in left))


def _matters(text: Text, token: Token, plan: Plan, earlier: Sequence[Item], settings: Sequence[Setting]) -> bool:
    operations = {step.operation for item in plan.items for step in item.steps}
    types = [given for item in plan.items if (given := data_type(item.data))]
    if token.remark:
        return not _is_excused_remark(text, token, plan, earlier, settings)
    if token.negated:
        return not _is_excused_negation(text, token, plan, settings)
    if token.number and text.before(token).negated:
        return not any(setting.token.number for setting in settings)
    if token.dimension:
        return "x" not in token.word and bool(types) and all(given.grid.dimension != token.dimension for given in types)
    if (
        token.is_unknown
        or token.asks
        or token.values
        or token.number
        or token.senses.beyond
        or token.senses.color
        or token.senses.colormap
    ):
        return True
    if token.named(Role.FOLLOWER) and not token.is_plural and text.after(token, Cue.IT).has(Cue.TO):
        return False  # "Move it to 0.7."
    if token.has(Cue.TIME):
        followed = any(len(item.analysis) > 1 for item in plan.items)
        has_points = any(item.descriptor and "kinds" in item.descriptor.Parameters.model_fields for item in plan.items)
        return not followed and (has_points or not any(given.steps for given in types))
    if token.has(Cue.SIGNIFICANT, Cue.SMALL):
        return not any(item.preparation or (item.needs_preparing and not item.declined) for item in plan.items)
    if token.has(Cue.LARGE):
        return not any(item.needs_preparing and not item.declined for item in plan.items)
    if token.has(Cue.COLOR):
        by = [other for other in text.following(token) if other.has(Cue.BY) and other.phrase == token.phrase]
        return bool(by) and (
            not refers_to_data(text.after(by[0], Cue.ITS)) or any(item.analysis for item in plan.items)
        )
    if token.has(Cue.REMOVE) and text.after(token).has(Cue.STOP, Cue.COMMA) and " " in token.text:
        return False  # "Never mind." is only a way to begin.
    if token.has(Cue.REPLACE) and not token.has(Cue.INSTEAD, Cue.ALSO):
        acts = any(
            other.used
            and (sort_of(other) or other.has(Cue.APART, Cue.DEFAULT, Cue.BIGGER, Cue.SMALLER))
            and not (other.path or other.has(Cue.FIELD))
            for other in text.following(token)
        )
        return not acts
    if token.word == "overwrite":
        return not any(other.has(Cue.SAVE) for other in text)
    if token.has(Cue.AXIS):
        return token is not text.tokens[0] or not token.has(Cue.YES)
    if token.has(*_MUST_ACT):
        return not token.has(Cue.YES, Cue.KEEP) and not (
            token.has(Cue.LAST) and text.after(token).has(Cue.STOP, Cue.COMMA)
        )
    if token.senses.cues - set(OUTPUTS) or token.senses.neutral:
        return False
    slots = [*token.senses.slots, *token.senses.counts]
    if slots:
        is_series = bool(token.senses.counts) and any(given.steps for given in types)
        return not is_series and not any(slot.operation in operations for slot in slots)
    return token.senses.from_catalogue


def _is_excused_negation(text: Text, token: Token, plan: Plan, settings: Sequence[Setting]) -> bool:
    """What is ruled out needs no effect, as long as the plan is without it and the request says what instead."""
    sort = sort_of(token)
    if token.number:
        lists = [value for item in plan.items for step in item.steps for value in step.values.values()]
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
    position = text.index(token)
    takes_up = any(text.index(word) > position and text.before(word).has(Cue.COMPUTE) for word in text.having(Cue.IT))
    may_correct = takes_up or any(word.has(Cue.CORRECTION) for word in text.tokens[:position])
    if _is_a_value(token):
        settled = any(sort_of(other) == sort_of(token) for other in _values_given(text, settings))
        cued = [
            slot
            for word in (text.before(token), text.after(token))
            for slot in (*word.senses.slots, *word.senses.counts)
        ]
        open_slots = [
            slot
            for slot in cued
            for item in plan.items
            if (step := item.step(slot)) and slot.parameter not in step.values
        ]
        if token.number and (
            text.before(token).senses.counts or (open_slots and not any(slot.is_required for slot in open_slots))
        ):
            return False
        prepares = any(other.named(Role.PREPARATION) or other.has(Cue.UNTOUCHED) for other in text)
        return not may_correct and (settled or bool(token.number and (prepares or not token.number.percent)))
    named = token.named(Role.DESCRIPTOR, Role.PREPARATION, Role.FOLLOWER, Role.DERIVATION)
    if token.is_unknown:
        return any(
            other.has(*VERBS, Cue.UNDO, Cue.DOUBLE, Cue.HALF, Cue.YES, Cue.NO)
            or sort_of(other) not in (None, "path", "field")
            for other in text
        )
    if not named:
        return not token.senses.beyond or token.is_participle
    steps = [step for item in (*plan.items, *earlier) for step in item.steps if step.operation in named]
    present = any(_has_its_kinds(step, token) for step in steps)
    overtaken = any(other.named(Role.DESCRIPTOR) and text.index(other) > position for other in text)
    return present or token.negated or (overtaken and not may_correct)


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
