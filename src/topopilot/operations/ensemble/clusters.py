"""The diagrams of an ensemble or a series in a plane, and their clusters."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from topopilot.data.base import counted, rows_of
from topopilot.data.colors import distinct_colors
from topopilot.data.ensemble import DiagramClusters, DiagramProjection, DistanceMatrix
from topopilot.data.scene import Dots, Labels, Layer, XYChart
from topopilot.errors import BadParameter
from topopilot.numerics.distance_matrices import clusters_around_medoids, places_in_a_plane, silhouettes
from topopilot.operations.ensemble.matrix import ComputeDistanceMatrix, MatrixParameters, OnAllDiagrams
from topopilot.workflow import parameters
from topopilot.workflow.node import Embedding, Node, Values
from topopilot.workflow.parameters import Meaning, Question, phrases
from topopilot.workflow.types import DataType, Takes

_THINGS = ("diagrams", "persistence diagrams", "members", "ensemble")


class _OnDistances(OnAllDiagrams):
    def needs(self) -> tuple[Node, ...]:
        shared = {name: value for name, value in self.params if name in MatrixParameters.model_fields}
        return (ComputeDistanceMatrix(*self.inputs, **shared),)


class ProjectDiagrams(_OnDistances):
    """Gives each member of an ensemble, or time step of a series, a place in a plane, so that the distances there are
    as near as may be to those between their persistence diagrams. This is classical multidimensional scaling.
    """

    class Parameters(MatrixParameters):
        pass

    gives = DiagramProjection
    label = "projection of the diagrams"
    words = (
        *phrases("mds, mds plot, mds embedding, mds projection, multidimensional scaling, multi dimensional scaling"),
        *(f"{things} in {plane}" for things in _THINGS[:3] for plane in ("a plane", "the plane")),
        *phrases("map of the members, planar embedding"),
    )

    def run(self, matrices: Sequence[DistanceMatrix]) -> DiagramProjection:
        return DiagramProjection(matrices[0], *places_in_a_plane(matrices[0].distances))


class ClusterDiagrams(_OnDistances):
    """Sorts the members of an ensemble, or the time steps of a series, into k clusters by the distances between their
    persistence diagrams. Each cluster gathers around its most typical member, the medoid. A silhouette near 1 means
    that a member clearly belongs to its cluster, and one near 0 that it lies between two.
    """

    class Parameters(MatrixParameters):
        k: Annotated[
            int,
            Field(ge=2, le=100, description="How many clusters."),
            Meaning(
                "number",
                words=("number of clusters",),
                counts=phrases("cluster, group, class, classes, regime, family, families"),
                question=Question("clusters", "Into how many clusters? The distance matrix, sorted, shows how many."),
            ),
        ]

    params: Parameters
    gives = DiagramClusters
    label = "clusters of diagrams"
    words = phrases("cluster, clustered, clustering, k medoids, k medoids clustering, diagram clustering")
    positional = "k"
    column_words: ClassVar[Mapping[str, tuple[str, ...]]] = {"silhouette": ("silhouette score",)}

    @classmethod
    def check_values(cls, values: Values, types: Sequence[DataType]) -> None:
        super().check_values(values, types)
        if values.get("k", 0) > (steps := types[0].steps or 1):
            raise BadParameter("k", f"k is {values['k']}, but there are only {counted(steps, types[0].timeline.noun)}.")

    def run(self, matrices: Sequence[DistanceMatrix]) -> DiagramClusters:
        matrix, k = matrices[0], self.params.k
        if k > (distinct := len(np.unique((matrix.distances == 0).argmax(axis=1)))):
            raise BadParameter(
                "k",
                f"k is {k}, but there {'is' if distinct == 1 else 'are'} only {counted(distinct, 'distinct diagram')}.",
            )
        cluster, medoids = clusters_around_medoids(matrix.distances, k)
        plane = places_in_a_plane(matrix.distances)
        return DiagramClusters(matrix, *plane, cluster, medoids, silhouettes(matrix.distances, cluster))


class EmbedDiagramProjection(Embedding):
    """Draws each member or time step as a dot in a plane, in its cluster's colour. Near dots have like diagrams."""

    class Parameters(parameters.Parameters):
        names: Annotated[
            bool,
            Field(description="Whether the dots are named, as far as there is room. Medoids come first."),
            Meaning("choice", part=("member name", "member label", "member number")),
        ] = True

    params: Parameters
    takes = (Takes((DiagramProjection,)),)
    label = "chart of the members"
    occupies = "pane"

    def draw(self, step: int, plane: DiagramProjection) -> Layer:
        table, places, matrix = plane.table(), plane.places, plane.matrix
        cluster = table.get("cluster", np.zeros(len(places), int))
        series = []
        for number, color in enumerate(distinct_colors(np.arange(cluster.max() + 1)).tolist()):
            rows = cluster == number
            label = f"cluster {number} ({rows.sum():,})" if "cluster" in table else ""
            series.append(Dots(places[rows, 0], places[rows, 1], tuple(color), label, rows_of(table, rows)))
        order = np.argsort(table.get("distance", cluster) > 0, kind="stable")
        texts = tuple(np.array(matrix.labels())[order].tolist())
        labels = Labels(np.pad(places[order], ((0, 0), (0, 1))), texts, np.zeros(len(order)))
        x, y = (f"MDS {axis}: {matrix.title}" for axis in (1, 2))
        return Layer(
            None, (XYChart(tuple(series), x, y, "dots", labels=labels if self.params.names else None, is_map=True),)
        )


OPERATIONS = (ProjectDiagrams, ClusterDiagrams, EmbedDiagramProjection)
