"""Gets the usual first picture ready ahead of need: imports, compiled kernels and the font list.

A worker does so while the user types. Numba compiles on one core, so in a new install a second process, which runs this
module, compiles what a picture needs last while the first compiles what it needs first.
"""

import atexit
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain

from topopilot.imports import importing

Sort = tuple[int, int]
"""A field's dimension, and the bytes of one of its values. Each sort needs other machine code."""
_USUAL_SORTS = (3, 4), (2, 4), (3, 8)
_helper: subprocess.Popen[bytes] | None = None


def computing() -> Iterator[None]:
    """For a worker that leaves the drawing to another. Like the next two, it does a little work before each yield."""
    _import_catalogue()
    yield from _features()


def drawing() -> Iterator[None]:
    """For a worker that only draws."""
    _import_catalogue()
    yield from _pictures()


def computing_and_drawing() -> Iterator[None]:
    """For a worker that does both. A request may come at any time, so the commonest sort goes first."""
    _import_catalogue()
    from topopilot.kernels.compiled import when_compiling

    for sorts in (_USUAL_SORTS[:1], _USUAL_SORTS[1:]):
        with when_compiling(compile_elsewhere):
            yield from _features(sorts)
        yield from _pictures(sorts)


def compile_elsewhere(sorts: Sequence[Sort] = _USUAL_SORTS) -> None:
    """Start the second process, unless fields have been drawn before or no core is to spare."""
    from topopilot.kernels.threads import usable_cores

    global _helper
    if not _helper and usable_cores() > 1 and not all(map(_has_been_drawn, sorts)):
        command, nowhere = [sys.executable, "-P", "-m", __name__, json.dumps(sorts)], subprocess.DEVNULL
        with suppress(OSError):
            _helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            atexit.register(_helper.wait)
            atexit.register(_helper.kill)


def _import_catalogue() -> None:
    """It comes first, since no request makes these imports in vain."""
    with importing():
        from topopilot.formats.registry import readers
        from topopilot.runtime.code_version import library_version
        from topopilot.workflow.registry import catalogue

        catalogue()
        readers()
        library_version()


def _features(sorts: Sequence[Sort] = _USUAL_SORTS, simplifies: bool = True) -> Iterator[None]:
    """Finds the critical points of a small field of each sort."""
    with importing():
        import numpy as np

        from topopilot.data.grid import Grid
        from topopilot.topology import scalar
        from topopilot.topology.scalar.depth import contour_depths
        from topopilot.topology.scalar.function import narrow_keys

    for size in dict.fromkeys(size for _, size in sorts):
        yield
        grid = Grid.regular((6, 6, 6))
        field = scalar.Function(grid.lattice, np.random.default_rng(0).random(grid.size).astype(f"f{size}"))
        pairs = scalar.extremum_pairs(field)
        yield
        if simplifies:
            scalar.simplify(field, pairs, 0.2)
            yield
        ordered = scalar.Function(grid.lattice, field.values, narrow_keys(field))
        contour_depths(ordered, pairs, np.argmin(field.values, keepdims=True), np.argmax(field.values, keepdims=True))
        scalar.critical_vertices(ordered)


def _pictures(sorts: Sequence[Sort] = _USUAL_SORTS) -> Iterator[None]:
    """Draws a small field of each sort, and its markers."""
    with importing():
        import numpy as np

        from topopilot.data.color_scale import ColorScale
        from topopilot.data.figure import Panel, Scene
        from topopilot.data.grid import Grid
        from topopilot.data.scene import Balls, Heatmap, Layer, Volume
        from topopilot.render.picture import draw

        import_module("topopilot.render.plot.page")
    scale = ColorScale("viridis", 0, 1, "")
    balls = Balls(np.eye(3), 1, np.eye(3), marked=np.array([False, True, True]))
    for dimension, size in sorts:
        grid = Grid.regular((6,) * dimension)
        values = np.linspace(0, 1, grid.size, dtype=f"f{size}")
        field = Volume(grid, values, scale, ((0, 0), (1, 1))) if dimension == 3 else Heatmap(grid, values, scale)
        # A picture draws its field first. So a process that catches up with this one takes what this has left.
        for primitive in (balls, field):
            yield
            draw(Scene((Panel((Layer(grid, (primitive,)),)),)), (300, 300))


def _has_been_drawn(sort: Sort) -> bool:
    from topopilot.kernels.compiled import is_kept
    from topopilot.numerics.resample import resample_rows
    from topopilot.render.view3d.ray_kernels import cast_values

    return is_kept(cast_values if sort[0] == 3 else resample_rows)


if __name__ == "__main__":
    wanted = json.loads(sys.argv[1])
    list(chain(_pictures(wanted), _features(wanted, simplifies=False)))
