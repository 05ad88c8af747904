"""What a user would call in place of an operation or a writer. Each is given the results that ours is given."""

from importlib import import_module
from itertools import pairwise

import numpy as np
from scipy import ndimage


def block(field):
    """The values as (z, y, x) or (y, x), with any components last. A mesh has none, and so has no such peer."""
    return field.values.reshape(*(side for side in field.grid.shape[::-1] if side > 1), *field.values.shape[1:])


def _slopes(field):
    return [np.gradient(component)[::-1] for component in np.moveaxis(block(field), -1, 0)]


def _curl(field):
    d = _slopes(field)
    return [d[j][i] - d[i][j] for i, j in ((0, 1), (1, 2), (2, 0))[: 2 * len(d) - 3]]


def _contours(node, field):
    from vtkmodules.vtkFiltersCore import vtkContourFilter

    contours = vtkContourFilter(input_data=node.inputs[0].to_vtk(), fast_mode=True)
    contours.GenerateValues(node.params.count, *np.linspace(*field.range, node.params.count + 2)[[1, -2]])
    contours.Update()


def _components(node, field):
    labels, count = ndimage.label(block(field) > node.params.above)
    return ndimage.mean(block(field), labels, np.arange(1, count + 1))


def _distances(node, *diagrams):
    tables = (diagram.table() for diagram in diagrams)
    one, other = (np.column_stack([t["birth"], t["death"]])[(t["finite"] == 1) & (t["dimension"] == 0)] for t in tables)
    hera = import_module("gudhi.hera")
    return hera.wasserstein_distance(one, other, order=2, delta=0.01), hera.bottleneck_distance(one, other)


def _transport(node, series):
    ot = import_module("ot")
    return [ot.emd([], [], ot.dist(one.positions, other.positions)) for one, other in pairwise(series)]


def _morphology(name, *more):
    return "scikit-image", lambda node, f: getattr(import_module("skimage.morphology"), name)(np.array(block(f)), *more)


_WATERSHED = "scikit-image", lambda node, f: import_module("skimage.segmentation").watershed(block(f))

OPERATIONS = {
    "Calculate": ("NumPy", lambda node, f: np.cos(f.values)),
    "ComputeMagnitude": ("NumPy", lambda node, f: np.linalg.norm(f.values.reshape(f.grid.size, -1), axis=1)),
    "ComputeGradient": ("NumPy", lambda node, f: np.gradient(block(f))),
    "ComputeVorticity": ("NumPy", lambda node, f: _curl(f)),
    "ComputeDivergence": (
        "NumPy",
        lambda node, f: sum(np.gradient(c, axis=-1 - i) for i, c in enumerate(np.moveaxis(block(f), -1, 0))),
    ),
    "ComputeHistogram": ("NumPy", lambda node, f: np.histogram(f.values, 64)),
    "MaskByValue": ("NumPy", lambda node, f: np.where(f.values < node.params.below, np.nan, f.values)),
    "Normalize": ("NumPy", lambda node, f: (f.values - f.values.min()) / np.ptp(f.values)),
    "ReduceTime": ("NumPy", lambda node, series: np.mean([f.values for f in series], axis=0)),
    "Smooth": ("SciPy", lambda node, f: ndimage.gaussian_filter(block(f), node.params.sigma)),
    "ComputeComponents": ("SciPy", _components),
    "ComputeDistanceTransform": (
        "SciPy",
        lambda node, f: [ndimage.distance_transform_edt(side) for side in (block(f) > 0, block(f) <= 0)],
    ),
    "ComputeIsocontours": ("VTK", _contours),
    "ComputeCriticalPoints": _morphology("local_maxima"),
    "PersistenceSimplification": _morphology("h_maxima", 0.8),
    "ComputeMergeTree": _morphology("max_tree"),
    "ComputeMorseSmaleSegmentation": _WATERSHED,
    "ComputeFeatureRegions": _WATERSHED,
    "ComputePersistenceDiagram": ("cripser", lambda node, f: import_module("cripser").computePH(block(f), maxdim=0)),
    "CompareDiagrams": ("Hera", _distances),
    "TrackPoints": ("POT", _transport),
}


def picture(path):
    """The least that a picture takes: a blank image with a colour bar, on as many pixels as a usual figure."""
    from matplotlib.figure import Figure

    figure = Figure((4, 4), dpi=300, layout="constrained")
    figure.colorbar(figure.add_subplot().imshow(np.zeros((2, 2))))
    figure.savefig(path)


WRITERS = {
    ".csv": (
        "pandas",
        lambda result, path: import_module("pandas").DataFrame(result.table()).to_csv(path, index=False),
    ),
    ".npy": ("NumPy", lambda result, path: np.save(path, next(iter(result.samples().arrays.values())))),
}
