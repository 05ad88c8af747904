"""Two results of one field, however they are put together, are each what it would be if asked for alone."""

from itertools import permutations, product
from random import Random

import pytest
from grammar.talking import confirmed, planning

from topopilot.evaluation.matching import chains_of, written
from topopilot.evaluation.stand_ins import write_stand_ins

FIELDS = [
    "{0}/Isabel.vti",
    "the log of {0}/Isabel.vti",
    "the gradient magnitude of {0}/fracture.vti",
    "{0}/Isabel.vti minus {0}/Tornado.vti",
    "the sum of temperature and pressure in {0}/weather.vti",
    "the speed of {0}/dampedOscillator.vti",
    "the vorticity of the anomaly of {0}/cylinder",
    "the time mean of {0}/cloud",
    "the time-averaged speed of {0}/cylinder",
    "{0}/fracture.vti smoothed by 2 cells",
    "the Laplacian of the pressure in {0}/weather.vti",
    "the slice of {0}/Isabel.vti at z = 2",
]
RESULTS = ["maxima", "merge tree", "Morse-Smale segmentation", "histogram", "separatrices", "Reeb graph"]
WAYS = [
    ["show the {a} and the {b} of {field}. Simplify by 5%"],
    ["show the {a} of {field} and the {b} of {field}. Simplify by 5%"],
    ["show the {a} of {field}. Simplify by 5%", "also show the {b} of {field}"],
    ["show the {a} of {field}. Simplify by 5%", "also show the {b}"],
    ["load {field}. Simplify by 5%. Show its {a} and its {b}"],
]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return write_stand_ins(tmp_path_factory.mktemp("coordination"))


def without_simplification(reply):
    """A histogram is simplified only where it is the one result."""
    assert reply.status == "done", reply.text
    chains = (chain for pane in written(chains_of(reply.workflow)) for chain in pane)
    return {chain.replace("PersistenceSimplification(epsilon=0.05) | ", "") for chain in chains}


def cases(count):
    chance = Random(0)
    pairs = list(permutations(RESULTS, 2))
    return [(field, *chance.choice(pairs), way) for field, way in product(FIELDS, WAYS) for _ in range(count)]


@pytest.mark.parametrize(("field", "a", "b", "way"), cases(1))
def test_each_result_is_of_the_field_that_was_named(start, field, a, b, way):
    field = field.format("../../data")
    alone = [confirmed(planning(start), f"show the {one} of {field}. Simplify by 5%") for one in (a, b)]
    both = confirmed(planning(start), *(turn.format(a=a, b=b, field=field) for turn in way))
    assert without_simplification(both) == set().union(*map(without_simplification, alone))


def test_an_export_of_two_results_is_of_their_field(start):
    reply = planning(start).say("export the maxima and the merge tree of the log of ../../data/Isabel.vti at 5%")
    assert reply.status == "done", reply.text
    nodes = {entry.id: entry for entry in reply.workflow.nodes}
    results = [entry for entry in nodes.values() if entry.op in ("ComputeCriticalPoints", "ComputeMergeTree")]
    assert [nodes[nodes[entry.inputs[0]].inputs[0]].op for entry in results] == ["Calculate", "Calculate"]
