"""The reply to a question about results: the figure, and how it was got."""

from contextlib import nullcontext
from pathlib import Path

from topopilot.conversation.destinations import claimed_path
from topopilot.conversation.report import put, steps
from topopilot.conversation.transcript import Asked, Reply
from topopilot.reports.wording import spoken
from topopilot.runtime.answers import QueryJob, answer
from topopilot.runtime.executor import Executor, Progress, quiet
from topopilot.runtime.outputs import findings_at
from topopilot.workflow.file import from_document


def answered(order: tuple[Asked, Path], progress: Progress) -> Reply:
    """Charts go to the folder."""
    asked, out = order
    workflow, parts, charts = from_document(asked.workflow), [], []
    for name in asked.nodes:
        with claimed_path(out, "counts", ".png") if asked.query.ask == "count_over_time" else nullcontext() as chart:
            figure = answer(QueryJob(workflow.node(name), asked.query, chart), progress)
        parts.append(f"{spoken(name)}: {figure}" if len(asked.nodes) > 1 else figure)
        charts += [str(chart)] if chart else []
    findings = findings_at(workflow, asked.query.time_step or 0, {} if charts else workflow.nodes, Executor(progress))
    parts += [f"The chart is `{chart}`." for chart in charts]
    parts += ["How it was got:", steps(asked.workflow, findings), put(asked)]
    return Reply(status="reply", text="\n\n".join(parts), files=tuple(charts), asked=asked)


def figures(asked: Asked, progress: Progress = quiet) -> str:
    """The answer alone, with no chart, for a model that goes on from it."""
    workflow = from_document(asked.workflow)
    return "\n".join(f"{name}: {answer(QueryJob(workflow.node(name), asked.query), progress)}" for name in asked.nodes)


def unanswered(asked: Asked) -> Reply:
    parts = ["Checked only: nothing was computed, so there is no figure.", steps(asked.workflow), put(asked)]
    return Reply(status="reply", text="\n\n".join(parts), asked=asked)
