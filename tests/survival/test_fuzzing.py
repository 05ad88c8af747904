"""Spoiled input is taken or refused in words: no other exception, and no overflow."""

import copy
import json
import os
import random
from typing import get_args

import numpy as np
import pytest
from operations.test_contract import examples  # noqa: F401
from pydantic import ValidationError

import topopilot as tp
from topopilot.data.formula import DEEPEST, FUNCTIONS, LONGEST, Formula
from topopilot.data.rows import Sort
from topopilot.errors import BadInput
from topopilot.runtime.answers import QueryJob, answer, check
from topopilot.workflow.file import to_document
from topopilot.workflow.query import Query
from topopilot.workflow.script import script_text

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROUNDS = int(os.environ.get("TOPOPILOT_ROUNDS", "1"))
ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, -0.0, 10**9, 10**30, 10**400, 1e308, 1e-320, float("nan"), float("inf")),
    *("", " ", "x", "1", "\0", "\ud800", "é" * 300, "~no-such-user/f.vti", "[", "sample:", "memory:0", "days", "field"),
    *([], [[]], [None], [0, 0], [0, 0, 0], [1e308, -1e308], ["x", "x"], [""], {}, {"": ""}, {"all": 3}),
]
SIGNS = "+ - * / % ** ^ // < <= == != = ( ) , . [ ] : ' ² π − ٣ \uff46 \0 \ud800"
WORDS = "f x pi nan 0 2.5 1e308 1e999 0x1f 1_0 1j True None and or not if else lambda for in is await __import__ f.real"
FORMULA_PIECES = [*FUNCTIONS, *SIGNS.split(), *WORDS.split(), "\n", "9" * 400]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def spoiled(document, chance):
    document = copy.deepcopy(document)
    parameters = document["nodes"][-1]["params"]
    for _ in range(chance.choice([1, 1, 1, 2])):
        everywhere = list(places(document))
        last = list(places(parameters))
        holder, key = chance.choice(last if last and chance.random() < 0.5 else everywhere)
        other, at = chance.choice(everywhere)
        if chance.random() < 0.1:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(other[at] if chance.random() < 0.15 else chance.choice(ODD_VALUES))
    return document


def test_spoiled_workflow_files(examples, study):  # noqa: F811
    camera = tp.Camera((0, 0, 9), (1, 2, 0), (0, 1, 0), 4.0)
    workflows = [
        tp.Workflow([node] if name.startswith("Embed") else [], {"last": node}, [camera], 0)
        for name, node in examples.items()
    ]
    documents = [to_document(workflow).model_dump(mode="json") for workflow in workflows]
    chance, taken, faults = random.Random(0), 0, {}
    for _ in range(800 * ROUNDS):
        content = json.dumps(spoiled(chance.choice(documents), chance)).encode()
        if chance.random() < 0.05:
            at = chance.randrange(len(content))
            content = content[:at] + chance.randbytes(chance.randrange(3)) + content[at + chance.randrange(9) :]
        (study / "flow.json").write_bytes(content)
        try:
            compile(script_text(tp.load_workflow("flow.json")).encode(), "flow.py", "exec")
            taken += 1
        except BadInput as refusal:
            if not str(refusal).startswith("flow.json: "):
                faults[str(refusal)[:80]] = content
        except Exception as error:
            faults[repr(error)[:80]] = content
    assert not faults, "\n".join(f"{fault}: {content}" for fault, content in faults.items())
    assert taken > 40 * ROUNDS


def formula(chance, depth):
    if chance.random() < 0.08:
        return chance.choice(FORMULA_PIECES)
    if not depth:
        return chance.choice(["f", "x", "2", "0", "1e308", "pi", "nan"])
    name = chance.choice(list(FUNCTIONS))
    if chance.random() < 0.4:
        return f"{name}({', '.join(formula(chance, depth - 1) for _ in range(FUNCTIONS[name][1]))})"
    operator = chance.choice(["+", "-", "*", "/", "%", "^", "<", "==", "and", "or", ""])
    return f"({formula(chance, depth - 1)} {operator} {formula(chance, depth - 1)})"


def test_random_formulas():
    chance, taken = random.Random(0), 0
    variables = {"f": np.array([0, -1, np.nan, 3e38], np.float32), "x": np.arange(4.0)}
    for _ in range(2000 * ROUNDS):
        text = formula(chance, chance.randrange(4))
        try:
            parsed = Formula(text)
        except ValueError:
            continue
        if parsed.variables <= variables.keys():
            result = np.asarray(parsed.evaluate(variables))
            assert result.dtype.kind == "f" and result.shape in ((), (4,)), text
            taken += 1
    assert taken > 500 * ROUNDS


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("f+" * 10**6 + "f", f"limit is {LONGEST}"),
        ("-" * 499 + "f", f"{DEEPEST} deep"),
        ("(" * 249 + "f" + ")" * 249, "brackets"),
    ],
    ids=["long", "deep", "brackets"],
)
def test_a_formula_past_a_limit_is_refused(text, told):
    with pytest.raises(ValueError, match=told):
        Formula(text)


def query(chance):
    columns = ["value", "persistence", "size", "steps", "x", "z", "kind", "on_boundary", "vertex", "absent", ""]
    numbers = [0, 1, 2, -1, 0.5, 10**30, 1e308, -1e308]
    condition = {"column": chance.choice(columns), "test": chance.choice("<=>"), "value": chance.choice(numbers)}
    parts = {
        "rows": chance.choice(get_args(Sort)),
        "kinds": chance.sample(["maxima", "minimum", "saddles", "sinks", "wedges", "absent", ""], chance.randint(1, 2)),
        "where": [condition],
        "by": chance.choice(columns),
        "lowest": True,
        "place": chance.choices(numbers, k=chance.randint(2, 3)),
        **{name: chance.choice(numbers) for name in ("n", "vertex", "time_step")},
    }
    chosen = {name: parts[name] for name in chance.sample(list(parts), chance.randrange(3))}
    if chosen and chance.random() < 0.1:
        chosen[chance.choice(list(chosen))] = chance.choice(ODD_VALUES)
    return {"ask": chance.choice(get_args(Query.model_fields["ask"].annotation)), **chosen}


def test_random_queries(examples):  # noqa: F811
    asked = "ComputeCriticalPoints ComputePersistenceDiagram ComputeMergeTree TrackPoints LoadScalarField"
    nodes = [examples[name] for name in (*asked.split(), "ComputeMorseSmaleSegmentation", "EmbedPoints")]
    chance, taken, faults = random.Random(0), 0, {}
    for _ in range(2000 * ROUNDS):
        node, content = chance.choice(nodes), query(chance)
        try:
            parsed = Query.model_validate(content)
            check(node, parsed)
            assert answer(QueryJob(node, parsed))
            taken += 1
        except (ValidationError, BadInput):
            continue
        except Exception as error:
            faults[repr(error)[:80]] = node.name(), content
    assert not faults, "\n".join(f"{fault}: {content}" for fault, content in faults.items())
    assert taken > 100 * ROUNDS
