"""Points, tracks and regions that are coloured, sized and labelled by the columns of their tables."""

import numpy as np
import pandas as pd
import pytest
from operations.draw.test_color_scales import drawn
from operations.given import Given
from render.staging import SHEET, blob

import topopilot as tp
from topopilot.data.scene import Heatmap
from topopilot.errors import BadInput, BadParameter

DARKEST, PALEST = (0, 0, 0), (1, 1, 1)


def hills(left=20.0, right=80.0, shift=0):
    return left * blob(SHEET, (-1 + shift, 4, 0), 0.8) + right * blob(SHEET, (4 + shift, 5, 0), 0.8)


def peaks(*steps):
    return tp.ComputeCriticalPoints(Given(SHEET, *(steps or [hills()]), units="m"), kinds=["maxima"])


def test_a_column_gives_colours_areas_and_labels():
    layer = tp.EmbedPoints(peaks(), color_by="value", size_by="value", labels="value", colormap="gray").compute()
    balls, labels = layer.primitives
    rising = np.argsort(balls.positions[:, 0])
    assert balls.colors[rising] == pytest.approx(np.array([DARKEST, PALEST]))
    assert balls.radii[rising[1]] / balls.radii[rising[0]] == pytest.approx(2)
    assert (labels.texts, labels.positions[:, 0].tolist(), balls.scale.title) == (("80", "20"), [4, -1], "f (m)")
    assert (layer.legend[-1].label, layer.legend[-1].radius) == ("f (m): 80", pytest.approx(balls.radii.max()))


def test_a_series_keeps_one_scale_for_a_column():
    first = tp.EmbedPoints(peaks(hills(), hills(10, 200)), color_by="value").compute()[0]
    assert (first.scales[0].low, first.scales[0].high) == pytest.approx((10, 200))


@pytest.mark.parametrize("parameter", ["color_by", "size_by", "labels"])
def test_an_unknown_column_is_told_those_on_offer(parameter):
    with pytest.raises(BadParameter, match=f"{parameter} can't be 'height'.*value, persistence"):
        tp.EmbedPoints(peaks(), **{parameter: "height"}).compute()


def test_texts_give_no_size_and_a_colour_has_one_source():
    with pytest.raises(BadParameter, match="kind holds none"):
        tp.EmbedPoints(peaks(), size_by="kind").compute()
    with pytest.raises(BadParameter, match="either color_by or colors"):
        tp.EmbedPoints(peaks(), color_by="value", colors={"all": "red"})


@pytest.mark.parametrize("key", ["maximum", "maxima", "all"])
def test_a_kind_takes_a_colour_by_either_number(key):
    assert (tp.EmbedPoints(peaks(), colors={key: "lime"}).compute().primitives[0].colors == (0, 1, 0)).all()


def test_only_an_automatic_radius_keeps_its_size_and_an_absurd_one_is_refused():
    assert [tp.EmbedPoints(peaks(), radius=r).compute().primitives[0].keeps_size for r in (None, 1)] == [True, False]
    for radius, effect in ((500, "hide everything"), (1e-9, "too small")):
        with pytest.raises(BadParameter, match=f"{effect}.*11.2 across"):
            tp.EmbedPoints(peaks(), radius=radius)


def test_tracks_lie_over_their_field_unless_another_is_there_or_they_are_told_not_to():
    points = peaks(hills(), hills(shift=0.5))
    tracks, field = tp.TrackPoints(points, backend="emd", steps=-1, max_distance=2), points.inputs[0]

    def colormaps(*pane):
        return [p.scale.colormap for layer in drawn(pane)[0] for p in layer.primitives if isinstance(p, Heatmap)]

    assert colormaps(tp.EmbedTracks(tracks)) == ["gray"]
    assert colormaps(tp.EmbedTracks(tracks), tp.EmbedScalarField(field)) == ["viridis"]
    assert colormaps(tp.EmbedTracks(tracks, backdrop=False)) == []
    trails, _, labels = tp.EmbedTracks(tracks, color_by="step", labels="track", colormap="gray").compute()[1].primitives
    assert (trails.colors == PALEST).all()
    assert sorted(labels.positions[:, 0]) == [-0.5, 4.5]


def test_regions_take_their_colours_from_their_table_and_hold_their_labels():
    regions = tp.ComputeFeatureRegions(Given(SHEET, hills()), by="peak")
    filling, labels = tp.EmbedSegmentation(regions, color_by="x", labels="region", colormap="gray").compute().primitives
    assert filling.colors == pytest.approx(np.array([PALEST, DARKEST]))
    vertices = [np.flatnonzero((SHEET.all_positions() == place).all(axis=1))[0] for place in labels.positions]
    assert tuple(map(str, filling.labels[vertices])) == labels.texts == ("0", "1")


def test_a_filtered_table_is_drawn_back_with_columns_of_its_own(tmp_path):
    points = peaks(hills(), hills(shift=0.5))
    table = points.to_pandas().query("value > 50").assign(name=["Ana", "Bill"])
    picture = tp.EmbedPoints(tp.from_pandas(table, points), labels="name")
    balls, labels = picture.compute()[1].primitives
    assert (balls.positions.tolist(), labels.texts) == ([[4.5, 5, 0]], ("Bill",))
    assert picture.compute()[1].legend[0].label == "maxima (1)"
    assert len(tp.from_pandas(table[:0], points).compute()[0]) == 0
    with pytest.raises(BadInput, match="can't be saved"):
        tp.save_workflow(tp.Workflow([picture]), tmp_path / "flow.json")
    with pytest.raises(BadInput, match="no column y"):
        tp.from_pandas(pd.DataFrame({"x": [1]}), points)
    with pytest.raises(BadInput, match="from_pandas"):
        tp.EmbedPoints(table)
