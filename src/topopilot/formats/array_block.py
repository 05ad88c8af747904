"""An n-dimensional array in a file, as the format's library presents it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from topopilot.data.projections import Projection
from topopilot.data.times import Times
from topopilot.errors import BadParameter
from topopilot.formats.axes import Axis
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.kernels.arrays import Array

Index = tuple[int | slice, ...]


@dataclass(frozen=True, eq=False)
class Positions:
    """One coordinate of every point of a curvilinear grid, along the named axes. `fetch` is as a `Block`'s."""

    along: tuple[str, ...]
    coordinate: Axis
    fetch: Callable[[Index], Array]

    def at(self, picks: Mapping[str, int]) -> "Positions":
        """The table at one position along some axes, such as one time step or one tile."""

        def fetch(index: Index) -> Array:
            rest = iter(index)
            return self.fetch(tuple(picks[name] if name in picks else next(rest) for name in self.along))

        return Positions(tuple(name for name in self.along if name not in picks), self.coordinate, fetch)

    def whole(self) -> Array:
        return self.fetch((slice(None),) * len(self.along))


@dataclass(frozen=True, eq=False)
class Block:
    """One n-dimensional array in a file, as a `BlockReader` lists it.

    `axes` describes its dimensions in the order in which they are stored. `fetch` takes a tuple of integers and slices,
    one for each axis, and returns that part of the array, with NaN for what is missing. It should read nothing until it
    is called. `units` are those of the values, as in "m s-1".

    The other fields are optional. Most have the meaning that they have in `reader.ArrayInfo`.
    """

    name: str
    axes: tuple[Axis, ...]
    dtype: np.dtype
    fetch: Callable[[Index], Array]
    units: str = ""
    order: str = ""
    frame_known: bool = True
    layouts: tuple[str, ...] = ()
    doubt: BadParameter | None = None
    origin: Array = field(default_factory=lambda: np.zeros(3))
    steps: Array = field(default_factory=lambda: np.eye(3))
    """A row for each of x, y and z: the move from one sample to the next, where the axis has no ticks."""
    periodic: bool = False
    periodic_axes: tuple[str, ...] | None = None
    """Those of x, y and z that wrap round, where the file lists them."""

    positions: Mapping[str, Positions] = field(default_factory=dict)
    flat_axes: Mapping[str, Axis] = field(default_factory=dict)
    """Where a slice lies along the axis that it lacks."""

    time: Times | None = None
    """The one time of an array with no time axis."""

    projection: Projection | None = None
    direction: str = ""
    mesh: SampledDomain | None = None
    """Where its samples are, if they are on no grid. Its one axis with the role "x" then lists them."""

    anatomy: str = ""
    """As a `Grid` has it."""

    fresh: bool = False
    """`fetch` gives a new array at each call, or a read-only one that never changes, so that needn't be copied."""

    rows_turned: bool = False
    note: str = ""
