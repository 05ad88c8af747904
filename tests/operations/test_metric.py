"""Derivatives, sizes and paths in true lengths: axes in several units, depth, and maps with a scale."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, places

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, LEVELS, Grid
from topopilot.data.measures import distances, integral_unit, measure_regions, size_meaning, vertex_measures
from topopilot.data.mesh import same_domain
from topopilot.data.metric import map_scale
from topopilot.data.projections import Projection
from topopilot.errors import Impossible
from topopilot.operations.calculus import zeros_on

RADIUS = EARTH_RADIUS / 1000
SORTS = {"grid": lambda grid: grid, "curvilinear": as_curvilinear, "mesh": as_mesh}


def box(x, y, z=(0,), units=("km", "km", "m"), **more):
    return Grid(tuple(np.array(ticks, float) for ticks in (x, y, z)), np.zeros(3), np.eye(3), units=units, **more)


def projected(name, xs, ys, table=False, **mapping):
    projection = Projection({"grid_mapping_name": name, "earth_radius": EARTH_RADIUS, **mapping}, 1000.0)
    grid = box(xs, ys, projection=projection)
    if table:
        lon, lat = projection.lonlat(places(grid)).T.reshape(2, len(ys), len(xs))
        grid = replace(grid, projection=Projection({}, 1000.0, xs, ys, lon, lat))
    return grid


def mercator(table=False):
    xs, ys = np.linspace(-3000, 3000, 61), np.linspace(4000, 12_000, 81)
    return projected("mercator", xs, ys, table, standard_parallel=0.0, longitude_of_projection_origin=0.0)


def latitudes(grid):
    return np.radians(grid.projection.lonlat(places(grid))[:, 1])


OCEAN = box(np.linspace(-4, 4, 9), np.linspace(-4, 4, 9), np.linspace(-300, 300, 7))
METRES = places(OCEAN) * (1000, 1000, 1)


@pytest.mark.parametrize("sort", SORTS)
def test_axes_in_km_and_m_are_one_space(sort):
    grid = replace(SORTS[sort](OCEAN), units=OCEAN.units)
    jacobian = np.array([[1, -4, 2], [4, 1, 3], [-1, 2, 5]]) * 1e-4
    flow = Given(grid, (METRES - (100, 200, 30)) @ jacobian.T * 100, units="cm/s")
    slopes = tp.ComputeGradient(flow)
    assert slopes.type.units == slopes.compute().units == "s-1"
    assert np.allclose(slopes.compute().values, jacobian)
    assert np.allclose(tp.ComputeVorticity(flow).compute().values, np.array([-1, 3, 8]) * 1e-4)
    assert np.allclose(tp.ComputeDivergence(flow).compute().values, 7e-4)
    assert np.allclose(zeros_on(grid, flow.compute().values).jacobians, jacobian * 1e5)
    assert vertex_measures(grid).sum() == pytest.approx(8 * 8 * 0.6)
    assert size_meaning(grid) == "volume in km³"
    assert distances(grid, np.array([[0.3, 0, 400]]), np.zeros(3)) == pytest.approx(0.5)
    line = tp.ComputeStreamlines(
        Given(grid, np.tile([3.0, 0, 4], (grid.size, 1)), units="m/s"), seeds=[(0, 0, 0)], max_length="250 m"
    )
    assert np.allclose(line.to_pandas()[["x", "z", "travel_time"]].iloc[-1], [0.15, 200, 50])


def test_smoothing_is_round_in_true_lengths():
    grid = box(np.linspace(-1, 1, 41), [0], np.linspace(-1000, 1000, 41))
    spike = Given(grid, (np.arange(grid.size) == grid.size // 2) * 1.0)
    image = tp.Smooth(spike, sigma="200 m").compute().values.reshape(41, 41)
    assert np.allclose(image, image.T)
    assert image[20, 24] / image[20, 20] == pytest.approx(np.exp(-0.5), rel=1e-3)


@pytest.mark.parametrize(("units", "cause"), [("hPa", "z is in hPa"), (LEVELS, "z only counts"), ("", "z has no unit")])
def test_levels_that_are_no_lengths_are_refused_until_sliced(units, cause):
    field = Given(replace(OCEAN, units=("km", "km", units)), METRES[:, 0], units="K")
    with pytest.raises(Impossible, match=f"x is in km and {cause}"):
        tp.ComputeGradient(field)
    slopes = tp.ComputeGradient(tp.Slice(field, axis="z", index=1)).compute()
    assert slopes.units == "K km-1"
    assert np.allclose(slopes.values, (1000, 0))


def test_the_same_numbers_in_other_units_are_other_places():
    assert not same_domain(OCEAN, replace(OCEAN, units=("m", "m", "m")))
    assert same_domain(OCEAN, replace(OCEAN, units=("kilometres", "km", "")))


def test_the_curl_is_the_same_with_depth_as_with_height():
    velocity = np.cross((1, 2, 3), METRES) * 1e-4
    deep = replace(OCEAN, ticks=(*OCEAN.ticks[:2], -OCEAN.ticks[2]), downward=True)
    flows = Given(OCEAN, velocity, units="m/s"), Given(deep, velocity * (1, 1, -1), units="m/s")
    up, down = (tp.ComputeVorticity(flow).compute().values for flow in flows)
    assert np.allclose(up, np.array([2, 4, 6]) * 1e-4)
    assert np.allclose(down * (1, 1, -1), up)
    for axis, spin in (("x", 2e-4), ("y", -4e-4), ("z", 6e-4)):
        for flow in flows:
            cut = tp.Slice(tp.Crop(flow, x=(-3, 3)), axis=axis, position=0)
            assert np.allclose(tp.ComputeVorticity(cut).compute().values, spin)


@pytest.mark.parametrize("table", [False, True])
def test_mercator_is_measured_on_the_ground(table):
    grid = mercator(table)
    lat = latitudes(grid)
    assert vertex_measures(grid).sum() == pytest.approx(6000 * RADIUS * np.ptp(np.sin(lat)), rel=1e-3)
    assert distances(grid, places(grid)[[0]], places(grid)[-61]) == pytest.approx(RADIUS * np.ptp(lat))
    slopes = tp.ComputeGradient(Given(grid, RADIUS * lat)).compute().values[61:-61]
    assert np.allclose(slopes, (0, 1), atol=1e-3)
    spinning = Given(grid, np.outer(1e-5 * EARTH_RADIUS * np.cos(lat), (1, 0)), units="m s-1")
    spin = tp.ComputeVorticity(spinning).compute().values
    assert np.allclose(spin[61:-61], 2e-5 * np.sin(lat[61:-61]), rtol=2e-3, atol=0)
    end = tp.ComputeStreamlines(spinning, seeds=[(0, 8000)], max_length=500).to_pandas().iloc[-1]
    assert end.x == pytest.approx(500 * np.cosh(8000 / RADIUS), rel=1e-3)
    assert end.travel_time == pytest.approx(end.x / RADIUS / 1e-5, rel=1e-3)


def test_a_rigid_rotation_has_no_strain_on_a_map_that_bends_angles():
    side = np.linspace(-5000, 5000, 80)
    origin = {"latitude_of_projection_origin": 90.0, "longitude_of_projection_origin": 0.0}
    grid = projected("lambert_azimuthal_equal_area", side, side, **origin)
    (x, y, _), lat = places(grid).T, latitudes(grid)
    velocity = (RADIUS * np.cos(lat) / np.hypot(x, y))[:, None] * np.column_stack([-y, x])
    slopes = tp.ComputeGradient(Given(grid, velocity)).compute().values
    assert np.allclose(slopes, np.sin(lat)[:, None, None] * [[0, -1], [1, 0]], atol=0.01)
    assert vertex_measures(grid).sum() == pytest.approx(1e8, rel=1e-4)


def test_smoothing_on_mercator_goes_by_lengths_on_the_ground():
    grid = mercator()
    x, y, _ = places(grid).T
    smooth = tp.Smooth(Given(grid, np.cos(x / 500)), sigma=150).compute().values
    middle = (x == 0) & (y > 5500) & (y < 10_000)
    assert np.allclose(smooth[middle], np.exp(-0.5 * (150 * np.cosh(y[middle] / RADIUS) / 500) ** 2), atol=0.01)


def test_a_map_that_is_true_to_scale_is_left_alone():
    side = np.linspace(-300, 300, 7)
    assert map_scale(projected("mercator", side, side, standard_parallel=0.0)) is None


def test_a_regional_curvilinear_map_has_vector_topology():
    i, j = np.indices((41, 41)).reshape(2, -1)[::-1] - 20.2
    lon, lat = 10 + 0.4 * i - 0.1 * j, 60 + 0.05 * i + 0.2 * j
    grid = replace(Grid.curvilinear((41, 41), np.column_stack([lon, lat, 0 * lon])), geographic=True)
    spinning = Given(grid, np.outer(1e-5 * EARTH_RADIUS * np.cos(np.radians(lat)), (1, 0)), units="m/s")
    assert np.allclose(
        tp.ComputeVorticity(spinning).compute().values, 2e-5 * np.sin(np.radians(lat)), rtol=5e-3, atol=0
    )
    assert tp.ComputeStreamlines(spinning, seeds=[(10, 60)], max_length=1).to_pandas().x.iloc[-1] == pytest.approx(12)
    east, north = (lon - 10) / 2, lat - 60
    found = tp.ComputeVectorCriticalPoints(Given(grid, np.column_stack([east - north, east + north]))).compute()
    assert found.kind.tolist() == ["spiral-source"]
    assert np.allclose(found.positions, (10, 60, 0))


def test_sizes_on_the_globe_include_depth():
    sphere = globe(2.0)
    shell = replace(sphere, ticks=(*sphere.ticks[:2], np.array([0, 500.0])), units=("", "", "m"))
    assert vertex_measures(shell).sum() == pytest.approx(2 * np.pi * RADIUS**2, rel=1e-3)
    meridian = replace(shell, ticks=(np.zeros(1), *shell.ticks[1:]), periodic=(False,) * 3)
    assert vertex_measures(meridian).sum() == pytest.approx(np.pi * RADIUS / 2)
    assert size_meaning(replace(shell, units=("", "", "hPa"))) == "area on the globe in km², times the z extent in hPa"


@pytest.mark.parametrize(
    ("units", "unit", "total"), [("kg m-3", "kg", 38.4e9), ("degC", "degC km3", 38.4), ("", "", 38.4)]
)
def test_an_integral_is_converted(units, unit, total):
    table = measure_regions(OCEAN, np.zeros(OCEAN.size, int), np.zeros(1, int), np.ones(OCEAN.size), units)
    assert (integral_unit(OCEAN, units)[0], table["integral"][0]) == (unit, pytest.approx(total))
