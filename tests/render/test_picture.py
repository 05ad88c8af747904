from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from PIL import Image
from render.staging import (
    BLOCK,
    GREEN,
    MAGENTA,
    SHEET,
    SIZE,
    Shot,
    balls,
    centre_of,
    heatmap,
    is_magenta,
    places,
    rect_of,
    scene_of,
)

from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.data.scene import (
    Arrows,
    ColorScale,
    DiagonalChart,
    Dots,
    Heatmap,
    LegendEntry,
    LevelSets,
    Lines,
    Regions,
    Volume,
)
from topopilot.render.picture import draw, save_picture

pytestmark = pytest.mark.filterwarnings("error")

RAMP = scene_of(SHEET, heatmap(SHEET, places(SHEET)[:, 0]), balls((0, 4, 0), 0.2), title="ε = 4% × 温 $a_{$\n")


def diagram(x, y, low=0.0, high=10.0, **radii):
    dots = Dots(np.array(x, float), np.array(y, float), MAGENTA, "pairs")
    return scene_of(None, DiagonalChart((dots,), "Birth", "Death", low, high, **radii))


def test_a_saved_picture_has_the_same_pixels_every_time(tmp_path, capfd):
    save_picture(RAMP, tmp_path / "ramp.png", SIZE)
    with matplotlib.rc_context({"font.family": "serif", "text.usetex": True, "font.weight": "bold"}):
        assert np.array_equal(Image.open(tmp_path / "ramp.png"), draw(RAMP, SIZE))
    assert capfd.readouterr() == ("", "")


def test_the_default_size_follows_the_panes():
    height, width, _ = draw(scene_of(SHEET)).shape
    assert 1400 <= width <= 1600 and width / 2.2 < height < width / 1.5
    assert draw(scene_of(Grid.regular((200, 20)))).shape[0] < 400
    assert draw(scene_of(Grid.regular((20, 200)))).shape[1] < 750
    assert draw(Scene(scene_of(SHEET).panels * 2)).shape[1] > 2000


@pytest.mark.parametrize("size", [None, (900, 400), (700, 900)])
def test_nothing_overlaps_or_leaves_the_page(size):
    legend = tuple(LegendEntry(f"track {number}", GREEN, "line") for number in range(90))
    field = Heatmap(SHEET, np.zeros(SHEET.size), ColorScale("gray", -1e-20, 1e-20, "a long name " * 20))
    panes = (
        *scene_of(SHEET, field, legend=legend, title="wide " * 50).panels,
        *scene_of(BLOCK).panels,
        *diagram([1], [5]).panels,
    )
    shot = Shot(Scene(panes, "caption"), size)
    assert all((edge == 255).all() for edge in (shot.pixels[[0, -1]], shot.pixels[:, [0, -1]]))
    figure = shot.page.plots[0].ax.figure
    parts = [*figure.legends, *figure.texts[:1], *(ax.title for ax in figure.axes[:1]), *figure.axes[3:]]
    boxes = [*(part.get_tightbbox() for part in parts), *(plot.room for plot in shot.page.plots)]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_the_legend_shows_each_entry_once_and_outlines_white():
    entry = LegendEntry("maximum", MAGENTA)
    once, twice = (Shot(scene_of(SHEET, legend=legend)) for legend in [(entry,), (entry, entry)])
    assert is_magenta(once.pixels[once.rect.bottom :]).any()
    assert np.array_equal(once.pixels, twice.pixels)
    white = Shot(scene_of(SHEET, legend=(LegendEntry("", (1, 1, 1)),)))
    (legend,) = white.page.plots[0].ax.figure.legends
    assert white.pixels[rect_of(legend.get_window_extent(), white.size).slices].min() < 200


def test_a_dot_is_at_its_birth_and_death_with_a_stem_to_the_diagonal():
    shot = Shot(diagram([2], [8], ball_radius=0.5, tube_radius=0.05))
    side = len(shot.plot)
    x, y = (np.array([2, 8]) + 0.4) / 10.8
    assert centre_of((shot.plot == (255, 0, 255)).all(axis=2)) == pytest.approx((x * side, (1 - y) * side), abs=1)
    assert is_magenta(shot.at_share(x, x + 0.05)) and not is_magenta(shot.at_share(x, x - 0.05))


def test_one_lasting_pair_stands_out_from_fifty_thousand():
    births = np.random.default_rng(0).random(50_000) * 9
    shot = Shot(diagram([1, *births], [9, *(births + births % 0.01 * 50)]), (1200, 1200))
    assert is_magenta(shot.at_share(1.4 / 10.8, 9.4 / 10.8))
    assert is_magenta(shot.plot).mean() < 0.08


@pytest.mark.parametrize("grid", [SHEET, BLOCK, Grid.regular((1, 1))])
def test_nothing_to_show_is_no_error(grid):
    nowhere, nothing, scale = np.empty((0, 3)), np.empty(0), ColorScale("viridis", np.nan, np.nan, "")
    missing = np.full(grid.size, np.nan)
    primitives = (
        Heatmap(grid, missing, scale)
        if grid.dimension == 2
        else Volume(grid, missing, scale, ((0, 0), (0.5, 1), (1, 0))),
        Regions(grid, np.full(grid.size, -1), nowhere),
        balls(nowhere, 1),
        Lines(nowhere, np.empty((0, 2), int), nowhere, 1),
        LevelSets(nowhere, np.empty((0, grid.dimension), int), nothing, scale),
        Arrows(nowhere, nowhere, nothing, scale),
    )
    assert np.ptp(Shot(scene_of(grid, *primitives)).plot, axis=2).max() < 12


@pytest.mark.parametrize(
    "scene",
    [
        Scene(()),
        Scene((Panel(()),)),
        scene_of(None, balls([(0, 0, 0), (1, 2, 3)], 0.1)),
        scene_of(SHEET, Lines(np.zeros((2, 3)), np.array([(0, 1)]), np.array([GREEN]), 0.1)),
        diagram([], []),
        diagram([3], [3], 3, 3),
        diagram([1, np.nan], [np.inf, 2], np.nan, np.nan),
    ],
)
def test_degenerate_scenes_draw(scene):
    assert draw(scene, (300, 200)).shape == (200, 300, 3)


@pytest.mark.parametrize("size", [(1, 1), (40, 30), (17, 900), (900, 17)])
def test_any_size_is_kept(size):
    solid = scene_of(BLOCK, balls((5, 5, 5), 1))
    assert draw(replace(RAMP, panels=RAMP.panels + solid.panels + diagram([1], [2]).panels), size).shape == (
        *size[::-1],
        3,
    )
