"""Failures that are explained to the user in one message, with no traceback."""

import errno
import shlex
from collections.abc import Iterator
from contextlib import contextmanager


class TopoPilotError(Exception):
    """The message names the cause, and is fit to show as it is."""


class BadInput(TopoPilotError):
    """A file, a workflow or a value can't be used."""


class BadParameter(BadInput):
    """One parameter is at fault, so a conversation can ask for it again."""

    def __init__(self, parameter: str, message: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(parameter, message, choices)
        self.parameter, self.message, self.choices = parameter, message, choices

    def __str__(self) -> str:
        return self.message


class Impossible(BadInput):
    """What was asked for doesn't exist for this data, whatever the parameters."""


class MissingInput(BadParameter, Impossible):
    """This data needs a further input, which a conversation can ask for by its name."""


class UnknownOperation(BadInput, AttributeError):
    """The catalogue lacks it. In Python, an operation is an attribute of the package."""


class Unavailable(TopoPilotError):
    """A language model's server can't be reached, or won't serve this user just now."""


class NotInstalled(TopoPilotError):
    """A feature needs a package that this installation lacks."""


class Cancelled(TopoPilotError):
    """The user stopped the computation."""


@contextmanager
def needing(requirement: str, feature: str) -> Iterator[None]:
    """Wrap the import of a package that may be absent, so that the user is told the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        command = shlex.join(["pip", "install", requirement])
        raise NotInstalled(f"{feature} needs {error.name}, which isn't installed. Run: {command}") from error


def explain(error: BaseException) -> str:
    """One line for any failure, the system's included."""
    if isinstance(error, TopoPilotError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There isn't enough memory for this computation."
    if isinstance(error, OSError):
        cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or str(error)
        return f"{error.filename}: {cause}." if error.filename else f"The system reports: {cause}."
    return f"TopoPilot failed unexpectedly ({type(error).__name__}: {error})."


def presentable(error: Exception) -> TopoPilotError:
    """Any failure as an error that another process can unpickle and show."""
    return error if isinstance(error, TopoPilotError) else TopoPilotError(explain(error))
