"""The voids of a 3D field's sublevel sets: persistent homology in dimension 2, modulo 2.

By Alexander duality a void is a component of the rest of space. So on a lattice a downward sweep finds them, once the
outside and the missing vertices are there too, above all others. A mesh says nothing of its outside, and goes to GUDHI.
"""

import numpy as np

from topopilot.errors import needing
from topopilot.kernels.arrays import Array
from topopilot.topology.complexes import Lattice, Triangulation
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, deepest_first
from topopilot.topology.scalar.function import MISSING, Function, vertex_keys
from topopilot.topology.scalar.saddle_pairs import Loops, ended_at_tops, saddle_pairs
from topopilot.topology.scalar.sweep import sweeps_of


def void_pairs(f: Function) -> Loops:
    """Compute the persistence pairs in dimension 2 of a 3D field's sublevel sets.

    The vertices at which each void is closed and filled in. Pairs of zero persistence may be included.

    One around a cavity of the domain, or across a periodic one, is not `finite`, and ends at the top of its piece.
    """
    keys = vertex_keys(f)
    births, deaths = _on_lattice(f.complex, keys) if isinstance(f.complex, Lattice) else _on_mesh(f.complex, keys)
    return ended_at_tops(f, births, deaths)


def _on_lattice(lattice: Lattice, keys: Array) -> tuple[Array, Array]:
    """Births, and deaths that are -1 for never."""
    margins = [(0, 0) if wraps else (1, 1) for wraps in lattice.periodic[::-1]]
    inside = np.where(keys == MISSING, -1, np.arange(len(keys)))
    ids = np.pad(inside.reshape(lattice.shape[::-1]), margins, constant_values=-1)
    nz, ny, nx = ids.shape
    ids = ids.ravel()
    order = np.where(ids < 0, keys.max(initial=0) + 1, keys[ids])
    space = Function(Lattice((nx, ny, nz), lattice.periodic), np.zeros(len(ids), np.float32), order)
    (sweep,) = sweeps_of(space, MAXIMA)
    births, deaths = ids[sweep.merges.saddles], ids[sweep.merges.extrema]
    if all(lattice.periodic):
        # With no outside, a sheet also closes right across the domain where the rest of it stops winding around.
        falling = np.empty(len(ids), np.int64)
        falling[deepest_first(np.arange(len(ids)), order, MAXIMA)] = np.arange(len(ids))
        loops = saddle_pairs(Function(lattice, space.values, falling))
        sheets = ids[loops.births[~loops.finite]]
        births, deaths = np.append(births, sheets), np.append(deaths, np.full(len(sheets), -1))
    return births[births >= 0], deaths[births >= 0]


def _on_mesh(mesh: Triangulation, keys: Array) -> tuple[Array, Array]:
    with needing("gudhi", "Finding the voids of a mesh"):
        import gudhi

    present = np.flatnonzero(keys != MISSING)
    turns = present[deepest_first(present, keys, MINIMA)]
    ranks = np.full(mesh.size, len(turns), np.int64)
    ranks[turns] = np.arange(len(turns))
    tree = gudhi.SimplexTree()
    tree.insert_batch(mesh.cells.T, np.zeros(len(mesh.cells)))
    for vertex in np.unique(mesh.cells).tolist():
        tree.assign_filtration([vertex], ranks[vertex])
    tree.make_filtration_non_decreasing()
    tree.prune_above_filtration(len(turns) - 1)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    born, died = tree.persistence_intervals_in_dimension(2).reshape(-1, 2).T
    return turns[born.astype(int)], np.append(turns, -1)[np.minimum(died, len(turns)).astype(int)]
