"""Vortices, as regions with a sense of rotation."""

import numpy as np

from topopilot.data.base import Samples, counted
from topopilot.data.kinds import Kind
from topopilot.data.regions import MeasuredRegions
from topopilot.kernels.arrays import Array

SENSES = {1: "counterclockwise", -1: "clockwise", 0: "with no one sense"}


class Vortices(MeasuredRegions):
    """The regions where a flow's rotation outweighs its strain, the strongest first. Each has a `sense`."""

    noun = "vortices"
    kinds = (
        Kind("clockwise", "clockwise vortices", "#4f8be8", 0),
        Kind("other", "vortices with no one sense", "#b8b8b8", 1),
        Kind("counterclockwise", "counterclockwise vortices", "#e8574f", 2),
    )

    def kind_codes(self) -> Array:
        return self.features["sense"] + 1

    def samples(self) -> Samples:
        senses = np.append(self.features["sense"], 0).astype(np.int32)
        return Samples(self.grid, super().samples().arrays | {"Sense": senses[self.labels]})

    def array_meanings(self) -> dict[str, str]:
        return super().array_meanings() | {"Sense": "1 in a counterclockwise vortex, -1 in a clockwise one, else 0"}

    def findings(self) -> list[str]:
        counts = {name: np.count_nonzero(self.features["sense"] == sense) for sense, name in SENSES.items()}
        listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return [counted(self.count, "vortex", "vortices") + (listed and f" ({listed})"), *self.remarks]
