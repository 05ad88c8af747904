"""What a variable's attributes say of its map projection, and of the direction that it is a component along."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from topopilot.data.projections import Projection
from topopilot.data.units import factor
from topopilot.formats.axes import Axis
from topopilot.formats.reader import ALONG_COORDINATES
from topopilot.formats.variable import Variable, base_name

# The first that fits counts: a grid_eastward_wind is along x.
_DIRECTIONS = {
    "x": r"grid eastward|grid relative (u|zonal)|x (wind|velocity)|(xi|i) (direction|axis)|along (grid )?x",
    "y": r"grid northward|grid relative (v|meridional)|y (wind|velocity)|(eta|j) (direction|axis)|along (grid )?y",
    "east": r"eastward|zonal(?! (mean|average))",
    "north": r"northward|meridional(?! (mean|average))",
    "west": r"westward",
    "south": r"southward",
    "up": r"upwards?|positive up|z wind",
    "down": r"downwards?|positive down|tendency of air pressure|omega",
}
_OF_WRF = {"U": "x", "U10": "x", "V": "y", "V10": "y", "W": "up"}


def direction_of(variable: Variable, about: Mapping[str, Any]) -> str:
    """The direction that a variable is a component along, in the terms of `ArrayInfo.direction`.

    `about` holds the file's own attributes.
    """
    if (stated := variable.text("component_directions").split()) and set(stated) <= set("xyz"):
        return ALONG_COORDINATES
    standard = variable.text("standard_name").split("_")
    # As in sea_water_x_velocity and surface_downward_x_stress.
    found = next((role for role in "xy" if role in standard), "")
    for attribute in ("standard_name", "long_name", "description"):
        words = re.sub(r"[\W_]+", " ", variable.text(attribute).lower())
        found = found or next((to for to, said in _DIRECTIONS.items() if re.search(rf"\b({said})\b", words)), "")
    if not found and "MAP_PROJ" in about:
        return _OF_WRF.get(base_name(variable.name), "")
    # cfgrib calls every wind eastward or northward, and keeps GRIB's flag beside that.
    if variable.text("GRIB_uvRelativeToGrid") == "1":
        return {"east": "x", "north": "y"}.get(found, found)
    return found or (positive if (positive := variable.text("positive").lower()) in ("up", "down") else "")


def projection_of(mapping: Variable, x: Axis) -> Projection | None:
    """The projection that a CF grid mapping describes, or None if it only says that the axes are degrees."""
    attributes = {key: _plain(value) for key, value in mapping.attributes.items() if not key.startswith("_")}
    kind, text = attributes.get("grid_mapping_name"), attributes.get("crs_wkt") or attributes.get("spatial_ref")
    is_rotated = Projection(attributes).is_rotated
    if not (kind or text) or kind == "latitude_longitude" or (x.degrees and not is_rotated):
        return None
    if kind == "geostationary" and x.units.startswith("rad"):
        return Projection(attributes, float(attributes.get("perspective_point_height", 1)))
    # A text names its own unit, which may be a foot.
    if is_rotated or not x.units or (text and not x.units.lower().startswith("k")):
        return Projection(attributes)
    return Projection(attributes, factor(x.units, "m") or 1.0)


def _plain(value: Any) -> Any:
    parts = [part.decode(errors="replace") if isinstance(part, bytes) else part for part in np.ravel(value).tolist()]
    return parts[0] if len(parts) == 1 else tuple(parts)
