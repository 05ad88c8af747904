"""Fill values that a file uses without declaring them."""

from collections.abc import Callable, Sequence

import numpy as np

from topopilot.data.base import counted
from topopilot.errors import BadParameter
from topopilot.formats.values import extremes
from topopilot.kernels.arrays import Array

Fills = tuple[float, ...] | None
"""The values that the user says mark gaps. None leaves it to be found out, and an empty tuple says there are none."""

HUGE = 1e15
TIMES_THE_REST = 1e6
_MOST_KINDS = 3
_NINES = (-99.9, -99.99, -999.9, -999.99, -9999.9, -9999.99, -9.99e8, -1e10, 999.9, 9999.9, 1e10)
_SENTINELS = (*_NINES, *(1 - 10**n for n in range(3, 9)), *(10**n - 1 for n in range(4, 9)))
# A saturated pixel, or a picture stretched to its type's range, has these too.
_TYPE_LIMITS = (-32768, -32767, 32767, 65535, -(2**31), 1 - 2**31, 2**31 - 1, 2**32 - 1)


def leave_out_fills(
    values: Array, given: Fills, what: str, elsewhere: Callable[[], Array] | None = None
) -> tuple[Array, tuple[float, ...]]:
    """The `values` with NaN throughout each row that holds a fill value, and the fill values found.

    Unless they are read-only, they are changed in place.

    A huge one can't be data, and is left out. For any other suspect, such as an isolated -999, this raises a
    `BadParameter` that asks about it, unless the user has `given` their word. `what` names the array in that question.

    Where `values` are only part of an array, `elsewhere` gives a sample of the whole to judge by.
    """
    if given == () or not values.size:
        return values, ()
    values = np.require(values, requirements="W") if given else values
    found = [fill for fill in given or () if _blank(values, fill)]
    ends = _ends(values)
    if max(map(abs, ends)) > HUGE or (given is None and any(_sentinel(end, values.dtype) for end in ends)):
        values = np.require(values, requirements="W")
        judged = values if elsewhere is None else np.concatenate([values.ravel(), elsewhere()], dtype=values.dtype)
        for fill in _huge(judged):
            found += [fill] * _blank(values, fill)
            _blank(judged, fill)
        if given is None and (suspects := _isolated(judged)):
            raise _question(suspects, judged, what)
    return values, tuple(found)


def fill_remarks(fills: Sequence[float]) -> tuple[str, ...]:
    """What the report says of the fill values that were left out."""
    return tuple(f"{fill:.9g} is taken for a fill value, and left out" for fill in fills)


def _ends(values: Array) -> tuple[float, float]:
    """NaN for both if there are none."""
    low, high = extremes(values, np.fmin, np.fmax).tolist()
    return low, high


def _blank(values: Array, fill: float) -> bool:
    with np.errstate(over="ignore"):
        rows = (values == fill).reshape(len(values), -1).any(axis=1)
    values[rows] = np.nan
    return bool(rows.any())


def _huge(values: Array) -> list[float]:
    """The few largest values, if they dwarf all the others."""
    largest: list[float] = []
    found: list[float] = []
    rest, top = values, max(_ends(values), key=abs)
    while abs(top) > HUGE and len(largest) < _MOST_KINDS:
        largest.append(float(str(values.dtype.type(top))))
        rest = rest[rest != top]
        top = max(_ends(rest), key=abs)
        # Beside nothing but zeros, a density of 1e19 is as likely as a fill value.
        is_usual = abs(largest[-1]) >= 1e30 or abs(largest[-1]) == 1e20
        if abs(largest[-1]) >= TIMES_THE_REST * abs(top) if abs(top) > 0 else is_usual and not found:
            found = list(largest)
    return found


def _sentinel(value: float, dtype: np.dtype) -> float | None:
    return next((one for one in (*_SENTINELS, *_TYPE_LIMITS) if float(dtype.type(one)) == value), None)


def _isolated(values: Array) -> list[float]:
    """The usual marks of a gap at either end of the values, which lie apart from the others."""
    suspects: list[float] = []
    rest = values
    while marks := [one for end in set(_ends(rest)) if (one := _sentinel(end, values.dtype))]:
        suspects += marks
        rest = rest[~np.isin(rest, np.array(marks, values.dtype))]
    low, high = _ends(rest)

    def is_apart(mark: float) -> bool:
        gap = max(low - mark, mark - high)
        if mark in _TYPE_LIMITS and (mark > 0 or low == high):
            return gap > high - low > 0
        return gap > 0.1 * (high - low) or mark < 0 <= low

    return sorted(filter(is_apart, suspects))


def _question(suspects: Sequence[float], values: Array, what: str) -> BadParameter:
    marked = np.isin(values, np.array(suspects, values.dtype))
    low, high = _ends(values[~marked])
    listed = ", ".join(f"{mark:.10g}" for mark in suspects)
    return BadParameter(
        "fill_values",
        f"{what} holds {listed} at {counted(int(marked.sum()), 'point')}, far from its other values ({low:.6g} to "
        f"{high:.6g}), and doesn't declare it a fill value. Does it mark missing data? If so, set fill_values to "
        f"[{listed}], and otherwise to [] (none).",
        (listed, "none"),
    )
