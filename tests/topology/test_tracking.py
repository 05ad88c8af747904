import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from topology.lattices import generators

from topopilot.topology.assignment import heaviest_matching
from topopilot.topology.tracking import default_max_distance, ended_by_reach, track

every_backend = pytest.mark.parametrize("backend", ["emd", "sinkhorn", "partial"])


def on_a_line(*steps):
    return [None if xs is None else np.outer(xs, [1.0, 0, 0]) for xs in steps]


def one_group(positions):
    return [None if points is None else np.zeros(len(points), int) for points in positions]


def tracks_of(positions, backend, max_distance, periods=None):
    return [ids.tolist() for ids in track(positions, one_group(positions), backend, max_distance, periods)]


def saving_and_best(old, new, backend, cap):
    """What the links save over leaving every point unlinked, and the most that any could."""
    _, ids = track([old, new], one_group([old, new]), backend, cap)
    linked = np.flatnonzero(ids < len(old))
    distances = cdist(old, new)
    assert len(set(ids)) == len(ids)
    assert (distances[ids[linked], linked] <= cap).all()
    savings = cap - np.minimum(distances, cap)
    return savings[ids[linked], linked].sum(), savings[linear_sum_assignment(savings, maximize=True)].sum()


@every_backend
@settings(max_examples=30)
@given(generators, st.integers(1, 300), st.integers(1, 300), st.sampled_from([0.02, 0.1, 0.3, 5]))
def test_every_backend_solves_the_capped_assignment(backend, rng, before, after, cap):
    saving, best = saving_and_best(rng.random((before, 3)), rng.random((after, 3)), backend, cap)
    assert saving == pytest.approx(best, rel=1e-6)


@given(generators, st.integers(1, 12), st.integers(1, 12), st.sampled_from([1, 4, 1000]))
def test_any_starting_prices_lead_to_the_heaviest_matching(rng, rows, columns, heaviest):
    weights = rng.integers(1, heaviest + 1, (rows, columns)) * (rng.random((rows, columns)) < 0.5)
    weights[-1, -1] = 1
    edges = np.nonzero(weights)
    mates = heaviest_matching(*edges, weights[edges], rng.integers(0, 2 * heaviest, columns))
    matched = np.flatnonzero(mates >= 0)
    assert len(set(mates[matched])) == len(matched) and weights[matched, mates[matched]].all()
    assert weights[matched, mates[matched]].sum() == weights[linear_sum_assignment(weights, maximize=True)].sum()


def test_one_large_group_gets_the_same_tracks_from_every_backend_and_is_announced():
    positions, announced = list(np.random.default_rng(0).random((3, 3500, 3)) * (1, 1, 0)), []
    assert tracks_of(positions, "partial", 0.03) == tracks_of(positions, "sinkhorn", 0.03)
    assert tracks_of(positions, "partial", 0.03) == tracks_of(positions, "emd", 0.03)
    track([points[:9] for points in positions], [np.zeros(9)] * 3, "partial", 0.03, announce=announced.append)
    assert announced == [1, 2]


@every_backend
def test_the_cap_comes_before_solving(backend):
    # Uncapped, it is as cheap to shift every point along as to carry the first to the far end.
    assert tracks_of(on_a_line([0, 10, 20], [9.9, 19.9, 50]), backend, 3) == [[0, 1, 2], [1, 2, 3]]


@every_backend
def test_the_nearest_pair_gives_way_to_a_cheaper_whole(backend):
    assert tracks_of(on_a_line([0, 1], [0.6, 1.6]), backend, 2) == [[0, 1], [0, 1]]


@every_backend
def test_a_missing_step_is_bridged_and_an_empty_one_ends_tracks(backend):
    positions = on_a_line(None, [0, 9], None, [10.5, 1.5], [], [1.5])
    assert tracks_of(positions, backend, 1) == [[], [0, 1], [], [1, 0], [], [2]]


@every_backend
def test_points_match_only_within_their_group(backend):
    groups = [np.array([0, 1]), np.array([1, 0, 2])]
    assert track(on_a_line([0, 1], [0, 1, 0]), groups, backend, 5)[1].tolist() == [1, 0, 2]


@every_backend
def test_a_track_crosses_a_periodic_seam(backend):
    positions, periods = on_a_line([9.7, 5], [5, 0.2]), np.array([[10.0, 0, 0], [3, 10, 0]])
    assert tracks_of(positions, backend, 1, periods) == [[0, 1], [1, 0]]
    assert tracks_of(positions, backend, 1) == [[0, 1], [1, 2]]


@every_backend
@pytest.mark.parametrize("unit", [1, 0.1, 1e-200])
def test_the_greatest_distance_is_allowed_and_so_are_none_and_any(backend, unit):
    assert tracks_of(on_a_line([unit, 50 * unit], [3 * unit]), backend, 2 * unit) == [[0, 1], [0]]
    assert tracks_of(on_a_line([unit], [unit], [900 * unit]), backend, np.inf) == [[0], [0], [0]]


@every_backend
def test_ties_fall_the_same_way_in_any_unit(backend):
    positions = list(np.random.default_rng(0).integers(0, 60, (3, 400, 3)) * (1, 1, 0))
    results = []
    for unit in (1, 1e-3, 0.7e4):
        scaled = [(points + 17) * unit for points in positions]
        results.append(tracks_of(scaled, backend, default_max_distance(scaled, one_group(scaled), unit)))
    assert results[0] == results[1] == results[2]


def test_the_default_distance_is_at_least_two_cells():
    positions = on_a_line([0, 100, 200], [0, 100, 200], None, [0, 100, 200])
    assert default_max_distance(positions, one_group(positions), 4) == 8
    assert default_max_distance(positions[:1], one_group(positions[:1]), 4) == 8


def test_the_default_distance_respects_groups_and_seams():
    positions, groups = on_a_line([9], [9, 1]), [np.array([0]), np.array([1, 0])]
    assert default_max_distance(positions, groups, 0.1) >= 8
    assert 2 <= default_max_distance(positions, groups, 0.1, np.array([[10.0, 0, 0]])) < 8


def lattice(side, spacing):
    return spacing * np.indices((side, side, 1), float).reshape(3, -1).T


def faults(places, alive=None, times=None, periods=None, sphere=False):
    """The true links that the default reach misses, and the false ones that it makes. Places are [step, point]."""
    alive = np.ones(places.shape[:2], bool) if alive is None else alive
    positions = [np.rint(step[there]) for step, there in zip(places, alive, strict=True)]
    metric = periods, sphere, times
    reach = default_max_distance(positions, one_group(positions), 1, *metric)
    ids = np.full(alive.shape, -1)
    ids[alive] = np.concatenate(track(positions, one_group(positions), "emd", reach, *metric, 1))
    kept = (ids[1:] == ids[:-1]) & alive[1:]
    return (alive[1:] & alive[:-1]).sum() - kept.sum(), alive.sum() - (ids.max() + 1) - kept.sum()


def moving(starts, velocities, times=range(10)):
    return np.array([starts + time * np.asarray(velocities) for time in times])


@pytest.mark.parametrize("speed", [3, 5, 8])
def test_a_few_fast_points_are_followed_among_many_still_ones(speed):
    starts = np.vstack([lattice(10, 12), [(1, 6, 0), (3, 54, 0)]])
    velocities = np.zeros_like(starts)
    velocities[-2:, 0] = speed
    assert faults(moving(starts, velocities)) == (0, 0)


def test_a_dense_drift_out_of_the_domain_and_round_a_periodic_one():
    places = moving(lattice(14, 6) - (24, 24, 0), (2, 1, 0))
    assert faults(places, ((places >= 0) & (places < 50)).all(axis=2)) == (0, 0)
    assert faults(moving(lattice(8, 7), (2.4, 1, 0)) % 56, periods=56 * np.eye(3)[:2]) == (0, 0)


def test_a_death_is_not_linked_to_its_neighbours_birth():
    rng, steps = np.random.default_rng(0), np.arange(10)[:, None]
    births = rng.integers(-4, 10, 400)
    assert faults(moving(lattice(20, 7), (0.5, 0, 0)), (births <= steps) & (steps < births + 4)) == (0, 0)


def test_the_reach_follows_long_and_short_intervals():
    times = np.array([0, 1, 2, 3, 8, 8.1, 9.1, 10.1])
    assert faults(moving(lattice(2, 90) + 0.4, (2, 0, 0), times), times=times) == (0, 0)


def test_a_mover_crosses_the_date_line_near_the_pole():
    places = moving(np.array([(120.0, 75, 0), (0, 0, 0), (40, -30, 0)]), [(20, 0, 0), (0, 0, 0), (0, 0, 0)])
    places[..., 0] = (places[..., 0] + 180) % 360 - 180
    assert faults(places, sphere=True) == (0, 0)


def test_only_a_track_that_had_a_point_to_go_to_was_ended_by_the_reach():
    positions = on_a_line([0, 50, 90], [1, 60], None, [1])
    assert ended_by_reach(one_group(positions), track(positions, one_group(positions), "emd", 2)) == 1
