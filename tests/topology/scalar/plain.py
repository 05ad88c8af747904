"""Scalar topology straight from its definitions, on an explicit list of simplices, and fields to try it on."""

from collections import Counter, defaultdict
from itertools import combinations, pairwise, permutations, product

import gudhi
import numpy as np
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from topopilot.topology.complexes import Lattice, Triangulation
from topopilot.topology.scalar import Function


def field(values, periodic=(False, False, False), order=None):
    """From an array indexed [z, y, x], [y, x] or [x]."""
    values = np.asarray(values, float)
    return Function(Lattice((*values.shape[::-1], 1, 1)[:3], periodic), values.ravel(), order)


@st.composite
def fields(draw, missing=(0, 0, 0.05, 0.2, 0.5, 0.8), wrap=(False, False, False, True)):
    longest, spans = draw(st.sampled_from([(24, 1), (4, 2), (12, 2), (12, 2), (3, 3), (6, 3), (6, 3)]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = tuple(rng.permutation([*rng.integers(max(1, longest // 3), longest + 1, spans), 1, 1][:3]).tolist())
    periodic = tuple(draw(st.sampled_from(wrap)) and length >= 3 for length in shape)
    lattice = Lattice(shape, periodic)
    levels = draw(st.sampled_from([10**6, 10**6, 20, 5, 2, 1]))
    values = rng.integers(0, levels, lattice.size) - levels // 2
    values = (values * draw(st.sampled_from([1, 0.1, 1e-40, 1e30]))).astype(draw(st.sampled_from(["f4", "f8"])))
    values[values == 0] *= rng.choice([-1, 1], np.count_nonzero(values == 0))
    values[rng.random(lattice.size) < draw(st.sampled_from(missing))] = np.nan
    values.flags.writeable = False
    order = None
    if draw(st.integers(0, 4)) == 4:
        order = 3 * np.unique(values, return_inverse=True)[1] + rng.integers(0, 3, lattice.size)
    return Function(lattice, values, order)


@st.composite
def mesh_fields(draw):
    """On a Delaunay mesh or a renumbered lattice, perhaps with cells knocked out, which leaves holes and necks."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    dimension = draw(st.sampled_from([2, 3]))
    if draw(st.booleans()):
        rows = Delaunay(rng.random((draw(st.integers(5, 50)), dimension))).simplices
    else:
        wraps = draw(st.booleans()), draw(st.booleans()), False
        rows = np.array(list(cells(Lattice((4, 5, 2 * dimension - 3), wraps))))
    rows = rows[np.append(True, rng.random(len(rows) - 1) >= draw(st.sampled_from([0, 0, 0.05, 0.5])))]
    used, rows = np.unique(rows, return_inverse=True)
    values = rng.integers(0, draw(st.sampled_from([10**6, 10**6, 20, 5])), len(used)).astype(float)
    values[rng.random(len(used)) < draw(st.sampled_from([0, 0, 0.05, 0.3]))] = np.nan
    return Function(Triangulation(len(used), rng.permuted(rng.permutation(len(used))[rows], axis=1)), values)


def any_fields():
    return st.one_of(fields(), fields(), mesh_fields())


def components(vertices, adjacent):
    left, found = set(vertices), []
    while left:
        component = [left.pop()]
        for vertex in component:
            component += adjacent[vertex] & left
            left -= adjacent[vertex]
        found.append(set(component))
    return found


def cells(lattice):
    """Each square or cube is cut along the monotone paths between two opposite corners, with x reversed."""
    axes = [axis for axis in range(3) if lattice.shape[axis] > 1]
    corners = [range(n if wraps else max(n - 1, 1)) for n, wraps in zip(lattice.shape, lattice.periodic, strict=True)]
    for corner, turns in product(product(*corners), permutations(axes)):
        point = list(corner)
        if axes:
            point[axes[0]] += 1
        path = [tuple(point)]
        for axis in turns:
            point[axis] += -1 if axis == axes[0] else 1
            path.append(tuple(point))
        yield np.ravel_multi_index(np.transpose(path), lattice.shape, mode="wrap", order="F").tolist()


class Plain:
    def __init__(self, f):
        self.dimension = f.complex.dimension
        self.values = f.values.tolist()
        levels = self.values if f.order is None else f.order.tolist()
        self.ascending = sorted(np.flatnonzero(~np.isnan(f.values)).tolist(), key=lambda v: (levels[v], v))
        self.rank = {vertex: rank for rank, vertex in enumerate(self.ascending)}
        self.cells = list(cells(f.complex)) if isinstance(f.complex, Lattice) else f.complex.cells.tolist()
        self.simplices = {tuple(sorted(v for v in cell if v in self.rank)) for cell in self.cells} - {()}
        self.adjacent = defaultdict(set)
        self.link = defaultdict(lambda: defaultdict(set))
        for simplex in self.simplices:
            for a, b in permutations(simplex, 2):
                self.adjacent[a].add(b)
                self.link[a][b].update(set(simplex) - {a, b})

    def lower(self, vertex):
        return {other for other in self.adjacent[vertex] if self.rank[other] < self.rank[vertex]}

    def link_components(self, vertex, lower):
        return tuple(len(components(half, self.link[vertex])) for half in (lower, self.adjacent[vertex] - lower))

    def kinds(self):
        simple = {(2, 1): 1, (1, 2): 1, (2, 2): 1} if self.dimension == 2 else {(2, 1): 1, (1, 2): 2}
        counts = {vertex: self.link_components(vertex, self.lower(vertex)) for vertex in sorted(self.rank)}
        return {
            vertex: 0 if lower == 0 else 3 if upper == 0 else simple.get((lower, upper), 4)
            for vertex, (lower, upper) in counts.items()
            if (lower, upper) != (1, 1)
        }

    def minima(self):
        return {vertex for vertex in self.rank if not self.lower(vertex)}

    def maxima(self):
        return {vertex for vertex in self.rank if self.lower(vertex) == self.adjacent[vertex]}

    def on_boundary(self, vertex):
        star = [sorted(cell) for cell in self.cells if vertex in cell]
        facets = Counter(facet for cell in star for facet in combinations(cell, self.dimension) if vertex in facet)
        return 1 in facets.values() or any(len(cell) <= self.dimension or set(cell) - self.rank.keys() for cell in star)

    def could_be_regular(self, vertex):
        below = {other for other in self.adjacent[vertex] if self.values[other] < self.values[vertex]}
        tied = [other for other in self.adjacent[vertex] if self.values[other] == self.values[vertex]]
        subsets = (subset for size in range(len(tied) + 1) for subset in combinations(tied, size))
        return any(self.link_components(vertex, below.union(subset)) == (1, 1) for subset in subsets)

    def pieces(self):
        pieces = components(self.rank, self.adjacent)
        return sorted((min(piece, key=self.rank.get), max(piece, key=self.rank.get)) for piece in pieces)

    def sweep(self, leaves):
        """The (extremum, saddle) pairs, the merge tree's nodes, and its arcs as (lower, upper)."""
        turns = self.ascending if leaves == "minima" else self.ascending[::-1]
        founder, latest, pairs, arcs = {}, {}, [], []
        ends = {piece[leaves == "minima"] for piece in self.pieces()}
        nodes = set()
        for vertex in turns:
            meeting = sorted({founder[other] for other in self.adjacent[vertex] if other in founder}, key=turns.index)
            founder[vertex] = meeting[0] if meeting else vertex
            if len(meeting) > 1:
                founder = {other: meeting[0] if old in meeting else old for other, old in founder.items()}
                pairs += [(younger, vertex) for younger in meeting[1:]]
            if len(meeting) != 1 or vertex in ends:
                arcs += [tuple(sorted((latest[old], vertex), key=self.rank.get)) for old in meeting]
                latest[founder[vertex]] = vertex
                nodes.add(vertex)
        return sorted(pairs), sorted(nodes), sorted(arcs)

    def contour_arcs(self):
        """Follow the contours between consecutive vertices. Each is a set of edges, joined through simplices."""
        nodes = set(self.sweep("minima")[1] + self.sweep("maxima")[1])
        joined = defaultdict(set)
        for simplex in self.simplices:
            edges = list(combinations(sorted(simplex, key=self.rank.get), 2))
            for edge in edges:
                joined[edge].update(edges)
        began_at, arcs = {}, []
        for vertex in self.ascending:
            starts = {began_at.pop((other, vertex)) for other in self.lower(vertex)}
            rising = [(vertex, other) for other in self.adjacent[vertex] - self.lower(vertex)]
            if vertex in nodes:
                arcs += [(start, vertex) for start, _ in starts]
                touched = [edge for edge, start in began_at.items() if start in starts]
                for number, contour in enumerate(components(touched + rising, joined)):
                    began_at.update(dict.fromkeys(contour, (vertex, number)))
            else:
                (start,) = starts
                began_at.update(dict.fromkeys(rising, start))
        return sorted(arcs)

    def flow_end(self, vertex, pick):
        if vertex not in self.rank:
            return -1
        step = pick(self.adjacent[vertex] | {vertex}, key=self.rank.get)
        return vertex if step == vertex else self.flow_end(step, pick)

    def dead_ends(self, survivors):
        """The smallest parts that one vertex cuts off from all the survivors."""
        parts = (part for neck in self.rank for part in components(self.rank.keys() - {neck}, self.adjacent))
        empty = {frozenset(part) for part in parts if not part & survivors}
        return [part for part in empty if not any(other < part for other in empty)]

    def values_follow_order(self):
        return all(self.values[a] <= self.values[b] for a, b in pairwise(self.ascending))

    def gudhi(self, sign=1):
        """GUDHI's complex, filtered by the values times `sign`."""
        tree = gudhi.SimplexTree()
        for simplex in self.simplices:
            tree.insert(simplex, -np.inf)
        for vertex in self.rank:
            tree.assign_filtration([vertex], sign * self.values[vertex])
        tree.make_filtration_non_decreasing()
        tree.compute_persistence(persistence_dim_max=True)
        return tree

    def has_loops(self):
        return bool(self.rank) and sum(self.gudhi().betti_numbers()[1:2]) > 0


def rows(*columns):
    return sorted(zip(*(column.tolist() for column in columns), strict=True))
