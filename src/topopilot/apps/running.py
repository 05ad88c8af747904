"""Runs a workflow from a command line, for `topopilot run` and exported scripts alike."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from topopilot.apps.failures import printable
from topopilot.errors import BadInput
from topopilot.workflow.executor import Progress
from topopilot.workflow.outputs import Job, perform


def parse_exports(exports: Sequence[str]) -> tuple[tuple[str, Path], ...]:
    pairs = [export.partition("=") for export in exports]
    if bad := [name + mark + path for name, mark, path in pairs if not (name and path)]:
        raise BadInput(f"--export takes ID=FILE, as in peaks=peaks.csv, not {bad[0]!r}.")
    return tuple((name, Path(path).expanduser()) for name, _, path in pairs)


def parse_size(size: str | None) -> tuple[int, int] | None:
    if size is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", size)):
        raise BadInput(f"--size takes pixels as WIDTHxHEIGHT, such as 2400x1600, not {size!r}.")
    return int(match[1]), int(match[2])


@contextmanager
def spinner(console: Console) -> Iterator[Progress]:
    """Shows what is being computed, on a terminal only."""
    with console.status("Working") as status:
        yield lambda message: status.update(Text(f"{printable(message)}…"))


def run(job: Job) -> None:
    """With no files to write, it prints what each node finds."""
    with spinner(Console(stderr=True)) as progress:
        outcome = perform(job if job.files() else replace(job, report=True), progress)
    for name, findings in outcome.findings.items():
        print(printable(f"{name}: {'; '.join(findings)}"))
    for file in outcome.files:
        print(printable(f"Wrote {file}"))
