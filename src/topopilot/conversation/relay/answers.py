"""What the user has answered. An answer is asked for once, and binds the host from then on."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from topopilot.conversation.proposals import Proposal
from topopilot.conversation.relay.decisions import Decision, Subject, Values, amended, decisions
from topopilot.conversation.relay.effects import Compute, FormField, form_field
from topopilot.conversation.relay.gate import RELAYED, RelayedWorkflow, RelayGate
from topopilot.conversation.relay.typed_values import as_text, from_text
from topopilot.errors import BadInput
from topopilot.workflow.workflow import Origin

Ask = Callable[[str, Sequence[FormField]], Mapping[str, str]]
"""Shows the user a message and a form, and gives the text of each field. It raises `BadInput` if they decline."""

_MESSAGE = "Your assistant's workflow depends on these values. Accept or change each: it is asked only once."
_MOST_FORMS = 5


@dataclass(frozen=True)
class UserAnswer:
    """`is_own` says that the user typed the value, and didn't just accept the host's."""

    words: str
    values: Values
    is_own: bool


@dataclass
class UserAnswers:
    """The answers on each subject by their value, with the latest last."""

    _given: dict[Subject, dict[str, UserAnswer]] = field(default_factory=dict)

    def settle(
        self, gate: RelayGate, proposal: Proposal, compute: Compute, ask: Ask | None, asks_again: bool = False
    ) -> tuple[RelayedWorkflow, list[str]]:
        """Return the proposal with every decision made, and a sentence on each value that differs from the host's.

        With `ask`, the user is asked about whatever they haven't answered, and a value that contradicts an answer is
        refused unless the host `asks_again`. Without it, values stay relayed, and those that are lacking are an error.
        """
        answered: dict[str, UserAnswer] = {}
        notes, problems, forms = list[str](), dict[str, str](), 0
        while True:
            proposed = RelayedWorkflow(gate, proposal)
            proposed.check_panes()
            every = decisions(proposed)
            pending = [one for one in every if one.name not in answered and self._is_open(one)]
            if not pending:
                break
            choices = [(one, self._latest(one)) for one in pending if one.values is None and one.subject in self._given]
            if not choices or (asks_again and ask):
                if not forms and not (asks_again and ask):
                    self._refuse_contradictions(pending, can_ask=ask is not None)
                if not ask:
                    self._require_values(pending, compute)
                    break
                if (forms := forms + 1) > _MOST_FORMS:
                    raise BadInput(
                        f"The user's answers can't be used. {' '.join(problems.values())} Ask them yourself."
                    )
                choices = self._asked(pending, compute, ask, problems)
            proposal, names = amended(proposed, [(one, answer.values) for one, answer in choices])
            for name, (one, answer) in zip(names, choices, strict=True):
                answered[name] = answer
                notes += [_note(one, name, answer)] if answer.is_own or one.values is None else []
        self._remember([(one, answered[one.name]) for one in every if one.name in answered])
        for one in every:
            self._credit(proposed, one)
        return proposed, list(dict.fromkeys(notes))

    def _remember(self, answers: Sequence[tuple[Decision, UserAnswer]]) -> None:
        """This comes last, since a subject may depend on another answer, such as the array."""
        for decision, answer in answers:
            subject, value = decision.identity
            others = {key: earlier for key, earlier in self._given.get(subject, {}).items() if key != value}
            self._given[subject] = others | {value: answer}

    def _answer(self, decision: Decision) -> UserAnswer | None:
        subject, value = decision.identity
        return self._given.get(subject, {}).get(value)

    def _latest(self, decision: Decision) -> UserAnswer:
        return [*self._given[decision.subject].values()][-1]

    def _is_open(self, decision: Decision) -> bool:
        """A default needs no answer, unless the user has typed another value in its place."""
        if decision.is_default and not (decision.subject in self._given and self._latest(decision).is_own):
            return False
        return self._answer(decision) is None

    def _refuse_contradictions(self, pending: Sequence[Decision], can_ask: bool) -> None:
        faults = [
            f"{one.name}: the user answered {self._latest(one).words!r}, which is {_as_params(self._latest(one))}, "
            f"and this has {as_text(one, one.values)}."
            for one in pending
            if one.values is not None and one.subject in self._given
        ]
        if faults:
            again = " If they have since asked for another value, set ask_again, and they get a form." * can_ask
            raise BadInput("\n".join([*faults, f"Their answer binds.{again}"]))

    def _require_values(self, pending: Sequence[Decision], compute: Compute) -> None:
        lacking = [one for one in pending if one.values is None]
        questions = []
        for one, asked in self._fields(lacking, pending, compute, {}):
            how = f"Then give it as params.{one.slot.parameter} of {one.node}."
            if one.rail:
                how = (
                    f"Then put a {one.slot.operation.name()} node before {one.node}, "
                    f'or for none give {one.node} "waives": ["{one.rail.waiver}"].'
                )
            questions.append(f"- {asked.title}. {asked.description} {how}")
        if questions:
            preface = "These are the user's to decide. Unless their request already says, ask them:"
            raise BadInput("\n".join([preface, *questions]))

    def _fields(
        self, asked: Sequence[Decision], pending: Sequence[Decision], compute: Compute, problems: Mapping[str, str]
    ) -> list[tuple[Decision, FormField]]:
        """One for each distinct value."""
        unsettled, fields = [one.sketch for one in pending if one.values is None], []
        for one in {one.identity: one for one in reversed(asked)}.values():
            before = f"You answered {self._latest(one).words} before." if one.subject in self._given else ""
            fields.append((one, form_field(one, unsettled, compute, problems.get(one.name, before))))
        return sorted(fields, key=lambda pair: asked.index(pair[0]))

    def _asked(
        self, pending: Sequence[Decision], compute: Compute, ask: Ask, problems: dict[str, str]
    ) -> list[tuple[Decision, UserAnswer]]:
        """The answers that can be used. For each of the others, `problems` gets what the next form says of it."""
        fields = self._fields(pending, pending, compute, problems)
        texts, answers = ask(_MESSAGE, [asked for _, asked in fields]), {}
        for one, asked in fields:
            words = texts.get(asked.name, "").strip()
            try:
                values = one.values if one.values and words == asked.proposed else from_text(one, words)
            except BadInput as error:
                problems[one.name] = f"{words!r:.80} can't be used. {error}"
            else:
                is_own = one.values is None or as_text(one, values) != asked.proposed
                answers[one.identity] = UserAnswer(words, values, is_own)
        return [(one, answers[one.identity]) for one in pending if one.identity in answers]

    def _credit(self, proposed: RelayedWorkflow, decision: Decision) -> None:
        """An origin is never carried over from the base, where the same value may have been about other data."""
        planned, answer = proposed.nodes[decision.node], self._answer(decision)
        origin = Origin("answer", answer.words) if answer else Origin("default") if decision.is_default else RELAYED
        defaults = planned.operation.Parameters.defaults()
        for name in [decision.rail.waiver] if decision.rail else (decision.values or {}).keys() & planned.values.keys():
            is_plain_flag = (
                name != decision.slot.parameter and name in defaults and planned.values[name] == defaults[name]
            )
            planned.origins[name] = Origin("default") if is_plain_flag else origin


def _as_params(answer: UserAnswer) -> str:
    return json.dumps(dict(answer.values), default=str)


def _note(decision: Decision, name: str, answer: UserAnswer) -> str:
    instead = "" if decision.values is None else f", and not your {as_text(decision, decision.values)}"
    return f"The user answered {answer.words!r} for {name}. That was used{instead}."
