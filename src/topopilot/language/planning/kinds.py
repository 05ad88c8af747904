"""Decides which kinds of point an item shows: those named, those it had, or both."""

from collections.abc import Sequence
from dataclasses import replace

from topopilot.language.mentions.want import Want
from topopilot.language.plan import Item
from topopilot.language.planning.draft import Draft, Wish
from topopilot.language.syntax.text import sort_of
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, Slot
from topopilot.language.words.token import quote


class KindChoice:
    def __init__(self, draft: Draft, item: Item, wish: Wish, slot: Slot) -> None:
        self._draft, self._text, self._item, self._wish, self._slot = draft, draft.text, item, wish, slot
        self._every: tuple[str, ...] = slot.meaning.everything

    def leave_out(self) -> bool:
        """Whether the item had any of the kinds that the wish rules out."""
        present = self._item.kinds or self._every
        kept = [kind for kind in present if kind not in self._wish.kinds]
        if len(kept) < len(present):
            self._set(kept, [self._phrase(self._wish)])
        return len(kept) < len(present)

    def make(self, narrowing: Sequence[Wish], replacing: bool, is_new: bool) -> None:
        """`narrowing` rule kinds out. `replacing` says that the message has taken something else away."""
        draft, wish = self._draft, self._wish
        is_general = any(not want.names_kinds and not want.refers_back for want in wish.wants)
        only = draft.says_of(wish, Cue.ONLY) or draft.says(Cue.INSTEAD)
        naming = [want for want in wish.wants if want.names_kinds]
        asking = [want for want in naming if want.token not in draft.styled or (is_new and not is_general)]
        asking = naming if not asking and (only or draft.says_of(wish, Cue.ALSO)) else asking
        named, words = replace(wish, wants=asking).kinds, [want.token.text for want in asking]
        if said := next((quote(want.everything, want.token) for want in wish.wants if want.everything), None):
            if named and set(named) != set(self._every):
                self._text.doubt(f"You said {said!r}, and also named some kinds")
            named, words, only = list(self._every), [said], True
        if narrowing:
            named, words = self._narrowed(named, asking, narrowing), [*words, *map(self._phrase, narrowing)]
        present = None if is_new else self._item.kinds
        if present is not None and named:
            named = self._merged(present, named, only and not replacing, replacing)
        elif present is not None and is_general and self._is_asked_afresh(present):
            self._item.analysis[0].unset(self._slot.parameter)
        shown = named or present
        if shown and not narrowing and (absent := sorted(set(wish.kinds) - set(shown))):
            self._text.doubt(f"You didn't ask for the {', '.join(absent)} themselves, so I added them")
            named, words = [*shown, *absent], [want.token.text for want in wish.wants]
        if named or narrowing:
            self._set(named, words)

    def _narrowed(self, named: Sequence[str], asking: Sequence[Want], narrowing: Sequence[Wish]) -> list[str]:
        left_out = {kind for other in narrowing for kind in other.kinds}
        kept = [kind for kind in named or self._every if kind not in left_out]
        # "All but the 1-saddles" leaves "saddles" in, which covers them.
        only_in_part = not left_out <= set(self._every) and not set(kept).isdisjoint(self._every)
        contradicts = any(set(want.kinds(self._slot.operation)) <= left_out for want in asking)
        if only_in_part or (contradicts and not narrowing[0].token.corrects):
            self._text.doubt("I wasn't sure which kinds of point to leave out")
        return kept

    def _is_asked_afresh(self, present: Sequence[str]) -> bool:
        """ "Show the critical points", where only some are on show."""
        draft, wish = self._draft, self._wish
        asks = draft.says_of(wish, Cue.SHOW, Cue.ALSO, Cue.WANT, Cue.INSTEAD) and not draft.is_styled(wish)
        return asks and set(present) != set(self._every) and not wish.followers

    def _merged(self, present: Sequence[str], named: list[str], only: bool, replacing: bool) -> list[str]:
        draft, wish = self._draft, self._wish
        answers = draft.answering and not draft.says_of(wish, Cue.ALSO)
        corrects = draft.says(Cue.CORRECTION, Cue.NO) and not draft.says(Cue.ALSO)
        if only or self._item.exported or answers or corrects:
            return named
        goes_on = self._text.tokens[0].has(Cue.AND, Cue.WITH)
        if replacing or goes_on or draft.says_of(wish, Cue.ALSO, Cue.KEEP) or set(named) >= set(present):
            return [*present, *named]
        new, old, is_part = ", ".join(named), ", ".join(present), set(named) < set(present)
        if wish.followers or (is_part and draft.says_of(wish, Cue.SHOW, Cue.WANT)):
            self._text.doubt(f"I kept only the {new}")
            return named
        if is_part:
            return list(present)
        self._text.doubt(f"I wasn't sure whether the {new} should join the {old} or replace them")
        return [*present, *named] if draft.says_of(wish, Cue.MARK) else named

    def _only_scopes_a_change(self) -> bool:
        """As in "make all but the maxima grey" and "simplify only the minima"."""
        text, noun = self._text, self._wish.token
        changes = any(sort_of(token) in ("color", Role.PREPARATION) for token in text.phrase(noun))
        changes = changes or text.phrase_has(noun, Cue.BIGGER, Cue.SMALLER, Cue.SIZE)
        is_scoped = noun.negated or text.phrase_has(noun, Cue.ONLY)
        return changes and is_scoped and not text.verb(noun).has(Cue.SHOW, Cue.MARK, Cue.KEEP, Cue.REMOVE, Cue.REPLACE)

    def _phrase(self, wish: Wish) -> str:
        return quote(*self._text.phrase(wish.token))

    def _set(self, kinds: Sequence[str], words: Sequence[str]) -> None:
        step, name, present = self._item.analysis[0], self._slot.parameter, self._item.kinds
        if self._item in self._draft.old and set(present or ()) - set(kinds) and self._only_scopes_a_change():
            self._text.doubt(f"I took {self._phrase(self._wish)!r} to choose which points are shown")
        if not self._slot.is_required and set(kinds) == set(self._every):
            step.unset(name)
        elif present is None or set(kinds) != set(present):
            step.set(name, tuple(dict.fromkeys(kinds)), *step.quotes.get(name, ()), *words)
