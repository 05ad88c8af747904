"""Estimates how far a tracked point may move from one time step to the next, which is called the reach.

All lengths here are in cells, and times in the usual interval between steps. The estimate starts from a trial matching
that needs no reach: it links the points that are each other's nearest.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from topopilot.kernels.arrays import Array

FEWEST_CELLS = 2
_TRIAL_ROUNDS = 3
_STEADY_CHANGE = 0.3
_RUN = 4
_FEWEST_STEADY = 3
_CROWDED = 0.45
_BAND = 1.25
"""Speeds within this factor of one are about as fast."""


class StepPoints(NamedTuple):
    """The points of one time step: (m, 3) `positions`, and the (m,) `groups` within which they may be matched."""

    time: float
    positions: Array
    groups: Array


class _Moves(NamedTuple):
    """The trial's links. `earlier` is the row of the link that led to each one's start, or -1."""

    offsets: Array
    intervals: Array
    earlier: Array

    @property
    def speeds(self) -> Array:
        # Over a short interval, a move is mostly the rounding of a place to the grid.
        return np.asarray(np.linalg.norm(self.offsets, axis=1) / np.maximum(self.intervals, 1))


def shared_groups(before: Array, after: Array) -> list[tuple[Array, Array]]:
    """For each group code in both arrays, the rows that have it in the first and in the second."""
    return [(np.flatnonzero(before == one), np.flatnonzero(after == one)) for one in np.intersect1d(before, after)]


def reach_of(steps: Sequence[StepPoints], shifts: Array) -> float:
    """Estimate the reach, in cells.

    It is enough for the usual move, for the fastest steady one, and for erratic ones that stay far short of a
    neighbour. `shifts` is (s, 3): the translations to the copies of a periodic domain that touch it, with zero among
    them.
    """
    moves = _trial(steps, shifts)
    if not len(speeds := moves.speeds):
        return FEWEST_CELLS
    typical, run, spacing = float(np.median(speeds)), min(_RUN, len(steps) - 1), _spacing(steps, shifts)
    # Moves of about half the spacing end nearer to other points, so the trial understates them.
    usual = 3 * typical if typical > _CROWDED * spacing else 1.5 * typical + 1
    erratic = min(max(2.5 * typical, 2.25 * _fastest_kept_up(moves, run)), spacing / 3)
    steady = 1.2 * _fastest_steady(moves, min(run, _FEWEST_STEADY)) + 1
    return max(FEWEST_CELLS, usual, erratic, steady)


def _trial(steps: Sequence[StepPoints], shifts: Array) -> _Moves:
    parts = [_Moves(np.empty((0, shifts.shape[1])), np.empty(0), np.empty(0, int))]
    arrivals, count = np.full(len(steps[0].groups) if steps else 0, -1), 0
    for before, after in pairwise(steps):
        earlier, arrivals = arrivals, np.full(len(after.groups), -1)
        for old, new in shared_groups(before.groups, after.groups):
            # Those that stand still pair off first, and then no longer hide a point that passes them.
            for _ in range(_TRIAL_ROUNDS):
                if len(old) and len(new):
                    sources, targets, offsets = _mutual(before.positions[old], after.positions[new], shifts)
                    parts.append(
                        _Moves(offsets, np.full(len(sources), after.time - before.time), earlier[old[sources]])
                    )
                    arrivals[new[targets]], count = count + np.arange(len(targets)), count + len(targets)
                    old, new = np.delete(old, sources), np.delete(new, targets)
    return _Moves(*map(np.concatenate, zip(*parts, strict=True)))


def images(points: Array, shifts: Array) -> Array:
    """The points in each copy of the domain, one whole set after another."""
    return np.asarray((shifts[:, None] + points).reshape(-1, points.shape[1]))


def _mutual(old: Array, new: Array, shifts: Array) -> tuple[Array, Array, Array]:
    copies = images(new, shifts)
    ahead, back = KDTree(copies).query(old)[1], KDTree(images(old, shifts)).query(new)[1] % len(old)
    sources = np.flatnonzero(back[ahead % len(new)] == np.arange(len(old)))
    return sources, ahead[sources] % len(new), copies[ahead[sources]] - old[sources]


def _spacing(steps: Sequence[StepPoints], shifts: Array) -> float:
    """The median distance from a point to the nearest other of its group. Infinite if each is alone."""
    groups = (step.positions[step.groups == one] for step in steps for one in np.unique(step.groups))
    gaps = [KDTree(images(points, shifts)).query(points, 2)[0][:, 1] for points in groups if len(points) > 1]
    return float(np.median(np.concatenate(gaps))) if gaps else np.inf


def _fastest_kept_up(moves: _Moves, run: int) -> float:
    """The highest speed over so many links in a row. A death beside a birth looks like only one long move."""
    slowest = speeds = moves.speeds
    for _ in range(run - 1):
        slowest = np.where(moves.earlier >= 0, np.minimum(speeds, slowest[moves.earlier]), 0)
    return float(slowest.max())


def _fastest_steady(moves: _Moves, fewest: int) -> float:
    """The highest speed at which most links keep the velocity of the one before or after, as chance ones don't."""
    speeds, velocities = moves.speeds, moves.offsets / moves.intervals[:, None]
    later = np.flatnonzero(moves.earlier >= 0)
    earlier = moves.earlier[later]
    change = np.linalg.norm(velocities[later] - velocities[earlier], axis=1)
    keeps = change <= _STEADY_CHANGE * np.minimum(speeds[later], speeds[earlier]) + 1
    is_steady = np.zeros(len(speeds), bool)
    is_steady[later[keeps]] = is_steady[earlier[keeps]] = True
    steady, every = np.sort(speeds[is_steady]), np.sort(speeds)

    def about_as_fast(ranked: Array) -> Array:
        return np.asarray(np.searchsorted(ranked, steady * _BAND, "right") - np.searchsorted(ranked, steady / _BAND))

    enough = np.maximum(about_as_fast(every) / 2, fewest)
    return float(steady[about_as_fast(steady) >= enough].max(initial=0))
