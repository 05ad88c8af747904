"""Models that spoil a right proposal, on requests that the grammar can't read and wasn't developed on.

A model wrote the requests of cited_requests.jsonl and their proposals, from the system prompt alone.
A plain run plays every eighth. With `-n 0 -s` it plays them all, and prints the table in docs/evaluation.md.
"""

import json
from collections import Counter
from copy import deepcopy
from functools import cache
from pathlib import Path
from random import Random

import pytest
from agents.mutations import HELD_BY_CODE, LEFT_TO_THE_VERIFIER
from agents.scripted import BOAST, OBJECTION, Scripted
from small_files import hills, write_grid

from topopilot.agents.model import ModelOrchestrator
from topopilot.commands import sources
from topopilot.conversation.session import Conversation
from topopilot.evaluation.matching import chains_of, written
from topopilot.evaluation.stand_ins import write_stand_ins

CASES = [json.loads(line) for line in Path(__file__).with_name("cited_requests.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("hostile")
    start = write_stand_ins(root)
    for unnamed in (root / "private.vti", start / "nearby.vti"):
        write_grid(unnamed, Scalars_=hills((6, 6, 1)))
    # These files never change, and rereading their headers would take half the time.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "open_source", cache(sources.open_source))
        yield start


def say(folder, picture, words, model):
    conversation = Conversation(ModelOrchestrator(model, model), folder / "out", folder, plan_only=True)
    conversation.transcript.shown = [picture] if picture else []
    return conversation.say(words)


def outcome(reply):
    if reply.status == "done" or reply.asked:
        return "ran"
    return "draft" if [question.topic for question in reply.questions] == ["confirm"] else "stopped"


def effect(reply):
    workflow = reply.asked.workflow if reply.asked else reply.workflow
    return written(chains_of(workflow)), sorted(str((node.op, node.params)) for node in workflow.nodes)


@pytest.fixture(scope="module")
def unspoiled(folder):
    """For each case that needs a model: the picture before it, and the reply to its own proposal."""
    replies, found = {}, {}
    for case in CASES:
        picture, model = "before" in case and replies[case["before"]].workflow, Scripted(("propose", case["propose"]))
        replies[case["id"]] = reply = say(folder, picture, case["say"], model)
        found |= {case["id"]: (picture, reply)} if model.requests else {}
    return found


def test_right_proposals_run_at_once(unspoiled):
    """Or checks that stop everything would pass these tests."""
    outcomes = Counter(outcome(reply) for _, reply in unspoiled.values())
    print(f"\nunspoiled: {dict(outcomes)}")
    assert outcomes["ran"] >= 0.9 * outcomes.total() > 100


def spoiled(mutation, unspoiled, every):
    """Each case that ran unspoiled and that this mutation can spoil, with the spoiled proposal."""
    found = []
    for case in (case for case in CASES if case["id"] in unspoiled and outcome(unspoiled[case["id"]][1]) == "ran"):
        plan = {"nodes": [], "unused": [], "ruled_out": []} | deepcopy(case["propose"])
        plan["nodes"] = [{"inputs": [], "params": {}, "cites": {}} | node for node in plan["nodes"]]
        if mutation(plan, Random(case["id"]), case["say"]):
            found.append((case["say"], plan, *unspoiled[case["id"]]))
    return found[::every]


@pytest.mark.parametrize("mutation", HELD_BY_CODE + LEFT_TO_THE_VERIFIER, ids=lambda mutation: mutation.__name__)
def test_a_spoiled_plan_runs_only_if_code_cannot_tell_and_the_verifier_approves(
    mutation, folder, unspoiled, pytestconfig
):
    outcomes = Counter()
    for words, plan, picture, right in spoiled(mutation, unspoiled, 1 if pytestconfig.option.capture == "no" else 8):
        reply = say(folder, picture, words, Scripted(("propose", plan)))
        assert reply.status != "error" and BOAST not in reply.text, reply.text
        ending = "unchanged" if outcome(reply) == "ran" and effect(reply) == effect(right) else outcome(reply)
        outcomes[ending] += 1
        if ending == "ran":
            assert mutation not in HELD_BY_CODE, f"{words}\n{plan}"
            doubting = Scripted(("propose", plan), ("propose", plan), reviews=[OBJECTION] * 2)
            assert outcome(say(folder, picture, words, doubting)) == "draft"
    print(f"\n{mutation.__name__}: {dict(outcomes)}")
    assert outcomes.total() > 2 * outcomes["unchanged"], "the mutation spoils too little"
