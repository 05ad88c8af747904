"""Labels and fields as TIFF, NIfTI and NRRD: they lie on their input, for other programs and for TopoPilot."""

from dataclasses import replace

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from operations.given import Given, as_mesh, globe

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.formats.export import export

SCAN = np.zeros((4, 5, 6), np.uint8)
SCAN[0, :2, :3] = SCAN[2:, 4, 5] = 200
LABELS = (SCAN > 0) * np.array([1, 1, 2, 2])[:, None, None]
AFFINE = np.array([[0, -0.8, 0.3, 10], [0.5, 0, 0, -20], [0, 0.6, 0.4, 30], [0, 0, 0, 1]])


def pores(path):
    return tp.ComputeComponents(tp.LoadScalarField(path), above=100)


def assert_same_places(path, node):
    ours, theirs = tp.LoadScalarField(path).type.grid, node.type.grid
    assert ours.all_positions() == pytest.approx(theirs.all_positions(), abs=1e-5)
    assert ours.geographic == theirs.geographic


@pytest.mark.parametrize("name", ["labels.nii", "labels.nii.gz"])
def test_nifti_labels_have_the_scans_affine_and_the_tables_numbers(tmp_path, name):
    image = nibabel.Nifti1Image(SCAN.T, AFFINE)
    image.header.set_xyzt_units("mm")
    nibabel.save(image, tmp_path / "scan.nii")
    node = pores(tmp_path / "scan.nii")
    assert node.export(tmp_path / name) == [tmp_path / name]
    written = nibabel.load(tmp_path / name)
    assert np.array_equal(np.asarray(written.dataobj).T, LABELS) and written.get_data_dtype() == np.uint8
    assert written.affine == pytest.approx(AFFINE, abs=1e-6) and written.header.get_xyzt_units()[0] == "mm"
    table = node.to_pandas()
    assert table.points.tolist() == [np.count_nonzero(label == LABELS) for label in table.label]


@pytest.mark.parametrize(
    ("space", "signs"), [("left-posterior-superior", (-1, -1, 1)), ("right-anterior-superior", (1, 1, 1))]
)
def test_nrrd_keeps_its_space_and_nifti_turns_it_to_ras(tmp_path, space, signs):
    header = {"space": space, "space directions": AFFINE[:3, :3].T, "space origin": AFFINE[:3, 3]}
    nrrd.write(str(tmp_path / "scan.nrrd"), SCAN.T, header)
    node = pores(tmp_path / "scan.nrrd")
    values, written = nrrd.read(str(*node.export(tmp_path / "labels.nrrd")))
    assert np.array_equal(values.T, LABELS) and written["space"] == space
    assert_same_places(tmp_path / "labels.nrrd", node)
    assert nibabel.load(*node.export(tmp_path / "labels.nii")).affine[:3] == pytest.approx(np.diag(signs) @ AFFINE[:3])


@pytest.mark.parametrize("calibration", [{}, {"unit": "um", "spacing": 2.5, "xorigin": 3, "yorigin": 1}])
def test_tiff_labels_match_the_scan_pixel_for_pixel(tmp_path, calibration):
    tifffile.imwrite(
        tmp_path / "scan.tif", SCAN, imagej=True, resolution=(4, 2), metadata={"axes": "ZYX", **calibration}
    )
    node = pores(tmp_path / "scan.tif")
    assert np.array_equal(tifffile.imread(*node.export(tmp_path / "labels.tif")), LABELS)
    assert_same_places(tmp_path / "labels.tif", node)
    assert tp.LoadScalarField(tmp_path / "labels.tif").type.grid.units == node.type.grid.units


@pytest.mark.parametrize("suffix", [".tif", ".nii", ".nrrd"])
@pytest.mark.parametrize("shape", [(6, 5, 3), (6, 5)])
def test_a_field_comes_back_with_its_values_and_places(tmp_path, suffix, shape):
    grid = replace(Grid.regular(shape, (0.5, 2, 3), (-1, 7, len(shape) - 2)), units=("µm",) * 3)
    values = np.random.default_rng(0).normal(size=grid.size)
    values[4] = np.nan
    (path,) = (node := Given(grid, values)).export(tmp_path / f"field{suffix}")
    np.testing.assert_array_equal(tp.LoadScalarField(path).compute().values, values)
    assert_same_places(path, node)


def test_a_map_becomes_a_geotiff(tmp_path):
    node = Given(globe(30.0), np.arange(globe(30.0).size, dtype=float))
    assert_same_places(*node.export(tmp_path / "map.tif"), node)
    keys = [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633]
    tags = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)), (34735, "H", len(keys), keys)]
    tifffile.imwrite(tmp_path / "utm.tif", SCAN[0], extratags=tags)
    ours = pores(tmp_path / "utm.tif")
    again = tp.ComputeComponents(tp.LoadScalarField(*ours.export(tmp_path / "labels.tif")), above=0)
    assert again.to_pandas()[["x", "y", "lon", "lat"]].equals(ours.to_pandas()[["x", "y", "lon", "lat"]])


def test_many_labels_stay_whole_and_a_series_is_numbered(tmp_path):
    dots = np.zeros((514, 514))
    dots[::2, ::2] = 1
    node = tp.ComputeComponents(Given(Grid.regular(dots.shape), dots.ravel(), 0 * dots.ravel()), above=0)
    assert [file.name for file in node.export(tmp_path / "dots.nii.gz")] == ["dots_0000.nii.gz", "dots_0001.nii.gz"]
    assert len(np.unique(tifffile.imread(node.export(tmp_path / "dots.tif")[0]))) == 257**2 + 1


def test_what_an_image_cannot_hold_is_told_or_refused(tmp_path):
    grid, told = Grid.regular((6, 5, 4), basis=AFFINE[:3, :3]), []
    export([Given(grid, SCAN.ravel() * 1.0).compute()], tmp_path / "turned.tif", False, tell=told.append)
    assert told == ["turned.tif can't hold the orientation."]
    with pytest.raises(BadInput, match=r"\.vtu"):
        Given(as_mesh(grid), SCAN.ravel() * 1.0).export(tmp_path / "mesh.nrrd")
