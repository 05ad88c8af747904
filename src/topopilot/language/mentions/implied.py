"""Wants that a message implies without naming them, and names that turn out to ask for nothing."""

from collections.abc import Sequence

from topopilot.language.mentions.colors import Coloring
from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.saves import Save
from topopilot.language.mentions.subjects import Subject
from topopilot.language.mentions.want import Want
from topopilot.language.plan import Plan
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, feeds, fills_pane, is_drawn_with, with_role
from topopilot.language.words.token import Token

_LAID_OVER = ("overla", "superimpos", "on top", "atop", "underneath", "beneath")


def without_color_targets(wants: list[Want], colorings: Sequence[Coloring], plan: Plan) -> list[Want]:
    """In "the tree with its maxima in gold", the maxima are the tree's own."""
    targets = [coloring.target for coloring in colorings if coloring.keys]
    kinds, others = ([want for want in wants if (want.token in targets) is is_kind] for is_kind in (True, False))
    shown = [*(operation for want in others if not want.negated for operation in want.operations), *plan.descriptors]
    has_host = any(is_drawn_with(operation, "colors") for operation in shown)
    is_shown = any(operation in shown for want in kinds for operation in want.operations)
    return others if has_host and not is_shown else wants


def points_to_follow(loose: Sequence[Token], subjects: Sequence[Subject], plan: Plan) -> list[Want]:
    """ "Track the features" needs points, unless the picture has some."""
    usable, implied = [subject for subject in subjects if not subject.negated], []
    names_file = any(subject.paths for subject in usable)
    for token in loose if usable else ():
        follower = token.named(Role.FOLLOWER)[0]
        if names_file or not any(feeds(descriptor, follower) for descriptor in plan.descriptors):
            feeders = [descriptor for descriptor in with_role(Role.DESCRIPTOR) if feeds(descriptor, follower)]
            implied.append(Want(token, feeders, usable[-1], followers=[token]))
            token.used = True
    return implied


def backdrop(text: Text, wants: Sequence[Want], subjects: Sequence[Subject], settings: Sequence[Setting]) -> list[Want]:
    """In a first picture, a colormap needs something to colour, and an overlay something to lie on."""
    affirmed = [want for want in wants if not want.negated]
    subject = next((subject for subject in subjects if not subject.negated), None)
    if not subject or not affirmed or not all(want.operations for want in affirmed):
        return []
    colormaps = [setting.token for setting in settings if setting.token.senses.colormap]
    laid_over = [token for token in text if token.word.startswith(_LAID_OVER) and not token.negated]
    descriptor, *others = dict.fromkeys(want.operations[0] for want in affirmed)
    if colormaps and not any(is_drawn_with(op, "colormap") for want in affirmed for op in want.operations):
        text.doubt(f"I drew the field too, since {colormaps[0].text} is a colormap")
    elif laid_over and not others and not fills_pane(descriptor):
        text.doubt(f"I drew the field too, since you said {laid_over[0].text!r}")
    else:
        return []
    return [Want.of_field(subject)]


def mark_exports(wants: list[Want], saves: Sequence[Save], subjects: Sequence[Subject], plan: Plan) -> None:
    """What is saved as data isn't drawn, unless nothing else would be. Saving a field adds a want for it."""
    for save in [save for save in saves if save.what is Cue.TABLE]:
        subject = next((subject for subject in subjects if subject.tokens[0] in save.tokens), None)
        if subject and not any(want.token in save.tokens for want in wants):
            wants.append(Want.of_field(subject))
            wants[-1].prepared = next((token for token in save.tokens if token.named(Role.PREPARATION)), None)
        if plan.items or any(want.token not in save.tokens for want in wants):
            for want in wants:
                want.exported |= want.token in save.tokens
