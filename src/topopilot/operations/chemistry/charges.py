"""Bader charges, and their picture."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from topopilot.data.base import counted, rows_of
from topopilot.data.color_scale import USUAL_COLORMAP
from topopilot.data.fields import ScalarField
from topopilot.data.mesh import same_domain
from topopilot.data.molecules import BaderCharges
from topopilot.data.scene import Balls, Labels, Layer
from topopilot.errors import BadInput, Impossible, MissingInput
from topopilot.kernels.arrays import Array
from topopilot.numerics.basin_weights import sums_by_basin
from topopilot.operations.chemistry.atoms import BOND_RADIUS, atom_radii, bond_sticks, chosen, in_cell
from topopilot.operations.chemistry.density import (
    BONDING_DENSITY,
    DENSITY,
    LIGHTEST_WITH_A_CORE,
    Density,
    check_density,
)
from topopilot.operations.draw.coloring import Colormap, ColorScaleParameters
from topopilot.operations.draw.styles import Radius, check_radii
from topopilot.operations.draw.value_range import ValueRange, column_range
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.workflow.node import Embedding, Node, Operation, Values
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import DataType, Takes

_MOST_INPUTS = 3
_RED_FOR_NEGATIVE = "coolwarm_r"
_SURFACE = 0.001  # e/bohr³: the usual outline of a molecule
_SCREENING = 0.3  # Slater's, of one 1s electron by the other
# A core's decay over one cell: up to the first the samples add up well, and beyond the second no correction helps.
_RESOLVED, _UNRESOLVED = 0.4, 5.0
_DECAYS_SUMMED = 16
_FOR_A_REFERENCE = (
    "Which file has the all-electron density, as a reference to draw the basins by? With VASP, set LAECHG and give "
    "both AECCAR0 and AECCAR2."
)


class ComputeBaderCharges(Operation):
    """Divides space into the basins from which an electron density climbs to each nucleus, and counts the electrons in
    each. An atom's charge is its atomic number less those. A valence-only density needs an all-electron reference to
    draw the basins by: give that as a second input, or its core and its valence as a second and a third.
    """

    takes = (DENSITY,)
    gives = BaderCharges
    label = "Bader charges"
    working_bytes = 56
    words = phrases("""
        bader charge, bader, bader analysis, bader charge analysis, bader population, bader volume, bader partitioning,
        qtaim charge, aim charge, atomic charge, atomic population, atomic volume, bader basin
    """)
    near_words = phrases("partial charge")
    further_inputs = phrases("reference, reference density, all electron density, all electron reference, ref")
    column_words: ClassVar[Mapping[str, tuple[str, ...]]] = {"charge": (), "electrons": ()}
    superlatives: ClassVar[Mapping[str, tuple[str, bool]]] = {
        "most negative": ("charge", True),
        "most positive": ("charge", False),
    }

    @classmethod
    def check_inputs(cls, types: Sequence[DataType]) -> None:
        if not 1 <= len(types) <= _MOST_INPUTS:
            raise BadInput(
                f"{cls.name()} takes a density and up to two parts of a reference, but was given {len(types)}."
            )
        for given in types:
            super().check_inputs([given])
            if not same_domain(given.grid, types[0].grid) or given.steps != types[0].steps:
                raise Impossible(
                    "A reference density must be at the same points and time steps as the density "
                    f"({given.grid.describe()} and {types[0].grid.describe()} points, or in other places)."
                )

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        for given in types:
            check_density(given)

    def needs(self) -> tuple[Node, ...]:
        return tuple(map(unsimplified, self.inputs))

    def run(self, field: ScalarField, *references: ScalarField) -> BaderCharges:
        density, parts = Density(field), [Density(part) for part in references]
        reference = _reference(density, parts)
        amounts = np.column_stack(
            [density.samples.ravel(), np.ones(field.grid.size), reference.samples.ravel() > _SURFACE]
        )
        peaks, sums = sums_by_basin(reference.samples, amounts, density.steps, density.grid.periodic)
        sums *= abs(np.linalg.det(density.steps))
        owners, remarks = _owners(reference, peaks, sums[:, 0])
        electrons, volume, inner = (np.bincount(owners, one, len(density.nuclei)).astype(float) for one in sums.T)
        numbers = density.atoms.numbers
        correction = np.zeros(len(numbers))
        for atom in np.setdiff1d(np.flatnonzero(numbers >= LIGHTEST_WITH_A_CORE), density.bare):
            correction[atom] = _core_correction(density, atom)
        electrons += correction
        # Without its core, only the pseudopotential knows how many electrons a neutral atom has.
        is_known = (numbers > 0) & ~np.isin(np.arange(len(numbers)), density.bare) & (not density.is_signed)
        charge, size = np.where(is_known, numbers - electrons, np.nan), density.bohrs**3
        remarks = [*_count_remarks(density, electrons, correction), *remarks]
        remarks += [f"volumes are in {density.grid.units[0] or 'the unit of length'}³", *density.remarks()]
        atoms = replace(density.atoms, grid=density.grid)
        return BaderCharges(atoms, electrons, charge, volume / size, inner / size, correction, tuple(remarks))


def _reference(density: Density, parts: Sequence[Density]) -> Density:
    """The density that the basins are drawn by, if they can be."""
    for one in (density, *parts):
        one.check_whole()
        atoms = one.atoms
        if not np.array_equal(atoms.numbers, density.atoms.numbers) or not np.allclose(
            atoms.positions, density.atoms.positions, atol=0.01
        ):
            raise Impossible("The reference density is of other atoms than the density, or of atoms in other places.")
    reference = density
    if parts:
        total = np.sum([part.samples.ravel() for part in parts], axis=0) / density.scale
        reference = Density(replace(density.field, values=total, name="reference"))
    try:
        reference.check_all_electron(_FOR_A_REFERENCE)
    except Impossible as error:
        raise (error if reference.is_signed else MissingInput("reference", str(error))) from None
    if (cut := reference.highest_at_an_end()) > BONDING_DENSITY or len(reference.inside) < len(reference.nuclei):
        raise Impossible(
            f"The box cuts through the atoms: the density reaches {cut:.2g} e/bohr³ at its faces. If it is a crystal's "
            "cell, load it as periodic. If it is a molecule's, write the density in a larger box."
        )
    return reference


def _owners(reference: Density, peaks: Array, electrons: Array) -> tuple[Array, list[str]]:
    """The atom that each maximum's basin counts for, and what the report says of those that aren't at a nucleus."""
    places = np.column_stack(np.unravel_index(peaks, reference.grid.shape, order="F"))
    values = reference.samples.ravel()[peaks]
    owners, gaps = reference.nearest_atoms(places)
    is_nuclear = gaps <= reference.peak_reach
    if len(peakless := np.setdiff1d(np.flatnonzero(reference.atoms.numbers), owners[is_nuclear])):
        raise Impossible(
            f"The density has no maximum at {reference.names(peakless)} on this grid, so those atoms have no basin. "
            f"Write it with a finer spacing than {reference.spacing:.2g} bohr."
        )
    astray = ~is_nuclear & (values > _SURFACE)
    if abs(total := electrons[astray].sum()) < 0.005:
        return owners, []
    found = counted(int(astray.sum()), "maximum", "maxima")
    return owners, [f"{total:.2f} e lie around {found} away from any nucleus, and count for the nearest atoms"]


def _core_correction(density: Density, atom: int) -> float:
    """What the sum of the samples misses of an atom's sharp core, which is NaN if that can't be told.

    It is the error of the same sum for a pair of 1s electrons, whose height is fitted to the nearest samples.
    """
    decay = 2 * (density.atoms.numbers[atom] - _SCREENING)
    if not _RESOLVED < decay * density.spacing < _UNRESOLVED:
        return 0.0 if decay * density.spacing <= _RESOLVED else np.nan
    radii, values = density.around(atom, _DECAYS_SUMMED / decay)
    peak = decay**3 / (4 * np.pi)
    model, near = peak * np.exp(-decay * radii), radii < 1.5 * density.spacing
    # Samples that are far down the peak say little of its height, which then stays the model's.
    prior = (peak / 10) ** 2
    height = (model[near] @ (values[near] - values[near].min() + model[near].min()) + prior) / (
        model[near] @ model[near] + prior
    )
    return float(height * (2 - model.sum() * abs(np.linalg.det(density.steps))))


def _count_remarks(density: Density, electrons: Array, correction: Array) -> list[str]:
    numbers, found = density.atoms.numbers, []
    if len(unknown := np.flatnonzero(np.isnan(correction))):
        finest = _UNRESOLVED / (2 * numbers[unknown].max())
        found.append(
            f"the grid is too coarse to count the core electrons of {density.names(unknown)}: that takes a spacing "
            f"under {finest:.2g} bohr, or a valence density with this one as its reference"
        )
    elif len(density.bare) or density.is_signed or not numbers.all():
        found.append(
            f"{electrons.sum():.3f} electrons in all. An atom with no core here, or of no known element, is given "
            "with its electrons: its charge is its pseudopotential's valence less those"
        )
    else:
        found.append(f"{electrons.sum():.3f} electrons in all, for a nuclear charge of {numbers.sum()}")
    if (most := np.nanmax(np.abs(correction), initial=0)) >= 0.005:
        found.append(f"up to {most:.2f} e for each atom were made up where the samples miscount its core")
    return found


class EmbedBaderCharges(Embedding):
    """Draws atoms as spheres that are coloured by their Bader charge, red for negative, and labelled with it. Atoms of
    a valence-only density go by their electrons.
    """

    class Parameters(ColorScaleParameters):
        colormap: Colormap = _RED_FOR_NEGATIVE
        radius: Radius = None

    params: Parameters
    takes = (Takes((BaderCharges,)),)
    label = "charge picture"

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        check_radii(values, types[0].grid)

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, *(column_range(self.inputs[0], name) for name in ("charge", "electrons"))

    def draw(self, step: int, charges: BaderCharges, of_charges: ValueRange, of_electrons: ValueRange) -> Layer:
        by_charge = np.array_equal(np.isnan(charges.charge), np.isnan(charges.electrons))
        values = charges.charge if by_charge else charges.electrons
        scale = self.params.color_scale(replace(of_charges, title="Bader charge (e)") if by_charge else of_electrons)
        if not by_charge and scale.colormap == _RED_FOR_NEGATIVE:
            scale = replace(scale, colormap=USUAL_COLORMAP)
        grid, atoms, (rows, positions) = self.type.grid, charges.atoms, in_cell(charges.atoms)
        radii = np.full(len(values), self.params.radius) if self.params.radius else 0.7 * atom_radii(atoms, grid)
        labels = Labels(positions[: len(values)], tuple(charges.texts()), radii)
        values, radii, table = values[rows], radii[rows], rows_of(charges.table(), rows)
        radius = float(radii.max())
        balls = Balls(
            positions,
            radius,
            scale.colors(values),
            facts=table,
            sizes=radii / radius,
            opacity=self.params.alpha,
            values=values,
            scale=scale,
        )
        gray = np.full((len(rows), 3), 0.8)
        sticks = bond_sticks(
            replace(chosen(atoms, rows), positions=positions), 0.9 * radii, gray, BOND_RADIUS / atoms.unit
        )
        return Layer(grid, (sticks, balls, labels), (), {"radius": radius})


OPERATIONS = (ComputeBaderCharges, EmbedBaderCharges)
