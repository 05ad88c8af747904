"""NRRD, with its data attached or in other files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import takewhile
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.axes import LONG_AXIS, Axis, assign_roles
from topopilot.formats.blocks import IMAGE_ASKS, Block, BlockReader, Index
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.channels import COLOURS, split_channels
from topopilot.formats.readers.detached import data_files, share_of_each
from topopilot.formats.readers.sampling import even_times, in_one_unit
from topopilot.formats.values import check_memory, check_room
from topopilot.kernels.arrays import Array

_LIST = re.compile(rb"data ?file: *LIST")
_IN_SPACE = ("domain", "space", "???", "none")
_UNSPECIFIC = (*_IN_SPACE, "list")
_VECTORS = ("vector", "normal", "gradient", "point")
_CHANNELS = {
    **dict.fromkeys(("rgb-color", "rgba-color"), (*COLOURS, "alpha")),
    **dict.fromkeys(("3-color", "4-color"), ("channel_1", "channel_2", "channel_3", "channel_4")),
    "hsv-color": ("hue", "saturation", "value"),
    "xyz-color": ("cie_x", "cie_y", "cie_z"),
}
_ORDERS = {
    "2d-symmetric-matrix": "xx,xy,yy",
    "2d-matrix": "xx,xy,yx,yy",
    "3d-symmetric-matrix": "xx,xy,xz,yy,yz,zz",
    "3d-matrix": "xx,xy,xz,yx,yy,yz,zx,zy,zz",
}


class NrrdReader(BlockReader):
    """Reads a .nrrd file, or a .nhdr header and the data that it names."""

    suffixes = (".nrrd", ".nhdr")
    asks = IMAGE_ASKS

    @cached_property
    def _outline(self) -> tuple[dict[str, Any], int, list[str]]:
        """The header's fields, its length, and the names that it lists at its end."""
        import nrrd

        with self.path.open("rb") as file:
            lines = list(takewhile(bytes.strip, iter(file.readline, b"")))
            length = file.tell()
        end = next((place + 1 for place, line in enumerate(lines) if _LIST.match(line)), len(lines))
        return dict(nrrd.read_header(lines[:end])), length, [line.decode() for line in lines[end:]]

    def companions(self, array: str | None = None) -> list[Path]:
        fields, _, listed = self._outline
        return (
            data_files(self.folder, entry, listed) if (entry := fields.get("data file", fields.get("datafile"))) else []
        )

    def blocks(self) -> Iterator[Block]:
        from nrrd.reader import _determine_datatype

        fields, length, _ = self._outline
        sizes, dtype = [int(size) for size in fields["sizes"]], _determine_datatype(fields)
        files = self.companions() or [self.path]
        share, encoding = share_of_each(files, prod(sizes)), fields["encoding"].lower()
        for file in files if encoding not in ("bz2", "bzip2") else ():
            width = 1 if encoding in ("ascii", "text", "txt") else dtype.itemsize
            check_room(share * width, file.stat().st_size - length * (file == self.path), encoding in ("gz", "gzip"))
        kinds = [str(kind).lower() for kind in fields.get("kinds", ["???"] * len(sizes))]
        axes, origin, steps = _geometry(fields, sizes, kinds)
        layouts = _layouts(fields, axes)
        if layouts:
            axes = [replace(axis, role="") for axis in axes]
        roles = assign_roles("values", axes, self.answers.axes, layouts)[0]
        place = next((at for at, axis in enumerate(axes) if "c" in (axis.role, roles[at])), 0)
        kind = kinds[place]
        if masked := "-masked" in kind:
            axes[place] = Axis("component", sizes[place] - 1, "c")
        order = _ORDERS.get(kind.replace("-masked", ""), "")
        is_vector = kind.endswith(_VECTORS) or (roles[place] == "c" and sizes[place] <= 3 and kind in _UNSPECIFIC)
        fetch = partial(self._fetch, dtype, place, masked, order if order or is_vector else None)
        units = fields.get("sample units", "").strip('"')
        block = Block("values", tuple(axes), dtype, fetch, units, order, layouts=layouts, origin=origin, steps=steps)
        block = replace(block, anatomy=_anatomy(fields.get("space", "")))
        if names := _CHANNELS.get(kind):
            yield from split_channels(block, place, names[: sizes[place]], 3 if kind == "rgba-color" else None)
        else:
            yield block

    def _data(self) -> Array:
        """Each file is read as a list of values, since pynrrd knows only of one."""
        import nrrd

        (fields, length, _), files, parts = self._outline, self.companions() or [self.path], []
        own = {key: value for key, value in fields.items() if key not in ("data file", "datafile")}
        own |= {"dimension": 1, "sizes": np.array([prod(map(int, fields["sizes"])) // len(files)])}
        for path in files:
            with path.open("rb") as file:
                file.seek(length if path == self.path else 0)
                parts.append(nrrd.read_data(own, file))
        return np.reshape(np.concatenate(parts) if parts[1:] else parts[0], fields["sizes"], order="F")

    def _fetch(self, dtype: np.dtype, place: int, masked: bool, order: str | None, index: Index) -> Array:
        fields = self._outline[0]
        check_memory([(1, dtype.name)], prod(map(int, fields["sizes"])))
        data = np.moveaxis(self._data(), place, -1)
        if masked:
            data = np.where(data[..., :1] < 0.5, np.nan, data[..., 1:])
        if order is not None and "measurement frame" in fields:
            data = _in_world(data, np.array(fields["measurement frame"]), order)
        return np.asarray(np.moveaxis(data, -1, place)[index])


def _anatomy(space: str) -> str:
    """From a space such as "left-posterior-superior" or "LPST"."""
    letters = ("".join(word[:1] for word in space.split("-")) if "-" in space else space).upper()[:3]
    return letters if letters in ("RAS", "LAS", "LPS") else ""


def _layouts(fields: dict[str, Any], axes: list[Axis]) -> tuple[str, ...]:
    """The readings of an array whose header doesn't say what its axes are."""
    if len(axes) == 4 and not any(axis.role for axis in axes):
        return "c,x,y,z", "x,y,z,t"
    if [axis.role for axis in axes] != ["x", "y", "z"] or fields.keys() & {"space directions", "spacings"}:
        return ()
    if {*fields.get("kinds", ())} - {"???", "none"}:
        return ()
    # A colour picture looks like a volume of three or four slices.
    short = [axis.size <= 4 and axis.size > 1 for axis in axes]
    if sum(axis.size >= LONG_AXIS for axis in axes) < 2 or not (short[0] or short[2]):
        return ()
    return "c,x,y" if short[0] else "x,y,c", "x,y,z"


def _geometry(fields: dict[str, Any], sizes: list[int], kinds: list[str]) -> tuple[list[Axis], Array, Array]:
    directions = fields.get("space directions")
    # An axis that isn't in space has no direction, or no spacing where two others have one.
    measured = np.isfinite(fields.get("spacings", np.full(len(sizes), np.nan)))
    if directions is not None:
        measured = np.isfinite(np.array(directions, float)).all(axis=1)
    elif "kinds" in fields or measured.sum() < 2:
        measured[:] = True
    times = {place: time for place, kind in enumerate(kinds) if (time := _time_axis(fields, place, kind))}
    spatial = [place for place, kind in enumerate(kinds) if kind in _IN_SPACE and measured[place]]
    spatial = [place for place in spatial if place not in times]
    if len(spatial) > 3 and directions is None:
        return [Axis(f"axis{place}", size) for place, size in enumerate(sizes)], np.zeros(3), np.eye(3)
    spatial = spatial[:3]
    origin, steps = np.zeros(3), np.eye(3)
    if "space origin" in fields:
        origin = np.array([*fields["space origin"], 0][:3], float)
    units = {
        role: _text(fields, "space units", axis) or _text(fields, "units", place)
        for axis, (role, place) in enumerate(zip("xyz", spatial, strict=False))
    }
    converted = in_one_unit(units)
    axes = []
    for place, (size, kind) in enumerate(zip(sizes, kinds, strict=True)):
        if place not in spatial:
            other = Axis(f"axis{place}", size) if kind in _UNSPECIFIC else Axis("component", size, "c")
            axes.append(times.get(place, other))
            continue
        axis = spatial.index(place)
        if directions is None:
            start, steps[axis, axis] = _start_and_step(fields, place, size)
            origin[axis] = origin[axis] if "space origin" in fields else start
        else:
            steps[axis] = [*directions[place], 0][:3]
        axes.append(Axis("xyz"[axis], size, "xyz"[axis], units=converted["xyz"[axis]][1]))
    scales = np.array([converted.get(role, (1.0,))[0] for role in "xyz"])
    origin, steps = origin * scales, steps * scales
    if len(spatial) == 2:
        steps[2] = np.cross(steps[0], steps[1])
    return axes, origin, steps


def _text(fields: dict[str, Any], key: str, place: int) -> str:
    entries = fields.get(key, ())
    return str(entries[place]).strip('"') if place < len(entries) else ""


def _time_axis(fields: dict[str, Any], place: int, kind: str) -> Axis | None:
    """It is known by its kind, its label, or its direction in a space whose fourth coordinate is time."""
    size, units = int(fields["sizes"][place]), _text(fields, "units", place)
    direction = np.array(fields["space directions"][place] if "space directions" in fields else (), float)
    is_fourth = direction.size == 4 and not direction[:3].any()
    is_named = kind in _UNSPECIFIC and _text(fields, "labels", place).lower() in ("t", "time")
    if kind != "time" and not is_named and not (is_fourth and fields.get("space", "").lower().endswith(("t", "time"))):
        return None
    if is_fourth:
        start, step = fields.get("space origin", np.zeros(4))[3], direction[3]
        units = _text(fields, "space units", 3)
    else:
        start, step = _start_and_step(fields, place, size, usual="node")
    return Axis("time", size, "t", even_times(start, step, size, units), units)


def _start_and_step(fields: dict[str, Any], place: int, size: int, usual: str = "cell") -> tuple[float, float]:
    low, high, step = (
        fields[key][place] if key in fields else np.nan for key in ("axis mins", "axis maxs", "spacings")
    )
    centering = _text(fields, "centerings", place) or _text(fields, "centers", place)
    in_cells = (centering if centering in ("cell", "node") else usual) == "cell"
    if np.isnan(step):
        step = 1.0 if np.isnan(high - low) else (high - low) / max(size - (not in_cells), 1)
    return (0.0 if np.isnan(low) else low + in_cells * step / 2), step


def _in_world(components: Array, frame: Array, order: str) -> Array:
    """The rows of `frame` are the axes that the components were measured along."""
    if np.array_equal(frame, np.eye(len(frame))):
        return components
    count = (3 if "z" in order else 2) if order else components.shape[-1]
    if count > len(frame) or frame[:count, count:].any():
        raise Malformed(f"its measurement frame doesn't fit values with {count} axes of their own")
    frame = frame[:count, :count]
    if not order:
        return np.asarray(components @ frame)
    entries = [("xyz".index(row), "xyz".index(column)) for row, column in map(tuple, order.split(","))]
    matrix = np.zeros((*components.shape[:-1], *frame.shape))
    for place, (row, column) in enumerate(entries):
        matrix[..., row, column] = components[..., place]
        if (column, row) not in entries:
            matrix[..., column, row] = components[..., place]
    turned = frame.T @ matrix @ frame
    return np.stack([turned[..., row, column] for row, column in entries], axis=-1)
