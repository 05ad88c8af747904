"""The kinds that points and lines are sorted into."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from topopilot.data.base import counted
from topopilot.kernels.arrays import Array


class Kind(NamedTuple):
    """One kind of point or line, such as a maximum, with the colour that it is drawn in by default.

    `family` is a broader name that also covers it, as "saddle" covers a 1-saddle. A point is tracked only to others of
    the same `group`.
    """

    name: str
    plural: str
    color: str
    group: int
    family: str = ""


def scalar_kinds(dimension: int) -> tuple[Kind, ...]:
    """The kinds of a scalar field's critical points, indexed by `CriticalType`."""
    first = "saddle" if dimension == 2 else "1-saddle"
    return (
        Kind("minimum", "minima", "#2166d9", 0),
        Kind(first, f"{first}s", "white", 1, "saddle"),
        Kind("2-saddle", "2-saddles", "#ff9500", 2, "saddle"),
        Kind("maximum", "maxima", "#e01f26", 3),
        Kind("multi-saddle", "multi-saddles", "#b8b8b8", 4, "saddle"),
    )


def kinds_called(names: Iterable[str], kinds: Sequence[Kind]) -> list[Kind]:
    """The kinds that any of the names covers, be it a singular, a plural or a family."""
    stems = {name.removesuffix("s").replace("-", " ") for name in names}
    return [
        kind
        for kind in kinds
        if stems & {name.removesuffix("s").replace("-", " ") for name in (kind.name, kind.plural, kind.family) if name}
    ]


def names_of(codes: Array, kinds: Sequence[Kind]) -> Array:
    """The name of the kind for each code, as an array of strings."""
    return np.asarray(np.array([kind.name for kind in kinds])[codes])


def code_list(names: Iterable[str]) -> str:
    """Return the names with their codes, as in "0 trisector; 1 wedge"."""
    return "; ".join(f"{code} {name}" for code, name in enumerate(names))


def present_kinds(codes: Array, kinds: Sequence[Kind]) -> list[tuple[Kind, int]]:
    """The kinds that occur among the codes, each with its count."""
    counts = np.bincount(codes, minlength=len(kinds)).tolist()
    return [(kind, count) for kind, count in zip(kinds, counts, strict=True) if count]


def tally(codes: Array, kinds: Sequence[Kind]) -> str:
    """Count the codes in words, as in "3 minima, 1 saddle"."""
    return ", ".join(counted(count, kind.name, kind.plural) for kind, count in present_kinds(codes, kinds))
