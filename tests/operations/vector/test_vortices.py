"""Vortex criteria, vortices and core lines, against closed forms and NumPy's eigenvalues."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, on_sphere, places, torus

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.errors import BadParameter, Impossible
from topopilot.numerics import vortex_criteria
from topopilot.runtime.answers import QueryJob, answer
from topopilot.workflow.query import Query

PLANE = Grid.regular((81, 61), (0.05, 0.05), (-2, -1.5, 0))
CUBE = Grid.regular((13, 13, 13), (1 / 6,) * 3, (-1, -1, -1))
CORE = 0.3


def lamb_oseen(grid, vortices, stream=0):
    at = places(grid)[:, :2] @ (1, 1j)
    parts = (-1j * g / (2 * np.pi) * np.expm1(-(abs(at - p) ** 2) / CORE**2) / np.conj(at - p) for p, g in vortices)
    velocity = stream + sum(parts)
    return np.column_stack([velocity.real, velocity.imag])


@pytest.mark.parametrize("size", [1e-70, 1, 1e60])
@pytest.mark.parametrize("dimension", [2, 3])
def test_closed_forms_agree_with_numpy(dimension, size):
    jacobians = np.random.default_rng(0).normal(size=(500, dimension, dimension))
    padded = np.pad(jacobians, [(0, 0), (0, 3 - dimension), (0, 3 - dimension)])
    strain, spin = (padded + padded.mT) / 2, (padded - padded.mT) / 2
    wanted = {
        vortex_criteria.q_criterion: ((spin**2 - strain**2).sum(axis=(1, 2)) / 2, 2),
        vortex_criteria.lambda2: (np.linalg.eigvalsh(strain @ strain + spin @ spin)[:, 1], 2),
        vortex_criteria.swirling_strength: (np.linalg.eigvals(jacobians).imag.max(axis=1), 1),
        vortex_criteria.greatest_stretch: (np.linalg.svdvals(jacobians)[:, 0], 1),
    }
    for function, (values, power) in wanted.items():
        np.testing.assert_allclose(function(jacobians * size) / size**power, values, atol=1e-9)


def test_the_axis_of_a_swirl_is_the_real_eigenvector():
    jacobians = np.random.default_rng(1).normal(size=(500, 3, 3))
    jacobians = jacobians[np.linalg.eigvals(jacobians).imag.any(axis=1)]
    axes = vortex_criteria.swirl_axes(jacobians)
    np.testing.assert_allclose(np.cross(np.einsum("nij,nj->ni", jacobians, axes), axes), 0, atol=1e-8)
    assert ((axes * vortex_criteria.curl(jacobians)).sum(axis=1) > 0).all()


@pytest.mark.parametrize(
    ("kind", "value", "units"),
    [("q", 5e-6, "s-2"), ("lambda2", -5e-6, "s-2"), ("swirl", 5**0.5 * 1e-3, "s-1"), ("okubo-weiss", -2e-5, "s-2")],
)
@pytest.mark.parametrize("convert", [lambda grid: grid, as_mesh], ids=["grid", "mesh"])
def test_criteria_of_an_elliptic_vortex_in_a_stream_with_units(convert, kind, value, units):
    grid = replace(convert(Grid.regular((5, 4))), units=("km", "km", "km"))
    node = tp.ComputeVortexCriterion(Given(grid, places(grid)[:, :2] @ [[1, 3], [-2, -1]] + 9, units="m/s"), kind=kind)
    np.testing.assert_allclose(node.compute().values, value)
    assert node.type.units == node.compute().units == units


def test_what_is_no_flow_in_a_plane_or_a_volume_is_refused():
    with pytest.raises(Impossible, match="takes a vector field, but was given a single-step 2D scalar field"):
        tp.ComputeVortexCriterion(Given(PLANE, np.zeros(PLANE.size)), kind="q")
    with pytest.raises(Impossible, match="curved surface"):
        tp.ComputeVortices(Given(torus(), np.ones((torus().size, 3))), fraction=0.1)
    with pytest.raises(Impossible, match="ask for the vortices"):
        tp.ComputeVortexCores(Given(PLANE, np.ones((PLANE.size, 2))))
    with pytest.raises(BadParameter, match="hemisphere"):
        tp.ComputeVortices(Given(PLANE, np.ones((PLANE.size, 2))), fraction=0.1, turning="cyclonic")


@pytest.mark.parametrize("grid", [PLANE, as_curvilinear(PLANE), as_mesh(PLANE)], ids=["grid", "curvilinear", "mesh"])
def test_vortices_in_a_stream_with_no_zeros_have_the_circulation_within_their_radius(grid):
    flow = Given(grid, lamb_oseen(grid, [(-1.01 + 0.2j, 2), (1.02 - 0.3j, -3)], stream=9))
    table = tp.ComputeVortices(flow, fraction=0.02).compute().table()
    np.testing.assert_allclose(table["x"] + 1j * table["y"], [1.02 - 0.3j, -1.01 + 0.2j], atol=0.02)
    within = -np.expm1(-table["size"] / np.pi / CORE**2)
    np.testing.assert_allclose(table["circulation"], within * (-3, 2), rtol=0.02)
    assert table["sense"].tolist() == [-1, 1]
    assert tp.ComputeVortices(flow, fraction=0.02, turning="counterclockwise").compute().table()["sense"] == [1]


def test_touching_vortices_of_opposite_sense_stay_apart_and_one_across_a_seam_is_one():
    grid = replace(Grid.regular((16, 16), (np.pi / 8,) * 2, (np.pi / 16, np.pi / 16, 0)), periodic=(True, True, False))
    x, y, _ = places(grid).T
    found = tp.ComputeVortices(
        Given(grid, np.column_stack([-np.cos(x) * np.sin(y), np.sin(x) * np.cos(y)])), fraction=0
    )
    assert sorted(found.compute().table()["sense"]) == [-1, -1, 1, 1]
    assert np.ptp(found.compute().table()["strength"]) < 1e-9


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_slanted_shear_has_no_vortex_and_no_core(dtype):
    along, across = np.array([2, -1, 0.5]), np.array([0.3, 0.7, 0.2])
    flow = Given(CUBE, (np.outer(places(CUBE) @ across, along) + 5).astype(dtype))
    assert tp.ComputeVortices(flow, fraction=0.5).compute().findings()[0] == "0 vortices"
    assert not len(tp.ComputeVortexCores(flow, min_length=0).compute().line)


def test_the_strongest_vortex_need_not_be_the_largest():
    grid = Grid.regular((81, 41), (0.1, 0.1))
    wind = 0
    for x, width, spin in (2, 0.9, 1), (6, 0.4, -8):
        offsets = places(grid)[:, :2] - (x, 2)
        wind += spin * offsets[:, ::-1] * (-1, 1) * np.exp(-(offsets**2).sum(axis=1) / width**2)[:, None]
    vortices = tp.ComputeVortices(Given(grid, wind), fraction=0.002)
    for rank, x in ("strongest", 6), ("weakest", 2), ("largest", 2):
        assert tp.FilterRegions(vortices, top=1, rank=rank).to_pandas().x.item() == pytest.approx(x, abs=0.05)
    with pytest.raises(BadParameter, match="only be ranked by size"):
        tp.FilterRegions(tp.ComputeComponents(Given(grid, wind[:, 0]), above=0), top=1, rank="strongest").compute()


def test_on_the_globe_circulation_is_in_square_metres_a_second_and_cyclones_turn_with_their_hemisphere():
    grid, width = globe(1.5), 0.15
    up, east, north = on_sphere(grid)
    centres = np.array([[0.6, 0, 0.8], [0, 0.8, -0.6]])
    wind = sum(np.cross(c, up) * 100 * np.exp((up @ c - 1) / width**2)[:, None] for c in centres)
    flow = Given(grid, np.column_stack([(wind * east).sum(1), (wind * north).sum(1)]), units="m/s")
    for turning, place in (("cyclonic", (0, 53.13)), ("anticyclonic", (90, -36.87))):
        found = tp.ComputeVortices(flow, fraction=0.1, turning=turning).compute()
        (x,), (y,), (circulation,), (radius,) = (
            found.table()[n] for n in ("x", "y", "circulation", "equivalent_radius")
        )
        np.testing.assert_allclose([(x + 180) % 360 - 180, y], place, atol=0.3)
        angle = radius * 1000 / EARTH_RADIUS
        rim = 2 * np.pi * EARTH_RADIUS * np.sin(angle) ** 2 * 100 * np.exp((np.cos(angle) - 1) / width**2)
        assert circulation == pytest.approx(rim, rel=0.03)
    assert "in m2 s-1" in found.findings()[2]


def ring(grid):
    """It swirls about the circle of radius 0.6 in the plane z = 0, along which it doesn't move."""
    x, y, z = places(grid).T
    r = np.hypot(x, y) + 1e-30
    fading = np.exp(-((r - 0.6) ** 2 + z**2) / 0.1)
    return Given(grid, np.column_stack([z * x / r, z * y / r, 0.6 - r]) * fading[:, None])


def test_a_tube_has_a_sense_and_a_ring_has_none():
    tube = tp.ComputeVortices(Given(CUBE, np.cross((0.1, 0, -1), places(CUBE))), fraction=0.5).compute().table()
    np.testing.assert_allclose([tube[name][0] for name in ("sense", "vorticity_x", "vorticity_z")], [-1, 0.2, -2])
    assert tp.ComputeVortices(ring(CUBE), fraction=0.1).compute().table()["sense"].tolist() == [0]


@pytest.mark.parametrize("grid", [CUBE, as_curvilinear(CUBE), as_mesh(CUBE)], ids=["grid", "curvilinear", "mesh"])
@pytest.mark.parametrize(
    ("axis", "through", "speed"),
    [((0.3, 0.1, 1), (0.02, 0.05, 0), 0.5), ((0, 0, -1), (0, 0, 0), 0), ((0, 1, 1), (0, 0, 0), -2)],
    ids=["leaning", "along edges and at rest", "along diagonals"],
)
def test_a_straight_core_is_one_line_that_runs_with_the_vorticity(grid, axis, through, speed):
    axis = np.array(axis) / np.linalg.norm(axis)
    cores = tp.ComputeVortexCores(Given(grid, 3 * np.cross(axis, places(grid) - through) + speed * axis)).compute()
    np.testing.assert_allclose(np.cross(cores.positions - through, axis), 0, atol=1e-6)
    np.testing.assert_allclose(cores.along["swirl"], 3)
    assert len(cores.codes) == 1 and (np.diff(cores.positions @ axis) > 0).all()
    assert cores.about["length"][0] >= 1.8 / abs(axis[2])


def test_a_rings_core_closes_and_min_length_leaves_it_out():
    flow = ring(Grid.regular((25, 25, 9), (1 / 12,) * 3, (-1, -1, -1 / 3)))
    cores = tp.ComputeVortexCores(flow).compute()
    assert cores.about["closed"].tolist() == [True]
    np.testing.assert_allclose(np.hypot(*cores.positions[:, :2].T), 0.6, atol=0.01)
    assert cores.about["length"][0] == pytest.approx(1.2 * np.pi, rel=0.02)
    assert tp.ComputeVortexCores(flow, min_length=4).compute().findings()[0] == "none found"


def test_a_core_closes_across_a_periodic_seam_and_stops_at_missing_points():
    grid = replace(CUBE, periodic=(False, False, True))
    values = np.cross((0, 0, 1), places(grid) - (0.03, 0.01, 0))
    cores = tp.ComputeVortexCores(Given(grid, values)).compute()
    assert cores.about["closed"].tolist() == [True] and cores.about["length"] == pytest.approx([13 / 6])
    values[np.abs(places(grid)[:, 2]) < 0.1] = np.nan
    cores = tp.ComputeVortexCores(Given(grid, values)).compute()
    assert cores.about["closed"].tolist() == [False] and cores.about["length"] == pytest.approx([11 / 6])


def test_vortices_are_counted_by_name_and_tracked_downstream():
    steps = (lamb_oseen(PLANE, [(x + 0.51j, 2), (x - 0.51j, -2)], stream=9) for x in (-0.2, 0, 0.2))
    vortices = tp.ComputeVortices(Given(PLANE, *steps), fraction=0.1)
    assert answer(QueryJob(vortices, Query(ask="count"))).count("1 clockwise vortex") == 1
    table = tp.TrackRegions(vortices).to_pandas()
    assert table.groupby("track")["sense"].sum().sort_values().tolist() == [-3, 3]


def test_a_time_mean_leaves_the_flow_that_changes():
    steady, changing = np.random.default_rng(0).normal(size=(2, PLANE.size, 2))
    flow = Given(PLANE, steady + changing, steady - changing)
    left = tp.Calculate(flow, tp.ReduceTime(flow, how="mean"), expression="f - g").compute()
    np.testing.assert_allclose(left[1].values, -changing, atol=1e-12)
