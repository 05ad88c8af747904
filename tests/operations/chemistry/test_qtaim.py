"""Critical points, bond paths and charges, against closed forms, SciPy, PySCF and the weight method of `bader`."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from operations.chemistry.models import density_at, field_of, molecule, rock_salt
from operations.given import Given
from scipy.ndimage import map_coordinates
from scipy.optimize import minimize_scalar

import topopilot as tp
from topopilot.errors import Impossible
from topopilot.numerics.basin_weights import sums_by_basin, voronoi_neighbours
from topopilot.numerics.splines import QuinticSpline

CORE, VALENCE = slice(-1), slice(-1, None)


@cache
def ring():
    """Four carbons in a square that is turned against the grid."""
    angles = 0.3 + np.arange(4) * np.pi / 2
    atoms = molecule([6] * 4, 2.1 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), 0.14)
    return atoms, field_of(atoms)


@cache
def crystal():
    return rock_salt(), field_of(rock_salt())


def told(node):
    return "; ".join(node.compute().findings())


@pytest.mark.parametrize("wraps", [False, True])
def test_the_spline_is_scipys_and_its_derivatives_are_its_own(wraps):
    random = np.random.default_rng(0)
    samples, places = random.random((7, 8, 9)), random.uniform(0, 6, (20, 3))
    spline = QuinticSpline.through(samples, (wraps,) * 3)
    values, gradients, hessians = spline.at(places)
    assert_allclose(values, map_coordinates(samples, places.T[::-1], order=5, mode="grid-wrap" if wraps else "mirror"))
    for axis, nudge in enumerate(1e-5 * np.eye(3)):
        after, before = spline.at(places + nudge), spline.at(places - nudge)
        assert_allclose((after[0] - before[0]) / 2e-5, gradients[:, axis], atol=1e-7)
        assert_allclose((after[1] - before[1]) / 2e-5, hessians[:, axis], atol=1e-7)


def test_a_ring_has_its_bonds_and_its_ring_point():
    atoms, field = ring()
    points = tp.ComputeQTAIMPoints(field)
    table = points.to_pandas()
    assert table.kind.tolist() == ["nucleus"] * 4 + ["bond"] * 4 + ["ring"]
    assert table.atoms[4:8].tolist() == ["C1-C2", "C1-C4", "C2-C3", "C3-C4"]
    assert "is 1, as it must be for a molecule" in told(points)
    middle = atoms.positions[:2].mean(axis=0)
    top = minimize_scalar(lambda share: -density_at(atoms, share * middle), (0.8, 0.95, 1.2)).x * middle
    assert_allclose(table.loc[4, ["x", "y", "z"]].astype(float), top, atol=2e-3)
    assert_allclose(table.rho[4:8], density_at(atoms, top), rtol=1e-4)
    assert_allclose(table.laplacian[4:8], density_at(atoms, top, laplacian=True), atol=3e-3)
    assert tp.ComputeQTAIMPoints(field, kinds=["ring"]).to_pandas().kind.tolist() == ["ring"]


def test_bond_paths_run_uphill_from_nucleus_to_nucleus():
    atoms, field = ring()
    first = tp.ComputeBondPaths(field).to_pandas().query("atoms == 'C1-C4'")
    places = first[["x", "y", "z"]].to_numpy()
    assert_allclose(places[[0, -1]], atoms.positions[[0, 3]], atol=1e-9)
    assert np.count_nonzero(np.diff(np.sign(np.diff(density_at(atoms, places[3:-3]))))) == 1
    assert 1 < first.length.iloc[0] / np.linalg.norm(places[0] - places[-1]) < 1.03


def test_a_skewed_crystal_has_rock_salts_points_across_its_seams():
    atoms, field = crystal()
    points = tp.ComputeQTAIMPoints(field)
    table = points.to_pandas()
    bonds = table[table.atoms == "Li1-F2"]
    assert len(bonds) == 6 and "is 0, as it must be for a crystal" in told(points) and "missed" not in told(points)
    places = bonds[["x", "y", "z"]].to_numpy()
    assert_allclose(bonds.rho, density_at(atoms, places), rtol=1e-3)
    assert_allclose(bonds.laplacian, density_at(atoms, places, laplacian=True), rtol=0.02)
    assert_allclose(tp.ComputeBondPaths(field).to_pandas().query("atoms == 'Li1-F2'").length, 3.8, rtol=0.002)


def test_a_real_density_has_the_bonds_of_its_wave_function_and_the_charges_of_bader():
    dimer = tp.LoadScalarField("sample:dimer")
    bonds = tp.ComputeQTAIMPoints(dimer, kinds=["bond"]).to_pandas()
    # From the orbitals' own derivatives, with PySCF.
    assert bonds.atoms.tolist() == ["O1-H2", "O1-H3", "H3-O4", "O4-H5", "O4-H6"]
    assert_allclose(bonds.rho, [0.34898, 0.33828, 0.02684, 0.34531, 0.34531], rtol=3e-4)
    assert_allclose(bonds.laplacian, [-1.6594, -1.6541, 0.0955, -1.6680, -1.6680], rtol=0.01)
    assert_allclose(bonds.ellipticity, [0.0266, 0.0259, 0.0418, 0.0267, 0.0267], atol=0.005)
    charges = tp.ComputeBaderCharges(dimer).to_pandas()
    # From `bader -b weight`, on the sample's file.
    assert_allclose(
        charges.electrons - charges.core_correction, [9.1003, 0.4966, 0.4288, 9.0501, 0.4699, 0.4699], atol=5e-4
    )
    assert charges.charge.sum() == pytest.approx(0, abs=0.01)


def test_the_basins_are_those_of_the_weights_solved_for_directly():
    random, steps = np.random.default_rng(1), np.array([[1, 0, 0], [0.6, 0.9, 0], [0.3, 0.2, 1.2]])
    offsets, conductances = voronoi_neighbours(steps)
    ways = offsets @ steps / np.abs(steps).max()
    # The faces of any cell satisfy the divergence theorem.
    assert_allclose((ways.T * conductances) @ ways / 2, np.linalg.det(steps / 1.2) * np.eye(3), atol=1e-9)
    density, amounts, ids = random.random((5, 6, 7)), random.random((210, 2)), np.arange(210).reshape(5, 6, 7)
    flux = np.zeros((210, 210))
    for offset, conductance in zip(offsets, conductances, strict=True):
        others = np.roll(ids, -offset[::-1], (0, 1, 2)).ravel()
        flux[ids.ravel(), others] += conductance * (density.ravel()[others] - density.ravel()).clip(0)
    tops = np.flatnonzero(~flux.any(axis=1))
    weights = np.linalg.inv(np.eye(210) - flux / flux.sum(axis=1, keepdims=True).clip(1e-300))[:, tops]
    peaks, sums = sums_by_basin(density, amounts.copy(), steps, (True,) * 3)
    assert peaks.tolist() == tops.tolist()
    assert_allclose(sums, weights.T @ amounts)


def test_like_atoms_get_like_charges_and_a_crystals_cell_is_shared_out():
    assert np.ptp(tp.ComputeBaderCharges(ring()[1]).to_pandas().electrons) < 0.01
    table = tp.ComputeBaderCharges(crystal()[1]).to_pandas()
    assert table.volume.sum() == pytest.approx(2 * 3.8**3)
    assert table.charge.sum() == pytest.approx(0, abs=0.03)


def test_a_valence_density_asks_for_its_reference_and_is_then_shared_by_that():
    atoms, whole = crystal()
    core, valence = field_of(atoms, CORE), field_of(atoms, VALENCE)
    for operation in (tp.ComputeBaderCharges, tp.ComputeQTAIMPoints, tp.ComputeBondPaths):
        with pytest.raises(Impossible, match=r"valence-only.*Li1, F2.*all-electron density"):
            operation(valence).compute()
    table, of_all = (
        tp.ComputeBaderCharges(valence, core, valence).to_pandas(),
        tp.ComputeBaderCharges(whole).to_pandas(),
    )
    assert_allclose(table.electrons, of_all.electrons - 2, atol=0.04)
    assert_allclose(tp.ComputeBaderCharges(valence, whole).to_pandas().volume, of_all.volume)
    assert table.charge.isna().all()


def test_what_would_only_look_right_is_refused():
    atoms, field = ring()
    values = field.compute().values
    with pytest.raises(Impossible, match="cuts through"):
        tp.ComputeBaderCharges(tp.Crop(field, z=[-1, 3])).compute()
    with pytest.raises(Impossible, match="no electron density"):
        tp.ComputeQTAIMPoints(
            Given(atoms.grid, values * np.sign(atoms.grid.all_positions()[:, 0]), atoms=atoms)
        ).compute()
    with pytest.raises(Impossible, match="in eV"):
        tp.ComputeBaderCharges(Given(atoms.grid, values, atoms=atoms, units="eV"))
    with pytest.raises(Impossible, match="missing points"):
        tp.ComputeBondPaths(tp.MaskByValue(field, below=0.001)).compute()
    hidden = field_of(molecule([9, 1], [[0, 0, 0], [0.9, 0, 0]], 0.25))
    with pytest.raises(Impossible, match="no maximum at H2"):
        tp.ComputeBaderCharges(hidden).compute()
    assert "no maximum at H2" in told(tp.ComputeQTAIMPoints(hidden))


def test_angstroms_change_the_lengths_and_nothing_else():
    atoms, field = crystal()
    grid = replace(atoms.grid, basis=atoms.grid.basis * atoms.unit)
    metric = replace(atoms, grid=grid, positions=atoms.positions * atoms.unit, unit=1.0)
    other = Given(grid, field.compute().values / atoms.unit**3, atoms=metric, units="e/Å^3")
    ours, theirs = (tp.ComputeQTAIMPoints(one, kinds=["bond"]).to_pandas() for one in (field, other))
    assert_allclose(np.sort(theirs.laplacian) * atoms.unit**5, np.sort(ours.laplacian), rtol=1e-5)
    assert_allclose(*(tp.ComputeBaderCharges(one).to_pandas().charge for one in (field, other)), atol=1e-5)
