"""The values of a message that aren't bare numbers: sayings, colormaps, choices, and returns to a default."""

from collections.abc import Sequence

from topopilot.language.mentions.runs import Run, Setting
from topopilot.language.syntax.text import Text, sort_of, until
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import all_slots
from topopilot.language.words.token import Token


def find_choices(text: Text, runs: Sequence[Run]) -> list[Setting]:
    # A formula is part of naming a field.
    plain = [token for token in text if not any(slot in token.values for slot in all_slots("formula"))]
    return [setting for token in plain for setting in _settings_of(text, token, runs)]


def _settings_of(text: Text, token: Token, runs: Sequence[Run]) -> list[Setting]:
    if token.values and not token.negated:
        names = dict.fromkeys(slot.parameter for slot in token.values)
        groups = [[slot for slot in token.values if slot.parameter == name] for name in names]
        return [Setting(slots, [token], token.values[slots[0]]) for slots in groups]
    if token.senses.colormap and not token.negated:
        return [Setting(list(all_slots("colormap")), [token], token.senses.colormap)]
    if (
        token.has(Cue.REVERSED)
        and not (token.used or token.negated)
        and text.phrase_has(token, Cue.COLOR, Cue.COLORMAP)
    ):
        return [Setting(list(all_slots("colormap")), [token], reverses=True)]
    single = [choice for choice in token.senses.choices if choice.slot.meaning.form == "choice"]
    if choices := [choice for choice in single if choice.names_operation or not token.used]:
        slots, value = [choice.slot for choice in choices], choices[0].value
        if isinstance(value, bool):
            return [Setting(slots, [token], value != token.negated)]
        if not token.negated:
            return [Setting(slots, [token], value)]
    if token.senses.parts and (token.negated or _is_included(text, token)):
        return [Setting(token.senses.parts, [token, *text.phrase(token)], not token.negated)]
    return _defaults(text, token, runs) if token.has(Cue.DEFAULT) else []


def _is_included(text: Text, part: Token) -> bool:
    return any(token.has(Cue.ALSO, Cue.KEEP) or token.text == "including" for token in text.phrase(part))


def _defaults(text: Text, cue: Token, runs: Sequence[Run]) -> list[Setting]:
    def gives_a_value(token: Token) -> bool:
        return sort_of(token) in ("number", "color") or token.has(Cue.BUT, Cue.WITH, Cue.SHOW)

    cue.used = True
    reach = until(text.following(cue), gives_a_value) or [token for token in text.phrase(cue) if token is not cue]
    slots = [run.slots for run in runs if run.tokens[0] in reach and not run.numbers]
    if any(token.has(Cue.COLORMAP, Cue.COLOR) for token in reach):
        slots += [list(all_slots("colormap")), list(all_slots("colors"))]
    if not slots and any(token.has(Cue.LOOKS) for token in reach):
        slots = [[slot] for slot in all_slots() if slot.is_look]
    return [Setting(each, [cue]) for each in slots]
