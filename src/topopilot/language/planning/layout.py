"""Gives each new item its pane. Things share one wherever they can, unless the message sets them apart."""

from collections.abc import Sequence

from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.wants import Want
from topopilot.language.plan import Item
from topopilot.language.planning.editing import Editor
from topopilot.language.standing import same_data
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.words.token import Token

_RANKS = {Cue.LEFT: -2, Cue.ONE_PANE: -2, Cue.MIDDLE: -1}


def lay_out_variants(editor: Editor, settings: Sequence[Setting]) -> bool:
    """ "At 2% and 10%, side by side" repeats the picture, with a pane for each value."""
    text, items = editor.text, list(editor.plan.items)
    markers = text.having(Cue.APART, *PLACES)
    single = [
        s
        for s in settings
        if s.slots and s.value is not None and s.slots[0].meaning.form in ("number", "choice", "colormap")
    ]
    for setting in single:
        values = [other for other in single if other.slots == setting.slots and not other.token.corrects]
        holders = [item for item in items if any(item.step(slot) for slot in setting.slots)]
        if not markers or len({other.value for other in values}) < 2 or len(holders) != 1:
            continue
        if any(item.occupies == "pane" or item.exported for item in items) and len(items) > 1:
            continue
        if markers[0].has(Cue.RIGHT):
            values.reverse()
        for pane, value in enumerate(values):
            value.items = [item.copy() for item in items]
            for item in value.items:
                item.pane = pane
        editor.plan.items = editor.new = [item for value in values for item in value.items]
        for marker in markers:
            marker.used = True
        return True
    return False


class Layout:
    def __init__(self, editor: Editor, wants: Sequence[Want], asked: Sequence[str]) -> None:
        self._editor, self._text = editor, editor.text
        self._items = [item for item in editor.plan.items if not item.exported]
        self._wants = [want for want in wants if not want.negated and any(item in self._items for item in want.items)]
        text = self._text
        markers = text.having(*PLACES)
        if all(token.has(Cue.ONE_PANE) for token in markers):
            together, markers = markers, []
        else:
            together = []
        together += text.having(Cue.TOGETHER) + [token for token in text if token.has(Cue.APART) and token.negated]
        apart = text.having(Cue.APART) + [token for token in text if token.has(Cue.TOGETHER) and token.negated]
        apart += text.having(Cue.YES) if "layout" in asked and not together else []
        for token in (*together, *apart):
            token.used = True
        if (
            apart
            and not editor.new
            and not self._wants
            and len(self._panes()) == 2
            and text.having(Cue.REPLACE)
            and not asked
        ):
            for item in self._items:
                item.pane = 1 - (item.pane or 0)
        if markers and any(token.word != "together" for token in together):
            text.doubt(f"You said both {markers[0].text!r} and {together[0].text!r}")
        self._follow(markers)
        self._follow_ordinals()
        for item in self._items:
            if item.pane is None:
                item.pane = self._home(item, insists=any(token.word != "together" for token in together))
        if apart or (markers and "layout" in asked):
            self._separate(forced=not markers)
        elif together and not editor.new and len(self._panes()) > 1:
            for item in self._items:
                item.pane = 0
        elif not markers and not together:
            self._separate_strangers()
        ranks = self._panes()
        if len(ranks) == 1 and (beside := [token for token in markers if token.has(Cue.BESIDE, Cue.NEW_PANE)]):
            text.doubt(f"You said {beside[0].text!r}, but I found things for one pane only")
        for item in self._items:
            item.pane = ranks.index(item.pane or 0)

    def _panes(self) -> list[float]:
        return sorted({item.pane for item in self._items if item.pane is not None})

    def _next_pane(self) -> float:
        return max(self._panes(), default=-1) + 1

    def _follow(self, markers: Sequence[Token]) -> None:
        if not self._wants:
            return
        text = self._text
        first = text.index(self._wants[0].token)
        leading = len(markers) > 1 and text.index(markers[0]) < first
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
            for item in movable:
                item.pane = pane if item.occupies != "pane" or len(set(movable)) == 1 else pane + 0.5

    def _follow_ordinals(self) -> None:
        """ "The diagram second and the field first" orders the panes. "First, show…" orders only the telling."""
        if not self._text.having(Cue.SECOND):
            return
        for token in self._text.having(Cue.FIRST, Cue.SECOND):
            items = [item for want in self._wants if want.token.phrase == token.phrase for item in want.items]
            token.used = bool(items)
            for item in items:
                item.pane = -2 if token.has(Cue.FIRST) else self._next_pane()
            if not any(other.has(Cue.OF) for other in self._text.preceding(token)[:1]) and not self._text.having(
                Cue.APART
            ):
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
            return after if leading else before + (after if end == len(text.tokens) else [])
        if text.after(marker).has(Cue.OF):
            return before[-1:]
        opens = not any(want in near for want in before)
        if not opens:
            near = [want for want in near if want in before]
            if len(near) > 1 and len(near) == len(self._wants) and not self._editor.old:
                near = near[-1:]
        return (after if opens else near) or before[-1:]

    def _home(self, item: Item, insists: bool) -> float:
        placed = [other for other in self._items if other.pane is not None and other.occupies != "pane"]
        replaced = [
            other for other in self._editor.removed if other.occupies == item.occupies and other.pane is not None
        ]
        if item.occupies == "pane" and not (insists and placed):
            taken = self._panes()
            return next(
                (other.pane for other in replaced if other.pane not in taken and other.pane is not None),
                self._next_pane(),
            )
        kin = [other for other in placed if same_data(other.data, item.data)]
        if replaced and len(self._editor.new) < len(self._items):
            return replaced[0].pane or 0
        if len({other.pane for other in kin or placed}) > 1:
            self._text.doubt("I wasn't sure which pane to use")
        return next((other.pane or 0 for other in kin or placed), self._next_pane())

    def _separate(self, forced: bool) -> None:
        """By field where there are several, then by what fills a pane, and else one thing to a pane."""
        before = len(self._panes())
        for pane in self._panes():
            items = [item for item in self._items if item.pane == pane]
            backgrounds = [item for item in items if item.occupies != "overlay"]
            groups: list[list[Item]] = []
            for item in items:
                fitting = [
                    group
                    for group in groups
                    if (
                        same_data(group[0].data, item.data)
                        or (
                            len(backgrounds) > 1
                            and item not in backgrounds
                            and same_data(group[0].data[:1], item.data[:1])
                            and not any(same_data(other.data, item.data) for other in backgrounds)
                        )
                    )
                    and not (item in backgrounds and any(other in backgrounds for other in group))
                    and "pane" not in (item.occupies, group[0].occupies)
                ]
                if fitting:
                    fitting[-1].append(item)
                else:
                    groups.append([item])
            if len(groups) == 1 and forced and before == 1:
                groups = [items[:-1], items[-1:]]
                if len(items) != 2:
                    self._text.doubt("I wasn't sure what to put in each pane")
            for rank, group in enumerate(groups):
                for item in group:
                    item.pane = pane + rank / (4 * len(groups))

    def _separate_strangers(self) -> None:
        """Points from two files in one pane could not be told apart."""
        for pane in self._panes():
            items = [item for item in self._items if item.pane == pane]
            overlays = [item for item in items if item.occupies == "overlay" and item in self._editor.new]
            twins = [
                a
                for a in overlays
                for b in items
                if a is not b and a.descriptor is b.descriptor and (a.data, a.preparation) != (b.data, b.preparation)
            ]
            if twins and sum(item.occupies != "overlay" for item in items) < 2:
                self._text.doubt("I wasn't sure whether these should share a pane")
                return self._separate(forced=False)
        return None
