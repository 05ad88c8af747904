"""What a number with no word of its own may be for."""

import re
from collections.abc import Sequence

from topopilot.language.mentions.want import Want
from topopilot.language.plan import Plan, bounds_of
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses, senses_of
from topopilot.language.vocabulary.roles import Role, Slot, all_slots, guardrails, slots_of
from topopilot.language.words.token import Token
from topopilot.workflow.guardrails import Prepared


def expected_slots(text: Text, wants: Sequence[Want], plan: Plan, asked: Sequence[str]) -> list[list[Slot]]:
    """From the likeliest: the answer to a question, what a want needs, or a new value for an old one."""
    required = [slot for slot in all_slots("number", "numbers") if slot.is_required]
    return [_answering(required, plan, asked), _needed(required, wants), _changeable(text, plan)]


def settle_cutoffs(text: Text, plan: Plan) -> None:
    """Where nothing is simplified, "the cutoff" is that of the picture's one mask or filter."""
    bounds = list(bounds_of(plan.items))
    is_simplified = any(item.preparation or item.needs_preparing for item in plan.items)
    may_simplify = text.naming(Role.DESCRIPTOR, Role.PREPARATION) or any(token.is_percentage for token in text)
    if len(bounds) != 1 or is_simplified or may_simplify:
        return
    for token in text:
        if token.senses.slots and token.is_any_cutoff:
            token.senses = Senses(slots=bounds)
            text.doubt(f"I took {token.text!r} to be that of the {bounds[0].operation.label}")


def _answering(required: Sequence[Slot], plan: Plan, asked: Sequence[str]) -> list[Slot]:
    rails = [rail for item in plan.items if (rail := item.needs_preparing)]
    preparations = [rail.preparation for rail in rails if rail.question and rail.question.topic in asked]
    answers = [slot for slot in required if slot.topic in asked or slot.operation in preparations]
    return [slot for slot in answers if not (slot.meaning.counts and slot.operation.Parameters.one_of)]


def _needed(required: Sequence[Slot], wants: Sequence[Want]) -> list[Slot]:
    operations = [operation for want in wants if not want.negated for operation in want.operations]
    operations += [rail.preparation for operation in operations for rail in guardrails(operation, Prepared)]
    return [slot for slot in required if slot.operation in operations and not slot.meaning.counts]


def _changeable(text: Text, plan: Plan) -> list[Slot]:
    changes = text.having(Cue.BIGGER, Cue.SMALLER)
    if changes and (text.having(Cue.THEM) or re.search("big|small|large|tiny", changes[0].word)):
        return senses_of("size").slots
    if any(token.number and text.after(token, Cue.OF).has(Cue.THEM) for token in text):  # "Only 20 of them."
        own = [slot for descriptor in plan.descriptors for slot in slots_of(descriptor, "number")]
        return [slot for slot in own if slot.meaning.counts]
    given = [
        slot
        for step in plan.steps
        for slot in slots_of(step.operation, "number", "numbers")
        if step.values.get(slot.parameter, slot.meaning.everything) != slot.meaning.everything
    ]
    if not any(_is_no_count(text, token) for token in text):
        return given
    alternatives = [Slot(slot.operation, name) for slot in given for name in slot.operation.Parameters.one_of]
    return [slot for slot in (*alternatives, *given) if slot not in alternatives or not slot.meaning.counts]


def _is_no_count(text: Text, token: Token) -> bool:
    """A number such as those of "0.5" and "at 3"."""
    if not token.number:
        return False
    return not token.number.is_whole or text.before(token).has(Cue.AT, Cue.FIELD, Cue.AND)
