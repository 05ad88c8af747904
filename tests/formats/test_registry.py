import json
import os
import subprocess
import sys

import numpy as np
from formats.vti_files import image, write

from topopilot.formats import opening
from topopilot.formats.source import open_source
from topopilot.formats.summary import contents, facts

PLUGIN = """
import numpy as np
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader

class DigitsReader(BlockReader):
    suffixes = (".digits",)

    def blocks(self):
        rows = np.array([list(map(int, line)) for line in self.path.read_text().split()])
        yield Block("digit", (Axis("y", len(rows), "y"), Axis("x", len(rows[0]), "x")), rows.dtype, rows.__getitem__)
"""


def test_another_package_adds_a_reader_and_a_broken_one_is_skipped(tmp_path):
    (tmp_path / "digits.py").write_text(PLUGIN)
    (info := tmp_path / "digits-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: digits\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[topopilot.readers]\ngood = digits:DigitsReader\nbad = absent:Reader\n")
    (tmp_path / "f.digits").write_text("123\n456\n")
    command = [sys.executable, "-c", "from topopilot.apps.cli import main; main()", "inspect", "f.digits", "--json"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": "."}, capture_output=True, text=True)
    assert json.loads(done.stdout)["shape"] == [3, 2, 1]
    assert "Skipped the readers of absent:Reader" in done.stderr


def test_a_header_is_remembered_until_its_file_changes(tmp_path, monkeypatch):
    path = str(write(tmp_path / "f.vti"))
    monkeypatch.setattr(opening, "SETTLED_AFTER_NS", 10**12)
    assert open_source(path).header is not open_source(path).header
    monkeypatch.setattr(opening, "SETTLED_AFTER_NS", -(10**9))
    assert open_source(path).header is open_source(path).header
    write(tmp_path / "f.vti", image(points={"other": np.zeros(12)}))
    assert open_source(path).header.arrays[0].name == "other"


def test_pictures_and_tables_beside_a_series_are_not_steps(tmp_path):
    write(tmp_path / "f1.vti"), write(tmp_path / "f2.vti")
    for name in ("peaks.csv", "f1.png", "f2.png"):
        (tmp_path / name).touch()
    assert open_source(str(tmp_path)).steps == open_source(f"{tmp_path}/f*").steps == 2


def test_inspecting_shows_questions_rather_than_guesses(tmp_path):
    (tmp_path / "f.raw").write_bytes(bytes(27))
    source = open_source(str(tmp_path / "f.raw"))
    assert "shape" not in facts(source) and facts(source)["questions"][0]["choices"] == ["3x3x3"]
    assert "27 bytes" in contents(source) and "grid" not in contents(source)
