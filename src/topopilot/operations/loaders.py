"""Loading scalar, vector and tensor fields."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field
from rapidfuzz import process

from topopilot.data.fields import AsymmetricTensorField, ScalarField, SymmetricTensorField, VectorField
from topopilot.data.grid import Grid
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.formats.source import Source, absolute, open_source
from topopilot.topology.complexes import Array
from topopilot.workflow import parameters
from topopilot.workflow.node import Reading, Root, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, with_article


def _absolute(path: Any) -> Any:
    if isinstance(path, list | tuple):
        return tuple(map(_absolute, path))
    return absolute(fspath(path), Path.cwd()) if isinstance(path, str | PathLike) and fspath(path) else path


def _listed(names: Any) -> Any:
    return (names,) if isinstance(names, str) else names


_PATH = (
    BeforeValidator(_absolute),
    Field(min_length=1, description="A file, or a time series: a folder of numbered files, or a glob."),
    Meaning("path", question=Question("path", "Which file or folder holds the data?")),
)
_ARRAYS = BeforeValidator(_listed), Meaning("arrays", question=Question("arrays", "Which arrays?"))
DataPath = Annotated[str, *_PATH]
Periodic = Annotated[
    tuple[Literal["x", "y", "z"], ...] | None,
    Field(description="The axes along which the grid wraps round; null leaves it to the format."),
]


class Loader(Root):
    """What the loaders share: finding, checking and reading arrays."""

    arrays_parameter: ClassVar[str] = "arrays"
    order: ClassVar[str] = ""

    @classmethod
    def open(cls, values: Values) -> tuple[Source, ...]:
        sources = tuple(open_source(path) for path in _listed(values["path"]))
        if len({source.steps for source in sources}) > 1:
            counts = " and ".join(f"{source.name} has {source.steps}" for source in sources)
            raise BadParameter("path", f"The components have different numbers of time steps: {counts}.")
        return sources

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        """How many components the field may have on such a grid."""
        raise NotImplementedError

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        """Endings that name the components, in order."""
        return ()

    @classmethod
    def readings(cls, source: Source) -> list[Reading]:
        header = source.header
        found = [
            Reading((a.name,)) for a in header.arrays if a.components in cls.widths(header.grid_of(a.name).dimension)
        ]
        scalars = [array.name for array in header.arrays if array.components == 1]
        for endings in cls.conventions(header.grid.dimension):
            found += [Reading(names, evident=endings[0] != "a") for names in _named_alike(scalars, endings)]
        return [one for one in dict.fromkeys(found) if not any(set(one.arrays) < set(other.arrays) for other in found)]

    @classmethod
    def settle(cls, values: Values, sources: Sequence[Source]) -> Values:
        names = _listed(values.get(cls.arrays_parameter)) or cls._only_reading(sources)
        owners = _owners(names, sources)
        width = sum(cls._components(name, source) for name, source in owners)
        grids = [source.header.grid_of(name) for name, source in owners]
        if not all(_same_grid(grid, grids[0]) for grid in grids):
            raise BadParameter(cls.arrays_parameter, f"The arrays {', '.join(names)} aren't on the same grid.")
        widths = cls.widths(grids[0].dimension)
        if not widths:
            raise Impossible(f"Tensor fields must be 2×2 on a 2D grid, and {sources[0].name} is 3D.")
        if width not in widths or len(names) not in (1, width):
            wanted = " or ".join(map(str, widths))
            problem = f"{with_article(cls.gives.noun).capitalize()} has {wanted} component{'s' * (wanted != '1')}"
            raise cls._unclear(f"{problem}, and {', '.join(names)} gives {width}.", sources[0])
        if len(set(owners)) < len(owners) and cls.gives is VectorField:
            raise cls._unclear(f"The same array is given twice in {', '.join(names)}.", sources[0])
        return {cls.arrays_parameter: names[0] if cls.gives is ScalarField else tuple(names)}

    @classmethod
    def _only_reading(cls, sources: Sequence[Source]) -> tuple[str, ...]:
        if len(sources) > 1:
            return tuple(LoadScalarField._only_reading([source])[0] for source in sources)
        (source,) = sources
        readings = cls.readings(source)
        if len(readings) == 1:
            return readings[0].arrays
        scalars = sum(array.components == 1 for array in source.header.arrays)
        if not readings and scalars < min(cls.widths(source.header.grid.dimension), default=scalars + 1):
            raise Impossible(f"{source.name} holds no {cls.gives.noun} that can be loaded. {_on_offer(source)}")
        raise cls._unclear(
            f"Which {cls.arrays_parameter} of {source.name} for the {cls.gives.noun}{cls.order}?", source
        )

    @classmethod
    def _components(cls, name: str, source: Source) -> int:
        if found := source.header.find(name):
            return found[0].components if found[1] is None else 1
        near = process.extractOne(name, [array.name for array in source.header.arrays], score_cutoff=70)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise cls._unclear(f"{source.name} has no array {name!r}.{hint}", source)

    @classmethod
    def _unclear(cls, problem: str, source: Source) -> BadParameter:
        choices = tuple(", ".join(reading.arrays) for reading in cls.readings(source))
        return BadParameter(cls.arrays_parameter, f"{problem} {_on_offer(source)}", choices)

    @classmethod
    def loaded_type(cls, values: Values, sources: Sequence[Source]) -> DataType:
        source, names = sources[0], _listed(values.get(cls.arrays_parameter))
        grid = source.header.grid_of(names[0]) if names else source.header.grid
        return DataType(cls.gives, _wrapped(grid, values.get("periodic")), source.steps if source.is_series else None)

    def _read_columns(self, step: int) -> tuple[Grid, Array, tuple[str, ...]]:
        """Every component as a column, with the whole row missing wherever one is."""
        names: tuple[str, ...] = dict(self.params)["arrays"]
        if len(self.sources) == 1:
            parts = [self.sources[0].read(step, names)]
        else:
            parts = [source.read(step, [name]) for name, source in _owners(names, self.sources)]
        grid = parts[0].grid
        if not all(_same_grid(part.grid, grid) for part in parts):
            raise BadInput(f"At step {step}, the components in {self.sources[0].name} aren't on the same grid.")
        columns = np.column_stack([array for part in parts for array in part.arrays])
        columns[np.isnan(columns).any(axis=1)] = np.nan
        return _wrapped(grid, dict(self.params)["periodic"]), columns, names

    def _units(self, name: str) -> str:
        return next((array.units for array in self.sources[0].header.arrays if array.name == name), "")


def _named_alike(names: Sequence[str], endings: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Sets of arrays whose names differ only in these parts, as in vel_x and vel_y, or u10 and v10."""
    by_lower = {name.lower(): name for name in names}
    first, found = endings[0], []
    for name in by_lower:
        patterns = [("", name[len(first) :])] if name.startswith(first) else []
        patterns += [(name[: -len(first)], "")] if name.endswith(first) else []
        for before, after in patterns:
            wanted = [before + ending + after for ending in endings]
            if all(other in by_lower for other in wanted) and not (first == "a" and before + after):
                found.append(tuple(by_lower[other] for other in wanted))
    return found


def _owners(names: Sequence[str], sources: Sequence[Source]) -> list[tuple[str, Source]]:
    if len(sources) not in (1, len(names)):
        raise BadParameter("arrays", f"Name one array for each of the {len(sources)} files.")
    return [(name, sources[index % len(sources)]) for index, name in enumerate(names)]


def _same_grid(one: Grid, other: Grid) -> bool:
    return one.shape == other.shape and np.allclose(one.bounds, other.bounds, rtol=0, atol=1e-6 * one.cell_length)


def _on_offer(source: Source) -> str:
    arrays = (a.name if a.components == 1 else f"{a.name} ({a.components} components)" for a in source.header.arrays)
    return f"It holds: {', '.join(arrays) or 'no arrays'}."


def _wrapped(grid: Grid, axes: Sequence[str] | None) -> Grid:
    if axes is None:
        return grid
    if short := [axis for axis in axes if grid.shape["xyz".index(axis)] < 3]:
        raise BadParameter("periodic", f"The grid has fewer than 3 samples along {short[0]}, so it can't be periodic.")
    return replace(grid, periodic=("x" in axes, "y" in axes, "z" in axes))


class LoadScalarField(Loader):
    """Reads one number at each point of a 2D or 3D grid, such as a density, a height or a temperature."""

    class Parameters(parameters.Parameters):
        path: DataPath
        array: Annotated[
            str | None,
            Field(description="The array, or one component of one as in velocity[0]; null if there is only one."),
            _ARRAYS[1],
        ] = None
        periodic: Periodic = None

    params: Parameters
    gives = ScalarField
    label = "field"
    words = ("scalar", "scalar field", "scalar data", "scalar function", "scalar volume")
    arrays_parameter = "array"

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        return (1,)

    def read(self, step: int) -> ScalarField:
        name = str(self.params.array)
        loaded = self.sources[0].read(step, [name])
        grid = _wrapped(loaded.grid, self.params.periodic)
        field = ScalarField(grid, loaded.arrays[0], name, self._units(name), loaded.order)
        if self.type.steps is None and np.isnan(field.values[0]) and field.missing_count == grid.size:
            raise BadInput(f"Every value of {name!r} in {self.sources[0].name} is missing.")
        return field


class LoadVectorField(Loader):
    """Reads a direction and a length at each point of a 2D or 3D grid, such as a flow's velocity."""

    class Parameters(parameters.Parameters):
        path: Annotated[str | tuple[str, ...], *_PATH]
        arrays: Annotated[
            tuple[str, ...] | None,
            Field(description="One array for each component in x, y, z order, or one array that holds them all."),
            *_ARRAYS,
        ] = None
        periodic: Periodic = None

    params: Parameters
    gives = VectorField
    label = "vector field"
    words = phrases("""
        vector, vector field, vector data, flow, flow field, velocity, velocity field, phase portrait
    """)
    order = ", in x, y, z order"

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        return (2, 3) if dimension == 2 else (3,)

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(letters[:width]) for letters in ("uvw", "xyz") for width in cls.widths(dimension))

    @classmethod
    def readings(cls, source: Source) -> list[Reading]:
        """Coordinates named x and y, and a tensor's xx and xy, only look like components."""
        alike = re.compile(r"x|.*[xy]_?x|x[xy]", re.IGNORECASE)
        return [one for one in super().readings(source) if len(one.arrays) == 1 or not alike.fullmatch(one.arrays[0])]

    def read(self, step: int) -> VectorField:
        grid, columns, names = self._read_columns(step)
        return VectorField(
            grid, columns, names[0] if len(names) == 1 else f"({', '.join(names)})", self._units(names[0])
        )


class TensorLoader(Loader):
    entries: ClassVar[tuple[int, int, int, int]]
    """The component at each place of the matrix, row by row."""

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        return (len(set(cls.entries)),) if dimension == 2 else ()

    @classmethod
    def readings(cls, source: Source) -> list[Reading]:
        """One array of several components doesn't say their order, so the user must name it."""
        return [one for one in super().readings(source) if len(one.arrays) > 1]

    def read(self, step: int) -> SymmetricTensorField | AsymmetricTensorField:
        grid, columns, names = self._read_columns(step)
        field = SymmetricTensorField if self.gives is SymmetricTensorField else AsymmetricTensorField
        values = np.ascontiguousarray(columns[:, self.entries]).reshape(-1, 2, 2)
        return field(grid, values, names[0] if len(names) == 1 else "tensor", self._units(names[0]))


_TENSOR_WORDS = ("tensor", "tensor field", "tensor data")


class LoadSymmetricTensorField(TensorLoader):
    """Reads a symmetric 2×2 matrix at each point of a 2D grid, such as a stress or a diffusion tensor."""

    class Parameters(parameters.Parameters):
        path: DataPath
        arrays: Annotated[tuple[str, ...] | None, Field(description="The entries (1,1), (1,2), (2,2)."), *_ARRAYS] = (
            None
        )
        periodic: Periodic = None

    params: Parameters
    gives = SymmetricTensorField
    label = "symmetric tensor field"
    words = (
        *phrases("""
            symmetric, symmetric tensor, symmetric tensor field, diffusion tensor, stress tensor, dti
        """),
        *_TENSOR_WORDS,
    )
    order = ", in the order (1,1), (1,2), (2,2)"
    entries = (0, 1, 1, 2)

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        return ("xx", "xy", "yy"), ("11", "12", "22"), ("a", "b", "d")

    @classmethod
    def readings(cls, source: Source) -> list[Reading]:
        """Three entries out of four would drop the asymmetric part unasked."""
        full = [set(one.arrays) for one in LoadAsymmetricTensorField.readings(source)]
        return [one for one in super().readings(source) if not any(set(one.arrays) < names for names in full)]


class LoadAsymmetricTensorField(TensorLoader):
    """Reads a general 2×2 matrix at each point of a 2D grid, such as a flow's gradient."""

    class Parameters(parameters.Parameters):
        path: DataPath
        arrays: Annotated[
            tuple[str, ...] | None, Field(description="The entries (1,1), (1,2), (2,1), (2,2)."), *_ARRAYS
        ] = None
        periodic: Periodic = None

    params: Parameters
    gives = AsymmetricTensorField
    label = "asymmetric tensor field"
    words = (
        *_TENSOR_WORDS,
        *(
            f"{sort} {noun}".strip()
            for sort in ("asymmetric", "non symmetric", "nonsymmetric", "unsymmetric")
            for noun in ("", *_TENSOR_WORDS)
        ),
    )
    order = ", in the order (1,1), (1,2), (2,1), (2,2)"
    entries = (0, 1, 2, 3)

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        return ("xx", "xy", "yx", "yy"), ("11", "12", "21", "22"), ("a", "b", "c", "d")


OPERATIONS = (LoadScalarField, LoadVectorField, LoadSymmetricTensorField, LoadAsymmetricTensorField)
