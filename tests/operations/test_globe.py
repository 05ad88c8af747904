"""Longitude and latitude, against fields whose answers on the sphere are known."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, globe, on_sphere, places

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.errors import Impossible

GLOBE = globe()
UP, EAST, NORTH = on_sphere(GLOBE)


def towards(longitude, latitude):
    return on_sphere(Grid.regular((1, 1), origin=(longitude, latitude, 0)))[0][0]


def wind(vectors):
    return np.stack([(vectors * EAST).sum(axis=1), (vectors * NORTH).sum(axis=1)], axis=1)


@pytest.mark.parametrize("curvilinear", [False, True])
def test_a_gradient_is_per_metre_and_finite_at_the_poles(curvilinear):
    axis = towards(40, 25)
    grid = replace(as_curvilinear(GLOBE), geographic=True, periodic=GLOBE.periodic) if curvilinear else GLOBE
    slopes = tp.ComputeGradient(Given(grid, UP @ axis, units="Pa")).compute()
    rows = slice(72, -72) if curvilinear else slice(None)
    assert slopes.units == "Pa m-1"
    np.testing.assert_allclose(EARTH_RADIUS * slopes.values[rows], wind(axis)[rows], atol=0.006)
    assert not np.nanmax(slopes.magnitudes()) > 1.01 / EARTH_RADIUS


def test_a_rigid_rotation_has_no_strain_anywhere():
    axis = towards(40, 25)
    tensors = EARTH_RADIUS * tp.ComputeGradient(Given(GLOBE, wind(np.cross(axis, UP)))).compute().values
    np.testing.assert_allclose(tensors, (UP @ axis)[:, None, None] * [[0, -1], [1, 0]], atol=0.02)


@pytest.mark.parametrize("place", [(41, 62), (358, 11), (133, 88), (0, 90)])
def test_a_rotation_has_two_centers_and_a_slope_a_source_and_a_sink(place):
    axis = towards(*place)
    for vectors, kinds in ((np.cross(axis, UP), ["center", "center"]), (axis, ["source", "sink"])):
        found = tp.ComputeVectorCriticalPoints(Given(GLOBE, wind(vectors)), center_tolerance=0.06).compute()
        heights = np.array([towards(*at[:2]) @ axis for at in found.positions])
        np.testing.assert_allclose(np.sort(heights), [-1, 1], atol=1e-4)
        assert [kind.removeprefix("spiral-") for kind in found.kind[heights.argsort()]] == kinds
        assert not found.on_boundary.any()


def test_whatever_a_file_holds_at_the_poles_makes_no_zero():
    vectors = wind(np.cross(towards(41, 12), UP))
    vectors[:72], vectors[-72:] = 0, 1e-9 * np.random.default_rng(0).standard_normal((72, 2))
    assert len(tp.ComputeVectorCriticalPoints(Given(GLOBE, vectors)).compute()) == 2


def test_a_tensor_field_on_the_globe_has_four_more_wedges_than_trisectors():
    frames = np.stack([EAST, NORTH], axis=1)
    for turn in (np.eye(3), np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3))).Q):
        tensor = turn @ np.array([[1, 0, 0.01], [0, 2, 0.02], [0.01, 0.02, 4]]) @ turn.T
        found = tp.ComputeDegeneratePoints(Given(GLOBE, frames @ tensor @ frames.mT)).compute()
        assert found.kind.tolist() == ["wedge"] * 4


@pytest.mark.parametrize("place", [(40, 25), (0, 90)])
def test_a_pole_is_one_vertex(place):
    field = Given(GLOBE, (UP @ towards(*place)).astype(np.float32))
    for source in (field, tp.PersistenceSimplification(field, epsilon=0.01)):
        found = tp.ComputeCriticalPoints(source, kinds=["minima", "saddles", "maxima"]).compute()
        assert sorted(found.kind) == ["maximum", "minimum"]
        assert not found.on_boundary.any()
        assert not tp.ComputeMorseSmaleSegmentation(source).compute().labels.any()
        np.testing.assert_array_equal(source.compute().values, field.compute().values)
    assert len(tp.ComputeContourTree(field).compute().arcs) == 1


@pytest.mark.parametrize(
    "path", [[(170, 10), (175, 10), (-180, 10), (-175, 10)], [(0, 85), (60, 85), (120, 85), (175, 85)]]
)
def test_tracks_cross_the_date_line_and_go_by_great_circles(path):
    grid = globe(west=-180)
    peaks = tp.ComputeCriticalPoints(Given(grid, *(on_sphere(grid)[0] @ towards(*at) for at in path)), kinds=["maxima"])
    near, far = (tp.TrackPoints(peaks, backend="emd", steps=-1, max_distance=reach).compute() for reach in (4, 5.1))
    assert (near.count, far.count) == (4, 1)
    assert "5.1° of a great circle (567 km)" in far.findings()[2]
    assert tp.TrackPoints(peaks, backend="emd", steps=-1).compute().count == 1


def test_smoothing_is_as_wide_at_every_latitude_and_turns_vectors_with_the_compass():
    axis, damping = towards(40, 25), np.exp(-(np.radians(8) ** 2))
    smooth = tp.Smooth(Given(GLOBE, UP @ axis), sigma=8).compute().values
    np.testing.assert_allclose(smooth, damping * (UP @ axis), atol=0.05)
    np.testing.assert_allclose(smooth[360:-360], damping * (UP @ axis)[360:-360], atol=0.004)
    assert np.ptp(smooth[:72]) < 1e-12
    np.testing.assert_allclose(tp.Smooth(Given(GLOBE, wind(axis)), sigma=4).compute().values, wind(axis), atol=0.02)


def test_levels_are_not_mistaken_for_lengths():
    grid = replace(GLOBE, ticks=(*GLOBE.ticks[:2], np.array([1000.0, 850, 500])))
    field = Given(grid, places(grid)[:, 2])
    with pytest.raises(Impossible, match="one level"):
        tp.ComputeGradient(field)
    assert not tp.ComputeGradient(tp.Slice(field, axis="z", position=850)).compute().values.any()
