"""Round numbers along an axis, and how they are written."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

MOST_TICKS = 9
MOST_DIGITS = 7
TIGHTEST = 0.45
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Ticks:
    """`places` run from 0 at the low end to 1 at the high end. Labels count from `offset`."""

    places: tuple[float, ...]
    labels: tuple[str, ...]
    offset: Decimal = Decimal(0)

    def titled(self, title: str) -> str:
        if not self.offset:
            return title
        return f"{title} {'−' if self.offset > 0 else '+'} {_written([abs(self.offset)])[0]}"


def round_ticks(low: float, high: float, most: int = MOST_TICKS) -> Ticks:
    """No more than `most` ticks, at multiples of 1, 2 or 5 times a power of ten."""
    if not (math.isfinite(low) and math.isfinite(high)):
        return Ticks((), ())
    if low == high:
        return Ticks((0.5,), _written([Decimal(f"{low:.6g}")]))
    start, stop = Decimal(float(low)), Decimal(float(high))
    span = abs(stop - start)
    first, last = min(start, stop) - span / 10**6, max(start, stop) + span / 10**6
    steps = (Decimal(digit).scaleb(span.adjusted() + power) for power in range(-1, 3) for digit in (1, 2, 5))
    step = next(step for step in steps if math.floor(last / step) - math.ceil(first / step) < most)
    values = [count * step for count in range(math.ceil(first / step), math.floor(last / step) + 1)]
    offset = Decimal(0)
    if values and max(abs(first), abs(last)).adjusted() - step.adjusted() >= MOST_DIGITS:
        coarse = Decimal(1).scaleb(span.adjusted() + 1)
        offset = math.floor(values[0] / coarse) * coarse
    places = tuple(float((value - start) / (stop - start)) for value in values)
    return Ticks(places, _written([value - offset for value in values]), offset)


def fitting_ticks(low: float, high: float, length: float, pitch: Callable[[str], float]) -> Ticks:
    """As many ticks as fit along `length`, where a label needs `pitch(label)`. Two that are tight beat one."""

    def ease(ticks: Ticks) -> float:
        return abs(ticks.places[1] - ticks.places[0]) * length / max(map(pitch, ticks.labels))

    densest = round_ticks(low, high)
    if len(densest.places) < 2:
        return densest
    choices = (round_ticks(low, high, most) for most in range(MOST_TICKS, 1, -1))
    if roomy := next((ticks for ticks in choices if len(ticks.places) > 1 and ease(ticks) >= 1), None):
        return roomy
    stride = len(densest.places) - 1
    ends = Ticks(densest.places[::stride], densest.labels[::stride], densest.offset)
    return ends if ease(ends) > TIGHTEST else Ticks(ends.places[:1], ends.labels[:1], ends.offset)


def _written(values: list[Decimal]) -> tuple[str, ...]:
    """With the same number of decimals, and the same power of ten if one is needed."""
    magnitude = max((value.adjusted() for value in values if value), default=0)
    power = 0 if -4 <= magnitude < MOST_DIGITS - 1 else magnitude
    scaled = [value.scaleb(-power).normalize() for value in values]
    decimals = max((max(0, -int(value.as_tuple().exponent)) for value in scaled), default=0)
    if power > 0 and decimals > 2 and magnitude < 10:
        return tuple(f"{value.normalize():f}".replace("-", "−") for value in values)
    suffix = f"×10{str(power).translate(_SUPERSCRIPTS)}" if power else ""
    return tuple(f"{value:.{decimals}f}{suffix}".replace("-", "−") if value or not power else "0" for value in scaled)
