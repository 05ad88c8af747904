"""What the loaders share: finding, checking and reading arrays."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from rapidfuzz import process

from topopilot.data.grid import Grid
from topopilot.data.mesh import Domain, same_domain
from topopilot.errors import BadInput, BadParameter, Impossible
from topopilot.formats.memory import held_source, hold
from topopilot.formats.opening import naming
from topopilot.formats.reader import Answers, ArrayInfo, Loaded
from topopilot.formats.source import MEMORY_PREFIX, Source, open_source
from topopilot.formats.values import check_memory, field_dtype
from topopilot.operations.loader_parameters import SAYINGS, listed
from topopilot.topology.complexes import Array
from topopilot.workflow.node import Reading, Root, Values
from topopilot.workflow.types import DataType, with_article


class Loader(Root):
    sayings = SAYINGS
    arrays_parameter: ClassVar[str] = "arrays"
    in_order: ClassVar[str] = ""

    def __init__(self, path: Any = None, **params: Any) -> None:
        several = isinstance(path, list | tuple)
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
        names = listed(values.get(cls.arrays_parameter)) or ()
        return tuple(
            source.given(answers, names[place : place + 1] if len(sources) > 1 else names)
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
    def readings(cls, source: Source) -> list[Reading]:
        header = source.header
        found = [
            Reading((a.name,)) for a in header.arrays if a.components in cls.widths(header.grid_of(a.name).dimension)
        ]
        scalars = [array.name for array in header.arrays if array.components == 1]
        for endings in cls.conventions(header.grid.dimension):
            found += [Reading(names, evident=endings[0] != "a") for names in _named_alike(scalars, endings)]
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
        if len(fitting) != 1:
            raise BadParameter("axes", doubt.message, fitting or doubt.choices)
        return fitting[0]

    @classmethod
    def _check_arrays(cls, owners: list[tuple[str, Source]]) -> None:
        names, first = ", ".join(name for name, _ in owners), owners[0][1]
        width = sum(cls._components(name, source) for name, source in owners)
        grids = [source.header.grid_of(name) for name, source in owners]
        if not all(same_domain(grid, grids[0]) for grid in grids):
            raise BadParameter(cls.arrays_parameter, f"The arrays {names} aren't on the same grid.")
        widths = cls.widths(grids[0].dimension)
        if width not in widths or len(owners) not in (1, width):
            wanted = " or ".join(map(str, widths))
            problem = f"{with_article(cls.gives.noun).capitalize()} has {wanted} component{'s' * (wanted != '1')}"
            raise cls._unclear(f"{problem}, and {names} gives {width}.", first)
        steps = [source.given(source.answers, [name]).steps for name, source in owners]
        if len(set(steps)) > 1:
            counts = " and ".join(f"{n} in {s.name} has {count}" for (n, s), count in zip(owners, steps, strict=True))
            raise BadParameter("path", f"The components have different numbers of time steps: {counts}.")
        if not first.reads_parts:
            with naming(Path(first.name)):
                check_memory([(width, info_of(*owners[0]).dtype)], grids[0].size)

    @property
    def _names(self) -> Sequence[str]:
        names: Sequence[str] = listed(dict(self.params)[self.arrays_parameter])
        return names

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
        readings = cls.readings(source)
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
        choices = tuple(", ".join(reading.arrays) for reading in cls.readings(source))
        return BadParameter(cls.arrays_parameter, f"{problem} {_on_offer(source)}", choices)

    @classmethod
    def loaded_type(cls, values: Values, sources: Sequence[Source]) -> DataType:
        source, names = cls._narrowed(values, sources)[0], listed(values.get(cls.arrays_parameter))
        grid = source.header.grid_of(names[0]) if names else source.header.grid
        steps = source.steps if source.is_series else None
        found = source.header.find(names[0]) if names else None
        return DataType(
            cls.gives,
            wrapped(grid, values.get("periodic")),
            steps,
            source.header.atoms is not None,
            timeline=source.timeline,
            units=found[0].units if found else "",
        )

    @classmethod
    def _check_frame(cls, values: Values, name: str, source: Source) -> None:
        info, grid = info_of(name, source), source.header.grid_of(name)
        if values.get("frame") or info.frame_known or not isinstance(grid, Grid):
            return
        if not np.allclose(grid.basis, np.eye(3), atol=1e-6):
            raise BadParameter(
                "frame",
                f"The voxels of {source.name} are flipped or turned, and it doesn't say which axes the components are "
                "measured along. Is it the world's (as MRtrix writes them), the grid's (as DIPY does), or FSL's?",
                ("world", "grid", "fsl"),
            )

    def _measured_along(self, grid: Domain) -> Array | None:
        """The rows are the axes of the stored components, if those aren't the world's."""
        frame = dict(self.params)["frame"]
        if frame in (None, "world") or not isinstance(grid, Grid):
            return None
        axes = grid.basis * np.sign(grid.spacing)[:, None]
        # FSL takes every image to be stored left-handed, and turns x round in those that aren't.
        return np.asarray(axes * [[-1], [1], [1]] if frame == "fsl" and np.linalg.det(axes) > 0 else axes)

    def _read(self, step: int) -> Loaded:
        """With one array, which has every component as a column and the whole row missing wherever one is."""
        names = self._names
        if len(self.sources) == 1:
            parts = [self.sources[0].read(step, names)]
        else:
            parts = [source.read(step, [name]) for name, source in _owners(names, self.sources)]
        if not all(same_domain(part.grid, parts[0].grid) for part in parts[1:]):
            raise BadInput(f"At step {step}, the components in {self.sources[0].name} aren't on the same grid.")
        arrays = [array for part in parts for array in part.arrays]
        if len(arrays) > 1:
            arrays = [np.column_stack(arrays)]
            arrays[0][np.isnan(arrays[0]).any(axis=1)] = np.nan
        return replace(parts[0], grid=wrapped(parts[0].grid, dict(self.params)["periodic"]), arrays=arrays)

    def _name_and_units(self, name: str) -> tuple[str, str]:
        info = info_of(self._names[0], self.sources[0])
        return name + (f" ({info.note})" if info.note else ""), info.units


def info_of(name: str, source: Source) -> ArrayInfo:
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
