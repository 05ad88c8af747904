from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from render.staging import BLOCK, SHEET, SIZE, balls, blob, heatmap, is_magenta, places, scene_of, volume

from topopilot.data.grid import Grid
from topopilot.data.scene import Camera, DiagonalChart, Scene
from topopilot.render.picture import draw
from topopilot.render.stage import Stage
from topopilot.render.theme import DARK
from topopilot.render.view3d.renderer import Renderer

CLOUD = volume(BLOCK, blob(BLOCK, (9, 9, 7), 5))
SCENE = scene_of(BLOCK, CLOUD, balls((9, 9, 7), 1))
FROM_ABOVE = Camera((9, 9, 60), (9, 9, 7), (0, 1, 0), 14)


def staged(scene, **options):
    stage = Stage(**options)
    stage.show(scene)
    return stage


def test_a_used_stage_draws_what_a_new_one_would():
    stage = staged(SCENE)
    stage.frame((300, 300), draft=True)
    recoloured = replace(CLOUD, scale=replace(CLOUD.scale, colormap="inferno"))
    for scene in (scene_of(BLOCK, recoloured, balls((3, 3, 3), 1)), scene_of(BLOCK, CLOUD), scene_of(SHEET), SCENE):
        stage.show(scene)
        stage.frame(SIZE, draft=True)
        assert np.array_equal(stage.frame(SIZE), draw(scene, SIZE))


def test_a_volume_is_not_painted_again_when_only_the_balls_change(monkeypatch):
    stage = staged(SCENE)
    before = stage.frame(SIZE)
    monkeypatch.delattr(Renderer, "_fillings")
    stage.show(scene_of(BLOCK, replace(CLOUD), balls((3, 3, 3), 1)))
    assert not np.array_equal(stage.frame(SIZE), before)


def test_a_moved_camera_outlasts_a_new_scene_and_can_be_saved_in_one():
    stage = staged(SCENE)
    home = stage.frame(SIZE)
    stage.cameras = [FROM_ABOVE]
    stage.show(SCENE)
    assert stage.cameras == (FROM_ABOVE,)
    saved = Scene((replace(SCENE.panes[0], camera=FROM_ABOVE),))
    assert np.array_equal(stage.frame(SIZE), draw(saved, SIZE))
    assert not np.array_equal(stage.frame(SIZE), home)
    stage.cameras = [None]
    assert np.array_equal(stage.frame(SIZE), home)


@pytest.mark.parametrize(
    "camera",
    [
        replace(FROM_ABOVE, up=(0, 0, 1)),
        replace(FROM_ABOVE, position=FROM_ABOVE.focal_point),
        replace(FROM_ABOVE, zoom=0),
        replace(FROM_ABOVE, zoom=1e-7),
        replace(FROM_ABOVE, zoom=1e9),
        Camera((1e9, 0, 9), (1e9, 0, 0), (0, 1, 0), 5),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_lost_camera_is_no_error(camera):
    stage = staged(Scene(SCENE.panes + scene_of(SHEET, heatmap(SHEET, places(SHEET)[:, 0])).panes))
    stage.cameras = [camera, camera]
    assert stage.frame((400, 200)).shape == (200, 400, 3)


def test_a_chart_has_no_camera():
    stage = staged(Scene(scene_of(None, DiagonalChart((), "", "", 0, 1)).panes + SCENE.panes))
    assert [camera is None for camera in stage.cameras] == [True, False]
    with pytest.raises(ValueError, match="2 panes, but 1 cameras"):
        stage.cameras = [FROM_ABOVE]


def test_a_draft_of_a_large_volume_looks_like_the_picture():
    grid = Grid.regular((160, 140, 90))
    stage = staged(scene_of(grid, volume(grid, blob(grid, (50, 90, 40), 30)), balls((50, 90, 40), 4)))
    draft, final = (stage.frame(SIZE, draft).astype(int) for draft in (True, False))
    assert 0 < np.abs(draft - final).mean() < 1


def test_frames_can_come_from_another_thread():
    stage = staged(SCENE)
    stage.frame((300, 300))
    with ThreadPoolExecutor(1) as pool:
        assert is_magenta(pool.submit(stage.frame, SIZE).result()).any()


def test_the_dark_theme():
    picture = staged(SCENE, theme=DARK).frame(SIZE)
    assert picture[0, 0] == pytest.approx(255 * np.array(DARK.background), abs=1)
