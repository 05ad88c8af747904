"""The look of everything in a picture that isn't data."""

from dataclasses import dataclass

from topopilot.data.scene import Color

# Where the light comes from: right, up and toward the eye.
LAMP = (-0.3, 0.45, 0.84)


@dataclass(frozen=True)
class Theme:
    background: Color
    text: Color
    frame: Color
    wall: Color
    grid_line: Color
    box_edge: Color
    outline: Color
    missing: Color
    axes: bool = True
    keys: bool = True
    """Whether there are colour bars and legends."""


LIGHT = Theme(
    background=(1.0, 1.0, 1.0),
    text=(0.11, 0.12, 0.14),
    frame=(0.25, 0.26, 0.29),
    wall=(0.972, 0.975, 0.98),
    grid_line=(0.89, 0.895, 0.91),
    box_edge=(0.7, 0.71, 0.74),
    outline=(0.1, 0.1, 0.12),
    missing=(0.86, 0.86, 0.86),
)
DARK = Theme(
    background=(0.08, 0.09, 0.11),
    text=(0.9, 0.91, 0.93),
    frame=(0.68, 0.7, 0.74),
    wall=(0.115, 0.125, 0.15),
    grid_line=(0.2, 0.21, 0.25),
    box_edge=(0.36, 0.38, 0.43),
    outline=(0.03, 0.03, 0.04),
    missing=(0.24, 0.24, 0.25),
)
