"""The core lines of a 3D flow's vortices."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from topopilot.data.base import counted
from topopilot.data.curves import VortexCores
from topopilot.data.fields import VectorField
from topopilot.data.grid import Grid
from topopilot.data.measures import distance_unit, distances, shortest, vertex_measures
from topopilot.data.mesh import Domain
from topopilot.kernels.arrays import Array
from topopilot.numerics.polylines import chained
from topopilot.numerics.vortex_criteria import curl, swirl_axes, swirling_strength
from topopilot.operations.calculus import gradient_on, require_frame
from topopilot.operations.vector.vortex_criteria import rate_unit, rounding_rates
from topopilot.topology.core_lines import Crossings, core_crossings
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

_FEWEST_CELLS = 3
# Of the size of the Jacobian. Rounding alone gives a plain shear complex eigenvalues of nearly this much.
_LEAST_SWIRL = 0.01
_SAME_POINT = 1e-6  # of a cell


class ComputeVortexCores(Operation):
    """Finds the lines that a 3D flow swirls around, by parallel vectors: there the velocity points along the axis of
    the swirl. Unlike the vortex criteria they depend on the frame, so first subtract any stream that carries the
    vortices sideways.
    """

    class Parameters(parameters.Parameters):
        min_length: Annotated[
            float | None,
            Field(
                ge=0,
                description="Shorter lines are left out. It is in the data's length units; null is three of the cells "
                "that a line passes through.",
            ),
            Meaning("number", words=phrases("minimum length, longer than"), unit="length", condition=("length", ">=")),
        ] = None

    params: Parameters
    takes = (Takes((VectorField,), dimension=3, advice="In a plane a core is a point: ask for the vortices."),)
    gives = VortexCores
    label = "vortex core lines"
    working_bytes = 200
    words = phrases("""
        vortex core, vortex core line, vortex coreline, core line, coreline, vortex axis, vortex axes,
        vortex centerline, vortex centreline, vortex center line, vortex centre line, parallel vectors, sujudi haimes
    """)
    column_words: ClassVar = {"swirl": ()}
    superlatives: ClassVar = {"longest": ("length", False), "shortest": ("length", True)}

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_frame(types[0].grid, "Vortex core lines")

    def run(self, field: VectorField) -> VortexCores:
        grid, jacobians = field.grid, gradient_on(field.grid, field.values)
        found = core_crossings(grid.complex, field.values, swirl_axes(jacobians))

        def there(values: Array) -> Array:
            return np.asarray(np.einsum("pc,pc...->p...", found.weights, values[found.vertices]))

        slopes, positions = there(jacobians), _positions(grid, found)
        swirl, axes, velocities = swirling_strength(slopes), swirl_axes(slopes), there(field.values)
        sides, noise = np.cbrt(there(vertex_measures(grid))), rounding_rates(field, found.vertices).max(axis=1)
        is_swirling = swirl > _LEAST_SWIRL * np.linalg.norm(slopes, axis=(1, 2)) + noise
        # Where the axis turns quickly from vertex to vertex, it can make the flow across it seem to wind.
        is_swirling &= np.linalg.norm(np.cross(velocities, axes), axis=1) <= swirl * sides
        links = chained(found.links[is_swirling[found.links].all(axis=1)])[1]
        is_first = links[:, 0] != np.append(-1, links[:-1, 1])
        line, moves = np.cumsum(is_first) - 1, shortest(grid, positions[links[:, 1]] - positions[links[:, 0]])
        steps = distances(grid, positions[links[:, 1]], positions[links[:, 0]])
        cells = steps / sides[links[:, 0]]
        lengths, least = np.bincount(line, steps), self.params.min_length
        is_long = np.bincount(line, cells) >= _FEWEST_CELLS if least is None else lengths >= least
        kept = np.flatnonzero(is_long & (np.bincount(line, cells > _SAME_POINT) > 0))
        kept = kept[np.argsort(-lengths[kept], kind="stable")]
        firsts, lasts = np.flatnonzero(is_first), np.flatnonzero(np.roll(is_first, -1))
        ways = grid.handedness * np.bincount(line, np.einsum("sx,sx->s", moves, curl(slopes)[links[:, 0]]))
        points, numbers = _in_order(links, firsts, line, cells > _SAME_POINT, kept, ways < 0)
        unit, scale = rate_unit(grid, field.units, 1)
        limit = f"{_FEWEST_CELLS} cells" if least is None else f"{least:g} {distance_unit(grid)}".strip()
        remarks = [f"{counted(int((~is_long).sum()), 'line')} shorter than {limit} left out"] * (not is_long.all())
        remarks += [f"swirl is the swirling strength{unit and f', in {unit}'}"] * (len(kept) > 0)
        remarks += ["a stream across a vortex shifts its core line, or hides it: subtract any that carries them"]
        return VortexCores(
            grid=grid,
            positions=positions[points],
            line=numbers,
            along={"swirl": scale * swirl[points], "speed": np.linalg.norm(velocities[points], axis=1)},
            codes=np.zeros(len(kept), np.int8),
            about={"length": lengths[kept], "closed": (links[firsts, 0] == links[lasts, 1])[kept]},
            remarks=tuple(remarks),
        )


def _positions(grid: Domain, found: Crossings) -> Array:
    if not isinstance(grid, Grid):
        return np.asarray(np.einsum("pc,pcx->px", found.weights, grid.positions(found.vertices)))
    indices = np.stack(np.unravel_index(found.vertices, grid.shape, order="F"), axis=-1)
    # In a cell across a periodic seam, the first layer comes after the last.
    indices += (np.ptp(indices, axis=1, keepdims=True) > 1) * (indices == 0) * grid.shape
    return grid.locate(np.einsum("pc,pcx->px", found.weights, indices))


def _in_order(
    links: Array, firsts: Array, line: Array, advances: Array, kept: Array, is_reversed: Array
) -> tuple[Array, Array]:
    """The points of the `kept` lines in turn, and the place of each one's line among those.

    `line` and `advances` have a row for each of the chained `links`, and `firsts` is where each line's begin.
    """
    points, owners = np.append(links[firsts, 0], links[advances, 1]), np.append(line[firsts], line[advances])
    ranks = np.full(len(firsts), -1)
    ranks[kept] = np.arange(len(kept))
    order = np.lexsort([np.arange(len(points)) * np.where(is_reversed[owners], -1, 1), ranks[owners]])
    order = order[ranks[owners[order]] >= 0]
    return points[order], ranks[owners[order]]


OPERATIONS = (ComputeVortexCores,)
