"""Transfer functions, slices, surfaces and markers in a 3D view, read back from its pixels."""

import numpy as np
import pytest
from operations.draw.test_color_scales import drawn
from operations.given import Given
from render.staging import BLOCK, balls, blob, is_magenta, places

import topopilot as tp
from topopilot.data.scene import Balls, Lines
from topopilot.render.rect import Rect
from topopilot.render.space import Space, directions_from
from topopilot.render.theme import DARK, LIGHT
from topopilot.render.view3d.renderer import Renderer

SIDE, MIDDLE = 200, (9.5, 8.5, 7.5)
X, Y, Z = places(BLOCK).T
ORBITAL = (X - 9.5) * blob(BLOCK, MIDDLE, 4)
SPACE = Space.around([BLOCK])


def seen(*things, azimuth=-90, zoom=1, theme=LIGHT):
    """RGBA, with x to the right and z up unless the eye is moved. The box's longest side is 19 units and 152 pixels."""
    nodes = [thing for thing in things if not isinstance(thing, Balls | Lines)]
    renderer = Renderer(SPACE, theme)
    layers = drawn(nodes)[0] if nodes else ()
    renderer.show([*(p for layer in layers for p in layer.primitives), *(t for t in things if t not in nodes)])
    view = SPACE.view_of(directions_from(azimuth, 0), np.zeros(3), 152 * zoom, Rect(0, 0, SIDE, SIDE))
    return renderer.image(view, (SIDE, SIDE), 12, draft=False).astype(int)


def middle(pixels):
    return pixels[SIDE // 2, SIDE // 2]


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_transfer_function_shows_the_ball_above_its_step_and_holds_beyond_its_end(scale):
    field = Given(BLOCK, blob(BLOCK, MIDDLE, 5))
    pixels = seen(tp.EmbedScalarField(field, opacity=[[0.36, 0], [0.375, 1]], scale=scale))
    assert (pixels[..., 3] > 128).sum() == pytest.approx(np.pi * (5 * 8) ** 2, rel=0.06)
    assert middle(pixels)[3] > 250


def test_a_core_shows_through_a_thick_shell():
    values = 0.5 * blob(BLOCK, MIDDLE, 7) ** 3 + 0.5 * blob(BLOCK, MIDDLE, 2)
    stops = [[0, "blue"], [0.6, "blue"], [0.7, "red"], [1, "red"]]
    red, _, blue, _ = middle(seen(tp.EmbedScalarField(Given(BLOCK, values), colormap=stops)))
    assert red > 2 * blue


@pytest.mark.parametrize("picture", ["volume", "surfaces", "glass"])
def test_the_nearer_lobe_of_an_orbital_keeps_its_colour_from_either_end(picture):
    field = Given(BLOCK, ORBITAL)
    lobes = tp.EmbedIsocontours(tp.ComputeIsocontours(field, values=[-0.5, 0.5]), colormap="bwr")
    things = {
        "volume": [tp.EmbedScalarField(field, colormap="bwr")],
        "surfaces": [lobes],
        "glass": [lobes, balls((0, 0, 0), 0.5)],
    }[picture]
    plus, minus = (middle(seen(*things, azimuth=azimuth)) for azimuth in (0, 180))
    assert plus[0] > plus[2] + 100
    assert minus[2] > minus[0] + 100


def test_crossing_slices_hide_each_other_and_what_lies_behind_them():
    field = Given(BLOCK, X)
    across_x, across_y = (
        tp.EmbedScalarField(tp.Slice(field, axis=axis, position=at), colormap=[[0, color], [19, color]])
        for axis, at, color in (("x", 9.5, "red"), ("y", 8.5, "lime"))
    )
    # From between +x and -y, the near half of the one plane is on the left, and that of the other on the right.
    pixels = seen(across_x, across_y, balls((6, 12, 7.5), 1.5), azimuth=-45)
    assert pixels[SIDE // 2, [80, 120]].tolist() == [[255, 0, 0, 255], [0, 255, 0, 255]]
    assert not is_magenta(pixels[..., :3]).any()
    assert is_magenta(seen(across_x, across_y, balls((13, 5, 7.5), 1.5), azimuth=-45)[..., :3]).sum() > 100


def test_a_marker_keeps_its_size_under_a_zoom_and_a_true_radius_does_not():
    def area(keeps_size, zoom):
        ball = Balls(np.array([MIDDLE]), 1, np.zeros((1, 3)), keeps_size=keeps_size)
        return (seen(ball, zoom=zoom)[..., 3] > 128).sum()

    assert area(True, 3) == pytest.approx(area(True, 1), rel=0.05)
    assert area(False, 3) == pytest.approx(np.pi * 24**2, rel=0.05)


def test_a_ball_has_a_light_ring_and_a_dark_rim():
    row = seen(balls(MIDDLE, 5, color=(0, 0, 1)))[SIDE // 2, SIDE // 2 :]
    assert row[10, 0] < 60 < 200 < row[35, 0]
    assert row[38, :3].max() < 60


def test_a_black_tube_shows_on_a_dark_page_and_its_arrowhead_tapers_forward():
    tube = Lines(np.array([(2, 8.5, 7.5), (17, 8.5, 7.5)]), np.array([[0, 1]]), np.zeros((1, 3)), 0.5, np.array([0]))
    pixels = seen(tube, theme=DARK)
    widths = (pixels[..., 3] > 128).sum(axis=0)
    assert widths[85] > widths[100] > widths[130] == 8
    assert pixels[:, 130, 0].max() > 60
