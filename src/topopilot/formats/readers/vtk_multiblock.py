"""VTK's multiblock files, each an index of blocks that have files of their own."""

from functools import cached_property
from pathlib import Path
from typing import Any

from topopilot.formats.reader import Malformed
from topopilot.formats.readers.vtk_data_sets import CELLS, POINTS
from topopilot.formats.readers.vtk_parallel import naming_the_piece
from topopilot.formats.readers.vtk_whole import DataSetReader, DataSetSeries
from topopilot.formats.readers.vtk_xml import XmlFile
from topopilot.formats.readers.vtk_xml_sets import KINDS, XmlContents, field_data_in
from topopilot.formats.values import check_memory
from topopilot.formats.vtk_field_data import time_of


class MultiblockReader(DataSetReader):
    """Reads the blocks as one mesh, joined where their points coincide. A lone block stays what it is."""

    suffixes = (".vtm", ".vtmb")

    @cached_property
    def _index(self) -> XmlFile:
        return XmlFile(self.path)

    def companions(self, array: str | None = None) -> list[Path]:
        elements, names = [self._index.root], []
        while elements:
            names.append((element := elements.pop()).attributes.get("file"))
            elements += element.children[::-1]
        return [self.folder / name.replace("\\", "/") for name in names if name]

    def series(self) -> list[DataSetSeries]:
        if not (files := self.companions()):
            raise Malformed("it lists no blocks")
        with naming_the_piece(files[0]):
            first = _contents(files[0])
            about = dict(field_data_in(first.file, first.top))
        for element in (self._index.root, *self._index.root.children):
            about |= field_data_in(self._index, element)
        return [DataSetSeries(lambda _: list(map(_block, files)), times=time_of(about))]


def _contents(file: Path) -> XmlContents:
    if not file.is_file() or file.suffix.lower() not in KINDS:
        raise Malformed("it is not there" if not file.is_file() else f"only {', '.join(KINDS)} can be blocks")
    return XmlContents(XmlFile(file), KINDS[file.suffix.lower()])


def _block(file: Path) -> Any:
    with naming_the_piece(file):
        contents = _contents(file)
        check_memory([(3, "float64")], contents.count(POINTS))
        contents.file.check_text(contents.geometry)
        names = {section: list(contents.stored[section]) for section in (POINTS, CELLS)}
        for section, own in names.items():
            contents.check_text(section, own)
        block = contents.read(POINTS, names[POINTS])
        if names[CELLS]:
            block.GetCellData().ShallowCopy(contents.read(CELLS, names[CELLS]).GetCellData())
        return block
