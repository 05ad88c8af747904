"""Works out, from the package's source, which code each operation can run.

The source is cut into parts. A module outside `operations` is one part, and counts letter for letter. Inside, where
computation and wording live side by side, each top-level definition is a part, without its comments, docstrings, layout
and wording, since those can't change a result. A part uses those that it imports or names.
"""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from topopilot.imports import imported_names

_OPERATIONS = "topopilot.operations."
# What an operation declares for the conversation alone. See `Node` for each.
_WORDING = {
    "words",
    "near_words",
    "bundles",
    "further_inputs",
    "vague_words",
    "is_new_quantity",
    "column_words",
    "superlatives",
    "positional",
    "guardrails",
    "question",
    "caption",
    "downsizings",
    "suits",
    "needless",
}
# The registry finds the readers through an entry point, and not by an import.
_HIDDEN_USES = {"topopilot.formats.registry": "topopilot.formats.readers.builtin"}


@dataclass(frozen=True)
class CodePart:
    """A hash of some code, and the dotted names of the modules and definitions that it uses."""

    digest: str
    uses: frozenset[str]


def part_named(sources: Mapping[str, bytes], name: str) -> CodePart | None:
    """A module, or a definition in `operations`. `sources` gives each module's text, by its dotted name."""
    module = name if name in sources else name.rpartition(".")[0]
    return _parts_of(module, sources[module]).get(name) if module in sources else None


def reachable(sources: Mapping[str, bytes], start: str) -> dict[str, CodePart]:
    """The part `start` and all that it uses, directly or not, by dotted name. No other module is looked at."""
    found: dict[str, CodePart] = {}
    seen, waiting = {start}, [start]
    while waiting:
        name = waiting.pop()
        # A name that is no part itself belongs to its module. One from another package has no part at all.
        owner = name if part_named(sources, name) else name.rpartition(".")[0]
        if part := part_named(sources, owner):
            found[owner] = part
            waiting += part.uses - seen
            seen |= part.uses
    return found


@lru_cache(maxsize=1024)
def _parts_of(module: str, source: bytes) -> dict[str, CodePart]:
    if not module.startswith(_OPERATIONS):
        hidden = [_HIDDEN_USES[module]] if module in _HIDDEN_USES else []
        return {module: _part(source.decode(), [*imported_names(source.decode(), nested=True), *hidden])}

    tree = ast.parse(source)
    _drop_prose(tree)
    tree = _WithoutAnnotations().visit(tree)
    imports = list(_imports(tree))
    defined: dict[str, list[ast.AST]] = {}
    loose: list[ast.AST] = []
    for statement in tree.body:
        for name in _names_defined(statement):
            defined.setdefault(name, []).append(statement)
        if not _names_defined(statement) and not isinstance(statement, ast.Import | ast.ImportFrom):
            loose.append(statement)

    def part(own: list[ast.AST]) -> CodePart:
        text = _dump(own + loose)
        named = set(re.findall(r"\$(\w+)", text))
        uses = [f"{module}.{name}" for name in named & defined.keys()]
        return _part(text, [*uses, *(target for name, target in imports if name in named)])

    parts = {f"{module}.{name}": _part("", [target]) for name, target in imports}
    parts |= {f"{module}.{name}": part(statements) for name, statements in defined.items()}
    return parts | {module: _part("", parts)}


def _part(text: str, uses: Iterable[str]) -> CodePart:
    used = frozenset(uses)
    return CodePart(hashlib.sha256("\n".join([text, *sorted(used)]).encode()).hexdigest(), used)


def _dump(node: object) -> str:
    """Like `ast.dump`, in a quarter of its time, which a new install waits for. A name has a $ before it."""
    if type(node) is ast.Name:
        return f"${node.id}"
    if type(node) is list:
        return f"[{','.join(map(_dump, node))}]"
    if isinstance(node, ast.AST):
        return f"{type(node).__name__}({','.join([_dump(getattr(node, name, None)) for name in node._fields])})"
    return repr(node)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all statements within it. Unlike `ast.walk`, it skips expressions."""
    yield node
    for block in ("body", "handlers", "orelse", "finalbody", "cases"):
        for inner in getattr(node, block, ()):
            yield from _statements(inner)


def _imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, with the dotted name of what it stands for."""
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name.partition(".")[0], alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((alias.asname or alias.name, f"{node.module}.{alias.name}") for alias in node.names)


def _names_defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return [target.id for target in targets if isinstance(target, ast.Name)]
    return []


def _drop_prose(tree: ast.AST) -> None:
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            unwanted = _WORDING if isinstance(node, ast.ClassDef) else set()
            node.body = [
                one for one in node.body if not _is_docstring(one) and unwanted.isdisjoint(_names_defined(one))
            ]


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


class _WithoutAnnotations(ast.NodeTransformer):
    """Turns `Annotated[T, ...]` into `T`. The rest describes a parameter, whose value is in the key anyway."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Subscript(value=ast.Name(id="Annotated"), slice=ast.Tuple(elts=[plain, *_])):
                return plain
        return node
