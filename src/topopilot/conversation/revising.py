"""Makes the drafts of a request: the grammar's closest, and revisions of it by what the words are likely to want."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from topopilot.commands.binding import things_of
from topopilot.commands.plan import Plan, plan_of
from topopilot.commands.rearranging import can_share
from topopilot.commands.resolution import Misfit
from topopilot.commands.types import Ask, Command, Hide, Remove, Replace, Save, Show
from topopilot.conversation.draft_scores import FAULT, DraftScores, clashes, unfinished
from topopilot.conversation.readings import OpenRequest, Understanding
from topopilot.grammar.granting import composing, editing
from topopilot.grammar.reading import Interpretation, Reader
from topopilot.grammar.wishes import Wish
from topopilot.workflow.parameters import phrases

_REVISED, _ASSEMBLED = 0.5, 0.8
"""What it takes from a draft's score to be a revision of the closest reading, and to be made of wishes alone."""

_FURTHEST = 5.5
"""A draft that scores so much less than the best isn't offered."""

_APART = phrases("pane, window, view, box, separate, compar, twice, side, beside, next, adjacent, left")
_TOGETHER = phrases("same, single, together, overla, superimpos")

Wanted = Mapping[Wish, bool]


class Revising:
    """`reader` has read the request, which is message `at`. Any draft but the closest reading waits for a yes."""

    def __init__(
        self, request: OpenRequest, readings: Sequence[Sequence[Interpretation]], reader: Reader, at: int
    ) -> None:
        self._request, self._readings, self._reader, self._at = request, readings, reader, at
        self._closest, self._pictures = request.closest(readings), [*map(plan_of, request.history.shown[-2:])]
        self._scores = DraftScores(reader, self._pictures, self._closest)
        self._commands, self._plan = self._closest.thread[at].commands, self._scores.plan(self._closest)

    def likeliest(self) -> Understanding:
        """Only those drafts are made that may be likelier than the closest reading."""
        found = self._closest
        is_refused = not found.acts and (found.is_whole or found.beyond or self._reader.is_a_question)
        if is_refused or not found.is_about_picture or (found.is_whole and clashes(self._plan)):
            return found
        is_sound = found.acts and not (unfinished(self._plan) or found.trouble)
        if found.is_whole:
            has_verbs = not any(command.bare for command in self._commands)
            return found if is_sound and has_verbs else self._with_second_opinion()
        against = self._scores.doubted(-_REVISED)
        return found if is_sound and not against else self._ranked([against, *([one] for one in against[:2])])[0]

    def others(self) -> list[Understanding]:
        """The other drafts that are worth offering, the likeliest first."""
        against, doubted, had = self._scores.doubted(-_REVISED), self._scores.doubted(_FURTHEST), self._scores.had
        rivals = (pair for pair in combinations(doubted, 2) if pair[0].sort == pair[1].sort != "unsaid")
        swaps = [pair for pair in rivals if had[pair[0]] != had[pair[1]]]
        nearby = ([one for one in doubted if (one in against) != (one is wish)] for wish in doubted)
        readings = map(self._request.tried, self._request.threads(self._readings)[:6])
        found = self._ranked([against, *([wish] for wish in doubted), *nearby, *swaps], [*readings])
        first = self.likeliest().outline
        return [one for one in found if one.acts and one.outline != first and not unfinished(self._scores.plan(one))]

    def _with_second_opinion(self) -> Understanding:
        """Every word was read, so nothing that they name is lacking. But a list with no verb is read loosely."""
        found, had = self._closest, self._scores.had
        is_told = any(thing.pointer == "field" for one in self._commands if not one.bare for thing in things_of(one))
        open_sorts = ("panes", "undo", "layer", *["field"] * (not is_told))
        doubted = self._scores.doubted(2 * FAULT if unfinished(self._plan) else -_REVISED)
        against = [one for one in doubted if one.sort in open_sorts or (one.sort in ("result", "step") and had[one])]
        best = self._ranked([[one] for one in against[:3]], from_wishes=False)[0] if against else found
        # "The maxima on a.vti" may or may not want that field drawn.
        field = next(wish for wish in had if wish.sort == "field")
        is_unsure = not (is_told or self._pictures) and field.log_odds * (1 if had[field] else -1) < -_REVISED
        if best is found and is_unsure:
            return replace(found, doubts=(*found.doubts, _guess(field, had[field])))
        return best

    def _ranked(
        self, changes: Sequence[Sequence[Wish]], others: Sequence[Understanding] = (), from_wishes: bool = True
    ) -> list[Understanding]:
        """Each change turns round some wishes of the closest reading."""
        drafts, had = [(one, _REVISED) for one in others], self._scores.had
        for change in dict.fromkeys(map(frozenset, [[], *changes])):
            wanted = {wish: had[wish] != (wish in change) for wish in had}
            drafts += [(one, _REVISED) for one in self._revised(wanted)] if change else []
            drafts += [(one, _ASSEMBLED) for one in self._assembled(wanted)] if from_wishes else []
        if from_wishes:
            drafts += [(one, _ASSEMBLED) for one in self._assembled({wish: wish.log_odds > 0 for wish in had})]
        drafts = [(self._closest, 0), *(pair for pair in drafts if pair[0].acts and not self._guesses_layout(pair[0]))]
        scores = sorted(((self._scores.score(one) - cost, one) for one, cost in drafts), key=lambda pair: -pair[0])
        alike: dict[str, list[Understanding]] = {}
        for one in (one for score, one in scores if score > scores[0][0] - _FURTHEST):
            alike.setdefault(one.outline, []).append(one)
        # Of the drafts that come to one plan, that is shown which has read most.
        return [self._explained(min(same, key=lambda one: len("".join(one.unread)))) for same in alike.values()]

    def _guesses_layout(self, found: Understanding) -> bool:
        """Whether it parts fields that can't share a pane, with no word for that. The user is asked instead."""
        plan = self._scores.plan(found)
        is_said = self._reader.says(_APART) and not (clashes(self._plan) and self._reader.says(_TOGETHER))
        is_parted = len(plan.panes) > max(1, len(self._plan.panes)) and not is_said
        return is_parted and not can_share([item for item in plan.items if item.occupies != "pane"])

    def _explained(self, found: Understanding) -> Understanding:
        """Its doubts name the guesses that no word of the message shows."""
        if found is self._closest:
            return found
        plan, closest = self._scores.plan(found), self._closest
        changed = [
            (wish, not had) for wish, had in self._scores.had.items() if wish.is_in(plan) != had and closest.acts
        ]
        reasons = [str(closest.result).rstrip(".")] if isinstance(closest.result, Misfit) else []
        doubts = tuple(filter(None, (*reasons, *found.doubts, *(_guess(*change) for change in changed))))
        return replace(
            found, doubts=doubts or ("I had to guess how your words belong together",), beyond=closest.beyond
        )

    def _revised(self, wanted: Wanted) -> Iterator[Understanding]:
        """It reads the words again, and then adds commands for the wishes that this hasn't met."""
        changed = [(w.mention, side) for w, side in wanted.items() if side != self._scores.had[w] and w.mention]
        barred = [mention for mention, side in changed if not side]
        readings = list(self._readings)
        readings[self._at] = self._reader.leaning([mention for mention, _ in changed if mention not in barred], barred)
        yield (found := self._request.closest(readings, mends=False) if changed else self._closest)
        unmet, reading = _unmet(wanted, self._scores.plan(found)), found.thread[self._at]
        commands = reading.commands
        if any(wish.sort == "layer" and side for wish, side in unmet.items()):
            commands = tuple(_adding(command) for command in commands if not isinstance(command, Hide))
        if (commands := (*commands, *editing(unmet))) != reading.commands:
            yield self._tried(replace(reading, commands=commands), unmet, found)

    def _assembled(self, wanted: Wanted) -> Iterator[Understanding]:
        """From the wishes alone, with what the closest reading declines, saves or asks."""
        kept: list[Command] = [one for one in self._commands if isinstance(one, Save | Ask)]
        for item in self._plan.items:
            if item.rail and (waiver := item.analysis[0].origins.get(item.rail.waiver)) and not waiver.kept:
                kept.insert(0, Remove((item.rail.preparation,), words=waiver.words))
        changes = (editing(_unmet(wanted, picture)) for picture in self._pictures[-1:])
        for commands in filter(None, changes if self._pictures else composing(wanted, self._reader.places)):
            yield self._tried(replace(self._reader.unread, commands=(*commands, *kept)), wanted, self._closest)

    def _tried(self, reading: Interpretation, granted: Wanted, found: Understanding) -> Understanding:
        thread = list(found.thread)
        thread[self._at] = self._reader.with_used(reading, [w.mention for w in granted if w.mention and granted[w]])
        return self._request.tried(thread)


def _unmet(wanted: Wanted, plan: Plan) -> Wanted:
    """Where one number of a list is among them, all are, since a list is given whole."""
    unmet = {wish: side for wish, side in wanted.items() if wish.is_in(plan) != side}
    numbers = {wish: side for wish, side in wanted.items() if wish.sort in ("level", "value")}
    return unmet | numbers if unmet.keys() & numbers.keys() else unmet


def _adding(command: Command) -> Command:
    shown = Show(command.new) if isinstance(command, Replace) else command
    return replace(shown, mode="also", corrects=False) if isinstance(shown, Show) else shown


def _guess(wish: Wish, is_wanted: bool) -> str:
    """Empty for a wish that a word of the message stands for."""
    names = {"field": "the field", "panes": "separate panes", "undo": "the picture before" * is_wanted}
    name = f"the {wish.meaning.operations[0].label}" if wish.sort in ("layer", "unsaid") else names.get(wish.sort, "")
    return name and f"I guessed that you {'want' if is_wanted else 'do not want'} {name}"
