"""Follows many points through a flow at once, each with its own step (Bogacki and Shampine's 3(2) pair, 1989)."""

from collections.abc import Callable
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.kernels.threads import in_slabs, usable_cores
from topopilot.numerics.probes import Flow, Readings, blank_readings, read_lanes

MOST_STEPS = 20_000
# All in cells.
_LONGEST_STEP = 0.5
_TOLERANCE = 1e-4
_SHORTEST_STEP = 1e-3
_SAME_PLACE = 0.02
_LOOSEST_TOLERANCE = 1e-2

_ERROR_PER_LENGTH = 1e-3
# For each stage: the share of the step at which it lies, and the weights of the velocities that lead there.
_TABLEAU = (1 / 2, 1 / 2, 0.0, 0.0), (3 / 4, 0.0, 3 / 4, 0.0), (1.0, 2 / 9, 3 / 9, 4 / 9)
# How many points go through the kernels together. A call costs as much as a dozen lanes do.
_LANES, _FEWEST_LANES = 128, 24
_STEPS_IN_ROUND = 250


class StopReason(IntEnum):
    """Why a line ends: it used up its time or length, left the domain, came to rest, closed, or took too long."""

    FINISHED = 0
    LEFT = 1
    AT_REST = 2
    CLOSED = 3
    GAVE_UP = 4
    CROWDED = 5


_FINISHED, _LEFT, _AT_REST, _CLOSED, _GAVE_UP = (reason.value for reason in list(StopReason)[:5])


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
    only those that have `FINISHED` go on. `motions` is (s, d + 2): the velocity, speed and rate at each place.
    """

    places: Array
    ways: Array
    steps: Array
    endings: Array
    motions: Array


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

    `rows` says which particle that is. Its step starts at `places` and `times`, with `speeds` and `rates` as in
    `Readings`, and takes a time of `spans`, which is negative against the flow; `rests` is the time that is left.
    `stages` is (3, d, m), the velocities found within the step. `errors` are in tolerances, and `sizes` is that of a
    cell along the flow. The others are indexed by row, from the batch's first: `trails` has the places and times of
    its `counts` points, if it has any room, and `strayed` says whether it has left its seed. A trail begins with the
    seed, and the time at which its lane sets out.
    """

    rows: Array
    places: Array
    times: Array
    speeds: Array
    rates: Array
    spans: Array
    rests: Array
    stages: Array
    errors: Array
    sizes: Array
    travelled: Array
    strayed: Array
    counts: Array
    trails: Array


class _Progress(NamedTuple):
    """What lines keep between rounds, as in a `_Batch`. `starts` is (s, d + 1), each one's seed and its time so far."""

    starts: Array
    travelled: Array
    strayed: Array


def released(flow: Flow, seeds: Array, ways: Array | float) -> Particles:
    """Particles at the (s, d) `seeds`, at the flow's start. Those outside the domain have `LEFT` already."""
    particles = _unread(seeds, ways)
    _on_all_cores(flow, _only_reading(seeds.shape[1]), particles)
    return particles


def read(flow: Flow, places: Array) -> Readings:
    """The flow at (m, d) places, at its start."""
    count, dimension = places.shape
    at = blank_readings(dimension, count)
    if count:
        _follow(0, count, flow, _only_reading(dimension), _unread(places, 1), _batch(dimension, count, 0), at)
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
    dimension, particles = seeds.shape[1], released(flow, seeds, ways)
    zoom = np.zeros(dimension) if zoom is None else np.array(zoom, np.float64)
    limits = _Limits(float(cell), float(length), is_true_length, _LONGEST_STEP, _TOLERANCE, zoom, _STEPS_IN_ROUND)
    if np.isinf(flow.duration):
        particles.endings[particles.motions[:, -1] == 0] = StopReason.AT_REST
    starts = np.pad(particles.places, [(0, 0), (0, 1)])
    lines = _Progress(starts.copy(), np.zeros(len(seeds)), np.zeros(len(seeds), np.int64))

    def trace(start: int, stop: int, going: Array) -> list[tuple[Array, Array]]:
        lanes = min(_LANES, stop - start)
        batch, at, found = _batch(dimension, lanes, _STEPS_IN_ROUND + 1), blank_readings(dimension, lanes), []
        for first in range(start, stop, lanes):
            line, points = _go_on(going[first : min(first + lanes, stop)], flow, limits, particles, lines, batch, at)
            if arrived and len(there := np.flatnonzero(arrived(points[:, :-1]))):
                particles.endings[line[there]] = StopReason.AT_REST
                # A point is kept if none before it on its line has arrived.
                is_kept = there.searchsorted(np.arange(len(line))) == there.searchsorted(line.searchsorted(line))
                line, points = line[is_kept], points[is_kept]
            found.append((line, points))
        return found

    # The few lines that run long are gathered after each round, or each would have a batch to itself.
    parts, going = [(np.arange(len(seeds)), starts)], np.flatnonzero(particles.endings == StopReason.FINISHED)
    for _ in range(MOST_STEPS // _STEPS_IN_ROUND):
        if len(going):
            parts += chain(*in_slabs(trace, len(going), going, grain=max(_FEWEST_LANES, len(going) // usable_cores())))
            going = going[particles.endings[going] == StopReason.GAVE_UP]
    line, points = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(line, kind="stable")
    line, points = line[order], points.take(order, axis=0)
    return IntegralCurves(line, points[:, :-1], points[:, -1] * ways[line], particles.endings)


def _go_on(
    rows: Array, flow: Flow, limits: _Limits, particles: Particles, lines: _Progress, batch: _Batch, at: Readings
) -> tuple[Array, Array]:
    """Take these lines one round further. It gives the line of each new point, and its place with its time."""
    own, count = Particles(*(column[rows] for column in particles)), len(rows)
    own.endings[:], batch.counts[:] = StopReason.FINISHED, 1
    batch.trails[:count, 0], batch.travelled[:count], batch.strayed[:count] = (column[rows] for column in lines)
    _follow(0, count, flow, limits, own, batch, at)
    left = np.count_nonzero(own.endings == StopReason.GAVE_UP)
    going = batch.rows[:left]
    own.places[going], lines.starts[rows[going], -1] = batch.places[:, :left].T, batch.times[:left]
    own.motions[going] = np.vstack([batch.stages[0], batch.speeds, batch.rates])[:, :left].T
    lines.travelled[rows], lines.strayed[rows] = batch.travelled[:count], batch.strayed[:count]
    for whole, part in zip(particles, own, strict=True):
        whole[rows] = part
    trails = [trail[1:end] for trail, end in zip(batch.trails, batch.counts[:count].tolist(), strict=False)]
    return np.repeat(rows, batch.counts[:count] - 1), np.concatenate(trails)


def advect(flow: Flow, particles: Particles, cell: float, longest_step: float) -> None:
    """Carry particles through the flow's duration, in place. It must start as the last one that they were in ended.

    No paths are kept, so a step may cover up to `longest_step` cells where the flow is smooth. Its estimated error
    stays below a thousandth of its length, and below a hundredth of a cell.
    """
    zoom = np.zeros(particles.places.shape[1])
    _on_all_cores(flow, _Limits(float(cell), np.inf, False, float(longest_step), _LOOSEST_TOLERANCE, zoom), particles)


def _unread(seeds: Array, ways: Array | float) -> Particles:
    (count, dimension), places = seeds.shape, np.array(seeds, np.float64, order="C")
    ways, steps, endings = np.full(count, ways, np.float64), np.full(count, np.inf), np.zeros(count, np.int64)
    return Particles(places, ways, steps, endings, np.zeros((count, dimension + 2)))


def _only_reading(dimension: int) -> _Limits:
    """For lines of no steps. A kernel of its own for reading would take seconds more to compile."""
    return _Limits(1.0, np.inf, False, 1.0, 1.0, np.zeros(dimension), most_steps=0)


def _on_all_cores(flow: Flow, limits: _Limits, particles: Particles) -> None:
    count, dimension = particles.places.shape

    def carry(start: int, stop: int) -> None:
        batch, at = _batch(dimension, _LANES, 0), blank_readings(dimension, _LANES)
        _follow(start, stop, flow, limits, particles, batch, at)

    in_slabs(carry, count, grain=32 * _LANES)


def _batch(dimension: int, lanes: int, room: int) -> _Batch:
    times, speeds, rates, spans, rests, errors, sizes, travelled = np.zeros((8, lanes))
    (rows, strayed, counts), trails = np.zeros((3, lanes), np.int64), np.empty((lanes, room, dimension + 1))
    places, stages = np.zeros((dimension, lanes)), np.zeros((3, dimension, lanes))
    under_way = rows, places, times, speeds, rates, spans, rests, stages, errors, sizes
    return _Batch(*under_way, travelled, strayed, counts, trails)


@in_place_kernel
def _follow(
    start: int, stop: int, flow: Flow, limits: _Limits, particles: Particles, batch: _Batch, at: Readings
) -> None:
    """With no `most_steps` it only reads the particles' motions, as at the end of a step of no length."""
    rows, places, times, speeds, rates = batch.rows, batch.places, batch.times, batch.speeds, batch.rates
    spans, stages = batch.spans, batch.stages
    trials, trial_times, velocities, motions = at.places, at.times, at.velocities, particles.motions
    (dimension, lanes), only_reads = places.shape, limits.most_steps == 0
    for first in range(start, stop, lanes):
        count = first - first  # not a literal, for which Numba would compile each callee once more
        for row in range(first, min(first + lanes, stop)):
            if particles.endings[row] == _FINISHED:
                particles.endings[row], rows[count] = _GAVE_UP, row
                times[count] = batch.trails[row - first, 0, dimension] if batch.trails.shape[1] else 0.0
                speeds[count], rates[count] = motions[row, dimension], motions[row, dimension + 1]
                for x in range(dimension):
                    places[x, count], stages[0, x, count] = particles.places[row, x], motions[row, x]
                count += 1
        for _ in range(max(limits.most_steps, 1)):
            if not only_reads:
                _plan(first, count, flow.duration, limits, particles, batch)
            for stage in range(2 if only_reads else 0, 3):
                reach, a, b, c = _TABLEAU[stage]
                for x in range(dimension):
                    for lane in range(count if stage and not only_reads else 0):
                        stages[stage, x, lane] = velocities[x, lane]
                    for lane in range(count):
                        slope = a * stages[0, x, lane] + (b * stages[1, x, lane] if stage else 0.0)
                        slope += c * stages[2, x, lane] if stage == 2 else 0.0
                        trials[x, lane] = places[x, lane] + spans[lane] * slope
                for lane in range(count):
                    trial_times[lane] = times[lane] + reach * abs(spans[lane])
                read_lanes(flow, at, count, stage == 2)
            count = _conclude(first, count, flow.duration, limits, particles, batch, at)
            if not count:
                break


@in_place_kernel
def _plan(first: int, count: int, duration: float, limits: _Limits, particles: Particles, batch: _Batch) -> None:
    """Choose the time that each lane's next step takes."""
    rows, times, speeds, rates, stages = batch.rows, batch.times, batch.speeds, batch.rates, batch.stages
    for lane in range(count):
        row, rest = rows[lane], duration - times[lane]
        step = min(particles.steps[row], np.divide(limits.longest_step, rates[lane]))
        if np.isinf(duration):
            speed = zoomed = 0.0
            for x in range(len(limits.zoom)):
                speed, zoomed = speed + stages[0, x, lane] ** 2, zoomed + (stages[0, x, lane] * limits.zoom[x]) ** 2
            step, speed = min(step, np.divide(1.0, np.sqrt(zoomed))), np.sqrt(speed)
            left = limits.length - batch.travelled[row - first]
            rest = np.divide(left, speeds[lane] if limits.is_true_length else speed)
        batch.spans[lane], batch.rests[lane] = particles.ways[row] * min(step, rest), rest


@in_place_kernel
def _conclude(
    first: int, count: int, duration: float, limits: _Limits, particles: Particles, batch: _Batch, at: Readings
) -> int:
    """Take or reject each lane's step. Those that go on move up, and their number is returned."""
    rows, places, times, speeds, rates, spans, rests, stages, errors, sizes, _travelled, _strayed, counts, trails = (
        batch
    )
    ends, _ways, steps, endings, motions = particles
    trials, trial_times, velocities = at.places, at.times, at.velocities
    dimension, steady, loosest, kept = len(places), np.isinf(duration), limits.loosest_tolerance, 0
    for x in range(dimension):
        for lane in range(count):
            gap = 6 * stages[1, x, lane] + 8 * stages[2, x, lane] - 5 * stages[0, x, lane] - 9 * velocities[x, lane]
            errors[lane] = (errors[lane] if x else 0.0) + gap * gap
            sizes[lane] = (sizes[lane] if x else 0.0) + stages[0, x, lane] * stages[0, x, lane]
    for lane in range(count):
        size, share = np.divide(np.sqrt(sizes[lane]), rates[lane]), _ERROR_PER_LENGTH * abs(spans[lane]) * rates[lane]
        sizes[lane] = size = size if size < limits.cell else limits.cell
        share = _TOLERANCE if share < _TOLERANCE else share if share < loosest else loosest
        errors[lane] = np.divide(abs(spans[lane]) * np.sqrt(errors[lane]), 72 * share * size)
    for lane in range(count):
        row, step, error, ending = rows[lane], abs(spans[lane]), errors[lane], _GAVE_UP
        good = error <= 1
        if good and step == rests[lane]:
            ending = _FINISHED
        elif np.isnan(error):
            steps[row] = step / 4
            if step * rates[lane] < _SHORTEST_STEP and (steady or step < _SHORTEST_STEP * duration):
                ending = _LEFT
        else:
            steps[row] = step * min(max(np.divide(0.8, np.cbrt(error)), 0.2), 4.0)
            if good and steady:
                ending = _steady_ending(lane, row - first, limits, batch, at)
        if good and trails.shape[1]:
            own = row - first
            for x in range(dimension):
                trails[own, counts[own], x] = trials[x, lane]
            trails[own, counts[own], dimension] = trial_times[lane]
            counts[own] += 1
        if ending != _GAVE_UP:
            endings[row], motions[row, dimension], motions[row, dimension + 1] = ending, at.speeds[lane], at.rates[lane]
            for x in range(dimension):
                ends[row, x], motions[row, x] = trials[x, lane] if good else places[x, lane], velocities[x, lane]
            continue
        for x in range(dimension):
            places[x, kept] = trials[x, lane] if good else places[x, lane]
            stages[0, x, kept] = velocities[x, lane] if good else stages[0, x, lane]
        rows[kept], times[kept] = row, trial_times[lane] if good else times[lane]
        speeds[kept], rates[kept] = at.speeds[lane] if good else speeds[lane], at.rates[lane] if good else rates[lane]
        kept += 1
    return kept


@in_place_kernel
def _steady_ending(lane: int, own: int, limits: _Limits, batch: _Batch, at: Readings) -> int:
    """Why a line of a steady flow ends with this step, if it does. One that closes has its step end at its seed."""
    moved = toward = away = 0.0
    for x in range(len(at.places)):
        move, home = at.places[x, lane] - batch.places[x, lane], batch.trails[own, 0, x] - batch.places[x, lane]
        moved, toward, away = moved + move * move, toward + home * move, away + home * home
    step, size, speed, end_speed = abs(batch.spans[lane]), batch.sizes[lane], batch.speeds[lane], at.speeds[lane]
    share = min(max(np.divide(toward, moved), 0.0), 1.0) if moved > 0 else 0.0
    if batch.strayed[own] and away - share * (2 * toward - share * moved) < (_SAME_PLACE * size) ** 2:
        at.times[lane] = batch.times[lane] + share * step
        for x in range(len(at.places)):
            at.places[x, lane] = batch.trails[own, 0, x]
        return _CLOSED
    stalled = np.sqrt(moved) < _SHORTEST_STEP * size and end_speed <= speed and batch.errors[lane] > 0.01
    batch.strayed[own] |= away - 2 * toward + moved > (2 * _SAME_PLACE * limits.cell) ** 2
    batch.travelled[own] += step * (speed + end_speed) / 2 if limits.is_true_length else np.sqrt(moved)
    if stalled or at.rates[lane] == 0:
        return _AT_REST
    return _FINISHED if batch.travelled[own] >= limits.length else _GAVE_UP
