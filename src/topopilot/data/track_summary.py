"""One row for each track: when and where it began and ended, how far and fast it went, and how strong it got."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted, place_columns
from topopilot.data.durations import STEPS, duration_unit, elapsed
from topopilot.data.measures import distance_unit, distances, hop_lengths, shortest
from topopilot.data.metric import axis_scales, map_scale
from topopilot.data.tracks import Tracks
from topopilot.kernels.arrays import Array
from topopilot.kernels.threads import in_slabs

# Columns of the points, of which a track gets the entry that is greatest in size.
_PEAKS = ("depth", "persistence", "size", "circulation", "sense")
_RELATIVES = ("split_from", "merged_into")


def summary_table(tracks: Tracks) -> Table:
    """A row for each of the tracks' `ids`. `summary_units` gives the units."""
    points, table, (firsts, lasts) = tracks.points, tracks.points.table(), tracks.ends()
    at_edge = np.bincount(tracks.owners[points.on_boundary], minlength=tracks.count)
    return {
        "track": tracks.ids,
        "kind": table["kind"][firsts],
        **lifetimes(tracks),
        **paths(tracks),
        **displacements(tracks),
        **strengths(tracks, table),
        **place_columns(tracks.grid, points.positions[firsts]),
        **place_columns(tracks.grid, points.positions[lasts], "end_"),
        **{name: table[name][rows] for name, rows in zip(_RELATIVES, (firsts, lasts), strict=True) if name in table},
        **({"boundary_steps": at_edge} if "on_boundary" in table else {}),
        "complete": ~np.logical_or(*tracks.cut_short()),
    }


def lifetimes(tracks: Tracks) -> Table:
    """The columns on when each track began and ended. `steps` counts those that were bridged too."""
    births, deaths = tracks.lives()
    return {
        "first_step": tracks.numbers(births),
        "last_step": tracks.numbers(deaths),
        "steps": deaths - births + 1,
        **_times(tracks, births, "first_"),
        **_times(tracks, deaths, "last_"),
        "duration": elapsed(tracks.timeline, births, deaths),
    }


def _times(tracks: Tracks, steps: Array, prefix: str) -> Table:
    times = tracks.timeline.times
    return {} if times is None else {f"{prefix}time": times.column()[steps]}


def paths(tracks: Tracks) -> Table:
    """The length of each track, and its mean and top speed, which are NaN for a track of one point."""
    places, (rows, starts), fastest = tracks.points.positions, tracks.in_order, np.full(tracks.count, np.nan)

    def hops_of(start: int, stop: int) -> Array:
        return hop_lengths(tracks.grid, places.take(rows[start : stop + 1], axis=0))

    links, hops = tracks.links(), np.delete(np.concatenate(in_slabs(hops_of, len(rows))), starts[1:] - 1)
    owners = tracks.owners[links[:, 0]]
    np.fmax.at(fastest, owners, hops / elapsed(tracks.timeline, *tracks.step[links.T]))
    lengths = np.bincount(owners, hops, tracks.count).astype(np.float64)
    durations = elapsed(tracks.timeline, *tracks.lives())
    return {"length": lengths, "speed": lengths / np.where(durations > 0, durations, np.nan), "max_speed": fastest}


def displacements(tracks: Tracks) -> Table:
    """The distance from each track's first point to its last. Once round a periodic box is a move, and not none."""
    grid, places = tracks.grid, tracks.points.positions
    if grid.periods is None or map_scale(grid):
        return {"displacement": distances(grid, *(places[rows] for rows in tracks.ends()))}
    starts, ends = tracks.links().T
    moves = shortest(grid, places[ends] - places[starts]) * axis_scales(grid)
    sums = [np.bincount(tracks.owners[starts], along, tracks.count) for along in moves.T]
    return {"displacement": np.linalg.norm(sums, axis=0)}


def strengths(tracks: Tracks, table: Table | None = None) -> Table:
    """The columns on how strong each track got. `table` is that of its points, if that is at hand."""
    # In a table of the user's own, any of these names may hold texts.
    columns = (table or tracks.points.table()).items()
    table = {name: column for name, column in columns if name == "kind" or column.dtype.kind in "iuf"}
    peaks = {name: table[name][_peak_rows(tracks, np.abs(table[name]))] for name in _PEAKS if name in table}
    return _intensity(tracks, table) | peaks


def _intensity(tracks: Tracks, table: Table) -> Table:
    """A region's values run from its `min` to its `max`. Points with no value, such as a flow's, get NaN."""
    nothing, (rows, starts) = np.full(len(tracks.points), np.nan), tracks.in_order
    lows, highs = (table.get("value", table.get(name, nothing)).astype(np.float64) for name in ("min", "max"))
    found = {"min_value": np.fmin.reduceat(lows[rows], starts), "max_value": np.fmax.reduceat(highs[rows], starts)}
    if "value" not in table:
        return found
    peaks = _peak_rows(tracks, np.where(table["kind"] == "minimum", -highs, highs))
    when = {"peak_step": tracks.numbers(tracks.step[peaks]), **_times(tracks, tracks.step[peaks], "peak_")}
    return found | {"value": highs[peaks]} | when


def _peak_rows(tracks: Tracks, levels: Array) -> Array:
    """For each track, the row of the first of its strongest points, or of its first if all are NaN."""
    rows, starts = tracks.in_order
    ordered = levels[rows]
    peaks = np.fmax.reduceat(ordered, starts)
    strongest = np.flatnonzero(ordered == np.repeat(peaks, np.diff(starts, append=len(rows))))
    firsts = np.append(strongest, 0)[np.searchsorted(strongest, starts)]
    return np.asarray(rows[np.where(np.isnan(peaks), starts, firsts)])


def summary_units(tracks: Tracks) -> dict[str, str]:
    """The units of the columns of lengths, times and speeds. One that the file doesn't give is left out."""
    length, time = distance_unit(tracks.grid), duration_unit(tracks.timeline)
    one = {STEPS: "step", "hours": "h", "seconds": "s", "days": "day"}.get(time, time or "unit of time")
    speed = f"{length}/{one}" if length else f"per {one}"
    units = {"duration": time, "length": length, "displacement": length, "speed": speed, "max_speed": speed}
    return {name: unit for name, unit in units.items() if unit}


def summary_note(tracks: Tracks) -> list[str]:
    """What the columns of the summary mean, in phrases."""
    units = summary_units(tracks)
    return [
        f"duration is in {units.get('duration', 'the unit of the times, which the file does not name')}",
        f"lengths are in {units['length']}, and speeds in {units['speed']}"
        if "length" in units
        else f"speeds are {units['speed']}",
        "x, y and z are the first point's",
    ]


@dataclass(frozen=True, eq=False)
class TrackSummary(Data):
    """Tracks, with the `columns` of their `summary_table`."""

    noun = "summary of tracks"

    tracks: Tracks
    columns: Table

    def table(self) -> Table:
        return self.columns

    def shape(self) -> Shape:
        """The tracks as lines, each segment with the numbers of its whole track."""
        links = self.tracks.links()
        owners, arrays = self.tracks.owners[links[:, 0]], self.tracks.shape().point_arrays
        numbers = {name: column[owners] for name, column in self.columns.items() if column.dtype.kind in "if"}
        return Shape(self.tracks.points.positions, links, None, arrays, numbers)

    def array_meanings(self) -> dict[str, str]:
        return self.tracks.array_meanings() | {name: f"in {unit}" for name, unit in summary_units(self.tracks).items()}

    def findings(self) -> list[str]:
        if not self.tracks.count:
            return ["no tracks"]
        durations, cut = self.columns["duration"], int((~self.columns["complete"]).sum())
        lasting = (
            f"lasting from {durations.min():.6g} to {durations.max():.6g}, with a median of {np.median(durations):.6g}"
        )
        longer = [f"{cut:,} of them reach the first or last step, and may have lasted longer"] if cut else []
        return [f"{counted(self.tracks.count, 'track')}, {lasting}", *longer, *summary_note(self.tracks)]
