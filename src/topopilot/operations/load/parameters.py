"""The parameters that the loaders share."""

from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from topopilot.formats import spellings
from topopilot.formats.series import Join
from topopilot.formats.source import absolute
from topopilot.workflow import parameters
from topopilot.workflow.parameters import Meaning, Question


def _absolute(path: Any) -> Any:
    if isinstance(path, list | tuple):
        return tuple(map(_absolute, path))
    return absolute(fspath(path), Path.cwd()) if isinstance(path, str | PathLike) and fspath(path) else path


def listed(names: Any) -> Any:
    """A lone name as a tuple of one. Anything else is left for validation."""
    return (names,) if isinstance(names, str) else names


PATH = (
    BeforeValidator(_absolute),
    Field(min_length=1, description="A file, or a time series: a folder of numbered files, or a glob."),
    Meaning("path", question=Question("path", "Which file or folder holds the data?")),
)
ARRAYS = BeforeValidator(listed), Meaning("arrays", question=Question("arrays", "Which arrays?"))
DataPath = Annotated[str, *PATH]
Periodic = Annotated[
    tuple[Literal["x", "y", "z"], ...] | None,
    Field(description="The axes along which the grid wraps round; null leaves it to the format."),
    Meaning("choices", words=("periodicity", "periodic boundaries", "periodic boundary conditions", "wrapping round")),
]
Axes = Annotated[
    str | None,
    BeforeValidator(spellings.axes),
    Field(
        description="Only where the file doesn't say: what each of the array's axes is, as in t,y,x (c is components, "
        "and m an ensemble's members), or by name, as in lead=t,member=0 (a number takes that position)."
    ),
]
RawShape = Annotated[
    str | None,
    BeforeValidator(spellings.shape),
    Field(description="Only for raw binary: its shape with the fastest axis first, as in 64x64x32."),
    Meaning("text", self_evident=True),
]
RawType = Annotated[
    str | None,
    BeforeValidator(spellings.dtype),
    Field(description="Only for raw binary: the type of its numbers, as in float32, or int16be for big-endian."),
    Meaning("text", self_evident=True),
]
Edges = Annotated[
    Literal["coordinates", "values"] | None,
    Field(description="Only for a matrix in a CSV that leaves doubt: what its first row and column are."),
]
Frame = Annotated[
    Literal["world", "grid", "fsl", "itk", "compass"] | None,
    Field(
        description="Only where the file doesn't say: the axes that the components are measured along. world is the "
        "coordinates' own (in a picture, y is up), grid the rows and columns or a map's x and y, fsl FSL's, itk LPS, "
        "and compass east and north."
    ),
    Meaning(
        "choice",
        choices={
            "world": ("world frame", "world axes"),
            "grid": ("grid frame", "grid relative", "voxel frame", "along the rows"),
            "fsl": ("fsl frame",),
            "itk": ("itk frame", "lps frame"),
            "compass": ("compass frame", "earth relative", "eastward and northward"),
        },
    ),
]
Vertical = Annotated[
    Literal["up", "down"] | None,
    Field(description="Only where z is a depth or a pressure and the file doesn't say: which way a positive w points."),
    Meaning(
        "choice", choices={"up": ("positive up", "positive upward"), "down": ("positive down", "positive downward")}
    ),
]
_ANSWERS_ON_PICTURES = {
    "slices": ("volume", "stack", "z stack", "3d"),
    "stored": ("time", "time steps", "steps", "time series", "series", "frames"),
}


def _join(given: Any) -> Any:
    """The question of what numbered pictures are is answered in words of its own."""
    said = str(given).lower().removeprefix("as ").removeprefix("a ").removeprefix("one ")
    return next((join for join, words in _ANSWERS_ON_PICTURES.items() if said in words), given)


Joining = Annotated[
    Join | None,
    BeforeValidator(_join),
    Field(
        description="Only where times repeat, overlap or run back, or grids differ: stored takes the steps as they are "
        "named and stored, with no times; latest goes by time, and a later file's step replaces an earlier one's. "
        "With members, the files or steps are an ensemble, and with slices, flat files are one volume."
    ),
    Meaning(
        "choice",
        choices={
            "stored": ("as stored", "in stored order", "as time steps", "as steps in time"),
            "slices": ("as slices", "as the slices of a volume", "as the slices of one volume", "as a z stack"),
            "latest": ("as restarts", "latest wins"),
            "members": ("as an ensemble", "as members", "as ensemble members", "as the members of an ensemble"),
        },
    ),
]

Triangulate = Annotated[
    Literal["surface", "volume"] | None,
    Field(
        description="Only for scattered points: surface joins them by Delaunay's triangles in x and y, or on the "
        "globe, and volume by tetrahedra in x, y and z."
    ),
    Meaning(
        "choice",
        choices={
            "surface": (
                "triangulated",
                "triangulate",
                "triangulate them",
                "triangulate it",
                "as triangles",
                "delaunay triangulation",
            ),
            "volume": ("tetrahedralized", "as tetrahedra"),
        },
    ),
]
TimeUnit = Annotated[
    str | None,
    BeforeValidator(spellings.time_unit),
    Field(description="Only where the file's times have no unit: theirs, as in hours, or days since 1996-01-05."),
    Meaning("text", words=("times in", "time in", "unit of time")),
]
MeshFile = Annotated[
    str | None,
    BeforeValidator(spellings.file_name),
    Field(description="Only for NetCDF values on a mesh that another file holds: that file's name, in their folder."),
    Meaning("text", words=("grid file", "mesh file")),
]


def _numbers(given: Any) -> Any:
    """An answer in a conversation comes as text."""
    if isinstance(given, str):
        return [] if given.strip().lower() in ("none", "no") else given.strip("[]() ").replace(",", " ").split()
    return [given] if isinstance(given, Real) else given


FillValues = Annotated[
    tuple[float, ...] | None,
    BeforeValidator(_numbers),
    Field(
        description="Values that mark missing data, besides those that the file declares; [] is none. With null, a "
        "huge one such as 1e35 is left out, and an isolated usual one such as -999 is asked about."
    ),
    Meaning("numbers", words=("fill value", "no data value")),
]
Spacing = Annotated[
    Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=1, max_length=3)] | str | None,
    Field(
        description="For a bare array, or instead of an image's own: the distance between samples along x, y and z, "
        "or one for all. With a unit it is a text, as in 0.5 x 0.5 x 2 mm.",
    ),
    BeforeValidator(spellings.spacing),
    Meaning("text", words=("voxel size", "pixel size", "grid spacing", "voxel spacing", "pixel spacing")),
]
Origin = Annotated[
    tuple[float, ...] | None,
    Field(
        min_length=1,
        max_length=3,
        description="Only for a bare array, raw binary or slices: the x, y and z of its first sample; null is 0.",
    ),
    BeforeValidator(_numbers),
]


class ComponentParameters(parameters.Parameters):
    """Of a field with several components. Each loader says what its `arrays` are."""

    path: Annotated[str | tuple[str, ...], *PATH]
    arrays: tuple[str, ...] | None = None
    periodic: Periodic = None
    axes: Axes = None
    shape: RawShape = None
    dtype: RawType = None
    edges: Edges = None
    frame: Frame = None
    vertical: Vertical = None
    join: Joining = None
    fill_values: FillValues = None
    spacing: Spacing = None
    origin: Origin = None
    triangulate: Triangulate = None
    mesh_file: MeshFile = None
    time_unit: TimeUnit = None
