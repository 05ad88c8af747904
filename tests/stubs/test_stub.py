"""The stub of the Python API. `calls.py`, which mypy checks, shows what it accepts and refuses."""

import runpy
from pathlib import Path


def test_the_stub_is_up_to_date():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "make_stubs.py"))
    is_current = tool["STUB"].read_text(encoding="utf-8") == tool["stub_text"]()
    assert is_current, "Run: uv run python tools/make_stubs.py"
