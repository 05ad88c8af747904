"""Vectors and tensors on curvilinear maps that go all round, against closed forms on the sphere."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, on_sphere

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.errors import Impossible
from topopilot.topology.sphere import unit_vectors

RATE = 1e-5


def world(tilt, top=80.0, way=1):
    """A band around an axis that leans by `tilt` degrees. Over 10 puts both poles inside it."""
    lon, lat = np.meshgrid(way * np.arange(73.3, 433, 2), np.linspace(-top, top, 82))
    x, y, z = unit_vectors(np.column_stack([lon.ravel(), lat.ravel()])).T
    leaning = (x + 1j * z) * np.exp(1j * np.radians(tilt))
    points = np.degrees([np.arctan2(y, leaning.real), np.arcsin(leaning.imag), 0 * y]).T
    return replace(Grid.curvilinear(lon.shape[::-1], points), geographic=True, periodic=(True, False, False))


def flow(grid, matrix):
    """The part along the sphere of a flow that is linear in space."""
    up, east, north = on_sphere(grid)
    vectors = RATE * EARTH_RADIUS * up @ np.transpose(matrix)
    return Given(grid, np.column_stack([(vectors * east).sum(axis=1), (vectors * north).sum(axis=1)]), units="m/s")


def about(axis):
    return np.cross(np.eye(3), axis)


MAPS = {"upright": world(0), "westward": world(5, way=-1), "with poles": world(40)}
each_map = pytest.mark.parametrize("grid", MAPS.values(), ids=MAPS)


@each_map
def test_a_rigid_rotation_has_its_vorticity_and_no_divergence(grid):
    axis = np.array([0.48, 0.64, 0.6])
    spinning, inner = flow(grid, about(axis)), slice(grid.shape[0], -grid.shape[0])
    vorticity = tp.ComputeVorticity(spinning).compute().values
    assert np.allclose(vorticity[inner], 2 * RATE * (on_sphere(grid)[0] @ axis)[inner], atol=2e-3 * RATE, rtol=0)
    assert np.abs(tp.ComputeDivergence(spinning).compute().values[inner]).max() < 2e-3 * RATE


@each_map
def test_a_saddle_on_the_date_line_is_a_saddle(grid):
    """The flow rests on the matrix's axes, where its eigenvalues are the differences of the matrix's."""
    table = tp.ComputeVectorCriticalPoints(flow(grid, np.diag([2.0, 1, 4]))).to_pandas()
    found = unit_vectors(table[["x", "y"]].to_numpy())
    axes = np.abs(found).argmax(axis=1)
    assert sorted(axes) == [0, 0, 1, 1, 2, 2][: 6 if grid is MAPS["with poles"] else 4]
    assert np.allclose(np.abs(found), np.eye(3)[axes], atol=2e-3)
    assert table.x.abs().max() < 180.1
    assert table.kind.tolist() == np.array(["saddle", "source", "sink"])[axes].tolist()
    rates = RATE * np.array([(2, -1), (3, 1), (-2, -3)])[axes]
    assert np.allclose(table[["eigenvalue1_real", "eigenvalue2_real"]], rates, atol=0.1 * RATE, rtol=0)


def test_a_flow_over_a_pole_has_no_zero_there():
    table = tp.ComputeVectorCriticalPoints(flow(MAPS["with poles"], about((0, 1, 0)))).to_pandas().sort_values("x")
    assert np.allclose(table[["x", "y"]], [(-90, 0), (90, 0)], atol=0.05)
    assert table.sense.tolist() == [-1, 1]


def test_a_row_at_a_pole_gives_no_zero():
    grid = world(0, top=90)
    assert np.allclose(np.sort(tp.ComputeVectorCriticalPoints(flow(grid, about((0, 1, 0)))).to_pandas().x), (-90, 90))
    assert not len(tp.ComputeVectorCriticalPoints(Given(grid, np.tile((1.0, 0), (grid.size, 1)))).compute())


@each_map
def test_an_ellipsoid_has_four_wedges(grid):
    _, east, north = on_sphere(grid)
    axes = np.stack([east, north], axis=1)
    table = tp.ComputeDegeneratePoints(Given(grid, axes @ np.diag([1.0, 3, 2]) @ axes.transpose(0, 2, 1))).to_pandas()
    assert table.kind.tolist() == ["wedge"] * 4
    assert np.allclose(table.sort_values("x")[["x", "y"]], [(x, 0) for x in (-135, -45, 45, 135)], atol=0.2)


def test_lines_cross_the_date_line_in_a_crop():
    spinning = flow(MAPS["upright"], about((0, 0, 1)))
    with pytest.raises(Impossible, match="Crop it"):
        tp.ComputeStreamlines(spinning)
    line = tp.ComputeStreamlines(tp.Crop(spinning, x=(150, -150), y=(-30, 30)), seeds=[(175, 0)], max_length=20)
    assert np.allclose(line.to_pandas().iloc[[0, -1]][["x", "y"]], [(155, 0), (195, 0)], atol=0.05)
