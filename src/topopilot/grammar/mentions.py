"""The things and values that a message mentions, whatever its sentences say of them, and whether a plan has each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from topopilot.commands.editing import has_term, kinds_in
from topopilot.commands.plan import Item, Plan, PlanNode, arrays_of, paths_of, with_inputs
from topopilot.commands.types import DataPhrase, Paint, Quantity, Setting, Term
from topopilot.grammar.lattice import Edge, Sentence
from topopilot.grammar.numbers import Number

Sort = Literal["result", "step", "picture", "choice", "color", "part", "number", "array", "path", "kind", "place"]
_SORTS: dict[str, Sort] = {
    "ARRAY": "array",
    **dict.fromkeys(("RESULT", "RESULTS"), "result"),
    **dict.fromkeys(("DERIVED", "STEP", "STEPPED", "FOLLOWER", "FORMULA"), "step"),
    **{"PICTURE": "picture", "KIND": "kind", "PART": "part", "CHOICE": "choice", "NUMBER": "number", "PATH": "path"},
    **dict.fromkeys(("COLOR", "COLORMAP", "PLAIN_COLORMAP"), "color"),
}
"""A phrase of several classes is of the first sort."""


@dataclass(frozen=True, eq=False)
class Mention:
    """`meanings` are all that the phrase may stand for. `places` has each sentence's number and the phrase in it."""

    sort: Sort
    meanings: tuple[Any, ...]
    places: tuple[tuple[int, Edge], ...]
    words: str

    @property
    def start(self) -> tuple[int, int]:
        return self.places[0][0], self.places[0][1].start

    def nearest(self, others: Iterable["Mention"]) -> "Mention":
        """One in the same sentence if there is any. Of two that are as near, the earlier."""
        return min(
            others,
            key=lambda other: min(
                (abs(number - theirs), max(edge.start - own.end, own.start - edge.end), edge.start > own.start)
                for number, own in self.places
                for theirs, edge in other.places
            ),
        )

    def is_in(self, plan: Plan) -> bool:
        return any(has_meaning(meaning, plan) for meaning in self.meanings)


def has_meaning(meaning: Any, plan: Plan) -> bool:
    if isinstance(meaning, Term):
        return any(has_term(item, meaning) or _is_painted(item, meaning) for item in plan.items)
    return any(_has(node, meaning) for item in plan.items for node in with_inputs(item.nodes))


def _is_painted(item: Item, term: Term) -> bool:
    """The maxima of a tree have no node of their own, and may be named to colour them."""
    keys = () if item.kinds_slot else item.nodes[-1].values.get("colors", ())
    return any(key[:5] == kind[:5] for key in keys for option in term.options for kind in kinds_in(option))


def mentions_in(sentences: Sequence[Sentence]) -> list[Mention]:
    """One for each meaning, however often it is said. Of phrases that overlap, the first and longest counts."""
    found: dict[tuple[Sort, Any], tuple[list[Any], list[tuple[int, Edge]]]] = {}
    order = list(_SORTS)
    for number, sentence in enumerate(sentences):
        edges, end = [edge for edge in sentence.edges if edge.category in _SORTS], 0
        for edge in sorted(edges, key=lambda one: (one.start, -one.end, bool(one.note), order.index(one.category))):
            if edge.start >= end:
                meanings, places = found.setdefault((_SORTS[edge.category], edge.atoms[0]), ([edge.atoms[0]], []))
                meanings += [one.atoms[0] for one in edges if one[:2] == edge[:2] and one.note <= edge.note]
                places.append((number, edge))
                end = edge.end
    return [
        Mention(sort, tuple(meanings), tuple(places), sentences[places[0][0]].words(*places[0][1][:2]))
        for (sort, _), (meanings, places) in found.items()
    ]


def _has(node: PlanNode, meaning: Any) -> bool:
    if isinstance(meaning, Number):
        return any(number == meaning.value for number in numbers_in(tuple(node.values.values())))
    if isinstance(meaning, DataPhrase):
        names = (*paths_of(node), *arrays_of(node)) if "path" in node.values else ()
        return node.operation in meaning.loaders or any(name in names for name in (*meaning.paths, *meaning.arrays))
    assert isinstance(meaning, Setting)
    if meaning.bounds:  # A part, such as the boundary, is named to leave it out.
        return node.values.get(meaning.bounds[0].column.removeprefix("on_")) is False
    option = meaning.option_for(node.operation)
    return bool(option and option.values and all(_is_part(value, node.value(name)) for name, value in option.values))


def _is_part(value: Any, whole: Any) -> bool:
    if isinstance(value, Paint):
        return value.color in (whole or {}).values()
    return set(value) <= set(whole or ()) if isinstance(value, tuple) else bool(value == whole)


def numbers_in(value: Any) -> Iterator[float]:
    if isinstance(value, Quantity):
        yield value.number
    elif isinstance(value, tuple | list):
        yield from (number for part in value for number in numbers_in(part))
    elif type(value) in (int, float):
        yield value
