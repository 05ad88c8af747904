"""The persistence pairs of a lattice that is seen one block at a time.

Blocks share their faces, so a sublevel set is the union of its parts in the blocks. Each block is reduced to joins:
two vertices, and the vertex at whose level they become connected. They are the block's own merges, and a join from
each minimum of a face to the block's minimum below it. That suffices, because every vertex of a face descends within
the face to one of those. Sweeping all the joins in order then gives the pairs of the whole.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.topology.complexes import Lattice
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, distinct, find
from topopilot.topology.scalar.function import Function
from topopilot.topology.scalar.lattice import directions
from topopilot.topology.scalar.pairs import Pairs
from topopilot.topology.scalar.sweep import Sweep, sweeps_of

Indices = tuple[Array, Array, Array]


class BlockSummary(NamedTuple):
    """All that `stitch` needs to know of a block, which is far less than its values.

    `vertices` are ids in the whole lattice, and `values` their values. `rising` and `falling` are the (3, k) joins of
    the two sweeps, and `pieces` the (2, p) lowest and highest vertex of each piece. All three index `vertices`.
    `beside_gaps` holds the ids of the extrema that have a missing neighbour.
    """

    vertices: Array
    values: Array
    rising: Array
    falling: Array
    pieces: Array
    beside_gaps: Array


def blocks_of(lattice: Lattice, size: int) -> list[Indices]:
    """The indices of each block along x, y and z. It has `size` cells each way; a periodic seam is a block apart."""

    def runs(length: int, wraps: bool) -> Iterator[Array]:
        yield from (np.arange(start, min(start + size + 1, length)) for start in range(0, max(length - 1, 1), size))
        if wraps and length > 1:
            yield np.array([length - 1, 0])

    return [(x, y, z) for z, y, x in product(*map(runs, lattice.shape[::-1], lattice.periodic[::-1]))]


def reduce_block(
    whole: Lattice, indices: Indices, values: Array, poles: Sequence[tuple[int, float]] = ()
) -> BlockSummary:
    """Reduce one block of the lattice `whole` to its joins.

    `indices` is one entry of `blocks_of`, and `values` holds the block's own samples, flat and with x fastest. `poles`
    lists the rows of a map that are one vertex each, as (row, value).
    """
    x, y, z = indices
    block = Lattice((len(x), len(y), len(z)))

    def ids_of(vertices: Array) -> Array:
        i, j, k = np.unravel_index(vertices, block.shape, order="F")
        column = np.where(np.isin(y[j], [row for row, _ in poles]), 0, x[i])
        return np.asarray(column + whole.shape[0] * (y[j] + whole.shape[1] * z[k]), np.int64)

    polar = np.empty(0, np.int64)
    for row, value in poles:
        samples = np.flatnonzero(np.repeat(y == row, len(x)))
        values, polar = values.copy(), np.append(polar, samples)
        values[samples] = value
    order = None
    if len(polar) or any(along[0] > along[-1] for along in indices):
        # Ties go by ids in the whole, which here aren't in the order of those in the block.
        order = np.empty(block.size, np.int64)
        order[np.lexsort((ids_of(np.arange(block.size)), values))] = np.arange(block.size)
    sweeps = sweeps_of(Function(block, values, order), MINIMA, MAXIMA)
    levels = values if order is None else np.where(np.isnan(values), np.nan, order)
    rising, falling = (_joins(sweep, block, levels) for sweep in sweeps)
    pieces = np.stack(sweeps[0].pieces())
    named = distinct(rising, falling, pieces)
    ends = np.concatenate([sweeps[0].extrema, sweeps[1].extrema, polar])
    rising, falling, pieces = (np.searchsorted(named, part).astype(np.int32) for part in (rising, falling, pieces))
    return BlockSummary(
        ids_of(named), values[named], rising, falling, pieces, ids_of(_beside_gaps(block, values, ends))
    )


def _joins(sweep: Sweep, block: Lattice, levels: Array) -> Array:
    merges, on_faces = sweep.merges, _face_extrema(block, levels, sweep.side)
    below = sweep.extrema[sweep.ages_below(on_faces)]
    return np.hstack([[merges.extrema, merges.elders, merges.saddles], [on_faces, below, on_faces]])


def _face_extrema(block: Lattice, levels: Array, side: int) -> Array:
    """The vertices of each face with no deeper neighbour along its axes. Both blocks at a face find the same ones."""
    solid, found = levels.reshape(block.shape[::-1]), []
    for axis, end in product(block.axes, (0, block.size)):
        place = min(end, block.shape[axis] - 1)
        face = solid.take([place], axis=2 - axis)
        deepest = ~np.isnan(face)
        for along in range(3):
            own, kept = np.moveaxis(face, along, 0), np.moveaxis(deepest, along, 0)
            rises, falls = own[:-1] <= own[1:], own[:-1] > own[1:]
            kept[1:] &= ~(rises if side == MINIMA else falls)
            kept[:-1] &= ~(falls if side == MINIMA else rises)
        places = list(np.nonzero(deepest))
        places[2 - axis] = places[2 - axis] + place
        found.append(np.ravel_multi_index(tuple(places), solid.shape))
    return distinct(*found)


def _beside_gaps(block: Lattice, values: Array, vertices: Array) -> Array:
    lengths = np.array([block.shape[axis] for axis in block.axes])
    places = np.stack(np.unravel_index(vertices, lengths, order="F"), axis=1)
    beside = np.zeros(len(vertices), bool)
    for way in directions(block.dimension) if np.isnan(values).any() else ():
        reached = places + way
        inside = ((reached >= 0) & (reached < lengths)).all(axis=1)
        beside[inside] |= np.isnan(values[np.ravel_multi_index(tuple(reached[inside].T), lengths, order="F")])
    return np.asarray(vertices[beside])


def stitch(blocks: Sequence[BlockSummary]) -> Pairs:
    """Combine the summaries of all the blocks into the pairs that `extremum_pairs` would find in the whole field.

    The elders and the gates are left empty, since only work on a whole field needs them.
    """
    vertices, first, slots = np.unique(
        np.concatenate([block.vertices for block in blocks]), return_index=True, return_inverse=True
    )
    values = np.concatenate([block.values for block in blocks])[first]
    ascending = np.argsort(values, kind="stable")
    vertices, values, count = vertices[ascending], values[ascending].astype(np.float64), len(vertices)
    ranks = np.empty(count, np.int64)
    ranks[ascending] = np.arange(count)
    by_block = np.split(ranks[slots], np.cumsum([len(block.vertices) for block in blocks])[:-1])
    del first, slots, ascending, ranks

    def gathered(part: str) -> Array:
        return np.hstack([own[getattr(block, part)] for own, block in zip(by_block, blocks, strict=True)])

    (minima, minimum_saddles), lowest = _sweep_joins(gathered("rising"), count)
    falling, highest = _sweep_joins(count - 1 - gathered("falling"), count)
    (maxima, maximum_saddles), (bottoms, tops) = count - 1 - falling, gathered("pieces")
    piece_minima, one_of_each = np.unique(lowest[bottoms], return_index=True)
    piece_maxima = count - 1 - highest[count - 1 - tops[one_of_each]]
    ends = (minima, minimum_saddles, maxima, maximum_saddles, piece_minima, piece_maxima)
    none = np.empty(0, np.int64)
    return Pairs(*(vertices[end] for end in ends), *(values[end] for end in ends), *[none] * 6)


def _sweep_joins(joins: Array, count: int) -> tuple[Array, Array]:
    """Vertices are known by their turn in the sweep. Gives the pairs, and the eldest vertex of each one's piece."""
    parents, pairs = np.arange(count), np.empty((2, joins.shape[1]), np.int64)
    found = _join(np.argsort(joins[2], kind="stable"), np.ascontiguousarray(joins), parents, pairs)
    return pairs[:, :found].copy(), parents


@kernel
def _join(turns: Array, joins: Array, parents: Array, pairs: Array) -> int:
    """Union-find over the joins, in the order of `turns`. Fills the columns of `pairs`, and returns their number."""
    count = 0
    for turn in turns:
        one, other = find(parents, joins[0, turn]), find(parents, joins[1, turn])
        if one != other:
            younger = max(one, other)
            parents[younger] = min(one, other)
            # What ends where it begins was an extremum only of its block or its face.
            if younger != joins[2, turn]:
                pairs[0, count], pairs[1, count] = younger, joins[2, turn]
                count += 1
    for vertex in range(len(parents)):
        parents[vertex] = parents[parents[vertex]]
    return count
