"""Turns a message's wants into items of the plan: added, removed, replaced or narrowed."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from topopilot.language.mentions.wants import Want
from topopilot.language.plan import Item, Plan, Step, data_type
from topopilot.language.standing import drop_units, same_data
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Op, Role, Slot, accepts, slots_of, with_role
from topopilot.language.words.token import Token, quote


@dataclass(eq=False)
class Wish:
    """All mentions of one thing for one field. `operation` is None for the field itself."""

    wants: list[Want]
    data: list[Step]
    operation: Op | None

    @property
    def followers(self) -> list[Op]:
        return list(dict.fromkeys(token.named(Role.FOLLOWER)[0] for want in self.wants for token in want.followers))


def kinds_slot(operation: Op | None) -> Slot | None:
    return next(iter(slots_of(operation, "choices")), None) if operation else None


def embedding_for(item: Item) -> Step | None:
    given = data_type([*item.data, *item.analysis])
    able = [op for op in with_role(Role.EMBEDDING) if given and accepts(op, given)]
    return Step(able[0]) if able else None


def refit(item: Item) -> None:
    """After its chain changed, an item keeps the looks that its new embedding also has."""
    old, new = item.embedding, embedding_for(item)
    if old and new and old.operation is not new.operation:
        alike = old.operation.occupies == "overlay"  # type: ignore[attr-defined]
        new.values = {
            name: value for name, value in old.values.items() if alike and name in new.operation.Parameters.model_fields
        }
        new.quotes = {name: words for name, words in old.quotes.items() if name in new.values}
    if not (old and new and old.operation is new.operation):
        item.embedding = new


def follow(item: Item, follower: Op) -> None:
    """Adds a follower at the last place in the chain where the types fit, as a filter goes before tracking."""
    if all(step.operation is not follower for step in item.analysis):
        places = range(len(item.analysis), 0, -1)
        chains = [[*item.analysis[:place], Step(follower), *item.analysis[place:]] for place in places]
        item.analysis = next((chain for chain in chains if data_type([*item.data, *chain])), chains[0])
        refit(item)


class Editor:
    """`styled` are the words that a colour or a size attaches to, which only point at what is already there."""

    def __init__(self, text: Text, plan: Plan, styled: Sequence[Token], answering: bool) -> None:
        self.text, self.plan, self._styled, self.answering = text, plan, styled, answering
        self.old = list(plan.items)
        self.new: list[Item] = []
        self.removed: list[Item] = []

    def _says(self, *cues: Cue) -> bool:
        instead_of_it = any(self.text.after(token).has(Cue.IT, Cue.THEM) for token in self.text.having(Cue.INSTEAD_OF))
        return bool(self.text.having(*cues)) or (Cue.INSTEAD in cues and instead_of_it)

    def _says_of(self, wish: Wish, *cues: Cue) -> bool:
        """A cue in a clause that names nothing, as in "…, too", holds for the whole message."""
        clauses = {want.token.clause for want in wish.wants}
        named = {
            token.clause
            for token in self.text
            if token.named(*Role)
            or token.path
            or token.array
            or token.number
            or token.senses.colormap
            or token.senses.choices
        }
        return any(token.clause in clauses or token.clause not in named for token in self.text.having(*cues))

    def apply(self, wishes: Sequence[Wish], unwanted: Sequence[Wish], retarget: Sequence[list[Step]]) -> None:
        if retarget:
            self._retarget(retarget, [wish for wish in unwanted if not wish.operation])
            wishes = [wish for wish in wishes if wish.operation]
            unwanted = [wish for wish in unwanted if wish.operation]
        vacated = [wish for wish in unwanted if self._gives_way(wish, wishes)]
        for wish in unwanted:
            if not any(self._narrows(wish, other) for other in wishes):
                self._remove(wish, keep_place=wish in vacated)
        for wish in wishes:
            self._grant(
                wish, [other for other in unwanted if self._narrows(other, wish)], bool(vacated), bool(retarget)
            )
        self._make_way(wishes, unwanted, bool(retarget))
        for item in [item for item in self.plan.items if self._kinds(item) == ()]:
            self._drop(item)

    def _drop(self, item: Item) -> None:
        if item in self.plan.items:
            self.plan.items.remove(item)
            self.removed.append(item)

    def _retarget(self, targets: Sequence[list[Step]], replaced: Sequence[Wish]) -> None:
        """The same picture for other data, in its place or beside it."""
        keeps = self._says(Cue.ALSO, Cue.APART, *PLACES) and not replaced and not self._says(Cue.INSTEAD)
        moving = [
            item
            for item in self.old
            if not replaced or any(same_data(wish.data[:1], item.data[:1]) for wish in replaced)
        ]
        joined = any(step.others for item in moving for step in item.steps)
        if joined or len({str(item.data[0].values) for item in moving}) > 1:
            self.text.doubt("I wasn't sure which of the fields to replace")
        width = 1 + max(item.pane or 0 for item in self.old)
        for count, data in enumerate(targets):
            for item in moving:
                moved = item.copy()
                moved.data = deepcopy(
                    data if len(data) > 1 or not data_type([*data, *item.data[1:]]) else [*data, *item.data[1:]]
                )
                moved.automatic = {}
                moved.pane = (item.pane or 0) + width * (count + keeps)
                for step in moved.steps[len(moved.data) :]:
                    drop_units(step, lengths=False)
                moved.analysis = [self._same_for(moved, step) for step in moved.analysis[:1]] + moved.analysis[1:]
                refit(moved)
                self.plan.items.append(moved)
        self.plan.items = [item for item in self.plan.items if keeps or item not in moving]
        self.old, self.plan.step = list(self.plan.items), None

    @staticmethod
    def _same_for(item: Item, step: Step) -> Step:
        """The critical points of a flow, where those of a scalar were shown."""
        given = data_type(item.data)
        if not given or accepts(step.operation, given):
            return step
        namesakes = [
            op for op in with_role(Role.DESCRIPTOR) if accepts(op, given) and step.operation.words[0] in op.words
        ]
        return Step(namesakes[0]) if namesakes and not step.values else step

    @staticmethod
    def _kinds(item: Item) -> tuple[str, ...] | None:
        slot = kinds_slot(item.descriptor)
        if not slot or (slot.is_required and slot.parameter not in item.analysis[0].values):
            return None
        kinds = item.analysis[0].value(slot.parameter)
        return tuple(slot.meaning.everything if kinds is None else kinds)

    def _set_kinds(self, item: Item, kinds: Sequence[str], words: Sequence[str]) -> None:
        slot = kinds_slot(item.descriptor)
        assert slot
        step, ordered = item.analysis[0], list(dict.fromkeys(kinds))
        if not slot.is_required and set(ordered) == set(slot.meaning.everything):
            step.unset(slot.parameter)
        elif self._kinds(item) is None or set(ordered) != set(self._kinds(item) or ()):
            step.set(slot.parameter, tuple(ordered), *step.quotes.get(slot.parameter, ()), *words)

    @staticmethod
    def _named_kinds(wish: Wish, wants: Sequence[Want] | None = None) -> list[str]:
        return [
            kind
            for want in (wish.wants if wants is None else wants)
            if wish.operation
            for kind in want.kinds(wish.operation)
        ]

    def _narrows(self, unwanted: Wish, wish: Wish) -> bool:
        """ "All but the saddles" rules kinds out of what the same message asks for."""
        return unwanted.operation is wish.operation and bool(self._named_kinds(unwanted)) and not self._matching(wish)

    def _gives_way(self, unwanted: Wish, wishes: Sequence[Wish]) -> bool:
        return bool(self._matching(unwanted)) and any(
            not self._matching(wish) or wish.operation is unwanted.operation for wish in wishes
        )

    def _matching(self, wish: Wish) -> list[Item]:
        items = [
            item
            for item in self.old
            if item in self.plan.items and item.descriptor is wish.operation and not item.exported
        ]
        own = [item for item in items if same_data(item.data, wish.data)]
        return (
            own
            if own
            or any(
                want.owned
                and want.subject
                and (
                    want.operations
                    or not want.subject.is_generic
                    or want.subject.naming(Role.DERIVATION)
                    or want.subject.naming(Role.LOADER)
                )
                for want in wish.wants
            )
            or self._brings_data(wish)
            else items
        )

    def _brings_data(self, wish: Wish) -> bool:
        return not any(same_data(item.data, wish.data) for item in self.old)

    def _remove(self, wish: Wish, keep_place: bool) -> None:
        kinds, items = self._named_kinds(wish), self._matching(wish)
        named = [self.text.after(want.token, Cue.AT, Cue.FOR) for want in wish.wants]
        if wish.operation and slots_of(wish.operation, "numbers") and any(token.number for token in named):
            return  # It is one of the values that goes.
        if not wish.operation and not any(want.subject and want.subject.is_generic for want in wish.wants):
            items = (
                [item for item in self.old if same_data(item.data, wish.data)]
                if len({str(i.data) for i in self.old}) > 1
                else items
            )
        for item in items:
            wish.wants[0].items.append(item)
            present = self._kinds(item) or (kinds_slot(item.descriptor).meaning.everything if kinds else ())  # type: ignore[union-attr]
            if not kinds or not all(want.names_kinds for want in wish.wants):
                self._drop(item)
            elif set(kinds) & set(present):
                self._set_kinds(item, [kind for kind in present if kind not in kinds], [self._negation(wish)])
            elif not keep_place:
                self.text.doubt(f"I can't leave out just the {wish.wants[0].token.text} here")
        if (
            kinds
            and not items
            and any(item.embedding and slots_of(item.embedding.operation, "colors") for item in self.old)
        ):
            self.text.doubt(f"I can't leave out just the {wish.wants[0].token.text} here")

    def _negation(self, wish: Wish) -> str:
        return quote(*self.text.phrase(wish.wants[0].token))

    def _grant(self, wish: Wish, narrowing: Sequence[Wish], replacing: bool, retargeted: bool) -> None:
        exported = all(want.exported for want in wish.wants)
        existing = self._matching(wish)
        if retargeted and not existing:
            existing = [item for item in self.old if item.descriptor is wish.operation]
        if existing and exported:
            existing = [existing[0].copy()]
            existing[0].exported = True
            self.plan.items.append(existing[0])
        elif existing and self._wants_a_second(wish):
            existing = []
        items = existing or [self._add(wish, exported)]
        if wish.followers and len(items) > 1:
            items = [item for item in items if set(self._named_kinds(wish)) <= set(self._kinds(item) or ())] or items
        for item in items:
            if kinds_slot(wish.operation):
                self._choose_kinds(item, wish, narrowing, replacing, is_new=not existing)
            for follower in wish.followers:
                follow(item, follower)
            for want in wish.wants:
                want.items.append(item)
                for choice, token in want.qualifiers:
                    if step := item.step(choice.slot):
                        step.set(choice.slot.parameter, choice.value, quote(want.token, token))

    def _wants_a_second(self, wish: Wish) -> bool:
        """ "Put the unsimplified diagram next to it" adds one, where there is a simplified one."""
        varied = any(
            want.prepared or want.unprepared or (want.token.senses.choices and not want.names_kinds)
            for want in wish.wants
        )
        return varied and self._says_of(wish, Cue.ALSO, Cue.APART, *PLACES) and not self.answering

    def _add(self, wish: Wish, exported: bool) -> Item:
        item = Item(deepcopy(wish.data), [Step(wish.operation)] if wish.operation else [], exported=exported)
        refit(item)
        self.plan.items.append(item)
        self.new.append(item)
        return item

    def _choose_kinds(self, item: Item, wish: Wish, narrowing: Sequence[Wish], replacing: bool, is_new: bool) -> None:
        slot = kinds_slot(wish.operation)
        assert slot
        general = [want for want in wish.wants if not want.names_kinds and not want.refers_back]
        asking = [
            want
            for want in wish.wants
            if want.names_kinds and (want.token not in self._styled or (is_new and not general))
        ]
        only = self._says_of(wish, Cue.ONLY) or self._says(Cue.INSTEAD)
        asking = [want for want in wish.wants if want.names_kinds] if only and not asking else asking
        named, words = self._named_kinds(wish, asking), [want.token.text for want in asking]
        present = None if is_new else self._kinds(item)
        if whole := next((want for want in wish.wants if want.everything), None):
            if named and set(named) != set(slot.meaning.everything):
                self.text.doubt(f"You said {quote(whole.everything, whole.token)!r}, and also named some kinds")  # type: ignore[arg-type]
            named, words, only = list(slot.meaning.everything), [quote(whole.everything, whole.token)], True  # type: ignore[arg-type]
        if narrowing:
            left_out = [kind for other in narrowing for kind in self._named_kinds(other)]
            named = [kind for kind in named or slot.meaning.everything if kind not in left_out]
            words += [self._negation(other) for other in narrowing]
            if (not set(left_out) <= {*slot.meaning.everything} and set(named) & set(slot.meaning.everything)) or any(
                set(left_out) & set(want.kinds(slot.operation)) == set(want.kinds(slot.operation))
                and not narrowing[0].wants[0].token.corrects
                for want in asking
            ):
                self.text.doubt("I wasn't sure which kinds of point to leave out")
        if present is not None and named:
            named = self._merged(item, wish, present, named, only and not replacing, replacing)
        elif (
            present is not None
            and general
            and self._says_of(wish, Cue.SHOW, Cue.ALSO, Cue.WANT, Cue.INSTEAD)
            and not self._is_styled(wish)
            and set(present) != set(slot.meaning.everything)
            and not wish.followers
        ):
            item.analysis[0].unset(slot.parameter)
        absent = set(self._named_kinds(wish)) - set(named or present or self._named_kinds(wish))
        if absent and not narrowing:
            self.text.doubt(f"You didn't ask for the {', '.join(sorted(absent))} themselves, so I added them")
            named, words = [*(named or present or ()), *absent], [want.token.text for want in wish.wants]
        if named or narrowing:
            self._set_kinds(item, named, words)

    def _is_styled(self, wish: Wish) -> bool:
        return all(want.token in self._styled for want in wish.wants)

    def _merged(
        self, item: Item, wish: Wish, present: Sequence[str], named: list[str], only: bool, replacing: bool
    ) -> list[str]:
        if only or item.exported or (self.answering and not self._says_of(wish, Cue.ALSO)):
            return named
        if self._says(Cue.CORRECTION, Cue.NO) and not self._says(Cue.ALSO):
            return named
        goes_on = self.text.tokens[0].has(Cue.AND, Cue.WITH)
        if replacing or goes_on or self._says_of(wish, Cue.ALSO, Cue.KEEP) or set(named) >= set(present):
            return [*present, *named]
        if wish.followers or set(named) < set(present):
            if self._says_of(wish, Cue.SHOW, Cue.WANT) or wish.followers:
                self.text.doubt(f"I kept only the {', '.join(named)}")
                return named
            return list(present)
        marking = self._says_of(wish, Cue.MARK)
        self.text.doubt(
            f"I wasn't sure whether the {', '.join(named)} should join the {', '.join(present)} or replace them"
        )
        return [*present, *named] if marking else named

    def _make_way(self, wishes: Sequence[Wish], unwanted: Sequence[Wish], retargeted: bool) -> None:
        """Decides which of the items that the message didn't mention stay."""
        mentioned = [item for wish in wishes for want in wish.wants for item in want.items]
        others = [item for item in self.old if item in self.plan.items and item not in mentioned]
        drawn = [wish for wish in wishes if not all(want.exported for want in wish.wants)]
        new = [item for item in self.new if not item.exported]
        if self._says(Cue.RESET):
            for item in others:
                self._drop(item)
            return
        self._check_exclusive(drawn)
        if not others or not drawn:
            return
        exclusive = [wish for wish in drawn if self._is_exclusive(wish)]
        if exclusive and not self.answering:
            narrowed = any(
                step.quotes.get(slot.parameter)
                for item in mentioned
                if item not in new and (slot := kinds_slot(item.descriptor))
                for step in item.analysis[:1]
            )
            if not narrowed and not any(want.qualifiers for wish in exclusive for want in wish.wants):
                for item in others:
                    self._drop(item)
                return
        joins = self._says(Cue.APART, Cue.KEEP, Cue.TOGETHER, *PLACES) and not self._says(Cue.INSTEAD)
        if not new or joins or any(self._says_of(wish, Cue.ALSO) for wish in drawn):
            return
        if self.removed:
            return self._drop_companions(others)
        fresh = not any(same_data(item.data[:1], other.data[:1]) for item in new for other in self.old)
        restated = any(token.names_file for token in self.text) and not retargeted and not self.answering
        if fresh or restated:
            if not fresh and all(item.occupies == "overlay" for item in new) and all(item in new for item in mentioned):
                self.text.doubt("I started a new picture, since you named the file again")
            for item in others:
                self._drop(item)
            return None
        return self._replace_or_add(drawn, new, others)

    def _check_exclusive(self, wishes: Sequence[Wish]) -> None:
        """ "X with its tree. Just the tree" asks for two things and then for one."""
        for token in self.text.having(Cue.ONLY):
            inside = [wish for wish in wishes if any(want.token.clause == token.clause for want in wish.wants)]
            wants = [want for wish in inside for want in wish.wants if want.token.clause == token.clause]
            repeats = any(len(wish.wants) > 1 for wish in inside) and not any(want.names_kinds for want in wants)
            alone = not inside and (token.word.startswith("nothing") or self.text.before(token).senses.slots)
            has_field = any(not wish.operation for wish in wishes if wish not in inside)
            if (repeats and len(inside) < len(wishes)) or (
                alone and has_field and len(wishes) > 1 and token.word not in ("nothing else", "nothing more")
            ):
                self.text.doubt(f"I wasn't sure what {token.text!r} leaves out")

    def _is_exclusive(self, wish: Wish) -> bool:
        """ "Just" often only softens: "just add the peaks", "just make them red"."""
        for token in self.text.having(Cue.ONLY):
            softens = token.word == "just" and (
                self._says(Cue.ALSO) or self._is_styled(wish) or self.text.after(token).has(Cue.COMPUTE)
            )
            near = any(want.token.clause == token.clause for want in wish.wants) or token.word.startswith("nothing")
            if near and not softens and not self.text.after(token).number:
                return True
        return False

    def _drop_companions(self, others: Sequence[Item]) -> None:
        if any(item.occupies == "background" for item in self.new):
            for item in others:
                if item.occupies == "background" and all(item.pane == other.pane for other in self.old):
                    self._drop(item)

    def _replace_or_add(self, wishes: Sequence[Wish], new: Sequence[Item], others: Sequence[Item]) -> None:
        instead = self._says(Cue.INSTEAD) or (self._says(Cue.CORRECTION, Cue.NO) and not self.answering)
        on_top = self._says(Cue.ON, Cue.MARK, Cue.UNDER) or any(
            token.has(Cue.WITH, Cue.AND) for token in list(self.text)[:1]
        )
        analyses = [item for item in others if item.analysis]
        for item in new:
            kin = [
                other
                for other in others
                if other.embedding and item.embedding and other.embedding.operation is item.embedding.operation
            ]
            rivals = [other for other in others if other.occupies == item.occupies == "background"]
            if item.occupies == "background" and not (on_top and rivals and not instead):
                doomed = (kin or rivals) if rivals else (analyses if instead else [])
                left = [other for other in analyses if other not in doomed and other not in self.removed]
                strangers = [other for other in left if not same_data(other.data, item.data)]
                if (
                    (rivals and left and not instead)
                    or len(doomed) > 1
                    or strangers
                    or (not rivals and not instead and item.analysis)
                ):
                    self.text.doubt("I wasn't sure how much of the last picture to keep")
                    doomed = [*doomed, *strangers]
            elif instead:
                doomed = (
                    kin or [other for other in analyses if other.occupies == item.occupies] or analyses or list(others)
                )
                if item.occupies == "pane" and not kin:
                    doomed = list(others)
                if len(doomed) > 1 or (not kin and item.occupies != "pane" and not analyses and on_top):
                    self.text.doubt("I wasn't sure how much of the last picture to replace")
            else:
                doomed = [] if on_top else kin
                if analyses and not on_top and item.occupies != "pane":
                    self.text.doubt(f"I wasn't sure whether to {'replace' if doomed else 'keep'} what is already shown")
            for other in doomed:
                self._drop(other)
