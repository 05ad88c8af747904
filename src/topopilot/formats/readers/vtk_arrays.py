"""What VTK's arrays mean, whichever of its formats holds them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from topopilot.formats.reader import ArrayInfo, Header, Loaded, Malformed, Reader
from topopilot.formats.readers.vtk_domains import CELLS, POINTS, Sampling, samplings, to_numpy
from topopilot.formats.values import field_values, order_agrees, order_companions, rank_of_large_integers
from topopilot.topology.complexes import Array

VALID_MASK, GHOST_TYPE = "vtkValidPointMask", "vtkGhostType"
BOOKKEEPING = (VALID_MASK, GHOST_TYPE, "vtkGhostLevels", "vtkOriginalPointIds", "vtkOriginalCellIds")
# vtkDataSetAttributes::HIDDENPOINT and HIDDENCELL
HIDDEN_BIT = {POINTS: 2, CELLS: 32}
FILL_VALUE_NAMES = ("_FillValue", "missing_value")
# Of an array that is marked as the data set's tensors.
TENSOR_ORDERS = {6: "xx,yy,zz,xy,yz,xz", 9: "xx,xy,xz,yx,yy,yz,zx,zy,zz"}

Stored = Mapping[str, Mapping[str, ArrayInfo]]
"""The arrays of numbers in the point data and in the cell data."""


@dataclass(frozen=True)
class Outline:
    stored: Stored
    samplings: Mapping[str, Sampling]


class VtkReader(Reader):
    @abstractmethod
    def outline(self) -> Outline: ...

    @abstractmethod
    def data_set(self, section: str, names: Sequence[str]) -> Any:
        """One with at least these arrays, which may then be changed."""

    @cached_property
    def _outline(self) -> Outline:
        return self.outline()

    def header(self) -> Header:
        infos, grids = [], {}
        for name, (section, info) in offered(self._outline.stored).items():
            sampling = self._outline.samplings[section]
            is_mean = section == CELLS and sampling.sharing is not None
            infos.append(replace(info, name=name, note="mean of cells" if is_mean else ""))
            grids[name] = sampling.grid
        first = grids[infos[0].name]
        return Header(first, tuple(infos), {name: grid for name, grid in grids.items() if grid is not first})

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        on_offer = offered(self._outline.stored)
        wanted = [on_offer[name] for name in names]
        by_section = {section: self._read(section, [i for s, i in wanted if s == section]) for section in dict(wanted)}
        rows = {section: iter(loaded.arrays) for section, loaded in by_section.items()}
        return replace(by_section[wanted[0][0]], arrays=[next(rows[section]) for section, _ in wanted])

    def _read(self, section: str, wanted: list[ArrayInfo]) -> Loaded:
        beside, sampling = self._outline.stored[section], self._outline.samplings[section]
        is_scalar = len(wanted) == 1 and wanted[0].components == 1 and sampling.sharing is None
        order_name = f"{wanted[0].name}_Order"
        needed = [info.name for info in wanted] + [name for name in (VALID_MASK, GHOST_TYPE) if name in beside]
        needed += [order_name] * (is_scalar and order_name in order_companions(beside.values()))
        data_set = self.data_set(section, needed)
        attributes = data_set.GetPointData() if section == POINTS else data_set.GetCellData()
        if unread := [name for name in needed if attributes.GetArray(name) is None]:
            raise Malformed(f"the data of its array {unread[0]!r} is damaged")
        stored = {name: to_numpy(attributes.GetArray(name)) for name in needed}
        declared = [data_set.GetFieldData().GetArray(name) for name in FILL_VALUE_NAMES]
        fills = [fill for array in declared if array is not None for fill in to_numpy(array).ravel().tolist()]
        hidden = _hidden_rows(stored, section)
        arrays = [sampling.at_points(field_values(stored[info.name], fills, hidden)) for info in wanted]
        order = None
        if is_scalar:
            order = stored.get(order_name)
            if order is None or not order_agrees(order, arrays[0]):
                order = rank_of_large_integers(stored[wanted[0].name], arrays[0])
        return Loaded(sampling.grid, arrays, order)


def outline_of(data_set: Any) -> Outline:
    """Of a data set that is all in memory."""
    sections = {
        POINTS: (data_set.GetPointData(), data_set.GetNumberOfPoints()),
        CELLS: (data_set.GetCellData(), data_set.GetNumberOfCells()),
    }
    stored: dict[str, dict[str, ArrayInfo]] = {POINTS: {}, CELLS: {}}
    for section, (attributes, rows) in sections.items():
        for array in map(attributes.GetArray, range(attributes.GetNumberOfArrays())):
            if array is None or not (name := array.GetName()):
                continue
            if array.GetNumberOfTuples() != rows:
                raise Malformed(f"its array {name!r} has {array.GetNumberOfTuples():,} values for {rows:,} places")
            components = array.GetNumberOfComponents()
            units = array.GetInformation().Get(array.UNITS_LABEL()) or ""
            order = TENSOR_ORDERS.get(components, "") if array is attributes.GetTensors() else ""
            stored[section][name] = ArrayInfo(name, components, to_numpy(array).dtype.name, units, order=order)
    return Outline(stored, samplings(data_set, {section for section, _ in offered(stored).values()}))


def offered(stored: Stored) -> dict[str, tuple[str, ArrayInfo]]:
    """By the name that a user gives, each array's section and description."""
    found: dict[str, tuple[str, ArrayInfo]] = {}
    for section, arrays in stored.items():
        withheld = {*BOOKKEEPING, *order_companions(arrays.values())}
        for name, array in arrays.items():
            if name not in withheld:
                found[f"{name} (cells)" if name in found else name] = section, array
    if not found:
        raise Malformed("it holds no arrays of numbers")
    return found


def _hidden_rows(stored: dict[str, Array], section: str) -> Array | None:
    masks = []
    if VALID_MASK in stored:
        masks.append(stored[VALID_MASK] == 0)
    if GHOST_TYPE in stored:
        masks.append(stored[GHOST_TYPE].astype(np.uint8) & HIDDEN_BIT[section] != 0)
    return np.logical_or.reduce(masks) if masks else None
