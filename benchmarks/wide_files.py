"""The files of the wide benchmark: a field of each sort, and a file of each format with its usual reader."""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

import topopilot as tp
from topopilot.data.base import Samples
from topopilot.data.grid import Grid
from topopilot.data.mesh import Mesh
from topopilot.formats.writers.vtk import write_samples
from topopilot.topology.cells import Cells

# The tests know how to write some formats, and a value for each parameter that has no default.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
examples = import_module("formats.examples")
VALUES = import_module("operations.test_contract").VALUES

STEPS = 8
SIGMA = 3


def noise(samples, dimension, seed, steps=1):
    """Smoothed float32 noise of unit variance, indexed [step, z, y, x], with about this many samples in all."""
    side = max(8, round((samples / steps) ** (1 / dimension)))
    white = np.random.default_rng(seed).standard_normal(
        (steps, *(side + axis for axis in range(dimension))), np.float32
    )
    smooth = gaussian_filter(white, SIGMA, mode="wrap")
    return smooth / smooth.std()


def fields(folder, samples, seed):
    """For the name of each sort of field, a function that writes one and gives its loader."""

    def on_grid(name, loader, dimension, components, as_mesh=False):
        blocks = [noise(samples, dimension, [seed, component])[0] for component in range(components)]
        domain = Grid.regular(blocks[0].shape[::-1])
        if as_mesh:
            domain = Mesh(domain.all_positions(), Cells(domain.lattice).triangulation().cells)
        arrays, path = (
            dict(zip("abcd", map(np.ravel, blocks), strict=False)),
            folder / f"{name}-{seed}.vt{'iu'[as_mesh]}",
        )
        write_samples(Samples(domain, arrays), path)
        return loader(path, **({"arrays": list(arrays)} if components > 1 else {}))

    def series(name, loader, components):
        import xarray as xr

        arrays = {key: (("time", "y", "x"), noise(samples, 2, [seed, ord(key)], STEPS)) for key in "ab"[:components]}
        _, rows, columns = arrays["a"][1].shape
        times = ("time", 6.0 * np.arange(STEPS), {"units": "hours"})
        places = {"time": times, "y": np.arange(float(rows)), "x": np.arange(float(columns))}
        xr.Dataset(arrays, places).to_netcdf(path := folder / f"{name}-{seed}.nc")
        return loader(path, **({"arrays": list(arrays)} if components > 1 else {}))

    def molecule():
        side = max(8, round(samples ** (1 / 3)))
        atoms = np.indices((2, 2, 2)).reshape(3, -1).T * 2.8 + 3.6 + np.random.default_rng(seed).normal(0, 0.1, (8, 3))
        places = np.moveaxis(np.indices((side,) * 3), 0, -1) * 10 / side
        distances = [np.linalg.norm(places - atom, axis=-1) for atom in atoms]
        density = sum(120 * np.exp(-11.4 * r) + 1.3 * np.exp(-2 * r) for r in distances)  # a core, and a valence shell
        _write_cube(path := folder / f"molecule-{seed}.cube", density.T, atoms, 10 / side)
        return tp.LoadScalarField(path)

    return {
        "2D": lambda: on_grid("sheet", tp.LoadScalarField, 2, 1),
        "3D": lambda: on_grid("block", tp.LoadScalarField, 3, 1),
        "2D flow": lambda: on_grid("flow2", tp.LoadVectorField, 2, 2),
        "3D flow": lambda: on_grid("flow3", tp.LoadVectorField, 3, 3),
        "symmetric": lambda: on_grid("symmetric", tp.LoadSymmetricTensorField, 2, 3),
        "asymmetric": lambda: on_grid("asymmetric", tp.LoadAsymmetricTensorField, 2, 4),
        "series": lambda: series("series", tp.LoadScalarField, 1),
        "flow series": lambda: series("flows", tp.LoadVectorField, 2),
        "molecule": molecule,
        "mesh": lambda: on_grid("mesh", tp.LoadScalarField, 2, 1, as_mesh=True),
    }


def _write_text(path, header, values, footer=""):
    rows = np.array_split(values.ravel(), np.arange(6, values.size, 6))
    path.write_text("\n".join([header, *(" ".join(map("{:.5e}".format, row.tolist())) for row in rows), footer]))


def _write_cube(path, block, atoms=((0, 0, 0),), step=0.2):
    axes = (
        f"{count} {' '.join(map(str, step * way))}" for count, way in zip(block.shape[::-1], np.eye(3), strict=True)
    )
    carbons = (f"6 6 {x} {y} {z}" for x, y, z in atoms)
    _write_text(path, "\n".join(["carbon", "density", f"{len(atoms)} 0 0 0", *axes, *carbons]), block.T)


def _write_vasp(path, block):
    cell = "carbon\n1.0\n9 0 0\n0 9 0\n0 0 9\nC\n1\nDirect\n0 0 0\n"
    _write_text(path, f"{cell}\n{' '.join(map(str, block.shape[::-1]))}", block)


def _write_dx(path, block):
    counts = " ".join(map(str, block.shape[::-1]))
    header = [f"object 1 class gridpositions counts {counts}", "origin 0 0 0", "delta 1 0 0", "delta 0 1 0"]
    header += ["delta 0 0 1", f"object 2 class gridconnections counts {counts}"]
    _write_text(
        path, "\n".join([*header, f"object 3 class array type double rank 0 items {block.size} data follows"]), block.T
    )


def _write_xsf(path, block):
    header = f"BEGIN_BLOCK_DATAGRID_3D\nf\nBEGIN_DATAGRID_3D_f\n{' '.join(map(str, block.shape[::-1]))}"
    _write_text(path, f"{header}\n0 0 0\n9 0 0\n0 9 0\n0 0 9", block, "END_DATAGRID_3D\nEND_BLOCK_DATAGRID_3D\n")


def _write_pvd(path, block):
    tp.LoadScalarField(block).export(step := path.with_name("step.vti"))
    entry = f'<DataSet timestep="0" file="{step.name}"/>'
    path.write_text(f'<VTKFile type="Collection"><Collection>{entry}</Collection></VTKFile>')


def _image(block):
    return tp.LoadScalarField(block).to_vtk()


def _surface(block):
    """A relief of triangles."""
    from vtkmodules.vtkFiltersCore import vtkTriangleFilter
    from vtkmodules.vtkFiltersGeneral import vtkWarpScalar
    from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter

    return (_image(_sheet(block)) >> vtkGeometryFilter() >> vtkWarpScalar() >> vtkTriangleFilter())()


def _in_blocks(block):
    blocks = import_module("vtkmodules.vtkCommonDataModel").vtkMultiBlockDataSet()
    blocks.SetBlock(0, _image(block))
    return blocks


def _vtk_writer(module, name, data_set=_image, **settings):
    def write(path, block):
        writer = getattr(import_module(f"vtkmodules.{module}"), name)(file_name=str(path), **settings)
        writer.SetInputData(data_set(block))
        writer.Write()

    return write


def _vtk_reader(module, name):
    return lambda path: getattr(import_module(f"vtkmodules.{module}"), name)(file_name=str(path)).Update()


def _sheet(block):
    side = int(block.size**0.5)
    return block.ravel()[: side * side].reshape(side, side)


def _write_hdf5(path, block):
    with import_module("h5py").File(path, "w") as file:
        file["f"] = block


def _write_hdf4(path, block):
    hdf = import_module("pyhdf.SD")
    file = hdf.SD(str(path), hdf.SDC.WRITE | hdf.SDC.CREATE)
    file.create("f", hdf.SDC.FLOAT32, block.shape)[:] = block
    file.end()


def _write_xdmf(path, block):
    _write_hdf5(heavy := path.with_name("heavy.h5"), block)
    sides, three = " ".join(map(str, block.shape)), '<DataItem Dimensions="3" Format="XML">{0} {0} {0}</DataItem>'
    path.write_text(
        f'<Xdmf Version="2.0"><Domain><Grid><Topology TopologyType="3DCoRectMesh" Dimensions="{sides}"/>'
        f'<Geometry GeometryType="ORIGIN_DXDYDZ">{three.format(0)}{three.format(1)}</Geometry>'
        f'<Attribute Name="f" Center="Node"><DataItem Dimensions="{sides}" Format="HDF">{heavy.name}:/f</DataItem>'
        "</Attribute></Grid></Domain></Xdmf>"
    )


def _write_gmsh(path, block):
    sheet = _sheet(block)
    grid, count = Grid.regular(sheet.shape), np.arange(1, 2 * sheet.size)[:, None]
    cells = Cells(grid.lattice).triangulation().cells + 1
    parts = {
        "Nodes": ("", grid.all_positions(), "%g"),
        "Elements": ("", np.hstack([np.tile([2, 0], (len(cells), 1)), cells]), "%d"),
        "NodeData": ('1\n"f"\n1\n0\n3\n0\n1\n', sheet.reshape(-1, 1), "%g"),
    }
    with path.open("w") as file:
        file.write("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n")
        for name, (tags, rows, form) in parts.items():
            layout = {"header": f"${name}\n{tags}{len(rows)}", "footer": f"$End{name}", "comments": ""}
            np.savetxt(file, np.hstack([count[: len(rows)], rows]), ["%d", *[form] * rows.shape[1]], **layout)


def _write_rows(path, block):
    sheet = _sheet(block)
    rows = np.column_stack([*np.indices(sheet.shape).reshape(2, -1)[::-1], sheet.ravel()])
    np.savetxt(path, rows, "%.6g", "\t", header="x\ty\tf", comments="")


def _write_grib(path, block):
    side = len(_sheet(block))
    corners = {"latitudeOfFirstGridPointInDegrees": (side - 1) / 100, "latitudeOfLastGridPointInDegrees": 0}
    corners |= {"longitudeOfFirstGridPointInDegrees": 0, "longitudeOfLastGridPointInDegrees": (side - 1) / 100}
    steps = {"iDirectionIncrementInDegrees": 0.01, "jDirectionIncrementInDegrees": 0.01}
    examples.grib(path, Ni=side, Nj=side, **corners, **steps)


def _read_grib(path):
    eccodes = import_module("eccodes")
    with path.open("rb") as file:
        eccodes.codes_get_values(message := eccodes.codes_grib_new_from_file(file))
    eccodes.codes_release(message)


def _write_dicom(path, block):
    data = import_module("pydicom").dcmread(examples.dicom(path))
    data.set_pixel_data((2000 + 300 * _sheet(block)).astype(np.uint16), "MONOCHROME2", 16)
    data.save_as(path)


def _hexahedra(block):
    return import_module("vtkmodules.vtkFiltersCore").vtkAppendFilter()(_image(block))


def _read_exodus(path):
    reader = import_module("vtkmodules.vtkIOExodus").vtkExodusIIReader(file_name=str(path))
    reader.UpdateInformation()
    reader.SetAllArrayStatus(reader.NODAL, 1)
    reader.Update()


def _numbers_after(lines):
    return lambda path: np.array(Path(path).read_text().split("\n", lines)[-1].split("END")[0].split(), float)


# For a suffix: how to write a (z, y, x) block where TopoPilot has no writer, a peer, and its way to read the file.
FORMATS = {
    ".vti": (None, "VTK", _vtk_reader("vtkIOXML", "vtkXMLImageDataReader")),
    ".vts": (None, "VTK", _vtk_reader("vtkIOXML", "vtkXMLStructuredGridReader")),
    ".vtu": (None, "VTK", _vtk_reader("vtkIOXML", "vtkXMLUnstructuredGridReader")),
    ".vtk": (None, "VTK", _vtk_reader("vtkIOLegacy", "vtkDataSetReader")),
    ".pvti": (
        _vtk_writer("vtkIOParallelXML", "vtkXMLPImageDataWriter"),
        "VTK",
        _vtk_reader("vtkIOXML", "vtkXMLPImageDataReader"),
    ),
    ".pvd": (_write_pvd, "VTK", lambda path: FORMATS[".vti"][2](path.with_name("step.vti"))),
    ".mha": (_vtk_writer("vtkIOImage", "vtkMetaImageWriter"), "VTK", _vtk_reader("vtkIOImage", "vtkMetaImageReader")),
    ".nc": (None, "xarray", lambda path: import_module("xarray").load_dataset(path)),
    ".h5": (_write_hdf5, "h5py", lambda path: import_module("h5py").File(path)["f"][()]),
    ".zarr": (
        lambda path, block: import_module("zarr").save_array(path, block),
        "zarr",
        lambda path: import_module("zarr").load(path),
    ),
    ".npy": (None, "NumPy", np.load),
    ".npz": (lambda path, block: np.savez(path, f=block), "NumPy", lambda path: np.load(path)["f"]),
    ".raw": (lambda path, block: block.tofile(path), "NumPy", lambda path: np.fromfile(path, np.float32)),
    ".csv": (
        lambda path, block: np.savetxt(path, _sheet(block), "%.6g", ","),
        "NumPy",
        lambda path: np.loadtxt(path, delimiter=","),
    ),
    ".vtp": (None, "VTK", _vtk_reader("vtkIOXML", "vtkXMLPolyDataReader")),
    ".vtm": (
        _vtk_writer("vtkIOXML", "vtkXMLMultiBlockDataWriter", _in_blocks),
        "VTK",
        _vtk_reader("vtkIOXML", "vtkXMLMultiBlockDataReader"),
    ),
    ".vtkhdf": (_vtk_writer("vtkIOHDF", "vtkHDFWriter", _surface), "VTK", _vtk_reader("vtkIOHDF", "vtkHDFReader")),
    ".ply": (_vtk_writer("vtkIOPLY", "vtkPLYWriter", _surface), "VTK", _vtk_reader("vtkIOPLY", "vtkPLYReader")),
    ".stl": (
        _vtk_writer("vtkIOGeometry", "vtkSTLWriter", _surface, file_type=2),
        "VTK",
        _vtk_reader("vtkIOGeometry", "vtkSTLReader"),
    ),
    ".obj": (
        _vtk_writer("vtkIOGeometry", "vtkOBJWriter", _surface),
        "VTK",
        _vtk_reader("vtkIOGeometry", "vtkOBJReader"),
    ),
    ".xdmf": (_write_xdmf, "h5py", lambda path: FORMATS[".h5"][2](path.with_name("heavy.h5"))),
    ".msh": (_write_gmsh, "copy", Path.read_bytes),
    ".hdf4": (_write_hdf4, "pyhdf", lambda path: import_module("pyhdf.SD").SD(str(path)).select(0).get()),
    ".exo": (_vtk_writer("vtkIOExodus", "vtkExodusIIWriter", _hexahedra), "VTK", _read_exodus),
    ".grib2": (_write_grib, "ecCodes", _read_grib),
    ".tsv": (_write_rows, "NumPy", lambda path: np.loadtxt(path, skiprows=1)),
    ".dcm": (_write_dicom, "pydicom", lambda path: import_module("pydicom").dcmread(path).pixel_array),
    ".nii": (None, "nibabel", lambda path: np.array(import_module("nibabel").load(path).dataobj)),
    ".nrrd": (None, "pynrrd", lambda path: import_module("nrrd").read(str(path))),
    ".tif": (None, "tifffile", lambda path: import_module("tifffile").imread(path)),
    ".mrc": (
        lambda path, block: import_module("mrcfile").write(path, block, voxel_size=1),
        "mrcfile",
        lambda path: import_module("mrcfile").read(path),
    ),
    ".png": (
        lambda path, block: (
            import_module("PIL.Image").fromarray((128 + 20 * _sheet(block)).astype(np.uint8)).save(path)
        ),
        "Pillow",
        lambda path: np.asarray(import_module("PIL.Image").open(path)),
    ),
    ".mat": (
        lambda path, block: import_module("scipy.io").savemat(path, {"f": block}),
        "SciPy",
        lambda path: import_module("scipy.io").loadmat(path),
    ),
    ".fits": (
        lambda path, block: import_module("astropy.io.fits").writeto(path, block),
        "Astropy",
        lambda path: import_module("astropy.io.fits").getdata(path).astype(np.float32),
    ),
    ".cube": (_write_cube, "NumPy", _numbers_after(7)),
    ".vasp": (_write_vasp, "NumPy", _numbers_after(11)),
    ".dx": (_write_dx, "NumPy", _numbers_after(7)),
    ".xsf": (_write_xsf, "NumPy", _numbers_after(8)),
    ".agr": (
        lambda path, block: np.savetxt(
            path,
            sheet := _sheet(block),
            "%.6g",
            header=f"ncols {sheet.shape[1]}\nnrows {len(sheet)}\nxllcorner 0\nyllcorner 0\ncellsize 1",
            comments="",
        ),
        "NumPy",
        lambda path: np.loadtxt(path, skiprows=5),
    ),
}
