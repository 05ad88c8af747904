"""Results agree with each other and with their names: regions, persistence and rotation."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, globe, on_sphere, places
from scipy import ndimage

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid

TRIANGLES = [[0, 1, 1], [1, 1, 1], [1, 1, 0]]
SQUARE = Grid.regular((8, 8), origin=(-3.3, -3.6, 0))
CUBE = Grid.regular((6, 6, 6), origin=(-2.3, -2.6, -2.45))


def rough(shape, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 0.8)


@pytest.mark.parametrize("background", [None, 0.1])
@pytest.mark.parametrize("by", ["peak", "basin", "peak-branch", "basin-branch"])
def test_a_region_is_one_piece_around_its_extremum(by, background):
    values = rough((40, 50))
    field = tp.PersistenceSimplification(tp.LoadScalarField(values), epsilon=0.3)
    regions = tp.ComputeFeatureRegions(field, by=by, background=background).compute()
    labels = regions.labels.reshape(values.shape)
    assert {ndimage.label(labels == region, TRIANGLES)[1] for region in range(regions.count)} == {1}
    assert regions.labels[regions.table()["vertex"]].tolist() == list(range(regions.count))
    inside = np.ones_like(values, bool) if background is None else (values > background) == by.startswith("peak")
    assert (labels[~inside] == -1).all()
    left, pieces = ndimage.label(inside & (labels < 0), TRIANGLES)
    assert (f"{pieces} separate piece" in " ".join(regions.findings())) == bool(pieces)
    if "branch" not in by:
        assert not (ndimage.binary_dilation(left, TRIANGLES) & (labels >= 0)).any()


def test_morse_smale_regions_in_several_pieces_are_counted():
    found = tp.ComputeMorseSmaleSegmentation(tp.LoadScalarField(rough((40, 50)))).compute()
    labels = found.labels.reshape(40, 50)
    parted = sum(ndimage.label(labels == region, TRIANGLES)[1] > 1 for region in range(found.count))
    assert f"{parted} regions lie in several pieces" in " ".join(found.findings())


@pytest.mark.parametrize("shape", [(30, 30), (10, 11, 12)])
def test_persistence_after_simplifying_is_the_diagrams(shape):
    field = tp.PersistenceSimplification(tp.LoadScalarField(rough(shape)), epsilon=0.2)
    pairs = tp.ComputePersistenceDiagram(field, dimensions=list(range(len(shape)))).to_pandas()
    longest = pairs.melt("persistence", ["birth_vertex", "death_vertex"]).groupby("value").persistence.max()
    points = tp.ComputeCriticalPoints(field, kinds=["minima", "saddles", "maxima"], pair_saddles=True).to_pandas()
    assert points.persistence.fillna(0).tolist() == longest.reindex(points.vertex, fill_value=0).tolist()
    regions = tp.ComputeFeatureRegions(field, by="peak").to_pandas()
    assert regions.persistence.tolist() == longest[regions.vertex].tolist()


def linear(grid, jacobian, units="", **params):
    flow = Given(grid, places(grid) @ grid.frame.T @ np.transpose(jacobian), units=units)
    return tp.ComputeVectorCriticalPoints(flow, **params).compute()


@pytest.mark.parametrize(
    ("jacobian", "sense", "eigenvalues"),
    [
        ([[1, -2], [2, 1]], 1, [1 + 2j, 1 - 2j]),
        ([[0, 4], [-1, 0]], -1, [2j, -2j]),
        ([[-1, 5], [0, 3]], 0, [3, -1]),
        ([[1, -2, 0], [2, 1, 0], [0, 0, 3]], 1, [3, 1 + 2j, 1 - 2j]),
        ([[1, 2, 0], [-2, 1, 0], [0, 0, -2]], -1, [1 + 2j, 1 - 2j, -2]),
        ([[1, 0, -2], [0, 3, 0], [2, 0, 1]], 1, [3, 1 + 2j, 1 - 2j]),
        ([[3, 0, 0], [0, 1, 2], [0, -2, 1]], -1, [3, 1 + 2j, 1 - 2j]),
    ],
)
def test_a_linear_flow_has_its_sense_and_eigenvalues(jacobian, sense, eigenvalues):
    points = linear(SQUARE if len(jacobian) == 2 else CUBE, jacobian)
    table, arrays, ranks = points.table(), points.shape().point_arrays, range(1, len(jacobian) + 1)
    assert table["sense"].tolist() == arrays["Sense"].tolist() == [sense]
    for found in (
        [table[f"eigenvalue{n}_real"][0] + 1j * table[f"eigenvalue{n}_imag"][0] for n in ranks],
        [arrays[f"Eigenvalue{n}Real"][0] + 1j * arrays[f"Eigenvalue{n}Imag"][0] for n in ranks],
    ):
        assert found == pytest.approx(eigenvalues)


def test_eigenvalues_are_per_second_on_a_grid_in_kilometres():
    points = linear(replace(SQUARE, units=("km", "km", "")), [[0, -1], [1, 0]], "m/s")
    assert points.imaginary[0] == pytest.approx([1e-3, -1e-3])


def test_rotation_is_named_as_drawn_where_depth_points_down():
    section = replace(Grid.regular((8, 1, 8), origin=(-3.3, 0, -3.6)), downward=True)
    assert linear(section, [[0, -1], [1, 0]]).sense.tolist() == [-1]
    assert linear(replace(CUBE, downward=True), [[1, -2, 0], [2, 1, 0], [0, 0, 3]]).sense.tolist() == [1]
    turning = Given(section, np.tile([[0.0, -1], [1, 0]], (section.size, 1, 1)))
    assert tp.ComputeEigenvaluePartition(turning).compute().findings() == ["100.0% clockwise rotation"]


@pytest.mark.parametrize("axis", [(0, 0, 1), (0.48, 0.64, 0.6)])
def test_a_turning_globe_is_counterclockwise_at_its_northern_end(axis):
    grid = globe(step=2.0)
    up, east, north = on_sphere(grid)
    wind = 10 * np.cross(axis, up)
    flow = Given(grid, np.column_stack([(wind * east).sum(1), (wind * north).sum(1)]), units="m/s")
    points = tp.ComputeVectorCriticalPoints(flow).compute()
    assert sorted(zip(np.sign(points.positions[:, 1]), points.sense, strict=True)) == [(-1, -1), (1, 1)]
    assert points.imaginary[:, 0] == pytest.approx(10 / EARTH_RADIUS, rel=0.03)


def test_centers_alone_count_the_spirals_left_out():
    assert "1 spiral left out" in " ".join(linear(SQUARE, [[1, -2], [2, 1]], kinds=["center"]).findings())
    assert "left out" not in " ".join(linear(SQUARE, [[1, 0], [0, -1]], kinds=["center"]).findings())
