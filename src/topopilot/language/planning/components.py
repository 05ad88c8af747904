"""Tells when several arrays, or several files, are the components of one field."""

from collections.abc import Sequence

from topopilot.formats.source import Source
from topopilot.language.mentions.subjects import Subject
from topopilot.language.plan import Step, arrays_parameter
from topopilot.language.planning.loading import Base, loaders, loads, scalar_loader, takes_several
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Role, accepts
from topopilot.language.words.files import try_open
from topopilot.language.words.token import Token

_AXIS_ORDER = ("x", "horizontal", "xx", "xy", "yx", "y", "vertical", "yy", "z")


def joined_files(text: Text, subjects: Sequence[Subject], paths: Sequence[str]) -> list[Base]:
    """Files that hold u and v, one each, are one vector field."""
    sources = {path: source for path in paths if (source := try_open(path))}
    if not 1 < len(sources) == len(paths) <= 3 or text.having(Cue.APART, *PLACES):
        return []
    words = [token for subject in subjects for token in subject.tokens]
    named, path_of = {token.array for token in words if token.array}, {}
    for path, source in sources.items():
        held = [reading.arrays[0] for reading in scalar_loader().readings(source)]
        held = [name for name in held if name in named or not named]
        if len(held) != 1 or held[0] in path_of:
            return []
        path_of[held[0]] = path
    by_name = tuple(sorted(path_of, key=str.lower))
    is_usual = "".join(name[0] for name in by_name).lower() in ("uv", "uvw")
    arrays, kinds = by_name if is_usual else tuple(path_of), [token for token in words if token.named(Role.LOADER)]
    files, bases = tuple(path_of[name] for name in arrays), []
    for loader in loaders() if is_usual or kinds else ():
        step = Step(loader)
        step.set("path", files, *(token.text for token in words if token.path))
        step.set(arrays_parameter(loader), arrays, *(token.text for token in words if token.array))
        if all(loader in kind.named(Role.LOADER) for kind in kinds) and loads(step, *map(sources.__getitem__, files)):
            bases.append(Base(files[0], arrays, loader=step))
    return bases


def listed_components(text: Text, subjects: Sequence[Subject], path: str, arrays: Sequence[Token]) -> list[Token]:
    """The arrays named for a file, in order, if together they make one field and aren't each their own."""
    source, said = try_open(path), [token for token in arrays if token.quoted] or arrays
    named = sorted({token.array: token for token in reversed(said)}.values(), key=text.index)
    if not source or len(named) < 2 or any(_has_components(source, token.array) for token in named):
        return []
    names = tuple(token.array for token in named)
    orders = [r.arrays for loader in loaders() for r in loader.readings(source) if set(r.arrays) == set(names)]
    if not _are_one_field(text, subjects, source, is_usual=bool(orders)):
        return []
    axes = [token for token in text.tokens if token.has(Cue.AXIS)]
    if len(axes) == len(named):
        for axis in axes:
            axis.used = True
        ranks = {token: _AXIS_ORDER.index(axis.word) for axis, token in zip(axes, named, strict=True)}
        return sorted(named, key=ranks.__getitem__)
    if orders and names not in orders:
        text.doubt(f"I took the components in the order that you named them, {', '.join(names)}")
    return named


def _has_components(source: Source, name: str) -> bool:
    found = source.header.find(name)
    return found is not None and found[0].components > 1 and found[1] is None


def _are_one_field(text: Text, subjects: Sequence[Subject], source: Source, is_usual: bool) -> bool:
    kinds = [token.named(Role.LOADER) for subject in subjects for token in subject.naming(Role.LOADER)]
    if any(all(map(takes_several, kind)) for kind in kinds):
        return True
    if kinds or text.having(Cue.APART, Cue.LEFT, Cue.BESIDE):
        return False
    scalar, roles = scalar_loader().loaded_type({}, [source]), (Role.DESCRIPTOR, Role.EMBEDDING, Role.DERIVATION)
    needs_several = any(not any(accepts(op, scalar) for op in token.named(*roles)) for token in text.naming(*roles))
    return is_usual or needs_several or bool(text.having(Cue.AXIS))
