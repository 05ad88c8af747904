"""The Morse-Smale segmentation and its picture."""

from dataclasses import replace

import numpy as np

from topopilot.data.base import counted
from topopilot.data.colors import distinct_colors, rgb
from topopilot.data.fields import ScalarField
from topopilot.data.measures import shortest
from topopilot.data.mesh import Domain
from topopilot.data.regions import MeasuredRegions, Segmentation
from topopilot.data.scene import Balls, Layer, LegendEntry, Regions
from topopilot.kernels.arrays import Array
from topopilot.operations.draw.coloring import SolidColor
from topopilot.operations.draw.columns import ColumnParameters, MarkShape, Ranges, TableEmbedding
from topopilot.operations.draw.styles import automatic_radius, kind_colors, legend_of
from topopilot.operations.draw.value_range import table_of
from topopilot.operations.scalar.pairs import SCALAR, function, over_poles
from topopilot.operations.scalar.simplification import ASK_TO_SIMPLIFY, noise_advice
from topopilot.topology import scalar
from topopilot.topology.scalar.pieces import piece_counts
from topopilot.workflow.node import Operation
from topopilot.workflow.parameters import phrases
from topopilot.workflow.types import Takes

_PALENESS = 0.35
_MOST_VERTICES_TRIED = 1_000_000


class ComputeMorseSmaleSegmentation(Operation):
    """Divides the domain into regions whose points flow down to the same minimum and up to the same maximum."""

    takes = SCALAR
    gives = Segmentation
    label = "Morse-Smale segmentation"
    working_bytes = 24
    words = (
        *phrases("morse smale, segmentation, mss, cells of the morse smale complex"),
        *(
            f"{name} {part}"
            for name in ("morse smale", "ms")
            for part in ("segmentation", "seg", "cell", "region", "decomposition", "partition", "segment")
        ),
    )
    # The complex has its separatrices and its points too.
    near_words = phrases("segment, segmented")
    bundles = dict.fromkeys(phrases("morse smale complex, ms complex, msc"), ("separatrices", "critical points"))
    guardrails = (ASK_TO_SIMPLIFY,)

    def run(self, field: ScalarField) -> Segmentation:
        f = function(field)
        ends = scalar.flow_ends(f)
        labels = scalar.regions(*ends)
        pieces = piece_counts(f.complex, labels)
        remarks = noise_advice(self.inputs[0], len(pieces))
        if parted := int(np.count_nonzero(pieces > 1)):
            several = f"{counted(parted, 'region lies', 'regions lie')} in several pieces, with the same two ends"
            remarks = several, *remarks
        labels, minimum, maximum = (over_poles(field, rows) for rows in (labels, *ends))
        return Segmentation(field.grid, labels, minimum, maximum, remarks)


class EmbedSegmentation(TableEmbedding):
    """Draws each region in its own colour, or by any column of their table. Over a field they let it show through.
    A label, or a marker of the size that a column gives, stands in each region, as near as may be to its centroid.
    """

    class Parameters(ColumnParameters):
        color: SolidColor = None

    params: Parameters
    takes = (Takes((Segmentation, MeasuredRegions)),)
    label = "segmentation picture"
    occupies = "background"
    lies_over_fields = True

    def draw(self, step: int, regions: Segmentation | MeasuredRegions, ranges: Ranges) -> Layer:
        params, grid, rows = self.params, regions.grid, np.arange(regions.count)
        # Pale, so that points on top stand out.
        colors = _PALENESS + (1 - _PALENESS) * distinct_colors(np.arange(max(regions.count, 1)))
        colors = np.tile(rgb(params.color), (len(colors), 1)) if params.color else colors
        name = "Morse-Smale regions" if isinstance(regions, Segmentation) else regions.noun
        legend = [LegendEntry(f"{name} ({regions.count:,})", tuple(colors[0]), "patch")]
        if isinstance(regions, MeasuredRegions) and regions.kinds and regions.count and not params.color:
            codes = regions.kind_codes()
            colors, legend = kind_colors(codes, regions.kinds, {}), legend_of(codes, regions.kinds, {}, "patch")
        if not (params.color_by or params.size_by or params.labels):
            return Layer(grid, (Regions(grid, regions.labels, colors, params.opacity),), tuple(legend))
        table, radius = table_of(regions), automatic_radius(grid, regions.count) if params.size_by else 0.0
        styles = self.row_styles(table, ranges, colors, legend, MarkShape("patch", radius, True))
        filling = Regions(grid, regions.labels, styles.colors, params.opacity, styles.values, styles.scale)
        prefix = "centroid_" if "centroid_x" in table else ""
        centroids = nearest_inside(grid, regions.labels, np.column_stack([table[prefix + axis] for axis in "xyz"]))
        markers = Balls(centroids, radius, colors, facts=table, keeps_size=True)
        shapes = [replace(styles.applied(markers, rows), opacity=1.0)] if radius else []
        return Layer(grid, (filling, *shapes, *styles.labels(rows, centroids, radius, True)), styles.legend)


def nearest_inside(grid: Domain, labels: Array, centroids: Array) -> Array:
    """The place of each region's vertex that is nearest to its centroid, which a bent region doesn't hold."""
    vertices = np.flatnonzero(labels >= 0)
    vertices = vertices[:: len(vertices) // _MOST_VERTICES_TRIED + 1]
    own, positions = labels[vertices], grid.positions(vertices)
    nearest_first = np.argsort(np.linalg.norm(shortest(grid, positions - centroids[own]), axis=1))
    found, firsts = np.unique(own[nearest_first], return_index=True)
    inside = centroids.copy()
    inside[found] = positions[nearest_first[firsts]]
    return inside


OPERATIONS = (ComputeMorseSmaleSegmentation, EmbedSegmentation)
