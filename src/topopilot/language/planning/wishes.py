"""Binds each want to its data, picks its operation by type, and gathers the mentions of one thing."""

from collections.abc import Sequence

from topopilot.language.evidence import parts_of
from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.subjects import Subject, governor
from topopilot.language.mentions.wants import Want
from topopilot.language.plan import Plan, Step, data_type
from topopilot.language.planning.editing import Wish
from topopilot.language.planning.sources import Referent, Sources
from topopilot.language.standing import same_data
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Op, Role, accepts
from topopilot.language.words.token import Token


class Wishes:
    """`retarget` holds other data for the current picture, as in "the same for humidity"."""

    def __init__(
        self,
        text: Text,
        sources: Sources,
        wants: list[Want],
        subjects: Sequence[Subject],
        settings: Sequence[Setting],
        plan: Plan,
    ) -> None:
        self._text, self._sources, self._settings, self._plan = text, sources, settings, plan
        self._subjects = [subject for subject in subjects if not subject.negated]
        if not any(not want.negated for want in wants):
            wants += self._bare_data()
            self._expect_the_same(wants)
        bound = [(want, referent) for want in wants for referent in self._referents(want)]
        for want, referent in bound:
            if not want.negated:
                referent.base.needs.append((referent.derivations, want.operations or self._pictures(want)))
        self.wanted: list[Wish] = []
        self.unwanted: list[Wish] = []
        for want, referent in sorted(bound, key=lambda pair: len(pair[0].operations) > 1 and not pair[0].names_kinds):
            self._gather(want, sources.chain(referent))
        self.wanted.sort(key=lambda wish: min(text.index(want.token) for want in wish.wants))
        self._check_contradictions()
        self._check_unused_data()
        self.retarget = self._other_data()

    @staticmethod
    def _pictures(want: Want) -> list[Op]:
        return [op for token in (want.subject.tokens if want.subject else ()) for op in token.named(Role.EMBEDDING)]

    def _bare_data(self) -> list[Want]:
        """With nothing else asked for, data that is new to the picture is to be shown."""
        derived = [subject for subject in self._subjects if subject.naming(Role.DERIVATION)][-1:]
        named = [subject for subject in self._subjects if subject.arrays] or [
            subject for subject in self._subjects if subject.paths
        ]
        current = [(referent.base, referent.derivations) for referent in self._sources.current]
        return [
            Want(subject.tokens[0], subject=subject, owned=True)
            for subject in derived or named or self._subjects
            if any(
                (referent.base, referent.derivations) not in current for referent in self._sources.referents[subject]
            )
        ]

    def _expect_the_same(self, wants: Sequence[Want]) -> None:
        """ "Now for b.vti" is a field of the kind that the current picture needs, if it can be."""
        descriptors = [item.descriptor for item in self._plan.items if item.descriptor and len(item.data) == 1]
        for want in wants if not self._text.having(Cue.LOAD) else ():
            for referent in self._sources.referents[want.subject] if want.subject else ():
                referent.base.needs += [([], [op]) for op in descriptors if self._sources.fits(referent, [op])]

    def _referents(self, want: Want) -> list[Referent]:
        sources, operations = self._sources, want.operations or self._pictures(want)
        own = sources.referents[want.subject] if want.subject else []
        if want.subject and not want.owned and self._is_for_each(want):
            own = [
                referent
                for subject in self._subjects
                if not subject.is_generic
                for referent in sources.referents[subject]
            ]
        if not want.subject:
            shown = [
                r
                for r in sources.current
                for item in self._plan.items
                if item.descriptor in want.operations and item.data == sources.chain(r)
            ]
            own = shown or [referent for referent in sources.current if sources.fits(referent, operations)]
            if len({id(referent) for referent in own}) > 1 and not shown and not self._is_for_each(want):
                self._text.doubt(f"I wasn't sure which field the {want.token.text} should be of")
        if own and all(sources.fits(referent, operations) for referent in own):
            self._check_owner(want, own)
            return list({id(referent): referent for referent in own}.values())
        named = [referent for subject in reversed(self._subjects) for referent in sources.referents[subject]]
        nearby = [*named, *([] if any(subject.paths for subject in self._subjects) else reversed(sources.current))]
        explicit = (
            want.owned
            and want.subject
            and (want.subject.arrays or want.subject.naming(Role.DERIVATION) or want.subject.naming(Role.LOADER))
        )
        shorter = [
            Referent(r.base, r.derivations[:length]) for r in nearby for length in reversed(range(len(r.derivations)))
        ]
        fitting = [
            referent
            for referent in (*nearby, *shorter)
            if sources.fits(referent, operations) and (not own or referent.base.path == own[0].base.path)
        ]
        derived = [referent for referent in fitting if referent.derivations and own and referent.base is own[0].base]
        return (derived if explicit else fitting)[:1] or own or sources.current[-1:]

    def _is_for_each(self, want: Want) -> bool:
        phrase = self._text.phrase(want.token)
        return any(token.has(Cue.BOTH) or token.word == "their" for token in phrase)

    def _check_owner(self, want: Want, own: Sequence[Referent]) -> None:
        """Which of several fields something is of, where only its place in the sentence says."""
        if (
            want.owned
            or not want.subject
            or self._is_for_each(want)
            or any(token.has(Cue.ITS) for token in self._text.phrase(want.token))
        ):
            return
        named = [referent for subject in self._subjects for referent in self._sources.referents[subject]]
        if any(
            referent.base not in (each.base for each in own) and self._sources.fits(referent, want.operations)
            for referent in named
        ):
            self._text.doubt(f"I wasn't sure which field the {want.token.text} should be of")

    def _gather(self, want: Want, data: list[Step]) -> None:
        wishes = self.unwanted if want.negated else self.wanted
        given = data_type(data)
        able = [op for op in want.operations if given and accepts(op, given)] or want.operations[:1]
        known = [wish.operation for wish in self.wanted] + [item.descriptor for item in self._plan.items]
        operation = next((op for op in known if op in able), None) or (able[0] if able else None)
        if len(able) > 1 and operation not in known and not want.negated:
            self._text.doubt(f"I took {want.token.text!r} to mean the {able[0].label}")
        for picture in self._pictures(want) if given and not want.operations else ():
            if not any(accepts(other, given) for other in self._pictures(want)) and not want.negated:  # type: ignore[arg-type]
                self._text.doubt(f"A {picture.label} doesn't suit this field, so I drew it in its own way")
        for wish in wishes:
            if (
                wish.operation is operation
                and same_data(wish.data, data)
                and not any(self._differ(want, other, operation) for other in wish.wants)
            ):
                return wish.wants.append(want)
        return wishes.append(Wish([want], data, operation))

    def _differ(self, one: Want, other: Want, operation: Op | None) -> bool:
        """Two mentions of one operation are two things if the message treats them differently."""
        if (one.prepared and other.unprepared) or (one.unprepared and other.prepared):
            return True
        if one.token.phrase == other.token.phrase and not self._marks_between(one.token, other.token):
            return False
        if self._marks_between(one.token, other.token) and (one.names_kinds == other.names_kinds):
            placed = all(
                any(token.has(*PLACES) and token.sentence == want.token.sentence for token in self._text)
                for want in (one, other)
            )
            varied = (
                operation is not None
                or one.prepared
                or other.prepared
                or one.unprepared
                or other.unprepared
                or self._values(one) != self._values(other)
            )
            if placed and varied:
                return True
        if (
            one.names_kinds
            and other.names_kinds
            and operation
            and set(one.kinds(operation)).isdisjoint(other.kinds(operation))
        ):
            if bool(one.followers) != bool(other.followers) or bool(one.unprepared) != bool(other.unprepared):
                return True
            if self._text.having(Cue.APART) and len(self._subjects) < 2:
                return True
        ours, theirs = self._values(one), self._values(other)
        return any(slot in theirs and theirs[slot] != value for slot, value in ours.items())

    def _marks_between(self, one: Token, other: Token) -> bool:
        first, last = sorted((self._text.index(one), self._text.index(other)))
        return any(token.has(*PLACES) for token in self._text.tokens[first:last])

    def _values(self, want: Want) -> dict[object, object]:
        own = [
            setting
            for setting in self._settings
            if setting.token.phrase == want.token.phrase and not setting.token.corrects
        ]
        return {setting.slots[0]: setting.value for setting in own if setting.slots[0].meaning.form != "numbers"}

    def _check_contradictions(self) -> None:
        for unwanted in list(self.unwanted):
            for wish in list(self.wanted):
                whole = not any(want.names_kinds for want in unwanted.wants)
                if whole and wish.operation is unwanted.operation and same_data(wish.data, unwanted.data):
                    later = self._text.index(unwanted.wants[-1].token) > self._text.index(wish.wants[-1].token)
                    varied = any(token.number for want in unwanted.wants for token in self._text.phrase(want.token))
                    varied = varied or any(
                        want.names_kinds or want.token.senses.choices or want.qualifiers
                        for want in (*wish.wants, *unwanted.wants)
                    )
                    if later and not varied:
                        self.wanted.remove(wish)
                    elif unwanted in self.unwanted:
                        self.unwanted.remove(unwanted)
                    if not varied and not unwanted.wants[-1].token.corrects and wish.operation:
                        self._text.doubt(f"You both asked for and ruled out {wish.wants[0].token.text!r}")

    def _check_unused_data(self) -> None:
        used = [wish.data for wish in self.wanted] + [item.data for item in self._plan.items]
        for subject in self._subjects:
            for referent in self._sources.referents[subject]:
                derived = {step.operation for step in referent.derivations}
                names = [token.array for token in subject.arrays]
                if (
                    not any(
                        referent.base.path in parts_of(data[0].values["path"])
                        and derived <= {step.operation for step in data}
                        and (not names or referent.base.loader)
                        for data in used
                    )
                    and not subject.tokens[0].remark
                ):
                    self._text.doubt(f"I didn't use {subject.tokens[0].text!r}")

    def _other_data(self) -> list[list[Step]]:
        text, items = self._text, self._plan.items
        fresh = [wish for wish in self.wanted if not any(same_data(wish.data[:1], item.data[:1]) for item in items)]
        if not items or not fresh or text.having(Cue.RESET):
            return []
        same = [
            token
            for token in text.having(Cue.SAME)
            if not text.after(token).senses.slots and not text.after(token).has(Cue.COLORMAP, Cue.FIELD)
        ]
        chains = list({repr(wish.data): wish.data for wish in fresh}.values())
        analysed = [item for item in items if item.analysis]
        if any(wish.operation for wish in self.wanted):
            return chains if same and text.having(Cue.BUT, Cue.INSTEAD) else []
        if same:
            return chains
        if text.having(Cue.ALSO, Cue.APART, Cue.ONLY, Cue.TOGETHER, *PLACES) and not self.unwanted:
            if (
                len(analysed) == len(items)
                and not text.having(Cue.SHOW, Cue.FIELD)
                and not any(token.named(Role.EMBEDDING) for token in text)
            ):
                text.doubt("I wasn't sure whether you want that field itself, or the same picture of it")
            return []
        fits = all(
            data_type([*data, *item.analysis]) or data_type([*data, *item.data[1:], *item.analysis])
            for data in chains
            for item in analysed
        )
        shows = bool(text.having(Cue.SHOW, Cue.LOAD, Cue.WANT)) and not self.unwanted
        instead = bool(text.having(Cue.INSTEAD)) or bool(self.unwanted)
        elliptical = not shows and any(
            governor(text, s.tokens[0]).has(Cue.FOR, Cue.ON, Cue.WITH) for s in self._subjects
        )
        elliptical = elliptical or (not shows and any(token.word == "do" for token in text))

        if analysed and fits and not elliptical and (shows == instead or (not instead and text.having(Cue.LOAD))):
            text.doubt("I wasn't sure whether to carry the rest of the picture over to the new data")
        return chains if fits and (instead or not shows) and (analysed or self.unwanted) else []
