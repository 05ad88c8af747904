"""Reads one message as an edit of the plan, and accounts for each of its words."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field

from topopilot.language.mentions.amounts import Amounts
from topopilot.language.mentions.choices import find_choices
from topopilot.language.mentions.colors import Coloring, find_colorings
from topopilot.language.mentions.expected import expected_slots, settle_cutoffs
from topopilot.language.mentions.followers import attach_followers
from topopilot.language.mentions.implied import backdrop, mark_exports, points_to_follow, without_color_targets
from topopilot.language.mentions.moments import Moment
from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.saves import Save, find_saves
from topopilot.language.mentions.subjects import Subject, find_subjects
from topopilot.language.mentions.want import Want
from topopilot.language.mentions.wants import find_wants
from topopilot.language.obstacles import Open, refuse_methods
from topopilot.language.plan import Plan
from topopilot.language.planning.adjustments import adjust_picture, doubt_reach, find_adjustments
from topopilot.language.planning.companions import add_companions
from topopilot.language.planning.comparing import at_moments, before_and_after, lay_out_sides
from topopilot.language.planning.draft import Draft
from topopilot.language.planning.granting import grant
from topopilot.language.planning.joining import join_inputs
from topopilot.language.planning.layout import Layout
from topopilot.language.planning.leftovers import leftovers
from topopilot.language.planning.looks import apply_colors, keep_styles
from topopilot.language.planning.pointing import edit_by_pointing
from topopilot.language.planning.preparing import Preparing
from topopilot.language.planning.retargeting import retarget
from topopilot.language.planning.settings import Settings, repeat_values
from topopilot.language.planning.side_effects import doubt_side_effects
from topopilot.language.planning.sources import Sources
from topopilot.language.planning.targets import find_mentions
from topopilot.language.planning.variants import lay_out_variants
from topopilot.language.planning.wishes import Wishes
from topopilot.language.standing import Standing
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Role, with_role
from topopilot.language.words.token import Token
from topopilot.workflow.parameters import Question

_WHICH_FILE = Question("path", "Which file or folder holds the data? A sample will do too, as in sample:terrain.")
_ASKING = (Cue.SHOW, Cue.LOAD, Cue.SAME, Cue.WANT, Cue.KEEP, Cue.ONLY, Cue.MARK)


@dataclass
class Understanding:
    """`doubts` are readings that could have gone another way, and `leftover` the words that nothing accounts for."""

    plan: Plan
    saves: list[Save] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    leftover: list[str] = field(default_factory=list)
    understood: bool = False
    guessed: bool = False
    """No word asked for anything: the plan only shows the data that was named."""


def understand(text: Text, plan: Plan, standing: Standing, asked: Sequence[str] = ()) -> Understanding:
    """`asked` holds the topics that the message answers. Raises `Open` or `Refusal` where there can be no plan."""
    refuse_methods(text, plan)
    before, plan = plan, deepcopy(plan)

    # What the message speaks of. Each stage uses up words, so the order matters.
    saves = find_saves(text)
    adjustments = find_adjustments(text, plan)
    sides = before_and_after(text, plan, adjustments)
    adjust_picture(text, plan, adjustments)
    colorings = find_colorings(text)
    subjects = find_subjects(text, has_picture=bool(plan.items))
    wants = find_wants(text, subjects, plan.descriptors)
    followers = attach_followers(text, wants)
    settle_cutoffs(text, plan)
    amounts = Amounts(text, expected_slots(text, wants, plan, asked))
    settings = [*amounts.settings, *find_choices(text, amounts.runs)]
    sides = sides or at_moments(text, plan, amounts.moments)
    wants = without_color_targets(wants, colorings, plan)
    wants += points_to_follow(followers, subjects, plan)
    wants += [] if plan.items else backdrop(text, wants, subjects, settings)
    mark_exports(wants, saves, subjects, plan)
    if not plan.items and not any(not token.negated for subject in subjects for token in subject.paths):
        return _without_data(text, plan, wants, subjects)
    guessed = not (wants or settings or adjustments or asked or text.having(Cue.SHOW, Cue.LOAD, Cue.SAME, Cue.INSTEAD))
    if guessed and not plan.items and (verbs := text.having(Cue.COMPUTE, Cue.REPLACE)) and len(text.tokens) > 3:
        text.doubt(f"I found nothing to {verbs[0].text}, so I would only show the data")

    # Which items the plan has, and where.
    sources = Sources(text, subjects, plan, adjustments)
    wishes = Wishes(text, sources, wants, settings, plan)
    draft = Draft(text, plan, _styled(text, wants, colorings, settings), answering=bool(asked))
    grant(draft, wishes.wanted, wishes.unwanted, retarget(draft, wishes.wanted, wishes.unwanted, subjects))
    edit_by_pointing(draft, [token for token in followers if not token.used], asked)
    for preparation in with_role(Role.PREPARATION):
        Preparing(draft, preparation, wants, standing).decide(settings, asked)
    if not lay_out_variants(draft, settings):
        Layout(draft, wants).arrange(asked)
    add_companions(draft)

    # Their values.
    mentions = find_mentions(text, wants, sources, plan)
    keep_styles(draft, standing)
    Settings(draft, mentions).apply(settings)
    apply_colors(draft, mentions, colorings)
    repeat_values(draft, standing, asked)
    join_inputs(plan)
    if amounts.moments and not any(side.moment for side in sides):
        _choose_step(text, plan, amounts.moments)
    if sides:
        lay_out_sides(text, plan, sides)

    # What had no effect, or too much.
    if not asked and not sides:
        doubt_side_effects(text, before, plan, wants)
    for adjustment in adjustments:
        adjustment.token.used = any(step.operation is adjustment.step.operation for step in plan.steps)
        doubt_reach(text, plan, adjustment)
    if amounts.pane_count not in (None, len(plan.panes)):
        text.doubt(f"You asked for {amounts.pane_count} panes, and I found things for {len(plan.panes)}")
    for save in saves:
        save.items = [item for want in wants if want.token in save.tokens for item in want.items]
    asks_again = (wants or subjects) and text.having(*_ASKING)
    understood = bool(settings or saves or colorings or followers or asks_again) or plan.outline() != before.outline()
    return Understanding(plan, saves, text.doubts, leftovers(text, plan, draft.old, settings), understood, guessed)


def _without_data(text: Text, plan: Plan, wants: Sequence[Want], subjects: Sequence[Subject]) -> Understanding:
    if any(not want.negated for want in wants) or any(not subject.negated for subject in subjects):
        raise Open(_WHICH_FILE)
    idle = [token for token in text if token.is_unknown or token.has(Cue.REMOVE, Cue.COMPUTE, Cue.SAVE)]
    return Understanding(plan, leftover=[token.text for token in idle])


def _styled(
    text: Text, wants: Sequence[Want], colorings: Sequence[Coloring], settings: Sequence[Setting]
) -> list[Token]:
    """The nouns that only say what a look is for."""
    phrases = {setting.token.phrase for setting in settings if setting.slots[0].is_look}
    nouns = [want.token for want in wants if want.token.phrase in phrases]
    pointing = [noun for noun in nouns if not text.phrase_has(noun, Cue.SHOW, Cue.ALSO, Cue.MARK)]
    return [*(coloring.target for coloring in colorings if coloring.target), *pointing]


def _choose_step(text: Text, plan: Plan, moments: Sequence[Moment]) -> None:
    step, _, words = moments[-1]
    lengths = [given.steps for given in plan.field_types if given.steps]
    plan.step = min(lengths, default=1) - 1 if step == -1 else step
    if plan.has_followers or not lengths or len(moments) > 1:
        text.doubt(f"I took {words!r} to be the step on show")
