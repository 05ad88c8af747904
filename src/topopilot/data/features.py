"""Features with an extent: the region of each extremum, and the saddles of bonds."""

from dataclasses import dataclass

from topopilot.data.base import Table, counted
from topopilot.data.kinds import Kind
from topopilot.data.points import CriticalPoints
from topopilot.data.regions import MeasuredRegions
from topopilot.kernels.arrays import Array


class FeatureRegions(MeasuredRegions):
    """One region for each peak or basin, the most persistent first."""

    noun = "feature regions"
    places = "the extremum's"


@dataclass(frozen=True, eq=False)
class BondPoints(CriticalPoints):
    """The critical points of a density that lie between two atoms.

    `bonds` names each point's atoms, as in "C1-H3", by their places in the file from 1.
    """

    noun = "grid bond saddles"

    bonds: Array
    from_midpoint: Array

    @classmethod
    def kinds(cls, dimension: int) -> tuple[Kind, ...]:
        """Those of any critical points, but a legend calls the saddles of a bond what they are."""
        kinds = super().kinds(dimension)
        return tuple(kind._replace(plural=cls.noun) if kind.name == "2-saddle" else kind for kind in kinds)

    def table(self) -> Table:
        return {"bond": self.bonds, **super().table(), "from_midpoint": self.from_midpoint}

    def findings(self) -> list[str]:
        named = [f"{bond} {value:.4g}" for bond, value in zip(self.bonds[:24], self.values, strict=False)]
        values = f", with these values: {', '.join(named)}{', …' * (len(self) > len(named))}" if named else ""
        return [counted(len(self), "grid bond saddle") + values, *self.remarks]
