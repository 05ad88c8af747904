import numpy as np
import pytest
from formats.examples import grib
from formats.loading import asked, assert_ramp, assert_refused, load, places, ramp
from numpy.testing import assert_allclose

import topopilot as tp
from topopilot.data.measures import vertex_measures
from topopilot.formats.source import open_source
from topopilot.topology.sphere import unit_vectors

REVERSED = {"longitudeOfFirstGridPointInDegrees": 23, "longitudeOfLastGridPointInDegrees": 20, "iScansNegatively": 1}
RISING = {"latitudeOfFirstGridPointInDegrees": 10, "latitudeOfLastGridPointInDegrees": 12, "jScansPositively": 1}


@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize("keys", [{}, REVERSED, RISING, {"jPointsAreConsecutive": 1}])
def test_every_order_of_scanning(tmp_path, edition, keys):
    field = load(grib(tmp_path / "f.grb", sample=f"regular_ll_sfc_grib{edition}", **keys))
    assert_ramp(field)
    assert field.grid.geographic and field.units == "K"


def test_gaussian_and_reduced_grids(tmp_path):
    field = load(grib(tmp_path / "f.grib", sample="regular_gg_sfc_grib2"))
    assert_ramp(field)
    assert field.grid.periodic[0]
    field = load(grib(tmp_path / "f.grib", sample="reduced_gg_pl_32_grib2"))
    assert_ramp(field)
    assert vertex_measures(field.grid).sum() == pytest.approx(4 * np.pi * 6371**2)


ROTATED = {"latitudeOfSouthernPoleInDegrees": -75, "longitudeOfSouthernPoleInDegrees": 10}
LAMBERT = {"gridType": "lambert", "Nx": 4, "Ny": 3, "DxInMetres": 50_000, "DyInMetres": 50_000, "jScansPositively": 1}
LAMBERT |= {"latitudeOfFirstGridPointInDegrees": 45, "longitudeOfFirstGridPointInDegrees": 20, "LoVInDegrees": 10}
LAMBERT |= {"Latin1InDegrees": 50, "Latin2InDegrees": 50, "LaDInDegrees": 50, "Ni": 4, "Nj": 3}


@pytest.mark.parametrize(("sample", "keys"), [("rotated_ll_sfc_grib2", ROTATED), ("GRIB2", LAMBERT)])
def test_maps_of_their_own_keep_their_longitudes_and_latitudes(tmp_path, sample, keys):
    field = load(grib(tmp_path / "f.grib", sample=sample, **keys))
    longitudes, latitudes = field.grid.projection.lonlat(places(field)).T
    assert_allclose(field.values, ramp(longitudes, latitudes), atol=0.01)


def test_a_bitmap_and_a_region_across_greenwich(tmp_path):
    ends = {"longitudeOfFirstGridPointInDegrees": 358, "longitudeOfLastGridPointInDegrees": 1}
    field = load(grib(tmp_path / "f.grib", gap=1, **ends))
    assert field.grid.ticks[0].tolist() == [-2, -1, 0, 1]
    assert places(field)[np.isnan(field.values)].tolist() == [[-1, 12, 0]]


def test_messages_in_any_order_make_volumes_at_their_valid_times(tmp_path):
    fields = [{"step": s, "level": p, "offset": 10_000 * p + s} for p in (5, 2) for s in (12, 0, 6)]
    fields.append({"typeOfLevel": "surface"})
    path = grib(tmp_path / "f.grib", fields, "regular_ll_pl_grib2", dataDate=20240228, dataTime=1800)
    assert asked(path) == ("array", ("t_isobaricInhPa", "t_surface"))
    node = tp.LoadScalarField(path, array="t_isobaricInhPa")
    assert node.type.timeline.times.column().tolist() == [f"2024-02-{at}:00:00" for at in ("28 18", "29 00", "29 06")]
    assert_ramp(node.compute()[2], 12)
    assert node.type.grid.downward and node.type.grid.units[2] == "hPa"


def test_overlapping_forecasts_and_members_are_asked_about(tmp_path):
    fields = [
        {"dataTime": 100 * start, "step": lead, "offset": 10 * start + lead} for start in (0, 6) for lead in (0, 6)
    ]
    path = grib(tmp_path / "f.grib", fields, dataDate=20240101)
    assert asked(path) == ("axes", ("time=t,step=0", "time=0,step=t", "time=0,step=0"))
    node = tp.LoadScalarField(path, axes="time=t,step=1")
    assert node.type.timeline.title(1) == "2024-01-01 12:00"
    assert_ramp(node.compute()[1], 66)
    fields = [{"productDefinitionTemplateNumber": 1, "number": member, "offset": member} for member in (3, 1)]
    node = tp.LoadScalarField(grib(path, fields))
    assert node.type.timeline.members == ("1", "3")
    assert_ramp(node.compute()[1], 3)


@pytest.mark.parametrize(("flag", "directions"), [(0, ["east", "north"]), (1, ["x", "y"])])
def test_the_directions_of_winds(tmp_path, flag, directions):
    path = grib(tmp_path / "f.grib", [{"shortName": "10u"}, {"shortName": "10v"}], uvRelativeToGrid=flag)
    assert {a.name: a.direction for a in open_source(str(path)).header.arrays} == dict(
        zip(("u10", "v10"), directions, strict=True)
    )


def test_a_forecast_with_no_suffix_is_a_series(tmp_path):
    for lead in (6, 12, 0):
        grib(tmp_path / f"gfs.t00z.pgrb2.1p00.f{lead:03}", step=lead, offset=lead)
    assert_ramp(load(tmp_path, step=2), 12)


def test_spherical_harmonics_are_refused(tmp_path):
    import eccodes

    (tmp_path / "f.grib").write_bytes(eccodes.codes_get_message(eccodes.codes_grib_new_from_samples("sh_pl_grib2")))
    assert_refused(tmp_path / "f.grib", "spherical harmonics")


def test_rings_of_latitude_are_joined_as_qhull_joins_them(tmp_path):
    from scipy.spatial import ConvexHull

    mesh = load(grib(tmp_path / "f.grib", sample="reduced_gg_pl_32_grib2")).grid
    corners = unit_vectors(mesh.points)[mesh.cells]
    hull = ConvexHull(unit_vectors(mesh.points))
    assert len(mesh.cells) == len(hull.simplices)
    assert np.abs(np.linalg.det(corners)).sum() / 6 == pytest.approx(hull.volume, rel=1e-9)


def test_species_and_statistics_of_an_ensemble_are_arrays_of_their_own(tmp_path):
    fields = [{"productDefinitionTemplateNumber": 2, "derivedForecast": code, "offset": code} for code in (0, 4)]
    path = grib(tmp_path / "f.grib", fields)
    assert asked(path)[1] == ("t_mean", "t_spread")
    assert_ramp(load(path, array="t_spread"), 4)


def regridded(path, values, **keys):
    import eccodes

    handle = eccodes.codes_grib_new_from_samples("GRIB2")
    for key, value in (keys | {"numberOfDataPoints": len(values), "bitsPerValue": 24}).items():
        eccodes.codes_set(handle, key, value)
    eccodes.codes_set_values(handle, values)
    path.write_bytes(eccodes.codes_get_message(handle))
    eccodes.codes_release(handle)
    return path


def test_icon_takes_its_mesh_from_a_netcdf_file(tmp_path):
    import xarray

    x, y = np.random.default_rng(0).uniform(0, 9, (2, 30))
    centres = {name: ("cell", np.radians(own), {"units": "radian"}) for name, own in {"clon": x, "clat": y}.items()}
    xarray.Dataset(centres).to_netcdf(tmp_path / "icon_grid.nc")
    path = regridded(tmp_path / "f.grib2", ramp(x, y), gridDefinitionTemplateNumber=101)
    assert asked(path) == ("mesh_file", ("icon_grid.nc",))
    assert_ramp(load(path, mesh_file="icon_grid.nc"))


def test_the_rotated_grid_of_rap_ends_at_its_published_corner(tmp_path):
    keys = {"centre": 7, "gridDefinitionTemplateNumber": 32769, "Ni": 3, "Nj": 3, "scanningMode": 64}
    keys |= {"latitudeOfFirstGridPoint": -10590603, "longitudeOfFirstGridPoint": 220914154}
    keys |= {"latitudeOfLastGridPoint": 54000000, "longitudeOfLastGridPoint": 254000000}
    field = load(regridded(tmp_path / "f.grib2", np.arange(9.0), **keys))
    lonlat = field.grid.projection.lonlat(places(field))[np.argsort(field.values)]
    assert_allclose(lonlat[[4, 8]] % 360, [[254, 54], [22.661009, 46.591976]], atol=1e-3)
