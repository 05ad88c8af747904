"""Lines that follow a vector field: separatrices and particle paths, and what streamlines share with them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.base import counted
from topopilot.data.curves import FlowSeparatrices, ParticlePaths
from topopilot.data.fields import VectorField
from topopilot.data.map_scale import DEGREE
from topopilot.data.mesh import Domain
from topopilot.data.metric import length_unit
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.numerics.integration import IntegralCurves, StopReason, integrate, read
from topopilot.numerics.nearness import nearness_test
from topopilot.numerics.probes import Flow
from topopilot.operations.calculus import require_chart, zeros_on
from topopilot.operations.vector.flow_domain import FlowDomain, ending_names, ending_remarks, next_flow
from topopilot.operations.vector.intervals import TimeStep, intervals_of, next_field, pace_remarks
from topopilot.topology.flow import SADDLE, classify
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, SeriesOperation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

MOST_SEEDS = 2000
# In cells: how far from its saddle a separatrix starts, and how near to a critical point it ends.
_DEPARTURE, _ARRIVAL = 0.02, 0.01

_PATH_WORDS = phrases("""
    particle path, pathline, path line, particle, particle trajectory, particle trajectories, particle trace,
    tracer, tracer particle, particle advection, path of particles, paths of particles, trace particles
""")

Seeds = Annotated[
    tuple[Annotated[tuple[float, ...], Field(min_length=2, max_length=3)], ...] | None,
    Field(min_length=1, max_length=MOST_SEEDS, description="Points to start from; null spreads count of them evenly."),
    Meaning("points", words=("seed", "seed point", "seeded")),
]
Count = Annotated[int, Field(ge=1, le=MOST_SEEDS, description="How many seeds to spread, if none are given.")]
Length = Annotated[
    float | None,
    Field(
        gt=0,
        description="How far to follow each way, in the data's length units, which on longitude and latitude are "
        "degrees of a great circle; null fits it to the domain.",
    ),
    Meaning("number", words=("max length", "maximum length", "line length"), unit="length"),
]


def check_seeds(values: Values, grid: Domain) -> None:
    """Raise for a seed with too few coordinates."""
    if any(len(seed) < grid.dimension for seed in values.get("seeds") or ()):
        raise BadParameter("seeds", "seeds needs three coordinates for each point in a 3D field.")


def follower(
    domain: FlowDomain, flow: Flow, length: float | None, diagonals: int
) -> tuple[Callable[..., IntegralCurves], str]:
    """`integrate` for a true length, or else for so many diagonals of the domain as it is drawn, and a remark."""
    follow, grid = partial(integrate, flow, cell=domain.cell_length), domain.grid
    if length is None:
        remark = f"lines are followed for at most {diagonals} times the domain's diagonal each way"
        return partial(follow, length=diagonals * domain.diagonal), remark
    unit = "° of a great circle" if grid.geographic else f" {length_unit(grid)}".rstrip()
    remark = f"lines are followed for a length of at most {length:.6g}{unit} each way"
    return partial(follow, length=length * (DEGREE if grid.geographic else 1), is_true_length=True), remark


class ComputeFlowSeparatrices(Operation):
    """Follows the streamlines that run into and out of a vector field's saddles. In 2D they divide the flow into
    regions that behave alike. In 3D a saddle has one such line each way, and a surface that isn't traced.
    """

    class Parameters(parameters.Parameters):
        max_length: Length = None

    params: Parameters
    takes = (Takes((VectorField,)),)
    gives = FlowSeparatrices
    label = "flow separatrices"
    words = phrases("""
        separatrix, separatrices, separatrixes, flow separatrices, topological skeleton, flow skeleton,
        saddle separatrices
    """)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_chart(types[0].grid, "Separatrices")

    def run(self, field: VectorField) -> FlowSeparatrices:
        grid, domain = field.grid, FlowDomain(field.grid)
        flow = domain.flow(field)
        follow, how_far = follower(domain, flow, self.params.max_length, diagonals=4)
        zeros = zeros_on(grid, field.in_plane())
        saddles = zeros.select(classify(zeros, center_tolerance=0) == SADDLE)
        saddle, ways, directions = _departures(saddles.jacobians)
        centres = domain.places(saddles.places)[saddle]
        directions = domain.moves(saddles.places[saddle], directions)
        reach = 1 / np.abs(np.einsum("cxm,mx->mc", read(flow, centres).slopes, directions)).max(axis=1)
        seeds = centres + _DEPARTURE * reach[:, None] * directions
        inside = ~np.isnan(read(flow, seeds).rates)
        saddle, ways, centres, seeds = saddle[inside], ways[inside], centres[inside], seeds[inside]
        near = _ARRIVAL * np.fmin.reduce(reach * np.linalg.norm(directions, axis=1), initial=domain.cell_length)
        is_near = nearness_test(domain.places(zeros.places), near)
        trails = follow(seeds, ways, arrived=lambda places: is_near(domain.wrapped(places)))
        firsts = np.searchsorted(trails.line, np.arange(len(seeds)))
        return FlowSeparatrices(
            grid=grid,
            positions=domain.positions(np.insert(trails.places, firsts, centres, axis=0)),
            line=np.insert(trails.line, firsts, np.arange(len(seeds))),
            along={},
            codes=(ways > 0).astype(np.int8),
            about={"saddle": saddle, "end": ending_names(trails.endings)},
            remarks=(
                f"the field has {counted(len(saddles.places), 'saddle')}",
                *ending_remarks(trails.endings, "line"),
                how_far,
                *(["each saddle's separating surface isn't traced"] if grid.dimension == 3 else []),
            ),
        )


def _departures(jacobians: Array) -> tuple[Array, Array, Array]:
    """Both ways along each eigenvector that is alone in its sign: its saddle, that sign, and the direction."""
    eigenvalues, eigenvectors = np.linalg.eig(jacobians)
    signs = np.sign(eigenvalues.real)
    saddle, which = np.nonzero(((signs[:, :, None] == signs[:, None]).sum(axis=2) == 1) & (signs != 0))
    directions = eigenvectors[saddle, :, which].real
    both = np.stack([directions, -directions], axis=1).reshape(-1, jacobians.shape[1])
    return np.repeat(saddle, 2), np.repeat(signs[saddle, which], 2), both


class TraceParticles(SeriesOperation):
    """Releases massless particles at the first time step, and lets the changing flow carry them (pathlines). The
    file's times give the intervals between steps, over which the flow is taken to change linearly.
    """

    class Parameters(parameters.Parameters):
        time_step: TimeStep = None
        seeds: Seeds = None
        count: Annotated[Count, Meaning("number", counts=("seed", "seed point", *_PATH_WORDS))] = 60

    params: Parameters
    takes = (Takes((VectorField,), series=True, advice="In a steady flow, particles follow the streamlines."),)
    gives = ParticlePaths
    label = "particle paths"
    words = _PATH_WORDS

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_chart(types[0].grid, "Particle paths")
        check_seeds(values, types[0].grid)
        intervals_of(types[0], values.get("time_step"))

    def run(self, series: Sequence[VectorField]) -> ParticlePaths:
        before, given = series[0], self.inputs[0].type
        intervals, timeline = intervals_of(given, self.params.time_step), given.timeline
        elapsed = np.append(0, np.cumsum(intervals.lengths))
        grid, domain = before.grid, FlowDomain(before.grid)
        places = domain.seeds(flow := domain.flow(before), self.params.seeds, self.params.count)
        live, endings = np.arange(len(places)), np.zeros(len(places), np.int64)
        rows = [(live, places, np.zeros(len(live)), np.zeros(len(live), np.int64))]
        for step, duration in enumerate(intervals.lengths.tolist(), 1):
            flow = next_flow(flow, next_field(series, step, given, grid), duration)
            trails = integrate(flow, places, np.ones(len(live)), domain.cell_length)
            moved = trails.times > 0
            times = elapsed[step - 1] + trails.times[moved]
            rows.append((live[trails.line[moved]], trails.places[moved], times, np.full(len(times), step)))
            endings[live], going = trails.endings, np.flatnonzero(trails.endings == StopReason.FINISHED)
            live, places = live[going], trails.places[np.searchsorted(trails.line, going, "right") - 1]
        line, places, times, steps = (np.concatenate(column) for column in zip(*rows, strict=True))
        order = np.argsort(line, kind="stable")
        along = {"travel_time": times[order], "step": steps[order]}
        if intervals.times:
            along["time"] = np.interp(times[order], elapsed, intervals.times.values)
        return ParticlePaths(
            grid=grid,
            positions=domain.positions(places[order]),
            line=line[order],
            along=along,
            codes=np.zeros(len(endings), np.int8),
            about={"end": ending_names(endings)},
            remarks=(*ending_remarks(endings, "particle"), intervals.remark, *pace_remarks(grid, before.units)),
            timeline=timeline,
        )


OPERATIONS = (ComputeFlowSeparatrices, TraceParticles)
