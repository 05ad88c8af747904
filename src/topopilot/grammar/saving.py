"""The grammar's actions that make Save commands."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from topopilot.commands.asking import OUTPUTS
from topopilot.commands.page import is_for_page
from topopilot.commands.sources import try_open
from topopilot.commands.types import (
    Save,
    Set,
    Setting,
    Show,
    Thing,
)
from topopilot.formats.options import ExportOptions
from topopilot.grammar.actions import action, every, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.coordination import with_shared_fields
from topopilot.grammar.requests import listed_in, things_in
from topopilot.grammar.things import Phrase
from topopilot.grammar.vocabulary import Tagged


@action
def destination(atoms: Atoms, words: str) -> Atoms | None:
    return (
        (Tagged("destination", atoms[0].paths[0]),)
        if atoms[0].words != atoms[0].paths[0].rpartition("/")[2].partition(".")[0] or "/" in words
        else None
    )


@action
def labels(atoms: Atoms, words: str) -> Atoms | None:
    return (Phrase((Thing(pointer="them", rows="regions", words=words),)),)


@action
def renamed(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("renamed", tuple(tagged("text", atoms))),)


@action
def kept(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("kept", tuple(tagged("text", atoms))),)


@action
def save(atoms: Atoms, words: str) -> Atoms | None:
    outputs = [
        atom for atom in every(str, atoms) if atom in ("data", "picture", "video", "script", "workflow", "report")
    ]
    things, paths, formats = things_in(atoms), tagged("destination", atoms), tagged("format", atoms)
    if things is None or len(paths) > 1 or not (things or outputs or paths or formats or "it" in atoms):
        return None
    what: Any = outputs[0] if outputs else OUTPUTS.get(formats[0], "data") if formats else None
    if what is None and paths and not all(thing.is_pointer for thing in things):
        what = OUTPUTS.get(Path(paths[0]).suffix.lower())
    page = [Set((one,), words=one.words) for one in every(Setting, atoms)]
    if not all(is_for_page(one.settings[0]) for one in page) or (formats and OUTPUTS.get(formats[0], "data") != what):
        return None
    # A file that doesn't exist yet is where to write, and no data to read.
    if any(
        path.lower().endswith(tuple(OUTPUTS)) and what != "data"
        for t in things
        for path in t.data.paths[:1]
        if not paths
    ):
        return None
    if what not in (None, "data") and any(try_open(path) for path in paths if Path(path).suffix.lower() not in OUTPUTS):
        return None
    options = ExportOptions(
        names=dict(tagged("renamed", atoms)),
        arrays=tuple(name for names in tagged("kept", atoms) for name in names),
        coordinates="grid" if "indices" in atoms else "world",
    )
    listed = [(thing, one.doubt) for one, _ in with_shared_fields(list(listed_in(atoms))) for thing in one.things]
    if what not in (None, "data") and any(not thing.is_pointer for thing in things):
        mode: Any = "alone" if any(one.marks & {"only", "alone"} for one in every(Phrase, atoms)) else "also"
        shown = [
            Show(thing, mode, joined=mode == "alone", claims=frozenset({"saved"}), doubt=doubt, words=thing.words)
            for thing, doubt in listed
        ]
        return (*shown, *page, Save(what, None, next(iter(paths), ""), *formats[:1], words=words))
    saved = Save(what, None, next(iter(paths), ""), next(iter(formats), ""), options, words=words)
    return (*page, *([replace(saved, thing=thing, doubt=doubt) for thing, doubt in listed] or [saved]))
