"""A field that is read in blocks, against the same field in memory."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import topopilot as tp
from topopilot.errors import BadInput
from topopilot.operations.scalar import blockwise_pairs as stitched
from topopilot.topology import scalar
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar.stitching import blocks_of, reduce_block, stitch


def rough(rng, shape, levels=6, gaps=0.0):
    values = rng.integers(levels, size=shape).astype(np.float32)
    values[rng.random(shape) < gaps] = np.nan
    return values


def as_sets(pairs):
    ends = (("minima", "minimum_saddles"), ("maxima", "maximum_saddles"), ("piece_minima", "piece_maxima"))
    return [sorted(zip(getattr(pairs, one), getattr(pairs, other), strict=True)) for one, other in ends]


@settings(max_examples=80)
@given(
    shape=st.tuples(st.integers(3, 11), st.sampled_from([1, 2, 5, 9]), st.integers(2, 8)).flatmap(st.permutations),
    wraps=st.tuples(*[st.booleans()] * 3),
    size=st.integers(2, 7),
    levels=st.sampled_from([1, 2, 5, 10**6]),
    gaps=st.sampled_from([0, 0.1, 0.5, 0.8]),
    seed=st.integers(0, 999),
)
def test_stitched_pairs_are_those_of_the_whole(shape, wraps, size, levels, gaps, seed):
    lattice = Lattice(tuple(shape), tuple(wrap and length > 2 for wrap, length in zip(wraps, shape, strict=True)))
    values = rough(np.random.default_rng(seed), shape[::-1], levels, gaps)
    blocks = [reduce_block(lattice, at, values[np.ix_(*at[::-1])].ravel()) for at in blocks_of(lattice, size)]
    assert as_sets(stitch(blocks)) == as_sets(scalar.extremum_pairs(scalar.Function(lattice, values.ravel())))


def sorted_rows(result):
    """Depths are not measured in blocks."""
    return sorted(zip(*(column.tolist() for name, column in result.table().items() if name != "depth"), strict=True))


def assert_same_in_blocks(field, size):
    """Simplifying a whole field may have to leave an extremum in a dead end, which doesn't outlast the threshold."""
    blocks = tp.BlockwiseReading(field, size=size)
    for make in (tp.ComputePersistenceDiagram, lambda f: tp.ComputeCriticalPoints(f, kinds=["minima", "maxima"])):
        assert sorted_rows(make(blocks).compute()) == sorted_rows(make(field).compute())
    ours, theirs = (
        tp.ComputeCriticalPoints(tp.PersistenceSimplification(f, epsilon=3, relative=False), kinds=["maxima"]).compute()
        for f in (blocks, field)
    )
    # In blocks no basin is filled, so a peak inside one keeps its whole persistence.
    shared = theirs.select(np.isin(theirs.vertices, ours.vertices))
    assert len(ours) and sorted_rows(ours) == sorted_rows(replace(shared, persistence=ours.persistence))
    assert (ours.persistence >= shared.persistence).all()
    assert not (theirs.persistence[~np.isin(theirs.vertices, ours.vertices)] >= 3).any()


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("suffix", [".npy", ".h5", ".nc", ".zarr"])
@pytest.mark.parametrize("shape", [(19, 23), (9, 12, 14)])
def test_files_give_what_they_give_in_memory(tmp_path, suffix, shape):
    rng = np.random.default_rng(len(suffix))
    values, path = rough(rng, shape, 9, 0.1), tmp_path / f"f{suffix}"
    data = xr.DataArray(values, dims=list("xzy" if len(shape) == 3 else "xy"), name="f")
    data = data.assign_coords(y=rng.permutation(shape[-1]) * 0.5)
    packing = {"f": {"dtype": "int16", "scale_factor": 0.5, "_FillValue": -99}}
    if suffix == ".npy":
        np.save(path, np.asfortranarray(values.astype(">f8")))
    elif suffix == ".h5":
        with h5py.File(path, "w") as file:
            file["f"] = values
    else:
        (data.to_netcdf if suffix == ".nc" else data.to_dataset().to_zarr)(path, encoding=packing)
    assert_same_in_blocks(tp.LoadScalarField(path, periodic=["x"]), int(rng.integers(5, 10)))


@pytest.mark.parametrize(("unevenness", "east"), [(0, 360), (1e-5, 360), (3, 360), (0, 200)])
def test_a_globe_keeps_its_seam_and_its_poles(tmp_path, unevenness, east):
    rng = np.random.default_rng(1)
    places = {"lat": np.linspace(90, -90, 10), "lon": np.arange(0, east, 20.0)}
    values = rough(rng, (10, east // 20), 9).astype(float)
    values[[0, -1]] = [[12], [4]] + unevenness * rng.random((2, east // 20))
    values[4, 3] = np.nan
    xr.DataArray(values, places, name="f").to_netcdf(tmp_path / "f.nc")
    assert_same_in_blocks(tp.LoadScalarField(tmp_path / "f.nc"), 6)


@pytest.fixture
def series(tmp_path):
    np.save(tmp_path / "f.npy", rough(np.random.default_rng(2), (3, 30, 40), 50))
    return tp.LoadScalarField(tmp_path / "f.npy", axes="t,y,x")


def test_steps_and_subsets_can_come_first(series):
    part = tp.Subsample(tp.Crop(tp.PickSteps(series, first=2, last=2), x=[3, 35], y=[2, 20]), stride=2)
    assert_same_in_blocks(part, 5)


def test_the_picture_is_of_a_subsample_that_says_so(series, monkeypatch):
    monkeypatch.setattr("topopilot.operations.load.blockwise._MOST_SAMPLES_DRAWN", 150)
    monkeypatch.setattr("topopilot.operations.load.blockwise.USUAL_SIZE", {2: 16})
    drawn = tp.BlockwiseReading(series).compute()[1]
    assert_array_equal(drawn.values, series.compute()[1].values.reshape(30, 40)[::3, ::3].ravel())
    assert "1 sample in 3" in drawn.title


def test_a_run_that_is_cut_short_goes_on_from_its_blocks(series, monkeypatch):
    diagram, calls = tp.ComputePersistenceDiagram(tp.BlockwiseReading(series, size=10)), []

    def counting(*arguments):
        calls.append(1)
        if len(calls) == 8:
            raise KeyboardInterrupt
        return reduce_block(*arguments)

    monkeypatch.setattr(stitched, "reduce_block", counting)
    with pytest.raises(KeyboardInterrupt):
        diagram.compute()[0]
    assert sorted_rows(diagram.compute()[0]) == sorted_rows(tp.ComputePersistenceDiagram(series).compute()[0])
    assert len(calls) == 4 * 3 + 1


def test_what_needs_the_whole_field_is_refused(series, study):
    blocks = tp.BlockwiseReading(series)
    for make in (
        lambda: tp.ComputeContourTree(blocks),
        lambda: tp.Smooth(blocks, sigma=1),
        lambda: tp.ComputeCriticalPoints(blocks, kinds=["saddles"]),
        lambda: tp.EmbedScalarField(tp.PersistenceSimplification(blocks, epsilon=0.1)),
        lambda: tp.BlockwiseReading(tp.Smooth(series, sigma=1)),
        lambda: tp.BlockwiseReading(tp.LoadScalarField("hills.vti")),
        lambda: tp.BlockwiseReading(tp.LoadScalarField(np.eye(4))),
        lambda: blocks.export("f.nc"),
    ):
        with pytest.raises(BadInput, match="in blocks"):
            make()
