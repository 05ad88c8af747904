"""One scene as one picture."""

from pathlib import Path
from typing import BinaryIO

from topopilot.data.figure import Scene
from topopilot.imports import importing
from topopilot.kernels.arrays import Array

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")


def draw(scene: Scene, size: tuple[int, int] | None = None) -> Array:
    """RGB bytes, indexed [row, column] from the top left. `size` is (width, height), or else the scene's own."""
    with importing():
        from topopilot.render.plot.page import Page

    return Page(scene).frame(size)


def save_picture(
    scene: Scene, file: Path | BinaryIO, size: tuple[int, int] | None = None, suffix: str = ".png"
) -> None:
    """Write the scene in the format that one of `PICTURE_SUFFIXES` names."""
    with importing():
        from topopilot.render.plot.page import Page

    Page(scene).save(file, suffix.lower().removeprefix("."), size)
