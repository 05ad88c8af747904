"""Bond critical points, and what a chemist should know about a density before trusting them."""

from itertools import product

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.features import BondPoints
from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.data.measures import shortest
from topopilot.data.units import factor
from topopilot.errors import Impossible
from topopilot.formats.readers.cube import BOHR_IN_ANGSTROM
from topopilot.kernels.arrays import Array
from topopilot.operations.chemistry.atoms import BOND_STRETCH
from topopilot.operations.scalar.pairs import function
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.topology import scalar
from topopilot.workflow.node import Node, Operation
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import Takes

_LIGHTEST_WITH_A_CORE = 3
_ATOMIC_DENSITY = "e/bohr^3"
_SHORTFALL = 0.25
_RIPPLE = 0.05  # of the highest value: a field that goes further below zero is no density


class ComputeBondCriticalPoints(Operation):
    """Finds where an electron density is lowest along each bond and highest across it: the 2-saddle nearest the
    bond's midpoint, labelled with its atoms. It uses the unsimplified density, since simplifying deletes real ones.
    Bonds join atoms within 1.2 times the sum of their covalent radii, so hydrogen bonds aren't among them.
    """

    takes = (Takes((ScalarField,), dimension=3, atoms=True, advice="Gaussian cube and VASP files list atoms."),)
    gives = BondPoints
    label = "bond critical points"
    words = phrases("bond critical point, bond point, bcp, bcps, bond cps, bond cp, bond saddle, bond saddle point")

    def needs(self) -> tuple[Node, ...]:
        return (unsimplified(self.inputs[0]),)

    def run(self, field: ScalarField) -> BondPoints:
        if field.atoms is None or not len(field.atoms.numbers):
            raise Impossible(f"The file of {field.name} lists no atoms, so no bonds. Gaussian cube and VASP files do.")
        found, grid = scalar.critical_vertices(function(field)), field.grid
        saddles = np.flatnonzero(found.kind == scalar.CriticalType.TWO_SADDLE)
        places, atoms = grid.positions(found.vertex[saddles]), field.atoms
        names = [f"{element.symbol}{number}" for number, element in enumerate(atoms.elements(), 1)]
        claims: dict[int, tuple[float, str]] = {}
        bonds = []
        for first, second, way in _bonds(atoms):
            bonds.append(f"{names[first]}-{names[second]}")
            gaps = np.linalg.norm(shortest(grid, places - atoms.positions[first] - way / 2), axis=1)
            if gaps.min(initial=np.inf) < np.linalg.norm(way) / 2:
                row, claim = int(saddles[gaps.argmin()]), (float(gaps.min()), bonds[-1])
                claims[row] = min(claims.get(row, claim), claim)
        rows, labels = np.array(list(claims), int), [bond for _, bond in claims.values()]
        lacking = [bond for bond in bonds if bond not in labels]
        remarks = [f"no 2-saddle lies between the atoms of {', '.join(lacking)}"] if lacking else []
        vertices = found.vertex[rows]
        return BondPoints(
            grid=grid,
            positions=grid.positions(vertices),
            codes=found.kind[rows],
            on_boundary=found.on_boundary[rows],
            blank=not len(found.vertex),
            remarks=("each is a grid point of the unsimplified density", *remarks, *valence_warning(field)),
            vertices=vertices,
            values=field.values[vertices].astype(np.float64),
            persistence=np.full(len(rows), np.nan),
            from_ties=found.from_ties[rows],
            bonds=np.array(labels, str),
            from_midpoint=np.array([gap for gap, _ in claims.values()]),
        )


def _bonds(atoms: Atoms) -> list[tuple[int, int, Array]]:
    """Each bond's atoms, and the way from the first to the second, which may be in a neighbouring cell."""
    from scipy.spatial import KDTree

    periods = np.zeros((0, 3)) if atoms.grid.periods is None else atoms.grid.periods
    shifts = np.array(list(product((-1, 0, 1), repeat=len(periods)))) @ periods
    homes = atoms.positions[0] + shortest(atoms.grid, atoms.positions - atoms.positions[0])
    reaches = BOND_STRETCH * np.array([element.covalent_radius for element in atoms.elements()]) / atoms.unit
    copies, bonds = (homes + shifts[:, None]).reshape(-1, 3), []
    for first, near in enumerate(KDTree(copies).query_ball_point(homes, 2 * reaches.max(), return_sorted=True)):
        for copy in near:
            (cell, second), way = divmod(copy, len(homes)), copies[copy] - homes[first]
            once = (second, cell) > (first, len(shifts) // 2)
            if once and np.linalg.norm(way) <= reaches[first] + reaches[second]:
                bonds.append((first, second, way))
    return bonds


def valence_warning(field: ScalarField) -> tuple[str, ...]:
    """Compares the grid point next to each nucleus with what two hydrogen-like 1s electrons alone would put there."""
    atoms, grid, (low, high) = field.atoms, field.grid, field.range
    if atoms is None or not isinstance(grid, Grid) or grid.dimension != 3 or low < -_RIPPLE * high:
        return ()
    # A cube file names no unit, and by custom has atomic units.
    if (scale := factor(field.units or _ATOMIC_DENSITY, _ATOMIC_DENSITY)) is None:
        return ()
    heavy = np.flatnonzero(atoms.numbers >= _LIGHTEST_WITH_A_CORE)
    places, start = atoms.positions[heavy], grid.first_position
    indices = np.round((places - start) @ np.linalg.inv(grid.basis * grid.spacing[:, None])).astype(int)
    indices = np.where(grid.periodic, indices % grid.shape, indices.clip(0, np.array(grid.shape) - 1))
    vertices = np.ravel_multi_index(tuple(indices.T), grid.shape, order="F")
    bohrs = np.linalg.norm(shortest(grid, grid.positions(vertices) - places), axis=1) * atoms.unit / BOHR_IN_ANGSTROM
    charges = atoms.numbers[heavy]
    bare = heavy[scale * field.values[vertices] < _SHORTFALL * 2 * charges**3 / np.pi * np.exp(-2 * charges * bohrs)]
    if not len(bare):
        return ()
    elements = atoms.elements()
    symbols = ", ".join(dict.fromkeys(elements[atom].symbol for atom in bare))
    return (
        f"as a density this looks valence-only, since it is too low for core electrons at the nuclei of {symbols}: "
        "its critical points and regions can differ from an all-electron density's",
    )


OPERATIONS = (ComputeBondCriticalPoints,)
