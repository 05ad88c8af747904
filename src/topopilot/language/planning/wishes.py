"""Binds each want to its data, picks its operation by type, and gathers the mentions of one thing."""

from collections.abc import Sequence

from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.subjects import governor
from topopilot.language.mentions.want import Want
from topopilot.language.plan import Plan, Step, data_type, paths_of, same_data
from topopilot.language.planning.draft import Wish
from topopilot.language.planning.sources import Referent, Sources
from topopilot.language.planning.targets import place_mentions
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Op, Role, accepts, fills_pane
from topopilot.language.words.token import Token


class Wishes:
    """What a message comes to: the things `wanted` and `unwanted`."""

    def __init__(
        self,
        text: Text,
        sources: Sources,
        wants: list[Want],
        settings: Sequence[Setting],
        plan: Plan,
    ) -> None:
        self._text, self._sources, self._settings, self._plan = text, sources, settings, plan
        self._subjects = [subject for subject in sources.referents if not subject.negated]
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
            Want.of_field(subject)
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
        own = self._said_of(want, operations)
        if own and all(sources.fits(referent, operations) for referent in own):
            self._check_owner(want, own)
            return list(dict.fromkeys(own))
        # What it was said of can't have it, so a field nearby is meant, or an earlier stage of one.
        nearby = [referent for subject in reversed(self._subjects) for referent in sources.referents[subject]]
        if not any(subject.paths for subject in self._subjects):
            nearby += reversed(sources.current)
        stages = [Referent(r.base, r.derivations[:n]) for r in nearby for n in reversed(range(len(r.derivations)))]
        fitting = [r for r in (*nearby, *stages) if sources.fits(r, operations)]
        fitting = [referent for referent in fitting if not own or referent.base.path == own[0].base.path]
        subject = want.subject if want.owned else None
        if subject and subject.naming(Role.DERIVATION) and governor(self._text, subject.tokens[0]).has(Cue.ON):
            subject = None  # "Streamlines over the vorticity."
        if subject and (subject.arrays or subject.naming(Role.DERIVATION, Role.LOADER)):
            fitting = [
                referent for referent in fitting if referent.derivations and own and referent.base is own[0].base
            ]
        return fitting[:1] or own or sources.current[-1:]

    def _said_of(self, want: Want, operations: Sequence[Op]) -> list[Referent]:
        sources = self._sources
        if want.subject and not want.owned and self._is_for_each(want):
            specific = [subject for subject in self._subjects if not subject.is_generic]
            return [referent for subject in specific for referent in sources.referents[subject]]
        if want.subject:
            return sources.referents[want.subject]
        if in_pane := self._in_named_pane(want):
            return in_pane
        having = [item.data for item in self._plan.items if item.descriptor in want.operations]
        if shown := [referent for referent in sources.current if sources.chain(referent) in having]:
            return shown
        able = [referent for referent in sources.current if sources.fits(referent, operations)]
        if len(able) > 1 and not self._is_for_each(want):
            self._doubt_owner(want)
        return able

    def _in_named_pane(self, want: Want) -> list[Referent]:
        """In "mark the maxima on the right", where the panes show different data, the place says whose."""
        text, sources = self._text, self._sources
        places = place_mentions(text, self._plan.items)
        place = next((token for token in text.phrase(want.token) if token in places), None)
        if not place or not want.operations or fills_pane(want.operations[0]):
            return []
        if text.verb(want.token).word == "put" and want.operations[0] in self._plan.descriptors:
            return []  # It moves what is there.
        own = [r for r in sources.current if any(item.data == sources.chain(r) for item in places[place])]
        if len(own) != 1 or len(sources.current) < 2 or len(self._plan.panes) < 2:
            return []
        for token in text.phrase(place):
            if token is place or token.has(Cue.ONLY):
                token.senses = Senses(neutral=True)
        want.owned = True
        return own

    def _doubt_owner(self, want: Want) -> None:
        self._text.doubt(f"I wasn't sure which field the {want.token.text} should be of")

    def _is_for_each(self, want: Want) -> bool:
        phrase = self._text.phrase(want.token)
        return any(token.has(Cue.BOTH) or token.word == "their" for token in phrase)

    def _check_owner(self, want: Want, own: Sequence[Referent]) -> None:
        """Which of several fields something is of, where only its place in the sentence says."""
        if want.owned or not want.subject or self._is_for_each(want) or self._text.phrase_has(want.token, Cue.ITS):
            return
        bases = [referent.base for referent in own]
        named = [referent for subject in self._subjects for referent in self._sources.referents[subject]]
        if any(referent.base not in bases and self._sources.fits(referent, want.operations) for referent in named):
            self._doubt_owner(want)

    def _gather(self, want: Want, data: list[Step]) -> None:
        wishes, operation = self.unwanted if want.negated else self.wanted, self._operation(want, data)
        for wish in wishes:
            is_alike = wish.operation is operation and same_data(wish.data, data)
            if is_alike and not any(self._differ(want, other, operation) for other in wish.wants):
                return wish.wants.append(want)
        return wishes.append(Wish([want], data, operation))

    def _operation(self, want: Want, data: Sequence[Step]) -> Op | None:
        """Of those that its word can mean, the one that the field can have, and is in use if any is."""
        given = data_type(data)
        if not want.operations:
            pictures = self._pictures(want)
            if given and pictures and not want.negated and not any(accepts(picture, given) for picture in pictures):
                self._text.doubt(f"A {pictures[0].label} doesn't suit this field, so I drew it in its own way")
            return None
        able = [op for op in want.operations if given and accepts(op, given)] or want.operations[:1]
        known = [op for op in (*(wish.operation for wish in self.wanted), *self._plan.descriptors) if op in able]
        if len(able) > 1 and not known and not want.negated:
            self._text.doubt(f"I took {want.token.text!r} to mean the {able[0].label}")
        return known[0] if known else able[0]

    def _differ(self, one: Want, other: Want, operation: Op | None) -> bool:
        """Two mentions of one operation are two things if the message treats them differently."""
        if (one.prepared and other.unprepared) or (one.unprepared and other.prepared):
            return True
        parted, ours, theirs = self._marks_between(one.token, other.token), self._values(one), self._values(other)
        if one.token.phrase == other.token.phrase and not parted:
            return False
        if parted and one.names_kinds == other.names_kinds and self._is_placed(one) and self._is_placed(other):
            has_adjective = any(want.prepared or want.unprepared for want in (one, other))
            if operation or has_adjective or ours != theirs:
                return True
        both_name_kinds = one.names_kinds and other.names_kinds
        if operation and both_name_kinds and set(one.kinds(operation)).isdisjoint(other.kinds(operation)):
            if bool(one.followers) != bool(other.followers) or bool(one.unprepared) != bool(other.unprepared):
                return True
            if self._text.having(Cue.APART) and len(self._subjects) < 2:
                return True
        return any(theirs.get(slot, value) != value for slot, value in ours.items())

    def _is_placed(self, want: Want) -> bool:
        return any(token.has(*PLACES) and token.sentence == want.token.sentence for token in self._text)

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
        """Of asking for a thing and ruling it out, the later wins."""
        text = self._text
        for unwanted in [wish for wish in self.unwanted if not any(want.names_kinds for want in wish.wants)]:
            for wish in list(self.wanted):
                if wish.operation is not unwanted.operation or not same_data(wish.data, unwanted.data):
                    continue
                last, wants = unwanted.wants[-1].token, (*wish.wants, *unwanted.wants)
                has_number = any(token.number for want in unwanted.wants for token in text.phrase(want.token))
                varied = has_number or any(want.token.senses.choices or want.qualifiers for want in wants)
                if text.precedes(wish.wants[-1].token, last) and not varied:
                    self.wanted.remove(wish)
                elif unwanted in self.unwanted:
                    self.unwanted.remove(unwanted)
                if not varied and not last.corrects and wish.operation:
                    text.doubt(f"You both asked for and ruled out {wish.token.text!r}")

    def _check_unused_data(self) -> None:
        used = [wish.data for wish in self.wanted] + [item.data for item in self._plan.items]
        for subject in [subject for subject in self._subjects if not subject.tokens[0].remark]:
            for referent in self._sources.referents[subject]:
                derived = {step.operation for step in referent.derivations}
                of_its_file = [data for data in used if referent.base.path in paths_of(data[0])]
                is_used = any(derived <= {step.operation for step in data} for data in of_its_file)
                if not is_used or (subject.arrays and not referent.base.loader):
                    self._text.doubt(f"I didn't use {subject.tokens[0].text!r}")
