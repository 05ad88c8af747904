"""VTK's XML image data."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from topopilot.data.grid import Grid
from topopilot.errors import BadInput
from topopilot.formats.reader import ArrayInfo, Header, Loaded, Reader
from topopilot.formats.values import field_dtype, field_values, fits_in_memory, order_agrees, rank_of_large_integers
from topopilot.formats.vtk_errors import collected_errors
from topopilot.formats.vtk_xml import NUMBER_TYPES, Element, Malformed, XmlFile
from topopilot.topology.complexes import Array

POINTS, CELLS = "PointData", "CellData"
VALID_MASK, GHOST_TYPE = "vtkValidPointMask", "vtkGhostType"
BOOKKEEPING = (VALID_MASK, GHOST_TYPE, "vtkGhostLevels", "vtkOriginalPointIds", "vtkOriginalCellIds")
# vtkDataSetAttributes::HIDDENPOINT and HIDDENCELL
HIDDEN_BIT = {POINTS: 2, CELLS: 32}
FILL_VALUE_NAMES = ("_FillValue", "missing_value")


@dataclass(frozen=True)
class _Stored:
    """An array of numbers, with its element and its count of values in each piece."""

    section: str
    info: ArrayInfo
    parts: list[tuple[Element, int]]


class VtiReader(Reader):
    suffixes = (".vti",)

    @cached_property
    def _contents(self) -> "_Contents":
        with self._naming_the_file():
            return _Contents(XmlFile(self.path))

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except Malformed as error:
            raise BadInput(f"{self.path} can't be read: {error}.") from error
        except OSError as error:
            raise BadInput(f"{self.path} can't be read: {error.strerror}.") from error

    def header(self) -> Header:
        offered, grids = self._contents.offered, self._contents.grids
        first = next(iter(offered.values())).section
        return Header(
            grids[first],
            tuple(ArrayInfo(name, a.info.components, a.info.dtype, a.info.units) for name, a in offered.items()),
            {name: grids[array.section] for name, array in offered.items() if array.section != first},
        )

    def read(self, names: Sequence[str], step: int = 0) -> Loaded:
        contents = self._contents
        wanted = [contents.offered[name] for name in names]
        section = wanted[0].section
        is_scalar = len(wanted) == 1 and wanted[0].info.components == 1
        order_name = f"{wanted[0].info.name}_Order"
        beside = contents.stored[section]
        needed = wanted + [beside[name] for name in (VALID_MASK, GHOST_TYPE) if name in beside]
        if is_scalar and order_name in _companions(beside):
            needed.append(beside[order_name])
        with self._naming_the_file():
            _check_memory(needed, contents.grids[section].size)
            contents.file.check_text([part for array in needed for part in array.parts] + contents.fills)
            stored, fill_values = _decode(contents, section, [array.info.name for array in needed])
        hidden = _hidden_rows(stored, section)
        arrays = [field_values(stored[array.info.name], fill_values, hidden) for array in wanted]
        order = None
        if is_scalar:
            order = stored.get(order_name)
            if order is None or not order_agrees(order, arrays[0]):
                order = rank_of_large_integers(stored[wanted[0].info.name], arrays[0])
        return Loaded(contents.grids[section], arrays, order)


class _Contents:
    """What the tags say, once it is known that the data bears them out."""

    def __init__(self, file: XmlFile) -> None:
        self.file = file
        images = file.root.all("ImageData")
        if file.root.attributes.get("type") != "ImageData" or not images:
            raise Malformed(f"it holds VTK's {file.root.attributes.get('type', 'unknown type')}, not ImageData")
        image = images[0]
        whole = _extent(image, "WholeExtent")
        pieces = [(piece, _extent(piece, "Extent")) for piece in image.all("Piece")]
        self.stored = {section: _stored_arrays(pieces, section) for section in (POINTS, CELLS)}
        self.offered = _offered(self.stored)
        if not self.offered or 0 in _shape(whole, POINTS):
            raise Malformed("it holds no arrays of numbers")
        self.fills = _fill_arrays(image)
        everything = [array for arrays in self.stored.values() for array in arrays.values()]
        file.check_lengths([part for array in everything for part in array.parts] + self.fills)
        sections = {array.section for array in self.offered.values()}
        for section in sections:
            _check_covered(whole, [extent for _, extent in pieces], section)
        self.grids = {section: _grid(image, whole, section) for section in sections}


Extent = list[tuple[int, int]]


def _extent(element: Element, name: str) -> Extent:
    ends = [int(end) for end in element.numbers(name, 6, int)]
    if max(map(abs, ends)) >= 2**31 - 1:
        raise Malformed(f"its {name} is beyond what the format allows")
    return list(zip(ends[::2], ends[1::2], strict=True))


def _shape(extent: Extent, section: str) -> tuple[int, ...]:
    """An axis one point thick is also one cell thick."""
    return tuple(max(0, high - low + (section == POINTS or high == low)) for low, high in extent)


def _check_covered(whole: Extent, pieces: list[Extent], section: str) -> None:
    promised, held = prod(_shape(whole, section)), sum(prod(_shape(piece, section)) for piece in pieces)
    if held < promised:
        raise Malformed(f"its header promises {promised:,} samples, but its pieces hold {held:,}")
    if not fits_in_memory(4 * promised):
        raise Malformed(f"its {promised:,} samples are more than this machine's memory holds")
    # The pieces' sides cut the whole into boxes, each of which is inside a piece or not.
    lows, counts = np.array([whole, *pieces])[:, :, 0], np.array([_shape(e, section) for e in (whole, *pieces)])
    spans = np.stack([lows, lows + counts], axis=2)[counts.all(axis=1)]
    cuts = [np.unique(spans[:, axis]) for axis in range(3)]
    if any((cut[[0, -1]] != span).any() for cut, span in zip(cuts, spans[0], strict=True)):
        raise Malformed("one of its pieces lies outside its WholeExtent")
    covered = np.zeros([len(cut) - 1 for cut in cuts], bool)
    for piece in spans[1:]:
        covered[tuple(slice(*np.searchsorted(cut, span)) for cut, span in zip(cuts, piece, strict=True))] = True
    if not covered.all():
        raise Malformed("its pieces leave a gap in its WholeExtent")


def _grid(image: Element, whole: Extent, section: str) -> Grid:
    origin = np.array(image.numbers("Origin", 3, float, "0 0 0"))
    spacing = np.array(image.numbers("Spacing", 3, float, "1 1 1"))
    basis = np.reshape(image.numbers("Direction", 9, float, "1 0 0 0 1 0 0 0 1"), (3, 3)).T
    low, high = np.array(whole).T
    spanned = high > low
    if not spacing[spanned].all():
        raise Malformed("its Spacing is 0 along an axis that has several samples")
    if np.linalg.matrix_rank(basis) < 3:
        raise Malformed("the axes of its Direction are not independent")
    first = low + spanned * (0.5 if section == CELLS else 0)
    return Grid.regular(_shape(whole, section), tuple(spacing), origin + (first * spacing) @ basis, basis)


def _stored_arrays(pieces: list[tuple[Element, Extent]], section: str) -> dict[str, _Stored]:
    stored: dict[str, _Stored] = {}
    layouts = set()
    for piece, extent in pieces:
        if not (rows := prod(_shape(extent, section))):
            continue
        found = [(info, element) for element in piece.arrays(section) if (info := _describe(element))]
        names = [info.name for info, _ in found]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise Malformed(f"it holds several arrays or time steps named {repeated[0]!r}")
        layouts.add(tuple((info.name, info.components, info.dtype) for info, _ in found))
        for info, element in found:
            stored.setdefault(info.name, _Stored(section, info, [])).parts.append((element, rows * info.components))
    if len(layouts) > 1:
        raise Malformed("its pieces hold different arrays")
    return stored


def _describe(array: Element) -> ArrayInfo | None:
    """None for an array of strings."""
    name, kind = array.attributes.get("Name"), array.attributes.get("type")
    if not name:
        raise Malformed("one of its arrays has no Name")
    if kind == "String":
        return None
    if kind not in NUMBER_TYPES:
        raise Malformed(f"its array {name!r} has the unknown type {kind!r}")
    if (components := array.integer("NumberOfComponents", "1")) < 1 or (components > 1 and name in BOOKKEEPING):
        raise Malformed(f"its array {name!r} has {components} components")
    units = [key.first_words for key in array.all("InformationKey") if key.attributes.get("name") == "UNITS_LABEL"]
    return ArrayInfo(name, components, NUMBER_TYPES[kind].name, "".join(units))


def _fill_arrays(image: Element) -> list[tuple[Element, int]]:
    return [
        (array, array.integer("NumberOfTuples", "0") * array.integer("NumberOfComponents", "1"))
        for array in image.arrays("FieldData")
        if array.attributes.get("Name") in FILL_VALUE_NAMES and _describe(array)
    ]


def _companions(arrays: dict[str, _Stored]) -> set[str]:
    """The arrays of integers that give another's vertex order."""
    scalars = {name: np.dtype(array.info.dtype) for name, array in arrays.items() if array.info.components == 1}
    return {f"{name}_Order" for name in scalars} & {name for name, dtype in scalars.items() if dtype.kind in "iu"}


def _offered(stored: dict[str, dict[str, _Stored]]) -> dict[str, _Stored]:
    offered: dict[str, _Stored] = {}
    for arrays in stored.values():
        withheld = {*BOOKKEEPING, *_companions(arrays)}
        for name, array in arrays.items():
            if name not in withheld:
                offered[f"{name} (cells)" if name in offered else name] = array
    return offered


def _check_memory(arrays: list[_Stored], rows: int) -> None:
    byte_count = 0
    for array in arrays:
        dtype = np.dtype(array.info.dtype)
        converted = 0 if dtype.kind == "f" else field_dtype(dtype).itemsize
        byte_count += rows * array.info.components * (dtype.itemsize + converted)
    if not fits_in_memory(byte_count):
        raise Malformed(f"it needs {byte_count / 1e9:,.1f} GB, which is more than this machine's memory holds")


def _decode(contents: _Contents, section: str, names: list[str]) -> tuple[dict[str, Array], list[float]]:
    """The named arrays as they are stored, and the fill values that the file declares."""
    from vtkmodules.vtkIOCore import vtkMemoryResourceStream
    from vtkmodules.vtkIOXML import vtkXMLImageDataReader

    with contents.file.content_keeping([array for array, _ in contents.fills]) as content, collected_errors() as errors:
        stream = vtkMemoryResourceStream()
        stream.SetBuffer(content, len(content), False)
        reader = vtkXMLImageDataReader()
        reader.SetStream(stream)
        reader.ReadFromInputStreamOn()
        reader.UpdateInformation()
        selections = {POINTS: reader.GetPointDataArraySelection(), CELLS: reader.GetCellDataArraySelection()}
        for selection in selections.values():
            selection.DisableAllArrays()
        for name in names:
            selections[section].EnableArray(name)
        reader.Update()
    if errors:
        raise Malformed(f"its data is damaged (VTK says: {errors[0].strip().rstrip('.')})")
    image = reader.GetOutput()
    attributes = image.GetPointData() if section == POINTS else image.GetCellData()
    if unread := [name for name in names if attributes.GetArray(name) is None]:
        raise Malformed(f"the data of its array {unread[0]!r} is damaged")
    declared = [image.GetFieldData().GetArray(name) for name in FILL_VALUE_NAMES]
    fill_values = [fill for array in declared if array is not None for fill in _to_numpy(array).ravel().tolist()]
    return {name: _to_numpy(attributes.GetArray(name)) for name in names}, fill_values


def _to_numpy(array: Any) -> Array:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkUnsignedCharArray

    if array.IsA("vtkBitArray"):
        bits, array = array, vtkUnsignedCharArray()
        array.DeepCopy(bits)
    return np.asarray(vtk_to_numpy(array))


def _hidden_rows(stored: dict[str, Array], section: str) -> Array | None:
    masks = []
    if VALID_MASK in stored:
        masks.append(stored[VALID_MASK] == 0)
    if GHOST_TYPE in stored:
        masks.append(stored[GHOST_TYPE].astype(np.uint8) & HIDDEN_BIT[section] != 0)
    return np.logical_or.reduce(masks) if masks else None
