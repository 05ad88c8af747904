"""Gives items their colours, and the styles that are still in force."""

from collections.abc import Sequence
from typing import Any

from topopilot.errors import BadInput
from topopilot.language.mentions.colors import Coloring
from topopilot.language.plan import Item, data_type
from topopilot.language.planning.draft import Draft
from topopilot.language.planning.singling_out import singled_out
from topopilot.language.planning.targets import Mentions
from topopilot.language.standing import Standing
from topopilot.language.vocabulary.lexicon import senses_of
from topopilot.language.vocabulary.roles import kinds_slot
from topopilot.language.words.token import quote


def keep_styles(draft: Draft, standing: Standing) -> None:
    for item in draft.new:
        if item.embedding and (earlier := standing.carried(item.embedding.operation, item.data)):
            for name, value in earlier.values.items():
                if name not in item.embedding.values and _suits(item, {name: value}):
                    item.embedding.values[name] = value


def apply_colors(draft: Draft, mentions: Mentions, colorings: Sequence[Coloring]) -> None:
    able = [item for item in draft.plan.items if item.colors_slot]
    for coloring in colorings:
        target = coloring.target
        items = [item for item in mentions.get(target, []) if item in able] if target else []
        if not items and (coloring.keys or target not in mentions):
            items = [item for item in able if item in draft.new]
            items = items or singled_out(draft.text, [coloring.color], able, draft.old)
        if any(_clashes(earlier, coloring) for earlier in colorings[: colorings.index(coloring)]):
            draft.text.doubt(f"I took {coloring.color.text} to take the place of the colour before it")
        painted = [item for item in items if _paint(item, coloring)]
        coloring.color.used = bool(painted)
        if target and painted:
            target.used = True


def _clashes(earlier: Coloring, later: Coloring) -> bool:
    return earlier.target is later.target and earlier.color is not later.color and not later.color.corrects


def _paint(item: Item, coloring: Coloring) -> bool:
    """Whether the item has such a kind to colour."""
    assert item.embedding and item.colors_slot
    name, slot = item.colors_slot.parameter, kinds_slot(item.descriptor)
    kinds: Sequence[str] = item.analysis[0].values.get(slot.parameter) or () if slot else ()
    keys = coloring.keys or ([senses_of(kinds[0]).color_key] if len(kinds) == 1 else ["all"])
    before = {} if keys == ["all"] else item.embedding.value(name)
    colors = {**before, **dict.fromkeys(keys, coloring.color.senses.color)}
    if not _suits(item, {name: colors}):
        return False
    said = item.embedding.quotes.get(name, ())
    if keys == ["all"] and said:
        colors |= {key: color for key, color in item.embedding.value(name).items() if key != "all"}
    item.embedding.set(name, colors, *said, quote(coloring.color, coloring.target or coloring.color))
    return True


def _suits(item: Item, values: dict[str, Any]) -> bool:
    given = data_type([*item.data, *item.analysis])
    try:
        if given and item.embedding:
            item.embedding.operation.check_values(values, [given])
    except BadInput:
        return False
    return True
