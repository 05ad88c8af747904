"""Streamlines, separatrices, particle paths, vorticity and divergence, against flows with closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, on_sphere, places, torus

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.errors import BadParameter, Impossible
from topopilot.numerics import integration

SQUARE = Grid.regular((21, 17), (0.2, 0.25), (-2, -2, 0))
CUBE = Grid.regular((9, 9, 9), (0.5, 0.5, 0.5), (-2, -2, -2))
PLANES = {
    "regular": SQUARE,
    "uneven and descending": replace(
        SQUARE, ticks=(4 * np.linspace(0, 1, 21) ** 1.5, SQUARE.ticks[1][::-1], np.zeros(1))
    ),
    "skewed": Grid.regular((25, 17), (0.25, 0.25), (-3.6, -2, 0), [[1, 0, 0], [0.3, 1, 0], [0, 0, 1]]),
    "curvilinear": as_curvilinear(SQUARE),
    "mesh": as_mesh(SQUARE),
}
each_plane = pytest.mark.parametrize("grid", PLANES.values(), ids=PLANES)


def linear(grid, matrix):
    return Given(grid, places(grid)[:, : len(matrix)] @ np.transpose(matrix))


def ends(curves):
    return curves.positions[np.diff(curves.line, append=-1) != 0]


@each_plane
def test_a_spiral_is_where_its_closed_form_says_at_each_time(grid):
    lines = tp.ComputeStreamlines(linear(grid, [[-0.3, -1], [1, -0.3]]), seeds=[(1, 0)]).compute()
    exact = np.exp((-0.3 + 1j) * lines.along["travel_time"])
    np.testing.assert_allclose(lines.positions[:, :2] @ (1, 1j), exact, atol=2e-3)
    assert (np.diff(lines.along["travel_time"]) > 0).all()
    assert (lines.about["start"][0], lines.about["end"][0]) == ("boundary", "rest")
    assert abs(exact[-1]) < 0.01


@pytest.mark.parametrize("scale", [1e-12, 1e9])
def test_a_circle_closes_after_one_period_at_any_speed(scale):
    lines = tp.ComputeStreamlines(linear(SQUARE, [[0, -scale], [scale, 0]]), seeds=[(1, 0)]).compute()
    assert lines.about["end"][0] == "closed"
    assert lines.along["travel_time"][-1] * scale == pytest.approx(2 * np.pi, rel=1e-3)


@pytest.mark.parametrize("grid", [CUBE, as_mesh(CUBE)])
def test_a_helix(grid):
    x, y, _ = places(grid).T
    lines = tp.ComputeStreamlines(Given(grid, np.stack([-y, x, 0 * x + 0.5], 1)), seeds=[(1, 0, 0)]).compute()
    time = lines.along["travel_time"]
    np.testing.assert_allclose(lines.positions, np.stack([np.cos(time), np.sin(time), time / 2], 1), atol=2e-3)
    np.testing.assert_allclose(time[[0, -1]], [-4, 4], atol=0.01)


def test_a_grid_and_its_mesh_give_the_same_lines_in_a_rough_flow():
    values = np.random.default_rng(0).normal(size=(CUBE.size, 3)) * 0.4 + (1, 0.2, 0.1)
    one, other = (tp.ComputeStreamlines(Given(grid, values), count=8).compute() for grid in (CUBE, as_mesh(CUBE)))
    np.testing.assert_allclose(ends(one), ends(other), atol=0.01)


def test_lines_stop_at_missing_points_and_seeds_avoid_them():
    x = places(SQUARE)[:, 0]
    flow = Given(SQUARE, np.where(x[:, None] > 1.1, np.nan, [[1.0, 0]]))
    lines = tp.ComputeStreamlines(flow, count=12).compute()
    np.testing.assert_allclose(ends(lines)[:, 0], np.ones(12), atol=1e-3)
    with pytest.raises(BadParameter, match=r"\(5, 0\), which is outside"):
        tp.ComputeStreamlines(flow, seeds=[(5, 0)]).compute()


def test_particles_go_round_a_tilted_great_circle_across_the_seam():
    grid, axis = globe(2.5), np.array([0.6, 0, 0.8])
    up, east, north = on_sphere(grid)
    wind = np.cross(axis, up) * EARTH_RADIUS * 1e-5
    flow = Given(grid, *[np.stack([(wind * east).sum(1), (wind * north).sum(1)], 1)] * 3)
    paths = tp.TraceParticles(flow, time_step=np.pi * 1e5, seeds=[(90, 0)]).compute()
    np.testing.assert_allclose(ends(paths)[0], (90, 0, 0), atol=0.2)
    assert paths.positions[:, 1].max() == pytest.approx(np.degrees(np.arccos(0.8)), abs=0.1)
    assert paths.positions[:, 0].min() >= 0 and paths.positions[:, 0].max() < 360
    assert len(paths.segments()) == len(paths.line) - 2


@each_plane
def test_particles_follow_a_flow_that_changes(grid):
    x = places(grid)[:, 0]
    flow = Given(grid, *(np.stack([-t * x, 0 * x + t], 1) for t in (0, 0.5, 1, 1.5)))
    paths = tp.TraceParticles(flow, time_step=0.5, seeds=[(1, -1), (1, 1.5)]).compute()
    time = paths.along["travel_time"]
    exact = np.stack([np.exp(-(time**2) / 2), np.array([-1, 1.5])[paths.line] + time**2 / 2], 1)
    np.testing.assert_allclose(paths.positions[:, :2], exact, atol=1e-3)
    assert paths.about["end"].tolist() == ["limit", "boundary"]
    np.testing.assert_allclose(time[np.diff(paths.line, append=-1) != 0], [1.5, 1], atol=2e-3)


@each_plane
def test_a_linear_saddles_separatrices_are_its_eigenvectors(grid):
    lines = tp.ComputeFlowSeparatrices(linear(grid, [[1, 1], [0, -1]])).compute()
    table = lines.table()
    outgoing = table["kind"] == "outgoing"
    assert sorted(lines.codes) == [0, 0, 1, 1] and set(lines.about["end"]) == {"boundary"}
    np.testing.assert_allclose(table["y"][outgoing], 0, atol=1e-6)
    np.testing.assert_allclose(table["y"][~outgoing], -2 * table["x"][~outgoing], atol=1e-6)


def test_a_pendulums_separatrices_keep_the_saddles_energy():
    grid = Grid.regular((200, 61), (0.05, 0.1), (-5, -3, 0))
    x, y, _ = places(grid).T
    x, y, _ = tp.ComputeFlowSeparatrices(Given(grid, np.stack([y, -np.sin(x)], 1))).compute().positions.T
    np.testing.assert_allclose(y**2 / 2 - np.cos(x), 1, atol=2e-3)
    assert y[np.abs(x) < 0.1].max() == pytest.approx(2, abs=0.01)


def test_separatrices_end_at_sinks_and_in_3d_follow_the_lone_eigenvector():
    x, y, z = places(CUBE).T
    lines = tp.ComputeFlowSeparatrices(Given(CUBE, np.stack([x - x**3, -y, -2 * z], 1))).compute()
    np.testing.assert_allclose(sorted(ends(lines).tolist()), [(-1, 0, 0), (1, 0, 0)], atol=0.01)
    assert lines.about["end"].tolist() == ["rest", "rest"]


def test_a_flow_with_no_saddle_has_no_separatrices():
    found = tp.ComputeFlowSeparatrices(Given(SQUARE, np.ones((SQUARE.size, 2)))).compute()
    assert {len(column) for column in found.table().values()} == {0} and not len(found.shape().segments)


@each_plane
def test_vorticity_and_divergence_in_a_plane(grid):
    flow = linear(grid, [[1, 2], [7, 3]])
    np.testing.assert_allclose(tp.ComputeVorticity(flow).compute().values, 5)
    np.testing.assert_allclose(tp.ComputeDivergence(flow).compute().values, 4)


def test_vorticity_in_3d_is_twice_the_spin():
    curl = tp.ComputeVorticity(Given(CUBE, np.cross((1, 2, 3), places(CUBE))))
    np.testing.assert_allclose(curl.compute().values, np.tile((2, 4, 6), (CUBE.size, 1)))
    assert curl.type.data.noun == "vector field"


def test_vorticity_and_divergence_on_the_globe():
    grid = globe(2)
    latitude = np.radians(places(grid)[:, 1])
    flow = Given(grid, EARTH_RADIUS * np.cos(latitude)[:, None] * (1, 3))
    np.testing.assert_allclose(tp.ComputeVorticity(flow).compute().values, 2 * np.sin(latitude), atol=0.01)
    np.testing.assert_allclose(tp.ComputeDivergence(flow).compute().values, -6 * np.sin(latitude), atol=0.01)


@pytest.mark.parametrize("name", ["ComputeStreamlines", "ComputeFlowSeparatrices", "ComputeVorticity"])
def test_a_curved_surface_is_refused(name):
    with pytest.raises(Impossible, match="curved surface"):
        getattr(tp, name)(Given(torus(), np.ones((torus().size, 3))))


def test_a_single_row_has_no_streamlines():
    with pytest.raises(Impossible, match="single row"):
        tp.ComputeStreamlines(Given(Grid.regular((5, 1)), np.ones((5, 2))))


def test_lines_are_the_same_however_often_they_pause(monkeypatch):
    flow = tp.LoadVectorField(np.random.default_rng(3).normal(size=(9, 10, 2)), axes="y,x,c")
    field, nodes = flow.compute(), (tp.ComputeFlowSeparatrices(flow), tp.ComputeStreamlines(flow, seeds=[(4, 4.5)]))
    monkeypatch.setattr(integration, "MOST_STEPS", 600)
    found = []
    for steps in (600, 5):
        monkeypatch.setattr(integration, "_STEPS_IN_ROUND", steps)
        found.append([node.run(field).table() for node in nodes])
    np.testing.assert_equal(*found)
