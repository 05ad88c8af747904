"""Connected components and their filter, against SciPy and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, globe, places
from scipy import ndimage, sparse

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.topology.complexes import Lattice
from topopilot.topology.components import label_components, neighbour_offsets


def image(values, **grid):
    return Given(Grid.regular(values.shape[::-1], **grid), values.ravel())


def same_partition(ours, theirs):
    return len({*zip(ours.ravel(), theirs.ravel(), strict=True)}) == len(np.unique(ours)) == len(np.unique(theirs))


@pytest.mark.parametrize(("connectivity", "rank"), [(4, 1), (8, 2), (6, 1), (18, 2), (26, 3)])
def test_components_and_their_measures_are_scipys(connectivity, rank):
    shape = (40, 50) if connectivity in (4, 8) else (9, 12, 15)
    values = np.random.default_rng(connectivity).random(shape).astype(np.float32)
    level = 0.6 if len(shape) == 2 else 0.87
    labels, count = ndimage.label(values > level, ndimage.generate_binary_structure(len(shape), rank))
    found = tp.ComputeComponents(image(values, spacing=(0.5, 2, 3)), above=level, connectivity=connectivity).compute()
    table = found.table()
    assert same_partition(found.labels, labels) and found.count == count > 10
    index = labels.ravel()[np.unique(found.labels, return_index=True)[1][1:]]
    assert table["points"].tolist() == sorted(np.bincount(labels.ravel())[1:], reverse=True)
    assert table["size"] == pytest.approx(table["points"] * (1 if len(shape) == 2 else 3))
    for column, measure in ("mean", ndimage.mean), ("min", ndimage.minimum), ("max", ndimage.maximum):
        assert table[column] == pytest.approx(measure(values, labels, index))
    centres = np.array(ndimage.center_of_mass(labels > 0, labels, index))
    assert table["x"] == pytest.approx(0.5 * centres[:, -1]) and table["y"] == pytest.approx(2 * centres[:, -2])
    rim = np.ones(shape, bool)
    rim[(slice(1, -1),) * len(shape)] = False
    assert table["on_boundary"].tolist() == np.isin(index, labels[rim]).tolist()


@pytest.mark.parametrize("shape", [(7, 6, 5), (9, 1, 8), (11, 8, 1), (3, 3, 3), (12, 1, 1)])
def test_every_connectivity_joins_across_every_seam(shape):
    random = np.random.default_rng(1)
    for periodic in np.ndindex(2, 2, 2):
        lattice = Lattice(shape, tuple(bool(wraps) for wraps in periodic))
        ids = np.arange(lattice.size).reshape(shape, order="F")
        for connectivity in (None, 4, 8) if lattice.dimension == 2 else (None, 6, 18, 26):
            inside, edges = random.random(lattice.size) < (0.45 if lattice.dimension == 2 else 0.15), []
            for offset in neighbour_offsets(lattice.dimension, connectivity):
                at = np.argwhere(ids >= 0)
                to = at.copy()
                to[:, lattice.axes] += offset
                valid = (np.array(periodic, bool) | (to >= 0) & (to < shape)).all(axis=1)
                edges.append([ids[tuple(at[valid].T)], ids[tuple((to[valid] % shape).T)]])
            edges = np.concatenate(edges, axis=1)
            edges = edges[:, inside[edges].all(axis=0)]
            graph = sparse.coo_array((np.ones(edges.shape[1]), tuple(edges)), (lattice.size,) * 2)
            labels, firsts = label_components(lattice, inside, connectivity)
            assert same_partition(labels, np.where(inside, sparse.csgraph.connected_components(graph)[1], -1))
            assert labels[firsts].tolist() == list(range(len(firsts)))


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.7, 1, 2)])
def test_a_binary_ball_has_its_true_volume_and_surface(spacing):
    grid = Grid.regular((50, 36, 34), spacing)
    ball = np.linalg.norm(places(grid) - (17.2, 17.6, 16.4), axis=1) < 14
    table = tp.ComputeComponents(Given(grid, ball * 1.0), above=0.5).compute().table()
    assert table["size"] == pytest.approx([4 / 3 * np.pi * 14**3], rel=0.01)
    assert table["surface_area"] == pytest.approx([4 * np.pi * 14**2], rel=0.015)


PLANE = Grid.regular((81, 61), spacing=(0.25, 0.2))
SKEWED = Grid.regular((81, 61), spacing=(0.25, 0.25), origin=(-2, 0, 0), basis=[[1, 0, 0], [0.5, 0.8, 0], [0, 0, 1]])
UNEVEN = replace(PLANE, ticks=(20 * np.linspace(0, 1, 121) ** 1.3, *PLANE.ticks[1:]))


@pytest.mark.parametrize("domain", [PLANE, SKEWED, UNEVEN, as_mesh(PLANE), as_curvilinear(PLANE)])
def test_discs_have_their_areas_and_perimeters_on_every_domain(domain):
    at = places(domain)[:, :2]
    values = np.minimum(np.linalg.norm(at - (7.1, 6.07), axis=1) - 2, np.linalg.norm(at - (15.1, 6.07), axis=1) - 4)
    table = tp.ComputeComponents(Given(domain, values), below=0).compute().table()
    assert table["size"] == pytest.approx([16 * np.pi, 4 * np.pi], rel=0.02)
    assert table["surface_area"] == pytest.approx([8 * np.pi, 4 * np.pi], rel=0.02)
    assert [*table["x"], *table["y"]] == pytest.approx([15.1, 7.1, 6.07, 6.07], abs=0.03)
    assert not table["on_boundary"].any()


def test_a_polar_cap_and_a_patch_on_the_date_line_are_measured_on_the_sphere():
    grid = globe(1.0)
    lon, lat, _ = np.radians(places(grid)).T
    values = np.maximum(np.sin(lat), np.cos(lat) * np.cos(lon - lon.min()) - 0.1)
    table = tp.ComputeComponents(Given(grid, values), above=0.8).compute().table()
    cosines = np.array([0.8, 0.9])
    assert table["size"] == pytest.approx(2 * np.pi * 6371**2 * (1 - cosines), rel=0.03)
    assert table["surface_area"] == pytest.approx(2 * np.pi * 6371 * np.sqrt(1 - cosines**2), rel=0.01)
    assert table["y"] == pytest.approx([90, 0], abs=0.01) and not table["on_boundary"].any()


def test_missing_points_are_a_boundary_and_no_surface():
    values = np.zeros((12, 20))
    values[3:8, 2:7] = values[3:8, 12:17] = 1
    whole = tp.ComputeComponents(image(values), above=0.5).compute().table()
    values[:, 17:] = np.nan
    found = tp.ComputeComponents(image(values), above=0.5).compute()
    assert found.table()["on_boundary"].tolist() == [False, True]
    assert found.table()["surface_area"] / whole["surface_area"] == pytest.approx([1, 0.72], abs=0.04)
    assert f"together {50 / (12 * 17):.2%} of the domain" in found.findings()


def test_the_level_is_strict_and_an_empty_result_gives_the_range():
    found = tp.ComputeComponents(image(np.full((4, 5), 0.1, np.float32)), above=0.1)
    assert found.compute().findings() == [
        "0 connected components",
        "no point is above 0.1: the values run from 0.1 to 0.1",
    ]
    assert len(tp.FilterRegions(found, top=2, boundary=False).to_pandas()) == 0


def test_a_connectivity_must_suit_the_domain():
    with pytest.raises(BadInput, match="4 or 8"):
        tp.ComputeComponents(image(np.zeros((4, 5))), above=0, connectivity=26)
    with pytest.raises(BadInput, match="mesh"):
        tp.ComputeComponents(Given(as_mesh(PLANE), np.zeros(PLANE.size)), above=0, connectivity=4)


@pytest.mark.parametrize(
    ("conditions", "points"),
    [
        ({"min_size": 0.03}, [5, 4, 3]),
        ({"max_size": 0.03}, [3, 1]),
        ({"min_points": 3, "max_points": 4}, [4, 3]),
        ({"top": 2, "boundary": False}, [4, 3]),
        ({"top": 1, "rank": "smallest", "min_size": 0.02}, [3]),
    ],
)
def test_the_filter_keeps_labels_and_table_together(conditions, points):
    values = np.zeros((9, 9))
    values[0, 1:6] = values[2, 1:5] = values[4, 1:4] = values[6, 1] = 1
    field = image(values, spacing=(0.1, 0.1))
    kept = tp.FilterRegions(tp.ComputeComponents(field, above=0), **conditions).compute()
    assert kept.table()["points"].tolist() == np.bincount(kept.labels + 1)[1:].tolist() == points
    assert kept.table()["region"].tolist() == list(range(len(points)))
    peaks = tp.FilterRegions(tp.ComputeFeatureRegions(field, by="peak"), boundary=False).compute()
    assert sorted(peaks.table()["points"]) == [1, 3, 4]


def test_a_scan_that_is_shared_between_threads_has_scipys_components():
    inside = np.random.default_rng(0).random((70, 64, 64)) < 0.3
    labels, _ = label_components(Lattice(inside.shape[::-1]), inside.ravel(), 6)
    theirs, count = ndimage.label(inside)
    assert labels.max() + 1 == count == len(np.unique((labels * np.int64(count + 1) + theirs.ravel())[inside.ravel()]))
