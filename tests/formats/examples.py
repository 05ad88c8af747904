"""A small file of each format, which holds `ramp` of its own coordinates. Each is written by the format's library."""

import shutil
from pathlib import Path

import numpy as np
from formats.loading import ramp, ramp_on
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkMultiBlockDataSet
from vtkmodules.vtkFiltersCore import vtkAppendFilter

FILES = Path(__file__).parent / "files"
VOLUME = ramp_on((4, 3, 5))
PLANE = ramp_on((4, 3, 1))[..., 0].T


def image(origin=(0, 0, 0), shape=(4, 3, 5), name="f"):
    grid = vtkImageData(dimensions=shape, origin=origin)
    array = numpy_to_vtk(ramp_on(shape, origin=origin).ravel("F"), deep=True)
    array.SetName(name)
    grid.GetPointData().SetScalars(array)
    return grid


def hexahedra(*where):
    return vtkAppendFilter()(image(*where))


def surface():
    from vtkmodules.vtkFiltersSources import vtkSphereSource

    return vtkSphereSource(center=(1, 2, 3), radius=2)()


def by_vtk(module, writer, make):
    def write(path):
        own = getattr(__import__(f"vtkmodules.{module}", fromlist=[writer]), writer)(file_name=str(path))
        own.SetInputData(make())
        own.Write()

    return write


def blocks(*parts):
    whole = vtkMultiBlockDataSet()
    for place, part in enumerate(parts or (image(), image((3, 0, 0)))):
        whole.SetBlock(place, part)
    return whole


def copied(name):
    return lambda path: shutil.copy(FILES / name, path)


def grib(path, fields=({},), sample="regular_ll_sfc_grib2", **shared):
    """Each field is a dictionary of keys. Its values are the `ramp` of ecCodes's places, plus its `offset`."""
    import eccodes

    if "regular_ll" in sample:
        corners = {"latitudeOfFirstGridPointInDegrees": 12, "latitudeOfLastGridPointInDegrees": 10, "Ni": 4, "Nj": 3}
        corners |= {"longitudeOfFirstGridPointInDegrees": 20, "longitudeOfLastGridPointInDegrees": 23}
        shared = corners | {"iDirectionIncrementInDegrees": 1, "jDirectionIncrementInDegrees": 1} | shared
    with path.open("wb") as file:
        for keys in fields:
            keys, handle = shared | keys, eccodes.codes_grib_new_from_samples(sample)
            offset, gap = keys.pop("offset", 0), keys.pop("gap", None)
            for key, value in (keys | {"bitsPerValue": 24}).items():
                eccodes.codes_set(handle, key, value)
            if "Ni" in keys:
                eccodes.codes_set_values(handle, np.arange(keys["Ni"] * keys["Nj"], dtype=float))
            values = ramp(*(eccodes.codes_get_array(handle, name) for name in ("longitudes", "latitudes"))) + offset
            if gap is not None:
                eccodes.codes_set(handle, "bitmapPresent", 1)
                values[gap] = eccodes.codes_get(handle, "missingValue")
            eccodes.codes_set(handle, "bitsPerValue", 24)
            eccodes.codes_set_values(handle, values)
            eccodes.codes_write(handle, file)
            eccodes.codes_release(handle)
    return path


def dicom(path, position=(1, 2, 0), axes=(1, 0, 0, 0, 1, 0), offset=0, **tags):
    import pydicom

    steps = np.array([np.multiply(axes[:3], 2), np.multiply(axes[3:], 3), (0, 0, 1)])
    data = pydicom.Dataset()
    data.update({"SOPClassUID": pydicom.uid.CTImageStorage, "SOPInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2"})
    data.update({"Modality": "CT", "PixelSpacing": [3, 2], "RescaleSlope": 2, "RescaleIntercept": -1024})
    data.update({"ImagePositionPatient": list(position), "ImageOrientationPatient": list(axes)})
    stored = (ramp_on((4, 3, 1), steps, position)[..., 0].T + offset + 1024) / 2
    data.set_pixel_data(np.ceil(stored).astype(np.uint16), "MONOCHROME2", 16, generate_instance_uid=False)
    data.update(tags)
    data.save_as(path, enforce_file_format=True)
    return path


def fits(path, values=PLANE, **cards):
    from astropy.io import fits

    fits.PrimaryHDU(values, fits.Header(cards.items())).writeto(path)
    return path


def hdf4(path):
    from pyhdf.SD import SD, SDC

    file = SD(str(path), SDC.WRITE | SDC.CREATE)
    data = file.create("f", SDC.FLOAT64, PLANE.shape)
    data[:] = np.ascontiguousarray(PLANE)
    data.endaccess()
    file.end()


def hdf5(path):
    import h5py

    with h5py.File(path, "w") as file:
        file["f"] = VOLUME.T


def netcdf(path):
    import xarray

    xarray.Dataset({"f": (("x", "y", "z"), VOLUME)}).to_netcdf(path, format="NETCDF3_64BIT")


def cube(path):
    axes = "".join(f"{-count} {' '.join(map(str, row))}\n" for count, row in zip(VOLUME.shape, np.eye(3), strict=True))
    path.write_text(f"\n\n0 0 0 0\n{axes}" + "".join(f"{value:.6e}\n" for value in VOLUME.ravel()))


def vasp(path):
    head = "c\n1\n4 0 0\n0 3 0\n0 0 5\nH\n1\nDirect\n0 0 0\n\n4 3 5\n"
    path.write_text(head + "".join(f"{value:.6e}\n" for value in VOLUME.ravel("F")))


def tecplot(path):
    rows = np.column_stack([*(index.ravel() for index in np.indices(PLANE.shape)[::-1]), PLANE.ravel()])
    np.savetxt(path, rows, header="VARIABLES = X, Y, f\nZONE I=4, J=3", comments="")


def pvd(path):
    EXAMPLES["f.vti"](path.with_name("step.vti"))
    path.write_text('<VTKFile type="Collection"><Collection><DataSet file="step.vti"/></Collection></VTKFile>')


def _library(name):
    return __import__(name, fromlist=["_"])


EXAMPLES = {
    "f.vti": by_vtk("vtkIOXML", "vtkXMLImageDataWriter", image),
    "f.pvtu": by_vtk("vtkIOParallelXML", "vtkXMLPUnstructuredGridWriter", hexahedra),
    "f.vtk": by_vtk("vtkIOLegacy", "vtkDataSetWriter", image),
    "f.pvd": pvd,
    "f.vtm": by_vtk("vtkIOXML", "vtkXMLMultiBlockDataWriter", blocks),
    "f.vtkhdf": by_vtk("vtkIOHDF", "vtkHDFWriter", hexahedra),
    "f.exo": by_vtk("vtkIOExodus", "vtkExodusIIWriter", hexahedra),
    "f.xmf": by_vtk("vtkIOXdmf2", "vtkXdmfWriter", hexahedra),
    "f.msh": copied("tetrahedra_2.2.msh"),
    "f.ply": by_vtk("vtkIOPLY", "vtkPLYWriter", surface),
    "f.stl": by_vtk("vtkIOGeometry", "vtkSTLWriter", surface),
    "f.obj": by_vtk("vtkIOGeometry", "vtkOBJWriter", surface),
    "f.nc": netcdf,
    "f.h5": hdf5,
    "f.hdf4": hdf4,
    "f.grib2": grib,
    "f.agr": lambda path: path.write_text("ncols 2\nnrows 2\nxllcenter 0\nyllcenter 0\ncellsize 1\n100 101\n0 1\n"),
    "f.cube": cube,
    "f.vasp": vasp,
    "f.dx": copied("ramp.dx"),
    "f.xsf": copied("ramp.xsf"),
    "f.nii": lambda path: _library("nibabel").Nifti1Image(VOLUME, np.eye(4)).to_filename(path),
    "f.mrc": lambda path: _library("mrcfile").write(path, VOLUME.T.astype("f4"), voxel_size=1),
    "f.nrrd": lambda path: _library("nrrd").write(str(path), VOLUME, {"spacings": [1, 1, 1]}),
    "f.tif": lambda path: _library("tifffile").imwrite(path, PLANE[::-1]),
    "f.png": lambda path: _library("PIL.Image").fromarray(PLANE[::-1].astype("u1")).save(path),
    "f.dcm": lambda path: dicom(path, (0, 2, 0)),
    "f.mha": by_vtk("vtkIOImage", "vtkMetaImageWriter", image),
    "f.fits": fits,
    "f.npy": lambda path: np.save(path, VOLUME.T),
    "f.npz": lambda path: np.savez(path, f=VOLUME.T),
    "f.mat": lambda path: _library("scipy.io").savemat(path, {"f": PLANE}),
    "f.raw": lambda path: VOLUME.T.tofile(path),
    "f.txt": lambda path: np.savetxt(path, PLANE[::-1]),
    "tecplot.txt": tecplot,
}
