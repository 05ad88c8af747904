from dataclasses import replace

import numpy as np
import pytest
from render.staging import BLOCK, SHEET, SIZE, balls, centre_of, heatmap, is_magenta, places, rect_of, scene_of

from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.data.scene import DiagonalChart, Dots, Layer
from topopilot.render.moves import Move
from topopilot.render.plot.page import Page

MIDDLE = (300, 230)


def ball_at(page):
    return centre_of(is_magenta(page.frame(SIZE)))


@pytest.mark.parametrize(("grid", "place"), [(SHEET, (1, 4, 0)), (BLOCK, (6, 9, 7))])
def test_the_data_follows_a_pan_and_stays_under_a_zoom(grid, place):
    page = Page(scene_of(grid, balls([place], grid.diagonal / 35), axes=False))
    before = ball_at(page)
    page.move(Move("pan", MIDDLE, (25, -15)), SIZE)
    assert ball_at(page) - before == pytest.approx([25, -15], abs=0.6)
    area, fixed = is_magenta(page.frame(SIZE)).sum(), ball_at(page)
    page.move(Move("zoom", tuple(fixed), factor=2), SIZE)
    assert ball_at(page) == pytest.approx(fixed, abs=1.5)
    assert is_magenta(page.frame(SIZE)).sum() == pytest.approx(4 * area, rel=0.3)
    page.move(Move("home"), SIZE)
    assert page.cameras == (None,)
    assert ball_at(page) == pytest.approx(before)


def test_a_flat_pane_never_turns():
    page = Page(scene_of(SHEET, balls([(1, 4, 0)], 0.3)))
    for move in (Move("turn", MIDDLE, (40, 30)), Move("x")):
        page.move(move, SIZE)
        (camera,) = page.cameras
        assert np.subtract(camera.position, camera.focal_point)[:2] == pytest.approx(0)


def test_the_near_side_of_a_solid_follows_a_drag():
    page = Page(scene_of(BLOCK, balls([(9.5, 0, 7.5)], 0.6)))
    page.move(Move("y"), SIZE)
    before = ball_at(page)
    assert before == pytest.approx(rect_of(page.plots[0].ax.bbox, SIZE).middle, abs=1)
    page.move(Move("turn", MIDDLE, (30, 20)), SIZE)
    assert (ball_at(page) - before > 10).all()


@pytest.mark.parametrize("linked", [True, False])
def test_linked_panes_move_together(linked):
    solid, flat = scene_of(BLOCK, balls([(1, 1, 1)], 1)).panels, scene_of(SHEET, balls([(1, 4, 0)], 0.3)).panels
    page, size = Page(Scene((*solid, *solid, *flat))), (1200, 400)
    page.move(Move("turn", page.locate(1, (9, 8, 7), size), (30, 0)), size, linked)
    first, second, third = page.cameras
    assert second is not None and third is None
    assert first.position == second.position if linked else first is None


def test_a_click_picks_the_ball_in_front():
    pair = replace(balls([(9, 8, 2), (9, 8, 12), (2, 2, 2)], 0.5), facts={"kind": np.array(["low", "high", "aside"])})
    page = Page(scene_of(BLOCK, pair))
    page.move(Move("z"), SIZE)
    pixel = page.locate(0, (9, 8, 2), SIZE)
    assert is_magenta(page.frame(SIZE)[int(pixel[1]), int(pixel[0])])
    assert page.pick(pixel, SIZE)[1].facts == {"kind": "high"}
    assert page.pick((pixel[0] + 60, pixel[1]), SIZE) is None


def test_a_click_picks_what_shows_through_a_glassy_ball():
    atom = replace(balls([(9, 8, 7)], 4), facts={"kind": np.array(["atom"])}, glassy=True)
    page = Page(scene_of(BLOCK, atom, replace(balls([(9, 8, 7)], 0.3), facts={"kind": np.array(["maximum"])})))
    picked = [page.pick(page.locate(0, place, SIZE), SIZE)[1].facts["kind"] for place in ((9, 8, 7), (9, 8, 10.5))]
    assert picked == ["maximum", "atom"]


def test_a_click_picks_the_dot_of_a_chart():
    dots = Dots(np.array([0.1, 0.5]), np.array([0.3, 0.9]), (1, 0, 1), "pairs", {"number": np.array([7, 8])})
    page = Page(Scene((Panel((Layer(None, (DiagonalChart((dots,), "birth", "death", 0, 1),)),)),)))
    pixel = page.locate(0, (0.5, 0.9), SIZE)
    assert is_magenta(page.frame(SIZE)[int(pixel[1]), int(pixel[0])])
    assert page.pick(pixel, SIZE)[1].facts == {"number": 8}


def test_without_axes_and_keys_only_the_data_is_drawn():
    (panel,) = scene_of(SHEET, heatmap(SHEET, places(SHEET)[:, 0])).panels
    page = Page(Scene((replace(panel, axes=False, legend=False),)))
    pixels = page.frame(SIZE)
    pixels[rect_of(page.plots[0].ax.bbox, SIZE).slices] = 255
    assert (pixels == 255).all()


def test_a_marker_keeps_its_size_under_a_zoom():
    page = Page(scene_of(SHEET, replace(balls([(2, 4.5, 0)], 0.2), keeps_size=True), axes=False))
    area = is_magenta(page.frame(SIZE)).sum()
    page.move(Move("zoom", factor=4), SIZE)
    assert is_magenta(page.frame(SIZE)).sum() == pytest.approx(area, rel=0.1)


@pytest.mark.parametrize("zoom", [1, 1.8])
def test_a_picture_of_any_shape_holds_all_that_was_on_screen(zoom):
    slab = Grid.regular((40, 30, 4))
    scene, screen = scene_of(slab), (900, 300)
    page = Page(scene)
    page.move(Move("turn", by=(70, 110)), screen)
    page.move(Move("zoom", factor=zoom), screen)
    rect = rect_of(page.plots[0].ax.bbox, screen).grown(1)
    pixels = {tuple(place): page.locate(0, place, screen) for place in places(slab)[::13]}
    seen = [place for place, at in pixels.items() if at and rect.top <= at[1] <= rect.bottom]
    assert len(seen) == len(pixels) if zoom == 1 else 0 < len(seen) < len(pixels)
    saved = Page(replace(scene, panels=(replace(scene.panels[0], camera=page.cameras[0]),)))
    assert all(saved.locate(0, place, (300, 600)) for place in seen)


@pytest.mark.parametrize(
    ("view", "right", "up"),
    [
        ("+x", (0, 1, 0), 2),
        ("-x", (0, -1, 0), 2),
        ("+y", (-1, 0, 0), 2),
        ("-z", (-1, 0, 0), 1),
        ((-90, 0), (1, 0, 0), 2),
    ],
)
def test_a_view_is_from_the_side_that_it_names(view, right, up):
    page, middle = Page(scene_of(BLOCK, view=view)), np.array([9, 8, 7])
    origin, across, upward = (np.array(page.locate(0, middle + way, SIZE)) for way in (0, right, np.eye(3)[up]))
    assert np.sign(np.round([*(across - origin), *(upward - origin)], 3)).tolist() == [1, 0, 0, -1]
