"""What a drag, the wheel or a button asks of a camera."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Move:
    """It happens `at` a pixel, which picks the pane, or else to every pane. A drag goes `by` so many pixels.

    A zoom magnifies by `factor`. In a flat pane a turn pans, and the axis views do nothing.
    """

    kind: Literal["turn", "pan", "zoom", "home", "x", "y", "z"]
    at: tuple[float, float] | None = None
    by: tuple[float, float] = (0, 0)
    factor: float = 1
