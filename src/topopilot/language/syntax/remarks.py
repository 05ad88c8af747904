"""Sets apart what a message only tells (reasons, stories, opinions) from what it asks for."""

from collections.abc import Sequence
from itertools import groupby, pairwise, zip_longest

from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role
from topopilot.language.words.token import Token, quote
from topopilot.workflow.parameters import phrases

_ACTIONS = (Cue.SHOW, Cue.MARK, Cue.WANT, Cue.KEEP, Cue.ALSO, Cue.REMOVE, Cue.REPLACE, Cue.SAVE, Cue.UNDO, Cue.COMPUTE)
_PAST = phrases("was, were, had, gave, did, said, took, told, already have, have already, already has, has already")
_CONCESSIONS = phrases("even though, even if, although, though, despite, whereas")
_SUBJECTS = phrases("i, we, the, my, our, this, that, it, they, there, some, that's, it's")
_SMALL_WORDS = (Cue.A, Cue.OF, Cue.TO, Cue.FOR, Cue.NARRATIVE)


def mark_remarks(text: Text) -> None:
    clauses = [list(tokens) for _, tokens in groupby(text.tokens, lambda token: token.clause)]
    in_remark = False
    for clause, following in zip_longest(clauses, clauses[1:], fillvalue=list[Token]()):
        if words := [token for token in clause if not token.has(Cue.COMMA, Cue.STOP)]:
            continues = in_remark and words[0].word in ("which", "but", "and")
            in_remark = _is_remark(words, leads_on=continues or _opens_with_so(text, following))
            in_remark = in_remark or _states_a_figure(text, words)
            for token in words[_start_of_telling(words) :]:
                token.remark = in_remark
            if not in_remark:
                _check_asks(text, words)
            _mark_described_counts(words)
    _recall_antecedent(text)
    _recall_value(text)


def _opens_with_so(text: Text, clause: Sequence[Token]) -> bool:
    """What comes before "so" is its reason."""
    return bool(clause) and (clause[0].has(Cue.SO) or (clause[0].has(Cue.COMMA) and text.after(clause[0]).has(Cue.SO)))


def _commands(words: Sequence[Token]) -> list[Token]:
    return [
        token for token in words if token.has(*_ACTIONS) and not token.has(Cue.NARRATIVE) and not token.is_participle
    ]


def _is_story(words: Sequence[Token]) -> bool:
    """It is in the past, or about someone else."""
    we_did = any(who.word in ("i", "we") and verb.is_participle for who, verb in pairwise(words))
    of_another = words[0].word in ("my", "our") and any(token.has(Cue.NARRATIVE) for token in words[1:2])
    return we_did or of_another or any(token.word in _PAST for token in words)


def _is_remark(words: Sequence[Token], leads_on: bool) -> bool:
    first = words[0]
    if first.has(Cue.BECAUSE) or _is_put_off(words) or _is_a_complaint(words):
        return True
    if _commands(words):
        return False
    if _is_story(words) or _is_an_opinion(words):
        return True
    names_file = any(token.names_file for token in words)
    if names_file or first.named(Role.PREPARATION, Role.FOLLOWER, Role.DESCRIPTOR) or first.has(Cue.SO, Cue.CORRECTION):
        return False
    narrates = any(token.has(Cue.NARRATIVE) for token in words) and not first.senses.beyond
    return leads_on or narrates or _is_chatter(words)


def _states_a_figure(text: Text, words: Sequence[Token]) -> bool:
    """In "the grid spacing is 0.25. Draw the tree", the number is about the data. In "the threshold is 0.25" not."""
    verb = next((token for token in words if token.has(Cue.IS) and token.text != "="), None)
    later = [token for token in text.tokens if token.sentence > words[0].sentence]
    if not verb or _commands(words) or not _commands(later) or not any(token.number for token in words):
        return False
    own = words[: words.index(verb)] if verb.word == "has" else words
    return not any(token.names_a_number or token.values for token in own)


def _is_put_off(words: Sequence[Token]) -> bool:
    """As in "I'll look at the saddles later"."""
    return words[-1].word in ("later", "tomorrow") and not any(token.path for token in words)


def _is_a_complaint(words: Sequence[Token]) -> bool:
    """As in "the maxima are hiding the field"."""
    return any(
        verb.has(Cue.IS) and word.has(Cue.REMOVE) and word.word.endswith("ing") for verb, word in pairwise(words)
    )


def _start_of_telling(words: Sequence[Token]) -> int:
    """In "the tree with the threshold that we used last week", something is asked for before "we" tells."""
    if not (words[0].named(Role.DESCRIPTOR, Role.PREPARATION) or words[0].path):
        return 0
    return next((n for n, token in enumerate(words) if token.word in ("i", "we")), 0)


def _check_asks(text: Text, words: Sequence[Token]) -> None:
    may_only_tell = words[0].word in _CONCESSIONS or _is_story(words)
    has_content = any(token.number or token.named(Role.DESCRIPTOR) for token in words)
    if may_only_tell and has_content and not any(token.has(Cue.WANT, Cue.SHOW) for token in _commands(words)):
        text.doubt(f"I wasn't sure that {quote(*words)!r} asks for anything")


def _mark_described_counts(words: Sequence[Token]) -> None:
    """In "the series has 12 steps", the number describes the data."""
    for index, (verb, number, noun) in enumerate(zip(words, words[1:], words[2:], strict=False)):
        counts = number.number and noun.senses.counts and not noun.named(Role.DESCRIPTOR)
        of_data = any(token.path or token.has(Cue.FIELD, Cue.SERIES, Cue.IT) for token in words[:index])
        if verb.word in ("has", "have", "contains", "holds") and counts and of_data:
            number.remark = noun.remark = True


def _is_chatter(words: Sequence[Token]) -> bool:
    """A statement, and no wish, in which no word is about the data or the picture."""
    modals = ("should", "must", "be", "would", "could", "please")
    wishes = any(token.word in modals or token.has(Cue.WANT) for token in words)
    harmless = (*_SMALL_WORDS, Cue.IT, Cue.THEM, Cue.IS, Cue.AND, Cue.LABEL, Cue.WITHOUT)
    says_nothing = all(token.is_filler or token.has(*harmless) for token in words)
    return words[0].word in _SUBJECTS and len(words) > 2 and says_nothing and not wishes


def _is_an_opinion(words: Sequence[Token]) -> bool:
    """As in "that's blocky" and "jet is awful": it says nothing of the data, and gives no value."""
    contracted = ("it's", "it’s", "they're")
    verbs = [n for n, token in enumerate(words[:-1]) if token.has(Cue.IS) or token.word in contracted]
    if not verbs or words[0].is_unknown or words[0].has(Cue.WHERE):
        return False
    if any(token.is_lifted or token.has(Cue.FIELD, Cue.OFF, Cue.AXIS) or token.named(Role.LOADER) for token in words):
        return False
    return all(token.is_filler or token.has(*_SMALL_WORDS, Cue.NOT, Cue.ALL, Cue.ON) for token in words[verbs[0] + 1 :])


def _recall_antecedent(text: Text) -> None:
    """In "the maxima matter, so mark them", the request takes its object from the aside."""
    told = [token for token in text.tokens if token.remark and token.named(Role.DESCRIPTOR)]
    pronouns = [token for token in text if token.has(Cue.THEM) or token.text == "one"]
    pointing = [t for t in pronouns if text.verb(t).has(Cue.SHOW, Cue.MARK, Cue.WANT) or text.before(t).word == "add"]
    if told and pointing and not text.naming(Role.DESCRIPTOR):
        told[-1].remark = False
        text.doubt(f"I took {pointing[0].text!r} to mean the {told[-1].text}")


def _recall_value(text: Text) -> None:
    """In "the noise ends at 6%, so simplify by that", the request takes its value from the aside."""
    for pronoun in text.having(Cue.IT):
        told = [token for token in text.tokens[: text.index(pronoun)] if token.remark]
        values = [token for token in told if token.number or (token.senses.choices and not token.named(*Role))]
        if values and pronoun.word == "that" and text.before(pronoun).has(Cue.COMPUTE, Cue.BY, Cue.AT, Cue.WITH):
            taken = [token for token in values if token.phrase == values[-1].phrase]
            for token in taken:
                token.remark = False
            text.doubt(f"I took {pronoun.text!r} to mean {quote(*taken)!r}")
