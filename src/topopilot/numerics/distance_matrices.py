"""What can be read from the distances between n things: places in a plane, clusters, and an order."""

import numpy as np

from topopilot.kernels.arrays import Array


def places_in_a_plane(distances: Array) -> tuple[Array, float]:
    """Classical multidimensional scaling (Torgerson 1952) of an (n, n) matrix: (n, 2) places, and their stress.

    The stress is the root mean square error of the distances in the plane, as a share of that of the true ones.
    """
    from scipy.linalg import eigh

    count, unit = len(distances), distances.max()
    if not unit:
        return np.zeros((count, 2)), 0.0
    squares = (distances / unit) ** 2
    products = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares) / 2
    spreads, axes = eigh(products, subset_by_index=(count - 2, count - 1))
    places = (axes * np.sqrt(spreads.clip(0)))[:, ::-1]
    # An axis has no direction of its own, so its farthest place is made positive.
    places = places * np.where(places[np.abs(places).argmax(axis=0), [0, 1]] < 0, -1, 1)
    errors = np.linalg.norm(places - places[:, None], axis=2) - distances / unit
    return places * unit, float(np.sqrt((errors**2).sum() / squares.sum()))


def clusters_around_medoids(distances: Array, count: int) -> tuple[Array, Array]:
    """Each thing's cluster, and each cluster's medoid, by PAM (Kaufman and Rousseeuw 1990).

    It seeks the `count` medoids with the least sum of distances from each thing to the nearest, and ends where no
    exchange of one lowers that. There must be as many distinct things. Clusters are numbered by their first thing.
    """
    from scipy.cluster.hierarchy import cut_tree

    distances = distances / (distances.max() or 1)
    greedy: list[int] = []
    for _ in range(count):
        greedy.append(int(_sums_with_each(distances, greedy).argmin()))
    # A greedy start can split a large cluster and overlook a small one, which merging from below does not.
    groups = (np.flatnonzero(labels) for labels in np.eye(count)[cut_tree(_linkage(distances), count)[:, 0]].T)
    merged = [int(own[distances[np.ix_(own, own)].sum(axis=1).argmin()]) for own in groups]
    ends = [_after_exchanges(distances, start) for start in (greedy, merged)]
    medoids = np.array(min(ends, key=lambda found: distances[found].min(axis=0).sum()))
    labels = distances[medoids].argmin(axis=0)
    order = np.argsort(np.unique(labels, return_index=True)[1])
    return np.argsort(order)[labels], medoids[order]


def _sums_with_each(distances: Array, medoids: list[int]) -> Array:
    """The sum of the distances to the nearest medoid, if each thing in turn were one more."""
    return np.asarray(np.minimum(distances, distances[medoids].min(axis=0, initial=np.inf)).sum(axis=1))


def _after_exchanges(distances: Array, medoids: list[int]) -> list[int]:
    untried = len(medoids)
    while untried:
        leaving, *medoids = medoids
        sums = _sums_with_each(distances, medoids)
        is_better = sums.min() < sums[leaving] * (1 - 1e-12)
        medoids.append(int(sums.argmin()) if is_better else leaving)
        untried = len(medoids) if is_better else untried - 1
    return medoids


def silhouettes(distances: Array, labels: Array) -> Array:
    """How much nearer each thing is to its own cluster than to the next, from -1 to 1 (Rousseeuw 1987).

    It is 0 for a thing that is alone in its cluster.
    """
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    sums = distances / distances.max() @ np.eye(len(sizes))[labels]
    own, means = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1), sums / sizes
    means[rows, labels] = np.inf
    nearest = means.min(axis=1)
    return np.where(sizes[labels] > 1, (nearest - own) / np.maximum(nearest, own), 0)


def similar_together(distances: Array) -> Array:
    """An order of the things in which similar ones are neighbours."""
    from scipy.cluster.hierarchy import leaves_list

    return np.asarray(leaves_list(_linkage(distances / (distances.max() or 1))))


def _linkage(distances: Array) -> Array:
    from scipy.cluster.hierarchy import linkage

    return np.asarray(linkage(distances[np.triu_indices(len(distances), 1)], "average"))
