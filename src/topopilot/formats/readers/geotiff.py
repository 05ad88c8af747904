"""What GeoTIFF and GDAL add to a TIFF: its place on a map, and its bands' packing, units and gaps."""

from dataclasses import replace
from functools import partial
from math import copysign, isclose
from typing import Any
from xml.etree import ElementTree

import numpy as np

from topopilot.data.projections import Projection
from topopilot.formats.array_block import Positions
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, Index
from topopilot.kernels.arrays import Array

_GEOGRAPHIC, _PIXEL_IS_POINT, _USER_DEFINED = 2, 2, 32767
LENGTHS = {9001: ("m", 1.0), 9002: ("ft", 0.3048), 9003: ("survey_foot", 1200 / 3937), 9036: ("km", 1000.0)}
# For a map with no EPSG code: PROJ's names for GeoTIFF's methods, and the keys that may hold each parameter.
_METHODS = {1: "tmerc", 7: "merc", 8: "lcc", 10: "laea", 11: "aea", 12: "aeqd", 15: "stere", 17: "eqc", 24: "sinu"}
_PARAMETERS = {
    "lon_0": ("StraightVertPoleLong", "NatOriginLong", "FalseOriginLong", "CenterLong"),
    "lat_0": ("NatOriginLat", "FalseOriginLat", "CenterLat"),
    "lat_1": ("StdParallel1",),
    "lat_2": ("StdParallel2",),
    "lat_ts": ("StdParallel1",),
    "k_0": ("ScaleAtNatOrigin",),
    "x_0": ("FalseEasting", "FalseOriginEasting"),
    "y_0": ("FalseNorthing", "FalseOriginNorthing"),
}


def is_raster(page: Any) -> bool:
    """Whether it holds a GIS's measurements, rather than a picture."""
    return any(tag in page.tags for tag in ("GDAL_METADATA", "GDAL_NODATA", "ModelTiepointTag")) or page.is_geotiff


def no_data(page: Any) -> float:
    """The largest float32 is often written with too few digits."""
    fill, largest = float(page.tags.valueof("GDAL_NODATA", "nan")), float(np.finfo(np.float32).max)
    return copysign(largest, fill) if page.dtype == np.float32 and isclose(abs(fill), largest, rel_tol=2e-6) else fill


def unpacked(block: Block, page: Any, band: int) -> Block:
    """The block with the scale, the offset and the unit applied that GDAL keeps for this band."""
    items = ElementTree.fromstring(page.tags.valueof("GDAL_METADATA", "<none/>"))
    said = {item.get("role"): item.text for item in items.iterfind(f"Item[@sample='{band}']")}
    scale, offset = float(said.get("scale") or 1), float(said.get("offset") or 0)
    block = replace(block, units=said.get("unittype") or "")
    if (scale, offset) == (1, 0):
        return block
    return replace(block, fetch=lambda index: block.fetch(index).astype(np.float64) * scale + offset)


def placed(block: Block, page: Any) -> Block | None:
    """The block at the map coordinates of its pixels' centres, or None if the file gives none."""
    if (affine := _affine(page)) is None:
        return None
    keys = page.geotiff_tags or {}
    steps = affine[:, :2].T
    start = affine[:, 2] + (0 if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT else steps.sum(axis=0) / 2)
    is_turned, in_degrees = bool(steps[0, 1] or steps[1, 0]), keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC
    if is_turned and in_degrees:
        return _turned_on_the_globe(block, start, steps)
    units, projection = ("degrees", None) if in_degrees else _map(keys)

    def along(axis: Axis) -> Axis:
        if axis.role not in ("x", "y"):
            return axis
        place = "xy".index(axis.role)
        ticks = None if is_turned else start[place] + np.arange(axis.size) * steps[place, place]
        name = ("longitude", "latitude")[place] if in_degrees else axis.name
        return Axis(name, axis.size, axis.role, ticks, units, in_degrees)

    block = replace(block, axes=tuple(map(along, block.axes)), projection=projection)
    if is_turned:
        return replace(block, origin=np.append(start, 0), steps=np.vstack([np.c_[steps, [0, 0]], [0, 0, 1]]))
    return block


def _turned_on_the_globe(block: Block, start: Array, steps: Array) -> Block:
    """Its rows are no circles of latitude, so it is a curvilinear map."""
    by_role = {axis.role: axis for axis in block.axes}
    columns, rows = np.arange(by_role["x"].size), np.arange(by_role["y"].size)[:, None]

    def table(place: int, index: Index) -> Array:
        return np.asarray(start[place] + columns * steps[0, place] + rows * steps[1, place])[index]

    positions = {
        role: Positions(("y", "x"), Axis(name, 0, role, None, "degrees", degrees=True), partial(table, place))
        for place, (role, name) in enumerate((("x", "longitude"), ("y", "latitude")))
    }
    return replace(block, positions=positions)


def _affine(page: Any) -> Array | None:
    """(2, 3), from a column, a row and 1 to x and y."""
    matrix, scale, tie = (page.tags.valueof(f"Model{name}Tag") for name in ("Transformation", "PixelScale", "Tiepoint"))
    if matrix is not None:
        return np.reshape(matrix, (4, 4))[:2, [0, 1, 3]]
    if scale is None or tie is None:
        return None
    steps, tie = np.array([scale[0], -scale[1]]), np.ravel(tie)
    return np.column_stack([np.diag(steps), tie[3:5] - tie[:2] * steps])


def _map(keys: dict[str, Any]) -> tuple[str, Projection | None]:
    """The unit of x and y, and the projection if PROJ knows it."""
    units, metres = LENGTHS.get(keys.get("ProjLinearUnitsGeoKey", 0), ("", 1.0))
    if not keys.keys() & {"ProjectedCSTypeGeoKey", "ProjCoordTransGeoKey"}:
        return units, None
    import pyproj

    try:
        code = int(keys.get("ProjectedCSTypeGeoKey", _USER_DEFINED))
        crs = pyproj.CRS(_user_defined(keys, metres) if code == _USER_DEFINED else code)
    except pyproj.exceptions.CRSError:
        return units, None
    own = crs.axis_info[0].unit_conversion_factor
    if not units:
        units, metres = next((name for name, size in LENGTHS.values() if isclose(size, own)), ""), own
    return units, Projection({"crs_wkt": crs.to_wkt()}, 1.0 if isclose(metres, own) else metres / own)


def _user_defined(keys: dict[str, Any], metres: float) -> dict[str, Any]:
    """PROJ's parameters, which are in metres whatever the map's unit."""
    import pyproj

    found: dict[str, Any] = {"proj": _METHODS.get(keys.get("ProjCoordTransGeoKey", 0), "unknown")}
    for parameter, names in _PARAMETERS.items():
        for key in {f"Proj{name}GeoKey" for name in names} & keys.keys():
            found[parameter] = keys[key] * (metres if parameter in ("x_0", "y_0") else 1)
    if found["proj"] == "stere":  # Its "origin" is the latitude of true scale.
        latitude = found.get("lat_0", 90)
        found |= {"lat_ts": latitude, "lat_0": copysign(90, latitude)}
    if (major := keys.get("GeogSemiMajorAxisGeoKey")) is not None:
        flattening = 1 / (keys.get("GeogInvFlatteningGeoKey") or np.inf)
        return found | {"a": major, "b": keys.get("GeogSemiMinorAxisGeoKey", major * (1 - flattening))}
    code = int(keys.get("GeographicTypeGeoKey", _USER_DEFINED))
    earth = pyproj.CRS(4326 if code == _USER_DEFINED else code).get_geod()
    assert earth
    return found | {"a": earth.a, "b": earth.b}
