"""What the last turn did. A follow-up that names nothing, or that corrects, is most likely about that."""

from collections.abc import Sequence
from functools import cached_property

from topopilot.commands.plan import Item, PlanNode, outline, plan_of
from topopilot.workflow.file import Document


class LastTurn:
    """`shown` ends with the picture on show. A first picture is no change, so there is nothing to follow up in it."""

    def __init__(self, shown: Sequence[Document]) -> None:
        self._shown = shown

    @cached_property
    def _earlier(self) -> list[Item]:
        return plan_of(self._shown[-2]).items if self._shown[1:] else []

    @cached_property
    def _changed(self) -> dict[str, Item]:
        earlier = {outline(item.nodes) for item in self._earlier}
        items = plan_of(self._shown[-1]).items if earlier else []
        return {item.nodes[-1].source_id: item for item in items if outline(item.nodes) not in earlier}

    def changed(self, item: Item) -> bool:
        return not item.is_new and item.nodes[-1].source_id in self._changed

    def gave(self, node: PlanNode) -> set[str]:
        """The parameters to which its words gave a value."""
        entries = (entry for document in self._shown[-1:] for entry in document.nodes if entry.id == node.source_id)
        origins = (pair for entry in entries for pair in entry.origins.items())
        return {name for name, one in origins if one.kind in ("user", "answer", "reading") and not one.kept}

    def kinds(self, item: Item) -> tuple[str, ...]:
        """Those of a layer's points that it added or coloured, unless that is all of them."""
        now = self._changed.get(item.nodes[-1].source_id)
        alike = (old for old in self._earlier if now and old.kinds and outline(old.data) == outline(now.data))
        if not (now and now.kinds and (old := next(alike, None))):
            return ()
        colors, earlier = (one.nodes[-1].value("colors") or {} for one in (now, old))
        painted = [key[:4] for key in colors if colors[key] != earlier.get(key)]  # "Maximum" colours the "maxima".
        kinds = tuple(kind for kind in now.kinds if kind not in (old.kinds or ()) or kind[:4] in painted)
        return kinds if len(kinds) < len(now.kinds) else ()
