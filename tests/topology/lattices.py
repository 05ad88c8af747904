"""Small lattices for tests, and their simplices, found from the definition of adjacency alone."""

from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

from topopilot.topology.complexes import Geometry, Lattice

NEIGHBOURS = {
    2: [(1, 0), (0, 1), (1, -1)],
    3: [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, -1, 0), (1, 0, -1), (0, 1, 1), (1, -1, -1)],
}
generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def lattices(draw, dimensions=(2, 3), longest=5):
    dimension = draw(st.sampled_from(dimensions))
    shape = [draw(st.integers(3, longest if dimension == 2 else 4)) for _ in range(3)]
    if dimension == 2:
        shape[draw(st.integers(0, 2))] = 1
    return Lattice(tuple(shape), tuple(count > 1 and draw(st.booleans()) for count in shape))


def counts_of(lattice):
    return [lattice.shape[axis] for axis in lattice.axes]


def unit_geometry(lattice):
    ticks = tuple(np.arange(float(lattice.shape[axis] + lattice.periodic[axis])) for axis in lattice.axes)
    return Geometry(ticks, np.eye(lattice.dimension))


def crooked_geometry(lattice, rng):
    """Uneven ticks that may run backwards, on a skewed basis of either hand."""
    steps = (rng.uniform(0.5, 2, len(ticks)) * rng.choice([-1, 1]) for ticks in unit_geometry(lattice).ticks)
    basis = np.eye(lattice.dimension) + rng.uniform(-0.3, 0.3, (lattice.dimension,) * 2)
    return Geometry(tuple(map(np.cumsum, steps)), rng.permutation(basis))


def vertex_indices(lattice):
    return np.array(np.unravel_index(np.arange(lattice.size), counts_of(lattice), order="F")).T


def coordinates(geometry, indices):
    along = [np.interp(column, np.arange(len(t)), t) for column, t in zip(indices.T, geometry.ticks, strict=True)]
    return np.stack(along, axis=1) @ geometry.basis


def simplices_of(lattice):
    """Yields each simplex as its vertices' indices, which run past a periodic seam, and their ids."""
    dimension, counts = lattice.dimension, counts_of(lattice)
    adjacent = {tuple(sign * np.array(step)) for step in NEIGHBOURS[dimension] for sign in (1, -1)}
    shapes = [
        corners
        for corners in combinations(np.array(list(product((0, 1), repeat=dimension))), dimension + 1)
        if all(tuple(a - b) in adjacent for a, b in combinations(corners, 2))
    ]
    for origin in product(*(range(lattice.shape[axis] - 1 + lattice.periodic[axis]) for axis in lattice.axes)):
        for corners in shapes:
            indices = np.add(corners, origin)
            yield indices, np.ravel_multi_index(tuple(indices.T), counts, mode="wrap", order="F")
