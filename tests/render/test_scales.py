"""What the colours and opacities of a picture stand for."""

import numpy as np
import pytest
from operations.given import Given
from render.staging import BLOCK, SHEET, Shot, blob, places

import topopilot as tp
from topopilot.data.figure import Panel, Scene
from topopilot.data.scene import ColorScale, Heatmap, Layer
from topopilot.data.shared_scales import on_common_scales

RAMP = np.linspace(0, 1, SHEET.size)


def drawn(*embeddings):
    layers = on_common_scales({embedding.compute(): "" for embedding in embeddings})
    return [layer.primitives[0] for layer in layers.values()]


def span(primitive):
    return primitive.scale.low, primitive.scale.high


@pytest.mark.parametrize(
    ("colormap", "lowest", "expected"),
    [("coolwarm", -1, (-3, 3)), ("rdbu_r", -5, (-5, 5)), ("coolwarm", 1, (1, 3)), ("viridis", -1, (-1, 3))],
)
def test_a_diverging_colormap_is_centred_on_zero_between_two_signs(colormap, lowest, expected):
    field = Given(SHEET, np.linspace(lowest, 3, SHEET.size))
    contours = tp.EmbedIsocontours(tp.ComputeIsocontours(field, count=3), colormap=colormap)
    assert list(map(span, drawn(tp.EmbedScalarField(field, colormap=colormap), contours))) == [expected] * 2


@pytest.mark.parametrize(
    ("name", "units", "shared"), [("u", "m/s", True), ("u", "m s-1", True), ("u", "cm/s", False), ("v", "m/s", False)]
)
def test_only_the_same_name_and_units_share_a_range(name, units, shared):
    scales = ColorScale("gray", 0, 1, "u (m/s)"), ColorScale("viridis", -2, 0.5, f"{name} ({units})")
    layers = {Layer(SHEET, (Heatmap(SHEET, RAMP, s),)): own for s, own in zip(scales, ("m/s", units), strict=True)}
    spans = [span(layer.primitives[0]) for layer in on_common_scales(layers).values()]
    assert spans == ([(-2, 1)] * 2 if shared else [(0, 1), (-2, 0.5)])


def test_compared_volumes_share_their_opacity_and_diagrams_their_axes():
    fields = [Given(BLOCK, height * blob(BLOCK, (9, 9, 8), 3)) for height in (1, 4)]
    one, other = drawn(*map(tp.EmbedScalarField, fields))
    assert (one.scale, one.opacity) == (other.scale, other.opacity)
    assert one.scale.high == one.opacity[-1][0] == 4
    charts = drawn(*(tp.EmbedPersistenceDiagram(tp.ComputePersistenceDiagram(field)) for field in fields))
    assert [chart.high for chart in charts] == [4, 4]


def test_a_screenshot_puts_its_panes_on_one_scale(tmp_path):
    from PIL import Image

    panes = [[tp.EmbedScalarField(tp.LoadScalarField(np.full((5, 5), level)))] for level in (1.0, 2.0)]
    tp.screenshot(panes, tmp_path / "both.png")
    pixels = np.asarray(Image.open(tmp_path / "both.png").convert("RGB"))
    for end_of_viridis in ((68, 1, 84), (253, 231, 37)):
        assert (np.abs(pixels - np.array(end_of_viridis)).max(axis=2) < 3).mean() > 0.1


def volume_pixels(values, colormap):
    layer = tp.EmbedScalarField(Given(BLOCK, values), colormap=colormap).compute()
    return Shot(Scene((Panel((layer,)),))).plot


def test_both_lobes_of_an_orbital_are_drawn():
    pixels = volume_pixels((places(BLOCK)[:, 0] - 9.5) * blob(BLOCK, (9.5, 8.5, 7.5), 4), "bwr")
    warmth = pixels[..., 0] - pixels[..., 2]
    assert (warmth > 60).sum() == pytest.approx((warmth < -60).sum(), rel=0.3)
    assert (warmth > 60).mean() > 0.01


def test_a_plateau_at_the_highest_value_is_solid():
    pixels = volume_pixels(0.3 * (blob(BLOCK, (9.5, 8.5, 7.5), 5) > 0.3), "viridis")
    assert pixels[len(pixels) // 2, pixels.shape[1] // 2, 2] < 110
