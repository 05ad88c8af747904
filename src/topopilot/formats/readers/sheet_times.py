"""The times in a sheet's column: numbers, dates, or labels that only name the steps."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from itertools import product

import numpy as np

from topopilot.data.times import UNIX_TIME
from topopilot.data.units import factor
from topopilot.formats.axes import Axis
from topopilot.kernels.arrays import Array

_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MONTHS = ("%Y %m", "%m %Y", "%b %Y", "%B %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_FORMATS = (*map("".join, product(_DAYS, _CLOCKS)), *_MONTHS)
_UNITS_BY_NAME = {"hour": "h", "day": "day"}


def time_keys(column: Axis, cells: list[str], numbers: Array | None) -> tuple[Array, str | None]:
    """A number for each row that puts the steps in order, and its units. Those are None if it is no time."""
    name, labels = column.name.lower().removesuffix("s"), list(dict.fromkeys(cells))
    is_compact = "date" in name and all(re.fullmatch(r"\d{8}", label) for label in labels)
    if numbers is not None and not is_compact:
        if column.units:
            is_time = " since " in column.units or factor(column.units, "s") is not None
        else:  # One T for the whole sheet may as well be a temperature.
            is_time = not name.endswith("step") and (column.name != "T" or len(labels) > 1)
        return numbers, (column.units or _UNITS_BY_NAME.get(name, "")) if is_time else None
    seconds = _dates(labels)
    keys = dict(zip(labels, seconds or range(len(labels)), strict=True))
    return np.array([keys[cell] for cell in cells]), UNIX_TIME if seconds else None


def _dates(labels: list[str]) -> tuple[float, ...]:
    """Unix times. It is empty unless the labels can be read in one way only, as 01/02/2024 alone can't."""
    # With points, the day comes first.
    forms = [form for form in _FORMATS if "." not in labels[0] or not form.startswith("%m %d")]
    parsers: list[Callable[[str], datetime]] = [partial(_parsed, form) for form in forms]
    parsers.append(datetime.fromisoformat)
    readings = {seconds for parser in parsers if (seconds := _unix_times(labels, parser))}
    return readings.pop() if len(readings) == 1 else ()


def _parsed(form: str, label: str) -> datetime:
    return datetime.strptime(re.sub(r"[-/., ]+", " ", label), form)


def _unix_times(labels: list[str], parser: Callable[[str], datetime]) -> tuple[float, ...]:
    try:
        return tuple(date.replace(tzinfo=date.tzinfo or UTC).timestamp() for date in map(parser, labels))
    except ValueError:
        return ()
