"""OpenDX's regular grids, as APBS, VMD and MDAnalysis write them."""

import re
from collections.abc import Iterator
from functools import partial
from math import prod

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.file_parts import file_bytes, stored_part
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.fortran import check_count, check_last_number, check_room_for, numbers
from topopilot.formats.values import check_memory
from topopilot.kernels.arrays import Array

_LONGEST_HEADER = 2**20
_REMARK = re.compile(rb"#[^\r\n]*")
_COUNTS = re.compile(rb"gridpositions\s+(?:counts\s+)?((?:\d+\s+){2,3})")
_ARRAY = re.compile(rb"class\s+array\s([^\r\n]*?)follows[ \t]*(?:\r\n|\r|\n)")
_AFTER = re.compile(rb"\b(?:attribute|object|component|end)\b|#")


class OpenDxReader(BlockReader):
    """Reads the first array of a .dx file. Its last axis runs fastest, and the format gives no units."""

    suffixes = (".dx", ".dxbin")

    def blocks(self) -> Iterator[Block]:
        with file_bytes(self.path) as content:
            head = _REMARK.sub(lambda remark: b" " * len(remark[0]), content[:_LONGEST_HEADER])
        if not ((counts := _COUNTS.search(head)) and (array := _ARRAY.search(head, counts.end()))):
            raise Malformed(
                "it is cut off, or holds no regular grid: gridpositions, and then an array whose data follows"
            )
        shape, said = [int(count) for count in counts[1].split()], array[1].replace(b'"', b"").split()
        rows = {key: re.findall(key + rb"([-+.\deE \t]+)", head[: array.start()]) for key in (b"origin", b"delta")}
        origin, steps = np.zeros(3), np.eye(3)
        for target, row in (*zip([origin], rows[b"origin"], strict=False), *zip(steps, rows[b"delta"], strict=False)):
            target[:] = [*numbers(row), 0, 0][:3]
        if rows[b"delta"] and len(rows[b"delta"]) != len(shape):
            raise Malformed(f"it has {len(shape)} counts, but {len(rows[b'delta'])} deltas")

        def stated(word: bytes, default: int) -> int:
            return int(said[said.index(word) + 1]) if word in said else default

        if stated(b"items", 0) == prod(count - 1 for count in shape):  # one value for each cell
            shape, origin = [count - 1 for count in shape], origin + steps[: len(shape)].sum(axis=0) / 2
        check_count(prod(shape), stated(b"items", prod(shape)))
        width = stated(b"shape", 1) ** stated(b"rank", 0)
        check_room_for(prod(shape) * width, self.path, array.end())
        axes = [Axis(role, size, role) for role, size in zip("xyz", shape, strict=False)]
        dtype, fetch = np.dtype(float), partial(self._from_text, array.end(), (*shape, width))
        if {b"binary", b"ieee"} & {*said}:
            dtype = np.dtype((">" if b"msb" in said else "<") + ("f8" if b"double" in said else "f4"))
            fetch = partial(stored_part, self.path, array.end(), dtype, (*shape, width))
        yield Block("values", (*axes, Axis("component", width, "c")), dtype, fetch, origin=origin, steps=steps)

    def _from_text(self, start: int, shape: tuple[int, ...], index: Index) -> Array:
        check_memory([(1, "float64")], prod(shape))
        text = self.path.read_bytes()[start:]
        # A search for single letters, which numbers lack, is far quicker than the pattern.
        soonest = min(text.find(letter) % (len(text) + 1) for letter in b"aocn#")
        text = text[: after.start()] if (after := _AFTER.search(text, max(soonest - 1, 0))) else text
        check_last_number(text)
        values = numbers(text)
        check_count(prod(shape), len(values))
        return np.asarray(values.reshape(shape)[index])
