"""How many tracks pass, begin or end near each point of the domain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field as Described

from topopilot.data.base import counted
from topopilot.data.fields import Field, ScalarField
from topopilot.data.measures import distance_unit, shortest
from topopilot.data.mesh import Domain
from topopilot.data.metric import earth_radius, in_one_unit, map_scale, true_places
from topopilot.data.spans import span
from topopilot.data.tracks import Tracks
from topopilot.kernels.arrays import Array
from topopilot.numerics.passing import count_passing
from topopilot.operations.calculus import require_metric
from topopilot.operations.draw.value_range import source_field
from topopilot.operations.scalar.simplification import unsimplified
from topopilot.operations.time.reduction import StatisticOfSteps
from topopilot.operations.time.track_statistics import Timeless
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType

_HOW_NEAR = Question(
    "radius", "Within what distance of a point should a track count? For storms on a map, 500 km is common."
)
_VERBS = {"tracks": "pass", "genesis": "begin", "lysis": "end"}


class ComputeTrackDensity(Timeless):
    """Counts, at each point of the domain, the tracks that pass within a distance of it, each track once. It can count
    their beginnings (genesis) or ends (lysis) instead. The result is a scalar field.
    """

    class Parameters(parameters.Parameters):
        within: Annotated[
            float,
            Described(gt=0, description="The distance, in the data's length units, or in km on the globe."),
            Meaning(
                "number", words=("counting radius", "density radius"), unit="length", in_km=True, question=_HOW_NEAR
            ),
        ]
        events: Annotated[
            Literal["tracks", "genesis", "lysis"],
            Described(description="What is counted: whole tracks, or only their first or their last points."),
            Meaning(
                "choice",
                names={
                    "genesis": phrases("genesis density, density of genesis"),
                    "lysis": phrases("lysis density, density of lysis"),
                },
            ),
        ] = "tracks"

    params: Parameters
    gives = ScalarField
    label = "track density"
    words = phrases("density of tracks, density of the tracks, track frequency, storm track density")
    positional = "within"
    stored = True
    working_bytes = 64

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_metric(types[0].grid, "Track densities")

    @classmethod
    def output_type(cls, types: Sequence[DataType], values: Values) -> DataType:
        return replace(super().output_type(types, values), units="", has_atoms=False)

    def needs(self) -> tuple[Node, ...]:
        """The field's mean is missing where there never was data, and so no track could have been seen."""
        field = unsimplified(source_field(self.inputs[0]))
        is_whole = StatisticOfSteps.takes[0].admits(field.type)
        return *self.inputs, *([StatisticOfSteps(field, how="mean", weights="equal")] if is_whole else [])

    def run(self, tracks: Tracks, mean: Field | None = None) -> ScalarField:
        grid, events, within = tracks.grid, self.params.events, self.params.within
        (firsts, lasts), (at_start, at_end), remarks = tracks.ends(), tracks.cut_short(), []
        rows, unseen = {"genesis": (firsts, at_start), "lysis": (lasts, at_end)}.get(
            events, (firsts, np.zeros(len(firsts), bool))
        )
        segments = np.column_stack([rows[~unseen]] * 2)
        if events == "tracks":
            segments = np.concatenate([segments, tracks.links()])
        elif unseen.any():
            remarks.append(f"left out {counted(int(unseen.sum()), 'track')} whose {events} is outside the series")
        counts = count_tracks_near(
            grid, tracks.points.positions[segments], tracks.track[segments[:, 0]], within
        ).astype(float)
        if mean is not None:
            counts[np.isnan(mean.columns[:, 0])] = np.nan
        near = f"within {within:g} {distance_unit(grid)}".rstrip()
        made = ScalarField(grid, counts, f"tracks that {_VERBS[events]} {near}")
        whole = f"counted over {span(tracks.timeline, tracks.first, tracks.last)}"
        return replace(made, remarks=(f"{made.name}, {whole}", *made.description()[1:], *remarks))


def count_tracks_near(grid: Domain, ends: Array, tracks: Array, radius: float) -> Array:
    """For each vertex, how many of the tracks have a segment within the radius. `ends` is (k, 2, 3)."""
    from topopilot.topology.tracking import shifts_of

    places, (starts, stops) = grid.all_positions(), ends.transpose(1, 0, 2)
    order = np.argsort(tracks, kind="stable")
    starts, stops, tracks = starts[order], stops[order], tracks[order]
    if map_scale(grid):
        size = earth_radius(grid)
        places, starts, stops = (true_places(grid, rows)[:, :3] / size for rows in (places, starts, stops))
        return count_passing(places, starts, stops, tracks, radius * (1000 if grid.geographic else 1) / size, True)
    shifts, stops = shifts_of(in_one_unit(grid).periods), starts + shortest(grid, stops - starts)
    starts, stops = ((true_places(grid, rows)[:, None] + shifts).reshape(-1, 3) for rows in (starts, stops))
    return count_passing(true_places(grid, places), starts, stops, np.repeat(tracks, len(shifts)), radius, False)


OPERATIONS = (ComputeTrackDensity,)
