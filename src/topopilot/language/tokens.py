"""A message as a row of tokens: paths, array names, numbers, known phrases, punctuation and unknown words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from topopilot.errors import BadInput
from topopilot.formats.source import SAMPLE_PREFIX, Source, absolute, open_source
from topopilot.language.formulas import ARRAY, PATH, find_formulas
from topopilot.language.grammar import Cue
from topopilot.language.lexicon import Senses, is_known, longest_phrase, nearest, respelled, senses_of, words_of
from topopilot.language.numbers import DIGITS, Number, leading_number
from topopilot.language.paths import QUOTED, exists, find_paths
from topopilot.language.roles import Op, Role, Slot, all_slots, role, slots_of
from topopilot.language.sayings import find_sayings
from topopilot.workflow.registry import catalogue

MOST_CHARACTERS = 4000
MOST_TERMS = 150
"""Names, numbers, punctuation and words of grammar. Relating them to each other takes more than linear time."""
_PIECE = re.compile(
    rf"#[0-9a-fA-F]{{6}}\b|#[0-9a-fA-F]{{3}}\b|\b[23]-?[dD]\b|\b(?:1st|2nd|3rd)\b|\b2 ?[x×] ?2\b"
    rf"|\b(?:e\.g|i\.e|vs|etc)\.|{DIGITS}"
    r"|[^\W\d_][^\W_]*(?:['’](?:t|d|m|ll|ve|re)\b)?|['’]s\b|\.\.\.|[-=]>| -{1,2} |[^\s\w'\"`‘’“”/_*-]"
)
_CONTRACTIONS = {"it", "what", "that", "there", "here", "let", "where", "mover", "data", "field"}
_MARKS = {
    **dict.fromkeys((".", "!", "?", ";", "\n"), Cue.STOP),
    **dict.fromkeys(
        (",", ":", "(", ")", "[", "]", "—", "–", "->", "=>", "→", "|", " - ", " -- ", "...", "…"), Cue.COMMA
    ),
    **{"&": Cue.AND, "+": Cue.WITH, "=": Cue.IS, "<": Cue.BELOW, ">": Cue.ABOVE, "@": Cue.AT, "×": Cue.TIMES},
    **{"'s": Cue.POSSESSIVE, "’s": Cue.POSSESSIVE},
}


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
    """It may be prose, and no formula."""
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

    def has(self, *cues: Cue) -> bool:
        return not self.senses.cues.isdisjoint(cues)

    def named(self, *roles: Role) -> list[Op]:
        """The operations of these roles that it asks for."""
        naming = [choice.slot.operation for choice in self.senses.choices if choice.names_operation]
        return [
            operation for operation in dict.fromkeys([*self.senses.operations, *naming]) if role(operation) in roles
        ]

    @property
    def cued(self) -> list[Slot]:
        """The parameters that a number beside it may set. An operation's name stands for the number that it needs."""
        named = self.named(Role.DERIVATION, Role.PREPARATION, Role.DESCRIPTOR) if not self.values else []
        own = [slot for operation in named for slot in slots_of(operation, "number", "numbers")]
        needed = [slot for slot in own if slot.is_required and not slot.meaning.counts]
        numeric = [slot for slot in self.senses.slots if slot.meaning.form != "choice"]
        return numeric or (needed if len(needed) == 1 else [])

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
        return self.text.lower().endswith(("s", "ma", "ia"))

    @property
    def is_participle(self) -> bool:
        return self.text.lower().endswith(
            ("ed", "ed up", "clean", "overlaid", "drawn", "shown")
        ) and not self.text.lower().endswith(("eed", "embed"))


def quote(*tokens: Token) -> str:
    """The user's words from the first of these to the last."""
    own = [token for token in tokens if token.message == (tokens[0].message or tokens[-1].message)]
    return own[0].message[min(token.start for token in own) : max(token.end for token in own)]


@cache
def try_open(path: str) -> Source | None:
    try:
        return open_source(path)
    except (BadInput, OSError):
        return None


def forget_files() -> None:
    """Within a turn the parser looks at each file once, however often it reads the message."""
    try_open.cache_clear()
    find_paths.cache_clear()


def tokenize(message: str, folder: Path, known_paths: Iterable[str] = (), in_use: Iterable[Op] = ()) -> list[Token]:
    """The message may use the names and arrays of `known_paths`, and the sayings of the operations `in_use`."""
    if len(message) > MOST_CHARACTERS:
        raise BadInput(f"A message may have {MOST_CHARACTERS:,} characters, and this one has {len(message):,}.")
    named = [Token(message, found.start, found.end, path=found.path) for found in find_paths(message, folder)]
    paths = list(dict.fromkeys([*(token.path for token in named), *known_paths]))
    arrays = [array.name for path in paths if (source := try_open(path)) for array in source.header.arrays]
    names = list(_array_names(message, arrays))
    formulas = list(_formulas(message, [*named, *names]))
    lifted = [*formulas, *named]
    tokens = _around(message, [*lifted, *names])
    if (terms := sum(not token.is_filler for token in tokens)) > MOST_TERMS:
        raise BadInput(
            f"That is too much at once: {terms} terms, where {MOST_TERMS} can be read. Ask in several turns."
        )
    if sayings := _sayings(message, {*in_use, *(op for token in tokens for op in token.named(*Role))}):
        tokens = _around(message, [*lifted, *sayings, *names])
    tokens = [part for token in tokens for part in _unfolded(token)]
    _name_unknowns(tokens, paths, arrays, folder)
    if any(token.path and not token.nickname and token.path not in paths for token in tokens):
        return tokenize(message, folder, [token.path for token in tokens if token.path] + paths, in_use)
    _settle_double_meanings(tokens)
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
        tokens += [*_words(message, position, token.start), token]
        position = token.end
    return tokens + _words(message, position, len(message))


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
    links = [Token(token.message, name.start, name.start, Senses({Cue.OF})) for name in first]
    return [token, *(part for both in zip(links, first, strict=True) for part in both)]


def _sayings(message: str, active: set[Op]) -> list[Token]:
    """The longest come first, and of two alike the one that adds to an operation in use."""
    tokens: dict[tuple[int, bool, int, int], Token] = {}
    for said in find_sayings(message, catalogue().values()):
        operation = next(iter(said.values)).operation
        if said.alone or operation in active or role(operation) is Role.LOADER:
            rank = said.start - said.end, said.alone, said.start, said.end
            token = tokens.setdefault(rank, Token(message, said.start, said.end))
            token.values |= said.values
            token.senses.operations += [operation] * said.alone
    return [tokens[rank] for rank in sorted(tokens)]


def _array_names(message: str, arrays: Sequence[str]) -> Iterator[Token]:
    """A file can't put words in the user's mouth: a name that is also a request counts only in quotes."""
    for match in QUOTED.finditer(message):
        name = next((name for name in arrays if name == match[1]), match[1])
        if name in arrays or re.search(r"\b(?:arrays?|variable|named|called) $", message[: match.start()]):
            yield Token(message, *match.span(), array=name, quoted=True)
    for name in sorted(set(arrays), key=len, reverse=True):
        senses, short = senses_of(name), len(name) <= 2
        reserved = bool(senses.cues - {Cue.A, Cue.AXIS, Cue.WITH, Cue.UNIT, Cue.YES} or senses.choices)
        reserved = reserved or any(role(op) in (Role.DESCRIPTOR, Role.PREPARATION) for op in senses.operations)
        if (
            not name.strip()
            or reserved
            or (len(words_of(name)) > 1 and any(senses_of(w).cues - {Cue.AXIS} for w in words_of(name)) and " " in name)
        ):
            continue
        spelled = re.escape(name) if name.endswith("_") else re.escape(name).replace("_", "[_ ]")
        for match in re.finditer(rf"(?<![\w.'’]){spelled}(\[\d+\])?(?!\w)", message, re.IGNORECASE):
            exact = match[0].removesuffix(match[1] or "")
            if exact != name and exact in arrays:
                continue
            if not short or _is_a_name(message, match, exact == name):
                yield Token(message, *match.span(), array=name + (match[1] or ""))


def _is_a_name(message: str, match: re.Match[str], same_case: bool) -> bool:
    """Tells the array A from the article, and u from "you"."""
    listed = re.match(r"(?:\s*[,/&]\s*|\s+and\s+|\s+)(?:and\s+)?\w\b(?!['’])", message[match.end() :])
    ends_list = re.search(r"\b\w(?:\s*[,/&]\s*|,?\s+and\s+|\s+)$", message[: match.start()])
    if match[0].lower() in ("a", "i"):
        return bool(listed) or (
            same_case and match[0] == "A" and bool(re.search(r"\w[ ,]+$", message[: match.start()]))
        )
    return bool(listed or ends_list) or (
        same_case and not re.search(r"\b(?:can|could|thank) $", message[: match.start()])
    )


def _words(message: str, start: int, end: int) -> list[Token]:
    spans: list[tuple[int, int]] = []
    for match in _PIECE.finditer(message.replace("+/-", "  ±"), start, end):
        contracts = spans and match[0] in ("'s", "’s") and message[slice(*spans[-1])].lower() in _CONTRACTIONS
        if contracts and (
            message[slice(*spans[-1])].lower() not in ("data", "field") or " unit" in message[match.end() :][:11]
        ):
            spans[-1] = spans[-1][0], match.end()
        else:
            spans.append(match.span())
    raw = [message.replace("+/-", "  ±")[slice(*span)] for span in spans]
    plain = [word if word in _MARKS else re.sub(r"['’]|(?<=[a-z])\.", "", word.lower()) for word in raw]
    words = [word if leading_number([word]) else respelled(word) for word in plain]
    tokens, index = [], 0
    while index < len(words):
        length, token = _next_token(words[index : index + 8], Token(message, *spans[index]))
        token.end = spans[index + length - 1][1]
        if (
            words[index].isdigit()
            and not token.number
            and "-" not in token.text
            and (number := leading_number(words[index:]))
        ):
            length, token = number[0], Token(message, *spans[index], number=number[1])
        tokens.append(token)
        index += length
    return tokens


def _next_token(words: Sequence[str], token: Token) -> tuple[int, Token]:
    word = words[0]
    if word in _MARKS:
        return 1, replace(token, senses=Senses({_MARKS[word]}))
    if word.startswith("#") and len(word) > 1:
        return 1, replace(token, senses=Senses(color=word))
    if re.fullmatch(r"[23]-?d|2 ?[x×] ?2", word):
        return 1, replace(token, dimension=int(word[0]))
    phrase, number = longest_phrase([*word.split(), *words[1:]]), leading_number(words)
    if number and (not phrase or number[0] > phrase[0]):
        return number[0], replace(token, number=number[1])
    if phrase:
        return phrase[0], replace(token, senses=phrase[1])
    return 1, replace(token, senses=Senses(neutral=not word.isalnum() and word not in "%^$|"))


def _name_unknowns(tokens: Sequence[Token], paths: Sequence[str], arrays: Sequence[str], folder: Path) -> None:
    """A word may be a file's short name, a slip for an array, or a folder right here."""
    by_lower = {name.lower(): name for name in arrays}
    for token in tokens:
        word = token.text.lower()
        if token.is_lifted or token.senses.cues or token.named(Role.DESCRIPTOR, Role.PREPARATION, Role.FOLLOWER):
            continue
        owners = [path for path in paths if word == Path(path.removeprefix(SAMPLE_PREFIX)).stem.lower()]
        if len(owners) == 1 or (owners and owners[0] in (other.path for other in tokens)):
            token.path, token.nickname = owners[0], owners[0] != absolute(token.text, folder)
        elif not is_known(word) or (token.is_unknown and word.isalnum()):
            longer = [name for name in by_lower if len(word) > 3 and name.startswith(word)]
            if name := (longer[0] if len(longer) == 1 else nearest(word, list(by_lower))):
                token.array, token.senses = by_lower[name], Senses()
            elif (
                token.is_unknown
                and word.isalnum()
                and exists(token.text, folder)
                and try_open(absolute(token.text, folder))
            ):
                token.path = absolute(token.text, folder)


def _settle_double_meanings(tokens: Sequence[Token]) -> None:
    edge = Token("", 0, 0, Senses({Cue.STOP}))
    for before, token, after in zip([edge, *tokens], tokens, [*tokens[1:], edge], strict=False):
        word, previous = token.text.lower(), before.text.lower()
        if token.senses.colormap:
            _settle_colormap(before, token, after)
        elif token.nickname:
            token.senses = Senses()
        if word == "one" and (
            after.senses.counts or (previous in ("of", "to") and after.has(Cue.STOP, Cue.COMMA)) or before.senses.slots
        ):
            token.number = Number(1.0, False) if previous != "the" and not after.named(Role.DESCRIPTOR) else None
        elif word == "right":
            agreeing = before.has(Cue.STOP, Cue.IS) and after.text != ":" and not after.has(Cue.IS, Cue.SHOW, Cue.WANT)
            stresses = after.has(Cue.ON, Cue.TOGETHER, Cue.BESIDE, Cue.UNDER, Cue.AT, Cue.OF) and after.text != "of"
            token.senses = Senses(neutral=True) if stresses else Senses({Cue.YES if agreeing else Cue.RIGHT})
        elif (
            word == "actually"
            and not before.has(Cue.STOP, Cue.COMMA, Cue.BUT, Cue.NO, Cue.YES, Cue.CORRECTION)
            and not before.senses.neutral
        ) or (word == "actually" and before.has(Cue.IS)):
            token.senses = Senses(neutral=True)
        elif word == "zero" and after.named(Role.PREPARATION, Role.DERIVATION):
            token.number, token.senses = None, Senses({Cue.NOT})
        elif (
            word == "drop"
            and (after.has(Cue.A) or (after.senses.slots and after.is_plural))
            and not after.senses.choices
        ):
            token.senses = Senses({Cue.MARK})
        elif word in ("apart", "away") and (
            before.number or before.has(Cue.UNIT) or previous in ("cells", "pixels", "voxels")
        ):
            token.senses = Senses(slots=token.senses.slots)
        elif word in ("apart", "away"):
            token.senses = Senses(token.senses.cues)
        elif word == "none" and (after.senses.parts or after.has(Cue.OF, Cue.ON, Cue.AT)):
            token.senses = Senses({Cue.NOT})
        elif word == "map" and before.senses.colormap:
            token.senses = Senses({Cue.COLORMAP})
        elif word == "x" and before.number:
            token.senses = Senses({Cue.TIMES})
        elif (
            word == "no"
            and not after.has(Cue.STOP, Cue.COMMA, Cue.AND, Cue.NOT, Cue.ONLY, Cue.KEEP)
            and after.text.lower() != "i"
            and not (before.has(Cue.CORRECTION) and not after.named(Role.PREPARATION))
        ):
            token.senses = Senses({Cue.NOT})
        elif token.has(Cue.UNIT) and not before.number:
            token.senses = Senses(token.senses.cues - {Cue.UNIT}, neutral=True)
        elif token.has(Cue.BELOW, Cue.ABOVE) and token.has(Cue.ON, Cue.UNDER):
            named = any(not slot.is_look for slot in after.senses.slots) or after.has(Cue.A)
            compares = named or bool(after.number and not (after.number.is_whole and token.has(Cue.ON)))
            token.senses = Senses(
                token.senses.cues & {Cue.BELOW, Cue.ABOVE} if compares else token.senses.cues - {Cue.BELOW, Cue.ABOVE}
            )
        elif word == "that" and not (
            after.has(Cue.STOP, Cue.COMMA, Cue.WITH, Cue.AND, Cue.OF, Cue.ON, Cue.FOR, Cue.TO, Cue.AS, Cue.BY)
        ):
            token.senses = Senses(neutral=True)


def _join_split_phrases(tokens: Sequence[Token]) -> None:
    """A phrase can hold the name of its array: "low pressure centres" are "low centres" of the pressure."""
    for first, name, last in zip(tokens, tokens[1:], tokens[2:], strict=False):
        found = longest_phrase(words_of(f"{first.text} {last.text}")) if name.array else None
        if found and found[0] == 2 and found[1].choices and not first.senses.from_catalogue:
            first.senses, last.senses = Senses(neutral=True), found[1]
            last.start = first.start


def _settle_colormap(before: Token, token: Token, after: Token) -> None:
    """Many colormaps are everyday words, which mean a colormap only where one is expected."""
    senses, previous = token.senses, before.text.lower()
    everyday = token.nickname or senses.neutral or senses.cues or token.text.lower() in ("cool", "hot", "jet", "binary")
    announced = (
        before.has(Cue.COLORMAP)
        or after.has(Cue.COLORMAP, Cue.COLOR, Cue.INSTEAD)
        or after.text.lower() in ("map", "scheme", "one")
    )
    expected = previous in ("in", "use", "using", "with", "try", "to", "gets", "=", "it", "not") and not after.has(
        Cue.FIELD, Cue.POSSESSIVE
    )
    is_noun = (
        previous in ("the", "my", "our", "this") and not after.has(Cue.FOR, Cue.IT) and after.text.lower() != "one"
    )
    if announced or (expected and not (token.nickname and previous == "to")) or not everyday:
        token.path, token.nickname, token.senses = "", False, Senses(colormap=senses.colormap, color=senses.color)
    elif token.nickname:
        token.senses = Senses()
    elif (
        is_noun
        or senses.cues
        or (before.has(Cue.STOP) and after.has(Cue.COMMA, Cue.STOP) and token.text.lower() == "cool")
    ):
        token.senses = replace(senses, colormap="", neutral=True)
    else:
        token.senses = Senses()
