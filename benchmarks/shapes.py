"""Times the operations on shapes beside their peers. Run: uv run python benchmarks/shapes.py [WORD ...]

Both sides start from an array in memory, with compiled kernels and no cached result. The peers beyond SciPy,
scikit-image and GUDHI are timed if they are there: `uv run --with connected-components-3d --with edt --with cripser`,
and TTK_PYTHON as in scalar.py.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from time import perf_counter

import gudhi
import numpy as np
from scipy import ndimage
from skimage import measure, segmentation

import topopilot as tp
from topopilot.kernels.arrays import Array
from topopilot.workflow.node import Node

Task = Callable[[Array], object]
load = tp.LoadScalarField

TTK_SCRIPT = """
import sys, time, numpy, topologytoolkit
from vtkmodules.vtkCommonCore import vtkFloatArray
from vtkmodules.vtkCommonDataModel import vtkImageData
f, image = numpy.load(sys.argv[1]), vtkImageData()
image.SetDimensions(*(*f.shape[::-1], 1)[:3])
values = vtkFloatArray()
values.SetVoidArray(f, f.size, 1)
values.SetName("f")
image.GetPointData().SetScalars(values)
graph = getattr(topologytoolkit, sys.argv[2])()
graph.SetInputDataObject(0, image)
graph.SetInputArrayToProcess(0, 0, 0, 0, "f")
graph.SetDebugLevel(0)
if sys.argv[2] == "ttkFTMTree":
    graph.SetTreeType(2)
start = time.perf_counter()
graph.Update()
print("seconds", time.perf_counter() - start)
"""


class OwnTime(float):
    """The seconds that a peer in another process reports."""


def ttk(algorithm: str) -> Task:
    def task(f: Array) -> OwnTime:
        np.save(path := Path(os.environ["TOPOPILOT_CACHE"], "field.npy"), f)
        command = [os.environ["TTK_PYTHON"], "-c", TTK_SCRIPT, str(path), algorithm]
        told = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return OwnTime(told.partition("seconds ")[2].split()[0])

    return task


def scipy_components(f: Array) -> object:
    labels, count = ndimage.label(f > 0)
    return ndimage.mean(f, labels, np.arange(1, count + 1))


def cc3d_components(f: Array) -> object:
    cc3d = import_module("cc3d")
    return cc3d.statistics(cc3d.connected_components(f > 0, connectivity=6))


def skimage_components(f: Array) -> object:
    columns = "area", "centroid", "intensity_mean", "intensity_min", "intensity_max"
    return measure.regionprops_table(measure.label(f > 0, connectivity=1), f, columns)


def skimage_betti(f: Array) -> object:
    cavities = measure.label(np.pad(f > 0, 1, constant_values=True), connectivity=1).max() - 1
    return measure.label(f <= 0).max(), cavities, measure.euler_number(f <= 0)


def gudhi_pairs(f: Array) -> object:
    return gudhi.CubicalComplex(vertices=f).compute_persistence(homology_coeff_field=2)


def cripser_pairs(dimension: int) -> Task:
    return lambda f: import_module("cripser").computePH(f, maxdim=min(dimension, f.ndim - 1))


def periodic(f: Array) -> tp.LoadScalarField:
    return load(f, periodic=list("xyz"[: f.ndim]))


def cubes(*sides: int) -> list[tuple[int, ...]]:
    return [(side,) * 3 for side in sides]


# title: ours, the shapes of the smoothed noise, and the peers
TASKS: dict[str, tuple[Callable[[Array], Node], list[tuple[int, ...]], dict[str, Task]]] = {
    "components": (
        lambda f: tp.ComputeComponents(load(f), above=0, connectivity=6),
        cubes(64, 256),
        {"SciPy": scipy_components, "scikit-image": skimage_components, "cc3d": cc3d_components},
    ),
    "distance transform": (
        lambda f: tp.ComputeDistanceTransform(load(f), above=0),
        cubes(64, 200),
        {
            "SciPy": lambda f: ndimage.distance_transform_edt(f <= 0) - ndimage.distance_transform_edt(f > 0),
            "edt": lambda f: import_module("edt").sdf(f > 0, parallel=0),
        },
    ),
    "basins": (
        lambda f: tp.ComputeFeatureRegions(load(f), by="basin"),
        cubes(64, 200),
        {"scikit-image": segmentation.watershed},
    ),
    "Betti curves": (
        lambda f: tp.ComputeBettiCurves(load(f)),
        cubes(40, 100),
        {"GUDHI": gudhi_pairs, "cripser": cripser_pairs(2)},
    ),
    "Betti numbers of voxels": (
        lambda f: tp.ComputeBettiCurves(load(f), levels=[0], connectivity=26),
        cubes(64, 200),
        {"scikit-image": skimage_betti},
    ),
    "cycles": (
        lambda f: tp.ComputeCycles(load(f)),
        [*cubes(40, 128), (1000, 1000)],
        {"cripser's pairs alone": cripser_pairs(1)},
    ),
    "Reeb graph": (
        lambda f: tp.ComputeReebGraph(periodic(f)),
        [*cubes(32, 64), (1000, 1000)],
        {"TTK, not periodic": ttk("ttkFTRGraph")},
    ),
    "tree segmentation": (
        lambda f: tp.ComputeTreeSegmentation(tp.ComputeContourTree(load(f))),
        cubes(32, 100),
        {"TTK": ttk("ttkFTMTree")},
    ),
}


def seconds(task: Task, f: Array) -> float:
    start = perf_counter()
    outcome = task(f)
    return outcome if isinstance(outcome, OwnTime) else perf_counter() - start


def main(words: list[str]) -> None:
    """With --alone, the peers are left out."""
    random = np.random.default_rng(0)
    for title, (node, shapes, peers) in TASKS.items():
        if set(words) - {"--alone"} and not any(word in title for word in words):
            continue
        for shape in [(16, 16, 16), *shapes]:
            f = ndimage.gaussian_filter(random.standard_normal(shape, np.float32), 3, mode="wrap")
            mine = seconds(lambda f, node=node: node(f).compute(), f)
            if shape not in shapes:  # It only compiled the kernels.
                continue
            told = [f"{title}, {'x'.join(map(str, shape))}: {mine:.3f} s"]
            for name, peer in {} if "--alone" in words else peers.items():
                try:
                    theirs = seconds(peer, f)
                except (ImportError, KeyError):
                    continue
                told.append(f"{name} {theirs:.3f} s, {theirs / mine:.1f}x")
            print("; ".join(told), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["TOPOPILOT_CACHE"]:
        main(sys.argv[1:])
