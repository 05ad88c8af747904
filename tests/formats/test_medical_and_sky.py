"""DICOM, MetaImage, NRRD over many files, folders of slices, and FITS."""

import struct
import zlib

import numpy as np
import pytest
from formats.examples import PLANE, VOLUME, dicom, fits
from formats.loading import asked, assert_ramp, assert_refused, load, places, ramp_on
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import topopilot as tp


def test_dicom_slices_go_by_their_places_whatever_their_names(tmp_path):
    for name, z in {"b": 0, "1.2.3": 10, "a": 2, "c.dcm": 4}.items():
        dicom(tmp_path / name, (2 * z, 2, z), InstanceNumber=1)
    (tmp_path / "README.txt").write_text("Scan 1")
    node = tp.LoadScalarField(tmp_path)
    assert_ramp(field := node.compute())
    assert node.type.steps is None and field.grid.shape == (4, 3, 4)
    assert (field.units, field.grid.units, field.grid.anatomy) == ("HU", ("mm",) * 3, "LPS")
    node.export(tmp_path / "out.vts")


def test_a_sagittal_slice_and_its_padding(tmp_path):
    assert_ramp(field := load(dicom(tmp_path / "f.dcm", (2, 2, 6), (0, 1, 0, 0, 0, -1))))
    assert np.ptp(places(field), axis=0).tolist() == [0, 6, 6]
    import pydicom

    data = pydicom.dcmread(tmp_path / "f.dcm")
    data.add_new("PixelPaddingValue", "US", int(data.pixel_array[0, 0]))
    data.save_as(tmp_path / "f.dcm")
    assert places(field)[np.isnan(load(tmp_path / "f.dcm").values)].tolist() == [[2, 2, 6]]


def test_dicom_times_echoes_and_series(tmp_path):
    def write(folder, **varying):
        folder.mkdir()
        for z in range(2):
            for n in range(2):
                tags = {key: values[n] for key, values in varying.items()}
                dicom(folder / f"{z}_{n}.dcm", (0, 0, z), offset=2 * n, InstanceNumber=n, **tags)
        return folder

    node = tp.LoadScalarField(write(tmp_path / "cine", TriggerTime=(0, 40)))
    assert node.type.timeline.title(1) == "time 0.04 s"
    assert_ramp(node.compute()[1], 2)
    assert asked(write(tmp_path / "echo", TriggerTime=(0, 40), EchoTime=(5, 9)))[0] == "axes"
    assert_ramp(load(tmp_path / "echo", axes="frame=1"), 2)
    both = write(tmp_path / "both", SeriesInstanceUID=("1.5", "1.6"), SeriesDescription=("T1 axial", "T2"))
    assert asked(both) == ("array", ("T1_axial", "T2"))
    assert_ramp(load(both, array="T2"), 2)
    (tmp_path / "cine/1_1.dcm").unlink()
    with pytest.raises(tp.TopoPilotError, match="some slices come 1 times and others 2"):
        load(tmp_path / "cine")


def test_compressed_dicom_with_signed_values(tmp_path):
    import imagecodecs
    import pydicom

    data = pydicom.dcmread(dicom(tmp_path / "f.dcm", RescaleSlope=1, RescaleIntercept=0))
    stored = (PLANE - 100).astype(np.int16)
    data.update({"PixelRepresentation": 1, "BitsStored": 12, "HighBit": 11})
    data.PixelData = pydicom.encaps.encapsulate([imagecodecs.jpegls_encode(stored.view(np.uint16) & 0xFFF)])
    data.file_meta.TransferSyntaxUID, data["PixelData"].VR = pydicom.uid.JPEGLSLossless, "OB"
    data.save_as(tmp_path / "f.dcm")
    assert_array_equal(load(tmp_path / "f.dcm").values, stored.ravel())


def slices(folder, values):
    for z in range(values.shape[2]):
        (folder / f"part{z + 1:02}").write_bytes(values[..., z].astype(">f8").tobytes("F"))
    return "part%02d 1 5 1", "LIST\n" + "".join(f"part{z + 1:02}\n" for z in range(values.shape[2]))


def test_metaimage_turned_packed_and_in_many_files(tmp_path):
    values = ramp_on((4, 3, 5), [[0, 2, 0], [-3, 0, 0], [0, 0, 1]], (5, 6, 7))
    head = "NDims = 3\nDimSize = 4 3 5\nElementType = MET_DOUBLE\nBinaryDataByteOrderMSB = True\nOffset = 5 6 7\n"
    head += "TransformMatrix = 0 1 0 -1 0 0 0 0 1\nElementSpacing = 2 3 1\n"
    for entry in slices(tmp_path, values):
        (tmp_path / "f.mhd").write_text(f"{head}ElementDataFile = {entry}")
        assert_ramp(load(tmp_path / "f.mhd"))
    packed = zlib.compress(values.astype(">f8").tobytes("F"))
    (tmp_path / "f.mha").write_bytes(f"{head}CompressedData = True\nElementDataFile = LOCAL\n".encode() + packed)
    assert_ramp(load(tmp_path / "f.mha"))
    (tmp_path / "part03").unlink()
    assert_refused(tmp_path / "f.mhd", "part03, and there is no such file")


def test_nrrd_over_many_files(tmp_path):
    head = "NRRD0004\ntype: double\ndimension: 3\nsizes: 4 3 5\nspacings: 1 1 1\nendian: big\nencoding: raw\n"
    for entry in slices(tmp_path, VOLUME):
        (tmp_path / "f.nhdr").write_text(f"{head}space: left-posterior-superior\ndata file: {entry}")
        assert_ramp(field := load(tmp_path / "f.nhdr"))
        assert field.grid.anatomy == "LPS"


def test_numbered_pictures_are_slices_or_steps_as_the_user_says(tmp_path):
    for z in (1, 2, 4):
        Image.fromarray((PLANE[::-1] + 10_000 * (z - 1)).astype(np.uint16)).save(tmp_path / f"s{z}.png")
    assert asked(tmp_path) == ("join", ("slices", "stored"))
    assert_ramp(load(tmp_path, join="stored", step=1), 10_000)
    assert_ramp(field := load(tmp_path, join="slices"))
    assert field.grid.ticks[2].tolist() == [0, 1, 3]
    assert load(tmp_path, spacing=(2, 2, 5)).grid.bounds[1].tolist() == [6, 4, 15]
    Image.new("L", (9, 9)).save(tmp_path / "s5.png")
    with pytest.raises(tp.TopoPilotError, match=r"s5\.png .* another grid"):
        load(tmp_path, join="slices")


def test_a_voxel_size_replaces_an_images_own(tmp_path):
    import tifffile

    path, stack = tmp_path / "f.tif", VOLUME.T.astype("f4")
    tifffile.imwrite(path, stack, imagej=True, resolution=(100, 100), metadata={"unit": "inch", "axes": "ZYX"})
    assert load(path).grid.units == ("inch", "inch", "level")
    grid = load(path, spacing="1.5 µm").grid
    assert grid.units == ("µm",) * 3 and grid.axis_titles[2] == "z (µm)"
    assert_allclose(grid.bounds, [[0, 0, 0], [4.5, 3, 6]])
    assert_allclose(load(stack, spacing="1x2x3 mm").grid.bounds[1], [3, 4, 12])
    assert asked(path, spacing="2 kg")[0] == "spacing"


def test_fits_is_scaled_blanked_and_dated(tmp_path):
    from astropy.io.fits import setval

    path = fits(
        tmp_path / "f.fits", PLANE.astype(np.int16), BUNIT="Jy", BLANK=101, **{"DATE-OBS": "2020-01-02T03:04:00"}
    )
    setval(path, "BSCALE", value=0.5, do_not_scale_image_data=True)
    node = tp.LoadScalarField(path)
    assert_array_equal(node.compute().values, np.where(PLANE == 101, np.nan, PLANE / 2).ravel())
    assert (node.type.units, node.type.timeline.title(0)) == ("Jy", "2020-01-02 03:04")


def test_a_cube_on_the_sky_is_not_on_the_earth(tmp_path):
    from astropy.wcs import WCS

    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 266, "CRVAL2": -60, "CRPIX1": 2, "CRPIX2": 1}
    cards |= {"CDELT1": -0.1, "CDELT2": 0.1, "CTYPE3": "VRAD", "CUNIT3": "km/s", "CDELT3": 2, "CRVAL3": 10, "CRPIX3": 1}
    node = tp.LoadScalarField(fits(tmp_path / "f.fits", VOLUME.T, **cards))
    grid = node.compute().grid
    assert grid.units[2] == "km/s"
    assert_allclose(grid.bounds, [[-0.1, 0, 10], [0.2, 0.2, 18]])
    peak = tp.ComputeCriticalPoints(node, kinds=["maxima"]).to_pandas()
    assert_allclose(peak[["lon", "lat"]].iloc[0], WCS(cards).celestial.all_pix2world(3, 2, 0))
    assert not tp.LoadScalarField(tmp_path / "f.fits", axes="vrad=0").type.grid.is_on_earth


def test_a_scanners_tree_of_folders_where_one_series_is_faulty(tmp_path):
    for name, heights in {"good": (0, 2, 4), "bad": (0, 0, 2)}.items():
        (folder := tmp_path / "patient" / name).mkdir(parents=True)
        for number, z in enumerate(heights):
            dicom(folder / f"I{number}", (0, 2, z), SeriesDescription=name, SeriesInstanceUID=f"1.{len(name)}")
    (tmp_path / "notes.txt").write_text("Scan 1")
    assert_ramp(field := load(tmp_path, array="good"))
    assert field.grid.shape == (4, 3, 3)
    with pytest.raises(tp.TopoPilotError, match="some slices come 1 times and others 2"):
        load(tmp_path, array="bad")


def test_dicom_with_no_suffix_is_refused_for_its_own_fault_and_needs_no_preamble(tmp_path):
    import pydicom

    data = pydicom.dcmread(path := dicom(tmp_path / "IM1", (0, 2, 0)))
    path.write_bytes(path.read_bytes()[:-4])
    assert_refused(path, "cut off")
    data.preamble, data.file_meta = None, pydicom.dataset.FileMetaDataset()
    data.ImageType = ["ORIGINAL", "PRIMARY"]
    data.save_as(path, implicit_vr=True)
    assert_ramp(load(path))
    del data.PixelData
    data.SOPClassUID = pydicom.uid.RTPlanStorage
    data.save_as(path, implicit_vr=True)
    assert_refused(path, "no image, but DICOM's RT Plan")


def test_a_siemens_mosaic_is_a_volume(tmp_path):
    import pydicom

    def entry(name, *texts):
        items = b"".join(struct.pack("<4i4s", 4, 4, 77, 4, text) for text in texts)
        return struct.pack("<64si4s3i", name, len(texts), b"IS", 0, len(texts), 77) + items

    data = pydicom.dcmread(dicom(path := tmp_path / "f.dcm", (-4, -4.5, 8), RescaleSlope=1, RescaleIntercept=0))
    slices = ramp_on((4, 3, 4), np.diag([2, 3, -2]), (0, 0, 8)).T / 2
    mosaic = np.block([[slices[0], slices[1]], [slices[2], 0 * slices[3]]]).astype(np.uint16)
    data.set_pixel_data(mosaic, "MONOCHROME2", 16)
    data.update({"ImageType": ["ORIGINAL", "MOSAIC"], "SpacingBetweenSlices": 2, "RescaleSlope": 2})
    entries = entry(b"NumberOfImagesInMosaic", b"3") + entry(b"SliceNormalVector", b"0", b"0", b"-1")
    header = b"SV10\4\3\2\1" + struct.pack("<2I", 2, 77) + entries
    data.private_block(0x29, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
    data.save_as(path)
    assert_ramp(field := load(path))
    assert field.grid.shape == (4, 3, 3)


def test_an_enhanced_image_is_placed_by_its_standard_groups_and_not_by_private_ones(tmp_path):
    import pydicom

    def placed(*position):
        (item := pydicom.Dataset()).ImagePositionPatient = list(position)
        return [item]

    data = pydicom.dcmread(dicom(path := tmp_path / "f.dcm", (0, 0, 0)))
    stored = (ramp_on((4, 3, 2), np.diag([2, 3, 2]), (4, 0, 0)).T + 1024) / 2
    data.set_pixel_data(stored.astype(np.uint16), "MONOCHROME2", 16)
    data.PerFrameFunctionalGroupsSequence = [pydicom.Dataset(), pydicom.Dataset()]
    for z, group in zip((0, 2), data.PerFrameFunctionalGroupsSequence, strict=True):
        group.PlanePositionSequence = placed(4, 0, z)
        group.private_block(0x2005, "Philips MR Imaging DD 005", create=True).add_new(0x0F, "SQ", placed(3, -1.5, z))
    data.save_as(path)
    assert_ramp(field := load(path))
    assert field.grid.shape == (4, 3, 2)
