"""A workflow's panes at one time step, ready to draw."""

from collections.abc import Mapping

from topopilot.data.figure import Panel, Scene
from topopilot.data.scene import Layer
from topopilot.data.shared_scales import on_common_scales
from topopilot.data.stacking import stacked
from topopilot.runtime.executor import Executor
from topopilot.workflow.node import Embedding
from topopilot.workflow.provenance import footnote, provenance
from topopilot.workflow.titles import titles_at
from topopilot.workflow.workflow import Workflow


def scene(workflow: Workflow, results: Executor, step: int) -> Scene:
    """Return the picture of a workflow at one time step."""
    return scene_of_layers(workflow, {node: results.at(node, step) for node in workflow.embeddings}, step)


def scene_of_layers(workflow: Workflow, drawn: Mapping[Embedding, Layer], step: int) -> Scene:
    """Return the picture that is made of each embedding's layer at that step."""
    titles, caption = titles_at(workflow, step)
    panes = zip(_stacks(workflow, drawn), titles, workflow.cameras, workflow.panes, strict=True)
    panels = tuple(Panel(layers, name, camera, **dict(pane)) for layers, name, camera, pane in panes)
    description = provenance(workflow, workflow.embeddings)
    return Scene(panels, caption, footnote(workflow), description, **dict(workflow.figure))


def _stacks(workflow: Workflow, layers: Mapping[Embedding, Layer]) -> list[tuple[Layer, ...]]:
    """Each pane's layers as they are drawn: on the picture's common scales, and stacked."""
    drawn = drawn_layers(layers)
    return [stacked([drawn[node] for node in pane]) for pane in workflow.views]


def drawn_layers(layers: Mapping[Embedding, Layer]) -> dict[Embedding, Layer]:
    """Return each embedding's layer on the picture's common scales."""
    drawn = on_common_scales({layer: node.type.units for node, layer in layers.items()})
    return {node: drawn[layer] for node, layer in layers.items()}
