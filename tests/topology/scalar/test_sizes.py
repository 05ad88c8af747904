"""Fields too small to have any topology, and fields large enough to be shared among threads."""

from inspect import signature

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from topology.scalar.plain import any_fields, field

from topopilot.kernels import threads
from topopilot.topology import scalar
from topopilot.topology.scalar import adjacency, descent, flooding, lattice, splicing, sweep
from topopilot.topology.scalar import st_numbering as bipolar
from topopilot.topology.scalar.adjacency import stable_order


def everything(f):
    pairs = scalar.extremum_pairs(f)
    trees = scalar.merge_tree(f, "minima"), scalar.merge_tree(f, "maxima"), scalar.contour_tree(f)
    results = scalar.critical_vertices(f), pairs, *trees
    ends = scalar.flow_ends(f)
    sparse = [array for result in results for array in vars(result).values()]
    return sparse, [*vars(scalar.simplify(f, pairs, 0.4)).values(), *ends, scalar.regions(*ends)]


def test_a_wholly_missing_field_has_no_topology():
    sparse, (values, _, stuck, *labels) = everything(field(np.full((3, 4, 5), np.nan)))
    assert not any(len(array) for array in [*sparse, stuck])
    assert np.isnan(values).all()
    assert (np.array(labels) == -1).all()


def test_a_single_point_is_a_minimum_and_its_own_piece():
    f = field([7])
    pairs, tree = scalar.extremum_pairs(f), scalar.contour_tree(f)
    assert pairs.piece_minima.tolist() == pairs.piece_maxima.tolist() == [0]
    assert (tree.nodes.tolist(), tree.node_kinds.tolist(), tree.lower.tolist()) == ([0], [0], [])
    assert not len(scalar.simplify(f, pairs, 1).stuck)


@pytest.mark.parametrize("shape", [(37, 61, 67), (61, 2501)])
def test_results_do_not_depend_on_the_threads(shape, monkeypatch):
    f = field(np.random.default_rng(0).random(shape).round(2))
    monkeypatch.setattr(threads, "usable_cores", lambda: 7)
    threaded = everything(f)
    monkeypatch.setattr(threads, "usable_cores", lambda: 1)
    monkeypatch.setattr(threads, "SLABS_PER_CORE", 1)
    np.testing.assert_equal(threaded, everything(f))


@given(any_fields(), st.integers(1, 12))
def test_sifting_the_forks_in_slabs_changes_no_merge(f, least_slab):
    def results():
        pairs = scalar.extremum_pairs(f)
        return [vars(result) for result in (pairs, scalar.merge_tree(f, "maxima"), scalar.simplify(f, pairs, 0.4))]

    whole = results()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "_LEAST_SLAB", least_slab)
        np.testing.assert_equal(results(), whole)


@given(any_fields(), st.integers(1, 40))
def test_links_do_not_depend_on_how_many_vertices_are_compared_at_a_time(f, batch):
    whole = vars(scalar.critical_vertices(f))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lattice, "_BATCH", batch)
        np.testing.assert_equal(vars(scalar.critical_vertices(f)), whole)


def test_levels_that_differ_only_in_their_last_bits_are_sorted(monkeypatch):
    monkeypatch.setattr(adjacency, "_WORTH_TWO_THREADS", 100)
    rng = np.random.default_rng(0)
    levels = rng.choice([-1e300, -1, 0.5, 3], 5000) * (1 + 2.0**-52 * rng.integers(0, 99, 5000))
    assert stable_order(levels).tolist() == np.argsort(levels, kind="stable").tolist()
    labels = 7 * rng.permutation(5000)
    for own in (levels, levels.clip(-9, 9).astype(np.float32)):
        assert stable_order(own, labels).tolist() == labels[np.lexsort((labels, own))].tolist()


def test_number_types_and_layouts_share_their_kernels():
    values = np.random.default_rng(0).random(800)
    for flat in (values[:400], values[::2], values[:400].astype(np.float32), np.frombuffer(values[:400].tobytes())):
        everything(scalar.Function(field(np.zeros((20, 20))).complex, flat))
    kernels = lattice._classify, descent._follow, sweep._merge, flooding._flood, bipolar._orient, splicing._shift
    # Meshes bring one more signature to some, as their patterns are wider than a byte. So do keys of four bytes.
    for kernel in kernels:
        names, signatures = list(signature(kernel.py_func).parameters), kernel.dispatcher.signatures
        named = [dict(zip(names, types, strict=True)) for types in signatures]
        assert len(signatures) == len({(types.get("pattern"), types.get("keys")) for types in named})
