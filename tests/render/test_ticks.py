import pytest
from hypothesis import given
from hypothesis import strategies as st

from topopilot.render.ticks import fitting_ticks, round_ticks


@pytest.mark.parametrize(
    ("low", "high", "labels", "title"),
    [
        (-0.1, 0.3, ("0.0", "0.2"), "x"),
        (-1, 1, ("−1", "0", "1"), "x"),
        (0, 2e-20, ("0", "1×10⁻²⁰", "2×10⁻²⁰"), "x"),
        (4_500_000, 4_500_020, ("4500000", "4500010", "4500020"), "x"),
        (1e9, 1e9 + 2, ("0", "1", "2"), "x − 1×10⁹"),
        (3.25, 3.25, ("3.25",), "x"),
        (float("nan"), 1, (), "x"),
    ],
)
def test_labels(low, high, labels, title):
    ticks = round_ticks(low, high, most=3)
    assert (ticks.labels, ticks.titled("x")) == (labels, title)


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300), st.floats(1, 100))
def test_every_label_reads_the_value_at_its_place(low, high, length):
    ticks = fitting_ticks(low, high, length, len)
    assert ticks.labels
    for place, label in zip(ticks.places, ticks.labels, strict=True):
        read = float(label.replace("×10", "e").translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")))
        slack = 1e-9 * abs(high - low) + (1e-5 if low == high else 1e-15) * abs(low) + 1e-320
        assert read + float(ticks.offset) == pytest.approx(low + place * (high - low), abs=slack)
