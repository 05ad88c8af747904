"""Neighbours and links, from the module that knows each kind of complex."""

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import read_only
from topopilot.topology.complexes import Complex, Lattice
from topopilot.topology.scalar import lattice, mesh
from topopilot.topology.scalar.adjacency import LinkCounts, Neighbours
from topopilot.topology.scalar.function import as_keys


def neighbours_of(complex: Complex) -> Neighbours:
    """Which vertices of a lattice or a mesh are adjacent."""
    return lattice.neighbours_of(complex) if isinstance(complex, Lattice) else mesh.neighbours_of(complex)


def links_of(
    complex: Complex, neighbours: Neighbours, levels: Array, side: int | None = None, among: Array | None = None
) -> LinkCounts:
    """Find the vertices that aren't regular under the (n,) `levels`, and count the components of their links.

    With a `side`, those that are neither its forks nor extrema may be left out, which saves memory. So may those that
    an (n,) boolean `among` doesn't mark.
    """
    if isinstance(complex, Lattice):
        return lattice.links_of(complex, neighbours, levels, side=side, among=among)
    return mesh.links_of(complex, read_only(as_keys(levels)))


def boundary_and_ties(complex: Complex, neighbours: Neighbours, levels: Array, vertices: Array) -> tuple[Array, Array]:
    """Two boolean arrays with a row for each of `vertices`: the `on_boundary` and `from_ties` of `CriticalVertices`.

    `levels` are the (n,) keys of the field's values, in which equal values are equal.
    """
    if isinstance(complex, Lattice):
        return lattice.boundary_and_ties(complex, neighbours, levels, vertices)
    return mesh.boundary_and_ties(complex, levels, vertices)
