"""Compiles the kernels of the usual first request while the user is still typing."""

from collections.abc import Iterator

import numpy as np

from topopilot.data.color_scale import ColorScale
from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.data.scene import Balls, Heatmap, Layer, Volume
from topopilot.render.picture import draw
from topopilot.topology import scalar


def warm_up() -> Iterator[None]:
    values = np.random.default_rng(0).random((6, 6, 6))
    for number_type in (np.float32, np.float64):
        yield from _first_picture(values.astype(number_type))
    yield
    grid = Grid.regular((6, 6))
    heatmap = Heatmap(grid, values[0].ravel(), ColorScale("viridis", 0, 1, ""))
    draw(Scene((Panel((Layer(grid, (heatmap,)),)),)), (300, 300))


def _first_picture(values: np.ndarray) -> Iterator[None]:
    yield
    grid = Grid.regular(values.shape)
    field = scalar.Function(grid.lattice, values.ravel())
    pairs = scalar.extremum_pairs(field)
    yield
    clean = scalar.simplify(field, pairs, 0.2)
    yield
    scalar.critical_vertices(scalar.Function(grid.lattice, clean.values, clean.order))
    yield
    volume = Volume(grid, field.values, ColorScale("viridis", 0, 1, ""), ((0, 0), (0.5, 1), (1, 0)))
    draw(Scene((Panel((Layer(grid, (volume, Balls(np.ones((1, 3)), 1, np.ones((1, 3))))),)),)), (300, 300))
