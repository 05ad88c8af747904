"""Chooses how to load a file: as which kind of field, and from which arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

from topopilot.errors import BadInput, BadParameter
from topopilot.formats.source import Source
from topopilot.language.obstacles import Open
from topopilot.language.plan import Step, arrays_parameter, data_type
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.roles import Op, Role, accepts, with_role
from topopilot.language.words.files import try_open
from topopilot.language.words.token import Token
from topopilot.workflow.node import Reading, Root
from topopilot.workflow.parameters import Question

Option = tuple[Step, Reading]


@dataclass(eq=False)
class Base:
    """A field as it is loaded. Each of `needs` is some derivations, and the operations that may follow them."""

    path: str
    arrays: tuple[str, ...] = ()
    quotes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    kinds: list[Token] = field(default_factory=list)
    needs: list[tuple[list[Step], Sequence[Op]]] = field(default_factory=list)
    loader: Step | None = None


def loaders() -> list[type[Root]]:
    return [loader for loader in with_role(Role.LOADER) if issubclass(loader, Root)]


def takes_several(loader: Op) -> bool:
    return loader.Parameters.model_fields[arrays_parameter(loader)].annotation != str | None


def scalar_loader() -> type[Root]:
    return next(loader for loader in loaders() if not takes_several(loader))


def loading(loader: Op, base: Base, arrays: tuple[str, ...]) -> Step:
    step = Step(loader)
    step.set("path", base.path, *base.quotes.get("path", ()))
    if arrays:
        value = arrays if takes_several(loader) or len(arrays) > 1 else arrays[0]
        step.set(arrays_parameter(loader), value, *base.quotes.get("arrays", ()))
    return step


def loads(step: Step, *sources: Source) -> bool:
    assert issubclass(step.operation, Root)
    try:
        step.operation.settle(dict(step.operation.validate(step.values)), sources)
    except BadParameter as error:
        # What else the file leaves open, the gate asks.
        return error.parameter not in ("path", arrays_parameter(step.operation))
    except BadInput:
        return False
    return True


def serves(loader: Step, derivations: Sequence[Step], operations: Sequence[Op]) -> bool:
    """Whether, with these derivations in some order, it gives what one of the operations takes."""
    types = [data_type([loader, *order]) for order in permutations(derivations)]
    return any(given and (not operations or any(accepts(op, given) for op in operations)) for given in types)


def options_for(base: Base, heed_kinds: bool = True) -> list[Option]:
    """Every way to load it that the file allows."""
    if base.loader:
        return [(base.loader, Reading(base.arrays))]
    if not (source := try_open(base.path)):
        return []
    options, usual = [], []
    for loader in _declared(base) if heed_kinds else loaders():
        readings = loader.readings(source)
        for reading in [Reading(base.arrays)] if base.arrays else readings:
            if loads(step := loading(loader, base, reading.arrays), source):
                options.append((step, reading))
                usual += options[-1:] if reading in readings else []
    return usual if usual and not base.kinds else options


def choose_loader(text: Text, base: Base) -> Step:
    """Raises `Open` if the kind of field is in doubt. One that can't work is chosen so that the gate says why."""
    source, declared, options = try_open(base.path), _declared(base), options_for(base)
    if not source:
        return loading((declared or loaders())[0], base, base.arrays)
    loosely = not declared or all(kind.word.removesuffix(" field") in ("flow", "velocity") for kind in base.kinds)
    if not options and base.kinds and loosely and (options := options_for(base, heed_kinds=False)):
        text.doubt(f"{source.name} doesn't hold what I would call {base.kinds[-1].text!r}")
    fitting = _without_components([(step, reading) for step, reading in options if _meets_needs(step, base)])
    if len({step.operation for step, _ in fitting}) > 1:
        raise Open(_which_field(source, fitting))
    if fitting:
        loader, arrays = fitting[0][0].operation, fitting[0][1].arrays
        assert issubclass(loader, Root)
        left_to_file = not base.arrays and (len(fitting) > 1 or len(loader.readings(source)) == 1)
        return loading(loader, base, () if left_to_file else arrays)
    sole = options[:1] if base.arrays else _without_components(options)
    if len(sole) == 1:
        return loading(sole[0][0].operation, base, base.arrays)
    serving = [loader for loader in declared if _meets_needs(loading(loader, base, ()), base)]
    if len(serving) > 1 and base.kinds:
        raise Open(_which_kind(source, serving))
    return loading((serving or declared or loaders())[0], base, base.arrays)


def _declared(base: Base) -> list[type[Root]]:
    return [loader for loader in loaders() if all(loader in kind.named(Role.LOADER) for kind in base.kinds)]


def _meets_needs(loader: Step, base: Base) -> bool:
    return all(serves(loader, derivations, operations) for derivations, operations in base.needs)


def _without_components(options: Sequence[Option]) -> list[Option]:
    """Drops u and v where (u, v) is evidently one field."""
    parts = {name for _, reading in options if reading.evident and len(reading.arrays) > 1 for name in reading.arrays}
    return [(step, reading) for step, reading in options if len(reading.arrays) > 1 or reading.arrays[0] not in parts]


def _which_field(source: Source, options: Sequence[Option]) -> Question:
    if not all(reading.evident for _, reading in options) or len({reading.arrays for _, reading in options}) == 1:
        return _which_kind(source, list(dict.fromkeys(step.operation for step, _ in options)))
    choices = tuple((", ".join(reading.arrays), f"as a {step.operation.gives.noun}") for step, reading in options)
    return Question("arrays", f"{source.name} holds more than one field. Which do you mean?", choices)


def _which_kind(source: Source, able: Sequence[Op]) -> Question:
    names = ", ".join(array.name for array in source.header.arrays)
    choices = tuple((loader.gives.noun, loader.explanation()) for loader in able)
    return Question("field_kind", f"{source.name} holds {names}. What kind of field is it?", choices)
