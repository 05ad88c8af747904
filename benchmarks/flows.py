"""Times the operations on flows, beside other libraries. Run: uv run python benchmarks/flows.py [WORD ...]

Both sides start from a field in memory, with compiled kernels and no cached result. A series is read step by step.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from scipy import ndimage
from vtkmodules.vtkFiltersFlowPaths import vtkVortexCore

import topopilot as tp
from topopilot.kernels.arrays import Array

GYRE_STEPS, GYRE_INTERVAL = 100, 0.1
Case = tuple[Callable[[], object], Callable[[], object] | None]


def eddies(side: int, dimension: int) -> tuple[Any, Array]:
    """A random flow with no divergence, whose vortices are some 20 samples across: its node, and its components."""
    noise = np.random.default_rng(0).standard_normal((2 * dimension - 3, *[side] * dimension), np.float32)
    slopes = [np.gradient(ndimage.gaussian_filter(part, 6, mode="wrap"))[::-1] for part in noise]
    turns = ((2, 1), (0, 2), (1, 0))
    parts = [slopes[0][1], -slopes[0][0]] if dimension == 2 else [slopes[i][j] - slopes[j][i] for i, j in turns]
    node = tp.LoadVectorField(np.stack(parts, axis=-1), axes=",".join("zyxc"[-dimension - 1 :]))
    node.compute()
    return node, np.array(parts)


def jacobians(parts: Array) -> Array:
    return np.array([np.gradient(part)[::-1] for part in parts])


def plain_criterion(parts: Array, kind: str) -> Array:
    slopes = jacobians(parts)
    if kind == "q":
        return np.asarray(-np.einsum("ij...,ji...->...", slopes, slopes) / 2)
    matrices = np.moveaxis(slopes, (0, 1), (-2, -1))
    if kind == "swirl":
        return np.asarray(np.linalg.eigvals(matrices).imag.max(axis=-1))
    squares = matrices @ matrices
    return np.asarray(np.linalg.eigvalsh((squares + squares.mT) / 2)[..., 1])


def criterion(kind: str) -> Callable[[int], Case]:
    def case(side: int) -> Case:
        node, parts = eddies(side, 3)
        return tp.ComputeVortexCriterion(node, kind=kind).compute, lambda: plain_criterion(parts, kind)

    return case


def vortices(side: int) -> Case:
    node, parts = eddies(side, 2)

    def plain() -> object:
        slopes = jacobians(parts)
        q = -np.einsum("ij...,ji...->...", slopes, slopes) / 2
        labels, count = ndimage.label(q > 0.05 * q.max())
        rows, spins = np.arange(1, count + 1), slopes[1, 0] - slopes[0, 1]
        centres, peaks = ndimage.center_of_mass(labels > 0, labels, rows), ndimage.maximum(q, labels, rows)
        return centres, peaks, ndimage.sum_labels(spins, labels, rows), np.bincount(labels.ravel())

    return tp.ComputeVortices(node, fraction=0.05).compute, plain


def in_vtk(algorithm: Any, node: Any) -> Callable[[], object]:
    data = node.to_vtk()
    data.GetPointData().SetActiveVectors(name := data.GetPointData().GetArrayName(0))
    algorithm.SetInputData(data)
    algorithm.SetInputArrayToProcess(0, 0, 0, 0, name)
    return lambda: algorithm.Update()


def cores(side: int) -> Case:
    node, _ = eddies(side, 3)
    return tp.ComputeVortexCores(node).compute, in_vtk(vtkVortexCore(), node)


def streamlines(side: int) -> Case:
    (node, parts), axes, ticks = eddies(side, 2), Figure().add_subplot(), np.arange(side)
    return tp.ComputeStreamlines(node).compute, lambda: axes.streamplot(ticks, ticks, *parts)


def laplacian(side: int) -> Case:
    values = np.random.default_rng(0).standard_normal((side,) * 3, np.float32)
    (node := tp.LoadScalarField(values, axes="z,y,x")).compute()
    return tp.ComputeLaplacian(node).compute, lambda: ndimage.laplace(values)


def mean_flow(side: int) -> Case:
    node, parts = eddies(side, 2)
    means = lambda: parts - parts.mean(axis=(1, 2), keepdims=True, dtype=np.float64)  # noqa: E731
    return tp.Calculate(node, expression="f - mean(f)").compute, means


def component(side: int) -> Case:
    node, _ = eddies(side, 2)
    return tp.ExtractComponent(node, component="y").compute, node.compute().values[:, 1].copy


def ftle(width: int) -> Case:
    """Shadden's double gyre over one period, beside Runge and Kutta's fourth order on SciPy's interpolation."""
    x, y = np.linspace(0, 2, width), np.linspace(0, 1, width // 2)
    times = GYRE_INTERVAL * np.arange(GYRE_STEPS + 1)
    wobble = 0.25 * np.sin(np.pi * times / 5)[:, None, None]
    phase, slope = np.pi * (wobble * x**2 + (1 - 2 * wobble) * x), 2 * wobble * x + 1 - 2 * wobble
    u = np.float32(-0.1 * np.pi * np.sin(phase)) * np.float32(np.cos(np.pi * y)[:, None])
    v = np.float32(0.1 * np.pi * np.cos(phase) * slope) * np.float32(np.sin(np.pi * y)[:, None])
    axes = {"time": times, "y": y, "x": x}
    node = tp.LoadVectorField(xr.Dataset({"u": (tuple(axes), u), "v": (tuple(axes), v)}, axes), arrays=["u", "v"])

    def plain() -> object:
        places, cells = np.indices(u.shape[1:], float), GYRE_INTERVAL / np.array([y[1], x[1]])[:, None, None]

        def moves(parts: Array, at: Array) -> Array:
            return cells * [ndimage.map_coordinates(part, at, order=1, mode="nearest") for part in parts]

        for step in range(GYRE_STEPS):
            before, after = np.array([v[step], u[step]]), np.array([v[step + 1], u[step + 1]])
            first, halfway = moves(before, places), (before + after) / 2
            second = moves(halfway, places + first / 2)
            third = moves(halfway, places + second / 2)
            places += (first + 2 * second + 2 * third + moves(after, places + third)) / 6
        return np.log(np.linalg.norm(np.gradient(places, axis=(1, 2)), 2, axis=(0, 1))) / times[-1]

    return tp.ComputeFTLE(node).compute, plain


# Each with its peer, and with its sizes. The first only has the kernels compiled.
TASKS: dict[str, tuple[Callable[[int], Case], str, tuple[int, ...]]] = {
    "component, n²": (component, "NumPy", (32, 256, 2048)),
    "mean flow subtracted, n²": (mean_flow, "NumPy", (32, 256, 2048)),
    "Laplacian, n³": (laplacian, "SciPy", (16, 64, 256)),
    "Q criterion, n³": (criterion("q"), "NumPy", (16, 48, 160)),
    "lambda2, n³": (criterion("lambda2"), "NumPy", (16, 48, 128)),
    "swirling strength, n³": (criterion("swirl"), "NumPy", (16, 48, 128)),
    "vortices, n²": (vortices, "NumPy and SciPy", (32, 256, 2048)),
    "core lines, n³": (cores, "VTK", (24, 48, 128)),
    "streamlines, n²": (streamlines, "matplotlib", (32, 128, 512)),
    f"FTLE, n×n/2 through {GYRE_STEPS} steps": (ftle, "SciPy", (16, 128, 1024)),
}


def seconds(task: Callable[[], object] | None) -> float:
    start = perf_counter()
    return np.nan if task is None else (task(), perf_counter() - start)[1]


def main(words: list[str]) -> None:
    """With --alone, the peers are left out."""
    for title, (make, peer, sizes) in TASKS.items():
        if any(word in title for word in words) or not set(words) - {"--alone"}:
            for size in sizes:
                ours, theirs = make(size)
                mine, other = seconds(ours), seconds(None if "--alone" in words else theirs)
                if size != sizes[0]:
                    print(f"{title}, n = {size}: {mine:.4f} s; {peer} {other:.4f} s; {other / mine:.1f}x", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["TOPOPILOT_CACHE"]:
        main(sys.argv[1:])
