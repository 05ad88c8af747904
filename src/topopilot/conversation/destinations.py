"""Where a conversation's files go: its output folder, or where the user said. Nothing is overwritten unasked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from topopilot.commands.types import Output
from topopilot.conversation.transcript import PlannedFile, Run
from topopilot.errors import Impossible
from topopilot.formats.atomic import claiming
from topopilot.formats.export import suffixes
from topopilot.formats.options import ExportOptions
from topopilot.formats.suffixes import suffix_of
from topopilot.runtime.outputs import Job
from topopilot.workflow.file import from_document
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.types import DataType
from topopilot.workflow.workflow import Workflow

_SUFFIXES = {"picture": ".png", "video": ".mp4", "script": ".py", "workflow": ".json", "report": ".html"}


@dataclass(frozen=True)
class FileRequest:
    """With no `path`, the file gets a new name in the output folder. `result` is what to write, for data."""

    what: Output
    path: str = ""
    suffix: str = ""
    result: Sketch | None = None
    options: ExportOptions = field(default_factory=ExportOptions)


def unused_path(folder: Path, stem: str, suffix: str, taken: Sequence[Path] = ()) -> Path:
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    return next(
        p for p in paths if not p.exists() and p not in taken and not any(folder.glob(f"{p.stem}_[0-9]*{suffix}"))
    )


@contextmanager
def claimed_path(folder: Path, stem: str, suffix: str, taken: Sequence[Path] = ()) -> Iterator[Path]:
    """An unused path, which no other process is given while this one computes what goes there."""
    path = unused_path(folder, stem, suffix, taken)
    with claiming(path) as is_ours:
        if is_ours and unused_path(folder, stem, suffix, taken) == path:  # Its last holder may just have written it.
            yield path
            return
    with claimed_path(folder, stem, suffix, [*taken, path]) as later:
        yield later


@contextmanager
def claimed(saves: Sequence[PlannedFile]) -> Iterator[list[PlannedFile]]:
    """The same saves, with each name that was made up for one free now, and held."""
    named = [Path(save.path) for save in saves if not save.numbered]
    with ExitStack() as stack:

        def held(save: PlannedFile) -> PlannedFile:
            place = Path(save.path)
            path = stack.enter_context(claimed_path(place.parent, save.node or save.what, suffix_of(place), named))
            return save.model_copy(update={"path": str(path)})

        yield [held(save) if save.numbered else save for save in saves]


def overwritten(run: Run) -> tuple[str, ...]:
    """The files that it would replace, as things stand."""
    return _existing(from_document(run.workflow), [save for save in run.saves if not save.numbered])


def overwriting(files: Sequence[str]) -> str:
    return f"This would overwrite {files[0]}" + (f" and {len(files) - 1} more" if len(files) > 1 else "")


def job_for(workflow: Workflow, saves: Sequence[PlannedFile]) -> Job:
    paths = {save.what: Path(save.path) for save in saves}
    exports = tuple((save.node, Path(save.path)) for save in saves if save.what == "data")
    others = paths.get("picture"), paths.get("video"), paths.get("script"), paths.get("workflow")
    options = {Path(save.path): save.options for save in saves}
    return Job(workflow, exports, *others, options=options, page=paths.get("report"))


class Destinations:
    """`replaced` are the files that the saves would overwrite."""

    def __init__(self, workflow: Workflow, out: Path, is_named: Callable[[str], bool]) -> None:
        self._workflow, self._out, self._is_named = workflow, out, is_named
        self.doubts: list[str] = []
        self.replaced: tuple[str, ...] = ()

    def place(self, requests: Sequence[FileRequest], names: Mapping[Sketch, str]) -> tuple[PlannedFile, ...]:
        saves: list[PlannedFile] = []
        for request in _one_of_each(requests):
            node = names[request.result] if request.result else ""
            suffix = request.suffix or _SUFFIXES.get(request.what) or _usual_suffix(self._workflow.node(node).type)
            path = Path(request.path) if request.path else self._out
            if request.path and not self._is_named(request.path):
                self.doubts.append(f"You didn't name {path} as a place to write")
            if numbered := not request.path or path.is_dir() or not path.suffix:
                path = unused_path(path, node or request.what, suffix, [Path(save.path) for save in saves])
            saves.append(
                PlannedFile(what=request.what, path=str(path), node=node, options=request.options, numbered=numbered)
            )
        self.replaced = _existing(self._workflow, saves)
        if self.replaced:
            self.doubts.append(overwriting(self.replaced))
        return tuple(saves)


def _existing(workflow: Workflow, saves: Sequence[PlannedFile]) -> tuple[str, ...]:
    return tuple(str(file) for file in job_for(workflow, saves).files() if file.exists())


def _one_of_each(requests: Sequence[FileRequest]) -> list[FileRequest]:
    """A run writes any number of results, but one picture, one script and so on."""
    chosen: dict[object, FileRequest] = {}
    for number, request in enumerate(requests):
        sort = number if request.what == "data" else request.what
        first = chosen.setdefault(sort, request)
        if first.path and request.path and first.path != request.path:
            raise Impossible(
                f"I write one {request.what} at a time. Ask for {first.path}, and then for {request.path}."
            )
        chosen[sort] = first if first.path else request
    return list(chosen.values())


def _usual_suffix(result: DataType) -> str:
    return next(iter(suffixes(result.data, result.grid)), "")
