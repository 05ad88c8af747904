"""Follows many points through a flow at once, each with its own step (Bogacki and Shampine's 3(2) pair, 1989)."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array

Reader = Callable[[Array, Array], tuple[Array, Array]]
"""From places and times to velocities, and the cells that those cross in unit time. NaN outside the domain."""

MOST_STEPS = 20_000
# All in cells.
_LONGEST_STEP = 0.5
_TOLERANCE = 1e-4
_SHORTEST_STEP = 1e-3
_SAME_PLACE = 0.02


class StopReason(IntEnum):
    """Why a line ends: it used up its time or length, left the domain, came to rest, closed, or took too long."""

    FINISHED = 0
    LEFT = 1
    AT_REST = 2
    CLOSED = 3
    GAVE_UP = 4
    CROWDED = 5


class IntegralCurves(NamedTuple):
    """The p points of s lines, one line after another.

    `line` is (p,), the row of each point's seed. `places` is (p, d), and `times` is (p,), negative against the flow.
    `endings` is (s,), with the `StopReason` of each line.
    """

    line: Array
    places: Array
    times: Array
    endings: Array


def integrate(
    read: Reader,
    seeds: Array,
    ways: Array,
    cell: float,
    duration: float = np.inf,
    length: float = np.inf,
    arrived: Callable[[Array], Array] | None = None,
    measure: Callable[[Array, Array], Array] = lambda _, moves: np.linalg.norm(moves, axis=1),
) -> IntegralCurves:
    """Trace a line from each of the (s, d) `seeds`, until the `duration` or the `length` is used up.

    `ways` is (s,): 1 to go with the flow, and -1 to go against it. With no duration the flow is steady, so a line also
    ends where it comes to rest or back to its seed.

    `cell` is a usual cell's size, `arrived` tells which places are at a point of rest, and `measure` gives the true
    lengths of moves from places.
    """
    steady, count = np.isinf(duration), len(seeds)
    places, times, travelled = seeds.astype(np.float64), np.zeros(count), np.zeros(count)
    velocities, rates = read(places, times)
    steps, strayed = np.full(count, np.inf), np.zeros(count, bool)
    endings = np.select(
        [np.isnan(rates), steady & (rates == 0)], [StopReason.LEFT, StopReason.AT_REST], StopReason.GAVE_UP
    )
    rows = [(np.arange(count), places.copy(), times.copy())]
    for _ in range(MOST_STEPS):
        live = np.flatnonzero(endings == StopReason.GAVE_UP)
        if not len(live):
            break
        here, now, first, rate = places[live], times[live], velocities[live], rates[live]
        speed = np.linalg.norm(first, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            size, rest = np.fmin(speed / rate, cell), duration - now
            if np.isfinite(length):
                rest = np.fmin(rest, (length - travelled[live]) / measure(here, first))
            step = np.minimum(np.minimum(steps[live], _LONGEST_STEP / rate), rest)
        signed = (ways[live] * step)[:, None]
        second, _ = read(here + signed / 2 * first, now + step / 2)
        third, _ = read(here + signed * 3 / 4 * second, now + step * 3 / 4)
        move = signed * (2 * first + 3 * second + 4 * third) / 9
        last, last_rate = read(here + move, now + step)
        error = np.linalg.norm(signed * (-5 * first + 6 * second + 8 * third - 9 * last), axis=1) / 72
        error /= _TOLERANCE * size
        outside, good = np.isnan(error), error <= 1
        steps[live] = step * np.where(outside, 0.25, np.clip(0.8 / np.cbrt(error + 1e-9), 0.2, 4))

        distance, taken = np.linalg.norm(move, axis=1), live[good]
        places[taken], times[taken] = (here + move)[good], (now + step)[good]
        velocities[taken], rates[taken] = last[good], last_rate[good]
        if np.isfinite(length):
            travelled[taken] += measure((here + move / 2)[good], move[good])
        against_edge = outside & (step * rate < _SHORTEST_STEP) & (steady | (step < _SHORTEST_STEP * duration))
        endings[live[against_edge]] = StopReason.LEFT
        if steady:
            slowing = np.linalg.norm(last, axis=1) <= speed
            stalled = (distance < _SHORTEST_STEP * size) & slowing & (error > 0.01)
            resting = stalled | (last_rate == 0) | (arrived(places[live]) if arrived else False)
            endings[live[good & resting]] = StopReason.AT_REST
            home = seeds[live] - here
            share = ((home * move).sum(axis=1) / np.where(distance > 0, distance, 1) ** 2).clip(0, 1)
            back = good & strayed[live] & (np.linalg.norm(home - share[:, None] * move, axis=1) < _SAME_PLACE * size)
            strayed[live] |= good & (np.linalg.norm(home - move, axis=1) > 2 * _SAME_PLACE * cell)
            closed = live[back]
            places[closed], times[closed], endings[closed] = (
                seeds[closed],
                (now + share * step)[back],
                StopReason.CLOSED,
            )
        endings[live[good & (step == rest)]] = StopReason.FINISHED
        rows.append((taken, places[taken], times[taken]))
    line, places, times = (np.concatenate(column) for column in zip(*rows, strict=True))
    order = np.argsort(line, kind="stable")
    return IntegralCurves(line[order], places[order], (times * ways[line])[order], endings)
