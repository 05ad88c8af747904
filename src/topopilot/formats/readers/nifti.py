"""NIfTI-1 and NIfTI-2."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.times import Times
from topopilot.formats.axes import COMPONENT_COUNTS, Axis
from topopilot.formats.blocks import IMAGE_ASKS, Block, BlockReader, Index
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.channels import COLOURS, split_channels
from topopilot.formats.readers.sampling import even_times
from topopilot.formats.values import check_room, is_gzipped
from topopilot.kernels.arrays import Array

_SYMMETRIC_ORDERS = {3: "xx,xy,yy", 6: "xx,xy,yy,xz,yz,zz"}
_LENGTHS = {1: "m", 2: "mm", 3: "µm"}
_DURATIONS = {8: "s", 16: "ms", 24: "us"}
_FREQUENCIES = {32: "Hz", 40: "ppm", 48: "rad/s"}
_OF_COMPONENTS = ("vector", "displacement vector", "symmetric matrix", "general matrix")


class NiftiReader(BlockReader):
    """Reads NIfTI volumes, in one file or as a header and an image."""

    suffixes = (".nii", ".nii.gz", ".hdr", ".img", ".hdr.gz", ".img.gz")
    asks = IMAGE_ASKS

    @cached_property
    def _image(self) -> Any:
        import nibabel

        image = nibabel.load(self.path, mmap=False)
        if not isinstance(image, nibabel.analyze.AnalyzeImage):
            raise Malformed("it holds something other than a volume, such as CIFTI's surface data")
        return image

    def companions(self, array: str | None = None) -> list[Path]:
        return [file for part in self._image.file_map.values() if (file := Path(part.filename)) != self.path]

    def blocks(self) -> Iterator[Block]:
        image, header = self._image, self._image.header
        shape, dtype = tuple(map(int, image.shape)), header.get_data_dtype()
        data = Path(image.file_map["image"].filename)
        promised = int(image.dataobj.offset) + prod(shape) * dtype.itemsize
        if not data.is_file():
            raise Malformed(f"its values should be in {data.name}, and there is no such file beside it")
        check_room(promised, data.stat().st_size, is_gzipped(data))
        is_nifti = "intent_code" in header
        intent = header.get_intent()[0] if is_nifti else ""
        units = _LENGTHS.get(int(header["xyzt_units"]) & 7, "") if is_nifti else "mm"
        axes = [Axis(role, size, role, units=units) for role, size in zip("xyz", shape, strict=False)]
        fourth, time = _fourth_axis(header, (*shape, 1, 1, 1)[3])
        later = zip(("component", "dim6", "dim7"), shape[4:], ("c", "", ""), strict=False)
        axes += [fourth, *(Axis(*one) for one in later)] if shape[3:] else []
        # Many programs put a vector's or a tensor's components where the standard has time.
        layouts: tuple[str, ...] = ()
        if len(shape) == 4 and intent in _OF_COMPONENTS and shape[3] in COMPONENT_COUNTS:
            axes[3] = Axis("volume", shape[3], "c")
        elif len(shape) == 4 and shape[3] in (3, 6, 9):
            layouts, axes[3] = ("x,y,z,c", "x,y,z,t"), replace(fourth, name="volume", role="")
        components = next((axis.size for axis in axes if axis.role == "c"), 1)
        # The standard has displacements along the world's axes, though ITK heeds that only for three components.
        is_displacement = intent == "displacement vector"
        affine = image.affine
        # With no transform, the standard only scales the indices. nibabel would also centre them, and mirror x.
        if is_nifti and not header["sform_code"] and not header["qform_code"]:
            affine = np.diag([*header["pixdim"][1:4], 1.0])

        def fetch(index: Index) -> Array:
            return np.asarray(image.dataobj[index])

        block = Block(
            "values",
            tuple(axes),
            dtype,
            fetch,
            units if is_displacement else "",
            order=_SYMMETRIC_ORDERS.get(components, "") if intent == "symmetric matrix" else "",
            frame_known=is_displacement and components == 3,
            layouts=layouts,
            origin=affine[:3, 3],
            steps=affine[:3, :3].T,
            time=time,
            anatomy="RAS",
        )
        yield from _colours(block) if dtype.names else [block]


def _fourth_axis(header: Any, size: int) -> tuple[Axis, Times | None]:
    """With it comes the time of an image that has a single step."""
    is_nifti = "toffset" in header
    code = int(header["xyzt_units"]) & 56 if is_nifti else 0
    if code in _FREQUENCIES:
        return Axis("frequency", size, units=_FREQUENCIES[code]), None
    # By way of the shortest text, so that the 0.72 of single precision stays 0.72.
    start, step = float(str(header["toffset"])) if is_nifti else 0.0, float(str(header["pixdim"][4]))
    units = _DURATIONS.get(code, "")
    if size == 1:
        return Axis("time", 1, "t"), Times.of([start], units) if start else None
    return Axis("time", size, "t", even_times(start, step, size, units), units), None


def _colours(block: Block) -> Iterator[Block]:
    """RGB24 and RGBA32 hold a byte for each channel."""
    count = block.dtype.itemsize

    def fetch(index: Index) -> Array:
        return np.asarray(block.fetch(index[:-1])[..., None].view(np.uint8)[..., index[-1]])

    whole = replace(block, axes=(*block.axes, Axis("channel", count)), dtype=np.dtype(np.uint8), fetch=fetch)
    return split_channels(whole, len(block.axes), (*COLOURS, "alpha")[:count], 3 if count == 4 else None)
