"""Neighbours and links, from the module that knows each kind of complex."""

from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Complex, Lattice
from topopilot.topology.scalar import lattice, mesh
from topopilot.topology.scalar.adjacency import LinkCounts, Neighbours


def neighbours_of(complex: Complex) -> Neighbours:
    return lattice.neighbours_of(complex) if isinstance(complex, Lattice) else mesh.neighbours_of(complex)


def links_of(complex: Complex, neighbours: Neighbours, keys: Array) -> LinkCounts:
    return lattice.links_of(complex, neighbours, keys) if isinstance(complex, Lattice) else mesh.links_of(complex, keys)


def boundary_and_ties(complex: Complex, neighbours: Neighbours, levels: Array, vertices: Array) -> tuple[Array, Array]:
    if isinstance(complex, Lattice):
        return lattice.boundary_and_ties(complex, neighbours, levels, vertices)
    return mesh.boundary_and_ties(complex, levels, vertices)
