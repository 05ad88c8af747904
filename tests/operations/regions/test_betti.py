"""Betti curves, against GUDHI and scikit-image."""

from dataclasses import replace

import gudhi
import numpy as np
import pytest
from operations.given import Given, as_mesh, globe, places, torus
from skimage.measure import euler_number, label

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.topology.cells import Cells

BLOCK, SHEET = Grid.regular((7, 6, 5)), Grid.regular((12, 1, 9))
DOMAINS = {
    "block": BLOCK,
    "slab": replace(BLOCK, periodic=(True, True, False)),
    "crystal": replace(BLOCK, periodic=(True, True, True)),
    "sheet": SHEET,
    "cylinder": replace(SHEET, periodic=(False, False, True)),
    "flat torus": replace(SHEET, periodic=(True, False, True)),
    "tetrahedra": as_mesh(BLOCK),
    "torus": torus(9, 7),
}


def gudhi_betti(domain, inside):
    tree = gudhi.SimplexTree()
    for cell in Cells(domain.lattice).triangulation().cells if isinstance(domain, Grid) else domain.cells:
        tree.insert(cell[inside[cell]])
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    return [*tree.betti_numbers(), 0, 0, 0, 0][:4]


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
@pytest.mark.parametrize(("side", "gaps"), [("below", 0), ("above", 0.06)])
def test_betti_numbers_are_gudhis_with_ties_and_gaps(domain, side, gaps):
    random = np.random.default_rng(2)
    values = np.where(random.random(domain.size) < gaps, np.nan, random.integers(0, 12, domain.size))
    table = tp.ComputeBettiCurves(Given(domain, values), levels=[-1, 0, 1, 3, 5.5, 8, 10, 11], side=side).to_pandas()
    for row in table.itertuples():
        b0, b1, b2, b3 = gudhi_betti(domain, values <= row.level if side == "below" else values >= row.level)
        assert (row.b0, row.b1, row.b2, row.euler) == (b0, b1, b2, b0 - b1 + b2 - b3)
    assert table.b1.any() and table.volume_fraction.max() == pytest.approx(1)


@pytest.mark.parametrize(("connectivity", "rank"), [(4, 1), (8, 2), (6, 1), (26, 3)])
def test_an_imaging_connectivity_gives_scikit_images_numbers(connectivity, rank):
    values = np.random.default_rng(3).random((20, 24) if connectivity in (4, 8) else (9, 10, 11))
    field = Given(Grid.regular(values.shape[::-1]), values.ravel())
    for row in tp.ComputeBettiCurves(field, levels=[0.2, 0.5, 0.9], connectivity=connectivity).to_pandas().itertuples():
        inside = values <= row.level
        assert (row.b0, row.euler) == (label(inside, connectivity=rank).max(), euler_number(inside, rank))
        assert row.volume_fraction == inside.mean()
        if rank > 1:
            cubes = gudhi.CubicalComplex(top_dimensional_cells=values)
            cubes.compute_persistence()
            assert [row.b0, row.b1, row.b2] == cubes.persistent_betti_numbers(row.level, row.level)[:3]


def test_the_whole_globe_is_a_sphere_and_shares_are_of_its_area():
    grid = globe()
    table = tp.ComputeBettiCurves(Given(grid, np.abs(places(grid)[:, 1])), levels=[32, 90]).to_pandas()
    assert table[["b0", "b1", "b2", "euler"]].to_numpy().tolist() == [[1, 1, 0, 0], [1, 0, 1, 2]]
    assert table.volume_fraction.tolist() == pytest.approx([np.sin(np.radians(32.5)), 1], rel=0.002)


def test_a_binary_scan_is_counted_in_words():
    scan = np.zeros((7, 7, 14), np.float32)
    scan[1:6, 1:6, 1:6] = scan[3, 1:6, 8:13] = 1
    scan[3, 3, 3] = scan[3, 3, 10] = 0
    found = tp.ComputeBettiCurves(Given(Grid.regular(scan.shape[::-1]), scan.ravel()), side="above").compute()
    assert found.findings()[1] == (
        "at or above 1 (21.57% of the domain): 2 components, 1 tunnel and 1 cavity, with an Euler characteristic of 2"
    )


def test_a_connectivity_with_no_opposite_is_refused():
    with pytest.raises(BadInput, match="6 or 26"):
        tp.ComputeBettiCurves(Given(BLOCK, np.zeros(BLOCK.size)), connectivity=18)
    with pytest.raises(BadInput, match="periodic throughout"):
        tp.ComputeBettiCurves(Given(DOMAINS["crystal"], np.zeros(BLOCK.size)), connectivity=6)
