"""The files that a message names. Within a turn each is looked at once, however often the message is read."""

from functools import cache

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


def forget_files() -> None:
    try_open.cache_clear()
    find_paths.cache_clear()
