"""Finds the names of arrays in a message, and the short names of its files."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from topopilot.formats.source import SAMPLE_PREFIX, absolute
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Senses, is_known, nearest, senses_of, words_of
from topopilot.language.vocabulary.roles import Role, role
from topopilot.language.words.files import data_called, try_open
from topopilot.language.words.paths import QUOTED, exists
from topopilot.language.words.token import Token


def find_arrays(message: str, arrays: Sequence[str]) -> Iterator[Token]:
    for match in QUOTED.finditer(message):
        if match[1] in arrays or re.search(r"\b(?:arrays?|variable|named|called) $", message[: match.start()]):
            yield Token(message, *match.span(), array=match[1], quoted=True)
    for name in sorted(set(arrays), key=len, reverse=True):
        if not name.strip() or _is_also_a_request(name):
            continue
        spelled = re.escape(name) if name.endswith("_") else re.escape(name).replace("_", "[_ ]")
        for match in re.finditer(rf"(?<![\w.'’]){spelled}(\[\d+\])?(?!\w)", message, re.IGNORECASE):
            exact = match[0].removesuffix(match[1] or "")
            if exact != name and exact in arrays:
                continue
            if len(name) > 2 or _is_a_name(message, match, exact == name):
                yield Token(message, *match.span(), array=name + (match[1] or ""))


def _is_also_a_request(name: str) -> bool:
    """A file can't put words in the user's mouth, so such a name counts only in quotes."""
    senses, words = senses_of(name), words_of(name)
    if senses.cues - {Cue.A, Cue.AXIS, Cue.WITH, Cue.UNIT, Cue.YES} or senses.choices:
        return True
    if any(role(operation) in (Role.DESCRIPTOR, Role.PREPARATION) for operation in senses.operations):
        return True
    return " " in name and len(words) > 1 and any(senses_of(word).cues - {Cue.AXIS} for word in words)


def _is_a_name(message: str, match: re.Match[str], same_case: bool) -> bool:
    """Tells the array A from the article, and u from "you"."""
    before, after = message[: match.start()], message[match.end() :]
    if re.match(r"(?:\s*[,/&]\s*|\s+and\s+|\s+)(?:and\s+)?\w\b(?!['’])", after):
        return True  # Another single letter follows, as in a list.
    if match[0].lower() in ("a", "i"):
        return same_case and match[0] == "A" and bool(re.search(r"\w[ ,]+$", before))
    ends_list = re.search(r"\b\w(?:\s*[,/&]\s*|,?\s+and\s+|\s+)$", before)
    return bool(ends_list) or (same_case and not re.search(r"\b(?:can|could|thank) $", before))


def name_unknowns(tokens: Sequence[Token], paths: Sequence[str], arrays: Sequence[str], folder: Path) -> None:
    """A word may be a file's short name, a slip for an array, or a folder right here."""
    by_lower = {name.lower(): name for name in arrays}
    for token in tokens:
        word = token.word
        if token.is_lifted or token.senses.cues or token.named(Role.DESCRIPTOR, Role.PREPARATION, Role.FOLLOWER):
            continue
        owners = [path for path in paths if word == Path(path.removeprefix(SAMPLE_PREFIX)).stem.lower()]
        is_strange = token.is_unknown and word.isalnum()
        if len(owners) == 1 or (owners and owners[0] in (other.path for other in tokens)):
            token.path, token.nickname = owners[0], owners[0] != absolute(token.text, folder)
        elif is_strange or not is_known(word):
            longer = [name for name in by_lower if len(word) > 3 and name.startswith(word)]
            if name := (longer[0] if len(longer) == 1 else nearest(word, list(by_lower))):
                token.array, token.senses = by_lower[name], Senses()
            elif is_strange and exists(token.text, folder) and try_open(absolute(token.text, folder)):
                token.path = absolute(token.text, folder)


def name_nearby_file(tokens: Sequence[Token], paths: Sequence[str], folder: Path) -> None:
    """In "now show the storm", an everyday word may be the name of other data. The gate asks if it is inexact."""
    if any(token.path for token in tokens):
        return
    words = [token for token in tokens if token.word != "the"]
    folders = [near for near in (folder, *(Path(path).parent for path in paths)) if near.is_relative_to(folder)]
    for link, token in pairwise(words):
        is_plain = token.senses.cues <= {Cue.LABEL} and not (token.is_lifted or token.senses.from_catalogue)
        if is_plain and link.has(Cue.SHOW, Cue.LOAD, Cue.OF, Cue.FOR):
            found = (path for near in folders if (path := data_called(token.word, near)))
            if path := next(found, None):
                token.path, token.senses = path, Senses()
