"""Reading the numbers in file names: which files make one series, and in what order."""

import glob
import re
from collections import defaultdict
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path

from natsort import natsorted

_DECIMAL = re.compile(r"([-+]?)(\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3}(?!\d))?)")
_INTEGER = re.compile(r"([-+]?)(\d+)")
# The .f012 that ends a forecast's name is its step.
_SUFFIX = re.compile(r"\.(?!f\d\d)[a-z]\w*(\.gz)?$", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_NAMED_DATE = re.compile(
    rf"(?<!\d)(?:(?P<day>\d\d?)[-_. ]?)?(?<![a-z])(?P<month>{_MONTH})(?![a-z])(?:[-_. ]?(?P<year>\d{{4}})(?!\d))?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_.])(\d\d?)\2((?:19|20)\d\d)(?!\d)")
_WILDCARDS = ("*", "[0-9]*", "*[0-9]", "[-0-9]*", "[-0-9]*[0-9]", "?", "??", "???", "????")


def split_name(file: Path) -> tuple[str, str]:
    """The stem and the suffix, which is two parts in a.nii.gz and none in CHGCAR.10."""
    suffix = _SUFFIX.search(file.name)
    return (file.name[: suffix.start()], suffix[0]) if suffix else (file.name, "")


def _stem(file: Path) -> str:
    return split_name(file)[0]


def is_numbered(file: Path) -> bool:
    """Whether the file's name has a number in it, as that of a step does."""
    return _INTEGER.search(_stem(file)) is not None


def in_order(files: list[Path]) -> list[Path]:
    """Sort files by the numbers in their paths, which may be signed or decimal, or by the dates that they spell."""
    if dated := _with_iso_dates([str(file.parent / _stem(file)) for file in files]):
        return [file for _, file in natsorted(zip(dated, files, strict=True), key=lambda pair: pair[0])]
    files = natsorted(files, key=str)
    numbers = _numbers([str(file.parent / _stem(file)) for file in files])
    return [file for _, file in sorted(zip(numbers, files, strict=True))] if numbers else files


def _with_iso_dates(names: list[str]) -> list[str]:
    """The names with their dates in an order that sorts, or nothing unless each has one that wouldn't."""
    if all(map(_YEAR_LAST.search, names)) and names:
        firsts, seconds = ({int(date[n]) for name in names for date in _YEAR_LAST.finditer(name)} for n in (1, 3))
        # Where both could be months, the one that changes more often is the day.
        is_day_first = max(firsts) > 12 or (max(seconds) <= 12 and len(firsts) >= len(seconds))
        return [_YEAR_LAST.sub(r"\4_\3_\1" if is_day_first else r"\4_\1_\3", name) for name in names]

    def sortable(date: re.Match[str]) -> str:
        month = [name[:3] for name in _MONTHS].index(date["month"][:3].lower()) + 1
        return f"_{date['year'] or 0}_{month}_{date['day'] or 0}_"

    months = {tuple(date["month"] for date in _NAMED_DATE.finditer(name)) for name in names}
    return [_NAMED_DATE.sub(sortable, name) for name in names] if len(months) > 1 and all(months) else []


def split_into_series(files: list[Path]) -> list[list[Path]]:
    """The files of one folder, grouped by what their names say apart from the step."""
    by_words = defaultdict(list)
    for file in in_order(files):
        by_words[_words(_stem(file), _DECIMAL), split_name(file)[1].lower()].append(file)
    return [run for alike in by_words.values() for run in _runs(alike)]


def pattern_for(series: list[Path], neighbours: list[Path]) -> str:
    """A glob for the series that leaves out the folder's other files, if a simple one does."""
    if len(series) == 1 and not is_numbered(series[0]):
        return str(series[0])
    parts = [re.split(f"({_DECIMAL.pattern})", _stem(file)) for file in series]
    words, columns = parts[0][::4], list(zip(*(part[1::4] for part in parts), strict=True))
    varying = [len(set(column)) > 1 for column in columns]
    varying[-1] |= not any(varying)
    patterns = []
    for wildcard in _WILDCARDS:
        pattern = glob.escape(words[0])
        for column, varies, word in zip(columns, varying, words[1:], strict=True):
            hyphen = "-" if all(number.startswith("-") for number in column) else ""
            pattern += (hyphen + wildcard if varies else column[0]) + glob.escape(word)
        patterns.append(pattern)
    suffix = split_name(series[0])[1]
    neighbours = [file for file in neighbours if split_name(file)[1].lower() == suffix.lower()]
    exact = (p for p in patterns if {file for file in neighbours if fnmatchcase(_stem(file), p)} == set(series))
    return str(series[0].parent / (next(exact, patterns[0]) + suffix))


def _words(name: str, number: re.Pattern[str]) -> tuple[str, ...]:
    return tuple(word.rstrip("-") for word in number.split(name)[::3])


def _numbers(names: list[str]) -> list[tuple[Decimal, ...]]:
    """The numbers in each name, or nothing unless they alone tell the names apart."""
    # Where 1.1 and 1.10 both occur, the dot parts two whole numbers.
    for number in (_DECIMAL, _INTEGER):
        if len({_words(name, number) for name in names}) == 1:
            columns = zip(*(number.finditer(name) for name in names), strict=True)
            rows = list(zip(*map(_column_values, columns), strict=True))
            if len(set(rows)) == len(names):
                return rows
    return []


def _column_values(matches: tuple[re.Match[str], ...]) -> list[Decimal]:
    """A hyphen that every name has after a letter or digit, as in run-1 and run-2, is no minus sign."""
    leads = [match.string[: match.start(2)] for match in matches]
    hyphens = [len(lead) - len(lead.rstrip("-")) for lead in leads]
    separators = min(hyphens) if leads[0].rstrip("-")[-1:].isalnum() else 0
    return [
        Decimal(("-" if count > separators else "") + match[2]) for match, count in zip(matches, hyphens, strict=True)
    ]


def _runs(files: list[Path]) -> list[list[Path]]:
    """Splits run1_t1, run1_t2, run2_t1 by the run. The parts of a date repeat too, but are one series."""
    stems = [_stem(file) for file in files]
    numbers = _numbers(stems)
    if not numbers:
        by_width = defaultdict(list)
        for file in files:
            by_width[len(_stem(file))].append(file)
        return list(by_width.values())
    columns = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    if not columns or len(set(columns[0])) == len(files) or all(_YEAR.search(stem) for stem in stems):
        return [files]
    runs = defaultdict(list)
    for run, file in zip(columns[0], files, strict=True):
        runs[run].append(file)
    return list(runs.values())
