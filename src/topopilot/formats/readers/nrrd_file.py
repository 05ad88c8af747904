"""NRRD, with its data attached or in another file."""

from collections.abc import Iterator
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.reader import Malformed
from topopilot.formats.values import check_memory, check_room
from topopilot.topology.complexes import Array

_IN_SPACE = ("domain", "space", "???", "none")
_ORDERS = {
    "2d-symmetric-matrix": "xx,xy,yy",
    "2d-matrix": "xx,xy,yx,yy",
    "3d-symmetric-matrix": "xx,xy,xz,yy,yz,zz",
    "3d-matrix": "xx,xy,xz,yx,yy,yz,zx,zy,zz",
}


class NrrdReader(BlockReader):
    suffixes = (".nrrd", ".nhdr")

    @cached_property
    def _outline(self) -> tuple[dict[str, Any], int]:
        """The header's fields, and its length."""
        import nrrd

        with self.path.open("rb") as file:
            return dict(nrrd.read_header(file)), file.tell()

    def companions(self, array: str | None = None) -> list[Path]:
        fields = self._outline[0]
        return [self.path.parent / fields[key] for key in ("data file", "datafile") if key in fields]

    def blocks(self) -> Iterator[Block]:
        from nrrd.reader import _determine_datatype

        fields, length = self._outline
        sizes, dtype = [int(size) for size in fields["sizes"]], _determine_datatype(fields)
        held = self.path.stat().st_size - length
        for data in self.companions():
            if not data.is_file():
                raise Malformed(f"its data should be in one file, {data}, and there is no such file")
            held = data.stat().st_size
        if (encoding := fields["encoding"].lower()) not in ("bz2", "bzip2"):
            width = 1 if encoding in ("ascii", "text", "txt") else dtype.itemsize
            check_room(prod(sizes) * width, held, encoding in ("gz", "gzip"))
        kinds = [str(kind).lower() for kind in fields.get("kinds", ["???"] * len(sizes))]
        axes, origin, steps = _geometry(fields, sizes, kinds)
        kind = next((kind for kind, axis in zip(kinds, axes, strict=True) if axis.role == "c"), "")
        masked = "-masked" in kind
        place = kinds.index(kind) if kind else 0
        if masked:
            axes[place] = Axis("component", sizes[place] - 1, "c")
        order = _ORDERS.get(kind.replace("-masked", ""), "")
        fetch = partial(self._fetch, dtype, place, masked, order if order or "vector" in kind else None)
        layouts = ("c,x,y,z", "x,y,z,t") if len(sizes) == 4 and not any(axis.role for axis in axes) else ()
        units = fields.get("sample units", "").strip('"')
        yield Block("values", tuple(axes), dtype, fetch, units, order, layouts=layouts, origin=origin, steps=steps)

    def _fetch(self, dtype: np.dtype, place: int, masked: bool, order: str | None, index: Index) -> Array:
        import nrrd

        check_memory([(1, dtype.name)], prod(map(int, self._outline[0]["sizes"])))
        data, fields = nrrd.read(str(self.path))
        data = np.moveaxis(data, place, -1)
        if masked:
            data = np.where(data[..., :1] < 0.5, np.nan, data[..., 1:])
        if order is not None and "measurement frame" in fields:
            data = _in_world(data, np.array(fields["measurement frame"]), order)
        return np.asarray(np.moveaxis(data, -1, place)[index])


def _geometry(fields: dict[str, Any], sizes: list[int], kinds: list[str]) -> tuple[list[Axis], Array, Array]:
    directions = fields.get("space directions")
    # An axis that isn't in space has no direction, or no spacing where two others have one.
    measured = np.isfinite(fields.get("spacings", np.full(len(sizes), np.nan)))
    if directions is not None:
        measured = np.isfinite(np.array(directions, float)).all(axis=1)
    elif "kinds" in fields or measured.sum() < 2:
        measured[:] = True
    spatial = [place for place, kind in enumerate(kinds) if kind in _IN_SPACE and measured[place]]
    if len(spatial) > 3 and directions is None:
        return [Axis(f"axis{place}", size) for place, size in enumerate(sizes)], np.zeros(3), np.eye(3)
    spatial = spatial[:3]
    origin, steps = np.zeros(3), np.eye(3)
    units = [unit.strip('"') for unit in fields.get("space units", ())]
    axes = []
    for place, (size, kind) in enumerate(zip(sizes, kinds, strict=True)):
        if place not in spatial:
            role = "t" if kind == "time" else "" if kind in (*_IN_SPACE, "list") else "c"
            axes.append(Axis({"t": "time", "c": "component"}.get(role, f"axis{place}"), size, role))
            continue
        axis = spatial.index(place)
        if directions is None:
            origin[axis], steps[axis, axis] = _start_and_step(fields, place, size)
        else:
            steps[axis] = [*directions[place], 0][:3]
        unit = units[axis] if axis < len(units) else fields.get("units", [""] * len(sizes))[place].strip('"')
        axes.append(Axis("xyz"[axis], size, "xyz"[axis], units=unit))
    if len(spatial) == 2:
        steps[2] = np.cross(steps[0], steps[1])
    if "space origin" in fields:
        origin = np.array([*fields["space origin"], 0][:3], float)
    return axes, origin, steps


def _start_and_step(fields: dict[str, Any], place: int, size: int) -> tuple[float, float]:
    low, high, step = (
        fields[key][place] if key in fields else np.nan for key in ("axis mins", "axis maxs", "spacings")
    )
    centerings = fields.get("centerings") or fields.get("centers")
    in_cells = not centerings or centerings[place] != "node"
    if np.isnan(step):
        step = 1.0 if np.isnan(high - low) else (high - low) / max(size - (not in_cells), 1)
    return (0.0 if np.isnan(low) else low + in_cells * step / 2), step


def _in_world(components: Array, frame: Array, order: str) -> Array:
    """The rows of `frame` are the axes that the components were measured along."""
    if np.array_equal(frame, np.eye(len(frame))):
        return components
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
