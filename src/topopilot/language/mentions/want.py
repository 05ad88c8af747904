"""One thing that a message asks for or rules out: a field, or a descriptor of one."""

from dataclasses import dataclass, field
from typing import Self

from topopilot.language.mentions.subjects import Subject
from topopilot.language.plan import Item
from topopilot.language.vocabulary.lexicon import Choice
from topopilot.language.vocabulary.roles import Op, kinds_slot
from topopilot.language.words.token import Token


@dataclass(eq=False)
class Want:
    """One mention. `operations` are the descriptors that it could mean, and are empty for the field itself."""

    token: Token
    operations: list[Op] = field(default_factory=list)
    subject: Subject | None = None
    owned: bool = False
    """The message says outright whose it is."""
    everything: Token | None = None
    followers: list[Token] = field(default_factory=list)
    qualifiers: list[tuple[Choice, Token]] = field(default_factory=list)
    prepared: Token | None = None
    unprepared: Token | None = None
    exported: bool = False
    refers_back: bool = False
    items: list[Item] = field(default_factory=list)

    @classmethod
    def of_field(cls, subject: Subject, token: Token | None = None) -> Self:
        return cls(token or subject.tokens[0], subject=subject, owned=True)

    @property
    def negated(self) -> bool:
        return self.token.negated

    def kinds(self, operation: Op) -> tuple[str, ...]:
        """The kinds that its own word names, as "extrema" names two."""
        own = [choice for choice in self.token.senses.choices if choice.slot == kinds_slot(operation)]
        return tuple(kind for choice in own for kind in choice.values)

    @property
    def names_kinds(self) -> bool:
        return any(self.kinds(operation) for operation in self.operations)
