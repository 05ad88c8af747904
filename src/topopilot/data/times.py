"""When the steps of a series are: the file's own times, in any CF calendar, and what each step is called."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from topopilot.data.base import Table
from topopilot.data.record import Record
from topopilot.data.units import factor
from topopilot.kernels.arrays import Array

UNIX_TIME = "seconds since 1970-01-01"
DATE = re.compile(r"(\d{4})-(\d\d?)(?:-(\d\d?)(?:[T _](\d\d?)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)?Z?)?)?")
_GREGORIAN = ("standard", "gregorian", "proleptic_gregorian")
_SYNONYMS = {"365_day": "noleap", "366_day": "all_leap", "gregorian": "standard", "360": "360_day"}
_IN_DIGITS = re.compile(r"day as %Y%m%d\.%f|yyyymmdd(hh)?", re.IGNORECASE)
_IN_MONTHS = re.compile(r"(?:calendar[ _])?(month|year)s? since (\d{1,4})-(\d\d?)(?:-0?1)?(?:[ T][0:.]+Z?)?")


@dataclass(frozen=True, eq=False)
class Times(Record):
    """The times of a series' steps. `values` is (steps,) float64, as the file counts them, with NaN where unknown.

    With a `calendar` they are dates, and `units` is as in "hours since 1996-01-05". Without one, `units` is a duration
    such as "s", or empty.
    """

    values: Array
    units: str = ""
    calendar: str = ""

    @classmethod
    def of(cls, values: Any, units: str = "", calendar: str = "") -> Self | None:
        """Make times from numbers with their CF attributes, from NumPy's or cftime's dates, or from ISO texts.

        The result is None if not one of them is known.
        """
        stored = np.ravel(values)
        if stored.dtype.kind in "Mm":
            is_date = stored.dtype.kind == "M"
            seconds = (stored - np.datetime64(0, "s") if is_date else stored) / np.timedelta64(1, "s")
            found = cls(seconds, UNIX_TIME, "proleptic_gregorian") if is_date else cls(seconds, "s")
        elif stored.dtype.kind in "OUS":
            calendar = _calendar(getattr(next(iter(stored), None), "calendar", "") or calendar)
            found = cls(np.array([_unix_time(one, calendar) for one in stored.tolist()]), UNIX_TIME, calendar)
        else:
            # By way of the shortest text, so that the 0.1 of single precision stays 0.1.
            numbers = (stored.astype(str) if stored.dtype == np.float32 else stored).astype(np.float64)
            if (dates := _by_the_calendar(numbers, units, _calendar(calendar))) is not None:
                numbers, units = dates, UNIX_TIME
            is_date = " since " in units and _epoch(units, _calendar(calendar)) is not None
            found = cls(numbers, units, _calendar(calendar) if is_date else "")
        return found if np.isfinite(found.values).any() else None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def unit(self) -> str:
        """What a difference of two values is measured in."""
        return self.units.partition(" since ")[0].strip()

    def part(self, positions: Sequence[int] | Array) -> Self:
        """The times at these positions."""
        return replace(self, values=self.values[np.asarray(positions, int)])

    def counted_like(self, other: "Times") -> Self | None:
        """The same moments in the other's units. None where the two can't be compared."""
        if (self.units, self.calendar) == (other.units, other.calendar):
            return self
        if self.calendar and other.calendar:
            if self.calendar != other.calendar and not {self.calendar, other.calendar} <= set(_GREGORIAN):
                return None
            start, length = other._scale
            return replace(self, values=(self.seconds - start) / length, units=other.units, calendar=other.calendar)
        scale = None if " since " in self.units + other.units else factor(self.units, other.units)
        return None if scale is None else replace(self, values=self.values * scale, units=other.units)

    def same_as(self, other: "Times") -> bool:
        """Whether both list the same moments, in whatever units."""
        theirs = other.counted_like(self)
        if theirs is None or len(theirs) != len(self):
            return False
        return bool(np.allclose(theirs.values, self.values, rtol=0, atol=self.tolerance, equal_nan=True))

    @property
    def tolerance(self) -> float:
        """Values that differ by no more are the same time, saved with other rounding."""
        gaps = np.diff(np.unique(self.values[np.isfinite(self.values)]))
        rounding = 0.5 / self._scale[1] if self.calendar else 1e-7 * float(np.nanmax(np.abs(self.values)))
        return float(min(rounding, 0.01 * gaps.min(initial=np.inf)))

    def column(self) -> Array:
        """For a table: dates as ISO texts, and other times as numbers."""
        return self._dates if self.calendar else self.values

    def text(self, position: int) -> str:
        """As in "1996-01-05 06:00" or "time 192". It is empty where the time is unknown."""
        if np.isnan(self.values[position]):
            return ""
        if not self.calendar:
            return f"time {self.values[position]:.10g} {self.units}".strip()
        return str(self._dates[position]).removesuffix(self._common_ending)

    def positions_at(self, time: float | str) -> Array:
        """The steps at a number in `units`, or within an ISO date: all of that month for "1996-01"."""
        if not isinstance(time, str):
            return np.flatnonzero(np.abs(self.values - time) <= self.tolerance)
        if not self.calendar or not (date := DATE.fullmatch(time.strip())):
            return np.empty(0, int)
        parts = zip(("", "-", "-", " ", ":", ":"), date.groups(), strict=True)
        return np.flatnonzero(np.char.startswith(self._dates, "".join(s + p.zfill(2) for s, p in parts if p)))

    def value_of(self, time: float | str) -> float:
        """A number as it is, and the start of an ISO date in `units`. NaN for a text that is no date of theirs."""
        if not isinstance(time, str):
            return time
        return (_unix_time(time, self.calendar) - self._scale[0]) / self._scale[1] if self.calendar else np.nan

    def dated(self, values: Array) -> Array:
        """The table's column for other values in the same units, such as those between two steps."""
        return replace(self, values=values).column()

    @property
    def _scale(self) -> tuple[float, float]:
        scale = _epoch(self.units, self.calendar)
        assert scale
        return scale

    @property
    def seconds(self) -> Array:
        """The dates as Unix times."""
        start, length = self._scale
        # Days and hours are seldom stored exactly, and never mean fractions of a second.
        return np.asarray(np.round(start + self.values * length, 0 if length > 1 else 6))

    @cached_property
    def _dates(self) -> Array:
        import cftime

        known, texts = np.isfinite(self.values), np.full(len(self), "", object)
        distinct, rows = np.unique(self.seconds[known], return_inverse=True)
        with warnings.catch_warnings(action="ignore"):
            dates = cftime.num2date(distinct, UNIX_TIME, self.calendar)
        texts[known] = np.array([date.isoformat(" ") for date in dates], object)[rows]
        return texts.astype(str)

    @cached_property
    def _common_ending(self) -> str:
        dates = self._dates[self._dates != ""]
        return next(ending for ending in (" 00:00:00", ":00", "") if np.char.endswith(dates, ending).all())


def _calendar(name: str) -> str:
    return _SYNONYMS.get(name.lower(), name.lower()) or "standard"


@lru_cache(maxsize=1024)
def _epoch(units: str, calendar: str) -> tuple[float, float] | None:
    """The Unix time of 0 and the seconds in 1. None for what has no fixed length, as "months since" has not."""
    import cftime

    try:
        with warnings.catch_warnings(action="ignore"):
            start, following = cftime.num2date([0, 1], units, calendar)
            return float(cftime.date2num(start, UNIX_TIME, calendar)), (following - start).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return None


def _by_the_calendar(numbers: Array, units: str, calendar: str) -> Array | None:
    """Unix times for what is counted in no fixed unit: dates written as digits, and months and years."""

    def start_of(months: int) -> float:
        return _unix_time(f"{months // 12:04}-{months % 12 + 1}", calendar)

    def of_digits(number: float, has_hours: bool) -> float:
        date, part = divmod(number, 100 if has_hours else 1)
        year, month, day = int(date // 10_000), int(date // 100 % 100), int(date % 100)
        return _unix_time(f"{year:04}-{month}-{day}", calendar) + round(part * (3600 if has_hours else 86_400))

    def of_months(count: float) -> float:
        start, end = start_of(int(count // 1)), start_of(int(count // 1) + 1)
        return float(np.round(start + count % 1 * (end - start)))

    if digits := _IN_DIGITS.fullmatch(units):
        seconds = [of_digits(number, bool(digits[1])) if np.isfinite(number) else np.nan for number in numbers]
    elif since := _IN_MONTHS.fullmatch(units):
        counts = 12 * int(since[2]) + int(since[3]) - 1 + numbers * (12 if since[1] == "year" else 1)
        seconds = [of_months(count) if np.isfinite(count) else np.nan for count in counts]
    else:
        return None
    return np.array(seconds) if np.array_equal(np.isnan(seconds), np.isnan(numbers)) else None


def _unix_time(date: Any, calendar: str) -> float:
    import cftime

    try:
        if isinstance(date, str | bytes):
            found = DATE.fullmatch((date.decode(errors="replace") if isinstance(date, bytes) else date).strip())
            if not found:
                return np.nan
            year, month, day, hour, minute, second = (float(part or 0) for part in found.groups())
            start = cftime.datetime(int(year), int(month), int(day) or 1, int(hour), int(minute), calendar=calendar)
            return _unix_time(start, calendar) + second
        return float(cftime.date2num(date, UNIX_TIME, calendar))
    except (ValueError, TypeError, AttributeError):
        return np.nan


@dataclass(frozen=True, eq=False)
class Timeline(Record):
    """What is known of each time step of a series: its time, its file and its number.

    A step's *position* counts the steps at hand from 0, and indexes all three. Its *number* is its position in the
    whole series, before any steps were picked from it; `numbers` is None while the two are the same. `files` is empty
    unless each step has a file of its own.

    The steps of an ensemble are its members, which have no times and no order. `members` then has a label for each.
    """

    times: Times | None = None
    files: tuple[str, ...] = ()
    numbers: Array | None = None
    members: tuple[str, ...] = ()

    @property
    def noun(self) -> str:
        """What one of its steps is called."""
        return "member" if self.members else "time step"

    def member_position(self, label: str) -> int | None:
        """The position of the member that the data calls so, which may count from 1, or None if there is none."""
        return self.members.index(label) if label in self.members else None

    def number(self, position: int) -> int:
        """The number in the whole series of the step at this position."""
        return position if self.numbers is None else int(self.numbers[position])

    def position(self, number: int) -> int | None:
        """The position of the step with this number, or None if it was left out.

        Whether a whole series is that long is for the caller to check.
        """
        if self.numbers is None:
            return number
        return next(iter(np.flatnonzero(self.numbers == number).tolist()), None)

    def part(self, positions: Sequence[int]) -> Self:
        """The timeline of the steps at these positions, which keep their numbers."""
        files = tuple(self.files[position] for position in positions) if self.files else ()
        numbers = np.array([self.number(position) for position in positions])
        members = tuple(self.members[position] for position in positions) if self.members else ()
        return type(self)(None if self.times is None else self.times.part(positions), files, numbers, members)

    def title(self, position: int) -> str:
        """The step's time, or else its file's name, or else its number. A member goes by its label."""
        if self.members:
            return f"member {self.members[position]}"
        time = "" if self.times is None else self.times.text(position)
        return time or (self.files[position] if self.files else f"step {self.number(position)}")

    def text(self, position: int) -> str:
        """For a sentence, as in "step 32 (time 192)"."""
        step, title = f"step {self.number(position)}", self.title(position)
        return title if title == step or self.members else f"{step} ({title})"

    def columns(self, positions: Array, series: bool = True) -> Table:
        """`step`, and `time`, `member` or `file`, for rows at these positions. A lone field has no `step`."""
        steps = positions if self.numbers is None else self.numbers[positions]
        table: Table = {"step": steps} if series or self.numbers is not None else {}
        if self.members:
            table["member"] = np.array(self.members)[positions]
        if self.times is not None:
            return table | {"time": self.times.column()[positions]}
        return table | ({"file": np.array(self.files)[positions]} if self.files else {})

    def stamped(self, table: Table, position: int, series: bool = True) -> Table:
        """The table of one step, with the columns that say when it is."""
        stamp = self.columns(np.full(len(next(iter(table.values()))), position), series)
        # A streamline has a time of its own.
        return table | {f"step_{name}" if name in table and name != "step" else name: v for name, v in stamp.items()}


UNTIMED = Timeline()
