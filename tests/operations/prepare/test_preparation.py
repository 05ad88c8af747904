from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, places
from scipy.ndimage import gaussian_filter

import topopilot as tp
from topopilot.data.atoms import Atoms
from topopilot.data.grid import Grid
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.workflow.types import DataType

BLOCK = Grid.regular((8, 7, 6), (0.1, -2, 3), (1, 20, -6))
SKEWED = Grid.regular((12, 12, 5), basis=[(1, 0, 0), (-0.5, 0.75**0.5, 0), (0, 0, 1)])
SLOPE = np.array([1, 0.3, -0.2])


def linear(grid):
    return Given(grid, places(grid) @ SLOPE)


def computed(node):
    """Its result, which must be on the domain that its type promised."""
    field = node.compute()
    np.testing.assert_array_equal(places(field.grid), places(node.type.grid))
    return field


def noise(grid, seed=0):
    return np.random.default_rng(seed).standard_normal(grid.size)


@pytest.mark.parametrize("grid", [BLOCK, as_curvilinear(BLOCK), as_mesh(BLOCK)], ids=["grid", "curvilinear", "mesh"])
def test_a_crop_keeps_the_coordinates_and_both_ends_of_its_range(grid):
    field = computed(tp.Crop(linear(grid), x=(1.2, 1.6), y=(17, 12)))
    np.testing.assert_allclose(field.grid.bounds, [(1.2, 12, -6), (1.6, 16, 9)])
    np.testing.assert_allclose(field.values, places(field.grid) @ SLOPE)
    assert field.grid.size == 5 * 3 * 6


def test_a_crop_of_a_skewed_grid_holds_just_the_samples_in_the_box():
    field = computed(tp.Crop(linear(SKEWED), x=(0, 3)))
    x = places(SKEWED)[:, 0]
    np.testing.assert_allclose(field.values[~np.isnan(field.values)], (places(SKEWED) @ SLOPE)[(x >= 0) & (x <= 3)])


@pytest.mark.parametrize(
    ("west", "wanted", "kept"),
    [
        (0, (-30, 40), (-30, 40)),
        (0, (-100, -80), (260, 280)),
        (-180, (170, -170), (170, 190)),
        (-180, (120, -70), (120, 290)),
    ],
)
def test_longitudes_may_be_in_either_convention_and_cross_the_seam(west, wanted, kept):
    grid = globe(west=west)
    field = computed(tp.Crop(Given(grid, places(grid)[:, 0] % 360), x=wanted))
    np.testing.assert_array_equal(field.grid.ticks[0], np.arange(kept[0], kept[1] + 1, 5))
    np.testing.assert_array_equal(field.values, places(field.grid)[:, 0] % 360)
    assert field.grid.geographic and not any(field.grid.periodic)
    assert tp.Crop(linear(grid), y=(-30, 30)).type.grid.periodic[0]


def test_a_part_of_a_simplified_field_keeps_its_order():
    clean = tp.PersistenceSimplification(Given(BLOCK, noise(BLOCK)), epsilon=0.5)
    whole, part = (
        tp.ComputeCriticalPoints(field, kinds=["minima", "maxima"], boundary=False).compute().positions.tolist()
        for field in (clean, tp.Crop(clean, z=(-6, 6)))
    )
    assert part == [place for place in whole if place[2] < 6]


def test_a_subsample_keeps_values_places_and_periods():
    grid = replace(SKEWED, periodic=(True, True, False))
    field = computed(tp.Subsample(linear(grid), stride=3))
    np.testing.assert_allclose(field.values, places(field.grid) @ SLOPE)
    np.testing.assert_allclose(field.grid.periods, grid.periods)
    assert field.grid.shape == (4, 4, 2)


@pytest.mark.parametrize("grid", [BLOCK, as_curvilinear(BLOCK), as_mesh(BLOCK)], ids=["grid", "curvilinear", "mesh"])
@pytest.mark.parametrize(("axis", "position"), [("x", 1.3), ("y", 13.5), ("z", -6), ("z", 9)])
def test_a_slice_is_a_flat_field_with_the_components_in_its_plane(grid, axis, position):
    kept = [other for other in range(3) if other != "xyz".index(axis)]
    matrix = np.arange(9.0).reshape(3, 3)
    scalars = computed(tp.Slice(linear(grid), axis=axis, position=position))
    at = places(scalars.grid)
    assert scalars.grid.dimension == 2
    np.testing.assert_allclose(at[:, "xyz".index(axis)], position)
    np.testing.assert_allclose(np.ptp(at, axis=0)[kept], np.ptp(grid.bounds, axis=0)[kept])
    np.testing.assert_allclose(scalars.values, at @ SLOPE)
    vectors = tp.Slice(Given(grid, places(grid)), axis=axis, position=position).compute()
    np.testing.assert_allclose(vectors.values, at[:, kept], atol=1e-12)
    tensors = tp.Slice(Given(grid, np.tile(matrix, (grid.size, 1, 1))), axis=axis, position=position).compute()
    np.testing.assert_allclose(tensors.values[5], matrix[np.ix_(kept, kept)])


def test_a_slice_goes_by_the_files_axes_when_the_grids_are_permuted():
    grid = Grid.regular((4, 5, 6), basis=[(0, 0, -1), (1, 0, 0), (0, 1, 0)])
    assert places(tp.Slice(linear(grid), axis="z", index=2).type.grid)[:, 2].tolist() == [-2] * 30


def test_tensor_topology_says_that_slicing_helps():
    solid, flat = (Given(grid, np.ones((grid.size, 3, 3))) for grid in (BLOCK, Grid.regular((4, 4))))
    for field in (solid, flat):
        with pytest.raises(Impossible, match="Slicing helps"):
            tp.ComputeDegeneratePoints(field).compute()
        assert not len(tp.ComputeDegeneratePoints(tp.Slice(field, axis="z", index=0)).compute())
    assert tp.Slice.output_type([DataType(solid.type.data, BLOCK)], {}).grid.dimension == 2


def test_picked_steps_are_those_of_the_input():
    series = Given(BLOCK, *(np.full(BLOCK.size, float(step)) for step in range(7)))
    some = tp.PickSteps(series, first=1, last=-1, stride=2)
    assert [field.values[0] for field in tp.Smooth(some, sigma=1).compute()] == [1, 3, 5]
    one = tp.PickSteps(some, first=2, last=2)
    assert (one.type.steps, one.compute().values[0]) == (None, 5)


@pytest.mark.parametrize("periodic", [False, True])
def test_smoothing_is_scipys_with_missing_points_left_out(periodic):
    grid = replace(Grid.regular((14, 12, 9), (1, -0.5, 2)), periodic=(periodic,) * 3)
    values = noise(grid)
    values[::17] = np.nan
    block, mode = values.reshape(grid.shape[::-1]), "wrap" if periodic else "constant"
    for sigmas, params in (((1, 4, 2), {"sigma": 2}), (1.5, {"sigma": 1.5, "in_cells": True})):
        sums, weights = (
            gaussian_filter(part, sigmas, mode=mode) for part in (np.nan_to_num(block), 1.0 - np.isnan(block))
        )
        smooth = tp.Smooth(Given(grid, values), **params).compute().values
        np.testing.assert_allclose(smooth, (sums / weights + 0 * block).ravel(), atol=1e-12)


@pytest.mark.parametrize("copy", [lambda grid: grid, as_curvilinear, as_mesh], ids=["grid", "curvilinear", "mesh"])
def test_smoothing_is_round_on_skewed_cells_and_leaves_a_plateau_flat(copy):
    grid = Grid.regular((41, 41), basis=SKEWED.basis)
    squares = ((places(grid) - places(grid).mean(axis=0)) ** 2).sum(axis=1)
    smooth = tp.Smooth(Given(copy(grid), np.exp(-squares / 8)), sigma=2).compute().values
    np.testing.assert_allclose(smooth, np.exp(-squares / 16) / 2, atol=5e-4)
    assert np.ptp(tp.Smooth(Given(copy(grid), np.full(grid.size, 0.1)), sigma=2).compute().values) == 0


def test_a_mask_compares_in_the_precision_of_the_file():
    values = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], np.float32)
    masked = tp.MaskByValue(Given(Grid.regular((3, 2)), values), below=0.2, above=0.5, equal=0.3).compute()
    assert np.isnan(masked.values).tolist() == [True, False, True, False, False, True]
    vectors = tp.MaskByValue(Given(Grid.regular((3, 1)), [(0.0, 0), (3, 4), (0, 1)]), equal=0).compute()
    assert np.isnan(vectors.values).tolist() == [[True] * 2, [False] * 2, [False] * 2]


@pytest.mark.parametrize("grid", [BLOCK, as_mesh(BLOCK), Grid.regular((32, 32, 32))], ids=["grid", "mesh", "large"])
def test_a_filled_gap_restores_a_linear_field(grid):
    at = places(grid)
    inside = ((at > grid.bounds[0] + 1e-9) & (at < grid.bounds[1] - 1e-9)).all(axis=1)
    filled = tp.FillGaps(Given(grid, np.where(inside, np.nan, at @ SLOPE))).compute()
    np.testing.assert_allclose(filled.values, at @ SLOPE, atol=1e-7)


def test_gaps_are_filled_across_a_seam_and_an_empty_step_stays_empty():
    ring = replace(Grid.regular((5, 1)), periodic=(True, False, False))
    steps = tp.FillGaps(Given(ring, [np.nan, 4, 9, 1, np.nan], [np.nan] * 5)).compute()
    np.testing.assert_allclose(steps[0].values, [3, 4, 9, 1, 2])
    assert steps[1].missing_count == 5


def test_a_series_is_normalised_by_one_scale():
    row = Grid.regular((2, 1))
    steps = tp.Normalize(Given(row, [2.0, 4], [6.0, 10], units="K")).compute()
    assert [(step.values.tolist(), step.units) for step in steps] == [([0, 0.25], ""), ([0.5, 1], "")]
    assert tp.Normalize(Given(row, [(3.0, 4), (0, -1)])).compute().values.tolist() == [[0.6, 0.8], [0, -0.2]]


def test_atoms_come_through_every_step():
    atoms = Atoms(BLOCK, np.array([[1.2, 14, 0]]), np.array([6]))
    field = tp.Normalize(tp.FillGaps(tp.MaskByValue(Given(BLOCK, noise(BLOCK), atoms=atoms), above=1)))
    field = tp.Slice(tp.Subsample(tp.Crop(tp.Smooth(field, sigma=1), x=(1, 1.5)), stride=2), axis="z", index=1)
    assert tp.ComputeMagnitude(tp.ComputeGradient(field)).compute().atoms.numbers.tolist() == [6]


@pytest.mark.parametrize(
    ("operation", "grid", "params", "message"),
    [
        ("Crop", BLOCK, {}, "at least one of x, y, z"),
        ("Crop", BLOCK, {"y": (30, 40)}, "y runs from 8 to 20"),
        ("Crop", BLOCK, {"z": (-1, 1)}, "no whole cell"),
        ("Subsample", BLOCK, {"stride": 6}, "one sample across"),
        ("Subsample", globe(), {"stride": 5}, "period of 72"),
        ("Subsample", as_mesh(BLOCK), {"stride": 2}, "can be cropped"),
        ("Slice", BLOCK, {"axis": "z"}, "either position or index"),
        ("Slice", BLOCK, {"axis": "z", "index": 6}, "0 to 5"),
        ("Slice", BLOCK, {"axis": "z", "position": 10}, "z runs from -6 to 9"),
        ("Slice", SKEWED, {"axis": "x", "position": 1}, "give an index"),
        ("Slice", as_mesh(BLOCK), {"axis": "x", "index": 1}, "give a position"),
        ("Slice", globe(), {"axis": "x", "index": 1}, "only a line"),
        ("MaskByValue", BLOCK, {"below": 2, "above": 1}, "every value"),
        ("PickSteps", BLOCK, {"first": 0, "last": 0}, "time-varying"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_computed(operation, grid, params, message):
    with pytest.raises(BadInput, match=message):
        getattr(tp, operation)(linear(grid), **params)


@pytest.mark.parametrize(("first", "last", "fault"), [(2, 2, "first"), (0, 2, "last"), (1, 0, "last")])
def test_steps_outside_the_series_are_refused(first, last, fault):
    with pytest.raises(BadParameter) as refusal:
        tp.PickSteps(Given(BLOCK, noise(BLOCK), noise(BLOCK)), first=first, last=last)
    assert refusal.value.parameter == fault
