"""Loops of sublevel sets, against GUDHI on the same complex."""

import gudhi
import numpy as np
import pytest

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


def test_a_field_with_no_values_has_no_loops():
    assert not len(saddle_pairs(Function(Lattice((3, 3, 3)), np.full(27, np.nan))).births)
