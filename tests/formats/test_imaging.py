import imagecodecs
import mrcfile
import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from formats.loading import asked, assert_ramp, assert_refused, cut, load, places, ramp, ramp_on
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import topopilot as tp

SHAPE, ORIGIN = (3, 4, 5), (-1, 2, 0.5)
TURNED = np.array([[0, -2, 0], [0.5, 0, 0], [0, 0, -1]])
TENSOR = np.array([[1.0, 4, 5], [4, 2, 6], [5, 6, 3]])
PICTURE = ramp(np.arange(7), np.arange(3)[::-1, None]).astype(np.uint8)
SYMMETRIC = "LoadSymmetricTensorField"


def nifti(path, values, steps=TURNED, intent="none", kind=nibabel.Nifti1Image):
    image = kind(values, nibabel.affines.from_matvec(steps.T, ORIGIN))
    image.header.set_intent(intent)
    image.to_filename(path)
    return path


@pytest.mark.parametrize(
    ("name", "kind"), [("f.nii", nibabel.Nifti2Image), ("F.NII.GZ", nibabel.Nifti1Image), ("f.hdr", nibabel.Nifti1Pair)]
)
def test_nifti_series(tmp_path, name, kind):
    values = ramp_on(SHAPE, TURNED, ORIGIN)[..., None] + [0, 7]
    assert_ramp(load(nifti(tmp_path / name, values, kind=kind), step=1), 7)


def test_a_nifti_with_no_transform_is_not_mirrored(tmp_path):
    image = nibabel.Nifti1Image(ramp_on(SHAPE, np.diag([2.0, 3, 1])), None)
    image.header.set_zooms((2, 3, 1))
    image.header["xyzt_units"] = 5
    image.to_filename(tmp_path / "f.nii")
    assert_ramp(load(tmp_path / "f.nii"))


def test_a_nifti_tensor_asks_only_what_it_does_not_say(tmp_path):
    path = nifti(tmp_path / "f.nii", np.broadcast_to(np.arange(1.0, 7), (*SHAPE, 6)), np.eye(3))
    assert asked(path) == ("axes", ("x,y,z,c", "x,y,z,t"))
    parameter, choices = asked(path, SYMMETRIC)
    readings = {load(path, SYMMETRIC, order=one, frame="world").values.tobytes() for one in choices}
    assert parameter == "order" and len(readings) == 5
    assert_array_equal(load(path, SYMMETRIC, order="xx, yy, zz, xy, xz, yz", frame="world").values[7], TENSOR)
    assert asked(path, SYMMETRIC, order="xx,yy,zz,xy,yx,yz")[0] == "order"
    lower = np.broadcast_to(TENSOR[np.tril_indices(3)], (*SHAPE, 1, 6))
    path = nifti(tmp_path / "g.nii", lower, np.diag([-2.0, 2, 2]), "symmetric matrix")
    assert asked(path, SYMMETRIC)[0] == "frame"
    assert_array_equal(load(path, SYMMETRIC, frame="world").values[0], TENSOR)
    assert_array_equal(load(path, SYMMETRIC, frame="grid").values[0], [[1, -4, -5], [-4, 2, 6], [-5, 6, 3]])


@pytest.mark.parametrize("name", ["f.mrc", "f.map.gz"])
def test_mrc_with_permuted_axes_and_a_skewed_cell(tmp_path, name):
    steps = np.array([[2, 0, 0], [-1, np.sqrt(3), 0], [0, 0, 2]])
    values = ramp_on(SHAPE, steps, np.array([2, 3, 1]) @ steps).transpose(1, 0, 2).astype(np.float32)
    with mrcfile.new(tmp_path / name, values, "gzip" if name.endswith("gz") else None) as file:
        header = file.header
        header.mapc, header.mapr, header.maps, header.nxstart, header.nystart, header.nzstart = 3, 1, 2, 1, 2, 3
        header.mx, header.my, header.mz, header.cella, header.cellb = 10, 10, 10, (20, 20, 20), (90, 90, 120)
    assert_ramp(load(tmp_path / name))


@pytest.mark.parametrize(("name", "encoding"), [("f.nrrd", "gzip"), ("f.nhdr", "raw"), ("f.nrrd", "ascii")])
def test_nrrd(tmp_path, name, encoding):
    fields = {"space": "RAS", "space directions": TURNED, "space origin": ORIGIN, "encoding": encoding}
    nrrd.write(str(tmp_path / name), ramp_on(SHAPE, TURNED, ORIGIN), fields)
    assert_ramp(load(tmp_path / name))
    assert_ramp(load(tmp_path))
    plain = {"spacings": [2, 3], "axis mins": [1, 1], "centerings": ["node", "cell"]}
    nrrd.write(str(tmp_path / name), ramp_on((3, 4, 1), np.diag([2, 3, 1]), (1, 2.5, 0))[..., 0], plain)
    assert_ramp(load(tmp_path / name))


def test_an_nrrd_axis_with_no_spacing_is_not_in_space(tmp_path):
    plane = ramp_on((3, 4, 1), np.diag([2, 3, 1]))[..., 0]
    nrrd.write(str(tmp_path / "f.nrrd"), np.stack([plane, -plane]), {"spacings": [np.nan, 2, 3]})
    field = load(tmp_path / "f.nrrd", "LoadVectorField")
    assert_allclose(field.values, ramp(*places(field).T)[:, None] * [1, -1])


def test_a_masked_nrrd_tensor_in_its_measurement_frame(tmp_path):
    values = np.tile(np.array([1, *TENSOR[np.triu_indices(3)]])[:, None, None, None], SHAPE)
    values[0, 0, 0, 0] = 0
    fields = {
        "space": "RAS",
        "kinds": ["3D-masked-symmetric-matrix", *["space"] * 3],
        "space directions": [[np.nan] * 3, *TURNED],
        "measurement frame": np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    }
    nrrd.write(str(tmp_path / "f.nrrd"), values, fields)
    field = load(tmp_path / "f.nrrd", SYMMETRIC)
    assert field.missing_count == 1
    assert_array_equal(np.diag(field.values[1]), [3, 1, 2])


def test_pictures_are_upright_and_keep_their_depth(tmp_path):
    Image.fromarray(PICTURE).convert("RGB").save(tmp_path / "grey.png")
    Image.fromarray(PICTURE).convert("P").save(tmp_path / "palette.png")
    Image.fromarray(PICTURE).save(tmp_path / "f.tif", compression="tiff_lzw", dpi=(300, 300))
    tifffile.imwrite(tmp_path / "turned.tif", PICTURE.T, extratags=[(274, 3, 1, 5, True)])
    tifffile.imwrite(tmp_path / "unoriented.tif", PICTURE, extratags=[(274, 3, 1, 0, True)])
    (tmp_path / "alpha.png").write_bytes(imagecodecs.png_encode(np.dstack([PICTURE, PICTURE + np.uint16(300)])))
    for path in tmp_path.iterdir():
        assert_ramp(load(path))
    colours = PICTURE[..., None] + np.uint16([0, 1000, 2000, 1])
    colours[0, 0, 3] = 0
    (tmp_path / "f.png").write_bytes(imagecodecs.png_encode(colours))
    assert asked(tmp_path / "f.png") == ("array", ("red", "green", "blue"))
    assert_array_equal(load(tmp_path / "f.png", array="blue").values[:2], [np.nan, 2201])


def test_tiff_stacks(tmp_path):
    stack = ramp_on((6, 5, 2), np.diag([0.5, 0.5, 3])).T[:, ::-1].astype(np.float32)
    hyper = stack[None, :, None] + np.float32([[0, 1], [2, 3]])[:, None, :, None, None]
    notes = {"axes": "TZCYX", "spacing": 3, "unit": "um"}
    tifffile.imwrite(tmp_path / "imagej.tif", hyper, imagej=True, resolution=(2, 2), metadata=notes)
    sizes = {"axes": "TZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3}
    tifffile.imwrite(tmp_path / "f.ome.tif", hyper, metadata=sizes)
    for name in ("imagej.tif", "f.ome.tif"):
        assert_ramp(load(tmp_path / name, array="channel_2", step=1), 3)
    for page in ramp_on((6, 5, 2)).T[:, ::-1]:
        tifffile.imwrite(tmp_path / "appended.tif", page, append=True)
    assert_ramp(load(tmp_path / "appended.tif"))
    assert load(tmp_path / "appended.tif").grid.shape == (6, 5, 2)
    assert tp.LoadScalarField(tmp_path / "appended.tif", axes="t,y,x").type.steps == 2


def test_geotiff(tmp_path):
    tags = [
        (33550, "d", 3, (2, 1, 0)),
        (33922, "d", 6, (0, 0, 0, 10, 50, 0)),
        (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 2, 1025, 0, 1, 1)),
        (42113, "s", 0, "200"),
    ]
    tifffile.imwrite(tmp_path / "f.tif", PICTURE, extratags=tags)
    field = load(tmp_path / "f.tif")
    assert field.grid.geographic
    assert_allclose(places(field)[np.isnan(field.values)], [[11, 49.5, 0]])


def test_gdal_packing_and_a_rounded_mark_for_no_data(tmp_path):
    notes = '<Item sample="0" role="scale">0.5</Item><Item sample="0" role="offset">10</Item>'
    tags = [(42112, "s", 0, f"<GDALMetadata>{notes}</GDALMetadata>"), (42113, "s", 0, "-3.40282e+38")]
    tifffile.imwrite(tmp_path / "f.tif", np.float32([[np.finfo(np.float32).min, 2], [4, 6]]), extratags=tags)
    assert_array_equal(load(tmp_path / "f.tif").values, [np.nan, 11, 12, 13])


def test_cut_off_files(tmp_path):
    values = np.random.default_rng(0).random((9, 9, 9), np.float32)
    nifti(tmp_path / "f.nii", values), nifti(tmp_path / "f.nii.gz", values)
    mrcfile.write(tmp_path / "f.mrc", values)
    nrrd.write(str(tmp_path / "f.nrrd"), values), nrrd.write(str(tmp_path / "raw.nrrd"), values, {"encoding": "raw"})
    tifffile.imwrite(tmp_path / "f.tif", values)
    Image.fromarray(np.uint8(values.reshape(27, 27) * 255)).save(tmp_path / "f.png")
    tifffile.imwrite(tmp_path / "pages.tif", values, metadata=None, compression="zlib")
    for path in tmp_path.iterdir():
        assert_refused(cut(path, path.stat().st_size // 2), "can't be read")
        path.write_text("not what its name says")
        assert_refused(path, "can't be read")
