"""The FTLE, against closed forms and SciPy's integrator."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, on_sphere, places
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.data.times import Timeline, Times
from topopilot.errors import BadParameter, Impossible

SQUARE = Grid.regular((21, 21), (0.1, 0.1), (-1, -1, 0))
DOMAINS = {
    "regular": SQUARE,
    "uneven and descending": replace(
        SQUARE, ticks=(1 + np.sinh(np.linspace(-1, 1, 21)), SQUARE.ticks[1][::-1], np.zeros(1))
    ),
    "skewed": Grid.regular((21, 21), (0.1, 0.1), (-1.3, -1, 0), [[1, 0, 0], [0.3, 1, 0], [0, 0, 1]]),
    "curvilinear": as_curvilinear(SQUARE),
    "mesh": as_mesh(SQUARE),
    "volume": Grid.regular((9, 9, 9), (0.25,) * 3, (-1, -1, -1)),
}
MATRIX = np.array([[0.3, 0.5, 0.1], [-0.1, -0.4, 0.2], [0.2, 0, 0.25]])


@pytest.mark.parametrize("grid", DOMAINS.values(), ids=DOMAINS)
@pytest.mark.parametrize(
    ("values", "exposure", "time"),
    [
        ({}, 2.25, 1.5),
        ({"direction": "backward"}, -2.25, 1.5),
        ({"start": 1, "steps": 2}, 0.75, 0.5),
        ({"start": 2, "direction": "backward"}, -1, 1),
    ],
)
def test_a_linear_flow_that_speeds_up(grid, values, exposure, time):
    """The velocity is 2t times a matrix, so the flow map is the exponential of that times the change in t²."""
    matrix = MATRIX[: grid.dimension, : grid.dimension]
    flow = Given(grid, *(step * places(grid)[:, : grid.dimension] @ matrix.T for step in range(4)))
    found = tp.ComputeFTLE(flow, time_step=0.5, **values).compute().values
    ends = places(grid)[:, : grid.dimension] @ expm(matrix * exposure).T
    assert np.isnan(found[np.abs(ends).max(axis=1) > 1.4]).all() and np.isfinite(found[grid.size // 2])
    wanted = np.log(np.linalg.norm(expm(matrix * exposure), 2)) / time
    np.testing.assert_allclose(found[np.isfinite(found)], wanted, rtol=0.01)


def double_gyre(time, x, y):
    wobble = 0.25 * np.sin(np.pi * time / 5)
    phase, slope = np.pi * (wobble * x**2 + (1 - 2 * wobble) * x), 2 * wobble * x + 1 - 2 * wobble
    return 0.1 * np.pi * np.array([-np.sin(phase) * np.cos(np.pi * y), np.cos(phase) * np.sin(np.pi * y) * slope])


def test_the_double_gyre_agrees_with_scipy_and_loses_no_particle_on_its_walls():
    grid = Grid.regular((101, 51), (0.02, 0.02))
    start = places(grid)[:, :2].T
    flow = Given(grid, *(double_gyre(time, *start).T.astype(np.float32) for time in np.linspace(0, 6, 31)))
    solved = solve_ivp(lambda t, p: double_gyre(t, *p.reshape(2, -1)).ravel(), (0, 6), start.ravel(), rtol=1e-7)
    slopes = np.gradient(solved.y[:, -1].reshape(2, 51, 101), 0.02, axis=(1, 2))
    wanted = np.log(np.linalg.norm(slopes, 2, axis=(0, 1))).ravel() / 6
    errors = np.abs(tp.ComputeFTLE(flow, time_step=0.2).compute().values - wanted)
    assert errors.mean() < 0.002 and errors.max() < 0.05


def test_a_shear_across_a_seam_with_times_and_units_and_more_particles():
    grid = replace(Grid.regular((8, 5)), periodic=(True, False, False), units=("km", "km", "km"))
    values = np.column_stack([places(grid)[:, 1], np.zeros(grid.size)])
    flow = Given(grid, values, values, values, units="m/s", timeline=Timeline(Times(np.array([0.0, 1, 3]), "h")))
    node = tp.ComputeFTLE(flow, resolution=2, direction="backward")
    found, shear = node.compute(), 10.8
    np.testing.assert_allclose(found.values, np.arcsinh(shear / 2) / 10_800)
    assert (found.grid.shape, found.units, node.type.timeline.text(0)) == ((16, 9, 1), "s-1", "step 2 (time 3 h)")


def test_lengths_of_time_are_converted_and_must_end_at_a_step():
    grid = replace(Grid.regular((8, 5)), periodic=(True, False, False), units=("km", "km", "km"))
    steps = [np.column_stack([places(grid)[:, 1], np.zeros(grid.size)])] * 4
    timed = Given(grid, *steps, units="m/s", timeline=Timeline(Times(np.array([0.0, 1, 3, 7]), "h")))
    for node, seconds in (
        (tp.ComputeFTLE(timed, duration="180 min"), 10_800),
        (tp.ComputeFTLE(timed, duration="0.25 days", direction="backward"), 21_600),
        (tp.ComputeFTLE(Given(grid, *steps, units="m/s"), time_step="2 hours"), 21_600),
    ):
        np.testing.assert_allclose(node.compute().values, np.arcsinh(seconds / 2000) / seconds)
    for values, message in (
        ({"duration": "2 h"}, "between two steps"),
        ({"duration": "1 day"}, "leaves the series"),
        ({"duration": "1 h", "steps": 2}, "not both"),
        ({"time_step": "2 hours"}, "closest steps are 1 h apart"),
    ):
        with pytest.raises(BadParameter, match=message):
            tp.ComputeFTLE(timed, **values)


def test_a_wind_with_no_unit_is_offered_the_files_own_interval():
    grid = globe(10)
    flow = Given(grid, *np.ones((2, grid.size, 2)), timeline=Timeline(Times(np.array([0.0, 6]), "hours")))
    with pytest.raises(BadParameter, match="in m/s") as asked:
        tp.ComputeFTLE(flow)
    assert asked.value.choices == ("dt 6 hours",)
    found = tp.ComputeFTLE(flow, time_step="6 hours").compute()
    np.testing.assert_array_equal(found.values, tp.ComputeFTLE(flow, time_step=21_600).compute().values)
    assert found.units == "s-1"


def test_a_rigid_turn_of_the_globe_over_its_poles_stretches_nothing():
    grid = globe(2.5)
    up, east, north = on_sphere(grid)
    wind = np.cross((0.6, 0, 0.8), up) * EARTH_RADIUS * 1e-5
    flow = Given(grid, *[np.column_stack([(wind * east).sum(1), (wind * north).sum(1)])] * 2, units="m/s")
    found = tp.ComputeFTLE(flow, time_step=1e5).compute().values
    assert np.isnan(found[np.abs(places(grid)[:, 1]) < 85]).mean() < 0.002
    assert np.nanpercentile(np.abs(found) * 1e5, 99) < 0.02


def test_particles_dont_jump_over_a_thin_wall():
    grid = Grid.regular((60, 5))
    x = places(grid)[:, 0]
    values = np.where(x[:, None] == 30, np.nan, [[1.0, 0]])
    found = tp.ComputeFTLE(Given(grid, values, values), time_step=13.5).compute()
    assert np.isfinite(found.values).tolist() == ((x <= 15) | ((x > 30) & (x <= 45))).tolist()
    with pytest.raises(Impossible, match="Too few particles stay"):
        tp.ComputeFTLE(Given(grid, values, values), time_step=40).compute()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"start": 3}, "the steps run from 0 to 2"),
        ({"start": 2}, "leaves the series at once"),
        ({"steps": 2, "direction": "backward"}, "leaves the series at once"),
        ({"start": 1, "steps": 3}, "leaves the series: going forward from step 1 it has only 2 steps"),
        ({"steps": 1}, "2 or more"),
        ({"time_step": 0}, "greater than 0"),
        ({"time_step": "6 hours"}, "no unit of speed"),
        ({"duration": 1}, "needs times that rise"),
        ({"time_step": None}, "the file has no times"),
    ],
)
def test_an_ftle_that_leaves_the_series_is_refused(values, message):
    with pytest.raises(BadParameter, match=message):
        tp.ComputeFTLE(Given(SQUARE, *np.zeros((3, SQUARE.size, 2))), **{"time_step": 1, **values})
