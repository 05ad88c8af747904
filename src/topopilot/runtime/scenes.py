"""A workflow's panes at one time step, ready to draw."""

from topopilot.data.figure import Panel, Scene
from topopilot.data.scene import Layer
from topopilot.data.shared_scales import on_common_scales
from topopilot.data.stacking import stacked
from topopilot.runtime.executor import Executor
from topopilot.workflow.provenance import footnote, provenance
from topopilot.workflow.titles import titles_at
from topopilot.workflow.workflow import Workflow


def scene(workflow: Workflow, results: Executor, step: int) -> Scene:
    titles, caption = titles_at(workflow, step)
    panes = zip(_layers(workflow, results, step), titles, workflow.cameras, workflow.panes, strict=True)
    panels = tuple(Panel(layers, name, camera, **dict(pane)) for layers, name, camera, pane in panes)
    description = provenance(workflow, workflow.embeddings)
    return Scene(panels, caption, footnote(workflow), description, **dict(workflow.figure))


def _layers(workflow: Workflow, results: Executor, step: int) -> list[tuple[Layer, ...]]:
    """Each pane's layers as they are drawn: on the picture's common scales, and stacked."""
    layers = {node: results.at(node, step) for pane in workflow.views for node in pane}
    drawn = on_common_scales({layer: node.type.units for node, layer in layers.items()})
    return [stacked([drawn[layers[node]] for node in pane]) for pane in workflow.views]
