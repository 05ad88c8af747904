"""The atoms of a chemistry file, and their picture."""

from collections.abc import Sequence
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
    those within 1.2 times the sum of their covalent radii. A crop or a slice shows the atoms that reach into it.
    """

    class Parameters(parameters.Parameters):
        radius: Annotated[
            float | None,
            Described(gt=0, description="One radius for all atoms, in the data's length units; null goes by element."),
            Meaning("number", words=("atom radius", "atom size"), unit="length"),
        ] = None

    params: Parameters
    takes = (Takes((Atoms,)),)
    label = "atom picture"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        check_radii(values, types[0].grid)

    def draw(self, step: int, atoms: Atoms) -> Layer:
        grid, elements = self.type.grid, atoms.elements()
        reaches = atoms.covalent_radii()
        positions = in_cell(atoms)
        shown = np.flatnonzero(_distances_outside(grid, positions) <= reaches / 2 + 1e-6 * grid.diagonal)
        radii = np.full(len(reaches), self.params.radius) if self.params.radius else atom_radii(atoms, grid)
        colors, table = np.array([element.color for element in elements]), atoms.table()
        # A maximum can lie on a bond too, so bonds are thinner than its sphere.
        thickness = min(BOND_RADIUS / atoms.unit, 0.4 * usual_radius(grid))
        bonds = bond_sticks(positions[shown], reaches[shown], radii[shown], colors[shown], thickness)
        spheres, legend = [], []
        for number in np.unique(atoms.numbers[shown]):
            rows = shown[atoms.numbers[shown] == number]
            facts = rows_of(table, rows)
            spheres.append(Balls(positions[rows], float(radii[rows[0]]), colors[rows], facts=facts, glassy=True))
            legend.append(LegendEntry(f"{elements[rows[0]].symbol} atoms ({len(rows):,})", elements[rows[0]].color))
        return Layer(grid, (bonds, *spheres), tuple(legend), {"radius": float(radii.mean())})


def atom_radii(atoms: Atoms, grid: Domain) -> Array:
    """The radius of each atom's sphere, which grows with its covalent radius and holds a point's sphere."""
    return np.asarray(np.maximum(0.3 * atoms.covalent_radii() + 0.17 / atoms.unit, 1.5 * usual_radius(grid)))


def in_cell(atoms: Atoms) -> Array:
    """Each atom's copy in the period that the grid samples."""
    periods = atoms.grid.periods
    if periods is None:
        return atoms.positions
    shares = (atoms.positions - atoms.grid.first_position) @ np.linalg.pinv(periods)
    return np.asarray(atoms.positions - np.floor(shares + 1e-6) @ periods)


def _distances_outside(grid: Domain, positions: Array) -> Array:
    """From the box around the domain, or around one period of it, and from its plane if it is flat."""
    periods = np.zeros((1, 3)) if grid.periods is None else grid.periods
    start = grid.first_position
    low = np.minimum(grid.bounds[0], start + periods.clip(max=0).sum(axis=0))
    high = np.maximum(grid.bounds[1], start + periods.clip(min=0).sum(axis=0))
    off_plane = (positions - start) @ (np.eye(3) - grid.frame.T @ grid.frame)
    return np.asarray(np.linalg.norm([positions - positions.clip(low, high), off_plane], axis=2).max(axis=0))


def bond_sticks(positions: Array, reaches: Array, radii: Array, colors: Array, thickness: float) -> Lines:
    """Each half of a bond has its atom's colour, and stops at that atom's glass."""
    from scipy.spatial import KDTree

    pairs = KDTree(positions).query_pairs(2 * BOND_STRETCH * reaches.max(initial=0), output_type="ndarray")
    lengths = np.linalg.norm(positions[pairs[:, 1]] - positions[pairs[:, 0]], axis=1)
    bonded = (lengths <= BOND_STRETCH * reaches[pairs].sum(axis=1)) & (lengths > radii[pairs].sum(axis=1))
    own, other = np.concatenate([pairs[bonded], pairs[bonded, ::-1]]).T
    ways = (positions[other] - positions[own]) / np.tile(lengths[bonded], 2)[:, None]
    starts, ends = positions[own] + ways * radii[own, None], positions[other] - ways * radii[other, None]
    points = np.stack([starts, (starts + ends) / 2], axis=1).reshape(-1, 3)
    return Lines(points, np.arange(len(points)).reshape(-1, 2), 0.85 * colors[own], thickness)


OPERATIONS = (ExtractAtoms, EmbedAtoms)
