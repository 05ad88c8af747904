from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from render.staging import BLOCK, SHEET, SIZE, balls, blob, heatmap, is_magenta, places, scene_of, volume

from topopilot.data.figure import Scene
from topopilot.data.grid import Grid
from topopilot.data.scene import Camera, DiagonalChart
from topopilot.render.picture import draw
from topopilot.render.plot.page import Page
from topopilot.render.view3d.renderer import Renderer

CLOUD = volume(BLOCK, blob(BLOCK, (9, 9, 7), 5))
SCENE = scene_of(BLOCK, CLOUD, balls((9, 9, 7), 1))
FROM_ABOVE = Camera((9, 9, 60), (9, 9, 7), (0, 1, 0), 14)


def test_a_used_page_draws_what_a_new_one_would():
    page = Page(SCENE)
    page.frame((300, 300), draft=True)
    recoloured = replace(CLOUD, scale=replace(CLOUD.scale, colormap="inferno"))
    for scene in (scene_of(BLOCK, recoloured, balls((3, 3, 3), 1)), scene_of(BLOCK, CLOUD), scene_of(SHEET), SCENE):
        page.show(scene)
        page.frame(SIZE, draft=True)
        assert np.array_equal(page.frame(SIZE), draw(scene, SIZE))


def test_a_volume_is_not_painted_again_when_only_the_balls_change(monkeypatch):
    page = Page(SCENE)
    before = page.frame(SIZE)
    monkeypatch.delattr(Renderer, "_fillings")
    page.show(scene_of(BLOCK, replace(CLOUD), balls((3, 3, 3), 1)))
    assert not np.array_equal(page.frame(SIZE), before)


def test_a_moved_camera_can_be_saved_in_a_scene():
    page = Page(SCENE)
    home = page.frame(SIZE)
    page.cameras = [FROM_ABOVE]
    assert page.cameras == (FROM_ABOVE,)
    saved = Scene((replace(SCENE.panels[0], camera=FROM_ABOVE),))
    assert np.array_equal(page.frame(SIZE), draw(saved, SIZE))
    assert not np.array_equal(page.frame(SIZE), home)
    page.cameras = [None]
    assert np.array_equal(page.frame(SIZE), home)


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
    page = Page(Scene(SCENE.panels + scene_of(SHEET, heatmap(SHEET, places(SHEET)[:, 0])).panels))
    page.cameras = [camera, camera]
    assert page.frame((400, 200)).shape == (200, 400, 3)


def test_a_chart_has_no_camera():
    page = Page(Scene(scene_of(None, DiagonalChart((), "", "", 0, 1)).panels + SCENE.panels))
    assert page.turning == [True]
    with pytest.raises(ValueError, match="2 panes, but 1 cameras"):
        page.cameras = [FROM_ABOVE]


def test_a_draft_of_a_large_volume_looks_like_the_picture():
    grid = Grid.regular((160, 140, 90))
    page = Page(scene_of(grid, volume(grid, blob(grid, (50, 90, 40), 30)), balls((50, 90, 40), 4)))
    draft, final = (page.frame(SIZE, draft).astype(int) for draft in (True, False))
    assert 0 < np.abs(draft - final).mean() < 1


def test_frames_can_come_from_another_thread():
    page = Page(SCENE)
    page.frame((300, 300))
    with ThreadPoolExecutor(1) as pool:
        assert is_magenta(pool.submit(page.frame, SIZE).result()).any()


def test_the_dark_theme():
    picture = Page(replace(SCENE, background="#14171c")).frame(SIZE)
    assert picture[0, 0] == pytest.approx((0x14, 0x17, 0x1C))
    assert picture.max() > 200
