"""Meshes in NetCDF, scattered points, and what is computed on a mesh that lies on the globe."""

import numpy as np
import pytest
import xarray as xr
from formats.loading import asked, assert_ramp, assert_refused, load, places, ramp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import SphericalVoronoi

import topopilot as tp
from topopilot.data.measures import vertex_measures
from topopilot.operations.calculus import gradient_on, zeros_on
from topopilot.topology.sphere import compass, positions_of, unit_vectors

EAST, NORTH, RADIUS = {"units": "degrees_east"}, {"units": "degrees_north"}, 6371e3
# A square of 5 × 5 cells, without the one in its middle.
X, Y = (part.ravel() for part in np.indices((6, 6), float))
QUADS = np.array([[k, k + 6, k + 7, k + 1] for k in range(29) if k % 6 < 5 and k != 14])
TRIANGLES = np.concatenate([QUADS[:, :3], QUADS[:, [0, 2, 3]]])


def saved(path, arrays, **about):
    xr.Dataset(arrays, attrs=about).to_netcdf(path)
    return path


def holes(mesh):
    edges = np.unique(np.sort(np.stack([mesh.cells, np.roll(mesh.cells, 1, axis=1)], axis=2)).reshape(-1, 2), axis=0)
    return 1 - (len(np.unique(mesh.cells)) - len(edges) + len(mesh.cells))


def globe(count=1500):
    turns, heights = np.arange(count) * np.pi * (3 - np.sqrt(5)), 1 - (2 * np.arange(count) + 1) / count
    return np.column_stack([np.degrees(turns) % 360, np.degrees(np.arcsin(heights))])


def ugrid(start):
    table = np.pad(QUADS + start, [(0, 0), (0, 1)], constant_values=-9)
    topology = {"cf_role": "mesh_topology", "node_coordinates": "east north", "face_node_connectivity": "corners"}
    return {
        "mesh": ((), 0, topology),
        "corners": (("quad", "k"), table, {"start_index": start, "_FillValue": -9}),
        "east": ("spot", X, {"units": "m"}),
        "north": ("spot", Y, {"units": "m"}),
    }


@pytest.mark.parametrize("start", [0, 1])
def test_ugrid_keeps_its_island_and_its_values_at_nodes_and_faces(tmp_path, start):
    centres = ramp(X[QUADS].mean(axis=1), Y[QUADS].mean(axis=1))
    times = {"time": ("time", [0, 6], {"units": "hours since 2020-01-01"})}
    arrays = {"h": (("time", "spot"), [ramp(X, Y), ramp(X, Y) + 1], {"units": "m"}), "c": ("quad", centres)}
    path = saved(tmp_path / "f.nc", ugrid(start) | arrays | times)
    assert asked(path) == ("array", ("h", "c"))
    assert tp.LoadScalarField(path, array="h").type.timeline.title(1) == "2020-01-01 06:00"
    field = load(path, array="h", step=1)
    assert_ramp(field, 1)
    assert (holes(field.grid), vertex_measures(field.grid).sum()) == (1, pytest.approx(24))
    assert field.grid.units == ("m", "m", "")
    field = load(path, array="c")
    assert_ramp(field)
    assert_array_equal(field.values, centres)
    assert (holes(field.grid), vertex_measures(field.grid).sum()) == (1, pytest.approx(14))


def test_fvcom_with_levels_and_longitudes_that_are_only_zeros(tmp_path):
    arrays = {"nv": (("three", "nele"), TRIANGLES.T + 1), "x": ("node", X), "y": ("node", Y)}
    arrays |= {"lon": ("node", 0 * X, EAST), "lat": ("node", 0 * X, NORTH)}
    path = saved(tmp_path / "f.nc", arrays | {"temp": (("siglay", "node"), ramp(X, Y) + np.arange(5)[:, None])})
    assert asked(path)[0] == "axes"
    assert_ramp(field := load(path, axes="siglay=4"), 4)
    assert holes(field.grid) == 1 and not field.grid.geographic


def test_the_mesh_may_be_in_another_file(tmp_path):
    path = saved(tmp_path / "out.nc", {"h": ("ncells", ramp(X, Y))})
    saved(tmp_path / "other.nc", {"h": ("ncells", [1, 2, 3])})
    saved(tmp_path / "grid.nc", ugrid(0))
    assert asked(path) == ("mesh_file", ("grid.nc",))
    assert asked(path, mesh_file="other.nc")[0] == asked(path, mesh_file="../grid.nc")[0] == "mesh_file"
    assert_ramp(load(path, mesh_file="grid.nc"))


def test_a_table_that_names_absent_nodes_is_refused(tmp_path):
    arrays = {"ele": (("nele", "k"), TRIANGLES + 9), "x": ("node", X), "y": ("node", Y), "h": ("node", X)}
    assert_refused(saved(tmp_path / "f.nc", arrays), "refers to nodes")


def test_cam_se_and_mpas_with_points_alone_cover_the_sphere(tmp_path):
    lon, lat = globe(300).T
    cam = {"lon": ("ncol", lon, EAST), "lat": ("ncol", lat, NORTH), "T": ("ncol", ramp(lon, lat))}
    mpas = {"lonCell": ("nCells", np.radians(lon)), "latCell": ("nCells", np.radians(lat))}
    for arrays in (cam, mpas | {"T": ("nCells", ramp(lon, lat))}):
        assert_ramp(field := load(saved(tmp_path / "f.nc", arrays)))
        assert field.grid.geographic and len(field.grid.cells) == 2 * 300 - 4
        assert vertex_measures(field.grid).sum() == pytest.approx(4 * np.pi * 6371**2)


def test_land_that_a_models_points_leave_out_is_not_bridged(tmp_path):
    lon, lat = (sea := globe())[np.hypot(sea[:, 0] - 100, sea[:, 1]) > 25].T
    field = load(xr.Dataset({"lon": ("ncol", lon, EAST), "lat": ("ncol", lat, NORTH), "T": ("ncol", lat)}))
    assert holes(field.grid) == 0  # a sphere with one hole is a disc


def test_icon_cells_are_joined_by_their_bounds():
    voronoi = SphericalVoronoi(unit_vectors(globe(200)))
    voronoi.sort_vertices_of_regions()
    corners = np.radians(positions_of(voronoi.vertices))[[(own + own[-1:] * 9)[:9] for own in voronoi.regions]]
    sea, (lon, lat) = np.arange(200) != 100, np.radians(globe(200).T)
    arrays = {"S": ("ncells", ramp(*np.degrees([lon, lat]))[sea])}
    for place, (name, own) in enumerate({"clon": lon, "clat": lat}.items()):
        arrays[name] = "ncells", own[sea], {"units": "radian", "bounds": f"{name}_bnds"}
        arrays[f"{name}_bnds"] = ("ncells", "vertices"), corners[sea, :, place]
    assert_ramp(field := load(xr.Dataset(arrays)))
    assert holes(field.grid) == 0 and len(field.grid.cells) == 396 - len(voronoi.regions[100])


def test_a_region_across_greenwich_counts_on():
    field = load(xr.Dataset({"lon": ("node", (X - 2) % 360, EAST), "lat": ("node", Y, NORTH), "h": ("node", X)}))
    assert_array_equal(places(field)[:, 0], X - 2)


def on_the_globe(**arrays):
    lon, lat = globe().T
    return xr.Dataset(
        {"lon": ("ncol", lon, EAST), "lat": ("ncol", lat, NORTH)} | {k: ("ncol", v) for k, v in arrays.items()}
    )


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 0, 1), (0.6, 0.48, 0.64)])
def test_gradients_zeros_and_contours_know_no_seam_and_no_pole(axis):
    heights, slopes = unit_vectors(globe()) @ axis, compass(globe()) @ axis
    node = tp.LoadScalarField(on_the_globe(f=heights))
    mesh = node.compute().grid
    assert_allclose(gradient_on(mesh, heights) * RADIUS, slopes, atol=0.02)
    assert_allclose(unit_vectors(tp.ComputeIsocontours(node, values=[0.3]).compute().points) @ axis, 0.3, atol=0.01)
    zeros = zeros_on(mesh, slopes[:, ::-1] * (1, -1))
    sides = unit_vectors(zeros.places) @ axis
    assert_allclose(np.sort(sides), [-1, 1], atol=1e-4)
    assert_allclose(zeros.jacobians * RADIUS, sides[:, None, None] * [[0, -1], [1, 0]], atol=0.05)
    assert zeros.keeps_orientation.all()


def test_the_indices_of_a_rough_wind_sum_to_two():
    waves = np.random.default_rng(0).normal(size=(3, 3)) * 5
    wind = np.einsum("nax,nx->na", compass(globe()), np.sin(unit_vectors(globe()) @ waves + 1))
    zeros = zeros_on(load(on_the_globe(f=wind[:, 0])).grid, wind)
    assert len(zeros.places) > 10 and np.where(zeros.keeps_orientation, 1, -1).sum() == 2


def test_a_crop_across_the_seam_can_be_followed_and_measured():
    node = tp.LoadScalarField(on_the_globe(f=unit_vectors(globe())[:, 0]))
    assert np.abs(tp.Crop(node, x=(-30, 30), y=(-30, 30)).compute().grid.bounds[:, 0]).max() <= 30
    cap = tp.ComputeComponents(node, above=0.5).to_pandas().iloc[0]
    assert (cap["size"], cap["surface_area"]) == pytest.approx((np.pi * 6371**2, np.pi * 6371 * 3**0.5), rel=0.02)


def test_an_export_stays_on_the_globe(tmp_path):
    tp.LoadScalarField(on_the_globe(f=ramp(*globe().T))).export(tmp_path / "f.vtu")
    assert_ramp(field := load(tmp_path / "f.vtu"))
    assert field.grid.geographic


POINTS = np.random.default_rng(0).random((30, 3))


def table(path, heading, columns):
    np.savetxt(path, np.column_stack(columns), header=heading, comments="")
    return path


def test_scattered_points_are_joined_only_when_asked(tmp_path):
    x, y, z = POINTS.T
    np.savez(tmp_path / "f.npz", x=x, y=y, f=ramp(x, y))
    stations = {"lon": ("station", x, EAST), "lat": ("station", y, NORTH), "rain": ("station", ramp(x, y))}
    files = [
        table(tmp_path / f"{n}.csv", own, (x, y, ramp(x, y))) for n, own in enumerate(("x y f", "x y z", "lon lat f"))
    ]
    for path in (*files, tmp_path / "f.npz", saved(tmp_path / "f.nc", stations)):
        assert asked(path) == ("triangulate", ("surface",))
        assert_ramp(field := load(path, triangulate="surface"))
        assert holes(field.grid) == 0 and field.grid.geographic == (path.name in ("2.csv", "f.nc"))
    path = table(tmp_path / "f.txt", "x y z f", (x, y, z, ramp(x, y, z)))
    assert asked(path, array="f") == ("triangulate", ("volume", "surface"))
    assert_ramp(load(path, array="f", triangulate="volume"))
    assert_allclose(load(path, array="z", triangulate="surface").values, z)
    path = table(tmp_path / "f.xyz", "", (x, y, ramp(x, y)))
    assert (asked(path)[0], asked(path, edges="coordinates")[0]) == ("edges", "triangulate")
    assert_ramp(load(path, edges="coordinates", triangulate="surface"))


def test_scattered_points_over_time(tmp_path):
    x, y, t = np.tile(POINTS[:, 0], 2), np.tile(POINTS[:, 1], 2), np.repeat([0, 5], 30)
    assert_ramp(
        load(table(tmp_path / "f.csv", "x y time f", (x, y, t, ramp(x, y) + t)), triangulate="surface", step=1), 5
    )


def test_stations_beside_a_grid_are_not_offered():
    grid = {"f": (("y", "x"), np.eye(3)), "lon": ("station", X, EAST), "lat": ("station", Y, NORTH)}
    assert load(xr.Dataset(grid | {"rain": ("station", X)})).name == "f"


def test_schism_keeps_its_mesh_apart_and_no_level_is_picked_unasked(tmp_path):
    node = "nSCHISM_hgrid_node"
    mesh = {"SCHISM_hgrid_face_nodes": (("nSCHISM_hgrid_face", "four"), QUADS + 1)}
    saved(tmp_path / "out2d_1.nc", mesh | {"SCHISM_hgrid_node_x": (node, X), "SCHISM_hgrid_node_y": (node, Y)})
    assert_refused(tmp_path / "out2d_1.nc", "a mesh, but no values")
    layers = np.column_stack([ramp(X, Y) + level for level in range(5)])
    arrays = {"salt": ((node, "nSCHISM_vgrid_layers"), layers)}
    arrays["hvel"] = ("time", node, "bin", "two"), np.ones((2, 36, 5, 2))
    path = saved(tmp_path / "salinity_1.nc", arrays)
    assert asked(path, array="salt") == ("mesh_file", ("out2d_1.nc",))
    assert_ramp(load(path, array="salt", mesh_file="out2d_1.nc", axes="nSCHISM_vgrid_layers=4"), 4)
    assert asked(path, "LoadVectorField", arrays="hvel", mesh_file="out2d_1.nc") == ("axes", ("bin=0,two=c",))


def test_an_esmf_mesh(tmp_path):
    mesh = {"nodeCoords": (("nodeCount", "coordDim"), np.column_stack([X, Y]), {"units": "degrees"})}
    saved(tmp_path / "mesh.nc", mesh | {"elementConn": (("elementCount", "maxNodePElement"), QUADS + 1)})
    assert_ramp(field := load(saved(tmp_path / "f.nc", {"f": ("nodeCount", ramp(X, Y))}), mesh_file="mesh.nc"))
    assert field.grid.geographic and holes(field.grid) == 1


def test_fvcoms_dates_as_text_come_before_its_days_in_single_precision(tmp_path):
    days = ("time", np.float32(58000 + np.arange(3) / 24), {"units": "days since 1858-11-17"})
    texts = ("time", np.array([f"2017-09-04T0{hour}:00:00.000000" for hour in range(3)], "S"))
    arrays = {"time": days, "Times": texts, "h": (("time", "spot"), np.ones((3, 36)))}
    node = tp.LoadScalarField(saved(tmp_path / "f.nc", ugrid(0) | arrays))
    assert node.type.timeline.title(2) == "2017-09-04 02:00"


def test_a_wind_by_its_zonal_and_meridional_names():
    arrays = {f"uReconstruct{name}": ("spot", X + n) for n, name in enumerate(("Meridional", "Zonal", "Other"))}
    assert load(xr.Dataset(ugrid(0) | arrays), "LoadVectorField").values[0, :2].tolist() == [1, 0]
