"""What could come next in a message: the phrases that the parser expects, less those that the data's types rule out."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from topopilot.commands.plan import Plan, data_type
from topopilot.commands.roles import FigureSettings, Op, PaneSettings, Role, Slot, role
from topopilot.commands.sources import loaders, try_open
from topopilot.commands.types import DataPhrase, Setting, Term
from topopilot.data.colors import USUAL_COLORMAPS, colormap_phrases
from topopilot.errors import BadInput
from topopilot.folders import expanded
from topopilot.formats.file_patterns import candidates
from topopilot.formats.samples import SAMPLES
from topopilot.formats.source import SAMPLE_PREFIX
from topopilot.grammar.actions import every
from topopilot.grammar.chart import Chart
from topopilot.grammar.language import grammar, vocabulary
from topopilot.grammar.lattice import Sentence
from topopilot.grammar.reading import Context, sentences_of
from topopilot.grammar.vocabulary import LexiconEntry, Slots, spelled_out
from topopilot.workflow.registry import catalogue
from topopilot.workflow.types import DataType

MOST_COMPLETIONS = 60
_LONGEST_START = 4
_COLORMAPS = ("COLORMAP", "PLAIN_COLORMAP")
_LINKS = ("by", "with", "of", "in", "at")
_FIRST = ("RESULT", "DERIVED", "STEP", "STEPPED", "FOLLOWER", "SLOT", "PICTURE", "KIND", "CHOICE")


def completions(text: str, context: Context, picture: Plan, folder: Path) -> list[str]:
    """Each is the whole text, with its last phrase finished or one more added."""
    starts = [match.start() for match in re.finditer(r"(?<!\S)\S", text)][-_LONGEST_START:]
    starts += [len(text)] if not text or text[-1].isspace() else []
    found: dict[str, None] = {}
    for start in starts:
        before, begun = text[:start], text[start:]
        sentences = sentences_of(before, context)
        is_new = not sentences or bool(re.search(r"[.!?]\s+$|\n\s*$", before))
        expected = _expected(None if is_new else sentences[-1])
        awaiting = () if is_new else _awaiting_values(sentences[-1], before)
        wants_array = "ARRAY" in expected and (
            begun or not awaiting or any(s.meaning.form == "arrays" for s in awaiting)
        )
        offers = [
            *(_paths(begun, folder) if "PATH" in expected else ()),
            *(name for name in context.names.arrays if wants_array and name.lower().startswith(begun.lower())),
            *_phrases(begun.lower(), expected, _usable(_types(sentences, picture)), awaiting),
        ]
        found |= dict.fromkeys(before + offer for offer in offers if offer != begun)
    return list(found)[:MOST_COMPLETIONS]


def _expected(sentence: Sentence | None) -> set[str]:
    """Words that can't be read are passed over, so that help goes on after them."""
    if sentence is None:
        return set(grammar().rules["sentence"].first)
    lattice = sentence.lattice(dict.fromkeys(sentence.unknown(), 1.0))
    chart = Chart(grammar(), lattice, sentence.words, look_ahead=True)
    for start in range(len(sentence.tokens)):
        chart.parse("sentence", start)
        if chart.expected:
            break
    return chart.expected


def _awaiting_values(sentence: Sentence, text: str) -> list[Slot]:
    """The parameters that the sentence's last words name, as "colormap" and "colour them by" do."""
    is_linked, end = text.split()[-1].lower() in (*_LINKS, "to"), len(sentence.tokens)
    named = [edge for edge in sentence.edges if edge.category == "SLOT" and edge.end >= end - is_linked]
    named += [edge for edge in sentence.edges if edge.category == "COLUMN_VERB" and text.split()[-1] == "by"]
    return [slot for edge in named for slots in every(Slots, edge.atoms) for slot in slots.slots]


def _is_value_for(entry: LexiconEntry, slots: Sequence[Slot]) -> bool:
    if entry.category == "COLUMN":
        return any(slot.meaning.form == "column" for slot in slots)
    options = (option for atom in entry.atoms if isinstance(atom, Setting) for option in atom.options)
    return bool(slots) and any((option.operation, name) in slots for option in options for name, _ in option.values)


def _types(sentences: Sequence[Sentence], picture: Plan) -> list[DataType] | None:
    """What the data in use may be. None if there is none yet."""
    edges = [edge for sentence in sentences for edge in sentence.edges if not edge.note]
    said = [data for edge in edges for data in every(DataPhrase, edge.atoms)]
    source = next((source for data in reversed(said) for path in data.paths if (source := try_open(path))), None)
    types = [given for item in picture.items if (given := data_type(item.data))]
    if source:
        kinds = [data.loaders for data in said if data.loaders][-1:]
        types = []
        for loader in (
            loader for loader in loaders() if all(loader in kind for kind in kinds) and loader.array_choices(source)
        ):
            with suppress(BadInput):
                types.append(loader.loaded_type({"path": source.path, "periodic": None}, [source]))
    for term in (
        term for edge in edges if edge.category in ("DERIVED", "STEP", "STEPPED") for term in every(Term, edge.atoms)
    ):
        types += [op.output_type([given], {}) for op in term.operations for given in types if op.takes[0].admits(given)]
    return types or None


def _usable(types: list[DataType] | None) -> set[Op]:
    """The operations that can follow, directly or after a result that can."""
    if types is None:
        return {*catalogue().values(), PaneSettings, FigureSettings}
    usable: set[Op] = {loader for loader in loaders() if any(given.data is loader.gives for given in types)}
    for roles in ((Role.DERIVATION, Role.PREPARATION, Role.DESCRIPTOR), (Role.FOLLOWER,), (Role.EMBEDDING,)):
        fitting = [
            (op, t)
            for op in catalogue().values()
            if role(op) in roles
            for t in types
            if op.takes[0].admits(t) and op.suits(t)
        ]
        usable |= {operation for operation, _ in fitting}
        types = types + [op.output_type([t], {}) for op, t in fitting if role(op) in (Role.DESCRIPTOR, Role.FOLLOWER)]
    return usable | {PaneSettings, FigureSettings}


def _is_usable(entry: LexiconEntry, usable: set[Op]) -> bool:
    operations = [
        option.operation for atom in entry.atoms if isinstance(atom, Term | Setting) for option in atom.options
    ]
    operations += [slot.operation for named in every(Slots, entry.atoms) for slot in named.slots]
    operations += [loader for data in every(DataPhrase, entry.atoms) for loader in data.loaders]
    return not entry.near and (not operations or not usable.isdisjoint(operations))


def _phrases(begun: str, expected: set[str], usable: set[Op], awaiting: Sequence[Slot]) -> Iterator[str]:
    """One phrase for each meaning is enough: the first that is declared. Values that are awaited come first.

    Colormaps go by their own names, the usual ones first.
    """
    found: dict[object, tuple[int, tuple[bool, str], str]] = {}
    for phrase, entries in vocabulary().items():
        if (text := spelled_out(phrase)).startswith(begun):
            for entry in entries:
                if entry.category in expected and _is_usable(entry, usable) and text[0].isalnum():
                    rank = _FIRST.index(entry.category) if entry.category in _FIRST else len(_FIRST)
                    rank = -1 if text in _LINKS and not begun else rank
                    rank = -2 if _is_value_for(entry, awaiting) else rank
                    if entry.category not in _COLORMAPS:
                        found.setdefault(entry.atoms[:1] or text, (rank, (False, ""), text))
                    elif colormap_phrases().get(text) == text:
                        found[text] = rank, (text not in USUAL_COLORMAPS, text), text
    return (text for *_, text in sorted(found.values(), key=lambda one: one[:2]))


def _paths(begun: str, folder: Path) -> Iterator[str]:
    quote = begun[0] if begun[:1] in ("'", '"') else ""
    head, start = os.path.split(begun.removeprefix(quote))
    yield from (name for sample in SAMPLES if begun and (name := SAMPLE_PREFIX + sample).startswith(begun))
    with suppress(OSError, ValueError, RuntimeError):
        entries = sorted(entry for entry in (folder / expanded(head)).iterdir() if entry.name.startswith(start))
        readable = set(candidates(entries))
        for entry in entries if begun else ():
            if entry in readable or (entry.is_dir() and not entry.name.startswith(".")):
                name = os.path.join(head, entry.name)  # noqa: PTH118
                yield quote + (name + quote if entry in readable else name + os.sep)
