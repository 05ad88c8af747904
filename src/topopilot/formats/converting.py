"""Bringing the steps and the components of a field to one unit, and its largest integers within a float's reach."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topopilot.data.units import conversion
from topopilot.errors import BadInput
from topopilot.formats.reader import Loaded
from topopilot.formats.values import LARGEST_EXACT_INTEGER
from topopilot.kernels.arrays import Array


class Conversion(NamedTuple):
    """A change of unit: multiply by `scale`, and add `offset`. `remarks` tell the user of it."""

    scale: float
    offset: float
    remarks: tuple[str, ...] = ()


UNCHANGED = Conversion(1, 0)


def conversion_of(name: str, units: str, target: str) -> Conversion | None:
    """How the array `name` goes from `units` to `target`, or None if it can't. If either is empty, it is unchanged."""
    if not units or not target or units == target:
        return UNCHANGED
    if (found := conversion(units, target)) is None:
        return UNCHANGED if units.casefold() == target.casefold() else None
    return UNCHANGED if found == (1, 0) else Conversion(*found, (f"{name} was converted from {units} to {target}",))


def converted(values: Array, by: Conversion) -> Array:
    """The values in the new unit, with their own dtype."""
    return values if by == UNCHANGED else (values * np.float64(by.scale) + by.offset).astype(values.dtype)


def exceeds_floats(values: Array) -> bool:
    """Whether integers that became these floats may have been rounded."""
    return bool(np.fmax.reduce(np.abs(values)) >= LARGEST_EXACT_INTEGER)


def offset_of(loaded: Loaded) -> int:
    """A round number that brings a single array of 64-bit integers near zero, or 0 if floats hold it as it is."""
    if loaded.integers is None or not exceeds_floats(loaded.arrays[0]):
        return 0
    return int(loaded.integers[~np.isnan(loaded.arrays[0])].min()) // 10**9 * 10**9


def less_offset(loaded: Loaded, offset: int, what: str) -> Loaded:
    """Subtract an offset from an array of large integers exactly. Raises `BadInput` if floats still can't hold them."""
    present = ~np.isnan(loaded.arrays[0])
    if not present.any() or not (offset or exceeds_floats(loaded.arrays[0])):
        return loaded
    own = None if loaded.integers is None else loaded.integers[present]
    if own is None or max(abs(int(end) - offset) for end in (own.min(), own.max())) > LARGEST_EXACT_INTEGER:
        raise BadInput(
            f"{what} holds integers beyond 2^53, which floating point would round, so that pairs would be lost. "
            "Subtract a constant from them, or store them as floats if the last digits don't matter."
        )
    values = np.full(len(present), np.nan)
    values[present] = (own - own.min()).astype(np.int64) + (int(own.min()) - offset)
    note = f"{'minus' if offset > 0 else 'plus'} {abs(offset)}"
    return replace(
        loaded,
        arrays=[values],
        order=None,
        note=note,
        remarks=(*loaded.remarks, f"the values are the stored integers {note}"),
    )
