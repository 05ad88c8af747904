"""An installation without the packages that bundle GPL code."""

import subprocess
import sys

PROGRAM = """
import sys
sys.modules.update(av=None, gudhi=None)
import topopilot as tp

field = tp.LoadScalarField("hills.vti")
diagram = tp.ComputePersistenceDiagram(field)
diagram.export("diagram.csv")
pictures = [tp.EmbedScalarField(tp.LoadScalarField("days"))]
tp.CompareDiagrams(diagram, diagram).compute()
try:
    tp.video(pictures, "days.mp4")
except tp.TopoPilotError as error:
    print(str(error).partition("Run: ")[2])
"""


def test_the_rest_works_and_what_needs_them_says_what_to_install(study):
    ended = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert ended.stdout.splitlines() == ["pip install av"], ended.stderr
    assert (study / "diagram.csv").exists() and not (study / "days.mp4").exists()
