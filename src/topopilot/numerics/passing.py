"""Counts the paths that pass near each of many places, in space or on the unit sphere."""

from itertools import chain

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import in_slabs

_BLOCK = 64
_BLOCKS_AT_ONCE = 512
_ROUNDING = 1 + 1e-9


def count_passing(places: Array, starts: Array, ends: Array, paths: Array, radius: float, on_sphere: bool) -> Array:
    """For each of the (n, 3) `places`, the int64 number of paths that come within `radius` of it.

    The paths are made of k segments, from the (k, 3) `starts` to the `ends`, which may be the same. `paths` is (k,) and
    sorted, and says whose each is. On the sphere all are unit vectors, segments are arcs of great circles, and the
    radius is in radians.
    """
    from scipy.spatial import KDTree

    counts = np.zeros(len(places), np.int64)
    if not len(paths):
        return counts
    reach = (2 * np.sin(min(radius, np.pi) / 2) if on_sphere else radius) * _ROUNDING
    aside = np.sin(min(radius, np.pi / 2)) * _ROUNDING if on_sphere else reach
    segments, owners = _described(starts, ends, on_sphere), paths.astype(np.int64)
    # No point of a segment, or of an arc, is farther from the middle of its chord than its ends are.
    middles, halves = KDTree((starts + ends) / 2), np.linalg.norm(ends - starts, axis=1).max() / 2
    order = KDTree(places, _BLOCK, compact_nodes=False, balanced_tree=False).indices
    order = np.pad(order, (0, -len(order) % _BLOCK), "edge").reshape(-1, _BLOCK)

    def count_blocks(start: int, stop: int) -> None:
        for first in range(start, stop, _BLOCKS_AT_ONCE):
            rows = order[first : min(first + _BLOCKS_AT_ONCE, stop)]
            blocks = np.ascontiguousarray(places[rows].transpose(0, 2, 1))
            low, high = blocks.min(axis=2), blocks.max(axis=2)
            radii = (np.linalg.norm(high - low, axis=1) / 2 + reach + halves) * _ROUNDING
            near = middles.query_ball_point((low + high) / 2, radii, return_sorted=True)
            firsts, found = np.cumsum([0, *map(len, near)]), np.zeros(rows.shape, np.int64)
            candidates = np.fromiter(chain.from_iterable(near), np.int64, firsts[-1])
            latest = np.full(rows.shape, -1, np.int64)
            _count(blocks, firsts, candidates, segments, owners, reach**2, aside**2, on_sphere, latest, found)
            counts[rows] = found

    in_slabs(count_blocks, len(order), grain=_BLOCKS_AT_ONCE)
    return counts


def _described(starts: Array, ends: Array, on_sphere: bool) -> Array:
    """(k, 5, 3): each segment's two ends, the direction into it at each, and on the sphere the normal of its plane."""

    def unit(rows: Array) -> Array:
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return np.asarray(rows / np.where(lengths > 0, lengths, 1))

    if on_sphere:
        normals = unit(np.cross(starts, ends))
        return np.stack([starts, ends, np.cross(normals, starts), np.cross(ends, normals), normals], axis=1)
    ways = unit(ends - starts)
    return np.stack([starts, ends, ways, -ways, 0 * ways], axis=1)


@in_place_kernel
def _count(
    blocks: Array,
    firsts: Array,
    candidates: Array,
    segments: Array,
    paths: Array,
    reach: float,
    aside: float,
    on_sphere: bool,
    latest: Array,
    counts: Array,
) -> None:
    """Try each block of places against its candidates.

    `reach` and `aside` are squared, and hold at and between the ends. `latest` is the last path that a place counted,
    so that it counts each once.
    """
    for block in range(len(blocks)):
        for slot in range(firsts[block], firsts[block + 1]):
            s, path = segments[candidates[slot]], paths[candidates[slot]]
            ax, ay, az, bx, by, bz = s[0, 0], s[0, 1], s[0, 2], s[1, 0], s[1, 1], s[1, 2]
            px, py, pz, qx, qy, qz = s[2, 0], s[2, 1], s[2, 2], s[3, 0], s[3, 1], s[3, 2]
            nx, ny, nz = s[4, 0], s[4, 1], s[4, 2]
            for row in range(blocks.shape[2]):
                x, y, z = blocks[block, 0, row] - ax, blocks[block, 1, row] - ay, blocks[block, 2, row] - az
                u, v, w = blocks[block, 0, row] - bx, blocks[block, 1, row] - by, blocks[block, 2, row] - bz
                square, along = x * x + y * y + z * z, x * px + y * py + z * pz
                across = (x * nx + y * ny + z * nz) ** 2 if on_sphere else square - along * along
                beside = (along > 0) & (u * qx + v * qy + w * qz > 0) & (across <= aside)
                is_near = beside | (square <= reach) | (u * u + v * v + w * w <= reach)
                counts[block, row] += is_near & (latest[block, row] != path)
                latest[block, row] = path if is_near else latest[block, row]
