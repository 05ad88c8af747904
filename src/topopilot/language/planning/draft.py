"""The plan while one message edits it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from topopilot.language.mentions.want import Want
from topopilot.language.plan import Item, Plan, Step, same_data
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Op, Role
from topopilot.language.words.token import Token


@dataclass(eq=False)
class Wish:
    """All mentions of one thing for one field. `operation` is None for the field itself."""

    wants: list[Want]
    data: list[Step]
    operation: Op | None

    @property
    def token(self) -> Token:
        return self.wants[0].token

    @property
    def followers(self) -> list[Op]:
        return list(dict.fromkeys(token.named(Role.FOLLOWER)[0] for want in self.wants for token in want.followers))

    @property
    def exported(self) -> bool:
        return all(want.exported for want in self.wants)

    @property
    def kinds(self) -> list[str]:
        """Those that its words name."""
        return [kind for want in self.wants if self.operation for kind in want.kinds(self.operation)]

    def is_in_clause(self, token: Token) -> bool:
        return any(want.token.clause == token.clause for want in self.wants)


class Draft:
    """`old` are the items from before the message, and `new` and `removed` what it has done so far.

    `styled` are the words that a colour or a size attaches to, which only point at what is already there.
    """

    def __init__(self, text: Text, plan: Plan, styled: Sequence[Token], answering: bool) -> None:
        self.text, self.plan, self.styled, self.answering = text, plan, styled, answering
        self.old = list(plan.items)
        self.new: list[Item] = []
        self.removed: list[Item] = []

    def says(self, *cues: Cue) -> bool:
        text = self.text
        instead_of_it = any(text.after(token).has(Cue.IT, Cue.THEM) for token in text.having(Cue.INSTEAD_OF))
        return bool(text.having(*cues)) or (Cue.INSTEAD in cues and instead_of_it)

    def says_of(self, wish: Wish, *cues: Cue) -> bool:
        """A cue in a clause that names nothing, as in "…, too", holds for the whole message."""
        naming = {token.clause for token in self.text if _names_something(token)}
        return any(wish.is_in_clause(token) or token.clause not in naming for token in self.text.having(*cues))

    def is_styled(self, wish: Wish) -> bool:
        return all(want.token in self.styled for want in wish.wants)

    def matching(self, wish: Wish) -> list[Item]:
        """The items on show that it is about: those of its field, or of any if the message doesn't say whose."""
        shown = [item for item in self.old if item in self.plan.items and not item.exported]
        alike = [item for item in shown if item.descriptor is wish.operation]
        own = [item for item in alike if same_data(item.data, wish.data)]
        brings_data = not any(same_data(item.data, wish.data) for item in self.old)
        return own if own or brings_data or any(map(_says_whose, wish.wants)) else alike

    def drop(self, items: Iterable[Item]) -> None:
        for item in items:
            if item in self.plan.items:
                self.plan.items.remove(item)
                self.removed.append(item)


def _names_something(token: Token) -> bool:
    is_a_value = token.path or token.array or token.number or token.senses.colormap or token.senses.choices
    return bool(is_a_value or token.named(*Role))


def _says_whose(want: Want) -> bool:
    subject = want.subject
    if not want.owned or not subject:
        return want.owned
    return bool(want.operations or not subject.is_generic or subject.naming(Role.DERIVATION, Role.LOADER))
