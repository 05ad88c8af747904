"""One row for each track: when and where it began and ended, how far and fast it went, and how strong it got."""

from dataclasses import dataclass

import numpy as np

from topopilot.data.base import Data, Shape, Table, counted, place_columns
from topopilot.data.durations import STEPS, duration_unit, elapsed
from topopilot.data.measures import distance_unit, distances, shortest
from topopilot.data.metric import axis_scales, map_scale
from topopilot.data.tracks import Tracks
from topopilot.kernels.arrays import Array

# Columns of the points, of which a track gets the entry that is greatest in size.
_PEAKS = ("depth", "persistence", "size", "circulation", "sense")
_RELATIVES = ("split_from", "merged_into")


def summary_table(tracks: Tracks) -> Table:
    """A row for each of the tracks' `ids`. `summary_units` gives the units."""
    points, table = tracks.points, tracks.points.table()
    (firsts, lasts), (births, deaths) = tracks.ends(), tracks.lives()
    timeline, (at_start, at_end) = tracks.timeline, tracks.cut_short()
    durations = elapsed(timeline, births, deaths)
    at_edge = np.bincount(tracks.owners[points.on_boundary], minlength=tracks.count)
    return {
        "track": tracks.ids,
        "kind": table["kind"][firsts],
        "first_step": tracks.numbers(births),
        "last_step": tracks.numbers(deaths),
        "steps": deaths - births + 1,
        **_times(tracks, births, "first_"),
        **_times(tracks, deaths, "last_"),
        "duration": durations,
        **_motion(tracks, durations),
        **_intensity(tracks, table),
        **{name: table[name][_peak_rows(tracks, np.abs(table[name]))] for name in _PEAKS if name in table},
        **place_columns(tracks.grid, points.positions[firsts]),
        **place_columns(tracks.grid, points.positions[lasts], "end_"),
        **{name: table[name][rows] for name, rows in zip(_RELATIVES, (firsts, lasts), strict=True) if name in table},
        **({"boundary_steps": at_edge} if "on_boundary" in table else {}),
        "complete": ~at_start & ~at_end,
    }


def _times(tracks: Tracks, steps: Array, prefix: str) -> Table:
    times = tracks.timeline.times
    return {} if times is None else {f"{prefix}time": times.column()[steps]}


def _motion(tracks: Tracks, durations: Array) -> Table:
    grid, places, (starts, ends) = tracks.grid, tracks.points.positions, tracks.links().T
    hops, owners, fastest = (
        distances(grid, places[ends], places[starts]),
        tracks.owners[starts],
        np.full(tracks.count, np.nan),
    )
    np.fmax.at(fastest, owners, hops / elapsed(tracks.timeline, tracks.step[starts], tracks.step[ends]))
    lengths, (firsts, lasts) = np.bincount(owners, hops, tracks.count).astype(np.float64), tracks.ends()
    if grid.periods is None or map_scale(grid):
        displacements = distances(grid, places[lasts], places[firsts])
    else:  # A track that goes once round a periodic box has moved, so its moves are added up.
        moves = shortest(grid, places[ends] - places[starts]) * axis_scales(grid)
        displacements = np.linalg.norm([np.bincount(owners, along, tracks.count) for along in moves.T], axis=0)
    speeds = lengths / np.where(durations > 0, durations, np.nan)
    return {"length": lengths, "displacement": displacements, "speed": speeds, "max_speed": fastest}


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


def _peak_rows(tracks: Tracks, strengths: Array) -> Array:
    """For each track, the row of the first of its strongest points, or of its first if all are NaN."""
    rows, starts = tracks.in_order
    is_weaker = ~(strengths >= np.fmax.reduceat(strengths[rows], starts)[tracks.owners])[rows]
    return np.asarray(
        rows[np.minimum.reduceat(np.arange(len(rows)) + len(rows) * is_weaker, starts) % max(len(rows), 1)]
    )


def summary_units(tracks: Tracks) -> dict[str, str]:
    """The units of the columns of lengths, times and speeds. One that the file doesn't give is left out."""
    length, time = distance_unit(tracks.grid), duration_unit(tracks.timeline)
    one = {STEPS: "step", "hours": "h", "seconds": "s", "days": "day"}.get(time, time or "unit of time")
    speed = f"{length}/{one}" if length else ""
    units = {"duration": time, "length": length, "displacement": length, "speed": speed, "max_speed": speed}
    return {name: unit for name, unit in units.items() if unit}


def summary_note(tracks: Tracks) -> list[str]:
    """What the columns of the summary mean, in phrases."""
    units = summary_units(tracks)
    return [
        f"duration is in {units.get('duration', 'the unit of the times, which the file does not name')}",
        *(
            [f"length and displacement are in {units['length']}, and speeds in {units['speed']}"]
            if "length" in units
            else []
        ),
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
