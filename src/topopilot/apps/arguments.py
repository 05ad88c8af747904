"""Reads the values on a command line, for `topopilot` and exported scripts alike."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from topopilot.errors import BadInput
from topopilot.folders import expanded

if TYPE_CHECKING:
    from topopilot.formats.options import ExportOptions


def parse_input(text: str) -> str:
    """An empty path would mean this folder."""
    if not text.strip():
        raise BadInput("A path on the command line is empty. Is a shell variable unset?")
    return text


def parse_path(text: str | Path) -> Path:
    """A shell leaves the ~ of --option=~/file as it is."""
    return expanded(parse_input(str(text)))


def parse_exports(exports: Sequence[str]) -> tuple[tuple[str, Path], ...]:
    """Read each --export ID=FILE."""
    pairs = [export.partition("=") for export in exports]
    if bad := [name + mark + path for name, mark, path in pairs if not (name and path)]:
        raise BadInput(f"--export takes ID=FILE, as in peaks=peaks.csv, not {bad[0]!r}.")
    return tuple((name, parse_path(path)) for name, _, path in pairs)


def parse_options(exports: Sequence[object], renames: Sequence[str], grid_coordinates: bool) -> "ExportOptions":
    """Read the options that apply to every export."""
    from topopilot.formats.options import ExportOptions

    pairs = [rename.partition("=") for rename in renames]
    if bad := [old + mark + new for old, mark, new in pairs if not (old and new)]:
        raise BadInput(f"--rename takes OLD=NEW, as in Scalar=height, not {bad[0]!r}.")
    if (renames or grid_coordinates) and not exports:
        raise BadInput("--rename and --grid-coordinates need an --export.")
    names = {old: new for old, _, new in pairs}
    return ExportOptions(names=names, coordinates="grid" if grid_coordinates else "world")


def parse_time(time: str | None, has_use: bool) -> str | None:
    """Check that --time has a picture to apply to."""
    if time is not None and not has_use:
        raise BadInput(
            "--time picks the step of a picture. Exports and videos hold every step: use PickTimes for them."
        )
    return time


def parse_size(size: str | None, draws: bool) -> tuple[int, int] | None:
    """Read --size as a width and a height in pixels."""
    if size is None:
        return None
    if not draws:
        raise BadInput("--size needs a --screenshot or a --video.")
    if not (match := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", size)):
        raise BadInput(f"--size takes pixels as WIDTHxHEIGHT, such as 2400x1600, not {size!r}.")
    return int(match[1]), int(match[2])
