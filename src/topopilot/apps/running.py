"""Runs a workflow from a command line, for `topopilot run` and exported scripts alike."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from rich.text import Text

from topopilot.apps.failures import printable
from topopilot.errors import BadInput
from topopilot.runtime.batch import Batch, Inputs, perform_all, title
from topopilot.runtime.executor import Progress
from topopilot.runtime.outputs import Job
from topopilot.runtime.pool import Pool, TaskProgress


@contextmanager
def spinner(console: Console) -> Iterator[Progress]:
    """Shows what is being computed, on a terminal only."""
    with console.status("Working") as status:
        yield lambda message: status.update(Text(f"{printable(message)}…"))


@contextmanager
def _bar(console: Console) -> Iterator[tuple[Progress, TaskProgress]]:
    """One line, on a terminal only: a bar while there are tasks to count, and otherwise what is being computed."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[count]}")
    with Bar(*columns, TimeElapsedColumn(), console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task("Working", total=None, count="")

        def tally(what: str, done: int, total: int) -> None:
            # A bar that is full stops its clock, and more work follows.
            bar.update(line, description=what, completed=done, total=total + 1e-9, count=f"{done:,} of {total:,}")

        yield (lambda message: bar.update(line, description=printable(message), count="")), tally


def run(job_for: Callable[[Inputs], Job], cases: Sequence[Inputs], scheduler: str | None, workers: int | None) -> None:
    """Run a job for each case, with a progress bar. With no files to write, print what each node finds.

    A case that fails doesn't stop the others, and is raised at the end.
    """
    if scheduler and workers is not None:
        raise BadInput("--workers is for this machine's cores, so it can't go with --scheduler.")
    if workers is not None and not 0 <= workers <= (most := 4 * (os.cpu_count() or 1)):
        raise BadInput(f"--workers takes a number from 0 to {most} on this machine, not {workers}.")

    def reporting(inputs: Inputs) -> Job:
        job = job_for(inputs)
        return job if job.files() else replace(job, report=True)

    with _bar(Console(stderr=True)) as (progress, tally), closing(Pool(scheduler, workers, tally)) as pool:
        batch = perform_all(reporting, cases, pool, progress)
    for inputs, found in batch.findings.items():
        for name, findings in found.items():
            print(printable((f"{title(inputs)}: " if len(cases) > 1 else "") + f"{name}: {'; '.join(findings)}"))
    for file in batch.files:
        print(printable(f"Wrote {file}"))
    for remark in batch.remarks:
        print(printable(remark))
    if batch.failures:
        raise BadInput(_failures(batch, len(cases)))


def _failures(batch: Batch, count: int) -> str:
    """A fault that every input shares, as one of the command's does, is told once."""
    lines = [
        line
        for message, cases in batch.failures.items()
        for line in ([message] if len(cases) == count else [f"{title(inputs)}: {message}" for inputs in cases])
    ]
    if not batch.files and not any(batch.findings.values()):
        return "\n".join(lines)
    return "\n  ".join(["The results are incomplete. This failed, and was left out:", *lines])
