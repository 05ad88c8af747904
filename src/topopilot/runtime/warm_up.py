"""Gets the usual first picture ready ahead of need: imports, compiled kernels and the font list.

A worker does so while the user types. Numba compiles on one core, so in a new install a second process, which runs this
module, compiles what draws while the first compiles what computes.
"""

import atexit
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module

from topopilot.imports import importing

Sort = tuple[int, int]
"""A field's dimension, and the bytes of one of its values. Each sort is drawn by other machine code."""
_USUAL_SORTS = (3, 4), (2, 4), (3, 8)
_helper: subprocess.Popen[bytes] | None = None


def computing() -> Iterator[None]:
    """Does a little work before each yield. Imports come first, since no request makes them in vain."""
    with importing():
        import numpy as np

        from topopilot.data.grid import Grid
        from topopilot.runtime.code_version import library_version
        from topopilot.topology import scalar
        from topopilot.topology.scalar.depth import contour_depths
        from topopilot.workflow.registry import catalogue

        catalogue()
    library_version()
    for number_type in (np.float32, np.float64):
        yield
        grid = Grid.regular((6, 6, 6))
        field = scalar.Function(grid.lattice, np.random.default_rng(0).random(grid.size).astype(number_type))
        pairs = scalar.extremum_pairs(field)
        yield
        clean = scalar.simplify(field, pairs, 0.2)
        yield
        scalar.critical_vertices(scalar.Function(grid.lattice, clean.values, clean.order))
        contour_depths(field, pairs, np.argmin(field.values, keepdims=True), np.argmax(field.values, keepdims=True))


def drawing(sorts: Sequence[Sort] = _USUAL_SORTS) -> Iterator[None]:
    """The same for a small picture of a field of each sort, with a ball."""
    with importing():
        import numpy as np

        from topopilot.data.color_scale import ColorScale
        from topopilot.data.figure import Panel, Scene
        from topopilot.data.grid import Grid
        from topopilot.data.scene import Balls, Heatmap, Layer, Volume
        from topopilot.render.picture import draw

        import_module("topopilot.render.plot.page")
    scale, ball = ColorScale("viridis", 0, 1, ""), Balls(np.ones((1, 3)), 1, np.ones((1, 3)))
    for dimension, size in sorts:
        grid = Grid.regular((6,) * dimension)
        values = np.linspace(0, 1, grid.size, dtype=f"f{size}")
        field = Volume(grid, values, scale, ((0, 0), (1, 1))) if dimension == 3 else Heatmap(grid, values, scale)
        yield
        draw(Scene((Panel((Layer(grid, (field, ball)),)),)), (300, 300))


def computing_and_drawing() -> Iterator[None]:
    """For a worker that does both."""
    with importing():
        from topopilot.kernels.compiled import when_compiling

    with when_compiling(compile_drawing_elsewhere):
        yield from computing()
    yield from drawing()


def compile_drawing_elsewhere(sorts: Sequence[Sort] = _USUAL_SORTS) -> None:
    """Start the second process, unless fields have been drawn before or no core is to spare."""
    from topopilot.kernels.threads import usable_cores

    global _helper
    if not _helper and usable_cores() > 1 and not all(map(_has_been_drawn, sorts)):
        command, nowhere = [sys.executable, "-P", "-m", __name__, json.dumps(sorts)], subprocess.DEVNULL
        with suppress(OSError):
            _helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            atexit.register(_helper.wait)
            atexit.register(_helper.kill)


def _has_been_drawn(sort: Sort) -> bool:
    from topopilot.kernels.compiled import is_kept
    from topopilot.numerics.resample import resample_rows
    from topopilot.render.view3d.ray_kernels import cast_values

    return is_kept(cast_values if sort[0] == 3 else resample_rows)


if __name__ == "__main__":
    list(drawing(json.loads(sys.argv[1])))
