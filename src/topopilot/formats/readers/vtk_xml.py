"""The outline of a VTK XML file, and the check that it holds the data that it declares.

VTK's readers allocate what a header promises, and fill the rest of a cut-off array with zeros.
"""

import base64
import binascii
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from xml.parsers import expat

import numpy as np

from topopilot.formats.file_parts import FileBytes, file_bytes
from topopilot.formats.reader import CUT_OFF, Malformed
from topopilot.formats.vtk_errors import collected_errors
from topopilot.kernels.arrays import Array

NUMBER_TYPES = {
    name: np.dtype(name.lower())
    for name in ("Int8", "UInt8", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64", "Float32", "Float64")
} | {"Bit": np.dtype(bool)}
ARRAY_TAGS = ("DataArray", "Array")
_COMPRESSORS = ("vtkZLibDataCompressor", "vtkLZ4DataCompressor", "vtkLZMADataCompressor")
_LARGEST_FIELD_DATA = 1 << 30


@dataclass(eq=False)
class XmlElement:
    """One element of a VTK XML file, with its place in the file's bytes.

    `start` and `end` are where its two tags begin. `text` runs from its first word up to the next tag.
    """

    tag: str
    attributes: dict[str, str]
    start: int = 0
    end: int = 0
    children: list["XmlElement"] = field(default_factory=list)
    text: slice = field(default_factory=lambda: slice(0, 0))
    first_words: str = ""

    def all(self, *tags: str) -> list["XmlElement"]:
        return [child for child in self.children if child.tag in tags]

    def arrays(self, section: str) -> list["XmlElement"]:
        return [array for parent in self.all(section) for array in parent.all(*ARRAY_TAGS)]

    def numbers(self, name: str, count: int, kind: type[int] | type[float], default: str = "") -> list[float]:
        written = self.attributes.get(name, default)
        try:
            numbers = [kind(word) for word in written.split()]
            if len(numbers) == count and np.isfinite(np.array(numbers, float)).all():
                return numbers
        except (ValueError, OverflowError):
            pass
        wanted = f"{count} {'whole' if kind is int else 'finite'} number{'s' * (count > 1)}"
        raise Malformed(f"the {name} of its {self.tag} is {written[:80]!r}, which is not {wanted}")

    def integer(self, name: str, default: str = "") -> int:
        return int(self.numbers(name, 1, int, default)[0])


@dataclass(frozen=True)
class _Packing:
    """Where a binary array's data is. `skip` bytes of it are a header, and `blocks` are (packed, unpacked) sizes."""

    span: slice
    raw: bool
    byte_count: int
    skip: int = 0
    blocks: tuple[tuple[int, int], ...] = ()


class _AppendedDataReached(Exception):
    """What follows need not be XML."""


class XmlFile:
    """Parses the tags, and looks at no more of an array's data than its length."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._appended = slice(0, 0)
        self._appended_raw = False
        if path.stat().st_size == 0:
            raise Malformed("it is empty")
        with file_bytes(self.path) as content:
            self.root = self._outline(content)
            for appended in self.root.all("AppendedData"):
                self._appended_raw = appended.attributes.get("encoding") == "raw"
                self._appended = _appended_span(content, appended.start)
        attributes = self.root.attributes
        self._compressed = "compressor" in attributes
        self._byte_order = ">" if attributes.get("byte_order") == "BigEndian" else "<"
        self._length_type = np.dtype(self._byte_order + ("u8" if attributes.get("header_type") == "UInt64" else "u4"))

    def content_without(self, pieces: Sequence[XmlElement], unread: Sequence[XmlElement] = ()) -> Array:
        """The file's bytes, with these pieces, the field data and the notes on arrays blanked.

        VTK always reads the last two. It crashes on a damaged string, and fails on its own note of an infinite range.
        The appended data of the `unread` arrays is left as zeros, which take up no memory.
        """
        with file_bytes(self.path) as stored:
            content, start = np.zeros(len(stored), np.uint8), 0
            for gap in (*self._appended_spans(unread), slice(len(stored), len(stored))):
                stored.fill(content[start : gap.start], start)
                start = gap.stop
        parents = [self.root]
        for parent in parents:
            ends = [child.start for child in parent.children[1:]] + [parent.end]
            for child, end in zip(parent.children, ends, strict=False):
                if parent.tag == "FieldData" or child in pieces:
                    content[child.start : end] = ord(" ")
                elif parent.tag in ARRAY_TAGS:
                    stop = parent.text.start if child.start < parent.text.start < end else end
                    content[child.start : stop] = ord(" ")
                else:
                    parents.append(child)
        return content

    def _appended_spans(self, arrays: Sequence[XmlElement]) -> list[slice]:
        """Each runs up to the next array's data. That of the last is left out, and so is any that another shares."""
        elements = [self.root]
        for element in elements:
            elements += element.children
        offsets = {one: one.integer("offset") for one in elements if one.attributes.get("format") == "appended"}
        needed = {offsets[one] for one in offsets.keys() - set(arrays)}
        start, ordered = self._appended.start, sorted(set(offsets.values()))
        return [slice(start + one, start + end) for one, end in pairwise(ordered) if one >= 0 and one not in needed]

    @staticmethod
    def _outline(content: FileBytes) -> XmlElement:
        parser = expat.ParserCreate()
        document = XmlElement("", {})
        open_elements = [document]

        def start(tag: str, attributes: dict[str, str]) -> None:
            if not document.children and tag != "VTKFile":
                raise Malformed("it is XML, but not a VTK file")
            element = XmlElement(tag, attributes, parser.CurrentByteIndex)
            open_elements[-1].children.append(element)
            open_elements.append(element)
            if tag == "AppendedData":
                raise _AppendedDataReached
            parser.CharacterDataHandler = text

        def end(_tag: str) -> None:
            open_elements.pop().end = parser.CurrentByteIndex
            parser.CharacterDataHandler = None if open_elements[-1].first_words else text

        def text(piece: str) -> None:
            if words := piece.lstrip():
                first = parser.CurrentByteIndex + len(piece) - len(words)
                open_elements[-1].text = slice(first, content.find(b"<", first))
                open_elements[-1].first_words = words[:80].rstrip()
                # A call for each line of a large array would take longer than all the rest.
                parser.CharacterDataHandler = None

        def doctype(*_declaration: object) -> None:
            raise Malformed("it is XML, but not a VTK file")

        parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, doctype
        try:
            for position in range(0, len(content), 1 << 16):
                parser.Parse(content[position : position + (1 << 16)])
            parser.Parse(b"", True)
        except _AppendedDataReached:
            pass
        except (expat.ExpatError, LookupError, ValueError) as error:
            if not document.children:
                raise Malformed("it doesn't begin as a VTK XML file does") from error
            is_closed = b"</VTKFile>" in content[-4096:]
            raise Malformed(f"its XML is damaged ({error})" if is_closed else CUT_OFF) from error
        return document.children[0]

    def check_lengths(self, arrays: list[tuple[XmlElement, int]]) -> None:
        """Each array of numbers must hold its count of values. Of text, only the room for them is checked."""
        with file_bytes(self.path) as content:
            for array, count in arrays:
                if count == 0:
                    continue
                if array.attributes.get("format") == "ascii":
                    if 2 * count - 1 > array.text.stop - array.text.start:
                        raise _wrong_length(array, count, len(content[array.text].split()))
                    continue
                dtype = NUMBER_TYPES[array.attributes["type"]]
                bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize
                byte_count = self._packing(content, array).byte_count
                if byte_count != (count * bits + 7) // 8:
                    raise _wrong_length(array, count, byte_count * 8 // bits)

    def check_text(self, arrays: list[tuple[XmlElement, int]]) -> None:
        """VTK stops reading text at the count that it expects, even in the middle of a word."""
        with file_bytes(self.path) as content:
            for array, count in arrays:
                if array.attributes.get("format") == "ascii":
                    if (found := word_count(content[array.text])) != count:
                        raise _wrong_length(array, count, found)
                    if count:
                        _check_number(array, content[array.text].rsplit(maxsplit=1)[-1])

    def plain(self, array: XmlElement) -> Array | None:
        """An array's values, flat, if the file has them just as memory does. NumPy reads those faster than VTK."""
        is_plain = self._appended_raw and not self._compressed and array.attributes.get("format") == "appended"
        dtype = NUMBER_TYPES[array.attributes["type"]]
        if not is_plain or dtype.kind == "b" or not self._length_type.isnative:
            return None
        with file_bytes(self.path) as content:
            packing = self._packing(content, array)
            content.fill(
                values := np.empty(packing.byte_count // dtype.itemsize, dtype), packing.span.start + packing.skip
            )
        return values

    def binary(self, array: XmlElement) -> Array | None:
        """An array's values, flat, however they are packed. None for text, bits and damaged data."""
        values, dtype = self.plain(array), NUMBER_TYPES[array.attributes["type"]]
        if values is None and dtype.kind != "b" and array.attributes.get("format") != "ascii":
            with suppress(ValueError, OverflowError):
                return self._decoded(array, dtype, False)
        return values

    def values(self, array: XmlElement) -> Array:
        """Those of an array of field data, flat. VTK would read a mesh's cells with them, and crash on a bad string."""
        is_text = array.attributes.get("type") == "String"
        dtype = np.dtype(np.uint8) if is_text else NUMBER_TYPES[array.attributes["type"]]
        count = array.integer("NumberOfTuples", "0") * array.integer("NumberOfComponents", "1")
        if not is_text:
            self.check_lengths([(array, count)])
            self.check_text([(array, count)])
        try:
            stored = self._decoded(array, dtype, is_text) if count else np.empty(0, dtype)
        except (ValueError, OverflowError) as error:
            raise Malformed(f"its field data {array.attributes.get('Name')!r} is damaged") from error
        return np.array(stored.tobytes().decode(errors="replace").split("\0")[:count], str) if is_text else stored

    def _decoded(self, array: XmlElement, dtype: np.dtype, is_text: bool) -> Array:
        with file_bytes(self.path) as content:
            if array.attributes.get("format") == "ascii":
                # The characters of a string are written as numbers, signed or not.
                return np.array(content[array.text].split(), np.int16 if is_text else dtype).astype(dtype)
            packing = self._packing(content, array)
            stored = content[packing.span]
        stored = (stored if packing.raw else base64.b64decode(stored))[packing.skip :]
        if self._compressed:
            stored = _unpacked(stored, packing.blocks, self.root.attributes["compressor"])
        return np.frombuffer(stored[: packing.byte_count], self._byte_order + dtype.str[1:]).astype(dtype)

    def _packing(self, content: FileBytes, array: XmlElement) -> _Packing:
        """From the lengths that precede a binary array's data."""
        form, name = array.attributes.get("format"), array.attributes.get("Name")
        if form not in ("appended", "binary"):
            raise Malformed(f"its array {name!r} has the unknown format {form!r}")
        appended = form == "appended"
        span, raw = (self._appended, self._appended_raw) if appended else (array.text, False)
        start = span.start + (array.integer("offset") if appended else 0)
        width = self._length_type.itemsize

        def end_of(byte_count: int) -> int:
            end = int(start + (byte_count if raw else (byte_count + 2) // 3 * 4))
            if not span.start <= start <= end <= span.stop:
                raise Malformed(f"its array {name!r} is cut off or damaged: there is less data than it declares")
            return end

        def lengths(count: int) -> list[int]:
            stored = content[start : end_of(count * width)]
            try:
                decoded = stored if raw else base64.b64decode(stored, validate=True)
                return list(np.frombuffer(decoded, self._length_type, count).tolist())
            except (binascii.Error, ValueError) as error:
                raise Malformed(f"its array {name!r} is damaged: it isn't base64") from error

        if not self._compressed:
            (byte_count,) = lengths(1)
            end = end_of(width + byte_count)
            # Some programs encode the length by itself.
            if not raw and byte_count and content[end_of(width) - 1 : end_of(width)] == b"=":
                return _Packing(slice(end_of(width), end_of(byte_count) + end_of(width) - start), raw, byte_count)
            return _Packing(slice(start, end), raw, byte_count, width)
        blocks, block_size, last_size = lengths(3)
        packed = lengths(3 + blocks)[3:]
        end_of((3 + blocks) * width + sum(packed))
        if last_size > block_size:
            raise Malformed(f"its array {name!r} is damaged: its blocks have impossible sizes")
        sizes = [*[block_size] * (blocks - 1), last_size or block_size][:blocks]
        first = end_of((3 + blocks) * width)
        data = slice(first, first + end_of(sum(packed)) - start)
        return _Packing(data, raw, sum(sizes), blocks=tuple(zip(packed, sizes, strict=True)))


def word_count(text: bytes) -> int:
    """The number of runs of bytes between white space."""
    blank = np.frombuffer(b" " + text, np.uint8) <= ord(" ")
    return int(np.count_nonzero(blank[:-1] & ~blank[1:]))


def _unpacked(stored: bytes, blocks: Sequence[tuple[int, int]], compressor: str) -> bytes:
    from vtkmodules import vtkIOCore

    if compressor not in _COMPRESSORS or sum(size for _, size in blocks) > _LARGEST_FIELD_DATA:
        raise ValueError(compressor)
    parts, start = [], 0
    for packed, size in blocks:
        block, part = stored[start : start + packed], bytearray(size)
        with collected_errors():
            if len(block) != packed or getattr(vtkIOCore, compressor)().Uncompress(block, packed, part, size) != size:
                raise ValueError(compressor)
        parts.append(part)
        start += packed
    return b"".join(parts)


def _appended_span(content: FileBytes, tag_start: int) -> slice:
    start = content.find(b"_", tag_start) + 1
    stop = content.find(b"</AppendedData>", max(start, len(content) - 4096))
    if start == 0 or stop < 0 or content.find(b"</VTKFile>", stop) < 0:
        raise Malformed(CUT_OFF)
    return slice(start, stop)


def _check_number(array: XmlElement, word: bytes) -> None:
    name, kind = array.attributes.get("Name"), array.attributes["type"]
    try:
        (float if NUMBER_TYPES[kind].kind == "f" else int)(word)
    except ValueError as error:
        shown = word[:40].decode(errors="replace")
        raise Malformed(f"its array {name!r} holds {shown!r}, which is not a number of type {kind}") from error


def _wrong_length(array: XmlElement, declared: int, found: int) -> Malformed:
    name = array.attributes.get("Name")
    return Malformed(f"its header promises {declared:,} values of {name!r}, but it holds {found:,}")
