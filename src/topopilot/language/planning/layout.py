"""Gives each new item its pane. Things share one wherever they can, unless the message sets them apart."""

from collections.abc import Sequence
from itertools import combinations

from topopilot.language.mentions.want import Want
from topopilot.language.plan import Item, same_data, same_source
from topopilot.language.planning.draft import Draft
from topopilot.language.planning.targets import place_mentions
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.words.token import Token

_RANKS = {Cue.LEFT: -2, Cue.ONE_PANE: -2, Cue.MIDDLE: -1}


class Layout:
    """Until `arrange` ends, a pane is only a rank, and may be negative or fractional."""

    def __init__(self, draft: Draft, wants: Sequence[Want]) -> None:
        self._draft, self._text = draft, draft.text
        self._items = [item for item in draft.plan.items if not item.exported]
        self._wants = [want for want in wants if not want.negated and any(item in self._items for item in want.items)]

    def arrange(self, asked: Sequence[str]) -> None:
        text, new = self._text, self._draft.new
        markers, together, apart = self._cues("layout" in asked)
        insists = any(token.word != "together" for token in together)
        if not (new or self._wants or asked) and len(self._panes()) == 2:
            self._swap(bool(apart))
        if markers and insists:
            text.doubt(f"You said both {markers[0].text!r} and {together[0].text!r}")
        self._follow(markers)
        self._follow_ordinals()
        for item in self._items:
            if item.pane is None:
                item.pane = self._home(item, insists)
        if apart or (markers and "layout" in asked):
            self._separate(forced=not markers)
        elif together and not new and len(self._panes()) > 1:
            for item in self._items:
                item.pane = 0
        elif not markers and not together and any(map(self._holds_twins, self._panes())):
            text.doubt("I wasn't sure whether these should share a pane")
            self._separate(forced=False)
        ranks = self._panes()
        if len(ranks) == 1 and (beside := [token for token in markers if token.has(Cue.BESIDE, Cue.NEW_PANE)]):
            text.doubt(f"You said {beside[0].text!r}, but I found things for one pane only")
        for item in self._items:
            item.pane = ranks.index(item.pane or 0)
        self._doubt_bare_panes()
        self._doubt_doubles()

    def _swap(self, names_panes: bool) -> None:
        """ "Swap the panes", or only "swap them"."""
        text = self._text
        is_bare = all(token.is_filler or token.has(Cue.REPLACE, Cue.THEM, Cue.BOTH, Cue.STOP) for token in text)
        verbs = [verb for verb in text.having(Cue.REPLACE) if names_panes or (is_bare and verb.word.startswith("sw"))]
        if names_panes and not text.having(Cue.COLOR, Cue.COLORMAP):
            verbs += [word for word in text.having(Cue.REVERSED) if text.adjacent(word, 2).word == "order"]
        if not verbs:
            return
        verbs[0].used = True
        if not names_panes and any(item.occupies == "overlay" for item in self._items):
            text.doubt(f"I took {verbs[0].text!r} to be about the panes")
        for item in self._items:
            item.pane = 1 - (item.pane or 0)

    def _doubt_doubles(self) -> None:
        """One set of points would hide the other."""
        for one, other in combinations(self._draft.new, 2):
            is_alike = (one.pane, one.data, one.preparation) == (other.pane, other.data, other.preparation)
            if is_alike and len(one.analysis) == len(other.analysis) == 1 and one.descriptor is other.descriptor:
                for kind in sorted(set(one.kinds or ()) & set(other.kinds or ()))[:1]:
                    self._text.doubt(f"I would draw the {kind} twice")

    def _doubt_bare_panes(self) -> None:
        """ "The field behind both" is drawn once."""
        text = self._text
        links = [link for link in text.having(Cue.UNDER, Cue.ON) if text.after(link).has(Cue.BOTH, Cue.ALL)]
        filled = {item.pane for item in self._items if item.occupies != "overlay"}
        if links and filled and len(filled) < len(self._panes()):
            text.doubt("I didn't put a field in every pane")

    def _cues(self, answering: bool) -> tuple[list[Token], list[Token], list[Token]]:
        """The words that name a place, those that put things together, and those that set them apart."""
        text = self._text
        markers, together = text.having(*PLACES), []
        if (
            len(self._panes()) == 1
            and len(markers) == 2
            and markers[0].has(Cue.NEW_PANE)
            and text.after(markers[0]) in markers
        ):
            markers.pop(0).used = True  # "In a new pane on the left."
        if all(token.has(Cue.ONE_PANE) for token in markers):
            markers, together = [], markers
        together += text.having(Cue.TOGETHER) + [token for token in text if token.has(Cue.APART) and token.negated]
        apart = text.having(Cue.APART) + [token for token in text if token.has(Cue.TOGETHER) and token.negated]
        apart += text.having(Cue.YES) if answering and not together else []
        for token in (*together, *apart):
            token.used = True
        return markers, together, apart

    def _panes(self) -> list[float]:
        return sorted({item.pane for item in self._items if item.pane is not None})

    def _next_pane(self) -> float:
        return max(self._panes(), default=-1) + 1

    def _follow(self, markers: Sequence[Token]) -> None:
        if not self._wants:
            return
        text = self._text
        leading = len(markers) > 1 and text.precedes(markers[0], self._wants[0].token)
        for number, marker in enumerate(markers):
            wants = self._claimed(marker, markers, number, leading)
            items = [item for want in wants for item in want.items]
            movable = [item for item in items if item.pane is None] or ([] if self._points_at(marker) else items)
            marker.used = bool(items)
            if marker.has(Cue.BESIDE) or len(markers) == 1:
                for item in self._items:
                    if item.pane is None and item not in movable:
                        item.pane = self._home(item, insists=False)
            pane = next((rank for cue, rank in _RANKS.items() if marker.has(cue)), self._next_pane())
            if hosts := self._hosts(marker, movable):
                pane = hosts[0].pane or 0
            for item in movable:
                item.pane = pane if item.occupies != "pane" or len(set(movable)) == 1 else pane + 0.5

    def _hosts(self, marker: Token, items: Sequence[Item]) -> list[Item]:
        """With several panes on show, "add the saddles on the left" means the one that is there."""
        old = [item for item in self._draft.old if item in self._items]
        is_overlaid = all(item.occupies == "overlay" and item in self._draft.new for item in items)
        if len({item.pane for item in old}) < 2 or not is_overlaid or marker.word.startswith("to "):
            return []
        there = place_mentions(self._text, old).get(marker, [])
        return [host for host in there if host.occupies != "pane" and all(same_data(host.data, i.data) for i in items)]

    def _follow_ordinals(self) -> None:
        """ "The diagram second and the field first" orders the panes. "First, show…" orders only the telling."""
        if not self._text.having(Cue.SECOND):
            return
        for token in self._text.having(Cue.FIRST, Cue.SECOND):
            if self._text.adjacent(token).word == "one":
                continue  # It names a pane that is there already.
            items = [item for want in self._wants if want.token.phrase == token.phrase for item in want.items]
            token.used = bool(items)
            for item in items:
                item.pane = -2 if token.has(Cue.FIRST) else self._next_pane()
            if not self._text.before(token).has(Cue.OF) and not self._text.having(Cue.APART):
                self._text.doubt("I took 'first' and 'second' to be the order of the panes")

    def _points_at(self, marker: Token) -> bool:
        """ "Make the left one magma" names a pane, and moves nothing."""
        return any(token.senses.colormap or token.senses.color or token.number for token in self._text.phrase(marker))

    def _claimed(self, marker: Token, markers: Sequence[Token], number: int, leading: bool) -> list[Want]:
        text = self._text
        position = text.index(marker)
        start = text.index(markers[number - 1]) if number else -1
        end = text.index(markers[number + 1]) if number + 1 < len(markers) else len(text.tokens)
        before = [want for want in self._wants if start < text.index(want.token) < position]
        after = [want for want in self._wants if position < text.index(want.token) < end]
        near = [want for want in (*before, *after) if want.token.phrase == marker.phrase]
        if marker.has(Cue.BESIDE) and not text.after(marker).has(Cue.IT, Cue.THEM, Cue.STOP, Cue.COMMA, Cue.AND):
            objects = [want for want in after if want.token.clause == marker.clause]
            if objects and any(item.pane is None for want in objects for item in want.items):
                return objects
            return [want for want in near if want not in objects] or before[-1:]
        if len(markers) > 1 and not marker.has(Cue.BESIDE):
            closing = [want for want in after if want.token.sentence == marker.sentence or not before]
            return after if leading else before + (closing if end == len(text.tokens) else [])
        if text.after(marker).has(Cue.OF):
            return before[-1:]
        opens = not any(want in near for want in before)
        if not opens:
            near = [want for want in near if want in before]
            if len(near) > 1 and len(near) == len(self._wants) and not self._draft.old:
                near = near[-1:]
        return (after if opens else near) or before[-1:]

    def _home(self, item: Item, insists: bool) -> float:
        placed = [other for other in self._items if other.pane is not None and other.occupies != "pane"]
        alike = [other for other in self._draft.removed if other.occupies == item.occupies]
        vacated = [other.pane for other in alike if other.pane is not None]
        if item.occupies == "pane" and not (insists and placed):
            return next((pane for pane in vacated if pane not in self._panes()), self._next_pane())
        if vacated and len(self._draft.new) < len(self._items):
            return vacated[0]
        hosts = [other for other in placed if same_data(other.data, item.data)] or placed
        if len({other.pane for other in hosts}) > 1:
            self._text.doubt("I wasn't sure which pane to use")
        return next((other.pane or 0 for other in hosts), self._next_pane())

    def _separate(self, forced: bool) -> None:
        """By field where there are several, then by what fills a pane, and else one thing to a pane."""
        panes = self._panes()
        for pane in panes:
            items = [item for item in self._items if item.pane == pane]
            groups = _grouped(items)
            if forced and len(groups) == len(panes) == 1:
                groups = [items[:-1], items[-1:]]
                if len(items) != 2:
                    self._text.doubt("I wasn't sure what to put in each pane")
            for rank, group in enumerate(groups):
                for item in group:
                    item.pane = pane + rank / (4 * len(groups))

    def _holds_twins(self, pane: float) -> bool:
        """Points from two files in one pane could not be told apart. With two fields in it, the gate asks anyway."""
        items = [item for item in self._items if item.pane == pane]
        overlays = [item for item in items if item.occupies == "overlay"]
        return len(items) - len(overlays) < 2 and any(
            one.descriptor is other.descriptor and (one.data, one.preparation) != (other.data, other.preparation)
            for one in overlays
            if one in self._draft.new
            for other in items
        )


def _grouped(items: Sequence[Item]) -> list[list[Item]]:
    """Each overlay goes with its own field, or if that isn't drawn, with one from the same source."""
    fillers = [item for item in items if item.occupies != "overlay"]

    def may_join(item: Item, group: Sequence[Item]) -> bool:
        if "pane" in (item.occupies, group[0].occupies):
            return False
        if item in fillers:
            return same_data(group[0].data, item.data) and not any(other in fillers for other in group)
        is_homeless = len(fillers) > 1 and not any(same_data(other.data, item.data) for other in fillers)
        return same_data(group[0].data, item.data) or (is_homeless and same_source(group[0].data, item.data))

    groups: list[list[Item]] = []
    for item in items:
        if fitting := [group for group in groups if may_join(item, group)]:
            fitting[-1].append(item)
        else:
            groups.append([item])
    return groups
