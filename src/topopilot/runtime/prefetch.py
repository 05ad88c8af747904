"""Computes ahead, on a pool, the results that some jobs will ask for: one task for each input and time step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from topopilot.errors import TopoPilotError
from topopilot.runtime.cache import MemoryCache
from topopilot.runtime.executor import Executor
from topopilot.runtime.outputs import Job
from topopilot.runtime.pool import Pool
from topopilot.runtime.tasks import attempt
from topopilot.workflow.memory_budget import peak_memory
from topopilot.workflow.node import Node


class ResultRequest(NamedTuple):
    """A node's result at a step, or only its findings."""

    node: Node
    step: int
    findings: bool = False


def compute_ahead(jobs: Sequence[Job], results: Executor, pool: Pool) -> None:
    """Compute on the pool what the jobs will need and the cache lacks, and hand it to `results`.

    Only results that the cache stores are sent back. A failure reaches `results` too, which raises it when it is asked
    for that result.
    """
    units: list[list[ResultRequest]] = []
    for job in jobs:
        by_step = defaultdict(list)
        for wanted in dict.fromkeys(_lacking(job, results)):
            by_step[wanted.step].append(wanted)
        units += [by_step[step] for step in sorted(by_step)]
    if len(units) < 2 and not pool.insists:
        return
    ends = list(dict.fromkeys(wanted.node for unit in units for wanted in unit))
    outcomes = pool.outcomes([partial(_compute, unit) for unit in units], peak_memory(ends))
    pool.count("Computing", 0, len(units))
    for done, (index, outcome) in enumerate(outcomes, 1):
        for place, wanted in enumerate(units[index]):
            results.receive(
                *wanted, _located(outcome, wanted) if isinstance(outcome, TopoPilotError) else outcome[place]
            )
        pool.count("Computing", done, len(units))


def _located(loss: TopoPilotError, wanted: ResultRequest) -> TopoPilotError:
    where = wanted.node.type.timeline.text(wanted.step).removeprefix("step")
    return loss if wanted.node.type.steps is None else TopoPilotError(f"Step{where}: {loss}")


def _compute(unit: Sequence[ResultRequest]) -> list[Any]:
    """With a memory of its own, so that a worker holds no field between tasks."""
    results = Executor(ends=[wanted.node for wanted in unit], memory=MemoryCache())
    return [attempt(partial(results.findings if brief else results.at, node, step)) for node, step, brief in unit]


def _lacking(job: Job, results: Executor) -> Iterator[ResultRequest]:
    workflow, seen = job.workflow, set()

    def below(node: Node, step: int, findings: bool = False) -> Iterator[ResultRequest]:
        wanted = ResultRequest(node, node.own_step(step), findings)
        if wanted in seen:
            return
        seen.add(wanted)
        if (findings or node.stored) and results.holds(*wanted):
            return
        # Blocks are tasks of their own, and what spans time is computed here from its steps.
        if (findings or node.stored) and not any(one.type.blocks or one.spans_time for one in node.lineage()):
            yield wanted
        elif not node.reads_in_parts:
            for need in node.needs():
                for at in node.steps_needed(need, wanted.step):
                    yield from below(need, at)

    for node in (workflow.node(name) for name, _ in job.exports):
        for step in range(node.type.steps or 1):
            yield from below(node, step)
    steps = workflow.steps_behind(workflow.shown_step)
    for node in job.reported().values():
        yield from below(node, steps[node], findings=True)
    for step in range(workflow.steps or 1) if job.video else ([workflow.shown_step] if job.picture else []):
        for node in workflow.embeddings:
            yield from below(node, step)
