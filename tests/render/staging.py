"""Small scenes, and ways to read a picture of them."""

import numpy as np

from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.data.opacity import opacity_curve
from topopilot.data.scene import Balls, ColorScale, Heatmap, Layer, Volume
from topopilot.render.plot.page import Page
from topopilot.render.rect import Rect

SIZE = (600, 460)
MAGENTA, GREEN = (1.0, 0.0, 1.0), (0.0, 1.0, 0.0)
SHEET = Grid.regular((21, 11), (0.5, 0.5), (-3, 2, 0))
BLOCK = Grid.regular((20, 18, 16))


def scene_of(grid, *primitives, legend=(), **pane):
    return Scene((Panel((Layer(grid, primitives, legend),), **pane),))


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


def rect_of(box, size):
    """The pixels inside one of matplotlib's boxes."""
    left, bottom, right, top = np.rint(box.extents).astype(int).tolist()
    return Rect(left, size[1] - top, right - left, top - bottom)


class Shot:
    """A picture of a scene's first pane."""

    def __init__(self, scene, size=SIZE):
        self.page = Page(scene)
        self.pixels = self.page.frame(size).astype(int)
        self.size = self.pixels.shape[1::-1]
        plot = self.page.plots[0]
        self.rect, self.room = rect_of(plot.ax.bbox, self.size), rect_of(plot.room, self.size)
        self.plot = self.pixels[self.rect.slices]

    def at_share(self, across, up):
        """The colour so far along the plot, which owes nothing to the renderer's projection."""
        return self.plot[int((1 - up) * len(self.plot)), int(across * self.plot.shape[1])]

    def project(self, point):
        return np.array(self.page.locate(0, point, self.size))

    def at(self, point):
        column, row = self.project(point).astype(int)
        return self.pixels[row, column]
