"""The small data files that suites speak of."""

from pathlib import Path

import numpy as np

from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.formats.writers.vtk import write_samples
from topopilot.kernels.arrays import Array

_FLAT, _SOLID = Grid.regular((32, 24)), Grid.regular((14, 12, 10))
_STEPS = 12
_SCALARS = ("Scalars_",)
_FILES = {
    **dict.fromkeys(("QMCPACK", "QMCPack", "Isabel", "Tornado", "molecule"), (_SOLID, _SCALARS)),
    "fracture": (_FLAT, _SCALARS),
    "dampedOscillator": (_FLAT, ("u", "v")),
    "brain": (_FLAT, ("A", "B", "D")),
    "Ocean": (_FLAT, ("A", "B", "C", "D")),
    "weather": (_FLAT, ("temperature", "pressure", "humidity")),
}
_SERIES = {"Ionization": (_SOLID, _SCALARS), "cloud": (_FLAT, _SCALARS), "cylinder": (_FLAT, ("u", "v"))}


def _ripples(grid: Grid, seed: int, time: float = 0) -> Array:
    """A few plane waves, which drift with time."""
    random = np.random.default_rng(seed)
    z, y, x = np.indices(grid.shape[::-1]).reshape(3, -1)
    phases = random.uniform(-0.8, 0.8, (4, 3)) @ [x, y, z] + random.uniform(0, 6, (4, 1))
    values: Array = 0.75 * np.cos(phases + time).sum(axis=0)
    return values


def _write(path: Path, grid: Grid, arrays: dict[str, Array]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_samples(Samples(grid, arrays), path)


def write_stand_ins(root: Path) -> Path:
    """Fills `root`/data, and gives the folder two levels down in which conversations start."""
    data = root / "data"
    for name, (grid, arrays) in _FILES.items():
        _write(data / f"{name}.vti", grid, {array: _ripples(grid, n) for n, array in enumerate(arrays)})
    for name, (grid, arrays) in _SERIES.items():
        for step in range(_STEPS):
            fields = {array: _ripples(grid, n, step / 16) for n, array in enumerate(arrays)}
            _write(data / name / f"step{step}.vti", grid, fields)
    velocity = np.column_stack([_ripples(_FLAT, 1), _ripples(_FLAT, 2), np.zeros(_FLAT.size)])
    _write(data / "run 7" / "jet.vti", _FLAT, {"density": _ripples(_FLAT, 0), "velocity": velocity})
    start = root / "project" / "analysis"
    start.mkdir(parents=True, exist_ok=True)
    return start
