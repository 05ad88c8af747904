"""The grammar's actions that make things: a noun phrase becomes the data, steps and values of one chain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from typing import Any, get_args

from topopilot.commands import conditions
from topopilot.commands.editing import kinds_in
from topopilot.commands.roles import Role, fills_pane, is_adjustment, kinds_slot, role, slots_of, with_role
from topopilot.commands.types import Claim, DataPhrase, Moment, Option, Paint, Place, Pointer, Setting, Term, Thing
from topopilot.data.fields import Field, ScalarField, VectorField
from topopilot.grammar.actions import action, every, is_preparation, tagged
from topopilot.grammar.chart import Atoms
from topopilot.grammar.slots import Positional, Variants, paints_in
from topopilot.grammar.vocabulary import Slots, Tagged, looking, terms_called

_TRAITS = {"series": "series", "folder": "folder", "flat": "2D", "solid": "3D"}
_PLACES: dict[str, Place] = {"new": "new", "same": "same", "middle": 2, "left": "first", "right": "last"}
_STATISTICS = ("ed", "mean", "average", "maximum", "minimum", "max", "min")
"""How the names end that qualify the noun after them: "the time-averaged speed" is the mean of the speed."""
_SHAPES: tuple[Any, ...] = ("points", "lines", "rest")
_CLAIMS: frozenset[Claim] = frozenset(get_args(Claim))
_MODES = ("only", "alone", "also")


@dataclass(frozen=True)
class Phrase:
    """A thing for each field that a noun phrase names, and what else it says to the command that it is in."""

    things: tuple[Thing, ...]
    marks: frozenset[str] = frozenset()
    variants: tuple[Setting, ...] = ()
    doubt: str = ""


@dataclass(frozen=True)
class EachField:
    fields: tuple[DataPhrase, ...]


def merged(parts: Sequence[DataPhrase], words: str = "") -> DataPhrase | None:
    """None if they name different data."""
    paths, arrays = ({getattr(part, name) for part in parts} - {()} for name in ("paths", "arrays"))
    kinds = [part.loaders for part in parts if part.loaders]
    loaders = tuple(loader for loader in kinds[0] if all(loader in other for other in kinds)) if kinds else ()
    if len(paths) > 1 or len(arrays) > 1 or (kinds and not loaders):
        return None
    said = words or ", ".join(dict.fromkeys(part.words for part in parts if part.paths or part.arrays))
    traits = frozenset().union(*(part.traits for part in parts))
    return DataPhrase(
        next(iter(paths), ()), next(iter(arrays), ()), loaders, traits, words=said or (parts[0].words if parts else "")
    )


@action
def array(atoms: Atoms, words: str) -> Atoms | None:
    return (DataPhrase(arrays=(atoms[0].value,), words=words),)


@action
def one_field(atoms: Atoms, words: str) -> Atoms | None:
    paths, arrays = (tuple(name for part in atoms for name in getattr(part, names)) for names in ("paths", "arrays"))
    return (DataPhrase(paths, arrays, words=words),) if len(set(paths)) == len(paths) else None


@action
def each_field(atoms: Atoms, words: str) -> Atoms | None:
    return (EachField(atoms),) if len({bool(part.paths) for part in atoms}) == 1 else None


@action
def components(atoms: Atoms, words: str) -> Atoms | None:
    data = merged([*every(DataPhrase, atoms), DataPhrase(traits=frozenset({"components"}))])
    return (data,) if data else None


@action
def by_axis(atoms: Atoms, words: str) -> Atoms | None:
    axes, arrays = tagged("axis", atoms), [name for part in every(DataPhrase, atoms) for name in part.arrays]
    ordered = DataPhrase(arrays=tuple(name for _, name in sorted(zip(axes, arrays, strict=True))), words=words)
    kinds = [part for part in every(DataPhrase, atoms) if not part.arrays]
    return components((ordered, *kinds), words) if len(set(axes)) == len(axes) else None


@action
def kinds(atoms: Atoms, words: str) -> Atoms | None:
    """ "Minima and maxima" are the kinds of one operation."""
    terms, options = every(Term, atoms), []
    for operation in terms[0].operations:
        own = [option for term in terms for option in term.options if option.operation is operation]
        if len(own) == len(terms) and (slot := kinds_slot(operation)):
            chosen = dict.fromkeys(kind for option in own for kind in option.values[0][1])
            is_usual = not slot.is_required and set(chosen) == set(slot.meaning.everything)
            options.append(Option(operation, () if is_usual else ((slot.parameter, tuple(chosen)),)))
    return (Term(tuple(options), words=words),) if options else None


@action
def modulus(atoms: Atoms, words: str) -> Atoms | None:
    """As in "|velocity|"."""
    named = (term for name in ("magnitude", "absolute value") for term in terms_called(name))
    return None if " " in words else (Term(tuple(one for term in named for one in term.options), words=words), *atoms)


@action
def parted_name(atoms: Atoms, words: str) -> Atoms | None:
    """As in "the mean of a.nc over time"."""
    terms = terms_called(" ".join((*atoms[0].value, *atoms[-1].value)))
    return (replace(terms[0], words=words), "of", *atoms[1:-1]) if terms else None


@action
def without(atoms: Atoms, words: str) -> Atoms | None:
    return (Tagged("without", atoms[0].operations),)


def _bound(atoms: list[Any]) -> tuple[list[Setting], list[Setting]] | None:
    """Gives each setting to the nearest term that takes it. Returns those left over, and any variants."""
    loose, variants = [], []
    for place, atom in enumerate(atoms):
        if not isinstance(atom, Setting | Positional | Variants):
            continue
        before = [at for at in range(place - 1, -1, -1) if isinstance(atoms[at], Term)]
        after = [at for at in range(place + 1, len(atoms)) if isinstance(atoms[at], Term)]
        said = atom.setting if isinstance(atom, Positional) else atom
        first = said.settings[0] if isinstance(said, Variants) else said
        if isinstance(atom, Positional):
            # A bare number goes straight after its operation, or after that and the data.
            is_next = before and not any(isinstance(one, Setting | Positional) for one in atoms[before[0] : place])
            before = [*dropwhile(lambda at: _takes_no_number(atoms[at]), before)] or before
            before, after = before[: 2 if "verb" in atoms else 1] if is_next else [], []
        host = next((at for at in (*before, *after) if any(map(first.option_for, atoms[at].operations))), None)
        if host is None and isinstance(atom, Positional) and ("them" not in atoms or before or "points" in atoms):
            return None
        if isinstance(said, Variants):
            operations = atoms[host].operations if host is not None else [option.operation for option in first.options]
            variants += [
                replace(one, options=tuple(o for o in one.options if o.operation in operations))
                for one in said.settings
            ]
        elif host is None or (said.negated and not said.bounds):
            results = (atoms[at] for at in (*before, *after) if atoms[at].role in (Role.DESCRIPTOR, Role.FOLLOWER))
            is_condition = said.bounds or said.ranking
            loose.append(
                replace(said, beside=near.operations) if is_condition and (near := next(results, None)) else said
            )
        else:
            able = tuple(option for option in atoms[host].options if said.option_for(option.operation))
            atoms[host] = replace(atoms[host], options=able, settings=(*atoms[host].settings, said))
    return loose, variants


def _takes_no_number(term: Term) -> bool:
    return term.role is Role.DERIVATION and not any(operation.positional for operation in term.operations)


def _in_order(atoms: Sequence[Any]) -> list[Term] | None:
    """As they are applied: "A of B" is B and then A, and a participle comes after the noun that it qualifies."""
    groups: list[list[Any]] = [[]]
    later: list[Term] = []
    for before, atom in zip((None, *atoms), atoms, strict=False):
        if atom == "of":
            groups.append([])
        elif isinstance(atom, Term):
            (later if before == "later" or (later and len(groups[-1]) and before != "of") else groups[-1]).append(atom)

    def is_participle(term: Term) -> bool:
        is_statistic = term.words.lower().endswith(_STATISTICS) and term.operations[0].takes[0].series
        return term.role is Role.DERIVATION and (is_adjustment(term.operations[0]) or is_statistic)

    terms = [term for group in reversed(groups) for term in sorted(group, key=is_participle)] + later
    found: list[Term] = []
    for term in sorted(terms, key=lambda term: term.role.value):
        twin = next((at for at, other in enumerate(found) if set(other.operations) & set(term.operations)), None)
        if (
            twin is not None
            and not term.again
            and (term.role is not Role.DERIVATION or is_adjustment(term.operations[0]))
        ):
            specific = max(found[twin], term, key=lambda one: (bool(one.options[0].values), not one.others))
            if found[twin].options[0].values and term.options[0].values:
                return None
            found[twin] = replace(specific, settings=(*found[twin].settings, *term.settings))
        else:
            found.append(term)
    return _with_one_descriptor(found)


def _with_one_descriptor(terms: list[Term]) -> list[Term] | None:
    """Two are one only as in "the contour tree's saddles"."""
    descriptors = [term for term in terms if term.role is Role.DESCRIPTOR]
    if len(descriptors) < 2:
        return terms
    owner, part = descriptors[0], descriptors[-1]
    if len(descriptors) == 2 and any(set(one.operations) & set(part.operations) for one in owner.others):
        return [term for term in terms if term is not owner] if not owner.settings else None
    names = {operation.name() for operation in owner.operations}
    slots = [
        slot for operation in part.operations for slot in slots_of(operation) if slot.meaning.of_operation in names
    ]
    if len(descriptors) > 2 or not slots or owner.settings:
        return None
    setting = Setting((Option(slots[0].operation, ((slots[0].parameter, True),)),), words=owner.words)
    options = tuple(option for option in part.options if option.operation is slots[0].operation)
    whole = replace(part, options=options, settings=(*part.settings, setting))
    return [whole if term is part else term for term in terms if term is not owner]


def _with_all_kinds(term: Term) -> Term:
    def whole(option: Option) -> Option:
        slot = kinds_slot(option.operation)
        lacks = slot and slot.is_required and not option.values
        return Option(option.operation, ((slot.parameter, slot.meaning.everything),)) if slot and lacks else option

    return replace(term, options=tuple(map(whole, term.options)), words=f"all {term.words}")


def _pointer(atoms: Sequence[Any], has_results: bool) -> Pointer:
    if "decoration" in atoms:
        return "decoration"
    if "its" in atoms or "it" in atoms:
        return "it" if has_results or "field" not in atoms else "field"
    if "field" in atoms and not has_results:
        return "field"
    return "all" if "every" in atoms else "them" if "them" in atoms or "their" in atoms else ""


def _gives_field(atom: object) -> bool:
    return isinstance(atom, Term) and atom.role is Role.FOLLOWER and issubclass(atom.operations[0].gives, Field)


def _is_taken_further(before: Sequence[Any]) -> bool:
    return "of" in before and any(term.role is Role.DESCRIPTOR for term in every(Term, before))


def _is_level_set(head: Sequence[Any]) -> bool:
    """In "the maxima where the pressure is below 0", unlike "the regions where ...", the pressure isn't their field."""
    terms = every(Term, head)
    names_field = any(data.arrays for data in every(DataPhrase, head)) or any(t.role is Role.DERIVATION for t in terms)
    return not names_field and any(term.role is Role.DESCRIPTOR and term.settings for term in terms)


def claims_in(atoms: Iterable[Any]) -> frozenset[Claim]:
    return _CLAIMS.intersection(every(str, atoms))


def _claims(atoms: Sequence[Any]) -> frozenset[Claim]:
    """ "Every peak" and "the peak locations" are no one peak."""
    is_many = not {"all", "points", "lines", "several"}.isdisjoint(every(str, atoms))
    named = [after for term, after in pairwise([*atoms, ""]) if isinstance(term, Term) and term.role is Role.DESCRIPTOR]
    is_many |= any(after != "singular" for after in named) or any(" with " in term.words for term in every(Term, atoms))
    found = claims_in(atoms) - ({"singular"} if is_many else set())
    owner = atoms[atoms.index("of") :] if "of" in atoms else []
    found |= {"of_pane"} if "every" in owner and named else set()
    found |= {"of_field"} if "field" in atoms and "decoration" in atoms else set()
    found |= {"each_step"} if "over_time" in atoms and named else set()
    return found | {"overlaid"} if {"over_it", "under"} & {*every(str, atoms)} else found


def _painted_in_turn(settings: Sequence[Setting], results: Sequence[Term]) -> tuple[Setting, ...]:
    """As in "the minima and maxima in blue and red"."""
    kinds = [kind for term in results[:1] if " and " in term.words for kind in kinds_in(term.options[0])]
    paints = {at: paint for at, one in enumerate(settings) for paint in paints_in([one]) if not paint.kinds}
    if len(kinds) < 2 or len(paints) != len(kinds):
        return tuple(settings)
    own = {at: looking("colors", Paint(paints[at].color, (kind,))) for at, kind in zip(paints, kinds, strict=True)}
    return tuple(replace(own.get(at, one), words=one.words) for at, one in enumerate(settings))


def _as_masked(atoms: Sequence[Any], words: str) -> list[Any] | None:
    """To "mask, keeping values above 1" is to mask those below. To "mask to" them may be either."""
    step, found = next(iter(every(Term, atoms)), None), list(atoms)
    if not (step and step.role is Role.DERIVATION and is_adjustment(step.operations[0])):
        return found
    for at, atom in enumerate(atoms):
        if isinstance(atom, Setting) and [bound.column for bound in atom.bounds] == ["value"]:
            if words.startswith(f"{step.words} to {atom.words}"):
                return None
            found[at] = conditions.opposite(atom) if f" keeping {atom.words}" in words else atom
    return found


def _from_the_lowest(atom: Any) -> Any:
    """ "The top 3 lows" are the deepest."""
    if isinstance(atom, Setting) and atom.ranking and atom.words.lower().split()[:-1] == ["top"] and atom.ranking.limit:
        return conditions.ranking(atom.ranking._replace(lowest=True), atom.words)
    return atom


def _is_misplaced(atoms: Sequence[Any]) -> bool:
    """Only points are "local", only what works on a series is "temporal", and "a time series of" them is a chart."""
    for at, atom in enumerate(atoms):
        if atom not in ("local", "temporal", "over_time"):
            continue
        after = next(iter(every(Term, atoms[at:])), None)
        if atom == "local" and not (after and any(map(kinds_slot, after.operations))):
            return True
        if atom == "temporal" and not (after and any(op.takes[0].series for op in after.operations)):
            return True
        if atom == "over_time" and atoms[at + 1 : at + 2] == ["of"] and after and after.role is Role.DESCRIPTOR:
            return not every(Term, atoms[:at])
    return False


def phrase_of(given: Atoms, words: str) -> Phrase | None:
    atoms: list[Any] = [atom for atom in given if not isinstance(atom, Slots)]
    for place, atom in enumerate(atoms):
        if atom == "again" and (terms_before := [at for at in range(place) if isinstance(atoms[at], Term)]):
            atoms[terms_before[-1]] = replace(atoms[terms_before[-1]], again=True)
        if isinstance(atom, Setting) and atom.ranking and atom.ranking.limit is None and "singular" in atoms:
            atoms[place] = conditions.ranking(atom.ranking._replace(limit=1), atom.words)
    if [kinds_in(term.options[0]) for term in every(Term, atoms)][:1] == [("minima",)]:
        atoms = [*map(_from_the_lowest, atoms)]
    if (masked := _as_masked(atoms, words)) is None:
        return None
    atoms = masked
    if _is_misplaced(atoms) or not (rest := _bound(atoms)):
        return None
    if any(atom == "vague" and not term.settings for term, atom in pairwise(atoms)):
        return None
    if "in_which" in atoms and not _is_level_set(atoms[: atoms.index("in_which")]):
        return None
    cut = next(
        (at for at, atom in enumerate(atoms) if _gives_field(atom) and _is_taken_further(atoms[:at])), len(atoms)
    )
    if (terms := _in_order(atoms[:cut])) is None or (made_of := _in_order(atoms[cut:])) is None:
        return None
    if any(term.settings for term in made_of):
        return None
    results = [term for term in terms if term.role in (Role.DESCRIPTOR, Role.FOLLOWER)]
    if "on" in atoms and not (
        "verb" in atoms or "decoration" in atoms or (results and all(map(fills_pane, results[-1].operations)))
    ):
        return None
    # "The lines of the tree" are a part of it, and "the one for pressure" is no field.
    is_pointed = (
        "them" in atoms and "of" in atoms[atoms.index("them") :] and not every(Term, atoms[: atoms.index("them")])
    )
    if is_pointed or (results and "of" in atoms and words.lower().startswith("it ")):
        return None
    if any(pair in (("left", "of"), ("right", "of")) for pair in pairwise(atoms)):
        return None
    head = atoms[: atoms.index("of")] if "of" in atoms else atoms
    if results and not every(Term, head) and any(data.arrays for data in every(DataPhrase, head)):
        return None  # "The pressure at the maxima" isn't the maxima.
    quantities = [
        term for term in every(Term, head) if term.role is Role.DERIVATION and not is_adjustment(term.operations[0])
    ]
    if results and quantities and len(quantities) == len(every(Term, head)) and "verb" not in atoms:
        return None  # Nor is "the Laplacian at the bond points".
    if "them" in atoms and not results and any(data.arrays for data in every(DataPhrase, atoms)):
        return None  # "The pressure ones" are no field.
    is_derived = any(term.role is Role.DERIVATION for term in terms)
    if "after" in atoms and is_derived and not results and any(map(is_preparation, terms)):
        return None  # "The gradient after simplifying" isn't the gradient, simplified.
    if atoms.count("of") > 1 and atoms[-2:] == ["on", "field"]:
        return None
    if "every" in atoms and "of" in atoms[: atoms.index("every")] and not (results or "decoration" in atoms):
        return None
    if "decoration" in atoms and (
        len(rest[0]) != 1 or "verb" in atoms or not isinstance(given[given.index("decoration") + 1], Setting)
    ):
        return None
    if results and any(term.role is Role.EMBEDDING for term in terms):
        return None
    if "all" in atoms:
        terms = [_with_all_kinds(term) if term.role is Role.DESCRIPTOR else term for term in terms]
    places = {*tagged("pane", atoms), *(_PLACES[atom] for atom in every(str, atoms) if atom in _PLACES)}
    moments, rows, each = every(Moment, atoms), set(tagged("rows", atoms)), every(EachField, atoms)
    if not results and any(one.bounds for term in terms for one in term.settings):
        rows -= {"regions"}  # "The distance transform of the region below 0" names no result's regions.
    if max(map(len, (places, moments, rows, each))) > 1:
        return None
    ruled_out = [operation for listed in tagged("without", atoms) for operation in listed]
    if "original" in atoms:
        if results and "of" not in atoms[: atoms.index("original")] and any(map(is_preparation, terms)):
            return None
        steps = (*with_role(Role.PREPARATION), *filter(is_adjustment, with_role(Role.DERIVATION)))
        ruled_out += [op for op in steps if not op.is_subset and all(op not in term.operations for term in terms)]
    made = [
        op.output_data([ScalarField]) for term in terms[-1:] for op in term.operations if term.role is Role.DERIVATION
    ]
    if (
        isinstance(kind := atoms[-1] if atoms else None, DataPhrase)
        and f"as a {kind.words}" in words
        and VectorField in made
    ):
        atoms.pop()  # "The gradient as a vector field" says nothing of the file.
    said = [
        *every(DataPhrase, atoms),
        DataPhrase(traits=frozenset(_TRAITS[a] for a in every(str, atoms) if a in _TRAITS)),
    ]
    fields = [merged([*said, one]) for one in each[0].fields] if each else [merged(said)]
    if None in fields:
        return None
    base = Thing(
        terms=tuple(terms),
        without=tuple(ruled_out),
        settings=_painted_in_turn(rest[0], results),
        pointer=_pointer(atoms, bool(results)),
        place=next(iter(places), ""),
        moment=next(iter(moments), None),
        rows=next(iter(rows), None),
        shape=next((shape for shape in _SHAPES if shape in atoms), ""),
        made_of=tuple(made_of),
        claims=_claims(atoms),
        words=words,
    )
    marks = frozenset(
        atom for atom in every(str, atoms) if atom in (*_MODES, "postposed", "under", "over_it", "drawn", "file")
    )
    things = _for_each(base, every(DataPhrase, fields), "between" in atoms)
    return Phrase(things, marks, tuple(rest[1])) if things else None


def _for_each(base: Thing, fields: Sequence[DataPhrase], between: bool) -> tuple[Thing, ...]:
    """An operation that takes several inputs takes all the fields, and any other is applied to each."""
    several = next((term for term in base.terms if len(term.operations[0].takes) > 1), None)
    if several and len(fields) == len(several.operations[0].takes):
        terms = tuple(replace(term, operands=tuple(fields)) if term is several else term for term in base.terms)
        return (replace(base, terms=terms),)
    is_among_steps = len(fields) == 1 and any(term.operations[0].takes[0].series for term in base.results)
    if (between and not is_among_steps) or (len(fields[0].paths) > 1 and several):
        return ()
    things = [base]
    for at, term in enumerate(base.terms):
        for other in term.others:
            whole = replace(_with_all_kinds(other), words=term.words)
            things.append(replace(base, terms=(*base.terms[:at], whole), settings=(), place=""))
    return tuple(replace(thing, data=field) for field in fields for thing in things)


@action
def thing(atoms: Atoms, words: str) -> Atoms | None:
    return (found,) if (found := phrase_of(atoms, words)) else None


def is_field(thing: Thing) -> bool:
    return not thing.results and not thing.rows and not thing.is_pointer


def wants_preparing(thing: Thing) -> bool:
    rails = (rail for term in thing.results for operation in term.operations for rail in operation.guardrails)
    return any(role(getattr(rail, "preparation", thing.results[0].operations[0])) is Role.PREPARATION for rail in rails)
