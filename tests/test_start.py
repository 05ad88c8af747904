"""What a start imports, which is most of the wait for a first picture."""

import subprocess
import sys

import numpy as np

HEAVY = {
    "distributed",
    "gudhi",
    "matplotlib",
    "numba",
    "ot",
    "pandas",
    "pint",
    "pyproj",
    "scipy",
    "vtkmodules",
    "xarray",
}


def heavy_imports(code):
    listed = subprocess.check_output([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True)
    return HEAVY & set(listed.splitlines()[-1].split())


def test_planning_imports_no_heavy_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("f.npy", np.eye(9))
    code = """
from pathlib import Path
from topopilot.agents.builtin import Builtin
from topopilot.conversation.session import Conversation
talk = Conversation(Builtin(), Path("out"), plan_only=True)
assert talk.say("show f.npy with its peaks, simplified by 4%").status == "done"
"""
    assert heavy_imports(code) == set()
