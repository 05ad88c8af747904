"""A parser for a context-free grammar over a lattice of phrases, which keeps the cheapest few readings of each span.

Parser libraries take one sequence of tokens and accept or reject it. Here phrases overlap ("contour", "contour tree"),
a rule's action may veto a reading, and a draft needs the readings that pass over least.

A rule is `name = items -> action | items ...`. An item is a rule, a lexical class in capitals, 'words/other words',
a (group | of alternatives), or any of these with ?, * or +. `@name` leaves a mark for the action, `$2` adds to the
cost, and `~` or `~2` makes the reading a guess at that cost. A guess is never run unasked.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_GUESS_COST = 6
_ITEM = re.compile(r"'[^']+'|->|[@$~]?[\w.]+|\S")

Atoms = tuple[Any, ...]
Action = Callable[[Atoms, str], Atoms | None]
"""Takes what the rule's items gave and the words that they cover. None rejects the reading."""


class Guess(NamedTuple):
    """Tokens that were passed over, or with a `note`, read in a way that the user must confirm."""

    start: int
    end: int
    note: str = ""


class Parse(NamedTuple):
    cost: float
    atoms: Atoms = ()
    guesses: tuple[Guess, ...] = ()

    def then(self, other: "Parse") -> "Parse":
        return Parse(self.cost + other.cost, self.atoms + other.atoms, self.guesses + other.guesses)


Ends = dict[int, list[Parse]]
"""The readings that reach each position, cheapest first. They are shared, and never changed."""

_NOTHING = [Parse(0)]


@dataclass(eq=False)
class RuleNode:
    """`first` are the lexical classes that it can begin with."""

    kind: str
    name: str = ""
    parts: list["RuleNode"] = field(default_factory=list)
    first: frozenset[str] = frozenset()
    may_be_empty: bool = False


class Grammar:
    def __init__(self, text: str, actions: Mapping[str, Action]) -> None:
        self.actions, self.rules = actions, dict[str, RuleNode]()
        self.literals: set[str] = set()
        self._nodes: list[RuleNode] = []
        plain = re.sub(r"(?m)^\s*#.*", "", text)
        for name, body in re.findall(r"(?ms)^(\w+) *=(.*?)(?=^\w+ *=|\Z)", plain):
            self.rules[name] = self._alternatives([" ".join(item.split()) for item in _ITEM.findall(body)][::-1])
        while sum(map(self._widen, self._nodes)):
            pass

    def _node(self, kind: str, name: str = "", parts: Sequence[RuleNode] = ()) -> RuleNode:
        self._nodes.append(RuleNode(kind, name, list(parts)))
        return self._nodes[-1]

    def _alternatives(self, items: list[str]) -> RuleNode:
        options = []
        while True:
            parts, action = [], ""
            while items and items[-1] not in ("|", ")"):
                if items[-1] == "->":
                    items.pop()
                    action = items.pop()
                else:
                    parts.append(self._item(items))
            options.append(self._node("sequence", action, parts))
            if not items or items.pop() == ")":
                return self._node("choice", parts=options)

    def _item(self, items: list[str]) -> RuleNode:
        item = items.pop()
        if item == "(":
            node = self._alternatives(items)
        elif item[0] in "@$~":
            node = self._node(item[0], item[1:])
        else:
            self.literals |= {item} if item[0] == "'" else set()
            node = self._node("class" if item[0] == "'" or item.isupper() else "rule", item)
        return self._node(items.pop(), parts=[node]) if items and items[-1] in ("?", "*", "+") else node

    def _widen(self, node: RuleNode) -> bool:
        parts = [self.rules[node.name]] if node.kind == "rule" else node.parts
        if node.kind == "sequence":
            solid = next((place for place, part in enumerate(parts) if not part.may_be_empty), len(parts))
            parts, empty = parts[: solid + 1], solid == len(parts)
        else:
            empty = node.kind in "?*@$~" or any(part.may_be_empty for part in parts)
        first = frozenset({node.name} if node.kind == "class" else ()).union(*(part.first for part in parts))
        changed, node.first, node.may_be_empty = (first, empty) != (node.first, node.may_be_empty), first, empty
        return changed


Lattice = Sequence[Mapping[str, Sequence[tuple[int, Parse]]]]
"""For each position and lexical class, where each phrase of that class ends, and what it means."""


class Chart:
    """`expected` gathers the lexical classes that could come after the last token, if it is asked to `look_ahead`."""

    def __init__(
        self,
        grammar: Grammar,
        lattice: Lattice,
        words: Callable[[int, int], str],
        look_ahead: bool = False,
        beam: int = 6,
    ):
        self._beam = beam
        self._grammar, self._lattice, self._words = grammar, lattice, words
        self._open_end = len(lattice) - 1 if look_ahead else -1
        self._known: dict[tuple[RuleNode, int], Ends] = {}
        self.expected: set[str] = set()

    def parse(self, rule: str, start: int) -> Ends:
        return self._from(self._grammar.rules[rule], start)

    def _from(self, node: RuleNode, start: int) -> Ends:
        if start == self._open_end:
            self.expected |= node.first
        if node.first.isdisjoint(self._lattice[start]):
            if not node.may_be_empty:
                return {}
            if node.kind in "?*" and not node.parts[0].may_be_empty:
                return {start: _NOTHING}
        found = self._known.get((node, start))
        if found is None:
            found = self._known[node, start] = self._readings(node, start)
        return found

    def _readings(self, node: RuleNode, start: int) -> Ends:
        match node.kind:
            case "class":
                return self._gathered(self._lattice[start][node.name])
            case "sequence":
                return self._sequence(node, start)
            case "rule":
                return self._from(self._grammar.rules[node.name], start)
            case "choice" | "?":
                present, is_end = self._lattice[start], start == self._open_end
                able = [
                    part for part in node.parts if is_end or part.may_be_empty or not part.first.isdisjoint(present)
                ]
                found = [{start: _NOTHING}] * (node.kind == "?") + [self._from(part, start) for part in able]
                found = list(filter(None, found))
                readings = ((end, parse) for ends in found for end, parses in ends.items() for parse in parses)
                return found[0] if len(found) == 1 else self._gathered(readings)
            case "*" | "+":
                return self._gathered(
                    [(start, Parse(0))] * (node.kind == "*") + [*self._repeated(node.parts[0], start)]
                )
            case "@":
                return {start: [Parse(0, (node.name,))]}
            case _:
                return {start: [Parse(float(node.name or _GUESS_COST))]}

    def _after(self, ends: Ends, part: RuleNode) -> list[tuple[int, Parse]]:
        return [
            (end, before if afters is _NOTHING else before.then(after))
            for middle, befores in ends.items()
            for end, afters in self._from(part, middle).items()
            for before in befores
            for after in afters
        ]

    def _repeated(self, part: RuleNode, start: int) -> Iterator[tuple[int, Parse]]:
        waiting: Ends = {start: [Parse(0)]}
        while waiting:
            middle = min(waiting)
            best = self._best(waiting.pop(middle))
            yield from ((middle, parse) for parse in best if middle > start)
            for end, parse in self._after({middle: best}, part):
                if end > middle:
                    waiting.setdefault(end, []).append(parse)

    def _sequence(self, node: RuleNode, start: int) -> Ends:
        ends = self._from(node.parts[0], start)
        for part in node.parts[1:]:
            if not (ends and (ends := self._gathered(self._after(ends, part)))):
                return {}
        is_guess = any(part.kind == "~" for part in node.parts)
        if not (ends and (node.name or is_guess)):
            return ends
        found = []
        for end, parses in ends.items():
            words = self._words(start, end)
            guessed = (Guess(start, end, f"I had to guess what {words!r} means"),) if is_guess else ()
            for parse in parses:
                atoms = self._grammar.actions[node.name](parse.atoms, words) if node.name else parse.atoms
                found += [] if atoms is None else [(end, Parse(parse.cost, atoms, parse.guesses + guessed))]
        return self._gathered(found)

    def _gathered(self, readings: Iterable[tuple[int, Parse]]) -> Ends:
        ends: Ends = {}
        for end, parse in readings:
            ends.setdefault(end, []).append(parse)
        for end, parses in ends.items():
            if len(parses) > 1:
                ends[end] = self._best(parses)
        return ends

    def _best(self, parses: list[Parse]) -> list[Parse]:
        kept: list[Parse] = []
        for parse in sorted(parses, key=lambda parse: parse.cost):
            # A guess never hides a strict reading of the same words.
            if (len(kept) < self._beam or (not parse.guesses and all(other.guesses for other in kept))) and (
                all(parse.atoms != other.atoms or (other.guesses and not parse.guesses) for other in kept)
            ):
                kept.append(parse)
        return kept
