"""XDMF's XML, and the arrays that its data items hold or point to."""

import re
from math import prod
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from topopilot.formats.array_block import Index
from topopilot.formats.file_parts import stored_part
from topopilot.formats.reader import Malformed
from topopilot.formats.readers.fortran import check_count, numbers
from topopilot.formats.values import check_memory
from topopilot.kernels.arrays import Array

_KINDS = {"float": "f", "int": "i", "uint": "u", "char": "i", "uchar": "u", "short": "i", "ushort": "u"}
_DEEPEST = 8


def attribute(element: Element, *names: str) -> str:
    """The first of these attributes that it has, in lower case."""
    return next((element.attrib[name] for name in names if name in element.attrib), "").strip().lower()


def dimensions(element: Element) -> tuple[int, ...]:
    """With the slowest axis first."""
    return tuple(map(int, attribute(element, "Dimensions", "NumberOfElements").split()))


class XdmfDocument:
    """An XDMF file with its inclusions and references resolved. `files` are the others that it names."""

    def __init__(self, path: Path, folder: Path) -> None:
        self._folder, self.files = folder, list[Path]()
        self.root = self._parsed(path, 0)
        if self.root.tag != "Xdmf":
            raise Malformed("it is XML, but not XDMF")
        stored = (item for item in self.root.iter("DataItem") if attribute(item, "Format") in ("hdf", "binary"))
        self.files = list(dict.fromkeys([*self.files, *(self._location(item)[0] for item in stored)]))

    def _parsed(self, path: Path, depth: int) -> Element:
        try:
            root = ElementTree.fromstring(path.read_bytes().lstrip())
        except ElementTree.ParseError as error:
            raise Malformed(f"its XML is cut off or damaged ({error})") from error
        for parent in list(root.iter()):
            parent[:] = [one for child in parent for one in self._meant(child, root, depth)]
        return root

    def _meant(self, element: Element, root: Element, depth: int) -> list[Element]:
        if depth > _DEEPEST:
            raise Malformed("its references go round in a circle")
        if pointer := element.get("Reference"):
            found = _found(root, (element.text or "").strip() if pointer == "XML" else pointer)[:1]
        elif element.tag.endswith("}include"):
            if name := element.get("href"):
                self.files.append(self._folder / name)
                root = self._parsed(self.files[-1], depth + 1)
            found = _found(root, element.get("xpointer", "/*"))
        else:
            return [element]
        return [one for each in found for one in self._meant(each, root, depth + 1)]

    def _location(self, item: Element) -> tuple[Path, str]:
        text = (item.text or "").strip()
        name, _, inner = text.rpartition(":") if attribute(item, "Format") == "hdf" else (text, "", "")
        return self._folder / name.replace("\\", "/"), inner

    def values(self, item: Element, index: Index | None = None) -> Array:
        """The array of a data item, or a part of it."""
        kind, parts, form = attribute(item, "ItemType", "Type"), item.findall("DataItem"), attribute(item, "Format")
        if kind == "hyperslab" and len(parts) == 2:
            rows = self.values(parts[0]).astype(int).reshape(3, -1).T.tolist()
            values = self.values(parts[1], tuple(slice(at, at + step * count, step) for at, step, count in rows))
        elif kind == "function" and re.fullmatch(
            r"join\s*\((\s*\$\d+\s*[,)])+", function := attribute(item, "Function")
        ):
            values = np.column_stack([self.values(parts[int(place)]).ravel() for place in re.findall(r"\d+", function)])
        elif kind not in ("", "uniform"):
            raise NotImplementedError(f"one of its data items is a {kind} that isn't read")
        elif form == "hdf":
            return self._in_hdf5(item, index)
        else:
            shape = dimensions(item)
            check_memory([(1, "float64")], prod(shape))
            if form == "binary":
                start = int(item.get("Seek", 0))
                return stored_part(
                    self._existing(item), start, _dtype(item), shape, index or (slice(None),) * len(shape)
                )
            values = numbers((item.text or "").encode())
            check_count(prod(shape) if shape else len(values), len(values))
            values = values.reshape(shape or -1)
        return values[index or ()]

    def _existing(self, item: Element) -> Path:
        if not (file := self._location(item)[0]).is_file():
            raise Malformed(f"its data should be in {file}, and there is no such file")
        return file

    def _in_hdf5(self, item: Element, index: Index | None) -> Array:
        import h5py

        name = self._location(item)[1]
        with h5py.File(path := self._existing(item), "r") as file:
            if not isinstance(stored := file.get(name), h5py.Dataset):
                raise Malformed(f"{path.name} has no data set {name}")
            check_memory([(1, stored.dtype.name)], stored.size // (stored.shape[0] if index else 1))
            if index and len(index) != stored.ndim and len(index) == len(dimensions(item)):
                return np.asarray(stored[()].reshape(dimensions(item))[index])
            return np.asarray(stored[(index or ())[: stored.ndim]])


def _dtype(item: Element) -> np.dtype:
    kind = attribute(item, "NumberType", "DataType") or "float"
    size = 1 if kind.endswith("char") else 2 if kind.endswith("short") else item.get("Precision", 4)
    return np.dtype(f"{'>' if attribute(item, 'Endian') == 'big' else '<'}{_KINDS[kind]}{size}")


def _found(root: Element, pointer: str) -> list[Element]:
    """ElementTree knows most of the XPath that writers use, but not absolute paths or `self::`."""
    above = Element("document")
    above.append(root)
    if steps := re.fullmatch(r"element\(((?:/\d+)+)\)", pointer):
        for step in steps[1].split("/")[1:]:
            above = above[int(step) - 1]
        return [above]
    path = re.sub(r"^xpointer\((.*)\)$", r"\1", pointer.strip())
    tags, path = re.findall(r"self::(\w+)", path), re.sub(r"\[self::[^]]*\]", "", path)
    if not (found := [one for one in above.findall("." + path) if not tags or one.tag in tags]):
        raise Malformed(f"it refers to {pointer[:80]}, which isn't there")
    return found
