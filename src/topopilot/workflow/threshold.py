"""Operations with a threshold, which a front end can offer as a slider."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from topopilot.kernels.arrays import Array
from topopilot.workflow.node import Node, Operation, Results


@dataclass(frozen=True, eq=False)
class FeaturePersistence:
    """For each sort of feature, the highest threshold that each one outlasts: in the data's units, or infinite.

    `extent` is what a fraction is a fraction of.
    """

    extent: float
    features: Mapping[str, Array]


class Thresholding(Operation):
    """Removes the features of its input that fall below a threshold."""

    threshold: ClassVar[str]
    """The parameter that holds it, a fraction unless its meaning's `absolute_unless` says otherwise."""

    @classmethod
    @abstractmethod
    def feature_persistence(cls, given: Node, results: Results, step: int) -> FeaturePersistence: ...
