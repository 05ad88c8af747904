"""Small scenes, and ways to read a picture of them."""

import numpy as np

from topopilot.data.grid import Grid
from topopilot.data.opacity import opacity_curve
from topopilot.data.scene import Balls, ColorScale, Heatmap, Layer, Pane, Scene, Volume
from topopilot.render.space import Space
from topopilot.render.stage import Stage

SIZE = (600, 460)
MAGENTA, GREEN = (1.0, 0.0, 1.0), (0.0, 1.0, 0.0)
SHEET = Grid.regular((21, 11), (0.5, 0.5), (-3, 2, 0))
BLOCK = Grid.regular((20, 18, 16))


def scene_of(grid, *primitives, legend=(), **pane):
    return Scene((Pane((Layer(grid, primitives, legend),), **pane),))


def places(grid):
    return grid.positions(np.arange(grid.size))


def heatmap(grid, values, colormap="gray", texture=None):
    return Heatmap(grid, values, ColorScale(colormap, np.nanmin(values), np.nanmax(values), "f"), texture)


def volume(grid, values, colormap="viridis"):
    curve = opacity_curve(values)
    return Volume(grid, values, ColorScale(colormap, curve[0][0], curve[-1][0], "f"), curve)


def blob(grid, centre, width):
    return np.exp(-(np.linalg.norm((places(grid) - centre) / width, axis=1) ** 2))


def balls(positions, radius, color=MAGENTA, marked=None):
    positions = np.array(positions, float).reshape(-1, 3)
    return Balls(positions, radius, np.tile(color, (len(positions), 1)), marked)


def is_magenta(pixels):
    red, green, blue = np.moveaxis(np.asarray(pixels, int), -1, 0)
    return (red > green + 80) & (blue > green + 80)


def centre_of(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.mean(), rows.mean()]) + 0.5


class Shot:
    """A picture of a scene's first pane."""

    def __init__(self, scene, size=SIZE):
        self.stage = Stage()
        self.stage.show(scene)
        self.pixels = self.stage.frame(size).astype(int)
        self.places = self.stage.layout(size).panes[0]
        self.plot = self.pixels[self.places.plot.slices]
        self._grid = scene.panes[0].layers[0].grid

    def at_share(self, across, up):
        """The colour so far along the plot, which owes nothing to the renderer's projection."""
        return self.plot[int((1 - up) * len(self.plot)), int(across * self.plot.shape[1])]

    def project(self, point):
        space = Space.around([self._grid])
        return space.view(self.stage.cameras[0], self.places.plot).project(space.to_box(np.array(point)))

    def at(self, point):
        column, row = self.project(point).astype(int)
        return self.pixels[row, column]
