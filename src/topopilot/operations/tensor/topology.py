"""The topology of 2×2 tensor fields: degenerate points, and the two partitions."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.colors import rgb
from topopilot.data.fields import SLICE_FIRST, AsymmetricTensorField, TensorField
from topopilot.data.mesh import Domain, Mesh
from topopilot.data.points import DegeneratePoints
from topopilot.data.regions import Partition
from topopilot.data.scene import Layer, LegendEntry, Regions
from topopilot.errors import BadParameter
from topopilot.kernels.arrays import Array
from topopilot.operations.calculus import require_frame, zeros_on
from topopilot.operations.draw.coloring import Opacity
from topopilot.operations.points.common import Boundary, selected
from topopilot.operations.points.names import KIND_WORDS, SINGULAR
from topopilot.topology.complexes import Lattice
from topopilot.topology.tensors import eigenvalue_partition, eigenvector_partition, stretching_of
from topopilot.workflow import parameters
from topopilot.workflow.guardrails import ShownWith
from topopilot.workflow.node import Embedding, Operation, Values
from topopilot.workflow.parameters import Meaning, phrases
from topopilot.workflow.types import DataType, Takes

MOST_SAMPLES = 500_000_000
MOST_LISTED_SAMPLES = 20_000_000
"""On a mesh or a curvilinear grid, where each sample's place is stored."""


class ComputeDegeneratePoints(Operation):
    """Finds where a tensor has no preferred direction. Its eigenvector lines form three sectors around a trisector,
    and fold back around a wedge.
    """

    class Parameters(parameters.Parameters):
        kinds: Annotated[
            tuple[Literal["trisector", "wedge"], ...] | None,
            Field(min_length=1, description="The kinds to keep; null keeps both."),
            SINGULAR,
            Meaning(
                "choices",
                names={kind: KIND_WORDS[kind] for kind in ("trisector", "wedge")},
                everything=("trisector", "wedge"),
            ),
        ] = None
        boundary: Boundary = True

    params: Parameters
    takes = (Takes((TensorField,), dimension=2, advice=SLICE_FIRST),)
    gives = DegeneratePoints
    label = "degenerate points"
    near_words = phrases("""
        degenerate, degen, eigenvalues coincide, eigenvalues are equal, equal eigenvalues, isotropic,
        topological defect, disclination
    """)
    words = phrases("""
        degenerate point, degenerate pt, degen point, degenerated point, degeneracy, umbilic, umbilic point,
        umbilical point, isotropic point, singularity, singular point
    """)

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        require_frame(types[0].grid, "Degenerate points")

    def run(self, field: TensorField) -> DegeneratePoints:
        zeros = zeros_on(field.grid, stretching_of(field.in_plane()), spin=2)
        codes, blank = zeros.keeps_orientation.astype(np.int8), field.is_blank
        points = DegeneratePoints(field.grid, zeros.places, codes, zeros.on_boundary, blank, ())
        return selected(points, self.params.kinds, self.params.boundary)


class ComputePartition(Operation):
    """The base class of the two partitions of an asymmetric tensor field."""

    class Parameters(parameters.Parameters):
        resolution: Annotated[
            int,
            Field(ge=1, le=1000, description="Samples for each cell edge."),
            Meaning(
                "number",
                words=("resolution", "res"),
                counts=phrases("""
                    samples, samples per cell, samples per edge, samples per cell edge, subsamples, subdivisions, times
                """),
            ),
        ] = 10

    params: Parameters
    takes = (Takes((AsymmetricTensorField,), dimension=2, advice=SLICE_FIRST),)
    gives = Partition

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        resolution = values.get("resolution", cls.Parameters().resolution)
        grid = types[0].grid
        require_frame(grid, "A partition")
        if isinstance(grid, Mesh):
            count = len(grid.cells) * (resolution + 1) * (resolution + 2) // 2
        else:
            count = prod((size - 1) * resolution + 1 for size in grid.shape)
        if count > (most := MOST_SAMPLES if grid.points is None else MOST_LISTED_SAMPLES):
            raise BadParameter("resolution", f"resolution {resolution} needs {count:,} samples; the limit is {most:,}.")

    def classified(self, field: TensorField, partition: Callable[[Lattice, Array, int], Array]) -> tuple[Domain, Array]:
        grid, resolution = field.grid, self.params.resolution
        if not isinstance(grid, Mesh):
            # The transpose differs only in its sense of rotation, which is named as it is drawn.
            tensors = field.in_plane().transpose(0, 2, 1) if grid.handedness < 0 else field.in_plane()
            return grid.refined(resolution), partition(grid.lattice, tensors, resolution)
        finer = grid.refined(resolution)
        return finer, partition(Lattice((finer.size, 1, 1)), grid.at_finer_points(field.in_plane(), resolution), 1)


def _partition_words(noun: str) -> tuple[str, ...]:
    names = (f"eigen{noun}", f"eigen {noun}", f"eig{noun[:3]}")
    return (
        *(
            f"{name} {part}".strip()
            for name in names
            for part in ("partition", "manifold", "region", "segmentation", "partitioning")
        ),
        *(f"partition {link} eigen{noun}" for link in ("of", "of the", "by")),
        "partition",
    )


class ComputeEigenvectorPartition(ComputePartition):
    """Divides a tensor field by the sense of its rotation, and by whether rotation outweighs stretching, which makes
    its eigenvalues complex.
    """

    label = "eigenvector partition"
    words = _partition_words("vector")
    near_words = phrases("eigenvector, evec partition")

    def run(self, field: AsymmetricTensorField) -> Partition:
        return Partition(
            *self.classified(field, eigenvector_partition),
            ("clockwise, complex", "clockwise, real", "counterclockwise, real", "counterclockwise, complex"),
            ("#4f8fc6", "#bfdcee", "#fbd3b5", "#dd7a50"),
        )


class ComputeEigenvaluePartition(ComputePartition):
    """Divides a tensor field by what it does most at each point: expand, contract, rotate either way, or stretch."""

    label = "eigenvalue partition"
    words = _partition_words("value")
    near_words = phrases("eigenvalue, eval partition")

    def run(self, field: AsymmetricTensorField) -> Partition:
        return Partition(
            *self.classified(field, eigenvalue_partition),
            (
                "positive scaling",
                "counterclockwise rotation",
                "negative scaling",
                "clockwise rotation",
                "anisotropic stretching",
            ),
            ("#f0cf55", "#dd7a50", "#62b58f", "#4f8fc6", "#dedbe6"),
        )


class EmbedPartition(Embedding):
    """Draws each class of a tensor partition in its own colour."""

    class Parameters(parameters.Parameters):
        opacity: Opacity = None

    params: Parameters
    takes = (Takes((Partition,)),)
    label = "partition picture"
    occupies = "background"
    lies_over_fields = True
    guardrails = (ShownWith(ComputeEigenvectorPartition, ComputeDegeneratePoints),)

    def draw(self, step: int, partition: Partition) -> Layer:
        colors = [rgb(color) for color in partition.colors]
        legend = tuple(LegendEntry(name, color, "patch") for name, color in zip(partition.classes, colors, strict=True))
        regions = Regions(partition.grid, partition.labels, np.array(colors), self.params.opacity)
        return Layer(partition.grid, (regions,), legend)


OPERATIONS = (ComputeDegeneratePoints, ComputeEigenvectorPartition, ComputeEigenvaluePartition, EmbedPartition)
