"""A domain's metric: the true lengths, all in one unit, that steps in its coordinates stand for."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from topopilot.data.grid import EARTH_RADIUS, LEVELS, Grid
from topopilot.data.map_scale import MapScale, SphereScale, projected_scale
from topopilot.data.mesh import Domain
from topopilot.data.units import factor, is_length, product
from topopilot.kernels.arrays import Array
from topopilot.topology.sphere import unit_vectors

_Domain = TypeVar("_Domain", bound=Domain)


def is_map(grid: Domain) -> bool:
    """Whether the domain spans longitude and latitude, and nothing else."""
    return grid.geographic and (not isinstance(grid, Grid) or grid.lattice.axes == (0, 1))


def spanned_axes(grid: Domain) -> list[int]:
    """The world's axes that the domain extends along, with 0 for x."""
    if is_map(grid):
        return [0, 1]
    return [0, 1, 2] if grid.dimension == 3 else np.flatnonzero(np.abs(grid.frame).max(axis=0) > 1e-9).tolist()


def length_unit(grid: Domain) -> str:
    """The one unit that lengths are measured in: metres on the globe, and elsewhere the unit of the first axis.

    It is empty where the file gives none.
    """
    if grid.geographic:
        return "m"
    units = grid.units[spanned_axes(grid)[0]] if any(grid.units) else ""
    return "" if units == LEVELS else units


def _to_length_unit(grid: Domain, axis: int) -> float | None:
    own, unit = grid.units[axis], length_unit(grid)
    if (grid.geographic and axis < 2) or (own == LEVELS and not unit):
        return 1.0
    return None if own == LEVELS else factor(own, unit)


def unlike_axes(grid: Domain) -> list[int]:
    """The spanned axes whose steps don't convert to the `length_unit`, such as pressure beside kilometres."""
    if not grid.geographic and len(set(grid.units)) == 1:
        return []
    return [axis for axis in spanned_axes(grid) if _to_length_unit(grid, axis) is None]


def axis_scales(grid: Domain) -> Array:
    """What x, y and z are multiplied by to be in the `length_unit`. It is 1 for angles, and for `unlike_axes`."""
    if not grid.geographic and len(set(grid.units)) == 1:
        return np.ones(3)
    spanned = spanned_axes(grid)
    return np.array([(axis in spanned and _to_length_unit(grid, axis)) or 1.0 for axis in range(3)])


def in_one_unit(grid: _Domain) -> _Domain:
    """The same domain, with its coordinates multiplied by the `axis_scales`."""
    scales = axis_scales(grid)
    if (scales == 1).all():
        return grid
    x, y, z = (own if scale == 1 else length_unit(grid) for own, scale in zip(grid.units, scales, strict=True))
    if isinstance(grid, Grid) and grid.points is None:
        return replace(grid, origin=grid.origin * scales, basis=grid.basis * scales, units=(x, y, z))
    assert grid.points is not None
    return replace(grid, points=grid.points * scales, units=(x, y, z))


def map_scale(grid: Domain) -> MapScale | None:
    """How x and y stretch the Earth. It is None where they are true lengths, to within 1%."""
    if grid.geographic:
        return SphereScale()
    if not grid.projection or grid.units[0] != grid.units[1] or not is_length(grid.units[0]):
        return None
    box = tuple(grid.bounds[:, :2].ravel().tolist())
    return projected_scale(grid.projection, box, factor(grid.units[0], "m"))


def stretches(grid: Domain, positions: Array) -> Array:
    """For (m, 3) positions, the (m, k, k) matrices that turn small steps into true lengths.

    The steps are those of the domain `in_one_unit`, and both are along the k rows of its frame.
    """
    return stretching(grid)(positions)


def stretching(grid: Domain) -> Callable[[Array], Array]:
    """`stretches` as a function of the positions, for callers that ask many times."""
    scale, frame = map_scale(grid), np.eye(3)[:2] if is_map(grid) else grid.frame
    if scale and np.array_equal(frame, np.eye(3)[:2]):
        return scale.stretch

    def along_frame(positions: Array) -> Array:
        matrices = np.tile(np.eye(3), (len(positions), 1, 1))
        if scale:
            matrices[:, :2, :2] = scale.stretch(positions)
        return np.asarray(frame @ matrices @ frame.T)

    return along_frame


def horizontal_positions(grid: Grid) -> Array:
    """x and y of every vertex along a last axis, indexed [k, j, i] with length 1 along axes that change neither."""
    return np.stack(np.broadcast_arrays(grid.coordinate(0), grid.coordinate(1)), axis=-1)


def true_places(grid: Domain, positions: Array) -> Array:
    """Turn (m, 3) positions into rows whose straight distances are true lengths in the `length_unit`.

    On a map with a scale those are chords of the Earth. Periodic seams are for the caller to cross.
    """
    scaled = positions * axis_scales(grid)
    if not map_scale(grid):
        return np.asarray(scaled)
    degrees = grid.projection.lonlat(positions) if grid.projection and not grid.geographic else positions
    chords = earth_radius(grid) * unit_vectors(degrees)
    return np.column_stack([chords, scaled[:, 2]]) if 2 in {*spanned_axes(grid)} - {*unlike_axes(grid)} else chords


def earth_radius(grid: Domain) -> float:
    """The Earth's radius, in the `length_unit` of a map."""
    return EARTH_RADIUS * (factor("m", length_unit(grid)) or np.nan)


def derivative_unit(grid: Domain, units: str) -> tuple[str, float]:
    """The unit of a derivative of values in `units`, and the factor that it needs, taken per `length_unit`."""
    return product((units, 1), (length_unit(grid), -1))
