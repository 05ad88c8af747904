"""Generators of the vector and tensor samples, with the numbers that their known answers rest on."""

import numpy as np

from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.formats.sample_scalars import coordinates, single_precision

DUFFING_DAMPING = 0.25
DUFFING_SADDLE = (0.0, 0.0)
DUFFING_SINKS = ((-1.0, 0.0), (1.0, 0.0))

WAKE_STEPS = 16
WAKE_DRIFT = 0.125
WAKE_WAVELENGTH = 2.0

ABC_STAGNATION_POINTS = (np.pi / 4) * np.array(
    [(1, 5, 3), (1, 7, 5), (3, 1, 5), (3, 3, 3), (5, 1, 7), (5, 3, 1), (7, 5, 1), (7, 7, 7)]
)

# Unit loads press on the surface y = 0. Midway between them, at depth tan θ, they make xx − yy = −sin(4θ)/π.
STRESS_LOADS = (-1.0, 1.0)
STRESS_TENSION = np.sin(np.pi / 4) / np.pi
STRESS_WEDGE = (0.0, -np.tan(np.pi / 16))
STRESS_TRISECTOR = (0.0, -np.tan(3 * np.pi / 16))

# Each eddy's x, y, radius, swirl (counterclockwise) and outflow.
OCEAN_EDDIES = (
    (2.0, 2.0, 0.9, 1.0, 0.1),
    (4.3, 4.1, 1.0, -1.1, 0.0),
    (6.6, 1.8, 0.8, 0.9, -0.2),
    (8.3, 4.3, 0.8, -0.8, 0.2),
    (1.6, 4.8, 0.7, 0.2, 0.7),
    (4.3, 1.0, 0.6, -0.2, -0.6),
    (6.4, 5.0, 0.6, 0.25, -0.6),
    (8.8, 1.4, 0.7, -0.15, 0.7),
)


def duffing(_step: int) -> Samples:
    # Even counts keep the critical points off the vertices.
    grid = Grid.regular((160, 120), (0.025, 0.025), (-1.9875, -1.4875, 0))
    x, y, _ = coordinates(grid)
    return single_precision(grid, u=y, v=x - x**3 - DUFFING_DAMPING * y)


def wake(step: int) -> Samples:
    grid = Grid.regular((256, 104), (1 / 32, 1 / 32), (0, -103 / 64, 0))
    x, y, _ = coordinates(grid)
    wavenumber = 2 * np.pi / WAKE_WAVELENGTH
    phase = wavenumber * (x - 0.3 - WAKE_DRIFT * step)
    u, v = np.full(grid.size, 0.18), np.zeros(grid.size)
    # Two staggered rows of Stuart vortices: the upper one turns clockwise.
    for side in (1, -1):
        across = wavenumber * (y - 0.35 * side)
        denominator = np.cosh(across) - 0.7 * side * np.cos(phase)
        u += 0.5 * side * np.sinh(across) / denominator
        v -= 0.5 * 0.7 * np.sin(phase) / denominator
    return single_precision(grid, u=u, v=v)


def abc(_step: int) -> Samples:
    grid = Grid.regular((42, 42, 42), (2 * np.pi / 41,) * 3)
    x, y, z = coordinates(grid)
    velocity = np.column_stack([np.sin(z) + np.cos(y), np.sin(x) + np.cos(z), np.sin(y) + np.cos(x)])
    return single_precision(grid, velocity=velocity)


def stress(_step: int) -> Samples:
    grid = Grid.regular((180, 100), (0.02, 0.02), (-1.79, -2.06, 0))
    x, y, _ = coordinates(grid)
    xx, xy, yy = np.zeros((3, grid.size))
    for load in STRESS_LOADS:
        dx = x - load
        radial = 2 / np.pi * y / (dx**2 + y**2) ** 2
        xx, xy, yy = xx + radial * dx**2, xy + radial * dx * y, yy + radial * y**2
    return single_precision(grid, xx=xx + STRESS_TENSION, xy=xy, yy=yy)


def ocean(_step: int) -> Samples:
    grid = Grid.regular((101, 61), (0.1, 0.1))
    x, y, _ = coordinates(grid)
    gradient = np.zeros((grid.size, 2, 2))
    for cx, cy, radius, swirl, outflow in OCEAN_EDDIES:
        # The eddy's velocity is envelope * turn @ offset.
        offset = np.column_stack([x - cx, y - cy]) / radius
        envelope = np.exp(-0.5 * (offset**2).sum(axis=1))
        turn = np.array([[outflow, -swirl], [swirl, outflow]])
        gradient += envelope[:, None, None] * (turn - (offset @ turn.T)[:, :, None] * offset[:, None, :])
    xx, xy, yx, yy = gradient.reshape(-1, 4).T
    return single_precision(grid, xx=xx, xy=xy, yx=yx, yy=yy)
