"""Units in formulas, in comparisons of diagrams, in parameters and in the paths of particles."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from operations.given import Given, globe, places

import topopilot as tp
from topopilot.data.grid import Grid
from topopilot.data.times import Timeline, Times
from topopilot.errors import BadInput, BadParameter, Impossible

PLANE = replace(Grid.regular((21, 11), (10, 10)), units=("km", "km", ""))
WAVES = np.sin(places(PLANE)[:, 0] / 17) * np.cos(places(PLANE)[:, 1] / 13)


def constant(text):
    number, _, units = text.partition(" ")
    return Given(PLANE, np.full(PLANE.size, float(number)), units=units)


def timed(values, units=""):
    return Timeline(Times.of(np.array(values, float), units))


@pytest.mark.parametrize(
    ("expression", "inputs", "value", "units"),
    [
        ("f - g", ["1000 Pa", "9 hPa"], 100, "Pa"),
        ("(f + g) / 2", ["10 degC", "293.15 K"], 15, "degC"),
        ("f/2 + g/2", ["10 degC", "293.15 K"], 15, "degC"),
        ("f - g", ["12 degC", "283.15 K"], 2, "delta_degC"),
        ("f + (g - h)", ["280 K", "12 degC", "10 degC"], 282, "K"),
        ("f + g", ["280 K", "2 delta_degC"], 282, "K"),
        ("f / g", ["283.15 K", "10 degC"], 1, "1"),
        ("f > g", ["1000 Pa", "11 hPa"], 0, ""),
        ("where(g < 20, f, g)", ["1000 Pa", "11 hPa"], 1000, "Pa"),
        ("max(f, g)", ["1000 Pa", "11 hPa"], 1100, "Pa"),
        ("sqrt(f**2 + g**2)", ["3 m/s", "400 cm/s"], 5, "m s-1"),
        ("log(f / g)", ["1000 Pa", "10 hPa"], 0, ""),
        ("f * g", ["2 mm/day", "12 h"], 1, "mm"),
        ("-f * (f > 0)", ["3 Pa"], -3, "Pa"),
        ("1 / f", ["2 h"], 0.5, "h-1"),
        ("f - g", ["3 widgets", "1 Widgets"], 2, "widgets"),
        ("f - g", ["3 Pa", "1"], 2, ""),
        ("0.3*f + 0.7*g", ["1000 Pa", "10 hPa"], 1000, ""),
        # Conversions by hand, and constants that have units of their own.
        ("f / 100", ["1000 Pa"], 10, ""),
        ("f / 100 - g", ["1000 Pa", "9 hPa"], 1, ""),
        ("f - 100 * g", ["1000 Pa", "9 hPa"], 100, ""),
        ("f - 273.15 - g", ["283.15 K", "9 degC"], 1, ""),
        ("f + 0.0065 * g", ["280 K", "1000 m"], 286.5, ""),
        ("f + 1 * g", ["280 K", "1 m"], 281, ""),
    ],
)
def test_a_formula_converts_its_terms_and_derives_its_unit(expression, inputs, value, units):
    node = tp.Calculate(*map(constant, inputs), expression=expression)
    assert np.allclose(node.compute().values, value)
    assert node.type.units == node.compute().units == units


@pytest.mark.parametrize("expression", ["f + g", "f < g", "min(f, 2 * g)", "f * g - f", "where(x > 0, f, g)"])
def test_a_formula_refuses_terms_that_do_not_convert(expression):
    with pytest.raises(BadParameter, match="don't convert"):
        tp.Calculate(constant("1 Pa"), constant("1 K"), expression=expression)


def test_series_at_different_times_lose_them_when_paired():
    early, same, late = (
        Given(PLANE, WAVES, WAVES, timeline=timed(*times)) for times in (([0, 1], "h"), ([0, 60], "min"), ([5, 6], "h"))
    )
    assert tp.Calculate(constant("1"), early, same, expression="f + g - h").type.timeline is early.type.timeline
    gap = tp.Calculate(early, late, expression="f - g")
    assert gap.type.timeline.times is None
    assert "different times" in " ".join(gap.compute()[0].findings())


def test_diagrams_are_compared_in_one_unit():
    kelvin, celsius, pascals = (
        tp.ComputePersistenceDiagram(Given(PLANE, WAVES + zero, units=units))
        for zero, units in ((273.15, "K"), (0, "degC"), (0, "Pa"))
    )
    assert tp.CompareDiagrams(kelvin, celsius).to_pandas().bottleneck.max() < 1e-9
    with pytest.raises(Impossible, match="in K and the other in Pa"):
        tp.CompareDiagrams(kelvin, pascals)


def test_parameters_take_units():
    pressure, warmth = constant("1 Pa"), constant("1 K")
    assert tp.PersistenceSimplification(pressure, epsilon="2 hPa") == tp.PersistenceSimplification(
        pressure, epsilon=200, relative=False
    )
    assert tp.PersistenceSimplification(pressure, epsilon="4%") == tp.PersistenceSimplification(pressure, epsilon=0.04)
    assert tp.PersistenceSimplification(pressure, epsilon="1e-2").params.relative
    assert tp.PersistenceSimplification(warmth, epsilon="2 °C").params.epsilon == 2
    assert tp.ComputeIsocontours(warmth, values=["10 degC", 250, "32degF"]).params.values == (250, 273.15, 283.15)
    points = tp.ComputeCriticalPoints(warmth, kinds=["maxima"])
    kept = tp.FilterPoints(points, above="-3 degC", min_persistence="3 degC", x=("1e3 m", 5)).params
    assert (kept.above, kept.min_persistence, kept.x) == (270.15, 3, (1, 5))
    assert tp.EmbedPoints(points, radius="500 m").params.radius == 0.5
    assert tp.Smooth(warmth, sigma="500 m") == tp.Smooth(warmth, sigma=0.5)
    with pytest.raises(BadParameter, match="counts cells"):
        tp.Smooth(warmth, sigma="500 m", in_cells=True)
    assert tp.Normalize(pressure).type.units == ""


def test_distances_and_coordinates_on_the_globe():
    sphere = globe(30)
    air = replace(
        sphere, ticks=(*sphere.ticks[:2], np.array([85e3, 3e4])), units=("degrees_east", "degrees_north", "Pa")
    )
    level = tp.Slice(Given(air, np.zeros(air.size)), axis="z", position="500 hPa")
    assert level.params.position == 50_000
    assert tp.Smooth(level, sigma="111.195 km").params.sigma == pytest.approx(1, rel=1e-5)
    assert tp.Smooth(level, sigma="2°").params.sigma == 2
    assert tp.Crop(level, y=("0 degrees", "60°")).params.y == (0, 60)
    with pytest.raises(BadParameter, match="y is in degree, which km doesn't"):
        tp.Crop(level, y=("0 km", "600 km"))


@pytest.mark.parametrize(
    ("field", "epsilon", "cause"),
    [
        ("1 Pa", "2 kelvin", "in Pa, which kelvin"),
        ("1", "2 hPa", "no known unit"),
        ("1 Pa", "2 blips", "no unit 'blips'"),
    ],
)
def test_a_unit_that_does_not_fit_is_refused(field, epsilon, cause):
    with pytest.raises(BadInput, match=cause):
        tp.PersistenceSimplification(constant(field), epsilon=epsilon)


def test_a_workflow_file_may_give_a_unit(tmp_path):
    constant("1 Pa").export(tmp_path / "p.nc")
    nodes = [
        {"id": "p", "op": "LoadScalarField", "params": {"path": "p.nc"}},
        {"id": "lines", "op": "ComputeIsocontours", "inputs": ["p"], "params": {"values": ["1000 hPa"]}},
    ]
    (tmp_path / "flow.json").write_text(json.dumps({"format": 1, "nodes": nodes, "views": []}))
    assert tp.load_workflow(tmp_path / "flow.json").nodes["lines"].params.values == (100_000,)


def test_the_commonest_units_need_no_library():
    code = (
        "import sys; from topopilot.data.units import *; product(('m/s', 1), ('km', -1)); speed_parts('cm s-1');"
        "factor('km', 'm'); assert 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def eastward(units, timeline, grid=PLANE):
    return Given(grid, *[np.tile([1.0, 0], (grid.size, 1))] * 3, units=units, timeline=timeline)


def journey(flow, **params):
    return tp.TraceParticles(flow, seeds=[(0, 0)], **params).to_pandas()


@pytest.mark.parametrize(
    ("units", "times", "time_step", "reached", "elapsed"),
    [
        ("m/s", "hours since 2020-01-01", None, 36, 36_000),
        ("m/s", "hours since 2020-01-01", 3600, 36, 36_000),
        ("knots", "h", None, 18.52, 36_000),
        ("km/day", "h", None, 10 / 24, 10 / 24),
        ("m/s", "", 100, 1, 1000),
        ("", "s", None, 10, 10),
        ("", "", None, 10, 10),
        ("", "", 0.5, 5, 5),
        ("", "days", 2, 20, 20),
    ],
)
def test_particles_travel_for_the_real_intervals(units, times, time_step, reached, elapsed):
    end = journey(eastward(units, timed([0, 1, 10], times)), time_step=time_step).iloc[-1]
    assert (end.x, end.travel_time) == pytest.approx((reached, elapsed))


def test_a_particle_table_gives_the_times_and_the_numbers_of_the_steps():
    timeline = replace(timed([0, 1, 2], "days since 2020-02-28"), numbers=np.array([20, 21, 22]))
    table = journey(eastward("cm/s", timeline, globe(30)))
    assert table.x.iloc[-1] == pytest.approx(1.728 / 111.195, rel=1e-4)
    assert table[["step", "time"]].iloc[[0, -1]].to_numpy().tolist() == [
        [20, "2020-02-28 00:00:00"],
        [22, "2020-03-01 00:00:00"],
    ]


@pytest.mark.parametrize(
    ("flow", "time_step", "cause"),
    [
        (eastward("m/s", Timeline()), None, "has no times"),
        (eastward("", timed([0, 6, 12]), globe(30)), None, "times have no unit"),
        (eastward("", timed([0, 6, 12], "hours")), None, "velocity has no unit"),
        (eastward("m/s", timed([0, 6, 12], "hours")), 60, "closest steps are 6 hours apart"),
    ],
)
def test_the_time_step_is_asked_for_only_where_it_is_open(flow, time_step, cause):
    with pytest.raises(BadParameter, match=cause):
        tp.TraceParticles(flow, time_step=time_step)


def test_a_level_of_a_difference_of_temperatures_has_no_offset():
    warmth = constant("280 K")
    difference = tp.Calculate(warmth, expression="f - mean(f)")
    for field in (difference, tp.Smooth(difference, sigma=1), tp.Calculate(difference, expression="abs(f)")):
        assert tp.ComputeIsocontours(field, values=["2 degC"]).params.values == (2,)
    restored = tp.Calculate(difference, warmth, expression="f + g")
    assert tp.ComputeIsocontours(restored, values=["2 degC"]).params.values == (275.15,)


def test_a_filter_by_longitude_may_cross_the_date_line():
    earth = globe()
    lon, lat = np.radians(places(earth)[:, :2].T)
    peaks = tp.ComputeCriticalPoints(Given(earth, np.cos(6 * lon) * np.cos(lat) ** 2), kinds=["maxima"])
    kept = tp.FilterPoints(peaks, x=(150, -100), above=0.9).compute()
    assert sorted(kept.positions[:, 0] % 360) == [180, 240]
