"""Zarr stores, versions 2 and 3, as xarray, OME or plain Zarr write them."""

import base64
import json
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.blocks import Block, BlockReader
from topopilot.formats.cf import blocks_of
from topopilot.formats.grids import check_axis
from topopilot.formats.reader import Malformed
from topopilot.formats.variable import Variable

_METADATA = ("zarr.json", ".zgroup", ".zarray", ".zattrs")


class ZarrReader(BlockReader):
    suffixes = (".zarr",)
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
            if not hasattr(array, "shape") or np.dtype(array.dtype).kind not in "biuf":
                continue
            codecs = {key: part for key, part in array.metadata.to_dict().items() if key != "attributes"}
            if "pickle" in json.dumps(codecs, default=repr).lower():
                raise Malformed(f"its array {name!r} is pickled, and unpickling can run any code")
            named = array.attrs.get("_ARRAY_DIMENSIONS") or getattr(array.metadata, "dimension_names", None)
            dimensions = tuple(dimension or "" for dimension in named or [""] * array.ndim)
            if scales := _ome_scales(self._members.get(name.rpartition("/")[0]), name, array.shape):
                dimensions = tuple(scale.name.rpartition("/")[2] for scale in scales)
            own = Variable(
                name or "values", dimensions, array.shape, array.dtype, _attributes(array), array.__getitem__
            )
            variables += [*scales, own]
        return blocks_of(variables, self.answers.axes)


def _attributes(array: Any) -> Mapping[str, Any]:
    """xarray keeps the fill value as the array's own in version 2, and as encoded bytes in version 3."""
    attributes = dict(array.attrs)
    if isinstance(fill := attributes.get("_FillValue"), str) and fill.endswith("="):
        attributes["_FillValue"] = np.frombuffer(base64.b64decode(fill), "<f8")
    if "_ARRAY_DIMENSIONS" in attributes and array.metadata.fill_value is not None:
        attributes.setdefault("_FillValue", array.metadata.fill_value)
    return attributes


def _ome_scales(group: Any, name: str, shape: tuple[int, ...]) -> list[Variable]:
    """Coordinates for one level of an OME-Zarr image, as if they were stored inside it."""
    attributes = dict(group.attrs) if group is not None else {}
    for image in attributes.get("ome", attributes).get("multiscales", ()):
        for level in image["datasets"]:
            if level["path"] == name.rpartition("/")[2] and "axes" in image:
                moves = [*level.get("coordinateTransformations", ()), *image.get("coordinateTransformations", ())]
                return [_ome_scale(name, axis, place, shape[place], moves) for place, axis in enumerate(image["axes"])]
    return []


def _ome_scale(array: str, axis: Any, place: int, size: int, moves: list[Any]) -> Variable:
    label, unit = (axis, "") if isinstance(axis, str) else (axis["name"], axis.get("unit", ""))
    check_axis(label, size)
    ticks = np.arange(size, dtype=float)
    for move in moves:
        ticks = ticks * move["scale"][place] if "scale" in move else ticks + move["translation"][place]
    group, _, level = array.rpartition("/")
    name = f"{group}/{label}_{level}".lstrip("/")
    return Variable(name, (label,), (size,), ticks.dtype, {"units": unit}, ticks.__getitem__)
