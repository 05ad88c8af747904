"""Numbers as Fortran programs print them."""

import re

import numpy as np

from topopilot.formats.reader import Malformed
from topopilot.topology.complexes import Array

# A number that fills its column runs into the one before, and a three-digit exponent takes the place of its E.
_LOST_E = re.compile(rb"(?<=[0-9.])(?=[-+][0-9]{3}(?![0-9.]))")
_RUN_TOGETHER = re.compile(rb"(?<=[0-9])-")
_OVERFLOW = re.compile(rb"\*+")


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


def check_count(promised: int, found: int) -> None:
    if found != promised:
        raise Malformed(f"its header promises {promised:,} values, but it holds {found:,}")
