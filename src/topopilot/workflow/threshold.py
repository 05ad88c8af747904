"""Operations with a threshold, which a front end can offer as a slider."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from topopilot.kernels.arrays import Array
from topopilot.workflow.node import Node, Operation, Results


@dataclass(frozen=True, eq=False)
class FeaturePersistence:
    """The persistence of each of a field's features, in the data's units: the highest threshold that it outlasts.

    `features` has an array for each sort, such as "maxima", and one that never goes has infinity. `extent` is the range
    of the field, which a relative threshold is a fraction of.
    """

    extent: float
    features: Mapping[str, Array]


class Thresholding(Operation):
    """Removes the features of its input that fall below a threshold."""

    threshold: ClassVar[str]
    """The parameter that holds it, a fraction unless its meaning's `absolute_unless` says otherwise."""

    @classmethod
    @abstractmethod
    def feature_persistence(cls, given: Node, results: Results, step: int) -> FeaturePersistence:
        """The persistence of every feature of the input `given`, at one time step."""
