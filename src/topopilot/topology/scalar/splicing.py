"""Moves runs of vertices to new places in the vertex order, without sorting the others."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.prefetch import prefetch
from topopilot.kernels.threads import in_slabs
from topopilot.topology.scalar.adjacency import precedes, stable_order
from topopilot.topology.scalar.flooding import Basins
from topopilot.topology.scalar.function import as_keys, index_type

_TABLE_BITS = 11  # about 2**11 bands
_BUCKETS_PER_CUT = 32
_ENOUGH_BUCKETS = 1 << 18
_RUN = 1024


def splice(keys: Array, basins: Basins, above: Array) -> Array:
    """Keys in which each basin's members run away from its saddle: from just `above` it, or just below.

    The order is cut beside each saddle, and every key grows by the room needed at the cuts before it. That is done in
    place, unless int32 `keys` are too narrow for it.
    """
    if not len(above):
        return keys
    sizes = np.diff(basins.first)
    if keys.itemsize == 4 and int(keys.max()) + len(basins.members) + len(sizes) >= 2**31:
        keys = as_keys(keys)
    cut_keys, cut_ids = keys[basins.saddles].astype(np.int64), basins.saddles + above
    turns = stable_order(cut_keys)
    room = np.concatenate([[0], np.cumsum(sizes[turns] + 1)])
    floors = cut_keys.copy()
    floors[turns] += room[:-1]
    _make_room(keys, cut_keys[turns], cut_ids[turns], room)
    starts, steps = floors + np.where(above, 1, sizes), np.where(above, 1, -1)
    in_slabs(_place, len(basins.members), basins.members, basins.first, starts, steps, keys)
    return keys


def _make_room(keys: Array, cut_keys: Array, cut_ids: Array, room: Array) -> None:
    """A table of buckets narrows each key's search to a few cuts, most often none.

    Keys of floats crowd into a small part of their range. So the range is cut into equal bands, and each band
    into buckets by the number of cuts that it has.
    """
    lowest, highest = int(cut_keys[0]) - 1, int(cut_keys[-1]) + 1
    band_bits = max(0, (highest - lowest).bit_length() - _TABLE_BITS)
    bands = (cut_keys >> band_bits) - (lowest >> band_bits)
    cuts_in_band = np.bincount(bands, minlength=(highest >> band_bits) - (lowest >> band_bits) + 1)
    wanted = cuts_in_band * np.clip(_ENOUGH_BUCKETS // len(cut_keys), 2, _BUCKETS_PER_CUT)
    bucket_bits = np.minimum(np.frexp(wanted)[1], band_bits).astype(np.int64)
    first_bucket = np.concatenate([[0], np.cumsum(1 << bucket_bits)])
    shifts = band_bits - bucket_bits
    buckets = first_bucket[bands] + ((cut_keys & ((1 << band_bits) - 1)) >> shifts[bands])
    # A bucket with no cut holds the room that its keys need. Any other holds ~ its first cut.
    table = np.repeat(room.astype(index_type(room[-1])), np.diff(buckets, prepend=0, append=first_bucket[-1]))
    first_cuts = np.flatnonzero(np.diff(buckets, prepend=-1))
    table[buckets[first_cuts]] = ~first_cuts

    def shift(start: int, stop: int) -> None:
        scratch = np.zeros((3, _RUN), np.int64)
        _shift(start, stop, keys, cut_keys, cut_ids, room, band_bits, first_bucket, shifts, table, *scratch)

    in_slabs(shift, len(keys))


@in_place_kernel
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
    table: Array,
    entries: Array,
    doubtful: Array,
    latest: Array,
) -> None:
    """Add to each key the `room` that the cuts before it need.

    Each stage has a short loop of its own over a run of keys, so that many reads of the table are under way at once.
    Where many keys are equal, the search among a bucket's cuts goes on from where its `latest` one ended.
    """
    lowest, highest = cut_keys[0] - 1, cut_keys[-1] + 1
    first_band, within_band = lowest >> band_bits, (1 << band_bits) - 1
    for run in range(start, stop, _RUN):
        own = keys[run : run + _RUN if run + _RUN < stop else stop]
        for i in range(len(own)):
            entries[i] = lowest if own[i] < lowest else highest if own[i] > highest else own[i]
        for i in range(len(own)):
            near = entries[i]
            band = np.uint64((near >> band_bits) - first_band)
            entries[i] = first_bucket[band] + ((near & within_band) >> shifts[band])
            prefetch(table, entries[i])
        count = 0
        for i in range(len(own)):
            entry = entries[i] = table[np.uint64(entries[i])]
            own[i] += entry & ~(entry >> 63)
            doubtful[np.uint64(count)] = i
            count += entry < 0
        for turn in range(count):
            first_cut = ~entries[doubtful[turn]]
            prefetch(cut_keys, first_cut)
            prefetch(room, first_cut)
        for turn in range(count):
            i = doubtful[turn]
            key, other, first_cut, stride = own[i], run + i, ~entries[i], 1
            low = first_cut + (key > cut_keys[first_cut])
            if low < len(cut_keys) and key < cut_keys[low]:
                own[i] = key + room[low]
                continue
            low = latest[first_cut & _RUN - 1]
            if low <= first_cut or precedes(key, other, cut_keys[low - 1], cut_ids[low - 1]):
                low = first_cut
            high = low
            while high < len(cut_keys) and not precedes(key, other, cut_keys[high], cut_ids[high]):
                low, high, stride = high + 1, high + stride, 2 * stride
            high = high if high < len(cut_keys) else np.int64(len(cut_keys))
            while low < high:
                middle = (low + high) >> 1
                if precedes(key, other, cut_keys[middle], cut_ids[middle]):
                    high = middle
                else:
                    low = middle + 1
            own[i], latest[first_cut & _RUN - 1] = key + room[low], low


@in_place_kernel
def _place(start: int, stop: int, members: Array, first: Array, starts: Array, steps: Array, keys: Array) -> None:
    """Give each basin's members the keys that count on from its start, by its step."""
    basin = 0
    for place in range(start, stop):
        while first[basin + 1] <= place:
            basin += 1
        keys[members[place]] = starts[basin] + steps[basin] * (place - first[basin])
