"""A workflow's panes at one time step, ready to draw."""

from topopilot.data.scene import Layer, Pane, Scene
from topopilot.data.shared_scales import on_common_scales
from topopilot.data.stacking import stacked
from topopilot.runtime.executor import Executor
from topopilot.workflow.titles import titles_at
from topopilot.workflow.workflow import Workflow


def scene(workflow: Workflow, results: Executor, step: int) -> Scene:
    titles, caption = titles_at(workflow, step)
    views = _layers(workflow, results, step)
    panes = tuple(
        Pane(layers, title, camera) for layers, title, camera in zip(views, titles, workflow.cameras, strict=True)
    )
    return Scene(panes, caption)


def _layers(workflow: Workflow, results: Executor, step: int) -> list[tuple[Layer, ...]]:
    """Each pane's layers as they are drawn: on the picture's common scales, and stacked."""
    layers = {node: results.at(node, step) for pane in workflow.views for node in pane}
    drawn = on_common_scales({layer: node.type.units for node, layer in layers.items()})
    return [stacked([drawn[layers[node]] for node in pane]) for pane in workflow.views]
