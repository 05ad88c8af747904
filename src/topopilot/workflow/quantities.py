"""Thresholds, levels and distances that are given with a unit, as numbers in the data's own."""

import re
from collections.abc import Mapping
from typing import Any

from topopilot.data.grid import LEVELS
from topopilot.data.map_scale import DEGREE
from topopilot.data.mesh import Domain
from topopilot.data.metric import length_unit
from topopilot.data.units import DIFFERENCE, conversion, factor, is_angle, is_known
from topopilot.errors import BadParameter
from topopilot.workflow.parameters import Meaning, Parameters
from topopilot.workflow.types import DataType

_QUANTITY = re.compile(r"\s*([+-]?(?>\d+\.?\d*|\.\d+)(?>[eE][+-]?\d+)?+)\s*([^\s\d.,_].*?|1 ?/.+?)\s*")
_AXES = {"x": 0, "y": 1, "z": 2}


def in_own_units(meaning: Meaning, number: float, unit: str, given: DataType, axis: int | None = None) -> float:
    """The number that a parameter holds for a quantity. Raises ValueError, with the cause, if there is none.

    `axis` is that of a coordinate, where the meaning leaves it to another parameter. A fraction becomes a value, for
    which its `absolute_unless` must then be false, unless the unit is "%".
    """
    if meaning.unit == "fraction" and unit == "%":
        return number / 100
    if meaning.unit == "length" and given.data.in_space:
        if not meaning.axis and axis is None:
            length = _distance(number, unit, given.grid)
            return float(f"{length * DEGREE / 1000:.12g}") if meaning.in_km and given.grid.geographic else length
        if (axis := _AXES.get(meaning.axis, axis)) is None:
            raise ValueError("the axis that it lies along isn't known")
        return _coordinate(number, unit, given.grid, axis)
    if not meaning.unit or (meaning.unit == "fraction" and not meaning.absolute_unless):
        raise ValueError("it is a plain number, with no unit")
    is_difference = meaning.difference or given.is_difference or given.units.startswith(DIFFERENCE)
    is_level = meaning.unit == "value" and not is_difference
    return _converted(number, unit, given.units, "the field", is_level)


def _distance(number: float, unit: str, grid: Domain) -> float:
    if not grid.geographic:
        return _converted(number, unit, length_unit(grid), "the grid")
    if is_angle(unit):
        return _converted(number, unit, "degree", "the grid")
    if (metres := factor(unit, "m")) is None:
        raise ValueError(f"a distance on the globe is a length or an angle, and {unit} is neither")
    return number * metres / DEGREE


def _coordinate(number: float, unit: str, grid: Domain, axis: int) -> float:
    own = "degree" if grid.geographic and axis < 2 else grid.units[axis]
    if own == LEVELS:
        raise ValueError(f"{'xyz'[axis]} only counts levels, so give a plain number")
    return _converted(number, unit, own, "xyz"[axis], is_level=True)


def _converted(number: float, unit: str, own: str, owner: str, is_level: bool = False) -> float:
    if not own:
        raise ValueError(f"{owner} has no known unit, so give a plain number")
    scale, offset = (conversion(unit, own) if is_level else (factor(unit, own), 0.0)) or (None, 0.0)
    if scale is not None and is_angle(unit) == is_angle(own):
        return float(f"{number * scale + offset:.12g}")
    if not is_known(unit):
        raise ValueError(f"I know no unit {unit!r}, and {owner} is in {own}")
    raise ValueError(f"{owner} is in {own}, which {unit} doesn't convert to")


def quantity_in(value: Any) -> tuple[float, str] | None:
    """The number and the unit of a text such as "2 hPa"."""
    found = _QUANTITY.fullmatch(value) if isinstance(value, str) else None
    return (float(found[1]), found[2]) if found else None


def has_unit(value: Any) -> bool:
    """Whether a value is a text with a number and a unit, such as "2 hPa"."""
    return isinstance(value, str) and bool(_QUANTITY.fullmatch(value))


def without_units(model: type[Parameters], values: Mapping[str, Any], given: DataType) -> dict[str, Any]:
    """The same values, with a plain number for each text such as "2 hPa". All else is left for validation."""
    plain = dict(values)

    def number_for(name: str, meaning: Meaning, value: Any) -> Any:
        if not isinstance(value, str) or not (found := _QUANTITY.fullmatch(value)):
            return value
        if meaning.absolute_unless:
            plain[meaning.absolute_unless] = found[2] == "%"
            # Errors offer "10 in data units", so it must be taken as it stands.
            flag = model.meanings().get(meaning.absolute_unless)
            if flag and found[2].lower() in flag.choices.get(False, ()):
                return float(found[1])
        try:
            return in_own_units(meaning, float(found[1]), found[2], given, _AXES.get(str(values.get(meaning.axis))))
        except ValueError as error:
            raise BadParameter(name, f"{name} can't be {value!r:.80}: {error}.") from None

    for name, meaning in model.meanings().items():
        if meaning.unit and (value := values.get(name)) is not None:
            is_list = isinstance(value, list | tuple)
            plain[name] = (
                [number_for(name, meaning, one) for one in value] if is_list else number_for(name, meaning, value)
            )
    return plain
