"""Which variable of a file gives an array's times."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topopilot.data.times import Times
from topopilot.formats.axes import Axis
from topopilot.formats.variable import Variable, base_name
from topopilot.kernels.arrays import Array

_PLAIN_NAMES = ("time", "times", "valid_time", "t")
# As ROMS and older climate models spell them.
_CALENDARS = {
    "gregorian_proleptic": "proleptic_gregorian",
    **dict.fromkeys(("365_days", "no_leap", "365.0 days in every year"), "noleap"),
    **dict.fromkeys(("360_days", "thirty_day_months", "360.0 days in every year"), "360_day"),
}
_OF_A_FORECAST = ("forecast_reference_time", "forecast_period")


def with_times(axis: Axis, own: Variable | None, neighbours: Sequence[Variable]) -> Axis:
    """The time axis, with the best of the variables along it. `own` is its coordinate."""
    along = [v for v in neighbours if axis.name and _outline(v) == ((axis.name,), (axis.size,)) and _tells_time(v)]
    # FVCOM's days in single precision are minutes off, and it writes the dates as text too.
    texts = [v for v in along if v.dtype.kind in "OSU" and own and own.dtype == np.float32]
    # An array's own coordinate may only count the steps, or give the start or the lead of a forecast.
    ranked = sorted([*texts, *filter(None, [own]), *along], key=lambda v: (_is_of_forecast(v), not _holds_dates(v)))
    for variable in ranked:
        ticks, units, calendar = _stored(variable)
        if _is_of_forecast(variable) and (valid := _valid_times(neighbours, axis)):
            ticks, units, calendar = valid.values, valid.units, valid.calendar
        if Times.of(ticks, units, calendar):
            return replace(axis, ticks=ticks, units=units, calendar=calendar)
    return axis


def single_time(linked: Sequence[Variable], neighbours: Sequence[Variable]) -> Times | None:
    """The one time of an array with no time axis, or None.

    It comes from a scalar coordinate that the array names, or else from one that is plainly called time.
    """
    named = [v for v in neighbours if base_name(v.name).lower() in _PLAIN_NAMES]
    scalars = [v for v in (*linked, *named) if _outline(v)[1] in ((), (1,)) and v.role == "t"]
    if valid := next((v for v in scalars if _tells_time(v) and not _is_of_forecast(v)), None):
        return Times.of(*_stored(valid))
    return _start_and_lead(scalars)


def _valid_times(neighbours: Sequence[Variable], axis: Axis) -> Times | None:
    """Those of forecasts whose starts and leads each lie along the axis, or are one for all."""
    fitting = [v for v in neighbours if _outline(v)[1] in ((), (1,)) or _outline(v)[0] == (axis.name,)]
    found = _start_and_lead(fitting)
    return found if found and len(found) == axis.size else None


def _start_and_lead(variables: Sequence[Variable]) -> Times | None:
    """The forecast's start, with its lead added if that is known."""
    by_name = {v.text("standard_name"): Times.of(*_stored(v)) for v in variables if _is_of_forecast(v)}
    start, lead = map(by_name.get, _OF_A_FORECAST)
    if start and lead and (lead := lead.counted_like(Times(start.values, start.unit))):
        return replace(start, values=start.values + lead.values)
    return start


def _outline(variable: Variable) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Its dimensions and shape, without those along which a text's characters lie."""
    end = -1 if variable.dtype == "S1" else None
    return variable.dimensions[:end], variable.shape[:end]


def _is_of_forecast(variable: Variable) -> bool:
    return variable.text("standard_name") in _OF_A_FORECAST


def _holds_dates(variable: Variable) -> bool:
    return variable.dtype.kind in "MOSU" or any(word in variable.text("units") for word in (" since ", " as %Y"))


def _tells_time(variable: Variable) -> bool:
    name = base_name(variable.name).lower()
    if variable.text("standard_name") == "time" or name in _PLAIN_NAMES:
        return variable.role == "t"
    return variable.role == "t" and _holds_dates(variable) and ("time" in name or name == "date")


def _stored(variable: Variable) -> tuple[Array, str, str]:
    """What `Times.of` takes."""
    everything = (slice(None),) * len(variable.shape)
    values = np.asarray((variable.decoded if variable.dtype.kind in "iuf" else variable.fetch)(everything))
    if values.dtype == "S1" and values.ndim:
        values = np.ascontiguousarray(values).view(f"S{values.shape[-1]}")
    units, calendar = variable.text("units"), variable.text("calendar") or variable.text("calendar_type")
    # As in ERA5's monthly means.
    if not units and base_name(variable.name) == "date" and values.dtype.kind in "iuf" and (values // 10**7 > 0).all():
        units = "yyyymmdd" if (values < 10**8).all() else ""
    if units.lower() == "yyyymm" and values.dtype.kind in "iuf" and (values > 100).all():
        values, units = values.astype(np.float64) * 100 + 1, "yyyymmdd"
    return np.ravel(values), units, _CALENDARS.get(calendar.lower(), calendar)
