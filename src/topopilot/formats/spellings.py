"""Short texts in a set form that say how to read a file. Each may also come as a list, or with spaces in it."""

import re
from functools import partial
from math import inf
from numbers import Real
from typing import Any

from topopilot.data.units import factor, is_length
from topopilot.formats.axes import AXES_PATTERN
from topopilot.formats.readers.raw import DTYPE_PATTERN, SHAPE_PATTERN


def _spelled(value: Any, pattern: str, example: str, joint: str = ",", between: str = r"\s*,\s*") -> Any:
    text = joint.join(map(str, value)) if isinstance(value, list | tuple) else value
    if isinstance(text, str):
        text = re.sub(between, joint, re.sub(r"\s*=\s*", "=", text.strip()))
        text = text if "=" in text else text.lower()
        if not re.fullmatch(pattern, text):
            raise ValueError(f"write it as in {example}")
    return text


def file_name(value: Any) -> Any:
    """A name with no folder, so that it leads nowhere that the data's own path doesn't."""
    if isinstance(value, str) and (re.search(r"[/\\\0]", value) or not re.search(r"\w\.\w+$", value)):
        raise ValueError("give only the file's name, and put it, or a link to it, beside the data")
    return value


def lengths(text: str) -> tuple[list[str], str]:
    """The numbers and the unit of a text such as "0.5 x 0.5 x 2 mm"."""
    found = re.fullmatch(r"(.*[\d.\])])\s*([^\W\d]+)", text.strip())
    numbers, unit = found.groups() if found else (text, "")
    return re.sub(r"[,x×]", " ", numbers.strip("[]() ")).split(), unit


def spacing(value: Any) -> Any:
    """Up to three numbers. With a unit they stay a text, in one spelling."""
    if not isinstance(value, str):
        return [value] if isinstance(value, Real) else value
    numbers, unit = lengths(value)
    if not unit:
        return list(map(float, numbers))
    if not (is_length(unit) and 1 <= len(numbers) <= 3 and all(0 < float(one) < inf for one in numbers)):
        raise ValueError("write one to three lengths, as in 0.5 x 0.5 x 2 mm")
    return f"{' x '.join(f'{float(one):.15g}' for one in numbers)} {unit}"


def time_unit(value: Any) -> Any:
    """A duration, which may count from a date."""
    if isinstance(value, str) and not (value.strip() and factor(value.partition(" since ")[0], "s")):
        raise ValueError("write a unit of time, as in hours, or in days since 1996-01-05")
    return value


axes = partial(_spelled, pattern=AXES_PATTERN, example="t,y,x or member=0")
shape = partial(_spelled, pattern=SHAPE_PATTERN, example="64x64x32", joint="x", between=r"\s*[xX×,]\s*|\s+")
dtype = partial(_spelled, pattern=DTYPE_PATTERN, example="float32, uint8, or int16be for big-endian")
order = partial(_spelled, pattern=r"[xyz]{2}(,[xyz]{2}){2,8}", example="xx,yy,zz,xy,xz,yz", between=r"\s*,\s*|\s+")
