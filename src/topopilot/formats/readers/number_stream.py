"""Numbers that follow each other in a file, be it text or binary."""

from collections.abc import Sequence

import numpy as np

from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers.fortran import check_last_number, numbers
from topopilot.kernels.arrays import Array

Layout = Sequence[tuple[str, int]]
"""The parts of a record, each a NumPy type such as "f8" and a count."""


class NumberStream:
    """Hands out the numbers in order. `byte_order` is "<" or ">", or is empty for text."""

    def __init__(self, content: bytes, byte_order: str) -> None:
        self._content, self._order, self.position = content, byte_order, 0
        if not byte_order:
            check_last_number(content)
        self._words = np.empty(0) if byte_order else numbers(content)

    def _length(self, layout: Layout) -> int:
        return sum(count * (np.dtype(code).itemsize if self._order else 1) for code, count in layout)

    def has(self, count: int, layout: Layout) -> bool:
        """Whether so many records are left."""
        left = len(self._content if self._order else self._words) - self.position
        return min(count, *(own for _, own in layout)) >= 0 and count * self._length(layout) <= left

    def check_used_up(self) -> None:
        """Raise `Malformed` if text has numbers to spare, since then they were counted out to the wrong places."""
        if not self._order and self.position < len(self._words):
            raise Malformed(f"it holds {len(self._words):,} numbers, and its header accounts for {self.position:,}")

    def records(self, count: int, layout: Layout) -> list[Array]:
        """For each part of the layout, a (count, its count) array."""
        if not self.has(count, layout):
            raise Malformed(CUT_OFF)
        start, self.position = self.position, self.position + count * self._length(layout)
        if self._order:
            dtype = np.dtype([(f"f{place}", self._order + code, (own,)) for place, (code, own) in enumerate(layout)])
            stored = np.frombuffer(self._content, dtype, count, start)
            return [stored[f"f{place}"] for place in range(len(layout))]
        rows = self._words[start : self.position].reshape(count, self._length(layout))
        parts = np.split(rows, np.cumsum([own for _, own in layout])[:-1], axis=1)
        return [
            part if code[0] == "f" else part.astype(np.int64) for part, (code, _) in zip(parts, layout, strict=True)
        ]

    def integers(self, code: str, count: int = 1) -> list[int]:
        """The next few whole numbers."""
        return list(self.records(1, [(code, count)])[0][0].tolist())
