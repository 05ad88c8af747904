import json
import os
import subprocess
import sys

import pytest

from topopilot.folders import cache_folder
from topopilot.render.view3d import opengl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="libraries are hidden and traced in Linux's ways")

find_window = opengl.working_window.__wrapped__

DRAW_WITHOUT_OPENGL = """
import numpy as np
from topopilot.data.figure import Panel, Scene
from topopilot.data.grid import Grid
from topopilot.data.scene import *
from topopilot.errors import CannotDraw
from topopilot.render.picture import draw

def picture(grid, primitive):
    return draw(Scene((Panel((Layer(grid, (primitive,)),)),)), (200, 200))

grid = Grid.regular((2, 2))
picture(None, DiagonalChart((), "Birth", "Death", 0, 1))
picture(grid, Heatmap(grid, np.arange(4.0), ColorScale("gray", 0, 3, "f")))
picture(grid, ball := Balls(np.zeros((1, 3)), 0.1, np.ones((1, 3))))
try:
    picture(Grid.regular((2, 2, 2)), ball)
except CannotDraw as error:
    print(error)
"""


def test_missing_libraries_give_a_message_though_a_success_is_remembered(tmp_path):
    find_window()
    assert (cache_folder() / "opengl.json").exists()
    for name in ("libEGL.so", "libEGL.so.1", "libOSMesa.so", "libOSMesa.so.6", "libOSMesa.so.8"):
        (tmp_path / name).write_text("not a library")
    hidden = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "DISPLAY": ""}
    child = subprocess.run([sys.executable, "-c", DRAW_WITHOUT_OPENGL], env=hidden, capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")
    assert "libegl1" in child.stdout and "libosmesa6" in child.stdout


@pytest.fixture
def trials(tmp_path, monkeypatch):
    """Every trial succeeds, having loaded one library."""
    library, tried = tmp_path / "libdriver.so", []
    library.touch()
    monkeypatch.delenv("VTK_DEFAULT_OPENGL_WINDOW", raising=False)
    monkeypatch.setattr(opengl, "_try", lambda window: tried.append(window) or [str(library)])
    return tried


def test_a_success_counts_until_a_library_changes(trials, tmp_path):
    assert find_window() == find_window() == "vtkEGLRenderWindow"
    assert len(trials) == 1
    (tmp_path / "libdriver.so").unlink()
    find_window()
    assert len(trials) == 2


@pytest.mark.parametrize("damage", ["", "[]", json.dumps({"window": "vtkEGLRenderWindow"})])
def test_a_damaged_record_is_ignored(trials, damage):
    (cache_folder() / "opengl.json").write_text(damage)
    assert [find_window()] == trials


def test_an_unusable_cache_folder_is_no_error(trials, tmp_path, monkeypatch):
    monkeypatch.setenv("TOPOPILOT_CACHE", str(tmp_path / "libdriver.so" / "cache"))
    assert [find_window()] == trials


def test_the_users_choice_of_window_is_tried_first(trials, monkeypatch):
    monkeypatch.setenv("VTK_DEFAULT_OPENGL_WINDOW", "vtkOSOpenGLRenderWindow")
    assert find_window() == "vtkOSOpenGLRenderWindow"
