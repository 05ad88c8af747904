"""The command Compose, by which a model or an MCP host gives its chains whole."""

from dataclasses import dataclass

from topopilot.commands.editing import Editing
from topopilot.commands.outcome import Export
from topopilot.commands.plan import Chain, Item, copied, same_source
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


def compose(editing: Editing, command: Compose) -> bool:
    automatic = {item.steps[-1].node: item.automatic for item in editing.plan.items}

    def item_of(chain: Chain, pane: int | None = None) -> Item:
        steps, is_new = copied(chain), not (command.exact or chain[-1].node)
        item = Item(steps, is_new=is_new) if pane is None else Item(steps[:-1], steps[-1], pane, is_new)
        item.automatic = automatic.get(chain[-1].node, {})
        datasets = editing.binding.datasets
        dataset = next((one for one in datasets if one.chain and same_source(one.chain[0], steps[0])), None)
        if dataset is None:
            datasets.append(dataset := Dataset.on_show(copied(item.data)))
        editing.undrawn += [item] if pane is None else []
        return editing.own(item, dataset)

    if command.panes is not None:
        editing.plan.items[:] = [item_of(chain, number) for number, pane in enumerate(command.panes) for chain in pane]
    if command.time_step is not None:
        editing.plan.step = command.time_step
    editing.outcome.exports += command.exports
    editing.exported += [(export, item_of(export.chain)) for export in command.exports if export.chain]
    if command.query:
        where = [Bound(**dict(condition)) for condition in command.query.where]
        editing.outcome.query = command.query.model_dump(exclude_defaults=True) | {"where": where}
        editing.asked_of = [item_of(chain) for chain in command.asked_of]
    return True
