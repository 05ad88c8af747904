"""The tools `run` and `render`, which make results."""

from dataclasses import replace

from topopilot.apps.mcp.calls import ToolCall, ToolReply
from topopilot.apps.mcp.tools import RenderArguments, RunArguments
from topopilot.conversation.destinations import claimed, job_for
from topopilot.conversation.proposals import Proposal
from topopilot.conversation.relay.gate import RelayGate
from topopilot.conversation.relay.report import performed_with_report
from topopilot.conversation.relay.results import KeptResult
from topopilot.conversation.transcript import PlannedFile, Run
from topopilot.errors import BadInput
from topopilot.runtime.file_changes import data_versions
from topopilot.workflow.file import from_document


def run(call: ToolCall, arguments: RunArguments) -> ToolReply:
    """Compute a workflow or an edit, and draw it if it has views or changes what they show."""
    return _made(call, arguments.base, Proposal(nodes=arguments.nodes, views=arguments.views), arguments.ask_again)


def render(call: ToolCall, arguments: RenderArguments) -> ToolReply:
    """Draw a result."""
    views = arguments.views or call.state.results[arguments.result].document.views
    if not views:
        raise BadInput(f"{arguments.result} has no panes yet. Give Embed nodes in `nodes`, and their ids in `views`.")
    given = {name: value for name, value in arguments if name != "result"}
    return _made(call, arguments.result, Proposal.model_validate(given | {"views": views}))


def _made(call: ToolCall, base_id: str, proposal: Proposal, asks_again: bool = False) -> ToolReply:
    state, folders = call.state, call.state.folders
    base = state.results[base_id] if base_id else None
    gate = RelayGate(folders, base.document if base else None)
    proposed, notes = state.answers.settle(gate, proposal, call.compute, call.ask, asks_again)
    document = proposed.document()
    workflow, versions = from_document(document), data_versions(document)
    picture = PlannedFile(what="picture", path=str(folders.out / "picture.png"), numbered=True)
    with claimed([picture] if proposed.views else []) as saves:
        job = replace(job_for(workflow, saves), report=True)
        outcome, entries = call.compute(performed_with_report, (job, document, folders.base), job.files())
    folders.note_written(outcome.files)
    name = state.results.add(KeptResult(document, tuple(workflow.sources), versions, entries))
    if proposed.views and state.has_app:
        state.conversation.carry_out(f"MCP: {name}", Run(workflow=document), call.progress)
    known = {entry.partition("\n")[0] for entry in base.report} if base else set()
    changed = [entry for entry in entries if entry.partition("\n")[0] not in known]
    others = f" The rest is as in {base_id}." if len(changed) < len(entries) else ""
    drawn = [f"The picture is {file}." for file in outcome.files]
    paragraphs = [f"Result {name}.{others}", *notes, base.news() if base else "", "\n".join(changed), *drawn]
    return ToolReply([*paragraphs, *outcome.remarks], outcome.files)
