"""Where and when the samples of images and sheets are, and which way their components point."""

import h5py
import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
import zarr
from formats.loading import asked, assert_ramp, load, places, ramp
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from topopilot.data.units import factor
from topopilot.formats.opening import open_file
from topopilot.formats.reader import Answers

FRAMES = np.arange(4 * 2 * 5 * 6, dtype=np.float32).reshape(4, 2, 5, 6)


def info(path, **answers):
    return open_file(path, Answers(**answers)).header.arrays[0]


def times(path, **answers):
    found = info(path, **answers).times
    return found and (found.column().tolist(), found.unit)


@pytest.mark.parametrize(
    ("step", "start", "units", "expected"),
    [
        (0.1, 0, "sec", ([0, 0.1, 0.2, 0.3], "s")),
        (500, 20, "msec", ([20, 520, 1020, 1520], "ms")),
        (2, 0, "unknown", ([0, 2, 4, 6], "")),
        (1, 0, "unknown", None),
        (0, 0, "sec", None),
    ],
)
def test_nifti_times(tmp_path, step, start, units, expected):
    image = nibabel.Nifti1Image(FRAMES.T, np.eye(4))
    image.header.set_xyzt_units("micron", units)
    image.header["pixdim"][4], image.header["toffset"] = step, start
    image.to_filename(path := tmp_path / "f.nii")
    assert times(path) == expected
    assert load(path).grid.units == ("µm",) * 3


def test_a_nifti_spectrum_is_no_series(tmp_path):
    image = nibabel.Nifti1Image(FRAMES.T, np.eye(4))
    image.header.set_xyzt_units("mm", "ppm")
    image.to_filename(tmp_path / "f.nii")
    assert asked(tmp_path / "f.nii")[0] == "axes"


@pytest.mark.parametrize("shape", [(4, 5, 6, 1, 3), (4, 5, 6, 3)])
def test_nifti_displacements_are_along_the_worlds_axes(tmp_path, shape):
    image = nibabel.Nifti1Image(np.broadcast_to([1.0, 2, 3], shape), np.diag([-1.0, -1, 1, 1]))
    image.header.set_xyzt_units("mm")
    image.header.set_intent("displacement vector")
    image.to_filename(path := tmp_path / "f.nii")
    field = load(path, "LoadVectorField")
    assert (field.values[0].tolist(), field.units) == ([1, 2, 3], "mm")
    image.header.set_intent("vector")
    image.to_filename(path)
    assert asked(path, "LoadVectorField")[0] == "frame"


def test_imagej_origin_units_and_interval(tmp_path):
    notes = {"axes": "TZYX", "unit": "um", "zunit": "nm", "spacing": 500, "xorigin": 2, "yorigin": 1}
    notes |= {"finterval": 2.5, "tunit": "min"}
    tifffile.imwrite(path := tmp_path / "f.tif", FRAMES, imagej=True, resolution=(4, 4), metadata=notes)
    assert times(path) == ([0, 2.5, 5, 7.5], "min")
    assert load(path).grid.units == ("um",) * 3
    assert_allclose(places(load(path))[[0, -1]], [[-0.5, 0.25, 0], [0.75, -0.75, 0.5]])
    tifffile.imwrite(path, FRAMES, imagej=True, metadata={"axes": "TZYX", "unit": "pixel"})
    assert (times(path), load(path).grid.units) == (None, ("",) * 3)


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({"TimeIncrement": 40, "TimeIncrementUnit": "ms"}, ([0, 40, 80, 120], "ms")),
        ({"TimeIncrement": 1, "Plane": {"DeltaT": [0, 0.5, 1, 1.5, 2, 2.5, 9, 9.5]}}, ([0, 1, 2, 9], "s")),
        ({"Plane": {"DeltaT": [0] * 8}}, None),
        ({}, None),
    ],
)
def test_ome_times_and_mixed_units(tmp_path, notes, expected):
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 200, "PhysicalSizeZUnit": "nm"}
    tifffile.imwrite(path := tmp_path / "f.ome.tif", FRAMES, metadata={"axes": "TZYX", **sizes, **notes})
    assert times(path) == expected
    assert_allclose(abs(load(path).grid.spacing), [0.5, 0.5, 0.2])


def test_an_ome_file_for_each_frame(tmp_path):
    for name, delay in zip("123", (5, 0, 1), strict=True):
        tifffile.imwrite(tmp_path / f"f_{name}.ome.tif", FRAMES[0, 0] + delay, metadata={"Plane": {"DeltaT": [delay]}})
    assert [load(tmp_path, step=step).values[0] for step in range(3)] == [0, 1, 5]


@pytest.mark.parametrize(("unit", "step", "expected"), [("minute", 5, ([0, 5, 10, 15], "minute")), (None, 1, None)])
def test_ome_zarr_times_and_mixed_units(tmp_path, unit, step, expected):
    units = (unit, "nanometer", "micrometer", "micrometer")
    axes = [{"name": name, **({"unit": own} if own else {})} for name, own in zip("tzyx", units, strict=True)]
    level = {"path": "s0/image", "coordinateTransformations": [{"type": "scale", "scale": [step, 200, 0.5, 0.5]}]}
    attributes = {"ome": {"multiscales": [{"axes": axes, "datasets": [level]}]}}
    zarr.create_group(path := tmp_path / "f.zarr", attributes=attributes).create_array("s0/image", data=FRAMES)
    assert times(path) == expected
    assert_allclose(load(path).grid.spacing, [0.5, 0.5, 0.2])
    assert load(path).grid.units == ("micrometer",) * 3


@pytest.mark.parametrize(
    "fields",
    [
        {
            "kinds": ["space"] * 3 + ["time"],
            "spacings": [2, 2, 2, 0.5],
            "axis mins": [np.nan] * 3 + [10],
            "units": ["mm"] * 3 + ["s"],
        },
        {
            "space": "right-anterior-superior-time",
            "space directions": np.diag([2, 2, 2, 0.5]),
            "space origin": [0, 0, 0, 10],
            "space units": ["mm"] * 3 + ["s"],
        },
    ],
)
def test_nrrd_times(tmp_path, fields):
    nrrd.write(str(path := tmp_path / "f.nrrd"), FRAMES.T, fields)
    assert times(path) == ([10, 10.5, 11, 11.5], "s")
    field = load(path, step=2)
    assert (field.grid.units, field.grid.spacing.tolist(), field.values[0]) == (("mm",) * 3, [2] * 3, 120)


@pytest.mark.parametrize("kind", ["vector", "covariant-vector", "list"])
@pytest.mark.parametrize("dimension", [2, 3])
def test_a_flat_nrrd_vector_in_its_measurement_frame(tmp_path, kind, dimension):
    fields = {
        "space dimension": dimension,
        "kinds": [kind, "domain", "domain"],
        "space directions": np.array([[np.nan] * 3, [1, 0, 0], [0, -1, 0]])[:, :dimension],
        "measurement frame": np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])[:dimension, :dimension],
    }
    nrrd.write(str(tmp_path / "f.nrrd"), np.tile([[[1.0]], [[2.0]]], (4, 5)), fields)
    assert_array_equal(load(tmp_path / "f.nrrd", "LoadVectorField").values[0], [-2, 1])


def geotiff(path, keys, placing=None, doubles=()):
    directory = [1, 1, 0, len(keys)]
    for key, value in keys.items():
        directory += [key, 34736, 1, doubles.index(value)] if isinstance(value, float) else [key, 0, 1, value]
    tags = placing or [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 499_985, 15, 0))]
    tags += [(34735, "H", len(directory), directory)] * bool(keys) + [(34736, "d", len(doubles), doubles)] * bool(
        doubles
    )
    unit = '<GDALMetadata><Item name="UNITTYPE" sample="0" role="unittype">ft</Item></GDALMetadata>'
    tifffile.imwrite(path, FRAMES[0, 0], extratags=[*tags, (42112, "s", 0, unit)])
    return path


@pytest.mark.parametrize(
    ("keys", "doubles"),
    [
        ({1024: 1, 3072: 32633}, ()),
        ({1024: 1, 2048: 4326, 3072: 32767, 3075: 1, 3076: 9001, 3080: 15.0, 3082: 5e5}, (15.0, 5e5)),
    ],
)
def test_a_projected_geotiff_knows_its_place_on_earth(tmp_path, keys, doubles):
    field = load(path := geotiff(tmp_path / "f.tif", keys, doubles=doubles))
    assert (field.units, field.grid.units[:2], field.grid.geographic) == ("ft", ("m", "m"), False)
    # UTM's zone 33 has its false origin on the equator at 15° E.
    assert_allclose(field.grid.projection.lonlat(places(field)[:1]), [[15, 0]], atol=1e-9)
    assert not info(path).rows_turned


def test_a_geotiff_in_feet_and_a_turned_one(tmp_path):
    units = load(geotiff(tmp_path / "feet.tif", {1024: 1, 3072: 2263})).grid.units[0]
    assert factor(units, "m") == pytest.approx(1200 / 3937, rel=1e-9)
    matrix = (3, 4, 0, 100, 4, -3, 0, 200, 0, 0, 0, 0, 0, 0, 0, 1)
    field = load(geotiff(tmp_path / "f.tif", {}, [(34264, "d", 16, matrix)]))
    assert_allclose(places(field)[[0, 1, 6], :2], [[103.5, 200.5], [106.5, 204.5], [107.5, 197.5]])


@pytest.mark.parametrize(("origin", "latitudes"), [("UL", [50.25, 49.75]), ("LL", [49.75, 50.25])])
def test_an_hdf_eos_grid(tmp_path, origin, latitudes):
    structure = f"""GROUP=GridStructure
        GROUP=GRID_1
            GridName="Ozone"
            XDim=3
            YDim=2
            UpperLeftPointMtrs=(-11000000.000000,50030000.000000)
            LowerRightMtrs=(-8000000.000000,49030000.000000)
            Projection=HE5_GCTP_GEO
            GridOrigin=HE5_HDFE_GD_{origin}
            OBJECT=DataField_1
                DataFieldName="O3"
                DimList=("XDim","YDim")
            END_OBJECT=DataField_1
        END_GROUP=GRID_1
    END_GROUP=GridStructure"""
    with h5py.File(tmp_path / "f.he5", "w") as file:
        file["HDFEOS INFORMATION/StructMetadata.0"] = np.bytes_(structure)
        file["HDFEOS/GRIDS/Ozone/Data Fields/O3"] = ramp(np.array([[-10.5], [-9.5], [-8.5]]), np.array(latitudes))
    field = load(tmp_path / "f.he5")
    assert field.grid.geographic
    assert_ramp(field)


def test_rows_are_turned_only_where_no_coordinates_place_them(tmp_path):
    for name in ("f.png", "f.tif"):
        Image.fromarray(np.uint8(FRAMES[0, 0])).save(tmp_path / name)
    (tmp_path / "f.csv").write_text("5,1,2\n3,9,4\n")
    assert all(info(path).rows_turned for path in tmp_path.iterdir())
    (path := tmp_path / "f.csv").write_text("lat\\lon,1,2\n50,9,4\n40,1,2\n")
    assert load(path).grid.geographic and not info(path).rows_turned


def test_units_in_a_sheets_second_row(tmp_path):
    (path := tmp_path / "f.csv").write_text("x (km),y,f\nkm,[m],-\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n")
    assert (load(path).grid.units[:2], load(path).units) == (("km", "m"), "")


def sheet(path, heading, labels):
    rows = (f"{label};{x};{y};{x + y + 0.5}\n" for label in labels for x in (0, 1) for y in (0, 1))
    path.write_text(f"{heading};x [km];y [km];f\n{''.join(rows)}")
    return path


DAYS = ["2024-01-31 00:00:00", "2024-02-01 00:00:00"], "seconds"


@pytest.mark.parametrize(
    ("heading", "labels", "expected"),
    [
        ("t (min)", [10, 0, 1], ([0, 1, 10], "min")),
        ("time", [0.5], ([0.5], "")),
        ("hours", [0, 6], ([0, 6], "h")),
        ("step", [0, 5], None),
        ("T", [300], None),
        ("T (K)", [300], None),
        ("date", ["2024-02-01", "2024-01-31"], DAYS),
        ("date", ["2024-02-01T01:00+01:00", "2024-01-31T00:00Z"], DAYS),
        ("date", ["01/02/2024", "31/01/2024"], DAYS),
        ("date", ["2/1/2024 0:00", "1/31/2024 0:00"], DAYS),
        ("date", ["1 Feb 2024", "31 Jan 2024"], DAYS),
        ("date", [20240201, 20240131], DAYS),
        ("date", ["01/02/2024", "02/02/2024"], None),
        ("time", ["before", "after"], None),
    ],
)
def test_a_sheets_times(tmp_path, heading, labels, expected):
    assert times(sheet(tmp_path / "f.csv", heading, labels)) == expected


@pytest.mark.parametrize(
    ("heading", "levels", "down"),
    [("Depth (m)", [0, 5], True), ("p (hPa)", [500, 850], True), ("depth", [-5, 0], False), ("z", [0, 5], False)],
)
def test_a_sheets_depth_and_pressure_point_down(tmp_path, heading, levels, down):
    grid = load(sheet(tmp_path / "f.csv", heading, levels)).grid
    assert (grid.downward, grid.units[:2]) == (down, ("km", "km"))
