"""Follows many points through a flow at once, each with its own step (Bogacki and Shampine's 3(2) pair, 1989)."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import in_slabs
from topopilot.numerics.probes import Flow, Readings, blank_readings, read_lanes

MOST_STEPS = 20_000
# All in cells.
_LONGEST_STEP = 0.5
_TOLERANCE = 1e-4
_SHORTEST_STEP = 1e-3
_SAME_PLACE = 0.02
_LOOSEST_TOLERANCE = 1e-2

_ERROR_PER_LENGTH = 1e-3
# How many points go through the kernels together. A line has room for all its steps, so fewer of those do.
_LINES_AT_ONCE, _PARTICLES_AT_ONCE = 32, 128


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


class Particles(NamedTuple):
    """The (s, d) `places` of s particles, with the time that the next of their `steps` may take.

    `ways` is 1 for one that goes with the flow, and -1 against it. `endings` has the `StopReason` of each so far, and
    only those that have `FINISHED` go on.
    """

    places: Array
    ways: Array
    steps: Array
    endings: Array


class _Limits(NamedTuple):
    """A step covers at most `longest_step` cells, and at most a length of 1 when coordinates are scaled by `zoom`."""

    cell: float
    length: float
    is_true_length: bool
    longest_step: float
    loosest_tolerance: float
    zoom: Array
    most_steps: int = MOST_STEPS


class _Batch(NamedTuple):
    """The points that are under way, with one in each lane.

    `rows` says which particle that is, `places` and `times` where its step starts, and `spans` how long it takes,
    which is negative against the flow. `stages` is (3, d, m), the velocities found within the step. The others are
    indexed by row, from the batch's first: `trails` has the places and times of its `counts` steps, if there is room.
    """

    rows: Array
    places: Array
    times: Array
    spans: Array
    stages: Array
    speeds: Array
    rates: Array
    rests: Array
    travelled: Array
    strayed: Array
    counts: Array
    trails: Array


def released(seeds: Array, ways: Array | float) -> Particles:
    """Particles at the (s, d) `seeds`."""
    count = len(seeds)
    places, endings = np.array(seeds, np.float64, order="C"), np.zeros(count, np.int64)
    return Particles(places, np.full(count, ways, np.float64), np.full(count, np.inf), endings)


def read(flow: Flow, places: Array) -> Readings:
    """The flow at (m, d) places, at its start."""
    count, dimension = places.shape
    # As lines of no steps, since a second way into `read_lanes` would take seconds more to compile.
    limits, at = _Limits(1.0, np.inf, False, 1.0, 1.0, np.zeros(dimension), 0), blank_readings(dimension, count)
    if count:
        _follow(0, count, flow, limits, released(places, 1), _batch(dimension, count, 0), at)
    return at


def integrate(
    flow: Flow,
    seeds: Array,
    ways: Array,
    cell: float,
    length: float = np.inf,
    is_true_length: bool = False,
    arrived: Callable[[Array], Array] | None = None,
    zoom: Array | None = None,
) -> IntegralCurves:
    """Trace a line from each of the (s, d) `seeds`, until the flow's duration or the `length` is used up.

    `ways` is (s,): 1 to go with the flow, and -1 to go against it. In a steady flow, whose duration is infinite, a line
    also ends where it comes to rest or back to its seed.

    `cell` is a usual cell's size, and `arrived` tells which places are at a point of rest. With coordinates multiplied
    by the (d,) `zoom`, no step is longer than 1. The length is in coordinates, unless it `is_true_length`.
    """
    dimension, particles = seeds.shape[1], released(seeds, ways)
    zoom = np.zeros(dimension) if zoom is None else np.array(zoom, np.float64)
    limits = _Limits(float(cell), float(length), is_true_length, _LONGEST_STEP, _TOLERANCE, zoom)

    def trace(start: int, stop: int) -> list[Array]:
        batch, at = _batch(dimension, _LINES_AT_ONCE, MOST_STEPS + 1), blank_readings(dimension, _LINES_AT_ONCE)
        trails = []
        for first in range(start, stop, _LINES_AT_ONCE):
            last = min(first + _LINES_AT_ONCE, stop)
            _follow(first, last, flow, limits, particles, batch, at)
            trails += [batch.trails[row, : batch.counts[row]].copy() for row in range(last - first)]
        return trails

    trails = [trail for slab in in_slabs(trace, len(seeds), grain=2 * _LINES_AT_ONCE) for trail in slab]
    for row, trail in enumerate(trails):
        if arrived and (there := arrived(trail[1:, :-1])).any():
            trails[row], particles.endings[row] = trail[: there.argmax() + 2], StopReason.AT_REST
    line = np.repeat(np.arange(len(seeds)), [len(trail) for trail in trails])
    points = np.concatenate([np.empty((0, dimension + 1)), *trails])
    return IntegralCurves(line, points[:, :-1], points[:, -1] * ways[line], particles.endings)


def advect(flow: Flow, particles: Particles, cell: float, longest_step: float) -> None:
    """Carry the particles through the flow's duration, in place, and keep no paths.

    A step may then cover up to `longest_step` cells where the flow is smooth. Its estimated error stays below a
    thousandth of its length, and below a hundredth of a cell.
    """
    count, dimension = particles.places.shape
    limits = _Limits(float(cell), np.inf, False, float(longest_step), _LOOSEST_TOLERANCE, np.zeros(dimension))

    def carry(start: int, stop: int) -> None:
        batch, at = _batch(dimension, _PARTICLES_AT_ONCE, 0), blank_readings(dimension, _PARTICLES_AT_ONCE)
        _follow(start, stop, flow, limits, particles, batch, at)

    in_slabs(carry, count, grain=32 * _PARTICLES_AT_ONCE)


def _batch(dimension: int, lanes: int, room: int) -> _Batch:
    times, spans, speeds, rates, rests, travelled = np.zeros((6, lanes))
    (rows, strayed, counts), trails = np.zeros((3, lanes), np.int64), np.empty((lanes, room, dimension + 1))
    places, stages = np.zeros((dimension, lanes)), np.zeros((3, dimension, lanes))
    return _Batch(rows, places, times, spans, stages, speeds, rates, rests, travelled, strayed, counts, trails)


@in_place_kernel
def _follow(
    start: int, stop: int, flow: Flow, limits: _Limits, particles: Particles, batch: _Batch, at: Readings
) -> None:
    """Each point begins with a step of no length, which reads the flow at its seed."""
    rows, places, times, spans, stages = batch.rows, batch.places, batch.times, batch.spans, batch.stages
    trials, trial_times, velocities = at.places, at.times, at.velocities
    dimension, lanes = places.shape
    for first in range(start, stop, lanes):
        count = first - first  # not a literal, for which Numba would compile each callee once more
        for row in range(first, min(first + lanes, stop)):
            if particles.endings[row] == StopReason.FINISHED.value:
                particles.endings[row] = StopReason.GAVE_UP.value
                rows[count], times[count], spans[count] = row, 0.0, 0.0
                batch.travelled[row - first], batch.strayed[row - first], batch.counts[row - first] = 0.0, 0, 0
                for x in range(dimension):
                    trials[x, count] = places[x, count] = particles.places[row, x]
                count += 1
        for attempt in range(limits.most_steps + 1):
            for stage in range(3 if attempt else 1):
                reach = (0.5, 0.75, 1.0)[stage]
                a, b, c = ((0.5, 0.0, 0.0), (0.0, 0.75, 0.0), (2 / 9, 3 / 9, 4 / 9))[stage]
                for x in range(dimension if attempt else 0):
                    for lane in range(count if stage else 0):
                        stages[stage, x, lane] = velocities[x, lane]
                    for lane in range(count):
                        slope = a * stages[0, x, lane] + (b * stages[1, x, lane] if stage else 0.0)
                        slope += c * stages[2, x, lane] if stage == 2 else 0.0
                        trials[x, lane] = places[x, lane] + spans[lane] * slope
                for lane in range(count):
                    trial_times[lane] = times[lane] + reach * abs(spans[lane])
                read_lanes(flow, at, count)
            count = _conclude(first, count, attempt == 0, flow.duration, flow.pace, limits, particles, batch, at)
            if not count:
                break


@in_place_kernel
def _conclude(
    first: int,
    count: int,
    at_seeds: bool,
    duration: float,
    pace: float,
    limits: _Limits,
    particles: Particles,
    batch: _Batch,
    at: Readings,
) -> int:
    """Take or reject each lane's step, and plan its next. Those that go on move up, and their number is returned."""
    rows, places, times, spans, stages, speeds, rates, rests, travelled, strayed, counts, trails = batch
    ends, ways, steps, endings = particles
    trials, velocities, end_speeds, end_rates, zoom = at.places, at.velocities, at.speeds, at.rates, limits.zoom
    dimension, steady, cell, kept = len(places), np.isinf(duration), limits.cell, 0
    for lane in range(count):
        row, step, rate, ending = rows[lane], abs(spans[lane]), rates[lane], StopReason.GAVE_UP.value
        own, now, good = row - first, times[lane] + step, True
        if at_seeds:
            if np.isnan(end_rates[lane]):
                ending = StopReason.LEFT.value
            elif steady and end_rates[lane] == 0:
                ending = StopReason.AT_REST.value
        else:
            error = moved = speed = end_speed = 0.0
            for x in range(dimension):
                one, last = stages[0, x, lane], velocities[x, lane]
                error += (6 * stages[1, x, lane] + 8 * stages[2, x, lane] - 5 * one - 9 * last) ** 2
                moved += (trials[x, lane] - places[x, lane]) ** 2
                speed, end_speed = speed + one**2, end_speed + last**2
            size = np.fmin(np.divide(np.sqrt(speed), rate), cell)
            tolerance = max(min(_ERROR_PER_LENGTH * step * rate, limits.loosest_tolerance), _TOLERANCE)
            error = np.divide(step * np.sqrt(error), 72 * tolerance * size)
            good = error <= 1
            if good and step == rests[lane]:
                ending = StopReason.FINISHED.value
            elif np.isnan(error):
                steps[row] = step / 4
                if step * rate < _SHORTEST_STEP and (steady or step < _SHORTEST_STEP * duration):
                    ending = StopReason.LEFT.value
            else:
                steps[row] = step * min(max(np.divide(0.8, np.cbrt(error)), 0.2), 4.0)
            if good and steady and ending != StopReason.FINISHED.value:
                distance, toward, away = np.sqrt(moved), 0.0, 0.0
                true_distance = pace * step * (speeds[lane] + end_speeds[lane]) / 2
                travelled[own] += true_distance if limits.is_true_length else distance
                for x in range(dimension):
                    toward += (trails[own, 0, x] - places[x, lane]) * (trials[x, lane] - places[x, lane])
                    away += (trails[own, 0, x] - places[x, lane]) ** 2
                share = min(max(toward / moved, 0.0), 1.0) if moved > 0 else 0.0
                stalled = distance < _SHORTEST_STEP * size and end_speed <= speed and error > 0.01
                if strayed[own] and away - share * (2 * toward - share * moved) < (_SAME_PLACE * size) ** 2:
                    ending, now = StopReason.CLOSED.value, times[lane] + share * step
                    for x in range(dimension):
                        trials[x, lane] = trails[own, 0, x]
                elif stalled or end_rates[lane] == 0:
                    ending = StopReason.AT_REST.value
                elif travelled[own] >= limits.length:
                    ending = StopReason.FINISHED.value
                strayed[own] |= away - 2 * toward + moved > (2 * _SAME_PLACE * cell) ** 2
        if good and trails.shape[1]:
            for x in range(dimension):
                trails[own, counts[own], x] = trials[x, lane]
            trails[own, counts[own], dimension] = now
            counts[own] += 1
        if ending != StopReason.GAVE_UP.value:
            endings[row] = ending
            for x in range(dimension):
                ends[row, x] = trials[x, lane] if good else places[x, lane]
            continue
        speed = zoomed = 0.0
        for x in range(dimension):
            places[x, kept] = trials[x, lane] if good else places[x, lane]
            stages[0, x, kept] = one = velocities[x, lane] if good else stages[0, x, lane]
            speed, zoomed = speed + one**2, zoomed + (one * zoom[x]) ** 2
        rows[kept], times[kept] = row, now if good else times[lane]
        speeds[kept], rates[kept] = (end_speeds[lane], end_rates[lane]) if good else (speeds[lane], rate)
        step, rest = min(steps[row], np.divide(limits.longest_step, rates[kept])), duration - times[kept]
        if steady:
            step = min(step, np.divide(1.0, np.sqrt(zoomed)))
            speed = pace * speeds[kept] if limits.is_true_length else np.sqrt(speed)
            rest = np.divide(limits.length - travelled[own], speed)
        spans[kept], rests[kept] = ways[row] * min(step, rest), rest
        kept += 1
    return kept
