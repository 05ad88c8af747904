"""Decides which items are prepared (simplified) first, as the message, the guardrails and earlier turns say."""

from collections.abc import Sequence
from copy import deepcopy

from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.wants import Want
from topopilot.language.plan import Item, Step, data_type
from topopilot.language.planning.editing import Editor
from topopilot.language.standing import Standing
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Op, Role, accepts, guardrails, with_role
from topopilot.language.words.token import Token, quote
from topopilot.workflow.guardrails import Prepared, Unprepared


def declines(token: Token, preparation: Op) -> bool:
    """Whether this word, as it stands, says to go without the preparation."""
    about = preparation in token.senses.operations or any(slot.operation is preparation for slot in token.senses.slots)
    return (about and token.negated) or (token.has(Cue.UNTOUCHED, Cue.ORIGINAL) and not token.negated)


class Preparing:
    def __init__(
        self,
        editor: Editor,
        wants: Sequence[Want],
        settings: Sequence[Setting],
        standing: Standing,
        asked: Sequence[str],
    ) -> None:
        self._editor, self._text, self._plan = editor, editor.text, editor.plan
        self._wants, self._standing = [want for want in wants if not want.negated], standing
        for preparation in with_role(Role.PREPARATION):
            self._operation = preparation
            own = [
                setting
                for setting in settings
                if setting.slots[0].operation is preparation and not isinstance(setting.value, bool)
            ]
            self._decide(own, asked)

    def _decide(self, settings: Sequence[Setting], asked: Sequence[str]) -> None:
        text, operation = self._text, self._operation
        words = [
            token
            for token in text
            if operation in token.senses.operations or any(slot.operation is operation for slot in token.senses.slots)
        ]
        yes = [token for token in words if not token.negated] + [setting.token for setting in settings]
        bound = [want.unprepared for want in self._wants if want.unprepared]
        no = [
            token
            for token in text
            if declines(token, operation) and token not in bound and not self._describes_source(token)
        ]
        topics = {rail.question.topic for item in self._plan.items if (rail := item.needs_preparing) and rail.question}
        if (
            not yes
            and not no
            and (topics | {operation.question(name, ()).topic for name in operation.lacking({})}) & set(asked)
        ):
            no = [
                *text.having(Cue.NO),
                *(token for token in text.having(Cue.OFF, Cue.NOT, Cue.REMOVE, Cue.WITHOUT) if not token.used),
            ]
            yes = [] if no else text.having(Cue.YES)
        if no and yes and no[-1].corrects and text.index(no[-1]) > max(map(text.index, yes)):
            for setting in settings:
                setting.slots = []
            yes = []
        elif no and yes and yes[-1].corrects and text.index(yes[-1]) > text.index(no[-1]):
            no = []
        for token in (*words, *no, *text.having(Cue.ORIGINAL, Cue.UNTOUCHED)):
            token.used = True
        if pair := self._comparison(yes, no):
            self._duplicate(pair)
        else:
            self._apply(yes, no)
        self._follow_standing()

    def _describes_source(self, token: Token) -> bool:
        """ "Load the raw data" says what the file is, and "leave the rest as it is" declines nothing."""
        if token.word.startswith("as ") and self._text.having(Cue.SAME, Cue.KEEP, Cue.LOOKS):
            return True
        of_units = any(choice.slot.operation is self._operation for choice in self._text.after(token).senses.choices)
        return token.has(Cue.ORIGINAL) and (self._text.verb(token).has(Cue.LOAD) or of_units)

    def _comparison(self, yes: Sequence[Token], no: Sequence[Token]) -> Token | None:
        """ "Before and after", or "raw and simplified", of one thing."""
        text = self._text
        if len({id(item) for want in self._wants for item in want.items}) > 1 and any(
            want.unprepared for want in self._wants
        ):
            for token in text.having(Cue.BEFORE_AND_AFTER):
                token.used = True
            return None
        listed = [token for token in no if not token.negated and text.after(token, Cue.AND, Cue.APART) in yes]
        bound = [want.unprepared for want in self._wants if want.unprepared]
        for token in [*no, *bound] if yes and len(self._plan.items) == 1 else ():
            places = [[word for word in text.phrase(each) if word.has(Cue.LEFT, Cue.RIGHT)] for each in (token, yes[0])]
            if all(places) and places[0][0].has(Cue.LEFT) and places[1][0].has(Cue.RIGHT):
                for word in (*places[0], *places[1]):
                    word.senses = Senses(neutral=True)
                return token
        return next(iter([*text.having(Cue.BEFORE_AND_AFTER), *listed]), None)

    def _duplicate(self, token: Token) -> None:
        token.used = True
        items = [item for want in self._wants for item in want.items] or list(self._plan.items)
        for item in dict.fromkeys(items):
            twin = item.copy()
            self._decline(item, token)
            self._prepare(twin, token)
            item.pane, twin.pane = 0, 1
            self._plan.items.append(twin)
            self._editor.new.append(twin)
        if len(set(items)) > 1 or token.word.startswith("with"):
            self._text.doubt("I put the original on the left")

    def _apply(self, yes: Sequence[Token], no: Sequence[Token]) -> None:
        text, items = self._text, self._plan.items
        decided: list[Item] = []
        for want in self._wants:
            local = [
                token
                for token in no
                if yes and token.clause == want.token.clause and (token.phrase == want.token.phrase or token.negated)
            ]
            for item in want.items:
                if want.prepared:
                    self._prepare(item, want.prepared)
                elif want.unprepared or (local and local[0].phrase == want.token.phrase):
                    self._decline(item, want.unprepared or local[0])
                    decided.append(item)
        untouched = [want.unprepared for want in self._wants if want.unprepared and want.unprepared.has(Cue.UNTOUCHED)]
        if yes and len(items) < 3 and not text.having(Cue.APART, *PLACES):
            for token in [token for token in (*no, *untouched) if token.has(Cue.UNTOUCHED) or token.negated][:1]:
                text.doubt(f"You said both {self._words(token)!r} and {self._words(yes[0])!r}")
        if yes and no and not decided:
            about_field = all(text.after(token).has(Cue.FIELD) for token in no)
            if not about_field:
                text.doubt(f"You said both {self._words(no[0])!r} and {self._words(yes[0])!r}")
        elif no and not yes:
            for item in self._scope([item for item in items if item.preparation or item.needs_preparing]):
                self._decline(item, no[0])
        if not yes:
            return
        free = [item for item in items if item not in decided]
        consumers = [item for item in free if item.needs_preparing]
        fields = [
            item
            for want in self._wants
            if not want.operations
            for item in want.items
            if item in free and not item.preparation
        ]
        if consumers and any(
            text.before(token) in want.subject.tokens
            for token in yes
            if token.is_participle
            for want in self._wants
            if want.subject and not want.operations and not want.prepared
        ):
            text.doubt("I drew the field itself unsimplified")
        new = [item for item in consumers if item in self._editor.new]
        if (
            new
            and any(item.preparation for item in consumers if item not in new)
            and any(token.number for token in yes)
        ):
            earlier = [item.preparation.values for item in consumers if item not in new and item.preparation]
            if any(token.number.value not in values.values() for token in yes if token.number for values in earlier):
                text.doubt("I used the new threshold for what you added, and left the rest")
        able = [item for item in free if (given := data_type(item.data)) and accepts(self._operation, given)]
        chosen = (
            consumers
            or [item for item in free if item.preparation]
            or [item for item in able if item.analysis]
            or fields
            or able
            or free
        )
        for item in self._scope(chosen):
            self._prepare(item, yes[0])

    def _scope(self, items: Sequence[Item]) -> list[Item]:
        """Of what was already there, a follow-up changes only what it names, if it names any."""
        mentioned = [item for want in self._wants for item in want.items if item in items]
        return list(
            dict.fromkeys(mentioned if self._editor.old and mentioned and not self._editor.answering else items)
        )

    def _words(self, token: Token) -> str:
        cues = [other for other in self._text.phrase(token) if other.has(Cue.NOT, Cue.WITHOUT, Cue.REMOVE, Cue.OFF)]
        return quote(token, *cues[:1]) if token.negated else token.text

    def _prepare(self, item: Item, token: Token) -> None:
        if not item.preparation:
            sibling = next(
                (other.preparation for other in self._plan.items if other.preparation and other.data == item.data), None
            )
            item.preparation = (
                deepcopy(sibling) or self._standing.carried(self._operation, item.data) or Step(self._operation)
            )
        if rail := item.needs_preparing:
            item.analysis[0].quotes.pop(rail.waiver, None)
        for unprepared in guardrails(item.embedding.operation, Unprepared) if item.embedding else ():
            item.embedding.quotes[unprepared.waiver] = (token.text,)  # type: ignore[union-attr]

    def _decline(self, item: Item, token: Token) -> None:
        item.preparation = None
        if rail := item.needs_preparing:
            item.analysis[0].quotes[rail.waiver] = (self._words(token),)

    def _follow_standing(self) -> None:
        for item in self._plan.items:
            rail: Prepared | None = item.needs_preparing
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
