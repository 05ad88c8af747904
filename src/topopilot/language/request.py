"""Reads one message as an edit of the plan, and accounts for each of its words."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field

from topopilot.language.mentions.amounts import Amounts
from topopilot.language.mentions.colors import Coloring, find_colorings
from topopilot.language.mentions.commands import Save, find_saves
from topopilot.language.mentions.runs import Setting
from topopilot.language.mentions.subjects import Subject, find_subjects
from topopilot.language.mentions.wants import Want, attach_followers, feeders, feeds, find_wants
from topopilot.language.plan import Item, Plan, Step, data_type
from topopilot.language.planning.adjustments import adjust_picture, find_adjustments
from topopilot.language.planning.editing import Editor, follow, kinds_slot, refit
from topopilot.language.planning.joining import join_inputs
from topopilot.language.planning.layout import Layout, lay_out_variants
from topopilot.language.planning.leftovers import leftovers
from topopilot.language.planning.preparing import Preparing
from topopilot.language.planning.settings import Mentions, Settings, find_choices, place_mentions
from topopilot.language.planning.sources import Open, Sources
from topopilot.language.planning.wishes import Wishes
from topopilot.language.standing import Standing, same_data
from topopilot.language.syntax.text import Text, sort_of
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.lexicon import senses_of
from topopilot.language.vocabulary.roles import Role, Slot, all_slots, fills_pane, guardrails, slots_of
from topopilot.language.words.token import Token, quote
from topopilot.workflow.guardrails import Prepared, ShownWith
from topopilot.workflow.parameters import Question

_LAID_OVER = ("overla", "superimpos", "on top", "atop", "underneath", "beneath")


class Refusal(Exception):
    """The message asks for what can't be done. The text says why."""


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
    _refuse_methods(text)
    before, plan = plan.outline(), deepcopy(plan)
    saves = find_saves(text)
    adjustments = find_adjustments(text, plan)
    adjust_picture(text, plan, adjustments)
    colorings = find_colorings(text)
    subjects = find_subjects(text)
    wants = find_wants(text, subjects, [item.descriptor for item in plan.items if item.descriptor])
    loose = attach_followers(text, wants)
    amounts = Amounts(text, _expected(text, wants, plan, asked))
    settings = [*amounts.settings, *find_choices(text, amounts.runs)]
    wants = _without_color_targets(wants, colorings, plan)
    wants += _implied_wants(text, wants, subjects, settings, loose, plan)
    _mark_exports(text, wants, saves, subjects, plan)
    if not plan.items and not any(not token.negated for subject in subjects for token in subject.paths):
        if any(not want.negated for want in wants) or any(not subject.negated for subject in subjects):
            raise Open(
                Question("path", "Which file or folder holds the data? A sample will do too, as in sample:terrain.")
            )
        return Understanding(
            plan,
            leftover=[token.text for token in text if token.is_unknown or token.has(Cue.REMOVE, Cue.COMPUTE, Cue.SAVE)],
        )
    guessed = not (wants or settings or adjustments or asked or text.having(Cue.SHOW, Cue.LOAD, Cue.SAME, Cue.INSTEAD))
    if guessed and not plan.items and (verbs := text.having(Cue.COMPUTE, Cue.REPLACE)) and len(text.tokens) > 3:
        text.doubt(f"I found nothing to {verbs[0].text}, so I would only show the data")
    sources = Sources(text, subjects, plan, adjustments)
    wishes = Wishes(text, sources, wants, subjects, settings, plan)
    editor = Editor(text, plan, _styled(text, wants, colorings, settings), answering=bool(asked))
    editor.apply(wishes.wanted, wishes.unwanted, wishes.retarget)
    _edit_by_reference(text, editor, loose, asked)
    Preparing(editor, wants, settings, standing, asked)
    if not lay_out_variants(editor, settings):
        Layout(editor, wants, asked)
    _add_companions(editor)
    values = Settings(editor, _mentions(text, wants, subjects, sources, plan), standing)
    values.keep_styles()
    values.apply(settings)
    values.color(colorings)
    values.repeat(asked)
    if lone := join_inputs(plan):
        takes = lone.operation.takes
        raise Refusal(f"For the {lone.operation.label}, name exactly {len(takes)} different fields or files.")
    _choose_step(text, amounts.step, plan)
    for adjustment in adjustments:
        adjustment.token.used = any(
            step.operation is adjustment.step.operation for item in plan.items for step in item.data
        )
    if amounts.pane_count not in (None, len(plan.panes)):
        text.doubt(f"You asked for {amounts.pane_count} panes, and I found things for {len(plan.panes)}")
    for save in saves:
        save.items = [item for want in wants if want.token in save.tokens for item in want.items]
    again = bool(wants or subjects) and bool(
        text.having(Cue.SHOW, Cue.LOAD, Cue.SAME, Cue.WANT, Cue.KEEP, Cue.ONLY, Cue.MARK)
    )
    understood = bool(settings or saves or colorings or loose) or again or plan.outline() != before
    return Understanding(plan, saves, text.doubts, leftovers(text, plan, editor.old, settings), understood, guessed)


def _refuse_methods(text: Text) -> None:
    """ "Gradient-based simplification" names a method that the operation doesn't have."""
    for before, token, after in zip(text.tokens, text.tokens[1:], text.tokens[2:], strict=False):
        if (
            token.is_unknown
            and after.has(Cue.METHOD)
            and not token.remark
            and not before.has(Cue.NOT)
            and text.before(token, Cue.A).has(Cue.COMPUTE, Cue.WITH, Cue.BY)
        ):
            raise Refusal(f"I have no {quote(token, after)}, so I ran nothing. `help` lists what I can do.")
    for token in text:
        if not token.named(Role.DERIVATION) or token.negated:
            continue
        before, after = text.before(token, Cue.ITS), text.after(token, Cue.FIELD)
        clause = [other for other in text if other.clause == token.clause and other.named(Role.PREPARATION)]
        as_means = (
            before.has(Cue.MEANS, Cue.BY) or after.has(Cue.GUIDED) or (after in clause and not after.is_participle)
        )
        if clause and (
            as_means or (before.word in ("using", "with", "via") and text.index(clause[0]) < text.index(token))
        ):
            operation = clause[0].named(Role.PREPARATION)[0]
            raise Refusal(
                f"I can't do {operation.label} by the {token.text}. The one on offer: {operation.explanation()}"
            )


def _expected(text: Text, wants: Sequence[Want], plan: Plan, asked: Sequence[str]) -> list[list[Slot]]:
    """What a bare number may be: the answer to a question, what a want needs, or a new value for an old one."""
    numeric = list(all_slots("number", "numbers"))
    rails = [
        rail for item in plan.items if (rail := item.needs_preparing) and rail.question and rail.question.topic in asked
    ]
    answers = [
        slot
        for slot in numeric
        if slot.is_required and (slot.topic in asked or any(rail.preparation is slot.operation for rail in rails))
    ]
    operations = [operation for want in wants if not want.negated for operation in want.operations]
    preparations = [rail.preparation for operation in operations for rail in guardrails(operation, Prepared)]
    needed = [
        slot
        for slot in numeric
        if slot.is_required and slot.operation in (*operations, *preparations) and not slot.meaning.counts
    ]
    given = [
        slot
        for item in plan.items
        for step in item.steps
        for slot in slots_of(step.operation, "number", "numbers")
        if slot.parameter in step.values and (step.values[slot.parameter] != slot.meaning.everything)
    ]
    listing = any(
        token.number and (not token.number.is_whole or text.before(token).has(Cue.AT, Cue.FIELD, Cue.AND))
        for token in text
    )
    alternatives = [
        Slot(slot.operation, name) for slot in given if listing for name in slot.operation.Parameters.one_of
    ]
    given = [slot for slot in (*alternatives, *given) if slot not in alternatives or not slot.meaning.counts]
    changes = text.having(Cue.BIGGER, Cue.SMALLER)
    resized = changes and (text.having(Cue.THEM) or re.search("big|small|large|tiny", changes[0].word))
    fresh = senses_of("size").slots if resized else given
    return [[slot for slot in answers if not (slot.meaning.counts and slot.operation.Parameters.one_of)], needed, fresh]


def _without_color_targets(wants: list[Want], colorings: Sequence[Coloring], plan: Plan) -> list[Want]:
    """In "the tree with its maxima in gold", the maxima are the tree's own."""
    targets = [coloring.target for coloring in colorings if coloring.keys]
    kinds = [want for want in wants if want.token in targets]
    operations = {operation for want in kinds for operation in want.operations}
    others = [operation for want in wants if want not in kinds and not want.negated for operation in want.operations]
    others += [item.descriptor for item in plan.items if item.descriptor]
    colored = [slot.operation.takes[0].data for slot in all_slots("colors")]
    hosts = [operation for operation in others if any(issubclass(operation.gives, data) for data in colored)]
    return wants if not hosts or operations & set(others) else [want for want in wants if want not in kinds]


def _implied_wants(
    text: Text,
    wants: Sequence[Want],
    subjects: Sequence[Subject],
    settings: Sequence[Setting],
    loose: list[Token],
    plan: Plan,
) -> list[Want]:
    """ "Track the features" needs points; a colormap needs something to colour; a bare file is there to be shown."""
    positive = [want for want in wants if not want.negated]
    usable = [subject for subject in subjects if not subject.negated]
    implied = []
    for token in list(loose):
        follower = token.named(Role.FOLLOWER)[0]
        if usable and not any(
            item.descriptor and feeds(item.descriptor, follower) and not any(s.paths for s in usable)
            for item in plan.items
        ):
            implied.append(Want(token, feeders(follower), usable[-1], followers=[token]))
            token.used = True
            loose.remove(token)
    colormaps = [setting for setting in settings if setting.token.senses.colormap]
    colored = [slot.operation.takes[0].data for slot in all_slots("colormap")]
    shown = [
        want
        for want in positive
        if not want.operations or any(issubclass(op.gives, data) for op in want.operations for data in colored)
    ]
    if colormaps and positive and usable and not shown and not plan.items:
        text.doubt(f"I drew the field too, since {colormaps[0].token.text} is a colormap")
        implied.append(Want(usable[0].tokens[0], subject=usable[0], owned=True))
    laid_over = [token for token in text if token.word.startswith(_LAID_OVER) and not token.negated]
    fills = any(not want.operations or fills_pane(want.operations[0]) for want in (*positive, *implied))
    if laid_over and usable and not plan.items and not fills and len({want.operations[0] for want in positive}) == 1:
        text.doubt(f"I drew the field too, since you said {laid_over[0].text!r}")
        implied.append(Want(usable[0].tokens[0], subject=usable[0], owned=True))
    return implied


def _mark_exports(
    text: Text, wants: list[Want], saves: Sequence[Save], subjects: Sequence[Subject], plan: Plan
) -> None:
    for save in saves:
        if save.what is not Cue.TABLE:
            continue
        if not any(want.token in save.tokens for want in wants):
            for subject in [subject for subject in subjects if subject.tokens[0] in save.tokens][:1]:
                prepared = next((token for token in save.tokens if token.named(Role.PREPARATION)), None)
                wants.append(Want(subject.tokens[0], subject=subject, owned=True, prepared=prepared))
        alone = not plan.items and all(want.token in save.tokens for want in wants)
        for want in wants:
            want.exported = want.exported or (want.token in save.tokens and not alone)


def _styled(
    text: Text, wants: Sequence[Want], colorings: Sequence[Coloring], settings: Sequence[Setting]
) -> list[Token]:
    phrases = {setting.token.phrase for setting in settings if setting.slots[0].is_look}
    pointing = [
        want.token
        for want in wants
        if want.token.phrase in phrases
        and not any(other.has(Cue.SHOW, Cue.ALSO, Cue.MARK) for other in text.phrase(want.token))
    ]
    return [*(coloring.target for coloring in colorings if coloring.target), *pointing]


def _edit_by_reference(text: Text, editor: Editor, loose: Sequence[Token], asked: Sequence[str]) -> None:
    """Edits that name no descriptor: "track them", "stop tracking", "hide the spheres", "all of them"."""
    plan = editor.plan
    for token in loose:
        follower = token.named(Role.FOLLOWER)[0]
        for item in plan.items:
            if item.descriptor and feeds(item.descriptor, follower):
                token.used = True
                follow(item, follower)
    in_pane = place_mentions(text, plan.items) if len(plan.panes) > 1 else {}
    for token in [token for token in text if token.negated and not token.used]:
        if token.has(Cue.THEM) and text.before(token).has(Cue.INSTEAD_OF):
            continue
        for item in list(plan.items):
            if any(step.operation in token.named(Role.FOLLOWER) for step in item.analysis) and item in editor.old:
                if token.is_plural:
                    text.doubt("I kept the points, and stopped tracking them")
                item.analysis = [step for step in item.analysis if step.operation not in token.named(Role.FOLLOWER)]
                refit(item)
            elif item in editor.old and (
                item in in_pane.get(token, ()) or (item.occupies == "overlay" and _stands_for(token, item))
            ):
                if token.has(Cue.THEM) and sum(other.occupies == "overlay" for other in editor.old) > 1:
                    text.doubt(f"I took {token.text!r} to mean everything drawn on top")
                plan.items.remove(item)
                editor.removed.append(item)
            else:
                continue
            token.used = True
        if token.named(Role.FOLLOWER):
            token.used = True
    for token in [token for token in text if token.senses.slots and not token.negated and not editor.new]:
        named = [
            item
            for item in plan.items
            if item.occupies == "overlay"
            and (
                _stands_for(token, item)
                or (
                    token.word in ("lines", "surfaces")
                    and item.descriptor
                    and token.senses.counts
                    and item.step(token.senses.counts[0])
                )
            )
        ]
        if (
            named
            and any(word.has(Cue.ONLY) for word in text.phrase(token))
            and not any(sort_of(word) in ("descriptor", "number", "color") for word in text)
        ):
            token.used, plan.items = True, named
    for item in plan.items:
        slot = kinds_slot(item.descriptor)
        if not slot or item in editor.new or any(token.named(Role.DESCRIPTOR) for token in text):
            continue
        for token in text.having(Cue.ALL, Cue.BOTH):
            after = text.after(token, Cue.OF)
            answers = (
                slot.topic in asked and token.has(Cue.ALL) and not after.senses.counts and not after.has(Cue.SERIES)
            )
            if answers or any(other.word.removesuffix("s") in ("kind", "type", "sort") for other in text.phrase(token)):
                token.used = True
                if slot.is_required:
                    item.analysis[0].set(slot.parameter, slot.meaning.everything, token.text)
                else:
                    item.analysis[0].unset(slot.parameter)


def _stands_for(token: Token, item: Item) -> bool:
    is_ball = any(slot.parameter == "radius" and item.step(slot) for slot in token.senses.slots) and not token.has(
        Cue.SIZE
    )
    return (is_ball and bool(item.descriptor and slots_of(item.descriptor, "choices"))) or token.has(Cue.THEM)


def _add_companions(editor: Editor) -> None:
    plan = editor.plan

    def companions(item: Item) -> list[ShownWith]:
        rails = guardrails(item.embedding.operation, ShownWith) if item.embedding and not item.exported else []
        return [rail for rail in rails if rail.subject is item.descriptor]

    for item in list(plan.items):
        for rail in companions(item):
            if any(
                other.descriptor is rail.companion and same_data(other.data, item.data) and other.pane == item.pane
                for other in plan.items
            ):
                continue
            if any(token.negated and rail.companion in token.named(Role.DESCRIPTOR) for token in editor.text) or any(
                other.descriptor is rail.companion for other in editor.removed if item in editor.old
            ):
                raise Refusal(rail.rule)
            companion = Item(deepcopy(item.data), [Step(rail.companion)], pane=item.pane)
            refit(companion)
            plan.items.insert(plan.items.index(item) + 1, companion)
            editor.new.append(companion)


def _mentions(text: Text, wants: Sequence[Want], subjects: Sequence[Subject], sources: Sources, plan: Plan) -> Mentions:
    mentions: Mentions = place_mentions(text, plan.items)
    for token, items in mentions.items():
        token.used = token.used or (
            bool(items)
            and len(plan.panes) > 1
            and any(sort_of(other) in ("color", "number") for other in text.phrase(token))
        )
    for subject in subjects:
        owned = [
            item
            for want in wants
            if want.subject is subject and (want.owned or not want.operations)
            for item in want.items
        ]
        fields = [item for want in wants if want.subject is subject and not want.operations for item in want.items]
        chains = [sources.chain(referent) for referent in sources.referents[subject] if referent.base.loader]
        alike = [item for item in plan.items if any(same_data(item.data, chain) for chain in chains)]
        mentions |= dict.fromkeys(subject.tokens, fields or owned or alike)
    for token in text.having(Cue.THEM):
        earlier = [
            want
            for want in wants
            if want.operations and want.token.is_plural and text.index(want.token) < text.index(token)
        ]
        shown = [
            item
            for item in plan.items
            if item.analysis and item.occupies == "overlay" and not any(item in want.items for want in wants)
        ]
        points = [item for item in shown if kinds_slot(item.descriptor)]
        mentions[token] = earlier[-1].items if earlier else points or shown
    return mentions | {want.token: want.items for want in wants if not want.negated and want.operations}


def _choose_step(text: Text, number: Token | None, plan: Plan) -> None:
    if not number or not number.number:
        return
    plan.step = int(number.number.value)
    if any(len(item.analysis) > 1 for item in plan.items) or not any(
        (given := data_type(item.data)) and given.steps for item in plan.items
    ):
        text.doubt(f"I took {quote(text.before(number), number)!r} to be the step on show")
