"""Numbers as Fortran programs print them."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BufferedIOBase, BytesIO
from pathlib import Path

import numpy as np

from topopilot.formats.reader import Malformed
from topopilot.formats.signatures import head_of
from topopilot.formats.values import check_room
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs

LONG_TEXT = 1 << 23
"""From so many bytes on, pandas saves about the time that it takes to import."""

# A number that fills its column runs into the one before, and a three-digit exponent takes the place of its E.
_LOST_E = re.compile(rb"(?<=[0-9.])(?=[-+][0-9]{3}(?![0-9.]))")
_RUN_TOGETHER = re.compile(rb"(?<=[0-9])-")
_OVERFLOW = re.compile(rb"\*+")
_DECIMALS_AND_EXPONENT = re.compile(rb"(?:\.([0-9]*))?(?:(?:[eEdD][-+]?|(?<=[0-9])[-+])([0-9]*))?$")
_NUMBERS_COMPARED = 20
_ONE_TO_A_LINE = bytes(c if c in b"0123456789+-.eE" else ord("\n" if c in b" \t\r\n" else "?") for c in range(256))


def open_printed(path: Path) -> BufferedIOBase:
    """Open a file to read its bytes. If its lines end in a bare carriage return, they are given a line feed instead."""
    head = head_of(path)
    return BytesIO(path.read_bytes().replace(b"\r", b"\n")) if b"\r" in head and b"\n" not in head else path.open("rb")


def check_room_for(count: int, path: Path, start: int) -> None:
    """Raise `Malformed` if the file is too short for `count` numbers after `start`, at a digit and a space each."""
    check_room(2 * count - 1, path.stat().st_size - start)


def numbers(text: bytes) -> Array:
    """As float64, each rounded correctly. A value that overflowed its column, and was printed as stars, is missing."""
    return _by_lines(partial(_floats, is_long=len(text) >= LONG_TEXT), text)


def whole_numbers(text: bytes) -> Array:
    """As int64, which is read several times as fast as floats are."""
    try:
        return _by_lines(partial(_parsed, dtype=np.int64), text)
    except ValueError:
        raise Malformed("it has text where there should be whole numbers") from None


def plain_numbers(text: bytes) -> Array:
    """Like `numbers`, but raises `ValueError` for all but decimal numbers such as -1.5e3, and for any NaN."""
    return _by_lines(_by_pandas, text)


def word_counts(text: bytes) -> Array:
    """How many words are on each line that has any."""

    def counts(lines: bytes) -> Array:
        characters = np.frombuffer(lines + b"\n", np.uint8)
        breaks = np.searchsorted(word_starts(characters), np.flatnonzero(characters == ord("\n")))
        return np.asarray((found := np.diff(breaks, prepend=0))[found > 0])

    return _by_lines(counts, text)


def word_starts(characters: Array) -> Array:
    """Where each run of these bytes between white space begins."""
    is_blank = np.append(True, characters <= ord(" "))
    return np.flatnonzero(is_blank[:-1] > is_blank[1:])


def _by_lines(read: Callable[[bytes], Array], text: bytes) -> Array:
    """A long text is read on all cores, in pieces of whole lines."""

    def piece(start: int, stop: int) -> Array:
        first, last = (at and (text.find(b"\n", at) + 1 or len(text)) for at in (start, stop))
        return read(text[first:last])

    pieces = in_slabs(piece, len(text), grain=1 << 20)
    return np.concatenate(pieces) if pieces[1:] else pieces[0]


def _parsed(text: bytes, dtype: type = np.float64) -> Array:
    return np.empty(0, dtype) if not text or text.isspace() else np.fromstring(text, dtype, sep=" ")


def _by_pandas(text: bytes) -> Array:
    """pandas rounds correctly from version 3.1, and is five times as fast as NumPy."""
    import pandas as pd

    if b"?" in (column := text.translate(_ONE_TO_A_LINE)):
        raise ValueError("The text holds more than digits, signs, points and exponents.")
    table = pd.read_csv(BytesIO(column), names=["values"], dtype=np.float64, na_filter=False)
    return np.array(table["values"])


def _floats(text: bytes, is_long: bool) -> Array:
    for read in (_by_pandas, _parsed) if is_long else (_parsed,):
        with suppress(ValueError):
            return read(text)
    text = _RUN_TOGETHER.sub(b" -", _LOST_E.sub(b"E", text.translate(bytes.maketrans(b"dD", b"EE"))))
    try:
        return _parsed(_OVERFLOW.sub(b" nan ", text))
    except ValueError:
        raise Malformed("it has text where there should be numbers") from None


def check_last_number(text: bytes) -> None:
    """Some programs write no final line break, so the sign of a cut is a last number shorter than those before it."""
    words = text[-4096:].split()[-_NUMBERS_COMPARED:]
    if len(words) < 2 or text[-1:].isspace():
        return
    endings = [found.groups(b"") for word in words if (found := _DECIMALS_AND_EXPONENT.search(word))]
    decimals, exponents = ([len(digits) for digits in part] for part in zip(*endings, strict=True))
    is_fixed = not any(exponents) and len(set(decimals[:-1])) == 1
    lacks_exponent = exponents[-1] < min((digits for digits in exponents[:-1] if digits), default=0)
    if (
        words[-1][-1:] in b"eEdD+-"
        or (lacks_exponent and (exponents[-1] or all(exponents[:-1])))
        or (is_fixed and decimals[-1] < decimals[0])
    ):
        last = words[-1].decode("latin-1")[-30:]
        raise Malformed(f"it is cut off inside its last number, {last}. If that is whole, add a line break after it")


def check_count(promised: int, found: int) -> None:
    """Raise `Malformed` unless a file holds as many values as its header promises."""
    if found != promised:
        raise Malformed(f"its header promises {promised:,} values, but it holds {found:,}")
