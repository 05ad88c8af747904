"""One workflow over many inputs or a long series. What fails is listed, and the rest goes on."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from topopilot.data.base import Table
from topopilot.errors import BadInput, TopoPilotError, explain
from topopilot.folders import expanded
from topopilot.formats.atomic import remove_abandoned, replacing
from topopilot.formats.omissions import omissions
from topopilot.formats.source import MEMORY_PREFIX, refuse_inputs
from topopilot.formats.suffixes import with_tag
from topopilot.formats.writers.tables import write_csv
from topopilot.runtime.cache import Spool
from topopilot.runtime.executor import Executor, Progress, quiet
from topopilot.runtime.outputs import Job, perform
from topopilot.runtime.pool import Pool
from topopilot.runtime.prefetch import compute_ahead
from topopilot.workflow.file import check_input_count
from topopilot.workflow.time_labels import stamped

Inputs = tuple[str, ...]
"""A path for each that the workflow reads, or none for its own data."""


@dataclass
class Batch:
    """What came of a batch. `failures` has, for each error message, the inputs that it is about."""

    files: list[Path] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    findings: dict[Inputs, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    failures: dict[str, dict[Inputs, None]] = field(default_factory=dict)

    @contextmanager
    def trying(self, inputs: Inputs) -> Iterator[None]:
        """Record a failure of the `with` block against these inputs, and go on."""
        try:
            yield
        except (TopoPilotError, OSError, MemoryError) as error:
            self.failures.setdefault(explain(error), {})[inputs] = None


def title(inputs: Inputs) -> str:
    """The name of one case of a batch, for messages and for the `input` column."""
    return " + ".join(inputs)


def grouped(own: Sequence[str], given: Sequence[str]) -> list[Inputs]:
    """Split the `given` paths into cases, each with as many paths as the workflow's `own`."""
    if not given:
        return [()]
    if not own or len(given) % len(own):
        check_input_count(own, len(given))
    return list(dict.fromkeys(tuple(given[start : start + len(own)]) for start in range(0, len(given), len(own))))


def perform_all(
    job_for: Callable[[Inputs], Job], cases: Sequence[Inputs], pool: Pool, progress: Progress = quiet
) -> Batch:
    """Run the job that `job_for` makes for each case, on the pool. A case that fails doesn't stop the others.

    With several cases, each .csv holds the rows of them all, and other files are written once for each.
    """
    batch, jobs, many = Batch(), dict[Inputs, Job](), len(cases) > 1
    files: list[Path] = []
    remove_abandoned(Path(tempfile.gettempdir()))
    for inputs, tag in zip(cases, _tags(cases), strict=True):
        with batch.trying(inputs):
            progress(f"Opening {title(inputs) or 'the data'}")
            job = _tagged(job_for(inputs), tag, first=not jobs) if many else job_for(inputs)
            files += job.files()
            jobs[inputs] = job
    if many:
        _refuse_any_input(files, cases, list(jobs.values()))
    if any(source.path.startswith(MEMORY_PREFIX) for job in jobs.values() for source in job.workflow.sources):
        pool = Pool(workers=0, tally=pool.tally)  # No other process has those arrays.
    with closing(Spool()) as spool:
        results = Executor(progress, pool, spool=spool)
        compute_ahead(list(jobs.values()), results, pool)
        first = next(iter(jobs.values()), None)
        tables = _combined_exports(first, many) if first else []
        for name, path in tables:
            _combine(name, path, jobs, results, batch, many)
        for inputs, job in jobs.items():
            results.ends = job.ends()
            for part in _parts(replace(job, exports=tuple(one for one in job.exports if one not in tables))):
                with batch.trying(inputs):
                    outcome = perform(part, progress, results)
                    batch.files += outcome.files
                    batch.remarks += outcome.remarks
                    batch.findings.setdefault(inputs, {}).update(outcome.findings)
    return batch


def _is_table(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _combined_exports(job: Job, many: bool) -> list[tuple[str, Path]]:
    """The tables with rows from several inputs or steps."""
    tables = [(name, path) for name, path in job.exports if _is_table(path)]
    return [(name, path) for name, path in tables if many or job.workflow.node(name).result_steps]


def _tags(cases: Sequence[Inputs]) -> list[str]:
    """What tells the cases' files apart: the inputs' names, with their places in the list if any two are alike."""
    names = [re.sub(r"[^\w.-]+", "_", Path(inputs[0]).stem).strip("_") if inputs else "" for inputs in cases]
    alike = max(Counter(name.casefold() for name in names).values()) > 1
    return [f"{place}_{name}" for place, name in enumerate(names, 1)] if alike else names


def _tagged(job: Job, tag: str, first: bool) -> Job:
    def own(path: Path) -> Path:
        return path if _is_table(path) else with_tag(path, tag)

    return replace(
        job,
        exports=tuple((name, own(path)) for name, path in job.exports),
        picture=job.picture and own(job.picture),
        video=job.video and own(job.video),
        script=job.script if first else None,
    )


def _refuse_any_input(files: Sequence[Path], cases: Sequence[Inputs], jobs: Sequence[Job]) -> None:
    """Each job guards its own inputs. This guards those of the others, and those that couldn't be opened."""
    sources = [source for job in jobs for source in job.workflow.sources]
    named = (expanded(path) for inputs in cases for path in inputs)
    read = {os.path.realpath(file) for file in chain(named, *(source.inputs() for source in sources))}
    for file in dict.fromkeys(files):
        if os.path.realpath(file) in read:
            raise BadInput(f"{file} is an input, and inputs are never overwritten. Choose another name.")
        refuse_inputs(file, (source for source in sources if source.would_include(file.absolute())))
    if twice := [file for file, count in Counter(files).items() if count > 1 and not _is_table(file)]:
        raise BadInput(f"Two outputs would go to the same file, {twice[0]}.")


def _parts(job: Job) -> Iterator[Job]:
    """One job for each output, so that one that fails doesn't cost the others."""
    bare = replace(job, exports=(), picture=None, video=None, script=None, report=False)
    yield from (replace(bare, exports=(export,)) for export in job.exports)
    for name in ("script", "report", "picture", "video"):
        if value := getattr(job, name):
            yield replace(bare, **{name: value})


def _combine(name: str, path: Path, jobs: dict[Inputs, Job], results: Executor, batch: Batch, many: bool) -> None:
    nodes, columns = {inputs: job.workflow.node(name) for inputs, job in jobs.items()}, list[str]()
    timed = any(node.result_steps for node in nodes.values())
    # Only some inputs may have times, or a file for each step. The others leave those columns empty.
    stamps = [key for node in nodes.values() for key in node.type.timeline.columns(np.arange(0), timed)]

    remarks = dict.fromkeys(warning for job in jobs.values() for warning in job.workflow.warnings)

    def tables() -> Iterator[Table]:
        for inputs, node in nodes.items():
            results.ends = jobs[inputs].ends()
            for step in range(node.result_steps or 1):
                with batch.trying(inputs):
                    adapter = jobs[inputs].adapter(name, path)
                    result = adapter.part(results.at(node, step))
                    table = stamped(node, result.table(), step, timed)
                    rows = len(next(iter(table.values())))
                    table |= {key: np.full(rows, "", object) for key in stamps if key not in table}
                    columns[:] = columns or table
                    if set(table) != set(columns):
                        raise BadInput(f"Its columns ({', '.join(table)}) aren't those of the rest of {path}.")
                    units = node.type.units if any(key.endswith(("value", "persistence")) for key in table) else ""
                    times = node.type.timeline.times
                    remarks[omissions(result, path, adapter.written_domain, units, times, arrays=())] = None
                    table = adapter.table(table)
                    yield table | ({"input": np.full(rows, title(inputs), object)} if many else {})

    remaining = tables()
    if (first := next(remaining, None)) is not None:
        with replacing(path) as draft:
            write_csv(chain([first], remaining), draft)
        batch.files.append(path)
        batch.remarks += filter(None, remarks)
