"""Results as rows that questions can count, filter and rank."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.base import Data, Samples, Table, place_columns, rows_of, xyz_columns
from topopilot.data.contours import Isocontours
from topopilot.data.curves import Curves
from topopilot.data.diagram import PersistenceDiagram
from topopilot.data.fields import Field, ScalarField
from topopilot.data.kinds import Kind, names_of
from topopilot.data.measures import distance_unit, distances, size_meaning
from topopilot.data.molecules import BaderCharges
from topopilot.data.points import Points
from topopilot.data.region_tracks import RegionTracks
from topopilot.data.regions import MeasuredRegions, Partition, Segmentation
from topopilot.data.track_summary import TrackSummary, summary_note, summary_table
from topopilot.data.tracks import Tracks
from topopilot.data.trees import Tree
from topopilot.kernels.arrays import Array

Sort = Literal[
    "points", "regions", "arcs", "nodes", "tracks", "pairs", "atoms", "lines", "classes", "levels", "rows", "samples"
]


@dataclass(frozen=True, eq=False)
class Rows:
    """`kinds` are those that the column `kind` can hold, and `note` says what other columns mean.

    `noun` is what they are counted as, in the plural, where their sort doesn't say enough.
    """

    columns: Table
    kinds: tuple[Kind, ...] = ()
    note: str = ""
    noun: str = ""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def select(self, chosen: Array) -> Self:
        return replace(self, columns=rows_of(self.columns, chosen))

    @property
    def positions(self) -> Array:
        return np.stack([self.columns[axis] for axis in "xyz"], axis=1)


def _points(points: Points) -> Rows:
    return Rows(points.table(), points.kinds(points.grid.dimension))


def _features(regions: MeasuredRegions) -> Rows:
    note = f"Size is {size_meaning(regions.grid)}; x, y and z are {regions.places}."
    if not regions.kinds:
        return Rows(regions.features, note=note)
    columns = regions.features | {"kind": names_of(regions.kind_codes(), regions.kinds)}
    return Rows(columns, regions.kinds, note, regions.noun)


def _regions(regions: Segmentation) -> Rows:
    return Rows(regions.region_table(), note=f"Size is {size_meaning(regions.grid)}.")


def _arcs(tree: Tree) -> Rows:
    table = tree.table()
    return Rows({**table, "length": table["upper_value"] - table["lower_value"]}, note="Length is in value.")


def _nodes(tree: Tree) -> Rows:
    note = "For their persistence, ask about the critical points of the same field."
    return Rows({**tree.node_table(), "leaf": tree.is_leaf}, tree.kinds, note)


def _tracks(tracks: Tracks) -> Rows:
    return _summary(TrackSummary(tracks, summary_table(tracks)))


def _summary(summary: TrackSummary) -> Rows:
    points, note = summary.tracks.points, "; ".join(summary_note(summary.tracks))
    return Rows(summary.columns, points.kinds(points.grid.dimension), f"Length is the way travelled; {note}.")


def _lines(curves: Curves) -> Rows:
    count, (starts, ends) = len(curves.codes), curves.segments().T
    points = np.bincount(curves.line, minlength=count)
    drawn = np.flatnonzero(points)
    lasts = np.cumsum(points)[drawn] - 1
    hops = distances(curves.grid, curves.positions[ends], curves.positions[starts])
    columns = {
        "line": np.arange(count),
        "kind": names_of(curves.codes, curves.kinds),
        "points": points,
        "length": np.bincount(curves.line[starts], hops, count),
        **curves.about,
    }
    places = place_columns(curves.grid, curves.positions[lasts - points[drawn] + 1])
    places |= place_columns(curves.grid, curves.positions[lasts], "end_")
    unit = distance_unit(curves.grid)
    note = f"x, y and z are where a line starts.{unit and f' Length is in {unit}.'}"
    return Rows(rows_of(columns, drawn) | places, curves.kinds, note)


def _line_samples(curves: Curves) -> Rows:
    return Rows(curves.table(), curves.kinds)


def _classes(partition: Partition) -> Rows:
    codes = np.arange(len(partition.classes))
    points = np.array([np.count_nonzero(partition.labels == code) for code in codes])
    columns = {"code": codes, "class": np.array(partition.classes), "points": points, "share": partition.shares()}
    return Rows(columns, note=f"The partition has {partition.labels.size:,} points in all.")


def _levels(contours: Isocontours) -> Rows:
    levels, of_cells = np.array(contours.levels), contours.values[contours.cells[:, 0]]
    points = np.array([np.count_nonzero(contours.values == level) for level in levels])
    cells = np.array([np.count_nonzero(of_cells == level) for level in levels])
    return Rows({"value": levels, "points": points, "segments" if contours.grid.dimension == 2 else "triangles": cells})


def _field_samples(field: Field) -> Rows:
    arrays = {"value": field.values}
    if not isinstance(field, ScalarField):
        arrays = {"magnitude": field.magnitudes(), "component": field.columns}
    rows = _at_vertices(Samples(field.grid, arrays))
    return rows.select(~np.isnan(field.columns[:, 0])) if field.missing_count else rows


def _grid_samples(data: Data) -> Rows:
    return _at_vertices(data.samples())


def _at_vertices(samples: Samples) -> Rows:
    return Rows({"vertex": np.arange(samples.grid.size), **samples.table()})


def _shape_samples(data: Data) -> Rows:
    shape = data.shape()
    plain = {name: values for name, values in shape.point_arrays.items() if values.ndim == 1}
    return Rows(xyz_columns(shape.points) | plain)


def _table(data: Data) -> Rows:
    return Rows(data.table())


_MAKERS: dict[type[Data], dict[Sort, Callable[[Any], Rows]]] = {
    Points: {"points": _points},
    MeasuredRegions: {"regions": _features},
    Segmentation: {"regions": _regions},
    Tree: {"nodes": _nodes, "arcs": _arcs},
    RegionTracks: {"tracks": _tracks, "regions": _table},
    Tracks: {"tracks": _tracks},
    TrackSummary: {"tracks": _summary},
    PersistenceDiagram: {"pairs": _table},
    Atoms: {"atoms": _table},
    BaderCharges: {"atoms": _table},
    Curves: {"lines": _lines, "samples": _line_samples},
    Partition: {"classes": _classes},
    Isocontours: {"levels": _levels, "samples": _shape_samples},
    Field: {"samples": _field_samples},
}


def sorts_of(data: type[Data]) -> dict[Sort, Callable[[Any], Rows]]:
    """Return the sorts of row that such a result has, the usual one first, and what makes each.

    A type that isn't listed here, such as a plug-in's, has the rows of whichever plain form it converts to.
    """
    sorts = dict(next((makers for base, makers in _MAKERS.items() if issubclass(data, base)), {}))
    if not sorts and data.has_form("table"):
        sorts["rows"] = _table
    if data.has_form("samples") or (not sorts and data.has_form("shape")):
        sorts.setdefault("samples", _grid_samples if data.has_form("samples") else _shape_samples)
    return sorts
