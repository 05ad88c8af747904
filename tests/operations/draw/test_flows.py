"""Evenly spaced streamlines, and the arrows that show which way a flow runs."""

import numpy as np
import pytest
from operations.draw.test_color_scales import drawn
from operations.given import Given, places
from scipy.spatial import KDTree

import topopilot as tp
from topopilot.data.grid import Grid

SQUARE = Grid.regular((21, 21), (0.2, 0.2), (-2, -2, 0))
SPIRAL = np.array([[-0.1, -1], [1, -0.1]])
FLOW = Given(SQUARE, places(SQUARE)[:, :2] @ SPIRAL.T, units="m/s")


def cosines(directions, positions, matrix=SPIRAL):
    """Between the directions and a linear flow."""
    flow = positions[:, :2] @ np.transpose(matrix)
    return (directions[:, :2] * flow).sum(axis=1) / np.linalg.norm(directions, axis=1) / np.linalg.norm(flow, axis=1)


def test_streamlines_neither_crowd_nor_leave_gaps_and_know_their_speed():
    lines = tp.ComputeStreamlines(FLOW, spacing=0.25).compute()
    tree = KDTree(lines.positions)
    pairs = tree.query_pairs(0.1, output_type="ndarray")
    assert (np.ptp(lines.line[pairs], axis=1) == 0).all()
    assert np.ptp(lines.along["travel_time"][pairs], axis=1).max() < np.pi
    inner = places(SQUARE)[np.abs(places(SQUARE)).max(axis=1) < 1.7]
    assert tree.query(inner)[0].max() < 0.3
    assert lines.along["speed"] == pytest.approx(np.linalg.norm(lines.positions, axis=1) * np.hypot(0.1, 1), rel=1e-4)


def test_a_count_of_streamlines_is_met():
    assert len(tp.ComputeStreamlines(FLOW, count=7).compute().codes) == 7


def test_a_flow_at_rest_has_no_streamlines_and_no_arrows():
    still = Given(SQUARE, np.zeros((SQUARE.size, 2)))
    assert not len(tp.EmbedCurves(tp.ComputeStreamlines(still)).compute().primitives[0].segments)
    assert not len(tp.EmbedArrows(still).compute().primitives[0].positions)


def test_lines_and_arrows_find_a_narrow_vessel_among_noise():
    grid = Grid.regular((30, 30, 30))
    in_vessel = np.linalg.norm(places(grid)[:, 1:] - (8, 20), axis=1) < 2.5
    flow = Given(grid, np.random.default_rng(0).normal(0, 0.1, (grid.size, 3)) + np.outer(in_vessel, (10, 0, 0)))
    lines, arrows = tp.ComputeStreamlines(flow).compute(), tp.EmbedVectorField(flow).compute().primitives[0]
    for positions in (lines.positions, arrows.positions):
        assert np.linalg.norm(positions[:, 1:] - (8, 20), axis=1).max() < 3.5
        assert np.ptp(positions[:, 0]) > 25


@pytest.mark.parametrize("compute", [tp.ComputeStreamlines, tp.ComputeFlowSeparatrices])
def test_arrowheads_point_with_the_flow(compute):
    saddle = [[1, 0.3], [0, -1]]
    curves = compute(Given(SQUARE, (places(SQUARE)[:, :2] - 0.01) @ np.transpose(saddle)))
    lines = tp.EmbedCurves(curves).compute().primitives[0]
    tails, tips = lines.points[lines.segments[lines.arrowheads].T]
    assert len(tails) >= len(curves.compute().codes)
    assert cosines(tips - tails, (tails + tips) / 2 - 0.01, saddle).min() > 0.99
    assert not len(tp.EmbedCurves(curves, arrowheads=False).compute().primitives[0].arrowheads)


def test_streamlines_are_coloured_by_speed_but_plain_over_a_field():
    curves = tp.EmbedCurves(tp.ComputeStreamlines(FLOW, seeds=[(1, 0)]))
    alone, over = drawn([curves], [tp.EmbedScalarField(tp.ComputeMagnitude(FLOW)), curves])
    assert alone[0].scales[0].title == "magnitude of f (m/s)"
    assert (over[1].scales, len(np.unique(over[1].primitives[0].colors, axis=0))) == ((), 1)


def test_arrows_point_with_the_flow_and_are_as_long_as_their_key_says():
    arrows = tp.EmbedArrows(FLOW, count=100).compute().primitives[0]
    for each in (arrows, tp.EmbedVectorField(FLOW).compute().primitives[1]):
        assert cosines(each.vectors, each.positions + each.vectors / 2) == pytest.approx(1)
    length, text = arrows.key
    speeds = np.linalg.norm(arrows.positions + arrows.vectors / 2, axis=1) * np.hypot(0.1, 1)
    assert text == "2 m/s"
    assert np.linalg.norm(arrows.vectors, axis=1) == pytest.approx(length * speeds / 2)
