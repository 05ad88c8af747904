"""The tools `export` and `save_text`, which write files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path

from topopilot.apps.mcp.calls import ToolCall, ToolReply
from topopilot.apps.mcp.tools import ExportArguments, SaveTextArguments
from topopilot.conversation.destinations import claimed, claimed_path, job_for, overwriting
from topopilot.conversation.proposals import Proposal, ProposedFile
from topopilot.conversation.relay.effects import FormField
from topopilot.conversation.relay.gate import RelayedWorkflow, RelayGate, passed
from topopilot.conversation.report import written
from topopilot.errors import BadInput, TopoPilotError, explain
from topopilot.formats.atomic import replacing
from topopilot.formats.opening import stamps
from topopilot.formats.options import ExportOptions
from topopilot.formats.source import refuse_inputs
from topopilot.formats.suffixes import suffix_of
from topopilot.formats.writers.images import IMAGE_SUFFIXES
from topopilot.reports.html_report import HtmlReport, write_html_report
from topopilot.runtime.outputs import Job, perform
from topopilot.workflow.file import from_document

_WITHOUT_PROVENANCE = (".csv", ".npy", *IMAGE_SUFFIXES)


def export(call: ToolCall, arguments: ExportArguments) -> ToolReply:
    """Write files of a result."""
    result, folders = call.state.results[arguments.result], call.state.folders
    proposals = (Proposal(files=tuple(files)) for files in _rounds(arguments.files))
    runs = [passed(RelayedWorkflow(RelayGate(folders, result.document), one).verdict(exact=True)) for one in proposals]
    with ExitStack() as claims:
        jobs = [job_for(from_document(run.workflow), claims.enter_context(claimed(run.saves))) for run in runs]
        _require_writable(call, files := [file for job in jobs for file in job.files()])
        before, remarks = stamps(files), list[str]()
        try:
            for job in jobs:
                remarks += call.compute(perform, job, files).remarks
                if job.page:
                    call.compute(write_html_report, HtmlReport(job.page, result.document, (), folders.base), files)
        except (TopoPilotError, OSError) as error:
            if not (done := [file for file, stamp in zip(files, stamps(files), strict=True) if stamp not in before]):
                raise
            folders.note_written(done)
            raise BadInput(f"{explain(error)} It stopped there. {written(done)}") from None
    folders.note_written(files)
    plain = [file.name for file in files if suffix_of(file) in _WITHOUT_PROVENANCE]
    record = f"{plain[0]} has no room for the values that made it; export the workflow to keep them." if plain else ""
    return ToolReply([result.news(), written(files), "\n".join(_contents(jobs[0])), *remarks, record])


def _contents(job: Job) -> Iterator[str]:
    """A line on each file of data, since the host may have no way to open it."""
    assert not isinstance(job.options, ExportOptions)
    for name, path in job.exports:
        steps, options = job.workflow.node(name).result_steps, str(job.options[path])
        noun = job.workflow.node(name).type.timeline.noun
        series = f" It has all {steps} {noun}s; a PickSteps node would choose among them." if steps else ""
        yield f"- {path.name}: {name}, {options or 'with all its usual arrays'}.{series}"


def _rounds(files: Sequence[ProposedFile]) -> list[list[ProposedFile]]:
    """A job writes any number of results, but one picture, one script and so on."""
    rounds: dict[int, list[ProposedFile]] = {}
    for place, file in enumerate(files):
        earlier = sum(other.what == file.what != "data" for other in files[:place])
        rounds.setdefault(earlier, []).append(file)
    return list(rounds.values())


def save_text(call: ToolCall, arguments: SaveTextArguments) -> ToolReply:
    """Write the host's own text. Only .txt will do, since other programs act on what other files say."""
    folders = call.state.folders
    named = nullcontext(Path(folders.writable_path(arguments.path))) if arguments.path else None
    with named or claimed_path(folders.out, "answers", ".txt") as path:
        if path.suffix.lower() != ".txt":
            raise BadInput(f"{path} should end in .txt.")
        _require_writable(call, [path])
        with replacing(path) as draft:
            draft.write_text(arguments.text.rstrip("\n") + "\n", encoding="utf-8")
    folders.note_written([path])
    return ToolReply([written([path])])


def _require_writable(call: ToolCall, files: Sequence[Path]) -> None:
    """No input is ever replaced, and no other file but the host's own without the user's yes."""
    folders, sources, allowed = call.state.folders, call.state.results.sources, set[Path]()
    for file in files:
        folders.writable_path(str(file))
        refuse_inputs(file, sources)
    # More may appear while the user is being asked.
    while foreign := [file for file in folders.foreign(files) if file not in allowed]:
        problem = f"{overwriting(list(map(str, foreign)))}, which this server didn't write."
        if not call.ask:
            raise BadInput(f"{problem} Choose another name, or ask the user to remove it.")
        field = FormField("overwrite", "Overwrite", ", ".join(file.name for file in foreign), "no", ("yes", "no"))
        if call.ask(problem, [field]).get(field.name) != "yes":
            raise BadInput(f"{problem} The user said no. Choose another name.")
        allowed.update(foreign)
