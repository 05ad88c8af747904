"""What this package's own entry point offers."""

from topopilot.formats.readers.cube import CubeReader
from topopilot.formats.readers.dicom import DicomReader
from topopilot.formats.readers.esri_grid import EsriGridReader
from topopilot.formats.readers.exodus import ExodusReader
from topopilot.formats.readers.fits import FitsReader
from topopilot.formats.readers.gmsh import GmshReader
from topopilot.formats.readers.grib import GribReader
from topopilot.formats.readers.hdf4 import Hdf4Reader
from topopilot.formats.readers.hdf5 import Hdf5Reader
from topopilot.formats.readers.matlab import MatlabReader
from topopilot.formats.readers.metaimage import MetaImageReader
from topopilot.formats.readers.mrc import MrcReader
from topopilot.formats.readers.netcdf import NetcdfReader
from topopilot.formats.readers.nifti import NiftiReader
from topopilot.formats.readers.nrrd_file import NrrdReader
from topopilot.formats.readers.numpy_files import NpyReader, NpzReader
from topopilot.formats.readers.opendx import OpenDxReader
from topopilot.formats.readers.ply import PlyReader
from topopilot.formats.readers.png import PngReader
from topopilot.formats.readers.pvd import PvdReader
from topopilot.formats.readers.raw import RawReader
from topopilot.formats.readers.sheet import SheetReader
from topopilot.formats.readers.surfaces import ObjReader, StlReader
from topopilot.formats.readers.tiff import TiffReader
from topopilot.formats.readers.vasp import VaspReader
from topopilot.formats.readers.vtk_hdf import VtkHdfReader
from topopilot.formats.readers.vtk_legacy import LegacyVtkReader
from topopilot.formats.readers.vtk_multiblock import MultiblockReader
from topopilot.formats.readers.vtk_parallel import ParallelVtkReader
from topopilot.formats.readers.vtk_xml_sets import VtkXmlReader
from topopilot.formats.readers.xdmf import XdmfReader
from topopilot.formats.readers.xsf import XsfReader
from topopilot.formats.readers.zarr_store import ZarrReader

READERS = (
    *(VtkXmlReader, ParallelVtkReader, LegacyVtkReader, PvdReader, MultiblockReader, VtkHdfReader),
    *(ExodusReader, XdmfReader, GmshReader, PlyReader, StlReader, ObjReader),
    *(NetcdfReader, Hdf5Reader, ZarrReader, Hdf4Reader, GribReader, EsriGridReader),
    *(CubeReader, VaspReader, OpenDxReader, XsfReader),
    *(NiftiReader, MrcReader, NrrdReader, TiffReader, PngReader, DicomReader, MetaImageReader, FitsReader),
    *(NpyReader, NpzReader, MatlabReader, RawReader, SheetReader),
)
