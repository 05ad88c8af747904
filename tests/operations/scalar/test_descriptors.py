"""Saddle pairs, separatrices, distances between diagrams and flat trees, against answers found another way."""

from itertools import combinations, permutations

import numpy as np
import pytest
from operations.given import Given, as_mesh, places

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.errors import Impossible


def noise(shape, seed=0, scale=1.0):
    grid = Grid.regular(shape)
    return Given(grid, scale * np.random.default_rng(seed).random(grid.size))


def test_a_ring_is_one_loop_whose_saddles_carry_its_persistence():
    grid = Grid.regular((17, 17, 9), (0.25, 0.25, 0.25), (-2, -2, -1))
    x, y, z = places(grid).T
    field = Given(grid, np.hypot(np.maximum(abs(x), abs(y)) - 1, z) + 0.2 * x)
    diagram = tp.ComputePersistenceDiagram(field, dimensions=[1]).compute()
    assert (diagram.birth[0], diagram.death[0]) == pytest.approx((0.2, 1))
    assert (diagram.persistence[1:] < 0.15).all() and "saddle–saddle" in diagram.findings()[0]
    plain, paired = (tp.ComputeCriticalPoints(field, kinds=["saddles"], pair_saddles=on).compute() for on in (0, 1))
    ends = np.isin(paired.vertices, [diagram.birth_vertex[0], diagram.death_vertex[0]])
    assert paired.persistence[ends].tolist() == [diagram.persistence[0]] * 2
    assert np.isnan(plain.persistence[ends]).any()


@pytest.mark.parametrize("convert", [lambda grid: grid, as_mesh])
def test_separatrices_of_an_egg_box_join_each_saddle_to_its_four_neighbours(convert):
    grid = Grid.regular((21, 21), (0.1, 0.1), (-0.5, -1.5, 0))
    x, y, _ = places(grid).T
    lines = tp.ComputeMorseSmaleSeparatrices(Given(convert(grid), np.cos(np.pi * x) + np.cos(np.pi * y))).compute()
    starts, stops = (grid.positions(lines.about[end])[:, :2].round(6) for end in ("saddle_vertex", "extremum_vertex"))
    own = (starts == (0, -1)).all(axis=1)
    found = {(code, *stop) for code, stop in zip(lines.codes[own], stops[own], strict=True)}
    assert own.sum() == 4 and {(0, 1, -1), (1, 0, 0)} < found


@pytest.mark.parametrize("shape", [(12, 11), (6, 6, 5)])
def test_separatrices_step_to_the_steepest_neighbour_from_each_part_of_the_link(shape):
    field = noise(shape)
    values, cells = field.compute().values, as_mesh(field.type.grid).cells
    lines, expected = tp.ComputeMorseSmaleSeparatrices(field).compute(), set()
    for saddle in tp.ComputeCriticalPoints(field, kinds=["saddles"]).compute().vertices:
        for code, height in enumerate((values, -values)):
            parts = []
            for cell in cells[(cells == saddle).any(axis=1)]:
                if below := set(cell[height[cell] < height[saddle]]):
                    parts = [p for p in parts if not p & below] + [below.union(*(p for p in parts if p & below))]
            for part in parts if len(shape) == 2 or len(parts) > 1 else ():
                path = [saddle, min(part, key=height.__getitem__)]
                while (step := min(cells[(cells == path[-1]).any(axis=1)].flat, key=height.__getitem__)) != path[-1]:
                    path.append(step)
                expected.add((code, *path))
    assert {(code, *lines.along["vertex"][lines.line == line]) for line, code in enumerate(lines.codes)} == expected


def all_matchings(one, other):
    """The moves of every way to match two small diagrams."""
    for size in range(min(len(one), len(other)) + 1):
        for ours in map(list, combinations(range(len(one)), size)):
            for theirs in map(list, permutations(range(len(other)), size)):
                rest = np.concatenate([np.delete(one, ours, axis=0), np.delete(other, theirs, axis=0)])
                yield np.append(np.abs(one[ours] - other[theirs]).max(axis=1), np.diff(rest) / 2)


@pytest.mark.parametrize(("order", "scale"), [(1, 1), (2, 1e-12), (2, 1e9)])
def test_distances_are_those_of_the_best_of_all_matchings(order, scale):
    diagrams = [tp.ComputePersistenceDiagram(noise((5, 4), seed, scale)) for seed in (1, 2)]
    found = tp.CompareDiagrams(*diagrams, order=order).compute().table()
    for dimension in (0, 1):
        sides = [np.column_stack([d.birth, d.death])[d.dimension == dimension] for d in (n.compute() for n in diagrams)]
        moves = [each / scale for each in all_matchings(*sides)]
        assert found["bottleneck"][dimension] / scale == pytest.approx(min(map(max, moves)))
        least = min(np.linalg.norm(each, order) for each in moves)
        assert found["wasserstein"][dimension] / scale == pytest.approx(least, rel=1e-9)
    assert found["bottleneck"][2] == max(found["bottleneck"][:2])


def test_equal_pairs_each_count_and_an_empty_diagram_leaves_only_the_diagonal():
    grid, spikes = Grid.regular((9, 9)), np.zeros((9, 9))
    spikes[1::3, 1::3] = 2
    sides = [tp.ComputePersistenceDiagram(Given(grid, v.ravel()), dimensions=[1]) for v in (spikes, 0 * spikes)]
    found = tp.CompareDiagrams(*sides, order=1).compute()
    assert (found.bottleneck[0], found.wasserstein[0]) == pytest.approx((1, 8))


def test_a_diagram_is_at_no_distance_from_itself_and_unlike_ones_are_refused():
    diagram = tp.ComputePersistenceDiagram(noise((9, 9)))
    assert not tp.CompareDiagrams(diagram, diagram).compute().table()["wasserstein"].any()
    with pytest.raises(Impossible, match="same dimensions"):
        tp.CompareDiagrams(diagram, tp.ComputePersistenceDiagram(noise((4, 4, 4)))).compute()


@pytest.mark.parametrize(("leaves", "dimension"), [("minima", 0), ("maxima", 1)])
def test_a_flat_trees_branches_are_the_diagrams_pairs_and_never_cross(leaves, dimension):
    field = noise((14, 14))
    shape = tp.FlattenTree(tp.ComputeMergeTree(field, leaves=leaves)).compute().shape()
    x, y, _ = shape.points.T
    branches = np.array([(y[x == column].min(), y[x == column].max()) for column in range(int(x.max()) + 1)])
    diagram = tp.ComputePersistenceDiagram(field).compute()
    rows = (diagram.dimension == dimension) | ~diagram.finite
    assert set(map(tuple, branches)) == set(zip(diagram.birth[rows], diagram.death[rows], strict=True))
    for across in shape.segments[1::2]:
        passed, height = branches[int(x[across].min()) + 1 : int(x[across].max())], y[across[0]]
        assert not ((passed[:, 0] < height) & (height < passed[:, 1])).any()
