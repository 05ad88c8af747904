"""The tools `query` and `suggest_thresholds`, which answer questions about a result."""

from contextlib import nullcontext

from topopilot.apps.mcp.calls import ToolCall, ToolReply
from topopilot.apps.mcp.tools import QueryArguments, ThresholdArguments
from topopilot.conversation.destinations import claimed_path
from topopilot.conversation.proposals import Proposal, parsed
from topopilot.conversation.relay.gate import RelayedWorkflow, RelayGate, passed
from topopilot.runtime.answers import QueryJob, answer
from topopilot.workflow.file import from_document
from topopilot.workflow.query import Query


def query(call: ToolCall, arguments: QueryArguments) -> ToolReply:
    """Answer a question about one node. A count over time comes with its chart."""
    result, folders = call.state.results[arguments.result], call.state.folders
    question = Query(**arguments.model_dump(exclude={"result", "node"}))
    proposal = Proposal(query=question, about=(arguments.node,))
    asked = passed(RelayedWorkflow(RelayGate(folders, result.document), proposal).verdict(exact=True)).asked
    assert asked
    node = from_document(asked.workflow).node(asked.nodes[0])
    with claimed_path(folders.out, "counts", ".png") if question.ask == "count_over_time" else nullcontext() as chart:
        text = call.compute(answer, QueryJob(node, asked.query, chart), charts := (chart,) if chart else ())
    folders.note_written(charts)
    return ToolReply([result.news(), text, *(f"The chart is {file}." for file in charts)], charts)


def suggest_thresholds(call: ToolCall, arguments: ThresholdArguments) -> ToolReply:
    """Suggest thresholds from a field's persistence curve."""
    given = arguments.model_dump(exclude={"kind", "keep"})
    question = {"ask": "thresholds", "kinds": [arguments.kind] if arguments.kind else [], "n": arguments.keep}
    return query(call, parsed(QueryArguments, given | question))
