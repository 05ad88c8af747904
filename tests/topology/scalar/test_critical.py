import numpy as np
import pytest
from hypothesis import given, settings
from topology.scalar.plain import Plain, any_fields, field

from topopilot.errors import BadInput
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar import CriticalType, Function, critical_vertices


@settings(max_examples=200)
@given(any_fields())
def test_kinds_and_flags_follow_the_links(f):
    plain, found = Plain(f), critical_vertices(f)
    vertices = found.vertex.tolist()
    assert found.vertex.dtype == np.int64
    assert list(zip(vertices, found.kind.tolist(), strict=True)) == list(plain.kinds().items())
    assert found.on_boundary.tolist() == [plain.on_boundary(vertex) for vertex in vertices]
    assert found.from_ties.tolist() == [plain.could_be_regular(vertex) for vertex in vertices]


def test_the_diagonal_runs_from_lower_right_to_upper_left():
    assert critical_vertices(field([[0, 2], [3, 1]])).kind.tolist().count(CriticalType.MINIMUM) == 2
    assert critical_vertices(field([[2, 0], [1, 3]])).kind.tolist().count(CriticalType.MINIMUM) == 1


def test_a_torus_has_no_boundary_and_one_point_for_each_cell_of_its_homology():
    z, y, x = np.indices((9, 10, 11)) * 2 * np.pi / np.array([9, 10, 11])[:, None, None, None]
    found = critical_vertices(field(np.cos(x + 0.1) + 2 * np.cos(y + 0.1) + 3 * np.cos(z + 0.1), (True,) * 3))
    assert np.bincount(found.kind).tolist() == [1, 3, 3, 1]
    assert not found.on_boundary.any()


def test_two_samples_are_too_few_to_wrap():
    with pytest.raises(BadInput, match="y has 2"):
        critical_vertices(field(np.zeros((2, 5)), (False, True, False)))


def test_an_axis_of_one_sample_ignores_being_periodic():
    assert critical_vertices(field([1, 2, 3], (False, True, True))).vertex.tolist() == [0, 2]


@pytest.mark.parametrize("order", [np.array([2**64 - 1, 0, 2**63], np.uint64), np.array([2**63 - 1, -(2**63), 0])])
def test_an_order_may_use_its_whole_type(order):
    assert critical_vertices(field([0, 0, 0], order=order)).kind.tolist() == [3, 0, 3]


@pytest.mark.parametrize(("values", "order"), [(np.zeros(5), None), (np.zeros(6, int), None), (np.zeros(6),) * 2])
def test_arrays_that_do_not_fit_the_complex_are_refused(values, order):
    with pytest.raises(ValueError, match="Expected"):
        Function(Lattice((3, 2, 1)), values, order)
