"""Units as files write them. They stay texts, and pint, which is slow to import, is asked only where two differ."""

import re
from functools import lru_cache
from typing import Any

DIFFERENCE = "delta_"
"""Begins the unit of a difference of two temperatures, as in delta_degC."""

_LONGEST = 60
# Spellings that pint lacks, or reads as something else: to it, mb is a millibarn and kt a kilotonne.
_SPELLINGS = {
    "mb|mbs|millibars?|mbar": "mbar",
    "hpa|hectopascals?": "hPa",
    "kpa": "kPa",
    "pa|pascals?": "Pa",
    "kts?|knots?": "knot",
    "kelvins?|deg(?:rees?)?[ _]?k(?:elvin)?|°K": "K",
    "celsius|deg(?:rees?)?[ _]?c(?:elsius)?|°C": "degC",
    "fahrenheit|deg(?:rees?)?[ _]?f(?:ahrenheit)?|°F": "degF",
    "met(?:er|re)s?": "m",
    "kilomet(?:er|re)s?|km": "km",
    "microns?|micromet(?:er|re)s?|[uµμ]m": "micrometer",
    "angstroms?|ångströms?|Å|Å": "angstrom",
    "seconds?|secs?": "s",
    "hours?|hrs?": "h",
    "days?": "day",
}
_WHOLE_TEXTS = {"M/S": "m/s", "CM/S": "cm/s", "M": "m", "M S-1": "m s-1", "ms-1": "m s-1", "°": "degree"}
# The commonest lengths and speeds are worked out without pint.
_METRES = {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3}
_PER_SECOND = re.compile(r"([kcm]?m)(?:/s| s(?:\*\*|\^)?-1)")
_SUPERSCRIPTS = str.maketrans("⁻¹²³·", "-123 ")
_NAME = r"[A-Za-z_%]+(?:(?:\*\*|\^)?-?\d)?"
_GROUP = rf"(?:{_NAME}|\({_NAME}(?:[ */]+{_NAME})*\))"
# pint evaluates arithmetic, and a file's text must not make it compute 9**9**9.
_PRODUCT = re.compile(rf"1|(?:1 ?/ ?)?{_GROUP}(?:(?: *[*/.] *| +){_GROUP})*")


@lru_cache(maxsize=256)
def _parsed(units: str) -> Any:
    """pint's unit, or None for a text that isn't understood."""
    text = _WHOLE_TEXTS.get(units.strip(), units.strip()).translate(_SUPERSCRIPTS).replace(" per ", " / ")
    for spellings, usual in _SPELLINGS.items():
        text = re.sub(rf"(?<![^\W\d])(?:{spellings})(?![^\W\d])", usual, text, flags=re.IGNORECASE)
    if len(text) > _LONGEST or not _PRODUCT.fullmatch(text):
        return None
    from cf_xarray.units import units as registry

    try:
        return registry.Unit(text.replace(".", " "))
    except Exception:  # pint raises errors of many classes for a text that it can't read.
        return None


def is_known(units: str) -> bool:
    """Whether this text is understood as a unit."""
    return _parsed(units) is not None


def conversion(source: str, target: str) -> tuple[float, float] | None:
    """The scale and the offset that turn values in one unit into the other. None if they don't convert."""
    if source.strip() == target.strip():
        return 1.0, 0.0
    if source in _METRES and target in _METRES:
        return float(f"{_METRES[source] / _METRES[target]:.12g}"), 0.0
    if not source or not target or (one := _parsed(source)) is None or (other := _parsed(target)) is None:
        return None
    if one.dimensionality != other.dimensionality:
        return None
    try:
        zero, unit = (float(one._REGISTRY.Quantity(value, one).m_as(other)) for value in (0.0, 1.0))
    except Exception:  # A temperature doesn't convert to a difference of temperatures.
        return None
    return float(f"{unit - zero:.12g}"), float(f"{zero:.12g}")


def factor(source: str, target: str) -> float | None:
    """What a difference, or a value with a true zero, is multiplied by. None if the units don't convert."""
    found = conversion(source.removeprefix(DIFFERENCE), target.removeprefix(DIFFERENCE))
    return None if found is None else found[0]


def is_length(units: str) -> bool:
    """Whether this unit converts to metres."""
    return units in (*_METRES, "bohr", "Å") or (bool(units) and factor(units, "m") is not None)


def is_angle(units: str) -> bool:
    """Whether this is a unit of angle. To pint an angle is a plain number, so the dimension doesn't tell."""
    return bool(re.match(r"°$|deg(?:ree)?s?(?:_?(?:[ne]|north|east))?$|rad|arc[_ ]?(?:min|sec)", units, re.IGNORECASE))


def has_offset(units: str) -> bool:
    """Whether the unit's zero is a matter of convention, as that of degC is."""
    return bool(re.search("[cf]", units, re.IGNORECASE) and (conversion(units, "K") or (1, 0))[1])


def of_difference(units: str) -> str:
    """The unit of one value less another."""
    if not has_offset(units):
        return units
    return DIFFERENCE + ("degC" if factor(units, "K") == 1 else "degF")


def speed_parts(units: str) -> tuple[str, str, float] | None:
    """Split a unit of speed into a length, a time and a factor: "km/h" gives ("km", "h", 1.0).

    A knot is given in metres and seconds. The result is None for a unit that is no speed.
    """
    if usual := _PER_SECOND.fullmatch(units):
        return usual[1], "s", 1.0
    if (size := factor(units, "m/s")) is None:
        return None
    names = {power: name for name, power in _parsed(units)._units.items()}
    if set(names) == {1, -1} and (own := factor(units, f"{names[1]}/{names[-1]}")):
        length, time = (f"{_parsed(names[power]):cf}" for power in (1, -1))
        return length, time, own
    return "m", "s", size


def product(*powers: tuple[str, float], per_second: bool = True) -> tuple[str, float]:
    """The unit of a product of quantities, each to a power, and the factor that its numbers then need.

    A unit becomes that of the same dimension in an earlier quantity, so m s-1 over km is s-1 with a factor of 0.001.
    A rate is given `per_second`. A temperature counts as a difference. With any unit lacking, or a power that isn't
    whole, the result has none. Units that aren't understood are kept as they are written.
    """
    if not all(units for units, _ in powers):
        return "", 1.0
    match powers:
        case ((speed, 1), (length, -1)) if length in _METRES and (usual := _PER_SECOND.fullmatch(speed)):
            return "s-1", _METRES[usual[1]] / _METRES[length]
    parsed = [_parsed(units) for units, _ in powers]
    if any(unit is None for unit in parsed):
        return ("" if any(power % 1 for _, power in powers) else as_written(*powers)), 1.0
    registry, scale = parsed[0]._REGISTRY, 1.0
    earlier: dict[Any, str] = {}
    exponents: dict[str, float] = {}
    for unit, (_, power) in zip(parsed, powers, strict=True):
        own: dict[Any, str] = {}
        for name, exponent in unit._units.items():
            name = "kelvin" if name.endswith("degree_Celsius") else name
            name = "degree_Rankine" if name.endswith("degree_Fahrenheit") else name
            dimension = registry.Unit(name).dimensionality or name
            own.setdefault(dimension, name)
            first = name if name in exponents else earlier.get(dimension, name)
            scale *= float(registry.Quantity(1.0, name).m_as(first)) ** (exponent * power)
            exponents[first] = exponents.get(first, 0) + exponent * power
        earlier = own | earlier
    if any(n % 1 for n in exponents.values()):
        return "", 1.0
    result = registry.Unit(registry.UnitsContainer({name: int(n) for name, n in exponents.items() if n}))
    if per_second and result.dimensionality == registry.Unit("1/s").dimensionality:
        return "s-1", float(f"{scale * float(registry.Quantity(1.0, result).m_as('1/s')):.14g}")
    return f"{result:cf}", float(f"{scale:.14g}")


def as_written(*powers: tuple[str, float]) -> str:
    """A product of units, with nothing cancelled or converted."""
    return " ".join(u if n == 1 else f"{u if u.isalpha() else f'({u})'}{n:g}" for u, n in powers)
