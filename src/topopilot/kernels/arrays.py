"""The type of the NumPy arrays that every layer passes around."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
