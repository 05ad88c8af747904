"""Zarr stores, versions 2 and 3, as xarray, OME or plain Zarr write them."""

import base64
import json
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.grids import check_axis
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.sampling import in_one_unit
from topopilot.formats.values import is_mark
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

_METADATA = ("zarr.json", ".zgroup", ".zarray", ".zattrs")
_OME_AXES = "tczyx"


class ZarrReader(BlockReader):
    """Reads a Zarr store, which is known by its metadata if it lacks the suffix."""

    suffixes = (".zarr",)
    asks = ("axes", "triangulate")
    reads_parts = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any((path / name).is_file() for name in _METADATA)

    @cached_property
    def _members(self) -> dict[str, Any]:
        """The groups and arrays by their paths. Consolidated metadata may be out of date, so it isn't used."""
        import zarr

        if not self.recognises(self.path):
            raise Malformed("it is not a folder with Zarr's metadata")
        with warnings.catch_warnings(action="ignore"):
            root = zarr.open(self.path, mode="r")
            if isinstance(root, zarr.Array):
                return {"": root}
            root = zarr.open_group(self.path, mode="r", use_consolidated=False)
            return {"": root, **dict(sorted(root.members(max_depth=None)))}

    def companions(self, array: str | None = None) -> list[Path]:
        files = [self.path / name / part for name in self._members for part in ("", *_METADATA)]
        for name, member in self._members.items():
            is_data = len(getattr(member, "shape", ())) > 1 and (name or "values") in self._placed
            if hasattr(member, "shape") and (not is_data or (name or "values") == array):
                files += (self.path / name).rglob("*")
        return files

    def blocks(self) -> Iterator[Block]:
        variables = []
        for name, array in self._members.items():
            # Dates and texts are no data, but may be times.
            if not hasattr(array, "shape") or (kind := np.dtype(array.dtype).kind) not in "biufMmSUT":
                continue
            codecs = {key: part for key, part in array.metadata.to_dict().items() if key != "attributes"}
            if "pickle" in json.dumps(codecs, default=repr).lower():
                raise Malformed(f"its array {name!r} is pickled, and unpickling can run any code")
            named = array.attrs.get("_ARRAY_DIMENSIONS") or getattr(array.metadata, "dimension_names", None)
            dimensions = tuple(dimension or "" for dimension in named or [""] * array.ndim)
            if scales := _ome_scales(self._members, name, array.shape):
                dimensions = tuple(scale.name.rpartition("/")[2] for scale in scales)
            as_stored = scales or kind not in "biuf"
            attributes = dict(array.attrs) if as_stored else _attributes(array, (self.path / ".zmetadata").is_file())
            dtype, fetch = (np.dtype(str), partial(_texts, array)) if kind == "T" else (array.dtype, array.__getitem__)
            variables += [*scales, Variable(name or "values", dimensions, array.shape, dtype, attributes, fetch)]
        return blocks_of(variables, self.answers, dict(self._members[""].attrs))


def _texts(array: Any, index: Index) -> Array:
    """Those of any length, with the fixed width that other formats give."""
    return np.array(np.asarray(array[index]).tolist(), str)


def _attributes(array: Any, consolidated: bool) -> Mapping[str, Any]:
    """xarray keeps the mark for what is missing as the fill value in version 2, and as encoded bytes in version 3.

    To Zarr itself the fill value is only what unwritten chunks hold, and is 0 by default. So 0 is a mark only in what
    xarray wrote, which it consolidates, or among packed values.
    """
    attributes, fill = dict(array.attrs), array.metadata.fill_value
    if isinstance(mark := attributes.get("_FillValue"), str) and mark.endswith("="):
        attributes["_FillValue"] = np.frombuffer(base64.b64decode(mark), "<f8")
    if fill is not None and array.ndim > 1:
        zero_is_meant = consolidated or "scale_factor" in attributes
        if is_mark(fill) or ("_ARRAY_DIMENSIONS" in attributes and (fill != 0 or zero_is_meant)):
            attributes.setdefault("_FillValue", fill)
    return attributes


def _ome_scales(members: Mapping[str, Any], name: str, shape: tuple[int, ...]) -> list[Variable]:
    """Coordinates for one level of an OME-Zarr image, as if they were stored beside it."""
    for group in (parent for parent in members if name.startswith(f"{parent}/") or not parent):
        attributes = dict(members[group].attrs)
        for image in attributes.get("ome", attributes).get("multiscales", ()):
            for level in image["datasets"]:
                if f"{group}/{level['path']}".lstrip("/") == name:
                    moves = [*level.get("coordinateTransformations", ()), *image.get("coordinateTransformations", ())]
                    return _ome_coordinates(name, image.get("axes", _OME_AXES[-len(shape) :]), shape, moves)
    return []


def _ome_coordinates(array: str, listed: Any, shape: tuple[int, ...], moves: list[Any]) -> list[Variable]:
    axes = [{"name": axis} if isinstance(axis, str) else axis for axis in listed]
    converted = in_one_unit({axis["name"]: axis.get("unit") or "" for axis in axes if axis["name"] in "xyz"})
    group, _, level = array.rpartition("/")
    found = []
    for place, (axis, size) in enumerate(zip(axes, shape, strict=True)):
        label = axis["name"]
        check_axis(label, size)
        ticks = np.arange(size, dtype=float)
        for move in moves:
            if "scale" in move or "translation" in move:
                ticks = ticks * move["scale"][place] if "scale" in move else ticks + move["translation"][place]
        scale, units = converted.get(label, (1.0, axis.get("unit") or ""))
        is_time = axis.get("type") == "time" or label == "t"
        if is_time and (not units or size == 1) and np.array_equal(ticks, np.arange(size)):
            ticks = np.full(size, np.nan)  # The scale of 1 that the format demands says nothing.
        attributes, ticks = {"units": units, "axis": "t" if is_time else ""}, ticks * scale
        name = f"{group}/{label}_{level}".lstrip("/")
        found.append(Variable(name, (label,), (size,), ticks.dtype, attributes, ticks.__getitem__))
    return found
