"""What people call each kind of point."""

from typing import Any

from pydantic import BeforeValidator

from topopilot.workflow.parameters import phrases

KIND_WORDS: dict[str, tuple[str, ...]] = {
    "minimum": phrases("""
        minimum, minima, minimas, min, valley, pit, trough, lows, low point, lowest points, dip, cold spot, wells,
        basin bottom, bottom of each basin, valley bottom, valley floor, low spot, hollow, bottoms,
        bottom of the valley, lowest spots, lowest places, bottom out, depression, low centre, low center,
        low system, low pressure centre, low pressure center, low pressure system
    """),
    "maximum": phrases("""
        maximum, maxima, maximas, max, peak, summit, highs, high point, highest points, hot spot, hotspot, hilltop,
        hill top, crest, high spot, top of each hill, mountain top, tops, top of the hill, highest spots,
        highest places, top out, high centre, high center, high system, high pressure centre, high pressure center,
        high pressure system
    """),
    "saddle": ("saddle", "saddle point", "point of saddle", "passes", "mountain pass", "hyperbolic point", "x point"),
    "1-saddle": ("1 saddle", "one saddle", "index 1 saddle", "join saddle"),
    "2-saddle": ("2 saddle", "index 2 saddle", "split saddle"),
    "multi-saddle": ("multi saddle",),
    "source": ("source", "repellor", "repeller"),
    "sink": ("sink", "attractor"),
    "center": ("center", "centre"),
    "spiral-source": ("spiral source", "source spiral", "repelling focus", "repelling foci", "unstable spiral"),
    "spiral-sink": ("spiral sink", "sink spiral", "attracting focus", "attracting foci", "stable spiral"),
    "trisector": ("trisector", "trisector point"),
    "wedge": ("wedge", "wedge point"),
}

KIND_MEANINGS = {
    "minimum": "A minimum is a point that is lower than all its neighbours: the bottom of a dip.",
    "maximum": "A maximum is a point that is higher than all its neighbours: the top of a peak.",
    "saddle": "At a scalar field's saddle, the field rises in some directions and falls in others, as at a mountain "
    "pass. At a vector field's, the flow comes in along some directions and leaves along others.",
    "1-saddle": "At a 1-saddle of a 3D field, two lower parts meet: it falls along one line, and rises across it.",
    "2-saddle": "At a 2-saddle of a 3D field, two higher parts meet: it rises along one line, and falls across it.",
    "multi-saddle": "A multi-saddle is a grid point at which several simple saddles coincide.",
    "source": "A source is a zero of a vector field from which the flow leaves in every direction.",
    "sink": "A sink is a zero of a vector field into which the flow comes from every direction.",
    "center": "A center is a zero of a vector field that the flow circles, neither nearing nor leaving it.",
    "spiral-source": "A spiral source is a zero of a vector field from which the flow spirals outward.",
    "spiral-sink": "A spiral sink is a zero of a vector field into which the flow spirals.",
    "trisector": "A trisector is a point where a tensor's eigenvalues are equal, and around which its eigenvector "
    "lines form three sectors. Its index is −1/2.",
    "wedge": "A wedge is a point where a tensor's eigenvalues are equal, and around which its eigenvector lines "
    "turn back in a hairpin. Its index is +1/2.",
}

POINT_WORDS = phrases("""
    critical point, crit point, crit pt, crit pts, critical pts, critical pt, cps, criticalities, anything critical
""")


def _singular(kinds: Any) -> Any:
    if not isinstance(kinds, list | tuple) or not all(isinstance(kind, str) for kind in kinds):
        return kinds
    return sorted({kind.removesuffix("s") for kind in kinds})


SINGULAR = BeforeValidator(_singular)
"""Scalar kinds are asked for in the plural, so the plural is taken for the others too."""
