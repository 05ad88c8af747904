"""The top dimension of sublevel homology, against GUDHI on the same complex."""

import gudhi
import numpy as np
import pytest
from operations.given import Given

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.mesh import Mesh
from topopilot.topology.cells import Cells


def by_gudhi(cells, values, dimension):
    tree = gudhi.SimplexTree()
    for cell in cells.tolist():
        tree.insert([vertex for vertex in cell if not np.isnan(values[vertex])])
    for simplex, _ in list(tree.get_simplices()):
        tree.assign_filtration(simplex, values[simplex].max())
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    return sorted(map(tuple, tree.persistence_intervals_in_dimension(dimension)))


@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize(("missing", "levels"), [(0, 10**9), (0, 5), (0.03, 10**9), (0.15, 5)])
@pytest.mark.parametrize("wraps", [0, 1, 2, 3])
@pytest.mark.parametrize("shape", [(7, 6, 6), (14, 12)])
def test_the_top_dimension_is_gudhis(shape, wraps, missing, levels, as_mesh):
    plain, random = Grid.regular(shape), np.random.default_rng(wraps)
    grid = Grid(plain.ticks, plain.origin, plain.basis, tuple(axis < min(wraps, len(shape)) for axis in range(3)))
    values = np.where(random.random(grid.size) < missing, np.nan, random.integers(levels, size=grid.size))
    cells, top = Cells(grid.lattice).triangulation().cells, len(shape) - 1
    field = Given(Mesh(grid.all_positions(), cells) if as_mesh else grid, values)
    diagram = tp.ComputePersistenceDiagram(field, dimensions=[top], sublevel_homology=True).compute()
    expected = by_gudhi(cells, values, top)
    assert sorted(zip(diagram.birth, np.where(diagram.finite, diagram.death, np.inf), strict=True)) == expected
    assert (diagram.death >= diagram.birth).all()
    assert expected or levels == 5


def test_a_peak_on_the_boundary_is_no_void():
    values = np.zeros((7, 7, 7))
    values[3, 3, 3], values[0, 3, 3], values[6, 3, 3] = 1, 2, 3
    field = tp.LoadScalarField(values)
    said = [
        tp.ComputePersistenceDiagram(field, dimensions=[2], sublevel_homology=true).compute().findings()
        for true in (False, True)
    ]
    assert said == [["2 saddle–maximum pairs"], ["1 void pair"]]
