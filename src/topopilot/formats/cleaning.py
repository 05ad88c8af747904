"""A step's arrays as a field has them: without fill values, in one unit, and with integers that floats can hold."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from topopilot.errors import BadInput, BadParameter
from topopilot.formats.converting import UNCHANGED, converted, less_offset, offset_of
from topopilot.formats.fill_values import fill_remarks, leave_out_fills
from topopilot.formats.opening import stamps
from topopilot.formats.reader import Loaded
from topopilot.formats.source import Source

_FEW_SAMPLES, _FEW_BYTES = 2**20, 2**23
_unsuspicious: deque[object] = deque(maxlen=256)


def read_cleaned(source: Source, step: int, names: Sequence[str], units: str = "", exact: bool = False) -> Loaded:
    """Read the named arrays at one step, with fill values made NaN.

    They are converted to `units`, or else each to the unit that it has in the first file. With `exact`, a single array
    of integers that floats would round has an offset taken from it, the same at every step, or else is refused.
    """
    loaded = _without_fills(source, step, names)
    ways = [source.conversion(step, name, units) for name in names]
    if exact and source.holds_wide_integers:
        offset, what = offset_of(loaded), f"{names[0]!r} in {source.file_of(step).name}"
        if step:
            # A damaged first step needn't block one that floats hold as it is.
            with suppress(*([] if offset else [BadInput])):
                offset = _first_offset(source, names[0], repr(source.identity(0)))
        loaded = less_offset(loaded, offset, what)
        if offset and ways[0] != UNCHANGED:
            raise BadInput(f"{what} holds integers beyond 2^53, which can't be converted to another unit.")
    remarks = (*loaded.remarks, *(remark for way in ways for remark in way.remarks))
    return replace(loaded, arrays=list(map(converted, loaded.arrays, ways)), remarks=remarks)


def ask_about_fills(source: Source, name: str) -> None:
    """Raises now what reading a small file's first step would ask, so that it comes with the other questions."""
    file, is_small = source.file_of(0), source.header.grid_of(name).size <= _FEW_SAMPLES
    if source.choices.fill_values is not None or not is_small or not 0 <= (stamp := stamps([file])[0])[1] <= _FEW_BYTES:
        return
    if (key := (stamp, source.answers, source.choices, name)) not in _unsuspicious:
        try:
            _without_fills(source, 0, [name])
        except BadInput as error:
            # Any other fault is reported when the step is wanted.
            if isinstance(error, BadParameter) and error.parameter == "fill_values":
                raise
        _unsuspicious.append(key)


def _without_fills(source: Source, step: int, names: Sequence[str]) -> Loaded:
    loaded, given, file = source.read(step, names), source.choices.fill_values, source.file_of(step).name
    named = zip(names, loaded.arrays, strict=True)
    cleaned = [leave_out_fills(values, given, f"{name!r} in {file}") for name, values in named]
    fills = list(dict.fromkeys(fill for _, found in cleaned for fill in found))
    return replace(loaded, arrays=[values for values, _ in cleaned], remarks=(*loaded.remarks, *fill_remarks(fills)))


@lru_cache(maxsize=2)
def _first_offset(source: Source, name: str, identity: str) -> int:
    return offset_of(_without_fills(source, 0, [name]))
