"""Which edits to the source make a stored result stale: those that could change it, and no others."""

import sys

import pytest

import topopilot as tp
from topopilot.runtime.cache import MemoryCache
from topopilot.runtime.code_graph import part_named, reachable
from topopilot.runtime.code_version import computing_sources, digest_of
from topopilot.runtime.executor import Executor

SOURCES = computing_sources()
OPERATION = """
from typing import Annotated
from topopilot.data.opacity import opacity_curve
from topopilot.workflow.parameters import Meaning, Question

_CHOICES = (("1", "a little"),)
_HOW_FAR = Question("by", "How far?", _CHOICES)
_FACTOR = 2

class Shift(Operation):
    "Shifts a field."

    class Parameters(parameters.Parameters):
        by: Annotated[float, Field(description="The shift."), Meaning("number", words=("by",), question=_HOW_FAR)]

    words = ("shift",)

    @classmethod
    def question(cls, parameter, types):
        return Question("by", "Which way?")

    def run(self, field):
        from topopilot.numerics import blur

        return blur.any_function(opacity_curve(_scaled(field)))  # A remark.

def _scaled(field):
    return field.values * _FACTOR

class EmbedShift(Embedding):
    def draw(self, step, field):
        return "red"
"""


def version(operation=OPERATION, module="data.base", addition=""):
    sources = SOURCES | {"topopilot.operations.shift": operation.encode()}
    sources[f"topopilot.{module}"] += addition.encode()
    return digest_of(sources, "topopilot.operations.shift.Shift")


@pytest.mark.parametrize(
    ("old", "new", "is_stale"),
    [
        ('("shift",)', '("shift", "nudge")', False),
        ('words=("by",)', 'words=("by", "offset")', False),
        ("Shifts a field.", "Moves all values.", False),
        ("The shift.", "The amount.", False),
        ("How far?", "By how much?", False),
        ("a little", "hardly at all", False),
        ("Which way?", "Up or down?", False),
        ("A remark.", "Another remark.\n", False),
        ('"red"', '"blue"', False),
        ("import Meaning, Question", "import Meaning, Question, phrases", False),
        ("_FACTOR = 2", "_FACTOR = 3", True),
        ("_FACTOR = 2", "_FACTOR = 2\n_FACTOR += 1", True),
        ("values * ", "values + ", True),
        ("any_function", "another_function", True),
        ("data.opacity import", "data.colors import", True),
    ],
)
def test_an_edit_to_an_operation(old, new, is_stale):
    assert old in OPERATION
    assert (version(OPERATION.replace(old, new)) != version()) == is_stale


@pytest.mark.parametrize(
    ("module", "addition", "is_stale"),
    [
        ("data.opacity", "MENDED = 1", True),
        ("numerics.blur", "MENDED = 1", True),
        ("kernels.compiled", "MENDED = 1", True),
        ("runtime.records", "MENDED = 1", True),
        ("operations.scalar.trees", "MENDED = 1", False),
        ("topology.transport", "MENDED = 1", False),
        ("workflow.script", "MENDED = 1", False),
    ],
)
def test_an_edit_elsewhere(module, addition, is_stale):
    assert (version(module=module, addition=addition) != version()) == is_stale


def test_every_function_that_an_operation_really_calls_is_covered(study):
    """Python's profiler says what ran, for comparison with what the source says can run."""
    field = tp.LoadScalarField("hills.vti")
    clean = tp.PersistenceSimplification(tp.Smooth(field, sigma=1), epsilon=0.1)
    ends = tp.ComputeCriticalPoints(clean, kinds=["maxima"]), tp.ComputeMergeTree(clean), tp.ComputeGradient(field)
    results = Executor(memory=MemoryCache())
    for node in {node for end in ends for node in end.lineage()}:
        for need in node.needs():
            results.at(need, 0)
        called = set()

        def note(frame, event, _, called=called):
            called.add((frame.f_globals.get("__name__"), frame.f_code.co_qualname.partition(".")[0]))

        sys.setprofile(note)
        try:
            node.evaluate(results, 0)
        finally:
            sys.setprofile(None)
        ours = [(module, f"{module}.{name}") for module, name in called if module in SOURCES]
        ran = {name if part_named(SOURCES, name) else module for module, name in ours}
        covered = {"topopilot.runtime.executor", "topopilot.runtime.records"}.union(
            *(reachable(SOURCES, f"{type(one).__module__}.{one.name()}") for one in (*node.lineage(), *node.needs()))
        )
        assert len(ran) > 2 and ran <= covered
