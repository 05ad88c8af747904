"""Times the vector, tensor, level set and tracking kernels. Run: uv run python benchmarks/fields.py [WORD ...]"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter, process_time
from typing import get_args

import numpy as np
from scipy.ndimage import gaussian_filter

from topopilot.data.grid import Grid
from topopilot.kernels.arrays import Array
from topopilot.numerics.derivatives import gradient
from topopilot.numerics.streaks import streak_texture
from topopilot.topology import tensors
from topopilot.topology.flow import classify
from topopilot.topology.lattice_zeros import find_zeros
from topopilot.topology.level_sets import level_sets
from topopilot.topology.tracking import default_max_distance, track
from topopilot.topology.transport import Backend

Cases = Iterator[tuple[str, Callable[[], object]]]


def noise(grid: Grid, components: int, blur: float) -> Array:
    white = np.random.default_rng(0).standard_normal((*grid.shape[::-1], components), np.float32)
    return np.asarray(gaussian_filter(white, blur, axes=(0, 1, 2))).reshape(grid.size, components)


def plane(side: int) -> Cases:
    grid = Grid.regular((side, side))
    on = grid.lattice, grid.geometry
    for name, blur in (("white noise", 0), ("smooth", 6)):
        flow, field = noise(grid, 2, blur), noise(grid, 4, blur).reshape(-1, 2, 2)
        yield f"vector points, {name}", lambda flow=flow: classify(find_zeros(*on, flow))
        yield f"degenerate points, {name}", lambda field=field: find_zeros(*on, tensors.stretching_of(field))
        yield f"eigenvector partition, {name}", partial(tensors.eigenvector_partition, grid.lattice, field, 1)
        yield f"eigenvalue partition, {name}", partial(tensors.eigenvalue_partition, grid.lattice, field, 1)
    yield "LIC", partial(streak_texture, *on, flow, True)
    yield "hyperLIC", lambda: streak_texture(*on, tensors.major_directions(field), False)
    yield "gradient of vectors", partial(gradient, *on, flow)


def volume(side: int) -> Cases:
    grid = Grid.regular((side, side, 90))
    flow = noise(grid, 3, 8)
    values = flow[:, 0].copy()
    yield "3D vector points", lambda: classify(find_zeros(grid.lattice, grid.geometry, flow))
    yield "gradient", partial(gradient, grid.lattice, grid.geometry, values)
    yield "five level sets", partial(level_sets, grid.lattice, values, np.linspace(values.min(), values.max(), 7)[1:-1])


def follow(positions: list[Array], backend: Backend) -> list[Array]:
    groups = [np.zeros(len(points), int) for points in positions]
    return track(positions, groups, backend, default_max_distance(positions, groups, cell_length=1 / 2048))


def tracking(count: int) -> Cases:
    """Drifting points fall into small groups. Points that are scattered anew at each step form one large one."""
    rng = np.random.default_rng(0)
    drifting = (rng.random((count, 3)) + rng.normal(0, 0.003, (100, count, 3)).cumsum(axis=0)) * (1, 1, 0)
    scattered = rng.random((100, count, 3))
    series = {"drifting in 2D": drifting, "scattered in 2D": scattered * (1, 1, 0), "scattered in 3D": scattered}
    for name, positions in series.items():
        for backend in get_args(Backend):
            yield f"{backend}, {name}", partial(follow, list(positions), backend)


def main(words: list[str]) -> None:
    suites = {
        "plane, 2048×2048": (plane, 8, 2048),
        "volume, 500×500×90": (volume, 8, 500),
        "tracking, 2,000 points over 100 steps": (tracking, 2, 2000),
    }
    for title, (cases, warm_up_size, size) in suites.items():
        if words and not any(word in title for word in words):
            continue
        print(title)
        for _, run in cases(warm_up_size):
            run()
        for name, run in cases(size):
            wall, cpu = perf_counter(), process_time()
            run()
            print(f"  {name:36} {perf_counter() - wall:6.2f} s {process_time() - cpu:6.2f} s of CPU", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
