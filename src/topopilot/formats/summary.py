"""What a file or a series holds, from its header alone."""

from dataclasses import asdict
from typing import Any

from topopilot.formats.source import Source


def facts(source: Source) -> dict[str, Any]:
    grid = source.header.grid
    return {
        "path": source.path,
        "dimension": grid.dimension,
        "shape": list(grid.shape),
        "bounds": grid.bounds.T.tolist(),
        "spacing": grid.spacing.tolist(),
        "steps": source.steps,
        "series": source.is_series,
        "arrays": [asdict(array) for array in source.header.arrays],
    }


def contents(source: Source) -> str:
    grid = source.header.grid
    low, high = grid.bounds
    extent = ", ".join(f"{axis} {a:.6g} to {b:.6g}" for axis, a, b in zip(grid.axis_titles, low, high, strict=True))
    series = f", {source.steps} time steps" if source.is_series else ""
    arrays = [
        f"- `{array.name}`: {array.dtype}{f', {array.components} components' * (array.components > 1)}"
        + (f", in {array.units}" if array.units else "")
        for array in source.header.arrays
    ]
    return f"`{source.name}`: a {grid.dimension}D grid of {grid.describe()} points{series}; {extent}.\n\n" + "\n".join(
        arrays
    )
