"""What lies under a pixel."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from topopilot.data.base import Table
from topopilot.data.colors import Color
from topopilot.kernels.arrays import Array


@dataclass(frozen=True)
class Picked:
    """`place` is in the world for a ball, and on the two axes for a chart's dot. Only a dot has a `label`."""

    place: tuple[float, ...]
    color: Color
    facts: dict[str, Any]
    label: str = ""


class Targets(NamedTuple):
    """The markers of one primitive that are in sight: the row of each, and its pixel, radius and depth on screen."""

    rows: Array
    pixels: Array
    radii: Array | float
    depths: Array | float
    places: Array
    colors: Array
    facts: Table
    label: str = ""
    glassy: bool = False


def pick(targets: Iterable[Targets], at: Array, slack: float) -> Picked | None:
    """The foremost marker that covers the pixel, or else the nearest within `slack` pixels.

    What shows through a glassy marker, as a maximum does through its atom, comes before it.
    """
    found = []
    for own in (own for own in targets if len(own.rows)):
        distances = np.nan_to_num(np.linalg.norm(own.pixels - at, axis=1), nan=np.inf)
        ranks = np.broadcast_arrays((distances - own.radii).clip(0), np.round(own.depths, 9), distances)
        best = np.lexsort(ranks[::-1])[0]
        row = own.rows[best]
        facts = {name: column[row].item() for name, column in own.facts.items()}
        picked = Picked(tuple(own.places[row].tolist()), tuple(own.colors[row].tolist()), facts, own.label)
        found.append((tuple(float(rank[best]) for rank in ranks), own.glassy, picked))
    near = [((glassy, rank), picked) for rank, glassy, picked in found if rank[0] <= slack]
    return min(near, key=lambda one: one[0])[1] if near else None
