"""Depth points down, and axes in unlike units make a box that can be read."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given
from render.staging import SIZE, Shot, balls, heatmap, is_magenta, places, scene_of

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.render.moves import Move
from topopilot.render.space import Space

OCEAN = replace(
    Grid.regular((21, 16, 11), (2, 2, 400), (-60, 10, 0)),
    geographic=True,
    downward=True,
    units=("degrees_east", "degrees_north", "m"),
)
SECTION = replace(OCEAN, ticks=(OCEAN.ticks[0], np.zeros(1), OCEAN.ticks[2]))


@pytest.mark.parametrize(
    ("units", "extents", "sides"),
    [
        (("km", "km", "m"), (10, 8, 2000), (1, 0.8, 0.2)),
        (("km", "km", "m"), (1000, 800, 2000), (1, 0.8, 0.5)),
        (("m", "m", "hPa"), (1e6, 8e5, 900), (1, 0.8, 0.5)),
        (("s", "mm", "mm"), (1, 80, 40), (1, 0.5, 0.25)),
        (("mm", "mm", "mm"), (100, 80, 6), (1, 0.8, 0.06)),
    ],
)
def test_a_box_is_in_true_proportion_unless_it_has_none_or_is_a_sheet(units, extents, sides):
    assert Space.around([replace(Grid.regular((2, 2, 2), extents), units=units)]).sides == pytest.approx(sides)


def test_an_ocean_is_a_box_whose_ruler_reads_depth_downward():
    space = Space.around([OCEAN])
    assert space.sides == pytest.approx([1, 0.75, 0.5])
    assert space.ends[2].tolist() == [4000, 0]


def test_the_surface_is_at_the_top_of_a_section():
    shot = Shot(scene_of(SECTION, heatmap(SECTION, places(SECTION)[:, 2])))
    assert shot.at_share(0.5, 0.98).max() < 20 < 235 < shot.at_share(0.5, 0.02).min()
    assert shot.plot.shape[1] / shot.plot.shape[0] == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("grid", [OCEAN, SECTION], ids=["volume", "section"])
def test_markers_are_round_and_can_be_picked_after_a_move(grid):
    shallow, deep = (-40, 10, 500), (-40, 10, 3500)
    shot = Shot(scene_of(grid, balls([shallow], 1.5)))
    rows, columns = np.nonzero(is_magenta(shot.pixels))
    assert np.ptp(rows) == pytest.approx(np.ptp(columns), abs=2)
    assert np.ptp(rows) > 10
    assert rows.mean() < shot.page.locate(0, deep, SIZE)[1] - 50
    shot.page.move(Move("turn", by=(30, 10)), SIZE)
    rows, columns = np.nonzero(is_magenta(shot.page.frame(SIZE)))
    assert shot.page.pick((columns.mean(), rows.mean()), SIZE)[1].place == shallow


def test_the_usual_marker_suits_the_box_as_it_is_drawn():
    points = tp.ComputeCriticalPoints(Given(OCEAN, places(OCEAN).sum(axis=1)), kinds=["maxima"])
    assert 0.2 < tp.EmbedPoints(points).compute().primitives[0].radius < 1


def test_streaks_follow_the_flow_in_a_stretched_section():
    """1,000 km by 1,000 m is drawn as 2 by 1, so a slope of 1 in 500 runs at 45 degrees."""
    grid = replace(Grid.regular((11, 1, 11), (100, 1, 100)), units=("km", "km", "m"))
    texture = tp.EmbedVectorField(Given(grid, np.tile([500.0, 1], (grid.size, 1)))).compute().primitives[0].texture
    changes = [np.abs(np.roll(texture, step, (0, 1)) - texture).mean() for step in ((4, 4), (0, 4), (4, 0))]
    assert changes[0] < min(changes[1:]) / 2


def test_no_cell_of_a_periodic_curvilinear_map_is_smeared_across_it():
    rows, columns = np.indices((20, 36)).reshape(2, -1)
    points = np.column_stack([(73 + 10 * columns + 2 * rows + 180) % 360 - 180, 6 * rows - 60.0, 0 * rows])
    grid = replace(Grid.curvilinear((36, 20), points), geographic=True, periodic=(True, False, False))
    shot = Shot(scene_of(grid, heatmap(grid, np.abs(points[:, 0])), coastlines=False))
    assert shot.plot[5:-5, int(shot.project((0, 0, 0))[0]) - shot.rect.left].max() < 20
