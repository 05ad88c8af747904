"""Distance matrices, clusters, vectors and curves, against GUDHI, SciPy and brute force."""

from itertools import combinations

import numpy as np
import pytest
from gudhi import bottleneck_distance
from gudhi.wasserstein import wasserstein_distance
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import norm

import topopilot as tp
from topopilot.errors import BadParameter, Impossible
from topopilot.formats.sample_scalars import ENSEMBLE_JETS
from topopilot.numerics.distance_matrices import clusters_around_medoids, places_in_a_plane, silhouettes
from topopilot.operations.ensemble import matrix

HILLS = np.array([1, 3, 2, 2, 1, 3, 3, 1, 2])


def members():
    random, (y, x) = np.random.default_rng(0), np.indices((12, 30))
    hills = [np.exp(-((x - 5 - 10 * place) ** 2 + (y - 6) ** 2) / 5) for place in range(3)]
    return np.array(
        [np.tensordot(random.uniform(0.9, 1.1, n), hills[:n], 1) + random.random(x.shape) / 50 for n in HILLS]
    )


@pytest.fixture(scope="module")
def diagrams():
    return tp.ComputePersistenceDiagram(tp.LoadScalarField(members(), axes="m,y,x"))


def pairs(diagrams, step, dimension):
    table = diagrams.to_pandas(step)
    return table[table.finite & (table.dimension == dimension)][["birth", "death"]].to_numpy()


def test_the_matrix_is_gudhis_in_blocks_of_any_size(diagrams, monkeypatch):
    monkeypatch.setattr(matrix, "_LARGEST_GROUP", 4)
    table = tp.ComputeDistanceMatrix(diagrams, ground="euclidean").to_pandas()
    longest = tp.ComputeDistanceMatrix(diagrams, distance="bottleneck").compute().distances
    assert len(table) == 81 and table.member_j.tolist()[:3] == ["0", "1", "2"]
    for row in table[::4].itertuples():
        sides = [[pairs(diagrams, step, dimension) for step in (row.i, row.j)] for dimension in (0, 1)]
        wanted = np.hypot(*(wasserstein_distance(*both, order=2, internal_p=2) for both in sides))
        assert row.distance == pytest.approx(wanted, abs=1e-12)
        assert longest[row.i, row.j] == pytest.approx(max(bottleneck_distance(*both, 0) for both in sides), abs=1e-12)


def test_with_all_pairs_it_agrees_with_a_comparison_of_two(diagrams):
    two = (tp.ComputePersistenceDiagram(tp.LoadScalarField(values)) for values in members()[:2])
    found = tp.ComputeDistanceMatrix(diagrams, finite_only=False).compute().distances[1, 0]
    assert found == pytest.approx(tp.CompareDiagrams(*two).to_pandas().wasserstein.iloc[-1])


def test_members_cluster_by_their_hills(diagrams):
    table = tp.ClusterDiagrams(diagrams, k=3).to_pandas()
    assert table.cluster.tolist() == [0, 1, 2, 2, 0, 1, 1, 0, 2]
    assert sorted(table.cluster[table.is_medoid]) == [0, 1, 2] and table.silhouette.min() > 0.6
    with pytest.raises(BadParameter, match="only 9 members"):
        tp.ClusterDiagrams(diagrams, k=10)
    twins = tp.ComputePersistenceDiagram(tp.LoadScalarField(members()[[0, 0, 1, 1]], axes="m,y,x"))
    assert tp.ClusterDiagrams(twins, k=2).to_pandas().cluster.tolist() == [0, 0, 1, 1]
    with pytest.raises(BadParameter, match="only 2 distinct"):
        tp.ClusterDiagrams(twins, k=3).compute()


def test_the_sample_is_an_ensemble_that_clusters_by_its_jets():
    table = tp.ClusterDiagrams(tp.ComputePersistenceDiagram(tp.LoadScalarField("sample:ensemble")), k=3).to_pandas()
    assert [(2, 4, 3)[cluster] for cluster in table.cluster] == list(ENSEMBLE_JETS)
    assert table.member.tolist() == list(map(str, range(15)))


def test_medoids_silhouettes_and_places_of_points_in_a_plane():
    points = np.random.default_rng(1).normal(size=(14, 2))
    distances = cdist(points, points)
    labels, medoids = clusters_around_medoids(distances, 3)
    assert set(medoids) == set(min(combinations(range(14), 3), key=lambda some: distances[list(some)].min(0).sum()))
    assert (labels[medoids] == range(3)).all()
    own, *others = (distances[0, 1:][labels[1:] == label].mean() for label in range(3))
    assert silhouettes(distances, labels)[0] == pytest.approx((min(others) - own) / max(own, min(others)))
    places, stress = places_in_a_plane(distances)
    assert_allclose(cdist(places, places), distances, atol=1e-9)
    assert stress < 1e-9


def test_landscapes_and_images_follow_their_definitions_on_one_range(diagrams, monkeypatch):
    monkeypatch.setattr("topopilot.topology.diagrams.vectors._TENTS_AT_ONCE", 4)
    low, high = members().min(), members().max()
    births, deaths = pairs(diagrams, 1, 1).T
    table = tp.VectorizeDiagram(diagrams, kind="landscape", resolution=30, landscapes=3).to_pandas()
    tents = [
        sorted(np.minimum(level - births, deaths - level).clip(0))[::-1][:3] for level in np.linspace(low, high, 30)
    ]
    assert table.filter(like="dim").shape == (9, 2 * 3 * 30)
    assert_allclose(table.filter(like="dim1").iloc[1], np.transpose(tents).ravel(), atol=1e-12)
    image = tp.VectorizeDiagram(diagrams, kind="image", resolution=4, range=(0, 2), bandwidth=0.3).to_pandas(1)
    across, up = norm(births, 0.3), norm(deaths - births, 0.3)
    wanted = (deaths - births) / 2 @ ((across.cdf(0.5) - across.cdf(0)) * (up.cdf(1.5) - up.cdf(1)))
    assert image.dim1_2_0.item() == pytest.approx(wanted)


def test_the_curve_counts_the_pairs_with_at_least_each_persistence(diagrams):
    listed, curve = diagrams.to_pandas(1), tp.ComputePersistenceCurve(diagrams).to_pandas(1)
    assert curve["count"].tolist() == [(listed.persistence >= least).sum() for least in curve.persistence]
    assert curve.count_1[curve.persistence > 0.5].max() == 2


def test_values_that_span_more_than_any_float_give_the_distance_or_a_message(tmp_path):
    spikes = np.full((9, 9), -1.7e308)
    spikes[1, 1] = 1.7e308
    one, flat = (
        tp.ComputePersistenceDiagram(tp.LoadScalarField(v, fill_values=[])) for v in (spikes, np.zeros((9, 9)))
    )
    assert tp.CompareDiagrams(one, flat).to_pandas().iloc[-1].tolist() == ["all", 1.7e308, 1.7e308]
    with pytest.raises(Impossible, match=r"above 1\.8e308"):
        tp.CompareDiagrams(one, flat, ground="manhattan").compute()
    with pytest.raises(Impossible, match="chart can't reach"):
        tp.screenshot([tp.EmbedDiagramDistances(tp.CompareDiagrams(one, flat))], tmp_path / "chart.png")
