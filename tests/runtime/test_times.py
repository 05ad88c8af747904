"""A step's own number and time, in all that is shown."""

from contextlib import closing

import numpy as np
import pytest
import xarray as xr
from small_files import hills, rows

import topopilot as tp
from topopilot.data.rows import sorts_of
from topopilot.formats.options import ExportOptions
from topopilot.reports.wording import time_on_show
from topopilot.runtime.answers import QueryJob, answer
from topopilot.runtime.batch import perform_all
from topopilot.runtime.outputs import Job
from topopilot.runtime.pool import Pool
from topopilot.workflow.query import Query
from topopilot.workflow.titles import titles_at

DAYS = [0, 1, 29, 30, 31, 65]
DATES = ["2000-01-01", "2000-01-02", "2000-01-30", "2000-02-01", "2000-02-02", "2000-03-06"]


def series(path, times=DAYS, **about):
    about = about or {"units": "days since 2000-01-01", "calendar": "360_day"}
    steps = [hills((6 + step, 6, 1)) for step in range(len(times))]
    xr.Dataset({"h": (("time", "y", "x"), steps)}, {"time": ("time", times, about)}).to_netcdf(path)
    return tp.LoadScalarField(path)


@pytest.fixture
def dated(tmp_path):
    return series(tmp_path / "dated.nc")


def peaks(field):
    return tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.5), kinds=["maxima"])


def titles(*panes, step=0):
    return titles_at(tp.Workflow([[tp.EmbedScalarField(field)] for field in panes]), step)


def test_the_caption_is_the_time_or_else_the_files_name(dated, study):
    assert titles(dated, step=2) == ([""], "2000-01-30")
    assert titles(tp.LoadScalarField("days"), step=2) == ([""], "day2.vti")
    assert titles(series(study / "one.nc", [30])) == ([""], "2000-02-01")
    assert titles(tp.LoadScalarField("hills.vti")) == ([""], "")


def test_panes_and_layers_of_other_times_each_say_their_own(dated):
    early, late = tp.PickSteps(dated, first=0, last=2), tp.PickSteps(dated, first=3, last=5)
    assert titles(early, late, step=1) == ([DATES[1], DATES[4]], "")
    mixed = tp.Workflow([tp.EmbedScalarField(early), tp.EmbedPoints(peaks(late))])
    assert titles_at(mixed, 0) == ([f"scalar field: {DATES[0]}; critical points: {DATES[3]}"], "")
    assert titles(tp.Calculate(late, early, expression="f - g"))[1] == f"{DATES[3]} and {DATES[0]}"


def test_a_picked_step_keeps_its_number_and_time(dated):
    found = peaks(tp.PickSteps(dated, first=1, last=5, stride=2))
    table = found.to_pandas()
    assert table.step.tolist() == [1, 3, 5] and table.x.tolist() == [7, 9, 11]
    assert [time[:10] for time in table.time] == DATES[1::2]
    assert answer(QueryJob(found, Query(ask="count", time_step=1))).startswith("At step 3 (2000-02-01): 1 maximum")
    assert "of step 5 (2000-03-06), out of steps 1 to 5" in time_on_show(tp.Workflow([tp.EmbedPoints(found)], step=2))


def test_a_batch_of_inputs_with_and_without_times(dated, study):
    def job(inputs):
        return Job(tp.Workflow(nodes={"p": peaks(tp.LoadScalarField(*inputs))}), (("p", study / "all.csv"),))

    with closing(Pool(workers=0)) as pool:
        assert not perform_all(job, [("days",), ("dated.nc",), ("hills.vti",)], pool).failures
    found = {(row["input"], row["step"]): (row["time"][:10], row["file"]) for row in rows(study / "all.csv")}
    assert found["days", "1"] == ("", "day1.vti")
    assert found["dated.nc", "3"] == (DATES[3], "")
    assert found["hills.vti", "0"] == ("", "")


def test_python_is_warned_of_what_a_format_cannot_hold(tmp_path):
    field = tp.LoadScalarField(np.arange(20.0).reshape(4, 5), periodic=["x"])
    with pytest.warns(UserWarning, match="periodicity"):
        field.export(tmp_path / "f.npy")


@pytest.mark.parametrize(
    ("first", "last", "steps"),
    [
        ("2000-01", "2000-01", [0, 1, 2]),
        ("2000-01-30", "2000-02", [2, 3, 4]),
        (30, "30", [3]),
        (0.5, 1e9, [1, 2, 3, 4, 5]),
    ],
)
def test_steps_are_chosen_by_their_times(dated, first, last, steps):
    table = peaks(tp.PickTimes(dated, first=first, last=last)).to_pandas()
    assert table.step.tolist() == steps and (table.x - 6).tolist() == steps


@pytest.mark.parametrize(
    ("first", "last", "told"),
    [
        ("2000-01-10", "2000-01-12", r"nearest are step 1 \(2000-01-02\) and step 2 \(2000-01-30\)"),
        (99, 99, r"nearest is step 5 "),
        ("2000-02", "2000-01", "comes before"),
        ("2000-01-31", "2000-02", "360_day calendar"),
        ("soon", 3, "give a number"),
    ],
)
def test_a_time_with_no_step_is_refused(dated, first, last, told):
    with pytest.raises(tp.TopoPilotError, match=told):
        tp.PickTimes(dated, first=first, last=last)


def test_a_picture_is_chosen_by_its_time(dated, study):
    workflow = tp.Workflow([tp.EmbedScalarField(tp.PickSteps(dated, first=2, last=5))])
    assert workflow.at_time("2000-03").step == workflow.at_time(65).step == 3
    with pytest.raises(tp.TopoPilotError, match="covers steps 3 to 4"):
        tp.screenshot(workflow, "two.png", time="2000-02")
    with pytest.raises(tp.TopoPilotError, match="no times"):
        tp.screenshot([tp.EmbedScalarField(tp.LoadScalarField("days"))], "none.png", time=1)


def test_tracks_keep_the_steps_numbers_and_times(tmp_path):
    field = tp.PickSteps(series(tmp_path / "h.nc", [0, 6, 12, 18, 48], units="hours"), first=1, last=4)
    tracks = tp.TrackPoints(peaks(field), backend="sinkhorn", steps=-1, start=1)
    table, result = tracks.to_pandas(), tracks.compute()
    assert table[["step", "time", "birth_step"]].to_numpy().tolist() == [[2, 12, 2], [3, 18, 2], [4, 48, 2]]
    assert result.shape().point_arrays["time"].tolist() == [12, 18, 48]
    lives = sorts_of(type(result))["tracks"](result).columns
    assert [lives[name].item() for name in ("first_step", "first_time", "last_time", "duration")] == [2, 12, 48, 36]
    assert all(part in "; ".join(result.findings()) for part in ("in 6 hours", "ended 0 tracks"))


def test_tracks_measure_axes_in_one_unit(tmp_path):
    """The peak moves 100 m along y, which is 100 in its own unit and 0.1 in that of x."""
    coords = {"x": ("x", np.arange(30) / 10, {"units": "km"}), "y": ("y", np.arange(20) * 100.0, {"units": "m"})}
    steps = [hills((6, 6 + step, 1)) for step in range(3)]
    xr.Dataset({"h": (("time", "y", "x"), steps)}, coords).to_netcdf(tmp_path / "h.nc")
    points = peaks(tp.LoadScalarField(tmp_path / "h.nc"))
    counts = [tp.TrackPoints(points, backend="emd", steps=-1, max_distance=km).compute().count for km in (0.11, 0.09)]
    assert counts == [1, 3]


def test_the_table_of_a_series_is_renamed_and_says_what_it_lacks(dated, study):
    exports, options = (("p", study / "p.csv"),), ExportOptions(names={"time": "date"})
    with closing(Pool(workers=0)) as pool:
        batch = perform_all(lambda _: Job(tp.Workflow(nodes={"p": peaks(dated)}), exports, options=options), [()], pool)
    assert [row["date"][:10] for row in rows(study / "p.csv")] == DATES
    assert len(batch.remarks) == 1 and "360_day" in batch.remarks[0]
