"""Which reader takes which file. Ours and other packages' come in by the same entry points."""

from functools import cache
from pathlib import Path

from topopilot.formats.reader import Reader
from topopilot.plugins import load_entry_points


@cache
def readers() -> tuple[type[Reader], ...]:
    """Every reader class: TopoPilot's own, and then those of the installed plug-ins."""
    return tuple(load_entry_points("readers", _checked, lambda reader: reader.suffixes, "suffix"))


def _checked(reader: object) -> type[Reader]:
    if not (isinstance(reader, type) and issubclass(reader, Reader)):
        raise TypeError(f"{getattr(reader, '__name__', reader)} is not a Reader")
    if isinstance(reader.suffixes, str):
        raise TypeError(f"{reader.__name__} needs a tuple as `suffixes`")
    return reader


def readable_suffixes() -> list[str]:
    """The suffixes of all the readers, with their dots."""
    return [suffix for reader in readers() for suffix in reader.suffixes]


def reader_type(file: Path) -> type[Reader] | None:
    """The reader with the longest suffix that this file's name ends in, or else one that recognises it, or None.

    A .gz at the end counts only where a reader has a suffix with it.
    """
    name = file.name.lower()
    name = name if name.endswith(tuple(readable_suffixes())) else name.removesuffix(".gz")
    by_suffix = {suffix: reader for reader in readers() for suffix in reader.suffixes if name.endswith(suffix)}
    if by_suffix:
        return by_suffix[max(by_suffix, key=len)]
    return next((reader for reader in readers() if reader.recognises(file)), None)
