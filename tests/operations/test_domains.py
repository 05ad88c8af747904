"""Meshes and curvilinear grids, against the grids that they copy and against known answers."""

from collections import Counter

import numpy as np
import pytest
from operations.given import Given, as_curvilinear, as_mesh, places, torus
from scipy.spatial import ConvexHull

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.mesh import Mesh
from topopilot.errors import Impossible

SHEET = Grid.regular((13, 9), (0.5, -0.7), (3, 1, 2), [(1, 0.2, 0), (0.4, 1, 0), (0, 0, 1)])
BLOCK = Grid.regular((6, 5, 4), (1, 2, -0.5), basis=[(1, 0.2, 0), (0, 1, 0.3), (0.1, 0, 1)])
ALL = ["minima", "saddles", "maxima"]
each_grid = pytest.mark.parametrize("grid", [SHEET, BLOCK], ids=["2D", "3D"])
each_copy = pytest.mark.parametrize("copy", [as_mesh, as_curvilinear])


def noise(grid, *shape, seed=0, missing=0.03):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((grid.size, *shape))
    values[rng.random(grid.size) < missing] = np.nan
    return values


def rows(table):
    columns = [np.round(column, 8) + 0 if column.dtype.kind == "f" else column for column in table.values()]
    return sorted(map(str, zip(*(column.tolist() for column in columns), strict=True)))


def ball():
    points = np.random.default_rng(0).standard_normal((300, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return Mesh(points, ConvexHull(points).simplices)


@each_grid
@each_copy
def test_a_copy_of_a_grid_has_its_scalar_topology(grid, copy):
    def results(domain):
        field = Given(domain, np.round(noise(grid), 1))
        clean = tp.PersistenceSimplification(field, epsilon=0.2)
        contours = tp.ComputeIsocontours(field, values=[-0.33, 0.5]).compute()
        return (
            rows(tp.ComputeCriticalPoints(field, kinds=ALL).compute().table()),
            rows(tp.ComputeCriticalPoints(clean, kinds=["minima", "maxima"]).compute().table()),
            rows(tp.ComputePersistenceDiagram(field).compute().table()),
            rows(tp.ComputeMergeTree(field).compute().table()),
            rows(tp.ComputeContourTree(Given(domain, noise(grid, missing=0))).compute().table()),
            tp.ComputeMorseSmaleSegmentation(field).compute().labels.tolist(),
            rows(dict(enumerate([*contours.points.T, contours.values]))),
            len(contours.cells),
        )

    assert results(copy(grid)) == results(grid)


@each_grid
@each_copy
@pytest.mark.parametrize("whole", [False, True], ids=["generic", "on faces"])
def test_a_copy_of_a_grid_has_its_zeros(grid, copy, whole):
    for seed in range(4):
        vectors = noise(grid, grid.dimension, seed=seed)
        vectors = np.round(1.5 * vectors) if whole else vectors
        ours, theirs = (tp.ComputeVectorCriticalPoints(Given(on, vectors)).compute() for on in (copy(grid), grid))
        assert len(theirs) > 3
        if whole:  # a longer piece of the zero set may be stood for by any of its points
            assert (len(ours), ours.on_boundary.sum()) == (len(theirs), theirs.on_boundary.sum())
        else:
            assert rows(ours.table()) == rows(theirs.table())


@each_copy
def test_a_copy_of_a_grid_has_its_tensor_topology(copy):
    ours, theirs = (Given(on, noise(SHEET, 2, 2, missing=0)) for on in (copy(SHEET), SHEET))
    assert rows(tp.ComputeDegeneratePoints(ours).compute().table()) == rows(
        tp.ComputeDegeneratePoints(theirs).compute().table()
    )
    partitions = (tp.ComputeEigenvaluePartition(field, resolution=3).compute() for field in (ours, theirs))
    one, other = (set(rows(dict(enumerate([*places(part.grid).T, part.labels])))) for part in partitions)
    assert one == other


@each_grid
@each_copy
def test_the_gradient_of_a_linear_field_is_exact_on_crooked_cells(grid, copy):
    points = places(grid) + 0.1 * noise(grid, 3, missing=0) * (1, 1, grid.dimension == 3)
    domain = copy(Grid.curvilinear(grid.shape, points))
    matrix = np.arange(1.0, 10).reshape(3, 3)[: grid.dimension, : grid.dimension]
    vectors = points[:, : grid.dimension] @ matrix.T
    vectors[grid.shape[0] + 3] = np.nan
    slopes = tp.ComputeGradient(Given(domain, vectors)).compute().values
    present = ~np.isnan(slopes[:, 0, 0])
    assert not present[grid.shape[0] + 3] and present.mean() > 0.9
    np.testing.assert_allclose(slopes[present], np.broadcast_to(matrix, slopes[present].shape), rtol=1e-8)


def test_a_sphere_has_a_contour_tree_and_a_torus_only_merge_trees():
    height = np.array([1, 0.1, 0.05])
    assert len(tp.ComputeContourTree(Given(ball(), ball().points @ height)).compute().arcs) == 1
    field = Given(torus(), torus().points @ height)
    found = tp.ComputeCriticalPoints(field, kinds=ALL).compute()
    assert Counter(found.kind) == {"minimum": 1, "saddle": 2, "maximum": 1}
    assert not found.on_boundary.any()
    assert len(tp.ComputeMergeTree(field).compute().arcs) == 1
    with pytest.raises(Impossible, match="handle"):
        tp.ComputeContourTree(field).compute()


def test_on_a_curved_surface_a_gradient_is_tangent_and_its_zeros_are_refused():
    mesh = ball()
    slopes = tp.ComputeGradient(Given(mesh, mesh.points[:, 2]))
    exact = (0, 0, 1) - mesh.points * mesh.points[:, 2:]
    assert np.linalg.norm(slopes.compute().values - exact, axis=1).mean() < 0.08
    for operation in (tp.ComputeVectorCriticalPoints, tp.ComputeGradient):
        with pytest.raises(Impossible, match="curved surface"):
            operation(slopes)


def test_unused_points_and_collapsed_or_repeated_cells_change_nothing():
    mesh, values = as_mesh(SHEET), noise(SHEET, missing=0)
    untidy = Mesh(np.vstack([mesh.points, mesh.points[:1]]), np.vstack([mesh.cells, mesh.cells[:30], [(0, 1, 1)]]))
    ours, theirs = (
        tp.ComputeCriticalPoints(tp.PersistenceSimplification(field, epsilon=0.1), kinds=["minima"]).compute()
        for field in (Given(untidy, np.append(values, -99)), Given(mesh, values))
    )
    assert rows(ours.table()) == rows(theirs.table())


def test_nothing_flows_through_a_mesh_of_flat_cells():
    points = np.array([(0.0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (0, 2, 0)])
    field = Given(Mesh(points, np.array([(0, 1, 2), (0, 3, 4)])), np.ones((5, 2)))
    with pytest.raises(Impossible, match="flat"):
        tp.ComputeStreamlines(field, seeds=[(1, 0)]).compute()


def test_a_tetrahedral_isosurface_is_closed_and_faces_the_higher_values():
    mesh = as_mesh(Grid.regular((15, 15, 15), (0.2, 0.2, -0.2), (-1.4, -1.4, 1.4)))
    surface = tp.ComputeIsocontours(Given(mesh, np.linalg.norm(mesh.points, axis=1)), values=[1.01]).compute()
    assert np.linalg.det(surface.points[surface.cells]).sum() / 6 == pytest.approx(4 / 3 * np.pi * 1.01**3, rel=0.03)


def test_points_are_tracked_on_a_mesh():
    mesh = as_mesh(Grid.regular((20, 10)))
    steps = [-np.linalg.norm(mesh.points - (4 + step, 5, 0), axis=1) for step in range(4)]
    peaks = tp.ComputeCriticalPoints(Given(mesh, *steps), kinds=["maxima"])
    tracks = tp.TrackPoints(peaks, backend="emd", steps=-1).compute()
    assert (tracks.count, tracks.points.positions[:, 0].tolist()) == (1, [4, 5, 6, 7])
