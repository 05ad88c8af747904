"""The saddles of a grid that lie between bonded atoms."""

from itertools import product

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.features import BondPoints
from topopilot.data.fields import ScalarField
from topopilot.data.measures import shortest
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.operations.chemistry.atoms import BOND_STRETCH
from topopilot.operations.chemistry.density import DENSITY, valence_warning
from topopilot.operations.scalar.pairs import function
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.topology import scalar
from topopilot.workflow.node import Node, Operation


class ComputeBondCriticalPoints(Operation):
    """Marks the grid's 2-saddle nearest the midpoint of each bond, in the unsimplified field. This is a rough look at a
    field that is no all-electron density; for bond critical points proper, ask for the QTAIM points. Bonds join atoms
    within 1.2 times the sum of their covalent radii, so hydrogen bonds aren't among them.
    """

    takes = (DENSITY,)
    gives = BondPoints
    label = "grid bond saddles"
    words = ("grid bond saddle",)

    def needs(self) -> tuple[Node, ...]:
        return (unsimplified(self.inputs[0]),)

    def run(self, field: ScalarField) -> BondPoints:
        if field.atoms is None or not len(field.atoms.numbers):
            raise Impossible(f"The file of {field.name} lists no atoms, so no bonds. Gaussian cube and VASP files do.")
        found, grid = scalar.critical_vertices(function(field)), field.grid
        saddles = np.flatnonzero(found.kind == scalar.CriticalType.TWO_SADDLE)
        places, atoms = grid.positions(found.vertex[saddles]), field.atoms
        names = atoms.names()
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
    reaches = BOND_STRETCH * atoms.covalent_radii()
    copies, bonds = (homes + shifts[:, None]).reshape(-1, 3), []
    for first, near in enumerate(KDTree(copies).query_ball_point(homes, 2 * reaches.max(), return_sorted=True)):
        for copy in near:
            (cell, second), way = divmod(copy, len(homes)), copies[copy] - homes[first]
            once = (second, cell) > (first, len(shifts) // 2)
            if once and np.linalg.norm(way) <= reaches[first] + reaches[second]:
                bonds.append((first, second, way))
    return bonds


OPERATIONS = (ComputeBondCriticalPoints,)
