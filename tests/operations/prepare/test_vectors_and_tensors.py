"""Formulas, components and Laplacians of fields of every sort, against NumPy and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_mesh, globe, on_sphere, places, torus
from scipy.ndimage import laplace

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.errors import BadParameter, Impossible

PLANE, UPRIGHT, CUBE = Grid.regular((4, 3)), Grid.regular((4, 1, 3)), Grid.regular((2, 3, 2))
RANDOM = np.random.default_rng(0)
V, W, T, S = (RANDOM.normal(size=(12, *shape)) for shape in ((3,), (3,), (3, 3), ()))


@pytest.mark.parametrize(
    ("text", "fields", "wanted", "noun"),
    [
        ("f - [1, 0, -2.5]", [V], V - (1, 0, -2.5), "vector"),
        ("2 * f / g - h", [V, S, W], 2 * V / S[:, None] - W, "vector"),
        ("[f, x, 0]", [S], np.column_stack([S, places(CUBE)[:, 0], 0 * S]), "vector"),
        ("where(norm(f) > 1, f, 0)", [V], V * (np.linalg.norm(V, axis=1) > 1)[:, None], "vector"),
        ("cross(f, g)", [V, W], np.cross(V, W), "vector"),
        ("dot(f, g) + f[2]", [V, W], (V * W).sum(1) + V[:, 2], "scalar"),
        ("dot(f, g) - dot(g, f) + f[1]", [T, V], np.einsum("nij,nj->ni", T - T.mT, V) + T[:, 1], "vector"),
        (
            "det(f) + trace(f) + f[0, 1] - f[2][0]",
            [T],
            np.linalg.det(T) + T.trace(0, 1, 2) + T[:, 0, 1] - T[:, 2, 0],
            "scalar",
        ),
        ("(f + transpose(f)) / 2", [T], (T + T.mT) / 2, "symmetric tensor"),
        ("dot(transpose(f), f)", [T], T.mT @ T, "symmetric tensor"),
        ("dot(f, f) - [[1, 0, 0], [0, 1, 0], [0, 0, 1]]", [T], T @ T - np.eye(3), "asymmetric tensor"),
    ],
)
def test_formulas_of_vectors_and_tensors(text, fields, wanted, noun):
    node = tp.Calculate(*(Given(CUBE, values) for values in fields), expression=text)
    np.testing.assert_allclose(node.compute().values, wanted, atol=1e-12)
    assert node.type.data.noun == node.compute().noun == f"{noun} field"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f - 1", "f is a vector and 1 is a number"),
        ("f * f", "use norm, dot"),
        ("abs(f)", "f is a vector"),
        ("f - [1, 0]", "three entries"),
        ("f[3]", "numbered 0, 1 and 2"),
        ("f[0, 1]", "f is a vector"),
        ("f * 0,5", "square brackets"),
        ("[f, f, 1]", "1 is a number"),
    ],
)
def test_formulas_whose_operands_dont_go_together(text, message):
    with pytest.raises(BadParameter, match=message):
        tp.Calculate(Given(CUBE, V), expression=text)


def test_the_mean_flow_is_weighted_by_area_and_leaves_out_missing_points():
    grid = replace(PLANE, ticks=(np.array([0.0, 1, 2, 6]), *PLANE.ticks[1:]))
    values, areas = V[:, :2].copy(), np.outer([0.5, 1, 0.5], [0.5, 1, 2.5, 2]).ravel()
    values[0] = np.nan
    found = tp.Calculate(Given(grid, values, units="m/s"), expression="f - mean(f)").compute()
    mean = np.average(values[1:], axis=0, weights=areas[1:])
    np.testing.assert_allclose(found.values, values - mean)
    assert found.units == "m/s" and f"[{mean[0]:.6g}, {mean[1]:.6g}]" in found.findings()[-1]


def test_vectors_are_converted_to_one_unit_and_two_entries_lie_in_the_plane():
    one, other = Given(UPRIGHT, V, units="m/s"), Given(UPRIGHT, W[:, :2], units="cm/s")
    found = tp.Calculate(one, other, expression="f - g - [1, 2]").compute()
    np.testing.assert_allclose(found.values, V - np.insert(W[:, :2] / 100 + (1, 2), 1, 0, axis=1))
    assert (found.units, tp.Calculate(one, expression="dot(f, f) / 2").type.units) == ("m/s", "m2 s-2")
    with pytest.raises(BadParameter, match="only the components 0 and 1"):
        tp.Calculate(other, expression="f[2]").compute()


@pytest.mark.parametrize(
    ("grid", "values", "component", "wanted"),
    [
        (CUBE, V, "y", V[:, 1]),
        (CUBE, V, 2, V[:, 2]),
        (PLANE, V, "w", V[:, 2]),
        (UPRIGHT, V[:, :2], "z", V[:, 1]),
        (CUBE, T, "xz", T[:, 0, 2]),
        (UPRIGHT, T[:, :2, :2], [2, 0], T[:, 1, 0]),
    ],
)
def test_components_are_along_the_worlds_axes(grid, values, component, wanted):
    np.testing.assert_array_equal(
        tp.ExtractComponent(Given(grid, values), component=component).compute().values, wanted
    )


@pytest.mark.parametrize("component", ["y", "xx"])
def test_a_component_that_the_field_lacks_is_refused(component):
    with pytest.raises(BadParameter, match="this vector field has x, z"):
        tp.ExtractComponent(Given(UPRIGHT, V[:, :2]), component=component).compute()


def test_the_laplacian_is_scipys_on_a_periodic_grid():
    grid = replace(Grid.regular((5, 6, 7), (2, 2, 2)), periodic=(True, True, True), units=("m", "m", "m"))
    values = RANDOM.normal(size=(7, 6, 5))
    found = tp.ComputeLaplacian(Given(grid, values.ravel(), units="K")).compute()
    np.testing.assert_allclose(found.values, laplace(values, mode="wrap").ravel() / 4)
    assert found.units == "K m-2"


SKEWED = Grid.regular((7, 6, 5), (0.5, 0.3, 0.4), (1, 2, 3), [[1, 0, 0], [0.3, 1, 0], [0.1, -0.2, 1]])
UNEVEN = replace(Grid.regular((9, 8)), ticks=(np.linspace(1, 2, 9) ** 2, -(np.linspace(1, 2, 8) ** 3), np.zeros(1)))
JITTERED = replace(as_mesh(SKEWED), points=places(SKEWED) + RANDOM.normal(0, 0.03, (SKEWED.size, 3)))


@pytest.mark.parametrize("grid", [SKEWED, UNEVEN, as_mesh(UNEVEN), JITTERED], ids=["skewed", "uneven", "mesh", "solid"])
def test_the_laplacian_of_a_quadratic_is_exact_up_to_the_edge_and_beside_a_hole(grid):
    x, y, z = places(grid).T
    values = x**2 + 2 * y**2 + (3 * z**2 if grid.dimension == 3 else 0) + x * y - y * z + x
    if grid is not SKEWED:
        values[31] = np.nan
    found = tp.ComputeLaplacian(Given(grid, np.outer(values, [1, -1, 0][: grid.dimension]))).compute().values
    assert np.isfinite(found[:, 0]).mean() > 0.95
    np.testing.assert_allclose(np.nan_to_num(found[:, 1], nan=-6 * (grid.dimension - 1)), -6 * (grid.dimension - 1))


def test_the_laplacian_on_the_globe_on_a_polar_grid_and_on_a_torus():
    x, _, z = on_sphere(globe(2))[0].T
    found = tp.ComputeLaplacian(Given(globe(2), x * z + z)).compute().values * EARTH_RADIUS**2
    np.testing.assert_allclose(found, -6 * x * z - 2 * z, atol=0.03)
    with pytest.raises(Impossible, match="on a map"):
        tp.ComputeLaplacian(Given(globe(), np.ones((globe().size, 2))))
    r, angle, _ = places(Grid.regular((20, 30), (0.05, 0.02), (1, 0, 0))).T
    polar = Grid.curvilinear((20, 30, 1), np.column_stack([r * np.cos(angle), r * np.sin(angle), 0 * r]))
    np.testing.assert_allclose(tp.ComputeLaplacian(Given(polar, r**2)).compute().values, 4, rtol=0.02)
    x, y, z = (surface := torus(64, 48)).points.T
    found = tp.ComputeLaplacian(Given(surface, z)).compute().values
    np.testing.assert_allclose(found, -z * (2 - 2 / np.hypot(x, y)), atol=0.05)


@pytest.mark.parametrize(("spacing", "dtype"), [(0.5, np.float32), (1e-40, np.float64), (1e42, np.float64)])
def test_a_gradient_keeps_single_precision_where_its_range_allows(spacing, dtype):
    grid, values = Grid.regular((300, 120), (spacing, spacing)), RANDOM.normal(size=(120, 300)).astype(np.float32)
    found = tp.ComputeGradient(Given(grid, values.ravel())).compute().values
    wanted = np.stack(np.gradient(values.astype(float), spacing)[::-1], axis=-1).reshape(-1, 2)
    np.testing.assert_allclose(found, wanted, rtol=1e-6)
    assert found.dtype == dtype
