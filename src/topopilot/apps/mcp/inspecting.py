"""The tool `inspect`: what a folder or a file holds."""

import json
from contextlib import suppress
from pathlib import Path

from natsort import natsorted
from rich import filesize

from topopilot.apps.mcp.calls import ToolCall, ToolReply
from topopilot.apps.mcp.tools import InspectArguments
from topopilot.commands.plan import arrays_parameter
from topopilot.commands.roles import Role, with_role
from topopilot.errors import BadInput
from topopilot.formats.file_patterns import candidates
from topopilot.formats.numbering import pattern_for, split_into_series
from topopilot.formats.samples import SAMPLES
from topopilot.formats.source import SAMPLE_PREFIX, Source, open_source
from topopilot.formats.summary import contents
from topopilot.formats.value_ranges import value_ranges
from topopilot.runtime.executor import Progress
from topopilot.workflow.node import Root
from topopilot.workflow.types import check_step

_MOST_LISTED = 100
_MOST_CHOICES = 8


def inspect(call: ToolCall, arguments: InspectArguments) -> ToolReply:
    """List a folder, or describe a file or a series."""
    folders = call.state.folders
    if not arguments.path:
        places = (
            f"Relative paths count from {folders.base}. You can write under {folders.writable}, and files with no "
            f"name go to {folders.out}. The samples are {', '.join(SAMPLE_PREFIX + name for name in SAMPLES)}."
        )
        return ToolReply([*(_listing(folder) for folder in folders.read if folder.is_dir()), places])
    path = folders.readable_path(arguments.path)
    if not Path(path).is_dir() or candidates([Path(path)]):
        return ToolReply(call.compute(_file_contents, (path, arguments.time_step)))
    series = []
    with suppress(BadInput):  # Most folders are no series.
        if open_source(path).is_series:
            series = call.compute(_file_contents, (path, arguments.time_step))
    return ToolReply([_listing(Path(path)), *series])


def _listing(folder: Path) -> str:
    """A series of numbered files is one entry, with the glob that loads it."""
    entries = natsorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    data = candidates(entries)
    others = [entry for entry in entries if entry not in set(data)]
    lines = [f"- {entry.name}/" for entry in others if entry.is_dir()]
    for files in split_into_series(data):
        size = filesize.decimal(sum(file.stat().st_size for file in files if file.is_file()))
        name = f"{Path(pattern_for(files, data)).name}: a series of {len(files)} files," if files[1:] else None
        lines.append(f"- {name or f'{files[0].name}:'} {size}")
    lines += [f"- {entry.name}: not a format that can be loaded" for entry in others if not entry.is_dir()]
    more = [f"- and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    return "\n".join([f"The folder {folder} holds{':' if lines else ' nothing.'}", *lines[:_MOST_LISTED], *more])


def _file_contents(order: tuple[str, int], progress: Progress) -> list[str]:
    path, step = order
    source = open_source(path)
    check_step(step, source.steps if source.is_series else None)
    progress(f"Reading {source.name}")
    when = f"The ranges are those at time_step {step}." if source.is_series else ""
    return [contents(source, value_ranges(source, step)), when, _loaders(source)]


def _loaders(source: Source) -> str:
    lines = []
    for loader in with_role(Role.LOADER):
        assert issubclass(loader, Root)
        name, choices = arrays_parameter(loader), loader.array_choices(source)
        values = [json.dumps(one.arrays[0] if name == "array" else one.arrays, ensure_ascii=False) for one in choices]
        listed = " or ".join(values[:_MOST_CHOICES]) + " or …" * (len(values) > _MOST_CHOICES)
        lines += [f"- {loader.name()} with {name} {listed}"] if values else []
    return "\n".join(["By the arrays' names and shapes, it can be loaded by:", *lines]) if lines else ""
