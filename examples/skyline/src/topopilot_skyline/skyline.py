"""The data type. Its table and its shape are all that the writers and notebooks need."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted
from topopilot.data.mesh import Domain
from topopilot.topology.complexes import Array


@dataclass(frozen=True, eq=False)
class Skyline(Data):
    """`segments` joins the points of neighbouring columns."""

    noun = "skyline"

    grid: Domain
    positions: Array
    heights: Array
    segments: Array

    def table(self) -> Table:
        return {**dict(zip("xyz", self.positions.T, strict=True)), "height": self.heights}

    def shape(self) -> Shape:
        return Shape(self.positions, self.segments, point_arrays={"Height": self.heights})

    def findings(self) -> list[str]:
        if not len(self.heights):
            return ["nothing reaches the floor"]
        return [f"{counted(len(self.heights), 'column')}, up to {np.max(self.heights):.6g}"]
