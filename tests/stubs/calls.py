"""Calls for mypy to check against the generated stub. It is never run.

A wrong call carries the error that mypy must find in it: mypy fails on an `ignore` that it had no need of.
"""

from pathlib import Path

import numpy as np

import topopilot as tp

field = tp.LoadScalarField(Path("storm.vti"), array="speed", periodic=["x"])
clean = tp.PersistenceSimplification(field, epsilon=0.04)
peaks = tp.ComputeCriticalPoints(clean, kinds=["maxima"])
tp.PersistenceSimplification(field, epsilon="2 m/s", relative=False)
tp.Calculate(field, tp.LoadScalarField(np.zeros((3, 3))), expression="f - g")
tp.screenshot([tp.EmbedScalarField(field, colormap="kindlmann"), tp.EmbedPoints(peaks, radius=2)], "peaks.png")
written: list[Path] = peaks.export("peaks.csv")
threshold: float = clean.params.epsilon

tp.PersistenceSimplification(field)  # type: ignore[call-arg]
tp.PersistenceSimplification(field, epsilon=0.1, relativ=False)  # type: ignore[call-arg]
tp.PersistenceSimplification("storm.vti", epsilon=0.1)  # type: ignore[arg-type]
tp.ComputeCriticalPoints(clean, kinds=["peaks"])  # type: ignore[list-item]
tp.ComputeMergeTree(clean, leaves="saddles")  # type: ignore[arg-type]
tp.CompareDiagrams(tp.ComputePersistenceDiagram(field))  # type: ignore[call-arg]
tp.ComputeCriticalPoint(clean)  # type: ignore[attr-defined]
tp.screenshot([tp.EmbedPoints(peaks)])  # type: ignore[call-arg]
