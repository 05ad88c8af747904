"""Finds the items that a change is for, where a message says so by the name of their file or array."""

from collections.abc import Sequence

from topopilot.language.plan import Item, arrays_of
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.words.token import Token


def singled_out(text: Text, words: Sequence[Token], items: Sequence[Item], shown: Sequence[Item]) -> list[Item]:
    """Those whose data is named with the words, as in "simplify b.vti", or else all of them.

    Only a name that is on show, or was given earlier in the message, singles anything out.
    """
    near = [token for word in words for token in text.phrase(word) if word.negated or not token.negated]
    earlier = [name for name in _names(text.tokens[: min(map(text.index, near), default=0)]) if not name.negated]
    is_sweeping = any(token.has(Cue.ALL, Cue.BOTH, Cue.THEM) for token in near)
    names = _names(near) or (earlier if shown and not is_sweeping else [])  # "For b.vti, simplify by 5%."
    paths, arrays = {token.path for token in names} - {""}, {token.array for token in names} - {""}
    known = {token.path or token.array for token in earlier}
    known |= {name for item in shown for name in (item.path, *arrays_of(item.data[0]))}
    in_files = [item for item in items if not paths or item.path in paths]
    named = [item for item in in_files if not arrays or arrays & set(arrays_of(item.data[0]))]
    return named if named and paths | arrays <= known else list(items)


def _names(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.path or token.array]
