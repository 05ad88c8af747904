"""The workflows that a host has run, each under an id."""

from dataclasses import dataclass
from pathlib import Path

from topopilot.errors import BadInput
from topopilot.formats.source import Source
from topopilot.runtime.file_changes import data_versions
from topopilot.workflow.file import Document


@dataclass(frozen=True)
class KeptResult:
    """`versions` are those of its data files when it ran, and `report` has an entry on each node."""

    document: Document
    sources: tuple[Source, ...]
    versions: dict[str, str]
    report: tuple[str, ...]

    def news(self) -> str:
        """Return a sentence if its data has changed since, which makes its report out of date."""
        now = data_versions(self.document)
        changed = [Path(path).name for path, version in now.items() if version != self.versions.get(path)]
        told = f"{' and '.join(changed)} changed on disk after this result was made. What follows is of the new data."
        return told if changed else ""


class KeptResults:
    """A result never changes: an edit makes another."""

    def __init__(self) -> None:
        self._kept: dict[str, KeptResult] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._kept

    def __getitem__(self, name: str) -> KeptResult:
        if name not in self._kept:
            known = f"They go from r1 to r{len(self._kept)}." if self._kept else "Call run to make one."
            raise BadInput(f"There is no result {name!r:.80}. {known}")
        return self._kept[name]

    def add(self, result: KeptResult) -> str:
        """Keep the result, and return its id."""
        self._kept[name := f"r{len(self._kept) + 1}"] = result
        return name

    @property
    def sources(self) -> list[Source]:
        """All the data that any of them reads."""
        return list({source.path: source for result in self._kept.values() for source in result.sources}.values())
