"""Whether the domain of a field has loops. On a lattice its first Betti number follows from the other invariants."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Complex, Lattice
from topopilot.topology.scalar import mesh_loops
from topopilot.topology.scalar.adjacency import MINIMA
from topopilot.topology.scalar.function import MISSING
from topopilot.topology.scalar.lattice import FORWARD, link_edges, links_of, neighbours_of, spanned
from topopilot.topology.scalar.sweep import Sweep


def has_loops(complex: Complex, present: Array, pieces: int) -> bool:
    """Whether the domain has a loop that can't be shrunk to a point. A contour tree exists only if it has none.

    `present` is an (n,) boolean mask of the vertices that aren't missing, and `pieces` is the number of connected
    components that they make up.
    """
    if isinstance(complex, Lattice):
        return _lattice_has_loops(complex, present, pieces)
    return mesh_loops.has_loops(complex, present)


def _lattice_has_loops(lattice: Lattice, present: Array, pieces: int) -> bool:
    wraps = [periodic for _, periodic in spanned(lattice)]
    if present.all():
        return any(wraps)
    if lattice.dimension == 2:
        return pieces > _euler_characteristic(lattice, present)
    # By duality each enclosed gap is a cavity, but for one if there is no outside. That leaves out the surfaces that
    # wrap around a periodic lattice. Those bring more loops than they hide, unless there are three of them.
    cavities = _enclosed_gaps(lattice, present) - all(wraps)
    if pieces + cavities > _euler_characteristic(lattice, present):
        return True
    return all(wraps) and _wraps_around_z(lattice, present, pieces)


def _euler_characteristic(lattice: Lattice, present: Array) -> int:
    lengths, wraps = zip(*spanned(lattice)[::-1], strict=True)
    grid = np.pad(present.reshape(lengths), [(0, int(not periodic)) for periodic in wraps])
    axes = tuple(range(grid.ndim))
    ahead = [np.roll(grid, [-step for step in way[::-1]], axes) for way in FORWARD[grid.ndim]]
    adjacent = link_edges(grid.ndim)

    def signed_counts(whole: Array, candidates: list[int], sign: int) -> Iterator[int]:
        """Count the simplices marked in `whole`, and those that add to them vertices in the directions `candidates`."""
        yield sign * int(np.count_nonzero(whole))
        for index, way in enumerate(candidates):
            later = [other for other in candidates[index + 1 :] if adjacent[way, other]]
            yield from signed_counts(whole & ahead[way], later, -sign)

    return sum(signed_counts(grid, list(range(len(ahead))), 1))


def _enclosed_gaps(lattice: Lattice, present: Array) -> int:
    """The number of components of missing vertices that don't reach the edge of the lattice."""
    neighbours = neighbours_of(lattice)
    inside = np.logical_and.reduceat(neighbours.steps != 0, neighbours.first[:-1])[neighbours.pattern]
    keys = inside.astype(np.int64)
    keys[present] = MISSING
    return int(inside[_lowest_of_pieces(lattice, keys)].sum())


def _wraps_around_z(lattice: Lattice, present: Array, pieces: int) -> bool:
    """With two periods of the domain side by side, a piece that wraps around joins its copy."""
    nx, ny, nz = lattice.shape
    keys = np.where(np.tile(present, 2), np.int64(0), np.int64(MISSING))
    return len(_lowest_of_pieces(replace(lattice, shape=(nx, ny, 2 * nz)), keys)) < 2 * pieces


def _lowest_of_pieces(lattice: Lattice, keys: Array) -> Array:
    neighbours = neighbours_of(lattice)
    return Sweep(neighbours, keys, links_of(lattice, neighbours, keys), MINIMA).pieces()[0]
