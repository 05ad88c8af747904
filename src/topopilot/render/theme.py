"""The look of everything in a picture that isn't data."""

from dataclasses import dataclass, replace

import numpy as np

from topopilot.data.colors import Color, lightness, rgb
from topopilot.kernels.arrays import Array

# Where the light comes from: right, up and toward the eye.
LAMP = (-0.3, 0.45, 0.84)
WHITE = (1.0, 1.0, 1.0)
_LEAST_CONTRAST = 0.15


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

    def hides(self, colors: Array) -> Array:
        """For each RGB row, whether it is too like the background to show on it."""
        return np.asarray(np.abs(lightness(colors) - lightness(np.array(self.background))) < _LEAST_CONTRAST)

    def visible(self, colors: Array) -> Array:
        """The same RGB rows, but those that the background hides are moved toward the colour of the text."""
        return np.where(self.hides(colors)[:, None], 0.35 * colors + 0.65 * np.array(self.text), colors)


LIGHT = Theme(
    background=(1.0, 1.0, 1.0),
    text=(0.0, 0.0, 0.0),
    frame=(0.15, 0.15, 0.17),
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


def theme_on(background: str) -> Theme:
    """The theme for a page of this colour. A transparent one is taken to lie on white."""
    color = WHITE if background == "transparent" else rgb(background)
    return replace(DARK if lightness(np.array(color)) < 0.5 else LIGHT, background=color)
