import numpy as np
from hypothesis import given, settings
from topology.scalar.plain import Plain, any_fields, rows

from topopilot.topology.scalar import extremum_pairs


@settings(max_examples=200)
@given(any_fields())
def test_pairs_follow_the_elder_rule(f):
    plain, pairs = Plain(f), extremum_pairs(f)
    assert rows(pairs.minima, pairs.minimum_saddles) == plain.sweep("minima")[0]
    assert rows(pairs.maxima, pairs.maximum_saddles) == plain.sweep("maxima")[0]
    assert rows(pairs.piece_minima, pairs.piece_maxima) == plain.pieces()
    assert rows(pairs.piece_minimum_values, pairs.piece_maximum_values) == rows(
        f.values[pairs.piece_minima], f.values[pairs.piece_maxima]
    )
    for name, array in vars(pairs).items():
        ids = (np.int32, np.int64) if name.endswith(("elders", "gates")) else (np.int64,)
        assert array.ndim == 1
        assert array.dtype in ((np.float64,) if name.endswith("values") else ids)


@given(any_fields())
def test_diagrams_are_gudhis(f):
    plain, pairs = Plain(f), extremum_pairs(f)
    for sign, births, deaths, lasting in (
        (1, pairs.minimum_values, pairs.minimum_saddle_values, pairs.piece_minimum_values),
        (-1, pairs.maximum_values, pairs.maximum_saddle_values, pairs.piece_maximum_values),
    ):
        ours = [(birth, death) for birth, death in rows(sign * births, sign * deaths) if birth != death]
        ours += [(sign * birth, np.inf) for birth in lasting]
        assert sorted(ours) == sorted(map(tuple, plain.gudhi(sign).persistence_intervals_in_dimension(0)))
