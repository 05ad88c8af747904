"""Where the most persistent loops are."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from topopilot.data.base import Table, counted
from topopilot.data.curves import Curves
from topopilot.data.fields import ScalarField
from topopilot.data.kinds import Kind
from topopilot.data.measures import distance_unit, distances
from topopilot.kernels.arrays import Array
from topopilot.operations.regions.betti import Side, oriented
from topopilot.operations.scalar.pairs import SCALAR
from topopilot.operations.scalar.saddle_pairs import PairSaddles, SaddlePairs
from topopilot.topology.scalar.cycles import CycleFinder
from topopilot.topology.scalar.saddle_pairs import Loops, saddle_pairs
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Operation
from topopilot.workflow.parameters import Meaning, phrases

_MOST_CYCLES = 1000


class Cycles(Curves):
    """Closed paths along the domain's edges, the most persistent first. Each ends at the vertex where it starts."""

    noun = "cycles"
    kinds = (Kind("cycle", "cycles", "#e8590c", 0),)

    def findings(self) -> list[str]:
        return [counted(len(self.codes), "cycle"), *self.remarks]


class ComputeCycles(Operation):
    """Shows where the most persistent loops are: the rings, holes or tunnels of the samples below a rising level (or
    above a falling one). Each is a short closed path that exists from the level of its birth. At its death it is
    filled in, or merges with older loops.
    """

    class Parameters(parameters.Parameters):
        top: Annotated[
            int,
            Field(ge=1, le=_MOST_CYCLES, description="How many loops, the most persistent."),
            Meaning(
                "number",
                counts=phrases("cycle, loop, most persistent loop, generator"),
                rankings={"strongest": ("persistence", False), "top": ("value", False)},
            ),
        ] = 10
        side: Side = "below"

    params: Parameters
    takes = SCALAR
    gives = Cycles
    label = "cycles"
    positional = "top"
    working_bytes = 60
    words = phrases("""
        representative cycle, persistent cycle, cycle representative, homology generator, persistent generator,
        generating cycle, 1 cycle, persistent loop, representative loop, shortest loop, loops round the holes,
        loops around the holes, loops round the tunnels, loops around the tunnels, where the loops are,
        where the loop is, where the tunnels are, where are the loops, where are the tunnels, most persistent loop
    """)
    near_words = ("loop",)
    superlatives: ClassVar = {"longest": ("length", False), "shortest": ("length", True)}

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, *([PairSaddles(*self.inputs)] if self.params.side == "below" else [])

    def run(self, field: ScalarField, pairs: SaddlePairs | None = None) -> Cycles:
        grid, f = field.grid, oriented(field, self.params.side)
        loops = Loops(pairs.born_at, pairs.dies_at, pairs.finite) if pairs else saddle_pairs(f)
        births, deaths = (field.values[ends].astype(np.float64) for ends in (loops.births, loops.deaths))
        persistence = np.abs(deaths - births)
        lasting = np.flatnonzero((persistence > 0) | ~loops.finite)
        rows = lasting[np.argsort(-persistence[lasting], kind="stable")[: self.params.top]]

        def between(starts: Array, stops: Array) -> Array:
            return distances(grid, grid.positions(starts), grid.positions(stops))

        found = list(map(CycleFinder(f, loops, between).path, rows)) if len(rows) else []
        paths = [path for path, _ in found]
        vertices = np.concatenate([np.empty(0, np.int64), *paths])
        about = {
            "birth": births[rows],
            "death": deaths[rows],
            "persistence": persistence[rows],
            "finite": loops.finite[rows].astype(np.int8),
            "filled": np.array([is_filled for _, is_filled in found], np.int8),
            "length": np.array([between(path[:-1], path[1:]).sum() for path in paths]),
        }
        return Cycles(
            grid=grid,
            positions=grid.positions(vertices),
            line=np.repeat(np.arange(len(rows)), np.array([len(path) for path in paths], int)),
            along={"vertex": vertices, "value": field.values[vertices].astype(np.float64)},
            codes=np.zeros(len(rows), np.int8),
            about=about,
            remarks=tuple(self._remarks(field, about, len(lasting))),
        )

    def _remarks(self, field: ScalarField, about: Table, total: int) -> Iterator[str]:
        yield f"the samples {self.params.side} a level form {counted(total, 'loop')} in all"
        if total:
            unit, (birth, death, length) = (
                distance_unit(field.grid),
                (about[name][0] for name in ("birth", "death", "length")),
            )
            end = f"ends at {death:.6g}" if about["finite"][0] else "never ends"
            yield f"the most persistent closes at {birth:.6g}, {end}, and is {length:.4g}{unit and f' {unit}'} long"
        if endless := int(np.count_nonzero(about["finite"] == 0)):
            yield f"{counted(endless, 'goes', 'go')} round a hole of the domain, or across a periodic seam"
        if merging := int(np.count_nonzero(about["finite"] > about["filled"])):
            yield f"{counted(merging, 'ends', 'end')} by merging with older loops, rather than being filled in"


OPERATIONS = (ComputeCycles,)
