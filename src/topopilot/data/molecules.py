"""What the quantum theory of atoms in molecules finds in an electron density."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.base import Data, Shape, Table, counted, xyz_columns
from topopilot.data.curves import Curves
from topopilot.data.kinds import Kind
from topopilot.data.points import Points
from topopilot.kernels.arrays import Array

NUCLEUS, BOND, RING, CAGE, OTHER_MAXIMUM = range(5)
_MOST_LISTED = 24


def _listed(entries: list[str]) -> str:
    return ", ".join(entries[:_MOST_LISTED]) + ", …" * (len(entries) > _MOST_LISTED)


@dataclass(frozen=True, eq=False)
class QTAIMPoints(Points):
    """The critical points of an electron density.

    `curvatures` is (m, 3), with the rising eigenvalues of the Hessian, and NaN at a nucleus. `atoms` names a nucleus,
    or the ends of a bond's path, as in "C1-H7". `near_nucleus` marks those that the grid is too coarse to measure.
    """

    noun = "QTAIM points"

    rho: Array
    curvatures: Array
    atoms: Array
    near_nucleus: Array

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        return (
            Kind("nucleus", "nuclei", "#5f6670", 0),
            Kind("bond", "bond points", "#1fa33c", 1),
            Kind("ring", "ring points", "#e01f26", 2),
            Kind("cage", "cage points", "#2166d9", 3),
            Kind("non-nuclear-maximum", "non-nuclear maxima", "#d040d0", 4),
        )

    @property
    def laplacian(self) -> Array:
        return np.asarray(self.curvatures.sum(axis=1))

    @property
    def ellipticity(self) -> Array:
        """How much faster the density falls one way across a bond than the other. NaN for the other kinds."""
        return np.asarray(self.curvatures[:, 0] / np.where(self.codes == BOND, self.curvatures[:, 1], np.nan) - 1)

    def doubts(self) -> dict[str, Array]:
        return {**super().doubts(), "too near a nucleus for this grid": self.near_nucleus}

    def _measures(self) -> Table:
        return {"rho": self.rho, "laplacian": self.laplacian, "ellipticity": self.ellipticity}

    def table(self) -> Table:
        return {
            **xyz_columns(self.positions),
            "kind": self.kind,
            **self._measures(),
            "atoms": self.atoms,
            **{f"lambda{rank}": column for rank, column in enumerate(self.curvatures.T, 1)},
            "near_nucleus": self.near_nucleus,
            "on_boundary": self.on_boundary,
        }

    def shape(self) -> Shape:
        own = {name.capitalize(): column for name, column in self._measures().items()}
        return Shape(self.positions, point_arrays={**super().shape().point_arrays, **own})

    def findings(self) -> list[str]:
        is_bond = self.codes == BOND
        alike = Counter(f"{atoms} {rho:.4g}" for atoms, rho in zip(self.atoms[is_bond], self.rho[is_bond], strict=True))
        bonds = [text + f" ({count} times)" * (count > 1) for text, count in alike.items()]
        count, *others = super().findings()
        return [count, *([f"rho at the bonds is {_listed(bonds)}"] if bonds else []), *others]


class BondPaths(Curves):
    """The lines of highest density between bonded atoms. Each runs from the first of its `atoms` to the second."""

    noun = "bond paths"
    kinds = (Kind("bond", "bond paths", "#d99a1c", 0),)

    def findings(self) -> list[str]:
        named = f": {_listed(self.about['atoms'].tolist())}" if len(self.codes) else ""
        return [counted(len(self.codes), "bond path") + named, *self.remarks]


@dataclass(frozen=True, eq=False)
class BaderCharges(Data):
    """What lies in the basin of each of the `atoms`. Every array is (n,), and NaN where it can't be known.

    `electrons` includes the `core_correction`. `inner_volume` is the part of the `volume` where the density is above
    0.001 e/bohr³.
    """

    noun = "Bader charges"

    atoms: Atoms
    electrons: Array
    charge: Array
    volume: Array
    inner_volume: Array
    core_correction: Array
    remarks: tuple[str, ...]

    def _measures(self) -> Table:
        return {
            name: getattr(self, name) for name in ("electrons", "volume", "charge", "inner_volume", "core_correction")
        }

    def table(self) -> Table:
        named = {"atom": np.arange(len(self.charge)) + 1, "element": self.atoms.table()["element"]}
        return named | self._measures() | xyz_columns(self.atoms.positions)

    def shape(self) -> Shape:
        own = {name.title().replace("_", ""): column for name, column in self._measures().items()}
        return Shape(self.atoms.positions, point_arrays=self.atoms.shape().point_arrays | own)

    def texts(self) -> list[str]:
        """Each atom's name with its charge, or else with its electrons."""
        amounts = [
            "?" if np.isnan(electrons) else f"{electrons:.2f} e" if np.isnan(charge) else f"{charge:+.2f}"
            for charge, electrons in zip(self.charge, self.electrons, strict=True)
        ]
        return [f"{name} {amount.replace('-', '−')}" for name, amount in zip(self.atoms.names(), amounts, strict=True)]

    def findings(self) -> list[str]:
        return [_listed(self.texts()), *self.remarks]
