"""A field of twice the workers' combined memory limit, on a Dask scheduler with two worker processes on loopback.

Run: uv run python benchmarks/blockwise.py [--format zarr] [--worker-mb 450] [--compare] [--picture FILE.png]
The field is Gaussian bumps on a ripple. --compare also computes it whole, which takes several times its size.
"""

import argparse
import logging
import os
import subprocess
import sys
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
import psutil
import zarr
from distributed import Client, LocalCluster

import topopilot as tp

WORKERS, SIDE, BUMPS = 2, 640, 40
RUN = [sys.executable, "-c", "from topopilot.apps.cli import main; main()", "run"]


def write_field(path: Path, depth: int) -> None:
    shape, rng = (depth, SIDE, SIDE), np.random.default_rng(0)
    places = rng.random((3, BUMPS, 1))
    z, y, x = (np.exp(-(((np.arange(n) - n * at) / 30) ** 2)) for n, at in zip(shape, places, strict=True))
    z = z * rng.uniform(0.5, 1, (BUMPS, 1))
    waves = [0.01 * np.sin(np.arange(n) / period) for n, period in zip(shape, (4.1, 3.7, 3.3), strict=True)]
    if path.suffix == ".zarr":
        field = zarr.create_array(path, shape=shape, chunks=(32, 64, 64), dtype="f8")
    else:
        field = np.lib.format.open_memmap(path, "w+", np.float64, shape)
    for start in range(0, depth, 32):
        layers = slice(start, min(start + 32, depth))
        bumps = (z[:, layers].T[:, None, :] * y.T) @ x
        field[layers] = bumps + waves[0][layers, None, None] + waves[1][:, None] + waves[2]


def run(folder: Path, name: str, data: Path, in_blocks: bool, *options: str, watched: list[int]) -> list[list[str]]:
    """Prints the time and each process's peak memory, and gives the sorted rows of the diagram and the extrema."""
    field = tp.BlockwiseReading(tp.LoadScalarField(data)) if in_blocks else tp.LoadScalarField(data)
    peaks = tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.1), kinds=["minima", "maxima"])
    nodes = {"diagram": tp.ComputePersistenceDiagram(field), "peaks": peaks}
    tp.save_workflow(tp.Workflow([tp.EmbedScalarField(field), tp.EmbedPoints(peaks)], nodes), folder / "flow.json")
    exports = [word for node in nodes for word in ("--export", f"{node}={folder / node}.csv")]
    began = perf_counter()
    command = subprocess.Popen([*RUN, folder / "flow.json", *exports, *options], stdout=subprocess.DEVNULL)
    processes = [psutil.Process(pid) for pid in (command.pid, *watched)]
    most, before = [0] * len(processes), sum(sum(process.cpu_times()[:2]) for process in processes)
    while command.poll() is None:
        most = [max(peak, process.memory_info().rss) for peak, process in zip(most, processes, strict=True)]
        busy = sum(sum(process.cpu_times()[:2]) for process in processes) - before
        sleep(0.05)
    if command.returncode:
        sys.exit(command.returncode)
    tables = [sorted((folder / f"{node}.csv").read_text().splitlines()[1:]) for node in nodes]
    print(
        f"{name}: {perf_counter() - began:.0f} s ({busy:.0f} s of processor time), {len(tables[0]):,} pairs, "
        f"{len(tables[1])} extrema; peak MB of the command, then each worker: {[peak // 10**6 for peak in most]}",
        flush=True,
    )
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["npy", "zarr"], default="npy")
    parser.add_argument("--worker-mb", type=int, default=450)
    parser.add_argument("--compare", action="store_true")
    parser.add_argument("--picture")
    options = parser.parse_args()
    limit = options.worker_mb * 10**6
    depth = ceil(2 * WORKERS * limit / (8 * SIDE**2))
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["TOPOPILOT_CACHE"] = str(folder / "cache")
        write_field(data := folder / f"field.{options.format}", depth)
        print(f"{SIDE}×{SIDE}×{depth} float64, {8 * SIDE**2 * depth / 1e9:.2f} GB; {WORKERS} × {options.worker_mb} MB")
        # Compiling is done once for an installation, and takes more memory than a block does.
        np.save(folder / "small.npy", np.random.default_rng(0).random((9, 9, 9)))
        tp.ComputePersistenceDiagram(tp.BlockwiseReading(tp.LoadScalarField(folder / "small.npy"), size=4)).compute()
        quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
        with (
            LocalCluster(
                n_workers=WORKERS, threads_per_worker=1, memory_limit=limit, silence_logs=logging.ERROR, **quiet
            ) as cluster,
            Client(cluster) as client,
        ):
            pids = sorted(client.run(os.getpid).values())
            picture = ["--screenshot", options.picture] if options.picture else []
            found = run(
                folder, "in blocks", data, True, "--scheduler", cluster.scheduler_address, *picture, watched=pids
            )
        if options.compare:
            same = run(folder, "whole", data, False, watched=[]) == found
            print("The rows are the same." if same else "THE ROWS DIFFER.")
            sys.exit(not same)


if __name__ == "__main__":
    main()
