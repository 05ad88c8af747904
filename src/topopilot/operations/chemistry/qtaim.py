"""The critical points of an electron density, and its bond paths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Annotated, ClassVar, Literal, get_args

import numpy as np
from pydantic import Field

from topopilot.data.base import Data
from topopilot.data.fields import ScalarField
from topopilot.data.molecules import BOND, CAGE, NUCLEUS, OTHER_MAXIMUM, RING, BondPaths, QTAIMPoints
from topopilot.kernels.arrays import Array
from topopilot.numerics.splines import QuinticSpline, climbs, critical_places, polished, seed_cells
from topopilot.operations.chemistry.density import (
    BONDING_DENSITY,
    DENSITY,
    LIGHTEST_WITH_A_CORE,
    Density,
    check_density,
)
from topopilot.operations.points.common import selected
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType

KindName = Literal["nucleus", "bond", "ring", "cage", "non-nuclear-maximum"]

# In e/bohr³. Above the second, the spline is one of the density's logarithm. Below it, noise may go negative.
_USUAL_MIN_RHO, _LINEAR_BELOW = 1e-4, 1e-7
# In cells.
_MIRRORED, _FEELS_THE_END, _FEELS_THE_CUSP, _STRIDE = 1.5, 5, 3, 0.3
# Above this atomic number times the spacing in bohr, a nucleus makes the spline ring, for so many cells.
_RINGS_ABOVE, _RINGS_FOR = 2, 13
_AROUND_A_HYDROGEN = np.array(list(product(np.arange(-2, 2.1), repeat=3)))
_FOR_ALL_ELECTRONS = (
    'Ask for those of the all-electron density: with VASP, "the QTAIM points of the sum of AECCAR0 and AECCAR2". For a '
    "rough look at this one, ask for its grid bond saddles."
)


def _point_names(kind: str, short: str) -> tuple[str, ...]:
    return f"{kind} critical point", f"{kind} point", f"{kind} cp", f"{kind} cps", short, f"{short}s"


class _DensityParameters(parameters.Parameters):
    min_rho: Annotated[
        float | None,
        Field(gt=0, description="Points of a lower density are left out as noise; null is 0.0001 e/bohr³."),
        Meaning("number", words=phrases("minimum density, density cutoff, density cut off, rho cutoff"), unit="value"),
    ] = None


@dataclass(frozen=True, eq=False)
class MolecularGraph(Data):
    """All the critical points of a density, and the path of each bond point among them, in the same order."""

    noun = "molecular graph"

    points: QTAIMPoints
    paths: BondPaths


class TraceMolecularGraph(Operation):
    """Finds the points and the paths together, since a bond's atoms are the ends of its path."""

    class Parameters(_DensityParameters):
        pass

    params: Parameters
    takes = (DENSITY,)
    gives = MolecularGraph
    label = "molecular graph"
    working_bytes = 48

    def run(self, field: ScalarField) -> MolecularGraph:
        density = Density(field)
        density.check_whole()
        density.check_all_electron(_FOR_ALL_ELECTRONS)
        least = self.params.min_rho * density.scale if self.params.min_rho else _USUAL_MIN_RHO
        logarithm = np.arcsinh(density.samples / _LINEAR_BELOW)
        spline = QuinticSpline.through(logarithm, density.grid.periodic)
        places, codes, nuclei, peakless = _critical_points(density, spline, least)
        rho, curvatures, axes = _measured(density, spline, places)
        if len(sharp := np.flatnonzero(density.atoms.numbers * density.spacing > _RINGS_ABOVE)):
            local = QuinticSpline.local(logarithm, density.grid.periodic)
            near = (codes != NUCLEUS) & (density.nearest_atoms(places, sharp)[1] < _RINGS_FOR * density.spacing)
            places[near] = polished(local, places[near])
            rho[near], curvatures[near], _ = _measured(density, local, places[near])
        is_bond, names = codes == BOND, np.array([*density.atoms.names(), "?"], object)
        lines, ends = _bond_lines(density, spline, places, codes, nuclei, axes[:, :, 2])
        atoms = np.where(codes == NUCLEUS, names[nuclei], "")
        atoms[is_bond] = names[ends[:, 0]] + "-" + names[ends[:, 1]]
        # A cube file's density is in atomic units even if its lengths aren't.
        per_area = density.bohrs**2 if field.units else 1
        curvatures = np.where((codes == NUCLEUS)[:, None], np.nan, curvatures * per_area / density.scale)
        units = f"{field.units}, and that per {density.grid.units[0]}²" if field.units else "e/bohr³ and e/bohr⁵"
        remarks = (*_sum_remarks(density, codes, least, peakless), *density.remarks())
        points = QTAIMPoints(
            grid=density.grid,
            positions=density.positions(places),
            codes=codes,
            on_boundary=spline.depths(places) < _FEELS_THE_END,
            blank=False,
            remarks=(*remarks, f"rho and its Laplacian are in {units}"),
            rho=rho / density.scale,
            curvatures=curvatures,
            atoms=atoms.astype(str),
            near_nucleus=(codes != NUCLEUS) & (density.nearest_atoms(places)[1] < _FEELS_THE_CUSP * density.spacing),
        )
        order = np.arange(len(codes))
        order[is_bond] = order[is_bond][by_atoms := np.lexsort(ends.T[::-1])]
        points = points.select(order)
        paths = _paths(density, spline, [lines[row] for row in by_atoms], points.select(is_bond))
        return MolecularGraph(points, replace(paths, remarks=remarks))


def _measured(density: Density, spline: QuinticSpline, places: Array) -> tuple[Array, Array, Array]:
    """In atomic units: the density, and at a critical point its Hessian's rising eigenvalues and eigenvectors."""
    values, _, hessians = spline.at(places)
    inverse = np.linalg.inv(density.steps)
    curvatures, axes = np.linalg.eigh(inverse @ hessians @ inverse.T)
    return _LINEAR_BELOW * np.sinh(values), _LINEAR_BELOW * np.cosh(values)[:, None] * curvatures, axes


def _critical_points(density: Density, spline: QuinticSpline, least: float) -> tuple[Array, Array, Array, Array]:
    """Their places and kinds, by kind; the atom of each, or -1; and the atoms at which the spline has no maximum."""
    numbers, real = density.atoms.numbers, density.inside
    # A hydrogen's maximum and its bond point may be too close together for differences on the grid to show them.
    by_hydrogens = density.nuclei[real[numbers[real] < LIGHTEST_WITH_A_CORE]][:, None] + _AROUND_A_HYDROGEN
    seeds = np.concatenate([seed_cells(spline, density.samples >= least), by_hydrogens.reshape(-1, 3)])
    places = critical_places(spline, seeds)
    rho, curvatures, _ = _measured(density, spline, places)
    kept = (rho >= least) & (spline.depths(places) > _MIRRORED)
    places = places[kept]
    codes = np.array([OTHER_MAXIMUM, BOND, RING, CAGE])[(curvatures[kept] > 0).sum(axis=1)]
    peaks = np.flatnonzero(codes == OTHER_MAXIMUM)
    nearest, gaps = density.nearest_atoms(places[peaks])
    is_nuclear = gaps <= density.peak_reach
    # A nucleus is where the file says, though a spline rounds its cusp off a little to one side.
    atoms = np.union1d(nearest[is_nuclear], real[numbers[real] > 0])
    # Newton's method may miss so sharp a peak.
    unseen = np.setdiff1d(atoms, nearest[is_nuclear])
    tops = _climbs(density, spline, density.nuclei[unseen])[1]
    peakless = unseen[np.linalg.norm((tops - density.nuclei[unseen]) @ density.steps, axis=1) > density.peak_reach]
    others = np.setdiff1d(np.arange(len(codes)), peaks[is_nuclear])
    others = others[np.argsort(codes[others], kind="stable")]
    return (
        np.concatenate([density.nuclei[atoms], places[others]]),
        np.concatenate([np.full(len(atoms), NUCLEUS), codes[others]]),
        np.concatenate([atoms, np.full(len(others), -1)]),
        peakless,
    )


def _stride(density: Density) -> float:
    return _STRIDE * float(np.linalg.norm(density.steps, axis=1).min())


def _climbs(density: Density, spline: QuinticSpline, starts: Array) -> tuple[list[Array], Array]:
    """The way up from each place, and where each ends."""
    ways = climbs(spline, starts, density.steps @ density.steps.T, _stride(density))
    return ways, np.reshape([way[-1] for way in ways], (-1, 3))


def _bond_lines(
    density: Density, spline: QuinticSpline, places: Array, codes: Array, nuclei: Array, ways: Array
) -> tuple[list[Array], Array]:
    """The places along each bond point's path, unwrapped, and the (b, 2) atoms at its ends, with n for none."""
    bonds, stride = places[codes == BOND], _stride(density)
    first = stride * ways[codes == BOND] @ np.linalg.inv(density.steps)
    halves, tops = _climbs(density, spline, np.concatenate([bonds - first, bonds + first]))
    ends, gaps = density.nearest_atoms(spline.wrapped(tops))
    is_atom = (gaps <= density.peak_reach + stride) & np.isin(ends, nuclei)
    centres = density.nuclei[ends] + spline.periodic * spline.shape * np.round(
        (tops - density.nuclei[ends]) / spline.shape
    )
    for row in np.flatnonzero(is_atom):
        # The last cell is crossed straight, since the spline's top is beside the nucleus.
        is_far = np.linalg.norm((halves[row] - centres[row]) @ density.steps, axis=1) > density.spacing
        halves[row] = np.vstack([halves[row][is_far], centres[row]])
    ends = np.where(is_atom, ends, len(density.nuclei)).reshape(2, -1).T
    lines = [np.vstack([halves[row][::-1], bond, halves[len(bonds) + row]]) for row, bond in enumerate(bonds)]
    return [line[::-1] if one > other else line for line, (one, other) in zip(lines, ends, strict=True)], np.sort(ends)


def _paths(density: Density, spline: QuinticSpline, lines: Sequence[Array], bonds: QTAIMPoints) -> BondPaths:
    places = spline.wrapped(np.concatenate([np.empty((0, 3)), *lines]))
    ways = [np.diff(density.positions(line), axis=0) for line in lines]
    about = {
        "atoms": bonds.atoms,
        "length": np.array([np.linalg.norm(way, axis=1).sum() for way in ways]),
        "distance": np.array([np.linalg.norm(way.sum(axis=0)) for way in ways]),
        "bond_rho": bonds.rho,
        "laplacian": bonds.laplacian,
        "ellipticity": bonds.ellipticity,
    }
    line = np.repeat(np.arange(len(lines)), np.array([len(own) for own in lines], int))
    along = {"rho": _measured(density, spline, places)[0] / density.scale}
    return BondPaths(density.grid, density.positions(places), line, along, np.zeros(len(lines), int), about, ())


def _sum_remarks(density: Density, codes: Array, least: float, peakless: Array) -> list[str]:
    """The Poincaré-Hopf sum, which must be the Euler characteristic of where the points were sought."""
    total = int(np.array([1, -1, 1, -1, 1])[codes].sum())
    usual, what = (0, "a crystal") if any(density.grid.periodic) else (1, "a molecule")
    if total == usual:
        verdict = f"as it must be for {what}"
    elif density.highest_at_an_end() > BONDING_DENSITY:
        verdict = f"not {usual}, as the box cuts through the density. If it is a crystal's cell, load it as periodic"
    elif total == _euler_characteristic(density.samples >= least, density.grid.periodic):
        verdict = "as it must be for the part of the density that is above min_rho"
    else:
        verdict = f"not {usual} as for {what}, so some points are missed or false: use a finer grid"
    lost = f"the density has no maximum at {density.names(peakless)} on this grid, so bonds to those are missed"
    return [
        f"the Poincaré-Hopf sum, nuclei − bonds + rings − cages, is {total}, {verdict}",
        *[lost] * bool(len(peakless)),
    ]


def _euler_characteristic(inside: Array, periodic: Sequence[bool]) -> int:
    """Of the vertices, edges, squares and cubes that lie wholly `inside`, which is indexed [k, j, i]."""
    inside, total = np.pad(inside, [(0, int(not wraps)) for wraps in periodic[::-1]]), 0
    for axes in (some for count in range(4) for some in combinations(range(3), count)):
        whole = inside
        for axis in axes:
            whole = whole & np.roll(whole, -1, axis)
        total += (-1) ** len(axes) * int(np.count_nonzero(whole))
    return total


class _OfMolecularGraph(Operation):
    params: _DensityParameters
    takes = (DENSITY,)
    stored = False

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        check_density(types[0])

    def needs(self) -> tuple[Node, ...]:
        return (TraceMolecularGraph(unsimplified(self.inputs[0]), min_rho=self.params.min_rho),)


class ComputeQTAIMPoints(_OfMolecularGraph):
    """Finds the critical points of an electron density between the grid's points: nuclei, and the points of bonds,
    rings and cages. A bond point is lowest along its bond and highest across it, and hydrogen bonds have one too. Its
    density tells the bond's strength, a negative Laplacian a covalent bond, and its ellipticity a double one. The
    density is never simplified, since that deletes real points.
    """

    class Parameters(_DensityParameters):
        kinds: Annotated[
            tuple[KindName, ...] | None,
            Field(min_length=1, description="The kinds to keep; null keeps all."),
            Meaning(
                "choices",
                names={
                    "nucleus": phrases("nuclear critical point, nuclear attractor, ncp, ncps"),
                    "bond": (*_point_names("bond", "bcp"), "bond saddle", "bond saddle point"),
                    "ring": _point_names("ring", "rcp"),
                    "cage": _point_names("cage", "ccp"),
                    "non-nuclear-maximum": phrases("non nuclear maximum, non nuclear maxima, non nuclear attractor"),
                },
                everything=get_args(KindName),
            ),
        ] = None

    params: Parameters
    gives = QTAIMPoints
    label = "QTAIM points"
    words = phrases("""
        qtaim, qtaim point, qtaim critical point, qtaim analysis, aim analysis, aim critical point, atoms in molecules,
        atoms in molecules analysis, poincare hopf sum
    """)
    column_words: ClassVar[Mapping[str, tuple[str, ...]]] = {"rho": (), "laplacian": (), "ellipticity": ()}
    superlatives: ClassVar = {"strongest": ("rho", False), "weakest": ("rho", True)}

    def run(self, graph: MolecularGraph) -> QTAIMPoints:
        return selected(graph.points, self.params.kinds, boundary=True)


class ComputeBondPaths(_OfMolecularGraph):
    """Follows an electron density steepest uphill from each bond point, both ways, to the two atoms that it joins. A
    path that is longer than the distance between them is bent, as in a strained ring. With the critical points and the
    atoms, the paths make up the molecular graph.
    """

    class Parameters(_DensityParameters):
        pass

    gives = BondPaths
    label = "bond paths"
    words = phrases("bond path, bonding path, atomic interaction line")
    near_words = phrases("hydrogen bond, h bond, bonding")
    superlatives: ClassVar = {
        "strongest": ("bond_rho", False),
        "weakest": ("bond_rho", True),
        "longest": ("length", False),
        "shortest": ("length", True),
    }
    bundles = {"molecular graph": ("QTAIM points", "atoms")}

    def run(self, graph: MolecularGraph) -> BondPaths:
        return graph.paths


OPERATIONS = (ComputeQTAIMPoints, ComputeBondPaths)
