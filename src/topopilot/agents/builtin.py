"""The built-in orchestrator: the parser's plan, put to the gate through the same tools that a model calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from topopilot.agents.building import Builder, call, conclude, listed, reworded
from topopilot.agents.inquiring import in_question, inquire, pointed_at
from topopilot.conversation.abilities import abilities, opening
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.report import asking, explanation
from topopilot.conversation.session import Words
from topopilot.language.asides import Strongest, explained, export_options, strongest, tutors_topic
from topopilot.language.mentions.saves import Save
from topopilot.language.obstacles import Open, Refusal
from topopilot.language.plan import Item, Plan, Step, plan_of
from topopilot.language.questions import read_question
from topopilot.language.replies import Stance, stance
from topopilot.language.request import Understanding
from topopilot.language.syntax.clauses import read
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.thread import REST, possible_part, understand_thread
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.tokenizing import tokenize
from topopilot.workflow.parameters import Question

_OUTPUTS = {
    Cue.TABLE: "data",
    Cue.PICTURE: "picture",
    Cue.VIDEO: "video",
    Cue.SCRIPT: "script",
    Cue.WORKFLOW: "workflow",
    Cue.REPORT: "report",
}

_THRESHOLD_TOPICS = {"epsilon", "simplify"}
_SMALL_TALK = 4
"""A message of more words than this wants something, even if none of them says what."""


class Builtin:
    """Needs no model. It keeps no state: each turn is read afresh against the conversation's current picture."""

    def starts_anew(self, gate: Gate) -> bool:
        last = gate.messages[-1]
        if REST in last.answering:
            return stance(last.text, gate.folder) is not Stance.YES
        tokens = tokenize(last.text, gate.folder)
        if enquiry := read_question(last.text, gate.folder):
            return not enquiry.is_of_a_field
        if strongest(last.text, gate.folder) and gate.messages[-1].answering == ("confirm",):
            return True
        if read_question(gate.messages[0].text, gate.folder) and any(t.has(Cue.SHOW, Cue.SAVE) for t in tokens):
            return True
        asks = any(token.has(Cue.SHOW) or token.named(Role.DESCRIPTOR) for token in tokens)
        names_file = any(token.path for token in tokens) and not any(token.has(Cue.SAVE) for token in tokens)
        return names_file and (asks or "path" not in last.answering)

    def respond(self, gate: Gate) -> Verdict | Words:
        first, last, pending = gate.messages[0].text, gate.messages[-1].text, gate.transcript.pending
        if topic := tutors_topic(last, gate.folder):
            return Words("reply", call(gate, "explain", **topic), keeps_pending=True)
        if pending and len(gate.messages) > 1 and read_question(last, gate.folder):
            return Words("reply", asking(pending.questions), keeps_pending=True)
        if enquiry := read_question(first, gate.folder, in_question(gate)[0].paths):
            try:
                return inquire(gate, enquiry)
            except Refusal as refusal:
                return Words("refused", str(refusal))
            except Open as missing:
                return Verdict([missing.question])
        options, rest = export_options(first, gate.folder)
        wishes = [strongest(message.text, gate.folder) for message in gate.messages]
        keeping = next((wish for wish in reversed(wishes) if wish), None)
        if options or keeping:
            texts = [rest, *(message.text for message in gate.messages[1:])]
            gate = reworded(gate, *(wish.rest if (wish := strongest(text, gate.folder)) else text for text in texts))
        since = gate.messages[max((place for place, wish in enumerate(wishes, 1) if wish), default=0) :]
        answered = any(_THRESHOLD_TOPICS & set(message.answering) for message in since)
        return self._request(gate, options, None if answered else keeping)

    def _request(self, gate: Gate, options: dict[str, Any], keeping: Strongest | None) -> Verdict | Words:
        plan = plan_of(gate.transcript.current, gate.transcript.automatic)
        last = gate.messages[-1]
        text = read(last.text, gate.folder, plan.paths)
        if answer := self._aside(gate, text, plan):
            return answer
        thread = [(message.text, message.answering) for message in gate.messages]
        try:
            found = understand_thread(thread, pointed_at(gate) or plan, gate.standing, gate.folder)
        except Refusal as refusal:
            return Words("refused", str(refusal))
        except Open as missing:
            unknown = [token.text for token in text if token.is_unknown]
            asks = any(t.named(Role.DESCRIPTOR) or (t.has(Cue.SHOW) and missing.question.topic != "path") for t in text)
            asks = asks and (missing.question.topic != "path" or len(unknown) < 3)
            if unknown and not last.answering and not asks:
                return self._not_understood(unknown)
            return Verdict([missing.question])
        if keeping:
            return self._ask_for_threshold(gate, found, plan, keeping)
        return self._carry_out(gate, found, plan, options)

    def _ask_for_threshold(self, gate: Gate, found: Understanding, before: Plan, keeping: Strongest) -> Verdict | Words:
        """Whatever threshold is in force, the one that keeps so many is the user's to accept."""
        for item in found.plan.items:
            if rail := item.needs_preparing:
                item.preparation = Step(rail.preparation)
        verdict = self._carry_out(gate, found, before, {})
        if isinstance(verdict, Verdict) and verdict.advice:
            verdict.advice = replace(verdict.advice, kinds=(keeping.kind,), keep=keeping.count)
        return verdict

    def _aside(self, gate: Gate, text: Text, plan: Plan) -> Verdict | Words | None:
        """Whatever isn't a change to the picture."""
        named = [token for token in text if sort_of(token)]
        if beyond := [token for token in text if token.senses.beyond and not token.negated]:
            return self._refuse_part(gate, text, plan, beyond[0].senses.beyond, beyond[0].text)
        if operations := explained(text):
            return Words("reply", "\n\n".join(explanation(op.name()) for op in operations), keeps_pending=True)
        if text.having(Cue.HELP) and not any(sort_of(token) != "field" for token in named):
            return Words("reply", abilities(), keeps_pending=True)
        if (
            text.having(Cue.INSPECT, Cue.HELP)
            and not text.having(Cue.SHOW)
            and all(sort_of(token) in ("path", "field") for token in named)
        ):
            paths = [token.path for token in named if token.path] or plan.paths
            if paths:
                return Words(
                    "reply", "\n\n".join(call(gate, "inspect_file", path=path) for path in paths), keeps_pending=True
                )
        undoing = text.having(Cue.UNDO)
        if undoing and not (text.after(undoing[0]).has(Cue.TO) and any(sort_of(token) != "slot" for token in named)):
            rest = [
                token.text
                for token in text
                if sort_of(token) or token.is_unknown or token.has(Cue.DOUBLE, Cue.ORIGINAL, Cue.COLORMAP)
            ]
            doubts = [f"I would only go back one turn, and do nothing about {listed(rest)}"] if rest else []
            return conclude(gate, "undo", doubts=doubts)
        return None

    def _refuse_part(self, gate: Gate, text: Text, plan: Plan, what: str, word: str) -> Words:
        refusal = f"I can't {what} ({word!r}), so I ran nothing."
        rest = possible_part(tokenize(gate.messages[-1].text, gate.folder, plan.paths))
        asks = any(token.has(Cue.SHOW) or token.named(Role.DESCRIPTOR) for token in rest)
        if len(gate.messages) > 1 or not asks or not (plan.items or any(token.path for token in rest)):
            return Words("refused", f"{refusal} `help` lists what I can do.")
        return Words(
            "refused", f"{refusal} Say `yes` and I'll do the rest without that part.", Question(REST, "Do the rest?")
        )

    @staticmethod
    def _not_understood(words: Sequence[str]) -> Words:
        what = listed(words) if words else "what you want changed"
        return Words("refused", f"I didn't understand {what}, so I ran nothing. `help` lists what I can do.")

    def _carry_out(self, gate: Gate, found: Understanding, before: Plan, options: dict[str, Any]) -> Verdict | Words:
        changed = found.plan.outline() != before.outline()
        if not changed and not found.saves:
            if found.leftover or found.doubts:
                return self._not_understood(found.leftover)
            if not found.understood and len(gate.messages[-1].text.split()) > _SMALL_TALK:
                return self._not_understood([])
            if not before.items or not found.understood:
                return Words("reply", "What would you like to change?" if before.items else opening())
        if changed and not found.plan.panes:
            return Words("refused", "That would leave nothing to show. Ask for something else, or say `start over`.")
        doubts = [*found.doubts, *([f"I didn't understand or use {listed(found.leftover)}"] if found.leftover else [])]
        builder = Builder(gate)
        files = [file for save in found.saves for file in self._files(save, found.plan, builder)]
        files = [file | options if file["what"] == "data" else file for file in files]
        if options and all(file["what"] != "data" for file in files):
            return Words("refused", "Array names and coordinates are for exports of data. Say which result to export.")
        if found.saves and not changed:
            return conclude(gate, "export", files=files, doubts=doubts)
        views = [[builder.add(item.steps) for item in pane] for pane in found.plan.panes]
        verdict = conclude(gate, "visualize_embeddings", views=views, files=files, step=found.plan.step, doubts=doubts)
        # Questions about a plan that rests on nothing but a file's name would only lead the user on.
        return self._not_understood(found.leftover) if found.leftover and found.guessed and not verdict.run else verdict

    @staticmethod
    def _files(save: Save, plan: Plan, builder: Builder) -> list[dict[str, Any]]:
        file = {"what": _OUTPUTS[save.what], "path": save.path.path if save.path else ""}
        if save.what is not Cue.TABLE:
            return [file]
        items: Sequence[Item] = save.items or [item for item in plan.items if item.analysis] or plan.items
        results = dict.fromkeys(
            builder.add([step for step in item.steps if step is not item.embedding]) for item in items
        )
        return [{**file, "suffix": save.suffix, "step": name} for name in results]
