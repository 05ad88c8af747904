"""Regions, bond critical points and filters, against closed forms and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, on_sphere, places
from scipy import ndimage
from small_files import hills

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.measures import measure_regions
from topopilot.errors import BadInput

PLANE = Grid.regular((81, 61), spacing=(0.25, 0.2), origin=(-5, 2, 0))


def bell(grid, centre, height=1.0):
    return height * np.exp(-((places(grid)[:, :2] - centre) ** 2).sum(axis=1))


@pytest.mark.parametrize("domain", [PLANE, as_mesh(PLANE), as_curvilinear(PLANE)], ids=["grid", "mesh", "curved"])
def test_the_table_has_each_bells_area_integral_and_centre(domain):
    field = Given(domain, bell(PLANE, (0, 8), 2) + bell(PLANE, (10, 7)))
    table = tp.ComputeFeatureRegions(field, by="peak", background=0.05).compute().table()
    heights = np.array([2, 1])
    assert table["size"] == pytest.approx(np.pi * np.log(heights / 0.05), rel=0.03)
    assert table["integral"] == pytest.approx(np.pi * (heights - 0.05), rel=0.005)
    assert table["persistence"] == pytest.approx(heights, abs=1e-6)
    assert [*table["centroid_x"], *table["centroid_y"]] == pytest.approx([0, 10, 8, 7], abs=1e-9)


def test_flat_surroundings_are_in_no_region_whichever_way_the_axes_run():
    values = hills((6, 6, 1), (22, 12, 0.6)).clip(0.1)
    blobs, _ = ndimage.label(values > 0.1)
    for turned in (values, values[::-1, ::-1], values.T):
        field = Given(Grid.regular(turned.shape[::-1]), turned.ravel())
        sizes = tp.ComputeFeatureRegions(field, by="peak").compute().table()["points"]
        assert sizes.tolist() == np.bincount(blobs.ravel())[1:].tolist()


def test_a_basin_and_a_branch_of_a_line_of_values():
    row = [0, 2, 5, 3, 1, 4, 6, 7]
    field = Given(Grid.regular((8, 2)), np.array([row, np.add(row, 0.01)]).ravel())
    labels = {
        by: tp.ComputeFeatureRegions(field, by=by).compute().labels[:8].tolist() for by in ("basin", "basin-branch")
    }
    assert labels == {"basin": [0, 0, 0, 1, 1, 1, 1, 1], "basin-branch": [0, 0, 0, 1, 1, 1, -1, -1]}


def test_a_region_across_the_date_line_has_a_caps_area_and_centre():
    grid = globe(step=1.0)
    pole = np.array([np.cos(np.radians(40)), 0, np.sin(np.radians(40))])
    field = Given(grid, on_sphere(grid)[0] @ pole)
    table = tp.ComputeFeatureRegions(field, by="peak", background=0.8).compute().table()
    assert table["size"] == pytest.approx([2 * np.pi * 6371**2 * 0.2], rel=0.005)
    assert [table["centroid_x"][0], table["centroid_y"][0]] == pytest.approx([0, 40], abs=0.1)


def test_a_region_across_a_seam_keeps_its_centre():
    grid = replace(Grid.regular((30, 20)), periodic=(True, False, False))
    field = Given(grid, np.roll(hills((15, 9, 1)), 14, axis=1).ravel())
    table = tp.ComputeFeatureRegions(field, by="peak", background=0.01).compute().table()
    assert table["centroid_x"] == pytest.approx([29])


def chain_of_carbons(path, core):
    """Three like atoms on a line, so by symmetry each bond's critical point is all but at its middle."""
    centres, ticks = [3.0, 5.4, 7.8], [np.arange(count) * 0.2 for count in (55, 21, 21)]
    x, y, z = np.meshgrid(*ticks, indexing="ij")
    radii = np.array([np.sqrt((x - centre) ** 2 + (y - 2) ** 2 + (z - 2) ** 2) for centre in centres])
    density = (np.exp(-1.8 * radii) + core * 137 * np.exp(-12 * radii)).sum(axis=0)
    head = ["chain", "density", "3 0 0 0", "55 0.2 0 0", "21 0 0.2 0", "21 0 0 0.2"]
    path.write_text("\n".join([*head, *(f"6 6 {centre} 2 2" for centre in centres), *map(str, density.ravel())]))
    return tp.LoadScalarField(path)


@pytest.mark.parametrize("core", [0, 1])
def test_bond_critical_points_outlast_simplifying_and_a_missing_core_is_told(tmp_path, core):
    field = tp.PersistenceSimplification(chain_of_carbons(tmp_path / "chain.cube", core), epsilon=1)
    points = tp.ComputeBondCriticalPoints(field).compute()
    assert points.table()["bond"].tolist() == ["C1-C2", "C2-C3"]
    assert points.positions == pytest.approx(np.array([[4.2, 2, 2], [6.6, 2, 2]]))
    told = " ".join(tp.ComputeFeatureRegions(field, by="peak").compute().findings())
    assert "not Bader charges" in told
    assert ("valence-only" in told) == ("valence-only" in " ".join(points.findings())) == (not core)


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        ({"above": 0.5, "below": 0.95}, [10, 25]),
        ({"x": [26, 8], "y": [0, 10]}, [10]),
        ({"top": 2}, [5, 10]),
        ({"top": 2, "rank": "persistence"}, [5, 25]),
        ({"top": 1, "rank": "lowest", "above": 0.5}, [25]),
        ({"min_persistence": 0.55}, [5, 25]),
    ],
)
def test_a_filter_keeps_the_hills_that_meet_it(conditions, kept):
    values = np.max([hills(peak) for peak in ((5, 5, 1), (10, 5, 0.9), (25, 14, 0.6))], axis=0)
    points = tp.ComputeCriticalPoints(Given(Grid.regular((30, 20)), values.ravel()), kinds=["minima", "maxima"])
    assert tp.FilterPoints(points, kinds=["maxima"], **conditions).compute().positions[:, 0].tolist() == kept


def test_a_filter_by_value_is_refused_for_points_that_have_none(study):
    with pytest.raises(BadInput, match="have no value"):
        tp.FilterPoints(tp.ComputeVectorCriticalPoints(tp.LoadVectorField("eddy.vti")), above=0)


@pytest.mark.parametrize("anchor", range(10))
@pytest.mark.parametrize(("layers", "centre"), [(range(10), 0), (range(-1, 7), 2.5), (range(-8, 1), -4)])
def test_a_wide_region_has_one_centroid_wherever_the_seam_lies(anchor, layers, centre):
    grid = replace(Grid.regular((10, 3), (0.1, 1)), periodic=(True, False, False))
    labels = np.full((3, 10), -1)
    labels[:, (anchor + np.array(layers)) % 10] = 0
    table = measure_regions(grid, labels.ravel(), np.array([anchor]))
    assert table["centroid_x"] == pytest.approx([0.1 * (anchor + centre)])
