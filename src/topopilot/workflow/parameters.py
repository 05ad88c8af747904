"""How an operation declares its parameters, and what people call them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from topopilot.data.mesh import Domain
from topopilot.errors import BadParameter

Form = (
    Literal["number", "numbers", "range", "points", "time", "duration", "choice", "choices"]
    | Literal["colormap", "colors", "path", "arrays", "text", "formula"]
    | Literal["color", "opacity", "column", "label", "size", "view"]
)

# In place of those of pydantic's messages that speak of Python's types.
_REASONS = {
    **dict.fromkeys(("float_parsing", "float_type"), "it must be a number"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "it must be a whole number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "it must be true or false"),
    **dict.fromkeys(("tuple_type", "list_type"), "it must be a list"),
    "string_type": "it must be a text",
    "string_too_short": "it is too short",
    "string_too_long": "it may have at most {max_length} characters",
    "dict_type": "it must give a value for each name",
    "too_short": "the list must hold at least {min_length}",
    "too_long": "the list may hold at most {max_length}",
    "greater_than_equal": "it must be at least {ge:g}",
    "less_than_equal": "it must be at most {le:g}",
}


def phrases(listed: str) -> tuple[str, ...]:
    """Split a text at its commas into phrases, so that a long vocabulary can be written without quotes."""
    return tuple(" ".join(phrase.split()) for phrase in listed.split(","))


@dataclass(frozen=True)
class Question:
    """What a conversation asks when it lacks a value.

    `topic` names it for programs. Each of `choices` is an answer that can be typed as it stands, and a line on what
    that means.
    """

    topic: str
    text: str
    choices: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Meaning:
    """Annotates a parameter with the words that give it a value."""

    form: Form
    words: tuple[str, ...] = ()
    """Stand beside a value: "threshold 0.1", "maxima as leaves". The parameter's own name always does."""
    counts: tuple[str, ...] = ()
    """Follow a whole number: "3 steps"."""
    strides: tuple[str, ...] = ()
    """Follow "every second": "sample"."""
    choices: Mapping[Any, tuple[str, ...]] = field(default_factory=dict)
    """The phrases for each value. In a list of choices, a tuple stands for several at once."""
    slot_choices: Mapping[Any, tuple[str, ...]] = field(default_factory=dict)
    """Like `choices`, but they count only beside one of `words`: "dark" in "a dark background"."""
    names: Mapping[Any, tuple[str, ...]] = field(default_factory=dict)
    """Like `choices`, but the phrase alone asks for the operation: "peaks", "split tree"."""
    near_names: Mapping[Any, tuple[str, ...]] = field(default_factory=dict)
    """Like `names`, but they may mean something else, so a request with one is shown before it runs."""

    condition: tuple[str, str] | None = None
    """The column and the test that it stands for: ("value", ">") for "above 50"."""

    rankings: Mapping[Any, tuple[str, bool]] = field(default_factory=dict)
    """For each choice, the column that it ranks by and whether the lowest come first, as in "the 5 highest"."""

    steps: Literal["", "first", "last", "count"] = ""
    """Its part in a span of time steps. A first or a last step is said by its own number, and held as a position."""

    implies: bool = False
    """To give it a value is to ask for its operation, as "threshold 0.1" does."""

    self_evident: bool = False
    """A text that it accepts can mean nothing else, as "float32" can't."""

    part: tuple[str, ...] = ()
    """What a yes-or-no parameter leaves out when it is false: "boundary points"."""
    of_operation: str = ""
    """True when the result is said to belong to this operation: "the contour tree's saddles"."""
    unit: Literal["", "fraction", "length", "value"] = ""
    """A length or a value is in the data's own units. Given as a text with another, as in "2 hPa", it is converted."""
    difference: bool = False
    """The value is a difference of two, so that 2 degC is 2 K. Otherwise it is a level, and 2 degC is 275.15 K."""
    in_km: bool = False
    """On the globe the length is in kilometres, as those in tables are. Otherwise it is in degrees there."""
    axis: str = ""
    """The length is a coordinate along "x", "y" or "z", or along the axis that the parameter of this name holds."""
    absolute_unless: str = ""
    """The parameter that, when false, turns this fraction into a value."""
    counted_if: str = ""
    """The parameter that, when true, turns this length into a number of cells."""
    everything: Any = None
    """The value that "all" stands for."""
    automatic: Callable[[Domain], float] | None = None
    """What null stands for, where the domain decides it."""
    question: Question | None = None


class Conflict(ValueError):
    """What a validator raises about several parameters at once, with the arguments of a `BadParameter`."""


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    one_of: ClassVar[tuple[str, ...]] = ()
    """Parameters of which the user must give exactly one."""
    at_most_one_of: ClassVar[tuple[str, ...]] = ()
    """Parameters that rule each other out, so that in a conversation the latest replaces the others."""
    any_of: ClassVar[tuple[str, ...]] = ()
    """Parameters of which the user must give at least one."""

    depends_on: ClassVar[Mapping[str, str]] = {}
    """Parameters that count only when another is set, with that other."""

    @field_validator("*", mode="before")
    @classmethod
    def _truth_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation not in (bool, bool | None):
            raise ValueError("it isn't a matter of yes or no")
        return value

    @model_validator(mode="after")
    def _alternatives_are_met(self) -> Self:
        given = [name for name in (*self.one_of, *self.any_of) if getattr(self, name) is not None]
        if self.one_of and len(set(given) & set(self.one_of)) != 1:
            raise Conflict(self.one_of[0], f"give either {' or '.join(self.one_of)}.")
        if len(rivals := [name for name in self.at_most_one_of if getattr(self, name, None)]) > 1:
            raise Conflict(rivals[0], f"give either {' or '.join(rivals)}, not both.")
        if self.any_of and set(given).isdisjoint(self.any_of):
            raise Conflict(self.any_of[0], f"give at least one of {', '.join(self.any_of)}.")
        return self

    @classmethod
    @cache
    def meanings(cls) -> dict[str, Meaning]:
        fields = cls.model_fields.items()
        return {name: note for name, info in fields for note in info.metadata if isinstance(note, Meaning)}

    @classmethod
    def rivals(cls, name: str) -> set[str]:
        """The other parameters that can't have a value while this one has."""
        return {other for group in (cls.one_of, cls.at_most_one_of) if name in group for other in group} - {name}

    @classmethod
    def standard(cls, name: str, value: Any) -> Any:
        """One value in its standard form, checked on its own."""
        return _adapter(cls, name).validate_python(value)

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        fields = cls.model_fields.items()
        return {name: info.get_default(call_default_factory=True) for name, info in fields if not info.is_required()}


@cache
def _adapter(model: type[Parameters], name: str) -> TypeAdapter[Any]:
    info = model.model_fields[name]
    annotated: Any = Annotated[info.annotation, info]
    return TypeAdapter(annotated)


def faults(error: ValidationError, model: type[Parameters]) -> list[BadParameter]:
    """pydantic's findings, each naming its parameter."""
    found = []
    for fault in error.errors():
        name = str(fault["loc"][0]) if fault["loc"] else ""
        if isinstance(cause := fault.get("ctx", {}).get("error"), Conflict):
            found.append(BadParameter(*cause.args))
            continue
        if fault["type"] == "missing" and len(fault["loc"]) > 1:
            problem = f"{name} needs more values."
        elif fault["type"] == "missing":
            problem = f"{name} needs a value."
        elif fault["type"] == "extra_forbidden":
            problem = f"there is no parameter {name!r}. It takes: {', '.join(model.model_fields) or 'none'}."
        else:
            reason = _REASONS.get(fault["type"], "").format(**fault.get("ctx", {})) or fault["msg"]
            reason = reason.removeprefix("Value error, ").replace("Input should", "it must").rstrip(".")
            problem = f"{name} can't be {fault['input']!r:.80}: {reason[0].lower()}{reason[1:]}."
        found.append(BadParameter(name, problem))
    return found
