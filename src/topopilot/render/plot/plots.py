"""Which kind of plot draws a panel."""

import numpy as np

from topopilot.data.figure import Panel
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.scene import (
    Arrows,
    Balls,
    BarChart,
    DiagonalChart,
    Filling,
    GraphChart,
    LevelSets,
    Lines,
    MatrixChart,
    TreeChart,
    XYChart,
)
from topopilot.render.plot.charts import BarPlot, DiagramPlot, TreePlot
from topopilot.render.plot.flat import FlatPlot
from topopilot.render.plot.graph_chart import GraphPlot
from topopilot.render.plot.plot import Plot
from topopilot.render.plot.solid import SolidPlot, view_angles
from topopilot.render.plot.xy_charts import MatrixPlot, XYPlot
from topopilot.render.space import Space, directions_from
from topopilot.render.theme import Theme


def plot_for(panel: Panel, theme: Theme, earlier: Plot | None = None, steady: bool = False) -> Plot:
    """It takes over what it can use of an `earlier` plot, and if it is `steady` that one's box too."""
    primitives, earlier = panel.primitives, earlier if earlier and earlier.theme == theme else None
    if diagrams := [p for p in primitives if isinstance(p, DiagonalChart)]:
        return DiagramPlot(panel, theme, diagrams)
    for primitive in primitives:
        if isinstance(primitive, TreeChart):
            return TreePlot(panel, theme, primitive)
        if isinstance(primitive, BarChart):
            return BarPlot(panel, theme, primitive)
        if isinstance(primitive, GraphChart):
            return GraphPlot(panel, theme, primitive)
        if isinstance(primitive, XYChart):
            return XYPlot(panel, theme, primitive)
        if isinstance(primitive, MatrixChart):
            return MatrixPlot(panel, theme, primitive)
    domains = _domains(panel)
    space = Space.around(domains)
    if space.flat and not panel.projection and not _is_face_on(panel, space):
        space = Space.around(domains, may_be_flat=False)
    if steady and isinstance(earlier, FlatPlot | SolidPlot) and earlier.space.flat == space.flat:
        space = earlier.space
    if not space.flat:
        return SolidPlot(panel, theme, space, earlier)
    is_alike = isinstance(earlier, FlatPlot) and np.array_equal(earlier.space.axes, space.axes)
    return FlatPlot(panel, theme, space, domains[0], earlier if is_alike else None)


def _is_face_on(panel: Panel, space: Space) -> bool:
    """From any other side, flat data is shown in 3D."""
    angles = view_angles(panel)
    return angles is None or bool(directions_from(*angles)[2] @ space.axes[2] > 1 - 1e-9)


def _domains(panel: Panel) -> list[Domain]:
    """Those of its layers, or else the box around its points."""
    domains = [layer.grid for layer in panel.layers if layer.grid is not None]
    domains += [p.grid for p in panel.primitives if isinstance(p, Filling)]
    if domains:
        return domains
    shapes = (p for p in panel.primitives if isinstance(p, Balls | Arrows | Lines | LevelSets))
    points = np.vstack(
        [np.empty((0, 3)), *(p.positions if isinstance(p, Balls | Arrows) else p.points for p in shapes)]
    )
    x, y, z = (np.unique([along.min(), along.max()]) if len(along) else np.zeros(1) for along in points.T)
    return [Grid((x, y, z), np.zeros(3), np.eye(3))]
