"""Scalar, vector and tensor fields."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from topopilot.data.atoms import Atoms
from topopilot.data.base import Data, Samples, Table, counted
from topopilot.data.mesh import Domain
from topopilot.errors import Impossible
from topopilot.kernels.arrays import Array

SLICE_FIRST = "Slicing helps: a slice of a 3×3 tensor field is a 2×2 one."


@dataclass(frozen=True, eq=False)
class Field(Data):
    """Values at the n vertices of a domain. `grid` is that domain, even if it is a mesh.

    `values` is float32 or float64, with one row for each vertex and NaN throughout a missing one. On a grid x runs
    fastest, so `values.reshape(grid.shape[::-1])` indexes a scalar field as [z, y, x].
    """

    noun = "field"

    grid: Domain
    values: Array
    name: str
    units: str = ""
    atoms: Atoms | None = field(default=None, kw_only=True)
    remarks: tuple[str, ...] = field(default=(), kw_only=True)
    """What the report says of the operation that made it, in place of a description."""

    @property
    def title(self) -> str:
        """Its name with its units, for an axis or a colour bar."""
        return f"{self.name} ({self.units})" if self.units else self.name

    @property
    def columns(self) -> Array:
        """The values as (n, c), with a column for each component."""
        return self.values.reshape(self.grid.size, -1)

    @property
    def missing_count(self) -> int:
        return int(np.count_nonzero(np.isnan(self.columns[:, 0])))

    @property
    def is_blank(self) -> bool:
        """Whether every point is missing."""
        return bool(np.isnan(self.columns[0, 0])) and self.missing_count == self.grid.size

    def with_values(self, values: Array) -> Self:
        """The same field with other values, and without what held only for the old ones."""
        return replace(self, values=values, remarks=())

    def fault(self) -> str:
        """What is wrong with the shape or the type of `values`, or nothing."""
        if not isinstance(self.values, np.ndarray) or self.values.dtype not in (np.float32, np.float64):
            return f"are {getattr(self.values, 'dtype', type(self.values).__name__)}, not a float32 or float64 array"
        if self.values.shape[:1] != (self.grid.size,) or (isinstance(self, ScalarField) and self.values.ndim != 1):
            return f"have the shape {self.values.shape}, not one row for each of the {self.grid.size:,} points"
        return ""

    def magnitudes(self) -> Array:
        """Each row's Euclidean norm, which is a tensor's Frobenius norm."""
        columns = self.columns
        norms: Array = np.sqrt(np.einsum("ij,ij->i", columns, columns, dtype=np.float64))
        # Squares overflow or lose digits out there. `hypot` doesn't, but takes ten times as long.
        extreme = np.flatnonzero((norms < 1e-150) | (norms > 1e150))
        norms[extreme] = np.hypot.reduce(columns[extreme], axis=1, dtype=np.float64, initial=0)
        return norms

    def levels(self) -> Array:
        """One number for each point, to colour or mask it by."""
        return self.magnitudes()

    def samples(self) -> Samples:
        return Samples(self.grid, {self.name: self.columns})

    def findings(self) -> list[str]:
        return list(self.remarks) or self.description()

    def description(self) -> list[str]:
        """What the report says of a field that was only loaded."""
        found = [f"{self.grid.dimension}D {self.noun} on {self.grid.describe()} points"]
        if missing := self.missing_count:
            found.append(f"{counted(missing, 'missing point')} left out")
        return found


@dataclass(frozen=True, eq=False)
class ScalarField(Field):
    """A field whose `values` are (n,).

    Vertices compare by value, and then by id. A simplified field has flat regions, so it carries an (n,) integer
    `order` to compare by instead. `with_values` drops it.
    """

    noun = "scalar field"

    order: Array | None = None

    @property
    def range(self) -> tuple[float, float]:
        """NaN for both ends if every point is missing."""
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))

    def with_values(self, values: Array) -> Self:
        return replace(super().with_values(values), order=None)

    def levels(self) -> Array:
        return self.values

    def samples(self) -> Samples:
        arrays: Table = {self.name: self.values}
        if self.order is not None:
            arrays[f"{self.name}_Order"] = self.order
        return Samples(self.grid, arrays)

    def description(self) -> list[str]:
        low, high = self.range
        return super().description() + ([] if np.isnan(low) else [f"values from {low:.6g} to {high:.6g}"])


class VectorField(Field):
    """A field of vectors.

    `values` is (n, 3) along the world's axes, or (n, 2) along the rows of a flat grid's `frame`.
    """

    noun = "vector field"

    def in_frame(self) -> Array:
        """The components along the grid's `frame`, which leaves out any that points off a flat grid."""
        if self.values.shape[1] == len(self.grid.frame):
            return self.values
        return np.asarray(self.values @ self.grid.frame.T)

    def in_plane(self) -> Array:
        """Like `in_frame`, but refuses to drop a component that is more than rounding."""
        if self.values.shape[1] != len(self.grid.frame):
            normal = np.abs(self.values @ np.cross(*self.grid.frame))
            if np.fmax.reduce(normal) > 1e-6 * np.fmax.reduce(self.magnitudes()):
                raise Impossible(
                    f"The vectors of {self.name} point out of their flat grid, so they aren't a 2D flow. To study "
                    "their part in the plane, load those two components alone, as in velocity[0] and velocity[1]."
                )
        return self.in_frame()

    def samples(self) -> Samples:
        in_world = self.values if self.values.shape[1] == 3 else self.values @ self.grid.frame
        return Samples(self.grid, {self.name: in_world})


class TensorField(Field):
    """A field of second-order tensors.

    `values` is (n, 3, 3) along the world's axes, or (n, 2, 2) along the rows of a flat grid's `frame`.
    """

    noun = "tensor field"

    def in_plane(self) -> Array:
        """The 2×2 tensors on a flat grid. It refuses to drop entries of 3×3 ones that are more than rounding."""
        if self.values.shape[1] == 2:
            return self.values
        frame = self.grid.frame
        flat = frame @ self.values @ frame.T
        dropped = np.abs(self.values - frame.T @ flat @ frame)
        if np.fmax.reduce(dropped, axis=None) > 1e-6 * np.fmax.reduce(self.magnitudes()):
            raise Impossible(f"The tensors of {self.name} are 3×3, though their grid is flat. {SLICE_FIRST}")
        return np.asarray(flat)


class SymmetricTensorField(TensorField):
    """A tensor field whose matrices are symmetric, such as stress or diffusion."""

    noun = "symmetric tensor field"


class AsymmetricTensorField(TensorField):
    """A tensor field whose matrices need not be symmetric, such as the gradient of a velocity."""

    noun = "asymmetric tensor field"
