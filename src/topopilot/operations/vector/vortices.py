"""The vortices of a flow, as regions with a sense, a size and a circulation."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from topopilot.data.base import Table
from topopilot.data.fields import ScalarField, VectorField
from topopilot.data.grid import Grid
from topopilot.data.measures import distance_unit, region_moments, size_meaning
from topopilot.data.mesh import Domain
from topopilot.data.metric import length_unit
from topopilot.data.units import product
from topopilot.data.vortices import SENSES, Vortices
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.numerics.vortex_criteria import curl, q_criterion
from topopilot.operations.calculus import gradient_on, per_length_remarks, require_frame
from topopilot.operations.regions.measuring import components_of
from topopilot.operations.vector.vortex_criteria import rate_unit, rounding_rates
from topopilot.topology.flow import senses_about
from topopilot.workflow import parameters
from topopilot.workflow.node import Operation, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_NOUNS = phrases("vortex, vortices, vortexes, eddy")
_ADJECTIVES = {
    "counterclockwise": phrases("counterclockwise, counter clockwise, anticlockwise, anti clockwise"),
    "clockwise": ("clockwise",),
    "cyclonic": ("cyclonic",),
    "anticyclonic": phrases("anticyclonic, anti cyclonic"),
}
_HOW_STRONG = Question(
    "fraction",
    "Where does a vortex end? Give a fraction of the largest Q, which measures how far rotation outweighs strain.",
    (
        ("0.001", "faint ones too, such as those far down a wake"),
        ("0.01", "weak vortices too, down to a tenth of the fastest spin"),
        ("0.05", "the strong ones"),
        ("0.2", "only the cores of the strongest"),
    ),
)
# In 3D: an axis within about 17° of level is seen from the side, and a ring's vorticity cancels to less than this.
_EDGE_ON, _CANCELLED = 0.3, 0.1


class ComputeVortices(Operation):
    """Finds a flow's vortices: the connected regions where Q, the excess of rotation over strain, is above a fraction
    of its largest value. Each has its centre, size and sense of rotation, and in 2D its circulation. They are found in
    any uniform stream, where the flow may have no critical point at all.
    """

    class Parameters(parameters.Parameters):
        fraction: Annotated[
            float,
            Field(ge=0, lt=1, description="The fraction of each time step's largest Q that bounds a vortex."),
            Meaning(
                "number",
                words=phrases(
                    """
                    threshold, q fraction, q threshold, of the largest q, of the maximum q, of the max q, of max q,
                    of peak q, of the peak q
                    """
                ),
                unit="fraction",
                question=_HOW_STRONG,
            ),
        ]
        turning: Annotated[
            Literal["counterclockwise", "clockwise", "cyclonic", "anticyclonic"] | None,
            Field(description="Keeps only those that turn this way; null keeps all. Cyclonic is as the Earth turns."),
            Meaning(
                "choice",
                choices={way: (*said, *(f"{a} ones" for a in said)) for way, said in _ADJECTIVES.items()},
                names={way: tuple(f"{a} {noun}" for a in said for noun in _NOUNS) for way, said in _ADJECTIVES.items()},
            ),
        ] = None

    params: Parameters
    takes = (Takes((VectorField,)),)
    gives = Vortices
    label = "vortices"
    working_bytes = 64
    positional = "fraction"
    words = (*_NOUNS, *phrases("vortex region, vortex tube, vortical structure, vortex detection, eddy detection"))
    near_words = phrases("whirlpool, whirl")
    column_words: ClassVar = {
        "circulation": (),
        "sense": phrases("sense of rotation, direction of rotation, rotation sense, rotation direction"),
        "strength": (),
        "equivalent_radius": (),
        "peak_q": (),
    }
    superlatives: ClassVar = {"strongest": ("strength", False), "weakest": ("strength", True)}

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        grid = types[0].grid
        require_frame(grid, "Vortices")
        if values.get("turning") in ("cyclonic", "anticyclonic") and not (isinstance(grid, Grid) and grid.is_on_earth):
            problem = f"Whether a vortex is {values['turning']} depends on its hemisphere, and this field is no 2D map."
            raise BadParameter("turning", problem, ("counterclockwise vortices", "clockwise vortices"))

    def run(self, field: VectorField) -> Vortices:
        grid, fraction = field.grid, self.params.fraction
        jacobians = gradient_on(grid, field.in_plane())
        q, spins = _significant_q(field, jacobians, fraction), curl(jacobians)
        largest = float(np.fmax.reduce(q, initial=0))
        labels, table = _regions(grid, q, fraction * largest, spins)
        unit, scale = rate_unit(grid, field.units, 2)
        turning, remarks = (_circulations if grid.dimension == 2 else _mean_vorticities)(field, labels, table, spins)
        features = {name: table[name] for name in ("region", "x", "y", "z", "lon", "lat") if name in table} | turning
        radii = np.sqrt(table["size"] / np.pi) if grid.dimension == 2 else np.cbrt(table["size"] * 3 / (4 * np.pi))
        features |= {"size": table["size"], "equivalent_radius": radii, "peak_q": table["max"] * scale}
        features |= {name: table[name] for name in ("points", "on_boundary")}
        rows = np.argsort(-features["strength"], kind="stable")
        kept = rows[self._is_wanted(features)[rows]]
        bound = f"{fraction * largest * scale:.4g} {unit}".strip()
        told = [f"Q is above {bound} in them, which is {fraction * 100:g}% of its largest value", *remarks]
        told += [*per_length_remarks(grid, unit), f"sizes are {size_meaning(grid)}"]
        if cut := int(features["on_boundary"][kept].sum()):
            told.append(f"{cut:,} cut off by the boundary")
        if len(kept) < len(rows):
            told.append(f"{len(rows) - len(kept):,} left out that aren't {self.params.turning}")
        nowhere = "every value is missing" if field.is_blank else "rotation outweighs strain nowhere"
        return Vortices(grid, labels, features, tuple(told) if len(rows) else (nowhere,)).select(kept)

    def _is_wanted(self, features: Table) -> Array:
        way, senses = self.params.turning, features["sense"]
        if way in ("cyclonic", "anticyclonic"):
            return np.asarray(senses * np.sign(features.get("lat", features["y"])) == (1 if way == "cyclonic" else -1))
        return np.array([way in (None, SENSES[sense]) for sense in senses.tolist()], bool)


def _significant_q(field: VectorField, jacobians: Array, fraction: float) -> Array:
    """Q, but 0 where rounding could have made it part of a vortex, as in a plain shear."""
    q = q_criterion(jacobians)
    # Once anything is dropped the level may fall, so then every positive value is tested.
    for level in (fraction * np.fmax.reduce(q, initial=0), 0):
        rows = np.flatnonzero(q > level)
        slopes, noise = jacobians[rows], rounding_rates(field, rows)
        doubtful = rows[q[rows] <= noise * (np.sqrt(np.einsum("nij,nij->n", slopes, slopes)) + noise)]
        if not len(doubtful):
            break
        q[doubtful] = 0
    return q


def _regions(grid: Domain, q: Array, level: float, spins: Array) -> tuple[Array, Table]:
    """The (n,) labels and the table of the components above the level. In 2D, two that turn against each other are
    kept apart even where their samples touch.
    """
    sides = [q] if spins.ndim == 2 else [q * (spins > 0), q * (spins < 0)]
    first, *others = (components_of(ScalarField(grid, values, "Q"), level, above=True) for values in sides)
    labels, table = first.labels, first.features
    for other in others:
        labels = np.where(other.labels < 0, labels, other.labels + first.count)
        table = {name: np.concatenate([column, other.features[name]]) for name, column in table.items()}
    return labels, table


def _integrals(grid: Domain, labels: Array, count: int, values: Array) -> Array:
    inside, anchors = np.flatnonzero(labels >= 0), np.zeros(count, np.int64)
    anchors[labels[inside]] = inside
    return region_moments(grid, labels, anchors, np.ascontiguousarray(values), whole_cells=True)[0].integral


def _circulations(field: VectorField, labels: Array, table: Table, spins: Array) -> tuple[Table, list[str]]:
    """By Stokes's theorem, the circulation round a region is the integral of the vorticity over it."""
    grid = field.grid
    unit, scale = product((field.units, 1), (length_unit(grid), 1), per_second=False)
    scale *= grid.handedness * (1 if distance_unit(grid) == length_unit(grid) else 1000**2)
    circulations = scale * _integrals(grid, labels, len(table["size"]), spins)
    columns: Table = {"sense": np.sign(circulations).astype(np.int8), "circulation": circulations}
    remark = f"circulation is that round a region's edge{unit and f', in {unit}'}, and strength is its magnitude"
    return columns | {"strength": np.abs(circulations)}, [remark]


def _mean_vorticities(field: VectorField, labels: Array, table: Table, spins: Array) -> tuple[Table, list[str]]:
    grid, sizes = field.grid, table["size"]
    unit, scale = rate_unit(grid, field.units, 1)
    parts = (*spins.T, np.sqrt(np.einsum("nx,nx->n", spins, spins)))
    *totals, whole = (scale * _integrals(grid, labels, len(sizes), part) for part in parts)
    axes = np.column_stack(totals)
    senses = senses_about(axes, grid.handedness, _EDGE_ON)
    senses[np.linalg.norm(axes, axis=1) <= _CANCELLED * whole] = 0
    means = {f"vorticity_{axis}": grid.handedness * total / sizes for axis, total in zip("xyz", totals, strict=True)}
    remarks = [
        "the sense is as seen from above, or from the side if the axis is nearly level",
        f"vorticities are means over a region{unit and f', in {unit}'}, and strength is the integral of the magnitude",
    ]
    return {"sense": senses, **means, "strength": whole}, remarks


OPERATIONS = (ComputeVortices,)
