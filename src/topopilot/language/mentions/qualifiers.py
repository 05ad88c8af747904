"""In "the contour tree's saddles" and "the merge tree of the maxima", one descriptor only describes the other."""

from collections.abc import Sequence

from topopilot.language.mentions.want import Want
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import Choice
from topopilot.language.vocabulary.roles import Op, Role, slots_of
from topopilot.language.words.token import Token, quote


def absorb_qualifiers(text: Text, named: Sequence[Want], shown: Sequence[Op]) -> list[Want]:
    """The wants that remain, each with the choices that the others made for it."""
    wants, absorbed = [*_qualified_pronouns(text, named, shown), *named], []
    for want in wants:
        for other in wants:
            choice = None if want in absorbed or other in absorbed else _qualifying(want, other)
            if not choice or not (link := _link(text, want.token, other.token)):
                continue
            absorbed.append(other)
            for each in wants:
                if each.operations == want.operations and each.token.sentence == want.token.sentence:
                    each.qualifiers.append((choice, other.token))
            want.token.negated |= other.negated
            if link.has(Cue.ON) and not (text.before(link, Cue.ONLY).has(Cue.IS, Cue.THEM) or text.having(Cue.ONLY)):
                text.doubt(f"I took '{link.text} the {other.token.text}' to choose the points, not to draw the tree")
    return [want for want in wants if want not in absorbed]


def _qualified_pronouns(text: Text, wants: Sequence[Want], shown: Sequence[Op]) -> list[Want]:
    """ "Only those on the contour tree" is about the points on show."""
    for other in wants:
        link = text.before(other.token, Cue.ITS)
        if not link.has(Cue.OF, Cue.ON, Cue.TO) or text.verb(link).has(Cue.REPLACE) or other.operations[0] in shown:
            continue
        heads = [operation for operation in shown if _qualifying(Want(link, [operation]), other)]
        if not heads or any(_qualifying(want, other) for want in wants):
            continue
        if pronoun := next(
            (token for token in text.preceding(link) if token.has(Cue.THEM) or token.senses.slots), None
        ):
            pronoun.used = True
            return [Want(pronoun, heads[:1], refers_back=True)]
        text.doubt(f"I took {quote(link, other.token)!r} to ask for the {other.operations[0].label} itself")
    return []


def _qualifying(want: Want, other: Want) -> Choice | None:
    """The choice that the other would make for this one."""
    names = [operation.name() for operation in other.operations]
    for operation in want.operations:
        for slot in slots_of(operation, "choice"):
            if slot.meaning.of_operation in names:
                return Choice(slot, True)
    choices = (choice for choice in other.token.senses.choices if not choice.names_operation)
    return next((choice for choice in choices if want.operations == [choice.slot.operation]), None)


def _link(text: Text, head: Token, owner: Token) -> Token | None:
    """The word that makes the head the owner's, if one does."""
    if text.after(owner, Cue.POSSESSIVE) is head and owner.phrase == head.phrase:
        return owner
    link, later = text.before(owner, Cue.ITS, Cue.POSSESSIVE), text.following(head)
    if owner not in later or not link.has(Cue.OF, Cue.FOR, Cue.ON, Cue.TO):
        return None
    parting = (Cue.AND, Cue.WITH, Cue.SHOW, Cue.MARK, Cue.COMPUTE)
    between = later[: later.index(link)]
    return None if any(token.has(*parting) or token.named(Role.DESCRIPTOR) for token in between) else link
