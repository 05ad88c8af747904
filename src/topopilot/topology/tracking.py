"""Follows points through the steps of a series.

Each step has (n, 3) positions and a group code for each, or None for both if its data is wholly missing. Points match
only within a group. `periods` has a row for each translation under which the domain repeats. On a `sphere`, positions
are longitude and latitude, and distances are degrees of a great circle.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from topopilot.topology.complexes import Array
from topopilot.topology.sphere import arcs_of, chord_of, unit_vectors
from topopilot.topology.transport import COST_STEP, Backend, Links, match


class _Step(NamedTuple):
    number: int
    positions: Array
    groups: Array


def track(
    positions: Sequence[Array | None],
    groups: Sequence[Array | None],
    backend: Backend,
    max_distance: float,
    periods: Array | None = None,
    sphere: bool = False,
) -> list[Array]:
    """Each point's track at each step, numbered from zero in order of birth.

    A point moves at most `max_distance` in a step, so twice that across one missing step, whose own array is empty.
    A step with no points ends every track.
    """
    tracks = [np.full(0 if points is None else len(points), -1, np.int64) for points in positions]
    steps = _present(positions, groups)
    born = 0
    for before, after in zip([None, *steps], steps, strict=False):
        ids = tracks[after.number]
        if before is not None:
            reach = max_distance * (after.number - before.number)
            for old, new in _shared_groups(before, after):
                ends = before.positions[old], after.positions[new]
                links = _links_on_sphere(*ends, reach) if sphere else _links(*ends, reach, periods)
                sources, targets = match(links, backend)
                ids[new[targets]] = tracks[before.number][old[sources]]
        births = np.flatnonzero(ids < 0)
        ids[births] = born + np.arange(len(births))
        born += len(births)
    return tracks


def default_max_distance(
    positions: Sequence[Array | None],
    groups: Sequence[Array | None],
    cell_length: float,
    periods: Array | None = None,
    sphere: bool = False,
) -> float:
    """Three times the median distance to the nearest point of the same group one step on, and at least two cells."""
    moves = []
    for before, after in pairwise(_present(positions, groups)):
        for old, new in _shared_groups(before, after):
            sources, targets = before.positions[old], after.positions[new]
            if sphere:
                nearest = arcs_of(KDTree(unit_vectors(targets)).query(unit_vectors(sources))[0]) / cell_length
            else:
                nearest = KDTree(_images(targets, periods) / cell_length).query(sources / cell_length)[0]
            moves.append(nearest / (after.number - before.number))
    typical = float(np.median(np.concatenate(moves))) if moves else 0.0
    return max(3 * typical, 2) * cell_length


def _present(positions: Sequence[Array | None], groups: Sequence[Array | None]) -> list[_Step]:
    return [
        _Step(number, np.asarray(points, np.float64), codes)
        for number, (points, codes) in enumerate(zip(positions, groups, strict=True))
        if points is not None and codes is not None
    ]


def _shared_groups(before: _Step, after: _Step) -> Iterator[tuple[Array, Array]]:
    for group in np.intersect1d(before.groups, after.groups):
        yield np.flatnonzero(before.groups == group), np.flatnonzero(after.groups == group)


def _images(points: Array, periods: Array | None) -> Array:
    """The points in the domain and in each copy that touches it, one whole set after another."""
    if periods is None or not len(periods):
        return points
    shifts = np.array(list(product((-1, 0, 1), repeat=len(periods)))) @ periods
    return np.asarray((shifts[:, None] + points).reshape(-1, points.shape[1]))


def _links(old: Array, new: Array, reach: float, periods: Array | None) -> Links:
    # A cap beyond the longest possible link gives the same matching, but squeezes the costs together.
    extent = np.hypot.reduce(np.ptp(np.concatenate([old, new]), axis=0))
    reach = min(reach, extent) or reach
    sources, targets = (KDTree((points - old[0]) / reach) for points in (old, _images(new, periods)))
    near = sources.sparse_distance_matrix(targets, 1 + COST_STEP / 4, output_type="ndarray")
    pairs, image_of = np.unique(near["i"] * len(new) + near["j"] % len(new), return_inverse=True)
    costs = np.full(len(pairs), np.inf)
    np.minimum.at(costs, image_of, near["v"])
    return Links(pairs // len(new), pairs % len(new), costs)


def _links_on_sphere(old: Array, new: Array, reach: float) -> Links:
    reach = min(reach, 180)
    sources, targets = KDTree(unit_vectors(old)), KDTree(unit_vectors(new))
    near = sources.sparse_distance_matrix(targets, chord_of(reach) * (1 + COST_STEP / 4), output_type="ndarray")
    near.sort(order=("i", "j"))
    return Links(near["i"], near["j"], np.minimum(arcs_of(near["v"]) / reach, 1))
