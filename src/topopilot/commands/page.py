"""Gives the panes and the figure their settings, once it is known which panes there are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from topopilot.commands.editing import Editing
from topopilot.commands.plan import Item
from topopilot.commands.resolution import Misfit
from topopilot.commands.roles import FigureSettings, Op, PaneSettings, Role, Slot, role
from topopilot.commands.types import Change, Scaled, Setting
from topopilot.errors import BadInput
from topopilot.workflow.figure import Figure, Pane


def is_for_page(setting: Setting) -> bool:
    return bool(setting.options) and all(role(option.operation) is Role.PAGE for option in setting.options)


def settle_page(editing: Editing) -> None:
    """A setting is for every pane, unless it is a text, its pane was pointed at, or another pane got its own."""
    plan = editing.plan
    named = Counter(name for setting, *_ in editing.page_settings for name, _ in setting.options[0].values)
    for setting, items, is_pointed_at in editing.page_settings:
        of_pane, of_figure = setting.option_for(PaneSettings), setting.option_for(FigureSettings)
        own = [pane for pane in plan.panes if any(item in pane for item in items)]
        if not plan.items or (is_pointed_at and not own):
            editing.outcome.unmet.append(setting.words)
        elif of_pane and of_figure and not is_pointed_at and "" in dict(of_pane.values).values():  # "No titles."
            plan.figure = {name: value for name, value in plan.figure.items() if name not in dict(of_figure.values)}
            for item in plan.items:
                item.pane_settings = changed_settings(PaneSettings, item.pane_settings, dict(of_pane.values))
        elif of_figure and (not of_pane or (len(plan.panes) > 1 and len(own) != 1)):
            plan.figure = changed_settings(FigureSettings, plan.figure, dict(of_figure.values))
        elif of_pane:
            slots = [Slot(PaneSettings, name) for name, _ in of_pane.values]
            is_own = is_pointed_at or any(slot.meaning.form == "label" or named[slot.parameter] > 1 for slot in slots)
            panes = own if is_own and own else _panes_for(plan.panes, dict(of_pane.values))
            if own and len(own) < len(panes):
                editing.doubt(f"I took {setting.words!r} to be for every pane")
            for item in (item for pane in panes for item in pane):
                item.pane_settings = changed_settings(PaneSettings, item.pane_settings, dict(of_pane.values))


def _panes_for(panes: Sequence[list[Item]], values: Mapping[str, Any]) -> Sequence[list[Item]]:
    """A chart has axes and a legend as a map has, but not its projection, limits or labels."""
    spatial = [pane for pane in panes if pane[0].occupies != "pane"]
    return spatial if spatial and values.keys() - {"axes", "legend"} else panes


def changed_settings(owner: Op, settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Those that then differ from their defaults, checked."""
    model, values = Pane if owner is PaneSettings else Figure, dict(settings)
    for name, value in changes.items():
        if name not in model.model_fields:
            raise Misfit(f"A {owner.label} has no setting {name!r}. It has: {', '.join(model.model_fields)}.")
        present = values.get(name, model.defaults().get(name))
        values[name] = present * value.factor + value.offset if isinstance(value, Scaled) and present else value
    try:
        return model(**{name: value for name, value in values.items() if value not in (None, Change.DEFAULT)}).given
    except BadInput as error:
        raise Misfit(str(error)) from None
