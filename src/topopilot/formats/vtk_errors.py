"""VTK prints its errors and carries on. This collects them instead."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ERROR = re.compile(r"^ERROR: In .*\n(?:\w+ \(\w+\): )?(.*)", re.MULTILINE)
_WARNING = re.compile(r"^(?:Generic )?Warning: In .*\n(?:\w+ \(\w+\): )?(.*(?:Error|EOF).*)", re.MULTILINE)
_output_window_lock = threading.Lock()


@contextmanager
def collected_errors(warnings: bool = False) -> Iterator[list[str]]:
    """Silences VTK, and on leaving fills the list with the first line of each error.

    Observers won't do: a reader's parser and decompressor report through objects that can't be reached.
    `warnings` adds those that tell of an error, which is how the legacy reader reports missing data.
    """
    from vtkmodules.vtkCommonCore import vtkLogger, vtkObject, vtkOutputWindow, vtkStringOutputWindow

    errors: list[str] = []
    with _output_window_lock:
        window, verbosity = vtkOutputWindow.GetInstance(), vtkLogger.GetCurrentVerbosityCutoff()
        reporting = vtkObject.GetGlobalWarningDisplay()
        collector = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(collector)
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
        vtkObject.GlobalWarningDisplayOn()
        try:
            yield errors
        finally:
            vtkObject.SetGlobalWarningDisplay(reporting)
            vtkLogger.SetStderrVerbosity(verbosity)
            vtkOutputWindow.SetInstance(window)
        output = str(collector.GetOutput())
        errors += _ERROR.findall(output) + (_WARNING.findall(output) if warnings else [])
