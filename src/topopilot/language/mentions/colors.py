"""Attaches colours to the kinds of point that they are for."""

import itertools
from dataclasses import dataclass

from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses, senses_of
from topopilot.language.vocabulary.roles import Role, all_slots
from topopilot.language.words.token import Token


@dataclass(eq=False)
class Coloring:
    """`target` names a kind, or points in general. It is None if the message names nothing."""

    color: Token
    target: Token | None

    @property
    def keys(self) -> list[str]:
        if not self.target:
            return []
        groups = [choice.value for choice in self.target.senses.choices if isinstance(choice.value, tuple)]
        return (
            [senses_of(kind).color_key for kind in groups[0]]
            if groups
            else [self.target.senses.color_key] * bool(self.target.senses.color_key)
        )


def _is_target(token: Token) -> bool:
    colored = {slot.operation for slot in all_slots("colors")}
    balls = any(slot in senses_of("size").slots and slot.operation in colored for slot in token.senses.slots)
    return not token.negated and (bool(token.named(Role.DESCRIPTOR)) or (balls and not token.has(Cue.SIZE)))


def _is_other_thing(token: Token) -> bool:
    return (
        token.has(Cue.FIELD)
        or bool(token.named(Role.EMBEDDING))
        or (bool(token.senses.slots) and not token.has(Cue.SIZE) and not _is_target(token))
    )


def find_colorings(text: Text) -> list[Coloring]:
    """A colour that is also a colormap, such as gray, is left to be one unless points are near."""
    colors = [token for token in text if token.senses.color and not token.negated and not token.used]
    colors = [
        token
        for token in colors
        if not token.senses.colormap
        or _is_target(text.before(token, Cue.OF, Cue.IS))
        or _is_target(text.after(token))
        or text.before(token).has(Cue.THEM)
    ]
    found: list[Coloring] = []
    for sentence in dict.fromkeys(token.sentence for token in colors):
        own = [token for token in colors if token.sentence == sentence]
        listed = len(own) > 1 and all(text.after(a, Cue.AND, Cue.COMMA) is b for a, b in itertools.pairwise(own))
        targets = [
            token for token in text if token.sentence == sentence and token.senses.color_key and _is_target(token)
        ]
        if listed and len(targets) == len(own):
            found += [Coloring(color, target) for color, target in zip(own, targets, strict=True)]
            continue
        for color in own:
            taken = [coloring.target for coloring in found]
            found += [Coloring(color, target) for target in _targets(text, color, taken)]
    for coloring in found:
        coloring.color.used = True
        coloring.color.senses = Senses(color=coloring.color.senses.color)
    return found


def _targets(text: Text, color: Token, taken: list[Token | None]) -> list[Token | None]:
    before = [token for token in text.preceding(color) if token.clause == color.clause]
    before = before[: next((n for n, token in enumerate(before) if token.senses.color), None)]
    after = [token for token in text.following(color) if token.phrase == color.phrase]
    after = after[: next((n for n, token in enumerate(after) if token.senses.color), None)]
    left = [token for token in before if _is_target(token) and token not in taken and token.phrase == color.phrase]
    right = [token for token in after if _is_target(token)]
    adjective = bool(after) and (after[0] in right or after[0].has(Cue.FOR))
    if (after and _is_other_thing(after[0])) or (
        not adjective and _is_other_thing(text.before(color, Cue.OF, Cue.IS, Cue.TO)) and not left
    ):
        return []
    candidates = [*left, *right] if left and (left[0] is before[0] or not adjective) else [*right, *left]
    kinds = [token for token in candidates if token.senses.choices]
    chosen = (kinds or candidates or [None])[0]  # type: ignore[list-item]
    listed: list[Token | None] = [chosen]
    while (
        chosen in left
        and (link := text.before(chosen)).has(Cue.AND)
        and (other := text.before(link)).senses.color_key
        and other not in taken
        and not other.negated
    ):
        listed.append(chosen := other)
    if chosen is None and any(_is_other_thing(token) for token in before[:3]):
        return []
    if chosen is None:
        earlier = [token for token in text.preceding(color) if token.named(Role.DESCRIPTOR) and _is_target(token)]
        return [token for token in earlier if token not in taken] or listed
    return listed
