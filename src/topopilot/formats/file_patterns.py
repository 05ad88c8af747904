"""Which files a path, a folder or a glob means."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from rapidfuzz import fuzz, process

from topopilot.errors import BadInput, BadParameter
from topopilot.formats.numbering import in_order, is_numbered, pattern_for, split_into_series, split_name
from topopilot.formats.opening import array_outlines, companions_of, formats_read, open_file
from topopilot.formats.reader import Answers
from topopilot.formats.registry import reader_type
from topopilot.formats.series import is_one_series

LESSER_SUFFIXES = (
    *((".txt", ".xyz"), (".csv", ".tsv"), (".png",), (".stl", ".obj", ".ply", ".msh", ".g"), (".mat",)),
    *((".raw", ".bin", ".dat", ".img"), (".pvd",)),
)
_FILES_SEARCHED = 200
# Files that list others, which are then no steps of a series.
_INDEX_SUFFIXES = (".pvti", ".pvtr", ".pvts", ".pvtu", ".pvtp", ".vtm", ".vtmb", ".xdmf", ".xmf")


@dataclass(frozen=True)
class Pattern:
    """A folder, and the glob in it that picks the steps of a series."""

    folder: Path
    glob: str

    def would_match(self, file: Path) -> bool:
        """Whether this file would be one of the steps. Neither it nor its folder need exist yet."""
        *parents, name = Path(self.glob).parts
        if not _is_candidate(file) or not fnmatch(file.name, name):
            return False
        return os.path.realpath(file.parent) in map(os.path.realpath, _folders(self.folder, parents, file))


Found = tuple[list[Path], Pattern | None]
"""The files in order, and the pattern if they are a series."""


def find_files(path: str, place: Path) -> Found:
    """The files that a path means, in order, and their pattern if they are a series.

    `path` is what the user typed, for messages, and `place` is where that points. Raises `BadParameter`, with any near
    misses as choices, if there are none or the folder holds several series.
    """
    if place.is_dir() and not _is_store(place):
        return _in_folder(path, place)
    if place.exists():
        return [place], None
    folder = next(parent for parent in place.parents if parent.is_dir())
    pattern = _any_case_suffix(place.relative_to(folder))
    if glob.has_magic(str(place.relative_to(folder))):
        # pathlib's glob would also enter hidden folders.
        matches = [folder / name for name in glob.glob(pattern, root_dir=folder)]  # noqa: PTH207
        if files := _foremost(_without_pieces(candidates(matches))):
            if len({file.suffix.lower() for file in files}) > 1 and len(set(map(reader_type, files))) > 1:
                raise BadParameter("path", f"{path} matches files of more than one format. Add their suffix to it.")
            return in_order(files), Pattern(folder, pattern)
        raise BadParameter("path", f"No file that can be read matches {path}. {formats_read()}", _near_misses(place))
    choices = _near_misses(place)
    hint = f" Did you mean {' or '.join(choices)}?" if choices else ""
    raise BadParameter("path", f"There is no file or folder {path}.{hint}", choices)


def _in_folder(path: str, folder: Path) -> Found:
    everything = _without_pieces(candidates(folder.iterdir()))
    files = _foremost(everything)
    own = [file for file in files if not file.name.lower().endswith(LESSER_SUFFIXES[0])]
    if not own[1:] and all(map(_gathers, own)) and len(below := _gathered_below(folder)) > len(own):
        return below, Pattern(folder, "**/*") if below[1:] else None
    if not files:
        raise BadParameter("path", f"The folder {path} holds no file that can be read. {formats_read()}")
    if (kind := reader_type(files[0])) and kind.gathers and all(reader_type(file) is kind for file in files):
        return in_order(files), Pattern(folder, "*") if files[1:] else None
    indices = [file for file in everything if file.suffix.lower() == ".pvd"]
    if len(indices) == 1 and set(files) <= {*indices, *_listed_in(indices[0])}:
        return indices, None
    groups = split_into_series(files if any(map(is_numbered, files)) else _with_series(files, everything))
    in_folder = Pattern(folder, _any_case_suffix(Path("*" + split_name(files[0])[1])))
    if len(groups) > 1:
        if _follow_in_time(files):
            return in_order(files), in_folder
        choices = tuple(pattern_for(group, everything) for group in groups)
        listed = ", ".join(Path(choice).name for choice in choices[:12]) + (", …" if len(choices) > 12 else "")
        raise BadParameter("path", f"The folder {path} holds more than one series or file. Name one: {listed}", choices)
    if not is_numbered(files[0]):
        return files, None
    return in_order(files), in_folder


def _gathers(file: Path) -> bool:
    kind = None if file.name.startswith(".") else reader_type(file)
    return kind is not None and kind.gathers


def _gathered_below(folder: Path) -> list[Path]:
    """A scanner keeps each series in a folder of its own, at any depth. Any other tree is soon given up."""
    walked = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    first = list(filter(_gathers, islice(walked, _FILES_SEARCHED)))
    return sorted([*first, *filter(_gathers, walked)]) if first else []


def _follow_in_time(files: list[Path]) -> bool:
    """Whether they hold the same arrays on one grid at different times, and so are a series whatever their names."""
    if len(files) < 2 or len({split_name(file)[1].lower() for file in files}) > 1:
        return False
    try:
        first, outlines = array_outlines(files[0], Answers()), []
        if not (timed := [name for name, one in first.items() if one.times]):
            return False
        for file in files:
            if (held := array_outlines(file, Answers())).keys() != first.keys():
                return False
            outlines.append(held[timed[0]])
    except BadInput:
        return False
    return is_one_series(files, outlines)


def _listed_in(index: Path) -> Sequence[Path]:
    opened = open_file(index, Answers())
    return opened.reader.companions(opened.header.arrays[0].name)


def _with_series(files: list[Path], everything: list[Path]) -> list[Path]:
    """A series of pictures or tables may be what is meant, where the other files make none."""
    return list({*files, *(file for run in split_into_series(everything) if len(run) > 1 for file in run)})


def _is_candidate(file: Path) -> bool:
    return not file.name.startswith(".") and reader_type(file) is not None


def candidates(paths: Iterable[Path]) -> list[Path]:
    """Those of the paths that some reader takes. A broken link stays, so that it is reported as a step."""
    return [path for path in paths if _is_candidate(path) and (not path.is_dir() or _is_store(path))]


def _is_store(folder: Path) -> bool:
    kind = reader_type(folder)
    return kind is not None and kind.recognises(folder)


def _without_pieces(files: list[Path]) -> list[Path]:
    """The pieces of a parallel or multiblock VTK file, and the arrays of an XDMF file, are not steps."""
    indices = (file for file in files if file.suffix.lower() in _INDEX_SUFFIXES)
    pieces = {piece for index in indices for piece in companions_of(index, Answers(), "")}
    return [file for file in files if file not in pieces] or files


def _foremost(files: list[Path]) -> list[Path]:
    """Without what only lies beside the data: notes, pictures, shapes, and the values or the index of another file."""
    for lesser in LESSER_SUFFIXES:
        files = [file for file in files if not file.name.lower().removesuffix(".gz").endswith(lesser)] or files
    return files


def _any_case_suffix(pattern: Path) -> str:
    if not pattern.suffix[1:].isalpha():
        return str(pattern)
    return str(pattern.with_suffix("." + "".join(f"[{c.lower()}{c.upper()}]" for c in pattern.suffix[1:])))


def _folders(root: Path, patterns: Sequence[str], file: Path) -> list[Path]:
    """The folders under `root` that match, with the one that writing `file` would create."""
    if not patterns:
        return [root]
    created = file.parent.parts[-len(patterns) :]
    planned = [root.joinpath(*created)] if all(map(fnmatch, created, patterns)) else []
    return [*root.glob(str(Path(*patterns))), *planned]


def _near_misses(place: Path) -> tuple[str, ...]:
    """Paths that exist, and differ a little in the first part that doesn't."""
    folder = next(parent for parent in place.parents if parent.is_dir())
    wrong, *rest = place.relative_to(folder).parts
    names = [entry.name for entry in folder.iterdir() if _is_candidate(entry) or os.path.isdir(entry)]  # noqa: PTH112
    alike = process.extract(wrong, names, scorer=fuzz.ratio, processor=_bare_name, score_cutoff=70, limit=None)
    paths = (folder.joinpath(name, *rest) for name, _, _ in alike)
    return tuple(str(path) for path in paths if os.path.exists(path))[:3]  # noqa: PTH110


def _bare_name(name: str) -> str:
    return Path(name).stem.casefold()
