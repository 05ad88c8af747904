"""The files that hold an image's values, as the headers of NRRD and MetaImage name them."""

import re
from collections.abc import Sequence
from pathlib import Path

from topopilot.formats.reader import Malformed

_NUMBERED = re.compile(r"(.*%\d*d.*?)\s+(-?\d+)\s+(-?\d+)(?:\s+(-?\d+))?(?:\s+\d+)?")
_MOST_FILES = 10**5


def data_files(folder: Path, entry: str, following: Sequence[str]) -> list[Path]:
    """One name, LIST for the names on the `following` lines, or a pattern such as "slice%03d.raw 1 40 1"."""
    if entry.split()[:1] == ["LIST"]:
        return [folder / name.strip() for name in following if name.strip()]
    if not (found := _NUMBERED.fullmatch(entry.strip())):
        return [folder / entry.strip()]
    step = int(found[4] or 1) or 1
    numbers = range(int(found[2]), int(found[3]) + (1 if step > 0 else -1), step)
    if len(numbers) > _MOST_FILES:
        raise Malformed(f"its header names {len(numbers):,} files, and the limit is {_MOST_FILES:,}")
    return [folder / (found[1] % number) for number in numbers]


def share_of_each(files: Sequence[Path], count: int) -> int:
    """How many of the values each file holds. Raises `Malformed` unless all are there and can hold alike."""
    if missing := next((file for file in files if not file.is_file()), None):
        raise Malformed(f"its data should be in {missing}, and there is no such file")
    if not files or count % len(files):
        raise Malformed(f"its {count:,} values can't be shared among the {len(files)} files that it names")
    return count // len(files)
