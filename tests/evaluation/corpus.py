"""Every suite of conversations: the sample that is installed with the package, and the larger ones kept here."""

from importlib.resources import files
from pathlib import Path

from topopilot.evaluation.cases import read_suite


def all_cases():
    folders = files("topopilot.evaluation") / "suite", Path(__file__).with_name("suites")
    paths = [path for folder in folders for path in folder.glob("*.toml")]
    return read_suite(*sorted(paths, key=lambda path: path.name))
