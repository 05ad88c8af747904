"""Which reader takes which file. Ours and other packages' come in by the same entry points."""

import warnings
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from topopilot.formats.reader import Reader

GROUP = "topopilot.readers"


@cache
def readers() -> tuple[type[Reader], ...]:
    """Each entry point names a reader class, or several. One that is broken is named and skipped."""
    found: list[type[Reader]] = []
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name != "topopilot", entry.name)):
        try:
            loaded = entry.load()
            offered: list[type[Reader]] = [loaded] if isinstance(loaded, type) else list(loaded)
            if strangers := [reader for reader in offered if not issubclass(reader, Reader)]:
                raise TypeError(f"{strangers[0].__name__} is not a Reader")
            if loose := [reader for reader in offered if isinstance(reader.suffixes, str)]:
                raise TypeError(f"{loose[0].__name__} needs a tuple as `suffixes`")
            if clashes := {s for reader in offered for s in reader.suffixes} & {s for r in found for s in r.suffixes}:
                raise ValueError(f"the suffix {min(clashes)} is taken")
        except (Exception, SystemExit) as error:
            if entry.name == "topopilot":
                raise
            warnings.warn(f"Skipped the readers of {entry.value}: {error}", stacklevel=1)
        else:
            found += offered
    return tuple(found)


def readable_suffixes() -> list[str]:
    return [suffix for reader in readers() for suffix in reader.suffixes]


def reader_type(file: Path) -> type[Reader] | None:
    name = file.name.lower()
    by_suffix = {suffix: reader for reader in readers() for suffix in reader.suffixes if name.endswith(suffix)}
    if by_suffix:
        return by_suffix[max(by_suffix, key=len)]
    return next((reader for reader in readers() if reader.recognises(file)), None)
