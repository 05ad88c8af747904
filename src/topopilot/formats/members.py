"""What marks files as the members of an ensemble, and what each member is called."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from topopilot.formats.axes import Axis

_WORDS = "members?|mem|ens|ensemble|reali[sz]ations?|replicas?|replicates?|seed|subjects?|sub"
_NUMBERED_MEMBER = re.compile(rf"(?<![a-z])(?:(?:{_WORDS})[-_. ]?\d+|r\d+i\d+p\d+(?:f\d+)?)", re.IGNORECASE)
_FOLDER_OF_MEMBERS = re.compile(r"(\w+[-_ ])?(members|ensemble|reali[sz]ations|replicas|replicates)", re.IGNORECASE)
_NUMBERED_STEP = re.compile(r"(?<![a-z])(t|time|step|frame|iter)[-_. ]?\d", re.IGNORECASE)


def member_labels(axis: Axis) -> tuple[str, ...]:
    """The coordinates of a member axis as texts, or its positions unless those tell all members apart."""
    ticks = [] if axis.ticks is None else axis.ticks.tolist()
    labels = tuple(_label(tick.decode(errors="replace") if isinstance(tick, bytes) else tick) for tick in ticks)
    return labels if len(set(labels)) == axis.size else tuple(map(str, range(axis.size)))


def named_as_members(files: Sequence[Path]) -> bool:
    """Whether each path has a member number of its own, as member_03 or r3i1p1f1, or their folder says "ensemble"."""
    numbers = [tuple(_NUMBERED_MEMBER.findall(str(file))) for file in files]
    if len(set(numbers)) == len(files):
        return True
    is_one_run = _NUMBERED_MEMBER.search(files[0].name) or _NUMBERED_STEP.search(files[0].name)
    return (
        len({file.parent for file in files}) == 1
        and not is_one_run
        and bool(_FOLDER_OF_MEMBERS.fullmatch(files[0].parent.name))
    )


def file_labels(names: Sequence[str]) -> tuple[str, ...]:
    """The part of each file's name that tells it from the others: "3" for member_03.nc, and "r3i1p1f1" in CMIP."""
    words = [re.split(r"([\W_])", name) for name in names]
    first = _alike(words)
    last = _alike([own[first:][::-1] for own in words])
    labels = ["".join(own[first : len(own) - last]) for own in words]
    numbers = [re.fullmatch(r"([^\W\d]*)(\d{1,9})", label) for label in labels]
    if all(numbers) and len({number[1] for number in numbers if number}) == 1:
        labels = [str(int(number[2])) for number in numbers if number]
    return tuple(labels if all(labels) and len(set(labels)) == len(names) else names)


def _alike(words: Sequence[Sequence[str]]) -> int:
    """How many words all the names begin with."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))))


def _label(tick: object) -> str:
    return f"{tick:.10g}" if isinstance(tick, float) else str(tick)
