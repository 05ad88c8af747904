"""What this package's own entry point offers."""

from topopilot.formats.readers.cube import CubeReader
from topopilot.formats.readers.hdf5 import Hdf5Reader
from topopilot.formats.readers.mrc import MrcReader
from topopilot.formats.readers.netcdf import NetcdfReader
from topopilot.formats.readers.nifti import NiftiReader
from topopilot.formats.readers.nrrd_file import NrrdReader
from topopilot.formats.readers.numpy_files import NpyReader, NpzReader
from topopilot.formats.readers.png import PngReader
from topopilot.formats.readers.pvd import PvdReader
from topopilot.formats.readers.raw import RawReader
from topopilot.formats.readers.sheet import SheetReader
from topopilot.formats.readers.tiff import TiffReader
from topopilot.formats.readers.vasp import VaspReader
from topopilot.formats.readers.vtk_legacy import LegacyVtkReader
from topopilot.formats.readers.vtk_parallel import ParallelVtkReader
from topopilot.formats.readers.vtk_xml_sets import VtkXmlReader
from topopilot.formats.readers.zarr_store import ZarrReader

READERS = (
    *(VtkXmlReader, ParallelVtkReader, LegacyVtkReader, PvdReader),
    *(NetcdfReader, Hdf5Reader, ZarrReader),
    *(CubeReader, VaspReader),
    *(NiftiReader, MrcReader, NrrdReader, TiffReader, PngReader),
    *(NpyReader, NpzReader, RawReader, SheetReader),
)
