"""Scores a draft by how likely the message is to want what it has, given the grammar's closest reading."""

from collections.abc import Sequence
from functools import cached_property

from topopilot.commands.plan import Plan
from topopilot.commands.rearranging import can_share
from topopilot.commands.roles import Role
from topopilot.conversation.readings import Understanding
from topopilot.grammar.reading import LEFT, RIGHT, Reader
from topopilot.grammar.wishes import Wish, learned, wishes_in

# Scores are in log-odds.
_WORDS, _HAS, _LACKS = 0.75, 2.0, -1.3
"""A wish's odds are so many times those of its words, and so much more if the closest reading has it or lacks it.

They are rounded from a fit to conversations that neither the grammar nor the weights had seen.
"""

_WHOLE, _REMARK = 1.2, 1.5
"""How much more a reading is trusted if it has read every word, and where a whole sentence asks for nothing."""

_TROUBLE, FAULT = 0.2, 2.5
"""What it takes from a score to have trouble, and to lack a value, need another pane or change nothing."""

_REFUSING = 6.5
"""A refusal scores so much less than a plan that met every likely wish would, or a quarter less."""

_MOST_DOUBTED, _UNLIKELY = 5, -7


class DraftScores:
    """`pictures` ends with the one on show, if there is any."""

    def __init__(self, reader: Reader, pictures: Sequence[Plan], closest: Understanding) -> None:
        self._reader, self._pictures, self._closest = reader, pictures, closest

    def plan(self, found: Understanding | None = None) -> Plan:
        """That of a reading, or else the picture on show."""
        return (found and found.plan) or next(reversed(self._pictures), Plan())

    @cached_property
    def had(self) -> dict[Wish, bool]:
        """Whether the closest reading meets each wish. Most uses of a number are too unlikely to be weighed."""
        wishes = wishes_in(self._reader.sentences, self._reader.mentions, self._pictures, learned())
        had = {wish: wish.is_in(self.plan(self._closest)) for wish in wishes}
        return {wish: met for wish, met in had.items() if met or wish.sort != "value" or wish.log_odds > _UNLIKELY}

    @cached_property
    def _odds(self) -> dict[Wish, float]:
        more, acts = _WHOLE * self._closest.is_whole, self._closest.acts
        trust = {True: _HAS + more, False: _LACKS - more} if acts else {True: 0, False: 0}
        remarks = self._reader.only_remarked if acts else []
        return {
            wish: _WORDS * wish.log_odds + trust[had] - _REMARK * (wish.mention in remarks and not had)
            for wish, had in self.had.items()
        }

    def doubted(self, limit: float) -> list[Wish]:
        """The wishes on which the closest reading's odds of being right are under the limit, the lowest first."""
        margins = {wish: odds if self.had[wish] else -odds for wish, odds in self._odds.items()}
        able = (wish for wish, margin in margins.items() if margin < limit / (1 + (wish.sort == "unsaid")))
        return sorted(able, key=margins.__getitem__)[:_MOST_DOUBTED]

    def score(self, found: Understanding) -> float:
        if not found.acts:
            best = sum(odds for odds in self._odds.values() if odds > 0)
            return best - max(_REFUSING, best / 4)
        plan = self.plan(found)
        held = sum(odds for wish, odds in self._odds.items() if wish.is_in(plan))
        is_idle = bool(self._pictures) and plan.outline() == self.plan().outline() and found.is_about_picture
        return held - _TROUBLE * found.trouble - FAULT * (unfinished(plan) + is_idle + self._is_out_of_order(plan) / 2)

    def _is_out_of_order(self, plan: Plan) -> bool:
        """Whether the panes of a first picture aren't as the message has them: by their sides, or else in turn."""
        panes = [Plan(pane) for pane in plan.panes]
        if self._pictures or len(panes) < 2:
            return False
        holders = {w.mention: [at for at, pane in enumerate(panes) if w.is_in(pane)] for w in self.had if w.mention}
        own = {mention: found[0] for mention, found in holders.items() if len(found) == 1}
        if sides := [place for place in self._reader.places if place.meanings[0] in (LEFT, RIGHT)]:
            ends = {LEFT: 0, RIGHT: len(panes) - 1}
            return bool(own) and any(own[place.nearest(own)] != ends[place.meanings[0]] for place in sides)
        order = list(dict.fromkeys(own.values()))
        return order != sorted(order)


def unfinished(plan: Plan) -> int:
    """How many of its operations lack a value, and how many of its panes can't be drawn."""
    nodes = [node for item in plan.items for node in item.chain if node.role is not Role.PREPARATION]
    lacking = {node.operation: node.role for node in nodes if node.operation.lacking(node.values)}
    # A derivation is seldom asked for without its values.
    return sum(2 if role is Role.DERIVATION else 1 for role in lacking.values()) + clashes(plan)


def clashes(plan: Plan) -> int:
    return sum(not can_share(pane) for pane in plan.panes)
