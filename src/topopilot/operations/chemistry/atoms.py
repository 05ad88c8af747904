"""The atoms of a chemistry file, and their picture."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated

import numpy as np
from pydantic import Field as Described

from topopilot.data.atoms import Atoms
from topopilot.data.base import rows_of
from topopilot.data.fields import Field
from topopilot.data.mesh import Domain
from topopilot.data.scene import Balls, Layer, LegendEntry, Lines
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.styles import check_radii, usual_radius
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_WHICH_FILES = "Gaussian cube and VASP files list them."
BOND_STRETCH = 1.2  # the longest bond, over the sum of its atoms' covalent radii
BOND_RADIUS = 0.06  # ångström
_BRIDGED = 0.8  # two atoms get no stick if a third is within this share of their distance from both
_ON_A_FACE = 1e-4  # of a period


class ExtractAtoms(Operation):
    """Lists the atoms that the file places in its grid, as Gaussian cube and VASP files do."""

    takes = (Takes((Field,), atoms=True, advice=_WHICH_FILES),)
    gives = Atoms
    label = "atoms"
    stored = False
    words = phrases("atom, atomic positions, atom positions, ball and stick, molecular structure")
    near_words = phrases("nuclei, bonds")

    def run(self, field: Field) -> Atoms:
        if field.atoms is None or not len(field.atoms.numbers):
            raise Impossible(f"The file of {field.name} lists no atoms. {_WHICH_FILES}")
        return field.atoms


class EmbedAtoms(Embedding):
    """Draws atoms as glass spheres in their elements' colours, so that a point at a nucleus shows inside. Bonds join
    those within 1.2 times the sum of their covalent radii, unless a third lies between. A crop or a slice shows the
    atoms that reach into it, and a crystal's cell those on all its faces.
    """

    class Parameters(parameters.Parameters):
        radius: Annotated[
            float | None,
            Described(gt=0, description="One radius for all atoms, in the data's length units; null goes by element."),
            Meaning("number", words=("atom radius", "atom size"), unit="length"),
        ] = None
        sticks: Annotated[
            bool,
            Described(description="Whether sticks join near atoms. Without them, the bond paths show."),
            Meaning("choice", part=("stick", "bond stick")),
        ] = True

    params: Parameters
    takes = (Takes((Atoms,)),)
    label = "atom picture"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        check_radii(values, types[0].grid)

    def draw(self, step: int, atoms: Atoms) -> Layer:
        grid = self.type.grid
        originals, positions = in_cell(atoms)
        table = rows_of(atoms.table(), originals)
        atoms = replace(chosen(atoms, originals), positions=positions)
        elements, reaches = atoms.elements(), atoms.covalent_radii()
        shown = np.flatnonzero(_distances_outside(grid, positions) <= reaches / 2 + 1e-6 * grid.diagonal)
        radii = np.full(len(reaches), self.params.radius) if self.params.radius else atom_radii(atoms, grid)
        colors = np.array([element.color for element in elements])
        # A maximum can lie on a bond too, so bonds are thinner than its sphere.
        thickness = min(BOND_RADIUS / atoms.unit, 0.4 * usual_radius(grid))
        bonds = bond_sticks(chosen(atoms, shown), radii[shown], colors[shown], thickness)
        spheres, legend = [], []
        for number in np.unique(atoms.numbers[shown]):
            rows = shown[atoms.numbers[shown] == number]
            facts = rows_of(table, rows)
            spheres.append(Balls(positions[rows], float(radii[rows[0]]), colors[rows], facts=facts, glassy=True))
            element, count = elements[rows[0]], len(np.unique(originals[rows]))
            legend.append(LegendEntry(f"{element.symbol} atoms ({count:,})", element.color))
        return Layer(grid, (*[bonds] * self.params.sticks, *spheres), tuple(legend), {"radius": float(radii.mean())})


def chosen(atoms: Atoms, rows: Array) -> Atoms:
    return replace(atoms, positions=atoms.positions[rows], numbers=atoms.numbers[rows])


def atom_radii(atoms: Atoms, grid: Domain) -> Array:
    """The radius of each atom's sphere, which grows with its covalent radius and holds a point's sphere."""
    return np.asarray(np.maximum(0.3 * atoms.covalent_radii() + 0.17 / atoms.unit, 1.5 * usual_radius(grid)))


def in_cell(atoms: Atoms) -> tuple[Array, Array]:
    """The atoms' copies in the period that the grid samples: the row of the atom that each is, and its position.

    Each atom's first copy has that atom's own row. One on a face, an edge or a corner of the cell is on them all.
    """
    periods = atoms.grid.periods
    if periods is None:
        return np.arange(len(atoms.numbers)), atoms.positions
    shares = (atoms.positions - atoms.grid.first_position) @ np.linalg.pinv(periods)
    cells = np.floor(shares + _ON_A_FACE)
    shifts = np.array(list(product((0, 1), repeat=len(periods))))
    copies, rows = np.nonzero((shifts[:, None] <= (shares - cells < _ON_A_FACE)).all(axis=2))
    return rows, atoms.positions[rows] + (shifts[copies] - cells[rows]) @ periods


def _distances_outside(grid: Domain, positions: Array) -> Array:
    """From the box around the domain, or around one period of it, and from its plane if it is flat."""
    periods = np.zeros((1, 3)) if grid.periods is None else grid.periods
    start = grid.first_position
    low = np.minimum(grid.bounds[0], start + periods.clip(max=0).sum(axis=0))
    high = np.maximum(grid.bounds[1], start + periods.clip(min=0).sum(axis=0))
    off_plane = (positions - start) @ (np.eye(3) - grid.frame.T @ grid.frame)
    return np.asarray(np.linalg.norm([positions - positions.clip(low, high), off_plane], axis=2).max(axis=0))


def bond_sticks(atoms: Atoms, radii: Array, colors: Array, thickness: float) -> Lines:
    """Each half of a bond has its atom's colour, and stops at that atom's glass."""
    from scipy.spatial import KDTree

    positions, reaches = atoms.positions, atoms.covalent_radii()
    pairs = KDTree(positions).query_pairs(2 * BOND_STRETCH * reaches.max(initial=0), output_type="ndarray")
    lengths = np.linalg.norm(positions[pairs[:, 1]] - positions[pairs[:, 0]], axis=1)
    bonded = (lengths <= BOND_STRETCH * reaches[pairs].sum(axis=1)) & (lengths > radii[pairs].sum(axis=1))
    # Two metal ions are within reach of each other, but each is bonded to the anion between them, in whatever cell.
    periods = np.zeros((0, 3)) if atoms.grid.periods is None else atoms.grid.periods
    shifts = np.array(list(product((-1, 0, 1), repeat=len(periods)))) @ periods
    around = np.unique((positions + shifts[:, None]).reshape(-1, 3).round(6), axis=0)
    thirds = around[KDTree(around).query(positions[pairs].mean(axis=1), k=4)[1].clip(max=len(around) - 1)]
    sides = np.linalg.norm(thirds[:, :, None] - positions[pairs][:, None], axis=3).max(axis=2)
    bonded &= sides.min(axis=1) > _BRIDGED * lengths
    own, other = np.concatenate([pairs[bonded], pairs[bonded, ::-1]]).T
    ways = (positions[other] - positions[own]) / np.tile(lengths[bonded], 2)[:, None]
    starts, ends = positions[own] + ways * radii[own, None], positions[other] - ways * radii[other, None]
    points = np.stack([starts, (starts + ends) / 2], axis=1).reshape(-1, 3)
    return Lines(points, np.arange(len(points)).reshape(-1, 2), 0.85 * colors[own], thickness)


OPERATIONS = (ExtractAtoms, EmbedAtoms)
