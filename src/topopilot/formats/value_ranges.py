"""The ranges of a file's values, which its header doesn't give."""

import numpy as np

from topopilot.data.base import counted
from topopilot.errors import BadInput
from topopilot.formats.cleaning import read_cleaned
from topopilot.formats.source import Source
from topopilot.formats.summary import MOST_ARRAYS_LISTED

MOST_VALUES = 2**27
"""The arrays after so many values in all aren't read, so that a look at a file stays quick."""


def value_ranges(source: Source, step: int = 0) -> dict[str, str]:
    """Return each array's range at one step in words, or why it isn't known. Missing values take no part."""
    ranges, budget = {}, MOST_VALUES
    for array in source.header.arrays[:MOST_ARRAYS_LISTED]:
        size = source.header.grid_of(array.name).size * array.components
        if array.doubt or size > budget:
            ranges[array.name] = "" if array.doubt else "not read for its range, as there is too much data"
            continue
        budget -= size
        own = source.given(source.answers, [array.name])
        try:
            loaded = read_cleaned(own, step if own.is_series else 0, [array.name])
        except BadInput as error:
            ranges[array.name] = f"its range isn't known: {error}"
            continue
        columns = loaded.arrays[0].reshape(loaded.grid.size, -1)
        ends = zip(np.fmin.reduce(columns), np.fmax.reduce(columns), strict=True)
        missing = int(np.isnan(columns[:, 0]).sum())
        parts = [f"values {'; '.join(f'{low:.6g} to {high:.6g}' for low, high in ends)}"] * (missing < len(columns))
        ranges[array.name] = ", ".join([*parts, *[counted(missing, "missing point")] * bool(missing)])
    return ranges
