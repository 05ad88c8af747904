"""Requests about storms, as their students would make them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from grammar.talking import last_reply, planning
from small_files import hills

from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
from topopilot.workflow.file import from_document

TRACKING = "track the closed lows of msl.nc with a depth of at least 2 hPa over all steps, with partial"
TRACKS = [("ComputeClosedExtrema", {"min_depth": 200}), ("TrackPoints", {})]
COMPONENTS = ("ComputeComponents", {"below": 101_000})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One low moves a degree east each day for three days, and another is there for the first day."""
    folder = tmp_path_factory.mktemp("weather")
    steps = [101_300 - hills((6 + day, 6, 900), *[(24, 13, 500)] * (day < 2)) for day in range(4)]
    axes = {"time": pd.date_range("2020-01-01", periods=4), "lat": np.arange(-6.0, 14), "lon": np.arange(30.0)}
    xr.DataArray(steps, axes, tuple(axes), "msl", {"units": "Pa"}).to_netcdf(folder / "msl.nc")
    return folder


@pytest.mark.parametrize(
    ("messages", "chain"),
    [
        (["show the closed lows of msl.nc", "2 hPa"], TRACKS[:1]),
        (["show the closed highs of msl.nc, at least 4 hPa deep"], [("ComputeClosedExtrema", {"kinds": ("maxima",)})]),
        (["show the lows with a closed contour in msl.nc", "200"], TRACKS[:1]),
        (
            [TRACKING, "keep the tracks that last a day and a half"],
            [*TRACKS, ("FilterTracks", {"min_duration": "1.5 day"})],
        ),
        ([TRACKING, "only those lasting 3 steps"], [*TRACKS, ("FilterTracks", {"min_steps": 3})]),
        (
            [TRACKING, "only the tracks that move at least 100 km"],
            [*TRACKS, ("FilterTracks", {"min_displacement": 100})],
        ),
        ([TRACKING, "only the tracks with value below 990 hPa"], [*TRACKS, ("FilterTracks", {"below": 99_000})]),
        ([TRACKING, "summarize them, coloured by lifetime"], [*TRACKS, ("SummarizeTracks", {})]),
        ([TRACKING, "show the track density", "500 km"], [*TRACKS, ("ComputeTrackDensity", {"within": 500})]),
        (
            [TRACKING, "show the genesis density within 80 km"],
            [*TRACKS, ("ComputeTrackDensity", {"events": "genesis"})],
        ),
        (["show the time mean of msl.nc"], [("ReduceTime", {"how": "mean"})]),
        (["show the maximum of msl.nc over time"], [("ReduceTime", {"how": "max"})]),
        (["show msl.nc", "subtract the time mean"], [("ReduceTime", {"how": "anomaly"})]),
        (["show the deseasonalised anomaly of msl.nc"], [("ReduceTime", {"baseline": "month"})]),
        (["show the anomaly of msl.nc from the monthly climatology"], [("ReduceTime", {"baseline": "month"})]),
        (["show the anomaly of msl.nc", "show the time mean instead"], [("ReduceTime", {"how": "mean"})]),
        (["show the time mean of msl.nc", "only steps 0 to 2"], [("PickSteps", {"last": 2}), ("ReduceTime", {})]),
        (
            ["track the connected components of msl.nc below 1010 hPa", "with an overlap of 30%"],
            [COMPONENTS, ("TrackRegions", {"min_overlap": 0.3})],
        ),
        (
            ["track the connected components of msl.nc below 1010 hPa", "show their merges and splits"],
            [COMPONENTS, ("TrackRegions", {}), ("ComputeTrackingGraph", {})],
        ),
    ],
)
def test_a_request_runs_at_once_as_it_was_meant(folder, messages, chain):
    reply = last_reply(planning(folder), *messages)
    assert reply.status == "done", reply.text
    nodes = list(from_document(reply.workflow).embeddings[-1].lineage())[1:-1]
    assert [node.name() for node in nodes] == [name for name, _ in chain]
    assert all(values.items() <= dict(node.params).items() for node, (_, values) in zip(nodes, chain, strict=True))


def test_a_question_about_tracks_is_in_the_units_of_their_table(folder):
    chat = Conversation(Builtin(), folder / "out", folder)
    try:
        assert last_reply(chat, TRACKING, "summarize them").status == "done"
        for condition, count in (
            ("duration above 2 days", 1),
            ("displacement above 300 km", 1),
            ("displacement above 340 km", 0),
        ):
            assert f"{count} track" in chat.say(f"how many tracks have {condition}?").text.replace(
                "no track", "0 track"
            )
    finally:
        chat.close()
