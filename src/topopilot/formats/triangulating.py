"""Meshes for values that come with polygons, at the centres of polygons, or at bare points.

Points are (n, 3). On the globe they begin with longitude and latitude in degrees.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, wraps
from hashlib import sha256
from itertools import pairwise
from typing import Any, ParamSpec

import numpy as np

from topopilot.data.base import counted
from topopilot.data.frames import frame_of
from topopilot.data.mesh import Mesh
from topopilot.errors import BadParameter
from topopilot.formats.reader import Malformed
from topopilot.formats.repeats import distinct_rows
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import compass, positions_of, unit_vectors

P = ParamSpec("P")

# In radii of the Earth, about 60 cm: single precision leaves two copies of a place this far apart.
_SAME_PLACE = 1e-7
# A triangle spans a gap in a model's points if it is this many times as long as is usual, both there and overall.
_GAP = 2.0
_NEIGHBOURS = 6


@dataclass(frozen=True)
class _Call:
    key: bytes
    run: Callable[[], SampledDomain] = field(compare=False)


@lru_cache(maxsize=3)
def _result_of(call: _Call) -> SampledDomain:
    return call.run()


def _remembered(make: Callable[P, SampledDomain]) -> Callable[P, SampledDomain]:
    """Each file of a series lists the same points again, and they need be joined only once."""

    @wraps(make)
    def recall(*args: P.args, **kwargs: P.kwargs) -> SampledDomain:
        parts: list[Any] = [make.__name__, *args, *kwargs.values()]
        digest = sha256(repr([getattr(part, "shape", part) for part in parts]).encode())
        for array in (part for part in parts if isinstance(part, np.ndarray)):
            digest.update(np.ascontiguousarray(array).data)
        return _result_of(_Call(digest.digest(), lambda: make(*args, **kwargs)))

    return recall


def unjoined(doubt: BadParameter, dimension: int = 2) -> SampledDomain:
    """One simplex, which stands in for a mesh until the question about it is answered."""
    return SampledDomain(Mesh(np.eye(4, 3, -1)[: dimension + 1], np.arange(dimension + 1)[None]), doubt=doubt)


def ways_to_join(points: Array, geographic: bool = False) -> tuple[str, ...]:
    """The answers to `triangulate` that suit these points."""
    if geographic or len(points) < 4 or len(frame_of(points)) == 2:
        return ("surface",)
    return ("volume", "surface") if len(distinct_rows(points[:, :2])[0]) == len(points) else ("volume",)


def scattered_question(count: int, ways: tuple[str, ...]) -> BadParameter:
    """The question of whether, and how, to join points that have no neighbours of their own."""
    meanings = {"surface": "by triangles, as a surface", "volume": "by tetrahedra, as a volume"}
    return BadParameter(
        "triangulate",
        f"The {count:,} points are scattered, and topology needs to know which are neighbours. Should I join "
        f"them {' or '.join(map(meanings.__getitem__, ways))}? Delaunay's method fills their convex hull, across any "
        "holes and bays.",
        ways,
    )


def scattered(points: Array, geographic: bool, way: str | None) -> SampledDomain:
    """The points joined in the way that the user said, or else a stand-in and the question."""
    _check_finite(points)
    ways = ways_to_join(points, geographic)
    if way not in ways:
        return unjoined(scattered_question(len(points), ways), 2 if ways[0] == "surface" else 3)
    return delaunay(points, geographic, way == "volume", False)


@_remembered
def delaunay(points: Array, geographic: bool, in_volume: bool, with_gaps: bool) -> SampledDomain:
    """The Delaunay triangulation, by Qhull. On the globe it is the convex hull of the points in space.

    `with_gaps` leaves out the triangles that span what a model's points don't cover, such as land or a bay.
    """
    from scipy.spatial import ConvexHull, Delaunay, KDTree, QhullError

    _check_finite(points)
    if geographic and (cells := _between_rings(points)) is not None:
        return _domain(points, cells, True, np.arange(len(points)))
    distinct, numbers = _distinct(points, geographic)
    if geographic:
        places = unit_vectors(distinct)
    else:
        places = (distinct - distinct.mean(axis=0)) @ (np.eye(3) if in_volume else frame_of(distinct)[:2]).T
    try:
        if geographic:
            # With the centre among the points, the hull of a region has no floor but the faces that meet there.
            hull = ConvexHull(np.vstack([places, np.zeros(3)]))
            cells = hull.simplices[(hull.equations[:, 3] < -1e-9) & (hull.simplices < len(places)).all(axis=1)]
        else:
            cells = Delaunay(places).simplices
    except (QhullError, ValueError) as error:
        raise Malformed("its points are too few to triangulate, or lie on one line") from error
    if with_gaps and len(places) > _NEIGHBOURS:
        longest = np.linalg.norm(places[cells] - places[np.roll(cells, 1, axis=1)], axis=2).max(axis=1)
        usual = KDTree(places).query(places, [_NEIGHBOURS + 1])[0][:, 0]
        cells = cells[longest <= _GAP * np.maximum(usual[cells].max(axis=1), np.median(longest))]
    return _domain(distinct, cells, geographic, numbers)


def _between_rings(points: Array) -> Array | None:
    """The triangles of points that are evenly spaced round circles of latitude from pole to pole, or else None.

    Reduced Gaussian grids and HEALPix are such, and have too many points for Qhull. Each edge of a ring is joined to
    the point of the next ring that is nearest to its middle, as Delaunay's rule has it.
    """
    latitudes, owners, counts = np.unique(points[:, 1].round(9), return_inverse=True, return_counts=True)
    gaps = np.diff([-90, *latitudes, 90])
    if len(counts) < 3 or counts.min() < 3 or gaps.min() <= 0 or gaps.max() > _GAP * np.median(gaps):
        return None
    middles = (points[:, 0] + 180 / counts[owners]) % 360
    rings = np.split(np.lexsort((middles, owners)), np.cumsum(counts)[:-1])
    if not all(np.allclose(np.diff(middles[ring]), 360 / len(ring), rtol=0.01) for ring in rings):
        return None
    cells = [np.column_stack([np.full(len(cap) - 2, cap[0]), cap[1:-1], cap[2:]]) for cap in (rings[0], rings[-1])]
    for south, north in pairwise(rings):
        # Of two edges with the same middle, the southern one comes first.
        above = north.take(middles[north].searchsorted(middles[south], "left"), mode="wrap")
        below = south.take(middles[south].searchsorted(middles[north], "right"), mode="wrap")
        cells += [np.column_stack([ring, np.roll(ring, -1), tips]) for ring, tips in ((south, above), (north, below))]
    return np.concatenate(cells)


@_remembered
def of_polygons(nodes: Array, faces: Array, geographic: bool) -> SampledDomain:
    """The polygons, each cut into a fan. `faces` is (f, k), with the nodes of each in order and -1 for none."""
    _check_finite(nodes)
    distinct, numbers = _distinct(nodes, geographic)
    faces = _packed(np.where(faces < 0, -1, numbers[faces]))
    fans = [faces[:, [0, corner, corner + 1]] for corner in range(1, faces.shape[1] - 1)]
    cells = np.stack(fans, axis=1).reshape(-1, 3)
    return _domain(distinct, cells[cells.min(axis=1) >= 0], geographic, numbers)


@_remembered
def of_centres(centres: Array, nodes: Array, faces: Array, geographic: bool) -> SampledDomain:
    """The dual mesh, which joins the centres of the polygons around each node, and so keeps their values as they are.

    No triangle spans a coast. `faces` is as in `of_polygons`.
    """
    _check_finite(centres)
    nodes, numbers = _distinct(np.nan_to_num(nodes), geographic)
    faces = _packed(np.where(faces < 0, -1, numbers[faces]))
    face, corner = np.nonzero(faces >= 0)
    node, count = faces[face, corner], len(faces)
    onward = faces[face, (corner + 1) % (faces >= 0).sum(axis=1)[face]]
    edges = np.minimum(node, onward) * len(nodes) + np.maximum(node, onward)
    by_edge = np.argsort(edges, kind="stable")
    shared = np.flatnonzero(np.diff(edges[by_edge]) == 0)
    adjacent = face[by_edge[shared]] * count + face[by_edge[shared + 1]]

    if geographic:
        offsets = np.einsum("max,mx->ma", compass(nodes)[node], unit_vectors(centres)[face])
    else:
        offsets = centres[face] - nodes[node]
    around = np.lexsort((np.arctan2(offsets[:, 1], offsets[:, 0]), node))
    node, face = node[around], face[around]
    firsts = np.flatnonzero(np.diff(node, prepend=-1))
    following = np.arange(1, len(node) + 1)
    following[np.append(firsts[1:], len(node)) - 1] = firsts
    is_linked = np.isin(np.minimum(face, face[following]) * count + np.maximum(face, face[following]), adjacent)

    # A fan starts after each gap in a node's ring of polygons, or anywhere in a ring that has none.
    apex = np.concatenate([following[~is_linked], firsts[np.logical_and.reduceat(is_linked, firsts)]])
    apex = apex[is_linked[apex]]
    middle, cells = following[apex], [np.empty((0, 3), int)]
    while len(apex):
        goes_on = is_linked[middle] & (following[middle] != apex)
        apex, middle = apex[goes_on], middle[goes_on]
        cells.append(face[np.column_stack([apex, middle, following[middle]])])
        middle = following[middle]
    return _domain(centres, np.concatenate(cells), geographic, np.arange(count))


def centres_of(nodes: Array, faces: Array, geographic: bool) -> Array:
    """The mean of each polygon's corners."""
    faces = _packed(faces)
    places = (unit_vectors(nodes) if geographic else nodes)[faces] * (faces >= 0)[..., None]
    means = places.sum(axis=1) / (faces >= 0).sum(axis=1, keepdims=True).clip(1)
    return positions_of(means, -180 if nodes[:, 0].min() < 0 else 0) if geographic else np.asarray(means)


def _check_finite(points: Array) -> None:
    if not np.isfinite(points).all():
        raise Malformed("the coordinates of some of its points are missing")


def _packed(faces: Array) -> Array:
    """With each row's nodes first. Some files pad a row by repeating a node."""
    repeats = np.zeros(faces.shape, bool)
    repeats[:, 1:] = (faces[:, 1:] == faces[:, :-1]) | (faces[:, 1:] == faces[:, :1])
    faces = np.where(repeats, -1, faces)
    return np.take_along_axis(faces, np.argsort(faces < 0, axis=1, kind="stable"), axis=1)


def _distinct(points: Array, geographic: bool) -> tuple[Array, Array]:
    """The points without those that repeat an earlier one, and the new number of each."""
    places = np.round(unit_vectors(points) / _SAME_PLACE) if geographic else points
    first, numbers = distinct_rows(places)
    return points[first], numbers


def _domain(points: Array, cells: Array, geographic: bool, numbers: Array) -> SampledDomain:
    cells = cells[(np.diff(np.sort(cells, axis=1), axis=1) > 0).all(axis=1)].astype(np.int64)
    if not len(cells):
        raise Malformed("its points can't be joined into a single triangle")
    unused = np.bincount(cells.ravel(), minlength=len(points)) == 0
    domain = SampledDomain(Mesh(points, cells, geographic=geographic).without_jump(), unused)
    if unused.any():
        domain = replace(domain, remarks=(f"{counted(int(unused.sum()), 'point')} in no cell, and so left out",))
    if len(points) == len(numbers):
        return domain
    remark = f"{counted(len(numbers) - len(points), 'point')} at the place of another, which has the mean of them"
    sharing = np.column_stack([numbers, np.arange(len(numbers))])
    return replace(domain, sharing=sharing, remarks=(*domain.remarks, remark))
