"""Decides which items are prepared (simplified) first, as the message, the guardrails and earlier turns say."""

from collections.abc import Sequence
from copy import deepcopy

from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.want import Want
from topopilot.language.plan import Item, Step, data_type
from topopilot.language.planning.draft import Draft
from topopilot.language.planning.singling_out import singled_out
from topopilot.language.standing import Standing
from topopilot.language.syntax.text import EDGE
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Op, Role, Slot, accepts
from topopilot.language.words.token import Token, quote
from topopilot.workflow.guardrails import Unprepared

_REFUSING = (Cue.OFF, Cue.NOT, Cue.REMOVE, Cue.WITHOUT)


class Preparing:
    """In its methods, `yes` are the words that ask for the preparation, and `no` those that decline it."""

    def __init__(self, draft: Draft, operation: Op, wants: Sequence[Want], standing: Standing) -> None:
        self._draft, self._text, self._plan = draft, draft.text, draft.plan
        self._operation, self._standing = operation, standing
        self._wants = [want for want in wants if not want.negated]
        self._mentioned = list(dict.fromkeys(item for want in self._wants for item in want.items))
        self._unprepared = [want.unprepared for want in self._wants if want.unprepared]
        prepared = [(item, item.preparation) for item in self._plan.items if item.preparation]
        self._settled = [item for item, step in prepared if not step.operation.lacking(step.values)]

    def decide(self, settings: Sequence[Setting], asked: Sequence[str]) -> None:
        text, operation = self._text, self._operation
        own = [s for s in settings if s.slots and s.slots[0].operation is operation and not isinstance(s.value, bool)]
        words = [token for token in text if token.is_about(operation)]
        yes = [token for token in words if not token.negated] + [setting.token for setting in own]
        declining = [token for token in text if token.declines(operation) and token not in self._unprepared]
        no = [token for token in declining if not self._describes_source(token)]
        if not yes and not no and self._topics() & set(asked):
            loose = [token for token in text.having(*_REFUSING) if not token.used]
            no = [*text.having(Cue.NO), *loose]
            yes = [] if no else text.having(Cue.YES)
        if no and yes and no[-1].corrects and all(text.precedes(token, no[-1]) for token in yes):
            yes = []
            for setting in own:
                setting.slots = []
        elif no and yes and yes[-1].corrects and text.precedes(no[-1], yes[-1]):
            no = []
        for token in (*words, *no, *text.having(Cue.ORIGINAL, Cue.UNTOUCHED)):
            token.used = True
        if pair := self._comparison(yes, no):
            self._duplicate(pair)
        else:
            self._apply(yes, no)
        self._follow_standing()

    def _topics(self) -> set[str]:
        """Of the questions on whether to prepare, and by how much."""
        whether = {rail.question.topic for item in self._plan.items if (rail := item.needs_preparing) and rail.question}
        return whether | {Slot(self._operation, name).topic for name in self._operation.lacking({})}

    def _describes_source(self, token: Token) -> bool:
        """ "Load the raw data" says what the file is, and "leave the rest as it is" declines nothing."""
        if token.word.startswith("as ") and self._keeps_the_rest(token):
            return True
        of_units = any(choice.slot.operation is self._operation for choice in self._text.after(token).senses.choices)
        return token.has(Cue.ORIGINAL) and (self._text.verb(token).has(Cue.LOAD) or of_units)

    def _keeps_the_rest(self, token: Token) -> bool:
        is_sweeping = self._draft.old and self._text.before(token).has(Cue.ALL, Cue.YES)
        return bool(is_sweeping or self._text.having(Cue.SAME, Cue.KEEP, Cue.LOOKS))

    def _comparison(self, yes: Sequence[Token], no: Sequence[Token]) -> Token | None:
        """ "Before and after", or "raw and simplified", of one thing."""
        text = self._text
        if len(self._mentioned) > 1 and self._unprepared:
            for token in text.having(Cue.BEFORE_AND_AFTER):
                token.used = True
            return None
        listed = [token for token in no if not token.negated and text.after(token, Cue.AND, Cue.APART) in yes]
        for token in [*no, *self._unprepared] if yes and len(self._plan.items) == 1 else ():
            places = [[word for word in text.phrase(each) if word.has(Cue.LEFT, Cue.RIGHT)] for each in (token, yes[0])]
            if all(places) and places[0][0].has(Cue.LEFT) and places[1][0].has(Cue.RIGHT):
                for word in (*places[0], *places[1]):
                    word.senses = Senses(neutral=True)
                return token
        return next(iter([*text.having(Cue.BEFORE_AND_AFTER), *listed]), None)

    def _duplicate(self, token: Token) -> None:
        token.used = True
        items = self._mentioned or list(self._plan.items)
        for item in items:
            twin = item.copy()
            self._decline(item, token)
            self._prepare(twin, token)
            item.pane, twin.pane = 0, 1
            self._plan.items.append(twin)
            self._draft.new.append(twin)
        if len(items) > 1 or token.word.startswith("with"):
            self._text.doubt("I put the original on the left")

    def _apply(self, yes: Sequence[Token], no: Sequence[Token]) -> None:
        declined = self._apply_adjectives(no if yes else ())
        if yes:
            self._doubt_both(yes[0], no, bool(declined))
            free = [item for item in self._plan.items if item not in declined]
            self._doubt_reach(yes, [item for item in free if item.needs_preparing])
            items = self._likeliest(yes[0], singled_out(self._text, yes, free, self._draft.old))
            if not any(item.analysis for item in items) and self._text.naming(Role.DESCRIPTOR):
                self._text.doubt(f"I took {self._words(yes[0])!r} to be for the field itself")
            if any(token.number for token in yes):
                self._doubt_spread(yes[0], items)
            for item in self._scope(items):
                self._prepare(item, yes[0])
        elif no:
            items = [item for item in self._plan.items if item.preparation or item.needs_preparing]
            if self._is_about_others(no[0], items) and not no[0].negated:
                return  # "Add the contours of the raw data" leaves the rest as it is.
            self._doubt_spread(no[0], items)
            for item in self._scope(singled_out(self._text, no, items, self._draft.old)):
                self._decline(item, no[0])

    def _is_about_others(self, word: Token, items: Sequence[Item]) -> bool:
        """Whether the word stands with something that a follow-up adds, and none of these items is mentioned."""
        adding = [want for want in self._wants if any(item in self._draft.new for item in want.items)]
        stands_with = any(want.token.sentence == word.sentence for want in adding)
        return stands_with and bool(items) and not any(item in self._mentioned for item in items)

    def _doubt_spread(self, word: Token, items: Sequence[Item]) -> None:
        if self._is_about_others(word, items) and all(item in self._draft.old for item in items):
            self._text.doubt(f"I took {self._words(word)!r} to be for what was already shown")

    def _apply_adjectives(self, no: Sequence[Token]) -> list[Item]:
        """Follows what is said of one thing alone, as in "the raw peaks". Gives the items that go without."""
        declined = []
        for want in self._wants:
            in_clause = [token for token in no if token.clause == want.token.clause]
            first = next((token for token in in_clause if token.negated or token.phrase == want.token.phrase), EDGE)
            refusal = want.unprepared or (first if first.phrase == want.token.phrase else None)
            for item in want.items:
                if want.prepared:
                    self._prepare(item, want.prepared)
                elif refusal:
                    self._decline(item, refusal)
                    declined.append(item)
        return declined

    def _doubt_both(self, yes: Token, no: Sequence[Token], some_declined: bool) -> None:
        text, against = self._text, []
        if len(self._plan.items) < 3 and not text.having(Cue.APART, *PLACES):
            firm = [token for token in no if token.negated or token.has(Cue.UNTOUCHED)]
            against += [*firm, *(token for token in self._unprepared if token.has(Cue.UNTOUCHED))][:1]
        if not some_declined and not all(text.after(token).has(Cue.FIELD) for token in no):
            against.append(no[0])
        for token in against:
            text.doubt(f"You said both {self._words(token)!r} and {self._words(yes)!r}")

    def _doubt_reach(self, yes: Sequence[Token], consumers: Sequence[Item]) -> None:
        text = self._text
        fields = [want.subject for want in self._wants if want.subject and not want.operations and not want.prepared]
        described = [text.before(token) for token in yes if token.is_participle]
        if consumers and any(token in subject.tokens for token in described for subject in fields):
            text.doubt("I drew the field itself unsimplified")
        earlier = [item.preparation for item in consumers if item.preparation and item not in self._draft.new]
        numbers = [token.number.value for token in yes if token.number]
        differs = any(number not in step.values.values() for number in numbers for step in earlier)
        if differs and any(item in self._draft.new for item in consumers):
            text.doubt("I used the new threshold for what you added, and left the rest")

    def _likeliest(self, word: Token, items: Sequence[Item]) -> Sequence[Item]:
        """Those that a bare "simplify" is for."""
        able = [item for item in items if (given := data_type(item.data)) and accepts(self._operation, given)]
        shown = [item for item in able if item in self._draft.old and not item.analysis]
        if shown and self._draft.says(Cue.ALSO) and self._text.after(word).has(Cue.FIELD):
            return shown  # "Simplify the field too."
        return (
            [item for item in items if item.needs_preparing]
            or [item for item in items if item.preparation]
            or [item for item in able if item.analysis]
            or [item for item in self._mentioned if item in items and not item.analysis]
            or able
            or items
        )

    def _scope(self, items: Sequence[Item]) -> Sequence[Item]:
        """A follow-up changes only what it names, if it names any. An answer is for what was left open."""
        if self._draft.answering:
            is_sweeping = self._mentioned or self._text.having(Cue.BOTH, Cue.ALL)
            return [item for item in items if not is_sweeping and item not in self._settled] or items
        mentioned = [item for item in self._mentioned if item in items]
        return mentioned if mentioned and self._draft.old else items

    def _words(self, token: Token) -> str:
        cues = [other for other in self._text.phrase(token) if other.has(*_REFUSING)]
        return quote(token, *cues[:1]) if token.negated else token.text

    def _prepare(self, item: Item, token: Token) -> None:
        if not item.preparation:
            siblings = (other.preparation for other in self._plan.items if other.data == item.data)
            known = next(filter(None, siblings), None) or self._standing.carried(self._operation, item.data)
            item.preparation = deepcopy(known) or Step(self._operation)
        if rail := item.needs_preparing:
            item.analysis[0].quotes.pop(rail.waiver, None)
        if item.embedding:
            item.embedding.quotes |= {rule.waiver: (token.text,) for rule in item.look_rules(Unprepared)}

    def _decline(self, item: Item, token: Token) -> None:
        item.preparation = None
        if rail := item.needs_preparing:
            item.analysis[0].quotes[rail.waiver] = (self._words(token),)

    def _follow_standing(self) -> None:
        for item in self._plan.items:
            rail = item.needs_preparing
            if not rail or rail.preparation is not self._operation or item.preparation or item.declined:
                continue
            siblings = [
                other for other in self._plan.items if other.needs_preparing and (other.preparation or other.declined)
            ]
            if siblings and siblings[0].data == item.data and not siblings[0].declined:
                item.preparation = deepcopy(siblings[0].preparation)
            elif step := self._standing.carried(self._operation, item.data):
                item.preparation = step if step.values or rail.question else None
            elif self._standing.waiver(rail.waiver):
                item.analysis[0].quotes[rail.waiver] = ()
