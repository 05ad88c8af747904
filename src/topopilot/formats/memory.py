"""Data that Python already holds, as a source: a NumPy array or a list of them, an xarray object, or a VTK data set."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from xxhash import xxh3_128

from topopilot.errors import BadInput, BadParameter
from topopilot.formats.axes import Axis, usual_layouts
from topopilot.formats.blocks import BARE_ARRAY_ASKS, Block, BlockReader, Index
from topopilot.formats.cf import blocks_of
from topopilot.formats.opening import OpenFile, check_heeded, naming
from topopilot.formats.reader import Answers, Reader
from topopilot.formats.readers.vtk_arrays import VtkOutline, VtkReader, outline_of
from topopilot.formats.source import MEMORY_PREFIX, NO_ANSWERS, Source
from topopilot.formats.values import field_dtype
from topopilot.formats.variable import Variable
from topopilot.kernels.arrays import Array
from topopilot.kernels.copying import copied
from topopilot.kernels.threads import together

_HASHED_AT_ONCE = 2**21


class Snapshot:
    """A copy, named by its content, so that later changes to the original reach neither results nor the cache."""

    def __init__(self, label: str, digest: str, reader: Callable[[Path, Answers], Reader]) -> None:
        self.label, self.path, self.reader = label, f"{MEMORY_PREFIX}{digest}", reader
        self.opened: dict[Answers, OpenFile] = {}


_snapshots: WeakValueDictionary[str, Snapshot] = WeakValueDictionary()


class MemorySource(Source):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        super().__init__(snapshot.path, [Path(snapshot.label)])

    def _open(self, index: int) -> OpenFile:
        if self.answers not in self._snapshot.opened:
            with naming(self.files[0]):
                reader = self._snapshot.reader(self.files[0], self.answers)
                check_heeded(type(reader), self.answers, self.name)
                self._snapshot.opened[self.answers] = OpenFile(reader, reader.header())
        return self._snapshot.opened[self.answers]

    @property
    def name(self) -> str:
        return self._snapshot.label

    def inputs(self) -> list[Path]:
        return []

    def identity(self, step: int) -> object:
        return self.path


def held_source(path: str) -> Source:
    if (snapshot := _snapshots.get(path)) is None:
        raise BadParameter("path", f"{path} was data in a Python process's memory, and this process doesn't hold it.")
    return MemorySource(snapshot)


def refuse_held(sources: Iterable[Source]) -> None:
    for source in sources:
        if isinstance(source, MemorySource):
            raise BadInput(
                f"This workflow reads {source.name} from memory, so it can't be saved. "
                'Export the field first, as in field.export("field.nc"), and load that file.'
            )


def hold(data: Any) -> Snapshot | None:
    """None for anything that isn't such data. A library that isn't imported can't have made it."""
    xarray, vtk = sys.modules.get("xarray"), sys.modules.get("vtkmodules.vtkCommonDataModel")
    if isinstance(data, np.ndarray):
        snapshot = _of_array(data)
    elif is_series_of_arrays(data):
        snapshot = _of_series(data)
    elif xarray and isinstance(data, xarray.DataArray | xarray.Dataset):
        snapshot = _of_xarray(data, is_one=isinstance(data, xarray.DataArray))
    elif vtk and isinstance(data, vtk.vtkDataSet):
        snapshot = _of_data_set(data)
    else:
        return None
    return _snapshots.setdefault(snapshot.path, snapshot)


def is_series_of_arrays(data: Any) -> bool:
    """Whether it is a list of NumPy arrays, or of xarray's DataArrays, which can be the steps of a series."""
    xarray = sys.modules.get("xarray")
    sorts = (np.ndarray, xarray.DataArray) if xarray else (np.ndarray,)
    is_list = isinstance(data, list | tuple) and len(data) > 0
    return is_list and any(all(isinstance(part, sort) for part in data) for sort in sorts)


def _digest(description: object, arrays: Iterable[Array]) -> str:
    digest = xxh3_128(repr(description).encode())
    for array in arrays:
        digest.update(repr((array.shape, array.dtype.str)).encode())
        if array.dtype.kind in "biuf":
            stored = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
            parts = (stored[start : start + _HASHED_AT_ONCE].data for start in range(0, len(stored), _HASHED_AT_ONCE))
            digest.update(b"".join(one.digest() for one in together(*(partial(xxh3_128, part) for part in parts))))
        else:
            digest.update(repr(array.tolist()).encode())
    return digest.hexdigest()


class _HeldBlocks(BlockReader):
    asks = (*BARE_ARRAY_ASKS, "triangulate")

    def __init__(self, blocks: Callable[[Answers], Iterator[Block]], path: Path, answers: Answers) -> None:
        super().__init__(path, answers)
        self._blocks = blocks

    def blocks(self) -> Iterator[Block]:
        return self._blocks(self.answers)


def _filled(data: Array) -> Array:
    if np.ma.is_masked(data) and data.dtype.kind in "biuf":
        return np.asarray(np.ma.filled(data.astype(field_dtype(data.dtype)), np.nan))
    return np.asarray(data)


def _of_array(data: Array) -> Snapshot:
    copy = copied(_filled(data))
    copy.flags.writeable = False

    def fetch(index: Index) -> Array:
        """A field may share the whole copy. A view of a part would keep all of it in the cache's memory."""
        part = np.asarray(copy[index])
        return part if part.size == copy.size else part.copy()

    block = Block("values", tuple(Axis("", size) for size in copy.shape), copy.dtype, fetch, fresh=True)
    return Snapshot("the NumPy array", _digest("numpy", [copy]), partial(_HeldBlocks, lambda _: iter([block])))


def _of_series(steps: Sequence[Any]) -> Snapshot:
    shape = steps[0].shape
    if odd := [(step, part.shape) for step, part in enumerate(steps) if part.shape != shape]:
        raise BadInput(f"The steps of a series need one shape, but step 0 is {shape} and step {odd[0][0]} {odd[0][1]}.")
    if len(steps) == 1:
        return _of_array(steps[0]) if isinstance(steps[0], np.ndarray) else _of_xarray(steps[0], is_one=True)
    if not isinstance(steps[0], np.ndarray):
        with naming(Path("the list of DataArrays")):
            joined = sys.modules["xarray"].concat(steps, "time", join="exact", coords="different", compat="equals")
        return _of_xarray(joined, is_one=True)
    copy = np.stack([_filled(step) for step in steps])
    layouts = tuple(f"t,{way}" for way in usual_layouts([size for size in shape if size > 1]) if "t" not in way)
    axes = (Axis("step", len(steps), "t"), *(Axis("", size) for size in shape))
    block = Block("values", axes, copy.dtype, copy.__getitem__, layouts=layouts)
    return Snapshot("the list of arrays", _digest("series", [copy]), partial(_HeldBlocks, lambda _: iter([block])))


def _of_xarray(data: Any, is_one: bool) -> Snapshot:
    data_set = data.to_dataset(name="values" if data.name is None else str(data.name)) if is_one else data
    variables, copies = [], []
    for name, variable in data_set.variables.items():
        copy, attributes = np.array(variable.values, order="C"), dict(variable.attrs)
        if name in data_set.data_vars:
            attributes["coordinates"] = " ".join(map(str, data_set[name].coords))
            # With decode_coords="all", xarray moves this link out of the attributes.
            attributes.setdefault("grid_mapping", variable.encoding.get("grid_mapping", ""))
        # xarray has unpacked the values, or the user has computed others, and these limits stayed as they were.
        if copy.dtype.kind == "f":
            attributes = {key: value for key, value in attributes.items() if not str(key).startswith("valid_")}
        dimensions = tuple(map(str, variable.dims))
        variables.append(Variable(str(name), dimensions, copy.shape, copy.dtype, attributes, copy.__getitem__))
        copies.append(copy)
    with np.printoptions(floatmode="unique"):
        digest = _digest([data_set.attrs, *((v.name, v.dimensions, v.attributes) for v in variables)], copies)
    blocks = partial(blocks_of, variables, about=dict(data_set.attrs))
    return Snapshot(f"the xarray {type(data).__name__}", digest, partial(_HeldBlocks, blocks))


def _copy(data_set: Any) -> Any:
    from vtkmodules.vtkCommonDataModel import vtkDataObjectTypes

    copy = vtkDataObjectTypes.NewDataObject(data_set.GetDataObjectType())
    copy.DeepCopy(data_set)
    return copy


class _HeldDataSet(VtkReader):
    def __init__(self, data_set: Any, path: Path, answers: Answers) -> None:
        super().__init__(path, answers)
        self._data_set = data_set

    def outline(self) -> VtkOutline:
        return outline_of(self._data_set, self.answers.triangulate)

    def data_set(self, section: str, names: Sequence[str]) -> Any:
        return _copy(self._data_set)


def _of_data_set(data: Any) -> Snapshot:
    label, make = "the VTK data set", partial(_HeldDataSet, _copy(data))
    with naming(Path(label)):
        reader = make(Path(label), NO_ANSWERS)
        header = reader.header()
        content = []
        about: list[object] = []
        for array in header.arrays:
            loaded = reader.read([array.name])
            content += [*loaded.arrays, *(part for part in (loaded.order, loaded.integers) if part is not None)]
    for grid in dict.fromkeys([header.grid, *header.other_grids.values()]):
        parts = (part for value in vars(grid).values() for part in (value if isinstance(value, tuple) else [value]))
        content += [np.asarray(part) for part in parts if isinstance(part, np.ndarray | str | bool)]
        about += vars(grid.projection).values() if grid.projection else ()
    about += [value for array in header.arrays if array.times for value in vars(array.times).values()]
    content += [part for part in about if isinstance(part, np.ndarray)]
    snapshot = Snapshot(label, _digest((header.arrays, list(header.other_grids), about), content), make)
    snapshot.opened[NO_ANSWERS] = OpenFile(reader, header)
    return snapshot
