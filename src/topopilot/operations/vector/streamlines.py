"""Streamlines, from the user's seeds or evenly spaced."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from topopilot.data.curves import Streamlines
from topopilot.data.fields import VectorField
from topopilot.data.proportions import drawn_diagonal
from topopilot.errors import BadParameter, Impossible
from topopilot.kernels.arrays import Array
from topopilot.numerics.even_spacing import evenly_spaced
from topopilot.numerics.integration import IntegralCurves, StopReason
from topopilot.numerics.probes import Flow
from topopilot.operations.calculus import require_chart
from topopilot.operations.draw.flow_geometry import confined_flow, drawn_size, true_to_drawn
from topopilot.operations.vector.flow_domain import FlowDomain, ending_names, ending_remarks, pace_of
from topopilot.operations.vector.flow_lines import MOST_SEEDS, Length, Seeds, check_seeds, follower
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_WORDS = phrases("streamline, stream line, field line, flow line, integral curve, integral line")
# By dimension: how many spacings the domain is across, unless the user says, and at most.
_USUALLY_ACROSS, _MOST_ACROSS = {2: 28, 3: 6}, {2: 150, 3: 30}
_CANDIDATES_PER_SQUARE, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 0.6, 400, 6000
_MOST_TRIES = 20
_CONFINED_CLOSER = 0.55  # Lines in a narrow vessel hide little, and run a long way, so they can be closer.


class _Lines(NamedTuple):
    """`line`, `places` and `times` have a row for each point. `starts` and `ends` say why each line stops there."""

    line: Array
    places: Array
    times: Array
    starts: Array
    ends: Array


class ComputeStreamlines(Operation):
    """Follows a vector field at one moment, along lines that are evenly spaced or start at given seed points. A line
    ends where it leaves the domain, comes to rest or closes into a loop, and an evenly spaced one also where it comes
    too near a line. A 3D flow that is slow nearly everywhere, as around an artery, gets lines in its fast part.
    """

    class Parameters(parameters.Parameters):
        seeds: Annotated[Seeds, Field(description="Points to start from; null spaces the lines evenly.")] = None
        count: Annotated[
            int | None,
            Field(ge=1, le=MOST_SEEDS, description="How many evenly spaced lines; null leaves that to the spacing."),
            Meaning("number", counts=("seed", "seed point", *_WORDS)),
        ] = None
        spacing: Annotated[
            float | None,
            Field(gt=0, description="The distance between lines, in the data's length units; null fits the domain."),
            Meaning("number", words=phrases("line spacing, separation, spaced"), unit="length"),
        ] = None
        max_length: Length = None

        at_most_one_of = ("spacing", "count")

    params: Parameters
    takes = (Takes((VectorField,)),)
    gives = Streamlines
    label = "streamlines"
    words = _WORDS

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        grid = types[0].grid
        require_chart(grid, "Streamlines")
        check_seeds(values, grid)
        if not drawn_size(grid):
            raise Impossible("Streamlines need a domain with cells, and this one is a single row of samples.")
        least, most = drawn_size(grid) / _MOST_ACROSS[grid.dimension], drawn_diagonal(grid) / 3
        if (spacing := values.get("spacing")) and not least <= spacing <= most:
            raise BadParameter("spacing", f"In this domain the spacing can be from {least:.3g} to {most:.3g}.")

    def run(self, field: VectorField) -> Streamlines:
        domain = FlowDomain(field.grid)
        flow = domain.flow(field)
        if self.params.seeds:
            follow, how_far = follower(domain, flow, self.params.max_length, diagonals=2)
            lines, remarks = _both_ways(follow, domain.seeds(flow, self.params.seeds, 0)), [how_far]
        else:
            lines, remarks = self._even_lines(field, domain, flow)
        opened = lines.ends != StopReason.CLOSED
        remarks = [*ending_remarks(np.append(lines.starts[opened], lines.ends), "end"), *remarks]
        remarks += [f"travel times are in {unit}"] if (unit := pace_of(field.grid, field.units)[0]) else []
        return Streamlines(
            grid=field.grid,
            positions=domain.positions(lines.places),
            line=lines.line,
            along={"travel_time": lines.times, "speed": domain.speeds(flow, lines.places)},
            codes=np.zeros(len(lines.ends), np.int8),
            about={"start": ending_names(lines.starts), "end": ending_names(lines.ends)},
            remarks=tuple(remarks),
        )

    def _even_lines(self, field: VectorField, domain: FlowDomain, flow: Flow) -> tuple[_Lines, list[str]]:
        """Traces many candidates, and keeps evenly spaced stretches of them."""
        grid, count, dimension = field.grid, self.params.count, field.grid.dimension
        speeds = field.magnitudes()
        fast = confined_flow(speeds) if dimension == 3 else None
        size = drawn_size(grid) * (1 if fast is None else _CONFINED_CLOSER * (len(fast) / grid.size) ** (1 / 3))
        across = 1.3 * count ** (1 / 2) if count and dimension == 2 else _USUALLY_ACROSS[dimension]
        spacing = self.params.spacing or size / across
        wanted = max(_CANDIDATES_PER_SQUARE * (size / spacing) ** 2, 4 * (count or 0))
        candidates = int(np.clip(wanted, _FEWEST_CANDIDATES, _MOST_CANDIDATES))
        scales = true_to_drawn(grid)
        follow, how_far = follower(domain, flow, self.params.max_length, diagonals=1)
        # A step covers at most a quarter of the spacing, so that lines have points enough.
        follow, remarks = partial(follow, zoom=4 * scales / spacing), [how_far]
        if fast is None:
            seeds = domain.seeds(flow, None, candidates)
        else:
            seeds = domain.places(grid.positions(np.random.default_rng(0).permutation(fast)[:candidates]))
            slow = float(speeds[fast].min()) / 2
            follow = partial(follow, arrived=lambda places: domain.speeds(flow, places) < slow)
            remarks.append(f"the flow is slow nearly everywhere, so lines stop below a speed of {slow:.3g}")
        lines = _both_ways(follow, seeds)
        moves = np.diff(lines.places, axis=0, prepend=lines.places[:1])
        distances = np.cumsum(np.sqrt((moves * moves) @ scales**2))
        points = domain.wrapped(lines.places) * scales
        choose = partial(evenly_spaced, points, lines.line, distances, lines.ends == StopReason.CLOSED)
        spacing *= 2 if count else 1
        for _ in range(_MOST_TRIES):
            stretches = choose(spacing)
            if len(stretches) >= (count or 1) or self.params.spacing:
                break
            spacing *= float(np.clip((len(stretches) / (count or 1)) ** (1 / 2), 0.7, 0.97))
        return _cut(lines, stretches[:count]), [f"lines are about {spacing:.3g} apart", *remarks]


def _both_ways(follow: Callable[..., IntegralCurves], seeds: Array) -> _Lines:
    """Each seed's line, with its points in the order of the flow."""
    ahead = follow(seeds, np.ones(len(seeds)))
    opened = np.flatnonzero(ahead.endings != StopReason.CLOSED)
    behind = follow(seeds[opened], -np.ones(len(opened)))
    before = np.flatnonzero(behind.times < 0)[::-1]
    line = np.concatenate([opened[behind.line[before]], ahead.line])
    rows = np.argsort(line, kind="stable")
    places = np.concatenate([behind.places[before], ahead.places])[rows]
    times = np.concatenate([behind.times[before], ahead.times])[rows]
    starts = ahead.endings.copy()
    starts[opened] = behind.endings
    return _Lines(line[rows], places, times, starts, ahead.endings)


def _cut(lines: _Lines, stretches: Array) -> _Lines:
    """The stretches from one row to another as lines of their own, whose times count from their starts."""
    firsts, lasts = stretches.T
    line = np.repeat(np.arange(len(firsts)), lasts - firsts + 1)
    rows = firsts[line] + np.arange(len(line)) - np.searchsorted(line, line)
    source, padded = lines.line[firsts], np.append(lines.line, -1)
    has_start, has_end = padded[firsts - 1] != source, padded[lasts + 1] != source
    is_opened = (lines.ends[source] == StopReason.CLOSED) & ~(has_start & has_end)
    starts = np.where(has_start & ~is_opened, lines.starts[source], StopReason.CROWDED)
    ends = np.where(has_end & ~is_opened, lines.ends[source], StopReason.CROWDED)
    return _Lines(line, lines.places[rows], lines.times[rows] - lines.times[firsts][line], starts, ends)


OPERATIONS = (ComputeStreamlines,)
