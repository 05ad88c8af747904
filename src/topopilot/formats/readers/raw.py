"""Numbers with no header at all."""

import re
from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np

from topopilot.errors import BadParameter
from topopilot.formats.axes import COMPONENT_COUNTS, Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.file_parts import stored_part
from topopilot.formats.reader import Answers, Reader
from topopilot.formats.readers.sheet import SheetReader
from topopilot.formats.signatures import is_text
from topopilot.kernels.arrays import Array

TYPES = ("float32", "float64", "uint8", "uint16", "int16", "int32", "int8", "uint32", "int64", "uint64", "float16")
DTYPE_PATTERN = rf"({'|'.join(TYPES)})(be)?"
SHAPE_PATTERN = r"[1-9][0-9]{0,8}(x[1-9][0-9]{0,8}){1,4}"


class RawReader(BlockReader):
    """Reads raw binary numbers, whose shape and type the user is asked for."""

    suffixes = (".raw", ".bin", ".dat")
    asks = ("shape", "dtype", "axes", "spacing", "origin")

    @classmethod
    def for_contents(cls, path: Path, answers: Answers) -> type[Reader]:
        is_table = path.suffix.lower() == ".dat" and not (answers.shape or answers.dtype) and is_text(path)
        return SheetReader.for_contents(path, answers) if is_table else cls

    def blocks(self) -> Iterator[Block]:
        size, name = self.path.stat().st_size, self.path.name
        shape = _sides(self.answers.shape) if self.answers.shape else None
        types = [self.answers.dtype] if self.answers.dtype else TYPES
        doubt = None
        if shape is None:
            question = f"What is the shape of {name}, with the fastest axis (x) first? It has {size:,} bytes."
            doubt = BadParameter("shape", question, self._likely_shapes([size / _dtype(t).itemsize for t in types]))
        elif not (fitting := [kind for kind in types if prod(shape) * _dtype(kind).itemsize == size]):
            each = f"{size / prod(shape):.6g} bytes"
            problem = f"The file {name} has {size:,} bytes, which is {each} for each of {self.answers.shape} values"
            whole = self.answers.dtype and size / prod(shape) in (1, 2, 4, 8)
            doubt = BadParameter(
                "dtype" if whole else "shape", f"{problem}. That fits no {self.answers.dtype or 'type'}."
            )
        elif not self.answers.dtype:
            big = [f"{kind}be" for kind in fitting if _dtype(kind).itemsize > 1]
            question = f"What type are the numbers in {name}?"
            question += " (A type that ends in be is big-endian.)" if big else ""
            doubt = BadParameter("dtype", question, (*fitting, *big))
        if shape is None or (doubt and doubt.parameter == "shape"):
            shape = (3, 3, 3)
        dtype = _dtype(self.answers.dtype or "float32")

        def fetch(index: Index) -> Array:
            return stored_part(self.path, 0, dtype, shape, index, "F")

        axes = tuple(Axis("", side, "xyztc"[place]) for place, side in enumerate(shape))
        layouts = _layouts([side for side in shape if side > 1])
        yield Block("values", axes, dtype, fetch, layouts=layouts, doubt=doubt, fresh=True)

    def _likely_shapes(self, counts: list[float]) -> tuple[str, ...]:
        """One in the file's name, then the cubes and squares that would fill it."""
        shapes = [
            shape
            for shape in re.findall(r"[1-9]\d*(?:x[1-9]\d*){1,3}", self.path.name)
            if prod(_sides(shape)) in counts
        ]
        for power in (3, 2):
            sides = (side for count in counts if (side := round(count ** (1 / power))) ** power == count and side > 1)
            shapes += ["x".join([str(side)] * power) for side in sides]
        return tuple(dict.fromkeys(shapes))


def _sides(shape: str) -> tuple[int, ...]:
    return tuple(map(int, shape.split("x")))


def _dtype(name: str) -> np.dtype:
    return np.dtype(name.removesuffix("be")).newbyteorder(">" if name.endswith("be") else "<")


def _layouts(sides: list[int]) -> tuple[str, ...]:
    if len(sides) < 4:
        return ()
    first, last = (sides[end] in COMPONENT_COUNTS for end in (0, -1))
    if len(sides) == 5:
        return "c,x,y,z,t", "x,y,z,c,t"
    return ("c,x,y,z", "c,x,y,t") * first + ("x,y,z,t",) + ("x,y,z,c",) * last
