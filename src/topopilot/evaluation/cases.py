"""Suites of conversations, and the workflows that they should end in."""

import ast
import tomllib
from collections import Counter
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from topopilot.errors import BadInput

Chain = list[tuple[str, dict[str, Any]]]
"""The operations behind one embedding, inputs first, with their values."""


def parse_chain(text: str) -> Chain:
    """Reads `Load(path='a.vti') | Embed()`. Nothing in it is executed."""
    try:
        return _calls(ast.parse(f"({text})", mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise ValueError(f'{text!r:.200} isn\'t a chain such as "Name(parameter=value) | Name()"') from None


def _calls(tree: ast.expr) -> Chain:
    match tree:
        case ast.BinOp(left, ast.BitOr(), right):
            return _calls(left) + _calls(right)
        case ast.Call(ast.Name(name), [], keywords):
            return [(name, {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords})]
    raise ValueError


def _is_chain(text: str) -> str:
    parse_chain(text)
    return text


Views = list[list[Annotated[str, AfterValidator(_is_chain)]]]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    say: str
    views: Views | None = None
    or_views: Views | None = None
    figures: tuple[str, ...] = ()
    """For a question about results: what the answer must say, each as whole words or numbers."""
    explains: tuple[str, ...] = ()
    """For a question to the tutor: what the reply must say."""
    refusal: bool = False
    must_ask: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if self.views is None and not (self.refusal or self.figures or self.explains):
            raise ValueError("a turn needs views, figures, explains, or refusal = true")
        return self

    @property
    def readings(self) -> list[list[list[Chain]]]:
        given = [views for views in (self.views, self.or_views) if views is not None]
        return [[[parse_chain(text) for text in pane] for pane in views] for views in given]


class Case(BaseModel):
    """`answers` holds what the user says if asked, by topic."""

    id: str
    group: str = "all"
    answers: dict[str, str] = {}
    turns: list[Request] = Field(alias="turn", min_length=1)


class _Suite(BaseModel):
    case: list[Case] = Field(min_length=1)


def read_suite(*paths: Traversable) -> list[Case]:
    cases = [case for path in paths for case in _read(path)]
    if repeated := [name for name, count in Counter(case.id for case in cases).items() if count > 1]:
        raise BadInput(f"{', '.join(map(str, paths))}: two cases have the id {repeated[0]!r}.")
    return cases


def _read(path: Traversable) -> list[Case]:
    try:
        return _Suite.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig"))).case
    except ValidationError as error:
        fault = error.errors()[0]
        place = " ".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
        raise BadInput(f"{path}: at {place}: {fault['msg'].removeprefix('Value error, ')}.") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} isn't TOML in UTF-8: {error}.") from None


def selected(cases: list[Case], text: str) -> list[Case]:
    if not (found := [case for case in cases if text in case.id or text in case.group]):
        groups = ", ".join(dict.fromkeys(case.group for case in cases))
        raise BadInput(f"No case has {text!r} in its id or group. The groups are: {groups}.")
    return found


def builtin_suite() -> list[Case]:
    found = (path for path in (files(__package__) / "suite").iterdir() if path.name.endswith(".toml"))
    return read_suite(*sorted(found, key=str))
