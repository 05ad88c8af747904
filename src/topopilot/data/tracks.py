"""Points followed through time."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.data.grid import EARTH_RADIUS
from topopilot.data.metric import length_unit
from topopilot.data.points import Points
from topopilot.data.spans import span
from topopilot.data.times import UNTIMED, Timeline
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Tracks(Data):
    """The points of the time steps from `first` to `last`, all together, each with its `step` and its `track`.

    Steps are positions in the `timeline`, while tables give the steps' own numbers. Those in `bridged` had no data.

    `max_distance` is how far a point could move in one `interval`, which is in the unit of the times. `out_of_reach`
    counts the tracks that this limit ended.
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
    def count(self) -> int:
        return int(self.track.max(initial=-1)) + 1

    def links(self) -> Array:
        """Pairs of rows that follow each other on a track."""
        rows = np.lexsort((self.step, self.track))
        pairs = np.stack([rows[:-1], rows[1:]], axis=1)
        return np.asarray(pairs[self.track[pairs[:, 0]] == self.track[pairs[:, 1]]])

    def lives(self) -> tuple[Array, Array]:
        """The first and the last step of each track."""
        births, deaths = np.full(self.count, self.last), np.full(self.count, self.first)
        np.minimum.at(births, self.track, self.step)
        np.maximum.at(deaths, self.track, self.step)
        return births, deaths

    def numbers(self, steps: Array) -> Array:
        """The steps' own numbers, for these positions in the timeline."""
        return self.timeline.columns(steps)["step"]

    def table(self) -> Table:
        births, deaths = map(self.numbers, self.lives())
        own = {"track": self.track, "birth_step": births[self.track], "death_step": deaths[self.track]}
        when = self.timeline.columns(self.step)
        return {**self.points.table(), "step": when.pop("step"), **own, **when}

    def shape(self) -> Shape:
        births, deaths = map(self.numbers, self.lives())
        own = {
            "TrackId": self.track,
            "step": self.numbers(self.step),
            "BirthStep": births[self.track],
            "DeathStep": deaths[self.track],
        }
        if self.timeline.times is not None:
            own["time"] = self.timeline.times.values[self.step]
        return Shape(self.points.positions, self.links(), point_arrays={**self.points.shape().point_arrays, **own})

    def array_meanings(self) -> dict[str, str]:
        return self.points.array_meanings()

    def findings(self) -> list[str]:
        births, deaths = self.lives()
        seen = [step for step in range(self.first, self.last + 1) if step not in self.bridged] or [self.first]
        steps = span(self.timeline, self.first, self.last)
        found = [
            f"{counted(self.count, 'track')} of {len(self.points):,} points over {steps}",
            f"{int((births > seen[0]).sum()):,} born and {int((deaths < seen[-1]).sum()):,} ended on the way",
            f"the reach is {self._reach()}, and it ended {counted(self.out_of_reach, 'track')}",
        ]
        if self.bridged:
            found.append(f"bridged the steps with no data: {', '.join(map(str, self.numbers(np.array(self.bridged))))}")
        return [*found, *self.remarks]

    def _reach(self) -> str:
        grid, times = self.points.grid, self.timeline.times
        kilometres = np.radians(self.max_distance) * EARTH_RADIUS / 1000
        unit = f"° of a great circle ({kilometres:,.0f} km)" if grid.geographic else f" {length_unit(grid)}".rstrip()
        if times is None or self.interval is None:
            return f"{self.max_distance:.6g}{unit} a step"
        interval = f"{self.interval:.6g} {times.unit}" if times.unit else f"a time of {self.interval:.6g}"
        return f"{self.max_distance:.6g}{unit} in {interval}"
