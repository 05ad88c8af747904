"""Maps that list every point's longitude and latitude: where a global one repeats itself."""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import unit_vectors

MOST_REPEATED_COLUMNS = 4
# Ocean models put any numbers where there is only land, so a few positions may disagree.
_AGREEING = 0.8


def without_repeats(longitudes: Array, latitudes: Array) -> tuple[Array, Array, bool]:
    """The columns and the rows of a map, indexed [i, j], that repeat no others, and whether its rows go all round."""
    columns, rows = (np.arange(count) for count in longitudes.shape)

    def places(index: int | tuple[Array, int]) -> Array:
        return unit_vectors(np.column_stack([longitudes[index], latitudes[index]]))

    def apart(one: int, other: int) -> Array:
        return np.asarray(np.linalg.norm(places(one) - places(other), axis=1))

    if len(columns) < 4:
        return columns, rows, False
    step = np.maximum(apart(0, 1), apart(-1, -2))
    for count in range(1, min(MOST_REPEATED_COLUMNS, len(columns) - 3) + 1):
        if np.mean([apart(n, n - count) < 0.05 * step for n in range(count)]) >= _AGREEING:
            # Of two, the outer ones are the copies, and may have been left unfilled.
            columns = columns[count // 2 :][: len(columns) - count]
            break
    else:
        if np.mean(apart(0, -1) < 1.2 * step) < _AGREEING:
            return columns, rows, False
    top = places((columns, -1))
    near = 0.05 * np.median(np.linalg.norm(np.diff(top, axis=0), axis=1))
    # A tripolar grid folds along its northern edge, so that its last row is an earlier one backward.
    for row in rows[-3:-1]:
        for shift in range(-2, 3):
            mirrored = np.roll(places((columns, row))[::-1], shift, axis=0)
            if np.mean(np.linalg.norm(top - mirrored, axis=1) < near) >= _AGREEING:
                return columns, rows[:-1], True
    return columns, rows, True


def continuous(longitudes: Array) -> Array:
    """A region across the date line counts on past it. One around a pole can't, and keeps its own numbers."""
    unwrapped = np.unwrap(np.unwrap(longitudes, period=360, axis=1), period=360, axis=0)
    return longitudes if (np.abs(np.diff(unwrapped, axis=1)) > 180).any() else unwrapped
