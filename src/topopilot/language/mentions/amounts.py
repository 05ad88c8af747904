"""Attaches each number of a message to the parameter that it is for."""

import re
from collections.abc import Sequence

from topopilot.language.mentions.changes import find_changes, find_factors, mark_shifts
from topopilot.language.mentions.moments import Moment, countable_slots, find_moments, meant_moments
from topopilot.language.mentions.odd_numbers import check_numbers
from topopilot.language.mentions.runs import Run, Setting, find_runs, fraction_slots
from topopilot.language.syntax.text import EDGE, Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, Slot, all_slots
from topopilot.language.words.numbers import Number
from topopilot.language.words.token import Token, quote

_NEAR = 2
_LEAD_INS = (
    *(Cue.FOR, Cue.AT, Cue.BY, Cue.TO, Cue.OF, Cue.WITH, Cue.IS, Cue.IT, Cue.COMPUTE, Cue.WANT, Cue.SAME, Cue.ALSO),
    *(Cue.FIELD, Cue.YES, Cue.BELOW, Cue.ABOVE, Cue.CORRECTION, Cue.COMMA, Cue.AND, Cue.BUT, Cue.THEN, Cue.SO),
)


def _fitting(slots: Sequence[Slot], number: Number) -> list[Slot]:
    """A count takes only a whole number, and a whole number above 1 is a fraction only as a last resort."""
    fitting = [slot for slot in dict.fromkeys(slots) if number.is_whole or not slot.is_whole]
    others = [slot for slot in fitting if slot.meaning.unit != "fraction"]
    return others if others and number.is_whole and number.value > 1 else fitting


class Amounts:
    """`expected` are the slots that a number with no word of its own may be for, in groups from the likeliest."""

    def __init__(self, text: Text, expected: Sequence[Sequence[Slot]]) -> None:
        self._text, self._expected = text, expected
        self.runs = find_runs(text)
        self.settings: list[Setting] = []
        self.moments = find_moments(text)
        self.pane_count: int | None = None
        factors = find_factors(text)
        check_numbers(text)
        for token in text:
            if token.number and not token.used and not token.negated and not self._is_ruled_out(token):
                self._place(token)
        self.moments = meant_moments(text, self.moments)
        mark_shifts(text, self.settings)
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
        elif parallel := self._parallel(token):
            self._add(parallel.slots, token)
        else:
            self._guess(token)

    def _parallel(self, token: Token) -> Setting | None:
        """In "radius 1 for the minima and 2 for the maxima", the second number is a radius too."""
        text = self._text
        if not (self.settings and self._continues_list(token) and text.after(token).has(Cue.FOR)):
            return None
        last = self.settings[-1]
        return last if last.token.sentence == token.sentence and text.after(last.token).has(Cue.FOR) else None

    def _place_count(self, token: Token) -> bool:
        """As in "6 steps", "steps = 6", "9 pressure contours", "4 of them", "the first 5" and "two panes"."""
        assert token.number
        text = self._text
        before, after = text.before(token, Cue.IS), text.after(token)
        beyond, neighbour = text.after(after), text.adjacent(token)
        plurals = [other for other in text.preceding(token) if other.senses.counts and other.is_plural]
        counted = plurals or [word for word in text if word.senses.counts]
        if before in plurals and not before.cued and not before.used:
            self._add(before.senses.counts, token, before)
            before.used = True
        elif self._counts_the_next(token):
            self._add(after.senses.counts, token, after)
            after.used = True
        elif after.array and beyond.senses.counts and beyond.is_plural:
            self._add(beyond.senses.counts, token, beyond)
        elif 2 <= token.number.value <= 4 and after.has(Cue.APART, Cue.PANE, Cue.FIELD, Cue.COMPONENT):
            self.pane_count = int(token.number.value) if after.has(Cue.APART, Cue.PANE) else None
            token.used = True
        elif after.has(Cue.OF) and beyond.has(Cue.THEM) and counted:
            self._add(counted[0].senses.counts, token)
        elif before.has(Cue.FIRST) and not after.cued and not (neighbour.is_unknown and neighbour.text):
            self._add(plurals[0].senses.counts if plurals else countable_slots(), token)
        return token.used

    def _counts_the_next(self, token: Token) -> bool:
        noun = self._text.after(token)
        beyond = self._text.after(noun)
        has_own_number = beyond.text == "=" or bool(beyond.number and self._text.before(token).cued)
        is_countable = bool(noun.senses.counts) and (noun.is_plural or not noun.cued)
        is_countable &= self._text.adjacent(token).word != "per"
        return is_countable and noun.phrase == token.phrase and not has_own_number

    def _place_ordinal(self, token: Token) -> bool:
        """As in "start at step 3" and "show step 3". In "figure 3", the number sets nothing."""
        assert token.number
        before, after = self._text.before(token), self._text.after(token)
        if before.senses.counts and not before.is_plural and not before.cued:
            token.used = before.used = True
            if (run := self._run_for(token)) and run.slots[0].is_whole and not run.is_look:
                run.numbers.append(token)
                self._add(run.slots, token, *run.tokens)
            else:
                self.moments.append(Moment(int(token.number.value), token, quote(before, token)))
        elif re.fullmatch(r"(?:19|20)\d\d", token.text) and after.has(Cue.REPORT, Cue.NARRATIVE):
            token.used = True  # "Our 2024 paper."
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
        return [slot for slot in slots if slot.meaning.unit == "fraction" or not token.is_percentage]

    def _run_for(self, token: Token) -> Run | None:
        """The words to its left, as in "radius 2", unless it plainly goes with those to its right."""
        text, link = self._text, self._text.before(token)
        left, gap = self._nearest(token, text.preceding_in_phrase(token))
        right, ahead = self._nearest(token, text.following_in_phrase(token))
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
        if (is_loose and not token.is_percentage) or (chosen.is_weak and is_far) or is_contested:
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
        """A number with no word of its own goes to a word with no number, or else to what is expected."""
        assert token.number
        text = self._text
        changing = {word.phrase for word in text.having(Cue.BIGGER, Cue.SMALLER)}
        idle = [run for run in self.runs if not run.numbers and not run.tokens[0].negated]
        passed_over = [run for run in idle if run.is_weak and run.tokens[0].phrase not in changing]
        served = [run.slots for run in self.runs if run.numbers]
        idle = [run for run in idle if run not in passed_over and run.slots not in served]
        groups = [[slot for run in idle for slot in run.slots], *self._expected]
        for group in groups:
            if not (slots := _fitting(group, token.number)):
                continue
            first = slots[0]
            has_rivals = any(slot.is_look != first.is_look for slot in slots)
            if not first.is_look:
                has_rivals |= any(slot.parameter != first.parameter for slot in slots)
                has_rivals |= group is groups[-1] and bool(passed_over or changing)
            if has_rivals or not self._is_introduced(token) or self._could_count(token, first):
                text.doubt(f"I took {token.text} to be the {first.label}")
                slots = [first]
            for run in idle:
                if first in run.slots:
                    run.numbers.append(token)
            return self._add(slots, token)
        return self._continue_list(token)

    def _continue_list(self, token: Token) -> None:
        phrase = self._text.before(token, Cue.AND, Cue.COMMA, Cue.AT).phrase
        if earlier := [setting for setting in self.settings if setting.token.number and setting.token.phrase == phrase]:
            self._text.doubt(f"I took {token.text} to be the same sort of value as {earlier[-1].token.text}")
            self._add(earlier[-1].slots, token)

    def _could_count(self, token: Token, slot: Slot) -> bool:
        """A lone "3" may be a level, or how many there are."""
        assert token.number
        listed = self._text.after(token, Cue.AND, Cue.COMMA).number
        placed = self._text.before(token).has(Cue.AT, Cue.TO, Cue.FIELD)
        is_countable = token.number.is_whole and token.number.value > 1
        return bool(slot.operation.Parameters.one_of) and is_countable and not listed and not placed

    def _narrow_sizes(self) -> None:
        """In "the lines of the tree with radius 0.1", the radius is that of the lines."""
        for setting in self.settings:
            if len(setting.tokens) > 1 and not all(token.has(Cue.SIZE) for token in setting.tokens[1:]):
                continue
            near = [run for run in self.runs if not run.numbers and run.tokens[0].sentence == setting.token.sentence]
            for run in [run for run in near if run.slots[0].is_look and setting.slots[0].is_look][-1:]:
                if set(run.slots) - set(setting.slots):
                    resized = self._text.phrase_has(run.tokens[0], Cue.BIGGER, Cue.SMALLER)
                    if resized or run.tokens[0].phrase == setting.token.phrase:
                        setting.slots = run.slots
                    else:
                        self._text.doubt(f"I didn't take {setting.token.text} to be for the {run.tokens[0].text}")

    def _ruled_out(self) -> None:
        """ "Skip the first 3 steps" is a start, and "remove the one at 2" shortens a list."""
        text = self._text
        for token in text:
            if not token.number or not (token.negated or self._is_ruled_out(token)):
                continue
            noun, words, value = text.after(token).word.removesuffix("s"), text.phrase(token), token.number.value
            skipping = [slot for slot in all_slots("number") if noun in slot.meaning.skips]
            sets_something = any(word in setting.tokens for setting in self.settings for word in words)
            if skipping and text.before(token).has(Cue.FIRST):
                self.settings.append(Setting(skipping, [token, *words], int(value)))
            elif text.phrase_has(token, Cue.REMOVE) and not sets_something:
                values = tuple(word.number.value for word in words if word.number and word.negated) or (value,)
                self.settings.append(Setting(list(all_slots("numbers")), [token, *words], values, removes=True))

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
        text, countable = self._text, countable_slots()
        was_asked = any(slot in self._expected[0] for slot in countable)
        for token in text.having(Cue.ALL):
            noun = next(iter(text.following_in_phrase(token, Cue.OF, Cue.ITS)), EDGE)
            counts = [setting for setting in self.settings if setting.token is noun and setting.slots[0] in countable]
            if noun.number and counts:
                text.doubt(f"I took {noun.text} to be the number of steps, though you also said {token.text!r}")
                counts[0].tokens.append(token)
            elif noun.has(Cue.SERIES) or any(slot in countable for slot in noun.senses.counts):
                noun.used = True
                self.settings.append(Setting(countable, [token, noun], countable[0].meaning.everything))
            elif (was_asked and (noun is EDGE or noun.has(Cue.THEM))) or token.word == "throughout":
                self.settings.append(Setting(countable, [token], countable[0].meaning.everything))
