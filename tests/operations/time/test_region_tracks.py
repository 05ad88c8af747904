from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from operations.given import Given, as_mesh, places
from scipy import ndimage

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.scene import Regions
from topopilot.runtime.executor import Executor


def strips(*steps):
    """Each text is a step, with # for a region and ? for no data."""
    rows = [np.tile([{"#": 1.0, ".": 0.0, "?": np.nan}[mark] for mark in step], 2) for step in steps]
    return tp.ComputeComponents(Given(Grid.regular((len(steps[0]), 2)), *rows), above=0.5)


def story(tracks):
    return [
        tuple(row) for row in tracks.to_pandas()[["step", "track", "event", "split_from", "merged_into"]].to_numpy()
    ]


MEETING = ".####..##.", "..#######.", "..#.#####.", "..#......."


def test_a_track_goes_on_along_the_largest_overlap_and_the_others_name_it():
    tracks = tp.TrackRegions(strips(*MEETING))
    assert story(tracks) == [
        (0, 0, "birth", -1, -1),
        (0, 1, "birth", -1, 0),
        (1, 0, "merge", -1, -1),
        (2, 0, "split", -1, -1),
        (2, 2, "split", 0, -1),
        (3, 2, "continue", -1, -1),
    ]
    assert tracks.to_pandas().x.tolist() == [2.5, 7.5, 5, 6, 2, 2]
    assert "1 merge and 1 split" in tracks.compute().findings()
    summary = tp.SummarizeTracks(tracks).to_pandas()
    assert summary[["steps", "split_from", "merged_into"]].to_numpy().tolist() == [[3, -1, -1], [1, -1, 0], [2, 0, -1]]


def test_a_filter_keeps_the_edges_among_what_is_left_and_the_picture_its_regions():
    tracks = tp.FilterTracks(tp.TrackRegions(strips(*MEETING)), min_steps=2)
    edges = tp.ComputeTrackingGraph(tracks).to_pandas()[["step", "track", "next_track", "overlap"]]
    assert edges.to_numpy().tolist() == [[0, 0, 0, 3], [1, 0, 0, 5], [1, 0, 2, 1], [2, 2, 2, 1]]
    (filling,) = (one for one in Executor().at(tp.EmbedTracks(tracks), 0).primitives if isinstance(one, Regions))
    assert np.flatnonzero(filling.labels[:10] >= 0).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(("least", "event"), [(0.25, "continue"), ("26%", "birth")])
def test_the_least_overlap_is_a_share_of_the_smaller_region(least, event):
    assert story(tp.TrackRegions(strips(".####......", "....######."), min_overlap=least))[1][2] == event


def test_a_step_with_no_data_is_bridged_and_one_with_no_regions_ends_tracks():
    tracks = tp.TrackRegions(strips("????", ".##.", "????", ".##.", "....", ".##."))
    assert [row[:3] for row in story(tracks)] == [(1, 0, "birth"), (3, 0, "continue"), (5, 1, "birth")]


def test_a_series_with_no_regions_has_empty_tables_and_pictures(tmp_path):
    tracks = tp.TrackRegions(strips("....", "...."))
    graph, summary = tp.ComputeTrackingGraph(tracks), tp.SummarizeTracks(tracks)
    assert [len(node.to_pandas()) for node in (tracks, graph, summary)] == [0, 0, 0]
    tp.screenshot([[tp.EmbedTracks(tracks)], [tp.EmbedTrackingGraph(graph)]], tmp_path / "none.png", size=(400, 200))


@pytest.mark.parametrize("shape", [(24, 30), (8, 9, 10)])
def test_events_and_lanes_of_random_regions(shape):
    values = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(8, *shape)), 1.1)
    grid = Grid.regular(shape[::-1])
    field = Given(as_mesh(grid) if len(shape) == 2 else grid, *values.reshape(8, -1))
    regions = tp.ComputeComponents(field, above=0.7 * values.std())
    labels, graph = [step.labels for step in regions.compute()], tp.ComputeTrackingGraph(regions)
    pairs = {(t, a, b) for t in range(7) for a, b in zip(labels[t], labels[t + 1], strict=True) if min(a, b) >= 0}
    assert {*map(tuple, graph.to_pandas()[["step", "region", "next_region"]].to_numpy())} == pairs
    children, table = Counter(pair[:2] for pair in pairs), tp.TrackRegions(regions).to_pandas()
    for row in table.itertuples():
        parents = [(t, a) for t, a, b in pairs if (t + 1, b) == (row.step, row.region)]
        alone = "birth" if not parents else "split" if children[parents[0]] > 1 else "continue"
        assert row.event == ("merge" if len(parents) > 1 else alone)
    assert set(table.event) == {"birth", "continue", "merge", "split"}
    assert not table.duplicated(["step", "track"]).any()
    lives = zip(graph.compute().lanes, *graph.compute().tracks.lives(), strict=True)
    assert all(
        one[0] != other[0] or one[2] + 2 < other[1] or other[2] + 2 < one[1] for one, other in combinations(lives, 2)
    )


def test_feature_regions_are_tracked_at_their_centroids():
    basins = tp.ComputeFeatureRegions(
        Given(Grid.regular((7, 2)), *[np.tile([5.0, 1, 2, 3, 4, 5, 6], 2)] * 2), by="basin", background=9
    )
    table = tp.TrackRegions(basins).to_pandas()
    assert table[["track", "x", "value"]].to_numpy().tolist() == [[0, 3, 1], [0, 3, 1]]


def test_a_vortex_is_not_continued_by_one_that_turns_the_other_way():
    grid = Grid.regular((21, 21))
    x, y, _ = (places(grid) - 10).T
    swirl = np.column_stack([-y, x]) * np.exp(-(x**2 + y**2) / 20)[:, None]
    tracks = tp.TrackRegions(tp.ComputeVortices(Given(grid, swirl, 2 * swirl, -swirl), fraction=0.2))
    assert tp.SummarizeTracks(tracks).to_pandas()[["steps", "sense"]].to_numpy().tolist() == [[2, 1], [1, -1]]
