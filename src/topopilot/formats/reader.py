"""What a file holds, and the class that each format implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from topopilot.data.atoms import Atoms
from topopilot.data.mesh import Domain
from topopilot.data.times import Times
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array

CUT_OFF = "it is cut off"
ALONG_COORDINATES = "x y z"


class Malformed(Exception):
    """Raised by a reader for a file that it can't read.

    The message is a clause, such as "its header is cut off". The user sees it after "FILE can't be read:".
    """


@dataclass(frozen=True)
class Answers:
    """What the user has said that the file doesn't. Each is a loader's parameter of the same name."""

    shape: str | None = None
    dtype: str | None = None
    axes: str | None = None
    edges: str | None = None
    spacing: tuple[float, ...] | None = None
    spacing_unit: str | None = None
    """It is written after the numbers of `spacing`."""

    origin: tuple[float, ...] | None = None
    triangulate: str | None = None
    mesh_file: str | None = None


@dataclass(frozen=True)
class ArrayInfo:
    """What a file's header says of one array. `components` is 1 for a scalar, and `dtype` is NumPy's name."""

    name: str
    components: int
    dtype: str
    units: str = ""
    steps: int | None = None
    """The length of its time axis inside the file, if it has one."""
    order: str = ""
    """The tensor entry that each component is, as in "xx,xy,yy", if the file says."""
    frame_known: bool = True
    """False where components may lie along the grid's axes as well as the world's."""
    note: str = ""
    """How its values differ from those stored, which goes after the field's name."""
    times: Times | None = field(default=None, compare=False)
    """One for each of its `steps`, as stored. With no time axis, the one time that the file gives it."""

    direction: str = ""
    """What the file says that it is a component along: east, west, north, south, up or down, or the grid's x, y or z.

    It is `ALONG_COORDINATES` for components that are as a loaded field has them.
    """

    rows_turned: bool = False
    """Its first row is taken for the top, and no coordinates say so. A component may then run either way along y."""

    members: tuple[str, ...] = ()
    """If its `steps` are the members of an ensemble, what the file calls each."""

    level_axis: str = ""
    """The name of its axis along z, by which `axes` can pick one level."""

    moves: bool = False
    """Its grid's points are elsewhere at later steps, as those of a nest that follows a storm are."""

    doubt: BadParameter | None = field(default=None, compare=False)
    """What must be answered before it is read. Until then, all else that is said of it is provisional."""


@dataclass(frozen=True, eq=False)
class Header:
    """What a file holds, as far as that is known without reading its values.

    `grid` is the domain of the first array, and `other_grids` holds, by name, those of the arrays that lie elsewhere.
    """

    grid: Domain
    arrays: tuple[ArrayInfo, ...]
    other_grids: Mapping[str, Domain] = field(default_factory=dict)
    atoms: Atoms | None = None

    def find(self, name: str) -> tuple[ArrayInfo, int | None] | None:
        """The array that a name such as `velocity` or `velocity[1]` means, and the component if it picks one."""
        by_name = {array.name: array for array in self.arrays}
        if name in by_name:
            return by_name[name], None
        whole, _, index = name.removesuffix("]").rpartition("[")
        if name.endswith("]") and whole in by_name and index.isdecimal() and int(index) < by_name[whole].components:
            return by_name[whole], int(index)
        return None

    def grid_of(self, name: str) -> Domain:
        """The domain of the array with this name."""
        found = self.find(name)
        return self.other_grids.get(found[0].name, self.grid) if found else self.grid


@dataclass(frozen=True, eq=False)
class Loaded:
    """The arrays that a reader has read, on their domain.

    Each is C-contiguous float32 or float64, (n,) or (n, k), with x fastest and NaN throughout a missing row. `order`
    comes only with a single scalar array, where its values alone would tie falsely.
    """

    grid: Domain
    arrays: list[Array]
    order: Array | None = None
    atoms: Atoms | None = None
    integers: Array | None = None
    """A single scalar array as it is stored, if it is of 64-bit integers, which floats may not hold exactly."""

    remarks: tuple[str, ...] = ()
    """What was left out or converted."""

    note: str = ""
    """How the values differ from those stored, where that goes after the field's name."""


class Reader(ABC):
    """One file of one format. Whatever it raises is reported under the file's name.

    An instance is kept for as long as its files don't change, so it may remember metadata, but holds no open file.
    """

    suffixes: ClassVar[tuple[str, ...]]
    """In lower case."""
    asks: ClassVar[tuple[str, ...]] = ()
    """The answers that it heeds."""
    reads_parts: ClassVar[bool] = False
    """Whether `read_part` works, in memory that doesn't grow with the rest of the array."""
    gathers: ClassVar[bool] = False
    """Whether the files of a folder or a glob are one data set, which one reader gets as its `files`."""
    may_be_slice: ClassVar[bool] = False
    """Whether numbered flat files of this format are as often the slices of a volume as steps in time."""

    def __init__(self, path: Path, answers: Answers) -> None:
        self.path, self.answers = path, answers
        self.files: Sequence[Path] = (path,)
        self.folder = path.parent
        """Where the files that it refers to are. The `path` of a gzipped file is that of a plain copy elsewhere."""

    @classmethod
    def for_contents(cls, path: Path, answers: Answers) -> "type[Reader]":
        """Override where other formats share a suffix, to give the reader that this file needs."""
        return cls

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Override for what has no suffix to go by. It is asked only if no reader's suffix fits."""
        return False

    def companions(self, array: str | None = None) -> Sequence[Path]:
        """The other files that the header comes from, and with them those that hold `array`."""
        return ()

    def step_companions(self, array: str, step: int) -> Sequence[Path]:
        """Override where one step depends on only some of them."""
        return self.companions(array)

    def glance(self) -> tuple[Sequence[ArrayInfo], tuple[int, ...]] | None:
        """Override where a mesh's arrays, and its counts of points and cells, are much cheaper than the header."""
        return None

    @abstractmethod
    def header(self) -> Header:
        """Say what the file holds, from its metadata alone as far as the format allows."""

    @abstractmethod
    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        """Read the named arrays whole, at one step of the file's own time axis. All of them lie on one grid."""

    def read_part(self, name: str, component: int, step: int, indices: Sequence[Array]) -> Array:
        """One component of an array at these indices along x, y and z, as `read` would give it."""
        raise NotImplementedError
