"""Puts a message's values into the steps that they are for."""

from collections.abc import Sequence
from itertools import product
from typing import Any, TypeGuard

from topopilot.language.mentions.runs import Setting
from topopilot.language.plan import Item, Step, bounds_of, data_type
from topopilot.language.planning.draft import Draft
from topopilot.language.planning.targets import Mentions, find_targets
from topopilot.language.standing import Standing
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Slot, kinds_slot
from topopilot.language.words.token import Token, quote
from topopilot.render.colors import reversed_colormap
from topopilot.workflow.guardrails import Matches


def repeat_values(draft: Draft, standing: Standing, asked: Sequence[str]) -> None:
    """ "The same as before" answers a question with the last value given."""
    for token in draft.text.having(Cue.SAME):
        _hand_over(draft, token)
        for step in draft.plan.steps:
            slots = [Slot(step.operation, name) for name in step.operation.lacking(step.values)]
            names = {name for slot in slots if slot.topic in asked for name in _bound_to(slot)}
            for earlier in standing.uses(step.operation)[-1:]:
                for name in names & earlier.step.values.keys():
                    step.set(name, earlier.step.values[name], token.text)


def _hand_over(draft: Draft, same: Token) -> None:
    """ "The same resolution" takes it from what was on show."""
    noun = draft.text.after(same)
    earlier = [step for item in draft.old for step in map(item.step, noun.senses.slots) if step]
    for slot, item in product(noun.senses.slots, draft.new):
        name, step = slot.parameter, item.step(slot)
        given = [old.values[name] for old in earlier if name in old.values]
        if given and step and not slot.is_required and name not in step.values:
            step.set(name, given[-1], quote(same, noun))


def _bound_to(slot: Slot) -> list[str]:
    """The parameter, with those that say its unit or stand in for it."""
    alternatives = slot.operation.Parameters.one_of if slot.is_required else ()
    return [slot.parameter, slot.meaning.absolute_unless, *alternatives]


def _are_names(value: object) -> TypeGuard[tuple[str, ...]]:
    return isinstance(value, tuple | list) and bool(value) and all(isinstance(each, str) for each in value)


def _shifted(present: Any, value: Any, shift: int) -> Any:
    if not shift or present is None:
        return value
    if isinstance(present, tuple):
        return tuple(_shifted(each, value[0], shift) for each in present)
    return round(present + shift * value, 12)


class Settings:
    def __init__(self, draft: Draft, mentions: Mentions) -> None:
        self._draft, self._text, self._mentions = draft, draft.text, mentions
        self._set: dict[tuple[int, str], Setting] = {}
        """What this message has given each parameter of each step."""

    def apply(self, settings: Sequence[Setting]) -> None:
        """Returns to a default come first, so that they undo nothing that the message gives."""
        settings = [setting for setting in settings if setting.slots]
        for setting in sorted(settings, key=lambda setting: not setting.unsets):
            rivals = [other for other in settings if not other.unsets and set(other.slots) & set(setting.slots)]
            items = find_targets(self._draft, self._mentions, setting, [setting] if setting.unsets else rivals)
            harmless = setting.unsets or (
                setting.value is not None and setting.value == setting.slots[0].meaning.everything
            )
            for token in setting.tokens if items or harmless else setting.tokens[:1]:
                token.used = bool(items) or harmless
            self._doubt_levelling(items, setting)
            for item, slot in product(items, setting.slots):
                if step := item.step(slot):
                    self._put(item, step, slot, setting)
                    if slot.is_look and slot.meaning.form == "number":
                        self._doubt_size_of_a_kind(item, setting)
        self._match_looks()

    def _doubt_levelling(self, items: Sequence[Item], setting: Setting) -> None:
        """Where a value differs between panes, "the z = 6 one" may only point at one of them."""
        slot = setting.slots[0]
        present = {repr(step.values.get(slot.parameter)) for item in items if (step := item.step(slot))} - {"None"}
        is_sweeping = self._text.having(Cue.BOTH, Cue.ALL, Cue.THEM)
        if len(present) > 1 and not slot.is_look and setting.value is not None and not is_sweeping:
            self._text.doubt(f"I gave everything on show the same {slot.label}")

    def _put(self, item: Item, step: Step, slot: Slot, setting: Setting) -> None:
        name = slot.parameter
        value = setting.value if setting.factor is None else self._scaled(item, step, slot, setting)
        if setting.unsets:
            for each in _bound_to(slot):
                step.unset(each)
        elif setting.reverses:
            self._put_value(step, slot, reversed_colormap(step.value(name)), setting)
        elif value is None:
            setting.token.used = False
        elif setting.removes:
            kept = tuple(other for other in step.values.get(name, ()) if other not in value)
            setting.token.used = 0 < len(kept) < len(step.values.get(name, ()))
            if setting.token.used:
                step.values[name] = kept
        elif setting.token.values:
            self._put_saying(step, name, setting)
        else:
            self._put_value(step, slot, _shifted(step.value(name), value, setting.shift), setting)

    def _doubt_size_of_a_kind(self, item: Item, setting: Setting) -> None:
        """ "Make the maxima bigger", where minima are on show too."""
        words = [t for t in self._text if item not in self._draft.old or t.clause == setting.token.clause]
        choices = [choice for token in words if not token.negated for choice in token.senses.choices]
        named = {kind for choice in choices if choice.slot == kinds_slot(item.descriptor) for kind in choice.values}
        sized = any(token.senses.color_key for token in self._text.phrase(setting.token))
        if sized and named and named < set(item.kinds or ()):
            self._text.doubt("Points of all kinds share one size")

    def _contradicted(self, step: Step, name: str, value: Any, setting: Setting) -> Token | None:
        """The words that gave it another value earlier in the message."""
        earlier = self._set.get((id(step), name))
        if not earlier or earlier.value == value:
            return None
        is_retracted = any(word.has(Cue.CORRECTION) for word in self._text.between(earlier.token, setting.token))
        return None if setting.token.corrects and (is_retracted or not earlier.token.corrects) else earlier.token

    def _put_saying(self, step: Step, name: str, setting: Setting) -> None:
        """One that lists names, as "periodic in y" does, may add to an earlier list or replace it."""
        text, saying, value, words = self._text, setting.token, setting.value, [setting.token.text]
        if name in (alternatives := step.operation.Parameters.one_of):
            for other in alternatives:
                step.unset(other)
        if earlier := self._contradicted(step, name, value, setting):
            text.doubt(f"You gave both {earlier.text!r} and {saying.text!r}")
        present = step.values.get(name)
        replaces = saying.corrects or self._draft.answering or text.having(Cue.INSTEAD, Cue.REPLACE, Cue.ONLY)
        if _are_names(present) and _are_names(value) and not replaces and not set(present) <= set(value):
            if text.having(Cue.ALSO):
                value, words = tuple(dict.fromkeys((*present, *value))), [*step.quotes.get(name, ()), *words]
            else:
                text.doubt(f"I took {saying.text!r} to replace {', '.join(present)}, and not to add to it")
        step.set(name, value, *words)
        self._set[id(step), name] = setting

    def _put_value(self, step: Step, slot: Slot, value: Any, setting: Setting) -> None:
        name, text, token = slot.parameter, self._text, setting.token
        has_a_list = slot.meaning.form == "numbers" and step.values.get(name) and not token.corrects
        has_a_list = has_a_list and not setting.shift
        if has_a_list and ((id(step), name) in self._set or text.having(Cue.ALSO)):
            step.set(name, step.values[name] + value, *step.quotes.get(name, ()), quote(*setting.tokens))
            return
        if has_a_list and (outgoing := self._named_members(step.values[name], setting)):
            kept = tuple(other for other in step.values[name] if other not in outgoing)
            step.set(name, tuple(sorted({*kept, *value})), *step.quotes.get(name, ()), quote(*setting.tokens))
            return
        replaces = self._draft.answering or text.having(Cue.INSTEAD, Cue.REPLACE, Cue.ONLY, Cue.COMPUTE, Cue.TO)
        if earlier := self._contradicted(step, name, value, setting):
            text.doubt(f"You gave both {earlier.text} and {token.text} for the {slot.label}")
        elif (has_a_list and not replaces) or self._corrects_a_list(step, slot, value, token):
            text.doubt("I replaced the earlier values, and didn't add to them")
        if self._prevails(step, name, value):
            step.set(name, value, quote(*setting.tokens))
        self._set[id(step), name] = setting
        if slot.meaning.absolute_unless and token.number and setting.factor is None:
            self._settle_units(step, slot, token)
            self._doubt_other_cutoff(slot, setting)

    def _corrects_a_list(self, step: Step, slot: Slot, value: Any, token: Token) -> bool:
        """One value after "sorry" may be meant for one member."""
        is_list = slot.meaning.form == "numbers" and len(step.values.get(slot.parameter) or ()) > 1
        return is_list and token.corrects and len(value) == 1

    def _named_members(self, present: Sequence[float], setting: Setting) -> set[float]:
        """In "change 0.5 to 0.6", the first number says which of a list's values goes."""
        spoken = {token.number.value for token in self._text if token.number and token not in setting.tokens}
        return spoken & set(present) - set(setting.value) if len(present) > 1 else set()

    def _doubt_other_cutoff(self, slot: Slot, setting: Setting) -> None:
        """ "The cutoff" may be that of a mask or a filter, if the picture has one."""
        is_vague = any(token.is_any_cutoff for token in setting.tokens)
        if is_vague and not setting.token.is_percentage and bounds_of(self._draft.old):
            self._text.doubt(f"I took {setting.token.text} to be for the {slot.operation.label}")

    def _prevails(self, step: Step, name: str, value: Any) -> bool:
        """Over its alternatives, which are then unset. In "two contours at 1 and 2", the count only agrees."""
        alternatives = step.operation.Parameters.one_of
        for other in [other for other in alternatives if name in alternatives and other != name]:
            if other in step.values and any(isinstance(given, tuple) for given in (value, step.values[other])):
                count, values = sorted((value, step.values[other]), key=lambda given: isinstance(given, tuple))
                other_numbers = sum(1 for token in self._text if token.number) - 1
                just_given = (id(step), other) in self._set
                if just_given and count not in (len(values), other_numbers):
                    self._text.doubt(f"You gave both a number of levels and {len(values)} values")
                elif not just_given and self._text.having(Cue.ALSO):
                    self._text.doubt("I can't add to evenly spaced levels, so I replaced them")
                if just_given and not isinstance(value, tuple):
                    return False
            step.unset(other)
        return True

    def _settle_units(self, step: Step, slot: Slot, number: Token) -> None:
        """A new number is a fraction again, unless its own words say otherwise."""
        flag, unit = slot.meaning.absolute_unless, self._text.after(number)
        if unit.has(Cue.UNIT) and not number.is_percentage:
            unit.used = True
            step.set(flag, False, quote(number, unit))
        elif (id(step), flag) not in self._set and step.values.get(flag) is False and not step.quotes.get(flag):
            says_unit = any(choice.slot.parameter == flag for token in self._text for choice in token.senses.choices)
            if number.is_percentage or says_unit:
                step.unset(flag)
            else:
                self._text.doubt(f"I took {number.text} to be in the data's units, like the last threshold")

    def _scaled(self, item: Item, step: Step, slot: Slot, setting: Setting) -> Any:
        assert setting.factor is not None
        given = data_type(item.data)
        usual = slot.meaning.automatic(given.grid) if slot.meaning.automatic and given else None
        current = step.value(slot.parameter) or item.automatic.get(slot.parameter) or usual
        if not isinstance(current, int | float):
            return None
        if not slot.is_look:
            self._text.doubt(f"I worked out the new {slot.label} from {setting.token.text!r}")
        scaled, digits = current * setting.factor, 3 if step.value(slot.parameter) is None else 9
        return round(scaled) if slot.is_whole else float(f"{scaled:.{digits}g}")

    def _match_looks(self) -> None:
        for item, other in product(self._draft.plan.items, repeat=2):
            for rail in item.look_rules(Matches):
                if other.embedding and other.embedding.operation is rail.other and other.pane == item.pane:
                    self._match(item, other, rail.parameter)

    def _match(self, item: Item, other: Item, name: str) -> None:
        ours, theirs, new = item.embedding, other.embedding, self._draft.new
        assert ours and theirs
        own, given = self._set.get((id(ours), name)), self._set.get((id(theirs), name))
        if own and not given and other in new and item in new:
            theirs.set(name, ours.values[name], *ours.quotes[name])
        elif not own and (given or item in new or other in new):
            source, target = (theirs, ours) if given or item in new else (ours, theirs)
            target.unset(name)
            if name in source.values:
                target.set(name, source.values[name], *source.quotes.get(name, ()))
