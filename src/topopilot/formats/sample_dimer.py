"""The sample of a real electron density: that of a water dimer, made from its orbitals."""

import json
from pathlib import Path

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.formats.readers.cube import BOHR_IN_ANGSTROM
from topopilot.kernels.arrays import Array

_GRID = Grid.regular((129, 91, 97), (0.12, 0.12, 0.12), (-7.9, -5.0, -5.76))


def _wave_function() -> dict[str, Array]:
    return dict(json.loads(Path(__file__).with_name("water_dimer.json").read_text()))


def dimer_atoms() -> Atoms:
    """The donor of the hydrogen bond comes first."""
    stored = _wave_function()
    return Atoms(_GRID, np.array(stored["positions"]), np.array(stored["numbers"]), BOHR_IN_ANGSTROM)


def dimer(_step: int) -> Samples:
    stored, primitives, weights = _wave_function(), [], []
    columns = iter(np.transpose(stored["orbitals"]))
    for shell in stored["shells"]:
        offsets = [_GRID.coordinate(axis).ravel() - at for axis, at in enumerate(stored["positions"][shell["atom"]])]
        for powers in np.eye(3) if shell["l"] else np.zeros((1, 3)):
            column = next(columns)
            for exponent, coefficient in zip(shell["exponents"], shell["coefficients"], strict=True):
                # A Gaussian is a product of one factor for each axis.
                primitives.append(
                    [own**power * np.exp(-exponent * own**2) for own, power in zip(offsets, powers, strict=True)]
                )
                weights.append(
                    column * coefficient * (2 * exponent / np.pi) ** 0.75 * (4 * exponent) ** (shell["l"] / 2)
                )
    x, y, z = map(np.array, zip(*primitives, strict=True))
    planes = (z[:, :, None] * y[:, None, :]).reshape(len(z), -1).T
    density = sum(2 * (planes @ (orbital[:, None] * x)) ** 2 for orbital in np.transpose(weights))
    return Samples(_GRID, {"density": np.ravel(density)})


def write_cube(samples: Samples, atoms: Atoms, path: Path) -> None:
    """Write one array on a grid in bohr as a Gaussian cube file."""
    grid, (values,) = atoms.grid, samples.arrays.values()
    rows = [(len(atoms.numbers), *grid.first_position)]
    rows += [(count, *step) for count, step in zip(grid.shape, grid.basis * grid.spacing[:, None], strict=True)]
    rows += [(number, number, *position) for number, position in zip(atoms.numbers, atoms.positions, strict=True)]
    head = "\n".join(
        ["A sample of TopoPilot", "electron density", *(" ".join(f"{part:.9g}" for part in row) for row in rows)]
    )
    np.savetxt(path, values.reshape(grid.shape[::-1]).T.reshape(-1, grid.shape[2]), "%.6e", header=head, comments="")
