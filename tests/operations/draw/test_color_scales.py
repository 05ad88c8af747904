"""The colour scales that embeddings' parameters ask for, against matplotlib's norms."""

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.colors import LogNorm, Normalize, SymLogNorm, TwoSlopeNorm
from operations.given import Given, places
from render.staging import BLOCK, SHEET

import topopilot as tp
from topopilot.errors import BadInput, BadParameter
from topopilot.runtime.executor import Executor
from topopilot.runtime.scenes import scene

SIGNED, DECADES = np.linspace(-20, 60, SHEET.size), np.geomspace(0.01, 500, SHEET.size)


def drawn(*panes):
    """Each pane's layers, as the page gets them."""
    return [panel.layers for panel in scene(tp.Workflow(list(panes)), Executor(), 0).panels]


def scale_of(values, **look):
    return drawn([tp.EmbedScalarField(Given(SHEET, values), **look)])[0][0].scales[0]


@pytest.mark.parametrize(
    ("values", "look", "norm"),
    [
        (SIGNED, {"range": [0, 40]}, Normalize(0, 40, clip=True)),
        (SIGNED, {"center": 10}, Normalize(-40, 60)),
        (SIGNED, {"center": 10, "range": [-20, 60]}, TwoSlopeNorm(10, -20, 60)),
        (DECADES, {"scale": "log"}, LogNorm(0.01, 500)),
        (DECADES, {"scale": "log", "center": 1}, LogNorm(1 / 500, 500)),
        (SIGNED, {"scale": "symlog"}, SymLogNorm(0.1, vmin=-20, vmax=60)),
    ],
)
def test_values_get_the_colours_that_matplotlib_gives(values, look, norm):
    assert scale_of(values, **look).colors(values) == pytest.approx(colormaps["viridis"](norm(values))[:, :3], abs=0.03)


def test_a_fixed_range_keeps_zero_neutral_and_says_what_it_cuts_off():
    scale = scale_of(SIGNED, colormap="bwr", range=[-10, 60], label="Wind")
    assert scale.colors(np.array([-10.0, 0, 60])) == pytest.approx(
        np.array([(0, 0, 1), (1, 1, 1), (1, 0, 0)]), abs=0.04
    )
    assert (scale.exceeded, scale.caption) == ((True, False), "Wind")


def test_colour_stops_lie_at_their_values():
    scale = scale_of(SIGNED, colormap=[[0, "blue"], [10, "white"], [50, "#f00"]])
    expected = [(0, 0, 1), (0.5, 0.5, 1), (1, 1, 1), (1, 0.5, 0.5), (1, 0, 0)]
    assert scale.colors(np.array([-5.0, 5, 10, 30, 60])) == pytest.approx(np.array(expected), abs=0.02)


def test_a_log_scale_starts_at_the_least_positive_value_of_any_step():
    field = Given(SHEET, np.linspace(-1, 9, SHEET.size).round(), np.full(SHEET.size, 0.25))
    scale = drawn([tp.EmbedScalarField(field, scale="log")])[0][0].scales[0]
    assert (scale.low, scale.high, scale.exceeded) == (0.25, 9, (True, False))
    with pytest.raises(BadParameter, match="no value above 0"):
        scale_of(-DECADES, scale="log")


def test_a_fixed_range_neither_widens_nor_is_widened():
    field = Given(SHEET, SIGNED)
    panes = drawn([tp.EmbedScalarField(field, range=[0, 500])], [tp.EmbedScalarField(field)])
    assert [(layers[0].scales[0].low, layers[0].scales[0].high) for layers in panes] == [(0, 500), (-20, 60)]


@pytest.mark.parametrize(
    ("look", "cause"),
    [
        ({"colormap": "white"}, "one colour, not a colormap"),
        ({"colormap": "Dark Red_r"}, "one colour, not a colormap"),
        ({"colormap": [[1, "red"], [0, "blue"]]}, "must rise"),
        ({"colormap": [[0, "red"], [1, "blew"]]}, "no colour called 'blew'"),
        ({"colormap": ["red", "blue"]}, r"list of \[value, colour\]"),
        ({"range": [3, 3]}, "low end"),
        ({"range": [0, 3], "scale": "log"}, "above 0"),
        ({"range": [0, 3], "center": 5}, "inside the range"),
        ({"opacity": 1.5}, "from 0 to 1"),
        ({"opacity": [[0, 0], [1, 1]]}, "for a volume"),
    ],
)
def test_a_scale_that_cannot_be_is_refused_with_its_cause(look, cause):
    with pytest.raises(BadParameter, match=cause):
        tp.EmbedScalarField(Given(SHEET, SIGNED), **look)


def test_a_field_with_an_opacity_and_regions_lie_over_an_opaque_field():
    field = Given(SHEET, SIGNED)
    regions = tp.EmbedSegmentation(tp.ComputeMorseSmaleSegmentation(field))
    with pytest.raises(BadInput, match="unless one has an opacity"):
        drawn([tp.EmbedScalarField(field), tp.EmbedScalarField(field, colormap="gray")])
    (layers,) = drawn([regions, tp.EmbedScalarField(field, opacity=0.4), tp.EmbedScalarField(field)])
    assert [layer.primitives[0].opacity for layer in layers] == [1, 0.4, 0.55]


def test_only_slices_share_a_pane_with_each_other_and_with_a_volume():
    block = Given(BLOCK, places(BLOCK)[:, 0])
    low, high = (tp.EmbedScalarField(tp.Slice(block, axis="z", index=index)) for index in (2, 9))
    assert len(drawn([low, high, tp.EmbedScalarField(block)])[0]) == 3
    with pytest.raises(BadInput, match="would hide"):
        drawn([low, tp.EmbedScalarField(low.inputs[0], colormap="gray")])
    with pytest.raises(BadInput, match="2D and 3D"):
        drawn([tp.EmbedScalarField(Given(SHEET, SIGNED)), tp.EmbedScalarField(block)])


def test_contours_lie_at_the_multiples_of_a_spacing():
    field = Given(SHEET, SIGNED / 100)
    assert tp.ComputeIsocontours(field, spacing=0.15).compute().levels == (-0.15, 0, 0.15, 0.3, 0.45)
    with pytest.raises(BadParameter, match="more than 200 levels"):
        tp.ComputeIsocontours(field, spacing=1e-4).compute()


@pytest.mark.parametrize(("colormap", "shade"), [("blues", 0.08), ("inferno", 1)])
def test_contours_over_a_field_contrast_with_it_unless_they_have_their_own_colours(colormap, shade):
    field = Given(SHEET, DECADES)
    heatmap, contours = tp.EmbedScalarField(field, colormap=colormap), tp.ComputeIsocontours(field, count=3)
    plain, own = (drawn([heatmap, tp.EmbedIsocontours(contours, colormap=name)])[0][1] for name in (colormap, "jet"))
    assert (plain.primitives[0].colors[0, 0], plain.scales, plain.primitives[0].labeled) == (shade, (), True)
    assert own.scales[0].colormap == "jet"


def test_a_histogram_counts_samples_and_weighs_them_by_their_area():
    x = places(SHEET)[:, 0]
    table = tp.ComputeHistogram(Given(SHEET, np.where(x < -2.9, np.nan, x)), bins=2, range=[-3.25, 6.75]).to_pandas()
    # Of the 21 columns, the first is missing, and the last is out of range and half as wide as the others.
    assert table["count"].tolist() == [9 * 11, 10 * 11]
    assert table.fraction.tolist() == pytest.approx([9 / 19.5, 10 / 19.5])


def test_the_histograms_of_a_series_share_their_bins_and_their_axis():
    histogram = tp.ComputeHistogram(Given(SHEET, SIGNED, np.full(SHEET.size, 100.0)), bins=3)
    (bars,) = drawn([tp.EmbedHistogram(histogram)])[0][0].primitives
    assert (bars.edges.tolist(), bars.heights.sum(), bars.top) == ([-20, 20, 60, 100], SHEET.size, SHEET.size)
