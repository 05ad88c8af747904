"""What VTK's arrays mean, whichever of its formats holds them."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from topopilot.formats.reader import ALONG_COORDINATES, ArrayInfo, Header, Loaded, Malformed, Reader
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS, attributes_of, field_data_of, to_numpy
from topopilot.formats.readers.vtk_domains import domains
from topopilot.formats.readers.vtk_ghosts import GHOST_NAMES, missing_rows
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.formats.values import field_values, order_agrees, order_companions, rank_of_large_integers
from topopilot.formats.vtk_field_data import DIRECTIONS, FieldData, described, fills_of, text_of, time_of
from topopilot.kernels.arrays import Array

VALID_MASK = "vtkValidPointMask"
BOOKKEEPING = (VALID_MASK, *GHOST_NAMES, "vtkOriginalPointIds", "vtkOriginalCellIds")
_TENSOR_ORDERS = {6: "xx,yy,zz,xy,yz,xz", 9: "xx,xy,xz,yx,yy,yz,zx,zy,zz"}

Stored = Mapping[str, Mapping[str, ArrayInfo]]
"""The arrays of numbers in the point data and in the cell data."""

Glance = tuple[Sequence[ArrayInfo], tuple[int, int]]
"""A mesh's arrays with their time, and its counts of points and cells as stored, which need no cell to be split."""


@dataclass(frozen=True)
class VtkOutline:
    """What a VTK file holds, without the values: its arrays, the domain of each section, and its field data.

    A *section* is the point data or the cell data.
    """

    stored: Stored
    domains: Mapping[str, SampledDomain]
    field_data: FieldData


class VtkReader(Reader):
    """The base class of the readers of VTK's formats. A subclass gives an outline, and data sets on request."""

    asks: ClassVar[tuple[str, ...]] = ("triangulate",)

    @abstractmethod
    def outline(self) -> VtkOutline: ...

    @abstractmethod
    def data_set(self, section: str, names: Sequence[str]) -> Any:
        """One with at least these arrays, and those that mark ghosts. Its arrays may then be changed."""

    def rows(self, section: str, names: Sequence[str]) -> tuple[dict[str, Array], list[Array]]:
        """These arrays as they are stored, (n,) or (n, k), and masks of the rows that are missing."""
        attributes = attributes_of(data_set := self.data_set(section, names), section)
        if unread := [name for name in names if attributes.GetArray(name) is None]:
            raise Malformed(f"the data of its array {unread[0]!r} is damaged")
        return {name: to_numpy(attributes.GetArray(name)) for name in names}, missing_rows(data_set, section)

    @cached_property
    def _outline(self) -> VtkOutline:
        outline = self.outline()
        grids = {id(one.grid): (section, one.grid) for section, one in outline.domains.items()}
        meant = {key: described(grid, outline.field_data, section == CELLS) for key, (section, grid) in grids.items()}
        return replace(
            outline, domains={s: replace(one, grid=meant[id(one.grid)]) for s, one in outline.domains.items()}
        )

    def header(self) -> Header:
        infos, grids, about = [], {}, self._outline.field_data
        time, along = time_of(about), ALONG_COORDINATES * (text_of(about, DIRECTIONS) == ALONG_COORDINATES)
        for name, (section, info) in offered(self._outline.stored).items():
            # A cloud of points has no cells to speak of.
            if (domain := self._outline.domains.get(section)) is None:
                continue
            is_mean = section == CELLS and domain.sharing is not None
            note, direction = "mean of cells" * is_mean, along * (info.components > 1)
            infos.append(replace(info, name=name, note=note, times=time, direction=direction, doubt=domain.doubt))
            grids[name] = domain.grid
        first = grids[infos[0].name]
        return Header(first, tuple(infos), {name: grid for name, grid in grids.items() if grid is not first})

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        on_offer = offered(self._outline.stored)
        wanted = [on_offer[name] for name in names]
        by_section = {section: self._read(section, [i for s, i in wanted if s == section]) for section in dict(wanted)}
        rows = {section: iter(loaded.arrays) for section, loaded in by_section.items()}
        return replace(by_section[wanted[0][0]], arrays=[next(rows[section]) for section, _ in wanted])

    def _read(self, section: str, wanted: list[ArrayInfo]) -> Loaded:
        beside, domain = self._outline.stored[section], self._outline.domains[section]
        is_scalar = len(wanted) == 1 and wanted[0].components == 1 and domain.sharing is None
        order_name = f"{wanted[0].name}_Order"
        needed = [info.name for info in wanted] + [VALID_MASK] * (VALID_MASK in beside)
        needed += [order_name] * (is_scalar and order_name in order_companions(beside.values()))
        stored, masks = self.rows(section, needed)
        masks += [stored[VALID_MASK] == 0] if VALID_MASK in stored else []
        fills, hidden = fills_of(self._outline.field_data), np.logical_or.reduce(masks) if masks else None
        arrays = [domain.at_points(field_values(stored[info.name], fills, hidden)) for info in wanted]
        order = None
        if is_scalar:
            order = stored.get(order_name)
            if order is None or not order_agrees(order, arrays[0]):
                order = rank_of_large_integers(stored[wanted[0].name], arrays[0])
        is_wide = is_scalar and stored[wanted[0].name].dtype.name.endswith("int64")
        integers = stored[wanted[0].name] if is_wide else None
        return Loaded(domain.grid, arrays, order, integers=integers, remarks=domain.remarks)


def outline_of(data_set: Any, way: str | None, pieces: int = 1) -> VtkOutline:
    """The outline of a VTK data set that is all in memory. `way` is the user's answer to `triangulate`."""
    stored = stored_in(data_set)
    sections = {section for section, _ in offered(stored).values()}
    return VtkOutline(stored, domains(data_set, sections, pieces, way), field_data_of(data_set))


def stored_in(data_set: Any) -> Stored:
    """Describe the named arrays of a VTK data set, by section and name."""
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
            order = tensor_order(
                [array.GetComponentName(n) for n in range(min(components, 10))], array is attributes.GetTensors()
            )
            stored[section][name] = ArrayInfo(name, components, to_numpy(array).dtype.name, units, order=order)
    return stored


def mesh_glance(stored: Stored, about: FieldData, points: int, cells: int) -> Glance:
    """What `Reader.glance` gives for a mesh with these arrays and counts."""
    time = time_of(about)
    return [replace(info, name=name, times=time) for name, (_, info) in offered(stored).items()], (points, cells)


def tensor_order(component_names: Sequence[str | None], is_marked: bool) -> str:
    """Which tensor entry each component is, as in "xx,xy,yy", or nothing if that isn't known.

    It goes by the components' names, or else by VTK's own order for an array that is marked as the tensors.
    """
    if (
        all(isinstance(name, str) and re.fullmatch("[xyz]{2}", name.lower()) for name in component_names)
        and component_names[2:]
    ):
        return ",".join(map(str, component_names)).lower()
    return _TENSOR_ORDERS.get(len(component_names), "") if is_marked else ""


def offered(stored: Stored) -> dict[str, tuple[str, ArrayInfo]]:
    """The arrays that a user may load, by the name that they give, each with its section and description."""
    found: dict[str, tuple[str, ArrayInfo]] = {}
    for section, arrays in stored.items():
        withheld = {*BOOKKEEPING, *order_companions(arrays.values())}
        for name, array in arrays.items():
            if name not in withheld:
                found[f"{name} (cells)" if name in found else name] = section, array
    if not found:
        raise Malformed("it holds no arrays of numbers")
    return found
