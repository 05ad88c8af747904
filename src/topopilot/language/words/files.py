"""The files that a message names. Within a turn each is looked at once, however often the message is read."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from topopilot.errors import BadInput
from topopilot.formats.source import Source, open_source
from topopilot.language.words.paths import find_paths


@cache
def try_open(path: str) -> Source | None:
    try:
        return open_source(path)
    except (BadInput, OSError):
        return None


def holds(path: str, *arrays: str) -> bool:
    source = try_open(path)
    return source is not None and all(source.header.find(array) for array in arrays)


def data_called(stem: str, folder: Path) -> str | None:
    """The one file or series in a folder with this name, in lower case and with no extension."""
    found = [path for path in _by_stem(folder).get(stem, ()) if try_open(path)]
    return found[0] if len(found) == 1 else None


@cache
def _by_stem(folder: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    with suppress(OSError):
        for entry in folder.iterdir():
            found.setdefault(entry.stem.lower(), []).append(str(entry))
    return found


def forget_files() -> None:
    _by_stem.cache_clear()
    try_open.cache_clear()
    find_paths.cache_clear()
