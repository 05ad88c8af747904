from dataclasses import replace

import numpy as np
import pytest
from render.staging import GREEN, MAGENTA, SHEET, Shot, balls, centre_of, heatmap, is_magenta, places, rect_of, scene_of

from topopilot.data.colors import color_table
from topopilot.data.grid import Grid
from topopilot.data.scene import Arrows, Camera, ColorScale, Heatmap, LevelSets, Lines, Regions

X, Y, _ = places(SHEET).T
RISING, SINGLE = np.arange(9.0), np.zeros(1)
PINK = ColorScale("spring", 0, 1, "f")


@pytest.mark.parametrize(
    ("grid", "across", "up"),
    [
        (SHEET, 0, 1),
        (Grid.regular((9, 1, 7)), 0, 2),
        (Grid.regular((1, 9, 7), origin=(5, 0, 0)), 1, 2),
        (Grid.regular((9, 7), (-1, -2)), 0, 1),
        (Grid.regular((9, 7), basis=[(0, 1, 0), (1, 0, 0), (0, 0, 1)]), 0, 1),
        (Grid((RISING**2, -(RISING**1.5) * 2, SINGLE), np.zeros(3), np.eye(3)), 0, 1),
        (Grid.regular((9, 7), (1e-20, 1e-20)), 0, 1),
        (Grid.regular((9, 7), (1e20, 1e20)), 0, 1),
        (Grid.regular((9, 7), origin=(1e11, -1e11, 1e11)), 0, 1),
    ],
)
def test_a_plane_is_seen_unmirrored_and_fills_its_frame(grid, across, up):
    low, high = grid.bounds
    shares = (places(grid) - low) / np.where(high > low, high - low, 1)
    spot = low + (high - low) * np.array([0.8 if axis == across else 0.3 for axis in range(3)])
    ramp = heatmap(grid, 1e-20 * (shares[:, across] + 3 * shares[:, up]))
    shot = Shot(scene_of(grid, ramp, balls(spot, grid.diagonal / 50), axes=False))
    for x, y in [(0.002, 0.002), (0.998, 0.002), (0.002, 0.998), (0.998, 0.998), (0.4, 0.6)]:
        assert shot.at_share(x, y) == pytest.approx([255 * (x + 3 * y) / 4] * 3, abs=3)
    height, width, _ = shot.plot.shape
    assert centre_of(is_magenta(shot.plot)) == pytest.approx((0.8 * width, 0.7 * height), abs=1)


def test_a_skewed_grid_leaves_the_corners_blank():
    grid = Grid.regular((9, 9), basis=[(1, 0, 0), (1, 1, 0), (0, 0, 1)])
    shot = Shot(scene_of(grid, heatmap(grid, places(grid)[:, 0])))
    assert shot.at_share(0.1, 0.9).min() == shot.at_share(0.9, 0.1).min() == 255
    assert shot.at_share(0.3, 0.2) == pytest.approx([0.3 * 255] * 3, abs=3)


def test_a_tilted_plane_is_seen_face_on():
    grid = Grid.regular((9, 9), basis=[(0.6, 0, 0.8), (0, 1, 0), (-0.8, 0, 0.6)])
    shot = Shot(scene_of(grid, heatmap(grid, places(grid)[:, 2]), balls((3.6, 2, 4.8), 0.3)))
    assert shot.plot.shape[0] == pytest.approx(shot.plot.shape[1], abs=1)
    assert shot.at_share(0.25, 0.9) == pytest.approx([64] * 3, abs=3)
    assert is_magenta(shot.at_share(0.75, 0.25))


@pytest.mark.parametrize("shape", [(5000, 3), (40, 1)])
def test_a_sliver_is_widened_until_it_shows(shape):
    grid = Grid.regular(shape)
    shot = Shot(scene_of(grid, heatmap(grid, places(grid)[:, 0])))
    assert len(shot.plot) > 20
    assert shot.at_share(0.5, 0.5) == pytest.approx([128] * 3, abs=3)


def test_values_are_interpolated_before_they_are_coloured():
    grid = Grid.regular((2, 2))
    shot = Shot(scene_of(grid, heatmap(grid, np.array([0.0, 1, 0, 1]), "bwr")))
    assert shot.at_share(0.5, 0.5).min() > 245


def test_a_missing_point_is_neutral_and_spares_its_neighbours():
    values = np.where((X == 2) & (Y == 4.5), np.nan, 0.0)
    shot = Shot(scene_of(SHEET, Heatmap(SHEET, values, PINK)))
    assert np.ptp(shot.at((2.1, 4.4, 0))) == 0
    assert tuple(shot.at((2.35, 4.5, 0))) == (255, 0, 255)


def test_a_texture_shades_without_turning():
    texture = np.full((30, 50), 0.5)
    texture[:15, 25:] = 0
    shot = Shot(scene_of(SHEET, Heatmap(SHEET, 0 * X, PINK, texture)))
    assert shot.at_share(0.75, 0.25)[0] < 128
    assert shot.at_share(0.25, 0.25)[0] == shot.at_share(0.75, 0.75)[0] == 255


def test_regions_are_crisp_with_a_thin_border():
    labels = np.select([X < 0, X < 4], [0, 1], -1)
    shot = Shot(scene_of(SHEET, Regions(SHEET, labels, np.array([MAGENTA, GREEN])), axes=False))
    row = shot.plot[len(shot.plot) // 2]
    assert [tuple(shot.at_share(x, 0.5)) for x in (0.1, 0.5, 0.9)] == [(255, 0, 255), (0, 255, 0), (255, 255, 255)]
    assert 2 <= np.count_nonzero(~np.isin(row, (0, 255)).all(axis=1)) <= 6


def test_countless_regions_have_no_borders():
    grid = Grid.regular((300, 200))
    shot = Shot(scene_of(grid, Regions(grid, np.arange(grid.size), np.tile(GREEN, (grid.size, 1))), axes=False))
    assert (shot.plot[1:-1, 1:-1] == (0, 255, 0)).all()


ENDS, SEGMENT = np.array([(-1.0, 3, 0), (5, 6, 0)]), np.array([(0, 1)])


@pytest.mark.parametrize(
    "shape",
    [
        balls((2, 4.5, 0), 0.2, marked=np.array([True])),
        Lines(ENDS, SEGMENT, np.array([MAGENTA]), 0.1),
        Lines(ENDS, SEGMENT, np.array([MAGENTA])),
        LevelSets(ENDS, SEGMENT, np.zeros(2), PINK),
        Arrows(ENDS[:1], np.diff(ENDS, axis=0), np.zeros(1), PINK),
    ],
)
def test_shapes_lie_over_the_heatmap_whatever_their_order(shape):
    shot = Shot(scene_of(SHEET, shape, heatmap(SHEET, X)), (1200, 700))
    column, row = shot.project((2, 4.5, 0)).astype(int)
    assert is_magenta(shot.pixels[row - 1 : row + 2, column]).any()
    assert not is_magenta(shot.at((-1, 6, 0)))


def test_a_ball_has_its_radius_even_on_the_boundary():
    shot = Shot(scene_of(SHEET, balls((7, 4.5, 0), 0.09)))
    across = np.count_nonzero(is_magenta(shot.pixels).any(axis=0))
    assert across == pytest.approx(0.18 / 10 * shot.plot.shape[1] - 3, abs=1.5)


@pytest.mark.parametrize("marked", [False, True])
def test_a_white_ball_shows_on_white(marked):
    shot = Shot(scene_of(SHEET, balls((2, 4.5, 0), 0.4, (1, 1, 1), np.array([marked]))))
    assert shot.at((2, 4.5, 0)).min() > 220
    assert shot.plot[len(shot.plot) // 2, 5:-5].min() < 140


@pytest.mark.parametrize("grid", [SHEET, Grid.regular((100, 10))])
def test_the_colour_bar_runs_from_low_to_high(grid):
    field = heatmap(grid, places(grid)[:, 0], "viridis")
    shot = Shot(scene_of(grid, field, replace(field)))
    _, bar = shot.page.plots[0].ax.figure.axes
    bar = shot.pixels[rect_of(bar.bbox, shot.size).grown(-2).slices]
    assert bar[-1, 0] == pytest.approx(255 * color_table("viridis")[0], abs=8)
    assert bar[0, -1] == pytest.approx(255 * color_table("viridis")[-1], abs=8)


def test_a_camera_pans_and_zooms():
    camera = Camera(position=(4.5, 4.5, 9), focal_point=(4.5, 4.5, 0), up=(0, 1, 0), zoom=1.25)
    shot = Shot(scene_of(SHEET, heatmap(SHEET, X), axes=False, camera=camera))
    assert [shot.at_share(x, 0.5)[0] for x in (0.002, 0.998)] == pytest.approx([128, 255], abs=3)
