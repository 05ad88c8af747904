"""One array of an even grid as TIFF, NIfTI or NRRD, in the order and the frame of the grid.

Whole numbers are labels. They are written one higher, since imaging programs take 0 for the background.
"""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.data.base import Samples
from topopilot.data.grid import LEVELS, Grid
from topopilot.data.mesh import Domain
from topopilot.data.metric import in_one_unit, length_unit
from topopilot.data.units import factor
from topopilot.errors import BadInput
from topopilot.kernels.arrays import Array

IMAGE_SUFFIXES = (".tif", ".tiff", ".nii", ".nii.gz", ".nrrd")

_NIFTI_UNITS = {"mm": "mm", "micron": "µm", "meter": "m"}
_NRRD_SPACES = {"RAS": "right-anterior-superior", "LAS": "left-anterior-superior", "LPS": "left-posterior-superior"}
# By whether x rises along a row, and whether y rises from row to row.
_TIFF_ORIENTATIONS = {(True, False): 1, (False, False): 2, (False, True): 3, (True, True): 4}
_GEOTIFF_UNITS = {9001: "m", 9002: "ft", 9003: "survey_foot", 9036: "km"}
_WGS_84 = 4326


def is_evenly_sampled(grid: Domain) -> bool:
    """Whether an origin and three steps place every vertex, as these formats need."""
    return isinstance(grid, Grid) and grid.points is None and grid.is_even


def write_image(samples: Samples, path: Path, suffix: str, units: str) -> None:
    """Write the first of the arrays, whose values are in these `units`, in the format of the `suffix`."""
    grid, values = samples.grid, next(iter(samples.arrays.values()))
    if not (isinstance(grid, Grid) and is_evenly_sampled(grid) and values.ndim == 1):
        raise BadInput(f"A {suffix} file holds one number for each point of an evenly spaced grid. Use .vtk.")
    if values.dtype.kind != "f":
        values = values + 1
        values = values.astype(np.min_scalar_type(int(values.max())))
    block, grid = values.reshape(grid.shape[::-1]), in_one_unit(grid)
    if suffix == ".nrrd":
        _write_nrrd(grid, block, path, units)
    elif suffix.startswith(".nii"):
        _write_nifti(grid, block, path, suffix.endswith(".gz"))
    else:
        _write_tiff(grid, block, path, units)


def lost_in_image(grid: Grid, suffix: str, units: str) -> list[str]:
    """What the format can't say of the grid, or of values in these `units`."""
    is_tiff, is_nifti, unit = suffix.startswith(".tif"), suffix.startswith(".nii"), _unit(grid)
    is_mapped = is_tiff and grid.is_on_earth
    lost = {
        "the orientation": is_tiff and not is_mapped and not _is_upright(grid),
        "the place on the Earth": bool(grid.geographic or grid.projection) and not (is_mapped and _geo_keys(grid)),
        f"the unit of length ({unit})": is_nifti and bool(unit) and _nifti_unit(grid) == "unknown",
        f"the values' unit ({units})": bool(units) and (is_nifti or is_mapped),
        "the periodicity": any(grid.periodic) and not grid.geographic,
    }
    return [what for what, is_lost in lost.items() if is_lost]


def _unit(grid: Grid) -> str:
    return "" if grid.geographic else length_unit(grid)


def _steps(grid: Grid) -> Array:
    """A row for each axis, with the move from one sample to the next."""
    return np.asarray(grid.spacing[:, None] * grid.basis)


def _write_nrrd(grid: Grid, block: Array, path: Path, units: str) -> None:
    import nrrd

    header: dict[str, Any] = {"space": _NRRD_SPACES[grid.anatomy]} if grid.anatomy else {"space dimension": 3}
    header |= {"space directions": _steps(grid), "space origin": grid.first_position, "kinds": ["domain"] * 3}
    if any(grid.units):
        header["space units"] = ["" if unit == LEVELS else _in_ascii(unit) for unit in grid.units]
    if units:
        header["sample units"] = _in_ascii(units)
    with path.open("wb") as file:
        nrrd.write(file, block.T, header, compression_level=1)


def _in_ascii(unit: str) -> str:
    """The headers are ASCII, and a line break would end an entry."""
    plain = unit.replace("µ", "u").replace("μ", "u").replace("Å", "angstrom").replace("°", "deg")
    return " ".join(plain.encode("ascii", "backslashreplace").decode().split())


def _nifti_unit(grid: Grid) -> str:
    fitting = (name for name, unit in _NIFTI_UNITS.items() if _unit(grid) and _is_same(_unit(grid), unit))
    return next(fitting, "unknown")


def _is_same(unit: str, other: str) -> bool:
    return bool(np.isclose(factor(unit, other) or 0, 1, rtol=1e-9, atol=0))


def _write_nifti(grid: Grid, block: Array, path: Path, is_gzipped: bool) -> None:
    import nibabel

    affine = np.eye(4)
    # NIfTI's axes grow to the right, the front and the top.
    signs = [-1 if towards in "LPI" else 1 for towards in grid.anatomy or "RAS"]
    affine[:3] = (np.vstack([_steps(grid), grid.first_position]) * signs).T
    sort: Any = nibabel.Nifti1Image if max(block.shape) < 2**15 else nibabel.Nifti2Image
    image = sort(block.T, affine, dtype=block.dtype)
    image.header.set_xyzt_units(_nifti_unit(grid))
    image.header.set_intent("none" if block.dtype.kind == "f" else "label")
    with gzip.open(path, "wb", compresslevel=1) if is_gzipped else path.open("wb") as file:
        image.to_stream(file)


def _is_upright(grid: Grid) -> bool:
    """Whether rows run along x, columns along y and pages up z, which is all that ImageJ's calibration can say."""
    steps = _steps(grid)
    is_aligned = np.allclose(grid.basis, np.diag(np.diag(grid.basis)), rtol=0, atol=1e-9)
    return bool(is_aligned and grid.lattice.axes[:2] == (0, 1) and (steps[2, 2] > 0 or grid.shape[2] == 1))


def _write_tiff(grid: Grid, block: Array, path: Path, units: str) -> None:
    import tifffile

    axes = list(grid.lattice.axes)
    block = block.reshape([grid.shape[axis] for axis in reversed(axes)])
    options: dict[str, Any] = {"photometric": "minisblack", "metadata": None, "software": "TopoPilot"}
    if grid.is_on_earth:
        tifffile.imwrite(path, block, extratags=_geo_tags(grid), **options)
        return
    steps, sides = np.diag(_steps(grid)), np.linalg.norm(_steps(grid), axis=1)[axes]
    said: dict[str, Any] = {"unit": _in_ascii(_unit(grid)) or "pixel"} | ({"vunit": _in_ascii(units)} if units else {})
    said |= {"spacing": float(sides[2])} if block.ndim == 3 else {}
    if _is_upright(grid):
        said |= {f"{'xyz'[axis]}origin": float(0.0 - grid.first_position[axis] / steps[axis]) for axis in axes}
        options["extratags"] = [(274, "H", 1, _TIFF_ORIENTATIONS[steps[0] > 0, steps[1] > 0], False)]
    description = tifffile.imagej_description(block.shape, axes="ZYX"[-block.ndim :], **said)
    tifffile.imwrite(path, block, description=description, resolution=tuple(1 / sides[:2]), resolutionunit=1, **options)


def _geo_tags(grid: Grid) -> list[tuple[Any, ...]]:
    """GeoTIFF's transformation from the corner of the first pixel, and its directory of keys."""
    steps, matrix = _steps(grid)[:2, :2], np.eye(4)
    matrix[:2, :2], matrix[:2, 3] = steps.T, grid.first_position[:2] - steps.sum(axis=0) / 2
    keys = sorted((_geo_keys(grid) | {1025: 1}).items())
    directory = [1, 1, 0, len(keys), *(entry for key, value in keys for entry in (key, 0, 1, value))]
    return [(34264, "d", 16, matrix.ravel().tolist(), True), (34735, "H", len(directory), directory, True)]


def _geo_keys(grid: Grid) -> dict[int, int]:
    """The keys for the model's type, its EPSG code and its unit. There are none for a map with no such code."""
    if not grid.projection:
        return {1024: 2, 2048: _WGS_84}
    import pyproj

    text = grid.projection.mapping.get("crs_wkt")
    code = pyproj.CRS(text).to_epsg() if text and not grid.geographic else None
    units = [key for key, unit in _GEOTIFF_UNITS.items() if _is_same(grid.units[0], unit)]
    return {1024: 1, 3072: code, 3076: units[0]} if code and units else {}
