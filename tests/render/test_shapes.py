"""Capsules and triangles against their geometry, worked out for each pixel."""

from dataclasses import replace

import numpy as np
import pytest
from render.staging import BLOCK, blob
from scipy.spatial import Delaunay

from topopilot.data.color_scale import ColorScale
from topopilot.data.scene import Arrows, Balls, LevelSets, Lines, Volume
from topopilot.render.rect import Rect
from topopilot.render.space import Space, View, directions_from
from topopilot.render.theme import LIGHT
from topopilot.render.view3d import shape_painter, volumes
from topopilot.render.view3d.renderer import Renderer
from topopilot.render.view3d.shape_kernels import UNLIT, Finish
from topopilot.render.view3d.shape_painter import MOST_LAYERS, Capsules, Screen, Surface, paint_bodies

SIDE = 64
# A point (x, y, z) is seen at the centre of the pixel in column x and row -y, with z toward the eye.
VIEW = View(np.eye(3), np.array([SIDE - 1, 1 - SIDE, 0]) / 2, np.array([1.0, -1.0]), Rect(0, 0, SIDE, SIDE))
SPACE = Space.around([BLOCK])


@pytest.fixture(autouse=True)
def narrow_bands(monkeypatch):
    monkeypatch.setattr(shape_painter, "_SAMPLES_OF_BAND", 7 * SIDE)


def painted(*bodies):
    return paint_bodies(bodies, Screen(VIEW, 1, 1), (SIDE, SIDE))


def sheet(height, color, opacity):
    points = np.array([(-1e6, 1e6, height), (1e6, 1e6, height), (0, -1e6, height)])
    return Surface(Finish(UNLIT, opacity), points, np.array([[0, 1, 2]]), np.tile(color, (3, 1)))


def seen(*primitives, azimuth=-90, elevation=0):
    renderer = Renderer(SPACE, LIGHT)
    renderer.show(primitives)
    view = SPACE.view_of(directions_from(azimuth, elevation), np.zeros(3), 304, Rect(0, 0, 400, 400))
    return renderer.image(view, (400, 400), 24, draft=False).astype(int)


def test_tubes_are_as_deep_as_the_balls_that_make_them_up():
    rng = np.random.default_rng(0)
    ends, radii = rng.uniform(-10, 74, (40, 2, 3)) * (1, -1, 1), rng.uniform(1, 4, 40)
    ends[0, 1], ends[1, 1, :2], ends[2, 1, 1], ends[3, 1, 0] = ends[0, 0], ends[1, 0, :2], ends[2, 0, 1], ends[3, 0, 0]
    tubes = Capsules(Finish(UNLIT), ends.reshape(-1, 3), np.arange(80).reshape(-1, 2), np.ones((40, 3)), radii)
    expected, (rows, columns) = np.full((SIDE, SIDE), np.inf), np.ogrid[:SIDE, :SIDE]
    for (start, end), radius in zip(ends, radii, strict=True):
        x, y, z = np.linspace(start, end, 300).T[..., None, None]
        room = radius**2 - (columns - x) ** 2 - (rows + y) ** 2
        expected = np.minimum(expected, np.where(room > 0, -z - np.sqrt(room.clip(0)), np.inf).min(axis=0))
    assert np.isclose(painted(tubes)[1], expected, atol=0.1).mean() > 0.995


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_translucent_mesh_covers_each_pixel_once_even_on_its_edges(is_whole):
    inner = np.random.default_rng(1).uniform(0, SIDE, (300, 2))
    corners = [(-5, -5), (-5, 70), (70, -5), (70, 70)]
    places = np.unique(np.vstack([inner.round() if is_whole else inner, corners]), axis=0)
    points = np.column_stack([places * (1, -1), places.sum(axis=1)])
    mesh = Surface(Finish(UNLIT, 0.4), points, Delaunay(places).simplices, np.ones_like(points))
    assert (painted(mesh)[0] == 102).all()
    assert painted(replace(mesh, finish=Finish(UNLIT)))[1] == pytest.approx(-np.indices((SIDE, SIDE)).sum(0), abs=1e-3)


@pytest.mark.parametrize("count, slack", [(MOST_LAYERS, 1), (4 * MOST_LAYERS, 5)])
def test_translucent_layers_blend_in_the_order_of_their_depths_as_far_as_an_opaque_one(count, slack):
    rng = np.random.default_rng(2)
    heights, colors, expected = rng.permutation(count), rng.random((count, 3)), np.array([0.0, 0, 1])
    for color in colors[np.argsort(heights)]:
        expected = 0.3 * color + 0.7 * expected
    sheets = [sheet(height, color, 0.3) for height, color in zip(heights, colors, strict=True)]
    image, depths = painted(*sheets, sheet(-2, (1, 0, 0), 0.9), sheet(-1, (0, 0, 1), 1.0))
    assert np.abs(image - np.append(255 * expected, 255)).max() <= slack
    assert depths == pytest.approx(1)


def test_a_translucent_line_is_no_denser_at_its_joints_or_where_it_is_repeated():
    points = np.linspace((2, 8, 7), (17, 8, 7), 200)
    segments = np.tile(np.arange(199)[:, None] + (0, 1), (2, 1))
    pixels = seen(Lines(points, segments, np.zeros((398, 3)), 0.5, opacity=0.4))
    assert pixels[..., 3].max() == 102
    assert pixels[:, 200, 3].sum() / 102 == pytest.approx(16, abs=0.5)


def test_shapes_without_a_place_or_a_size_leave_the_others_as_they_are():
    points = np.array([(3, 8, 7), (16, 8, 7), (9, 8, 12), (np.nan, 0, 0), (1e30, 5, 1e30)])

    def shapes(count):
        places, colors = points[:count], np.zeros((count, 3))
        vectors = np.array([(-2, 0, 0), (2, 0, 0), (0, 0, 2), (1, 1, 1), (0, 0, 0)])[:count]
        cells = np.array([(0, 1, 2), (0, 1, 3), (0, 0, 1)])[: count - 2]
        return (
            Balls(places, 0.4, colors, marked=np.arange(count) % 2 == 1),
            Lines(places, cells[:2, ::2], colors[: len(cells[:2])], 0.2, np.arange(len(cells[:2]))),
            Arrows(places, vectors, np.zeros(count), None),
            LevelSets(places, cells, np.zeros(count), None, opacity=0.5),
        )

    assert np.array_equal(seen(*shapes(5))[..., 3], seen(*shapes(3))[..., 3])


@pytest.mark.parametrize("way", [(1, 0, 0), (-1, 0, 0), (0, 0, -1), (0.6, 0, 0.8)])
def test_an_arrow_reaches_from_its_position_to_the_end_of_its_vector(way):
    rows, columns = np.nonzero(seen(Arrows(SPACE.centre[None], 8 * np.array([way]), np.zeros(1), None))[..., 3])
    along = (columns - 199.5) * way[0] - (rows - 199.5) * way[2]
    assert (along.min(), along.max()) == pytest.approx((0, 8 * 16), abs=2)
    assert (along < 64).sum() == pytest.approx(64 * 2 * 0.045 * 128, rel=0.1)


def test_a_casing_lies_beside_its_contour_and_never_over_it():
    points = np.linspace((4, 2, 7), (15, 15, 7), 60)
    contour = LevelSets(points, np.arange(59)[:, None] + (0, 1), np.ones(60), ColorScale("gray", 0, 1, ""))
    cased = seen(contour, azimuth=-110, elevation=25)
    bare = seen(replace(contour, scale=None), azimuth=-110, elevation=25)[..., 3]
    assert (cased[bare == 255] == 255).all() and (bare == 255).sum() > 100
    assert cased[..., 3].sum() == pytest.approx(1.9 * bare.sum(), rel=0.1)


def test_a_volume_looks_the_same_with_rays_spared_where_it_is_smooth(monkeypatch):
    values = blob(BLOCK, (9, 8, 7), 5) + blob(BLOCK, (3, 3, 3), 0.7)
    volume = Volume(BLOCK, values, ColorScale("viridis", 0, 1, ""), ((0.1, 0), (0.5, 0.05), (0.51, 1)))
    spared = seen(volume, azimuth=-60, elevation=20)
    monkeypatch.setattr(volumes, "_refining", lambda image, limits, levels: [limits])
    whole = seen(volume, azimuth=-60, elevation=20)
    errors = np.abs(spared[..., :3] * spared[..., 3:] - whole[..., :3] * whole[..., 3:]).max(axis=2) / 255
    assert 0 < errors.mean() < 0.2 and (errors > 8).mean() < 1e-3
