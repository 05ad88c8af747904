"""TIFF. A picture's first row is its top, so y counts up from its last, unless it is placed on a map."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import IMAGE_ASKS, Block, BlockReader, Index
from topopilot.formats.grids import check_axis
from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.readers import geotiff, microscopy
from topopilot.formats.readers.channels import COLOURS, split_channels
from topopilot.formats.values import check_memory, check_room, with_gaps
from topopilot.kernels.arrays import Array

_ROLES = {"X": "x", "Y": "y", "Z": "z", "T": "t", "I": "z", "Q": "z"}
# For each of TIFF's orientations: whether rows and columns swap, whether x falls, and whether y falls.
_ORIENTATIONS = {1: "001", 2: "011", 3: "010", 4: "000", 5: "101", 6: "111", 7: "110", 8: "100"}
_MIN_IS_WHITE, _RGB, _PALETTE, _YCBCR = 0, 2, 3, 6
_PREMULTIPLIED_ALPHA, _PLAIN_ALPHA = 1, 2
_JPEG = (6, 7)


class TiffReader(BlockReader):
    """Reads TIFF images and stacks, with what GeoTIFF, ImageJ and OME add."""

    suffixes = (".tif", ".tiff")
    asks = IMAGE_ASKS
    may_be_slice = True

    def companions(self, array: str | None = None) -> list[Path]:
        """GDAL may keep the mask in a file of its own."""
        return [mask] if (mask := self.folder / f"{self.path.name}.msk").is_file() else []

    def blocks(self) -> list[Block]:
        with _tiff(self.path) as file:
            return list(self._blocks(file))

    def _blocks(self, file: Any) -> Iterator[Block]:
        for series in file.series:
            _check_whole(series, self.path.stat().st_size)
        images = _images(file)
        first = images[0]
        # Pages that were appended one at a time each count as a series.
        stacked = len(images) > 1 and all((s.shape, s.dtype) == (first.shape, first.dtype) for s in images)
        stacked &= not file.is_ome and first.axes in ("YX", "YXS")
        for number, series in enumerate(images[:1] if stacked else images):
            letters, shape, page = series.axes, series.shape, series.keyframe
            if stacked:
                letters, shape = f"I{letters}", (len(images), *shape)
            fetch = partial(self._fetch, None if stacked else number, letters, shape, series.dtype)
            name = "values" if stacked or len(images) == 1 else f"image_{number + 1}"
            whole = _placed(Block(name, _axes(letters, shape), series.dtype, fetch), file, page, number)
            for band, block in enumerate(_channels(whole, letters, file, page)):
                if file.is_imagej:
                    yield microscopy.calibrated(block, file.imagej_metadata, page)
                elif geotiff.is_raster(page):
                    yield geotiff.unpacked(block, page, band)
                else:
                    yield block if band or file.is_ome else _as_brightness(block, page)

    def _fetch(self, number: int | None, letters: str, shape: tuple[int, ...], dtype: np.dtype, index: Index) -> Array:
        check_memory([(1, dtype.name)], prod(shape))
        with _tiff(self.path) as file:
            images = _images(file)
            whole = np.stack([s.asarray() for s in images]) if number is None else images[number].asarray()
            page = images[number or 0].keyframe
            masks, fill = _planes([s for s in file.series if s not in images], page), geotiff.no_data(page)
        if whole.size != prod(shape):
            raise Malformed(CUT_OFF)
        for path in self.companions():
            with _tiff(path) as file:
                masks = masks or _planes(file.series[:1], page)
        part = np.asarray(whole[index])
        missing = part == fill
        return with_gaps(part, missing | _masked(masks, letters, shape)[index] if masks else missing)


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


def _check_whole(series: Any, file_size: int) -> None:
    if series.dataoffset is not None:  # Its pages lie end to end.
        check_room(series.dataoffset + series.nbytes, file_size)
        return
    for page in series:
        if page is None:
            raise Malformed("some of its pages are missing, or in other files")
        ends = (start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=True))
        check_room(max(ends, default=0), file_size)
    if series.keyframe.compression == 1:
        check_room(prod(series.shape) * series.keyframe.bitspersample // 8, file_size)


def _images(file: Any) -> list[Any]:
    """The series that aren't another's mask."""
    return [series for series in file.series if not series.keyframe.is_mask] or list(file.series)


def _planes(masks: list[Any], page: Any) -> list[Array]:
    """Those of the page's size, which leaves out the masks of its overviews."""
    sides = page.imagelength, page.imagewidth
    fitting = (series for series in masks if (series.keyframe.imagelength, series.keyframe.imagewidth) == sides)
    return [plane for series in fitting for plane in _with_rows_last(series).reshape(-1, *sides)]


def _with_rows_last(series: Any) -> Array:
    return np.moveaxis(np.asarray(series.asarray()), [series.axes.index(letter) for letter in "YX"], [-2, -1])


def _masked(masks: list[Array], letters: str, shape: tuple[int, ...]) -> Array:
    """There may be one mask for all, one for each page, or one for each band."""
    for shared in (set(letters) - set("YX"), {"S"}, set()):
        sizes = [1 if letter in shared else size for letter, size in zip(letters, shape, strict=True)]
        if prod(sizes) == len(masks) * masks[0].size:
            planes = np.stack(masks, axis=-1 if letters[-1] == "S" and sizes[-1] > 1 else 0)
            return np.broadcast_to(planes.reshape(sizes) == 0, shape)
    raise Malformed(f"it has {len(masks)} masks, which is neither one for all its pages nor one for each")


def _channels(block: Block, letters: str, file: Any, page: Any) -> Iterator[Block]:
    """An array for each channel."""
    place = max(letters.find("C"), letters.find("S"))
    if place < 0:
        return iter([block])
    count, prefix = block.axes[place].size, "" if block.name == "values" else f"{block.name}_"
    # Only JPEG's decoder turns YCbCr into colours.
    coloured = page.photometric == _RGB or (page.photometric == _YCBCR and page.compression in _JPEG)
    names = (*COLOURS, "alpha")[:count] if coloured and count <= 4 else [f"channel_{n + 1}" for n in range(count)]
    extras = dict(enumerate(page.extrasamples, count - len(page.extrasamples))) if letters[place] == "S" else {}
    alpha = next((at for at, kind in extras.items() if kind in (_PREMULTIPLIED_ALPHA, _PLAIN_ALPHA)), None)
    # tifffile calls the last of any four planes alpha, though the array be one of measurements.
    if alpha is None or (file.is_shaped and coloured and block.dtype.kind != "u"):
        return split_channels(block, place, [prefix + name for name in names])
    opaque = (1 if block.dtype.kind == "f" else 2**page.bitspersample - 1) if extras[alpha] != _PLAIN_ALPHA else None
    return split_channels(block, place, [prefix + name for name in names[: 1 if count == 2 else None]], alpha, opaque)


def _as_brightness(block: Block, page: Any) -> Block:
    """A plain picture has the same values however its greys are stored. A palette of colours only labels them."""
    # tifffile marks every array of booleans as min-is-white, and means nothing by it.
    is_boolean_array = block.dtype.kind == "b" and page.software.startswith("tifffile")
    if page.photometric == _MIN_IS_WHITE and block.dtype.kind in "bu" and not is_boolean_array:
        white = np.min_scalar_type(full := 2**page.bitspersample - 1).type(full)
        return replace(block, fetch=lambda index: white - block.fetch(index), note="stored with 0 as white")
    if page.photometric != _PALETTE or page.colormap is None or np.ptp(page.colormap, axis=0).any():
        return block
    greys = page.colormap[0] >> (8 if page.colormap.max() > 255 else 0)
    if (np.diff(np.trim_zeros(greys, "b").astype(int)) >= 0).all():
        return block

    def fetch(index: Index) -> Array:
        stored = block.fetch(index)
        return with_gaps(greys[np.nan_to_num(stored).astype(int)], np.isnan(stored))

    return replace(block, fetch=fetch, note="its palette's greys")


def _axes(letters: str, shape: tuple[int, ...]) -> tuple[Axis, ...]:
    axes = []
    for place, (letter, size) in enumerate(zip(letters, shape, strict=True)):
        check_axis(letter, size)
        role = "" if letter in "IQ" and sum(map(letters.count, "IQZ")) > 1 else _ROLES.get(letter, "")
        axes.append(Axis(role or f"axis{place}", size, role))
    return tuple(axes)


def _placed(block: Block, file: Any, page: Any, number: int) -> Block:
    """By a map, or by a microscope's scale. A plain TIFF's resolution is that of a print, and is ignored."""
    if on_the_map := geotiff.placed(block, page):
        return on_the_map
    swap, x_falls, y_falls = (flag == "1" for flag in _ORIENTATIONS[int(page.tags.valueof("Orientation") or 1)])
    frames = next((axis.size for axis in block.axes if axis.role == "t"), 1)
    scales, times = microscopy.sampling(file, page, number, frames)
    axes = []
    for axis in block.axes:
        scale = scales.get(axis.role, microscopy.PixelCalibration())
        role = {"x": "y", "y": "x"}.get(axis.role, axis.role) if swap else axis.role
        falls = (role == "x" and x_falls) or (role == "y" and y_falls)
        if role == "t" and times:
            axis = replace(axis, ticks=times.values, units=times.units)
        elif falls or axis.role in scales:
            axis = replace(axis, ticks=scale.ticks(axis.size, falls), units=scale.units)
        axes.append(replace(axis, name=role or axis.name, role=role))
    return replace(block, axes=tuple(axes), rows_turned=y_falls, time=times if frames == 1 else None)
