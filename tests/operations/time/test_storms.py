"""Closed lows, and what is made of their tracks."""

import numpy as np
import pandas as pd
import pytest
from operations.given import Given, as_mesh, globe, on_sphere, places
from scipy.spatial import KDTree

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.times import Timeline, Times
from topopilot.runtime.executor import Executor

SHEET = Grid.regular((40, 20))
KM_IN_A_DEGREE = 6371 * np.pi / 180


def dips(grid, *centres):
    """Cones of radius 3 at (x, y, depth), on a plain at 0."""
    at = places(grid)[:, :2]
    return sum((depth * (np.hypot(*(at - (x, y)).T) / 3 - 1).clip(max=0) for x, y, depth in centres), 0 * at[:, 0])


def lows_tracked(field, reach=5, **more):
    lows = tp.ComputeClosedExtrema(field, kinds=["minima"], min_depth=0.5)
    return tp.TrackPoints(lows, backend="partial", steps=-1, max_distance=reach, **more)


def two_storms(timeline=None, grid=SHEET):
    """Track 0 deepens as it goes east. Track 1 is there from step 1 to 4, and goes north and back."""
    steps = [
        dips(grid, (5 + 2 * t, 5, 2 + min(t, 4)), *[(32, 10 + 2 * (t in (2, 3)), 1)] * (1 <= t <= 4)) for t in range(6)
    ]
    dates = Timeline(Times.of(pd.Timestamp("2020-01-01") + pd.to_timedelta([0, 6, 12, 18, 30, 36], "h")))
    return lows_tracked(Given(grid, *steps, timeline=timeline or dates, units="hPa"))


def test_a_low_that_spills_over_the_edge_is_shallow_however_persistent():
    values = np.full((7, 9), 10.0)
    values[3, :3], values[3, 6] = (2, 3, 1), 5
    field = Given(Grid.regular((9, 7)), values.ravel(), units="hPa")
    found = tp.FilterPoints(tp.ComputeCriticalPoints(field, kinds=["minima"]), below=9)
    assert found.to_pandas()[["x", "persistence", "depth"]].to_numpy().tolist() == [[0, 1, 0], [2, 9, 2], [6, 5, 5]]
    assert tp.FilterPoints(found, min_depth="200 Pa").to_pandas().x.tolist() == [2, 6]
    closed = tp.ComputeClosedExtrema(field, kinds=["minima"], min_depth=3)
    assert closed.to_pandas().x.tolist() == [6]
    assert "1 more stand out by as much" in "; ".join(closed.compute().findings())
    assert tp.ComputeClosedExtrema(field, kinds=["minima"], min_depth=0).to_pandas().x.tolist() == [2, 6]


def test_the_whole_globe_has_no_edge_so_depth_is_persistence():
    grid = globe(15)
    up = on_sphere(grid)[0].round(12)
    table = tp.ComputeCriticalPoints(Given(grid, np.sin(5 * up @ (1, 0.4, 0.2)) + up[:, 2]), kinds=["minima", "maxima"])
    table = table.to_pandas()
    assert len(table) > 3
    np.testing.assert_allclose(table.depth, table.persistence)


def test_the_summary_has_real_times_and_the_peak_of_each_track():
    table = tp.SummarizeTracks(two_storms()).to_pandas()
    wanted = {
        "first_step": [0, 1],
        "steps": [6, 4],
        "last_time": ["2020-01-02 12:00:00", "2020-01-02 06:00:00"],
        "duration": [36, 24],
        "length": [10, 4],
        "displacement": [10, 0],
        "speed": [10 / 36, 4 / 24],
        "max_speed": [2 / 6, 2 / 6],
        "max_value": [-2, -1],
        "value": [-6, -1],
        "peak_step": [4, 1],
        "depth": [6, 1],
        "x": [5, 32],
        "end_x": [15, 32],
        "complete": [False, True],
    }
    assert table[list(wanted)].to_dict("list") == wanted


@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        ({"min_steps": 4}, [0, 1]),
        ({"min_steps": 5}, [0]),
        ({"min_duration": "1 day"}, [0, 1]),
        ({"min_duration": "1.5 days"}, [0]),
        ({"min_displacement": 1}, [0]),
        ({"min_length": 4}, [0, 1]),
        ({"below": "-500 Pa"}, [0]),
        ({"above": -2}, [1]),
        ({"min_depth": 6}, [0]),
        ({"above": -2, "min_steps": 5}, []),
    ],
)
def test_a_filter_keeps_whole_tracks_with_their_numbers(limit, kept):
    tracks = two_storms()
    filtered, whole = tp.FilterTracks(tracks, **limit), tracks.to_pandas()
    assert filtered.to_pandas().to_dict("list") == whole[whole.track.isin(kept)].to_dict("list")
    assert tp.SummarizeTracks(filtered).to_pandas().track.tolist() == kept
    pictures = (
        tp.EmbedTracks(filtered, labels="track"),
        tp.EmbedTrackSummary(tp.SummarizeTracks(filtered), color_by="depth"),
    )
    assert [len(Executor().at(picture, 3).primitives[1].positions) for picture in pictures] == [
        len(kept),
        2 * len(kept),
    ]


def test_a_duration_is_never_guessed():
    bare = two_storms(Timeline(Times.of(6.0 * np.arange(6))))
    assert tp.FilterTracks(bare, min_duration=24).compute().count == 1
    for tracks, duration, message in (
        (bare, "1.5 days", "no unit.*36 if those are hours"),
        (two_storms(), 2, "needs a unit"),
        (two_storms(), "2 km", "no unit of time"),
        (two_storms(), "-1 h", "at least 0"),
        (two_storms(Timeline()), "1 day", "min_steps"),
    ):
        with pytest.raises(tp.TopoPilotError, match=message):
            tp.FilterTracks(tracks, min_duration=duration)


def test_the_zeros_of_a_flow_have_no_value_to_filter_by():
    flow = Given(SHEET, *(places(SHEET)[:, :2] - (5.3 + step, 7.4) for step in range(3)))
    tracks = tp.TrackPoints(tp.ComputeVectorCriticalPoints(flow), backend="partial", steps=-1)
    assert tp.SummarizeTracks(tracks).to_pandas().speed.tolist() == pytest.approx([1])
    with pytest.raises(tp.TopoPilotError, match="have no value"):
        tp.FilterTracks(tracks, above=0).compute()


def spikes(grid, *vertices):
    return Given(grid, *(-1.0 * (np.arange(grid.size) == vertex) for vertex in vertices))


def test_lengths_and_density_follow_great_circles_across_the_date_line():
    grid = globe(5, west=-180)
    at, up = places(grid), on_sphere(grid)[0]
    path = [int(np.flatnonzero((at[:, :2] == place).all(axis=1))[0]) for place in ((150, 60), (-150, 60), (-150, 30))]
    tracks = lows_tracked(spikes(grid, *path), 40)
    arcs = np.degrees([np.arccos(up[path[a]] @ up[path[b]]) for a, b in ((0, 1), (1, 2), (0, 2))])
    row = tp.SummarizeTracks(tracks).to_pandas().iloc[0]
    assert [row.length, row.displacement] == pytest.approx(KM_IN_A_DEGREE * np.array([arcs[0] + arcs[1], arcs[2]]))
    for margin, count in ((-1, 1), (1, 0)):
        assert (
            tp.FilterTracks(tracks, min_displacement=f"{1000 * (row.displacement + margin)} m").compute().count == count
        )
    along = np.vstack([np.linspace(up[a], up[b], 3000) for a, b in (path[:2], path[1:])])
    chords = KDTree(along / np.linalg.norm(along, axis=1, keepdims=True)).query(up)[0]
    density = tp.ComputeTrackDensity(tracks, within="700 km").compute()
    np.testing.assert_array_equal(density.values, 2 * 6371 * np.arcsin(chords / 2) <= 700)


def test_a_track_that_goes_round_a_periodic_box_has_moved_and_counts_once():
    grid = Grid((np.arange(12.0), np.arange(9.0), np.zeros(1)), np.zeros(3), np.eye(3), (True, False, False))
    tracks = lows_tracked(spikes(grid, *(4 * 12 + x % 12 for x in range(1, 14, 4))))
    assert tp.SummarizeTracks(tracks).to_pandas().displacement.tolist() == [12]
    density = tp.ComputeTrackDensity(tracks, within=1).compute()
    np.testing.assert_array_equal(density.values, abs(places(grid)[:, 1] - 4) <= 1)


def test_density_adds_tracks_up_on_a_mesh_and_genesis_leaves_out_those_already_there():
    tracks, (x, y, _) = two_storms(grid=as_mesh(SHEET)), places(SHEET).T
    near = (np.hypot(x - x.clip(5, 15), y - 5) <= 10) * 1 + (np.hypot(x - 32, y - y.clip(10, 12)) <= 10)
    np.testing.assert_array_equal(tp.ComputeTrackDensity(tracks, within=10).compute().values, near)
    genesis = tp.ComputeTrackDensity(tracks, within=2, events="genesis").compute()
    np.testing.assert_array_equal(genesis.values, np.hypot(x - 32, y - 10) <= 2)
    assert near.max() == 2


def test_density_is_missing_where_there_never_was_data():
    steps = np.array([dips(SHEET, (5 + step, 5, 1)) for step in range(2)])
    steps[:, -1] = steps[0, -2] = np.nan
    density = tp.ComputeTrackDensity(lows_tracked(Given(SHEET, *steps)), within=3).compute()
    assert np.flatnonzero(np.isnan(density.values)).tolist() == [SHEET.size - 1]


def test_tracking_tells_which_step_it_is_linking():
    told = []
    Executor(told.append).at(two_storms(Timeline()), 0)
    assert [line for line in told if "Linking" in line] == [
        f"Linking the tracks, step {n}, {n + 1} of 6" for n in range(1, 6)
    ]
