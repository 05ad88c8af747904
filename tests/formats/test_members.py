"""Ensembles are told from time series, and their members keep the names that the data gives them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import topopilot as tp
from topopilot.errors import BadParameter, Impossible

VALUES = np.random.default_rng(0).random((3, 5, 6))


def folder_of(folder, *names):
    for name, values in zip(names, VALUES, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / name, values)
    return folder


@pytest.mark.parametrize(
    ("axis", "ticks", "labels"),
    [("member", [1, 2, 5], "1 2 5"), ("number", [0.0, 1.0, 2.0], "0 1 2"), ("member_id", ["r1", "r2", "a"], "r1 r2 a")],
)
def test_a_member_axis_is_an_ensemble_and_stays_one_when_saved(tmp_path, axis, ticks, labels):
    xr.DataArray(VALUES, {axis: ticks}, (axis, "y", "x"), name="f").to_netcdf(tmp_path / "f.nc")
    tp.LoadScalarField(tmp_path / "f.nc").export(tmp_path / "again.nc")
    for name in ("f.nc", "again.nc"):
        field = tp.LoadScalarField(tmp_path / name)
        table = field.to_pandas()
        assert table.member.unique().tolist() == labels.split()
        assert "time" not in table
        assert field.type.timeline.text(2) == f"member {labels.split()[2]}"
        assert np.array_equal(field.to_xarray(), VALUES)


@pytest.mark.parametrize(
    ("names", "pattern", "labels"),
    [
        (("member_01.npy", "member_02.npy", "member_10.npy"), "", "1 2 10"),
        (("h_r1i1p1f1_gn.npy", "h_r2i1p1f1_gn.npy", "h_r3i1p1f1_gn.npy"), "", "r1i1p1f1 r2i1p1f1 r3i1p1f1"),
        (("mem1/f.npy", "mem2/f.npy", "mem3/f.npy"), "mem*/f.npy", "1 2 3"),
        (("ensemble/f4.npy", "ensemble/f5.npy", "ensemble/f6.npy"), "ensemble", "4 5 6"),
        (("ensemble/t4.npy", "ensemble/t5.npy", "ensemble/t6.npy"), "ensemble", ""),
        (("member1_0.npy", "member1_1.npy", "member1_2.npy"), "", ""),
        (("dens1.npy", "dens2.npy", "dens3.npy"), "", ""),
    ],
)
def test_names_say_whether_files_are_members(tmp_path, names, pattern, labels):
    assert tp.LoadScalarField(folder_of(tmp_path, *names) / pattern).type.timeline.members == tuple(labels.split())


def test_the_user_may_say_otherwise(tmp_path):
    folder = folder_of(tmp_path, "alice.npy", "bob.npy", "eve.npy")
    assert tp.LoadScalarField(folder / "*.npy", join="members").type.timeline.members == ("alice", "bob", "eve")
    assert tp.LoadScalarField(VALUES, axes="m,y,x").type.is_ensemble
    assert not tp.LoadScalarField(VALUES, axes="m,y,x", join="stored").type.is_ensemble


def test_files_at_one_time_are_offered_as_members(tmp_path):
    for number, values in enumerate(VALUES):
        dated = xr.DataArray(values[None], {"time": pd.date_range("2000", periods=1)}, ("time", "y", "x"), name="f")
        dated.to_netcdf(tmp_path / f"f{number}.nc")
    with pytest.raises(BadParameter) as asked:
        tp.LoadScalarField(tmp_path)
    assert asked.value.choices[0] == "members"
    assert tp.LoadScalarField(tmp_path, join="members").type.steps == 3


def test_members_can_be_picked_but_not_tracked():
    field = tp.LoadScalarField(VALUES, axes="m,y,x")
    assert tp.PickSteps(field, first=1, last=2).type.timeline.members == ("1", "2")
    with pytest.raises(Impossible, match="no order in time"):
        tp.TrackPoints(tp.ComputeCriticalPoints(field, kinds=["maxima"]), backend="emd", steps=-1)
