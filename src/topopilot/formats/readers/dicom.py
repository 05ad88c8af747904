"""DICOM, through pydicom. The files of a folder are sorted into series, and their slices by where they lie."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from importlib import import_module
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.errors import BadParameter, needing
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import IMAGE_ASKS, Block, BlockReader, Index
from topopilot.formats.gunzip import PlainCopy
from topopilot.formats.opening import naming
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.channels import COLOURS, split_channels
from topopilot.formats.signatures import DICOM
from topopilot.formats.values import check_memory, check_room, is_gzipped
from topopilot.kernels.arrays import Array

# In millimetres: positions are written as text, often with two decimals.
_SAME_PLACE = 0.02
_MOST_FRAMES = 10**5
_UNITS = {"HU": "HU", "BQML": "Bq/mL", "GY": "Gy", "CNTS": "counts", "MGML": "mg/mL"}
# Pillow decodes JPEG and JPEG 2000 for pydicom. For these transfer syntaxes it has no decoder, and imagecodecs has.
_CODECS = {
    "57": "jpeg",
    "70": "jpeg",
    "51": "jpeg",
    "80": "jpegls",
    "81": "jpegls",
    "201": "jpeg2k",
    "202": "jpeg2k",
    "203": "jpeg2k",
}


@dataclass(frozen=True, eq=False)
class _Frame:
    """One picture of a file. `axes` are the directions along a row and down a column, and `pitch` the steps."""

    file: Path
    number: int
    series: tuple[Any, ...]
    label: str
    shape: tuple[int, ...]
    position: Array | None
    axes: Array
    pitch: tuple[float, float] | None
    scale: tuple[float, float]
    units: str
    seconds: float | None
    contrast: tuple[Any, ...]
    rank: tuple[float, ...]
    tile: tuple[slice, ...] = ()
    """Its part of a mosaic."""


class DicomReader(BlockReader):
    """Reads a DICOM file, the series in a folder of them, or those that a DICOMDIR lists. Lengths are in LPS."""

    suffixes = tuple(suffix + ending for suffix in DICOM.suffixes.split() for ending in ("", ".gz"))
    asks = IMAGE_ASKS
    gathers = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return DICOM.fits(path)

    @cached_property
    def _images(self) -> Sequence[Path]:
        if others := [file for file in self.files if file.name.upper() != "DICOMDIR"]:
            return others
        records = (one.get("ReferencedFileID") for one in _opened(self.path).DirectoryRecordSequence)
        listed = (self.folder.joinpath(*np.atleast_1d(parts)) for parts in records if parts)
        # Philips lists only an index of its own in each study's folder.
        found = (
            sorted(filter(DICOM.fits, one.parent.rglob("*"))) if one.name == "DIRFILE" else [one] for one in listed
        )
        return list(chain.from_iterable(found))

    def companions(self, array: str | None = None) -> Sequence[Path]:
        return [file for file in dict.fromkeys([*self.files, *self._images]) if file != self.path]

    def blocks(self) -> Iterator[Block]:
        series = defaultdict(list)
        for file in self._images:
            with naming(file), warnings.catch_warnings(action="ignore"):
                for frame in _frames(file):
                    series[frame.series].append(frame)
        if not series:
            raise Malformed(_without_image(self.path))
        names = Counter[str]()
        for frames in series.values():
            names[label := frames[0].label if len(series) > 1 else "values"] += 1
            name = label + f"_{names[label]}" * (names[label] > 1)
            try:
                block = _block(name, frames)
            except Malformed as error:
                if len(series) == 1:
                    raise
                # The other series can still be used.
                block = replace(
                    _block(name, frames[:1]), doubt=BadParameter("array", f"{name} can't be read: {error}.")
                )
            if len(frames[0].shape) == 2:
                yield block
            else:
                prefix = f"{block.name}_" * (len(series) > 1)
                yield from split_channels(block, len(block.axes) - 1, [prefix + colour for colour in COLOURS])


def _opened(file: Path) -> Any:
    """Large values, such as the pixels, are read when they are wanted."""
    with needing("pydicom", "Reading DICOM"):
        import pydicom

    if is_gzipped(file):
        copy = PlainCopy(file)
        return pydicom.dcmread(BytesIO(copy.path.read_bytes()), force=True)
    return pydicom.dcmread(file, defer_size=4096, force=True)


def _without_image(file: Path) -> str:
    kind = getattr(_opened(file).get("SOPClassUID"), "name", "")
    if " Storage" not in kind or "Image" in kind:
        return "it holds no image, or is cut off before it"
    return f"it holds no image, but DICOM's {kind.partition(' Storage')[0]}"


def _frames(file: Path) -> Iterator[_Frame]:
    data = _opened(file)
    if "SOPClassUID" not in data and "Rows" not in data and not DICOM.fits(file):
        raise Malformed("it doesn't begin as a DICOM file does")
    if not (
        pixels := next((name for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData") if name in data), "")
    ):
        if "Image Storage" in getattr(data.file_meta.get("MediaStorageSOPClassUID"), "name", ""):
            raise Malformed("it is cut off before its pixels")
        return
    if "Rows" not in data or "Columns" not in data:
        raise Malformed("it doesn't say how many rows and columns its pixels have")
    count, samples = int(data.get("NumberOfFrames") or 1), int(data.get("SamplesPerPixel") or 1)
    shape = (int(data.Rows), int(data.Columns), *[samples] * (samples > 1))
    check_memory([(samples, "uint16")], shape[0] * shape[1])
    if count > _MOST_FRAMES:
        raise Malformed(f"its header promises {count:,} frames, and the limit is {_MOST_FRAMES:,}")
    syntax = data.file_meta.get("TransferSyntaxUID")
    if not (is_gzipped(file) or (syntax and (syntax.is_compressed or syntax.is_deflated))):
        start = data.get_item(pixels, keep_deferred=True).value_tell
        check_room(count * shape[0] * shape[1] * int(data.BitsAllocated) // 8, file.stat().st_size - start)
    shared = _flattened(data.get("SharedFunctionalGroupsSequence", ()))
    groups = data.get("PerFrameFunctionalGroupsSequence", ())
    for number in range(count):
        own = shared | _flattened(groups[number : number + 1])
        frame = _frame(file, number, shape, data, own)
        yield from _tiles(frame, data) if "MOSAIC" in data.get("ImageType", "") else [frame]


def _tiles(mosaic: _Frame, data: Any) -> Iterator[_Frame]:
    """Siemens lays a volume's slices side by side, and places the mosaic as one large slice with the first's centre."""
    csareader: Any = import_module("nibabel.nicom.csareader")
    said = csareader.get_csa_header(data) or {"tags": {}}
    count, normal = csareader.get_n_mosaic(said), csareader.get_slice_normal(said)
    gap = data.get("SpacingBetweenSlices") or data.get("SliceThickness")
    if not (count and gap and mosaic.pitch) or normal is None or mosaic.position is None:
        raise Malformed("it is a Siemens mosaic that has lost the private header which places its slices")
    side = int(np.ceil(np.sqrt(count)))
    rows, columns = (size // side for size in mosaic.shape[:2])
    inset = np.subtract(mosaic.shape[:2], (rows, columns))[::-1] / 2 * mosaic.pitch
    for number in range(count):
        top, left = number // side * rows, number % side * columns
        yield replace(
            mosaic,
            shape=(rows, columns),
            position=mosaic.position + inset @ mosaic.axes + number * float(gap) * normal,
            tile=np.s_[top : top + rows, left : left + columns],
        )


def _flattened(groups: Sequence[Any]) -> dict[str, Any]:
    """What an enhanced image says of a frame, in sequences of one item each.

    Philips repeats the standard's entries in a private one, where its positions are half a voxel off.
    """
    public = (element for group in groups for element in group if not element.tag.is_private)
    items = (element.value[0] for element in public if element.VR == "SQ" and element.value)
    return {element.keyword: element.value for item in items for element in item if element.keyword}


def _frame(file: Path, number: int, shape: tuple[int, ...], data: Any, own: dict[str, Any]) -> _Frame:
    def numbers(*names: str) -> Array:
        found = (value for name in names if (value := own.get(name, data.get(name))) not in (None, ""))
        return np.atleast_1d(np.array(next(found, ()), float))

    axes, position = numbers("ImageOrientationPatient"), numbers("ImagePositionPatient")
    is_placed = axes.size == 6 and position.size == 3 and np.cross(axes[:3], axes[3:]).any()
    axes = axes.reshape(2, 3) if is_placed else np.eye(3)[:2]
    offsets = numbers("GridFrameOffsetVector")
    if offsets.size > number and is_placed:
        position = position + (offsets[number] - offsets[0]) * np.cross(*axes)
    elif number and "ImagePositionPatient" not in own and is_placed:
        position = position + number * [*numbers("SpacingBetweenSlices"), 0][0] * np.cross(*axes)
    pitch = numbers("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")
    slope, intercept = [*numbers("RescaleSlope", "DoseGridScaling"), 1][0], [*numbers("RescaleIntercept"), 0][0]
    unit = own.get("RescaleType") or data.get("Units") or data.get("DoseUnits") or data.get("RescaleType")
    unit = unit or ("HU" if data.get("Modality") == "CT" and numbers("RescaleSlope").size else "")
    label = re.sub(r"\W+", "_", str(data.get("SeriesDescription") or "")).strip("_")
    order = (
        numbers(name)[:1].sum() for name in ("TemporalPositionIndex", "TemporalPositionIdentifier", "InstanceNumber")
    )
    return _Frame(
        file,
        number,
        (data.get("SeriesInstanceUID"), shape, *(axes.round(3) + 0.0).ravel(), *pitch.round(4), is_placed),
        label or f"series_{data.get('SeriesNumber') or 1}",
        shape,
        position if is_placed else None,
        axes,
        (pitch[1], pitch[0]) if pitch.size == 2 and (pitch > 0).all() else None,
        (float(slope), float(intercept)),
        _UNITS.get(str(unit), ""),
        _seconds(data, own, number, numbers("TriggerTime", "NominalCardiacTriggerDelayTime", "FrameReferenceTime")),
        (*numbers("EchoTime", "EffectiveEchoTime"), *numbers("DiffusionBValue"), *data.get("ImageType", ())),
        (*order, number),
    )


def _seconds(data: Any, own: dict[str, Any], number: int, delay: Array) -> float | None:
    """When a frame was taken, from a start that its series shares."""
    if data.get("FrameTimeVector"):
        return float(np.sum(np.atleast_1d(data.FrameTimeVector)[: number + 1])) / 1000
    if data.get("FrameTime"):
        return number * float(data.FrameTime) / 1000
    if delay.size:
        return float(delay[0]) / 1000
    stamp = (
        own.get("FrameAcquisitionDateTime")
        or f"{data.get('AcquisitionDate') or '19700101'}{data.get('AcquisitionTime')}"
    )
    if not (found := re.match(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d(?:\.\d+)?)", str(stamp))):
        return None
    return float(np.datetime64("{}-{}-{}T{}:{}:{}".format(*found.groups()), "us").astype(np.int64)) / 1e6


def _block(name: str, frames: list[_Frame]) -> Block:
    first, frames = frames[0], sorted(frames, key=lambda frame: frame.rank)
    normal, units = np.cross(*first.axes), "mm" if first.pitch else ""
    heights = np.array([0 if frame.position is None else frame.position @ normal for frame in frames])
    upward = np.argsort(heights, kind="stable")
    layers = [np.sort(layer) for layer in np.split(upward, np.flatnonzero(np.diff(heights[upward]) > _SAME_PLACE) + 1)]
    if len(counts := {len(layer) for layer in layers}) > 1:
        raise Malformed(f"in its series {first.label}, some slices come {min(counts)} times and others {max(counts)}")
    table = np.array(layers).T
    (rows, columns), (across, down) = first.shape[:2], first.pitch or (1, 1)
    steps, origin, ticks = np.vstack([first.axes * [[across], [down]], normal]), np.zeros(3), None
    if first.position is not None:
        places = np.array([frames[number].position for number in table[0]])
        origin, (steps[2], ticks) = places[0], _through(places) if len(places) > 1 else (normal, None)
    upright = None if first.position is not None else np.arange(rows)[::-1] * down
    axes = (
        _repeats([frames[number] for number in table[:, 0]]),
        Axis("z", len(layers), "z", ticks, units),
        Axis("y", rows, "y", upright, units),
        Axis("x", columns, "x", units=units),
        *(Axis("channel", size) for size in first.shape[2:]),
    )
    fetch = partial(_fetch, frames, table)
    block = Block(name, axes, np.dtype(np.float32), fetch, first.units, origin=origin, steps=steps)
    return replace(block, anatomy="LPS") if upright is None else replace(block, rows_turned=True)


def _through(places: Array) -> tuple[Array, Array]:
    """The direction from the first slice to the last, which a tilted gantry skews, and each one's distance along it."""
    offsets = places - places[0]
    direction = offsets[-1] / np.linalg.norm(offsets[-1])
    ticks = offsets @ direction
    if np.abs(offsets - np.outer(ticks, direction)).max() > 0.1 * np.diff(ticks).min() + _SAME_PLACE:
        raise Malformed("its slices don't lie along one line")
    even = np.linspace(0, ticks[-1], len(ticks))
    return direction, even if np.abs(ticks - even).max() <= _SAME_PLACE else ticks


def _repeats(frames: Sequence[_Frame]) -> Axis:
    """The frames at one place are times if they differ in nothing else. Echoes and unplaced slices are asked about."""
    seconds = np.array([np.nan if frame.seconds is None else frame.seconds for frame in frames])
    is_unplaced_stack = frames[0].position is None and len({frame.file for frame in frames}) > 1
    if (
        len(frames) < 2
        or is_unplaced_stack
        or len({frame.contrast for frame in frames}) > 1
        or not (np.diff(seconds) > 0).all()
    ):
        return Axis("frame", len(frames))
    return Axis("time", len(frames), "t", (seconds - seconds[0]).round(6), "s")


def _fetch(frames: Sequence[_Frame], table: Array, index: Index) -> Array:
    opened = lru_cache(maxsize=1)(_opened)
    picture = lru_cache(maxsize=1)(lambda file, number, scale: _values(opened(file), number, scale))
    wanted, layers = np.asarray(table[index[:2]]), []
    for frame in (frames[number] for number in wanted.ravel()):
        with naming(frame.file), warnings.catch_warnings(action="ignore"):
            layers.append(picture(frame.file, frame.number, frame.scale)[frame.tile][index[2:]])
    return np.reshape(layers, (*wanted.shape, *layers[0].shape))


def _values(data: Any, number: int, scale: tuple[float, float]) -> Array:
    from pydicom.pixels.processing import apply_modality_lut

    stored = _pixels(data, number)
    slope, intercept = scale
    is_exact = stored.itemsize <= 2 and slope == 1 and intercept.is_integer()
    values: Array
    if data.get("ModalityLUTSequence"):
        values = apply_modality_lut(stored, data).astype(np.float32)
    else:
        values = np.asarray(stored, np.dtype("f4" if is_exact else "f8")) * slope + intercept
    if isinstance(padding := data.get("PixelPaddingValue"), int) and stored.ndim == 2:
        # The mark may have been written with the other sign's reading of its bits.
        ends = np.array([padding, data.get("PixelPaddingRangeLimit", padding)]).astype(stored.dtype)
        values[(stored >= ends.min()) & (stored <= ends.max())] = np.nan
    return np.asarray(values)


def _pixels(data: Any, number: int) -> Array:
    import imagecodecs
    from pydicom import encaps, uid
    from pydicom.pixels.utils import pixel_array

    if "TransferSyntaxUID" not in data.file_meta:
        is_implicit, is_little = data.original_encoding
        explicit = uid.ExplicitVRLittleEndian if is_little else uid.ExplicitVRBigEndian
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if is_implicit else explicit
    if not (codec := _CODECS.get(data.file_meta.TransferSyntaxUID.removeprefix("1.2.840.10008.1.2.4."))):
        try:
            return np.asarray(pixel_array(data, index=number))
        except (RuntimeError, NotImplementedError) as error:
            raise Malformed(f"its pixels, in {data.file_meta.TransferSyntaxUID.name}, can't be decoded") from error
    packed = encaps.get_frame(data.PixelData, number, number_of_frames=int(data.get("NumberOfFrames") or 1))
    stored = getattr(imagecodecs, f"{codec}_decode")(packed)
    spare = 8 * stored.itemsize - min(int(data.BitsStored), 8 * stored.itemsize)
    return np.asarray((stored.view(f"i{stored.itemsize}") << spare) >> spare if data.PixelRepresentation else stored)
