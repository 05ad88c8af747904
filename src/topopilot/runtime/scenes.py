"""A workflow's panes at one time step, ready to draw."""

from topopilot.data.scene import Pane, Scene
from topopilot.render.scales import on_common_scales
from topopilot.runtime.executor import Executor
from topopilot.workflow.titles import titles_at
from topopilot.workflow.workflow import Workflow


def scene(workflow: Workflow, results: Executor, step: int) -> Scene:
    titles, caption = titles_at(workflow, step)
    layers = {node: results.at(node, step) for pane in workflow.views for node in pane}
    drawn = on_common_scales({layer: node.type.units for node, layer in layers.items()})
    panes = tuple(
        Pane(tuple(drawn[layers[node]] for node in pane), title, camera)
        for pane, title, camera in zip(workflow.views, titles, workflow.cameras, strict=True)
    )
    return Scene(panes, caption)
