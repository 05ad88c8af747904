"""TopoPilot's Python API: every operation of the catalogue by its name, and the functions below.

Names load on first use, so that importing the package, and the command line's start, stay quick.
"""

from importlib import import_module
from typing import Any

from topopilot.imports import importing as _importing
from topopilot.workflow.hook import set_runtime as _set_runtime

_HOMES = {
    "Camera": "data.scene",
    "Figure": "workflow.figure",
    "Pane": "workflow.figure",
    "TopoPilotError": "errors",
    "Workflow": "workflow.workflow",
    "from_pandas": "operations.points.from_table",
    "load_workflow": "workflow.file",
    "main": "apps.script",
    "plot": "runtime.outputs",
    "save_script": "workflow.script",
    "save_workflow": "workflow.file",
    "screenshot": "runtime.outputs",
    "video": "runtime.outputs",
}
# The functions behind the convenience methods of nodes and workflows, such as `node.compute()`.
_RUNTIME = {
    "compute": "runtime.executor",
    "export_node": "runtime.outputs",
    "shown": "runtime.notebook",
    "to_pandas": "runtime.notebook",
    "to_vtk": "runtime.notebook",
    "to_xarray": "runtime.notebook",
}

_set_runtime(lambda name: getattr(_module(_RUNTIME[name]), name))


def _module(name: str) -> Any:
    with _importing():
        return import_module(f"{__name__}.{name}")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(_module(_HOMES[name]), name)
    if name[:1].isupper():
        return _module("workflow.registry").operation_named(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_module("workflow.registry").catalogue()])
