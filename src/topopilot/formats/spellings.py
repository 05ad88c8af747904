"""Short texts in a set form that say how to read a file. Each may also come as a list, or with spaces in it."""

import re
from functools import partial
from typing import Any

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


axes = partial(_spelled, pattern=AXES_PATTERN, example="t,y,x or member=0")
shape = partial(_spelled, pattern=SHAPE_PATTERN, example="64x64x32", joint="x", between=r"\s*[xX×,]\s*|\s+")
dtype = partial(_spelled, pattern=DTYPE_PATTERN, example="float32, uint8, or int16be for big-endian")
order = partial(_spelled, pattern=r"[xyz]{2}(,[xyz]{2}){2,8}", example="xx,yy,zz,xy,xz,yz", between=r"\s*,\s*|\s+")
