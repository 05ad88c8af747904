"""Signs, scales, offsets, units and masks, as each format's specification has them."""

import h5py
import mrcfile
import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
import xarray as xr
import zarr
from formats.loading import asked, assert_refused, load, places
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

STORED = np.array([[0, 10, 250], [3, 128, 7]], np.uint8)
FLAT = STORED.ravel().astype(float)
VALID = np.array([[True, True, False], [True, False, True]])
MASKED = np.where(VALID, STORED, np.nan).ravel()
IMOD = 1146047817


def mrc(path, extra, extremes, version=20140):
    with mrcfile.new(path) as file:
        file.set_data(np.stack([STORED] * 2).view(np.int8))
        file.header.dmin, file.header.dmax = extremes
        file.header.origin, file.header.nversion = (1, 2, 3), version
    with path.open("r+b") as file:
        file.seek(152)
        file.write(np.array(extra, "<i4").tobytes())
    return path


@pytest.mark.parametrize(
    ("extra", "extremes", "third"),
    [((IMOD, 0), (0, 0), 250), ((IMOD, 1), (0, 250), -6), ((0, 0), (0, 250), 250), ((0, 0), (-128, 10), -6)],
)
def test_the_sign_of_mrc_bytes(tmp_path, extra, extremes, third):
    assert load(mrc(tmp_path / "f.rec", extra, extremes)).values[2] == third


@pytest.mark.parametrize(("flags", "version", "sign"), [(0, 0, -1), (4, 0, 1), (0, 20140, 1)])
def test_the_sign_of_imods_origin(tmp_path, flags, version, sign):
    field = load(mrc(tmp_path / "f.rec", (IMOD, flags), (0, 250), version))
    assert_array_equal(places(field)[0], sign * np.array([1, 2, 3]))


def test_packed_half_bytes_are_refused(tmp_path):
    assert_refused(mrc(tmp_path / "f.rec", (IMOD, 16), (0, 15)), "two values")


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({"cf": 0, "c0": 100, "c1": -0.5}, 100 - FLAT / 2),
        ({"cf": 0, "c0": -8, "c1": 1, "zeroclip": True}, np.maximum(FLAT - 8, 0)),
        ({"cf": 1, "c0": 1, "c1": 2, "c2": 3}, 1 + 2 * FLAT + 3 * FLAT**2),
        ({"cf": 4, "c0": 2, "c1": 0.01}, 2 * np.exp(FLAT / 100)),
        ({"cf": 7, "c0": 1, "c1": 1, "c2": 10, "c3": 5}, 5 - 40 / (10 + FLAT)),
        ({"cf": 21}, np.log10(255 / np.array([0.5, 10, 250, 3, 128, 7]))),
        ({"cf": 20}, FLAT),
    ],
)
def test_imagej_calibration(tmp_path, notes, expected):
    tifffile.imwrite(tmp_path / "f.tif", STORED, imagej=True, metadata={**notes, "vunit": "\\u00B5M"})
    field = load(tmp_path / "f.tif")
    assert_allclose(field.values, expected)
    assert field.units == "µM"


def test_imagej_signed_values_floats_and_an_unknown_function(tmp_path):
    path, notes = tmp_path / "f.tif", {"cf": 0, "c0": -32768, "c1": 1, "vunit": "Gray Value"}
    for stored in (np.uint16(STORED) + 32760, np.int16(STORED) - 8, np.float32(STORED) - 8):
        tifffile.imwrite(path, stored, imagej=True, metadata=notes)
        assert (load(path).values.tolist(), load(path).units) == ((FLAT - 8).tolist(), "")
    tifffile.imwrite(path, STORED, imagej=True, metadata={"cf": 22})
    assert_refused(path, "calibration")


@pytest.mark.parametrize("metadata", [None, {}])
@pytest.mark.parametrize("pages", [1, 3, 9])
def test_tiff_masks(tmp_path, metadata, pages):
    with tifffile.TiffWriter(tmp_path / "f.tif") as file:
        for page in range(pages):
            file.write(STORED, metadata=metadata)
            file.write(VALID | (page == 1), photometric="mask", subfiletype=4, metadata=metadata)
    assert_array_equal(load(tmp_path / "f.tif").values, np.ravel([FLAT if n == 1 else MASKED for n in range(pages)]))


def test_a_mask_with_overviews_or_in_its_own_file(tmp_path):
    colours, valid = np.tile(STORED[..., None], (32, 32, 3)), np.tile(VALID, (32, 32))
    with tifffile.TiffWriter(tmp_path / "f.tif") as file:
        for stride, reduced in ((1, 0), (2, 1)):
            file.write(colours[::stride, ::stride], subfiletype=reduced, metadata=None)
            file.write(valid[::stride, ::stride], photometric="mask", subfiletype=4 + reduced, metadata=None)
    assert_array_equal(np.isnan(load(tmp_path / "f.tif", array="green").values), ~valid.ravel())
    tifffile.imwrite(tmp_path / "g.tif", STORED)
    tifffile.imwrite(tmp_path / "g.tif.msk", VALID * np.uint8(255))
    assert_array_equal(load(tmp_path / "g.tif").values, MASKED)


def test_what_is_transparent_is_missing(tmp_path):
    picture = Image.fromarray(np.dstack([STORED, VALID * np.uint8(51)]))
    for name, mode, array in (("f.tif", "LA", None), ("g.tif", "RGBA", "blue"), ("f.png", "LA", None)):
        picture.convert(mode).save(tmp_path / name)
        assert_array_equal(load(tmp_path / name, array=array).values, MASKED)
    tifffile.imwrite(tmp_path / "h.tif", np.asarray(picture), photometric="minisblack", extrasamples=["assocalpha"])
    assert_allclose(load(tmp_path / "h.tif").values, MASKED * 5)
    tifffile.imwrite(tmp_path / "i.tif", np.asarray(picture), photometric="minisblack", extrasamples=["unspecified"])
    assert_array_equal(load(tmp_path / "i.tif", array="channel_1").values, FLAT)
    Image.fromarray(np.where(VALID, STORED, 99).astype(np.uint8)).save(tmp_path / "g.png", transparency=99)
    assert_array_equal(load(tmp_path / "g.png").values, MASKED)


def test_a_pictures_values_are_its_brightness(tmp_path):
    tifffile.imwrite(tmp_path / "white.tif", 255 - STORED, photometric="miniswhite")
    indexed = Image.fromarray(255 - STORED)
    indexed.putpalette([255 - index for index in range(256) for _ in "RGB"])
    indexed.save(tmp_path / "palette.tif")
    for path in tmp_path.iterdir():
        assert_array_equal(np.asarray(Image.open(path).convert("L")), STORED)
        assert_array_equal(load(path).values, FLAT)
    tifffile.imwrite(tmp_path / "imagej.tif", STORED, imagej=True, photometric="miniswhite")
    assert_array_equal(load(tmp_path / "imagej.tif").values, FLAT)
    tifffile.imwrite(tmp_path / "booleans.tif", VALID)
    assert_array_equal(load(tmp_path / "booleans.tif").values, VALID.ravel())


def test_an_animated_png_is_refused(tmp_path):
    Image.fromarray(STORED).save(tmp_path / "f.png", save_all=True, append_images=[Image.fromarray(~STORED)])
    assert_refused(tmp_path / "f.png", "animated")


def test_colours_are_channels(tmp_path):
    pixels = np.stack([STORED, STORED // 2, STORED // 3, VALID * np.uint8(255)])
    nrrd.write(str(tmp_path / "f.nrrd"), pixels.transpose(0, 2, 1), {"kinds": ["RGBA-color", "domain", "domain"]})
    records = np.ascontiguousarray(pixels.T).view([(name, "u1") for name in "RGBA"])
    nibabel.Nifti1Image(records, np.eye(4)).to_filename(tmp_path / "f.nii")
    for path in tmp_path.iterdir():
        assert asked(path) == ("array", ("red", "green", "blue", "alpha"))
        assert_array_equal(load(path, array="green").values, MASKED // 2)


@pytest.mark.parametrize(("shape", "layout"), [((3, 9, 8), "c,x,y"), ((9, 8, 4), "x,y,c")])
def test_an_nrrd_that_may_be_a_colour_picture_is_asked_about(tmp_path, shape, layout):
    nrrd.write(str(path := tmp_path / "f.nrrd"), np.zeros(shape, np.uint8))
    assert asked(path) == ("axes", (layout, "x,y,z"))
    assert load(path, axes=layout, array="values[1]").grid.shape == (9, 8, 1)
    nrrd.write(str(path), np.zeros(shape, np.uint8), {"kinds": ["domain"] * 3})
    assert load(path).grid.shape == shape


@pytest.mark.parametrize(
    ("attributes", "of_file", "offset"),
    [
        ({"ScaleFactor": [0.5], "Offset": [20.0], "MissingValue": [250], "Units": np.bytes_("K")}, {}, 20),
        ({"Slope": 0.5, "Intercept": 20, "ValidRange": [0, 200], "Unit": "K"}, {}, 20),
        ({"scale_factor": 0.5, "add_offset": 20, "_FillValue": 250, "units": "K"}, {}, 20),
        ({"scale_factor": 0.5, "add_offset": 20, "_FillValue": 250, "units": "K", "calibrated_nt": 5}, {}, -10),
        ({"scale_factor": 0.5, "add_offset": 20, "fillvalue": 250, "units": "K"}, {"CoreMetadata.0": '"MODIS"'}, -10),
    ],
)
def test_hdf_calibration(tmp_path, attributes, of_file, offset):
    with h5py.File(tmp_path / "f.he5", "w") as file:
        file.create_dataset("HDFEOS/SWATHS/s/Data Fields/T", data=STORED).attrs.update(attributes)
        file.attrs.update(of_file)
    field = load(tmp_path / "f.he5")
    assert_allclose(field.values, np.where(FLAT == 250, np.nan, FLAT / 2 + offset))
    assert field.units == "K"


@pytest.mark.parametrize(
    ("dtype", "scale", "expected"), [("u1", 2, 2 * FLAT + 3), ("u1", "log", FLAT), ("f4", 2, FLAT)]
)
def test_a_bare_scale_and_offset_only_unpack_integers(tmp_path, dtype, scale, expected):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file.create_dataset("f", data=STORED, dtype=dtype).attrs.update(Scale=scale, Offset=3)
    assert_array_equal(load(tmp_path / "f.h5").values, expected)


@pytest.mark.parametrize(("fill", "read"), [(0, 0), (1, 1), (-9999, np.nan)])
def test_what_fills_unwritten_chunks_is_missing_only_if_it_is_a_mark(tmp_path, fill, read):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        file.create_dataset("f", (2, 3), "i2", chunks=(1, 3), fillvalue=fill)[0] = 5
    zarr.create_array(tmp_path / "f.zarr", shape=(2, 3), dtype="i2", chunks=(1, 3), fill_value=fill)[0] = 5
    for path in tmp_path.iterdir():
        assert_array_equal(load(path).values, [5] * 3 + [read] * 3)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("version", [2, 3])
def test_zeros_in_zarr_are_values_unless_xarray_was_told_otherwise(tmp_path, version):
    named = {"_ARRAY_DIMENSIONS": ["y", "x"]}
    image = {"multiscales": [{"axes": ["y", "x"], "datasets": [{"path": "0"}]}]}
    for name, attributes in (("plain.zarr", {}), ("ome.zarr", image)):
        group = zarr.create_group(tmp_path / name, attributes=attributes, zarr_format=version)
        group.create_array("0", data=STORED, attributes=named, fill_value=0)
    zarr.consolidate_metadata(tmp_path / "ome.zarr")
    data = xr.Dataset({"f": (("y", "x"), STORED)})
    data.to_zarr(tmp_path / "xarray.zarr", zarr_format=version)
    for path in tmp_path.iterdir():
        assert_array_equal(load(path).values, FLAT)
    data.to_zarr(tmp_path / "marked.zarr", zarr_format=version, encoding={"f": {"_FillValue": 0}})
    assert load(tmp_path / "marked.zarr").missing_count == 1
