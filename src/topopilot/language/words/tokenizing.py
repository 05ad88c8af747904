"""A message as a row of tokens. Paths, formulas, sayings and array names are lifted out before the rest is read."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from topopilot.errors import BadInput
from topopilot.language.vocabulary.lexicon import Senses, longest_phrase, words_of
from topopilot.language.vocabulary.roles import Op, Role, all_slots, role
from topopilot.language.words.double_meanings import settle_double_meanings
from topopilot.language.words.files import try_open
from topopilot.language.words.formulas import ARRAY, PATH, find_formulas
from topopilot.language.words.names import find_arrays, name_nearby_file, name_unknowns
from topopilot.language.words.paths import find_paths
from topopilot.language.words.phrases import find_phrases
from topopilot.language.words.sayings import find_sayings
from topopilot.language.words.token import Token, unspoken_of
from topopilot.workflow.registry import catalogue

MOST_CHARACTERS = 4000
MOST_TERMS = 150
"""Names, numbers, punctuation and words of grammar. Relating them to each other takes more than linear time."""


def tokenize(message: str, folder: Path, known_paths: Iterable[str] = (), in_use: Iterable[Op] = ()) -> list[Token]:
    """The message may use the names and arrays of `known_paths`, and the sayings of the operations `in_use`."""
    if len(message) > MOST_CHARACTERS:
        raise BadInput(f"A message may have {MOST_CHARACTERS:,} characters, and this one has {len(message):,}.")
    named = [Token(message, found.start, found.end, path=found.path) for found in find_paths(message, folder)]
    paths = list(dict.fromkeys([*(token.path for token in named), *known_paths]))
    arrays = [array.name for path in paths if (source := try_open(path)) for array in source.header.arrays]
    names = list(find_arrays(message, arrays))
    lifted = [*_formulas(message, [*named, *names]), *named]
    tokens = _around(message, [*lifted, *names])
    if (terms := sum(not token.is_filler for token in tokens)) > MOST_TERMS:
        raise BadInput(
            f"That is too much at once: {terms} terms, where {MOST_TERMS} can be read. Ask in several turns."
        )
    if sayings := _sayings(message, {*in_use, *(op for token in tokens for op in token.named(*Role))}):
        tokens = _around(message, [*lifted, *sayings, *names])
    tokens = [part for token in tokens for part in _unfolded(token)]
    name_unknowns(tokens, paths, arrays, folder)
    name_nearby_file(tokens, paths, folder)
    if any(token.names_file and token.path not in paths for token in tokens):
        # Its arrays may be named too.
        return tokenize(message, folder, [token.path for token in tokens if token.path] + paths, in_use)
    settle_double_meanings(tokens)
    _join_split_phrases(tokens)
    return tokens


def _around(message: str, candidates: Iterable[Token]) -> list[Token]:
    """The candidates that don't overlap an earlier one, with the words between them."""
    lifted: list[Token] = []
    for token in candidates:
        if all(token.end <= other.start or other.end <= token.start for other in lifted):
            lifted.append(token)
    tokens, position = [], 0
    for token in sorted(lifted, key=lambda token: token.start):
        tokens += [*find_phrases(message, position, token.start), token]
        position = token.end
    return tokens + find_phrases(message, position, len(message))


def _formulas(message: str, names: Sequence[Token]) -> Iterator[Token]:
    masked, kept = message.replace(ARRAY, " ").replace(PATH, " "), []
    for name in names:
        if {ARRAY, PATH}.isdisjoint(masked[name.start : name.end]):
            masked = masked[: name.start] + (PATH if name.path else ARRAY) * len(name.text) + masked[name.end :]
            kept.append(name)
    kept.sort(key=lambda name: name.start)
    for slot in all_slots("formula"):
        for start, end, expression, spans, doubtful in find_formulas(message, masked):
            operands = [[name for name in kept if first <= name.start < last] for first, last in spans]
            senses, values = Senses(operations=[slot.operation]), {slot: expression}
            yield Token(message, start, end, senses, values=values, operands=operands, doubtful=doubtful)


def _unfolded(token: Token) -> list[Token]:
    """ "u - v of a.vti" reads on as "(the formula) of u of a.vti"."""
    if not token.operands:
        return [token]
    first = token.operands.pop(0)
    if not first[-1].path:
        first += [name for operand in token.operands[-1:] for name in operand[1:]]
    return [token, *(part for name in first for part in (unspoken_of(name), name))]


def _sayings(message: str, active: set[Op]) -> list[Token]:
    """Hints come last. Otherwise the longest come first, and of two alike the one that adds to an operation in use."""
    tokens: dict[tuple[bool, int, bool, int, int], Token] = {}
    for start, end, values, saying, operation in find_sayings(message, catalogue().values()):
        is_loader = role(operation) is Role.LOADER
        doubtful = saying.hints and (is_loader or operation not in active)
        asks = (saying.alone or doubtful) and not is_loader
        if asks or is_loader or operation in active:
            rank = doubtful, start - end, asks, start, end
            token = tokens.setdefault(rank, Token(message, start, end, doubtful=doubtful))
            token.values |= values
            if asks:
                token.senses.operations.append(operation)
    return [tokens[rank] for rank in sorted(tokens)]


def _join_split_phrases(tokens: Sequence[Token]) -> None:
    """A phrase can hold the name of its array: "low pressure centres" are "low centres" of the pressure."""
    for first, name, last in zip(tokens, tokens[1:], tokens[2:], strict=False):
        found = longest_phrase(words_of(f"{first.text} {last.text}")) if name.array else None
        if found and found[0] == 2 and found[1].choices and not first.senses.from_catalogue:
            first.senses, last.senses = Senses(neutral=True), found[1]
            last.start = first.start
