"""Works out which field each subject means, from the message, the current plan and the files' headers."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise, permutations

from topopilot.language.mentions.subjects import Subject, modifiers
from topopilot.language.plan import Plan, Step, arrays_of, data_type, paths_of
from topopilot.language.planning.adjustments import Adjustment, adjusted, adjustment_count
from topopilot.language.planning.components import joined_files, listed_components
from topopilot.language.planning.loading import Base, choose_loader, loading, options_for, scalar_loader, serves
from topopilot.language.syntax.text import EDGE, Text
from topopilot.language.vocabulary.grammar import Cue
from topopilot.language.vocabulary.roles import Op, Role
from topopilot.language.words.files import holds
from topopilot.language.words.token import Token


@dataclass(eq=False)
class Referent:
    base: Base
    derivations: list[Step] = field(default_factory=list)


class Sources:
    """Subjects are resolved in order, each filling its gaps from those before it and then from the plan."""

    def __init__(self, text: Text, subjects: Sequence[Subject], plan: Plan, adjustments: Sequence[Adjustment]) -> None:
        self._text, self._subjects = text, subjects
        self._bases: list[Base] = []
        self._joined: dict[str, Base] = {}
        self.current: list[Referent] = []
        for item in plan.items:
            if all(self.chain(referent) != item.data for referent in self.current):
                base = self._base(item.path, arrays_of(item.data[0]))
                base.loader = base.loader or deepcopy(item.data[0])
                self.current.append(Referent(base, deepcopy(item.data[1:])))
        paths = list(dict.fromkeys(token.path for subject in subjects for token in subject.paths if not token.negated))
        self._bases += joined_files(text, subjects, paths)
        for base in self._bases:
            if base.loader and len(files := paths_of(base.loader)) > 1:
                self._joined = {path: base for path in files if path in paths} | self._joined
        self._components = {path: self._listed_components(path) for path in [*paths, *plan.paths]}
        self.referents: dict[Subject, list[Referent]] = {}
        for subject in subjects:
            self.referents[subject] = self._resolve(subject)
        for subject, referents in self.referents.items():
            if self._adjectives(subject, Cue.ORIGINAL) and not text.verb(subject.tokens[0]).has(Cue.LOAD):
                continue
            own = [each for each in adjustments if each.describes is None or each.describes in subject.tokens]
            for referent in referents:
                referent.derivations = adjusted(referent.derivations, own)

    def _adjectives(self, subject: Subject, cue: Cue) -> list[Token]:
        return [token for token in modifiers(self._text, subject.tokens[0]) if token.has(cue)]

    def _base(self, path: str, arrays: tuple[str, ...]) -> Base:
        """The same object for the same field, so that what is learnt of it adds up."""
        for base in self._bases:
            if (base.path, base.arrays) == (path, arrays) or self._joined.get(path) is base:
                return base
        self._bases.append(Base(path, arrays))
        return self._bases[-1]

    def _named_base(self, path: str, arrays: Sequence[Token]) -> Base:
        base = self._base(path, tuple(token.array for token in arrays))
        base.quotes["arrays"] = tuple(token.text for token in arrays)
        return base

    def _path_of(self, subject: Subject, array: str = "") -> list[str]:
        """Its own files, or else the nearest that hold its array."""
        current = list(dict.fromkeys(referent.base.path for referent in self.current))
        if subject.paths:
            return subject.files
        if subject.negated and subject.is_generic and current:
            return current
        position = self._subjects.index(subject)
        nearest = [*reversed(self._subjects[:position]), *self._subjects[position + 1 :]]
        groups = [*(other.files for other in nearest if other.paths and not other.paths[0].negated), current]
        holding = [[path for path in group if holds(path, array)] for group in groups] if array else []
        return next(filter(None, [*holding, *groups]), [])

    def _arrays_of(self, path: str, subjects: Sequence[Subject]) -> list[Token]:
        named = [(subject, token) for subject in subjects if not subject.negated for token in subject.arrays]
        return [token for subject, token in named if path in self._path_of(subject, token.array)]

    def _listed_components(self, path: str) -> list[Token]:
        return listed_components(self._text, self._subjects, path, self._arrays_of(path, self._subjects))

    def _resolve(self, subject: Subject) -> list[Referent]:
        derivations = _derivations(self._text, subject)
        if subject.arrays:
            named = [self._array_base(path, t) for t in subject.arrays for path in self._path_of(subject, t.array)]
            found = [Referent(base) for base in dict.fromkeys(named)]
        elif listed := self._listed_before(subject):
            found = [Referent(referent.base, deepcopy(referent.derivations)) for referent in listed]
        else:
            implied = [self._implied(subject, path, derivations) for path in self._path_of(subject)]
            found = list({referent.base: referent for referent in implied}.values())
        self._give_operands(subject, derivations, found)
        self._doubt_reach(subject, found)
        spoken = [token for other in self._subjects for token in other.paths if not token.nickname]
        for referent in found:
            if words := [token.text for token in spoken if token.path == referent.base.path]:
                referent.base.quotes["path"] = (words[0],)
            if not referent.derivations and not subject.negated:
                referent.base.kinds += subject.naming(Role.LOADER)
            self._derive(referent, subject, derivations)
        return found

    def _listed_before(self, subject: Subject) -> list[Referent]:
        """In "a and b as heatmaps", the heatmaps are of both."""
        first, earlier = subject.tokens[0], list(self.referents.values())
        is_their_form = subject.is_generic and first.is_plural and self._text.before(first).has(Cue.AS)
        return earlier[-1] if is_their_form and earlier and len(earlier[-1]) > 1 else []

    def _doubt_reach(self, subject: Subject, found: Sequence[Referent]) -> None:
        """In "the temperature squared and the pressure", what is derived stands with one of the list."""
        names = subject.arrays or subject.paths
        for token in subject.naming(Role.DERIVATION) if len(found) > 1 and names else ():
            if names[0].start <= token.start < names[-1].start:
                self._text.doubt(f"I took {token.text!r} to be for each field in the list")

    def _array_base(self, path: str, array: Token) -> Base:
        components = self._components.get(path, [])
        is_part = any(other.array == array.array for other in components) or (components and not array.quoted)
        return self._named_base(path, components if is_part else [array])

    def _derive(self, referent: Referent, subject: Subject, derivations: Sequence[Step]) -> None:
        """What the field already has is referred to, and not derived once more."""
        known = [step.operation for step in referent.derivations]
        formulas = [step.values for step in referent.derivations]
        differs = any(step.values and step.values not in formulas for step in derivations)
        repeats = any(step.operation in known for step in derivations)
        if differs and repeats and subject.is_generic:
            self._text.doubt("I put the new formula in place of the last, and didn't apply it on top")
        if differs or any(step.operation not in known for step in derivations):
            kept = referent.derivations if subject.is_generic and not repeats else []
            referent.derivations = [*kept, *deepcopy(derivations)]
        elif derivations:
            del referent.derivations[max(known.index(step.operation) for step in derivations) + 1 :]

    def _give_operands(self, subject: Subject, derivations: Sequence[Step], found: list[Referent]) -> None:
        """A formula's further fields are those that it names, or else the others in the subject's list."""
        for step in derivations:
            if (count := step.operation.input_count(step.values)) < 2 or not found:
                continue
            token = next(token for token in subject.tokens if (token.text,) in step.quotes.values())
            bases = [self._operand(names, found[0].base) for names in token.operands]
            if not bases and len(found) == count:
                bases = [referent.base for referent in found[1:]]
                for base in bases:
                    base.quotes["path"] = tuple(name.text for name in self._text.tokens if name.path == base.path)
                del found[1:]
            step.others = [loading(scalar_loader(), base, base.arrays) for base in bases]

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

    def _implied(self, subject: Subject, path: str, derivations: Sequence[Step]) -> Referent:
        """A subject that names no array means the latest field of its file that fits what it says."""
        if components := self._components.get(path):
            self._named_base(path, components)
        said = [r for other, own in reversed(self.referents.items()) if not other.negated for r in own]
        later = self._arrays_of(path, self._subjects[self._subjects.index(subject) + 1 :])
        coming = [Referent(self._base(path, tuple(each.array for each in components or [token]))) for token in later]
        current = [referent for referent in reversed(self.current) if referent.base.path == path]
        names_file = bool(subject.paths) and not subject.paths[0].nickname
        is_plain = bool(subject.paths) or any(t.word == "original" for t in self._adjectives(subject, Cue.ORIGINAL))
        for referent in [*said, *coming, *([] if names_file and len(current) > 1 else current)]:
            if referent.base.path != path:
                continue
            longest = len(referent.derivations)
            if is_plain:
                longest = 0 if names_file and referent in current else adjustment_count(referent.derivations)
            for length in range(longest, -1, -1):
                part = Referent(referent.base, deepcopy(referent.derivations[:length]))
                if _could_be(part, subject.naming(Role.LOADER), derivations):
                    return part
        return Referent(self._base(path, ()))

    @staticmethod
    def fits(referent: Referent, operations: Sequence[Op]) -> bool:
        return any(serves(loader, referent.derivations, operations) for loader, _ in options_for(referent.base))

    def chain(self, referent: Referent) -> list[Step]:
        """Raises `Open` if the kind of field is in doubt. Call it once every need is known."""
        base = referent.base
        base.loader = base.loader or choose_loader(self._text, base)
        loader = deepcopy(base.loader)
        if "path" in base.quotes and isinstance(loader.values["path"], str):
            loader.quotes["path"] = base.quotes["path"]
        orders = (order for order in permutations(referent.derivations) if data_type([loader, *order]))
        return [loader, *deepcopy(next(orders, referent.derivations))]


def _derivations(text: Text, subject: Subject) -> list[Step]:
    """ "Magnitude of the gradient" and "gradient magnitude" both take the gradient first."""
    ordered: list[Token] = []
    for token in subject.naming(Role.DERIVATION):
        is_inner = ordered and any(other.has(Cue.OF) for other in text.between(ordered[-1], token))
        ordered.insert(0 if is_inner else len(ordered), token)
    valued = [token.senses for token in ordered if token.values]
    ordered = [token for token in ordered if token.values or token.senses not in valued]
    steps = []
    for before, token in pairwise([EDGE, *ordered]):
        # "The speed (magnitude)" names one step twice, and "the gradient of the gradient" names two.
        if (before.senses, _formula(before)) == (token.senses, _formula(token)) and before.word != token.word:
            continue
        if before.values and token.text.startswith("("):
            text.doubt(f"I took {token.text} to be a further formula")
        steps.append(Step(token.named(Role.DERIVATION)[0]))
        for slot, value in token.values.items():
            steps[-1].set(slot.parameter, value, token.text)
    return steps


def _formula(token: Token) -> list[str]:
    return [str(value).replace(" ", "").strip("()") for value in token.values.values()]


def _could_be(referent: Referent, kinds: Sequence[Token], derivations: Sequence[Step]) -> bool:
    """Whether it can be called by these kinds of field, and have these derivations."""
    base, called = referent.base, [set(kind.named(Role.LOADER)) for kind in kinds]
    if not kinds and not derivations:
        return True
    if not base.arrays and not base.loader and not referent.derivations:
        return all(loaders & set(other.named(Role.LOADER)) for loaders in called for other in base.kinds)
    known = {step.operation for step in referent.derivations}
    further = [step for step in derivations if step.operation not in known]
    for loader, _ in options_for(base):
        chains = [[loader, *referent.derivations], *([[loader]] if derivations and not further else [])]
        described = {given.data for chain in chains if (given := data_type(chain))}
        if data_type([*chains[0], *further]) and all(any(op.gives in described for op in ops) for ops in called):
            return True
    return False
