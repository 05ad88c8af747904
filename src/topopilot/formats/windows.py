"""Some of the samples of a scalar array, read without the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from topopilot.formats.opening import naming, open_file
from topopilot.formats.reader import Answers
from topopilot.topology.complexes import Array


@dataclass(frozen=True, eq=False)
class Window:
    """`indices` are those kept along x, y and z. It holds no values, so it is cheap to send to another process."""

    file: Path
    answers: Answers
    array: str
    component: int
    step: int
    indices: tuple[Array, ...]

    def part(self, indices: Sequence[Array]) -> Self:
        return replace(self, indices=tuple(own[kept] for own, kept in zip(self.indices, indices, strict=True)))

    def read(self) -> Array:
        """One value for each sample, with x fastest."""
        reader = open_file(self.file, self.answers).reader
        with naming(self.file):
            return reader.read_part(self.array, self.component, self.step, self.indices)
