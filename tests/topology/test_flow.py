import numpy as np
import pytest

from topopilot.topology.flow import KINDS, classify
from topopilot.topology.zeros import Zeros


def kinds_of(jacobians, scale=1.0, **options):
    count = len(jacobians)
    zeros = Zeros(np.zeros((count, 3)), jacobians * scale, np.linalg.det(jacobians) > 0, np.zeros(count, bool))
    return [KINDS[code] for code in classify(zeros, **options)]


def turning(growth, third=None):
    if third is None:
        return np.array([[growth, -1], [1, growth]])
    return np.array([[growth, -1, 0], [1, growth, 0], [0, 0, third]])


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
@pytest.mark.parametrize(
    ("jacobian", "kind"),
    [
        (np.diag([1, 2]), "source"),
        (np.eye(2), "source"),
        (np.array([[-1, 1], [0, -1]]), "sink"),
        (np.diag([1, -1]), "saddle"),
        (np.zeros((2, 2)), "saddle"),
        (turning(0.019), "center"),
        (turning(0.021), "spiral-source"),
        (turning(-0.021), "spiral-sink"),
        (np.diag([1, 2, 3]), "source"),
        (-np.eye(3), "sink"),
        (np.diag([1, -1, -1]), "saddle"),
        (turning(0.5, -1), "saddle"),
        (turning(0.01, -1), "center"),
        (turning(0.5, 1), "spiral-source"),
        (turning(-0.5, -1), "spiral-sink"),
    ],
)
def test_the_kind_follows_the_eigenvalues_in_any_basis(jacobian, kind, scale):
    bases = np.eye(len(jacobian)) + np.random.default_rng(0).uniform(-0.3, 0.3, (20, *jacobian.shape))
    assert set(kinds_of(bases @ jacobian @ np.linalg.inv(bases), scale)) == {kind}


def test_the_tolerance_for_centers_can_be_set():
    assert kinds_of(np.array([turning(0.1), turning(0.3)]), center_tolerance=0.2) == ["center", "spiral-source"]
    assert kinds_of(np.array([turning(0), turning(1e-9)]), center_tolerance=0) == ["center", "spiral-source"]


@pytest.mark.parametrize("dimension", [2, 3])
def test_no_zeros_have_no_kinds(dimension):
    assert kinds_of(np.zeros((0, dimension, dimension))) == []
