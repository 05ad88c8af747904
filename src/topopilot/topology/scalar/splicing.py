"""Moves runs of vertices to new places in the vertex order, without sorting the others."""

import numpy as np

from topopilot.topology.compiled import in_slabs, kernel
from topopilot.topology.complexes import Array
from topopilot.topology.scalar.adjacency import precedes
from topopilot.topology.scalar.flooding import Basins
from topopilot.topology.scalar.function import MISSING

_BUCKETS_PER_CUT = 32
_MOST_BUCKETS = 1 << 18


def splice(keys: Array, basins: Basins, above: Array) -> None:
    """Change `keys` so that each basin's members run away from its saddle: from just `above` it, or just below.

    The order is cut beside each saddle, and every key grows by the room needed at the cuts before it.
    """
    sizes = np.diff(basins.first)
    cut_keys, cut_ids = keys[basins.saddles], basins.saddles + above
    turns = np.lexsort((cut_ids, cut_keys))
    room = np.concatenate([[0], np.cumsum(sizes[turns] + 1)])
    floors = cut_keys.copy()
    floors[turns] += room[:-1]
    _make_room(keys, cut_keys[turns], cut_ids[turns], room)
    places = np.arange(len(basins.members)) - np.repeat(basins.first[:-1], sizes)
    places *= np.repeat(np.where(above, 1, -1), sizes)
    places += np.repeat(floors + np.where(above, 1, sizes), sizes)
    keys[basins.members] = places


def _make_room(keys: Array, cut_keys: Array, cut_ids: Array, room: Array) -> None:
    """A table over the leading bits of a key narrows its search to a few cuts, most often none."""
    lowest, highest = int(cut_keys[0]), int(cut_keys[-1])
    buckets = min(_BUCKETS_PER_CUT * len(cut_keys), _MOST_BUCKETS)
    shift = max(1, ((highest - lowest) // buckets).bit_length())
    # An empty bucket at each end takes the keys beyond the cuts.
    origin = (lowest >> shift) - 1
    filled = np.bincount((cut_keys >> shift) - origin + 1, minlength=(highest >> shift) - origin + 3)
    in_slabs(_shift, len(keys), keys, cut_keys, cut_ids, room, np.cumsum(filled), shift, origin)


@kernel
def _shift(
    start: int,
    stop: int,
    keys: Array,
    cut_keys: Array,
    cut_ids: Array,
    room: Array,
    first_cut: Array,
    shift: int,
    origin: int,
) -> None:
    last = origin + len(first_cut) - 2
    for vertex in range(start, stop):
        key = keys[np.uint64(vertex)]
        if key != MISSING:
            bucket = min(max(key >> shift, origin), last) - origin
            low, high = first_cut[np.uint64(bucket)], first_cut[np.uint64(bucket + 1)]
            while low < high:
                middle = (low + high) >> 1
                if precedes(key, vertex, cut_keys[middle], cut_ids[middle]):
                    high = middle
                else:
                    low = middle + 1
            keys[np.uint64(vertex)] = key + room[np.uint64(low)]
