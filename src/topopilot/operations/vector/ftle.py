"""The finite-time Lyapunov exponent of a changing flow."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from topopilot.data.base import counted
from topopilot.data.durations import duration_unit, elapsed
from topopilot.data.fields import ScalarField, VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain
from topopilot.data.metric import map_scale, true_places
from topopilot.data.units import factor
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.numerics.integration import StopReason, advect, released
from topopilot.numerics.vortex_criteria import greatest_stretch
from topopilot.operations.calculus import globe_of, gradient_on, require_chart
from topopilot.operations.lengths_of_time import in_duration_unit, length_of_time
from topopilot.operations.vector.flow_domain import FlowDomain, ending_remarks, next_flow, pace_of
from topopilot.operations.vector.intervals import Intervals, TimeStep, intervals_of, next_field, pace_remarks
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, SeriesOperation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.quantities import has_unit
from topopilot.workflow.types import DataType, Takes

_MOST_PARTICLES = 1 << 26
# In cells. A particle on a wall stays there for a long time, in which the rounding of its velocity adds up.
_SLACK = 0.01
_LONGEST_STEP = 16
_SAME_TIME = 1e-4
_STEP_WORDS = phrases("step, time step, timestep, frame, snapshot")
_WORDS = phrases("""
    ftle, ftle field, finite time lyapunov exponent, finite time lyapunov exponent field, lyapunov exponent
""")


def _ways_to_ask(*adjectives: str) -> tuple[str, ...]:
    return tuple(f"{adjective} {noun}" for adjective in adjectives for noun in _WORDS)


def _structures(adjective: str) -> tuple[str, ...]:
    return tuple(f"{adjective} {noun}" for noun in ("lcs", "lagrangian coherent structure", "structure"))


class ComputeFTLE(SeriesOperation):
    """Releases a particle at every point of a changing flow, and gives the exponential rate at which it parts from its
    neighbours: the finite-time Lyapunov exponent. Forward in time its ridges mark the lines that repel particles, and
    backward those that gather them. It is missing where a particle leaves the domain.
    """

    class Parameters(parameters.Parameters):
        start: Annotated[
            int,
            Field(
                ge=-1,
                description="The step at which particles are released, by its position from 0; -1 for the last. "
                "Backward, it may be left at 0, unless steps is given.",
            ),
            Meaning(
                "number",
                words=tuple(
                    f"{link} {word}"
                    for link in ("from", "start", "starting at", "starting from", "released at")
                    for word in _STEP_WORDS
                ),
                steps="first",
            ),
        ] = 0
        steps: Annotated[
            int,
            Field(ge=-1, description="How many time steps to use, counting the start, so at least 2; -1 for all."),
            Meaning("number", counts=_STEP_WORDS, everything=-1),
        ] = -1
        duration: Annotated[
            float | str | None,
            AfterValidator(length_of_time),
            Field(description='How long particles move, such as "2 days", in place of steps. It must end at a step.'),
            Meaning("duration", words=phrases("integration time, integration period, time span, time window")),
        ] = None
        direction: Annotated[
            Literal["forward", "backward"],
            Field(description="Which way in time the particles go from the start."),
            Meaning(
                "choice",
                choices={
                    "forward": phrases("forward, forwards, forward in time, forwards in time"),
                    "backward": phrases("backward, backwards, backward in time, backwards in time"),
                },
                names={
                    "forward": _ways_to_ask("forward", "forward time", "repelling"),
                    "backward": _ways_to_ask("backward", "backward time", "backwards", "attracting"),
                },
                near_names={"forward": _structures("repelling"), "backward": _structures("attracting")},
            ),
        ] = "forward"
        time_step: TimeStep = None
        resolution: Annotated[
            int,
            Field(ge=1, le=32, description="How many particles to release along each cell's edge, on a grid."),
            Meaning("number", counts=phrases("particles per cell edge, particles per edge")),
        ] = 1

    params: Parameters
    takes = (Takes((VectorField,), series=True, advice="Particles need at least two time steps to move between."),)
    gives = ScalarField
    label = "FTLE"
    working_bytes = 140
    words = _WORDS
    near_words = phrases("lagrangian coherent structure, lcs, transport barrier")

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_chart(types[0].grid, "The FTLE")
        params = cls.validate(values)
        _seed_grid(types[0].grid, dict(params)["resolution"])
        _intervals(types[0], dict(params))

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        given, start, grid = types[0], 0, types[0].grid
        with suppress(BadInput):
            values = dict(cls.validate(values))
            start, grid = _positions(given, values)[0], _seed_grid(grid, values["resolution"])
        timeline = given.timeline.part([start])
        return replace(given, data=ScalarField, grid=grid, steps=None, timeline=timeline, units=_unit(given, values))

    def steps_needed(self, need: Node, step: int) -> Sequence[int]:
        return _positions(need.type, dict(self.params))

    def input_step(self, step: int) -> int:
        return self.steps_needed(self.inputs[0], step)[0]

    @property
    def caption(self) -> str:
        return self.params.direction

    def run(self, series: Sequence[VectorField]) -> ScalarField:
        given, params = self.inputs[0].type, self.params
        positions, intervals = _positions(given, dict(params)), _intervals(given, dict(params))
        before = next_field(series, positions[0], given, series[positions[0]].grid)
        domain, grid = FlowDomain(before.grid, _SLACK), _seed_grid(before.grid, params.resolution)
        seeds, globe = domain.places(grid.all_positions()), globe_of(grid)
        flow = domain.flow(before)
        particles = released(flow, globe.without_poles(seeds) if globe else seeds, positions.step)
        unseeded = particles.endings == StopReason.LEFT
        with ThreadPoolExecutor(1) as beside:  # The next step is read while the particles move.
            moving: Future[None] | None = None
            for position, duration in zip(positions[1:], intervals.lengths[:: positions.step].tolist(), strict=True):
                after = next_field(series, position, given, domain.grid)
                # A long step could pass over a hole.
                has_holes = not isinstance(grid, Grid) or before.missing_count or after.missing_count
                flow, before = next_flow(flow, after, duration), after
                if moving:
                    moving.result()
                moving = beside.submit(advect, flow, particles, domain.cell_length, 1 if has_holes else _LONGEST_STEP)
            if moving:
                moving.result()
        particles.places[particles.endings != StopReason.FINISHED] = np.nan
        total = float(intervals.lengths.sum())
        stretches = greatest_stretch(_flow_map_gradient(domain, grid, seeds, particles.places))
        with np.errstate(divide="ignore"):
            exponents = np.where(stretches > 0, np.log(stretches) / total, np.nan)
        made = ScalarField(grid, exponents, f"{params.direction} FTLE of {before.name}", self.type.units)
        span = f"from {given.timeline.text(positions[0])} to {given.timeline.text(positions[-1])}"
        if made.is_blank:
            raise Impossible(
                f"Too few particles stay inside the domain {span} to give an FTLE. Use fewer steps, or, if the flow "
                "repeats, load it as periodic."
            )
        remarks = (
            f"particles go {span}, for a time of {total:.6g} {self.type.units.removesuffix('-1')}".strip(),
            *ending_remarks(particles.endings[~unseeded], "particle"),
            intervals.remark,
            *pace_remarks(grid, before.units),
        )
        return replace(made, remarks=(*made.description(), *remarks))


def _positions(flow: DataType, values: Values) -> range:
    """Those of the steps that particles pass through, in that order."""
    total, start, steps = flow.steps or 1, values["start"], values["steps"]
    way = 1 if values["direction"] == "forward" else -1
    if start >= total:
        raise BadParameter("start", f"start is {start}, but the steps run from 0 to {total - 1}.")
    start = total - 1 if start == -1 or (start, steps, way) == (0, -1, -1) else start
    room, when = total - start if way == 1 else start + 1, flow.timeline.text(start)
    if room < 2:
        other = flow.timeline.number(0 if way == 1 else total - 1)
        problem = f"Going {values['direction']} from {when} leaves the series at once. Give another start."
        raise BadParameter("start", problem, (f"start step {other}",))
    if values["duration"] is not None:
        if steps != -1:
            raise BadParameter("duration", "Give either steps or a duration, not both.")
        steps = _steps_in(values["duration"], flow, np.arange(start, start + way * room, way))
    if steps in (0, 1):
        raise BadParameter("steps", f"steps is {steps}, but it counts the start, so particles need 2 or more to move.")
    if steps > room:
        problem = f"steps is {steps}, which leaves the series: going {values['direction']} from {when} it has only"
        raise BadParameter("steps", f"{problem} {counted(room, 'step')}, counting that one.", (f"{room} steps",))
    return range(start, start + way * (room if steps == -1 else steps), way)


def _steps_in(duration: float | str, flow: DataType, ahead: Array) -> int:
    """How many of the steps at the positions `ahead` the duration spans, counting the first."""
    timeline, unit = flow.timeline, duration_unit(flow.timeline)
    wanted = in_duration_unit("duration", duration, timeline, "steps")
    spans = np.abs(elapsed(timeline, ahead[:1], ahead[1:]))
    nearest = np.argsort(np.abs(spans - wanted), kind="stable")
    if np.isclose(spans[nearest[0]], wanted, rtol=_SAME_TIME, atol=0):
        return int(nearest[0]) + 2
    is_long, when = wanted > spans[-1], timeline.text(ahead[0])
    choices = tuple(f"duration {span:.6g} {unit}".strip() for span in np.sort(spans[nearest[: 2 - is_long]]))
    fault = "leaves the series" if is_long else "ends between two steps"
    raise BadParameter("duration", f"From {when}, a duration of {duration} {fault}.", choices)


def _intervals(flow: DataType, values: Values) -> Intervals:
    """Between the steps that particles pass through, from the earliest."""
    positions, whole = _positions(flow, values), intervals_of(flow, values["time_step"])
    return whole._replace(lengths=whole.lengths[min(positions) : max(positions)])


def _unit(flow: DataType, values: Values) -> str:
    """With no unit of speed, time counts in seconds if the file's does, or if the time_step has a unit."""
    times = flow.timeline.times
    in_seconds = (times and factor(times.unit, "s") == 1) or has_unit(values.get("time_step"))
    unit = pace_of(flow.grid, flow.units)[0] or ("s" if in_seconds else "")
    return f"{unit}-1" if unit else ""


def _seed_grid(grid: Domain, resolution: int) -> Domain:
    if resolution == 1:
        return grid
    if not isinstance(grid, Grid):
        raise BadParameter("resolution", "On a mesh particles start at its points, so resolution must be 1.")
    if grid.size * resolution**grid.dimension > _MOST_PARTICLES:
        raise BadParameter("resolution", f"A resolution of {resolution} makes over {_MOST_PARTICLES:,} particles.")
    if grid.points is not None:
        return grid.refined(resolution)
    # The cells across a periodic seam are divided too.
    x, y, z = (
        np.append(ticks, ticks[-1] + step * np.arange(1, resolution if wraps else 1) / resolution)
        for ticks, step, wraps in zip(grid.refined(resolution).ticks, grid.spacing, grid.periodic, strict=True)
    )
    return replace(grid, ticks=(x, y, z))


def _flow_map_gradient(domain: FlowDomain, grid: Domain, seeds: Array, ends: Array) -> Array:
    """The (n, k, d) derivatives of where particles end by where they start, both in true lengths."""
    if not map_scale(grid):  # Unlike the places, the displacements don't jump at a periodic seam.
        return np.asarray(gradient_on(grid, ends - seeds) + np.eye(grid.dimension))
    lost = np.isnan(ends[:, :1])
    in_space = np.where(lost, np.nan, true_places(grid, domain.positions(np.where(lost, seeds, ends))))
    return np.stack([gradient_on(grid, column) for column in in_space.T], axis=1)


OPERATIONS = (ComputeFTLE,)
