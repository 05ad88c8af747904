"""What a file is by its first bytes, whatever its name says."""

import gzip
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from topopilot.formats.values import is_gzipped

_HEAD = 4096
_ON_HDF5 = ".h5 .hdf5 .hdf .he5 .vtkhdf .mat .nc .nc3 .nc4 .cdf .netcdf .grd .ug .e .ex2 .exo .exii .exoii .g"


class Signature(NamedTuple):
    """A kind of file. `suffixes` are those that it is read under, the usual one first, or else `advice` says more."""

    noun: str
    pattern: bytes
    suffixes: str = ""
    advice: str = ""

    def fits(self, path: Path) -> bool:
        return re.match(self.pattern, head_of(path), re.DOTALL) is not None


HDF4 = Signature("an HDF4 file", rb"\x0e\x03\x13\x01", ".hdf .hdf4 .h4 .he2 .he4")
HDF5 = Signature("an HDF5 or NetCDF-4 file", rb"\x89HDF\r\n", _ON_HDF5)
GRIB = Signature("a GRIB file", rb"GRIB...[\x01\x02]", ".grib .grib1 .grib2 .grb .grb1 .grb2")
DICOM = Signature("a DICOM file", rb".{128}DICM|\x08\0[\0\x05\x08]\0.{0,500}1\.2\.840\.10008", ".dcm .dicom .ima")
ESRI_GRID = Signature("an ESRI ASCII grid", rb"(?i)(\xef\xbb\xbf)?\s*n(cols|rows)\s+\d", ".asc .agr .grd .txt .dat")
TECPLOT = Signature(
    "Tecplot's text", rb"(?i)(\xef\xbb\xbf)?(\s*(#|title|filetype)[^\r\n]*[\r\n])*\s*variables\s*=", ".dat .txt"
)
_SIGNATURES = (
    *(HDF4, HDF5, GRIB, DICOM, ESRI_GRID, TECPLOT),
    Signature("Tecplot's binary file", rb"#!(TDV|SZPLT)", advice="Export it as text or VTK"),
    Signature("a NetCDF file", rb"CDF[\x01\x02\x05]", ".nc" + _ON_HDF5.partition(".nc")[2]),
    Signature("a FITS file", rb"SIMPLE  =", ".fits .fit .fts .fz"),
    Signature("a MATLAB file", rb"MATLAB \d", ".mat"),
    Signature("a NumPy array", rb"\x93NUMPY", ".npy"),
    Signature("a PNG picture", rb"\x89PNG", ".png"),
    Signature("a TIFF picture", rb"II[*+]\0|MM\0[*+]", ".tif .tiff"),
    Signature("an NRRD file", rb"NRRD000", ".nrrd .nhdr"),
    Signature("a legacy VTK file", rb"(?i)# vtk datafile", ".vtk"),
    Signature("a PLY file", rb"ply\r?\n", ".ply"),
    Signature("a Gmsh file", rb"\$MeshFormat", ".msh"),
    Signature("a ZIP archive", rb"PK\x03\x04", ".npz", "Unpack it, or if it is a workbook, save it as CSV"),
    Signature("gzipped", rb"\x1f\x8b", advice="Add .gz to its name"),
    Signature("compressed with bzip2, xz or Zstandard", rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", advice="Unpack it"),
    Signature("a JPEG picture", rb"\xff\xd8\xff", advice="Save it as PNG or TIFF"),
    Signature("a PDF document", rb"%PDF-"),
    Signature("a BUFR file of observations", rb"BUFR"),
    Signature("a file in NASA's CDF, which is not NetCDF", rb"\xcd[\xf2\xf3]"),
    Signature("a Surfer grid", rb"DS(AA|BB|RB)", advice="Export it as GeoTIFF or NetCDF"),
    Signature("a web page", rb"(?i)\s*<(!doctype html|html)", advice="Its download may have failed"),
    Signature("a pointer of Git LFS, not the data", rb"version https://git-lfs", advice="Run git lfs pull"),
)


def head_of(path: Path) -> bytes:
    """A file's first bytes, through gzip if its name says so. There are none if it is no file that can be read."""
    try:
        if not path.is_file():
            return b""
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            return file.read(_HEAD)
    except (OSError, EOFError, zlib.error):
        return b""


def is_text(path: Path) -> bool:
    """Whether the file begins as lines of text do."""
    head = head_of(path)
    return bool(re.search(rb"\d[ \t,;\r\n]", head)) and not re.search(rb"[\x00-\x08\x0e-\x1f]", head)


def misnamed(path: Path) -> str:
    """A clause on what the file is, if that is not what its name says, or else nothing."""
    if path.is_file() and not path.stat().st_size:
        return "it is empty"
    found = next((one for one in _SIGNATURES if one.fits(path)), None)
    if found is None or path.name.lower().removesuffix(".gz").endswith(tuple(found.suffixes.split())):
        return ""
    advice = found.advice or (found.suffixes and f"Give it the suffix {found.suffixes.split()[0]}")
    return f"it is {found.noun}" + (f". {advice}" if advice else "")
