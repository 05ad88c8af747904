"""The same picture for other data, as in "now for b.vti" and "the same for humidity"."""

from collections.abc import Sequence
from copy import deepcopy

from topopilot.language.mentions.subjects import Subject, governor
from topopilot.language.plan import Item, Step, data_type, same_source
from topopilot.language.planning.draft import Draft, Wish
from topopilot.language.standing import drop_units
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Role, accepts, with_role
from topopilot.language.words.token import Token


def retarget(draft: Draft, wanted: Sequence[Wish], unwanted: Sequence[Wish], subjects: Sequence[Subject]) -> bool:
    """Whether the message asks for that. The new picture takes the old one's place, or stands beside it."""
    fresh = [wish for wish in wanted if not any(same_source(wish.data, item.data) for item in draft.old)]
    if not draft.old or not fresh or draft.text.having(Cue.RESET):
        return False
    fields = list({repr(wish.data): wish.data for wish in fresh}.values())
    says_same = any(_is_about_the_picture(draft.text, token) for token in draft.text.having(Cue.SAME))
    if any(wish.operation for wish in wanted):
        moves = says_same and bool(draft.text.having(Cue.BUT, Cue.INSTEAD))
    else:
        moves = says_same or _carries_over(draft, fields, bool(unwanted), subjects)
    if moves:
        _move(draft, fields, [wish for wish in unwanted if not wish.operation])
    return moves


def _is_about_the_picture(text: Text, same: Token) -> bool:
    """Unlike that of "the same radius" or "the same file"."""
    return not text.after(same).senses.slots and not text.after(same).has(Cue.COLORMAP, Cue.FIELD)


def _carries_over(draft: Draft, fields: Sequence[list[Step]], rules_out: bool, subjects: Sequence[Subject]) -> bool:
    """For a message that names only data."""
    text, analysed = draft.text, [item for item in draft.old if item.analysis]
    if text.having(Cue.ALSO, Cue.APART, Cue.ONLY, Cue.TOGETHER, *PLACES) and not rules_out:
        if analysed == draft.old and not text.having(Cue.SHOW, Cue.FIELD) and not text.naming(Role.EMBEDDING):
            text.doubt("I wasn't sure whether you want that field itself, or the same picture of it")
        return False
    fits = all(
        data_type([*data, *item.analysis]) or data_type([*data, *item.data[1:], *item.analysis])
        for data in fields
        for item in analysed
    )
    shows = bool(text.having(Cue.SHOW, Cue.LOAD, Cue.WANT)) and not rules_out
    instead = bool(text.having(Cue.INSTEAD)) or rules_out
    links = [governor(text, subject.tokens[0]) for subject in subjects if not subject.negated]
    elliptical = any(link.has(Cue.FOR, Cue.ON, Cue.WITH) for link in links) or any(token.word == "do" for token in text)
    is_unclear = shows == instead or (not instead and text.having(Cue.LOAD))
    if analysed and fits and is_unclear and (shows or not elliptical):
        text.doubt("I wasn't sure whether to carry the rest of the picture over to the new data")
    return fits and (instead or not shows) and bool(analysed or rules_out)


def _move(draft: Draft, fields: Sequence[list[Step]], replaced: Sequence[Wish]) -> None:
    keeps = draft.says(Cue.ALSO, Cue.APART, *PLACES) and not replaced and not draft.says(Cue.INSTEAD)
    moving = [item for item in draft.old if not replaced or any(same_source(w.data, item.data) for w in replaced)]
    joined = any(step.others for item in moving for step in item.steps)
    if joined or len({str(item.data[0].values) for item in moving}) > 1:
        draft.text.doubt("I wasn't sure which of the fields to replace")
    if keeps and all(draft.text.after(token).array for token in draft.text.having(Cue.ALSO, Cue.APART, *PLACES)):
        draft.text.doubt("I wasn't sure whether to keep the last picture beside the new one")
    width = 1 + max(item.pane or 0 for item in draft.old)
    moved = [_moved(item, data, width * place) for place, data in enumerate(fields, keeps) for item in moving]
    draft.plan.items = [*(item for item in draft.plan.items if keeps or item not in moving), *moved]
    draft.old, draft.plan.step = list(draft.plan.items), None


def _moved(item: Item, data: list[Step], panes_along: float) -> Item:
    """A field as it is loaded gets the item's derivations, if they suit it."""
    moved, derived = item.copy(), [*data, *item.data[1:]]
    moved.data = deepcopy(derived if len(data) == 1 and data_type(derived) else data)
    moved.automatic, moved.pane = {}, (item.pane or 0) + panes_along
    for step in moved.steps[len(moved.data) :]:
        drop_units(step, lengths=False)
    moved.analysis[:1] = [_namesake(step, moved.data) for step in moved.analysis[:1]]
    moved.refit()
    return moved


def _namesake(step: Step, data: Sequence[Step]) -> Step:
    """The critical points of a flow, where those of a scalar were shown."""
    given = data_type(data)
    if not given or step.values or accepts(step.operation, given):
        return step
    able = (operation for operation in with_role(Role.DESCRIPTOR) if accepts(operation, given))
    return next((Step(operation) for operation in able if step.operation.words[0] in operation.words), step)
