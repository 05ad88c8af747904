"""NASA's HDF-EOS and its kin in CF's terms: their spellings, their packing, and the grids in their structure's text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from topopilot.formats.grids import check_axis
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array

STRUCTURE = "HDFEOS INFORMATION/StructMetadata.0"
# In lower case, with only their letters.
_SPELLINGS = {
    "units": ("units", "unit"),
    "_FillValue": ("fillvalue",),
    "missing_value": ("missingvalue", "codemissingvalue"),
    "valid_range": ("validrange",),
    "valid_min": ("validmin",),
    "valid_max": ("validmax",),
    "scale_factor": ("scalefactor",),
    "add_offset": ("addoffset",),
}
# Alone, any of these words could mean something else.
_PACKINGS = (("scalefactor", "offset"), ("slope", "intercept"))
_PACKING_OF_INTEGERS = ("scale", "offset")
_HDF4_CALIBRATION = {"calibrated_nt", "scale_factor_err", "add_offset_err"}
_NO_UNITS = ("nounits", "none", "unitless", "n/a")


def in_cf_terms(variable: Variable, from_modis: bool) -> Variable:
    """HDF4's calibration, which MODIS follows, is scale × (stored − offset). CF and the others add the offset last."""
    own = variable.attributes
    plain = {re.sub("[^a-z]", "", key.lower()): value for key, value in own.items()}
    renamed = {name: plain[word] for name, words in _SPELLINGS.items() for word in words if word in plain}
    for words in (*_PACKINGS, _PACKING_OF_INTEGERS) if variable.dtype.kind in "iu" else _PACKINGS:
        if all(replace(variable, attributes=plain).numbers(word).size == 1 for word in words):
            renamed = dict(zip(("scale_factor", "add_offset"), map(plain.get, words), strict=True)) | renamed
    variable = replace(variable, attributes=renamed | dict(own))
    changes: dict[str, Any] = {"units": ""} if variable.text("units").lower() in _NO_UNITS else {}
    scale, offset = variable.numbers("scale_factor"), variable.numbers("add_offset")
    # MODIS's land products give the number to divide by.
    if from_modis and scale.size == 1 and scale[0] in (1e2, 1e3, 1e4):
        changes["scale_factor"] = scale = 1 / scale
    if scale.size and offset.size and "add_offset" in own and (from_modis or own.keys() & _HDF4_CALIBRATION):
        changes["add_offset"] = -scale[0] * offset[0]
    return replace(variable, attributes={**variable.attributes, **changes})


def is_from_modis(attributes: Mapping[str, Any]) -> bool:
    """Whether these are the attributes of a MODIS file that was converted from HDF4.

    NASA's own NetCDF files of MODIS follow CF, and need no special care.
    """
    inventory = " ".join(str(value) for key, value in attributes.items() if key.lower().startswith("coremetadata"))
    return "Slope_and_Offset_Usage" in attributes or "MODIS" in inventory


def on_their_grids(variables: list[Variable], structure: str) -> list[Variable]:
    """The variables, with the dimensions and coordinates that HDF-EOS's `structure` text gives each grid's fields."""
    by_name = {variable.name: variable for variable in variables}
    for grid, said in _grids(structure):
        group = f"HDFEOS/GRIDS/{said.get('GridName')}/Data Fields"
        for name, listed in re.findall(r'DataFieldName="(.*?)".*?DimList=\((.*?)\)', grid, re.DOTALL):
            dimensions = tuple(re.findall(r'"(.*?)"', listed))
            field = by_name.get(f"{group}/{name}")
            if field and len(field.shape) == len(dimensions) and not any(field.dimensions):
                by_name[field.name] = replace(field, dimensions=dimensions)
        by_name = {line.name: line for line in _lines(group, said)} | by_name
    return list(by_name.values())


def with_grid_lines(variables: list[Variable], structure: str) -> list[Variable]:
    """The same for HDF-EOS2, which names a dimension as in "XDim:MOD_Grid". MODIS's sinusoidal map is kept."""
    for _, said in _grids(structure):
        ending, mappings = f":{said.get('GridName')}", _grid_mappings(said)
        lines = [
            replace(v, name=v.dimensions[0] + ending, dimensions=(v.dimensions[0] + ending,)) for v in _lines("", said)
        ]
        link = {"grid_mapping": mappings[0].name} if mappings else {}
        variables = [
            replace(v, attributes={**v.attributes, **link}) if f"XDim{ending}" in v.dimensions else v for v in variables
        ]
        variables += [*mappings, *(replace(v, attributes={**v.attributes, "axis": v.name[0]}) for v in lines)]
    return variables


def _grids(structure: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each grid's text, and its entries."""
    for grid in re.findall(r"\bGROUP=GRID_\d+(.*?)END_GROUP=GRID_\d", structure, re.DOTALL):
        yield grid, {key: value.strip('"') for key, value in re.findall(r"(\w+)=(.*\S)", grid)}


def _grid_mappings(said: Mapping[str, str]) -> list[Variable]:
    numbers = [float(number) for number in re.findall(r"[-+\d.e]+", said.get("ProjParams", ""))]
    if not said.get("Projection", "").endswith("SNSOID") or not numbers or numbers[0] <= 0 or any(numbers[1:8]):
        return []
    attributes = {"grid_mapping_name": "sinusoidal", "longitude_of_projection_origin": 0.0, "earth_radius": numbers[0]}
    return [Variable(f"map:{said.get('GridName')}", (), (), np.dtype(int), attributes, np.zeros(()).__getitem__)]


def _lines(group: str, said: Mapping[str, str]) -> Iterator[Variable]:
    """XDim and YDim, from the grid's outer corners."""
    corners = [re.findall(r"[-+\d.e]+", said.get(key, "")) for key in ("UpperLeftPointMtrs", "LowerRightMtrs")]
    if any(len(corner) != 2 for corner in corners):
        return
    in_degrees = said.get("Projection", "").endswith("GEO")
    ends = _degrees(np.array(corners, float)) if in_degrees else np.array(corners, float)
    origin = said.get("GridOrigin", "UL")[-2:]
    inset = 0 if said.get("PixelRegistration", "").endswith("CORNER") else 0.5
    for place, (name, units) in enumerate((("XDim", "degrees_east"), ("YDim", "degrees_north"))):
        check_axis(name, size := int(said[name]))
        first, last = ends[::-1, place] if origin[1 - place] == "RL"[place] else ends[:, place]
        ticks = first + (np.arange(size) + inset) * (last - first) / size
        attributes = {"units": units if in_degrees else "m"}
        yield Variable(f"{group}/{name}", (name,), (size,), ticks.dtype, attributes, ticks.__getitem__)


def _degrees(packed: Array) -> Array:
    """From DDDMMMSSS.SS. Some products write plain degrees instead."""
    size = np.abs(packed)
    if size.max() <= 360:
        return packed
    return np.asarray(np.sign(packed) * (size // 1e6 + size // 1e3 % 1e3 / 60 + size % 1e3 / 3600))
