"""What ImageJ and OME add to a TIFF: the size of its pixels, the times of its frames, and its values' calibration."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from topopilot.data.grid import LEVELS
from topopilot.data.times import Times
from topopilot.data.units import factor
from topopilot.formats.blocks import Block, Index
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.sampling import even_times, in_one_unit
from topopilot.kernels.arrays import Array

_NO_UNITS = ("pixel", "pixels", "gray value", "reference frame")
_NO_FUNCTION, _OPTICAL_DENSITY = 20, 21
_POLYNOMIALS = range(4)
# ImageJ's other calibration functions, by their numbers.
_FUNCTIONS: dict[int, Callable[..., Any]] = {
    4: lambda x, a, b: a * np.exp(b * x),
    5: lambda x, a, b: a * x**b,
    6: lambda x, a, b: a * np.log(b * x),
    7: lambda x, a, b, c, d: d + (a - d) / (1 + (x / c) ** b),
    8: lambda x, a, b, c, d: b * np.maximum(x - a, 0) ** c * np.exp((a - x) / d),
    9: lambda x, a, b, c: a + b * np.log(x - c),
    10: lambda x, a, b, c, d: np.where((x < a) | (x >= d), 0 * x, c * ((x - a) / (d - x)) ** (1 / b)),
    11: lambda x, a, b, c: a * np.exp(-b * x) + c,
    12: lambda x, a, b, c, d: a + (b - a) * np.exp(-((x - c) ** 2) / (2 * d**2)),
    13: lambda x, a, b, c: a * (1 - np.exp(-b * x)) + c,
}


class PixelCalibration(NamedTuple):
    """The size of a pixel along one axis. `zero` is the pixel whose coordinate is 0, if the file names one."""

    step: float = 1.0
    units: str = ""
    zero: float | None = None

    def ticks(self, size: int, falls: bool) -> Array:
        if falls:
            return ((size - 1 if self.zero is None else self.zero) - np.arange(size)) * self.step
        return (np.arange(size) - (self.zero or 0)) * self.step


def sampling(file: Any, page: Any, number: int, frames: int) -> tuple[dict[str, PixelCalibration], Times | None]:
    """The scales along x, y and z of an image in the file, and the times of its frames."""
    if file.is_ome:
        image = ElementTree.fromstring(file.ome_metadata).findall(".//{*}Image")[number]
        scales, times = _ome_scales(image), _ome_times(image, frames)
    else:
        said = file.imagej_metadata or {}
        scales = _imagej_scales(said, page)
        times = _even(float(said.get("finterval", 0)), frames, _unit(said.get("tunit", "s")))
    for axis, (scale, units) in in_one_unit({axis: one.units for axis, one in scales.items()}).items():
        scales[axis] = scales[axis]._replace(step=scales[axis].step * scale, units=units)
    return scales, times


def _unit(written: Any) -> str:
    """ImageJ escapes what isn't ASCII, as Java does."""
    text = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda found: chr(int(found[1], 16)), str(written)).strip()
    return "" if text.lower() in _NO_UNITS else text


def _even(step: float, frames: int, units: str) -> Times | None:
    ticks = even_times(0, step, frames, units) if frames > 1 else None
    return None if ticks is None else Times(ticks, units)


def _imagej_scales(said: dict[str, Any], page: Any) -> dict[str, PixelCalibration]:
    if not said.keys() & {"unit", "spacing", "xorigin", "yorigin", "zorigin"}:
        return {}
    across, down = (page.tags.valueof(f"{axis}Resolution", (1, 1)) for axis in "XY")
    steps = {"x": across[1] / across[0], "y": down[1] / down[0], "z": abs(float(said.get("spacing", 1))) or 1.0}
    scales = {
        axis: PixelCalibration(step, _unit(said.get(f"{axis}unit", said.get("unit", ""))), said.get(f"{axis}origin"))
        for axis, step in steps.items()
    }
    # ImageJ leaves out a spacing of 1, which is also its default. Beside quite another pixel size, it was never set.
    is_unset = scales["x"].units and not said.keys() & {"spacing", "zunit"} and not 1 / 30 < steps["x"] < 30
    return scales | {"z": PixelCalibration(units=LEVELS)} if is_unset else scales


def _ome_scales(image: ElementTree.Element) -> dict[str, PixelCalibration]:
    pixels = image.findall("{*}Pixels")[0].attrib
    keys = {axis: key for axis in "xyz" if float(pixels.get(key := f"PhysicalSize{axis.upper()}", 0))}
    return {
        axis: PixelCalibration(float(pixels[key]), _unit(pixels.get(f"{key}Unit", "µm"))) for axis, key in keys.items()
    }


def _ome_times(image: ElementTree.Element, frames: int) -> Times | None:
    """Each frame's is that of its first plane. Where the planes give none, the frames are evenly spaced."""
    pixels = image.findall("{*}Pixels")[0]
    planes = pixels.findall("{*}Plane[@DeltaT]")
    units = planes[0].get("DeltaTUnit", "s") if planes else ""
    starts: dict[int, float] = {}
    for plane in planes:
        frame = int(plane.get("TheT", 0))
        delay = float(plane.attrib["DeltaT"]) * (factor(plane.get("DeltaTUnit", "s"), units) or np.nan)
        starts[frame] = min(delay, starts.get(frame, np.inf))
    delays = np.array([starts.get(frame, np.nan) for frame in range(frames)])
    if frames == 1:
        return Times.of(delays, units)
    if (np.diff(delays) > 0).all():
        return Times(delays, units)
    return _even(float(pixels.get("TimeIncrement", 0)), frames, pixels.get("TimeIncrementUnit", "s"))


def calibrated(block: Block, said: dict[str, Any], page: Any) -> Block:
    """The values that ImageJ measures. It applies no function to floats or to colours."""
    block, number = replace(block, units=_unit(said.get("vunit", ""))), said.get("cf", _NO_FUNCTION)
    if number == _NO_FUNCTION or block.dtype.kind == "f" or page.samplesperpixel > 1:
        return block
    terms = [float(said[key]) for place in range(5) if (key := f"c{place}") in said]
    function: Callable[..., Any]
    if number == _OPTICAL_DENSITY:
        function = partial(_optical_density, page)
    elif number in _POLYNOMIALS and len(terms) == number + 2:
        function = _polynomial
    elif number in _FUNCTIONS and len(terms) == _FUNCTIONS[number].__code__.co_argcount - 1:
        function = _FUNCTIONS[number]
    else:
        raise Malformed(f"its ImageJ calibration (cf={number}) is unknown, or lacks coefficients. Convert it to 32-bit")
    # ImageJ holds signed values as unsigned ones, and its coefficients are for those.
    shift = 2**15 if block.dtype.name == "int16" else 0

    def fetch(index: Index) -> Array:
        with np.errstate(all="ignore"):
            values = np.asarray(function(block.fetch(index).astype(np.float64) + shift, *terms))
        return np.maximum(values, 0) if said.get("zeroclip") else values

    return replace(block, fetch=fetch)


def _polynomial(stored: Array, *terms: float) -> Array:
    return np.asarray(np.polynomial.polynomial.polyval(stored, terms))


def _optical_density(page: Any, stored: Array, *_: float) -> Array:
    """Black counts as half a grey level, so that its density is finite."""
    brightness = 255 - stored if page.photometric == 0 else stored
    return np.asarray(np.log10(255 / np.maximum(brightness, 0.5)))
