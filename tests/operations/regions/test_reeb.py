"""Reeb graphs and the regions of arcs, against the components of every level set."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from operations.given import Given, as_mesh, globe, on_sphere, places, torus
from scipy import ndimage, sparse

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.topology.cells import Cells

BLOCK, SHEET = Grid.regular((5, 4, 4)), Grid.regular((10, 8))
DOMAINS = {
    "block": BLOCK,
    "slab": replace(BLOCK, periodic=(True, False, False)),
    "crystal": replace(BLOCK, periodic=(True, True, True)),
    "sheet": SHEET,
    "flat torus": replace(SHEET, periodic=(True, True, False)),
    "tetrahedra": as_mesh(BLOCK),
    "torus": torus(9, 7),
}


def simplices(domain, present, size):
    cells = Cells(domain.lattice).triangulation().cells if isinstance(domain, Grid) else domain.cells
    return {face for cell in np.sort(cells).tolist() for face in combinations(cell, size) if present[list(face)].all()}


def arcs_by_search(domain, values):
    """For each arc its two ends and the vertices between them, from the contours between each two vertices."""
    present = ~np.isnan(values)
    turns = np.argsort(values, kind="stable")[: present.sum()]
    ranks = np.argsort(np.argsort(values, kind="stable"))
    edges = sorted(simplices(domain, present, 2))
    numbers = {edge: number for number, edge in enumerate(edges)}
    sides = np.array([[numbers[side] for side in combinations(face, 2)] for face in simplices(domain, present, 3)])
    joins, spans = np.concatenate([sides[:, pair] for pair in ([0, 1], [1, 2], [0, 2])]), np.sort(ranks[edges])
    arcs, arc_of_edge = [], np.full(len(edges), -1)
    for rank, vertex in enumerate(turns):
        crossed = (spans[:, 0] <= rank) & (spans[:, 1] > rank)
        kept = joins[crossed[joins].all(axis=1)]
        contours = sparse.csgraph.connected_components(
            sparse.coo_array((np.ones(len(kept)), tuple(kept.T)), (len(edges),) * 2)
        )[1]
        below, above = {*arc_of_edge[spans[:, 1] == rank]}, {*contours[spans[:, 0] == rank]}
        if len(below) == len(above) == 1:
            arc_of_edge[spans[:, 0] == rank] = (arc := below.pop())
            arcs[arc][2].append(vertex)
            continue
        for arc in below:
            arcs[arc][1] = vertex
        for contour in above:
            arc_of_edge[crossed & (contours == contour)] = len(arcs)
            arcs.append([vertex, None, []])
    return Counter((lower, upper, frozenset(between)) for lower, upper, between in arcs)


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
@pytest.mark.parametrize("gaps", [0, 0.25])
def test_arcs_and_their_regions_follow_the_contours(domain, gaps):
    for seed in range(2):
        random = np.random.default_rng(seed)
        values = np.where(random.random(domain.size) < gaps, np.nan, random.integers(0, 30, domain.size))
        graph = tp.ComputeReebGraph(Given(domain, values))
        regions, nodes = tp.ComputeTreeSegmentation(graph).compute(), set(graph.compute().vertices)
        table = regions.table()
        members = [frozenset(np.flatnonzero(regions.labels == row)) for row in range(regions.count)]
        arcs = list(zip(table["lower_vertex"], table["upper_vertex"], members, strict=True))
        assert Counter((lower, upper, own - nodes) for lower, upper, own in arcs) == arcs_by_search(domain, values)
        assert all(own & nodes <= {lower, upper} for lower, upper, own in arcs)
        assert (regions.labels[[*table["lower_vertex"], *table["upper_vertex"]]] >= 0).all()


@pytest.mark.parametrize("shape", [(40, 30, 1), (9, 10, 11), (60, 1, 1)])
@pytest.mark.parametrize("levels", [6, 10**6])
def test_the_contour_trees_regions_are_the_reeb_graphs(shape, levels):
    values = np.random.default_rng(0).integers(0, levels, shape[::-1]).astype(float)
    values[..., [1, 5]] = np.nan
    field = Given(Grid.regular(shape), values.ravel())

    def arc_ends(graph):
        regions, nodes = tp.ComputeTreeSegmentation(graph).compute(), graph.compute().vertices
        ends = np.array(
            [np.append(regions.features[f"{end}_vertex"], -1)[regions.labels] for end in ("lower", "upper")]
        )
        assert ((ends[:, nodes] == nodes).any(axis=0) | (regions.labels[nodes] < 0)).all()
        ends[0, nodes] = ends[0, nodes] == nodes  # Where several arcs end at a node, it may be on any.
        ends[1, nodes] = ends[1, nodes] == nodes
        return ends

    np.testing.assert_array_equal(arc_ends(tp.ComputeContourTree(field)), arc_ends(tp.ComputeReebGraph(field)))


def test_a_standing_torus_has_one_loop_that_is_drawn_round_its_hole():
    ring = torus(48, 24)
    graph = tp.ComputeReebGraph(Given(ring, places(ring) @ [1, 0.01, 0.02])).compute()
    assert graph.findings() == ["4 arcs between 1 minimum, 2 saddles, 1 maximum", "1 loop"]
    assert np.hypot(*graph.waypoints.T[:2]) == pytest.approx(2, abs=0.6)
    assert sorted(np.sign(graph.waypoints[:, 1])) == [-1] * 3 + [1] * 3


def test_the_globe_has_no_loop_until_its_poles_are_cut_off():
    for grid, loops in (globe(10.0), 0), (globe(10.0, north=80.0), 1):
        assert tp.ComputeReebGraph(Given(grid, on_sphere(grid)[0] @ [1, 0.1, 0.05])).compute().loop_count == loops


def test_the_contour_trees_refusal_offers_the_reeb_graph():
    with pytest.raises(BadInput, match="Reeb graph"):
        tp.ComputeContourTree(Given(DOMAINS["flat torus"], np.arange(SHEET.size) * 1.0)).compute()


@pytest.mark.parametrize("leaves", ["minima", "maxima"])
def test_a_merge_trees_region_is_what_its_component_gains_along_the_arc(leaves):
    values = ndimage.gaussian_filter(np.random.default_rng(4).normal(size=(18, 22)), 1)
    values[:, 9] = np.nan
    field = Given(Grid.regular((22, 18)), values.ravel())
    regions = tp.ComputeTreeSegmentation(tp.ComputeMergeTree(field, leaves=leaves)).compute()
    table, depths = regions.table(), values * (1 if leaves == "minima" else -1)
    starts, stops = (table[f"{end}_vertex"] for end in ("lower", "upper")[:: 1 if leaves == "minima" else -1])
    for row, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        pieces = ndimage.label(depths < depths.flat[stop], [[0, 1, 1], [1, 1, 1], [1, 1, 0]])[0].ravel()
        gained = (pieces == pieces[start]) & (depths.ravel() >= depths.flat[start])
        assert {*np.flatnonzero(regions.labels == row)} - {stop} == {*np.flatnonzero(gained)}
    assert table["points"].sum() == 18 * 21 and regions.count > 20
    assert table["leaf"].sum() == len(tp.ComputeCriticalPoints(field, kinds=[leaves]).to_pandas())
