"""Points followed through time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.data.durations import elapsed
from topopilot.data.grid import EARTH_RADIUS
from topopilot.data.mesh import Domain
from topopilot.data.metric import length_unit
from topopilot.data.points import Points
from topopilot.data.spans import span
from topopilot.data.times import UNTIMED, Timeline
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Tracks(Data):
    """The points of the time steps from `first` to `last`, step after step, each with its `step` and its `track`.

    Steps are positions in the `timeline`, while tables give the steps' own numbers. Those in `bridged` had no data.
    Tracks keep their numbers when others are left out, so what has a row for each track goes by `ids`.

    `max_distance` is how far a point could move in one `interval`, which is in the unit of the times. `out_of_reach`
    counts the tracks that this limit ended. Where `remarks` say how tracks were chosen, the report gives those instead.
    """

    noun = "tracks"

    points: Points
    step: Array
    track: Array
    first: int
    last: int
    max_distance: float
    bridged: tuple[int, ...]
    timeline: Timeline = UNTIMED
    interval: float | None = None
    out_of_reach: int = 0
    remarks: tuple[str, ...] = ()

    @property
    def grid(self) -> Domain:
        return self.points.grid

    @cached_property
    def in_order(self) -> tuple[Array, Array]:
        """All rows, by track and then by step, and where each track starts among them."""
        rows = np.argsort(self.track, kind="stable")
        return rows, np.flatnonzero(np.diff(self.track[rows], prepend=-1))

    @property
    def count(self) -> int:
        return len(self.in_order[1])

    @property
    def ids(self) -> Array:
        """The number of each track, rising."""
        return np.asarray(self.track[self.ends()[0]])

    @cached_property
    def owners(self) -> Array:
        """For each point, the index of its track in `ids`."""
        rows, starts = self.in_order
        owners = np.empty(len(rows), np.int64)
        owners[rows] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
        return owners

    def ends(self) -> tuple[Array, Array]:
        """The row of the first and of the last point of each track."""
        rows, starts = self.in_order
        return rows[starts], rows[np.roll(starts, -1) - 1]

    def links(self) -> Array:
        """Pairs of rows that follow each other on a track."""
        rows, starts = self.in_order
        return np.column_stack([np.delete(rows, starts - 1), np.delete(rows, starts)])

    @property
    def edges(self) -> Array:
        """The (k, 2) rows that are joined, the earlier first. Between regions there may be more than the `links`."""
        return self.links()

    def lives(self) -> tuple[Array, Array]:
        """The first and the last step of each track."""
        firsts, lasts = self.ends()
        return self.step[firsts], self.step[lasts]

    def cut_short(self) -> tuple[Array, Array]:
        """For each track, whether it was there when the data began, and whether it still was when the data ended."""
        seen = [step for step in range(self.first, self.last + 1) if step not in self.bridged] or [self.first]
        births, deaths = self.lives()
        return births == seen[0], deaths == seen[-1]

    def select(self, chosen: Array) -> Self:
        """The whole tracks that a mask chooses, which has a row for each track."""
        kept = np.flatnonzero(chosen[self.owners])
        return replace(self, points=self.points.select(kept), step=self.step[kept], track=self.track[kept])

    def numbers(self, steps: Array) -> Array:
        """The steps' own numbers, for these positions in the timeline."""
        return self.timeline.columns(steps)["step"]

    def table(self) -> Table:
        births, deaths = (self.numbers(steps)[self.owners] for steps in self.lives())
        own = {"track": self.track, "birth_step": births, "death_step": deaths}
        when, durations = self.timeline.columns(self.step), elapsed(self.timeline, *self.lives())
        return {**self.points.table(), "step": when.pop("step"), **own, **when, "duration": durations[self.owners]}

    def shape(self) -> Shape:
        births, deaths = (self.numbers(steps)[self.owners] for steps in self.lives())
        own = {"TrackId": self.track, "step": self.numbers(self.step), "BirthStep": births, "DeathStep": deaths}
        if self.timeline.times is not None:
            own["time"] = self.timeline.times.values[self.step]
        return Shape(self.points.positions, self.links(), point_arrays={**self.points.shape().point_arrays, **own})

    def array_meanings(self) -> dict[str, str]:
        return self.points.array_meanings()

    def findings(self) -> list[str]:
        steps, (at_start, at_end) = span(self.timeline, self.first, self.last), self.cut_short()
        found = [
            f"{counted(self.count, 'track')} of {len(self.points):,} {self._members} over {steps}",
            f"{int((~at_start).sum()):,} born and {int((~at_end).sum()):,} ended on the way",
            *(self.remarks or self._how_linked()),
        ]
        if self.bridged:
            found.append(f"bridged the steps with no data: {', '.join(map(str, self.numbers(np.array(self.bridged))))}")
        return found

    @property
    def _members(self) -> str:
        return "points"

    def _how_linked(self) -> list[str]:
        return [f"the reach is {self._reach()}, and it ended {counted(self.out_of_reach, 'track')}"]

    def _reach(self) -> str:
        grid, times = self.points.grid, self.timeline.times
        kilometres = np.radians(self.max_distance) * EARTH_RADIUS / 1000
        unit = f"° of a great circle ({kilometres:,.0f} km)" if grid.geographic else f" {length_unit(grid)}".rstrip()
        if times is None or self.interval is None:
            return f"{self.max_distance:.6g}{unit} a step"
        interval = f"{self.interval:.6g} {times.unit}" if times.unit else f"a time of {self.interval:.6g}"
        return f"{self.max_distance:.6g}{unit} in {interval}"
