"""Time and peak memory of the scalar kernels on synthetic fields, from an array in memory to the result.

    uv run python benchmarks/scalar.py --size 500x500x90 --fields smooth noise

Each measurement has a process of its own, which first runs the task on a small field so that nothing is compiled
on the clock. If TTK_PYTHON names an interpreter that has TTK 0.9.9, TTK is measured too:

    micromamba create -p ttk -c conda-forge topologytoolkit=0.9.9 python=3.9
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

EPSILON = 0.04
TTK_TASKS = ["pairs", "simplify", "merge-tree", "contour-tree"]
TASKS = [*TTK_TASKS, "new-threshold", "points", "segmentation", "saddle-pairs"]


def smooth(shape, rng):
    """Features of all sizes, the smallest a few samples wide, as in a simulation."""
    from scipy.ndimage import gaussian_filter

    octaves = (gaussian_filter(rng.standard_normal(shape, np.float32), width) for width in (3, 8, 24))
    return sum(weight * octave / octave.std() for weight, octave in zip((1, 4, 16), octaves))  # noqa: B905 (TTK's Python is 3.9)


def noise(shape, rng):
    return rng.random(shape, np.float32)


def plateaus(shape, rng):
    values = smooth(shape, rng)
    return np.round(60 * values / np.ptp(values))


def ridges(shape, rng):
    """Every other row is a ridge, which climbs so gently that simplifying flattens it from end to end."""
    *across, along = np.indices(shape, np.float32, sparse=True)
    heights = rng.random((*shape[:-1], 1), np.float32)
    return 0.01 * sum(index % 2 for index in across) * (1 + heights) + 0.01 * along / shape[-1] + (along == 0)


FIELDS = {make.__name__: make for make in (smooth, noise, plateaus, ridges)}


def prepare_ours(task, array):
    from topopilot.topology import scalar
    from topopilot.topology.complexes import Lattice
    from topopilot.topology.scalar.saddle_pairs import saddle_pairs

    f = scalar.Function(Lattice((*array.shape[::-1], 1)[:3]), array.ravel())
    threshold = EPSILON * float(np.ptp(array))
    if task == "new-threshold":
        return partial(scalar.simplify, f, scalar.extremum_pairs(f), threshold)
    return {
        "pairs": lambda: scalar.extremum_pairs(f),
        "simplify": lambda: scalar.simplify(f, scalar.extremum_pairs(f), threshold),
        "merge-tree": lambda: scalar.merge_tree(f, "minima"),
        "contour-tree": lambda: scalar.contour_tree(f),
        "points": lambda: scalar.critical_vertices(f),
        "saddle-pairs": lambda: saddle_pairs(f),
        "segmentation": lambda: scalar.regions(*scalar.flow_ends(f)),
    }[task]


def prepare_ttk(task, array):
    import topologytoolkit as ttk
    from vtkmodules.vtkCommonCore import vtkFloatArray
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkThreshold

    scalars, image = vtkFloatArray(), vtkImageData()
    scalars.SetName("field")
    scalars.SetVoidArray(array, array.size, 1)
    image.SetDimensions((*array.shape[::-1], 1)[:3])
    image.GetPointData().AddArray(scalars)
    span = float(np.ptp(array))

    def run(algorithm, *constraints):
        algorithm.SetDebugLevel(0)
        algorithm.SetInputArrayToProcess(0, 0, 0, 0, "field")
        for port, source in enumerate((image, *constraints)):
            algorithm.SetInputDataObject(port, source)
        algorithm.Update()
        return algorithm.GetOutputDataObject(0)

    def simplify():
        persistent = vtkThreshold()
        persistent.SetInputData(run(ttk.ttkPersistenceDiagram()))
        persistent.SetInputArrayToProcess(0, 0, 0, 1, "Persistence")
        persistent.ThresholdBetween(EPSILON * span, 2 * span)
        persistent.Update()
        return run(ttk.ttkTopologicalSimplification(), persistent.GetOutput())

    def tree(code):
        algorithm = ttk.ttkFTMTree()
        algorithm.SetTreeType(code)
        algorithm.SetWithSegmentation(False)
        return run(algorithm)

    return {
        "pairs": lambda: run(ttk.ttkPersistenceDiagram()),
        "simplify": simplify,
        "merge-tree": partial(tree, 0),
        "contour-tree": partial(tree, 2),
    }[task]


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # Linux's getrusage would count what the parent held when it forked
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def measure_here(who, task, path):
    prepare = {"ours": prepare_ours, "ttk": prepare_ttk}[who]
    array = np.load(path)
    small = noise((32,) * array.ndim, np.random.default_rng(0))  # named, because VTK only borrows its memory
    prepare(task, small)()
    job = prepare(task, array)
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes()]))


def measure(python, who, task, path):
    done = subprocess.run([python, __file__, "--measure", who, task, path], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", default="500x500x90", help="samples along two or three axes (%(default)s)")
    parser.add_argument("--fields", nargs="+", choices=FIELDS, default=["smooth"])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure_here(*options.measure)
        return
    shape = tuple(int(length) for length in options.size.split("x"))[::-1]
    peer = os.environ.get("TTK_PYTHON")
    columns = "{:7.2f} s {:7.2f} s of CPU {:6.0f} MB"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "field.npy")
        for name in options.fields:
            np.save(path, FIELDS[name](shape, np.random.default_rng(0)).astype(np.float32))
            for task in options.tasks:
                ours = measure(sys.executable, "ours", task, path)
                line = f"{name:9}{task:14}{columns.format(*ours)}"
                if peer and task in TTK_TASKS:
                    theirs = measure(peer, "ttk", task, path)
                    line += f"   TTK {columns.format(*theirs)} {theirs[0] / ours[0]:6.1f}x"
                print(line, flush=True)


if __name__ == "__main__":
    main()
