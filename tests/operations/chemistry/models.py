"""Densities that are sums of exponential shells, so that every derivative and integral is known."""

from dataclasses import replace
from itertools import product

import numpy as np
from operations.given import Given

from topopilot.data.atoms import Atoms
from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.formats.readers.cube import BOHR_IN_ANGSTROM
from topopilot.formats.sample_dimer import write_cube

SHELLS = {1: [(1, 2.3)], 3: [(2, 5.4), (1, 2.5)], 6: [(2, 11.4), (4, 1.9)], 9: [(2, 17.4), (7, 3.2)]}
"""For each element, the electrons of each shell and its decay in 1/bohr. The last is the valence shell."""


def density_at(atoms, points, shells=slice(None), laplacian=False):
    periods = np.zeros((0, 3)) if atoms.grid.periods is None else atoms.grid.periods
    total = 0
    for cell in product((-1, 0, 1), repeat=len(periods)):
        for number, centre in zip(atoms.numbers, atoms.positions, strict=True):
            offsets = points - centre
            if len(periods):
                offsets = offsets - (np.round(offsets @ np.linalg.inv(periods)) + cell) @ periods
            r = np.sqrt(np.einsum("...i,...i", offsets, offsets))
            for count, a in SHELLS[number][shells]:
                total = total + count * a**3 / (8 * np.pi) * np.exp(-a * r) * (a * a - 2 * a / r if laplacian else 1)
    return total


def field_of(atoms, shells=slice(None)):
    return Given(atoms.grid, density_at(atoms, atoms.grid.all_positions(), shells), atoms=atoms)


def molecule(numbers, positions, spacing, margin=3.6):
    low, high = np.min(positions, axis=0) - margin, np.max(positions, axis=0) + margin
    grid = Grid.regular(tuple(((high - low) / spacing).astype(int) + 1), (spacing,) * 3, low + 0.01)
    return Atoms(grid, np.array(positions, float), np.array(numbers), BOHR_IN_ANGSTROM)


def rock_salt(count=36):
    """LiF in its primitive cell, whose edges meet at 60 degrees, with the lithium across a corner."""
    cell = 3.8 * (1 - np.eye(3))
    grid = replace(Grid.regular((count,) * 3, basis=cell / count), periodic=(True,) * 3)
    shift = np.array([-0.04, 0.03, 0.02])
    return Atoms(grid, np.array([[0, 0, 0], [3.8, 3.8, 3.8]]) + shift, np.array([3, 9]), BOHR_IN_ANGSTROM)


def hydrogen_cube(path):
    atoms = molecule([1, 1], [[0, 0, 0], [2.4, 0, 0]], 0.4, margin=2.8)
    write_cube(Samples(atoms.grid, {"density": density_at(atoms, atoms.grid.all_positions())}), atoms, path)
    return path
