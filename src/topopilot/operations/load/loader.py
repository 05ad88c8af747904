"""What the loaders share: finding, checking and reading arrays."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import reduce
from itertools import cycle, pairwise
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar
from warnings import warn

import numpy as np
from rapidfuzz import process

from topopilot.data.fields import Field, VectorField
from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain, same_domain
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.formats.axes import parse_picks
from topopilot.formats.cleaning import ask_about_fills, read_cleaned
from topopilot.formats.converting import conversion_of
from topopilot.formats.memory import held_source, hold, is_series_of_arrays
from topopilot.formats.opening import naming
from topopilot.formats.reader import Answers, ArrayInfo, Loaded
from topopilot.formats.series import join_question
from topopilot.formats.source import MEMORY_PREFIX, Source, SourceOptions, open_source
from topopilot.formats.spellings import lengths
from topopilot.formats.staggering import REMARK, Staggering, staggering_of
from topopilot.formats.values import check_memory, field_dtype
from topopilot.operations.load.directions import ComponentRotation, Components
from topopilot.operations.load.parameters import listed
from topopilot.workflow.node import ArrayChoice, Node, Root, Values
from topopilot.workflow.types import DataType, with_article

F = TypeVar("F", bound=Field)


class Loader(Root):
    """The base class of the operations that load a field, from files or from data in memory."""

    arrays_parameter: ClassVar[str] = "arrays"
    in_order: ClassVar[str] = ""

    def __init__(self, path: Any = None, **params: Any) -> None:
        self._load(path, **params)
        for warning in self.warnings():
            warn(warning, stacklevel=2)

    @classmethod
    def build(cls, inputs: Sequence[Node], params: Values) -> Self:
        """Make the node without a Python warning, since whoever runs a workflow gets that in the report."""
        cls.check_inputs([given.type for given in inputs])
        node = cls.__new__(cls)
        node._load(**params)
        return node

    def _load(self, path: Any = None, **params: Any) -> None:
        # A list holds a field's components, unless it has only one, or `axes` places them within each array.
        holds_steps = self.widths(3) == (1,) or "c" in str(params.get("axes") or "").split(",")
        several = isinstance(path, list | tuple) and not (holds_steps and is_series_of_arrays(path))
        given = path if several else [path]
        held = [hold(part) for part in given]
        paths = [snapshot.path if snapshot else part for snapshot, part in zip(held, given, strict=True)]
        super().__init__(paths if several else paths[0], **params)
        vars(self)["sources"] = self._narrowed(dict(self.params), self.sources)

    @classmethod
    def open(cls, values: Values) -> tuple[Source, ...]:
        paths = listed(values["path"])
        return cls._narrowed(values, [(held_source if p.startswith(MEMORY_PREFIX) else open_source)(p) for p in paths])

    @classmethod
    def _narrowed(cls, values: Values, sources: Sequence[Source]) -> tuple[Source, ...]:
        """Read with the user's answers, and with the steps of the arrays that are named."""
        answers = Answers(**{answer.name: values.get(answer.name) for answer in fields(Answers)})
        if isinstance(spacing := values.get("spacing"), str):
            numbers, unit = lengths(spacing)
            answers = replace(answers, spacing=tuple(map(float, numbers)), spacing_unit=unit)
        choices = SourceOptions(**{choice.name: values.get(choice.name) for choice in fields(SourceOptions)})
        names = listed(values.get(cls.arrays_parameter)) or ()
        return tuple(
            source.given(answers, names[place : place + 1] if len(sources) > 1 else names, choices)
            for place, source in enumerate(sources)
        )

    @classmethod
    def widths(cls, dimension: int) -> tuple[int, ...]:
        """How many components the field may have on such a grid."""
        raise NotImplementedError

    @classmethod
    def conventions(cls, dimension: int) -> tuple[tuple[str, ...], ...]:
        """Endings that name the components, in order."""
        return ()

    @classmethod
    def array_choices(cls, source: Source) -> list[ArrayChoice]:
        header = source.header
        found = [
            ArrayChoice((a.name,))
            for a in header.arrays
            if a.components in cls.widths(header.grid_of(a.name).dimension)
        ]
        scalars = [array.name for array in header.arrays if array.components == 1]
        for endings in cls.conventions(header.grid.dimension):
            found += [ArrayChoice(names, evident=endings[0] != "a") for names in _named_alike(scalars, endings)]
        return [one for one in dict.fromkeys(found) if not any(set(one.arrays) < set(other.arrays) for other in found)]

    @classmethod
    def settle(cls, values: Values, sources: Sequence[Source]) -> Values:
        sources = cls._narrowed(values, sources)
        names = listed(values.get(cls.arrays_parameter))
        if not names and any(len(source.header.arrays) > 1 for source in sources):
            names = cls._only_reading(sources)
        owners = _owners(names or [source.header.arrays[0].name for source in sources], sources)
        for name, source in owners:
            if (found := source.header.find(name)) and (doubt := found[0].doubt):
                whole = len(owners) == 1 and found[1] is None
                axes = cls._only_layout(doubt, name, source, whole)
                return {**cls.settle({**values, "axes": axes}, sources), "axes": axes}
        names = tuple(names or cls._only_reading(sources))
        cls._check_arrays(_owners(names, sources))
        for name, source in _owners(names, sources):
            ask_about_fills(source.given(source.answers, [name]), name)
        return {cls.arrays_parameter: names[0] if cls.arrays_parameter == "array" else names}

    @classmethod
    def _only_layout(cls, doubt: BadParameter, name: str, source: Source, whole: bool) -> str:
        """To ask for a vector or a tensor is to say that one of the axes holds its components."""
        if doubt.parameter != "axes" or not whole or 1 in cls.widths(3):
            raise BadParameter(*doubt.args)
        headers = {axes: source.given(replace(source.answers, axes=axes), [name]).header for axes in doubt.choices}
        fitting = tuple(
            axes
            for axes, header in headers.items()
            if (found := header.find(name)) and found[0].components in cls.widths(header.grid_of(name).dimension)
        )
        # That doesn't say which level or member is wanted.
        if len(fitting) != 1 or _picked(fitting[0]) - _picked(source.answers.axes or ""):
            raise BadParameter("axes", doubt.message, fitting or doubt.choices)
        return fitting[0]

    @classmethod
    def _check_arrays(cls, owners: list[tuple[str, Source]]) -> None:
        names, first = ", ".join(name for name, _ in owners), owners[0][1]
        width = sum(cls._components(name, source) for name, source in owners)
        grids = [source.header.grid_of(name) for name, source in owners]
        if cls.gives is VectorField and width == len(owners) == 2 and (question := _which_level(owners, grids[0])):
            raise question
        if not (
            all(same_domain(grid, grids[0]) for grid in grids) or (cls.gives is VectorField and _staggering(owners))
        ):
            raise BadParameter(cls.arrays_parameter, f"The arrays {names} aren't on the same grid.")
        widths = cls.widths(grids[0].dimension)
        if width not in widths or len(owners) not in (1, width):
            wanted = " or ".join(map(str, widths))
            problem = f"{with_article(cls.gives.noun).capitalize()} has {wanted} component{'s' * (wanted != '1')}"
            raise cls._unclear(f"{problem}, and {names} gives {width}.", first)
        _check_steps([(name, source.given(source.answers, [name])) for name, source in owners])
        _check_units(owners)
        if not first.reads_parts:
            with naming(Path(first.name)):
                check_memory([(width, info_of(*owners[0]).dtype)], grids[0].size)

    @property
    def _names(self) -> Sequence[str]:
        names: Sequence[str] = listed(dict(self.params)[self.arrays_parameter])
        return names

    def warnings(self) -> list[str]:
        """Return a warning if the components' own names put them in another order than they were given in."""
        names = tuple(self._names)
        by_index = tuple(f"[{index}]" for index in range(len(names)))
        for endings in (*self.conventions(self.type.grid.dimension), *[by_index] * (self.gives is VectorField)):
            for named in _named_alike(names, endings) if len(endings) == len(names) else ():
                if (expected := self._arranged(named)) != names:
                    return [
                        f"Warning: the components are given as {', '.join(names)}, but their names say "
                        f"{', '.join(expected)}. This order gives another field, with other features"
                    ]
        return []

    def _arranged(self, named: tuple[str, ...]) -> tuple[str, ...]:
        """Components that are in their conventional order, in the one that this node takes them in."""
        return named

    @property
    def sample_bytes(self) -> int:
        owners = _owners(self._names, self.sources)
        return sum(self._components(*one) * field_dtype(np.dtype(info_of(*one).dtype)).itemsize for one in owners)

    @classmethod
    def _only_reading(cls, sources: Sequence[Source]) -> tuple[str, ...]:
        if len(sources) > 1:
            scalars = [[a.name for a in source.header.arrays if a.components == 1] for source in sources]
            for names, source in zip(scalars, sources, strict=True):
                if len(names) != 1:
                    raise BadParameter("arrays", f"Which array of each file? {source.name}: {_on_offer(source)}")
            return tuple(names[0] for names in scalars)
        (source,) = sources
        readings = cls.array_choices(source)
        if len(readings) == 1:
            return readings[0].arrays
        arrays, header = source.header.arrays, source.header
        whole = [a.name for a in arrays if a.components in cls.widths(header.grid_of(a.name).dimension)]
        if not readings and len(arrays) == len(whole) == 1:
            return tuple(whole)
        has_parts = sum(a.components == 1 for a in arrays) >= min(cls.widths(header.grid.dimension))
        if not (readings or whole or has_parts):
            raise Impossible(f"{source.name} holds no {cls.gives.noun} that can be loaded. {_on_offer(source)}")
        raise cls._unclear(
            f"Which {cls.arrays_parameter} of {source.name} for the {cls.gives.noun}{cls.in_order}?", source
        )

    @classmethod
    def _components(cls, name: str, source: Source) -> int:
        if found := source.header.find(name):
            return found[0].components if found[1] is None else 1
        near = process.extractOne(name, [array.name for array in source.header.arrays], score_cutoff=70)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise cls._unclear(f"{source.name} has no array {name!r}.{hint}", source)

    @classmethod
    def _unclear(cls, problem: str, source: Source) -> BadParameter:
        choices = tuple(", ".join(reading.arrays) for reading in cls.array_choices(source))
        return BadParameter(cls.arrays_parameter, f"{problem} {_on_offer(source)}", choices)

    @classmethod
    def loaded_type(cls, values: Values, sources: Sequence[Source]) -> DataType:
        source, names = cls._narrowed(values, sources)[0], listed(values.get(cls.arrays_parameter))
        grid = source.header.grid_of(names[0]) if names else source.header.grid
        if staggering := _staggering(list(zip(names or (), cycle(cls._narrowed(values, sources))))):
            grid = staggering.grid
        steps = source.steps if source.is_series else None
        return DataType(
            cls.gives,
            wrapped(grid, values.get("periodic")),
            steps,
            source.header.atoms is not None,
            timeline=source.timeline,
            units=_units(list(zip(names or (), cycle(sources)))),
        )

    def _read(self, step: int) -> Loaded:
        """With one array, which has every component as a column and the whole row missing wherever one is."""
        names = self._names
        units = _units(_owners(names, self.sources))
        if staggering := _staggering(_owners(names, self.sources)):
            parts = [read_cleaned(source, step, [name], units) for name, source in _owners(names, self.sources)]
            parts = _centred(parts, staggering)
        elif len(self.sources) == 1:
            parts = [read_cleaned(self.sources[0], step, names, units, exact=self.widths(3) == (1,))]
        else:
            parts = [read_cleaned(source, step, [name], units) for name, source in _owners(names, self.sources)]
        if not all(same_domain(part.grid, parts[0].grid) for part in parts[1:]):
            raise BadInput(f"At step {step}, the components in {self.sources[0].name} aren't on the same grid.")
        arrays = [array for part in parts for array in part.arrays]
        if len(arrays) > 1:
            missing = reduce(np.logical_or, (np.isnan(part) for array in arrays for part in np.atleast_2d(array.T)))
            arrays = [np.column_stack(arrays)]
            arrays[0][np.flatnonzero(missing)] = np.nan
        remarks = (*dict.fromkeys(remark for part in parts for remark in part.remarks), *self.warnings())
        grid = wrapped(parts[0].grid, dict(self.params)["periodic"])
        return replace(parts[0], grid=grid, arrays=arrays, remarks=remarks)

    def _turning(self, grid: Domain, width: int, is_tensor: bool = False) -> ComponentRotation:
        """How a step's stored components become those along its grid's coordinates."""
        values, components = dict(self.params), components_of(self._names, self.sources, is_tensor)
        # The steps of a series share one map, whose directions are worked out once.
        shares_map = (
            values["join"] is None and (grid.projection or grid.geographic) and same_domain(grid, components.grid)
        )
        return (components if shares_map else replace(components, grid=grid)).turning(
            width, values["frame"], values["vertical"]
        )

    def _name_and_units(self, name: str, note: str = "") -> tuple[str, str]:
        notes = ", ".join(filter(None, (info_of(self._names[0], self.sources[0]).note, note)))
        return name + (f" ({notes})" if notes else ""), _units(_owners(self._names, self.sources))


def _picked(axes: str) -> set[str]:
    return {name for name, role in parse_picks(axes).items() if isinstance(role, int)}


def reported(field: F, *remarks: str) -> F:
    """The field, with these remarks after its description in the report."""
    return replace(field, remarks=(*field.description(), *remarks)) if remarks else field


def components_of(names: Sequence[str], sources: Sequence[Source], is_tensor: bool = False) -> Components:
    """Describe the arrays that make up one field, which may come from a file each."""
    infos = tuple(info_of(name, source) for name, source in _owners(names, sources))
    grid = sources[0].header.grid_of(names[0])
    if staggering := _staggering(_owners(names, sources)):
        # A staggered component is normal to its faces, whatever its name says.
        grid, pairs = staggering.grid, zip(infos, staggering.grid.lattice.axes, strict=True)
        infos = tuple(replace(info, direction="xy"[axis]) if axis < 2 else info for info, axis in pairs)
    return Components(infos, grid, sources[0].name, len(sources) > 1, is_tensor)


def _staggering(owners: Sequence[tuple[str, Source]]) -> Staggering | None:
    grids = tuple(source.header.grid_of(name) for name, source in owners)
    if len(set(grids)) < 2 or all(same_domain(grid, grids[0]) for grid in grids):
        return None
    header = owners[0][1].header
    return staggering_of(grids, tuple(dict.fromkeys([header.grid, *header.other_grids.values()])))


def _which_level(owners: Sequence[tuple[str, Source]], grid: Domain) -> BadParameter | None:
    """A model's two horizontal components, on a map or on staggered grids, are a vector field at any one level."""
    name, source = owners[0]
    if not isinstance(grid, Grid) or grid.dimension < 3 or not (level := info_of(name, source).level_axis):
        return None
    answer, count = source.answers.axes or "", grid.shape[2]
    if not (grid.geographic or grid.projection or grid is not owners[1][1].header.grid_of(owners[1][0])):
        return None
    ends = " to ".join(f"{height:.6g}" for height in grid.coordinate(2)[[0, -1], 0, 0])
    return BadParameter(
        "axes",
        f"{name} and {owners[1][0]} are only the horizontal components, on {count} levels of {grid.axis_titles[2]} "
        f"from {ends}. Which level, counted from 0? (For a field in 3D, name the vertical component too.)",
        tuple(f"{answer},{level}={place}".lstrip(",") for place in (0, count - 1))
        if "=" in answer or not answer
        else (),
    )


def _centred(parts: Sequence[Loaded], first: Staggering) -> list[Loaded]:
    """One step's components at the cells' centres. Its grids are not the `first` step's where a nest has moved."""
    grids = tuple(part.grid for part in parts)
    if not (own := first if all(map(same_domain, grids, first.stored)) else staggering_of(grids)):
        raise BadInput("The components are staggered at the first step, and their grids no longer fit at a later one.")
    return [
        replace(part, grid=own.grid, arrays=[own.centred(place, part.arrays[0])], remarks=(*part.remarks, REMARK))
        for place, part in enumerate(parts)
    ]


def _units(owners: Sequence[tuple[str, Source]]) -> str:
    """Those of the first component that has any."""
    return next((found[0].units for name, one in owners if (found := one.header.find(name)) and found[0].units), "")


def _check_units(owners: Sequence[tuple[str, Source]]) -> None:
    target = _units(owners)
    for name, source in owners:
        if not conversion_of(name, units := info_of(name, source).units, target):
            raise Impossible(f"The component {name} is in {units}, which doesn't convert to the field's {target}.")


def _check_steps(owners: Sequence[tuple[str, Source]]) -> None:
    if doubt := next((source.doubt for _, source in owners if source.doubt), None):
        raise BadParameter(*doubt.args)
    if len({source.steps for _, source in owners}) > 1:
        counts = " and ".join(f"{name} in {source.name} has {source.steps}" for name, source in owners)
        raise BadParameter("path", f"The components have different numbers of time steps: {counts}.")
    timed = [(f"{name} in {source.name}", times) for name, source in owners if (times := source.timeline.times)]
    for (one, ours), (other, theirs) in pairwise(timed):
        if not ours.same_as(theirs):
            step = next((n for n in range(len(ours)) if not ours.part([n]).same_as(theirs.part([n]))), 0)
            when = f"{one} is at {ours.text(step)}, and {other} at {theirs.text(step)}"
            raise join_question(f"The components are from different times: {when}", has_times=False)


def info_of(name: str, source: Source) -> ArrayInfo:
    """What the source's header says of an array that it is known to hold."""
    found = source.header.find(name)
    assert found
    return found[0]


def _named_alike(names: Sequence[str], endings: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Sets of arrays whose names differ only in these parts, as in vel_x and vel_y, or u10 and v10."""
    by_lower = {name.lower(): name for name in names}
    first, found = endings[0], []
    for name in by_lower:
        patterns = [("", name[len(first) :])] if name.startswith(first) else []
        patterns += [(name[: -len(first)], "")] if name.endswith(first) else []
        for before, after in patterns:
            wanted = [before + ending + after for ending in endings]
            if all(other in by_lower for other in wanted) and not (first == "a" and before + after):
                found.append(tuple(by_lower[other] for other in wanted))
    return found


def _owners(names: Sequence[str], sources: Sequence[Source]) -> list[tuple[str, Source]]:
    if len(sources) not in (1, len(names)):
        raise BadParameter("arrays", f"Name one array for each of the {len(sources)} files.")
    return [(name, sources[index % len(sources)]) for index, name in enumerate(names)]


def _on_offer(source: Source) -> str:
    arrays = (a.name if a.components == 1 else f"{a.name} ({a.components} components)" for a in source.header.arrays)
    return f"It holds: {', '.join(arrays) or 'no arrays'}."


def wrapped(grid: Domain, axes: Sequence[str] | None) -> Domain:
    """The domain, periodic along just these axes. With None it stays as its format has it."""
    if not isinstance(grid, Grid):
        if axes:
            raise BadParameter("periodic", "A mesh has no axes to wrap round, so it can't be periodic.")
        return grid
    if axes is None:
        return grid
    if len(set(axes)) == 3:  # All round, which for a flat grid is along its own two.
        axes = ["xyz"[axis] for axis in grid.lattice.axes]
    if short := [axis for axis in axes if grid.shape["xyz".index(axis)] < 3]:
        raise BadParameter("periodic", f"The grid has fewer than 3 samples along {short[0]}, so it can't be periodic.")
    return replace(grid, periodic=("x" in axes, "y" in axes, "z" in axes))
