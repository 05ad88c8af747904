"""An electron density on an even grid, in atomic units, and what can be told about it before it is trusted."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid
from topopilot.data.units import factor
from topopilot.errors import Impossible
from topopilot.formats.readers.cube import BOHR_IN_ANGSTROM
from topopilot.kernels.arrays import Array
from topopilot.workflow.types import DataType, Takes

DENSITY = Takes((ScalarField,), dimension=3, atoms=True, advice="Gaussian cube and VASP files list atoms.")
ATOMIC_UNITS = "e/bohr^3"
LIGHTEST_WITH_A_CORE = 3
BONDING_DENSITY = 0.01  # e/bohr³: about that of a weak hydrogen bond, and far above any noise

_RIPPLE = 0.05  # of the highest value: a field that goes further below zero is no density
_SHORTFALL = 0.25
_PEAK_OFFSET = 0.3  # bohr: a hydrogen's maximum is drawn toward its neighbour
_MOST_NAMED = 8
# Molière's (1947) fit to the Thomas-Fermi atom, whose lengths are in 0.8853 / Z^(1/3) bohr.
_SHARES, _DECAYS = np.array([0.35, 0.55, 0.1]), np.array([0.3, 1.2, 6.0]) / 0.8853


def is_even_volume(given: DataType | ScalarField) -> bool:
    """Whether it is on an evenly spaced 3D grid, which may be skewed."""
    return (
        isinstance(given.grid, Grid) and given.grid.dimension == 3 and given.grid.points is None and given.grid.is_even
    )


def to_atomic_units(units: str) -> float | None:
    """None unless they are those of an electron density. A cube file names no unit, and by custom has atomic units."""
    return factor(units or ATOMIC_UNITS, ATOMIC_UNITS)


def check_density(given: DataType) -> None:
    """Raise for what the file's header shows to be no electron density, or on the wrong sort of grid."""
    if not is_even_volume(given):
        raise Impossible("An electron density must be on an evenly spaced grid, as in a cube or a VASP file.")
    if to_atomic_units(given.units) is None:
        raise Impossible(f"This field is in {given.units}, so it is no electron density. Give one, such as a CHGCAR.")


@dataclass(frozen=True, eq=False)
class Density:
    """A field on an even grid, with atoms, in the units of an electron density. Places are fractional (i, j, k)."""

    field: ScalarField

    @property
    def grid(self) -> Grid:
        assert isinstance(self.field.grid, Grid)
        return self.field.grid

    @property
    def atoms(self) -> Atoms:
        assert self.field.atoms
        return self.field.atoms

    @cached_property
    def samples(self) -> Array:
        """In e/bohr³, indexed [k, j, i]."""
        return self.field.values.reshape(self.grid.shape[::-1]) * np.float64(self.scale)

    @property
    def scale(self) -> float:
        """What turns the field's values into e/bohr³."""
        return to_atomic_units(self.field.units) or 1.0

    @property
    def bohrs(self) -> float:
        """How many bohr the grid's unit of length is."""
        return self.atoms.unit / BOHR_IN_ANGSTROM

    @cached_property
    def steps(self) -> Array:
        """The three edges of a cell, as rows, in bohr."""
        return np.asarray(self.grid.basis * self.grid.spacing[:, None] * self.bohrs)

    @property
    def spacing(self) -> float:
        """The longest of those."""
        return float(np.linalg.norm(self.steps, axis=1).max())

    @property
    def peak_reach(self) -> float:
        """How far from a nucleus its maximum may be found, in bohr."""
        diagonals = np.array([(1, a, b) for a in (-1, 1) for b in (-1, 1)]) @ self.steps
        return max(float(np.linalg.norm(diagonals, axis=1).max()), _PEAK_OFFSET)

    @cached_property
    def nuclei(self) -> Array:
        """The atoms' places, in the first period."""
        places = (self.atoms.positions - self.grid.first_position) * self.bohrs @ np.linalg.inv(self.steps)
        return np.asarray(
            places - np.multiply(self.grid.periodic, self.grid.shape) * np.floor(places / self.grid.shape + 1e-6)
        )

    @cached_property
    def inside(self) -> Array:
        """The atoms that are in the grid's box, by their rows. A ghost atom, with no nucleus, may be among them."""
        within = (self.nuclei >= 0) & (self.nuclei <= np.subtract(self.grid.shape, 1))
        return np.flatnonzero((within | self.grid.periodic).all(axis=1))

    def positions(self, places: Array) -> Array:
        """The (m, 3) places in the grid's own coordinates."""
        return np.asarray(self.grid.first_position + places @ self.steps / self.bohrs)

    def names(self, rows: Array) -> str:
        """Those of the first few of these atoms, for a sentence."""
        return ", ".join(np.array(self.atoms.names())[rows[:_MOST_NAMED]]) + ", …" * (len(rows) > _MOST_NAMED)

    def nearest_atoms(self, places: Array, among: Array | None = None) -> tuple[Array, Array]:
        """For places in the first period, the row of the nearest atom in any cell, and its distance in bohr."""
        from scipy.spatial import KDTree

        shifts = np.array(list(product(*((-1, 0, 1) if wraps else (0,) for wraps in self.grid.periodic))))
        rows = np.arange(len(self.nuclei)) if among is None else among
        copies = (self.nuclei[rows] + shifts[:, None] * self.grid.shape).reshape(-1, 3)
        distances, found = KDTree(copies @ self.steps).query(places @ self.steps)
        return rows[found % len(rows)], distances

    def around(self, atom: int, radius: float) -> tuple[Array, Array]:
        """The samples within so many bohr of a nucleus: their distances and their values."""
        middle, reach = self.nuclei[atom], radius * np.linalg.norm(np.linalg.inv(self.steps), axis=0)
        lines = [
            np.arange(np.ceil(low), high, dtype=int) for low, high in zip(middle - reach, middle + reach, strict=True)
        ]
        sides = list(zip(lines, self.grid.shape, self.grid.periodic, strict=True))
        i, j, k = np.ix_(*(line[wraps | (line % size == line)] for line, size, wraps in sides))
        distances = np.sqrt(
            sum(((i - middle[0]) * a + (j - middle[1]) * b + (k - middle[2]) * c) ** 2 for a, b, c in self.steps.T)
        )
        values = self.samples[tuple(line % size for line, size in zip((k, j, i), self.samples.shape, strict=True))]
        return distances[distances <= radius], values[distances <= radius]

    @cached_property
    def bare(self) -> Array:
        """The atoms that lack core electrons, by their rows: next to them is far less than a Thomas-Fermi atom has."""
        heavy = self.inside[self.atoms.numbers[self.inside] >= LIGHTEST_WITH_A_CORE]
        places, numbers = np.round(self.nuclei[heavy]), self.atoms.numbers[heavy].astype(float)
        radii = np.linalg.norm((places - self.nuclei[heavy]) @ self.steps, axis=1).clip(1e-9)
        decays = np.outer(np.cbrt(numbers), _DECAYS)
        usual = numbers / (4 * np.pi * radii) * (decays**2 * np.exp(-decays * radii[:, None]) @ _SHARES)
        values = self.samples[tuple((places.astype(int) % self.grid.shape).T[::-1])]
        return np.asarray(heavy[values < _SHORTFALL * np.minimum(usual, 2 * (numbers - 0.6) ** 3 / np.pi)])

    @property
    def is_signed(self) -> bool:
        low, high = self.field.range
        return low < -_RIPPLE * high or not high > 0

    def check_whole(self) -> None:
        """Raise for a field with gaps, or with no atom in it."""
        if not len(self.inside):
            raise Impossible(f"None of the atoms lies inside the grid of {self.field.name}.")
        if missing := self.field.missing_count:
            raise Impossible(f"The field '{self.field.name}' has {missing:,} missing points, and this needs them all.")

    def check_all_electron(self, advice: str) -> None:
        """Raise for a field that goes far below zero, and with the `advice` for one that lacks core electrons."""
        name, (low, high) = self.field.name, self.field.range
        if self.is_signed:
            raise Impossible(
                f"The field '{name}' runs from {low:.3g} to {high:.3g}, so it is no electron density, though it may be "
                "an orbital, a potential or a difference. Give the total density."
            )
        if len(self.bare):
            raise Impossible(
                f"The field '{name}' is a valence-only density: it lacks the core electrons of "
                f"{self.names(self.bare)}, so its maxima and basins aren't those of the atoms. {advice}"
            )

    def highest_at_an_end(self) -> float:
        """The highest density on the faces of the box that don't wrap."""
        ends = [axis for axis, wraps in enumerate(self.grid.periodic[::-1]) if not wraps]
        return float(max((self.samples.take([0, -1], axis).max() for axis in ends), default=0))

    def remarks(self) -> list[str]:
        """What the report says of any result, where it applies."""
        found = []
        if len(outside := np.setdiff1d(np.arange(len(self.nuclei)), self.inside)):
            found.append(f"outside the grid: {self.names(outside)}")
        if not self.field.units:
            found.append("the density is taken to be in e/bohr³, as is the custom")
        return found


def valence_warning(field: ScalarField) -> tuple[str, ...]:
    """A remark for the report if the field could be an electron density, but lacks core electrons."""
    if field.atoms is None or not is_even_volume(field) or to_atomic_units(field.units) is None:
        return ()
    if (density := Density(field)).is_signed or not len(density.bare):
        return ()
    elements = field.atoms.elements()
    symbols = ", ".join(dict.fromkeys(elements[atom].symbol for atom in density.bare))
    return (
        f"as a density this looks valence-only, since it is too low for core electrons at the nuclei of {symbols}: "
        "its critical points and regions can differ from an all-electron density's",
    )
