"""Which dimensions of a file list the points of a mesh, by UGRID and the habits of ICON, MPAS, CAM-SE and others."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from topopilot.data.mesh import Mesh
from topopilot.errors import BadParameter
from topopilot.formats.array_block import Index
from topopilot.formats.reader import Answers, Malformed
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.formats.triangulating import centres_of, delaunay, of_centres, of_polygons, scattered, unjoined
from topopilot.formats.values import check_memory
from topopilot.formats.variable import Variable, as_text, base_name, describe
from topopilot.kernels.arrays import Array

# The nodes of each face, in FVCOM, ADCIRC, ICON, SCHISM and others. MPAS's triangles join its cells' centres.
_FACE_TABLES = re.compile(
    r"nv|ele|elem|elements?|tri(angle)?s?|faces|triag_nodes|\w*(face|elem|cell)_?nodes?(_connectivity)?"
    r"|vertex_of_cell|cellsonvertex|elementconn"
)
_OTHER_TABLES = re.compile(
    r"nb[a-z]{1,3}|\w*(edge|face|link)_?(node|face|edge|link)s?|\w+_of_\w+|\w+on(cell|edge|vertex)"
)
_OF_MODELS = re.compile(
    r"n?_?(mesh\w*?|\w*hgrid)?_?(cells?|col(_d)?|faces?|nodes?|nod2|ele|elem(ents?)?|vert(ex|ices))(_?\d+|count)?"
    r"|values|r?grid(_size|_cells)?"
)
_OF_EDGES = re.compile(r"\w*(edge|link|side)s?(_\d+)?")
_LONGITUDE = re.compile(r"(.*?)(longitude|long|lon)(.*)")
_EASTING = re.compile(r"(.*_|)(x)(c|cell|vertex|_?coord\w*|_node|_face|)")
# If the cells' bounds leave more of them than this without neighbours, their corners don't quite meet.
_MOST_LOST = 0.05


@dataclass(frozen=True, eq=False)
class _Coordinates:
    """The x and y of the points along one dimension."""

    x: Variable
    y: Variable

    @cached_property
    def _stored(self) -> Array:
        return _columns(self.x, self.y)

    @cached_property
    def in_radians(self) -> bool:
        name, units = base_name(self.x.name), self.x.text("units").lower()
        return units.startswith("rad") or (not units and name in ("lonCell", "lonVertex", "clon", "vlon"))

    @cached_property
    def geographic(self) -> bool:
        units = self.x.text("units").lower()
        is_angle = units.startswith("deg") or (not units and bool(_LONGITUDE.fullmatch(self.x.name.lower())))
        return self.in_radians or (is_angle and not (np.abs(self._stored[:, 1]) > 90.001).any())

    @property
    def points(self) -> Array:
        return self.converted(self._stored)

    def converted(self, stored: Array) -> Array:
        return np.degrees(stored) if self.in_radians else stored

    @property
    def is_spread(self) -> bool:
        """Models that keep both lengths and angles fill the unused pair with zeros."""
        return all(len(np.unique(column[np.isfinite(column)])) > 1 for column in self._stored.T[:2])

    def labelled(self, domain: SampledDomain) -> SampledDomain:
        units = ["degrees_east", "degrees_north"] if self.geographic else [v.text("units") for v in (self.x, self.y)]
        x, y = (base_name(v.name) + f" ({u})" * bool(u) for v, u in zip((self.x, self.y), units, strict=True))
        return replace(domain, grid=replace(domain.grid, axis_titles=(x, y, "z"), units=(units[0], units[1], "")))


@dataclass(frozen=True, eq=False)
class _Faces:
    """A table of each face's nodes, from 0 and with -1 for none, and the dimensions of the two."""

    table: Array
    of_faces: str
    of_nodes: str


class Meshes:
    """The meshes that a file's variables describe. `elsewhere` has those of the file that the user says holds them.

    It is None for a format where no such file can be named.
    """

    def __init__(
        self, variables: Sequence[Variable], answers: Answers, about: Mapping[str, Any], elsewhere: "Meshes | None"
    ) -> None:
        variables = with_esmf_columns(variables)
        self._variables, self._answers, self._about, self._elsewhere = variables, answers, about, elsewhere
        self._by_name = {base_name(variable.name): variable for variable in variables}
        self._topologies = [v for v in variables if v.text("cf_role") == "mesh_topology"]
        self._pairs: dict[str, list[_Coordinates]] = {}
        for x, y in self._paired():
            if len(x.shape) == 1 and x.dimensions == y.dimensions and x.shape[0] >= 3 and x.dimensions[0]:
                self._pairs.setdefault(x.dimensions[0], []).append(_Coordinates(x, y))
        self._domains: dict[str, SampledDomain | None] = {}
        self.fault: Malformed | None = None

    def _paired(self) -> Iterator[tuple[Variable, Variable]]:
        """The likelier pairs come first."""
        for topology in self._topologies:
            for key in ("node_coordinates", "face_coordinates"):
                named = [self._by_name[name] for name in topology.text(key).split() if name in self._by_name]
                if len(named) >= 2:
                    yield (named[1], named[0]) if (named[0].role, named[1].role) == ("y", "x") else (named[0], named[1])
        lines = {v.name.lower(): v for v in self._variables if len(v.shape) == 1 and v.dtype.kind in "iuf"}
        kinds = [(_LONGITUDE, ("latitude", "lat")), (_EASTING, ("y",))]
        is_planar = as_text(self._about.get("CoordinateSystem", "")) == "Cartesian"
        for pattern, others in kinds[:: -1 if is_planar else 1]:
            for name, x in lines.items():
                if found := pattern.fullmatch(base_name(name)):
                    partners = (name.removesuffix(found[0]) + found[1] + other + found[3] for other in others)
                    yield from ((x, lines[partner]) for partner in partners if partner in lines)
        stated = [v for v in lines.values() if v.text("standard_name") or v.text("units").startswith("degree")]
        yield from ((x, y) for x in stated if x.role == "x" for y in stated if y.role == "y")

    def _coordinates(self, dimension: str) -> _Coordinates | None:
        return next((pair for pair in self._pairs.get(dimension, ()) if pair.is_spread), None)

    @cached_property
    def _face_tables(self) -> list[Variable]:
        named = {topology.text("face_node_connectivity") for topology in self._topologies}
        return [
            v
            for v in self._variables
            if len(v.shape) == 2 and v.dtype.kind in "iuf" and all(v.dimensions)
            if base_name(v.name) in named
            or v.text("cf_role") == "face_node_connectivity"
            or (v.dtype.kind != "f" and min(v.shape) <= 12 and _FACE_TABLES.fullmatch(base_name(v.name).lower()))
        ]

    def is_structure(self, variable: Variable) -> bool:
        """Whether the variable only describes a mesh: its coordinates, its corners, or a table of what touches what."""
        if any(variable in (pair.x, pair.y) for pairs in self._pairs.values() for pair in pairs):
            return True
        name = base_name(variable.name).lower()
        if variable in self._face_tables or variable.text("cf_role") or name.startswith("grid_corner_"):
            return True
        is_table = len(variable.shape) == 2 and variable.dtype.kind != "f" and all(variable.dimensions)
        return is_table and bool(_OTHER_TABLES.fullmatch(name)) and min(variable.shape) <= 12

    @cached_property
    def _faces(self) -> list[_Faces]:
        return [faces for variable in self._face_tables if (faces := self._read_faces(variable))]

    def _read_faces(self, variable: Variable) -> _Faces | None:
        own = (t for t in self._topologies if t.text("face_node_connectivity") == base_name(variable.name))
        topology = next(own, None)
        said = topology.text("face_dimension") if topology else ""
        is_turned = base_name(variable.name) in ("nv", "vertex_of_cell") or variable.shape[0] <= 12 < variable.shape[1]
        is_turned = variable.dimensions[1] == said if said in variable.dimensions else is_turned
        check_memory([(variable.shape[1], "int64")], variable.shape[0])
        stored = variable.decoded((slice(None), slice(None)))
        table = np.nan_to_num(stored.T if is_turned else stored, nan=-1).astype(np.int64)
        of_faces, top = variable.dimensions[int(is_turned)], table.max(initial=0)
        sizes = {name: pairs[0].x.shape[0] for name, pairs in self._pairs.items() if name != of_faces}
        nodes = self._by_name.get([*topology.text("node_coordinates").split(), ""][0]) if topology else None
        if nodes and nodes.dimensions[0] in sizes:
            sizes = {nodes.dimensions[0]: nodes.shape[0]}
        if not sizes or table.shape[1] < 3:
            return None
        of_nodes = min(sizes, key=lambda name: (sizes[name] < top, sizes[name]))
        from_one = top == sizes[of_nodes] or (topology is None and not (table == 0).any())
        start = int([*variable.numbers("start_index"), from_one or base_name(variable.name) == "cellsOnVertex"][0])
        if top - start >= sizes[of_nodes]:
            raise Malformed(f"its table {variable.name!r} refers to nodes that it doesn't have")
        return _Faces((table - start).clip(-1), of_faces, of_nodes)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of points along each dimension that it can place."""
        found = {name: pairs[0].x.shape[0] for name, pairs in self._pairs.items() if self._coordinates(name)}
        found |= {faces.of_faces: len(faces.table) for faces in self._faces if faces.of_nodes in found}
        # The nodes of a network of channels span no surface.
        networks = (
            one.text("node_coordinates").split() for one in self._topologies if one.text("topology_dimension") == "1"
        )
        on_lines = {self._by_name[name].dimensions[0] for names in networks for name in names if name in self._by_name}
        return {
            name: size for name, size in found.items() if not (_OF_EDGES.fullmatch(name.lower()) or name in on_lines)
        }

    def axis_of(self, variable: Variable) -> int | None:
        """Which of the variable's axes lists the points of a mesh, if one does."""
        roles = [describe(name, 0, self._by_name.get(name)).role for name in variable.dimensions]
        for place, name in enumerate(variable.dimensions):
            others = roles[:place] + roles[place + 1 :]
            if roles[place] == "t" or variable.dimensions.count(name) > 1 or {"x", "y"} & {*others}:
                continue
            # Stations with depths are a section.
            if name in self.sizes and (self.is_of_model(name) or "z" not in others):
                return place
            if self._elsewhere and self._is_unplaced(variable, place):
                return place
        return None

    def is_of_model(self, dimension: str) -> bool:
        """Whether the points along it are a model's, which have neighbours, rather than stations."""
        in_tables = any(dimension in (faces.of_faces, faces.of_nodes) for faces in self._faces)
        return in_tables or bool(_OF_MODELS.fullmatch(dimension.lower()))

    def _is_unplaced(self, variable: Variable, place: int) -> bool:
        name, shape = variable.dimensions[place].lower(), variable.shape
        if self.sizes or variable.text("location") == "edge" or name in ("col", "face", "values", "grid"):
            return False
        is_marked = variable.text("CDI_grid_type") == "unstructured" or bool(variable.text("mesh"))
        is_named = bool(_OF_MODELS.fullmatch(name)) and not any("row" in other for other in variable.dimensions)
        is_main = shape[place] >= 3 and (shape[place] == max(shape) or place == len(shape) - 1)
        return is_main and not _OF_EDGES.fullmatch(name) and (is_marked or is_named)

    def has_edge_axis(self, variable: Variable) -> bool:
        """Values on edges are normal components, whose signs depend on how each edge is stored."""
        is_meshed = bool(self._face_tables) or any(map(self.is_of_model, self.sizes))
        return (
            is_meshed
            and not {"x", "y"} <= {describe(name, 0, None).role for name in variable.dimensions}
            and any(_OF_EDGES.fullmatch(name.lower()) for name in variable.dimensions)
        )

    def domain(self, dimension: str, size: int) -> SampledDomain | None:
        """The mesh of the points along a dimension of this size. Where they make none, `fault` says why."""
        if dimension not in self._domains:
            try:
                self._domains[dimension] = (
                    self._own(dimension) if dimension in self.sizes else self._other(dimension, size)
                )
            except Malformed as error:
                self._domains[dimension], self.fault = None, error
        return self._domains[dimension]

    def _other(self, dimension: str, size: int) -> SampledDomain:
        assert self._elsewhere
        fitting = [name for name, count in self._elsewhere.sizes.items() if count == size]
        if fitting:
            return self._elsewhere._own(dimension if dimension in fitting else fitting[0])
        lack = (
            f"{self._answers.mesh_file} has none of that size"
            if self._answers.mesh_file
            else "the file has no places for them"
        )
        problem = f"The values are at {size:,} points of a mesh ({dimension}), and {lack}."
        return unjoined(BadParameter("mesh_file", f"{problem} Which file beside it holds the mesh?"))

    def _own(self, dimension: str) -> SampledDomain:
        own = self._coordinates(dimension)
        for faces in self._faces:
            if dimension in (faces.of_nodes, faces.of_faces) and (nodes := self._coordinates(faces.of_nodes)):
                if dimension == faces.of_nodes:
                    return nodes.labelled(self._unwrapped(of_polygons(nodes.points, faces.table, nodes.geographic)))
                own = own if own and own.geographic == nodes.geographic and np.isfinite(own.points).all() else None
                centres = own.points if own else centres_of(nodes.points, faces.table, nodes.geographic)
                dual = of_centres(centres, nodes.points, faces.table, nodes.geographic)
                return (own or nodes).labelled(self._unwrapped(dual))
        assert own
        if bounded := self._by_corners(own):
            return own.labelled(bounded)
        if own.geographic and self.is_of_model(dimension) and not self._answers.triangulate:
            return own.labelled(delaunay(own.points, True, False, True))
        return own.labelled(scattered(self._in_space(own), own.geographic, self._answers.triangulate))

    def _in_space(self, own: _Coordinates) -> Array:
        z = self._by_name.get({"x": "z", "X": "Z"}.get(base_name(own.x.name), ""))
        return own.points if z is None or z.dimensions != own.x.dimensions else _columns(own.x, own.y, z)

    def _by_corners(self, own: _Coordinates) -> SampledDomain | None:
        names = (v.text("bounds") or base_name(v.name).replace("_center_", "_corner_") for v in (own.x, own.y))
        x, y = map(self._by_name.get, names)
        if not (x and y and x.shape == y.shape and x.shape[:1] == own.x.shape and x.shape[1:] > (2,)):
            return None
        corners = own.converted(_columns(x, y))
        table = np.where(np.isfinite(corners).all(axis=1), np.arange(len(corners)), -1).reshape(x.shape)
        try:
            dual = of_centres(own.points, corners, table, own.geographic)
        except Malformed:
            return None
        return dual if dual.unused is not None and dual.unused.mean() <= _MOST_LOST else None

    def _unwrapped(self, domain: SampledDomain) -> SampledDomain:
        """Without the cells that join the opposite sides of one of MPAS's periodic planes."""
        mesh = domain.grid
        if not isinstance(mesh, Mesh) or mesh.geographic or as_text(self._about.get("is_periodic", "")) != "YES":
            return domain
        is_short = (np.ptp(mesh.points[mesh.cells], axis=1) <= np.ptp(mesh.points, axis=0) / 2).all(axis=1)
        remarks = (*domain.remarks, "the mesh is cut open along its periodic sides")
        return replace(domain, grid=replace(mesh, cells=mesh.cells[is_short]), remarks=remarks)


def with_esmf_columns(variables: Sequence[Variable]) -> list[Variable]:
    """ESMF's meshes keep x and y as the columns of one array, and here each is a variable of its own."""
    found = []
    for variable in variables:
        if variable.name not in ("nodeCoords", "centerCoords") or variable.dimensions[1:] != ("coordDim",):
            found.append(variable)
            continue
        names = ("lon", "lat") if variable.text("units").startswith("deg") else ("x", "y")
        for place, name in enumerate(names):
            line = replace(variable, dimensions=variable.dimensions[:1], shape=variable.shape[:1])
            fetch = partial(_column, variable, place)
            found.append(replace(line, name=f"{variable.name.removesuffix('Coords')}_{name}", fetch=fetch))
    return found


def _column(table: Variable, place: int, index: Index) -> Array:
    return table.fetch((*index, place))


def _columns(*coordinates: Variable) -> Array:
    """(n, 3) float64, with zeros for a z that isn't given."""
    check_memory([(3, "float64")], int(np.prod(coordinates[0].shape, dtype=object)))
    columns = [np.ravel(one.decoded((slice(None),) * len(one.shape))) for one in coordinates]
    return np.column_stack([*columns, np.zeros(len(columns[0]))][:3]).astype(np.float64)
