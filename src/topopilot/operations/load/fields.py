"""Loading scalar and vector fields."""

from collections.abc import Sequence
from itertools import cycle
from typing import Annotated

import numpy as np
from pydantic import Field

from topopilot.data.fields import ScalarField, VectorField
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.formats.source import Source
from topopilot.operations.load.loader import Loader, components_of, reported, wrapped
from topopilot.operations.load.parameters import (
    ARRAYS,
    Axes,
    ComponentParameters,
    DataPath,
    Edges,
    FillValues,
    Joining,
    MeshFile,
    Origin,
    Periodic,
    RawShape,
    RawType,
    Spacing,
    TimeUnit,
    Triangulate,
)
from topopilot.operations.load.windows import UnreadField, Windowed
from topopilot.workflow import parameters
from topopilot.workflow.node import ArrayChoice, Values
from topopilot.workflow.parameters import phrases


class LoadScalarField(Windowed, Loader):
    """Reads one number at each point of a 2D or 3D grid or mesh, such as a density, a height or a temperature."""

    class Parameters(parameters.Parameters):
        path: DataPath
        array: Annotated[
            str | None,
            Field(description="The array, or one component of one as in velocity[0]; null if there is only one."),
            ARRAYS[1],
        ] = None
        periodic: Periodic = None
        axes: Axes = None
        shape: RawShape = None
        dtype: RawType = None
        edges: Edges = None
        join: Joining = None
        fill_values: FillValues = None
        spacing: Spacing = None
        origin: Origin = None
        triangulate: Triangulate = None
        mesh_file: MeshFile = None
        time_unit: TimeUnit = None

    params: Parameters
    gives = ScalarField
    label = "field"
    words = ("scalar", "scalar field", "scalar data", "scalar function", "scalar volume")
    arrays_parameter = "array"

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        return (1,)

    def read(self, step: int) -> ScalarField:
        loaded = self._read(step)
        name, units = self._name_and_units(str(self.params.array), loaded.note)
        field = ScalarField(loaded.grid, loaded.arrays[0], name, units, loaded.order, atoms=loaded.atoms)
        if self.type.steps is None and field.is_blank:
            raise BadInput(f"Every value of {name!r} in {self.sources[0].name} is missing.")
        return reported(field, *loaded.remarks)

    @property
    def has_window(self) -> bool:
        return self.sources[0].reads_parts

    def unread(self, step: int) -> UnreadField:
        window, stored = self.sources[0].window(step, str(self.params.array))
        grid = wrapped(stored, self.params.periodic)
        assert isinstance(grid, Grid)
        return UnreadField(window, grid, ScalarField(grid, np.empty(0), *self._name_and_units(str(self.params.array))))


class LoadVectorField(Loader):
    """Reads a direction and a length at each point of a 2D or 3D grid or mesh, such as a flow's velocity."""

    class Parameters(ComponentParameters):
        arrays: Annotated[
            tuple[str, ...] | None,
            Field(description="One array for each component in x, y, z order, or one array that holds them all."),
            *ARRAYS,
        ] = None

    params: Parameters
    gives = VectorField
    label = "vector field"
    words = phrases("""
        vector, vec, vector data, flow, flow field, velocity, velocity field, phase portrait, wind, wind field
    """)
    in_order = ", in x, y, z order"

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        return (2, 3) if dimension == 2 else (3,)

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        namings = ("uvw", "xyz", ("zonal", "meridional"), ("eastward", "northward"))
        return tuple(tuple(own[:width]) for own in namings for width in cls.widths(dimension) if width <= len(own))

    @classmethod
    def array_choices(cls, source: Source) -> list[ArrayChoice]:
        """Coordinates named x and y, and a tensor's xx and xy, only look like components."""
        endings = ("xx", "yx", "x_x", "y_x")
        tensors = {(array.name,) for array in source.header.arrays if array.order}
        found = [one for one in super().array_choices(source) if one.arrays not in tensors]
        # Exodus offers a vector both whole and by its components.
        whole = {one.arrays[0] for one in found if not one.arrays[1:]}
        found = [one for one in found if not (one.arrays[1:] and one.arrays[0][:-1].rstrip("_") in whole)]
        firsts = {one: one.arrays[0].lower() if one.arrays[1:] else "" for one in found}
        return [one for one in found if firsts[one] not in ("x", "xy") and not firsts[one].endswith(endings)]

    @classmethod
    def settle(cls, values: Values, sources: Sequence[Source]) -> Values:
        settled = super().settle(values, sources)
        names, sources = settled["arrays"], cls._narrowed({**values, **settled}, sources)
        if len(set(zip(names, cycle(one.path for one in sources), strict=False))) < len(names):
            raise cls._unclear(f"The same array is given twice in {', '.join(names)}.", sources[0])
        components = components_of(names, sources)
        width = len(names) if names[1:] else components.infos[0].components
        components.check(width, values.get("frame"), values.get("vertical"))
        return settled

    def read(self, step: int) -> VectorField:
        loaded, names = self._read(step), self.params.arrays or ()
        turning = self._turning(loaded.grid, loaded.arrays[0].shape[1])
        name, units = self._name_and_units(names[0] if len(set(names)) == 1 else f"({', '.join(names)})")
        field = VectorField(loaded.grid, turning.vectors(loaded.arrays[0]), name, units, atoms=loaded.atoms)
        return reported(field, *loaded.remarks, *turning.remarks)


OPERATIONS = (LoadScalarField, LoadVectorField)
