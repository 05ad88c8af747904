"""The catalogue, one family to a file."""

import importlib
import pkgutil

from topopilot.workflow.node import Node

OPERATIONS: list[type[Node]] = [
    operation
    for module in pkgutil.iter_modules(__path__)
    for operation in getattr(importlib.import_module(f"{__name__}.{module.name}"), "OPERATIONS", ())
]
