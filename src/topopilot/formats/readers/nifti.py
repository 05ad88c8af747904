"""NIfTI-1 and NIfTI-2."""

from collections.abc import Iterator
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader, Index
from topopilot.formats.reader import Malformed
from topopilot.formats.values import check_room, is_gzipped
from topopilot.topology.complexes import Array

_SYMMETRIC_ORDERS = {3: "xx,xy,yy", 6: "xx,xy,yy,xz,yz,zz"}
_UNITS = {1: "m", 2: "mm", 3: "µm"}


class NiftiReader(BlockReader):
    suffixes = (".nii", ".nii.gz", ".hdr", ".img")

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
        units = _UNITS.get(int(header["xyzt_units"]) % 8, "") if is_nifti else ""
        axes = [Axis(role, size, role, units=units) for role, size in zip("xyz", shape, strict=False)]
        later = zip(("time", "component", "dim6", "dim7"), ("t", "c", "", ""), shape[3:], strict=False)
        axes += [Axis(name, size, role) for name, role, size in later]
        # Many programs put a vector's or a tensor's components where the standard has time.
        layouts: tuple[str, ...] = ()
        if len(shape) == 4 and shape[3] in (3, 6, 9):
            layouts, axes[3] = ("x,y,z,c", "x,y,z,t"), Axis("volume", shape[3])
        symmetric = is_nifti and header.get_intent()[0] == "symmetric matrix"
        order = _SYMMETRIC_ORDERS.get(shape[4], "") if symmetric and len(shape) > 4 else ""
        affine = image.affine
        # With no transform, the standard only scales the indices. nibabel would also centre them, and mirror x.
        if is_nifti and not header["sform_code"] and not header["qform_code"]:
            affine = np.diag([*header["pixdim"][1:4], 1.0])

        def fetch(index: Index) -> Array:
            return np.asarray(image.dataobj[index])

        yield Block(
            "values",
            tuple(axes),
            dtype,
            fetch,
            order=order,
            frame_known=False,
            layouts=layouts,
            origin=affine[:3, 3],
            steps=affine[:3, :3].T,
        )
