"""Loops of sublevel sets, against GUDHI on the same complex."""

import gudhi
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from topopilot.kernels.threads import slabs_of
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar import Function
from topopilot.topology.scalar.saddle_pairs import saddle_pairs


def by_gudhi(cells, values):
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    ranks = {vertex: rank for rank, vertex in enumerate(order.tolist())}
    tree = gudhi.SimplexTree()
    for cell in cells.tolist():
        tree.insert([vertex for vertex in cell if vertex in ranks])
    for simplex, _ in list(tree.get_simplices()):
        tree.assign_filtration(simplex, max(ranks[vertex] for vertex in simplex))
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    pairs = tree.persistence_intervals_in_dimension(1)
    return sorted((order[int(birth)], order[int(death)] if np.isfinite(death) else -1) for birth, death in pairs)


@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("levels", [4, 10**9])
@pytest.mark.parametrize("periodic", [(False, False, False), (True, False, True)])
def test_pairs_are_gudhis(periodic, levels, missing, as_mesh):
    lattice, random = Lattice((9, 8, 7), periodic), np.random.default_rng(levels)
    values = np.where(random.random(lattice.size) < missing, np.nan, random.integers(levels, size=lattice.size))
    mesh = Cells(lattice).triangulation()
    births, deaths, finite = saddle_pairs(Function(mesh if as_mesh else lattice, values))
    expected = by_gudhi(mesh.cells, values)
    assert len(expected) > 10
    assert sorted(zip(births, np.where(finite, deaths, -1), strict=True)) == expected
    assert (values[deaths[~finite]] >= values[births[~finite]]).all()


@pytest.mark.parametrize("shape", [(14, 13, 12), (40, 1, 45)])
def test_running_out_of_room_changes_no_pair(shape, monkeypatch):
    """The room is too small for even one wall of this smooth field, and each slab has its own."""
    lattice = Lattice(shape)
    values = gaussian_filter(np.random.default_rng(0).random(shape[::-1]), 1).ravel()
    monkeypatch.setattr("topopilot.topology.scalar.saddle_pairs._LEAST_ROOM", 1)
    monkeypatch.setattr("topopilot.topology.scalar.saddle_pairs._SPARE_POOL", 0)
    monkeypatch.setattr(
        "topopilot.topology.scalar.saddle_pairs.in_slabs",
        lambda work, count, *given: [work(*slab, *given) for slab in slabs_of(count, 100)],
    )
    births, deaths, _ = saddle_pairs(Function(lattice, values))
    assert sorted(zip(births, deaths, strict=True)) == by_gudhi(Cells(lattice).triangulation().cells, values)
    assert len(births) > 10
    assert (np.diff(values[births]) >= 0).all()


def test_a_field_with_no_values_has_no_loops():
    assert not len(saddle_pairs(Function(Lattice((3, 3, 3)), np.full(27, np.nan))).births)
