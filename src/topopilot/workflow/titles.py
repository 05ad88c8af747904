"""Titles that tell panes apart by their data, since colour bars and legends say the rest."""

from collections.abc import Sequence

from topopilot.workflow.node import Embedding, Root
from topopilot.workflow.workflow import Workflow

View = Sequence[Embedding]


def titles_at(workflow: Workflow, step: int) -> tuple[list[str], str]:
    """Each pane's title, and the caption of them all."""
    return pane_titles(workflow.views), "" if workflow.steps is None else f"step {step}"


def pane_titles(views: Sequence[View]) -> list[str]:
    names_files = len({_files(view) for view in views}) > 1
    return [", ".join([*(_files(view) if names_files else ()), *_own_captions(view, views)]) for view in views]


def _files(view: View) -> tuple[str, ...]:
    roots = (node for embedding in view for node in embedding.lineage() if isinstance(node, Root))
    return tuple(dict.fromkeys(root.sources[0].name for root in roots))


def _captions(view: View) -> list[str]:
    return list(dict.fromkeys(node.caption for embedding in view for node in embedding.lineage() if node.caption))


def _own_captions(view: View, views: Sequence[View]) -> list[str]:
    """Those that set it apart from the panes that look like it."""
    alike = [_captions(other) for other in views if {*map(type, other)} == {*map(type, view)}]
    return [caption for caption in _captions(view) if not all(caption in theirs for theirs in alike)]
