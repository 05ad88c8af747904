"""Puts a message's values into the items that they are for."""

import itertools
from collections.abc import Sequence
from typing import Any, TypeGuard

from topopilot.errors import BadInput
from topopilot.language.mentions.colors import Coloring
from topopilot.language.mentions.runs import Run, Setting
from topopilot.language.plan import Item, Step, data_type
from topopilot.language.planning.editing import Editor, kinds_slot
from topopilot.language.standing import Standing
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import senses_of
from topopilot.language.vocabulary.roles import Role, Slot, all_slots, guardrails, role, slots_of
from topopilot.language.words.token import Token, quote
from topopilot.workflow.guardrails import Matches

Mentions = dict[Token, list[Item]]


def find_choices(text: Text, runs: Sequence[Run]) -> list[Setting]:
    """Colormaps, choices such as a backend, parts to leave out, and returns to a default."""
    found = []
    for token in text:
        choices = [
            c for c in token.senses.choices if c.slot.meaning.form == "choice" and (c.names_operation or not token.used)
        ]
        if any(slot in token.values for slot in all_slots("formula")):
            continue  # It is part of naming a field.
        if token.values and not token.negated:
            for name in dict.fromkeys(slot.parameter for slot in token.values):
                slots = [slot for slot in token.values if slot.parameter == name]
                found.append(Setting(slots, [token], token.values[slots[0]]))
        elif token.senses.colormap and not token.negated:
            found.append(Setting(list(all_slots("colormap")), [token], token.senses.colormap))
        elif choices and isinstance(choices[0].value, bool):
            found.append(Setting([choice.slot for choice in choices], [token], choices[0].value != token.negated))
        elif choices and not token.negated:
            found.append(Setting([choice.slot for choice in choices], [token], choices[0].value))
        elif token.senses.parts and (
            token.negated
            or any(other.has(Cue.ALSO, Cue.KEEP) or other.text == "including" for other in text.phrase(token))
        ):
            found.append(Setting(token.senses.parts, [token, *text.phrase(token)], not token.negated))
        elif token.has(Cue.DEFAULT):
            found += _defaults(text, token, runs)
    return found


def _are_names(value: object) -> TypeGuard[tuple[str, ...]]:
    return isinstance(value, tuple | list) and bool(value) and all(isinstance(each, str) for each in value)


def _defaults(text: Text, cue: Token, runs: Sequence[Run]) -> list[Setting]:
    cue.used = True
    reach = []
    for token in text.following(cue):
        if token.number or token.senses.colormap or token.senses.color or token.has(Cue.BUT, Cue.WITH, Cue.SHOW):
            break
        reach.append(token)
    reach = reach or [token for token in text.phrase(cue) if token is not cue]
    slots = [run.slots for run in runs if run.tokens[0] in reach and not run.numbers]
    slots += [list(all_slots("colormap")) for token in reach if token.has(Cue.COLORMAP, Cue.COLOR)][:1]
    slots += [list(all_slots("colors")) for token in reach if token.has(Cue.COLORMAP, Cue.COLOR)][:1]
    if not slots and any(token.has(Cue.LOOKS) for token in reach):
        slots = [[slot] for slot in all_slots() if slot.is_look]
    return [Setting(each, [cue]) for each in slots]


class Settings:
    """`mentions` gives the items that each word of the message stands for."""

    def __init__(self, editor: Editor, mentions: Mentions, standing: Standing) -> None:
        self._editor, self._text, self._plan = editor, editor.text, editor.plan
        self._mentions, self._standing = mentions, standing
        self._set: dict[tuple[int, str], Setting] = {}

    def keep_styles(self) -> None:
        for item in self._editor.new:
            if item.embedding and (earlier := self._standing.carried(item.embedding.operation, item.data)):
                for name, value in earlier.values.items():
                    if name not in item.embedding.values and _suits(item, {name: value}):
                        item.embedding.values[name] = value

    def repeat(self, asked: Sequence[str]) -> None:
        """ "The same as before" answers a question with the last value given."""
        for token in self._text.having(Cue.SAME):
            for step in (step for item in self._plan.items for step in item.steps):
                for name in step.operation.lacking(step.values):
                    if Slot(step.operation, name).topic in asked and (uses := self._standing.uses(step.operation)):
                        for each in {
                            name,
                            *step.operation.Parameters.one_of,
                            Slot(step.operation, name).meaning.absolute_unless,
                        }:
                            if each in uses[-1].step.values:
                                step.set(each, uses[-1].step.values[each], token.text)

    def apply(self, settings: Sequence[Setting]) -> None:
        settings = [setting for setting in settings if setting.slots]
        unsets = [setting for setting in settings if setting.value is None and setting.factor is None]
        for setting in [*unsets, *(setting for setting in settings if setting not in unsets)]:
            rivals = [other for other in settings if other not in unsets and set(other.slots) & set(setting.slots)]
            targets = self._targets(setting, rivals if setting in rivals else [setting])
            harmless = setting in unsets or (
                not setting.factor and setting.value == setting.slots[0].meaning.everything
            )
            for token in setting.tokens[: None if targets or harmless else 1]:
                token.used = bool(targets) or harmless
            for item, slot in targets:
                self._put(item, slot, setting)
        self._match_looks(settings)

    def _targets(self, setting: Setting, rivals: Sequence[Setting]) -> list[tuple[Item, Slot]]:
        text = self._text
        able = [(item, slot) for item in self._plan.items for slot in setting.slots if item.step(slot)]
        if (
            not setting.items
            and role(setting.slots[0].operation) in (Role.LOADER, Role.DERIVATION)
            and len({item.path for item, _ in able}) < 2
        ):
            return able  # Everything made from one field shares these steps.
        if setting.items:
            return [(item, slot) for item, slot in able if item in setting.items]
        items = list(dict.fromkeys(item for item, _ in able))
        several = len({repr(other.value) for other in rivals}) > 1 and not any(other.token.corrects for other in rivals)
        if len(items) < 2 or (
            any(token.has(Cue.BOTH, Cue.ALL) for token in text.phrase(setting.token)) and not several
        ):
            return able
        if several and len(rivals) == len(items) and (text.having(Cue.RESPECTIVELY) or _are_listed(text, rivals)):
            return [(item, slot) for item, slot in able if item is items[rivals.index(setting)]]
        shared = not several and not setting.slots[0].is_look and setting.slots[0].meaning.unit == "fraction"
        anchored = [item for item in self._anchor(setting.token, items, far=several) if not shared or self._editor.old]
        if anchored and not (self._editor.answering and shared):
            self._check_reach(setting, anchored, items, several)
            return [(item, slot) for item, slot in able if item in anchored]
        if several:
            text.doubt(f"I wasn't sure what {setting.token.text} is for")
        chosen = [item for item in items if item in self._editor.new] or items
        if (
            setting.slots[0].is_look
            and len({item.embedding.operation for item in chosen if item.embedding}) > 1
            and setting.slots[0].meaning.form == "number"
        ):
            chosen = [item for item in chosen if item.occupies != "pane"]
            if len({item.embedding.operation for item in chosen if item.embedding}) > 1 and setting.value is not None:
                text.doubt(f"I used {setting.token.text} for more than one thing")
        return [(item, slot) for item, slot in able if item in chosen]

    def _anchor(self, token: Token, items: Sequence[Item], far: bool) -> list[Item]:
        """The items named nearest to a value: right after it, else before it, else later in its phrase."""
        text = self._text

        def named(tokens: Sequence[Token]) -> list[Item]:
            lists = ([item for item in self._mentions.get(other, []) if item in items] for other in tokens)
            return next((found for found in lists if found), [])

        after = [other for other in text.following(token, Cue.COLORMAP, Cue.SIZE) if other.phrase == token.phrase]
        before = [other for other in text.preceding(token) if other.phrase == token.phrase]
        leading = after[:2] if after and after[0].has(Cue.FOR, Cue.ON, Cue.TO) else after[:1]
        return named(leading) or named(before) or named(after) or (named(text.preceding(token)) if far else [])

    def _check_reach(self, setting: Setting, anchored: Sequence[Item], items: Sequence[Item], several: bool) -> None:
        """A value at the end of a list may be for all of it."""
        others = [item for item in items if item not in anchored and item in self._editor.new]
        is_last = all(
            self._text.index(token) < self._text.index(setting.token)
            for token, named in self._mentions.items()
            if set(named) & set(items)
        )
        placed = any(token.has(Cue.LEFT, Cue.RIGHT) for token in self._text.phrase(setting.token))
        if others and is_last and not placed and not several and not self._text.after(setting.token).has(Cue.FOR):
            self._text.doubt(f"I used {setting.token.text} only for what stands next to it")

    def _put(self, item: Item, slot: Slot, setting: Setting) -> None:
        step, name, text = item.step(slot), slot.parameter, self._text
        assert step
        if setting.value is None and setting.factor is None:
            for each in (
                name,
                slot.meaning.absolute_unless,
                *(step.operation.Parameters.one_of if slot.is_required else ()),
            ):
                step.unset(each)
            return
        value = setting.value if setting.factor is None else self._scaled(item, step, slot, setting)
        if value is None:
            setting.token.used = False
            return
        if setting.removes:
            kept = tuple(other for other in step.values.get(name, ()) if other not in value)
            setting.token.used = 0 < len(kept) < len(step.values.get(name, ()))
            if setting.token.used:
                step.values[name] = kept
            return
        earlier = self._set.get((id(step), name))
        if setting.token.values:
            for other in step.operation.Parameters.one_of if name in step.operation.Parameters.one_of else ():
                step.unset(other)
            if earlier and earlier.value != value and not setting.token.corrects:
                text.doubt(f"You gave both {earlier.token.text!r} and {setting.token.text!r}")
            self._set[id(step), name] = setting
            return self._put_phrase(step, name, value, setting.token)
        if (
            slot.meaning.form == "numbers"
            and step.values.get(name)
            and (earlier or text.having(Cue.ALSO))
            and not setting.token.corrects
        ):
            value = step.values[name] + value
            step.quotes[name] = (*step.quotes.get(name, ()), quote(*setting.tokens))
            step.values[name] = value
            return
        if earlier and earlier.value != value and not setting.token.corrects:
            text.doubt(f"You gave both {earlier.token.text} and {setting.token.text} for the {name.replace('_', ' ')}")
        elif (
            slot.meaning.form == "numbers"
            and step.values.get(name)
            and not text.having(Cue.INSTEAD, Cue.REPLACE, Cue.ONLY, Cue.COMPUTE, Cue.TO)
            and not self._editor.answering
            and not setting.token.corrects
        ):
            text.doubt("I replaced the earlier values, and didn't add to them")
        if name in step.operation.Parameters.one_of:
            self._settle_alternatives(step, name, value, setting)
        else:
            step.set(name, value, quote(*setting.tokens))
        self._set[id(step), name] = setting
        if slot.meaning.absolute_unless and setting.token.number and setting.factor is None:
            self._settle_units(step, slot, setting.token)

    def _put_phrase(self, step: Step, name: str, value: Any, phrase: Token) -> None:
        """A phrase that lists names, as "periodic in y" does, may add to an earlier list or replace it."""
        present, text = step.values.get(name), self._text
        replaces = phrase.corrects or self._editor.answering or text.having(Cue.INSTEAD, Cue.REPLACE, Cue.ONLY)
        if _are_names(present) and _are_names(value) and not replaces and not set(present) <= set(value):
            if text.having(Cue.ALSO):
                return step.set(name, tuple(dict.fromkeys((*present, *value))), *step.quotes.get(name, ()), phrase.text)
            text.doubt(f"I took {phrase.text!r} to replace {', '.join(present)}, and not to add to it")
        return step.set(name, value, phrase.text)

    def _settle_alternatives(self, step: Step, name: str, value: Any, setting: Setting) -> None:
        """ "Two contours at 1 and 2" gives the values; the count only agrees with them."""
        for other in step.operation.Parameters.one_of:
            if other != name and other in step.values:
                if not any(isinstance(given, tuple) for given in (value, step.values[other])):
                    step.unset(other)
                    continue
                count, values = sorted((value, step.values[other]), key=lambda given: isinstance(given, tuple))
                numbers = sum(1 for token in self._text if token.number) - 1
                if (id(step), other) in self._set and count not in (len(values), numbers):
                    self._text.doubt(f"You gave both a number of levels and {len(values)} values")
                elif (id(step), other) not in self._set and self._text.having(Cue.ALSO):
                    self._text.doubt("I can't add to evenly spaced levels, so I replaced them")
                if (id(step), other) in self._set and not isinstance(value, tuple):
                    return
                step.unset(other)
        step.set(name, value, quote(*setting.tokens))

    def _settle_units(self, step: Step, slot: Slot, number: Token) -> None:
        """A new number is a fraction again, unless its own words say otherwise."""
        assert number.number
        flag, unit = slot.meaning.absolute_unless, self._text.after(number)
        if unit.has(Cue.UNIT) and not number.number.percent:
            unit.used = True
            step.set(flag, False, quote(number, unit))
        elif (id(step), flag) not in self._set and step.values.get(flag) is False and not step.quotes.get(flag):
            if not number.number.percent and not any(
                c.slot.parameter == flag for token in self._text for c in token.senses.choices
            ):
                self._text.doubt(f"I took {number.text} to be in the data's units, like the last threshold")
            else:
                step.unset(flag)

    def _scaled(self, item: Item, step: Step, slot: Slot, setting: Setting) -> Any:
        assert setting.factor is not None
        given = data_type(item.data)
        usual = slot.meaning.automatic(given.grid) if slot.meaning.automatic and given else None
        current = step.value(slot.parameter) or item.automatic.get(slot.parameter) or usual
        if not isinstance(current, int | float):
            return None
        if not slot.is_look:
            self._text.doubt(f"I worked out the new {slot.parameter.replace('_', ' ')} from {setting.token.text!r}")
        scaled = current * setting.factor
        return round(scaled) if slot.is_whole else float(f"{scaled:.{3 if step.value(slot.parameter) is None else 9}g}")

    def _match_looks(self, settings: Sequence[Setting]) -> None:
        for item in self._plan.items:
            for rail in guardrails(item.embedding.operation, Matches) if item.embedding else ():
                ours = item.embedding
                for other in self._plan.items:
                    if ours and other.embedding and other.embedding.operation is rail.other and other.pane == item.pane:
                        self._match(item, ours, other, other.embedding, rail.parameter)

    def _match(self, item: Item, ours: Step, other: Item, theirs: Step, name: str) -> None:
        own, given = self._set.get((id(ours), name)), self._set.get((id(theirs), name))
        if own and not given and other in self._editor.new and item in self._editor.new:
            theirs.set(name, ours.values[name], *ours.quotes[name])
        elif not own and (given or item in self._editor.new or other in self._editor.new):
            source, target = (ours, theirs) if not given and item not in self._editor.new else (theirs, ours)
            target.unset(name)
            if name in source.values:
                target.set(name, source.values[name], *source.quotes.get(name, ()))

    def color(self, colorings: Sequence[Coloring]) -> None:
        for coloring in colorings:
            able = [
                item for item in self._plan.items if item.embedding and slots_of(item.embedding.operation, "colors")
            ]
            named = (
                [item for item in self._mentions.get(coloring.target, []) if item in able] if coloring.target else []
            )
            general = coloring.target and not coloring.keys and coloring.target in self._mentions
            items = named if named or general else [item for item in able if item in self._editor.new] or able
            painted = [self._paint(item, coloring) for item in items]
            coloring.color.used = any(painted)
            if coloring.target and any(painted):
                coloring.target.used = True

    def _paint(self, item: Item, coloring: Coloring) -> bool:
        assert item.embedding
        name = slots_of(item.embedding.operation, "colors")[0].parameter
        slot = kinds_slot(item.descriptor)
        kinds: Sequence[str] = item.analysis[0].values.get(slot.parameter) or () if slot else ()
        keys = coloring.keys or ([senses_of(kinds[0]).color_key] if len(kinds) == 1 else ["all"])
        before = {} if keys == ["all"] else item.embedding.value(name)
        colors = {**before, **dict.fromkeys(keys, coloring.color.senses.color)}
        if not _suits(item, {name: colors}):
            return False
        if keys == ["all"] and len(item.embedding.quotes.get(name, ())) > 0:
            colors |= {key: color for key, color in item.embedding.value(name).items() if key != "all"}
        words = quote(coloring.color, *([coloring.target] if coloring.target else []))
        item.embedding.set(name, colors, *item.embedding.quotes.get(name, ()), words)
        return True


def _are_listed(text: Text, settings: Sequence[Setting]) -> bool:
    pairs = itertools.pairwise(settings)
    return all(text.after(first.token, Cue.AND, Cue.COMMA) is second.token for first, second in pairs)


def _suits(item: Item, values: dict[str, Any]) -> bool:
    given = data_type([*item.data, *item.analysis])
    try:
        if given and item.embedding:
            item.embedding.operation.check_values(values, [given])
    except BadInput:
        return False
    return True


def place_mentions(text: Text, items: Sequence[Item]) -> Mentions:
    """ "The left one" stands for what is in that pane."""
    panes = sorted({item.pane or 0 for item in items})
    places = {Cue.LEFT: panes[:1], Cue.RIGHT: panes[-1:], Cue.MIDDLE: panes[1:-1]}
    return {
        token: [item for item in items if item.pane in places[cue]]
        for token in text
        for cue in places
        if token.has(cue)
    }
