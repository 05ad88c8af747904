"""ITK's MetaImage, with its data attached or in other files."""

import zlib
from collections.abc import Iterator
from functools import cached_property, partial
from math import prod
from pathlib import Path

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import IMAGE_ASKS, Block, BlockReader, Index
from topopilot.formats.file_parts import file_bytes
from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers.channels import COLOURS, split_channels
from topopilot.formats.readers.detached import data_files, share_of_each
from topopilot.formats.readers.fortran import check_count, numbers
from topopilot.formats.readers.sampling import even_times
from topopilot.formats.values import check_memory, check_room, is_gzipped
from topopilot.kernels.arrays import Array

_LONGEST_HEADER = 2**22
_TYPES = {"CHAR": "i1", "SHORT": "i2", "INT": "i4", "LONG": "i4", "LONG_LONG": "i8", "FLOAT": "f4", "DOUBLE": "f8"}
_TYPES |= {f"U{name}": f"u{code[1]}" for name, code in _TYPES.items() if code[0] == "i"}


class MetaImageReader(BlockReader):
    """Reads a .mha file, or a .mhd header and the data that it names."""

    suffixes = (".mha", ".mhd")
    asks = IMAGE_ASKS

    @cached_property
    def _outline(self) -> tuple[dict[str, str], list[Path], int]:
        """The header's fields, the files of its data, and where that begins if it is attached."""
        with file_bytes(self.path) as content:
            lines = content[:_LONGEST_HEADER].splitlines(keepends=True)
        said, length = {}, 0
        for place, line in enumerate(lines):
            key, _, value = line.decode("utf-8-sig", errors="replace").partition("=")
            said[key.strip()], length = value.strip(), length + len(line)
            if key.strip() == "ElementDataFile":
                if value.strip().upper() == "LOCAL":
                    return said, [self.path], length
                files = data_files(self.folder, value, [one.decode(errors="replace") for one in lines[place + 1 :]])
                return (
                    said,
                    [
                        file if file.exists() or not Path(f"{file}.gz").exists() else Path(f"{file}.gz")
                        for file in files
                    ],
                    0,
                )
        raise Malformed("it is cut off or is no MetaImage: its header has no ElementDataFile")

    def companions(self, array: str | None = None) -> list[Path]:
        return [file for file in self._outline[1] if file != self.path]

    def _numbers(self, *keys: str) -> Array:
        return numbers(next((self._outline[0][key] for key in keys if key in self._outline[0]), "").encode())

    def _is(self, *keys: str) -> bool:
        return any(self._outline[0].get(key, "")[:1] in ("T", "t", "1") for key in keys)

    def blocks(self) -> Iterator[Block]:
        said, files, start = self._outline
        sizes, width = (
            [int(size) for size in self._numbers("DimSize")],
            int([*self._numbers("ElementNumberOfChannels"), 1][0]),
        )
        code = _TYPES.get(said.get("ElementType", "").removeprefix("MET_").removesuffix("_ARRAY"))
        if not code or not 2 <= len(sizes) <= 4 or min(*sizes, width) < 1:
            raise Malformed("its header lacks a DimSize of 2 to 4 axes, or an ElementType of numbers")
        dtype = np.dtype((">" if self._is("BinaryDataByteOrderMSB", "ElementByteOrderMSB") else "<") + code)
        share, rank = share_of_each(files, width * prod(sizes)), len(sizes)
        for file in files:
            check_room(
                share * (1 if self._is_text else dtype.itemsize), file.stat().st_size - start, self._is_packed(file)
            )
        spacing = np.array([*self._numbers("ElementSpacing", "ElementSize"), 1, 1, 1, 1][:4])
        offset = np.array([*self._numbers("Offset", "Position", "Origin"), 0, 0, 0, 0][:4], float)
        directions = np.eye(4)
        if (matrix := self._numbers("TransformMatrix", "Rotation", "Orientation")).size == rank * rank and matrix.any():
            directions[:rank, :rank] = matrix.reshape(rank, rank)
        units = said.get("DistanceUnits", "").strip("?")
        axes = [
            Axis("component", width, "c"),
            *(Axis(role, size, role, units=units) for role, size in zip("xyz", sizes, strict=False)),
        ]
        axes += [Axis("time", size, "t", even_times(offset[3], spacing[3], size, "")) for size in sizes[3:]]
        fetch, steps = partial(self._fetch, dtype, (width, *sizes)), (directions * spacing[:, None])[:3, :3]
        block = Block("values", tuple(axes), dtype, fetch, origin=offset[:3], steps=steps, anatomy="LPS" * (rank > 2))
        if dtype == np.uint8 and width in (3, 4):
            yield from split_channels(block, 0, (*COLOURS, "alpha")[:width], 3 if width == 4 else None)
        else:
            yield block

    @property
    def _is_text(self) -> bool:
        return "BinaryData" in self._outline[0] and not self._is("BinaryData")

    def _is_packed(self, file: Path) -> bool:
        return self._is("CompressedData") or is_gzipped(file)

    def _fetch(self, dtype: np.dtype, shape: tuple[int, ...], index: Index) -> Array:
        check_memory([(1, dtype.name)], prod(shape))
        files = self._outline[1]
        values = np.concatenate([self._values_in(file, dtype, prod(shape) // len(files)) for file in files])
        part = values.reshape(shape, order="F")[index]
        slope, offset = (self._numbers(f"ElementToIntensityFunction{name}") for name in ("Slope", "Offset"))
        return np.asarray(part * [*slope, 1.0][0] + [*offset, 0.0][0] if slope.size or offset.size else part)

    def _values_in(self, file: Path, dtype: np.dtype, count: int) -> Array:
        stored, skipped = file.read_bytes()[self._outline[2] :], int([*self._numbers("HeaderSize"), 0][0])
        if self._is_text:
            check_count(count, len(values := numbers(stored)))
            return values
        length = count * dtype.itemsize
        if self._is_packed(file):
            # It takes zlib's header and gzip's.
            stored = zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(stored[max(skipped, 0) :], length)
        else:
            stored = stored[-length:] if skipped == -1 else stored[skipped:]
        if len(stored) < length:
            raise Malformed(CUT_OFF)
        return np.frombuffer(stored, dtype, count)
