"""Maps against the projections' formulas, and against where the land is."""

from dataclasses import replace

import numpy as np
import pytest
from render.staging import MAGENTA, SIZE, Shot, balls, heatmap, is_magenta, places, scene_of

from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.data.projections import Projection
from topopilot.data.scene import Layer, Lines
from topopilot.numerics.polylines import chained
from topopilot.render.moves import Move
from topopilot.render.plot.coastlines import coastlines
from topopilot.topology.sphere import unit_vectors

pytestmark = pytest.mark.filterwarnings("error")

WORLD = replace(Grid.regular((72, 36), (5, 5), (0, -87.5, 0)), geographic=True, periodic=(True, False, False))
SPOT = (350.0, 52.5, 0)


def spot_on(grid, at=SPOT):
    """White at the spot, and black from 15 degrees away."""
    nearness = unit_vectors(places(grid)) @ unit_vectors(np.array([at]))[0]
    return heatmap(grid, (nearness - np.cos(np.radians(15))).clip(0))


@pytest.mark.parametrize("projection", [None, "robinson", "orthographic", "north-polar", "south-polar", "lambert"])
def test_a_field_and_its_points_meet_in_every_projection(projection):
    at = (SPOT[0], -SPOT[1], 0) if projection == "south-polar" else SPOT
    shot = Shot(scene_of(WORLD, spot_on(WORLD, at), projection=projection, coastlines=False, graticule=False))
    assert shot.at(at).min() > 220
    assert shot.at((at[0] + 40, at[1], 0)).max() < 10


def test_a_globe_and_a_polar_map_follow_their_formulas():
    def share(at, **pane):
        shot = Shot(scene_of(WORLD, coastlines=False, **pane))
        return (shot.project(at) - shot.rect.middle) / (shot.rect.width / 2) * (1, -1)

    longitude, latitude = np.radians([40, 30])
    globe = share((140, 30, 0), projection="orthographic", map_center=(100, 0))
    assert globe == pytest.approx([np.cos(latitude) * np.sin(longitude), np.sin(latitude)], abs=0.01)
    radius = np.tan((np.pi / 2 - latitude) / 2)
    polar = share((40, 30, 0), projection="north-polar")
    assert polar == pytest.approx([radius * np.sin(longitude), -radius * np.cos(longitude)], abs=0.01)


@pytest.mark.parametrize("pane", [{"map_center": (0, 0)}, {"projection": "robinson"}])
def test_a_track_over_the_date_line_leaves_on_one_side_and_comes_back_on_the_other(pane):
    track = Lines(np.array([(160.0, 0, 0), (-150, 10, 0)]), np.array([(0, 1)]), np.array([MAGENTA]), 1)
    columns = is_magenta(Shot(scene_of(WORLD, track, coastlines=False, **pane)).plot).any(axis=0)
    assert [part.mean() * 180 for part in np.array_split(columns, 2)] == pytest.approx([30, 20], abs=3)


def test_panning_wraps_round_the_world():
    shot = Shot(scene_of(WORLD, spot_on(WORLD), balls(SPOT, 3), coastlines=False))
    before = shot.project(SPOT)
    shot.page.move(Move("pan", by=(shot.rect.width / 4, 0)), SIZE)
    after = shot.project(SPOT)
    assert after - before == pytest.approx([-0.75 * shot.rect.width, 0], abs=1)
    column, row = after.astype(int)
    pixels = shot.page.frame(SIZE)
    assert is_magenta(pixels[row, column]) and pixels[row, column + 9].min() > 100
    assert shot.page.pick(tuple(after), SIZE)[1].place == SPOT


def test_limits_may_span_the_date_line_and_a_graticule_runs_through_the_ticks():
    shot = Shot(scene_of(WORLD, limits=(150, -120, -30, 30), graticule=True, coastlines=False))
    assert shot.project((-165, 0, 0)) == pytest.approx(shot.rect.middle, abs=1)
    column, row = shot.project((180, 7, 0)).astype(int)
    assert shot.pixels[row, column - 1 : column + 2].min() < 250 < shot.pixels[row, column + 6].min()


def test_coastlines_pass_known_capes_and_have_no_seams():
    ends = coastlines(-180, 180, -90, 90)
    for cape in [(20.0, -34.8), (77.5, 8.1), (-9.0, 37.0)]:  # Agulhas, Comorin and St Vincent
        assert np.linalg.norm(ends[:, 0] - cape, axis=1).min() < 1
    assert ends[..., 1].min() > -86 and np.abs(ends[:, 1, 0] - ends[:, 0, 0]).max() < 30


@pytest.mark.parametrize("by_table", [False, True])
def test_data_in_a_projection_of_its_own_gets_coastlines_in_their_places(by_table):
    """The map is 600 km wide and has the Strait of Gibraltar in its middle."""
    mapping = {"longitude_of_projection_origin": -5.6, "latitude_of_projection_origin": 36.0}
    projection = Projection({"grid_mapping_name": "lambert_azimuthal_equal_area", **mapping}, scale=1000)
    grid = Grid.regular((31, 31), (20, 20), (-300, -300, 0))
    if by_table:
        longitudes, latitudes = projection.lonlat(places(grid)).T.reshape(2, 31, 31)
        projection = Projection({}, 1, grid.ticks[0] - 300, grid.ticks[1] - 300, longitudes, latitudes)
    assert projection.places(np.array([[-5.6, 37.0]]))[0] == pytest.approx([0, 111], abs=0.5)
    plot = Shot(scene_of(replace(grid, projection=projection), axes=False)).plot.min(axis=2) < 200
    middle, reach = len(plot) // 2, len(plot) // 30
    assert plot[middle - reach : middle + reach, middle - reach : middle + reach].any()
    assert not plot[middle - reach : middle + reach, : len(plot) // 3].any(), "the Atlantic"


def test_loose_segments_are_chained_into_lines():
    line, loop = [(n, n + 1) for n in range(9)], [(10 + n, 10 + (n + 1) % 7) for n in range(7)]
    random = np.random.default_rng(0)
    segments = random.permuted(random.permutation(line + loop), axis=1)
    rows, ends = chained(segments)
    assert sorted(rows) == list(range(16)) and np.array_equal(np.sort(ends), np.sort(segments[rows]))
    assert np.count_nonzero(ends[1:, 0] != ends[:-1, 1]) == 1


def test_a_map_holds_every_place_that_a_moving_nest_has_been():
    def nest(west):
        corners = places(Grid.regular((5, 5), (1, 1), (west, 20, 0)))
        return replace(Grid.curvilinear((5, 5, 1), corners), geographic=True)

    shot = Shot(Scene((Panel((Layer(nest(-93), ()), Layer(nest(-88), ())), coastlines=False),)))
    across = [(shot.project((longitude, 22, 0))[0] - shot.rect.middle[0]) / shot.rect.width for longitude in (-93, -84)]
    assert across == pytest.approx([-0.5, 0.5], abs=0.01)
