"""Attaches each number, and each "bigger" or "more", to the parameter that it is for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from topopilot.language.clauses import Text
from topopilot.language.grammar import Cue
from topopilot.language.lexicon import senses_of
from topopilot.language.plan import Item
from topopilot.language.roles import Role, Slot, all_slots
from topopilot.language.tokens import Token

_A_NOTCH = 1.5
_NEAR = 2


@dataclass(eq=False)
class Setting:
    """A value for whichever of `slots` the plan has. A `factor` scales it instead; with neither, it is unset."""

    slots: list[Slot]
    tokens: list[Token]
    value: Any = None
    factor: float | None = None
    removes: bool = False
    items: list[Item] = field(default_factory=list)
    """The items that were made for this value, where there is one for each of several."""

    @property
    def token(self) -> Token:
        return self.tokens[0]


@dataclass(eq=False)
class Run:
    """Neighbouring words that name one parameter: "edge radius", "persistence threshold"."""

    tokens: list[Token]
    slots: list[Slot]
    numbers: list[Token] = field(default_factory=list)


def find_runs(text: Text) -> list[Run]:
    runs: list[Run] = []
    for token in text:
        if not (slots := token.cued):
            continue
        last = runs[-1] if runs else None
        if (
            last
            and text.before(token, Cue.OF, Cue.FOR, Cue.POSSESSIVE, Cue.WITH, Cue.A) is last.tokens[-1]
            and token.phrase == last.tokens[-1].phrase
        ):
            shared = [slot for slot in last.slots if slot in slots]
            general = token.has(Cue.SIZE), all(other.has(Cue.SIZE) for other in last.tokens)
            looks = all(slot.is_look for slot in (*slots, *last.slots))
            if shared or (looks and any(general)):
                last.slots = (last.slots if general[0] else slots) if looks and any(general) else shared
                last.tokens.append(token)
                continue
        runs.append(Run([token], slots))
    return runs


class Amounts:
    """`expected` are the slots that a number with no word of its own may be for, in groups from the likeliest."""

    def __init__(self, text: Text, expected: Sequence[Sequence[Slot]]) -> None:
        self._text, self._expected = text, expected
        self.runs = find_runs(text)
        self.settings: list[Setting] = []
        self.step: Token | None = None
        self.pane_count: int | None = None
        factors = self._factors()
        for token in text:
            if token.number and not token.used and not token.negated and not self._is_ruled_out(token):
                self._place(token)
        self._narrow_sizes()
        self._ruled_out()
        self._everything()
        self._changes(factors)

    def _is_ruled_out(self, number: Token) -> bool:
        """In "not the isovalue 5", the negation falls on the word before the number."""
        before = self._text.before(number)
        return before.negated and before.phrase == number.phrase and bool(before.cued)

    def _add(self, slots: Sequence[Slot], number: Token, *words: Token) -> None:
        assert number.number
        value, number.used = number.number.value, True
        if slots[0].meaning.form == "numbers":
            values = [value, *([-value] if number.number.either_sign else [])]
            tokens = [number]
            while (link := self._text.after(tokens[-1])).has(Cue.AND, Cue.COMMA) and link.phrase == number.phrase:
                following = self._text.after(link, Cue.AND)
                if not following.number:
                    break
                following.used = True
                tokens.append(following)
                values.append(following.number.value)
            self.settings.append(Setting(list(slots), [*tokens, *words], tuple(values)))
        else:
            number.used = not number.number.either_sign
            whole = slots[0].is_whole and number.number.is_whole
            self.settings.append(Setting(list(slots), [number, *words], int(value) if whole else value))

    def _place(self, token: Token) -> None:
        assert token.number
        after, before = self._text.after(token), self._text.before(token)
        assigned = self._text.before(token, Cue.IS)
        if (
            token.number.is_whole
            and assigned.senses.counts
            and assigned.is_plural
            and not assigned.cued
            and not assigned.used
        ):
            assigned.used = True
            return self._add(assigned.senses.counts, token, assigned)
        has_own = self._text.after(after).text == "=" or bool(self._text.after(after).number and before.cued)
        if (
            token.number.is_whole
            and after.senses.counts
            and after.phrase == token.phrase
            and (after.is_plural or not after.cued)
            and not has_own
        ):
            after.used = True
            return self._add(after.senses.counts, token, after)
        if token.number.value in (2, 3, 4) and (after.has(Cue.APART, Cue.PANE, Cue.FIELD) or after.has(Cue.COMPONENT)):
            token.used = True
            self.pane_count = int(token.number.value) if after.has(Cue.APART, Cue.PANE) else None
            return None
        counted = [other for other in self._text.preceding(token) if other.senses.counts and other.is_plural]
        if (counted and after.has(Cue.OF) and self._text.after(after).has(Cue.THEM)) or (
            before.has(Cue.FIRST)
            and token.number.is_whole
            and not after.cued
            and not self._text.tokens[min(self._text.index(token) + 1, len(self._text.tokens) - 1)].is_unknown
        ):
            return self._add(
                counted[0].senses.counts
                if counted
                else [slot for slot in all_slots("number") if slot.meaning.counts and slot.meaning.everything],
                token,
            )
        noun = self._text.after(after)
        if token.number.is_whole and after.array and noun.senses.counts and noun.is_plural:
            return self._add(noun.senses.counts, token, noun)  # "9 pressure contours."
        if token.number.is_whole and before.senses.counts and not before.is_plural and not before.cued:
            token.used = before.used = True
            if (run := self._run_for(token)) and run.slots[0].is_whole and not run.slots[0].is_look:
                run.numbers.append(token)
                return self._add(run.slots, token, *run.tokens)
            self.step = token
            return None
        if self._is_a_label(token):
            token.used = True
            return None
        if run := self._run_for(token):
            run.numbers.append(token)
            return self._add(self._suiting(run.slots, token), token, *run.tokens)
        if token.number.percent:
            return self._add([slot for slot in all_slots("number") if slot.meaning.unit == "fraction"], token)
        return self._guess(token)

    def _is_a_label(self, token: Token) -> bool:
        """ "Figure 3" and "run 7" number something, and set nothing."""
        before = self._text.tokens[self._text.index(token) - 1]
        named = self._text.after(token).cued or self._text.after(token).senses.counts
        return before.has(Cue.LABEL) and token.text.isdigit() and not named and not before.senses.slots

    def _is_introduced(self, token: Token) -> bool:
        """Whether the word before a number leads up to a value, as "at", "try" or the start of a phrase does."""
        before = self._text.before(token, Cue.A, Cue.ONLY)
        leads = (
            Cue.FOR,
            Cue.AT,
            Cue.BY,
            Cue.TO,
            Cue.OF,
            Cue.WITH,
            Cue.IS,
            Cue.IT,
            Cue.COMPUTE,
            Cue.WANT,
            Cue.SAME,
            Cue.ALSO,
            Cue.FIELD,
        )
        answers = (Cue.YES, Cue.BELOW, Cue.ABOVE, Cue.CORRECTION, Cue.COMMA, Cue.AND, Cue.BUT, Cue.THEN, Cue.SO)
        return (
            before.phrase != token.phrase
            or before.has(*leads, *answers)
            or token.corrects
            or bool(before.senses.choices or before.senses.counts or before.path)
        )

    @staticmethod
    def _suiting(slots: Sequence[Slot], token: Token) -> list[Slot]:
        assert token.number
        return [slot for slot in slots if slot.meaning.unit == "fraction" or not token.number.percent]

    def _run_for(self, token: Token) -> Run | None:
        assert token.number
        text = self._text
        left, gap = self._nearest(token, [other for other in text.preceding(token) if other.phrase == token.phrase])
        right, ahead = self._nearest(token, [other for other in text.following(token) if other.phrase == token.phrase])
        if left and left.numbers and not (right is None and self._continues_list(token)):
            left = None
        if right and text.after(right.tokens[-1], Cue.OF, Cue.IS, Cue.AT, Cue.TO, Cue.BY).number and left:
            right = None
        linked = bool(right and 0 < ahead <= _NEAR + 1 and text.before(right.tokens[0], Cue.A).has(Cue.FOR, Cue.AS))
        if right and (
            linked
            or (
                ahead == 0
                and (not left or gap > 0)
                and not (left and gap <= _NEAR and text.before(token).has(Cue.BY, Cue.AT, Cue.OF, Cue.TO))
            )
        ):
            return right
        chosen = left or right
        if chosen and not token.number.percent and (ahead > 1 if not left else gap and not self._is_introduced(token)):
            text.doubt(f"I took {token.text} to go with {chosen.tokens[0].text!r}")
        if (
            chosen
            and chosen.slots[0].is_look
            and (gap if left else ahead) > _NEAR - 1
            and not any(t.has(Cue.SIZE) for t in chosen.tokens)
        ):
            if not left or text.before(token).has(Cue.AT):
                return None
            text.doubt(f"I took {token.text} to be for the {chosen.tokens[0].text}")
        elif left and right and gap > _NEAR and left.slots != right.slots:
            text.doubt(f"I took {token.text} to go with {left.tokens[0].text!r}")
        return chosen

    def _continues_list(self, token: Token) -> bool:
        return self._text.before(token).has(Cue.AND, Cue.COMMA, Cue.APART)

    def _nearest(self, number: Token, tokens: Sequence[Token]) -> tuple[Run | None, int]:
        for distance, token in enumerate(tokens):
            if token.number and not token.negated and not self._continues_list(number):
                break
            for run in self.runs:
                if token in run.tokens and not token.negated and self._suiting(run.slots, number):
                    return run, distance
        return None, 0

    def _guess(self, token: Token) -> None:
        assert token.number
        text = self._text
        idle = [
            run
            for run in self.runs
            if not run.numbers
            and not run.tokens[0].negated
            and (not run.slots[0].is_look or any(t.has(Cue.SIZE) for t in run.tokens))
        ]
        idle = [run for run in idle if not any(other.numbers and other.slots == run.slots for other in self.runs)]
        earlier = [
            setting
            for setting in self.settings
            if setting.token.number and text.before(token, Cue.AND, Cue.COMMA, Cue.AT).phrase == setting.token.phrase
        ]
        groups = [[slot for run in idle for slot in run.slots], *self._expected]
        for group in groups:
            suiting = [slot for slot in dict.fromkeys(group) if token.number.is_whole or not slot.is_whole]
            if token.number.is_whole and token.number.value > 1:
                suiting = [slot for slot in suiting if slot.meaning.unit != "fraction"] or suiting
            if not suiting:
                continue
            names, looks = {slot.parameter for slot in suiting}, {slot.is_look for slot in suiting}
            several = len(looks) > 1 or (len(names) > 1 and not suiting[0].is_look)
            if several or not self._is_introduced(token) or self._could_count(token, suiting[0]):
                text.doubt(f"I took {token.text} to be the {suiting[0].parameter.replace('_', ' ')}")
                suiting = suiting[:1]
            for run in idle:
                run.numbers += [token] if suiting[0] in run.slots else []
            return self._add(suiting, token)
        if earlier:
            text.doubt(f"I took {token.text} to be the same sort of value as {earlier[-1].token.text}")
            self._add(earlier[-1].slots, token)
        return None

    def _could_count(self, token: Token, slot: Slot) -> bool:
        """A lone "3" may be a level, or how many there are."""
        assert token.number
        alone = not self._text.after(token, Cue.AND, Cue.COMMA).number
        placed = self._text.before(token).has(Cue.AT, Cue.TO, Cue.FIELD)
        return (
            bool(slot.operation.Parameters.one_of)
            and token.number.is_whole
            and token.number.value > 1
            and alone
            and not placed
        )

    def _narrow_sizes(self) -> None:
        """In "the lines of the tree with radius 0.1", the radius is that of the lines."""
        for setting in self.settings:
            if len(setting.tokens) > 1 and not all(token.has(Cue.SIZE) for token in setting.tokens[1:]):
                continue
            near = [run for run in self.runs if not run.numbers and run.tokens[0].sentence == setting.token.sentence]
            for run in [run for run in near if run.slots[0].is_look and setting.slots[0].is_look][-1:]:
                if set(run.slots) - set(setting.slots):
                    if run.tokens[0].phrase == setting.token.phrase:
                        setting.slots = run.slots
                    else:
                        self._text.doubt(f"I didn't take {setting.token.text} to be for the {run.tokens[0].text}")

    def _ruled_out(self) -> None:
        """ "Skip the first 3 steps" is a start, and "remove the one at 2" shortens a list."""
        text = self._text
        for token in [token for token in text if token.number and (token.negated or self._is_ruled_out(token))]:
            assert token.number
            noun, phrase = text.after(token), text.phrase(token)
            skipping = [
                slot for slot in all_slots("number") if noun.text.lower().removesuffix("s") in slot.meaning.skips
            ]
            if skipping and text.before(token).has(Cue.FIRST):
                self.settings.append(Setting(skipping, [token, *phrase], int(token.number.value)))
            elif any(other.has(Cue.REMOVE) for other in phrase) and not any(
                set(s.tokens) & set(phrase) for s in self.settings
            ):
                self.settings.append(
                    Setting(list(all_slots("numbers")), [token, *phrase], (token.number.value,), removes=True)
                )

        for run in self.runs:
            # "Choose another threshold" gives no value, so it is asked for.
            vague = (
                not run.tokens[0].negated
                and not self.settings
                and not any(token.number or token.named(Role.DESCRIPTOR) for token in text)
            )
            if (
                vague
                and run.slots[0].is_required
                and text.verb(run.tokens[0]).has(Cue.COMPUTE, Cue.REPLACE)
                and not text.having(Cue.SAME)
                and run.tokens[0].senses.slots
                and not self._expected[0]
                and not text.having(Cue.DOUBLE, Cue.HALF)
            ):
                self.settings.append(Setting(run.slots, run.tokens))
            optional = [slot for slot in run.slots if not slot.is_required and not slot.is_look]
            if run.tokens[0].negated and optional and not any(token.number for token in text.phrase(run.tokens[0])):
                self.settings.append(Setting(optional, run.tokens))

    def _everything(self) -> None:
        """ "All steps", "the whole run"; or just "all", where that was the question."""
        text = self._text
        countable = [slot for slot in all_slots("number") if slot.meaning.everything is not None]
        asked = [slot for slot in countable if slot in self._expected[0]]
        for token in text.having(Cue.ALL):
            rest = [other for other in text.following(token, Cue.OF, Cue.ITS) if other.phrase == token.phrase]
            if (
                rest
                and rest[0].number
                and (said := [s for s in self.settings if s.token is rest[0] and s.slots[0] in countable])
            ):
                text.doubt(f"I took {rest[0].text} to be the number of steps, though you also said {token.text!r}")
                said[0].tokens.append(token)
            elif rest and (any(slot in countable for slot in rest[0].senses.counts) or rest[0].has(Cue.SERIES)):
                rest[0].used = True
                self.settings.append(Setting(countable, [token, rest[0]], countable[0].meaning.everything))
            elif (asked and (not rest or rest[0].has(Cue.THEM))) or token.text.lower() == "throughout":
                self.settings.append(Setting(countable, [token], countable[0].meaning.everything))

    def _factors(self) -> dict[int, tuple[Token, float]]:
        """For each phrase, "twice", "3 times" or "50% bigger", before those numbers are taken for values."""
        factors = {}
        for token in self._text:
            after = self._text.after(token)
            if token.has(Cue.DOUBLE, Cue.HALF):
                factors[token.phrase] = token, 2.0 if token.has(Cue.DOUBLE) else 0.5
            elif token.number and after.has(Cue.TIMES):
                smaller = self._text.after(after).has(Cue.SMALLER) and token.number.value
                factors[token.phrase] = token, 1 / token.number.value if smaller else token.number.value
                after.used = True
            elif token.number and token.number.percent and after.has(Cue.BIGGER, Cue.SMALLER):
                factors[token.phrase] = token, 1 + token.number.value * (1 if after.has(Cue.BIGGER) else -1)
            else:
                continue
            token.used = True
        return factors

    def _changes(self, factors: dict[int, tuple[Token, float]]) -> None:
        text, done = self._text, set()
        for token in [
            *(token for token, _ in factors.values()),
            *text.having(Cue.BIGGER, Cue.SMALLER, Cue.MORE, Cue.LARGE, Cue.SMALL),
        ]:
            runs = [run for run in self.runs if run.tokens[0].phrase == token.phrase and not run.tokens[0].negated]
            adjective = token.has(Cue.LARGE, Cue.SMALL)
            if adjective and not (runs and text.after(token) in runs[0].tokens and runs[0].slots[0].is_look):
                continue
            token.used = True
            sized = senses_of("thickness" if token.has(Cue.THICKNESS) else "size").slots
            fractions = [slot for slot in all_slots("number") if slot.meaning.unit == "fraction"]
            named = [run.slots for run in runs if not (token.has(Cue.MORE) and run.slots[0].is_look)]
            slots = named[0] if named else fractions if token.has(Cue.MORE) else sized
            given = [
                s
                for s in self.settings
                if s.value is not None
                and (
                    set(s.slots) & set(slots)
                    or (
                        not named
                        and s.token.number
                        and s.token.sentence == token.sentence
                        and s.token.clause - token.clause in (0, 1)
                        and len(s.tokens) == 1
                    )
                )
            ]
            following = text.tokens[min(text.index(token) + 1, len(text.tokens) - 1)]
            grades = following is not token and following.is_filler and token.text.lower() in ("more", "less")
            if (
                token.has(Cue.MORE)
                and not named
                and grades
                and not following.text.lower().startswith(("nois", "clutter", "detail", "feature", "please"))
            ):
                continue  # "More useful."
            if (
                token.has(Cue.MORE)
                and not named
                and (
                    text.after(token).negated
                    or text.before(token, Cue.WANT).has(Cue.OFF, Cue.NOT)
                    or any(s.token.sentence == token.sentence for s in self.settings)
                )
            ):
                continue
            if token.phrase in done or (given and token.phrase not in factors):
                if any(text.before(s.token).has(Cue.BY) and s.token.phrase == token.phrase for s in given):
                    text.doubt(f"I took {given[0].token.text} to be the new value, not the change in it")
                continue
            done.add(token.phrase)
            words = [token, *(word for word in text.phrase(token) if word.has(Cue.BIGGER, Cue.SMALLER, Cue.TIMES))]
            words += [word for run in runs for word in run.tokens]
            if token.phrase in factors:
                self.settings.append(Setting(slots, words, factor=factors[token.phrase][1]))
            elif slots[0].is_look:
                notch = _A_NOTCH if token.has(Cue.BIGGER, Cue.LARGE) else 1 / _A_NOTCH
                self.settings.append(Setting(slots, words, factor=notch))
            else:
                self.settings.append(Setting(slots, words))
            if adjective or (not runs and not token.has(Cue.MORE) and text.after(token).has(Cue.FIELD, Cue.SERIES)):
                text.doubt(f"I chose a size for {token.text!r}")
