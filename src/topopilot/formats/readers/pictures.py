"""TIFF and PNG. A picture's first row is its top, so y counts up from its last."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import copysign, isclose, prod
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.grids import check_axis
from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.values import check_memory, check_room, field_dtype
from topopilot.topology.complexes import Array

COLOURS = ("red", "green", "blue")
_TIFF_ROLES = {"X": "x", "Y": "y", "Z": "z", "T": "t", "I": "z", "Q": "z"}
# For each of TIFF's orientations: whether rows and columns swap, whether x falls, and whether y falls.
_ORIENTATIONS = {1: "001", 2: "011", 3: "010", 4: "000", 5: "101", 6: "111", 7: "110", 8: "100"}


class PngReader(BlockReader):
    suffixes = (".png",)

    def blocks(self) -> Iterator[Block]:
        from PIL import PngImagePlugin

        with PngImagePlugin.PngImageFile(self.path) as image:
            (width, height), mode = image.size, image.mode
        check_room(width * height // 8, self.path.stat().st_size, compressed=True)
        check_memory([(4, "uint16")], width * height)
        axes = (Axis("y", height, "y", np.arange(height)[::-1]), Axis("x", width, "x"))
        names: Sequence[str] = ["grey"]
        dtype = np.dtype(np.uint16 if mode.startswith("I") else np.uint8)
        # Only its values tell whether a picture that is stored in colour has any.
        if mode.startswith(("RGB", "P")):
            pixels = self._pixels()
            is_coloured = pixels.shape[2] > 2 and np.ptp(pixels[..., :3], axis=2).any()
            names, dtype = COLOURS if is_coloured else names, pixels.dtype
        for channel, name in enumerate(names):
            yield Block(name, axes, dtype, partial(self._fetch, channel))

    def _pixels(self) -> Array:
        # Pillow would cut 16-bit colours to 8.
        from imagecodecs import png_decode

        return np.atleast_3d(png_decode(self.path.read_bytes()))

    def _fetch(self, channel: int, index: Index) -> Array:
        pixels = self._pixels()
        values = pixels[..., channel]
        if pixels.shape[2] in (2, 4):
            values = np.where(pixels[..., -1] == 0, np.float32(np.nan), values)
        return values[index]


class TiffReader(BlockReader):
    suffixes = (".tif", ".tiff")

    def blocks(self) -> list[Block]:
        with _tiff(self.path) as file:
            return list(self._blocks(file))

    def _blocks(self, file: Any) -> Iterator[Block]:
        first = file.series[0]
        # Pages that were appended one at a time each count as a series.
        stacked = len(file.series) > 1 and all((s.shape, s.dtype) == (first.shape, first.dtype) for s in file.series)
        stacked &= not file.is_ome and first.axes in ("YX", "YXS")
        for number, series in enumerate(file.series):
            for page in series:
                if page is None:
                    raise Malformed("some of its pages are missing, or in other files")
                ends = (start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=True))
                check_room(max(ends, default=0), self.path.stat().st_size)
            if series.keyframe.compression == 1:
                check_room(prod(series.shape) * series.keyframe.bitspersample // 8, self.path.stat().st_size)
            if stacked and number:
                continue
            letters, shape = series.axes, series.shape
            if stacked:
                letters, shape = f"I{letters}", (len(file.series), *shape)
            fill = _no_data(series.keyframe)
            fetch = partial(self._fetch, None if stacked else number, prod(shape), series.dtype, fill)
            name = "values" if stacked or len(file.series) == 1 else f"image_{number + 1}"
            whole = Block(name, _tiff_axes(file, series, number, letters, shape), series.dtype, fetch)
            for band, block in enumerate(_channels(whole, letters, series.keyframe.photometric in (2, 6))):
                yield _unpacked(block, series.keyframe, band)

    def _fetch(self, number: int | None, size: int, dtype: np.dtype, fill: float, index: Index) -> Array:
        check_memory([(1, dtype.name)], size)
        with _tiff(self.path) as file:
            whole = np.stack([s.asarray() for s in file.series]) if number is None else file.series[number].asarray()
        if whole.size != size:
            raise Malformed(CUT_OFF)
        part = whole[index]
        return np.asarray(part if np.isnan(fill) else np.where(part == fill, field_dtype(dtype).type(np.nan), part))


class _Complaints(logging.Handler):
    """tifffile logs a broken chain of pages, and goes on with those that it has."""

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR and "TiffTag" not in record.getMessage():
            self.errors.append(record.getMessage())


@contextmanager
def _tiff(path: Path) -> Iterator[Any]:
    import tifffile

    complaints, logger = _Complaints(), logging.getLogger("tifffile")
    logger.addHandler(complaints)
    try:
        with tifffile.TiffFile(path, _multifile=False) as file:
            yield file
    finally:
        logger.removeHandler(complaints)
    if complaints.errors:
        raise Malformed(f"it is cut off or damaged ({complaints.errors[0].rpartition('> ')[2]})")


def _no_data(page: Any) -> float:
    """The largest float32 is often written with too few digits."""
    fill, largest = float(page.tags.valueof("GDAL_NODATA", "nan")), float(np.finfo(np.float32).max)
    return copysign(largest, fill) if page.dtype == np.float32 and isclose(abs(fill), largest, rel_tol=2e-6) else fill


def _unpacked(block: Block, page: Any, band: int) -> Block:
    """By the scale and the offset that GDAL keeps for each band."""
    items = ElementTree.fromstring(page.tags.valueof("GDAL_METADATA", "<none/>"))
    scale, offset = (
        float(items.findtext(f"Item[@sample='{band}'][@role='{role}']", default))
        for role, default in (("scale", "1"), ("offset", "0"))
    )
    if (scale, offset) == (1, 0):
        return block
    return replace(block, fetch=lambda index: block.fetch(index).astype(np.float64) * scale + offset)


def _channels(block: Block, letters: str, coloured: bool) -> Iterator[Block]:
    """An array for each channel."""
    place = max(letters.find("C"), letters.find("S"))
    if place < 0:
        yield block
        return

    def fetch(channel: int) -> Callable[[Index], Array]:
        return lambda index: block.fetch((*index[:place], channel, *index[place:]))

    count, prefix = block.axes[place].size, "" if block.name == "values" else f"{block.name}_"
    names = (*COLOURS, "alpha")[:count] if coloured and count <= 4 else [f"channel_{n + 1}" for n in range(count)]
    for channel, name in enumerate(names):
        yield replace(
            block, name=prefix + name, axes=block.axes[:place] + block.axes[place + 1 :], fetch=fetch(channel)
        )


def _tiff_axes(file: Any, series: Any, number: int, letters: str, shape: tuple[int, ...]) -> tuple[Axis, ...]:
    page = series.keyframe
    swap, x_falls, y_falls = (flag == "1" for flag in _ORIENTATIONS[int(page.tags.valueof("Orientation") or 1)])
    spacing = _spacing(file, page, number)
    axes = []
    for place, (letter, size) in enumerate(zip(letters, shape, strict=True)):
        check_axis(letter, size)
        role = _TIFF_ROLES.get(letter, "")
        if letter in "IQ" and sum(map(letters.count, "IQZ")) > 1:
            role = ""
        step, unit = spacing.get(role, (1.0, ""))
        role = {"x": "y", "y": "x"}.get(role, role) if swap else role
        ticks = np.arange(size) * step
        falls = (role == "x" and x_falls) or (role == "y" and y_falls)
        axes.append(Axis(role or f"axis{place}", size, role, ticks[::-1] if falls else ticks, unit))
    return tuple(_on_the_map(axis, page.geotiff_tags) for axis in axes) if page.is_geotiff else tuple(axes)


def _spacing(file: Any, page: Any, number: int) -> dict[str, tuple[float, str]]:
    """Only from OME and ImageJ. A plain TIFF's resolution is that of a print."""
    if file.is_ome:
        pixels = ElementTree.fromstring(file.ome_metadata).findall(".//{*}Pixels")[number].attrib
        sizes = {axis: f"PhysicalSize{axis.upper()}" for axis in "xyz"}
        return {a: (float(pixels[key]), pixels.get(f"{key}Unit", "µm")) for a, key in sizes.items() if key in pixels}
    said = file.imagej_metadata or {}
    if not said.keys() & {"unit", "spacing"}:
        return {}
    units = {axis: str(said.get(f"{axis}unit", said.get("unit", ""))).replace("\\u00B5", "µ") for axis in "xyz"}
    across, down = (page.tags.valueof(f"{axis}Resolution", (1, 1)) for axis in "XY")
    steps = {"x": across[1] / across[0], "y": down[1] / down[0], "z": float(said.get("spacing", 1))}
    return {axis: (step, units[axis]) for axis, step in steps.items()}


def _on_the_map(axis: Axis, keys: dict[str, Any]) -> Axis:
    """GeoTIFF's coordinates of the pixels' centres."""
    if axis.role not in ("x", "y"):
        return axis
    place = "xy".index(axis.role)
    if "ModelTransformation" in keys:
        matrix = np.reshape(keys["ModelTransformation"], (4, 4))
        if matrix[0, 1] or matrix[1, 0]:
            raise Malformed("it is a rotated GeoTIFF. Warp it to north-up first")
        start, step = matrix[place, 3], matrix[place, place]
    elif "ModelPixelScale" in keys and "ModelTiepoint" in keys:
        tie, step = np.ravel(keys["ModelTiepoint"]), keys["ModelPixelScale"][place] * (1, -1)[place]
        start = tie[3 + place] - tie[place] * step
    else:
        return axis
    ticks = start + (np.arange(axis.size) + (0 if keys.get("GTRasterTypeGeoKey") == 2 else 0.5)) * step
    if keys.get("GTModelTypeGeoKey") == 2:
        return Axis(("longitude", "latitude")[place], axis.size, axis.role, ticks, "degrees", degrees=True)
    return replace(axis, ticks=ticks)
