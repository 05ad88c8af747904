"""An experiment's results on disk, one JSON line for each trial, so that it can resume."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from topopilot.errors import BadInput
from topopilot.evaluation.trial import Result


class Journal:
    """The first line holds the settings. A file made with other settings is refused, and left as it is."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._path = path
        head = json.dumps({"experiment": settings}, sort_keys=True).encode() + b"\n"
        content = path.read_bytes() if path.exists() else b""
        if content and not content.startswith(head):
            raise BadInput(
                f"{path} isn't the record of this experiment: its suite, models or user differ. Name another file."
            )
        whole = content[: content.rfind(b"\n") + 1]  # An interrupted run may leave half a line.
        try:
            self.results = [Result.model_validate_json(line) for line in whole.splitlines()[1:]]
        except ValidationError:
            raise BadInput(f"{path} has a line that isn't the result of a trial.") from None
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.truncate(len(whole))
            file.write(b"" if whole else head)

    def add(self, result: Result) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(result.model_dump_json() + "\n")
