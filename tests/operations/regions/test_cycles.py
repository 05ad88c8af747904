"""Cycles are closed, short, and born and filled in when GUDHI says."""

from dataclasses import replace
from itertools import pairwise

import gudhi
import numpy as np
import pytest
from operations.given import Given, globe, places
from operations.regions.test_reeb import DOMAINS, simplices

import topopilot as tp
from topopilot.data.grid import Grid


def filled_at(triangles, path):
    """The least level at which the path bounds triangles, by Gaussian elimination on sets of edges."""
    chain, pivots = {tuple(sorted(edge)) for edge in pairwise(path)}, {}
    for level, (a, b, c) in triangles:
        boundary = {(a, b), (b, c), (a, c)}
        while boundary and max(boundary) in pivots:
            boundary ^= pivots[max(boundary)]
        pivots.update({max(boundary): boundary} if boundary else {})
        while chain and max(chain) in pivots:
            chain ^= pivots[max(chain)]
        if not chain:
            return level
    return np.inf


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
@pytest.mark.parametrize(("side", "gaps", "levels"), [("below", 0, 10**6), ("above", 0.08, 12)])
def test_each_cycle_lives_just_as_long_as_one_of_gudhis_loops(domain, side, gaps, levels):
    random, sign = np.random.default_rng(5), 1 if side == "below" else -1
    values = np.where(random.random(domain.size) < gaps, np.nan, random.integers(0, levels, domain.size))
    tree, present, heights = gudhi.SimplexTree(), ~np.isnan(values), sign * values
    edges, triangles = (simplices(domain, present, size) for size in (2, 3))
    for face in (*zip(np.flatnonzero(present)), *edges, *triangles):
        tree.insert(face, heights[list(face)].max())
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    rising, found = sorted((heights[list(face)].max(), face) for face in triangles), []
    filled = []
    for _, cycle in tp.ComputeCycles(Given(domain, values), top=1000, side=side).to_pandas().groupby("line"):
        path, first = cycle.vertex.tolist(), cycle.iloc[0]
        assert path[0] == path[-1] and len(set(path)) == len(path) - 1
        assert {tuple(sorted(edge)) for edge in pairwise(path)} <= edges
        birth, death = sign * first.birth, sign * first.death if first.finite else np.inf
        assert heights[path].max() == birth
        assert filled_at(rising, path) == death if first.filled else filled_at(rising, path) >= death
        found.append([birth, death])
        filled.append(first.filled == first.finite)
    assert np.mean(filled) > 0.6
    assert sorted(found) == sorted(tree.persistence_intervals_in_dimension(1).tolist()) and found


def test_a_chord_across_a_loop_shows_the_half_that_is_filled_first_though_it_is_longer():
    values = np.full((11, 30), 1.0)
    values[1:-1, 1:8], values[1:-1, 8], values[1:-1, 9:-1] = 9, 2, 5
    table = tp.ComputeCycles(Given(Grid.regular((30, 11)), values.ravel())).to_pandas()
    spans = table.groupby("line").agg(
        birth=("birth", "max"), death=("death", "max"), left=("x", "min"), right=("x", "max")
    )
    assert spans.to_numpy().tolist() == [[1, 9, 0, 29], [2, 5, 8, 29]]


def test_a_ring_has_a_loop_of_about_its_own_length():
    grid = replace(Grid.regular((30, 30, 9), (1, 1, 2)), units=("mm",) * 3)
    x, y, z = (places(grid) - (14.3, 14.6, 8.4)).T
    cycles = tp.ComputeCycles(Given(grid, np.hypot(np.hypot(x, y) - 10, z)), top=1).compute()
    assert cycles.about["length"] == pytest.approx([20 * np.pi], rel=0.15)
    assert cycles.findings()[2].endswith(" mm long")


def test_a_belt_round_the_globe_is_a_loop_and_a_slope_has_none():
    grid = globe(10.0)
    cycles = tp.ComputeCycles(Given(grid, np.abs(places(grid)[:, 1] - 30))).compute()
    assert cycles.about["length"] == pytest.approx([2 * np.pi * 6371 * np.cos(np.pi / 6)], rel=0.002)
    assert len(tp.ComputeCycles(Given(grid, places(grid)[:, 1])).to_pandas()) == 0
