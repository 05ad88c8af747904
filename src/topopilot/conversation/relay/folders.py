"""Where a host may read and write, and which files it has written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from topopilot.conversation.gate import is_within
from topopilot.errors import BadInput
from topopilot.formats.opening import stamps
from topopilot.formats.source import SAMPLE_PREFIX, absolute


@dataclass
class Folders:
    """Relative paths count from the first of the folders to `read`, for writes as for reads.

    A file with no name goes to `out`. One with a name may go anywhere under `writable`.
    """

    read: Sequence[Path]
    out: Path
    writable: Path
    _written: set[object] = field(default_factory=set)

    @property
    def base(self) -> Path:
        return self.read[0]

    def readable_path(self, path: str) -> str:
        """Return the path made absolute, or raise `BadInput` if it is outside the folders."""
        path = absolute(path, self.base)
        if not path.startswith(SAMPLE_PREFIX) and not any(is_within(path, one) for one in (*self.read, self.out)):
            raise BadInput(
                f"{path} is outside the folders that this server reads: {', '.join(map(str, self.read))}. "
                "The user can add one with --folder."
            )
        return path

    def writable_path(self, path: str) -> str:
        """Return the path made absolute, or raise `BadInput` if the server may not write there."""
        path = absolute(path, self.base)
        folder = next((one for one in (self.writable, self.out) if is_within(path, one)), None)
        if folder is None or not Path(path).is_absolute():
            raise BadInput(
                f"{path} is outside the folder that this server writes to. Give a path under {self.writable}; "
                f"a relative one counts from {self.base}. The user can choose another folder with --out."
            )
        # Hidden files and folders hold other programs' settings.
        if any(part.startswith(".") for part in Path(path).resolve().relative_to(folder.resolve()).parts):
            raise BadInput(f"{path} is hidden, or in a hidden folder. Choose a name that doesn't start with a dot.")
        return path

    def note_written(self, files: Iterable[Path]) -> None:
        self._written.update(stamps([file.resolve() for file in files]))

    def foreign(self, files: Iterable[Path]) -> list[Path]:
        """Return those of the files that exist, unless this server wrote them and nobody has changed them since."""
        return [file for file in files if file.exists() and stamps([file.resolve()])[0] not in self._written]
