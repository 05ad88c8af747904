"""The tool `describe`: the catalogue and the tutor, on request."""

from contextlib import suppress

from rapidfuzz import process

from topopilot.apps.mcp.calls import ToolCall, ToolReply
from topopilot.apps.mcp.tools import DescribeArguments
from topopilot.commands.roles import Op, Role, with_role
from topopilot.conversation import tutor
from topopilot.conversation.signatures import describable, reference
from topopilot.data.colors import colormap_phrases
from topopilot.errors import BadInput
from topopilot.workflow.panes import RULES
from topopilot.workflow.registry import catalogue

_HEADINGS = {
    Role.LOADER: "Load a field",
    Role.DERIVATION: "Make another field of it",
    Role.PREPARATION: "Remove its noise",
    Role.DESCRIPTOR: "Compute its features",
    Role.FOLLOWER: "Take features further",
    Role.EMBEDDING: "Draw (the ids of these nodes go in views)",
}
_MOST_MATCHES = 4


def describe(call: ToolCall, arguments: DescribeArguments) -> ToolReply:
    """List the operations, or explain each name. It is an error only if none of the names is known."""
    if not arguments.names:
        return ToolReply(_catalogue())
    results = call.state.results
    told = {
        name: "\n".join([f"Result {name}:", *results[name].report]) if name in results else _explained(name)
        for name in arguments.names
    }
    paragraphs = [text or _unknown(name) for name, text in told.items()]
    if not any(told.values()):
        raise BadInput("\n".join(paragraphs))
    return ToolReply(paragraphs)


def _catalogue() -> list[str]:
    sections = ["\n".join([f"{heading}:", *map(_line, with_role(role))]) for role, heading in _HEADINGS.items()]
    more = "A * marks what has no default. Describe an operation for its parameters, or Pane or Figure for titles."
    return [*sections, RULES, more]


def _line(operation: Op) -> str:
    lacking = operation.lacking({})
    parameters = ", ".join(name + "*" * (name in lacking) for name in operation.Parameters.model_fields)
    takes = f" of {' and '.join(map(str, operation.takes))}" if operation.takes else ""
    return f"- {operation.name()}({parameters}){takes}"


def _explained(name: str) -> str:
    """Empty if the name means nothing."""
    words = " ".join(name.lower().replace("-", " ").split())
    if named := [operation for operation in describable().values() if operation.name().lower() == words]:
        return reference(named[0])
    if words.removesuffix("s") == "colormap":
        return f"The colormaps, each reversed by a final _r: {', '.join(sorted(set(colormap_phrases().values())))}."
    parts: list[str] = []
    for spelling in dict.fromkeys((name, words, words.removesuffix("s"))):
        with suppress(BadInput):
            parts = parts or [tutor.term(spelling)]
    called = [operation for operation in catalogue().values() if {words, words.removesuffix("s")} & _words(operation)]
    return "\n\n".join([*parts, *map(reference, called[:_MOST_MATCHES])])


def _words(operation: Op) -> set[str]:
    names = (phrases for meaning in operation.Parameters.meanings().values() for phrases in meaning.names.values())
    phrases = (operation.label, *operation.words, *operation.near_words, *(one for some in names for one in some))
    return {phrase.lower().replace("-", " ") for phrase in phrases}


def _unknown(name: str) -> str:
    owners = {word: key for key, operation in catalogue().items() for word in (key.lower(), *sorted(_words(operation)))}
    nearest = dict.fromkeys(owners[word] for word, *_ in process.extract(name.lower(), list(owners), limit=8))
    return f"Nothing is called {name!r:.80}. The nearest are {', '.join(list(nearest)[:3])}. No names lists all."
