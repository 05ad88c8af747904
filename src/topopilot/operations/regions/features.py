"""One region for each peak or basin, and the table of these features."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from topopilot.data.base import counted, place_columns
from topopilot.data.features import FeatureRegions
from topopilot.data.fields import ScalarField
from topopilot.data.measures import integral_unit, measure_regions, size_meaning
from topopilot.data.pairs import ExtremumPairs
from topopilot.kernels.arrays import Array
from topopilot.operations.chemistry.density import valence_warning
from topopilot.operations.scalar.pairs import SCALAR, PairExtrema, function, over_poles
from topopilot.operations.scalar.simplification import ASK_TO_SIMPLIFY, noise_advice, unsimplified
from topopilot.topology.scalar.adjacency import MAXIMA, MINIMA, distinct
from topopilot.topology.scalar.extremum_regions import branch_owners, flow_owners, numbered_owners
from topopilot.topology.scalar.pieces import around_extrema
from topopilot.workflow import parameters
from topopilot.workflow.node import Node, Operation
from topopilot.workflow.parameters import Meaning, Question, phrases

_FLAT_SHARE = 0.01
_WHICH = Question(
    "regions",
    "Which regions?",
    (
        ("peak regions", "each point goes to the maximum that it climbs to"),
        ("basin regions", "each point goes to the minimum that it drains to"),
        ("peak branches", "each maximum keeps what lies above the saddle where it joins a higher one"),
        ("basin branches", "each minimum keeps what lies below the saddle where it joins a deeper one"),
    ),
)
_NOT_BADER = "the integrals are sums over grid points, and not Bader charges"


def _ways_by(plural: str, singular: str) -> tuple[str, ...]:
    by = phrases("{} region, {} segmentation, segmentation by {}, segment by {}, segmented by {}")
    each = phrases("region of each {}, region around each {}, region per {}")
    return (*(form.format(plural) for form in by), *(form.format(singular) for form in each))


def _ways_to_ask(owner: str) -> tuple[str, ...]:
    """Unlike "a table of the maxima", "a table of the peaks" asks for their sizes."""
    forms = phrases("region by {}, region around the {}, region of the {}, {} table, table of {}, table of the {}")
    return (*_ways_by(owner, owner), *(form.format(owner) for form in forms))


def _branches(*trees: str) -> tuple[str, ...]:
    forms = ("{} branch", "{} segmentation", "{} region", "segmentation by {} branch", "segment by {} branch")
    return tuple(form.format(tree) for tree in trees for form in forms)


class ComputeFeatureRegions(Operation):
    """Gives each maximum, or each minimum, a connected region, and makes a table of these features: each one's place,
    value, persistence, size, integral and centroid. Integrals are of the unsimplified values.
    """

    class Parameters(parameters.Parameters):
        by: Annotated[
            Literal["peak", "basin", "peak-branch", "basin-branch"],
            Field(
                description="A point belongs to the maximum that it climbs to, to the minimum that it drains to, or "
                "to its branch of the merge tree of maxima or of minima."
            ),
            Meaning(
                "choice",
                names={
                    "peak": (*_ways_to_ask("peak"), *_ways_by("maxima", "maximum"), "descending manifold"),
                    "basin": (
                        *_ways_to_ask("basin"),
                        *_ways_by("minima", "minimum"),
                        *phrases("basins, watershed, watershed segmentation, catchment, ascending manifold"),
                        *phrases("watershed basin, catchment basin, drainage basin"),
                        *(
                            f"{noun} of {whose}"
                            for noun in ("basin", "catchment basin", "drainage basin")
                            for whose in ("each minimum", "the minima")
                        ),
                    ),
                    "peak-branch": ("peak branch", *_branches("split tree")),
                    "basin-branch": ("basin branch", *_branches("join tree")),
                },
                choices={"peak": ("by peak", "by maxima"), "basin": ("by basin", "by minima")},
                question=_WHICH,
            ),
        ]
        background: Annotated[
            float | None,
            Field(
                description="Points at or below this value (for basins, at or above it) are in no region. Null leaves "
                "out only a flat floor (or ceiling): the field's extreme value, if over 1% of the points have it."
            ),
            Meaning("number", words=("background level", "background value", "background cutoff"), unit="value"),
        ] = None

    params: Parameters
    takes = SCALAR
    gives = FeatureRegions
    label = "feature regions"
    stored = False  # With the pairs at hand, the labels are made again as quickly as they would be written.
    words = (
        *phrases("feature region, feature table, table of features, table of the features, branch segmentation"),
        *_branches("merge tree"),
    )
    guardrails = (ASK_TO_SIMPLIFY,)

    def needs(self) -> tuple[Node, ...]:
        return *self.inputs, unsimplified(self.inputs[0]), PairExtrema(*self.inputs)

    def run(self, field: ScalarField, original: ScalarField, pairs: ExtremumPairs) -> FeatureRegions:
        peaks, grid = self.params.by.startswith("peak"), field.grid
        owners, left_out = self._owners(field, original, peaks)
        unit = integral_unit(grid, original.units)[0]
        remarks = [f"sizes are {size_meaning(grid)}", *([f"integrals are in {unit}"] if unit else []), *left_out]
        found = pairs.pairs
        extrema = distinct(*((found.maxima, found.piece_maxima) if peaks else (found.minima, found.piece_minima)))
        extrema = extrema[owners[extrema] == extrema]
        persistence = pairs.persistence_at(extrema)
        ranking = np.argsort(-persistence, kind="stable")
        extrema = extrema[ranking]
        labels = numbered_owners(owners, extrema)
        features = {
            "region": np.arange(len(extrema)),
            "kind": np.full(len(extrema), "maximum" if peaks else "minimum"),
            **place_columns(grid, grid.positions(extrema)),
            "vertex": extrema,
            "value": original.values[extrema].astype(np.float64),
            "persistence": persistence[ranking],
            **measure_regions(grid, labels, extrema, original.values, original.units),
        }
        remarks += [_NOT_BADER, *valence_warning(original)] if original.atoms else []
        return FeatureRegions(grid, labels, features, (*remarks, *noise_advice(self.inputs[0], len(extrema))))

    def _owners(self, field: ScalarField, original: ScalarField, peaks: bool) -> tuple[Array, list[str]]:
        """Each vertex's extremum or -1, and what the report says of those with none."""
        f, by_branch, remarks = function(field), self.params.by.endswith("branch"), []
        owners = (branch_owners if by_branch else flow_owners)(f, MAXIMA if peaks else MINIMA)
        if (level := self._level(original, peaks)) is not None:
            outside = original.values <= np.float64(level) if peaks else original.values >= np.float64(level)
            owners[outside] = -1
            remarks.append(
                f"the background is in no region: {counted(int(outside.sum()), 'point')} "
                f"at or {'below' if peaks else 'above'} {level:.6g}"
            )
        elif not by_branch:  # Whole paths connect each vertex with its extremum.
            return over_poles(field, owners), remarks
        # A branch ends at its saddle, so it can't take in what lies beside it.
        joined, pieces = around_extrema(f.complex, owners, adopt=not by_branch)
        if pieces:
            remarks.append(
                f"in no region: {counted(pieces, 'separate piece')} with no {'maximum' if peaks else 'minimum'} "
                f"of {'its' if pieces == 1 else 'their'} own ({counted(int((owners[joined < 0] >= 0).sum()), 'point')})"
            )
        return over_poles(field, joined), remarks

    def _level(self, field: ScalarField, peaks: bool) -> float | None:
        """On a flat floor only the order of the axes would decide where a point belongs."""
        if self.params.background is not None:
            return self.params.background
        extreme = field.range[0 if peaks else 1]
        flat = np.count_nonzero(field.values == extreme) > max(_FLAT_SHARE * (field.grid.size - field.missing_count), 8)
        return extreme if flat else None


OPERATIONS = (ComputeFeatureRegions,)
