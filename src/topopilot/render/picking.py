"""What lies under a pixel."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from topopilot.data.base import Table
from topopilot.data.scene import Balls, Color, Pane
from topopilot.kernels.arrays import Array
from topopilot.render.chart import ChartPlot
from topopilot.render.rect import Rect
from topopilot.render.space import Space, View
from topopilot.render.tree_chart import TreePlot


@dataclass(frozen=True)
class Picked:
    """`place` is in the world for a ball, and on the two axes for a chart's dot. Only a dot has a `label`."""

    place: tuple[float, ...]
    color: Color
    facts: dict[str, Any]
    label: str = ""


def pick_ball(pane: Pane, space: Space, view: View, seen: Rect, at: Array, slack: float) -> Picked | None:
    """The foremost ball that covers the pixel, or else the nearest within `slack` pixels."""
    found = []
    for balls in (p for layer in pane.layers for p in layer.primitives if isinstance(p, Balls) and len(p.positions)):
        points = space.to_box(balls.positions)
        pixels = view.project(points)
        gaps = np.linalg.norm(pixels - at, axis=1) - balls.radius / space.unit * view.pixels_per_unit[0]
        gaps = np.where(inside(pixels, seen), gaps.clip(0), np.inf)
        # In a flat pane all are equally deep, and the nearest centre decides.
        ranks = np.linalg.norm(pixels - at, axis=1), -(points @ view.directions[2]).round(9), gaps
        row = np.lexsort(ranks)[0]
        picked = Picked(tuple(balls.positions[row].tolist()), tuple(balls.colors[row].tolist()), _row(balls.facts, row))
        found.append((tuple(float(rank[row]) for rank in reversed(ranks)), picked))
    return _best(found, slack)


def pick_dot(chart: ChartPlot | TreePlot, plot: Rect, at: Array, slack: float) -> Picked | None:
    found = []
    for dots in (dots for dots in chart.series if len(dots.x)):
        places = np.column_stack([dots.x, dots.y])
        gaps = np.nan_to_num(np.linalg.norm(chart.project(places, plot) - at, axis=1), nan=np.inf)
        row = gaps.argmin()
        picked = Picked(tuple(places[row].tolist()), dots.color, _row(dots.facts, row), dots.label)
        found.append(((float(gaps[row]),), picked))
    return _best(found, slack)


def inside(pixels: Array, rect: Rect) -> Array:
    near = rect.grown(1)
    return np.asarray(((pixels >= (near.left, near.top)) & (pixels <= (near.right, near.bottom))).all(axis=-1))


def _best(found: Iterable[tuple[tuple[float, ...], Picked]], slack: float) -> Picked | None:
    near = [(rank, picked) for rank, picked in found if rank[0] <= slack]
    return min(near, key=lambda one: one[0])[1] if near else None


def _row(facts: Table, row: np.intp) -> dict[str, Any]:
    return {name: column[row].item() for name, column in facts.items()}
