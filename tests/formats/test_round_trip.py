"""What is exported and loaded again means the same, or the export said what it couldn't hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyproj
import pytest
import xarray as xr
from formats.loading import load, places
from formats.test_export import through_vtk, values
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

import topopilot as tp
from topopilot.data.fields import AsymmetricTensorField, ScalarField, VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Mesh
from topopilot.data.projections import Projection
from topopilot.data.times import Timeline, Times
from topopilot.formats.export import export, suffixes
from topopilot.formats.options import ExportAdapter, ExportOptions
from topopilot.formats.straight_grids import straightened
from topopilot.formats.writers.images import IMAGE_SUFFIXES

POLE = {
    "grid_mapping_name": "rotated_latitude_longitude",
    "grid_north_pole_latitude": 39.25,
    "grid_north_pole_longitude": -162.0,
}
CONE = {
    "grid_mapping_name": "lambert_conformal_conic",
    "standard_parallel": (30.0, 60.0),
    "longitude_of_central_meridian": -97.0,
    "latitude_of_projection_origin": 40.0,
}
DEGREES, ALL_ROUND = ("degrees_east", "degrees_north", ""), (True, True, True)
SKEW = np.array([[1, 0, 0], [-0.6, 0.8, 0], [0.36, 0.48, 0.8]])
DATES = Times(np.array([0, 29.5, 59, 400]), "days since 2000-01-01", "360_day")


def named(grid, names, units, **more):
    titles = tuple(f"{name} ({unit})" if unit else name for name, unit in zip(names.split(), units, strict=True))
    return replace(grid, axis_titles=titles, units=units, **more)


def domains():
    globe, side = Grid.regular((8, 5), (45, -30), (0, 60, 0)), Grid.regular((7, 5), (2, 2), (-6, -4, 0))
    kilometres = named(Grid.regular((7, 5), (100, 100), (-300, -200, 0)), "x y z", ("km", "km", ""))
    xs, ys = np.arange(-300.0, 301, 100), np.arange(-200.0, 201, 100)
    table = Projection({}, 1.0, xs, ys, 10 + xs / 70 + ys[:, None] / 900, 50 + ys[:, None] / 111 + xs / 900)
    ocean = Grid((np.arange(5.0), np.arange(40.0, 44), np.array([5.0, 20, 100, 500])), np.zeros(3), np.eye(3))
    bent = side.all_positions() + side.all_positions()[:, [1, 0, 2]] ** 2 / 40
    corner = np.arange(35).reshape(5, 7)[:-1, :-1].reshape(-1, 1)
    triangles = np.concatenate([corner + np.array([0, 1, 8]), corner + np.array([0, 8, 7])])
    hexagonal, turned = [SKEW[0], SKEW[1], (0, 0, 1)], [(0.8, 0.6, 0), SKEW[1], (0, 0, 1)]
    return {
        "plain": Grid.regular((6, 5)),
        "periodic": replace(Grid.regular((6, 5), (0.5, 0.25)), periodic=(False, True, False)),
        "globe": named(globe, "lon lat z", DEGREES, geographic=True, periodic=(True, False, False)),
        "cut globe": named(globe, "lon lat z", DEGREES, geographic=True),
        "rotated": named(side, "rlon rlat z", ("degrees", "degrees", ""), geographic=True, projection=Projection(POLE)),
        "projected": replace(kilometres, projection=Projection(CONE, 1000.0)),
        "turned map": replace(kilometres, basis=np.array(turned), projection=Projection(CONE, 1000.0)),
        "tabled": replace(kilometres, projection=table),
        "downward": named(ocean, "lon lat depth", (*DEGREES[:2], "m"), geographic=True, downward=True),
        "section": named(
            replace(ocean, ticks=(ocean.ticks[0], np.array([41.0]), ocean.ticks[2])),
            "lon lat depth",
            (*DEGREES[:2], "m"),
            geographic=True,
            downward=True,
        ),
        "slice": named(Grid.regular((6, 5), (1, 1), (0, 0, 7)), "x y z", ("m", "m", "m")),
        "curved": named(Grid.curvilinear((7, 5), bent), "lon lat z", DEGREES, geographic=True),
        "skewed": named(
            Grid.regular((5, 4, 4), (0.3, 0.4, 0.5), (1, 2, 3), SKEW), "x y z", ("Å",) * 3, periodic=ALL_ROUND
        ),
        "open skewed": Grid.regular((5, 4, 4), basis=SKEW),
        "hexagonal": named(Grid.regular((5, 4, 4), basis=hexagonal), "x y z", ("Å",) * 3, periodic=ALL_ROUND),
        "mesh": named(Mesh(bent, triangles), "x y z", ("mm", "mm", "mm")),
    }


DOMAINS = domains()
LOSSY = (".npy", *IMAGE_SUFFIXES)
CASES = [
    (name, suffix) for name, grid in DOMAINS.items() for suffix in suffixes(ScalarField, grid) if suffix not in LOSSY
]


def noise(grid, seed=0):
    return ScalarField(grid, np.random.default_rng(seed).random(grid.size), "p", "kg m-3")


def exported(results, path, series=False, **more):
    told = []
    export(results, path, series, tell=told.append, **more)
    return told


def points(path):
    return tp.ComputeCriticalPoints(tp.LoadScalarField(path), kinds=["minima", "saddles", "maxima"])


@pytest.mark.parametrize(("name", "suffix"), CASES)
def test_a_field_keeps_its_meaning(tmp_path, name, suffix):
    grid, path = DOMAINS[name], tmp_path / f"f{suffix}"
    assert exported([noise(grid)], path, timeline=Timeline(DATES.part([2]))) == []
    node = tp.LoadScalarField(path)
    found = node.compute()
    assert_array_equal(found.values, noise(grid).values)
    assert_allclose(places(found), grid.all_positions(), atol=1e-12)
    assert (found.name, found.units, node.type.timeline.title(0)) == ("p", "kg m-3", "2000-02-30")
    for part in ("units", "axis_titles", "geographic", "downward"):
        assert getattr(found.grid, part) == getattr(grid, part)
    if isinstance(grid, Grid):
        assert (found.grid.lattice, found.grid.points is None) == (grid.lattice, grid.points is None)
    else:
        assert_array_equal(found.grid.cells, grid.cells)
    if grid.periods is not None:
        assert_allclose(found.grid.periods, grid.periods, atol=1e-12)
    assert bool(found.grid.projection) == bool(grid.projection)
    if grid.projection:
        assert_allclose(found.grid.projection.lonlat(places(found)), grid.projection.lonlat(places(found)), atol=1e-8)


@pytest.mark.parametrize(("name", "suffix"), CASES)
def test_components_come_back_unasked(tmp_path, name, suffix):
    grid, random = DOMAINS[name], np.random.default_rng(1)
    flow = VectorField(grid, random.random((grid.size, grid.dimension)), "v", "m s-1")
    export([flow], path := tmp_path / f"v{suffix}", series=False)
    assert_allclose(load(path, "LoadVectorField").in_plane(), flow.values, atol=1e-12)
    tensors = AsymmetricTensorField(grid, random.random((grid.size, grid.dimension, grid.dimension)), "t")
    export([tensors], path := tmp_path / f"t{suffix}", series=False)
    assert_allclose(load(path, "LoadAsymmetricTensorField").values, tensors.values, atol=1e-12)


@pytest.mark.parametrize("suffix", [".nc", ".vti", ".vts", ".vtk"])
@pytest.mark.parametrize("picked", [[0, 1, 2, 3], [1, 3]])
def test_a_series_keeps_its_times_and_points(tmp_path, suffix, picked):
    grid, timeline = DOMAINS["rotated"], Timeline(DATES).part(picked)
    written = export([noise(grid, step) for step in picked], tmp_path / f"f{suffix}", True, timeline=timeline)
    assert [file.stem for file in written] == (["f"] if suffix == ".nc" else [f"f_000{step}" for step in picked])
    table = points(written[0] if suffix == ".nc" else tmp_path).to_pandas()
    highest = table.loc[table.groupby("step").value.idxmax()]
    dates = np.array(["2000-01-01 00:00:00", "2000-01-30 12:00:00", "2000-02-30 00:00:00", "2001-02-11 00:00:00"])
    assert highest.time.tolist() == dates[picked].tolist()
    assert highest.vertex.tolist() == [noise(grid, step).values.argmax() for step in picked]
    assert_allclose(highest[["lon", "lat"]], grid.projection.lonlat(grid.positions(highest.vertex.to_numpy())))


@pytest.mark.parametrize("suffix", [".nc", ".vti", ".vts", ".vtk"])
@pytest.mark.parametrize("cell", [4 * np.eye(3), 4 * SKEW])
def test_a_crystal_keeps_its_points_and_integrals(tmp_path, suffix, cell):
    density = 1 + np.random.default_rng(2).random(6 * 5 * 4)
    rows = "".join(" ".join(map(str, row)) + "\n" for row in cell)
    numbers = "".join(" ".join(f"{v:.10E}" for v in row) + "\n" for row in density.reshape(-1, 5))
    (source := tmp_path / "CHGCAR").write_text(f"O\n1.0\n{rows} O\n 1\nDirect\n0.5 0.5 0.5\n\n 6 5 4\n{numbers}")
    (told,) = exported([load(source)], again := tmp_path / f"cell{suffix}")
    assert "atoms" in told
    pd.testing.assert_frame_equal(points(again).to_pandas(), points(source).to_pandas())
    regions = [tp.ComputeFeatureRegions(tp.LoadScalarField(path), by="peak").to_pandas() for path in (source, again)]
    pd.testing.assert_frame_equal(*regions)
    assert_allclose(regions[1].integral.sum(), density.mean())


def test_xarray_reads_a_rotated_series(tmp_path):
    grid, timeline = DOMAINS["rotated"], Timeline(DATES).part([1, 2])
    export([noise(grid), noise(grid, 1)], tmp_path / "f.nc", series=True, timeline=timeline)
    with xr.open_dataset(tmp_path / "f.nc", decode_coords="all") as file:
        assert (list(file.data_vars), file.p.dims) == (["p"], ("time", "rlat", "rlon"))
        assert [str(time) for time in file.time.values] == ["2000-01-30 12:00:00", "2000-02-30 00:00:00"]
        assert file.step_number.values.tolist() == [1, 2]
        assert (file.rlon.units, file.rlat.standard_name, file.lon.units) == ("degrees", "grid_latitude", DEGREES[0])
        centre = file.sel(rlon=0, rlat=0)
        assert_allclose([centre.lon, centre.lat], [18, 50.75])
        assert file.crs.attrs == POLE


def test_xarray_reads_a_projected_field_and_a_depth(tmp_path):
    export([noise(DOMAINS["projected"])], tmp_path / "map.nc", series=False, timeline=Timeline(DATES.part([2])))
    with xr.open_dataset(tmp_path / "map.nc") as file:
        assert (file.p.dims, str(file.p.time.item()), file.x.units) == (("y", "x"), "2000-02-30 00:00:00", "km")
        on_map = pyproj.Proj(pyproj.CRS.from_cf(file[file.p.grid_mapping].attrs))(file.lon.values, file.lat.values)
        assert_allclose(on_map, np.meshgrid(1000 * file.x, 1000 * file.y), atol=1e-3)
    export([noise(DOMAINS["downward"])], tmp_path / "sea.nc", series=False)
    with xr.open_dataset(tmp_path / "sea.nc") as file:
        assert (file.depth.positive, file.depth.units, file.p.periodic_axes) == ("down", "m", "none")


def test_npy_says_only_what_this_data_loses(tmp_path):
    path, plain = tmp_path / "f.npy", replace(noise(DOMAINS["plain"]), units="")
    assert exported([plain], path) == []
    assert exported([replace(plain, grid=DOMAINS["periodic"])], path) == [
        "f.npy can't hold the coordinates or the periodicity. A .nc file can."
    ]
    assert exported([noise(DOMAINS["projected"])] * 4, path, True, timeline=Timeline(DATES)) == [
        "f.npy can't hold the coordinates, the map projection, the units (values in kg m-3; x, y in km) or the times. "
        "A .nc file can."
    ]


@pytest.mark.parametrize(
    ("name", "lost"),
    [("globe", ""), ("rotated", ""), ("downward", "the units (z in m) or the downward direction of z")],
)
def test_a_table_loses_nothing_of_longitude_and_latitude(tmp_path, name, lost):
    export([noise(DOMAINS[name])], tmp_path / "f.nc", series=False)
    told = exported([points(tmp_path / "f.nc").compute()], tmp_path / "p.csv")
    assert told == [f"p.csv can't hold {lost}."] * bool(lost)


@pytest.mark.parametrize("suffix", [".nc", ".vti"])
def test_axes_that_are_only_called_lon_and_lat_stay_plain(tmp_path, suffix):
    field = tp.LoadScalarField(xr.DataArray(np.random.default_rng(0).random((5, 400)), dims=("lat", "lon")))
    found = load(*field.export(tmp_path / f"f{suffix}")).grid
    assert (field.type.grid.geographic, found.geographic, found.lattice) == (False, False, field.type.grid.lattice)


@pytest.fixture
def on_a_map(tmp_path):
    export([noise(DOMAINS["projected"])], tmp_path / "map.nc", series=False)
    return points(tmp_path / "map.nc").compute()


def test_rows_and_points_gain_their_place_and_time(tmp_path, on_a_map):
    timeline, in_indices = Timeline(DATES).part([1, 3]), ExportAdapter(ExportOptions(coordinates="grid"), on_a_map.grid)
    (told,) = exported([on_a_map] * 2, tmp_path / "p.csv", True, adapter=in_indices, timeline=timeline, units="Pa")
    assert told == "p.csv can't hold the units (values in Pa) or the calendar (360_day)."
    table = pd.read_csv(tmp_path / "p.csv")
    assert_array_equal(table.x + 7 * table.y, table.vertex)
    assert_allclose(table.lon, np.tile(on_a_map.table()["lon"], 2))
    assert table.groupby("step").time.first().to_dict() == {1: "2000-01-30 12:00:00", 3: "2001-02-11 00:00:00"}
    assert exported([on_a_map] * 2, tmp_path / "p.vtp", True, adapter=in_indices, timeline=timeline) == []
    reader = vtkXMLPolyDataReader(file_name=str(tmp_path / "p.vtp"))
    reader.Update()
    arrays = reader.GetOutput().GetPointData()
    for name in ("lon", "lat", "step"):
        assert_allclose(values(arrays, name), table[name])
    assert [arrays.GetAbstractArray("time").GetValue(row) for row in table.index] == table.time.tolist()


def test_steps_without_times_are_named_by_their_files(tmp_path, on_a_map):
    export([on_a_map] * 2, tmp_path / "p.csv", True, timeline=Timeline(files=("a.vti", "b.vti")))
    assert pd.read_csv(tmp_path / "p.csv").groupby("step").file.first().tolist() == ["a.vti", "b.vti"]
    export([noise(on_a_map.grid)] * 2, tmp_path / "f.nc", True, timeline=Timeline(files=("a.vti", "b.vti")))
    assert tp.LoadScalarField(tmp_path / "f.nc").type.steps == 2
    with xr.open_dataset(tmp_path / "f.nc") as file:
        assert file.p.file.values.tolist() == ["a.vti", "b.vti"]


@pytest.mark.parametrize("suffix", [".vtp", ".vtk"])
def test_a_shape_says_what_its_coordinates_are(tmp_path, on_a_map, suffix):
    about = through_vtk([on_a_map], tmp_path / f"p{suffix}").GetFieldData()
    assert about.GetAbstractArray("axis_units").GetValue(0) == "km"


def test_only_straight_axes_are_straightened():
    assert straightened(DOMAINS["curved"]) is DOMAINS["curved"]
    uneven = replace(DOMAINS["skewed"], ticks=(np.array([0, -1, -3.0]), np.array([2.0, 3, 7]), np.zeros(1)))
    found = straightened(Grid.curvilinear(uneven.shape, uneven.all_positions()))
    assert found.points is None
    assert_allclose(found.all_positions(), uneven.all_positions())
