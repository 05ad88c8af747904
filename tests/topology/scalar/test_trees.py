import numpy as np
import pytest
from hypothesis import given, settings
from topology.scalar.plain import Plain, any_fields, field, rows

from topopilot.errors import Impossible
from topopilot.topology.scalar import contour_tree, merge_tree, merge_tree_nodes


@settings(max_examples=150)
@given(any_fields())
def test_merge_trees_follow_the_components(f):
    plain, both = Plain(f), set()
    kinds = plain.kinds()
    for leaves in ("minima", "maxima"):
        tree, (_, nodes, arcs) = merge_tree(f, leaves), plain.sweep(leaves)
        assert rows(tree.lower, tree.upper) == arcs
        assert tree.nodes.tolist() == nodes
        assert tree.node_kinds.tolist() == [kinds[node] for node in nodes]
        both.update(nodes)
    assert merge_tree_nodes(f).tolist() == sorted(both)


def check_contour_tree(f):
    plain = Plain(f)
    if plain.has_loops():
        with pytest.raises(Impossible, match="merge tree"):
            contour_tree(f)
    else:
        tree = contour_tree(f)
        assert rows(tree.lower, tree.upper) == plain.contour_arcs()
        assert tree.nodes.tolist() == merge_tree_nodes(f).tolist()


@settings(max_examples=250)
@given(any_fields())
def test_the_contour_tree_follows_the_contours_unless_the_domain_has_loops(f):
    check_contour_tree(f)


@pytest.mark.parametrize("periodic", [(False, False, False), (True, False, False), (True, True, False), (True,) * 3])
@pytest.mark.parametrize(
    "gaps",
    [
        pytest.param([np.s_[2, 2, 2]], id="cavity"),
        pytest.param([np.s_[:, 2, 2]], id="tunnel"),
        pytest.param([np.s_[2, 2, 2], np.s_[:, 4, 4]], id="cavity and tunnel"),
        pytest.param([np.s_[:, :, 0]], id="wall"),
        pytest.param([np.s_[0], np.s_[:, 0], np.s_[:, :, 0], np.s_[3, 3, 3]], id="walls and cavity"),
    ],
)
def test_cavities_are_not_loops_and_walls_cut_them(gaps, periodic):
    values = np.random.default_rng(0).random((6, 6, 6))
    for gap in gaps:
        values[gap] = np.nan
    check_contour_tree(field(values, periodic))
