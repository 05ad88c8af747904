"""How long a classic NetCDF file must be. The library reads zeros past the end of one that was cut off."""

from math import prod
from pathlib import Path
from typing import IO, Any

# By the header's code for each type.
_ITEM_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}


def classic_size(path: Path, root: Any) -> int:
    """The byte at which the last value should end. `root` is the file as netCDF4 has opened it."""
    with path.open("rb") as file:
        begins, end = _begins(file), file.tell()
    variables = list(root.variables.values())
    in_records = [bool(v.ndim) and root.dimensions[v.dimensions[0]].isunlimited() for v in variables]
    sizes = [prod(v.shape[int(is_in) :]) * v.dtype.itemsize for v, is_in in zip(variables, in_records, strict=True)]
    parts = [size for size, is_in in zip(sizes, in_records, strict=True) if is_in]
    record = parts[0] if len(parts) == 1 else sum(map(_padded, parts))
    for variable, begin, size, is_in in zip(variables, begins, sizes, in_records, strict=True):
        if prod(variable.shape):
            end = max(end, begin + size + (record * (variable.shape[0] - 1) if is_in else 0))
    return end


def _padded(byte_count: int) -> int:
    return -(-byte_count // 4) * 4


def _begins(file: IO[bytes]) -> list[int]:
    """Where each variable's values begin, which the library doesn't tell."""
    version = file.read(4)[3]
    width = 8 if version == 5 else 4

    def number(byte_count: int = width) -> int:
        return int.from_bytes(file.read(byte_count))

    def listed() -> range:
        number(4)
        return range(number())

    def skip(item_size: int = 1) -> None:
        file.seek(_padded(number() * item_size), 1)

    def skip_attributes() -> None:
        for _ in listed():
            skip()
            skip(_ITEM_SIZES[number(4)])

    number()
    for _ in listed():
        skip()
        number()
    skip_attributes()
    begins = []
    for _ in listed():
        skip()
        skip(width)
        skip_attributes()
        file.seek(4 + width, 1)
        begins.append(number(4 if version == 1 else 8))
    return begins
