"""Piecewise linear vector fields, read at many places at once.

Places and vectors have as many coordinates as the domain. Kernels take a batch of places, with one in each *lane* of
arrays whose last axis counts the lanes: their loops then run long, and wait for no earlier result.
"""

from typing import NamedTuple

import numpy as np

from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel
from topopilot.topology.cells import Cells
from topopilot.topology.complexes import Geometry, Lattice, Triangulation

SLACK = 1e-4  # of a cell, so that rounding doesn't push a line that runs along a wall through it


class _LatticeIndex(NamedTuple):
    """`to_ticks` turns offsets from the `origin` into lengths along the axes, in mean cells, as the `ticks` are."""

    origin: Array
    to_ticks: Array
    ticks: Array
    counts: Array
    wraps: Array
    is_even: Array


class _MeshIndex(NamedTuple):
    """A tree of `boxes`: a heap whose leaves hold one of the `cells` each, in Morton order.

    `firsts` is the place of each cell's first corner, and `slopes` the gradients of the other corners' weights.
    """

    boxes: Array
    cells: Array
    firsts: Array
    slopes: Array


class Probe(NamedTuple):
    """Finds the simplex at any place in a domain, or within `slack` cells of it. One of its two indexes is empty."""

    lattice: _LatticeIndex
    mesh: _MeshIndex
    slack: float


class Flow(NamedTuple):
    """A flow that changes linearly from the vectors `before` to those `after`, which are a `duration` later.

    Both are (n, d) arrays, flattened. A vector of length 1 covers a true length of `pace` in unit time. Where the first
    two coordinates aren't true lengths, `stretches` is (n, 2, 2) and turns their steps into those; elsewhere it is
    empty. The arrays are float64 and `read_only`.
    """

    probe: Probe
    before: Array
    after: Array
    stretches: Array
    pace: float
    duration: float


class Readings(NamedTuple):
    """What `read_lanes` finds at the (d, m) `places` and the (m,) `times`. It is NaN outside the domain.

    `velocities` are the rates at which the coordinates change, `speeds` the true lengths covered in unit time, and
    `rates` the cells crossed in it. The simplex has (d + 1, m) `vertices` with their `weights`, and `slopes` is
    (d, d, m), the gradients of d of those. `shares` and `strides` are working space. All are float64, the vertices' ids
    too, since processors multiply several floats at once but not several long integers.
    """

    places: Array
    times: Array
    velocities: Array
    speeds: Array
    rates: Array
    vertices: Array
    weights: Array
    slopes: Array
    shares: Array
    strides: Array


def blank_readings(dimension: int, lanes: int) -> Readings:
    """Room for so many readings."""
    each_axis, each_corner = (dimension, lanes), (dimension + 1, lanes)
    return Readings(
        places=np.zeros(each_axis),
        times=np.zeros(lanes),
        velocities=np.zeros(each_axis),
        speeds=np.zeros(lanes),
        rates=np.zeros(lanes),
        vertices=np.zeros(each_corner),
        weights=np.zeros(each_corner),
        slopes=np.zeros((dimension, *each_axis)),
        shares=np.zeros(each_axis),
        strides=np.zeros(each_axis),
    )


def lattice_probe(lattice: Lattice, geometry: Geometry, origin: Array, slack: float = SLACK) -> Probe:
    """A probe of an affine or rectilinear grid, whose first vertex is at `origin`."""
    cells, to_ticks = Cells(lattice), np.linalg.inv(geometry.basis).copy()
    table, is_even = np.zeros((lattice.dimension, max(map(len, geometry.ticks)))), []
    for axis, ticks in enumerate(geometry.ticks):
        step = (ticks[-1] - ticks[0]) / (len(ticks) - 1) if len(ticks) > 1 else 1
        table[axis, : len(ticks)] = (ticks - ticks[0]) / step
        to_ticks[:, axis] /= step
        # Ticks that were saved in single precision are even but for their rounding.
        is_even.append(np.abs(table[axis, : len(ticks)] - np.arange(len(ticks))).max() < SLACK)
    counts = np.array(cells.vertex_counts, np.int64)
    index = _LatticeIndex(np.array(origin, float), to_ticks, table, counts, np.array(cells.periodic), np.array(is_even))
    no_mesh = _MeshIndex(np.empty((0, 0)), np.empty((0, 0), np.int64), np.empty((0, 0)), np.empty((0, 0, 0)))
    return Probe(index, no_mesh, slack)


def mesh_probe(mesh: Triangulation, places: Array, slack: float = SLACK) -> Probe:
    """A probe of a mesh whose vertices are at the (n, d) `places`."""
    corners = places[mesh.cells]
    edges = (corners[:, 1:] - corners[:, :1]).transpose(0, 2, 1)
    solid = np.abs(np.linalg.det(edges)) > 1e-12 * np.linalg.norm(edges, axis=1).prod(axis=1)
    if not solid.any():
        raise Impossible("Every cell of this mesh is flat, so nothing can flow through it.")
    order = np.flatnonzero(solid)[np.argsort(_morton_codes(corners[solid].mean(axis=1)))]
    corners, leaves = corners[order], 1 << len(order).bit_length()
    # A box is its lowest corner and its negated highest, so that the box around two is their minimum.
    boxes, margins = np.full((2 * leaves, 2 * mesh.dimension), np.inf), slack * np.tile(np.ptp(corners, axis=1), 2)
    boxes[leaves : leaves + len(order)] = np.hstack([corners.min(axis=1), -corners.max(axis=1)]) - margins
    while (leaves := leaves // 2) > 0:
        children = boxes[2 * leaves : 4 * leaves]
        boxes[leaves : 2 * leaves] = np.minimum(children[::2], children[1::2])
    parts = mesh.cells[order].astype(np.int64), corners[:, 0], np.linalg.inv(edges[order])
    index, flags = _MeshIndex(boxes, *map(np.ascontiguousarray, parts)), np.empty(0, bool)
    no_lattice = _LatticeIndex(np.empty(0), np.empty((0, 0)), np.empty((0, 0)), np.empty(0, np.int64), flags, flags)
    return Probe(no_lattice, index, slack)


def _morton_codes(places: Array) -> Array:
    """From ranks, not lengths, so that a finely meshed corner gets its share of the bits."""
    bits, dimension = 20, places.shape[1]
    ranks = (np.argsort(np.argsort(places, axis=0), axis=0) << bits) // max(len(places), 1)
    codes = np.zeros(len(places), np.int64)
    for bit in range(bits):
        codes |= (ranks >> bit & 1) @ (1 << np.arange(dimension)) << dimension * bit
    return codes


@in_place_kernel
def read_lanes(flow: Flow, at: Readings, count: int, in_full: bool) -> None:
    """Fill in the first `count` readings, from their places and times. Unless `in_full`, only velocities are sure."""
    before, after, stretches, pace, per_time = flow.before, flow.after, flow.stretches, flow.pace, 1 / flow.duration
    vertices, weights, slopes, velocities, times = at.vertices, at.weights, at.slopes, at.velocities, at.times
    dimension, speeds, rates = len(velocities), at.speeds, at.rates
    if len(flow.probe.mesh.cells):
        _locate_in_mesh(flow.probe.mesh, flow.probe.slack, at.places, count, vertices, weights, slopes)
    else:
        _locate_in_lattice(flow.probe.lattice, flow.probe.slack, at, count, in_full)
    width, one = np.uint64(dimension), np.uint64(1)  # Unsigned indices aren't tested for counting from the end.
    for x in range(dimension - 1):
        # Two components at a time, which in 3D repeats one.
        for lane in range(count):
            early_u = early_v = late_u = late_v = 0.0
            for corner in range(4):
                if corner < 3 or dimension == 3:
                    entry, weight = np.uint64(int(vertices[corner, lane])) * width + np.uint64(x), weights[corner, lane]
                    early_u, early_v = early_u + weight * before[entry], early_v + weight * before[entry + one]
                    late_u, late_v = late_u + weight * after[entry], late_v + weight * after[entry + one]
            share = times[lane] * per_time
            velocities[x, lane] = pace * (early_u + share * (late_u - early_u))
            velocities[x + 1, lane] = pace * (early_v + share * (late_v - early_v))
    for lane in range(count if in_full else 0):
        third = velocities[2, lane] if dimension == 3 else 0.0
        speeds[lane], rates[lane] = np.sqrt(velocities[0, lane] ** 2 + velocities[1, lane] ** 2 + third**2), 0.0
    for lane in range(count if len(stretches) else 0):
        xx = xy = yy = 0.0
        for corner in range(dimension + 1):
            vertex, weight = int(vertices[corner, lane]), weights[corner, lane]
            xx += weight * stretches[vertex, 0, 0]
            xy += weight * stretches[vertex, 0, 1]
            yy += weight * stretches[vertex, 1, 1]
        u, v, per_area = velocities[0, lane], velocities[1, lane], np.divide(1.0, xx * yy - xy * xy)
        velocities[0, lane], velocities[1, lane] = (yy * u - xy * v) * per_area, (xx * v - xy * u) * per_area
    for corner in range(dimension if in_full else 0):
        for lane in range(count):
            rate = slopes[corner, 0, lane] * velocities[0, lane] + slopes[corner, 1, lane] * velocities[1, lane]
            rate = abs(rate + slopes[corner, 2, lane] * velocities[2, lane] if dimension == 3 else rate)
            rates[lane] = rates[lane] if rates[lane] > rate else rate


@in_place_kernel
def _locate_in_lattice(index: _LatticeIndex, slack: float, at: Readings, count: int, with_slopes: bool) -> None:
    """A simplex is a path across its box, back along the first axis and forth along the others, as in `Cells`.

    It takes first the axis along which the place has come furthest. Corner `axis + 1` is where that axis's step ends.
    """
    places, vertices, weights, slopes, shares, strides = (
        at.places,
        at.vertices,
        at.weights,
        at.slopes,
        at.shares,
        at.strides,
    )
    dimension, ticks, stride = len(places), index.ticks, 1.0
    for lane in range(count):
        vertices[0, lane], weights[0, lane] = 0.0, 1.0
    for axis in range(dimension):
        size, wraps = index.counts[axis], index.wraps[axis]
        last = size - 1 + wraps
        per_period, last_cell, reach = np.divide(1.0, last), max(last - 1.0, 0.0), last + slack if last else -1.0
        for x in range(dimension):
            factor, origin = index.to_ticks[x, axis], index.origin[x]
            for lane in range(count):
                shares[axis, lane] = (shares[axis, lane] if x else 0.0) + (places[x, lane] - origin) * factor
            for lane in range(count if with_slopes else 0):
                slopes[axis, x, lane] = factor
        for lane in range(count if wraps else 0):
            shares[axis, lane] -= np.floor(shares[axis, lane] * per_period) * last
        for lane in range(0 if index.is_even[axis] else count):
            low, high = 0, last
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if ticks[axis, middle] <= shares[axis, lane] else (low, middle)
            per_side = np.divide(1.0, ticks[axis, high] - ticks[axis, low])
            shares[axis, lane] = low + (shares[axis, lane] - ticks[axis, low]) * per_side
            for x in range(dimension if with_slopes else 0):
                slopes[axis, x, lane] *= per_side
        for lane in range(count):
            place = shares[axis, lane]
            inside = (place >= -slack) & (place <= reach)
            place = place if inside & (place > 0) else 0.0
            near = np.floor(place if place < last_cell else last_cell)
            far, share = near + 1 if near + 1 < size else 0.0, place - near if place < last else 1.0
            vertices[0, lane] += (near if axis else far) * stride
            strides[axis, lane] = (far - near if axis else near - far) * stride
            shares[axis, lane] = share if axis else 1 - share
            weights[0, lane] = weights[0, lane] if inside else np.nan
        stride *= size
    for axis in range(dimension):
        one, other = (axis + 1) % dimension, (axis + 2) % dimension
        for lane in range(count):
            own, second, third = shares[axis, lane], shares[one, lane], shares[other, lane]
            second_leads = (second > own) | ((second == own) & (one < axis))
            third_leads = (third > own) | ((third == own) & (other < axis))
            second, third = 0.0 if second_leads else second, 0.0 if third_leads | (other == axis) else third
            weights[axis + 1, lane] = own - (second if second > third else third)
            earlier = (strides[one, lane] if second_leads else 0.0) + (strides[other, lane] if third_leads else 0.0)
            vertices[axis + 1, lane] = vertices[0, lane] + earlier + strides[axis, lane]
    for axis in range(dimension):
        for lane in range(count):
            weights[0, lane] -= weights[axis + 1, lane]


@in_place_kernel
def _locate_in_mesh(
    index: _MeshIndex, slack: float, places: Array, count: int, vertices: Array, weights: Array, gradients: Array
) -> None:
    """Walk the tree of boxes depth first, up to the first cell in which all the barycentric weights are positive."""
    boxes, cells, firsts, slopes = index
    leaves, dimension = len(boxes) // 2, len(places)
    for lane in range(count):
        node, cell, found = 1, 0, False
        while node > 0 and not found:
            inside = True
            for axis in range(dimension):
                inside &= boxes[node, axis] <= places[axis, lane] <= -boxes[node, dimension + axis]
            if inside and node < leaves:
                node *= 2
                continue
            if inside:
                cell, found, rest = node - leaves, True, 1.0
                for corner in range(dimension):
                    weight = 0.0
                    for axis in range(dimension):
                        weight += slopes[cell, corner, axis] * (places[axis, lane] - firsts[cell, axis])
                        gradients[corner, axis, lane] = slopes[cell, corner, axis]
                    weights[corner + 1, lane], rest, found = weight, rest - weight, found and weight >= -slack
                weights[0, lane], found = rest, found and rest >= -slack
            while node & 1:
                node >>= 1
            node += node > 0
        for corner in range(dimension + 1):
            vertices[corner, lane] = cells[cell, corner]
        if not found:
            weights[0, lane] = np.nan
