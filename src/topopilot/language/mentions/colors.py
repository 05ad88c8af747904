"""Attaches colours to the kinds of point that they are for."""

from collections.abc import Sequence
from dataclasses import dataclass

from topopilot.language.syntax.text import Text, until
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses, senses_of
from topopilot.language.vocabulary.roles import Role, all_slots, is_drawn_with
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
        senses = self.target.senses
        if groups := [choice.value for choice in senses.choices if isinstance(choice.value, tuple)]:
            return [senses_of(kind).color_key for kind in groups[0]]
        return [senses.color_key] if senses.color_key else []


def _is_target(token: Token) -> bool:
    colored = {slot.operation for slot in all_slots("colors")}
    balls = any(slot in senses_of("size").slots and slot.operation in colored for slot in token.senses.slots)
    names_kind = bool(token.named(Role.DESCRIPTOR)) or token.is_only_a_color_key
    return not token.negated and (names_kind or (balls and not token.has(Cue.SIZE)))


def _is_other_thing(token: Token) -> bool:
    is_other_part = token.senses.slots and not token.has(Cue.SIZE) and not _is_target(token)
    return bool(token.has(Cue.FIELD) or token.named(Role.EMBEDDING) or is_other_part)


def _is_for_points(text: Text, color: Token) -> bool:
    """A colour that is also a colormap, such as gray, is left to be one unless points are near."""
    beside = (text.before(color, Cue.OF, Cue.IS), text.after(color))
    has_colormap = any(is_drawn_with(op, "colormap") for token in beside for op in token.named(Role.DESCRIPTOR))
    near = any(map(_is_target, beside)) and not has_colormap
    return not color.senses.colormap or near or text.before(color).has(Cue.THEM)


def find_colorings(text: Text) -> list[Coloring]:
    colors = [token for token in text if token.senses.color and not token.negated and not token.used]
    colors = [color for color in colors if _is_for_points(text, color)]
    found: list[Coloring] = []
    for sentence in dict.fromkeys(color.sentence for color in colors):
        own = [color for color in colors if color.sentence == sentence]
        kinds = [token for token in text if token.sentence == sentence and token.senses.color_key and _is_target(token)]
        if len(kinds) == len(own) > 1 and text.are_listed(own):
            found += map(Coloring, own, kinds)
            continue
        for color in own:
            taken = [coloring.target for coloring in found]
            found += [Coloring(color, target) for target in _targets(text, color, taken)]
    for coloring in found:
        coloring.color.used = True
        coloring.color.senses = Senses(color=coloring.color.senses.color)
    return found


def _targets(text: Text, color: Token, taken: Sequence[Token | None]) -> Sequence[Token | None]:
    """Empty if the colour is for something that isn't points, and a lone None if nothing says what it is for."""
    in_clause = [token for token in text.preceding(color) if token.clause == color.clause]
    before, after = (until(side, lambda t: t.senses.color) for side in (in_clause, text.following_in_phrase(color)))
    left = [token for token in before if _is_target(token) and token not in taken and token.phrase == color.phrase]
    right = [token for token in after if _is_target(token)]
    is_adjective = bool(after) and (after[0] in right or after[0].has(Cue.FOR))
    if after and _is_other_thing(after[0]):
        return []
    if not is_adjective and not left and _is_other_thing(text.before(color, Cue.OF, Cue.IS, Cue.TO)):
        return []
    if candidates := [*left, *right] if left and (left[0] is before[0] or not is_adjective) else [*right, *left]:
        chosen = next(
            (token for token in candidates if token.senses.choices or token.is_only_a_color_key), candidates[0]
        )
        return _listed_up_to(text, chosen, left, taken)
    if any(_is_other_thing(token) for token in before[:3]):
        return []
    earlier = [token for token in text.preceding(color) if token.named(Role.DESCRIPTOR) and _is_target(token)]
    if text.adjacent(color, -1).text == ":":
        earlier = [token for token in earlier if token.clause == earlier[0].clause]
    return [token for token in earlier if token not in taken] or [None]


def _listed_up_to(text: Text, last: Token, left: Sequence[Token], taken: Sequence[Token | None]) -> list[Token]:
    """In "the minima and the maxima in red", the colour is for both."""
    listed = [last]
    while listed[-1] in left and (link := text.before(listed[-1])).has(Cue.AND):
        other = text.before(link)
        if not other.senses.color_key or other in taken or other.negated:
            break
        listed.append(other)
    return listed
