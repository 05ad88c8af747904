"""The signed distance transform, against SciPy and a search of all pairs."""

from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, as_mesh, globe, places
from scipy import ndimage

import topopilot as tp
from topopilot.data.grid import LEVELS, Grid
from topopilot.errors import BadInput


def blobs(shape, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5, mode="wrap")


@pytest.mark.parametrize("shape", [(19, 21, 35), (40, 33), (17, 1, 20), (1, 30)])
def test_distances_are_scipys(shape):
    values, spacing = blobs(shape), (0.5, 1.3, 2.0)[: len(shape)]
    values -= np.median(values)
    grid = Grid.regular(shape[::-1], spacing)
    found = tp.ComputeDistanceTransform(Given(grid, values.ravel()), below=0).compute().values
    outside, inside = (ndimage.distance_transform_edt(part, spacing[::-1]) for part in (values >= 0, values < 0))
    assert found == pytest.approx((outside - inside).ravel(), rel=1e-6)


def test_a_far_phase_is_found_too():
    scan = np.zeros((300, 140))
    scan[[3, 20, 290], [5, 130, 70]] = 1
    found = tp.ComputeDistanceTransform(Given(Grid.regular((140, 300), (1, 0.7)), scan.ravel()), above=0).compute()
    assert found.values.clip(0) == pytest.approx(ndimage.distance_transform_edt(scan == 0, (0.7, 1)).ravel(), rel=1e-6)


BLOCK = Grid.regular((9, 8, 7), (0.5, 1, 2))
SKEWED = replace(BLOCK, basis=np.array([[1, 0, 0], [0.9, 0.4, 0], [0.2, 0.3, 0.9]]))
DOMAINS = {
    "uneven": replace(BLOCK, ticks=(np.linspace(0, 2, 9) ** 2, -BLOCK.ticks[1], np.geomspace(1, 9, 7))),
    "periodic": replace(BLOCK, periodic=(True, False, True)),
    "turned": replace(
        BLOCK, basis=np.array([[0.6, 0.8, 0], [-0.8, 0.6, 0], [0, 0, -1]]), periodic=(False, True, False)
    ),
    "skewed": SKEWED,
    "crystal": replace(SKEWED, periodic=(True, True, True)),
    "mesh": as_mesh(SKEWED),
}


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
@pytest.mark.parametrize("share", [0.5, 0.005])
def test_every_domain_gives_the_nearest_of_all_samples_that_are_not_missing(domain, share):
    values = blobs((7, 8, 9)).ravel()
    level = np.quantile(values, 1 - share)
    values[::11] = np.nan
    found = tp.ComputeDistanceTransform(Given(domain, values), above=level).compute().values
    offsets = places(domain)[values > level, None] - places(domain)[values <= level]
    periods = np.zeros((1, 3)) if domain.periods is None else domain.periods
    copies = (np.array(list(np.ndindex(*[5] * len(periods)))) - 2) @ periods
    lengths = np.min([np.linalg.norm(offsets + copy, axis=2) for copy in copies], axis=0)
    assert found[values > level] == pytest.approx(-lengths.min(axis=1), rel=1e-6)
    assert found[values <= level] == pytest.approx(lengths.min(axis=0), rel=1e-6)
    assert np.isnan(found[::11]).all()


def test_on_the_globe_distances_are_kilometres_along_great_circles():
    latitudes = places(globe())[:, 1]
    node = tp.ComputeDistanceTransform(Given(globe(), latitudes), above=32)
    degrees = np.where(latitudes > 32, 30 - latitudes, 35 - latitudes)
    assert node.compute().values == pytest.approx(6371 * np.radians(degrees))
    assert node.compute().units == node.type.units == "km"


def test_a_binary_ring_has_its_radii_in_the_diagram():
    x, y, _ = (places(grid := Grid.regular((61, 61), (0.5, 0.5))) - 15).T
    distance = tp.ComputeDistanceTransform(Given(grid, 1.0 * (np.abs(np.hypot(x, y) - 10) < 3)), above=0.5)
    loop = tp.ComputePersistenceDiagram(distance, dimensions=[1]).to_pandas().nlargest(1, "persistence")
    assert [*loop.birth, *loop.death] == pytest.approx([-3, 7], abs=0.35)


def test_one_phase_alone_and_unlike_axes_are_refused():
    values = np.linspace(0, 1, BLOCK.size)
    with pytest.raises(BadInput, match="no point is above 2: the values run from 0 to 1"):
        tp.ComputeDistanceTransform(Given(BLOCK, values), above=2).compute()
    series = tp.ComputeDistanceTransform(Given(BLOCK, values, 3 * values), above=2).compute()
    assert [step.is_blank for step in series] == [True, False]
    with pytest.raises(BadInput, match="aren't lengths"):
        tp.ComputeDistanceTransform(Given(replace(BLOCK, units=("km", "km", LEVELS)), values), above=0.5)
