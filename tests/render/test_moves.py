from dataclasses import replace

import numpy as np
import pytest
from render.staging import BLOCK, SHEET, SIZE, balls, centre_of, heatmap, is_magenta, places, scene_of

from topopilot.data.scene import DiagonalChart, Dots, Layer, Pane, Scene
from topopilot.render.moves import Move
from topopilot.render.stage import Stage
from topopilot.render.theme import LIGHT

MIDDLE = (300, 230)


def staged(scene, theme=LIGHT):
    stage = Stage(theme)
    stage.show(scene)
    return stage


def ball_at(stage):
    return centre_of(is_magenta(stage.frame(SIZE)))


@pytest.mark.parametrize(("grid", "place"), [(SHEET, (1, 4, 0)), (BLOCK, (6, 9, 7))])
def test_the_data_follows_a_pan_and_stays_under_a_zoom(grid, place):
    stage = staged(scene_of(grid, balls([place], 0.3)))
    before = ball_at(stage)
    stage.move(Move("pan", MIDDLE, (25, -15)), SIZE)
    assert ball_at(stage) - before == pytest.approx([25, -15], abs=0.6)
    area, fixed = is_magenta(stage.frame(SIZE)).sum(), ball_at(stage)
    stage.move(Move("zoom", tuple(fixed), factor=2), SIZE)
    assert ball_at(stage) == pytest.approx(fixed, abs=0.8)
    assert is_magenta(stage.frame(SIZE)).sum() == pytest.approx(4 * area, rel=0.3)
    assert stage.move(Move("home"), SIZE) == {0: None}
    assert ball_at(stage) == pytest.approx(before)


def test_a_flat_pane_never_turns():
    stage = staged(scene_of(SHEET, balls([(1, 4, 0)], 0.3)))
    for move in (Move("turn", MIDDLE, (40, 30)), Move("x")):
        (camera,) = stage.move(move, SIZE).values()
        assert np.subtract(camera.position, camera.focal_point)[:2] == pytest.approx(0)


def test_the_near_side_of_a_solid_follows_a_drag():
    stage = staged(scene_of(BLOCK, balls([(9.5, 0, 7.5)], 0.6)))
    stage.move(Move("y"), SIZE)
    before = ball_at(stage)
    assert before == pytest.approx(stage.layout(SIZE).panes[0].plot.middle, abs=1)
    stage.move(Move("turn", MIDDLE, (30, 20)), SIZE)
    assert (ball_at(stage) - before > 10).all()


@pytest.mark.parametrize("linked", [True, False])
def test_linked_panes_move_together(linked):
    solid, flat = scene_of(BLOCK, balls([(1, 1, 1)], 1)).panes, scene_of(SHEET, balls([(1, 4, 0)], 0.3)).panes
    stage, size = staged(Scene((*solid, *solid, *flat))), (1200, 400)
    changed = stage.move(Move("turn", stage.layout(size).panes[1].plot.middle, (30, 0)), size, linked)
    assert sorted(changed) == ([0, 1] if linked else [1])
    assert (stage.cameras[0] == stage.cameras[1]) is linked


def test_a_click_picks_the_ball_in_front():
    pair = replace(balls([(9, 8, 2), (9, 8, 12), (2, 2, 2)], 0.5), facts={"kind": np.array(["low", "high", "aside"])})
    stage = staged(scene_of(BLOCK, pair))
    stage.move(Move("z"), SIZE)
    pixel = stage.locate(0, (9, 8, 2), SIZE)
    assert is_magenta(stage.frame(SIZE)[int(pixel[1]), int(pixel[0])])
    assert stage.pick(pixel, SIZE)[1].facts == {"kind": "high"}
    assert stage.pick((pixel[0] + 60, pixel[1]), SIZE) is None


def test_a_click_picks_the_dot_of_a_chart():
    dots = Dots(np.array([0.1, 0.5]), np.array([0.3, 0.9]), (1, 0, 1), "pairs", {"number": np.array([7, 8])})
    stage = staged(Scene((Pane((Layer(None, (DiagonalChart((dots,), "birth", "death", 0, 1),)),)),)))
    pixel = stage.locate(0, (0.5, 0.9), SIZE)
    assert is_magenta(stage.frame(SIZE)[int(pixel[1]), int(pixel[0])])
    assert stage.pick(pixel, SIZE)[1].facts == {"number": 8}


def test_without_axes_and_keys_only_the_data_is_drawn():
    stage = staged(scene_of(SHEET, heatmap(SHEET, places(SHEET)[:, 0])), replace(LIGHT, axes=False, keys=False))
    pixels = stage.frame(SIZE)
    pixels[stage.layout(SIZE).panes[0].plot.slices] = 255
    assert (pixels == 255).all()
