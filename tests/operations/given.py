"""Fields made in memory, as the first node of a chain."""

from dataclasses import replace
from itertools import count

import numpy as np

from topopilot.data.fields import AsymmetricTensorField, ScalarField, VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Mesh
from topopilot.data.times import UNTIMED
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Lattice
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation
from topopilot.workflow.types import DataType

_SORTS = {1: ScalarField, 2: VectorField, 3: AsymmetricTensorField}
_serials = count()


class Given(Operation):
    """One array of values for each time step."""

    class Parameters(parameters.Parameters):
        serial: int

    label, stored = "given field", False

    def __init__(self, grid, *steps, timeline=UNTIMED, **more):
        fields = [_SORTS[np.ndim(values)](grid, np.array(values), "f", **more) for values in steps]
        vars(self)["fields"] = fields
        output = DataType(type(fields[0]), grid, len(fields) if len(fields) > 1 else None, "atoms" in more)
        output = replace(output, units=more.get("units", ""), timeline=timeline)
        self._freeze((), self.Parameters(serial=next(_serials)), output)

    def evaluate(self, results, step):
        return self.fields[step]


def places(grid):
    return grid.positions(np.arange(grid.size))


def as_mesh(grid):
    return Mesh(places(grid), Cells(grid.lattice).triangulation().cells)


def as_curvilinear(grid):
    return Grid.curvilinear(grid.shape, places(grid))


def globe(step=5.0, north=90.0, west=0.0):
    """Latitudes descend, as most reanalyses have them."""
    ticks = np.arange(west, west + 360, step), np.arange(north, -north - step / 2, -step), np.zeros(1)
    return Grid(ticks, np.zeros(3), np.eye(3), periodic=(True, False, False), geographic=True)


def on_sphere(grid):
    """Each sample's place on the unit sphere, and its directions east and north."""
    lon, lat = np.radians(places(grid)[:, :2].T)
    up = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)
    east = np.stack([-np.sin(lon), np.cos(lon), 0 * lon], axis=1)
    north = np.stack([-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)], axis=1)
    return up, east, north


def torus(around=24, across=12):
    u, v = np.indices((across, around)).reshape(2, -1)[::-1] * (2 * np.pi / np.array([[around], [across]]))
    points = np.stack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)], axis=1)
    wrapped = Lattice((around, across, 1), (True, True, False))
    return Mesh(points, Cells(wrapped).triangulation().cells)
