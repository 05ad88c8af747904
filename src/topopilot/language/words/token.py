"""One piece of a message: a path, an array's name, a number, a known phrase, punctuation or an unknown word."""

from dataclasses import dataclass, field
from typing import Any

from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses
from topopilot.language.vocabulary.roles import Op, Role, Slot, role, slots_of
from topopilot.language.words.numbers import Number


@dataclass(eq=False)
class Token:
    """`used` is set by whatever accounts for the token. What carries meaning and stays unused is asked about."""

    message: str
    start: int
    end: int
    senses: Senses = field(default_factory=Senses)
    number: Number | None = None
    path: str = ""
    nickname: bool = False
    """It names a path by its last part."""
    array: str = ""
    quoted: bool = False
    dimension: int = 0
    values: dict[Slot, Any] = field(default_factory=dict)
    """What it gives, if it is one of an operation's sayings."""
    operands: list[list["Token"]] = field(default_factory=list)
    """The array and the path of each further field of a formula. The first field's follow it in the row."""
    doubtful: bool = False
    """It is a formula that may be prose, or a saying that only hints."""
    sentence: int = 0
    clause: int = 0
    phrase: int = 0
    negated: bool = False
    remark: bool = False
    """It stands in an aside, such as a reason or a story, and so asks for nothing."""
    corrects: bool = False
    asks: bool = False
    """Its senses were taken over by the part of the parser that deals with it, and it must have an effect."""
    used: bool = False

    @property
    def text(self) -> str:
        return self.message[self.start : self.end]

    @property
    def word(self) -> str:
        """Its text in lower case."""
        return self.text.lower()

    def has(self, *cues: Cue) -> bool:
        return not self.senses.cues.isdisjoint(cues)

    def named(self, *roles: Role) -> list[Op]:
        """The operations of these roles that it asks for."""
        naming = [choice.slot.operation for choice in self.senses.choices if choice.names_operation]
        return [op for op in dict.fromkeys([*self.senses.operations, *naming]) if role(op) in roles]

    def is_about(self, operation: Op) -> bool:
        """Whether it names the operation, or one of its parameters."""
        return operation in (*self.senses.operations, *(slot.operation for slot in self.senses.slots))

    def declines(self, preparation: Op) -> bool:
        """Whether, as it stands, it says to go without the preparation."""
        return self.is_about(preparation) if self.negated else self.has(Cue.UNTOUCHED, Cue.ORIGINAL)

    @property
    def cued(self) -> list[Slot]:
        """The parameters that a number beside it may set. An operation's name stands for the number that it needs."""
        named = self.named(Role.DERIVATION, Role.PREPARATION, Role.DESCRIPTOR) if not self.values else []
        own = [slot for operation in named for slot in slots_of(operation, "number", "numbers")]
        needed = [slot for slot in own if slot.is_required and not slot.meaning.counts]
        numeric = [slot for slot in self.senses.slots if slot.meaning.form != "choice"]
        return numeric or (needed if len(needed) == 1 else [])

    @property
    def names_file(self) -> bool:
        """Whether it spells a path out."""
        return bool(self.path) and not self.nickname

    @property
    def names_a_number(self) -> bool:
        """Whether it can say what a number beside it is for."""
        return bool(self.senses.slots or self.senses.counts or self.named(Role.PREPARATION))

    @property
    def is_any_cutoff(self) -> bool:
        """It could be that of a simplification, a mask or a filter."""
        return self.word.startswith(("cut", "thresh"))

    @property
    def is_only_a_color_key(self) -> bool:
        """It names a kind that can be coloured, and not asked for, as "incoming" does."""
        return bool(self.senses.color_key) and not self.senses.from_catalogue

    @property
    def is_percentage(self) -> bool:
        return self.number is not None and self.number.percent

    @property
    def is_lifted(self) -> bool:
        return bool(self.path or self.array or self.number or self.dimension or self.values)

    @property
    def is_unknown(self) -> bool:
        return not self.is_lifted and self.senses.is_empty and not self.senses.neutral

    @property
    def is_filler(self) -> bool:
        return self.dimension > 0 or (self.senses.is_empty and not self.is_lifted)

    @property
    def is_plural(self) -> bool:
        return self.word.endswith(("s", "ma", "ia"))

    @property
    def is_participle(self) -> bool:
        endings = ("ed", "ed up", "clean", "overlaid", "drawn", "shown")
        return self.word.endswith(endings) and not self.word.endswith(("eed", "embed"))


def quote(*tokens: Token) -> str:
    """The user's words from the first of these to the last."""
    own = [token for token in tokens if token.message == (tokens[0].message or tokens[-1].message)]
    return own[0].message[min(token.start for token in own) : max(token.end for token in own)]


def unspoken_of(token: Token) -> Token:
    """An "of" that takes up no room, just before this token."""
    return Token(token.message, token.start, token.start, Senses({Cue.OF}))
