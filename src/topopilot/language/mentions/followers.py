"""Gives "track" to the points after it, or else to those before it."""

from collections.abc import Sequence
from dataclasses import replace

from topopilot.language.mentions.want import Want
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import VERBS, Cue
from topopilot.language.vocabulary.roles import Role, feeds, role
from topopilot.language.words.token import Token


def attach_followers(text: Text, wants: Sequence[Want]) -> list[Token]:
    """Returns the followers that no want takes."""
    loose = []
    for token in [token for token in text.naming(Role.FOLLOWER) if not token.negated] or _implied_follower(text):
        beside = [want for want in wants if want.operations and want.token.phrase == token.phrase]
        chosen = _followed(text, token, wants)
        if not chosen and token.word.startswith(token.named(Role.FOLLOWER)[0].words[0]):
            # Tracking what can't be tracked is then refused by its type.
            chosen = [want for want in beside if not want.negated]
        for want in chosen:
            want.followers.append(token)
        token.used = bool(chosen or beside)  # In "trace the contours" it is a plain verb.
        if not token.used:
            loose.append(token)
    return loose


def _followed(text: Text, token: Token, wants: Sequence[Want]) -> list[Want]:
    follower = token.named(Role.FOLLOWER)[0]
    able = [want for want in wants if not want.negated and any(feeds(op, follower) for op in want.operations)]
    later: list[Want] = []
    for other in text.following(token):
        if later and other.has(*VERBS) and not other.is_participle:
            break
        later += [want for want in able if want.token is other]
    earlier = [want for want in able if text.precedes(want.token, token)]
    near = [want for want in earlier if want.token.clause == token.clause]
    has_pronoun = text.after(token).has(Cue.THEM) or text.before(token).has(Cue.ITS, Cue.THEM)
    if has_pronoun or (near and near[-1].token.phrase == token.phrase and not token.is_participle):
        return near or earlier or later
    return later or near or earlier or able


def _implied_follower(text: Text) -> list[Token]:
    """ "Sinkhorn on the maxima" names no tracking, only its method."""
    for token in text if text.naming(Role.DESCRIPTOR) else ():
        if not token.negated and any(role(choice.slot.operation) is Role.FOLLOWER for choice in token.senses.choices):
            named = [choice._replace(names_operation=True) for choice in token.senses.choices]
            token.senses = replace(token.senses, choices=named)
            return [token]
    return []
