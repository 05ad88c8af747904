"""What a message may want of a plan, and how likely each wish is. It ranks drafts, and never lets one run unasked.

Each likelihood is a logistic regression on the message's words. tools/fit_wishes.py fits the weights in wishes.json
to labelled conversations.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from importlib.resources import files
from typing import Any, NamedTuple

from topopilot.commands.editing import overlap
from topopilot.commands.plan import Plan, with_inputs
from topopilot.commands.roles import Role, Slot, all_slots, guardrails, role, slots_of
from topopilot.commands.types import Option, Setting, Term
from topopilot.grammar.actions import every
from topopilot.grammar.features import Features
from topopilot.grammar.lattice import Sentence
from topopilot.grammar.mentions import Mention, has_meaning, numbers_in
from topopilot.grammar.slots import for_slots
from topopilot.grammar.vocabulary import Slots
from topopilot.workflow.guardrails import Prepared
from topopilot.workflow.registry import operation_named


class Learned(NamedTuple):
    """The `parameters` that a number may be for, and the operations and values that may be wanted `unsaid`."""

    parameters: Sequence[str]
    unsaid: Sequence[tuple[str, dict[str, Any]]]
    weights: dict[str, float]


@cache
def learned() -> Learned:
    return Learned(**json.loads(files(__package__).joinpath("wishes.json").read_bytes()))


@dataclass(frozen=True, eq=False)
class Wish:
    """Its `sort` is that of a mention, or one of these.

    "value": a number or a colour that is mentioned, for one parameter. "unsaid": an operation that no known phrase
    names. "layer" and "level": a result on show, or one of its list of numbers, that isn't mentioned. "field": a
    picture of a field, and "prepared": one of a simplified field. "panes": more than one. "undo": the picture before.
    """

    sort: str
    features: frozenset[str]
    is_in: Callable[[Plan], bool]
    meaning: Any = None
    mention: Mention | None = None

    @cached_property
    def log_odds(self) -> float:
        weights = learned().weights
        return sum(weights[feature] for feature in weights.keys() & self.features)


def wishes_in(
    sentences: Sequence[Sentence], mentions: Sequence[Mention], pictures: Sequence[Plan], known: Learned
) -> list[Wish]:
    """`pictures` ends with the one on show. The wishes of mentions come first, in the order of the message."""
    text, picture = Features(sentences, mentions), pictures[-1] if pictures else Plan()
    on_show = [f"shown {node.operation.name()}" for item in picture.items for node in item.nodes]
    meant = [meaning for one in mentions for meaning in one.meanings if isinstance(meaning, Term | Setting)]
    found: list[Wish] = []

    def add(sort: str, said: Iterable[str], groups: Sequence[str], test: Callable[[Plan], bool], *more: Any) -> None:
        """Each feature has a weight in each of the groups. The group * is by whether the picture has it already."""
        state = "first" if not picture.items else "shown" if test(picture) else "new"
        prefixes = [group.replace("*", state) for group in groups]
        found.append(Wish(sort, frozenset(f"{start}: {one}" for one in said for start in prefixes), test, *more))

    may_prepare = _may_prepare(sentences, mentions, picture)
    for mention in mentions:
        said = [*text.round(mention)]
        add(mention.sort, said, ("", mention.sort, "*"), mention.is_in, mention.meanings[0], mention)
        said += [*text.named(), *on_show]
        for name, setting in _settings(mention, known.parameters, may_prepare):
            test = partial(_has_value, name, mention.meanings[0].value)
            add("value", said, ("value", f"value {name}"), test, setting, mention)
        if mention.sort == "color" and (colormap := _as_colormap(mention.meanings[0])):
            add("value", said, ("value colormap",), partial(has_meaning, colormap), colormap, mention)
    whole, numbers = [*text.all_over(3), *on_show], {one.meanings[0].value for one in mentions if one.sort == "number"}
    add("field", whole, ("field", "field *"), lambda plan: any(not item.analysis for item in plan.items))
    add("prepared", whole, ("prepared",), lambda plan: any(i.preparation and not i.analysis for i in plan.items))
    add("panes", whole, ("panes", "panes *"), lambda plan: len(plan.panes) > 1)
    if pictures[1:]:
        add("undo", whole, ("undo",), lambda plan: plan.outline() == pictures[-2].outline())
    for slot, number in (level for level in _levels(picture) if level[1] not in numbers):
        level = Setting((Option(slot.operation, ((slot.parameter, (number,)),)),))
        test = partial(_has_value, slot.parameter, number)
        add("level", [*whole, f"numbers {bool(numbers)}"], ("level",), test, level)
    layers = dict.fromkeys(Option(item.analysis[0].operation) for item in picture.items if item.analysis)
    for option in (option for option in layers if not _is_named(option, meant)):
        add("layer", [*whole, option.operation.name()], ("layer",), partial(_has_option, option), Term((option,)))
    whole = [*text.all_over(2), *on_show]
    for name, values in known.unsaid:
        given = tuple((key, tuple(value) if isinstance(value, list) else value) for key, value in values.items())
        if not (_is_named(option := Option(operation_named(name), given), meant) or _has_option(option, picture)):
            add("unsaid", whole, (f"{name} {[*values.values()]}",), partial(_has_option, option), Term((option,)))
    return found


def _levels(picture: Plan) -> list[tuple[Slot, float]]:
    nodes = (node for item in picture.items for node in item.analysis)
    lists = ((slot, node.values.get(slot.parameter)) for node in nodes for slot in slots_of(node.operation, "numbers"))
    return list(dict.fromkeys((slot, number) for slot, listed in lists for number in listed or ()))


def _may_prepare(sentences: Sequence[Sentence], mentions: Sequence[Mention], picture: Plan) -> bool:
    """A stray number is never a threshold: one must be spoken of, be in force, or be due to be asked for."""
    taken = {(number, at) for one in mentions for number, edge in one.places for at in range(edge.start, edge.end)}
    edges = (edge for number, one in enumerate(sentences) for edge in one.edges if (number, edge.start) not in taken)
    said = {slot.operation for edge in edges for named in every(Slots, edge.atoms) for slot in named.slots}
    results = {operation for one in mentions for term in every(Term, one.meanings) for operation in term.operations}
    results |= {node.operation for item in picture.items for node in item.chain}
    is_asked = any(rail.question for operation in results for rail in guardrails(operation, Prepared))
    return is_asked or any(role(operation) is Role.PREPARATION for operation in said | results)


@cache
def _slots_called(name: str) -> list[Slot]:
    return [slot for slot in all_slots("number", "numbers") if slot.parameter == name]


def _settings(mention: Mention, parameters: Sequence[str], may_prepare: bool) -> Iterator[tuple[str, Setting]]:
    for name in parameters if mention.sort == "number" else ():
        is_free = may_prepare or mention.meanings[0].percent
        slots = [slot for slot in _slots_called(name) if is_free or role(slot.operation) is not Role.PREPARATION]
        if isinstance(setting := for_slots(slots, mention.meanings[:1], mention.words), Setting):
            yield name, setting


def _as_colormap(setting: Setting) -> Setting | None:
    """Of a word such as "gray", which is a colour too."""
    options = tuple(option for option in setting.options if "colormap" in dict(option.values))
    return replace(setting, options=options) if options and options != setting.options else None


def _has_value(name: str, number: float, plan: Plan) -> bool:
    return any(number in numbers_in(node.values.get(name)) for item in plan.items for node in with_inputs(item.nodes))


def _is_named(option: Option, meanings: Sequence[Term | Setting]) -> bool:
    """The kinds of a result that is named are for the user to say, but another of its values may go unsaid."""
    is_result = not option.values or isinstance(option.values[0][1], tuple)
    others = (other for one in meanings if is_result == isinstance(one, Term) for other in one.options)
    return any(other.operation is option.operation and (is_result or other == option) for other in others)


def _has_option(option: Option, plan: Plan) -> bool:
    return any(
        all(
            overlap(value, node.value(name) or ()) if isinstance(value, tuple) else node.value(name) == value
            for name, value in option.values
        )
        for item in plan.items
        if (node := item.node(option.operation))
    )
