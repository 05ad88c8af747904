"""The commands, and the phrases that they are made of. Each keeps the words that it came from."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, NamedTuple

from topopilot.commands.roles import Op, Role, Slot, role
from topopilot.data.rows import Sort
from topopilot.formats.options import ExportOptions

Output = Literal["data", "picture", "video", "script", "workflow", "report"]
Place = Literal["", "new", "first", "last", "same"] | int
"""A pane: a new one, the one at either end, the one in use, or one by its number from 1."""

Pointer = Literal["", "it", "them", "all", "field", "decoration"]

Claim = Literal[
    "first",
    "then",
    "also",
    "whole",
    "as_loaded",
    "each_step",
    "overlaid",
    "singular",
    "some",
    "stressed",
    "saved",
    "moved",
    "of_pane",
    "of_field",
]
"""What a word takes to be so. It often is, and then the word changes nothing. claims.py checks that."""


@dataclass(frozen=True)
class Said:
    words: str = field(default="", compare=False, kw_only=True)


class Quantity(NamedTuple):
    """A number that is still to be converted to the data's units, or the own number of a `STEP` or `MEMBER`."""

    number: float
    unit: str


STEP, MEMBER = "step", "member"
EXTENT = "size or value"
"""The column that "larger than" is about: the size of a region, and the value of anything else."""
ON_EARTH = "degrees of longitude or latitude"


class Scaled(NamedTuple):
    """So many times the present value, and so much more."""

    factor: float
    offset: float = 0


class Paint(NamedTuple):
    """A colour for some kinds, or with none, for whatever the command is about."""

    color: str
    kinds: tuple[str, ...] = ()


class Change(Enum):
    DEFAULT = "default"
    REVERSED = "reversed"


class Option(NamedTuple):
    """One meaning of a phrase: an operation, and values for it."""

    operation: Op
    values: tuple[tuple[str, Any], ...] = ()

    @property
    def is_implied(self) -> bool:
        """Whether to give these values is to ask for the operation."""
        meanings = self.operation.Parameters.meanings()
        return any(meanings[name].implies for name, _ in self.values if name in meanings)


class Bound(NamedTuple):
    """A condition on a column of a result's table."""

    column: str
    test: Literal["<", "<=", "=", ">=", ">"]
    value: float | Quantity


class Ranking(NamedTuple):
    by: str
    lowest: bool
    limit: int | None = None
    skipped: int = 0


@dataclass(frozen=True)
class Setting(Said):
    """Values for whichever node one of the `options` fits. In a question, `bounds` and `ranking` choose rows."""

    options: tuple[Option, ...]
    negated: bool = False
    bounds: tuple[Bound, ...] = ()
    ranking: Ranking | None = None
    repeats: bool = False
    """It is a number for whichever parameter was last given one."""

    operands: tuple["DataPhrase", ...] = ()
    """The node's further inputs."""
    beside: tuple[Op, ...] = ()
    """For a condition, the result whose name it stands nearest to: it keeps the maxima, or the tracks."""

    def option_for(self, operation: Op) -> Option | None:
        return next((option for option in self.options if option.operation is operation), None)


@dataclass(frozen=True)
class Term(Said):
    """An operation by name. The data's type picks among the `options`. `operands` are its inputs, if it names them."""

    options: tuple[Option, ...]
    settings: tuple[Setting, ...] = ()
    operands: tuple["DataPhrase", ...] = ()
    again: bool = False
    others: tuple["Term", ...] = ()
    """The results that the same phrase asks for too."""

    @property
    def operations(self) -> tuple[Op, ...]:
        return tuple(option.operation for option in self.options)

    @property
    def role(self) -> Role:
        return role(self.options[0].operation)


@dataclass(frozen=True)
class DataPhrase(Said):
    """What is said of the data to load. All of it is optional, and what is said is checked against the file."""

    paths: tuple[str, ...] = ()
    arrays: tuple[str, ...] = ()
    loaders: tuple[Op, ...] = ()
    traits: frozenset[str] = frozenset()
    """Out of "series", "folder", "2D" and "3D"."""

    def __bool__(self) -> bool:
        return bool(self.paths or self.arrays or self.loaders or self.traits)


@dataclass(frozen=True)
class Moment(Said):
    """A step by its own number (-1 for the last), by its time, or so many steps `later` than the one on show."""

    step: int | None = None
    time: float | str | Quantity | None = None
    later: int = 0


@dataclass(frozen=True)
class Thing(Said):
    """A field or a result. `terms` are in the order that they are applied, and `without` were ruled out.

    With no term for a result it is a field, or whatever the `pointer` refers to. `rows` names it by its table.
    """

    data: DataPhrase = DataPhrase()
    terms: tuple[Term, ...] = ()
    without: tuple[Op, ...] = ()
    settings: tuple[Setting, ...] = ()
    pointer: Pointer = ""
    place: Place = ""
    moment: Moment | None = None
    rows: Sort | None = None
    shape: Literal["", "points", "lines", "rest"] = ""
    """Which of them "them" means, as "the dots" and "the rest" say."""
    made_of: tuple[Term, ...] = ()
    """The terms of a result on show that is its field, as in "the contours of the track density"."""
    claims: frozenset[Claim] = field(default=frozenset(), compare=False)

    def having(self, *roles: Role) -> list[Term]:
        return [term for term in self.terms if term.role in roles]

    @property
    def results(self) -> list[Term]:
        return self.having(Role.DESCRIPTOR, Role.FOLLOWER)

    @property
    def all_settings(self) -> list[Setting]:
        return [*self.settings, *(one for term in self.terms for one in term.settings)]

    @property
    def result_settings(self) -> list[Setting]:
        """Its own and those of its results, but not those of the steps that make its field."""
        return [*self.settings, *(one for term in self.results for one in term.settings)]

    @property
    def is_pointer(self) -> bool:
        """Whether it only refers to what was mentioned before."""
        names = self.data or self.having(Role.DERIVATION, Role.DESCRIPTOR, Role.EMBEDDING) or self.pointer == "field"
        return not names


@dataclass(frozen=True)
class Command(Said):
    corrects: bool = field(default=False, kw_only=True)
    """It takes the place of something said before, so to differ from that is no contradiction."""

    joined: bool = field(default=False, kw_only=True)
    """It goes on with the list of the command before."""

    bare: bool = field(default=False, kw_only=True)
    """It had no verb, so it may be about the last question, or only give a colour."""

    doubt: str = field(default="", kw_only=True)
    """What had to be guessed to make it of the words."""

    claims: frozenset[Claim] = field(default=frozenset(), kw_only=True, compare=False)


@dataclass(frozen=True)
class Load(Command):
    """Makes a field the one that later commands are about. It is drawn if nothing else is asked for."""

    thing: Thing
    anew: bool = False


@dataclass(frozen=True)
class Show(Command):
    thing: Thing
    mode: Literal["", "also", "only", "alone", "instead", "beneath"] = ""
    """With "beneath", it is shown only if what was last mentioned has nothing to lie on."""

    is_afterthought: bool = False
    """It is "instead" only by a word such as "actually", which may as well bring in something more."""


@dataclass(frozen=True)
class Hide(Command):
    thing: Thing


@dataclass(frozen=True)
class Replace(Command):
    """With no `old`, the whole picture is made again from the data that `new` names."""

    old: Thing | None
    new: Thing


@dataclass(frozen=True)
class Set(Command):
    """`node` names the node of the current picture that a form edits. With `adds`, a list of values grows.

    If it is for the thing `alone`, the layers that match that thing don't follow.
    """

    settings: tuple[Setting, ...]
    thing: Thing | None = None
    node: str = ""
    adds: bool = False
    alone: bool = False


@dataclass(frozen=True)
class Insert(Command):
    """Puts a node into the chains of a thing, or of all. `keep` is how many of a kind a threshold is to leave."""

    term: Term
    thing: Thing | None = None
    node: str = ""
    keep: tuple[str, int] | None = None


@dataclass(frozen=True)
class Remove(Command):
    """Takes nodes out of the chains, and declines a preparation."""

    operations: tuple[Op, ...]
    thing: Thing | None = None


@dataclass(frozen=True)
class SetAside(Command):
    """Keeps what was last mentioned as a further input of the next operation that takes several."""


@dataclass(frozen=True)
class TakeAsField(Command):
    """Makes the result that was last mentioned, which must be a field, the one that later commands are about."""


@dataclass(frozen=True)
class Arrange(Command):
    """`count` is how many panes were said to be wanted."""

    how: Literal["apart", "together", "swap"]
    count: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Compare(Command):
    """A pane for each of the variants. None stands for the picture as it is."""

    variants: tuple[Setting | Term | None, ...]


@dataclass(frozen=True)
class GoTo(Command):
    moment: Moment


@dataclass(frozen=True)
class Save(Command):
    """With no `what`, the file's extension says it."""

    what: Output | None
    thing: Thing | None = None
    path: str = ""
    suffix: str = ""
    options: ExportOptions = field(default_factory=ExportOptions)


@dataclass(frozen=True)
class Ask(Command):
    """A question about results. With no `ask`, it is the last question again, changed as the thing says."""

    ask: Literal["", "count", "list", "summary", "nearest", "parent", "count_over_time", "thresholds"]
    thing: Thing = Thing()
    place: tuple[float, ...] = ()
    vertex: int | None = None


@dataclass(frozen=True)
class Explain(Command):
    """`name` is a term, or for a file its path. `slots` are the parameters that a term may name."""

    about: Literal["abilities", "picture", "time", "contents", "possibilities", "term", "commands"]
    name: str = ""
    slots: tuple[Slot, ...] = ()


@dataclass(frozen=True)
class Undo(Command):
    pass


@dataclass(frozen=True)
class Reset(Command):
    pass


@dataclass(frozen=True)
class Answer(Command):
    """A yes, a no, or a wish to drop the request in hand."""

    says: Literal["yes", "no", "cancel"]
