"""A step's own number and time, in all that is shown."""

from contextlib import closing

import numpy as np
import pytest
import xarray as xr
from small_files import hills, rows

import topopilot as tp
from topopilot.conversation.report import time_on_show
from topopilot.workflow.answers import Inquiry, answer
from topopilot.workflow.batch import perform_all
from topopilot.workflow.outputs import Job
from topopilot.workflow.pool import Pool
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
    assert answer(Inquiry(found, Query(ask="count", time_step=1))).startswith("At step 3 (2000-02-01): 1 maximum")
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
