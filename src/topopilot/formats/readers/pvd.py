"""ParaView's list of the files of a time series."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from topopilot.data.times import Times
from topopilot.errors import BadParameter
from topopilot.formats.axes import parse_picks
from topopilot.formats.cleaning import read_cleaned
from topopilot.formats.opening import companions_of
from topopilot.formats.reader import Header, Loaded, Malformed, Reader
from topopilot.formats.readers.vtk_xml import XmlFile
from topopilot.formats.source import FILES_TRIED, NO_ANSWERS, Source, SourceOptions


class PvdReader(Reader):
    """Reads a ParaView collection as one series, through the readers of the files that it lists."""

    suffixes = (".pvd",)
    asks = ("axes",)

    @cached_property
    def _parts(self) -> list[dict[float, Path]]:
        """For each part of the data, its files by time."""
        parts: dict[tuple[str, str], dict[float, Path]] = {}
        entries = [entry for listing in XmlFile(self.path).root.all("Collection") for entry in listing.all("DataSet")]
        for entry in entries:
            said = entry.attributes
            file = self.folder / said.get("file", "").replace("\\", "/")
            if file.name.lower().endswith((".pvd", ".pvd.gz")) or not said.get("file"):
                raise Malformed("one of its entries names no data file")
            by_time = parts.setdefault((said.get("group", ""), said.get("part", "0")), {})
            if by_time.setdefault(entry.numbers("timestep", 1, float, "0")[0], file) != file:
                raise Malformed(f"it lists two files for the time {said.get('timestep', 0)}")
        if not parts:
            raise Malformed("it lists no files")
        return [dict(sorted(by_time.items())) for by_time in parts.values()]

    @property
    def _files(self) -> list[Path]:
        return list(self._by_time.values())

    @property
    def _by_time(self) -> dict[float, Path]:
        choice = parse_picks(self.answers.axes).get("part") if self.answers.axes else 0
        if not isinstance(choice, int) or choice >= len(self._parts):
            raise self._which_part()
        return self._parts[choice]

    @cached_property
    def _steps(self) -> Source:
        return Source(str(self.path), self._files, choices=SourceOptions("stored", ()))

    def _which_part(self) -> BadParameter:
        listed = ", ".join(next(iter(files.values())).name for files in self._parts[:8])
        choices = tuple(f"part={place}" for place in range(len(self._parts)))
        return BadParameter("axes", f"Which part of {self.path.name}? They begin with {listed}.", choices)

    def companions(self, array: str | None = None) -> Sequence[Path]:
        return _with_pieces(self._files if array else self._files[:FILES_TRIED], array)

    def step_companions(self, array: str, step: int) -> Sequence[Path]:
        return _with_pieces([self._files[step]], array)

    def header(self) -> Header:
        header, count = self._steps.header, len(self._files)
        doubt = self._which_part() if len(self._parts) > 1 and not self.answers.axes else None
        times, own = Times.of(list(self._by_time)), header.arrays[0].times
        # The list has no room for a unit or a calendar, but its files may have.
        if times and own and times.part([0]).same_as(Times(own.values)):
            times = replace(own, values=times.values)
        return replace(header, arrays=tuple(replace(a, steps=count, times=times, doubt=doubt) for a in header.arrays))

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        return read_cleaned(self._steps, step, names)


def _with_pieces(files: list[Path], array: str | None) -> list[Path]:
    return [*files, *(piece for file in files for piece in companions_of(file, NO_ANSWERS, array))]
