"""Whether the words that a model cites are the user's, and give the value that it took from them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from matplotlib.colors import to_hex

from topopilot.agents.excerpts import Excerpt, LexedMessage, Numeral, Span
from topopilot.commands.roles import Op, Role, Slot, role
from topopilot.commands.types import DataPhrase, Paint, Quantity
from topopilot.data.colors import rgb
from topopilot.data.units import factor
from topopilot.grammar.numbers import DIGITS
from topopilot.reports.wording import shown
from topopilot.workflow.quantities import quantity_in
from topopilot.workflow.types import DataType
from topopilot.workflow.workflow import Origin

LONGEST_CITATION = 160
"""In characters. A longer one would bear out anything that the message holds."""
Fault = Callable[[Excerpt], str]
"""Says why some words don't bear a thing out, or gives an empty text if they do."""


def numbers_in(value: Any) -> Iterator[float | Quantity]:
    if isinstance(value, dict | list | tuple):
        yield from (n for part in (value.values() if isinstance(value, dict) else value) for n in numbers_in(part))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield value
    elif quantity := quantity_in(value):
        yield quantity[0] / 100 if quantity[1] == "%" else Quantity(*quantity)


class Citations:
    """The citations of one proposal, checked one by one against the messages of the request in hand."""

    def __init__(self, messages: Sequence[LexedMessage]) -> None:
        self._messages = messages
        self.doubts: list[str] = []
        self._covered: list[tuple[Excerpt, bool]] = []
        self._used: dict[tuple[LexedMessage, Numeral], Slot] = {}

    def find(self, words: str) -> list[Excerpt]:
        """The latest first, since a later message corrects an earlier one."""
        return [excerpt for message in self._messages for excerpt in message.excerpts(words)][::-1]

    def note(self, words: str, covers_numbers: bool = False) -> None:
        """Counts the words as cited, with no check."""
        self._covered += [(one, covers_numbers) for one in self.find(words) if len(words) <= LONGEST_CITATION]

    def require(self, words: str, what: str, fault: Fault | None = None, covers_numbers: bool = True) -> Origin | None:
        """The origin of something that rests on these words. Where they don't bear it out, that becomes a doubt."""
        found = self.find(words)
        self.note(words, covers_numbers)
        if not found:
            self.doubts.append(f"The model assumed {what}" + f", citing {words!r}, which you didn't say" * bool(words))
            return None
        faults = []
        for excerpt in found:
            faults.append("that is too long to check" if len(words) > LONGEST_CITATION else fault and fault(excerpt))
            if not faults[-1]:
                return Origin("answer" if excerpt.message.is_answer else "user", str(excerpt))
        self.doubts.append(f"The model cites the words {words!r:.200} for {what}, but {faults[0]}")
        return None

    def numbers(self, numbers: Sequence[Any], words: str, what: str) -> None:
        """For numbers that are no parameter's. 0 and 1 need no numeral, as in "positive" and "the highest"."""

        def fault(excerpt: Excerpt) -> str:
            lacking = [number for number in numbers if number not in (0, 1) and not excerpt.numerals_for(number)]
            unused = [one for one in excerpt.numerals if not any(one in excerpt.numerals_for(n) for n in numbers)]
            if unused:
                return f"it makes no use of {str(Excerpt(excerpt.message, unused[0].span))!r}"
            return f"they don't hold the number {lacking[0]:g}" if lacking else ""

        self.require(words, what, fault)

    def value(self, slot: Slot, given: Any, value: Any, words: str, taken: DataType | None) -> Origin | None:
        """`given` is the value as the model wrote it, and `value` its standard form. `taken` is the node's input."""
        what, form = f"{slot.parameter} = {shown(given)} for the {slot.operation.label}", slot.meaning.form
        if form in ("path", "arrays"):
            return self._named(form, given, value, what)
        numbers = list(numbers_in(given)) if form not in ("formula", "text", "label", "choice", "choices") else []
        if not numbers or value == slot.meaning.everything:
            return self.require(words, what, lambda excerpt: _choice_fault(slot, value, excerpt))
        amounts, found = [one.number if isinstance(one, Quantity) else one for one in numbers], self.find(words)[:1]
        if role(slot.operation) in (Role.EMBEDDING, Role.PAGE) and any(
            one.has_content and not (one.numerals or one.numerals_for(amounts[0])) for one in found
        ):
            origin = self.require(words, what)  # Words such as "bigger" may change a look.
            return origin and Origin("reading", origin.words)
        return self.require(words, what, lambda one: self._number_fault(slot, numbers, one, taken), False)

    def _named(self, form: str, given: Any, value: Any, what: str) -> Origin | None:
        """A path or an array's name is itself in a message."""
        found: list[Excerpt | None] = []
        for written, name in zip(
            *(one if isinstance(one, list | tuple) else [one] for one in (given, value)), strict=True
        ):
            excerpts = [
                Excerpt(message, span)
                for message in self._messages
                for span, meaning in message.mentions
                if isinstance(meaning, DataPhrase) and name in (meaning.paths if form == "path" else meaning.arrays)
            ]
            found += [one for one in excerpts or self.find(written) if not one.is_negated or form == "path"][-1:] or [
                None
            ]
        if None in found:
            return self.require("", what)
        words = ", ".join(dict.fromkeys(map(str, found)))
        return Origin("answer" if any(one and one.message.is_answer for one in found) else "user", words)

    def _number_fault(self, slot: Slot, numbers: Sequence[Any], excerpt: Excerpt, taken: DataType | None) -> str:
        read = (option for one in excerpt.message.settings if excerpt.span.holds(one.span) for option in one.options)
        worked_out = [dict(option.values).get(slot.parameter) for option in read if option.operation is slot.operation]
        if slot.meaning.steps == "count" and numbers[0] in worked_out and not excerpt.numerals_for(numbers[0]):
            # The grammar works out the same number, as it does 7 steps for "steps 3 to 9".
            self._covered.append((excerpt, True))
            return ""
        used = {}
        for number in numbers:
            amount, unit = number if isinstance(number, Quantity) else (number, "")
            faults = {one: self._numeral_fault(slot, unit, excerpt, one, taken) for one in excerpt.numerals_for(amount)}
            if not faults or all(faults.values()):
                return next(iter(faults.values()), f"they don't hold the number {amount:g}")
            used[excerpt.message, min(faults, key=lambda one: faults[one])] = slot
        self._used |= used
        return ""

    def _numeral_fault(self, slot: Slot, unit: str, excerpt: Excerpt, numeral: Numeral, taken: DataType | None) -> str:
        message = excerpt.message
        if (other := self._used.get((message, numeral), slot)).parameter != slot.parameter:
            return f"that number is already the {other.label}"
        if numeral.is_percent and slot.meaning.unit != "fraction":
            return f"the {slot.label} is no percentage"
        # "Not 4%" rules it out, where "no peaks below 4%" doesn't.
        gaps = (
            message.text[word.end : numeral.span.start]
            for word, scope in message.negations
            if scope.holds(numeral.span)
        )
        if any(len(gap.split()) < 2 for gap in gaps) and not (slot.meaning.condition or slot.meaning.steps):
            return "they follow a negation"
        # A plain number is in the data's own unit, unless it is a fraction.
        own = {"value": taken.units, "length": taken.grid.units[0]}.get(slot.meaning.unit, "") if taken else ""
        meant = unit or own or ("mm" if slot.meaning.form == "size" else "")
        if numeral.unit and (slot.meaning.unit or meant) and not (meant and factor(numeral.unit, meant) == 1):
            return f"they give it in {numeral.unit}"
        if unit and not numeral.unit and not message.excerpts(unit):
            return f"they say nothing of {unit}"
        read = [one for one in message.settings if one.span.holds(numeral.span)]
        explicit = [one for one in read if one.is_explicit]
        # Words that the grammar doesn't know may say whose radius it is, as in "Kanten mit Radius 2".
        narrowed = [other for one in explicit for other in one.slots if slot.label.endswith(other.label)]
        if explicit and all(slot not in one.slots for one in read) and not (narrowed and excerpt.has_content):
            meant_for = explicit[0].slots[0]
            said = str(Excerpt(message, explicit[0].span))
            return f"I read {said!r} as the {meant_for.label} of the {meant_for.operation.label}"
        return ""

    def set_aside(self, words: str) -> None:
        """Words that the model makes no use of. A value that the grammar reads there must have been given anew."""
        for excerpt in self.find(words):
            self._covered.append((excerpt, True))
            message = excerpt.message
            for numeral in (one for one in excerpt.numerals if (message, one) not in self._used):
                read = [one for one in message.settings if one.is_explicit and one.span.holds(numeral.span)]
                later = [
                    slot for (own, one), slot in self._used.items() if own is not message or one.span > numeral.span
                ]
                if (
                    read
                    and not message.is_negated(read[0].span)
                    and not any(set(one.slots) & set(later) for one in read)
                ):
                    said, slot = str(Excerpt(message, read[0].span)), read[0].slots[0]
                    self.doubts.append(f"The model makes no use of {said!r}, which I read as the {slot.label}")

    def gives_number(self, excerpt: Excerpt, operation: Op) -> bool:
        """Whether a number in these words was found to be a value of the operation."""
        own = (
            slot
            for (message, one), slot in self._used.items()
            if message is excerpt.message and excerpt.span.holds(one.span)
        )
        return any(slot.operation is operation for slot in own)

    def covers(self, message: LexedMessage, span: Span) -> bool:
        return any(one.message is message and one.span.holds(span) for one, _ in self._covered)

    def accounts_for(self, message: LexedMessage, numeral: Numeral) -> bool:
        """Whether a value is that number, or it is in words that were cited for something other than an operation."""
        if any(
            one.value == numeral.value or (own is message and one.span.holds(numeral.span)) for own, one in self._used
        ):
            return True
        return any(one.message is message and one.span.holds(numeral.span) and counts for one, counts in self._covered)


def _choice_fault(slot: Slot, value: Any, excerpt: Excerpt) -> str:
    """For a value that is no number. Where the lexicon knows the words, they must mean the same."""
    form = slot.meaning.form
    if form in ("text", "label") and isinstance(value, str):
        return "" if excerpt.message.excerpts(value) else "they don't hold that text"
    named, ruled_out = (_parts(excerpt.values(slot, negated)) for negated in (False, True))
    wanted = _parts([value])
    if form == "formula" and value not in named:
        lacking = [n for n in re.findall(rf"(?<![\w.]){DIGITS}", value) if not excerpt.numerals_for(abs(float(n)))]
        if set(lacking) - {"2"}:  # "Squared" needs no numeral.
            return f"they don't hold the number {lacking[0]}"
    if isinstance(value, bool):
        is_said = value in named or ruled_out or excerpt.mentions() or excerpt.mentions(negated=True)
        return (
            ""
            if (is_said and (value in named or not named)) or excerpt.has_content or excerpt.is_negated
            else "they don't say so"
        )
    if (excerpt.is_negated and form != "choices") or (wanted & ruled_out) - named:
        return "they follow a negation"
    if named - wanted and form in ("choice", "choices", "formula") and (form == "choices" or not named & wanted):
        return f"I read them as {', '.join(sorted(map(str, named)))}"
    is_all = value == slot.meaning.everything and re.search(r"\b(?:all|every|each)\b", str(excerpt), re.IGNORECASE)
    if wanted <= named or excerpt.has_content or ruled_out or is_all:
        return ""
    return f"I read them as {', '.join(sorted(map(str, named)))}" if named else "they don't say so"


def _parts(values: Sequence[Any]) -> set[Any]:
    """Each choice, or each colour, in a form that compares."""
    found: set[Any] = set()
    for value in values:
        if isinstance(value, Paint | dict):
            found |= {to_hex(rgb(color)) for color in ([value.color] if isinstance(value, Paint) else value.values())}
        else:
            found |= set(value) if isinstance(value, tuple) else {value}
    return found
