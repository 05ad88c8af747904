"""Loading a file as a user does, and comparing it with a function of position."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import topopilot as tp
from topopilot.errors import BadInput, BadParameter


def ramp(x, y, z=0.0):
    """It tells any two axes apart, and either end of each from the other."""
    return x + 100 * y + 10_000 * z


def ramp_on(shape, steps=None, origin=(0, 0, 0)):
    """Indexed [i, j, k], at `origin + (i, j, k) @ steps`."""
    places = np.moveaxis(np.indices(shape), 0, -1) @ (np.eye(3) if steps is None else np.array(steps)) + origin
    return ramp(*np.moveaxis(places, -1, 0))


def places(field):
    return field.grid.positions(np.arange(field.grid.size))


def load(path, loader="LoadScalarField", step=0, **params):
    node = getattr(tp, loader)(path, **params)
    return node.compute() if node.type.steps is None else node.compute()[step]


def assert_ramp(field, offset=0.0, atol=1e-2):
    assert_allclose(field.values, ramp(*places(field).T) + offset, rtol=1e-6, atol=atol)


def asked(path, loader="LoadScalarField", **params):
    with pytest.raises(BadParameter) as caught:
        getattr(tp, loader)(path, **params)
    return caught.value.parameter, caught.value.choices


def assert_refused(path, cause, **params):
    with pytest.raises(BadInput, match=cause) as caught:
        load(path, **params)
    assert path.name in str(caught.value)


def cut(path, byte_count=40):
    path.write_bytes(path.read_bytes()[:-byte_count])
    return path
