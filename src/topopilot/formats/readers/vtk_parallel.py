"""VTK's parallel XML files, each an index of pieces that have files of their own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_arrays import Glance, Stored, VtkOutline, VtkReader, mesh_glance, offered
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS
from topopilot.formats.readers.vtk_domains import domains
from topopilot.formats.readers.vtk_ghosts import take_from_owners
from topopilot.formats.readers.vtk_xml import NUMBER_TYPES, XmlElement, XmlFile
from topopilot.formats.readers.vtk_xml_sets import (
    KINDS,
    XmlContents,
    check_covered,
    extent_of,
    field_data_in,
    image_domain,
    read_with,
)
from topopilot.formats.values import check_memory
from topopilot.formats.vtk_field_data import FieldData


class ParallelVtkReader(VtkReader):
    """Each piece is checked as a file by itself would be, and then VTK joins them."""

    suffixes = tuple(f".p{suffix[1:]}" for suffix in KINDS)

    @property
    def _kind(self) -> str:
        return KINDS["." + self.path.suffix.lower()[2:]]

    @cached_property
    def _file(self) -> XmlFile:
        return XmlFile(self.path)

    @cached_property
    def _index(self) -> XmlElement:
        root = self._file.root
        if not (found := root.all(f"P{self._kind}")):
            raise Malformed(f"it holds VTK's {root.attributes.get('type', 'unknown type')}, not P{self._kind}")
        return found[0]

    def companions(self, array: str | None = None) -> list[Path]:
        return [self.folder / name for piece in self._index.all("Piece") if (name := piece.attributes.get("Source"))]

    @cached_property
    def _pieces(self) -> list[XmlContents]:
        pieces = []
        for file in self.companions():
            if not file.is_file():
                raise Malformed(f"its piece {file} is not there")
            with naming_the_piece(file):
                pieces.append(XmlContents(XmlFile(file), self._kind))
        if not pieces:
            raise Malformed("it lists no pieces")
        return pieces

    def _stored(self) -> Stored:
        """VTK reads the arrays that the index declares, and leaves a gap where a piece lacks one."""
        stored = {}
        for section in (POINTS, CELLS):
            declared = {
                array.attributes.get("Name"): NUMBER_TYPES.get(array.attributes.get("type", ""), np.dtype(bool))
                for listing in self._index.all(f"P{section}")
                for array in listing.children
            }
            held = [
                {name: array.info for name, array in piece.stored[section].items() if name in declared}
                for piece in self._pieces
                if piece.count(section)
            ]
            if len({frozenset((a.name, a.components, a.dtype) for a in arrays.values()) for arrays in held}) > 1:
                raise Malformed("its pieces hold different arrays")
            stored[section] = held[0] if held else {}
            if cut := [name for name, array in stored[section].items() if not np.can_cast(array.dtype, declared[name])]:
                raise Malformed(f"it gives {cut[0]!r} a type too small for the values in its pieces")
        return stored

    def _field_data(self) -> FieldData:
        first = self._pieces[0]
        with naming_the_piece(first.file.path):
            own = field_data_in(first.file, first.top)
        return {**own, **field_data_in(self._file, self._index)}

    def glance(self) -> Glance | None:
        if self._pieces[0].whole:
            return None
        points, cells = (sum(piece.count(section) for piece in self._pieces) for section in (POINTS, CELLS))
        return mesh_glance(self._stored(), self._field_data(), points, cells)

    def outline(self) -> VtkOutline:
        stored, about, first = self._stored(), self._field_data(), self._pieces[0]
        sections = {section for section, _ in offered(stored).values()}
        if first.whole:
            whole = extent_of(self._index, "WholeExtent")
            listed = [extent_of(piece, "Extent") for piece in self._index.all("Piece") if "Source" in piece.attributes]
            for section in sections:
                check_covered(whole, listed, section)
            if self._kind == "ImageData":
                # An older index lacks the Direction that its pieces have.
                image = XmlElement(self._index.tag, first.top.attributes | self._index.attributes)
                return VtkOutline(stored, {section: image_domain(image, whole, section) for section in sections}, about)
        check_memory([(1, "float64")], sum(count for piece in self._pieces for _, count in piece.geometry))
        for piece in self._pieces:
            with naming_the_piece(piece.file.path):
                piece.file.check_text(piece.geometry)
        count = sum(len(piece.pieces) for piece in self._pieces)
        return VtkOutline(stored, domains(self.data_set(POINTS, []), sections, count, self.answers.triangulate), about)

    def data_set(self, section: str, names: Sequence[str]) -> Any:
        from vtkmodules import vtkIOXML

        for piece in self._pieces:
            if piece.count(section):
                with naming_the_piece(piece.file.path):
                    piece.check_text(section, names)
        reader = getattr(vtkIOXML, f"vtkXMLP{self._kind}Reader")()
        # The name says where the pieces are, and the index itself may have been gzipped.
        reader.SetFileName(os.fsencode(self.folder / self.path.name))
        if self.folder != self.path.parent:
            reader.SetInputString(self.path.read_bytes())
            reader.ReadFromInputStringOn()
        whole = read_with(reader, section, names)
        if names and any(piece.has_ghost_layers for piece in self._pieces):
            pieces = (one for piece in self._pieces for one in piece.each_piece(section, names))
            take_from_owners(whole, pieces, section, names)
        return whole


@contextmanager
def naming_the_piece(file: Path) -> Iterator[None]:
    """Say in any `Malformed` from the `with` block which piece it is about."""
    try:
        yield
    except Malformed as error:
        raise Malformed(f"as for its piece {file.name}, {error}") from error
