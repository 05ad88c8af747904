"""Points followed through time."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.data.grid import EARTH_RADIUS
from topopilot.data.points import Points
from topopilot.topology.complexes import Array


@dataclass(frozen=True, eq=False)
class Tracks(Data):
    """Every step's points together, each with its `step` and `track`. `bridged` steps had no data."""

    noun = "tracks"

    points: Points
    step: Array
    track: Array
    first: int
    last: int
    max_distance: float
    bridged: tuple[int, ...]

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

    def table(self) -> Table:
        births, deaths = self.lives()
        own = {
            "step": self.step,
            "track": self.track,
            "birth_step": births[self.track],
            "death_step": deaths[self.track],
        }
        return {**self.points.table(), **own}

    def shape(self) -> Shape:
        births, deaths = self.lives()
        own = {
            "TrackId": self.track,
            "step": self.step,
            "BirthStep": births[self.track],
            "DeathStep": deaths[self.track],
        }
        return Shape(self.points.positions, self.links(), point_arrays={**self.points.shape().point_arrays, **own})

    def findings(self) -> list[str]:
        births, deaths = self.lives()
        seen = [step for step in range(self.first, self.last + 1) if step not in self.bridged] or [self.first]
        kilometres = np.radians(self.max_distance) * EARTH_RADIUS / 1000
        unit = f"° of a great circle ({kilometres:,.0f} km)" if self.points.grid.geographic else ""
        found = [
            f"{counted(self.count, 'track')} of {len(self.points):,} points over steps {self.first} to {self.last}",
            f"{int((births > seen[0]).sum()):,} born and {int((deaths < seen[-1]).sum()):,} ended on the way",
            f"links are shorter than {self.max_distance:.6g}{unit}",
        ]
        if self.bridged:
            found.append(f"bridged the steps with no data: {', '.join(map(str, self.bridged))}")
        return found
