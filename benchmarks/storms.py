"""Times the operations over time beside NumPy, SciPy, scikit-image, pandas and tobac, or compares tracks with tobac's.

    uv run --with tobac python benchmarks/storms.py [WORD ...]
    uv run --with tobac python benchmarks/storms.py --compare Pstorm.cdf

Each time is the best of up to three, with the operation's inputs at hand and its own result in no cache. The
statistics over time and the closed lows start from a .npy file, on both sides.
"""

import argparse
import logging
import os
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage, sparse
from scipy.spatial import KDTree

import topopilot as tp
from topopilot.data.grid import EARTH_RADIUS, Grid
from topopilot.data.points import CriticalPoints
from topopilot.data.track_summary import summary_table
from topopilot.data.tracks import Tracks
from topopilot.operations.time.track_density import count_tracks_near
from topopilot.runtime.executor import Executor, ResultSeries
from topopilot.topology.sphere import unit_vectors
from topopilot.topology.tracking import track

SIX_HOURS = 21_600


class Uncached:
    """Computes every node anew, but for those whose results it was given."""

    def __init__(self, known=()):
        self.known = {node: list(Executor().over_time(node)) for node in known}

    def at(self, node, step):
        if node not in self.known and node.result_steps is None:
            self.known[node] = [node.evaluate(self, 0)]
        return self.known[node][node.own_step(step)] if node in self.known else node.evaluate(self, step)

    def over_time(self, node):
        return ResultSeries(self, node)

    def report(self, progress):
        pass


def weather(steps, rows, columns):
    """Smooth in space and in time, with lows about twenty cells apart."""
    noise = np.random.default_rng(0).standard_normal((steps, rows, columns), np.float32)
    smooth = ndimage.uniform_filter(ndimage.uniform_filter(noise, (3, 7, 7)), (3, 7, 7))
    return smooth / smooth.std()


def statistics(folder, large):
    shape = (48, 721, 1440) if large else (64, 33, 36)
    np.save(path := folder / f"series{large}.npy", np.random.default_rng(0).random(shape, np.float32))
    field = tp.LoadScalarField(path, axes="t,y,x")

    def ours(how):
        results, node = Uncached(), tp.ReduceTime(field, how=how)
        for step in range(node.type.steps or 1):
            results.at(node, step)

    for how, peer in {"mean": np.nanmean, "std": np.nanstd, "max": np.nanmax}.items():
        yield f"{how} of {shape}", partial(ours, how), f"numpy.{peer.__name__}", lambda f=peer: f(np.load(path), axis=0)
    yield f"anomaly of {shape}", partial(ours, "anomaly"), "NumPy", lambda: (a := np.load(path)) - np.nanmean(a, axis=0)


def depths(folder, large):
    from skimage.morphology import reconstruction

    shape = (721, 1440) if large else (33, 36)
    np.save(path := folder / f"map{large}.npy", weather(1, *shape)[0])
    lows = tp.ComputeClosedExtrema(tp.LoadScalarField(path), kinds=["minima"], min_depth=0.2)

    def filled():
        values = np.load(path)
        seed = values.copy()
        seed[1:-1, 1:-1] = values.max()
        return (reconstruction(seed, values, "erosion") - values)[ndimage.minimum_filter(values, 3) == values]

    yield f"closed lows of {shape}", lambda: Uncached().at(lows, 0), "skimage's reconstruction", filled


def assigned(places, reach):
    """The same capped assignment, with a dummy for each point to stay unlinked."""
    for old, new in pairwise(places):
        near = KDTree(old).sparse_distance_matrix(KDTree(new), reach, output_type="coo_matrix")
        near.data += reach
        sparse.csgraph.min_weight_full_bipartite_matching(
            sparse.hstack([near, 2 * reach * sparse.eye(len(old))]).tocsr()
        )


def as_features(steps, **columns):
    """A table of points as tobac's feature detection gives it."""
    times = pd.Timestamp("2000-01-01") + pd.to_timedelta(SIX_HOURS * np.asarray(steps), "s")
    return pd.DataFrame({"frame": steps, "feature": 1 + np.arange(len(times)), "time": times, **columns})


def linking(folder, large):
    import tobac

    steps, count = (6, 10_000) if large else (64, 20)
    rng, spacing = np.random.default_rng(0), count**-0.5
    drifting = (rng.random((count, 3)) + rng.normal(0, 0.1 * spacing, (steps, count, 3)).cumsum(axis=0)) * (1, 1, 0)
    scattered, groups = rng.random((steps, count, 3)) * (1, 1, 0), [np.zeros(count, int)] * steps
    x, y, _ = drifting.reshape(-1, 3).T / spacing
    features = as_features(np.repeat(np.arange(steps), count), hdim_1=x, hdim_2=y)
    linked = partial(tobac.linking_trackpy, features, None, SIX_HOURS, 1, d_max=0.4)
    what = f"{count:,} points over {steps} steps"
    yield f"partial, {what}, drifting", partial(track, drifting, groups, "partial", 0.4 * spacing), "tobac", linked
    for backend in ("partial", "sinkhorn", "emd"):
        ours = partial(track, scattered, groups, backend, 2 * spacing)
        yield (
            f"{backend}, {what}, scattered",
            ours,
            "SciPy's sparse assignment",
            partial(assigned, scattered, 2 * spacing),
        )


def storms(count, grid, steps=20):
    rng, rows = np.random.default_rng(0), count * steps
    places = rng.uniform((0, -60, 0), (360, 60, 0), (count, 3)) + rng.normal(
        (2, 0, 0), (1, 1, 0), (steps, count, 3)
    ).cumsum(0)
    none, values = np.zeros(rows, np.int8), rng.random(rows)
    points = CriticalPoints(grid, places.reshape(-1, 3), none, none > 0, False, (), none, values, values, none > 0)
    return Tracks(points, np.repeat(np.arange(steps), count), np.tile(np.arange(count), steps), 0, steps - 1, 1, ())


def grouped(table):
    places = pd.DataFrame(unit_vectors(table[["x", "y"]].to_numpy())).groupby(table.track)
    hops = 2 * np.arcsin(np.linalg.norm(places.diff(), axis=1) / 2)
    columns = {"step": ["first", "last"], "value": ["min", "max", "idxmin"], "hop": ["sum", "max"]}
    return table.assign(hop=hops).groupby("track").agg(columns | {axis: ["first", "last"] for axis in "xy"})


def near_points(tracks):
    """It looks only near the points of a track, and not between them."""
    tree, places = KDTree(unit_vectors(tracks.grid.all_positions())), unit_vectors(tracks.points.positions)
    counts = np.zeros(tracks.grid.size, int)
    for rows in np.split(tracks.in_order[0], tracks.in_order[1][1:]):
        counts[np.concatenate(tree.query_ball_point(places[rows], 5e5 / EARTH_RADIUS)).astype(int)] += 1
    return counts


def summaries(folder, large):
    count, cell = (50_000, 0.25) if large else (30, 2.5)
    ticks = np.arange(0, 360, cell), np.arange(-90, 90.1, cell), np.zeros(1)
    globe = Grid(ticks, np.zeros(3), np.eye(3), (True, False, False), geographic=True)
    tracks = storms(count, globe)
    table = pd.DataFrame(tracks.table())
    yield f"summary of {count:,} tracks", lambda: summary_table(replace(tracks)), "pandas", partial(grouped, table)
    peaks = tp.ComputeCriticalPoints(tp.LoadScalarField(np.zeros((2, 3, 3)), axes="t,y,x"), kinds=["minima"])
    lasting = tp.FilterTracks(tp.TrackPoints(peaks, backend="partial", steps=-1), min_displacement=4000)

    def chosen():
        ends = [unit_vectors(table.groupby("track")[["x", "y"]].agg(end).to_numpy()) for end in ("first", "last")]
        kilometres = 2 * np.arcsin(np.linalg.norm(ends[1] - ends[0], axis=1) / 2) * EARTH_RADIUS / 1000
        return table[table.track.isin(np.flatnonzero(kilometres >= 4000))]

    yield f"filter of {count:,} tracks", lambda: lasting.run(replace(tracks)), "pandas", chosen
    few = storms(min(count, 1000), globe)
    ends = np.concatenate([few.links(), np.column_stack([few.ends()[0]] * 2)])
    ours = partial(count_tracks_near, globe, few.points.positions[ends], few.track[ends[:, 0]], 500)
    yield f"density of {few.count:,} tracks at {cell}°", ours, "SciPy's KDTree", partial(near_points, few)


def overlapping(labels):
    """It only lists the overlaps, and makes no tracks or events."""
    for old, new in pairwise(labels):
        both = (old >= 0) & (new >= 0)
        np.unique(old[both].astype(np.int64) << 32 | new[both], return_counts=True)


def regions(folder, large):
    shape = (24, 721, 1440) if large else (64, 33, 36)
    np.save(path := folder / f"clouds{large}.npy", weather(*shape))
    found = tp.ComputeComponents(tp.LoadScalarField(path, axes="t,y,x"), above=0.5)
    results, tracks = Uncached([found]), tp.TrackRegions(found)
    labels = [step.labels for step in results.over_time(found)]
    yield (
        f"region tracks of {shape}",
        partial(tracks.evaluate, results, 0),
        "numpy.unique",
        partial(overlapping, labels),
    )
    yield "their graph", partial(tp.ComputeTrackingGraph(tracks).run, tracks.evaluate(results, 0)), "", None


def seconds(run):
    times = []
    while len(times) < 3 and sum(times) < 1.5:
        start = perf_counter()
        run()
        times.append(perf_counter() - start)
    return min(times)


def links_of(table, track, name):
    """The pairs of points, by their `name`, that follow each other on a track."""
    return {pair for _, own in table.sort_values("frame").groupby(track) for pair in pairwise(own[name])}


def compare(path, depth=200, kilometres=1000):
    """Both programs link the same closed lows. Then tobac finds its own, and its lasting tracks are set beside ours."""
    import tobac
    from tobac.tracking import linking_trackpy_latlon

    link = partial(linking_trackpy_latlon, dt=SIX_HOURS, d_max=1000 * kilometres, planet_radius=EARTH_RADIUS)
    lows = tp.ComputeClosedExtrema(tp.LoadScalarField(path), kinds=["minima"], min_depth=depth)
    table = tp.TrackPoints(lows, backend="partial", steps=-1, max_distance=f"{kilometres} km").to_pandas()
    ours = as_features(
        table.step, latitude=table.y, longitude=table.x, hdim_1=table.y, hdim_2=table.x, track=table.track
    )
    mine, theirs = links_of(ours, "track", "feature"), links_of(link(ours.drop(columns="track")), "cell", "feature")
    print(f"On the same {len(ours)} lows: {len(mine)} links here, {len(theirs)} by tobac, {len(mine & theirs)} by both")

    stored = xr.open_dataset(path).p
    axes = {
        "time": as_features(np.arange(len(stored))).time.to_numpy(),
        "latitude": stored.lat.values,
        "longitude": stored.lon.values,
    }
    field = xr.DataArray(stored.values, axes, tuple(axes))
    levels = np.arange(102_000, 96_000, -depth).tolist()
    found = link(
        tobac.feature_detection_multithreshold(
            field, 1, levels, target="minimum", position_threshold="extreme", sigma_threshold=0
        )
    )
    for number, own in ours.groupby("track"):
        if np.ptp(own.frame) >= 6:
            same = own.merge(found, on=["frame", "latitude", "longitude"]).cell.value_counts()
            print(f"Track {number}, {len(own)} points: tobac has the same places in tracks of {same.tolist()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="statistics, depths, linking, summaries or regions")
    parser.add_argument("--compare", type=Path, help="the path of NCAR's Pstorm.cdf")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOPOPILOT_CACHE"] = folder
        if arguments.compare:
            return compare(arguments.compare)
        for cases in (statistics, depths, linking, summaries, regions):
            for large in (False, True) if cases.__name__ in (arguments.words or [cases.__name__]) else ():
                for name, ours, peer, theirs in cases(Path(folder), large):
                    for run in filter(None, () if large else (ours, theirs)):
                        run()  # Nothing is compiled or imported on the clock.
                    beside = f"{peer} {seconds(theirs):.2g} s" if theirs else ""
                    print(f"| {name} | {seconds(ours):.2g} s | {beside} |", flush=True)


if __name__ == "__main__":
    main()
