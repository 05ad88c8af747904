"""Why a message may come to no plan."""

from topopilot.language.plan import Plan, arrays_of
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, is_adjustment
from topopilot.language.words.token import quote
from topopilot.workflow.parameters import Question


class Refusal(Exception):
    """The message asks for what can't be done. The text says why."""


class Open(Exception):
    """Nothing can be planned until this is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question


def refuse_methods(text: Text, plan: Plan) -> None:
    """Raises for a method that no operation has."""
    _refuse_unknown_method(text)
    _refuse_preparing_by_derivation(text)
    _refuse_condition_on_another(text, plan)


def _refuse_unknown_method(text: Text) -> None:
    """As in "with the Hungarian algorithm"."""
    for before, token, after in zip(text.tokens, text.tokens[1:], text.tokens[2:], strict=False):
        is_named = token.is_unknown and after.has(Cue.METHOD) and not token.remark and not before.has(Cue.NOT)
        if is_named and text.before(token, Cue.A).has(Cue.COMPUTE, Cue.WITH, Cue.BY):
            raise Refusal(f"I have no {quote(token, after)}, so I ran nothing. `help` lists what I can do.")


def _refuse_preparing_by_derivation(text: Text) -> None:
    """As in "gradient-based simplification"."""
    for token in text.naming(Role.DERIVATION):
        preparing = [other for other in text.naming(Role.PREPARATION) if other.clause == token.clause]
        if token.negated or not preparing:
            continue
        before, after = text.before(token, Cue.ITS), text.after(token, Cue.FIELD)
        describes = after.has(Cue.GUIDED) or (after in preparing and not after.is_participle)
        is_used = before.word in ("using", "with", "via") and text.precedes(preparing[0], token)
        if describes or is_used or before.has(Cue.MEANS, Cue.BY):
            operation = preparing[0].named(Role.PREPARATION)[0]
            raise Refusal(
                f"I can't do {operation.label} by the {token.text}. The one on offer: {operation.explanation()}"
            )


def _refuse_condition_on_another(text: Text, plan: Plan) -> None:
    """As in "mask the temperature where the pressure is below 3"."""
    arrays = [token.array for token in text if token.array]
    arrays += [name for item in plan.items for name in arrays_of(item.data[0])]
    for token in text.naming(Role.DERIVATION):
        operation, link = token.named(Role.DERIVATION)[0], text.after(token, Cue.IT, Cue.FIELD, Cue.ALL)
        link = text.after(link) if link.array else link
        judged = text.after(link).array if link.has(Cue.WHERE, Cue.BY) and is_adjustment(operation) else ""
        if judged and (own := next((name for name in arrays if name != judged), None)):
            raise Refusal(
                f"A {operation.label} goes by a field's own values, so I ran nothing. A formula can go by "
                f"another's: `calculate where({judged} < 0, nan, {own})`."
            )
