"""Numbers as Fortran programs print them."""

import re
from io import BufferedIOBase, BytesIO
from pathlib import Path

import numpy as np

from topopilot.formats.reader import Malformed
from topopilot.formats.signatures import head_of
from topopilot.formats.values import check_room
from topopilot.kernels.arrays import Array

# A number that fills its column runs into the one before, and a three-digit exponent takes the place of its E.
_LOST_E = re.compile(rb"(?<=[0-9.])(?=[-+][0-9]{3}(?![0-9.]))")
_RUN_TOGETHER = re.compile(rb"(?<=[0-9])-")
_OVERFLOW = re.compile(rb"\*+")
_DECIMALS_AND_EXPONENT = re.compile(rb"(?:\.([0-9]*))?(?:(?:[eEdD][-+]?|(?<=[0-9])[-+])([0-9]*))?$")
_NUMBERS_COMPARED = 20


def open_printed(path: Path) -> BufferedIOBase:
    """Open a file to read its bytes. If its lines end in a bare carriage return, they are given a line feed instead."""
    head = head_of(path)
    return BytesIO(path.read_bytes().replace(b"\r", b"\n")) if b"\r" in head and b"\n" not in head else path.open("rb")


def check_room_for(count: int, path: Path, start: int) -> None:
    """Raise `Malformed` if the file is too short for `count` numbers after `start`, at a digit and a space each."""
    check_room(2 * count - 1, path.stat().st_size - start)


def numbers(text: bytes) -> Array:
    """A value that overflowed its column, and was printed as stars, is missing."""
    if not text.strip():
        return np.empty(0)
    try:
        return np.fromstring(text, sep=" ")
    except ValueError:
        text = _RUN_TOGETHER.sub(b" -", _LOST_E.sub(b"E", text.translate(bytes.maketrans(b"dD", b"EE"))))
    try:
        return np.fromstring(_OVERFLOW.sub(b" nan ", text), sep=" ")
    except ValueError:
        raise Malformed("it has text where there should be numbers") from None


def whole_numbers(text: bytes) -> Array:
    """As int64, which is read several times as fast as floats are."""
    try:
        return np.fromstring(text, np.int64, sep=" ") if text.strip() else np.empty(0, np.int64)
    except ValueError:
        raise Malformed("it has text where there should be whole numbers") from None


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
