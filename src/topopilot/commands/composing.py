"""The command Compose, by which a model or an MCP host gives its chains whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from topopilot.commands.editing import Editing
from topopilot.commands.page import changed_settings
from topopilot.commands.plan import Chain, Item, copied, same_source
from topopilot.commands.resolution import Export
from topopilot.commands.roles import FigureSettings, PaneSettings
from topopilot.commands.sources import Dataset
from topopilot.commands.types import Bound, Command
from topopilot.workflow.query import Query


@dataclass(frozen=True)
class Compose(Command):
    """`panes` hold chains that end in embeddings, and replace the picture. With None, the picture stays.

    New chains get the threshold and the looks that are in force, unless it is `exact`.
    """

    panes: tuple[tuple[Chain, ...], ...] | None = None
    time_step: int | None = None
    exports: tuple[Export, ...] = ()
    query: Query | None = None
    asked_of: tuple[Chain, ...] = ()
    exact: bool = False
    pane_settings: tuple[Mapping[str, Any], ...] = ()
    """The changes to each pane's settings, in which None stands for a default. `figure` has those to the figure's."""
    figure: Mapping[str, Any] = field(default_factory=dict)


def compose(editing: Editing, command: Compose) -> bool:
    before = {item.nodes[-1].source_id: item for item in editing.plan.items}

    def item_of(chain: Chain, pane: int | None = None) -> Item:
        nodes, is_new = copied(chain), not (command.exact or chain[-1].source_id)
        item = Item(nodes, is_new=is_new) if pane is None else Item(nodes[:-1], nodes[-1], pane, is_new)
        if old := before.get(chain[-1].source_id):
            item.automatic, item.pane_settings = old.automatic, old.pane_settings
        datasets = editing.binding.datasets
        dataset = next((one for one in datasets if one.chain and same_source(one.chain[0], nodes[0])), None)
        if dataset is None:
            datasets.append(dataset := Dataset.on_show(copied(item.data)))
        editing.undrawn += [item] if pane is None else []
        return editing.own(item, dataset)

    if command.panes is not None:
        editing.plan.items[:] = [item_of(chain, number) for number, pane in enumerate(command.panes) for chain in pane]
    for pane, changes in zip(editing.plan.panes, command.pane_settings, strict=False):
        for item in pane:
            item.pane_settings = changed_settings(PaneSettings, item.pane_settings, changes)
    editing.plan.figure = changed_settings(FigureSettings, editing.plan.figure, command.figure)
    if command.time_step is not None:
        editing.plan.step = command.time_step
    editing.outcome.exports += command.exports
    editing.exported += [(export, item_of(export.chain)) for export in command.exports if export.chain]
    if command.query:
        where = [Bound(**dict(condition)) for condition in command.query.where]
        editing.outcome.query = command.query.model_dump(exclude_defaults=True) | {"where": where}
        editing.asked_of = [item_of(chain) for chain in command.asked_of]
    return True
