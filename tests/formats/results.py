"""Small results for the tests to export."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape
from topopilot.data.fields import ScalarField
from topopilot.data.grid import Grid


@dataclass
class Given(Data):
    noun = "given result"

    form: object

    def table(self):
        return self.form

    def shape(self):
        return self.form


def ramp(grid=None):
    grid = grid or Grid.regular((4, 3))
    return ScalarField(grid, np.arange(grid.size, dtype=np.float32), "f")


def chain(count):
    points = np.arange(count * 3.0).reshape(-1, 3) / 7
    segments = np.column_stack([np.arange(count)[:-1], np.arange(count)[1:]])
    return Given(Shape(points, segments, None, {"Scalar": points[:, 0]}, {"Arc": np.arange(len(segments))}))
