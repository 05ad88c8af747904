"""Works out which field each subject means, from the message, the current plan and the files' headers."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import permutations

from topopilot.errors import BadInput, BadParameter
from topopilot.formats.source import Source
from topopilot.language.mentions.subjects import Subject, modifiers
from topopilot.language.plan import Plan, Step, arrays_of, arrays_parameter, data_type
from topopilot.language.planning.adjustments import Adjustment, adjusted
from topopilot.language.syntax.text import Text
from topopilot.language.vocabulary.grammar import PLACES, Cue
from topopilot.language.vocabulary.roles import Op, Role, accepts, is_adjustment, with_role
from topopilot.language.words.files import try_open
from topopilot.language.words.token import Token
from topopilot.workflow.node import Reading, Root
from topopilot.workflow.parameters import Question

_AXIS_ORDER = ("x", "horizontal", "xx", "xy", "yx", "y", "vertical", "yy", "z")


class Open(Exception):
    """Nothing can be planned until this is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question


@dataclass(eq=False)
class Base:
    """A field as it is loaded. Each of `needs` is some derivations, and the operations that may follow them."""

    path: str
    arrays: tuple[str, ...] = ()
    quotes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    kinds: list[Token] = field(default_factory=list)
    needs: list[tuple[list[Step], Sequence[Op]]] = field(default_factory=list)
    loader: Step | None = None


@dataclass(eq=False)
class Referent:
    base: Base
    derivations: list[Step] = field(default_factory=list)


def _loaders() -> list[type[Root]]:
    return [loader for loader in with_role(Role.LOADER) if issubclass(loader, Root)]


class Sources:
    """Subjects are resolved in order, each filling its gaps from those before it and then from the plan."""

    def __init__(self, text: Text, subjects: Sequence[Subject], plan: Plan, adjustments: Sequence[Adjustment]) -> None:
        self._text, self._subjects = text, subjects
        self._bases: list[Base] = []
        self._paths: list[str] = []
        self.current: list[Referent] = []
        for item in plan.items:
            if all(self.chain(referent) != item.data for referent in self.current):
                self.current.append(Referent(self._base_of(item.data[0]), deepcopy(item.data[1:])))
        self._paths = list(
            dict.fromkeys(token.path for subject in subjects for token in subject.paths if not token.negated)
        )
        self._join_files()
        self._components = {path: self._listed_components(path) for path in [*self._paths, *plan.paths]}
        self.referents: dict[Subject, list[Referent]] = {}
        for subject in subjects:
            self.referents[subject] = self._resolve(subject)
        for subject in subjects:
            original = any(token.has(Cue.ORIGINAL) for token in modifiers(text, subject.tokens[0]))
            for referent in (
                self.referents[subject] if not original or text.verb(subject.tokens[0]).has(Cue.LOAD) else ()
            ):
                own = [each for each in adjustments if each.describes is None or each.describes in subject.tokens]
                referent.derivations = adjusted(referent.derivations, own)

    def _base_of(self, loader: Step) -> Base:
        path = loader.values["path"]
        base = self._base(path if isinstance(path, str) else path[0], arrays_of(loader))
        base.loader = base.loader or deepcopy(loader)
        return base

    def _join_files(self) -> None:
        """Files that hold u and v, one each, are one vector field."""
        sources = [source for path in self._paths if (source := try_open(path))]
        if not 1 < len(sources) == len(self._paths) <= 3 or self._text.having(Cue.APART, *PLACES):
            return
        scalar = next(loader for loader in _loaders() if not _takes_several(loader))
        named = {token.array for subject in self._subjects for token in subject.arrays}
        held = [
            [r.arrays[0] for r in scalar.readings(source) if not named or r.arrays[0] in named] for source in sources
        ]
        if any(len(names) != 1 for names in held) or len({names[0] for names in held}) < len(held):
            return
        order = sorted(zip((names[0] for names in held), self._paths, strict=True), key=lambda pair: pair[0].lower())
        usual = "".join(name[0] for name, _ in order).lower() in ("uv", "uvw")
        kinds = [token for subject in self._subjects for token in subject.naming(Role.LOADER)]
        arrays, paths = zip(
            *(order if usual else zip((names[0] for names in held), self._paths, strict=True)), strict=True
        )
        for loader in _loaders():
            step = Step(loader, {"path": paths, arrays_parameter(loader): arrays})
            if (
                (usual or kinds)
                and all(loader in kind.named(Role.LOADER) for kind in kinds)
                and _loads(step, *sorted(sources, key=lambda source: paths.index(source.path)))
            ):
                words = [token for subject in self._subjects for token in subject.tokens]
                step.quotes["path"] = tuple(token.text for token in words if token.path)
                step.quotes[arrays_parameter(loader)] = tuple(token.text for token in words if token.array)
                self._bases.append(Base(paths[0], arrays, loader=step))

    def _base(self, path: str, arrays: tuple[str, ...]) -> Base:
        for base in self._bases:
            joined = base.loader.values["path"] if base.loader else ""
            if (base.path, base.arrays) == (path, arrays) or (
                isinstance(joined, tuple) and path in joined and path in self._paths
            ):
                return base
        self._bases.append(Base(path, arrays))
        return self._bases[-1]

    def _path_of(self, subject: Subject, array: str = "") -> list[str]:
        if subject.paths:
            return list(dict.fromkeys(token.path for token in subject.paths))
        if subject.negated and subject.is_generic and self.current:
            return list(dict.fromkeys(referent.base.path for referent in self.current))
        position = self._subjects.index(subject)
        nearest = [*reversed(self._subjects[:position]), *self._subjects[position + 1 :]]
        groups = [
            list(dict.fromkeys(token.path for token in other.paths))
            for other in nearest
            if other.paths and not other.paths[0].negated
        ]
        groups.append(list(dict.fromkeys(referent.base.path for referent in self.current)))
        holding = [
            [path for path in group if (source := try_open(path)) and source.header.find(array)] for group in groups
        ]
        return next((group for group in (holding if array else []) + groups if group), [])

    def _listed_components(self, path: str) -> list[Token]:
        """The arrays named for a file, in order, if together they make one field and aren't each their own."""
        source = try_open(path)
        named = [
            token
            for subject in self._subjects
            if not subject.negated
            for token in subject.arrays
            if path in self._path_of(subject, token.array)
        ]
        named = [token for token in named if token.quoted] or named
        named = list({token.array: token for token in reversed(named)}.values())
        named.sort(key=self._text.index)
        if (
            not source
            or len(named) < 2
            or any(
                (found := source.header.find(token.array)) and found[0].components > 1 and found[1] is None
                for token in named
            )
        ):
            return []
        names = {token.array for token in named}
        usual = any(set(reading.arrays) == names for loader in _loaders() for reading in loader.readings(source))
        kinds = [token.named(Role.LOADER) for subject in self._subjects for token in subject.naming(Role.LOADER)]
        several = [kind for kind in kinds if all(_takes_several(loader) for loader in kind)]
        as_scalars = (len(several) < len(kinds) and not several) or (
            bool(self._text.having(Cue.APART, Cue.LEFT, Cue.BESIDE)) and not several
        )
        wanted = [
            token.named(Role.DESCRIPTOR, Role.EMBEDDING, Role.DERIVATION)
            for token in self._text
            if token.named(Role.DESCRIPTOR, Role.EMBEDDING, Role.DERIVATION)
        ]
        scalar = next(loader for loader in _loaders() if not _takes_several(loader)).loaded_type({}, [source])
        needs_several = any(not any(accepts(op, scalar) for op in ops) for ops in wanted)
        if as_scalars or not (usual or several or needs_several or self._text.having(Cue.AXIS)):
            return []
        return self._in_axis_order(named, source)

    def _in_axis_order(self, named: list[Token], source: Source) -> list[Token]:
        axes = [token for token in self._text.tokens if token.has(Cue.AXIS)]
        if len(axes) == len(named):
            for axis in axes:
                axis.used = True
            return [
                token
                for _, token in sorted(zip(axes, named, strict=True), key=lambda pair: _AXIS_ORDER.index(pair[0].word))
            ]
        usual = [reading.arrays for loader in _loaders() for reading in loader.readings(source)]
        names = tuple(token.array for token in named)
        if names not in usual and any(set(arrays) == set(names) for arrays in usual):
            self._text.doubt(f"I took the components in the order that you named them, {', '.join(names)}")
        return named

    def _resolve(self, subject: Subject) -> list[Referent]:
        kinds, derivations = subject.naming(Role.LOADER), self._derivations(subject)
        found: list[Referent] = []
        for token in subject.arrays:
            for path in self._path_of(subject, token.array):
                components = self._components.get(path, [])
                chosen = (
                    components
                    if any(other.array == token.array for other in components) or (components and not token.quoted)
                    else [token]
                )
                base = self._base(path, tuple(other.array for other in chosen))
                base.quotes["arrays"] = tuple(other.text for other in chosen)
                if all(referent.base is not base for referent in found):
                    found.append(Referent(base))
        if not subject.arrays:
            implied = [referent for path in self._path_of(subject) for referent in self._implied(subject, path, kinds)]
            found = list({id(referent.base): referent for referent in implied}.values())
        self._give_operands(subject, derivations, found)
        for referent in found:
            spoken = [token for other in self._subjects for token in other.paths if not token.nickname]
            if words := [token.text for token in spoken if token.path == referent.base.path]:
                referent.base.quotes["path"] = (words[0],)

            if not referent.derivations and not subject.negated:
                referent.base.kinds += kinds
            known = [step.operation for step in referent.derivations]
            formulas = [step.values for step in referent.derivations]
            differs = any(step.values and step.values not in formulas for step in derivations)
            if differs and any(step.operation in known for step in derivations) and subject.is_generic:
                self._text.doubt("I put the new formula in place of the last, and didn't apply it on top")
            if differs or not {step.operation for step in derivations} <= set(known):
                restarts = bool(subject.arrays or subject.paths) or any(step.operation in known for step in derivations)
                referent.derivations = [*([] if restarts else referent.derivations), *deepcopy(derivations)]
            elif derivations:
                del referent.derivations[max(known.index(step.operation) for step in derivations) + 1 :]
        return found

    def _derivations(self, subject: Subject) -> list[Step]:
        """ "Magnitude of the gradient" and "gradient magnitude" both take the gradient first."""
        ordered: list[Token] = []
        for token in subject.naming(Role.DERIVATION):
            inner = ordered and any(
                other.has(Cue.OF)
                for other in self._text.tokens[self._text.index(ordered[-1]) : self._text.index(token)]
            )
            ordered.insert(0 if inner else len(ordered), token)
        valued = [token.senses for token in ordered if token.values]
        ordered = [token for token in ordered if token.values or token.senses not in valued]
        distinct = [
            token
            for token, before in zip(ordered, [None, *ordered], strict=False)
            if not before or (before.senses, before.values) != (token.senses, token.values)
        ]
        steps = [Step(token.named(Role.DERIVATION)[0]) for token in distinct]
        for step, token in zip(steps, distinct, strict=True):
            for slot, value in token.values.items():
                step.set(slot.parameter, value, token.text)
        return steps

    def _give_operands(self, subject: Subject, derivations: Sequence[Step], found: list[Referent]) -> None:
        """A formula's further fields are those that it names, or else the others in the subject's list."""
        for step in derivations:
            if (count := step.operation.input_count(step.values)) < 2 or not found:
                continue
            token, first = (
                next(token for token in subject.tokens if (token.text,) in step.quotes.values()),
                found[0].base,
            )
            if token.doubtful:
                self._text.doubt(f"I took {token.text!r} to be a formula")
            bases = [self._operand(names, first) for names in token.operands]
            if not bases and len(found) == count:
                bases = [referent.base for referent in found[1:]]
                for base in bases:
                    base.quotes["path"] = tuple(name.text for name in self._text.tokens if name.path == base.path)
                del found[1:]
            scalar = next(loader for loader in _loaders() if not _takes_several(loader))
            step.others = [_loading(scalar, base, base.arrays) for base in bases]

    def _operand(self, names: Sequence[Token], first: Base) -> Base:
        """What it doesn't say is as for the formula's first field."""
        path = next((name.path for name in names if name.path), first.path)
        arrays = tuple(name.array for name in names if name.array) or first.arrays
        words = [*names, *self._text.tokens]
        quotes = {
            "path": tuple(name.text for name in words if name.path == path)[:1],
            "arrays": tuple(name.text for name in words if name.array in arrays)[:1],
        }
        return Base(path, arrays, quotes)

    def _implied(self, subject: Subject, path: str, kinds: Sequence[Token]) -> list[Referent]:
        """A subject that names no array means the latest field of its file that fits what it says."""
        if components := self._components.get(path):
            self._base(path, tuple(token.array for token in components)).quotes["arrays"] = tuple(
                t.text for t in components
            )
        said = [
            referent
            for other in reversed(self.referents)
            if not other.negated
            for referent in self.referents[other]
            if referent.base.path == path
        ]
        position = self._subjects.index(subject)
        later = [
            Referent(self._base(path, tuple(token.array for token in components) if components else (token.array,)))
            for other in self._subjects[position + 1 :]
            if not other.negated
            for token in other.arrays
            if path in self._path_of(other, token.array)
        ]
        current = [referent for referent in reversed(self.current) if referent.base.path == path]
        plain = bool(subject.paths) or any(
            token.has(Cue.ORIGINAL) for token in modifiers(self._text, subject.tokens[0])
        )
        plain = plain and not (
            subject.is_generic
            and not any(token.word == "original" for token in modifiers(self._text, subject.tokens[0]))
        )
        candidates = [
            *said,
            *later,
            *([] if subject.paths and not subject.paths[0].nickname and len(current) > 1 else current),
        ]
        for referent in candidates:
            adjusting = next(
                (n for n, step in enumerate(referent.derivations) if not is_adjustment(step.operation)),
                len(referent.derivations),
            )
            kept = 0 if subject.paths and referent in current and not subject.paths[0].nickname else adjusting
            for length in range(kept if plain else len(referent.derivations), -1, -1):
                part = Referent(referent.base, deepcopy(referent.derivations[:length]))
                if self._could_be(part, kinds, self._derivations(subject)):
                    return [part]
        return [Referent(self._base(path, ()))]

    def _could_be(self, referent: Referent, kinds: Sequence[Token], derivations: Sequence[Step]) -> bool:
        base = referent.base
        if not kinds and not derivations:
            return True
        if not base.arrays and not base.loader and not referent.derivations:
            return all(
                set(kind.named(Role.LOADER)) & set(other.named(Role.LOADER)) for kind in kinds for other in base.kinds
            )
        known = {step.operation for step in referent.derivations}
        further = [step for step in derivations if step.operation not in known]
        for loader, _ in self._options(base):
            given = data_type([loader, *referent.derivations])
            described = [given, data_type([loader])] if derivations and not further else [given]
            if data_type([loader, *referent.derivations, *further]) and all(
                any(one and one.data is op.gives for op in kind.named(Role.LOADER) for one in described)
                for kind in kinds
            ):
                return True
        return False

    def fits(self, referent: Referent, operations: Sequence[Op]) -> bool:
        return any(_serves(loader, referent.derivations, operations) for loader, _ in self._options(referent.base))

    def _options(self, base: Base, heed_kinds: bool = True) -> list[tuple[Step, Reading]]:
        """Every way to load it that the file allows."""
        if base.loader:
            return [(base.loader, Reading(base.arrays))]
        source, options = try_open(base.path), []
        for loader in _loaders():
            if not source or (heed_kinds and any(loader not in kind.named(Role.LOADER) for kind in base.kinds)):
                continue
            readings = [Reading(base.arrays)] if base.arrays else loader.readings(source)
            options += [
                (step, reading)
                for reading in readings
                if _loads(step := _loading(loader, base, reading.arrays), source)
            ]
        usual = [
            (step, reading) for step, reading in options if source and reading in _readings(step.operation, source)
        ]
        return usual if usual and not base.kinds else options

    def chain(self, referent: Referent) -> list[Step]:
        """Raises `Open` if the kind of field is in doubt. Call it once every need is known."""
        base = referent.base
        base.loader = base.loader or self._choose(base)
        loader = deepcopy(base.loader)
        if "path" in base.quotes and isinstance(loader.values["path"], str):
            loader.quotes["path"] = base.quotes["path"]
        derivations = next(
            (list(order) for order in permutations(referent.derivations) if data_type([loader, *order])),
            referent.derivations,
        )
        return [loader, *deepcopy(derivations)]

    def _choose(self, base: Base) -> Step:
        source = try_open(base.path)
        declared = [loader for loader in _loaders() if all(loader in kind.named(Role.LOADER) for kind in base.kinds)]
        if not source:
            return _loading((declared or _loaders())[0], base, base.arrays)
        options = self._options(base)
        loosely = not declared or all(kind.word.removesuffix(" field") in ("flow", "velocity") for kind in base.kinds)
        if not options and base.kinds and loosely and (options := self._options(base, heed_kinds=False)):
            self._text.doubt(f"{source.name} doesn't hold what I would call {base.kinds[-1].text!r}")
        fitting = _without_components([(step, reading) for step, reading in options if self._serves_all(step, base)])
        if len({step.operation for step, _ in fitting}) > 1:
            raise Open(_which_field(source, fitting))
        if fitting:
            step, reading = fitting[0]
            left_to_file = not base.arrays and (len(fitting) > 1 or len(_readings(step.operation, source)) == 1)
            return _loading(step.operation, base, () if left_to_file else reading.arrays)
        if options and (base.arrays or len(whole := _without_components(options)) == 1):
            return _loading(options[0][0].operation if base.arrays else whole[0][0].operation, base, base.arrays)
        serving = [loader for loader in declared if self._serves_all(_loading(loader, base, ()), base)]
        if len(serving) > 1 and base.kinds:
            raise Open(_which_kind(source, serving))
        return _loading((serving or declared or _loaders())[0], base, base.arrays)

    @staticmethod
    def _serves_all(loader: Step, base: Base) -> bool:
        return all(_serves(loader, derivations, operations) for derivations, operations in base.needs)


def _serves(loader: Step, derivations: Sequence[Step], operations: Sequence[Op]) -> bool:
    types = [data_type([loader, *order]) for order in permutations(derivations)]
    return any(given and (not operations or any(accepts(op, given) for op in operations)) for given in types)


def _takes_several(loader: Op) -> bool:
    return loader.Parameters.model_fields[arrays_parameter(loader)].annotation != str | None


def _loading(loader: Op, base: Base, arrays: tuple[str, ...]) -> Step:
    step = Step(loader)
    step.set("path", base.path, *base.quotes.get("path", ()))
    if arrays:
        value = arrays if _takes_several(loader) or len(arrays) > 1 else arrays[0]
        step.set(arrays_parameter(loader), value, *base.quotes.get("arrays", ()))
    return step


def _readings(loader: Op, source: Source) -> list[Reading]:
    assert issubclass(loader, Root)
    return loader.readings(source)


def _loads(step: Step, *sources: Source) -> bool:
    assert issubclass(step.operation, Root)
    try:
        step.operation.settle(dict(step.operation.validate(step.values)), sources)
    except BadParameter as error:
        # What else the file leaves open, the gate asks.
        return error.parameter not in ("path", arrays_parameter(step.operation))
    except BadInput:
        return False
    return True


def _without_components(options: Sequence[tuple[Step, Reading]]) -> list[tuple[Step, Reading]]:
    """Drops u and v where (u, v) is evidently one field."""
    parts = {name for _, reading in options if reading.evident and len(reading.arrays) > 1 for name in reading.arrays}
    return [(step, reading) for step, reading in options if len(reading.arrays) > 1 or reading.arrays[0] not in parts]


def _which_field(source: Source, options: Iterable[tuple[Step, Reading]]) -> Question:
    options = list(options)
    if not all(reading.evident for _, reading in options) or len({reading.arrays for _, reading in options}) == 1:
        return _which_kind(source, list(dict.fromkeys(step.operation for step, _ in options)))
    choices = tuple((", ".join(reading.arrays), f"as a {step.operation.gives.noun}") for step, reading in options)
    return Question("arrays", f"{source.name} holds more than one field. Which do you mean?", choices)


def _which_kind(source: Source, loaders: Sequence[Op]) -> Question:
    names = ", ".join(array.name for array in source.header.arrays)
    choices = tuple((loader.gives.noun, loader.explanation()) for loader in loaders)
    return Question("field_kind", f"{source.name} holds {names}. What kind of field is it?", choices)
