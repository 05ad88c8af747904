"""VTKHDF, through VTK."""

import os
from typing import Any

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_building import leaves
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries, updated
from topopilot.formats.values import check_memory
from topopilot.formats.vtk_errors import collected_errors
from topopilot.formats.vtk_field_data import KNOWN_NAMES


class VtkHdfReader(DataSetReader):
    """Reads an image, a mesh or a set of blocks, at each of the file's steps."""

    suffixes = (".vtkhdf",)

    def series(self) -> list[DataSetSeries]:
        import h5py

        sizes, times = list[int](), list[float]()

        def visit(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset):
                sizes.append(item.nbytes)
                if name.endswith("Steps/Values") and not times:
                    times.extend(item[()].ravel().tolist())

        with h5py.File(self.path, "r") as file:
            if "VTKHDF" not in file:
                raise Malformed("it is HDF5, but has no group VTKHDF. Give it the suffix .h5")
            if "Type" not in file["VTKHDF"].attrs and "Points" in file["VTKHDF"]:
                raise Malformed("it is a draft of VTKHDF with no Type, which VTK no longer reads. Save it again")
            file["VTKHDF"].visititems(visit)
        check_memory([(1, "uint8")], sum(sizes) // max(len(times), 1))
        return [DataSetSeries.at(self._blocks, times)]

    def _blocks(self, step: int) -> list[Any]:
        from vtkmodules.vtkIOHDF import vtkHDFReader

        reader = vtkHDFReader()
        reader.SetFileName(os.fsencode(self.path))
        reader.SetStep(step)
        with collected_errors():
            reader.UpdateInformation()
        # VTK fails on some of the field data that ParaView used to write.
        for_fields = reader.GetFieldDataArraySelection()
        for name in {for_fields.GetArrayName(place) for place in range(for_fields.GetNumberOfArrays())} - KNOWN_NAMES:
            for_fields.DisableArray(name)
        return leaves(updated(reader))
