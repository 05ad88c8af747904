"""What a result has that a format can't hold, so that an export says so."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from topopilot.data.base import Data
from topopilot.data.fields import Field, ScalarField
from topopilot.data.grid import LEVELS, Grid
from topopilot.data.mesh import Domain
from topopilot.data.times import Times
from topopilot.formats.suffixes import suffix_of
from topopilot.formats.writers.images import IMAGE_SUFFIXES, lost_in_image

_GREGORIAN = ("", "standard", "proleptic_gregorian")


def omissions(
    result: Data, path: Path, domain: Domain | None, units: str, times: Times | None, arrays: Sequence[str] = ()
) -> str:
    """A sentence, or nothing if the file holds it all. `domain`, `units` and `arrays` are those of what is written."""
    suffix = suffix_of(path)
    lost, cure = [], ""
    if suffix == ".npy":
        lost, cure = _from_npy(result, domain, units, times, arrays), " A .nc file can."
    elif suffix in IMAGE_SUFFIXES and isinstance(domain, Grid):
        lost = lost_in_image(domain, suffix, units) + _besides_the_first_array(result, times, arrays)
    elif suffix == ".csv":
        has_places = any(name == "x" or name.endswith("_x") for name in result.table())
        lost = _from_csv(domain if has_places else None, units, times)
    if isinstance(result, Field) and result.atoms is not None:
        atoms = "the atoms, which can be exported by themselves."
        if not lost:
            return f"{path.name} can't hold {atoms}"
        cure += f" Neither holds {atoms}"
    if not lost:
        return ""
    return f"{path.name} can't hold {', '.join(lost[:-1])}{' or ' * (len(lost) > 1)}{lost[-1]}.{cure}"


def _from_npy(result: Data, domain: Domain | None, units: str, times: Times | None, arrays: Sequence[str]) -> list[str]:
    lost = ["the coordinates"] if isinstance(domain, Grid) and not _only_counts(domain) else []
    lost += ["the map projection"] if domain and domain.projection else []
    return lost + _of_numbers(domain, units) + _besides_the_first_array(result, times, arrays)


def _besides_the_first_array(result: Data, times: Times | None, arrays: Sequence[str]) -> list[str]:
    lost = [] if times is None else [f"the time{'s' * (len(times) > 1)}"]
    if isinstance(result, ScalarField):
        return lost + ["the vertex order"] * (len(arrays) > 1)
    return lost + [f"the array {name}" for name in arrays[1:]]


def _from_csv(domain: Domain | None, units: str, times: Times | None) -> list[str]:
    """Longitudes and latitudes are in degrees and go all round, with no need to say so."""
    lost = _of_numbers(domain, units, (2,) if domain and domain.geographic else (0, 1, 2))
    if times is not None and times.calendar not in _GREGORIAN:
        lost.append(f"the calendar ({times.calendar})")
    elif times is not None and times.units and not times.calendar:
        lost.append(f"the unit of time ({times.units})")
    return lost


def _of_numbers(domain: Domain | None, units: str, along: Sequence[int] = (0, 1, 2)) -> list[str]:
    """What bare values, and bare places along these axes, don't say."""
    axes: dict[str, list[str]] = {}
    for axis in along:
        unit = domain and (domain.units[axis] or ("degrees" if domain.geographic and axis < 2 else ""))
        if unit and unit != LEVELS:
            axes.setdefault(unit, []).append("xyz"[axis])
    named = [f"values in {units}"] * bool(units) + [f"{', '.join(some)} in {unit}" for unit, some in axes.items()]
    lost = [f"the units ({'; '.join(named)})"] if named else []
    lost += ["the downward direction of z"] if domain and domain.downward else []
    return lost + (["the periodicity"] if isinstance(domain, Grid) and any(domain.periodic[a] for a in along) else [])


def _only_counts(grid: Grid) -> bool:
    """Whether each point lies where a bare array's would."""
    bare = Grid.regular(tuple(side for side in grid.shape if side > 1))
    if grid.geographic or grid.shape != bare.shape:
        return False
    return all(np.all(grid.coordinate(axis) == bare.coordinate(axis)) for axis in range(3))
