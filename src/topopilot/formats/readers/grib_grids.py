"""Where the values of a GRIB message lie."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from topopilot.data.projections import Projection
from topopilot.formats.array_block import Positions
from topopilot.formats.axes import Axis
from topopilot.formats.cf_meshes import Meshes
from topopilot.formats.reader import Malformed
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.formats.triangulating import delaunay
from topopilot.kernels.arrays import Array

_IN_DEGREES = ("regular_ll", "regular_gg", "rotated_ll", "rotated_gg")
_NORTHWARD = 64
_PROJECTED = ("lambert", "lambert_lam", "polar_stereographic", "mercator", "lambert_azimuthal_equal_area", "albers")


@dataclass(frozen=True)
class Keys:
    """What ecCodes says of one field."""

    library: Any
    handle: Any

    def _get(self, name: str, kind: type) -> Any:
        try:
            return (
                None
                if self.library.codes_is_missing(self.handle, name)
                else self.library.codes_get(self.handle, name, kind)
            )
        except self.library.CodesInternalError:
            return None

    def number(self, name: str) -> float | None:
        """None if the key isn't there, or has no value."""
        value: float | None = self._get(name, float)
        return value

    def degrees(self, name: str) -> float:
        """An angle that the grid must have, such as "latitudeOfFirstGridPoint"."""
        return float(self.library.codes_get(self.handle, f"{name}InDegrees", float))

    def text(self, name: str) -> str:
        return self._get(name, str) or ""

    def array(self, name: str) -> Array:
        return np.asarray(self.library.codes_get_array(self.handle, name, float))

    def set(self, name: str, value: float) -> None:
        self.library.codes_set(self.handle, name, value)


@dataclass(frozen=True, eq=False)
class GribGrid:
    """The axes of a message's values as they are stored, and what places them. Rows may run back and forth."""

    axes: tuple[Axis, ...]
    projection: Projection | None = None
    positions: Mapping[str, Positions] = field(default_factory=dict)
    mesh: SampledDomain | None = None
    alternates: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    def arranged(self, values: Array) -> Array:
        """A message's flat values along the `axes`."""
        rows = values.reshape(self.shape)
        if self.alternates:
            rows[1::2] = rows[1::2, ::-1]
        return rows


def grid_in(keys: Keys, meshes: Meshes) -> GribGrid:
    """Raise `Malformed` for a field that has no places, such as one of spherical harmonics.

    `meshes` places the values of a model, such as ICON, that keeps its mesh in another file.
    """
    kind, columns, rows = keys.text("gridType"), int(keys.number("Ni") or 0), int(keys.number("Nj") or 0)
    if kind.endswith("sh"):
        raise Malformed("it holds spherical harmonics, not values on a grid. Transform it first, as cdo sp2gp does")
    if columns and rows and columns * rows != keys.number("numberOfPoints"):
        raise Malformed(f"its grid is {columns} × {rows}, but it has {keys.number('numberOfPoints'):,.0f} values")
    if kind == "unstructured_grid":
        count = int(keys.number("numberOfPoints") or 0)
        if not (mesh := meshes.domain("cell", count)):
            raise Malformed(f"its mesh_file is of no use: {meshes.fault}")
        return GribGrid((Axis("values", count, "x"),), mesh=mesh)
    try:
        if not (columns and rows):
            return _listed(keys)
        if kind in _IN_DEGREES:
            grid = _in_degrees(keys, kind, columns, rows)
        elif kind == "ncep_32769" and keys.number("scanningMode") == _NORTHWARD:
            grid = _about_a_centre(keys, columns, rows)
        else:
            grid = (_projected if kind in _PROJECTED else _curvilinear)(keys, columns, rows)
    except keys.library.CodesInternalError as error:
        raise Malformed(f"ecCodes can't place the points of its grid ({kind or 'of no known type'})") from error
    axes = grid.axes[:: -1 if keys.number("jPointsAreConsecutive") else 1]
    return replace(grid, axes=axes, alternates=bool(keys.number("alternativeRowScanning")))


def _first_point(keys: Keys) -> tuple[float, float]:
    return keys.degrees("longitudeOfFirstGridPoint"), keys.degrees("latitudeOfFirstGridPoint")


def _in_degrees(keys: Keys, kind: str, columns: int, rows: int) -> GribGrid:
    (west, south), way = _first_point(keys), -1 if keys.number("iScansNegatively") else 1
    span = (keys.degrees("longitudeOfLastGridPoint") - west) * way
    span += 360 * (span <= 0 and columns > 1)
    # GRIB 2 has no negative longitudes, so a region across Greenwich begins near 360.
    west -= 360 * (max(west, west + way * span) > 360 + 1e-3)
    longitudes = np.linspace(west, west + way * span, columns).round(9)
    latitudes = np.linspace(south, keys.degrees("latitudeOfLastGridPoint"), rows).round(9)
    if kind.endswith("gg"):
        nodes = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(2 * int(keys.number("N") or 1))[0]))
        first, last = (int(np.abs(nodes - end).argmin()) for end in latitudes[[0, -1]])
        latitudes = nodes[np.linspace(first, last, rows).round().astype(int)]
    if not kind.startswith("rotated"):
        x = Axis("longitude", columns, "x", longitudes, "degrees_east", degrees=True)
        return GribGrid((Axis("latitude", rows, "y", latitudes, "degrees_north", degrees=True), x))
    if keys.number("angleOfRotationInDegrees"):
        return _curvilinear(keys, columns, rows)
    projection = _rotation(keys.degrees("longitudeOfSouthernPole"), keys.degrees("latitudeOfSouthernPole"))
    return _rotated(projection, longitudes, latitudes)


def _rotation(longitude: float, latitude: float) -> Projection:
    """The rotated map whose southern pole is at this place."""
    pole = {"grid_north_pole_latitude": -latitude, "grid_north_pole_longitude": longitude % 360 - 180}
    return Projection({"grid_mapping_name": "rotated_latitude_longitude", **pole})


def _rotated(projection: Projection, x: Array, y: Array) -> GribGrid:
    return GribGrid((Axis("rlat", len(y), "y", y, "degrees"), Axis("rlon", len(x), "x", x, "degrees")), projection)


def _about_a_centre(keys: Keys, columns: int, rows: int) -> GribGrid:
    """NCEP's rotated grid, as in RAP, gives its first corner and its centre, which ecCodes calls the last point."""
    projection = _rotation(keys.degrees("longitudeOfLastGridPoint"), keys.degrees("latitudeOfLastGridPoint") - 90)
    west, south = projection.places(np.array([_first_point(keys)]))[0, :2]
    return _rotated(projection, np.linspace(west, -west, columns), np.linspace(south, -south, rows))


def _projected(keys: Keys, columns: int, rows: int) -> GribGrid:
    import pyproj

    steps = [keys.number(f"D{one}InMetres") or keys.number(f"D{other}InMetres") for one, other in ("xi", "yj")]
    if not (keys.text("projString") and steps[0] and steps[1]):
        return _curvilinear(keys, columns, rows)
    crs = pyproj.CRS(keys.text("projString"))
    left, low = pyproj.Proj(crs)(*_first_point(keys))
    x = left + np.arange(columns) * steps[0] * (-1 if keys.number("iScansNegatively") else 1)
    y = low + np.arange(rows) * steps[1] * (1 if keys.number("jScansPositively") else -1)
    mapping = {"crs_wkt": crs.to_wkt(), "projected_crs_name": keys.text("gridType")}
    return GribGrid((Axis("y", rows, "y", y, "m"), Axis("x", columns, "x", x, "m")), Projection(mapping))


def _curvilinear(keys: Keys, columns: int, rows: int) -> GribGrid:
    positions = {}
    for role, name, units in (("x", "longitude", "degrees_east"), ("y", "latitude", "degrees_north")):
        table = keys.array(f"{name}s").reshape(rows, columns)
        positions[role] = Positions(("y", "x"), Axis(name, 0, role, None, units, degrees=True), table.__getitem__)
    return GribGrid((Axis("y", rows, "y"), Axis("x", columns, "x")), positions=positions)


def _listed(keys: Keys) -> GribGrid:
    """A reduced grid has rows of different lengths, and so is a mesh."""
    longitudes, latitudes = keys.array("longitudes"), keys.array("latitudes")
    domain = delaunay(np.column_stack([longitudes, latitudes, np.zeros(len(latitudes))]), True, False, True)
    titles = "longitude (degrees_east)", "latitude (degrees_north)", "z"
    mesh = replace(domain.grid, axis_titles=titles, units=("degrees_east", "degrees_north", ""))
    return GribGrid((Axis("values", len(latitudes), "x"),), mesh=replace(domain, grid=mesh))
