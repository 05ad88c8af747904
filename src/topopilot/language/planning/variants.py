"""One picture for each of several values, as in "at 2% and 10%, side by side"."""

from collections.abc import Sequence
from dataclasses import replace

from topopilot.language.mentions.runs import Setting
from topopilot.language.planning.draft import Draft
from topopilot.language.vocabulary.grammar import PLACES, Cue


def lay_out_variants(draft: Draft, settings: Sequence[Setting]) -> bool:
    """Whether the message asks for that."""
    items, markers = list(draft.plan.items), draft.text.having(Cue.APART, *PLACES)
    if not markers or (len(items) > 1 and any(item.occupies == "pane" or item.exported for item in items)):
        return False
    given = [setting for setting in settings if setting.slots and setting.value is not None]
    single = [setting for setting in given if setting.slots[0].meaning.form in ("number", "choice", "colormap")]
    for setting in single:
        variants = [other for other in single if other.slots == setting.slots and not other.token.corrects]
        holders = [item for item in items if any(map(item.step, setting.slots))]
        if len({variant.value for variant in variants}) < 2 or len(holders) != 1:
            continue
        if markers[0].has(Cue.RIGHT):
            variants.reverse()
        for pane, variant in enumerate(variants):
            variant.items = [replace(item.copy(), pane=pane) for item in items]
        draft.plan.items = [item for variant in variants for item in variant.items]
        draft.new = list(draft.plan.items)
        for marker in markers:
            marker.used = True
        return True
    return False
