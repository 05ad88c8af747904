"""What people call each kind of point."""

from typing import Any

from pydantic import BeforeValidator

from topopilot.workflow.parameters import phrases

KIND_WORDS: dict[str, tuple[str, ...]] = {
    "minimum": phrases("""
        minimum, minima, minimas, min, valley, pit, trough, lows, low point, dip, cold spot, basin bottom, valley floor,
        valley bottom, low centre, low center, low pressure centre, low pressure center, low pressure system,
        centres of the lows, centers of the lows
    """),
    "maximum": phrases("""
        maximum, maxima, maximas, max, maxs, peak, summit, highs, high point, hot spot, hotspot, hilltop, hill top,
        mountain top, high centre, high center, high pressure centre, high pressure center, high pressure system,
        centres of the highs, centers of the highs
    """),
    "saddle": ("saddle", "saddle point", "mountain pass", "hyperbolic point", "x point"),
    "1-saddle": phrases("1 saddle, index 1 saddle, join saddle"),
    "2-saddle": phrases("2 saddle, index 2 saddle, split saddle"),
    "multi-saddle": ("multi saddle",),
    "source": ("source", "repellor", "repeller"),
    "sink": ("sink", "attractor"),
    "center": ("center", "centre"),
    "spiral-source": ("spiral source", "source spiral", "repelling focus", "repelling foci", "unstable spiral"),
    "spiral-sink": ("spiral sink", "sink spiral", "attracting focus", "attracting foci", "stable spiral"),
    "trisector": ("trisector", "trisector point"),
    "wedge": ("wedge", "wedge point"),
}

_FIRST_ORDER = ("transition state", "first order saddle", "first order saddle point")
NEAR_KIND_WORDS = {
    "minimum": phrases("""
        wells, hollow, bottoms, bottom of each basin, low spot, lowest spots, lowest places, depression, cyclone,
        cyclone centre, cyclone center, bottom out, local low, cage critical point, cage point
    """),
    "maximum": phrases("""
        crest, tops, top of each hill, high spot, highest spots, highest places, anticyclone,
        nuclear attractor,
        nuclear critical point, bright spot, local high
    """),
    "1-saddle": (*_FIRST_ORDER, "ring critical point"),
    "saddle": (*_FIRST_ORDER, "passes", "col"),
    "2-saddle": ("second order saddle", "second order saddle point"),
}
# Chemists name a critical point by the rank and the signature of its Hessian.
for _kind, _signature in {"maximum": "-3", "2-saddle": "-1", "1-saddle": "+1", "minimum": "+3"}.items():
    NEAR_KIND_WORDS[_kind] += tuple(
        f"(3,{_signature}) {noun}".strip() for noun in ("critical point", "point", "cp", "one", "")
    )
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
    critical point, crit point, crit pt, crit pts, critical pts, critical pt, cps, criticalities
""")


def _singular(kinds: Any) -> Any:
    if not isinstance(kinds, list | tuple) or not all(isinstance(kind, str) for kind in kinds):
        return kinds
    return sorted({kind.removesuffix("s") for kind in kinds})


SINGULAR = BeforeValidator(_singular)
"""Scalar kinds are asked for in the plural, so the plural is taken for the others too."""
