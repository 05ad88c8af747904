"""Time and peak memory on synthetic scalar fields, from a .npy file to the result, with an empty result cache.

    uv run --with cripser python benchmarks/scalar.py --size 500x500x90 --fields smooth noise

Each measurement has a process of its own, which first runs the task on a small field so that nothing is compiled
on the clock. The peers are timed from memory: cripser if it is installed, and TTK if TTK_PYTHON names an
interpreter that has version 0.9.9:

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
from importlib.util import find_spec
from pathlib import Path

import numpy as np

EPSILON, HIGH_EPSILON = 0.04, 0.3
TTK_TASKS = ["diagram", "simplify", "merge-tree", "contour-tree"]
USUAL_TASKS = [*TTK_TASKS, "maxima", "new-threshold", "cached"]
TASKS = [*USUAL_TASKS, "high-threshold", "segmentation", "saddle-pairs"]
BORROWED = []  # VTK doesn't keep the arrays that it points into alive.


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


def prepare_ours(task, path):
    import topopilot as tp

    def simplified(epsilon):
        return tp.PersistenceSimplification(tp.LoadScalarField(path), epsilon=epsilon)

    build = {
        "diagram": lambda: tp.ComputePersistenceDiagram(tp.LoadScalarField(path)),
        "simplify": partial(simplified, EPSILON),
        "merge-tree": lambda: tp.ComputeMergeTree(tp.LoadScalarField(path)),
        "contour-tree": lambda: tp.ComputeContourTree(tp.LoadScalarField(path)),
        "new-threshold": partial(simplified, 2 * EPSILON),
        "high-threshold": partial(simplified, HIGH_EPSILON),
        "maxima": lambda: tp.ComputeCriticalPoints(simplified(EPSILON), kinds=["maxima"]),
        "segmentation": lambda: tp.ComputeMorseSmaleSegmentation(tp.LoadScalarField(path)),
        "saddle-pairs": lambda: tp.ComputePersistenceDiagram(tp.LoadScalarField(path), dimensions=[1]),
    }
    build["cached"] = build["contour-tree"]
    if task == "cached":
        # Another process fills the cache, so the result comes from the disk.
        fill = f"import topopilot as tp; tp.ComputeContourTree(tp.LoadScalarField({str(path)!r})).compute()"
        subprocess.run([sys.executable, "-c", fill], check=True)
    elif task in ("new-threshold", "high-threshold"):
        simplified(EPSILON).compute()
    return lambda: build[task]().compute()


def prepare_cripser(task, path):
    """Its cubical complex isn't our triangulation, so this compares the work and not the pairs."""
    import cripser

    array = np.load(path)
    return lambda: [cripser.computePH(sign * array, maxdim=0) for sign in (1, -1)]


def prepare_ttk(task, path):
    import topologytoolkit as ttk
    from vtkmodules.vtkCommonCore import vtkFloatArray
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkThreshold

    array = np.load(path)
    scalars, image = vtkFloatArray(), vtkImageData()
    scalars.SetName("field")
    scalars.SetVoidArray(array, array.size, 1)
    BORROWED.append(array)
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
        "diagram": lambda: run(ttk.ttkPersistenceDiagram()),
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
    prepare = {"ours": prepare_ours, "TTK": prepare_ttk, "cripser": prepare_cripser}[who]
    prepare(task, Path(path).with_name("small.npy"))()
    job = prepare(task, path)
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes()]))


def measure(python, who, task, path):
    with tempfile.TemporaryDirectory() as cache:
        command, variables = [python, __file__, "--measure", who, task, path], {**os.environ, "TOPOPILOT_CACHE": cache}
        done = subprocess.run(command, stdout=subprocess.PIPE, env=variables, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", default="500x500x90", help="samples along two or three axes (%(default)s)")
    parser.add_argument("--fields", nargs="+", choices=FIELDS, default=["smooth"])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=USUAL_TASKS)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure_here(*options.measure)
        return
    shape = tuple(int(length) for length in options.size.split("x"))[::-1]
    peers = [("TTK", os.environ["TTK_PYTHON"], TTK_TASKS)] if "TTK_PYTHON" in os.environ else []
    peers += [("cripser", sys.executable, ["diagram"])] if find_spec("cripser") else []
    columns = "{:7.2f} s {:7.2f} s of CPU {:6.0f} MB"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "field.npy")
        np.save(path.with_name("small.npy"), noise((32,) * len(shape), np.random.default_rng(0)))
        for name in options.fields:
            np.save(path, FIELDS[name](shape, np.random.default_rng(0)).astype(np.float32))
            for task in options.tasks:
                ours = measure(sys.executable, "ours", task, path)
                line = f"{name:9}{task:14}{columns.format(*ours)}"
                for peer, python, _ in (peer for peer in peers if task in peer[2]):
                    theirs = measure(python, peer, task, path)
                    line += f"   {peer} {columns.format(*theirs)} {theirs[0] / ours[0]:6.1f}x"
                print(line, flush=True)


if __name__ == "__main__":
    main()
