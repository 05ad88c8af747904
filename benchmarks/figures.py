"""How long a 2D figure takes to save, once its results are cached and the process has drawn one before.

uv run python benchmarks/figures.py
"""

import os
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from scipy.ndimage import gaussian_filter

import topopilot as tp

AIM_SECONDS, RUNS = 1, 5


def with_points(field):
    clean = tp.PersistenceSimplification(field, epsilon=0.1)
    points = tp.ComputeCriticalPoints(clean, kinds=["minima", "saddles", "maxima"])
    return [tp.EmbedScalarField(field), tp.EmbedPoints(points)]


def figures(folder):
    noise = np.random.default_rng(0).standard_normal((2048, 2048), np.float32)
    np.save(folder / "large.npy", gaussian_filter(noise, 30))
    planet, wake = tp.LoadScalarField("sample:planet"), tp.LoadVectorField("sample:wake")
    world = [*with_points(planet), tp.EmbedIsocontours(tp.ComputeIsocontours(planet, spacing=5))]
    return {
        "A 2048×2048 heatmap with its critical points": with_points(tp.LoadScalarField(folder / "large.npy")),
        "A flow's streaks and critical points": [
            tp.EmbedVectorField(wake),
            tp.EmbedPoints(tp.ComputeVectorCriticalPoints(wake)),
        ],
        "A world map with labelled contours": tp.Pane(world, projection="robinson"),
        "Two maps, 180 mm wide": tp.Figure(
            [tp.Pane(world, projection=name) for name in ("robinson", "north-polar")], size_mm=[180, None], letters=True
        ),
    }


def seconds_for(figure, path):
    started = time.perf_counter()
    tp.screenshot(figure, path)
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOPOPILOT_CACHE"] = folder
        for name, figure in figures(Path(folder)).items():
            times = []
            for suffix in ("png", "pdf", "svg"):
                _first, *warm = (seconds_for(figure, Path(folder, f"figure.{suffix}")) for _ in range(RUNS + 1))
                times.append(f"{suffix} {median(warm):.2f} s")
            print(f"{name:48} {', '.join(times)}   aim {AIM_SECONDS} s", flush=True)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
