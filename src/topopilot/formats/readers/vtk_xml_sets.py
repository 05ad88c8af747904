"""VTK's XML files: images, rectilinear and structured grids, and meshes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from topopilot.formats.reader import ArrayInfo, Malformed
from topopilot.formats.readers.vtk_arrays import (
    BOOKKEEPING,
    Glance,
    Stored,
    VtkOutline,
    VtkReader,
    mesh_glance,
    offered,
    tensor_order,
)
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS
from topopilot.formats.readers.vtk_domains import domains, image_grid
from topopilot.formats.readers.vtk_ghosts import GHOST_NAMES, take_from_owners
from topopilot.formats.readers.vtk_xml import NUMBER_TYPES, XmlElement, XmlFile
from topopilot.formats.sampled_domain import SampledDomain
from topopilot.formats.values import check_memory, fits_in_memory
from topopilot.formats.vtk_errors import collected_errors
from topopilot.formats.vtk_field_data import KNOWN_NAMES, FieldData
from topopilot.kernels.arrays import Array

KINDS = {
    ".vti": "ImageData",
    ".vtr": "RectilinearGrid",
    ".vts": "StructuredGrid",
    ".vtu": "UnstructuredGrid",
    ".vtp": "PolyData",
}
_CELL_LISTS = {"UnstructuredGrid": ("Cells",), "PolyData": ("Verts", "Lines", "Strips", "Polys")}

Extent = list[tuple[int, int]]
Parts = list[tuple[XmlElement, int]]
"""Arrays' elements, each with the count of values that it must hold."""


@dataclass(frozen=True)
class _Stored:
    info: ArrayInfo
    parts: Parts


class VtkXmlReader(VtkReader):
    """Reads VTK's serial XML files, after checking that they hold the data that they declare."""

    suffixes = tuple(KINDS)

    @cached_property
    def _contents(self) -> "XmlContents":
        return XmlContents(XmlFile(self.path), KINDS[self.path.suffix.lower()])

    def glance(self) -> Glance | None:
        if (contents := self._contents).whole:
            return None
        about = field_data_in(contents.file, contents.top)
        return mesh_glance(contents.infos, about, contents.count(POINTS), contents.count(CELLS))

    def outline(self) -> VtkOutline:
        contents, stored = self._contents, self._contents.infos
        sections = {section for section, _ in offered(stored).values()}
        about = field_data_in(contents.file, contents.top)
        if contents.whole:
            for section in sections:
                check_covered(contents.whole, [extent_of(piece, "Extent") for piece in contents.pieces], section)
        if contents.kind == "ImageData":
            return VtkOutline(
                stored, {section: image_domain(contents.top, contents.whole, section) for section in sections}, about
            )
        check_memory([(1, "float64")], sum(count for _, count in contents.geometry))
        contents.file.check_text(contents.geometry)
        found = domains(self.data_set(POINTS, []), sections, len(contents.pieces), self.answers.triangulate)
        return VtkOutline(stored, found, about)

    def rows(self, section: str, names: Sequence[str]) -> tuple[dict[str, Array], list[Array]]:
        alone = self._contents.arrays_alone(section, names)
        return (alone, []) if alone else super().rows(section, names)

    def data_set(self, section: str, names: Sequence[str]) -> Any:
        contents = self._contents
        contents.check_text(section, names)
        whole = contents.read(section, names)
        if names and contents.has_ghost_layers and contents.pieces[1:]:
            take_from_owners(whole, contents.each_piece(section, names), section, names)
        return whole


def read_with(reader: Any, section: str, names: Sequence[str], extent: Extent | None = None) -> Any:
    """The data set that one of VTK's XML readers gives, with only these arrays and those that mark ghosts."""
    with collected_errors() as errors:
        reader.UpdateInformation()
        selections = {POINTS: reader.GetPointDataArraySelection(), CELLS: reader.GetCellDataArraySelection()}
        for selection in selections.values():
            selection.DisableAllArrays()
            for name in GHOST_NAMES:
                selection.EnableArray(name)
        for name in names:
            selections[section].EnableArray(name)
        if extent:
            reader.UpdateExtent([end for ends in extent for end in ends])
        else:
            reader.Update()
    if errors:
        raise Malformed(f"its data is damaged (VTK says: {errors[0].strip().rstrip('.')})")
    return reader.GetOutput()


class XmlContents:
    """What the tags say, once it is known that the data bears them out. A mesh has no `whole` extent."""

    def __init__(self, file: XmlFile, kind: str) -> None:
        self.file, self.kind = file, kind
        if file.root.attributes.get("type") != kind or not file.root.all(kind):
            raise Malformed(f"it holds VTK's {file.root.attributes.get('type', 'unknown type')}, not {kind}")
        self.top = file.root.all(kind)[0]
        self.pieces = self.top.all("Piece")
        self.whole = [] if kind in _CELL_LISTS else extent_of(self.top, "WholeExtent")
        if self.whole and 0 in _shape(self.whole, POINTS):
            raise Malformed("it holds no arrays of numbers")
        self.stored = {
            section: _stored_arrays([(piece, self._rows(piece, section)) for piece in self.pieces], section)
            for section in (POINTS, CELLS)
        }
        self.geometry = [part for piece in self.pieces for part in self._geometry(piece)]
        everything = [part for arrays in self.stored.values() for array in arrays.values() for part in array.parts]
        file.check_lengths(everything + self.geometry)

    @property
    def infos(self) -> Stored:
        return {section: {name: a.info for name, a in arrays.items()} for section, arrays in self.stored.items()}

    def count(self, section: str) -> int:
        """Of its points, or of its cells."""
        return sum(self._rows(piece, section) for piece in self.pieces)

    def check_text(self, section: str, names: Sequence[str]) -> None:
        self.file.check_text(
            [part for array in (*map(self.stored[section].__getitem__, names), *self._ghosts) for part in array.parts]
        )

    @property
    def _ghosts(self) -> list[_Stored]:
        return [arrays[name] for arrays in self.stored.values() for name in GHOST_NAMES if name in arrays]

    @property
    def has_ghost_layers(self) -> bool:
        """Whether it is a grid that may hold copies of another piece's values."""
        return bool(self.whole and self._ghosts)

    def read(self, section: str, names: Sequence[str], piece: XmlElement | None = None) -> Any:
        """All of it, or one piece of a grid."""
        from vtkmodules import vtkIOXML
        from vtkmodules.vtkIOCore import vtkMemoryResourceStream

        sections = (array for one in self.pieces for part in (POINTS, CELLS) for array in one.arrays(part))
        unread = [array for array in sections if array.attributes.get("Name") not in (*names, *GHOST_NAMES, None)]
        content = self.file.content_without([other for other in self.pieces if piece and other is not piece], unread)
        stream = vtkMemoryResourceStream()
        stream.SetBuffer(content, len(content), False)
        reader = getattr(vtkIOXML, f"vtkXML{self.kind}Reader")()
        reader.SetStream(stream)
        reader.ReadFromInputStreamOn()
        return read_with(reader, section, names, extent_of(piece, "Extent") if piece else None)

    def arrays_alone(self, section: str, names: Sequence[str]) -> dict[str, Array] | None:
        """None where it takes VTK, which is slow to import and would read a mesh's points and cells again."""
        if self._ghosts or self.pieces[1:] or (self.whole and extent_of(self.pieces[0], "Extent") != self.whole):
            return None
        decoded, found = self.file.plain if self.kind == "ImageData" else self.file.binary, {}
        for name in names:
            ((element, count),), width = self.stored[section][name].parts, self.stored[section][name].info.components
            if (values := decoded(element)) is None or len(values) != count:
                return None
            found[name] = values.reshape(-1, width) if width > 1 else values
        return found

    def each_piece(self, section: str, names: Sequence[str]) -> Iterator[Any]:
        return (self.read(section, names, piece) for piece in self.pieces if self._rows(piece, section))

    def _rows(self, piece: XmlElement, section: str) -> int:
        if self.whole:
            return prod(_shape(extent_of(piece, "Extent"), section))
        lists = ("Points",) if section == POINTS else _CELL_LISTS[self.kind]
        return sum(piece.integer(f"NumberOf{name}", "0") for name in lists)

    def _geometry(self, piece: XmlElement) -> Parts:
        if self.kind == "ImageData" or not (points := self._rows(piece, POINTS)):
            return []
        if self.kind == "RectilinearGrid":
            arrays, counts = piece.arrays("Coordinates"), list(_shape(extent_of(piece, "Extent"), POINTS))
        else:
            arrays, counts = piece.arrays("Points"), [3 * points]
        for name in _CELL_LISTS.get(self.kind, ()):
            if count := piece.integer(f"NumberOf{name}", "0"):
                listed = [array for array in piece.arrays(name) if array.attributes.get("Name") in ("offsets", "types")]
                arrays, counts = arrays + listed, counts + [count] * (1 + (name == "Cells"))
        if len(arrays) != len(counts) or any(array.attributes.get("type") not in NUMBER_TYPES for array in arrays):
            raise Malformed("it lacks the coordinates or the cells of its points")
        return list(zip(arrays, counts, strict=True))


def extent_of(element: XmlElement, name: str) -> Extent:
    """The lowest and the highest index along each axis, from an attribute such as WholeExtent."""
    ends = [int(end) for end in element.numbers(name, 6, int)]
    if max(map(abs, ends)) >= 2**31 - 1:
        raise Malformed(f"its {name} is beyond what the format allows")
    return list(zip(ends[::2], ends[1::2], strict=True))


def _shape(extent: Extent, section: str) -> tuple[int, ...]:
    """An axis one point thick is also one cell thick."""
    return tuple(max(0, high - low + (section == POINTS or high == low)) for low, high in extent)


def check_covered(whole: Extent, pieces: list[Extent], section: str) -> None:
    """Raise `Malformed` unless the pieces cover the whole extent, and it could fit in memory."""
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


def image_domain(image: XmlElement, whole: Extent, section: str) -> SampledDomain:
    """The domain of one section of an ImageData element."""
    origin = np.array(image.numbers("Origin", 3, float, "0 0 0"))
    spacing = np.array(image.numbers("Spacing", 3, float, "1 1 1"))
    basis = np.reshape(image.numbers("Direction", 9, float, "1 0 0 0 1 0 0 0 1"), (3, 3)).T
    return SampledDomain(image_grid(np.array(whole), origin, spacing, basis, section))


def _stored_arrays(pieces: Parts, section: str) -> dict[str, _Stored]:
    stored: dict[str, _Stored] = {}
    layouts = set()
    for piece, rows in pieces:
        if not rows:
            continue
        found = [(info, element) for element in piece.arrays(section) if (info := _describe(element))]
        names = [info.name for info, _ in found]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise Malformed(f"it holds several arrays or time steps named {repeated[0]!r}")
        layouts.add(tuple((info.name, info.components, info.dtype) for info, _ in found))
        for info, element in found:
            is_marked = any(owner.attributes.get("Tensors") == info.name for owner in piece.all(section))
            called = [element.attributes.get(f"ComponentName{n}") for n in range(min(info.components, 10))]
            info = replace(info, order=tensor_order(called, is_marked))
            stored.setdefault(info.name, _Stored(info, [])).parts.append((element, rows * info.components))
    if len(layouts) > 1:
        raise Malformed("its pieces hold different arrays")
    return stored


def _describe(array: XmlElement) -> ArrayInfo | None:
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


def field_data_in(file: XmlFile, top: XmlElement) -> FieldData:
    """Those of the element's field data arrays whose names TopoPilot knows."""
    readable = {"String", *NUMBER_TYPES} - {"Bit"}
    return {
        name: file.values(array)
        for array in top.arrays("FieldData")
        if (name := array.attributes.get("Name", "")) in KNOWN_NAMES and array.attributes.get("type") in readable
    }
