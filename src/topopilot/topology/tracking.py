"""Follows points through the steps of a series.

Each step has (n, 3) positions and a group code for each, or None for both if its data is wholly missing. Points match
only within a group. `periods` has a row for each translation under which the domain repeats. On a `sphere`, positions
are longitude and latitude, and distances are degrees of a great circle. `times` are the steps', in usual intervals;
with none, the steps are evenly spaced.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise, product

import numpy as np
from scipy.spatial import KDTree

from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import together, usable_cores
from topopilot.topology.sphere import arcs_of, chord_of, unit_vectors
from topopilot.topology.step_distance import FEWEST_CELLS, StepPoints, images, reach_of, shared_groups
from topopilot.topology.transport import COST_STEP, Backend, CandidatePairs, match

_FEW_POINTS = 500


def track(
    positions: Sequence[Array | None],
    groups: Sequence[Array | None],
    backend: Backend,
    max_distance: float,
    periods: Array | None = None,
    sphere: bool = False,
    times: Array | None = None,
    cell_length: float = 0,
    announce: Callable[[int], object] = lambda _: None,
) -> list[Array]:
    """Link the points of each step to those of the next, by optimal transport (see `transport`).

    Returns an int64 array for each step, with the track of each of its points. Tracks are numbered from zero in order
    of birth.

    A point moves at most `max_distance` in the usual interval, and in proportion in any other, as across a missing
    step, whose own array is empty. A short interval still allows for the rounding of places to a grid of this
    `cell_length`. A step with no points ends every track. `announce` is told each step that is about to be linked.
    """
    steps, shifts = _present(positions, groups, times), shifts_of(periods)
    shortest = min(max_distance, FEWEST_CELLS * cell_length)

    def predecessors(last: int, step: int) -> Array:
        before, after = steps[last], steps[step]
        reach, found = max(max_distance * (after.time - before.time), shortest), np.full(len(after.groups), -1)
        for old, new in shared_groups(before.groups, after.groups):
            ends = before.positions[old], after.positions[new]
            links = _links_on_sphere(*ends, reach) if sphere else _links(*ends, reach, shifts)
            sources, targets = match(links, backend)
            found[new[targets]] = old[sources]
        return found

    earlier = [np.full(0 if points is None else len(points), -1) for points in positions]
    pairs = list(pairwise(steps))
    # Threads would only wait for each other over a few points, and POT's solver is not known to be safe in them.
    at_once = usable_cores() if backend != "emd" and max(map(len, earlier)) > _FEW_POINTS else 1
    for start in range(0, len(pairs), at_once):
        batch = pairs[start : start + at_once]
        announce(batch[0][1])
        for (_, step), found in zip(batch, together(*(partial(predecessors, *pair) for pair in batch)), strict=True):
            earlier[step] = found
    return numbered_tracks(earlier, steps)


def numbered_tracks(earlier: Sequence[Array], present: Iterable[int]) -> list[Array]:
    """For each step, the int64 track of each of its points. Tracks are numbered from zero in order of birth.

    `earlier` gives each point the row of the one that it continues, or -1. That row is of the last step before it that
    is `present`.
    """
    tracks, last, born = [np.full(len(rows), -1, np.int64) for rows in earlier], np.empty(0, np.int64), 0
    for step in present:
        ids, goes_on = tracks[step], earlier[step] >= 0
        births = len(ids) - int(goes_on.sum())
        ids[goes_on], ids[~goes_on] = last[earlier[step][goes_on]], born + np.arange(births)
        last, born = ids, born + births
    return tracks


def ended_by_reach(groups: Sequence[Array | None], tracks: Sequence[Array]) -> int:
    """How many tracks end though the next step has a new point of their group, as none would with no limit."""
    present = [(codes, ids) for codes, ids in zip(groups, tracks, strict=True) if codes is not None]
    return sum(
        sum(min(len(old), len(new)) for old, new in shared_groups(before, after)) - len(np.intersect1d(ids, next_ids))
        for (before, ids), (after, next_ids) in pairwise(present)
    )


def default_max_distance(
    positions: Sequence[Array | None],
    groups: Sequence[Array | None],
    cell_length: float,
    periods: Array | None = None,
    sphere: bool = False,
    times: Array | None = None,
) -> float:
    """Choose `max_distance` for `track`, from the moves and the spacing of the points: see `reach_of`."""

    def in_cells(places: Array) -> Array:
        # Rounded, so that ties fall the same way in any length unit.
        return np.asarray(np.round(places / cell_length, 6))

    steps = [
        step._replace(positions=in_cells(np.degrees(unit_vectors(step.positions)) if sphere else step.positions))
        for step in _present(positions, groups, times).values()
    ]
    reach = reach_of(steps, in_cells(shifts_of(None if sphere else periods))) * cell_length
    return float(arcs_of(np.array(min(np.radians(reach), 2)))) if sphere else reach


def _present(
    positions: Sequence[Array | None], groups: Sequence[Array | None], times: Array | None
) -> dict[int, StepPoints]:
    return {
        step: StepPoints(step if times is None else float(times[step]), np.asarray(points, np.float64), codes)
        for step, (points, codes) in enumerate(zip(positions, groups, strict=True))
        if points is not None and codes is not None
    }


def shifts_of(periods: Array | None) -> Array:
    """The translations to the domain itself and to each copy that touches it."""
    if periods is None or not len(periods):
        return np.zeros((1, 3))
    return np.asarray(np.array(list(product((-1, 0, 1), repeat=len(periods)))) @ periods)


def _links(old: Array, new: Array, reach: float, shifts: Array) -> CandidatePairs:
    # A cap beyond the longest possible link gives the same matching, but squeezes the costs together.
    extent = np.hypot.reduce(np.ptp(np.concatenate([old, new]), axis=0))
    reach = min(reach, extent) or reach
    sources, targets = (KDTree((points - old[0]) / reach) for points in (old, images(new, shifts)))
    near = sources.sparse_distance_matrix(targets, 1 + COST_STEP / 4, output_type="ndarray")
    pairs, image_of = np.unique(near["i"] * len(new) + near["j"] % len(new), return_inverse=True)
    costs = np.full(len(pairs), np.inf)
    np.minimum.at(costs, image_of, near["v"])
    return CandidatePairs(pairs // len(new), pairs % len(new), costs)


def _links_on_sphere(old: Array, new: Array, reach: float) -> CandidatePairs:
    reach = min(reach, 180)
    sources, targets = KDTree(unit_vectors(old)), KDTree(unit_vectors(new))
    near = sources.sparse_distance_matrix(targets, chord_of(reach) * (1 + COST_STEP / 4), output_type="ndarray")
    near.sort(order=("i", "j"))
    return CandidatePairs(near["i"], near["j"], np.minimum(arcs_of(near["v"]) / reach, 1))
