import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from topology.scalar.plain import Plain, any_fields, field

from topopilot.topology.scalar import Function, critical_vertices, extremum_pairs, flooding, simplification, simplify


def persistences(plain):
    """Of the minima, and of the maxima."""
    return [
        {vertex: abs(plain.values[vertex] - plain.values[saddle]) for vertex, saddle in plain.sweep(leaves)[0]}
        | {piece[leaves == "maxima"]: np.inf for piece in plain.pieces()}
        for leaves in ("minima", "maxima")
    ]


def thresholds(plain):
    return sorted({0, np.inf}.union(*(side.values() for side in persistences(plain))))


def checked(f, plain, threshold):
    result = simplify(f, extremum_pairs(f), threshold)
    simple = Function(f.complex, result.values, result.order)
    after = Plain(simple)
    minima, maxima = ({v for v, lasts in side.items() if lasts >= threshold} for side in persistences(plain))
    survivors = minima | maxima
    assert after.minima() >= minima
    assert after.maxima() >= maxima
    assert result.stuck.tolist() == sorted((after.minima() | after.maxima()) - survivors)
    if stuck := set(result.stuck.tolist()):
        assert [len(part & stuck) for part in plain.dead_ends(survivors)] == [1] * len(stuck)
    assert all(after.values[vertex] == plain.values[vertex] for vertex in survivors)
    assert all(abs(after.values[vertex] - plain.values[vertex]) <= threshold for vertex in plain.rank)
    assert after.rank.keys() == plain.rank.keys()
    assert after.values_follow_order()
    assert result.values.dtype == f.values.dtype
    return simple, after


@settings(max_examples=250)
@given(
    any_fields(),
    st.sampled_from([0, 3, flooding._LARGE]),
    st.sampled_from([0, 64]),
    st.sampled_from([1, 16]),
    st.sampled_from([0, simplification._WORTH_A_TRY]),
    st.data(),
)
def test_exactly_the_persistent_extrema_survive_twice_over(f, large, tiny, few, worth_a_try, data):
    """The sizes that choose between the ways of flooding and of checking are scaled down to these fields."""
    plain = Plain(f)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flooding, "_LARGE", large)
        patch.setattr(simplification, "_TINY", tiny)
        patch.setattr(simplification, "_FEW", few)
        patch.setattr(simplification, "_WORTH_A_TRY", worth_a_try)
        for _ in range(2):
            f, plain = checked(f, plain, data.draw(st.sampled_from(thresholds(plain)[::-1])))


@pytest.mark.parametrize("shape", [(9, 10), (4, 4, 5), (2, 30), (30,)])
@pytest.mark.parametrize("missing", [0, 0.25])
def test_every_threshold(shape, missing):
    rng = np.random.default_rng(0)
    f = field(np.where(rng.random(shape) < missing, np.nan, rng.random(shape)))
    plain = Plain(f)
    for threshold in thresholds(plain):
        checked(f, plain, threshold)
        checked(f, plain, np.nextafter(threshold, np.inf))


def test_peaks_are_cut_and_basins_filled_to_their_saddles():
    f = field([0, 5, 4, 7, 6, 9])
    result = simplify(f, extremum_pairs(f), 2)
    assert result.values.tolist() == [0, 4, 4, 6, 6, 9]
    f = field([[5, 5, 5, 9], [5, 4, 5, 5], [5, 5, 5, 5], [5, 5, 5, 0]])
    assert simplify(f, extremum_pairs(f), 2).values[5] == 5


def test_a_dead_end_keeps_one_extremum():
    f = field([3, 1, 2, 0, 9])
    result = simplify(f, extremum_pairs(f), 5)
    assert (result.values.tolist(), result.stuck.tolist()) == ([0, 0, 0, 0, 9], [0])


def test_a_chain_of_rooms_keeps_one_extremum():
    rooms = np.random.default_rng(0).random((3, 19))
    rooms[::2, 3::4] = np.nan
    rooms[0, :2] = -5, 5
    f = field(rooms)
    assert len(simplify(f, extremum_pairs(f), 2).stuck) == 1


def test_a_long_corridor_is_ordered_out_along_one_wall_and_back_along_the_other():
    """Floods from alternate sides advance one step in a round here, and would not finish."""
    corridor = np.tile(np.linspace(1, 2, 200_000), (2, 1))
    corridor[:, 0] = 0, 9
    f = field(corridor)
    result = simplify(f, extremum_pairs(f), 5)
    assert critical_vertices(Function(f.complex, result.values, result.order)).vertex.tolist() == [0, 200_000]


def test_values_may_span_their_whole_type():
    huge = np.finfo(float).max
    f = field(np.random.default_rng(0).choice([-huge, -huge / 2, -5e-324, 0, 5e-324, huge / 2, huge], (9, 9)))
    checked(f, Plain(f), huge)


@pytest.mark.parametrize("least", [-(2**31), 1 - 2**31, 2**31 - 80])
def test_an_order_may_reach_the_ends_of_its_type(least):
    ranks = np.random.default_rng(0).permutation(80)
    f = field(np.where(ranks == 40, np.nan, ranks).reshape(8, 10))
    f = Function(f.complex, f.values, (ranks + least).astype(np.int32))
    checked(f, Plain(f), 30)


@given(any_fields(), st.floats(0, 1))
def test_the_pairs_give_the_basins_that_a_new_sweep_would(f, share):
    pairs = extremum_pairs(f)
    threshold = share * pairs.extent if len(pairs.piece_minima) else 0
    swept = simplify(f, pairs, threshold)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simplification, "_WORTH_A_TRY", 0)
        np.testing.assert_equal(simplify(f, pairs, threshold).values, swept.values)


@pytest.mark.parametrize("threshold", [-1, np.nan])
def test_a_threshold_must_be_a_length(threshold):
    f = field([0, 1])
    with pytest.raises(ValueError, match="threshold"):
        simplify(f, extremum_pairs(f), threshold)
