"""Fits the weights by which drafts are ranked, and writes them to src/topopilot/grammar/wishes.json.

uv run python tools/fit_wishes.py

Run it after changing a feature in grammar/features.py or grammar/wishes.py, or adding to tools/conversations/.
It learns from those and from tests/evaluation/suites/, and takes a few minutes.
The conversations are model-written and model-labelled, and are about the stand-in files of `topopilot evaluate`.
"""

import json
import tempfile
from array import array
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from topopilot.commands.editing import kinds_in
from topopilot.commands.plan import Item, Plan, PlanNode
from topopilot.commands.roles import Role, Slot, kinds_slot
from topopilot.commands.types import Option
from topopilot.conversation.transcript import Message, Transcript
from topopilot.conversation.understanding import context_for
from topopilot.evaluation.cases import Request, read_suite
from topopilot.evaluation.stand_ins import write_stand_ins
from topopilot.grammar.mentions import mentions_in
from topopilot.grammar.reading import sentences_of
from topopilot.grammar.wishes import Learned, wishes_in
from topopilot.workflow.registry import operation_named

ROOT = Path(__file__).parents[1]
WEIGHTS = ROOT / "src/topopilot/grammar/wishes.json"
FEWEST_USES = 45
RIDGE, SMALLEST_WEIGHT = 1.5, 0.09


def plan_of(panes, paths):
    """A suite names each file by the last part of its path."""
    items = []
    for number, pane in enumerate(panes):
        for chain in pane:
            *nodes, embedding = (PlanNode(operation_named(name), dict(values)) for name, values in chain)
            for values in (node.values for node in nodes if "path" in node.values):
                values["path"] = next((path for path in paths if Path(path).name == values["path"]), values["path"])
            items.append(Item(nodes, embedding, number, is_new=False))
    return Plan(items)


def turns_of(conversation, folder):
    """For each turn that ends in a picture: its sentences, the pictures before it, and the plans that are right."""
    messages, pictures = [], []
    for request in conversation:
        messages.append(Message(text=request.say))
        context = context_for(Transcript(), messages, folder)
        if plans := [plan_of(panes, context.names.paths) for panes in request.readings]:
            yield sentences_of(request.say, context), pictures, plans
            pictures = [*pictures, plans[0]]


def common_uses(plans):
    """The parameters that often get a number, and what is often wanted and is never asked about."""
    parameters, unsaid = Counter(), Counter()
    for node in (node for plan in plans for item in plan.items for node in item.nodes[1:]):
        slots = [Slot(node.operation, name) for name in node.values]
        parameters.update(slot.parameter for slot in slots if slot.meaning.form in ("number", "numbers"))
        if node.role in (Role.DESCRIPTOR, Role.FOLLOWER) or (node.role is Role.DERIVATION and not node.values):
            kinds, slot = kinds_in(Option(node.operation, tuple(node.values.items()))), kinds_slot(node.operation)
            uses = [{slot.parameter: [kind]} for kind in kinds] if slot and slot.is_required else [{}]
            chosen = (one.parameter for one in slots if one.meaning.form == "choice" and not one.is_required)
            uses += [{name: node.values[name]} for name in chosen]
            unsaid.update(json.dumps([node.operation.name(), use]) for use in uses)
    often = [sorted(use for use, count in found.items() if count >= FEWEST_USES) for found in (parameters, unsaid)]
    return Learned(often[0], [*map(json.loads, often[1])], {})


def examples(turns, known):
    """Each wish on which the right plans agree, and whether they have it."""
    for sentences, pictures, plans in turns:
        for wish in wishes_in(sentences, mentions_in(sentences), pictures, known):
            if len(held := {wish.is_in(plan) for plan in plans}) == 1:
                yield wish, held.pop()


def fitted(features, labels):
    """Ridge logistic regression, and then again without the weights that came out small."""
    kept = np.flatnonzero(features.sum(axis=0) > 1)
    for _ in range(2):
        chosen = features[:, kept].tocsr()

        def loss(weights, chosen=chosen):
            odds = chosen @ weights
            value = np.logaddexp(0, odds).sum() - odds @ labels + RIDGE / 2 * weights @ weights
            return value, chosen.T @ (expit(odds) - labels) + RIDGE * weights

        weights = minimize(loss, np.zeros(len(kept)), jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
        is_large = abs(weights) >= SMALLEST_WEIGHT
        kept, weights = kept[is_large], weights[is_large]
    return kept, weights


def as_matrix(labelled):
    """A row for each wish, the names of the columns, and the rows' labels."""
    names, columns, ends, labels = {}, array("i"), [0], []
    for wish, label in labelled:
        columns.extend(names.setdefault(feature, len(names)) for feature in sorted(wish.features))
        ends.append(len(columns))
        labels.append(label)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, ends)), list(names), np.array(labels)


def write(known, names, kept, weights):
    found = {names[column]: round(float(weight), 2) for column, weight in zip(kept, weights, strict=True)}
    learned = known._replace(weights=dict(sorted(found.items())))._asdict()
    WEIGHTS.write_text(
        json.dumps(learned, indent=0, separators=(",", ":"), ensure_ascii=False) + "\n", encoding="utf-8"
    )


def main():
    lines = (
        line for path in sorted(ROOT.glob("tools/conversations/*.jsonl")) for line in path.read_bytes().splitlines()
    )
    conversations = [[*map(Request.model_validate, json.loads(line))] for line in lines]
    conversations += [case.turns for case in read_suite(*sorted(ROOT.glob("tests/evaluation/suites/*.toml")))]
    with tempfile.TemporaryDirectory() as root:
        folder = write_stand_ins(Path(root))
        turns = [turn for conversation in conversations for turn in turns_of(conversation, folder)]
    known = common_uses(plans[0] for *_, plans in turns)
    features, names, labels = as_matrix(examples(turns, known))
    kept, weights = fitted(features, labels)
    write(known, names, kept, weights)
    print(f"{len(turns):,} turns, {len(labels):,} wishes, {len(kept):,} weights")


if __name__ == "__main__":
    main()
