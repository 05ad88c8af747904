"""A result as plain arrays and back, with no pickle."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from topopilot.data.record import Record
from topopilot.errors import TopoPilotError
from topopilot.kernels.arrays import Array


def to_arrays(record: Record) -> dict[str, Array]:
    """Flatten a record for `numpy.savez`: its arrays under numbered names, and all else as JSON under `layout`."""
    arrays: dict[str, Array] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[key := f"a{len(arrays)}"] = value
            return {"array": key}
        if isinstance(value, Record) and is_dataclass(value):
            name = f"{type(value).__module__}.{type(value).__qualname__}"
            return {"record": name, "fields": {f.name: encode(getattr(value, f.name)) for f in fields(value)}}
        if isinstance(value, dict):
            return {"fields": {name: encode(part) for name, part in value.items()}}
        if isinstance(value, tuple | list):
            return [encode(part) for part in value]
        plain = value.item() if isinstance(value, np.generic) else value
        if not isinstance(plain, str | int | float | None):
            raise TopoPilotError(
                f"A {type(record).__name__} holds a {type(value).__name__}, which the cache can't store. "
                "A result must be a dataclass of arrays, numbers, strings, tuples, dictionaries and other results."
            )
        return plain

    layout = json.dumps(encode(record))
    return {**arrays, "layout": np.frombuffer(layout.encode(), np.uint8)}


def from_arrays(arrays: Mapping[str, Array]) -> Any:
    """Rebuild the record that `to_arrays` flattened."""

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(decode, value))
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return arrays[value["array"]]
        parts = {name: decode(part) for name, part in value["fields"].items()}
        return Record.by_name[value["record"]](**parts) if "record" in value else parts

    return decode(json.loads(arrays["layout"].tobytes()))


def arrays_in(value: Any) -> Iterator[Array]:
    """Every array in a value, however deep in dataclasses, tuples and dictionaries."""
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)
    elif is_dataclass(value):
        for field in fields(value):
            yield from arrays_in(getattr(value, field.name))
