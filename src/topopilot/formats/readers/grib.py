"""GRIB 1 and 2, through ecCodes. Its messages are gathered into arrays by parameter, kind of level and grid."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.times import UNIX_TIME
from topopilot.errors import NotInstalled, needing
from topopilot.formats.axes import Axis, parse_picks
from topopilot.formats.blocks import Block, Index
from topopilot.formats.cf_meshes import Meshes
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.grib_grids import GribGrid, Keys, grid_in
from topopilot.formats.readers.netcdf import MeshFileReader
from topopilot.formats.signatures import GRIB
from topopilot.formats.values import check_memory
from topopilot.kernels.arrays import Array

_MISSING = 3.0e38
# For each kind of level, its unit and whether it grows downward. The others are only numbers.
_LEVELS = {
    "isobaricInhPa": ("hPa", True),
    "heightAboveGround": ("m", False),
    "heightAboveSea": ("m", False),
    "depthBelowSea": ("m", True),
    "theta": ("K", False),
    **dict.fromkeys(("hybrid", "sigma", "depthBelowLand", "depthBelowLandLayer", "soilLayer"), ("", True)),
}
_NO_UNITS = ("~", "unknown", "numeric", "dimensionless", "proportion", "(0 - 1)")
_VARIANTS = {"wavelength": "{:g}nm", "percentileValue": "percentile{:g}"}
# From the WMO's code table 4.7.
_OF_ENSEMBLES = {0: "mean", 2: "deviation", 4: "spread", 8: "minimum", 9: "maximum"}
_library_lock = threading.RLock()


@dataclass(frozen=True)
class _Message:
    """One field. Some centres put several at one `offset`, and `part` counts those."""

    offset: int
    part: int
    parameter: str
    variant: str
    level_type: str
    statistic: str
    grid: str
    units: str
    direction: str
    member: int
    start: float
    valid: float
    level: tuple[float, float]


class GribReader(MeshFileReader):
    """Reads GRIB files, under any name. Arrays are called as cfgrib calls them, and no index is written."""

    suffixes = tuple(GRIB.suffixes.split())
    asks = ("axes", "mesh_file")

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return GRIB.fits(path)

    def blocks(self) -> Iterator[Block]:
        groups, grids = defaultdict(list), dict[str, GribGrid | Malformed]()
        last, elsewhere = None, self.meshes_elsewhere()
        with _fields(self.path) as fields:
            for keys in fields:
                last = _message(keys, last)
                groups[last.parameter, last.variant, last.level_type, last.statistic, last.grid].append(last)
                if last.grid not in grids:
                    try:
                        grids[last.grid] = grid_in(keys, Meshes([], self.answers, {}, elsewhere))
                    except Malformed as error:
                        grids[last.grid] = error
        if not any(isinstance(grid, GribGrid) for grid in grids.values()):
            raise next(
                (one for one in grids.values() if isinstance(one, Malformed)), Malformed("it holds no GRIB message")
            )
        for name, messages in zip(_names(list(groups)), groups.values(), strict=True):
            if isinstance(grid := grids[messages[0].grid], GribGrid):
                yield self.with_mesh_choices(self._block(name, messages, grid))

    def _block(self, name: str, messages: list[_Message], grid: GribGrid) -> Block:
        axes, places = _axes(messages, self.answers.axes or "")
        table = np.full([axis.size for axis in axes], -1)
        table[tuple(places)] = np.arange(len(messages))
        fetch, first = partial(self._fetch, messages, table, grid), messages[0]
        block = Block(name, (*axes, *grid.axes), np.dtype(float), fetch, first.units, direction=first.direction)
        return replace(block, projection=grid.projection, positions=grid.positions, mesh=grid.mesh)

    def _fetch(self, messages: list[_Message], table: Array, grid: GribGrid, index: Index) -> Array:
        wanted, within = np.asarray(table[index[: table.ndim]]), index[table.ndim :]
        layers = np.full((*wanted.shape, *np.broadcast_to(0, grid.shape)[within].shape), np.nan)
        for place in map(tuple, np.argwhere(wanted >= 0)):
            message = messages[wanted[place]]
            with _fields(self.path, message.offset) as fields:
                keys = next(keys for part, keys in enumerate(fields) if part == message.part)
                keys.set("missingValue", _MISSING)
                values = keys.array("values")
            layers[place] = grid.arranged(np.where(values == _MISSING, np.nan, values))[within]
        return layers


@cache
def _library() -> Any:
    try:
        with needing("eccodes", "Reading GRIB"):
            import eccodes
    except RuntimeError as error:
        raise NotInstalled("Reading GRIB needs ecCodes's compiled library. Run: pip install eccodeslib") from error

    # It would print its errors as well as raise them. The file must outlive every call.
    eccodes.topopilot_log = open(os.devnull, "w")  # noqa: PTH123, SIM115
    eccodes.codes_context_set_logging(eccodes.topopilot_log)
    return eccodes


@contextmanager
def _fields(path: Path, offset: int = 0) -> Iterator[Iterator[Keys]]:
    """The fields from an offset on. Each lasts until the next is taken."""
    library, handles = _library(), list[Any]()

    def each() -> Iterator[Keys]:
        while (handle := library.codes_grib_new_from_file(file)) is not None:
            handles.append(handle)
            yield Keys(library, handle)
            library.codes_release(handles.pop())

    with _library_lock, path.open("rb") as file:
        file.seek(offset)
        library.codes_grib_multi_support_on()
        try:
            yield each()
        except library.PrematureEndOfFileError as error:
            raise Malformed("it is cut off inside a message") from error
        except library.CodesInternalError as error:
            raise Malformed(f"one of its messages is damaged (ecCodes says: {error})") from error
        finally:
            for handle in handles:
                library.codes_release(handle)
            library.codes_grib_multi_support_reset_file(file)
            library.codes_grib_multi_support_off()


def _message(keys: Keys, last: _Message | None) -> _Message:
    check_memory([(1, "float64")], int(keys.number("numberOfPoints") or 0))
    offset, kind = int(keys.number("offset") or 0), keys.text("typeOfLevel")
    top, bottom = (keys.number(name) or 0 for name in ("topLevel", "bottomLevel"))
    if kind == "isobaricInPa":
        kind, top, bottom = "isobaricInhPa", top / 100, bottom / 100
    name = next(
        (name for key in ("cfVarName", "shortName") if (name := keys.text(key)) not in ("", "~", "unknown")), ""
    )
    codes = (keys.number(key) for key in ("discipline", "parameterCategory", "parameterNumber", "indicatorOfParameter"))
    words, units = keys.text("name").lower().replace("-", " ").split(), keys.text("units")
    along = ("x", "y") if keys.number("uvRelativeToGrid") else ("east", "north")
    start = _moment(keys, "data")
    return _Message(
        offset,
        last.part + 1 if last and last.offset == offset else 0,
        name or "_".join(["parameter", *(f"{code:.0f}" for code in codes if code is not None)]),
        _variant(keys),
        kind,
        keys.text("stepType"),
        keys.text("md5GridSection"),
        "" if units.lower() in _NO_UNITS or "table" in units.lower() else units,
        next((to for letter, to in zip("uv", along, strict=True) if letter in words), "")
        or {"w": "down", "wz": "up"}.get(name, ""),
        int(keys.number("number") or 0),
        start,
        _moment(keys, "validity") if keys.number("validityDate") else start,
        (top, bottom),
    )


def _variant(keys: Keys) -> str:
    """What else tells one quantity from another: its species, its wavelength, or its statistic of an ensemble."""
    words = [keys.text("chemShortName").replace("unknown", "")]
    words += [form.format(number) for key, form in _VARIANTS.items() if (number := keys.number(key)) is not None]
    if (derived := keys.number("derivedForecast")) is not None:
        words.append(_OF_ENSEMBLES.get(int(derived), f"derived{derived:.0f}"))
    return "_".join(filter(None, words))


def _moment(keys: Keys, which: str) -> float:
    """In Unix time. It is 0 for a climatology, whose date has no year."""
    try:
        text = f"{keys.number(f'{which}Date') or 0:08.0f}{keys.number(f'{which}Time') or 0:04.0f}"
        return datetime.strptime(text, "%Y%m%d%H%M").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return 0.0


def _names(groups: Sequence[tuple[str, ...]]) -> list[str]:
    """Each parameter's name, with its variant, kind of level, statistic or grid's number where those tell it apart."""
    names = []
    for group in groups:
        alike, parts = [other for other in groups if other[0] == group[0]], [group[0]]
        for place in (1, 2, 3, 4):
            if len(kinds := list(dict.fromkeys(other[place] for other in alike))) > 1:
                parts.append(group[place] if place < 4 else f"grid{kinds.index(group[place]) + 1}")
            alike = [other for other in alike if other[place] == group[place]]
        names.append("_".join(filter(None, parts)))
    return names


def _axes(messages: Sequence[_Message], answer: str) -> tuple[list[Axis], list[Array]]:
    """The axes that the messages of one array span, and each message's place along each."""

    def distinct(keys: Sequence[Any]) -> tuple[Array, Array]:
        return np.unique(keys, axis=0, return_inverse=True)

    members, by_member = distinct([one.member for one in messages])
    axes, places = [Axis("number", len(members), "m", members)], [by_member]
    valid, by_valid = distinct([one.valid for one in messages])
    if len({(one.start, one.valid) for one in messages}) == len(valid):
        axes, places = (
            [*axes, Axis("time", len(valid), "t", valid if valid.any() else None, UNIX_TIME)],
            [*places, by_valid],
        )
    else:
        # Forecasts overlap. Once the user has picked a start or a lead, the other axis is at the valid times.
        starts, by_start = distinct([one.start for one in messages])
        leads, by_lead = distinct([one.valid - one.start for one in messages])
        picks = {name: pick for name, pick in parse_picks(answer).items() if isinstance(pick, int)}
        lead, start = leads.take(picks.get("step", 0), mode="clip"), starts.take(picks.get("time", 0), mode="clip")
        axes += [
            Axis("time", len(starts), "t", starts + lead, UNIX_TIME),
            Axis("step", len(leads), "t", start + leads, UNIX_TIME),
        ]
        places += [by_start, by_lead]
    levels, by_level = distinct([one.level for one in messages])
    units, down = _LEVELS.get(messages[0].level_type, ("", False))
    heights = levels[:, 0] if len(set(levels[:, 0])) == len(levels) else None
    axes.append(Axis(messages[0].level_type or "level", len(levels), "z", heights, units, down=down))
    places.append(by_level)
    # Messages that nothing here tells apart, such as probabilities of several thresholds, are left to the user.
    seen, repeats = defaultdict[tuple[int, ...], int](int), []
    for place in zip(*places, strict=True):
        repeats.append(seen[place])
        seen[place] += 1
    return [*axes, Axis("message", max(repeats) + 1)], [*places, np.array(repeats)]
