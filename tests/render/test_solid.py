from dataclasses import replace

import numpy as np
import pytest
from render.staging import (
    BLOCK,
    GREEN,
    MAGENTA,
    Shot,
    balls,
    blob,
    centre_of,
    heatmap,
    is_magenta,
    places,
    scene_of,
    volume,
)

from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.data.scene import Camera, ColorScale, Layer, LevelSets, Lines, Regions, Volume

MIDDLE = (9.5, 8.5, 7.5)
CONSTANT = np.full(BLOCK.size, 3.0)


def is_coloured(pixels):
    return np.ptp(pixels, axis=-1) > 25


def test_the_box_is_right_handed_with_z_up():
    shot = Shot(scene_of(BLOCK))
    origin, x, y, z = (shot.project(point) for point in [(0, 0, 0), *np.eye(3)])
    assert x[0] > origin[0] and y[0] > origin[0] and z[0] == pytest.approx(origin[0])
    assert z[1] < origin[1] and y[1] < origin[1] < x[1]


def test_a_camera_sees_what_it_is_aimed_at():
    camera = Camera(position=(50, 8, 7), focal_point=(0, 8, 7), up=(0, 0, 1), zoom=10)
    shot = Shot(scene_of(BLOCK, balls((3, 13, 9), 0.7), camera=camera))
    plot = shot.rect
    expected = np.array(plot.middle) + np.array([5, -2]) * plot.height / 20
    assert centre_of(is_magenta(shot.pixels)) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    "grid",
    [
        BLOCK,
        Grid.regular((20, 18, 16), (-1e-20, 1e-20, 1e-20), basis=[(0.8, 0.6, 0), (-0.4, 0.9, 0), (0, 0.2, 1)]),
        replace(BLOCK, ticks=(np.geomspace(5, 25, 20), *BLOCK.ticks[1:])),
    ],
)
def test_a_blob_and_the_ball_at_its_peak_coincide(grid):
    peak = grid.locate(np.array([(13, 6, 9)]))[0]
    shot = Shot(
        scene_of(grid, volume(grid, 1e-20 * blob(grid, peak, grid.diagonal / 14)), balls(peak, grid.diagonal / 70))
    )
    room = np.zeros(shot.pixels.shape[:2], bool)
    room[shot.room.slices] = True
    assert centre_of(is_magenta(shot.pixels)) == pytest.approx(shot.project(peak), abs=1.5)
    assert centre_of(is_coloured(shot.pixels) & room) == pytest.approx(shot.project(peak), abs=4)


def test_a_constant_volume_shows_and_so_does_a_ball_deep_in_it():
    shot = Shot(scene_of(BLOCK, volume(BLOCK, CONSTANT), balls(MIDDLE, 0.6)))
    assert shot.at((4, 4, 4)) == pytest.approx((33, 145, 140), rel=0.15)
    assert is_magenta(shot.at(MIDDLE))


def test_a_ball_inside_is_dimmer_than_one_in_front():
    shot = Shot(scene_of(BLOCK, volume(BLOCK, CONSTANT), balls([MIDDLE, (3, 0, 3)], 0.6)))
    assert shot.at(MIDDLE)[0] < shot.at((3, 0, 3))[0] - 30


def test_a_volume_of_two_values_shows_the_surface_between_them():
    values = (blob(BLOCK, MIDDLE, 3) > 0.5).astype(float)
    assert is_coloured(Shot(scene_of(BLOCK, volume(BLOCK, values))).at(MIDDLE))


def test_a_hole_has_no_false_skin():
    values = np.where(blob(BLOCK, MIDDLE, 4) > 0.5, np.nan, 9.0)
    beyond_window = Volume(BLOCK, values, ColorScale("viridis", 1, 3, "f"), ((1, 0), (2, 1), (3, 0)))
    assert not is_coloured(Shot(scene_of(BLOCK, beyond_window)).plot).any()


def test_regions_show_their_colours_and_the_balls_inside():
    labels = (places(BLOCK)[:, 0] > 9.5).astype(int)
    shot = Shot(scene_of(BLOCK, Regions(BLOCK, labels, np.array([GREEN, (0, 0, 1)])), balls(MIDDLE, 0.6)))
    assert (shot.at((4, 0, 4)).argmax(), shot.at((19, 14, 4)).argmax()) == (1, 2)
    assert is_magenta(shot.at(MIDDLE))


def test_a_surface_lets_what_is_behind_it_through():
    corners = np.array([(0, 3, 0), (19, 3, 0), (19, 3, 15), (0, 3, 15)], float)
    wall = LevelSets(corners, np.array([(0, 1, 2), (0, 2, 3)]), np.zeros(4), ColorScale("winter", 0, 1, "f"))
    tube = Lines(np.array([(9.5, 8.5, 4), (9.5, 8.5, 9)]), np.array([(0, 1)]), np.array([MAGENTA]), 0.5)
    shot = Shot(scene_of(BLOCK, wall, tube))
    assert shot.at((3, 3, 3)).argmax() == 2 and is_coloured(shot.at((3, 3, 3)))
    assert is_magenta(shot.at(MIDDLE))


def test_a_flat_grid_among_solid_ones_lies_in_its_plane():
    sheet = Grid.regular((20, 18), origin=(0, 0, 5))
    layers = (Layer(BLOCK, ()), Layer(sheet, (heatmap(sheet, places(sheet)[:, 0]),)))
    assert Shot(Scene((Panel(layers),))).at((4.75, 4, 5)) == pytest.approx([64] * 3, abs=4)


def test_a_hundred_thousand_balls_and_tubes():
    points = np.random.default_rng(0).random((100_000, 3)) * 15
    segments = np.arange(200_000).reshape(2, -1).T
    tubes = Lines(np.vstack([points, points + 0.2]), segments, np.tile(MAGENTA, (100_000, 1)), 0.03)
    assert is_magenta(Shot(scene_of(BLOCK, balls(points, 0.1), tubes)).plot).mean() > 0.3
