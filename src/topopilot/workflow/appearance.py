"""The switches of the browser app that change how every picture looks."""

from pydantic import BaseModel, ConfigDict

from topopilot.workflow.figure import DARK_BACKGROUND
from topopilot.workflow.workflow import Workflow


class Appearance(BaseModel):
    """Whether the theme is dark, and whether there are axes, and legends and colour bars (`keys`)."""

    model_config = ConfigDict(allow_inf_nan=False)

    dark: bool = False
    axes: bool = True
    keys: bool = True

    def applied_to(self, workflow: Workflow) -> Workflow:
        """The workflow as it looks on the page. A chart keeps its axes, and a figure a background of its own."""
        panes = [
            pane.changed(axes=pane.axes and (self.axes or view[0].occupies == "pane"), legend=pane.legend and self.keys)
            for view, pane in zip(workflow.views, workflow.panes, strict=True)
        ]
        is_dark = self.dark and "background" not in workflow.figure.given
        figure = workflow.figure.changed(background=DARK_BACKGROUND) if is_dark else workflow.figure
        return workflow.changed(panes=panes, figure=figure)
