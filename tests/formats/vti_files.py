"""Files for the tests to read, written by VTK itself or by hand."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

from topopilot.formats.source import open_source

MODES = ("ascii", "base64", "appended-base64", "raw")
COMPRESSORS = ("None", "ZLib", "LZ4", "LZMA")
ENCODINGS = [("ascii", "None")] + [(mode, compressor) for mode in MODES[1:] for compressor in COMPRESSORS]


def image(shape=(4, 3, 1), points=None, cells=None, fields=None):
    made = vtkImageData()
    made.SetDimensions(*shape)
    for arrays, owner in ((points, made.GetPointData()), (cells, made.GetCellData()), (fields, made.GetFieldData())):
        for name, values in (arrays or {}).items():
            if np.asarray(values).dtype.kind == "U":
                array = vtkStringArray()
                for text in values:
                    array.InsertNextValue(text)
            else:
                array = numpy_to_vtk(np.asarray(values), deep=True)
            array.SetName(name)
            owner.AddArray(array)
    return made


def write(path, made=None, mode="raw", compressor="None", *settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = vtkXMLImageDataWriter()
    writer.SetFileName(str(path))
    writer.SetInputData(image(points={"f": np.arange(12.0)}) if made is None else made)
    writer.SetDataMode(min(MODES.index(mode), writer.Appended))
    writer.SetEncodeAppendedData(mode != "raw")
    writer.SetBlockSize(64)
    for setting in (f"CompressorTypeTo{compressor}", *settings):
        getattr(writer, f"Set{setting}")()
    assert writer.Write()
    return path


def piece(extent, text, attributes='type="Float64" Name="f" format="ascii"'):
    return f'<Piece Extent="{extent}"><PointData><DataArray {attributes}>{text}</DataArray></PointData></Piece>'


def by_hand(path, extent, pieces, geometry=""):
    body = f'<ImageData WholeExtent="{extent}" {geometry}>{pieces}</ImageData>'
    path.write_text(f'<VTKFile type="ImageData" byte_order="LittleEndian">{body}</VTKFile>', encoding="utf-8")
    return path


def read(path, *names):
    return open_source(str(path)).read(0, names or ["f"])
