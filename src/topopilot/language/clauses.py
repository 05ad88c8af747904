"""The structure of a message: its phrases, asides, corrections and negations."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, takewhile, zip_longest
from pathlib import Path

from topopilot.language.grammar import PLACES, VERBS, Cue
from topopilot.language.lexicon import Senses, senses_of
from topopilot.language.roles import Role
from topopilot.language.tokens import Token, quote, tokenize

_NEGATIONS = (Cue.NOT, Cue.WITHOUT, Cue.REMOVE, Cue.INSTEAD_OF)
_ACTIONS = (Cue.SHOW, Cue.MARK, Cue.WANT, Cue.KEEP, Cue.ALSO, Cue.REMOVE, Cue.REPLACE, Cue.SAVE, Cue.UNDO, Cue.COMPUTE)

_PAST = ("was", "were", "had", "gave", "did", "said", "took", "told", "already have", "have already", "already has")


class Text:
    """A message's tokens, and the doubts that arise in reading them."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = list(tokens)
        self.doubts: list[str] = []

    def __iter__(self) -> Iterator[Token]:
        """The tokens that aren't in an aside."""
        return (token for token in self.tokens if not token.remark)

    def doubt(self, reason: str) -> None:
        if reason not in self.doubts:
            self.doubts.append(reason)

    def having(self, *cues: Cue) -> list[Token]:
        return [token for token in self if token.has(*cues) and not token.negated]

    def index(self, token: Token) -> int:
        return len(self.tokens) if token is _EDGE else self.tokens.index(token)

    def phrase(self, token: Token) -> list[Token]:
        return [other for other in self.tokens if other.phrase == token.phrase]

    def following(self, token: Token, *skip: Cue) -> list[Token]:
        """The rest of the sentence, without filler and the cues to skip."""
        rest = self.tokens[self.index(token) + 1 :]
        return [
            other for other in rest if other.sentence == token.sentence and not other.is_filler and not other.has(*skip)
        ]

    def preceding(self, token: Token, *skip: Cue) -> list[Token]:
        """Like `following`, backwards."""
        rest = reversed(self.tokens[: self.index(token)])
        return [
            other for other in rest if other.sentence == token.sentence and not other.is_filler and not other.has(*skip)
        ]

    def after(self, token: Token, *skip: Cue) -> Token:
        return next(iter(self.following(token, *skip)), _EDGE)

    def before(self, token: Token, *skip: Cue) -> Token:
        return next(iter(self.preceding(token, *skip)), _EDGE)

    def verb(self, token: Token) -> Token:
        """The nearest verb before it in its sentence."""
        return next(
            (other for other in self.preceding(token) if other.has(*VERBS) and not _is_noun(self, other)), _EDGE
        )


_EDGE = Token("", 0, 0, used=True, sentence=-1, clause=-1, phrase=-1)
"""What lies beyond either end of a sentence."""


def _is_noun(text: Text, token: Token) -> bool:
    return token.has(Cue.SERIES) and text.before(token).has(Cue.ALL)


def read(message: str, folder: Path, known_paths: Iterable[str] = (), asides: bool = True) -> Text:
    return structure(tokenize(message, folder, known_paths), asides)


def structure(tokens: Sequence[Token], asides: bool = True) -> Text:
    text = Text(tokens)
    _find_corrections(text)
    _divide(text)
    if asides:
        _mark_asides(text)
        _recall_antecedent(text)
    _read_comparisons(text)
    _read_named_choices(text)
    for token in text:
        if token.senses.beyond and (
            text.before(token).text.lower() in ("from", "for")
            or quote(text.before(token), token).lower().startswith("in my")
        ):
            token.senses = Senses()  # "For my fibre study" asks for no fibres, though it may matter.
    _mark_replaced(text)
    _mark_negations(text)
    _apply_corrections(text)
    return text


def sort_of(token: Token) -> object:
    """Tokens of one sort can stand in for each other. None is for tokens that name nothing."""
    senses = token.senses
    if token.number or token.path or token.array:
        return "number" if token.number else "path" if token.path else "array"
    if token.named(Role.DESCRIPTOR):
        return "descriptor"
    if token.values and not senses.operations:
        return frozenset(slot.parameter for slot in token.values)
    for role in (Role.PREPARATION, Role.FOLLOWER, Role.DERIVATION, Role.LOADER):
        if token.named(role):
            return role
    if token.named(Role.EMBEDDING) or token.has(Cue.FIELD):
        return "field"
    if senses.color or senses.colormap:
        return "color"
    if senses.choices or senses.parts:
        return senses.choices[0].slot if senses.choices else "part"
    return "slot" if senses.slots else None


def _find_corrections(text: Text) -> None:
    """In "the maxima, no, the minima", the "no" takes something back."""
    for index, token in enumerate(text.tokens):
        if (
            token.has(Cue.NO)
            and any(sort_of(other) == "descriptor" or other.path for other in text.tokens[:index])
            and any(sort_of(other) for other in text.tokens[index:])
        ):
            token.senses = Senses({Cue.CORRECTION})


def _divide(text: Text) -> None:
    sentence = clause = phrase = 0
    for index, token in enumerate(text.tokens):
        before, after = text.tokens[index - 1], text.tokens[min(index + 1, len(text.tokens) - 1)]
        lists_numbers = (
            token.has(Cue.COMMA, Cue.AND)
            and (before.number or before.has(Cue.COMMA))
            and (after.number or after.has(Cue.AND))
        )
        lists_numbers = lists_numbers and _lists_numbers(text.tokens, index)
        introduces = token.text in (":", "(", "[") and after.number and sort_of(before) is not None
        if introduces:
            token.senses = Senses(neutral=True)
        elif not lists_numbers:
            clause += token.has(Cue.STOP, Cue.COMMA, Cue.BUT, Cue.SO, Cue.THEN, Cue.BECAUSE, Cue.CORRECTION)
            phrase += token.has(Cue.STOP, Cue.COMMA, Cue.BUT, Cue.SO, Cue.THEN, Cue.BECAUSE, Cue.CORRECTION, Cue.AND)
        token.sentence, token.clause, token.phrase = sentence, clause, phrase
        sentence += token.has(Cue.STOP)


def _lists_numbers(tokens: Sequence[Token], index: int) -> bool:
    """Whether the separator stands between two numbers, and the second has no word of its own."""
    earlier = next((token for token in reversed(tokens[:index]) if not token.has(Cue.COMMA)), _EDGE)
    later, *rest = [
        token for token in tokens[index + 1 : index + 6] if not (token.has(Cue.AND) and tokens[index + 1] is token)
    ] or [_EDGE]
    rest = [token for token in rest if not token.is_filler and not token.has(Cue.FOR, Cue.AS)][:1]
    named = any(token.senses.slots or token.senses.counts or token.named(Role.PREPARATION) for token in rest)
    return bool(earlier.number and later.number and earlier.number.percent == later.number.percent and not named)


def _mark_asides(text: Text) -> None:
    clauses = [list(tokens) for _, tokens in groupby(text.tokens, lambda token: token.clause)]
    in_aside = False
    for clause, following in zip_longest(clauses, clauses[1:], fillvalue=list[Token]()):
        words = [token for token in clause if not token.has(Cue.COMMA, Cue.STOP)]
        if not words:
            continue
        commands = [
            token
            for token in words
            if token.has(*_ACTIONS) and not token.has(Cue.NARRATIVE) and not token.is_participle
        ]
        past = any(token.text.lower() in _PAST for token in words) or any(
            a.text.lower() in ("i", "we") and b.is_participle for a, b in pairwise(words)
        )
        past = past or (words[0].text.lower() in ("my", "our") and len(words) > 1 and words[1].has(Cue.NARRATIVE))
        asks = bool(commands) or (any(token.path and not token.nickname for token in words) and not past)
        opens = words[0].named(Role.PREPARATION, Role.FOLLOWER, Role.DESCRIPTOR) or words[0].has(Cue.SO, Cue.CORRECTION)
        asks = asks or (bool(opens) and not past)
        tells = any(token.has(Cue.NARRATIVE) for token in words) and not words[0].senses.beyond
        tells = tells or past or _is_chatter(words)
        if _is_an_opinion(words) and not commands:
            asks, tells = False, True
        explains = bool(following) and following[0].has(Cue.COMMA, Cue.SO) and _leads_to_so(text, following[0])
        continues = in_aside and words[0].text.lower() in ("which", "but", "and")
        in_aside = words[0].has(Cue.BECAUSE) or (not asks and (tells or explains or continues))
        # "The tree with the threshold that we used last week" asks for something before it tells.
        teller = next((n for n, token in enumerate(words) if token.text.lower() in ("i", "we")), 0)
        asks_first = words[0].named(Role.DESCRIPTOR, Role.PREPARATION) or words[0].path
        for token in words[teller if asks_first else 0 :]:
            token.remark = in_aside
        concedes = words[0].text.lower() in ("even though", "even if", "although", "though", "despite", "whereas")
        if (
            not in_aside
            and (concedes or past)
            and any(token.number or token.named(Role.DESCRIPTOR) for token in words)
            and not any(token.has(Cue.WANT, Cue.SHOW) for token in commands)
        ):
            text.doubt(f"I wasn't sure that {quote(*words)!r} asks for anything")
        for verb, number, noun in zip(words, words[1:], words[2:], strict=False):
            if (
                verb.text.lower() in ("has", "have", "contains", "holds")
                and number.number
                and noun.senses.counts
                and not noun.named(Role.DESCRIPTOR)
                and any(token.path or token.has(Cue.FIELD, Cue.SERIES, Cue.IT) for token in words[: words.index(verb)])
            ):
                number.remark = noun.remark = True  # "The series has 12 steps" describes it.


def _recall_antecedent(text: Text) -> None:
    """In "the maxima matter, so mark them", the request takes its object from the aside."""
    told = [token for token in text.tokens if token.remark and token.named(Role.DESCRIPTOR)]
    pointing = [
        token
        for token in text
        if (token.has(Cue.THEM) or token.text == "one") and text.verb(token).has(Cue.SHOW, Cue.MARK, Cue.WANT)
    ]
    if told and pointing and not any(token.named(Role.DESCRIPTOR) for token in text):
        told[-1].remark = False
        text.doubt(f"I took {pointing[0].text!r} to mean the {told[-1].text}")


def _is_chatter(words: Sequence[Token]) -> bool:
    """A statement, and no wish, in which no word is about the data or the picture."""
    first = words[0].text.lower()
    states = first in ("i", "we", "the", "my", "our", "this", "that", "it", "they", "there", "some", "that's", "it's")
    wishes = any(
        token.text.lower() in ("should", "must", "be", "would", "could", "please") or token.has(Cue.WANT)
        for token in words
    )
    harmless = (
        Cue.IT,
        Cue.THEM,
        Cue.IS,
        Cue.A,
        Cue.OF,
        Cue.TO,
        Cue.FOR,
        Cue.AND,
        Cue.NARRATIVE,
        Cue.LABEL,
        Cue.WITHOUT,
    )
    return states and len(words) > 2 and not wishes and all(token.is_filler or token.has(*harmless) for token in words)


def _is_an_opinion(words: Sequence[Token]) -> bool:
    """ "That's blocky", "jet is awful": a statement that says nothing of the data and gives no value."""
    verbs = [
        n for n, token in enumerate(words) if token.has(Cue.IS) or token.text.lower() in ("it's", "it’s", "they're")
    ]
    if not verbs or verbs[0] == len(words) - 1 or any(token.is_unknown or token.has(Cue.WHERE) for token in words[:1]):
        return False
    about_data = any(
        token.is_lifted or token.has(Cue.FIELD, Cue.OFF, Cue.AXIS) or token.named(Role.LOADER) for token in words
    )
    return not about_data and all(
        token.is_filler or token.has(Cue.A, Cue.FOR, Cue.TO, Cue.NOT, Cue.OF, Cue.NARRATIVE, Cue.ALL)
        for token in words[verbs[0] + 1 :]
    )


def _leads_to_so(text: Text, token: Token) -> bool:
    return token.has(Cue.SO) or text.after(token).has(Cue.SO)


def _read_comparisons(text: Text) -> None:
    """ "Drop what is below 5%" and "keep persistence above 0.1" give a threshold, and negate nothing."""
    for token in text.having(Cue.BELOW, Cue.ABOVE):
        phrase = text.phrase(token)
        numbers = [other.number for other in phrase if other.number]
        cued = any(slot.meaning.unit == "fraction" for other in phrase for slot in other.senses.slots)
        prepares = any(other.named(Role.PREPARATION) for other in phrase)
        removals = [other for other in phrase if other.has(*_NEGATIONS, Cue.OFF)]
        removes = bool(removals) or prepares
        capped = any(
            slot.meaning.unit == "length" and not slot.is_look for other in phrase for slot in other.senses.slots
        )
        sets_floor = (cued or prepares or any(number.percent for number in numbers)) and removes == token.has(Cue.BELOW)
        if numbers and (sets_floor or (capped and removes == token.has(Cue.ABOVE))):
            token.used = True
            for other in (*removals, *(word for word in phrase if word.has(Cue.ONLY, Cue.KEEP, Cue.ALL))):
                other.senses = Senses(neutral=True)


def _read_named_choices(text: Text) -> None:
    """Beside "leaves", "maxima" is a value of that parameter, and asks for no points."""
    for word in text:
        for slot in [slot for slot in word.senses.slots if slot.meaning.form == "choice"]:
            near = sorted(text.phrase(word), key=lambda token: abs(token.start - word.start))
            for token in [token for token in near if any(choice.slot == slot for choice in token.senses.choices)][:1]:
                token.senses = Senses(choices=[choice for choice in token.senses.choices if choice.slot == slot])
                word.senses, word.used = Senses(neutral=True), True
            if not word.used and word.has(Cue.KEEP):
                word.senses = Senses(word.senses.cues)


def _mark_replaced(text: Text) -> None:
    """In "replace A with B", A is negated if B is of its sort; "change the peaks to green" replaces nothing."""
    for verb in text.having(Cue.REPLACE):
        rest = [token for token in text.following(verb) if token.clause == verb.clause]
        link = next((n for n, token in enumerate(rest) if token.has(Cue.WITH, Cue.FOR, Cue.TO, Cue.BY)), None)
        if link is None:
            continue
        named = [token for token in rest[link:] if sort_of(token)]
        counted = (
            len(named) > 1
            and sort_of(named[0]) in ("number", "color", Role.PREPARATION)
            and sort_of(named[1]) == "descriptor"
        )
        new = named[counted] if named else _EDGE
        things = ("descriptor", "field", "array", "path", Role.DERIVATION, Role.LOADER, Role.FOLLOWER)
        for old in rest[:link]:
            if sort_of(old) and (sort_of(old) == sort_of(new) or (sort_of(old) in things and sort_of(new) in things)):
                old.negated = True
        if sort_of(new) in things:
            verb.senses = Senses({Cue.INSTEAD, Cue.REPLACE})
            rest[link].senses = Senses({Cue.WANT} if any(old.negated for old in rest[:link]) else {Cue.TO})


def _mark_negations(text: Text) -> None:
    for cue in [token for token in text.tokens if token.has(*_NEGATIONS)]:
        if cue.used:
            continue
        rest = [token for token in text.following(cue) if token.phrase == cue.phrase]
        if cue.has(Cue.WITHOUT, Cue.INSTEAD_OF):
            rest = list(
                takewhile(
                    lambda token: (
                        not token.has(Cue.SHOW, Cue.COMPUTE, Cue.MARK)
                        or token.text.endswith("ing")
                        or bool(sort_of(token))
                    ),
                    rest,
                )
            )
        if cue.has(Cue.REMOVE) and any(a.has(Cue.TO) and b.number for a, b in pairwise(rest)):
            cue.used = True  # "Drop the threshold to 2%."
        elif cue.has(Cue.NOT, Cue.WITHOUT) and (second := text.after(cue, Cue.TO, Cue.WANT)).has(Cue.REMOVE):
            cue.used = second.used = True
            second.senses = Senses({Cue.KEEP})
        elif (
            cue.has(Cue.REMOVE)
            and rest[:1]
            and rest[0].has(Cue.SIGNIFICANT, Cue.SMALL)
            and not any(token.number for token in rest)
        ):
            cue.used, cue.senses = True, senses_of("denoise")
        elif target := _target(text, rest):
            cue.used = True
            _negate_list(text, cue, _antecedent(text, target))
        elif cue.has(Cue.INSTEAD_OF):
            cue.used = True
        elif cue.has(Cue.NOT) and rest and rest[0].has(Cue.WANT, Cue.SHOW):
            # "The saddles I don't need."
            cue.senses = Senses({Cue.OFF})
    for cue in [token for token in text.tokens if token.has(Cue.OFF) and not token.used]:
        earlier = [
            token
            for token in text.preceding(cue, Cue.COMMA)
            if token.phrase >= cue.phrase - (text.before(cue).text == ":")
        ]
        target = _target(text, earlier)
        particle = cue.text.lower() in ("out", "away") and not text.verb(cue).text.lower().startswith(
            ("take", "leave", "cut", "throw")
        )
        cue.used = bool(target) or particle
        if target and not particle:
            target.negated = True


def _target(text: Text, tokens: Sequence[Token]) -> Token | None:
    named = [
        token for token in tokens if sort_of(token) or token.has(Cue.IT, Cue.THEM, Cue.APART, Cue.TOGETHER, *PLACES)
    ]
    if not named:
        return None
    first = named[0]
    if first.path and any(token.text.lower() == "from" for token in tokens[: tokens.index(first)]):
        return None
    if part := next((token for token in named if token.senses.parts), None):
        return part  # "Ignore the peaks on the boundary" keeps the peaks.
    if first.has(Cue.THEM) and len(named) > 1 and sort_of(named[1]) == "descriptor":
        return named[1]  # "Those of type wedge."
    describes = first.is_participle or first.senses.color or first.has(Cue.IT, Cue.THEM) or first.number
    if (
        describes
        and len(named) > 1
        and text.after(first) is named[1]
        and sort_of(named[1]) in ("descriptor", "field", Role.LOADER)
    ):
        if not first.has(Cue.IT, Cue.THEM):
            text.doubt(f"I wasn't sure how much of {quote(first, named[1])!r} you meant to rule out")
        return named[1]
    return first


def _antecedent(text: Text, token: Token) -> Token:
    """In "the saddles are noise, so remove them", it is the saddles that go."""
    earlier = text.tokens[: text.index(token)]
    named = [other for other in earlier if sort_of(other) in ("descriptor", "field", "part") or other.has(*PLACES)]
    if not token.has(Cue.IT, Cue.THEM) or not named or text.before(token).has(Cue.INSTEAD_OF):
        return token
    if sort_of(text.after(token)) or token.text.lower() == "that":
        return token
    token.used = True
    chosen = next((other for other in named if other.senses.parts), named[-1])
    if len({other.text for other in named}) > 1 and not chosen.senses.parts:
        text.doubt(f"I took {token.text!r} to mean the {chosen.text}")
    chosen.remark = False
    return chosen


def _negate_list(text: Text, cue: Token, target: Token) -> None:
    """A negation carries on through "or", and through "and" to a bare name of the same sort."""
    things = ("descriptor", "field", Role.LOADER)
    target.negated = True
    if sort_of(target) in ("slot", Role.PREPARATION) and (after := text.after(target)).named(Role.PREPARATION):
        after.negated = True
    rest = text.following(target, Cue.ITS, Cue.A)
    while len(rest) > 1 and rest[0].has(Cue.AND, Cue.OR, Cue.COMMA):
        skip = 2 if rest[0].has(Cue.COMMA) and rest[1].has(Cue.AND, Cue.OR) and len(rest) > 2 else 1
        link, other, rest = rest[skip - 1], rest[skip], rest[skip + 1 :]
        alike = sort_of(other) == sort_of(target) or (sort_of(other) in things and sort_of(target) in things)
        list_goes_on = (
            len(rest) > 1
            and rest[0].has(Cue.AND, Cue.OR, Cue.COMMA)
            and sort_of(rest[1 + rest[1].has(Cue.AND, Cue.OR) * (len(rest) > 2)]) == sort_of(other)
        )
        bare = not rest or rest[0].has(Cue.STOP, Cue.COMMA, Cue.AND, Cue.OR, Cue.BUT, Cue.OF, Cue.ALSO, Cue.THEN)
        if not (link.has(Cue.OR) and sort_of(other)) and not (alike and (link.has(Cue.AND) or list_goes_on)):
            return
        loosely = cue.has(Cue.NOT, Cue.INSTEAD_OF) or (link.has(Cue.COMMA) and not other.senses.choices)
        if not link.has(Cue.OR) and (not bare or loosely):
            text.doubt(f"I wasn't sure whether {cue.text!r} covers {other.text!r}")
        if not bare and not link.has(Cue.OR):
            return
        other.negated = link.used = True


def _apply_corrections(text: Text) -> None:
    """What follows "sorry, I meant" takes the place of the last thing of its sort."""
    for cue in text.having(Cue.CORRECTION, Cue.INSTEAD):
        position = text.index(cue)
        if cue.has(Cue.INSTEAD):  # It follows or opens the clause that corrects.
            position = text.index(next(token for token in text.tokens if token.clause == cue.clause)) - 1
            if position < 0 or any(token.negated and sort_of(token) for token in text.tokens):
                continue
        later = [token for token in text.tokens[position + 1 :] if not token.remark]
        first = next((token for token in later if sort_of(token) or token.has(Cue.CORRECTION)), None)
        if not first or first.has(Cue.CORRECTION):
            continue
        said = [token for token in later if token.sentence == first.sentence]
        said = said[: next((n for n, token in enumerate(said) if token.has(Cue.CORRECTION)), None)]
        earlier = [token for token in text.tokens[:position] if not token.negated and not token.remark]
        for token in said:
            token.corrects = True
        for token in [token for token in said if token.phrase == first.phrase]:
            _substitute(text, token, [other for other in earlier if sort_of(other) == sort_of(token)])


def _substitute(text: Text, token: Token, rivals: Sequence[Token]) -> None:
    phrase = text.phrase(token)
    rivals = [rival for rival in rivals if rival in text.tokens and not rival.nickname]
    if (
        not rivals
        or token.negated
        or token.nickname
        or sort_of(token) in (None, "slot", "field", Role.PREPARATION, Role.FOLLOWER)
    ):
        return
    if any(other.has(Cue.ALSO) for other in phrase):
        return
    if token.number and any(
        other.senses.slots or other.senses.counts or other.named(Role.PREPARATION) for other in phrase
    ):
        return  # Its own word says which value it corrects.
    if sort_of(token) in ("color", "number") and any(sort_of(other) == "descriptor" for other in phrase):
        return
    if (
        sort_of(token) == "descriptor"
        and any(sort_of(other) in ("color", "number") for other in phrase)
        and any(rival.senses == token.senses for rival in rivals)
    ):
        return
    ruled_out = [
        other for other in text.tokens if other.negated and other.corrects and sort_of(other) == sort_of(token)
    ]
    named = [
        rival
        for rival in rivals
        for other in ruled_out
        if (rival.number, rival.senses, rival.array) == (other.number, other.senses, other.array)
    ]
    old = (named or rivals)[-1]
    if any(other.has(Cue.ONLY) for other in phrase) and sort_of(token) == "descriptor":
        text.tokens = [other for other in text.tokens if other is old or other not in rivals]
    elif (
        len(rivals) > 1
        and not named
        and text.after(old, Cue.COMMA, Cue.STOP, Cue.NO) not in text.having(Cue.CORRECTION)
    ):
        text.doubt(f"I took {token.text!r} to correct {old.text!r}")
    text.tokens.remove(token)
    text.tokens[text.index(old)] = token
    token.sentence, token.clause, token.phrase = old.sentence, old.clause, old.phrase
