from hypothesis import given
from hypothesis import strategies as st
from topology.scalar.plain import Plain, any_fields, components

from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA
from topopilot.topology.scalar.extremum_regions import branch_owners


@given(any_fields(), st.sampled_from([MINIMA, MAXIMA]))
def test_a_vertex_is_on_the_branch_of_the_eldest_extremum_that_it_is_joined_to_at_its_own_level(f, side):
    plain = Plain(f)
    sweep = sorted(plain.rank, key=plain.rank.get, reverse=side == MAXIMA)
    expected = [-1] * f.complex.size
    for count, vertex in enumerate(sweep[:40], 1):
        (own,) = [part for part in components(set(sweep[:count]), plain.adjacent) if vertex in part]
        expected[vertex] = min(own, key=sweep.index)
    checked = [vertex for vertex in range(f.complex.size) if vertex not in sweep[40:]]
    assert branch_owners(f, side)[checked].tolist() == [expected[vertex] for vertex in checked]
