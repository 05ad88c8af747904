"""The cases of the wide benchmark, found from the registries of operations and readers, and from the writers."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from wide_files import FORMATS, VALUES, fields, noise

import topopilot as tp
from topopilot.errors import BadParameter, TopoPilotError
from topopilot.formats.export import suffixes
from topopilot.formats.registry import reader_type, readers
from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.registry import catalogue

# In place of those that would leave little to do on a large field.
OTHER_VALUES = {"Crop": {"x": [1, 1e6]}, "FilterPoints": {"x": [1, 1e6]}}
SORTS_FOR_EACH = 2
LONGEST_CHAIN = 5


@dataclass(frozen=True)
class Case:
    """`kind` is operation, reader or writer. With no `node`, `on` says why it can't be timed."""

    kind: str
    name: str
    on: str
    node: Node | None = None
    suffix: str = ""


def chains(loader, twin=None):
    """One node of each operation that can follow the loader, by the shortest chain. `twin` has those of other data."""
    made = {loader.name(): loader}
    for _ in range(LONGEST_CHAIN):
        for name, node in list(_followers(made, twin or made)):
            made.setdefault(name, node)
    return made


def _followers(made, twin):
    for name, operation in catalogue().items():
        if name not in made and not issubclass(operation, Root):
            inputs = [
                [node for node in (twin if takes in operation.takes[:place] else made).values() if _feeds(node, takes)]
                for place, takes in enumerate(operation.takes)
            ]
            for first in inputs[0] if all(inputs) else ():
                with suppress(TopoPilotError):
                    values = OTHER_VALUES.get(name) or VALUES.get(name, {})
                    yield name, operation(first, *(nodes[0] for nodes in inputs[1:]), **values)
                    break


def _feeds(node, takes):
    return takes.admits(node.type) and not node.type.blocks


def usual_picture(node):
    """An embedding of the node, if it can be drawn."""
    if isinstance(node, Embedding):
        return node
    return next((one for _, one in _followers({"": node}, {"": node}) if isinstance(one, Embedding)), None)


class Cases:
    """All cases at one size. Files are written in the folder as they are needed."""

    def __init__(self, folder, samples, seed):
        self._folder, self._samples, self._seed = folder, samples, seed
        self._fields, self._twins = fields(folder, samples, seed), fields(folder, samples, seed + 1)
        self.chains = cache(lambda sort: chains(self._fields[sort](), chains(self._twins[sort]())))

    def operations(self, sorts=()):
        """Each on all of these sorts of field, or else on those that reach it by the shortest chain."""
        for name in catalogue():
            nodes = {sort: self.chains(sort)[name] for sort in sorts or self._fields if name in self.chains(sort)}
            lengths = {sort: len(list(node.lineage())) for sort, node in nodes.items()}
            nearest = [sort for sort in nodes if lengths[sort] == min(lengths.values())][:SORTS_FOR_EACH]
            yield from (Case("operation", name, sort, nodes[sort]) for sort in (nodes if sorts else nearest))
            if not nodes and not sorts:
                yield Case("operation", name, "no field here suits it")

    def writers(self, sorts=()):
        """Each class of result in its most usual format, and each other format for one result that it holds."""
        seen = set()
        nodes = [(sort, node) for sort in sorts or self._fields for node in self.chains(sort).values()]
        for sort, node in sorted(nodes, key=lambda found: len(list(found[1].lineage()))):
            data = node.type.data
            for place, suffix in enumerate(() if node.type.blocks else suffixes(data, node.type.grid)):
                if (key := (suffix, data.has_form("samples")) if place else data) not in seen:
                    seen.add(key)
                    yield Case("writer", f"{suffix} {data.__name__}", sort, node, suffix)

    def readers(self, others=()):
        """Each on a file that is made here, if one can be, and on those of the `others` that it reads."""
        for reader in readers():
            made = filter(None, (self._file(suffix) for suffix in reader.suffixes))
            files = [*made, *((path, {}) for path in others if reader_type(path) is reader)]
            for path, told in files:
                name, on = reader.__name__, path.name if path in others else path.suffix
                try:
                    yield Case("reader", name, on, _loader(path, told), path.suffix)
                except TopoPilotError as error:
                    yield Case("reader", name, f"{on}: {error}")
            if not files:
                yield Case("reader", reader.__name__, "no file: give one with --files")

    def _file(self, suffix):
        path, write = self._folder / f"read{suffix}", FORMATS.get(suffix, [None])[0]
        if write:
            write(path, block := noise(self._samples, 3, self._seed)[0])
            return path, {
                "shape": "x".join(map(str, block.shape[::-1])),
                "dtype": "float32",
            } if suffix == ".raw" else {}
        for sort in ("3D", "mesh"):
            field = next(iter(self.chains(sort).values()))
            if suffix in suffixes(field.type.data, field.type.grid):
                return field.export(path)[0], {}
        return None


def _loader(path, told):
    """It answers each question about the file with the first choice."""
    while True:
        try:
            return tp.LoadScalarField(path, **told)
        except BadParameter as question:
            if not question.choices or question.parameter in told:
                raise
            told = told | {question.parameter: question.choices[0]}
