"""The register of the grammar's actions, and how an action picks out what its rule's items gave."""

from collections.abc import Iterable
from typing import Any, TypeVar

from topopilot.commands.roles import Role, role
from topopilot.commands.types import (
    Term,
)
from topopilot.grammar.chart import Action
from topopilot.grammar.vocabulary import Tagged

Atom = TypeVar("Atom")
ACTIONS: dict[str, Action] = {}


def action(function: Action) -> Action:
    ACTIONS[function.__name__.strip("_")] = function
    return function


def every(sort: type[Atom], atoms: Iterable[Any]) -> list[Atom]:
    return [atom for atom in atoms if isinstance(atom, sort)]


def tagged(sort: str, atoms: Iterable[Any]) -> list[Any]:
    return [atom.value for atom in atoms if isinstance(atom, Tagged) and atom.sort == sort]


def is_preparation(term: Term) -> bool:
    return role(term.operations[0]) is Role.PREPARATION
