"""Requests as people who study ensembles write them."""

import numpy as np
import pytest
from grammar.talking import assert_runs, last_reply, planning

MATRIX, PLANE = "EmbedDistanceMatrix()", "EmbedDiagramProjection()"


@pytest.mark.parametrize(
    ("messages", "ending"),
    [
        ("show the distance matrix of runs/", f"ComputeDistanceMatrix() | {MATRIX}"),
        ("compute the wasserstein distance matrix of the diagrams of runs/", f"ComputeDistanceMatrix() | {MATRIX}"),
        ("show the bottleneck distance matrix of runs/", f"ComputeDistanceMatrix(distance='bottleneck') | {MATRIX}"),
        (
            "distance matrix of runs/ with the euclidean ground metric, sorted by similarity",
            "ComputeDistanceMatrix(ground='euclidean') | EmbedDistanceMatrix(sort=True)",
        ),
        ("show the 1-wasserstein distance matrix of runs/", f"ComputeDistanceMatrix(order=1) | {MATRIX}"),
        ("cluster runs/ with k = 3", f"ClusterDiagrams(k=3) | {PLANE}"),
        ("cluster the diagrams of runs/; 2", f"ClusterDiagrams(k=2) | {PLANE}"),
        ("show an MDS plot of runs/", f"ProjectDiagrams() | {PLANE}"),
        ("show the persistence curve of runs/", "ComputePersistenceCurve() | EmbedPersistenceCurve()"),
        (
            "show the persistence image of runs/ with resolution 30",
            "VectorizeDiagram(kind='image', resolution=30) | EmbedDiagramVector()",
        ),
        (
            "vectorize the diagrams of runs/; persistence landscape",
            "VectorizeDiagram(kind='landscape') | EmbedDiagramVector()",
        ),
    ],
)
def test_a_request_reaches_its_operation(tmp_path, messages, ending):
    (tmp_path / "runs").mkdir()
    for member in range(4):
        np.save(tmp_path / f"runs/member_{member}.npy", np.eye(4))
    loaded = f"LoadScalarField(path={str(tmp_path / 'runs')!r}, array='values') | ComputePersistenceDiagram()"
    assert_runs(last_reply(planning(tmp_path), *messages.split("; ")), [f"{loaded} | {ending}"])
