"""The built-in orchestrator's part in a question about results: it finds the steps meant, and calls `query`."""

from collections.abc import Sequence

from topopilot.agents.building import Builder, conclude, in_users_words, listed, reworded
from topopilot.conversation.gate import Gate, Verdict
from topopilot.conversation.session import Words
from topopilot.data.kinds import kinds_called
from topopilot.data.points import Points
from topopilot.data.rows import sorts_of
from topopilot.language.plan import Item, Plan, Step, data_type, plan_of
from topopilot.language.questions import Enquiry
from topopilot.language.standing import Standing
from topopilot.language.thread import understand_thread
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, kinds_slot, with_role
from topopilot.language.words.tokenizing import tokenize

Chain = list[Step]


def in_question(gate: Gate) -> tuple[Plan, Standing]:
    """What a question is about by default: the picture, unless the last question was about other data."""
    shown, asked = plan_of(gate.transcript.current), gate.transcript.asked
    if asked is None:
        return shown, gate.standing
    earlier = plan_of(asked.workflow, ends=asked.nodes)
    if set(earlier.paths) <= set(shown.paths):
        return shown, Standing(gate.transcript.shown)
    for item in earlier.items:
        item.refit()
    return earlier, Standing([*gate.transcript.shown, asked.workflow])


def pointed_at(gate: Gate) -> Plan | None:
    """With no picture, "show them" means all of what the last question counted."""
    asked, tokens = gate.transcript.asked, tokenize(gate.messages[0].text, gate.folder)
    if gate.transcript.current or not asked or asked.query.ask != "count" or asked.query.where:
        return None
    points = any(token.has(Cue.THEM) for token in tokens) and not any(token.path for token in tokens)
    return in_question(gate)[0] if points else None


def inquire(gate: Gate, enquiry: Enquiry) -> Verdict | Words:
    """Raises as `understand_thread` does."""
    if enquiry.unaccounted:
        return _refusal(f"I couldn't account for {listed(enquiry.unaccounted)} in that question")
    (plan, standing), doubts = in_question(gate), list(enquiry.doubts)
    plain = not enquiry.qualified and len(gate.messages) == 1
    chains = [chain for item in plan.items for chain in _chains(item, enquiry) if plain and _covers(chain, enquiry)]
    inner = reworded(gate, _as_an_export(enquiry, plan))
    inner.standing = standing
    if not chains:
        if not (enquiry.named or enquiry.query.get("kinds") or _hosts(enquiry, plan) or enquiry.is_of_a_field):
            return _refusal(_lacking(enquiry))
        found = understand_thread([(m.text, m.answering) for m in inner.messages], plan, standing, gate.folder)
        if found.leftover:
            return _refusal(f"I couldn't account for {listed(found.leftover)} in that question")
        doubts += found.doubts
        chains = [chain for save in found.saves for item in save.items for chain in _chains(item, enquiry)]
        if not chains:
            return _refusal(_lacking(enquiry))
    builder = Builder(inner)
    steps = list(dict.fromkeys(builder.add(chain) for chain in chains))
    return in_users_words(conclude(inner, "query", steps=steps, query=enquiry.query, doubts=doubts), gate, enquiry.head)


def _refusal(reason: str) -> Words:
    return Words("refused", f"{reason}, so I computed nothing. `help` lists what I can do.")


def _lacking(enquiry: Enquiry) -> str:
    rows = enquiry.query.get("rows")
    makers = [
        operation.label
        for operation in (*with_role(Role.DESCRIPTOR), *with_role(Role.FOLLOWER))
        if rows in sorts_of(operation.gives)
    ]
    hint = f" (they could be those of the {' or the '.join(makers[:3])})" if makers else ""
    return f"I can't tell which {rows or 'results'} you mean{hint}"


def _chains(item: Item, enquiry: Enquiry) -> list[Chain]:
    """The beginnings of an item's chain whose results have the rows asked about."""
    if enquiry.is_of_a_field:
        return [item.data]
    start = [*item.data, *filter(None, [item.preparation])]
    chains = [[*start, *item.analysis[:length]] for length in range(1, len(item.analysis) + 1)]
    rows = enquiry.query.get("rows")
    if not rows and enquiry.query.get("kinds"):
        rows = "nodes" if any("nodes" in sorts_of(op.gives) for op in enquiry.named) else "points"
    fitting = [chain for chain in chains if (sorts := sorts_of(chain[-1].operation.gives)) and rows in (None, *sorts)]
    return fitting if enquiry.head else fitting[-1:]


def _covers(chain: Chain, enquiry: Enquiry) -> bool:
    """Whether a result on show holds all that is asked about. Unless kinds are named, "critical points" means all."""
    if enquiry.named and not any(step.operation in enquiry.named for step in chain):
        return False
    given = data_type(chain)
    if not given or not issubclass(given.data, Points):
        return True
    kinds = given.data.kinds(given.grid.dimension)
    asked = kinds_called(enquiry.query.get("kinds", ()), kinds)
    if enquiry.query.get("kinds") and not asked:
        return False
    for step in chain:
        if (slot := kinds_slot(step.operation)) and (kept := step.value(slot.parameter)):
            wanted = asked or (kinds if enquiry.named else ())
            if not set(wanted) <= set(kinds_called(kept, kinds)):
                return False
    return True


def _hosts(enquiry: Enquiry, plan: Plan) -> Sequence[Step]:
    """The steps on show that a bare noun, such as "regions", can stand for."""
    bare = not enquiry.named and not enquiry.query.get("kinds") and not enquiry.is_of_a_field
    return [chain[-1] for item in plan.items for chain in _chains(item, enquiry) if bare]


def _as_an_export(enquiry: Enquiry, plan: Plan) -> str:
    """An export is how the parser is asked for a result that isn't drawn."""
    hosts = {step.operation.words[0] for step in _hosts(enquiry, plan)}
    whole = not enquiry.query.get("kinds") and any(kinds_slot(op) for op in enquiry.named[:1])
    subject = "the field" if enquiry.is_of_a_field else " and ".join(sorted(hosts))
    rest = enquiry.rest.replace(enquiry.head, f"all {enquiry.head}", 1) if whole else enquiry.rest
    return " ".join(filter(None, ["export", subject, rest]))
