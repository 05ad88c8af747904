"""The catalogue, in folders by subject, and one family to a file."""

import importlib
import pkgutil

from topopilot.workflow.node import Node

OPERATIONS: list[type[Node]] = [
    operation
    for module in pkgutil.walk_packages(__path__, f"{__name__}.")
    for operation in getattr(importlib.import_module(module.name), "OPERATIONS", ())
]
