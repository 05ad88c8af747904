"""Finding a kind of window in which VTK can draw.

VTK crashes where OpenGL is missing, so each kind is first tried in a child process. A success is kept on disk
with all that it rested on, and counts only while none of that has changed.
"""

import json
import os
import platform
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from topopilot.errors import BadInput, CannotDraw
from topopilot.folders import cache_folder
from topopilot.formats.atomic import replacing

PLATFORM_WINDOW = "vtkRenderWindow"
HEADLESS_WINDOWS = ("vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow")
PATIENCE_SECONDS = 60

_VARIABLES = ("LD_", "VTK_", "EGL_", "__EGL", "__GL", "LIBGL", "MESA", "GALLIUM", "LP_", "CUDA_VISIBLE", "NVIDIA")
_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY")
_SYSTEM_FILES = (
    "etc/ld.so.cache",
    "etc/glvnd/egl_vendor.d/*",
    "usr/share/glvnd/egl_vendor.d/*",
    "dev/dri/*",
    "dev/nvidia*",
)
_TRIAL = """
import os, sys
from vtkmodules import vtkCommonCore, vtkFiltersSources, vtkRenderingCore as core, vtkRenderingOpenGL2 as opengl
window = (getattr(opengl, sys.argv[1], None) or getattr(core, sys.argv[1]))()
window.SetOffScreenRendering(True)
window.SetMultiSamples(0)
window.SetSize(9, 9)
source, mapper, actor = vtkFiltersSources.vtkCubeSource(), core.vtkPolyDataMapper(), core.vtkActor()
mapper.SetInputConnection(source.GetOutputPort())
actor.SetMapper(mapper)
renderer = core.vtkRenderer()
renderer.AddActor(actor)
window.AddRenderer(renderer)
window.Render()
pixel = vtkCommonCore.vtkUnsignedCharArray()
window.GetPixelData(4, 4, 4, 4, 1, pixel, 0)
if os.path.exists("/proc/self/maps"):
    print(open("/proc/self/maps").read(), flush=True)
os._exit(0 if pixel.GetValue(0) > 128 else 1)
"""


@cache
def working_window() -> str:
    """The name of a VTK window class that draws here. Raises `CannotDraw` if there is none."""
    if remembered := _recall():
        return remembered
    for window in _candidates():
        libraries = _try(window)
        if libraries is not None:
            # A display can go away without a trace in any file.
            if window in HEADLESS_WINDOWS and libraries:
                _remember(window, libraries)
            return window
    raise CannotDraw(
        "A 3D picture needs OpenGL, which doesn't work on this machine. No GPU or display is needed: install "
        "libegl1 and libgl1-mesa-dri, or libosmesa6 (Debian, Ubuntu), mesa-libEGL and mesa-dri-drivers (Fedora, "
        "Red Hat), or mesalib (conda-forge). Analysis, export and 2D figures work without it."
    )


def _candidates() -> list[str]:
    if sys.platform == "linux":
        windows = [*HEADLESS_WINDOWS, *(["vtkXOpenGLRenderWindow"] if os.environ.get("DISPLAY") else [])]
    else:
        windows = [PLATFORM_WINDOW, "vtkOSOpenGLRenderWindow"]
    return sorted(windows, key=lambda window: window != os.environ.get("VTK_DEFAULT_OPENGL_WINDOW"))


def _try(window: str) -> list[str] | None:
    """The shared libraries that a real render loaded, or None if it failed."""
    command = [sys.executable, "-P", "-c", _TRIAL, window]
    try:
        child = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    mapped = os.fsdecode(child.stdout).splitlines()
    return sorted({line[line.index("/") :] for line in mapped if "/" in line and ".so" in line})


def _circumstances(libraries: list[str]) -> dict[str, object]:
    files = [*libraries, *(str(path) for pattern in _SYSTEM_FILES for path in Path("/").glob(pattern))]
    return {
        "python": [sys.prefix, platform.node(), platform.release()],
        "variables": {name: value for name, value in os.environ.items() if name.startswith(_VARIABLES + _DISPLAYS)},
        "files": {file: _stamp(Path(file)) for file in files},
    }


def _stamp(path: Path) -> list[int]:
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, os.access(path, os.R_OK)]


def _recall() -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((cache_folder() / "opengl.json").read_bytes())
        if record["window"] in HEADLESS_WINDOWS and record["circumstances"] == _circumstances(record["libraries"]):
            return str(record["window"])
    return None


def _remember(window: str, libraries: list[str]) -> None:
    record = {"window": window, "libraries": libraries, "circumstances": _circumstances(libraries)}
    with suppress(OSError, BadInput), replacing(cache_folder() / "opengl.json") as temporary:
        temporary.write_text(json.dumps(record))
