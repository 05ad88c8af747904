"""Whole chains against closed forms, and against what is known of the samples."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial import KDTree
from small_files import hills, rows, write_grid

import topopilot as tp
from topopilot.errors import BadInput, Impossible
from topopilot.formats import sample_flows, sample_scalars


def maxima(field, epsilon):
    return tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=epsilon), kinds=["maxima"])


def assert_at(points, places, within):
    places = np.array(places, float)
    assert len(points) == len(places)
    assert KDTree(points.positions[:, : places.shape[1]]).query(places)[0].max() < within


def test_the_molecule_has_a_maximum_at_each_nucleus():
    found = maxima(tp.LoadScalarField("sample:molecule"), 0.02).compute()
    assert_at(found, sample_scalars.NUCLEI, found.grid.cell_length)


def test_the_duffing_oscillator_has_a_saddle_between_two_spiral_sinks():
    found = tp.ComputeVectorCriticalPoints(tp.LoadVectorField("sample:duffing")).compute()
    assert list(found.kind[np.argsort(found.positions[:, 0])]) == ["spiral-sink", "saddle", "spiral-sink"]
    assert_at(found, [(-1, 0), (0, 0), (1, 0)], 0.01)


def test_the_abc_flow_has_eight_saddles():
    found = tp.ComputeVectorCriticalPoints(tp.LoadVectorField("sample:abc"), kinds=["saddles"]).compute()
    assert_at(found, sample_flows.ABC_STAGNATION_POINTS, 0.05)


def test_the_stress_has_one_wedge_and_one_trisector():
    field = tp.LoadSymmetricTensorField("sample:stress")
    assert_at(tp.ComputeDegeneratePoints(field, kinds=["wedge"]).compute(), [sample_flows.STRESS_WEDGE], 0.02)
    assert_at(tp.ComputeDegeneratePoints(field, kinds=["trisector"]).compute(), [sample_flows.STRESS_TRISECTOR], 0.02)


@pytest.mark.parametrize("backend", ["emd", "sinkhorn", "partial"])
def test_the_clouds_make_nine_tracks_with_their_births_and_deaths(backend, tmp_path):
    tracks = tp.TrackPoints(maxima(tp.LoadScalarField("sample:clouds"), 0.1), backend=backend, steps=-1)
    tracks.export(tmp_path / "tracks.csv")
    lives = {row["track"]: (int(row["birth_step"]), int(row["death_step"])) for row in rows(tmp_path / "tracks.csv")}
    assert len(lives) == 9
    assert sum(birth > 0 for birth, _ in lives.values()) == 3
    assert sum(death < sample_scalars.CLOUD_STEPS - 1 for _, death in lives.values()) == 3


def test_a_step_with_no_data_is_bridged_and_reported(study):
    write_grid(study / "days/day2.vti", height=np.full((20, 30), np.nan))
    tracks = tp.TrackPoints(maxima(tp.LoadScalarField("days"), 0.1), backend="partial", steps=-1).compute()
    assert (tracks.count, tracks.bridged) == (2, (2,))
    assert "no data: 2" in tracks.findings()[-1]


def test_tracking_reads_only_its_own_steps(study):
    (study / "days/day3.vti").write_text("damaged")
    peaks = maxima(tp.LoadScalarField("days"), 0.1)
    assert set(tp.TrackPoints(peaks, backend="emd", steps=2, start=1).compute().step) == {1, 2}
    with pytest.raises(BadInput, match=r"Step 3.*day3\.vti"):
        tp.TrackPoints(peaks, backend="emd", steps=-1).compute()


def test_points_carry_the_persistence_of_the_unsimplified_field(tmp_path):
    ridge = np.array([0.0, 9, 4, 7, 6.5, 6.8, 1]) + np.array([[-20], [0], [-20]])
    field = tp.LoadScalarField(write_grid(tmp_path / "ridge.vti", f=ridge))
    found = tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=1, relative=False), kinds=["maxima"])
    assert dict(zip(found.compute().values, found.compute().persistence, strict=True)) == {9: 29, 7: 3}


def test_boundary_points_are_counted_apart_and_can_be_left_out(tmp_path):
    field = tp.LoadScalarField(write_grid(tmp_path / "f.vti", f=hills((0, 5, 1), (15, 10, 1))))
    assert "1 of them on the boundary" in tp.ComputeCriticalPoints(field, kinds=["maxima"]).compute().findings()
    assert_at(tp.ComputeCriticalPoints(field, kinds=["maxima"], boundary=False).compute(), [(15, 10)], 1e-9)


def test_the_contour_trees_points_are_its_nodes(study):
    field = tp.LoadScalarField("block.vti")
    points = tp.ComputeCriticalPoints(field, kinds=["minima", "saddles", "maxima"], on_contour_tree=True).compute()
    assert list(points.vertices) == list(tp.ComputeContourTree(field).compute().vertices)


def test_a_simplified_field_keeps_its_topology_through_a_file(tmp_path):
    noise = tp.LoadScalarField(write_grid(tmp_path / "noise.vti", f=np.random.default_rng(0).random((30, 30))))
    clean = tp.PersistenceSimplification(noise, epsilon=0.6)
    clean.export(tmp_path / "clean.vti")
    found = [
        tp.ComputeCriticalPoints(f, kinds=["minima", "maxima"])
        for f in (clean, tp.LoadScalarField(tmp_path / "clean.vti"))
    ]
    assert list(found[0].compute().vertices) == list(found[1].compute().vertices)


def test_derived_fields_chain(tmp_path):
    y, x = np.mgrid[-5:6, -5:6] * np.array([2, 0.5])[:, None, None]
    bowl = tp.LoadScalarField(write_grid(tmp_path / "bowl.vti", (0.5, 2, 1), (-2.5, -10, 0), f=x**2 + y**2))
    slope = tp.ComputeGradient(bowl)
    assert Counter(tp.ComputeVectorCriticalPoints(slope).compute().kind) == {"source": 1}
    assert_at(tp.ComputeCriticalPoints(tp.ComputeMagnitude(slope), kinds=["minima"]).compute(), [(0, 0)], 1e-9)
    np.testing.assert_allclose(tp.ComputeGradient(slope).compute().values[60], 2 * np.eye(2))


def test_contours_by_count_cut_the_range_evenly(tmp_path):
    ramp = tp.LoadScalarField(write_grid(tmp_path / "ramp.vti", f=np.tile(np.arange(9.0), (3, 1))))
    contours = tp.ComputeIsocontours(ramp, count=3).compute()
    assert contours.levels == (2, 4, 6)
    np.testing.assert_allclose(contours.points[:, 0], contours.values)


def test_a_flow_that_leaves_its_plane_is_not_taken_for_a_flat_one(tmp_path):
    y, x = np.mgrid[-2:3, -2:3].astype(float)
    path = write_grid(tmp_path / "slice.vti", p=x, velocity=np.stack([x, -y, x + 5], axis=-1))
    with pytest.raises(Impossible, match=r"velocity\[0\]"):
        tp.ComputeVectorCriticalPoints(tp.LoadVectorField(path)).compute()
    in_plane = tp.LoadVectorField(path, arrays=["velocity[0]", "velocity[1]"])
    assert list(tp.ComputeVectorCriticalPoints(in_plane).compute().kind) == ["saddle"]


def test_a_series_keeps_one_colour_range(tmp_path):
    for step in range(3):
        write_grid(tmp_path / f"run/f{step}.vti", f=np.arange(6.0).reshape(2, 3) * (step + 1))
    layers = tp.EmbedScalarField(tp.LoadScalarField(tmp_path / "run")).compute()
    assert {(layer.primitives[0].scale.low, layer.primitives[0].scale.high) for layer in layers} == {(0, 15)}


def test_filtering_3d_saddles_by_persistence_counts_the_pairs_of_saddles(tmp_path):
    noise = tp.LoadScalarField(write_grid(tmp_path / "noise.vti", f=np.random.default_rng(0).random((7, 7, 7))))
    pairs = tp.ComputePersistenceDiagram(noise, dimensions=[1]).compute()
    saddles = tp.ComputeCriticalPoints(noise, kinds=["saddles"])
    kept = tp.FilterPoints(saddles, min_persistence=0.1).compute()
    assert set(pairs.birth_vertex[pairs.persistence >= 0.1]) <= set(kept.vertices) != set()
    after_another = tp.FilterPoints(tp.FilterPoints(saddles, above=-1), min_persistence=0.1).compute()
    assert after_another.vertices.tolist() == kept.vertices.tolist()


def test_only_a_noisy_unsimplified_field_gets_advice():
    noise = np.random.default_rng(0).random((80, 80))
    raw, smooth = tp.LoadScalarField(noise), tp.LoadScalarField(noise.cumsum(axis=0).cumsum(axis=1))
    fields = raw, tp.PersistenceSimplification(raw, epsilon=0.001), smooth
    assert [len(tp.ComputeContourTree(field).compute().remarks) for field in fields] == [1, 0, 0]
