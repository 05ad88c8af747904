import gudhi
import numpy as np
import pytest
from numpy.testing import assert_allclose

from topopilot.formats import sample_flows as flows
from topopilot.formats import sample_scalars as scalars
from topopilot.formats.samples import SAMPLES
from topopilot.formats.source import open_source
from topopilot.topology.flow import KINDS, classify
from topopilot.topology.lattice_zeros import find_zeros
from topopilot.topology.tensors import eigenvalue_partition, eigenvector_partition, stretching_of

ARRAYS = {
    "terrain": "elevation",
    "molecule": "density",
    "dimer": "values",
    "orbital": "amplitude",
    "planet": "pressure",
    "storm": "speed",
    "front": "speed",
    "clouds": "depth",
    "ensemble": "speed",
    "duffing": "u v",
    "wake": "u v",
    "abc": "velocity",
    "stress": "xx xy yy",
    "ocean": "xx xy yx yy",
}


def made(name, step=0):
    samples = SAMPLES[name].make(step)
    return samples.grid, np.column_stack(list(samples.arrays.values()))


def lasting_maxima(name, fraction, step=0):
    grid, values = made(name, step)
    cubes = gudhi.CubicalComplex(top_dimensional_cells=-values.reshape(grid.shape, order="F").squeeze())
    cubes.compute_persistence(min_persistence=fraction * np.ptp(values))
    finite, essential = cubes.cofaces_of_persistence_pairs()
    return grid.positions(np.concatenate([essential[0], finite[0][:, 0]]))


def zeros(name, step=0):
    grid, values = made(name, step)
    found = find_zeros(grid.lattice, grid.geometry, values)
    return placed(grid, found.places), np.array(KINDS)[classify(found)]


def placed(grid, indices):
    return grid.locate(np.pad(indices, ((0, 0), (0, 3 - indices.shape[1]))))


def distances(expected, found):
    expected = np.array(expected)
    return np.linalg.norm(expected[:, None] - found[:, : expected.shape[1]], axis=2).min(axis=1)


def assert_same_points(expected, found, within):
    assert len(found) == len(expected) and distances(expected, found).max() <= within


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_made_once_and_opens(name):
    source = open_source(f"sample:{name}")
    names = [array.name for array in source.header.arrays]
    assert (source.name, source.steps, names) == (f"sample:{name}", SAMPLES[name].steps, ARRAYS[name].split())
    assert source.is_series == (source.steps > 1)
    assert all(np.isfinite(values).all() for values in source.read(source.steps - 1, names).arrays)
    assert open_source(f"sample:{name}").identity(0) == source.identity(0)


def test_a_lost_step_is_made_again():
    open_source("sample:wake").files[3].unlink()
    assert open_source("sample:wake").steps == flows.WAKE_STEPS


def test_terrain_has_north_up():
    source = open_source("sample:terrain")
    (elevation,) = source.read(0, ["elevation"]).arrays
    assert (elevation.min(), elevation.max(), source.header.arrays[0].units) == (*scalars.TERRAIN_RANGE, "m")
    assert_allclose(source.header.grid.bounds[:, :2], [(-84.41333, 36.44667), (-84.07833, 36.7325)], atol=1e-5)
    assert source.header.grid.positions(elevation.argmax()[None])[0, 1] < 36.55


def test_samples_of_real_things_say_their_units():
    assert open_source("sample:terrain").header.grid.geographic
    assert open_source("sample:molecule").header.grid.units == ("Å",) * 3


def test_molecule():
    assert_same_points(scalars.NUCLEI, lasting_maxima("molecule", 0.02), within=0.1)


def test_orbital():
    lobes = [(0, 0, -scalars.ORBITAL_LOBE), (0, 0, scalars.ORBITAL_LOBE)]
    assert_same_points(lobes, lasting_maxima("orbital", 0.1), within=0.1)
    assert np.sum(made("orbital")[1] ** 2) * 0.5**3 == pytest.approx(1, abs=0.02)


def test_planet():
    highs = scalars.PLANET_CELLS[scalars.PLANET_CELLS[:, 2] > 0, :2]
    assert_same_points(highs, lasting_maxima("planet", 0.1), within=8)


def test_storm():
    maxima = lasting_maxima("storm", 0.1)
    assert abs(np.hypot(*maxima[0, :2]) - scalars.STORM_EYEWALL_RADIUS) < 15
    assert distances(scalars.STORM_CELLS, maxima).max() < 15


@pytest.mark.parametrize("step", [0, scalars.FRONT_STEPS - 1])
def test_front(step):
    assert_same_points(scalars.front_tips(step), lasting_maxima("front", 0.1, step), within=1.5)


def test_clouds():
    for step in range(scalars.CLOUD_STEPS):
        alive = [cloud.position(step) for cloud in scalars.CLOUDS if cloud.first <= step <= cloud.last]
        assert_same_points(alive, lasting_maxima("clouds", 0.1, step), within=2.5)


def test_duffing():
    points, kinds = zeros("duffing")
    assert sorted(kinds) == ["saddle", "spiral-sink", "spiral-sink"]
    assert_same_points([flows.DUFFING_SADDLE], points[kinds == "saddle"], within=1e-3)
    assert_same_points(flows.DUFFING_SINKS, points[kinds != "saddle"], within=1e-3)


def test_wake():
    start, _ = zeros("wake")
    for step in range(flows.WAKE_STEPS):
        points, kinds = zeros("wake", step)
        assert sorted(kinds) == ["center"] * 8 + ["saddle"] * 8
        expected = np.column_stack([(start[:, 0] + flows.WAKE_DRIFT * step) % (4 * flows.WAKE_WAVELENGTH), start[:, 1]])
        assert_same_points(expected, points, within=1e-3)


def test_abc():
    points, kinds = zeros("abc")
    assert set(kinds) == {"saddle"}
    assert_same_points(flows.ABC_STAGNATION_POINTS, points, within=0.01)


def test_stress():
    grid, values = made("stress")
    zeros = find_zeros(grid.lattice, grid.geometry, stretching_of(values[:, [0, 1, 1, 2]].reshape(-1, 2, 2)))
    indices, is_wedge = zeros.places, zeros.keeps_orientation
    assert_same_points([flows.STRESS_WEDGE], placed(grid, indices[is_wedge == 1]), within=0.005)
    assert_same_points([flows.STRESS_TRISECTOR], placed(grid, indices[is_wedge == 0]), within=0.005)


def test_ocean():
    grid, values = made("ocean")
    assert set(np.unique(eigenvector_partition(grid.lattice, values.reshape(-1, 2, 2), 1))) == set(range(4))
    assert set(np.unique(eigenvalue_partition(grid.lattice, values.reshape(-1, 2, 2), 1))) == set(range(5))
