"""What a flow's Jacobians say of its rotation and stretching, in closed form.

Jacobians are (n, d, d), with the derivative of component i along axis j at (i, j). Results are (n,) float64, and NaN
where the Jacobian is. S and Ω are its symmetric and its antisymmetric part.
"""

import numpy as np

from topopilot.kernels.arrays import Array
from topopilot.kernels.compiled import in_place_kernel, read_only
from topopilot.kernels.threads import in_slabs

_Q, _LAMBDA2, _SWIRL, _REAL_EIGENVALUE, _STRETCH = range(5)


def q_criterion(jacobians: Array) -> Array:
    """(|Ω|² - |S|²)/2, which is positive in a vortex (Hunt, Wray and Moin 1988)."""
    return _each(jacobians, _Q)


def lambda2(jacobians: Array) -> Array:
    """The middle eigenvalue of S² + Ω², which is negative in a vortex (Jeong and Hussain 1995).

    A flow in a plane counts as one in space that is the same in every layer.
    """
    return _each(jacobians, _LAMBDA2)


def swirling_strength(jacobians: Array) -> Array:
    """The imaginary part of the complex pair of eigenvalues, or 0 if there is none (Zhou et al. 1999)."""
    return _each(jacobians, _SWIRL)


def okubo_weiss(jacobians: Array) -> Array:
    """The squares of the normal and the shear strain, less that of the vorticity, along the first two axes."""
    (a, b), (c, d) = jacobians[:, :2, :2].transpose(1, 2, 0)
    return np.asarray((a - d) ** 2 + 4 * b * c)


def swirl_axes(jacobians: Array) -> Array:
    """The (n, 3) unit eigenvectors that are real beside a complex pair, each pointing with the vorticity.

    Where there is no such pair it is the vorticity's own direction, so that a core thinner than a cell keeps its axis.
    """
    axes = np.empty((len(jacobians), 3))
    in_slabs(_find_axes, len(axes), read_only(jacobians, np.float64), _each(jacobians, _REAL_EIGENVALUE), axes)
    return axes


def greatest_stretch(jacobians: Array) -> Array:
    """The largest singular value. These matrices may have more rows than columns."""
    return _each(jacobians, _STRETCH)


def curl(jacobians: Array) -> Array:
    """The curl in right-handed axes, as (n, 3), or in a plane as (n,)."""
    if jacobians.shape[1] == 2:
        return np.asarray(jacobians[:, 1, 0] - jacobians[:, 0, 1])
    return np.stack([jacobians[:, i, j] - jacobians[:, j, i] for i, j in ((2, 1), (0, 2), (1, 0))], axis=1)


def divergence(jacobians: Array) -> Array:
    """The trace."""
    return np.asarray(sum(jacobians[:, axis, axis] for axis in range(jacobians.shape[1])))


def _each(jacobians: Array, which: int) -> Array:
    (count, rows, columns), result = jacobians.shape, np.empty(len(jacobians))
    in_slabs(_evaluate, count, read_only(jacobians, np.float64).reshape(count, rows * columns), columns, which, result)
    return result


@in_place_kernel
def _find_axes(start: int, stop: int, jacobians: Array, eigenvalues: Array, axes: Array) -> None:
    """The adjugate of J - λI maps every vector onto the eigenvector. It never maps the vorticity to zero."""
    for row in range(start, stop):
        a, b, c = jacobians[row, 0, 0], jacobians[row, 0, 1], jacobians[row, 0, 2]
        d, e, f = jacobians[row, 1, 0], jacobians[row, 1, 1], jacobians[row, 1, 2]
        g, h, k = jacobians[row, 2, 0], jacobians[row, 2, 1], jacobians[row, 2, 2]
        x, y, z = u, v, w = h - f, c - g, d - b
        if not np.isnan(eigenvalues[row]):
            a, e, k = a - eigenvalues[row], e - eigenvalues[row], k - eigenvalues[row]
            x = (e * k - f * h) * u + (c * h - b * k) * v + (b * f - c * e) * w
            y = (f * g - d * k) * u + (a * k - c * g) * v + (c * d - a * f) * w
            z = (d * h - e * g) * u + (b * g - a * h) * v + (a * e - b * d) * w
        scale = np.copysign(np.divide(1.0, np.sqrt(x * x + y * y + z * z)), x * u + y * v + z * w)
        axes[row, 0], axes[row, 1], axes[row, 2] = x * scale, y * scale, z * scale


@in_place_kernel
def _symmetric_eigenvalue(xx: float, yy: float, zz: float, xy: float, xz: float, yz: float, turns: int) -> float:
    """The largest with no `turns`, and the middle one with two (Smith 1961, doi:10.1145/355578.366316)."""
    if xz == 0 and yz == 0:
        middle, radius = (xx + yy) / 2, np.sqrt((xx - yy) ** 2 / 4 + xy**2)
        return float(max(middle - radius, min(middle + radius, zz)) if turns else max(middle + radius, zz))
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    spread = np.sqrt((xx**2 + yy**2 + zz**2 + 2 * (xy**2 + xz**2 + yz**2)) / 6)
    determinant = xx * (yy * zz - yz**2) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    cosine = min(max(determinant / (2 * spread**3 + 1e-300), -1.0), 1.0)
    return float(mean + 2 * spread * np.cos((np.arccos(cosine) + 2 * np.pi * turns) / 3))


@in_place_kernel
def _by_cardano(
    a: float, b: float, c: float, d: float, e: float, f: float, g: float, h: float, k: float
) -> tuple[float, float]:
    """From a matrix's rows, its real eigenvalue and the imaginary part of the other two. NaN and 0 if all are real."""
    mean = (a + e + k) / 3
    xx, yy, zz = a - mean, e - mean, k - mean
    third = -((xx * xx + yy * yy + zz * zz) / 2 + b * d + c * g + f * h) / 3
    half = (xx * (yy * zz - f * h) - b * (d * zz - f * g) + c * (d * h - yy * g)) / 2
    discriminant = half * half + third * third * third
    if discriminant <= 0:
        return np.nan, 0.0
    root = np.cbrt(half + np.copysign(np.sqrt(discriminant), half))
    return mean + root - third / root, np.sqrt(0.75) * abs(root + third / root)


@in_place_kernel
def _row(entries: Array, first: int, columns: int, scale: float) -> tuple[float, float, float]:
    """Filled up with zeros, as is a row past the last."""
    if first >= len(entries):
        return 0.0, 0.0, 0.0
    return entries[first] * scale, entries[first + 1] * scale, entries[first + 2] * scale if columns == 3 else 0.0


@in_place_kernel
def _evaluate(start: int, stop: int, entries: Array, columns: int, which: int, out: Array) -> None:
    """Entries are scaled to about 1, since the discriminant holds their sixth powers."""
    for row in range(start, stop):
        size, own = 1e-300, entries[row]
        for index in range(len(own)):
            size += abs(own[index])
        # A power of two scales without rounding, so that a pure shear keeps its exact zero.
        size = 1.0 if 1e-20 < size < 1e20 else np.exp2(np.floor(np.log2(size)))
        shrink = 1.0 if size == 1 else np.divide(1.0, size)
        a, b, c = _row(own, 0 * columns, columns, shrink)
        d, e, f = _row(own, columns, columns, shrink)
        g, h, k = _row(own, 2 * columns, columns, shrink)
        if np.isnan(size):
            out[row] = np.nan
        elif which == _Q:
            out[row] = (0 - (a * a + e * e + k * k) / 2 - (b * d + c * g + f * h)) * size**2
        elif which == _LAMBDA2:  # S² + Ω² is the symmetric part of the Jacobian's square.
            xx, yy, zz = a * a + b * d + c * g, b * d + e * e + f * h, c * g + f * h + k * k
            xy, xz = (b + d) * (a + e) + c * h + f * g, (c + g) * (a + k) + b * f + d * h
            yz = (f + h) * (e + k) + c * d + b * g
            out[row] = _symmetric_eigenvalue(xx, yy, zz, xy / 2, xz / 2, yz / 2, 2) * size**2
        elif which == _STRETCH:
            p, q, r = _row(own, 3 * columns, columns, shrink)
            xx, yy, zz = a * a + d * d + g * g + p * p, b * b + e * e + h * h + q * q, c * c + f * f + k * k + r * r
            xy, xz, yz = a * b + d * e + g * h + p * q, a * c + d * f + g * k + p * r, b * c + e * f + h * k + q * r
            out[row] = np.sqrt(_symmetric_eigenvalue(xx, yy, zz, xy, xz, yz, 0)) * size
        elif columns == 2:
            out[row] = np.sqrt(max(0 - b * d - (a - e) ** 2 / 4, 0.0)) * size
        else:
            real, imaginary = _by_cardano(a, b, c, d, e, f, g, h, k)
            out[row] = (imaginary if which == _SWIRL else real) * size
