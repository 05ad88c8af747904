"""Moves what an answer says about the data into the request, as if it had stood there."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from topopilot.language.obstacles import Refusal
from topopilot.language.syntax.clauses import structure
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.files import holds, try_open
from topopilot.language.words.token import Token, unspoken_of


def merge_data(request: list[Token], answer: list[Token], asked: Sequence[str]) -> None:
    if "arrays" in asked:
        _refuse_absent_array(request, answer)
    paths = [token for token in answer if token.names_file] if "path" in asked else []
    for path in paths:
        _merge_path(request, path)
    said = [t for t in answer if t.array or t.named(Role.LOADER, Role.DERIVATION) or t.has(Cue.AXIS)]
    negated = {token.start for token in structure([replace(token) for token in answer]).tokens if token.negated}
    affirmed = [token for token in said if token.start not in negated]
    _merge_fields(request, affirmed)
    spent = (Cue.FIELD, Cue.COMPONENT, Cue.NOT) if len(affirmed) < len(said) else (Cue.FIELD, Cue.COMPONENT)
    answer[:] = [token for token in answer if token not in (*paths, *said) and not token.has(*spent)]


def _refuse_absent_array(request: Sequence[Token], answer: Sequence[Token]) -> None:
    """An array that was asked for, and named again when the file's own were offered, isn't there."""
    if not answer or any(token.array or token.named(Role.LOADER) for token in answer):
        return
    name = answer[0]
    if any(token.word == name.word for token in request) and (name.is_filler or name.named(Role.DERIVATION)):
        raise Refusal(f"The file holds no array {name.text!r}, so I ran nothing.")


def _merge_path(request: list[Token], path: Token) -> None:
    """It takes the place of one that can't be opened, and of its own format if there is one."""
    broken = [token for token in request if token.path and not try_open(token.path)]
    alike = [token for token in broken if Path(token.path).suffix == Path(path.path).suffix]
    if broken:
        request[request.index((alike or broken)[0])] = path
        return
    if request and request[-1].has(Cue.STOP):
        request.pop()
    request += [unspoken_of(path), path]


def _merge_fields(request: list[Token], said: Sequence[Token]) -> None:
    """Arrays, kinds of field and formulas go after the file that holds them."""
    kinds = [set(token.named(Role.LOADER)) for token in said if token.named(Role.LOADER)]
    if kinds and not set.intersection(*kinds):
        said = [token for token in said if not token.named(Role.LOADER)]
    elif kinds and len({token.path for token in request if token.path}) == 1:
        # The request's own words for the kind of field led to the question.
        request[:] = [t for t in request if not t.named(Role.LOADER) or kinds[0] & set(t.named(Role.LOADER))]
    arrays = [token.array for token in said if token.array]
    holder = next((token for token in request if token.path and holds(token.path, *arrays)), None)
    if arrays:
        request[:] = [token for token in request if not token.array or not _is_superseded(token, holder)]
    formulas = {slot.operation for token in said for slot in token.values}
    request[:] = [token for token in request if formulas.isdisjoint(token.senses.operations)]
    position = request.index(holder) + 1 if holder else len(request)
    request[position:position] = [token for token in said if not token.has(Cue.AXIS)]
    request += [token for token in said if token.has(Cue.AXIS)]


def _is_superseded(array: Token, holder: Token | None) -> bool:
    """Arrays that the request named for this file led to the question, so the answer's take their place."""
    return not holder or array.quoted or holds(holder.path, array.array)
