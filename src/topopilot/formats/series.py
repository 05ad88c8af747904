"""The order of a series' steps, by the times that its files hold, and what keeps files from being one series."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from topopilot.data.times import Timeline, Times
from topopilot.errors import BadParameter
from topopilot.formats.members import file_labels, named_as_members
from topopilot.formats.opening import ArrayOutline
from topopilot.kernels.arrays import Array

Join = Literal["stored", "latest", "members", "slices"]
ArrayOutlines = Sequence[ArrayOutline | None]
"""For each file in the order of their names. None is for one that wasn't opened, or is damaged."""

_MEANINGS = {
    "stored": "stored takes the steps as they are named and stored, with no times",
    "latest": "latest goes by time, and a later file's step replaces an earlier one's, as after a restart",
    "members": "members makes each file a member of an ensemble",
}
_GLOBS_NAMED = 6


@dataclass(frozen=True, eq=False)
class SeriesSteps:
    """The s time steps of a series, in order.

    `places` is (s, 2): the index of each step's file, and its position in that file. While there is a `doubt`, the
    steps are in their stored order.
    """

    places: Array
    timeline: Timeline
    doubt: BadParameter | None = None


def steps_of(
    files: Sequence[Path], outlines: ArrayOutlines, join: Join | None, members: tuple[str, ...] = ()
) -> SeriesSteps:
    """Put the steps of some files in order, by their times if they have any.

    Where times repeat or overlap, or grids differ, the result has a doubt, unless `join` says what to do. `members`
    are the labels along the member axis of the first file, if it has one.
    """
    counts = np.array([(one.steps or 1) if one else 1 for one in outlines])
    owners, starts = np.repeat(np.arange(len(files)), counts), np.cumsum(counts) - counts
    places = np.column_stack([owners, np.arange(len(owners)) - starts[owners]])
    names = short_names(files)
    named = tuple(names) if len(places) == len(files) > 1 else ()
    stored = SeriesSteps(places, Timeline(files=named))
    if join == "stored":
        return stored
    if members and len(files) == 1:
        return SeriesSteps(places, Timeline(members=members))
    if join == "members" or (join is None and (members or (named and _are_members(files, outlines)))):
        return _ensemble(stored, names, is_axis=bool(members), is_said=join is not None)
    if len(files) > 1 and all(_has_no_real_time(one) for one in outlines if one):
        outlines = [one and one._replace(times=None) for one in outlines]
    times, obstacle = _joined_times(names, outlines)
    if obstacle or (join is None and (obstacle := _clash(names, outlines))):
        globs = _separate_series(files, outlines)
        return replace(
            stored, doubt=join_question(obstacle, times is not None, globs, bool(named) and _at_one_time(outlines))
        )
    if times is None:
        return stored
    order = _by_time(times, owners)
    return SeriesSteps(places[order], Timeline(times.part(order), tuple(named[n] for n in order) if named else ()))


def _are_members(files: Sequence[Path], outlines: ArrayOutlines) -> bool:
    """The names decide, unless the files have different times."""
    return named_as_members(files) and (_at_one_time(outlines) or all(_has_no_real_time(o) for o in outlines if o))


def _at_one_time(outlines: ArrayOutlines) -> bool:
    times = [one.times for one in outlines if one]
    return all(own and times[0] and own.same_as(times[0]) for own in times)


def _ensemble(stored: SeriesSteps, names: Sequence[str], is_axis: bool, is_said: bool) -> SeriesSteps:
    """Each of the stored steps as a member, or else the question that is in the way."""
    if len(names) == 1:
        return SeriesSteps(stored.places, Timeline(members=tuple(map(str, range(len(stored.places))))))
    if stored.timeline.files:
        return SeriesSteps(stored.places, replace(stored.timeline, members=file_labels(names)))
    if is_axis and is_said:
        labels = tuple(f"{place} of {names[file]}" for file, place in stored.places)
        return SeriesSteps(stored.places, Timeline(members=labels))
    problem = (
        "Each file has members of its own. For one member through all the files, give axes, as in member=0. For one "
        "ensemble of them all, give join=members."
        if is_axis
        else "A member is one field, and these files have several time steps. Choose one with axes, as in time=0."
    )
    return replace(
        stored, doubt=BadParameter("join", problem, ("members",)) if is_axis else BadParameter("axes", problem)
    )


def join_question(
    obstacle: str, has_times: bool, globs: Sequence[str] = (), may_be_members: bool = False
) -> BadParameter:
    """The question of how to join files that something speaks against joining. `globs` would pick separate series."""
    choices = ("members",) * may_be_members + (("stored", "latest") if has_times else ("stored",))
    listed = ", ".join(globs[:_GLOBS_NAMED]) + (", …" if globs[_GLOBS_NAMED:] else "")
    apart = f" If they are separate series, name one: {listed}." if globs else ""
    meanings = "; ".join(_MEANINGS[choice] for choice in choices)
    return BadParameter("join", f"{obstacle}.{apart} Should they be joined, and how? ({meanings}.)", choices)


def is_one_series(files: Sequence[Path], outlines: ArrayOutlines) -> bool:
    """Whether every file has times, and nothing speaks against joining them."""
    return all(one and one.times for one in outlines) and not _clash(short_names(files), outlines)


def short_names(files: Sequence[Path]) -> list[str]:
    """The files' names for messages, with their folders only if they lie in several."""
    folders = {file.parent for file in files}
    common = os.path.commonpath(folders) if len(folders) > 1 else ""
    return [str(file.relative_to(common)) if common else file.name for file in files]


def _has_no_real_time(outline: ArrayOutline) -> bool:
    """A lone 0 that is no date is what many writers put when they aren't told."""
    return outline.times is None or (not outline.times.calendar and outline.times.values.tolist() == [0])


def _joined_times(names: Sequence[str], outlines: ArrayOutlines) -> tuple[Times | None, str]:
    """Those of all the steps as stored, or else why they can't be compared."""
    first = next((index for index, one in enumerate(outlines) if one and one.times), None)
    if first is None:
        return None, ""
    model, parts = _times(outlines[first]), []
    for name, one in zip(names, outlines, strict=True):
        if one is None:
            parts.append(np.full(1, np.nan))
        elif one.times is None:
            return None, f"The file {names[first]} has times, and {name} has none"
        elif (alike := one.times.counted_like(model)) is None:
            counts = [f"the {t.calendar} calendar" if t.calendar else t.units or "no unit" for t in (model, one.times)]
            return None, f"The file {names[first]} counts time in {counts[0]}, and {name} in {counts[1]}"
        else:
            parts.append(alike.values)
    return replace(model, values=np.concatenate(parts)), ""


def _times(outline: ArrayOutline | None) -> Times:
    assert outline and outline.times
    return outline.times


def _clash(names: Sequence[str], outlines: ArrayOutlines) -> str:
    """What speaks against joining the files by time, or nothing."""
    opened = [(name, one) for name, one in zip(names, outlines, strict=True) if one]
    for name, one in opened[1:]:
        if not one.grid.is_like(opened[0][1].grid):
            return f"The files {opened[0][0]} and {name} are on different grids"
    times, obstacle = _joined_times([name for name, _ in opened], [one for _, one in opened])
    if times is None:
        return obstacle
    spans, start, tolerance = [], 0, times.tolerance
    for name, one in opened:
        own = start + np.flatnonzero(np.isfinite(_times(one).values))
        start += len(_times(one))
        own = own[::-1] if (np.diff(times.values[own]) < 0).all() else own
        if len(back := np.flatnonzero(np.diff(times.values[own]) <= tolerance)):
            earlier, later = (times.text(position) for position in own[back[0] :][:2])
            return f"In {name}, " + (f"{later} comes twice" if later == earlier else f"{later} comes after {earlier}")
        spans.append((times.values[own[0]], times.values[own[-1]], name, own[0]))
    for (_, end, one_name, _), (begin, _, other_name, position) in pairwise(sorted(spans)):
        if begin - end <= tolerance:
            return f"The files {one_name} and {other_name} both cover {times.text(position)}"
    return ""


def _by_time(times: Times, owners: Array) -> Array:
    """The stored steps in order of time. Of those at one time, that of the file which begins last is kept."""
    known = np.isfinite(times.values)
    # A step of unknown time stays behind the one that it is stored after.
    before = np.maximum.accumulate(np.where(known, np.arange(len(known)), -1))
    values = np.where(before < 0, -np.finfo(float).max, times.values[before])
    order = np.argsort(values, kind="stable")
    moments = np.cumsum(np.append(True, (np.diff(values[order]) > times.tolerance) | ~known[order][1:]))
    begins = np.full(owners[-1] + 1, np.inf)
    np.minimum.at(begins, owners, values)
    order = order[np.lexsort((order, begins[owners[order]], moments))]
    return np.asarray(order[np.append(np.diff(moments) > 0, True)])


def _separate_series(files: Sequence[Path], outlines: ArrayOutlines) -> list[str]:
    """A glob for each, where one word or number of the names tells series apart that are sound by themselves."""
    names = short_names(files)
    parts = [re.findall(r"\d+|[^\W\d_]+|.", name) for name in names]
    if len({len(one) for one in parts}) > 1:
        return []
    best: list[list[int]] = []
    for column in zip(*parts, strict=True):
        groups = defaultdict(list)
        for index, word in enumerate(column):
            groups[word].append(index)
        if 1 < len(groups) < (len(best) or len(files) + 1) and not any(
            _clash([names[n] for n in group], [outlines[n] for n in group]) for group in groups.values()
        ):
            best = list(groups.values())
    columns = (zip(*(parts[n] for n in group), strict=True) for group in best)
    return ["".join(glob.escape(words[0]) if len(set(words)) == 1 else "*" for words in own) for own in columns]
