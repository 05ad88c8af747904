"""From the rows that a file stores to the points of its domain."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.mesh import Domain
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class SampledDomain:
    """A domain, and how a file's stored rows map to its points.

    `unused` marks the points in no cell. Where several stored rows meet at a point, as a mesh's cells do, `sharing` has
    rows of (point, stored row).
    """

    grid: Domain
    unused: Array | None = None
    sharing: Array | None = None
    remarks: tuple[str, ...] = ()
    """What the report says of points that were joined or left out."""

    doubt: BadParameter | None = None
    """What must be answered before there is a domain. Until then, `grid` only stands in for it."""

    def at_points(self, values: Array) -> Array:
        """Each point gets the mean of its rows that aren't missing."""
        if self.sharing is not None:
            values = self._means(values, self.sharing)
        if self.unused is not None:
            values[self.unused] = np.nan
        return values

    def _means(self, values: Array, sharing: Array) -> Array:
        columns = values.reshape(len(values), -1)
        points, rows = sharing[~np.isnan(columns[sharing[:, 1], 0])].T
        # Summed as differences from one of them, equal values stay equal, and a plateau gains no ripples.
        means = np.full((self.grid.size, columns.shape[1]), np.nan)
        means[points] = columns[rows]
        counts = np.bincount(points, minlength=self.grid.size).clip(1)
        for mean, column in zip(means.T, columns.T, strict=True):
            mean += np.bincount(points, column[rows] - mean[points], self.grid.size) / counts
        return means.reshape(self.grid.size, *values.shape[1:])
