"""The base class of all that the cache can store."""

from typing import ClassVar


class Record:
    """A frozen dataclass of arrays, plain values, tuples and other records, which the cache can store."""

    by_name: ClassVar[dict[str, type["Record"]]] = {}

    def __init_subclass__(cls) -> None:
        Record.by_name[f"{cls.__module__}.{cls.__qualname__}"] = cls
