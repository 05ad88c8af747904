"""Generators of the scalar samples, with the numbers that their known answers rest on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import unit_vectors

TERRAIN_RANGE = (236, 1076)

# Benzene, in ångströms: C–C is 1.39 and C–H 1.09.
_RING = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.arange(6) * np.pi / 3])
CARBONS, HYDROGENS = 1.39 * _RING, 2.48 * _RING
NUCLEI = np.concatenate([CARBONS, HYDROGENS])

# In kilometres from the eye, with heights stretched tenfold.
STORM_EYEWALL_RADIUS = 48.0
STORM_CELLS = np.array(
    [(160, 35, 50), (65, 165, 65), (-115, 140, 45), (-175, -25, 60), (-65, -160, 50), (125, -130, 70)], float
)

# How many jets each member has.
ENSEMBLE_JETS = (2, 4, 3, 3, 2, 4, 4, 2, 3, 2, 3, 4, 3, 2, 4)

FRONT_STEPS = 8
# Each finger's y and z, and how far it runs ahead of the front by the last step.
FRONT_FINGERS = np.array(
    [(24, 24, 30), (10, 12, 18), (25, 8, 23), (39, 13, 15), (38, 34, 25), (23, 40, 17), (9, 32, 21)], float
)

# Longitude, latitude and hectopascals of each high and low.
PLANET_CELLS = np.array(
    [
        *[(-178, 52, -24), (-140, 30, 15), (-92, 50, 16), (-32, 61, -21), (-28, 32, 14), (30, 50, -11), (96, 49, 22)],
        *[(-150, -58, -19), (-100, -33, 12), (-50, -60, -23), (-5, -31, 11), (45, -56, -17), (92, -34, 13)],
        (150, -52, -14),
    ],
    float,
)
ORBITAL_LOBE = 6.0  # bohr


class Cloud(NamedTuple):
    """One cloud of the sample. `start` is where it is, or would be, at step 0. It lives from step `first` to `last`."""

    start: tuple[float, float]
    drift: tuple[float, float]
    radius: float
    depth: float
    first: int
    last: int

    def position(self, step: int) -> Array:
        return np.asarray(np.add(self.start, np.multiply(self.drift, step)))


CLOUD_STEPS = 16
CLOUDS = (
    Cloud((18, 22), (2.0, 0.5), 7.0, 30, 0, 15),
    Cloud((22, 92), (2.2, -0.4), 8.0, 26, 0, 15),
    Cloud((62, 58), (2.1, 0.3), 9.0, 34, 0, 15),
    Cloud((70, 18), (1.8, 0.2), 6.0, 22, 0, 9),
    Cloud((108, 94), (1.7, 0.1), 7.0, 24, 0, 11),
    Cloud((112, 46), (1.9, 0.6), 6.0, 20, 0, 6),
    Cloud((8, 56), (2.0, 0.0), 6.5, 25, 4, 15),
    Cloud((62, 98), (1.9, 0.2), 5.5, 21, 6, 15),
    Cloud((108, 14), (1.8, 0.7), 7.0, 27, 9, 15),
)


def coordinates(grid: Grid) -> Array:
    """Rows of x, y and z, with a column for each vertex."""
    return grid.positions(np.arange(grid.size)).T


def single_precision(grid: Grid, **arrays: Array) -> Samples:
    """The arrays on the grid, as float32."""
    return Samples(grid, {name: values.astype(np.float32) for name, values in arrays.items()})


def _bell(distance: Array, width: float | Array) -> Array:
    return np.asarray(np.exp(-0.5 * (distance / width) ** 2))


def _smooth_noise(grid: Grid, cells: float, seed: int) -> Array:
    """Unit variance, correlated over about that many cells."""
    from scipy.ndimage import gaussian_filter

    noise = gaussian_filter(np.random.default_rng(seed).standard_normal(grid.shape[::-1]), cells, mode="wrap")
    return np.asarray(noise.ravel() / noise.std())


def terrain(_step: int) -> Samples:
    from matplotlib.cbook import get_sample_data

    with np.load(str(get_sample_data("jacksboro_fault_dem.npz", asfileobj=False))) as model:
        # The rows run from north to south, and the bounds are the outer edges of the pixels.
        elevation, dx, dy = model["elevation"][::-1], float(model["dx"]), float(model["dy"])
        origin = (model["xmin"] + dx / 2, min(model["ymin"], model["ymax"]) + dy / 2, 0)
    grid = Grid.regular(elevation.shape[::-1], (dx, dy), origin)
    titles, units = ("longitude", "latitude", "z"), ("degrees_east", "degrees_north", "")
    return Samples(replace(grid, axis_titles=titles, geographic=True, units=units), {"elevation": elevation.ravel()})


def molecule(_step: int) -> Samples:
    grid = Grid.regular((81, 77, 41), (0.1, 0.1, 0.1), (-4, -3.8, -2))
    grid = replace(grid, axis_titles=("x (Å)", "y (Å)", "z (Å)"), units=("Å", "Å", "Å"))
    points = coordinates(grid).T
    density = np.zeros(grid.size)
    for nuclei, peak, reach in ((CARBONS, 1.0, 0.42), (HYDROGENS, 0.55, 0.3)):
        for nucleus in nuclei:
            # A rounded cusp keeps the peaks alike, wherever they fall between samples.
            density += peak * np.exp((0.15 - np.hypot(np.linalg.norm(points - nucleus, axis=1), 0.15)) / reach)
    return single_precision(grid, density=density)


def orbital(_step: int) -> Samples:
    grid = Grid.regular((81, 81, 81), (0.5, 0.5, 0.5), (-20, -20, -20))
    grid = replace(grid, axis_titles=("x (bohr)", "y (bohr)", "z (bohr)"), units=("bohr", "bohr", "bohr"))
    x, y, z = coordinates(grid)
    radius = np.sqrt(x**2 + y**2 + z**2)
    return single_precision(grid, amplitude=(3 * z**2 - radius**2) * np.exp(-radius / 3) / (81 * np.sqrt(6 * np.pi)))


def planet(_step: int) -> Samples:
    titles, units = ("longitude", "latitude", "z"), ("degrees_east", "degrees_north", "")
    grid = Grid.regular((240, 120), (1.5, 1.5), (-180, -89.25, 0))
    grid = replace(grid, axis_titles=titles, geographic=True, periodic=(True, False, False), units=units)
    cosines = unit_vectors(grid.all_positions()) @ unit_vectors(PLANET_CELLS).T
    distances = np.degrees(np.arccos(cosines.clip(-1, 1)))
    return single_precision(grid, pressure=1013 + _bell(distances, 13) @ PLANET_CELLS[:, 2])


def storm(_step: int) -> Samples:
    grid = Grid.regular((96, 96, 32), (5, 5, 5), (-237.5, -237.5, 0))
    x, y, z = coordinates(grid)
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    outward = radius / (STORM_EYEWALL_RADIUS * (1 + 0.5 * (z / 155) ** 2))
    eyewall = 62 * outward**3 / (0.4 + 0.6 * outward**5) * (1 + 0.1 * np.cos(angle - 0.6) + 0.06 * np.cos(4 * angle))
    arms = (0.5 + 0.5 * np.cos(2 * angle + 5.5 * np.log(radius / 60) - z / 90)) ** 3
    speed = eyewall * _bell(z - 25, 75) + 20 * arms * _bell(radius - 135, 55) * _bell(z - 25, 38)
    for cx, cy, cz in STORM_CELLS:
        speed += 30 * _bell(np.hypot(x - cx, y - cy), 12) * _bell(z - cz, 24)
    return single_precision(grid, speed=speed * np.exp(0.04 * _smooth_noise(grid, 1.1, seed=1)))


def front_tips(step: int) -> Array:
    """The fastest point of each finger."""
    progress = step / (FRONT_STEPS - 1)
    y, z, lead = FRONT_FINGERS.T
    return np.column_stack([_front_base(step) + lead * (0.45 + 0.55 * progress), y, z])


def _front_base(step: int) -> float:
    return 10 + 3.5 * step


def front(step: int) -> Samples:
    grid = Grid.regular((80, 48, 48))
    x, y, z = coordinates(grid)
    base = _front_base(step)
    speed = 0.3 * _bell(x - base, 3) * _bell(np.hypot(y - 23.5, z - 23.5), 30)
    for tip, cy, cz in front_tips(step):
        along = np.clip((x - base) / (tip - base), 0, 1)
        distance = np.hypot(np.hypot(y - cy, z - cz), x - (base + along * (tip - base)))
        speed = np.maximum(speed, (0.3 + (0.4 + (tip - base) / 100) * along**2) * _bell(distance, 2.2 + 1.2 * along))
    return single_precision(grid, speed=speed * np.exp(0.015 * _smooth_noise(grid, 1.2, seed=step)))


def clouds(step: int) -> Samples:
    grid = Grid.regular((160, 120))
    x, y, _ = coordinates(grid)
    depth = 1 + 0.2 * _smooth_noise(grid, 1.5, seed=step)
    for index, cloud in enumerate(CLOUDS):
        if cloud.first <= step <= cloud.last:
            cx, cy = cloud.position(step)
            age = (step - cloud.first + 1) / (cloud.last - cloud.first + 2)
            angle = np.arctan2(y - cy, x - cx) + 0.05 * step
            lobes = 1 + sum(0.26 / count * np.cos(count * angle + count**2 * index) for count in (2, 3, 5, 8))
            strength = cloud.depth * (0.3 + 0.7 * np.sin(np.pi * age))
            depth += strength * _bell(np.hypot(x - cx, y - cy), cloud.radius * lobes)
    return single_precision(grid, depth=depth)


def ensemble(member: int) -> Samples:
    grid, random = Grid.regular((160, 80)), np.random.default_rng(member)
    x, y, _ = coordinates(grid)
    speed = 0.03 * random.random(grid.size)
    for place in random.permutation(4)[: ENSEMBLE_JETS[member]]:
        across, up = x - 20 - 40 * place - random.uniform(-5, 5), y - random.uniform(20, 60)
        speed += random.uniform(0.8, 1.1) * np.exp(-(across**2 + up**2) / random.uniform(60, 110))
    return single_precision(grid, speed=speed)
