"""Times distances, vectors and charges beside GUDHI and Henkelman's `bader`, which is used if it is on the PATH.

Run: uv run --with scikit-learn python benchmarks/ensembles_and_molecules.py [WORD ...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from time import perf_counter

import numpy as np
from gudhi import hera, wasserstein
from scipy.ndimage import gaussian_filter

import topopilot as tp
from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.formats.sample_dimer import dimer, dimer_atoms, write_cube
from topopilot.kernels.arrays import Array
from topopilot.workflow.node import Node

Task = Callable[[], object]
Cases = Iterator[tuple[str, Task, dict[str, Task]]]


def noise_diagrams(members: int, side: int) -> tuple[Node, list[Array]]:
    """Already computed, so that only what follows is timed."""
    values = gaussian_filter(np.random.default_rng(side).standard_normal((members, side, side)), 2, axes=(1, 2))
    diagrams = tp.ComputePersistenceDiagram(tp.LoadScalarField(values, axes="m,y,x"), dimensions=[0])
    return diagrams, [diagram.points(0, finite_only=True) for diagram in diagrams.compute()]


def every_two(distance: Callable[..., float], pairs: list[Array], **options: float) -> Task:
    return lambda: [distance(one, other, **options) for one, other in combinations(pairs, 2)]


def matrices() -> Cases:
    for members, side in ((2, 200), (50, 60), (8, 200)):
        diagrams, pairs = noise_diagrams(members, side)
        size = f"{members} diagrams of {len(pairs[0]):,} pairs"
        peers = {
            "Hera, to 1%": every_two(hera.wasserstein_distance, pairs, order=2, delta=0.01),
            "GUDHI with POT": every_two(wasserstein.wasserstein_distance, pairs, order=2),
        }
        yield f"Wasserstein matrix, {size}", tp.ComputeDistanceMatrix(diagrams).compute, peers
        peers = {"Hera, to 1%": every_two(hera.bottleneck_distance, pairs)}
        yield f"bottleneck matrix, {size}", tp.ComputeDistanceMatrix(diagrams, distance="bottleneck").compute, peers


def vectors() -> Cases:
    from gudhi.representations import Landscape, PersistenceImage

    for members, side in ((3, 60), (100, 60), (10, 990)):
        diagrams, pairs = noise_diagrams(members, side)
        for kind, peer in (("image", PersistenceImage()), ("landscape", Landscape())):
            ours = partial(list, tp.VectorizeDiagram(diagrams, kind=kind, range=(-1, 1)).compute())
            name = f"{kind}s, {members} diagrams of {len(pairs[0]):,} pairs"
            yield name, ours, {"GUDHI": partial(peer.fit_transform, pairs)}


def molecules() -> Cases:
    """Both read the file. The larger has eight copies of the dimer."""
    atoms, values = dimer_atoms(), dimer(0).arrays["density"]
    grid = atoms.grid
    for copies in (1, 1, 2):
        tiled = Grid.regular(tuple(copies * np.array(grid.shape)), tuple(grid.spacing), grid.first_position)
        shifts = np.indices((copies,) * 3).reshape(3, -1).T * grid.spacing * grid.shape
        positions = (atoms.positions + shifts[:, None]).reshape(-1, 3)
        many = replace(atoms, grid=tiled, positions=positions, numbers=np.tile(atoms.numbers, copies**3))
        density = np.tile(values.reshape(grid.shape[::-1]), (copies,) * 3).ravel()
        for operation, options in ((tp.ComputeBaderCharges, ["-b", "weight"]), (tp.ComputeBondPaths, [])):
            path = Path(tempfile.mkdtemp(dir=os.environ["TOPOPILOT_CACHE"]), "dimers.cube")
            write_cube(Samples(tiled, {"density": density}), many, path)
            peer = partial(subprocess.run, ["bader", *options, path], cwd=path.parent, capture_output=True, check=True)
            peers: dict[str, Task] = {"bader -b weight": peer} if options and shutil.which("bader") else {}
            yield f"{operation.label}, {tiled.describe()}", operation(tp.LoadScalarField(path)).compute, peers


def seconds(task: Task) -> float:
    start = perf_counter()
    task()
    return perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["TOPOPILOT_CACHE"]:
        for cases in (matrices, vectors, molecules):
            for place, (name, ours, peers) in enumerate(
                cases() if cases.__name__ in (sys.argv[1:] or [cases.__name__]) else ()
            ):
                mine, theirs = seconds(ours), {peer: seconds(task) for peer, task in peers.items()}
                # The first two of each family only load kernels and libraries.
                if place > 1:
                    beside = "".join(f"; {peer} {time:.3g} s, {time / mine:.1f}x" for peer, time in theirs.items())
                    print(f"{name}: {mine:.3g} s{beside}", flush=True)
