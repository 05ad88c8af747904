"""Moves runs of vertices to new places in the vertex order, without sorting the others."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import kernel
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import precedes
from topopilot.topology.scalar.flooding import Basins
from topopilot.topology.scalar.function import index_type

_TABLE_BITS = 11  # about 2**11 bands
_BUCKETS_PER_CUT = 32
_ENOUGH_BUCKETS = 1 << 19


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
    """A table of buckets narrows each key's search to a few cuts, most often none.

    Keys of floats crowd into a small part of their range. So the range is cut into equal bands, and each band
    into buckets by the number of cuts that it has.
    """
    lowest, highest = int(cut_keys[0]), int(cut_keys[-1])
    band_bits = max(0, (highest - lowest).bit_length() - _TABLE_BITS)
    bands = (cut_keys >> band_bits) - (lowest >> band_bits)
    cuts_in_band = np.bincount(bands)
    wanted = cuts_in_band * np.clip(_ENOUGH_BUCKETS // len(cut_keys), 2, _BUCKETS_PER_CUT)
    bucket_bits = np.minimum(np.frexp(wanted)[1], band_bits).astype(np.int64)
    first_bucket = np.concatenate([[0], np.cumsum(1 << bucket_bits)])
    shifts = band_bits - bucket_bits
    buckets = first_bucket[bands] + ((cut_keys & ((1 << band_bits) - 1)) >> shifts[bands])
    first_cut = np.cumsum(np.bincount(buckets + 1, minlength=first_bucket[-1] + 1), dtype=index_type(len(keys)))
    in_slabs(_shift, len(keys), keys, cut_keys, cut_ids, room, band_bits, first_bucket, shifts, first_cut)


@kernel
def _shift(
    start: int,
    stop: int,
    keys: Array,
    cut_keys: Array,
    cut_ids: Array,
    room: Array,
    band_bits: int,
    first_bucket: Array,
    shifts: Array,
    first_cut: Array,
) -> None:
    """Add to each key the `room` that the cuts before it need. A binary search within its bucket counts those cuts."""
    lowest, highest = cut_keys[0], cut_keys[-1]
    first_band, within_band = lowest >> band_bits, (1 << band_bits) - 1
    for vertex in range(start, stop):
        key = keys[np.uint64(vertex)]
        if key > highest:
            keys[np.uint64(vertex)] = key + room[-1]
        elif key >= lowest:
            band = np.uint64((key >> band_bits) - first_band)
            bucket = first_bucket[band] + ((key & within_band) >> shifts[band])
            low, high = np.int64(first_cut[np.uint64(bucket)]), np.int64(first_cut[np.uint64(bucket + 1)])
            while low < high:
                middle = (low + high) >> 1
                if precedes(key, vertex, cut_keys[middle], cut_ids[middle]):
                    high = middle
                else:
                    low = middle + 1
            keys[np.uint64(vertex)] = key + room[np.uint64(low)]
