"""The slips of someone who writes their first operation or reader: each works, or is named where it was made."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import topopilot as tp
from topopilot.data.base import Data
from topopilot.data.fields import ScalarField
from topopilot.formats.axes import Axis
from topopilot.formats.blocks import Block, BlockReader
from topopilot.formats.reader import Answers
from topopilot.runtime.records import from_arrays, to_arrays
from topopilot.workflow.node import Operation
from topopilot.workflow.types import Takes

HEIGHTS = np.arange(20.0).reshape(4, 5) % 7


@dataclass(frozen=True)
class Counts(Data):
    counts: object


def applied(change, field=None):
    class Mine(Operation):
        takes, gives, label = (Takes((ScalarField,)),), ScalarField, "my field"

        def run(self, field):
            return change(field)

    Mine.__module__ = "builtins"  # As in a notebook, where no file holds its source.
    return Mine(field or tp.LoadScalarField(HEIGHTS)).compute()


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda field: field.values * 2, "Mine should give a ScalarField, and gave ndarray"),
        (lambda field: replace(field, values=field.values.reshape(4, 5)), r"Mine .*\(4, 5\), not one row .* 20 points"),
        (lambda field: replace(field, values=field.values[1:]), r"Mine .*\(19,\)"),
        (lambda field: replace(field, values=field.values > 3), "Mine .* are bool"),
        (lambda field: Counts({1, 2}), "Counts holds a set"),
    ],
)
def test_a_faulty_result_is_refused_by_name(change, told):
    with pytest.raises(tp.TopoPilotError, match=told):
        applied(change)


def test_new_values_keep_neither_the_order_nor_the_remarks_of_a_simplified_field():
    clean = tp.PersistenceSimplification(tp.LoadScalarField(HEIGHTS), epsilon=0.5)
    assert clean.compute().order is not None and clean.compute().remarks
    negated = applied(lambda field: field.with_values(-field.values), clean)
    assert negated.order is None and "values from -6 to" in negated.findings()[-1]


def test_a_list_is_stored_as_a_tuple():
    assert from_arrays(to_arrays(Counts(list(np.arange(3))))).counts == (0, 1, 2)


def test_an_axis_takes_its_ticks_as_a_list(tmp_path):
    class Listed(BlockReader):
        def blocks(self):
            axes = Axis("y", 4, role="y", ticks=[30, 20, 10, 0]), Axis("x", 5, role="x")
            yield Block("height", axes, HEIGHTS.dtype, fetch=HEIGHTS.__getitem__)

    loaded = Listed(tmp_path, Answers()).read(["height"])
    x, y, _ = loaded.grid.all_positions().T.astype(int)
    assert loaded.arrays[0].tolist() == HEIGHTS[(30 - y) // 10, x].tolist()
