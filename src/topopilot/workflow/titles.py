"""Titles that tell panes apart by their data and their times, since colour bars and legends say the rest."""

from collections.abc import Sequence

from topopilot.workflow.node import Embedding, Root
from topopilot.workflow.time_labels import listed, moments
from topopilot.workflow.workflow import Workflow

View = Sequence[Embedding]


def titles_at(workflow: Workflow, step: int) -> tuple[list[str], str]:
    """Each pane's title, and the caption of them all."""
    return pane_titles(workflow.views, step), _shared_time(workflow.views, step)


def pane_titles(views: Sequence[View], step: int = 0) -> list[str]:
    names_files, names_times = len({_files(view) for view in views}) > 1, not _shared_time(views, step)
    titles = []
    for view in views:
        time = [_time(view, step)] if names_times else []
        titles.append(
            ", ".join(filter(None, [*(_files(view) if names_files else ()), *_own_captions(view, views), *time]))
        )
    return titles


def _layer_time(embedding: Embedding, step: int) -> str:
    return listed(one.title for one in moments(embedding, step))


def _shared_time(views: Sequence[View], step: int) -> str:
    """Empty unless all layers that have a time have the same."""
    times = {_layer_time(embedding, step) for view in views for embedding in view} - {""}
    return times.pop() if len(times) == 1 else ""


def _time(view: View, step: int) -> str:
    layers = (f"{layer.inputs[0].type.data.noun}: {time}" for layer in view if (time := _layer_time(layer, step)))
    return _shared_time([view], step) or "; ".join(dict.fromkeys(layers))


def _files(view: View) -> tuple[str, ...]:
    roots = (node for embedding in view for node in embedding.lineage() if isinstance(node, Root))
    return tuple(dict.fromkeys(root.sources[0].name for root in roots))


def _captions(view: View) -> list[str]:
    return list(dict.fromkeys(node.caption for embedding in view for node in embedding.lineage() if node.caption))


def _own_captions(view: View, views: Sequence[View]) -> list[str]:
    """Those that set it apart from the panes that look like it."""
    alike = [_captions(other) for other in views if {*map(type, other)} == {*map(type, view)}]
    return [caption for caption in _captions(view) if not all(caption in theirs for theirs in alike)]
