"""Attaches each number of a message to the parameter that it is for."""

from collections.abc import Sequence

from topopilot.language.mentions.changes import find_changes, find_factors
from topopilot.language.mentions.runs import Run, Setting, find_runs, fraction_slots
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, Slot, all_slots
from topopilot.language.words.token import Token

_NEAR = 2
_LEAD_INS = (
    *(Cue.FOR, Cue.AT, Cue.BY, Cue.TO, Cue.OF, Cue.WITH, Cue.IS, Cue.IT, Cue.COMPUTE, Cue.WANT, Cue.SAME, Cue.ALSO),
    *(Cue.FIELD, Cue.YES, Cue.BELOW, Cue.ABOVE, Cue.CORRECTION, Cue.COMMA, Cue.AND, Cue.BUT, Cue.THEN, Cue.SO),
)


def _countable() -> list[Slot]:
    """The counts for which "all" is a value."""
    return [slot for slot in all_slots("number") if slot.meaning.counts and slot.meaning.everything is not None]


class Amounts:
    """`expected` are the slots that a number with no word of its own may be for, in groups from the likeliest."""

    def __init__(self, text: Text, expected: Sequence[Sequence[Slot]]) -> None:
        self._text, self._expected = text, expected
        self.runs = find_runs(text)
        self.settings: list[Setting] = []
        self.step: Token | None = None
        self.pane_count: int | None = None
        factors = find_factors(text)
        for token in text:
            if token.number and not token.used and not token.negated and not self._is_ruled_out(token):
                self._place(token)
        self._narrow_sizes()
        self._ruled_out()
        self._without_values()
        self._everything()
        self.settings += find_changes(text, self.runs, self.settings, factors)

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
        if token.number.is_whole and (self._place_count(token) or self._place_ordinal(token)):
            return
        if run := self._run_for(token):
            run.numbers.append(token)
            self._add(self._suiting(run.slots, token), token, *run.tokens)
        elif token.number.percent:
            self._add(fraction_slots(), token)
        else:
            self._guess(token)

    def _place_count(self, token: Token) -> bool:
        """As in "6 steps", "steps = 6", "9 pressure contours", "4 of them", "the first 5" and "two panes"."""
        text = self._text
        before, after = text.before(token, Cue.IS), text.after(token)
        beyond = text.after(after)
        has_own_number = beyond.text == "=" or bool(beyond.number and text.before(token).cued)
        plurals = [other for other in text.preceding(token) if other.senses.counts and other.is_plural]
        if before in plurals and not before.cued and not before.used:
            self._add(before.senses.counts, token, before)
            before.used = True
        elif (
            after.senses.counts
            and after.phrase == token.phrase
            and (after.is_plural or not after.cued)
            and not has_own_number
        ):
            self._add(after.senses.counts, token, after)
            after.used = True
        elif after.array and beyond.senses.counts and beyond.is_plural:
            self._add(beyond.senses.counts, token, beyond)
        elif token.number and 2 <= token.number.value <= 4 and after.has(Cue.APART, Cue.PANE, Cue.FIELD, Cue.COMPONENT):
            self.pane_count = int(token.number.value) if after.has(Cue.APART, Cue.PANE) else None
            token.used = True
        elif (
            after.has(Cue.OF)
            and beyond.has(Cue.THEM)
            and (counted := plurals or [word for word in text if word.senses.counts])
        ):
            self._add(counted[0].senses.counts, token)
        elif (
            before.has(Cue.FIRST)
            and not after.cued
            and not (text.adjacent(token).is_unknown and text.adjacent(token).text)
        ):
            self._add(plurals[0].senses.counts if plurals else _countable(), token)
        return token.used

    def _place_ordinal(self, token: Token) -> bool:
        """As in "start at step 3" and "show step 3". In "figure 3", the number sets nothing."""
        before, after = self._text.before(token), self._text.after(token)
        if before.senses.counts and not before.is_plural and not before.cued:
            token.used = before.used = True
            if (run := self._run_for(token)) and run.slots[0].is_whole and not run.is_look:
                run.numbers.append(token)
                self._add(run.slots, token, *run.tokens)
            else:
                self.step = token
        elif (label := self._text.adjacent(token, -1)).has(Cue.LABEL) and token.text.isdigit():
            token.used = not (label.senses.slots or after.cued or after.senses.counts)
        return token.used

    def _is_introduced(self, token: Token) -> bool:
        """Whether the word before a number leads up to a value, as "at", "try" or the start of a phrase does."""
        before = self._text.before(token, Cue.A, Cue.ONLY)
        leads_in = before.has(*_LEAD_INS) or bool(before.senses.choices or before.senses.counts or before.path)
        return leads_in or before.phrase != token.phrase or token.corrects

    @staticmethod
    def _suiting(slots: Sequence[Slot], token: Token) -> list[Slot]:
        assert token.number
        return [slot for slot in slots if slot.meaning.unit == "fraction" or not token.number.percent]

    def _run_for(self, token: Token) -> Run | None:
        """The words to its left, as in "radius 2", unless it plainly goes with those to its right."""
        assert token.number
        text, link = self._text, self._text.before(token)
        left, gap = self._nearest(token, [other for other in text.preceding(token) if other.phrase == token.phrase])
        right, ahead = self._nearest(token, [other for other in text.following(token) if other.phrase == token.phrase])
        if left and left.numbers and (right or not self._continues_list(token)):
            left = None
        if left and right and text.after(right.tokens[-1], Cue.OF, Cue.IS, Cue.AT, Cue.TO, Cue.BY).number:
            right = None
        held_left = left and (gap == 0 or (gap <= _NEAR and link.has(Cue.BY, Cue.AT, Cue.OF, Cue.TO)))
        if right and ahead == 0 and not held_left:
            return right
        if right and 0 < ahead <= _NEAR + 1 and text.before(right.tokens[0], Cue.A).has(Cue.FOR, Cue.AS):
            return right
        chosen, distance = (left, gap) if left else (right, ahead)
        if not chosen:
            return None
        is_far = distance >= _NEAR
        if chosen.is_weak and is_far and (not left or link.has(Cue.AT)):
            return None
        is_loose = (gap > 0 and not self._is_introduced(token)) if left else is_far
        is_contested = left and right and gap > _NEAR and left.slots != right.slots
        if (is_loose and not token.number.percent) or (chosen.is_weak and is_far) or is_contested:
            text.doubt(f"I took {token.text} to go with {chosen.tokens[0].text!r}")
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
        changing = {word.phrase for word in text.having(Cue.BIGGER, Cue.SMALLER)}
        idle = [run for run in self.runs if not run.numbers and not run.tokens[0].negated]
        passed_over = [run for run in idle if run.is_weak and run.tokens[0].phrase not in changing]
        idle = [run for run in idle if run not in passed_over]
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
            several = several or (group is groups[-1] and bool(passed_over or changing) and not suiting[0].is_look)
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
                    resized = any(word.has(Cue.BIGGER, Cue.SMALLER) for word in self._text.phrase(run.tokens[0]))
                    if resized or run.tokens[0].phrase == setting.token.phrase:
                        setting.slots = run.slots
                    else:
                        self._text.doubt(f"I didn't take {setting.token.text} to be for the {run.tokens[0].text}")

    def _ruled_out(self) -> None:
        """ "Skip the first 3 steps" is a start, and "remove the one at 2" shortens a list."""
        text = self._text
        for token in [token for token in text if token.number and (token.negated or self._is_ruled_out(token))]:
            assert token.number
            noun, phrase = text.after(token), text.phrase(token)
            skipping = [slot for slot in all_slots("number") if noun.word.removesuffix("s") in slot.meaning.skips]
            if skipping and text.before(token).has(Cue.FIRST):
                self.settings.append(Setting(skipping, [token, *phrase], int(token.number.value)))
            elif any(other.has(Cue.REMOVE) for other in phrase) and not any(
                set(s.tokens) & set(phrase) for s in self.settings
            ):
                self.settings.append(
                    Setting(list(all_slots("numbers")), [token, *phrase], (token.number.value,), removes=True)
                )

    def _without_values(self) -> None:
        """ "No distance cap" returns to the default, and "choose another threshold" calls for a question."""
        text = self._text
        says_more = bool(self.settings or self._expected[0] or text.having(Cue.SAME, Cue.DOUBLE, Cue.HALF))
        says_more = says_more or any(token.number or token.named(Role.DESCRIPTOR) for token in text)
        for run in self.runs:
            word = run.tokens[0]
            optional = [slot for slot in run.slots if not slot.is_required and not slot.is_look]
            wants_another = bool(word.senses.slots) and text.verb(word).has(Cue.COMPUTE, Cue.REPLACE)
            if word.negated and optional and not any(token.number for token in text.phrase(word)):
                self.settings.append(Setting(optional, run.tokens))
            elif not word.negated and run.slots[0].is_required and wants_another and not says_more:
                self.settings.append(Setting(run.slots, run.tokens))

    def _everything(self) -> None:
        """ "All steps", "the whole run"; or just "all", where that was the question."""
        text = self._text
        countable = _countable()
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
            elif (asked and (not rest or rest[0].has(Cue.THEM))) or token.word == "throughout":
                self.settings.append(Setting(countable, [token], countable[0].meaning.everything))
