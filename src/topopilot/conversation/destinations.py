"""Where a conversation's files go: its output folder, or where the user said. Nothing is overwritten unasked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from topopilot.conversation.origins import Witness
from topopilot.conversation.transcript import Output, Save
from topopilot.formats.export import suffixes
from topopilot.formats.options import ExportOptions
from topopilot.workflow.outputs import Job
from topopilot.workflow.types import DataType
from topopilot.workflow.workflow import Workflow

_SUFFIXES = {"picture": ".png", "video": ".mp4", "script": ".py", "workflow": ".json", "report": ".html"}


@dataclass(frozen=True)
class Wish:
    """With no `path`, the file gets a new name in the output folder. `step` is the result to write, for data."""

    what: Output
    path: str = ""
    suffix: str = ""
    step: str = ""
    options: ExportOptions = field(default_factory=ExportOptions)


def unused_path(folder: Path, stem: str, suffix: str, taken: Sequence[Path] = ()) -> Path:
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    return next(
        p for p in paths if not p.exists() and p not in taken and not any(folder.glob(f"{p.stem}_[0-9]*{suffix}"))
    )


def job_for(workflow: Workflow, saves: Sequence[Save]) -> Job:
    paths = {save.what: Path(save.path) for save in saves}
    exports = tuple((save.node, Path(save.path)) for save in saves if save.what == "data")
    others = paths.get("picture"), paths.get("video"), paths.get("script"), paths.get("workflow")
    options = {Path(save.path): save.options for save in saves}
    return Job(workflow, exports, *others, options=options, page=paths.get("report"))


class Destinations:
    def __init__(self, workflow: Workflow, out: Path, witness: Witness) -> None:
        self._workflow, self._out, self._witness = workflow, out, witness
        self.doubts: list[str] = []

    def place(self, wishes: Sequence[Wish], names: Mapping[str, str]) -> tuple[Save, ...]:
        saves: list[Save] = []
        for wish in wishes:
            node = names.get(wish.step, "")
            suffix = wish.suffix or _SUFFIXES.get(wish.what) or _usual_suffix(self._workflow.node(node).type)
            path = Path(wish.path) if wish.path else self._out
            if wish.path and not self._witness.typed(wish.path):
                self.doubts.append(f"You didn't name {path} as a place to write")
            if not wish.path or path.is_dir() or not path.suffix:
                path = unused_path(path, node or wish.what, suffix, [Path(save.path) for save in saves])
            saves.append(Save(what=wish.what, path=str(path), node=node, options=wish.options))
        if existing := [file for file in job_for(self._workflow, saves).files() if file.exists()]:
            more = f" and {len(existing) - 1} more" if len(existing) > 1 else ""
            self.doubts.append(f"This would overwrite {existing[0]}{more}")
        return tuple(saves)


def _usual_suffix(result: DataType) -> str:
    return next(iter(suffixes(result.data, result.grid)), "")
