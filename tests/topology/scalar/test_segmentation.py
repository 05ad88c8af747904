from hypothesis import given
from topology.scalar.plain import Plain, any_fields

from topopilot.topology.scalar import flow_ends, regions


@given(any_fields())
def test_a_region_is_the_vertices_with_one_pair_of_flow_ends(f):
    plain, (to_minimum, to_maximum) = Plain(f), flow_ends(f)
    ends = [(plain.flow_end(vertex, min), plain.flow_end(vertex, max)) for vertex in range(f.complex.size)]
    assert list(zip(to_minimum.tolist(), to_maximum.tolist(), strict=True)) == ends
    labels = {(-1, -1): -1}
    assert regions(to_minimum, to_maximum).tolist() == [labels.setdefault(pair, len(labels) - 1) for pair in ends]
