"""One scene as one picture."""

from pathlib import Path

from topopilot.data.scene import Scene
from topopilot.kernels.arrays import Array
from topopilot.render.theme import LIGHT, Theme


def draw(scene: Scene, size: tuple[int, int] | None = None, theme: Theme = LIGHT) -> Array:
    """RGB bytes, indexed [row, column] from the top left. `size` is (width, height), or else suits the panes."""
    from topopilot.render.stage import Stage

    stage = Stage(theme)
    stage.show(scene)
    return stage.frame(size)


def save_picture(scene: Scene, path: str | Path, size: tuple[int, int] | None = None, theme: Theme = LIGHT) -> None:
    from PIL import Image

    Image.fromarray(draw(scene, size, theme)).save(path, format="PNG", dpi=(300, 300))
