"""The parameters that the loaders share, and the set forms in which people give them."""

import re
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from topopilot.formats.axes import AXES_PATTERN
from topopilot.formats.readers.raw import DTYPE_PATTERN, SHAPE_PATTERN
from topopilot.formats.series import Join
from topopilot.formats.source import absolute
from topopilot.workflow import parameters
from topopilot.workflow.parameters import Meaning, Question, Saying


def _absolute(path: Any) -> Any:
    if isinstance(path, list | tuple):
        return tuple(map(_absolute, path))
    return absolute(fspath(path), Path.cwd()) if isinstance(path, str | PathLike) and fspath(path) else path


def listed(names: Any) -> Any:
    return (names,) if isinstance(names, str) else names


def spelled(pattern: str, example: str, joint: str = ",", between: str = r"\s*,\s*") -> BeforeValidator:
    """For a short text in a set form, which may also come as a list or with spaces in it."""

    def tidy(value: Any) -> Any:
        text = joint.join(map(str, value)) if isinstance(value, list | tuple) else value
        if isinstance(text, str):
            text = re.sub(between, joint, re.sub(r"\s*=\s*", "=", text.strip()))
            text = text if "=" in text else text.lower()
            if not re.fullmatch(pattern, text):
                raise ValueError(f"write it as in {example}")
        return text

    return BeforeValidator(tidy)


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
]
Axes = Annotated[
    str | None,
    spelled(AXES_PATTERN, "t,y,x or member=0"),
    Field(
        description="Only where the file doesn't say: what each of the array's axes is, as in t,y,x (c is components), "
        "or by name, as in lead=t,member=0 (a number takes that position)."
    ),
]
RawShape = Annotated[
    str | None,
    spelled(SHAPE_PATTERN, "64x64x32", "x", r"\s*[xX×,]\s*|\s+"),
    Field(description="Only for raw binary: its shape with the fastest axis first, as in 64x64x32."),
]
RawType = Annotated[
    str | None,
    spelled(DTYPE_PATTERN, "float32, uint8, or int16be for big-endian"),
    Field(description="Only for raw binary: the type of its numbers, as in float32, or int16be for big-endian."),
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
Joining = Annotated[
    Join | None,
    Field(
        description="Only where times repeat, overlap or run back, or grids differ: stored takes the steps as they are "
        "named and stored, with no times; latest goes by time, and a later file's step replaces an earlier one's."
    ),
    Meaning("choice", choices={"stored": ("as stored", "in stored order"), "latest": ("as restarts", "latest wins")}),
]


def _numbers(given: Any) -> Any:
    """An answer in a conversation comes as text."""
    if isinstance(given, str):
        return [] if given.strip().lower() in ("none", "no") else re.findall(r"[^\s,\[\]]+", given)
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


def _axes_named(said: dict[str, Any]) -> dict[str, Any]:
    return {"periodic": tuple(re.findall(r"\b[xyz]\b", said["periodic"].lower()))}


_PERIODIC = (
    r"(?:periodic(?:al|ity| (?:boundar(?:y|ies)|borders?|bcs?)(?: conditions)?)?|wrap(?:s|ped|ping)?(?: a?round)?)"
)
_AXES = r"(?P<periodic>[xyz](?:(?:, ?| and | & |, and |/| )[xyz])*)(?:[ -](?:direction|axis|axe)s?)?"
_ALL_ROUND = {"periodic": ("x", "y", "z")}
SAYINGS = (
    Saying(r"(?:not |non-?|a)periodic|(?:no|without(?: the)?) periodicity", {"periodic": ()}),
    Saying(rf"{_PERIODIC} (?:in|along|on) (?:all|every) (?:three )?(?:direction|axis|axe|side)s?", _ALL_ROUND),
    Saying(r"(?:fully|triply) periodic", _ALL_ROUND),
    Saying(r"periodic(?: boundar(?:y conditions|ies))?", _ALL_ROUND, hints=True),
    Saying(
        rf"{_PERIODIC}(?: (?:in|along|on))?(?: the| both)?(?: directions?| axis| axes)? {_AXES}", derive=_axes_named
    ),
    Saying(rf"{_AXES}(?: (?:as|is|are))?[ -]periodic", derive=_axes_named),
    Saying(r"(?:(?:with )?shape )?(?P<shape>\d\d+ ?[x×] ?\d+(?: ?[x×] ?\d+)?)"),
    Saying(r"(?P<dtype>(?:u?int|float)(?:8|16|32|64)(?:be|le)?)"),
    Saying(r"(?:(?:component )?order )?(?P<order>[xyz]{2}(?:(?:, ?| )[xyz]{2}){5,8})"),
)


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
