"""Distances between diagrams, against GUDHI and SciPy's assignment."""

import gudhi
import numpy as np
import pytest
from gudhi import wasserstein as theirs
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial.distance import cdist

from topopilot.topology.diagrams import wasserstein
from topopilot.topology.diagrams.bottleneck import bottleneck_distance
from topopilot.topology.diagrams.pair_tree import pair_tree
from topopilot.topology.diagrams.wasserstein import wasserstein_distance


def diagram(random, size, sort):
    births, lives = random.normal(size=size), random.exponential(size=size)
    pairs = np.column_stack([births, births + (2 + lives / 10 if sort == "band" else lives)])
    return np.round(2 * pairs) if sort == "whole numbers" else pairs


def distance(one, other, order=2, ground=np.inf):
    return wasserstein_distance(pair_tree(one), pair_tree(other), order, ground)


def moves(one, other, ground):
    """Each pair has a copy on the diagonal in the other diagram."""
    ours, others = (np.diff(pairs) * 2 ** (1 / ground - 1) for pairs in (one, other))
    between = cdist(one, other, "minkowski", p=ground)
    return np.block([[between, np.tile(ours, len(one))], [np.tile(others, len(other)).T, 0 * between.T]])


@pytest.mark.parametrize("sort", ["spread", "whole numbers", "band"])
def test_both_are_gudhis(sort, monkeypatch):
    monkeypatch.setattr(wasserstein, "_WORTH_A_SAMPLE", 20)
    random = np.random.default_rng(0)
    for sizes in [(0, 0), (0, 5), (4, 0), (1, 1), *random.integers(1, 90, (20, 2))]:
        one, other = (diagram(random, size, sort) for size in sizes)
        order, ground = random.choice([1, 2, 3.5]), random.choice([1, 2, np.inf])
        wanted = theirs.wasserstein_distance(one, other, order=order, internal_p=ground)
        assert distance(one, other, order, ground) == pytest.approx(wanted, rel=1e-10)
        longest = bottleneck_distance(pair_tree(one), pair_tree(other), np.inf)
        assert longest == pytest.approx(gudhi.bottleneck_distance(one, other, 0), rel=1e-12)


@pytest.mark.parametrize("ground", [1, 2])
def test_no_matching_has_a_shorter_longest_move(ground):
    random = np.random.default_rng(1)
    for sort in ("spread", "whole numbers", "band"):
        one, other = diagram(random, 40, sort), diagram(random, 44, sort)
        longest = bottleneck_distance(pair_tree(one), pair_tree(other), ground)
        within = (csr_array(moves(one, other, ground) <= longest * share) for share in (1 - 1e-9, 1 + 1e-9))
        assert [(maximum_bipartite_matching(graph) >= 0).all() for graph in within] == [False, True]


def test_a_shifted_crowd_where_most_matchings_tie():
    random = np.random.default_rng(2)
    one, other = random.random((450, 2)) + np.array([0, 5]), random.random((430, 2)) + np.array([0.4, 5])
    costs = moves(one, other, np.inf)
    assert distance(one, other, 1) == pytest.approx(costs[linear_sum_assignment(costs)].sum(), rel=1e-10)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_tiny_moves_are_not_lost_beside_large_values(order):
    one = diagram(np.random.default_rng(3), 500, "spread")
    one = np.vstack([one, one + 1e-6, [[-1.5e308, 1.5e308]]])
    other = one + np.array([0, 1e-9])
    assert distance(one, one, order) == 0
    assert distance(one, other, order) == pytest.approx(1e-9 * 1000 ** (1 / order), rel=1e-5)
    assert distance(one[:-1], other[:-1], order) == pytest.approx(1e-9 * 1000 ** (1 / order), rel=1e-5)
    assert bottleneck_distance(pair_tree(one), pair_tree(other), np.inf) == pytest.approx(1e-9, rel=1e-5)
