"""Random well-typed workflows over whatever the catalogue holds, with values drawn from the parameters' schemas."""

from contextlib import suppress
from functools import cache
from random import Random

from matplotlib import colormaps

from topopilot.data.colors import color_names
from topopilot.errors import BadInput
from topopilot.workflow.guardrails import OnPreparation, ShownWith
from topopilot.workflow.node import Embedding, Root
from topopilot.workflow.registry import catalogue
from topopilot.workflow.sketch import Sketch
from topopilot.workflow.workflow import Workflow

_TRIES, _LONGEST_CHAIN = 40, 6
_OPENINGS = [
    *({"path": path} for path in ("hills.vti", "block.vti", "days", "gusts", "eddy.vti", "load.vti", "shear.vti")),
    *({"path": path} for path in ("water.cube", "forecast.nc", "ridge.heights")),
    {"path": "air.vti", "array": "damp"},
    {"path": "air.vti", "arrays": ["damp", "heat"]},
    {"path": "Ann's runs/run 7.vti", "array": "sea level"},
    {"path": "Ann's runs/run 7.vti", "array": "maxima"},
    {"path": "ocean.nc", "array": "theta"},
    {"path": "ocean.nc", "arrays": ["u", "v", "w"], "vertical": "up"},
    {"path": ["hills.vti", "range.vti"], "arrays": ["height", "height"]},
    {"path": "stress.vti", "arrays": ["stress"], "order": "xx,yy,zz,xy,xz,yz"},
    {"path": "stress.vti", "array": "stress[2]"},
    {"path": "shear.vti", "arrays": ["xx", "yx", "xy", "yy"], "order": "xx,yx,xy,yy"},
    {"path": "stack.npy", "axes": "t,y,x"},
    {"path": "stack.npy", "axes": "z,y,x", "spacing": "0.5 x 0.5 x 2 mm"},
    *(
        {"path": path, "time_unit": "hours", **said, **arrays}
        for path, said in {"wells.csv": {"triangulate": "surface"}, "bay.nc": {"mesh_file": "bay_grid.nc"}}.items()
        for arrays in ({"array": "u"}, *({"arrays": [*names]} for names in ("uv", "uvw", "uvwq")))
    ),
    {"path": "matrix.csv", "edges": "values"},
    {"path": "dump1.raw", "shape": "7x6", "dtype": "float32"},
    {"path": ["matrix.csv", "other.csv"], "edges": "values", "frame": "grid"},
    *({"path": "matrix.csv", "arrays": ["values"] * n, "edges": "values", "frame": "world"} for n in (3, 4)),
    *(
        {**stored, **entries}
        for width, entries in {2: {}, 3: {"order": "xx,yy,xy"}, 4: {"order": "xx,xy,yx,yy"}}.items()
        for stored in (
            {"path": f"parts{width}.npy", "axes": "y,x,c"},
            {"path": f"dump{width}.raw", "shape": f"{width}x7x6", "dtype": "float32", "axes": "c,x,y"},
        )
    ),
]
"""No schema tells which texts suit a file."""

_FORMULAS = ["sqrt(abs(f))", "-f", "f ** 2 + x", "2*f - 1e-3", "f - g", "f * g / (1 + h**2)"]
_KINDS = ["all", "minimum", "maximum", "saddle", "1-saddle", "source", "sink", "center", "wedge", "trisector", "bond"]
_TIMES = [0, 48, 96.0, 192, 240, "2020-03-01", "2020-03-02", "2020-03-04T00:00", "2020-03"]


@cache
def _schemas(operation):
    return operation.Parameters.model_json_schema().get("properties", {})


def given_parameters(node):
    defaults = node.Parameters.defaults()
    return {name for name, value in node.params if value != defaults.get(name, ...)}


def _sketch(node):
    return Sketch(type(node), tuple(map(_sketch, node.inputs)), dict(node.params), type=node.type)


def _keeps_guardrails(pane):
    """A rule on preparation can be waived in words."""
    drawn = [*map(_sketch, pane)]
    steps = [step for embedding in drawn for step in embedding.lineage()]
    rails = [(rail, step) for step in steps for rail in step.operation.guardrails]
    return all(isinstance(rail, OnPreparation) or rail.holds(step, drawn) for rail, step in rails)


class Workflows:
    """Nodes are grown on a common stock, so that the layers of a workflow often share their first steps."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.stock = folder, Random(seed), []
        loaders = [operation for operation in catalogue().values() if issubclass(operation, Root)]
        for loader in loaders:
            for opening in _OPENINGS:
                with suppress(BadInput):
                    self.stock.append(loader(**self._located(opening)))
        others = [operation for operation in catalogue().values() if not issubclass(operation, Root | Embedding)]
        series = [root for root in self.stock if root.type.steps]
        for operation in others * 2:
            suitable = [root for root in series if operation.takes[0].admits(root.type)]
            firsts = [None, *self.random.sample(suitable, min(len(suitable), 1))]
            self.stock += filter(None, [self._node(operation, first=first) for first in firsts])

    def using(self, operation, parameter=None, inputs=0):
        """A workflow with the operation, on at least so many inputs, and with the parameter not at its default."""
        for attempt in range(_TRIES * 3):
            # The stock may hold nothing that suits the parameter, such as tracks with times for a duration.
            first = self._fresh_input(operation) if attempt > 2 and operation.takes else None
            node = self._node(operation, parameter, first)
            if node and len(node.inputs) >= inputs and (drawn := self._drawn(node)):
                with suppress(BadInput):
                    return self._around(drawn)
        raise AssertionError(f"No workflow was found for {operation.name()} with {parameter}.")

    def _fresh_input(self, operation, series=False):
        """The end of a new chain from a file to what the operation takes, or None."""
        takes = operation.takes[0]
        series = series or takes.series
        roots = [node for node in self.stock if not node.inputs and takes.admits(node.type)]
        if roots := [root for root in roots if root.type.steps or not series]:
            return self.random.choice(roots)
        makers = [one for one in catalogue().values() if one.takes and issubclass(one.gives, takes.data)]
        makers = [one for one in makers if not issubclass(one.gives, one.takes[0].data) and one is not operation]
        maker = self.random.choice(makers) if makers else None
        node = maker and self._node(maker, first=self._fresh_input(maker, series))
        return node if node and takes.admits(node.type) else None

    def _around(self, drawn):
        panes = [self._with_companions(drawn)]
        if not _keeps_guardrails(panes[0]):
            raise BadInput("It breaks a guardrail.")
        for _ in range(self.random.choice([0, 0, 1, 1, 2, 3])):
            near = [node for node in drawn.lineage() if not isinstance(node, Embedding)]
            if not (other := self._drawn(self.random.choice(near if self.random.random() < 0.7 else self.stock))):
                continue
            at = self.random.randrange(len(panes) + 1)
            pane = [*dict.fromkeys([*(panes[at] if at < len(panes) else ()), *self._with_companions(other)])]
            with suppress(BadInput):
                if Workflow([pane]) and _keeps_guardrails(pane):
                    panes[at : at + 1] = [pane]
        self.random.shuffle(panes)
        steps = Workflow(panes).steps
        return Workflow(panes, step=self.random.randrange(steps) if steps and self.random.random() < 0.4 else None)

    def _with_companions(self, drawn):
        subject = drawn.inputs[0]
        rails = [rail for rail in drawn.guardrails if isinstance(rail, ShownWith) and type(subject) is rail.subject]
        companions = [self._node(rail.companion, first=subject.inputs[0]) for rail in rails]
        return [drawn, *filter(None, map(self._drawn, companions))]

    def _drawn(self, node):
        """Goes on from the node until an embedding ends the chain."""
        while node and not isinstance(node, Embedding):
            fitting = [one for one in catalogue().values() if one.takes and one.takes[0].admits(node.type)]
            endings = [one for one in fitting if issubclass(one, Embedding)]
            is_enough = len([*node.lineage()]) >= _LONGEST_CHAIN or self.random.random() < 0.3
            if not (choices := endings if endings and is_enough else fitting):
                return None
            node = self._node(self.random.choice(choices), first=node)
        return node

    def _node(self, operation, parameter=None, first=None):
        for _ in range(_TRIES):
            required = [name for name, info in operation.Parameters.model_fields.items() if info.is_required()]
            chance = 0.1 if issubclass(operation, Root) else 0.4
            names = [n for n in _schemas(operation) if n in (parameter, *required) or self.random.random() < chance]
            values = {name: self._value(operation, name) for name in names}
            if issubclass(operation, Root):
                values = {name: value for name, value in values.items() if value is not None}
                values |= self._located(self.random.choice(_OPENINGS))
            with suppress(BadInput):
                node = operation.build(self._inputs(operation, values, first), values)
                given = {name: value for name, value in values.items() if name in given_parameters(node)}
                if not operation.lacking(given) and (parameter is None or parameter in given):
                    return node
        return None

    def _inputs(self, operation, values, first):
        inputs = [first] if first else []
        while len(inputs) < operation.input_count(values):
            takes = operation.takes[min(len(inputs), len(operation.takes) - 1)]
            fitting = [node for node in self.stock if takes.admits(node.type)]
            fitting = [node for node in fitting if len([*node.lineage()]) < 5] or fitting
            alike = [node for node in fitting if inputs and node.type.grid.size == inputs[0].type.grid.size]
            if not fitting:
                raise BadInput("Nothing in stock fits.")
            inputs.append(self.random.choice(alike or fitting))
        return inputs

    def _located(self, opening):
        path = opening["path"]
        return opening | {"path": self.folder / path if isinstance(path, str) else [self.folder / one for one in path]}

    def _value(self, operation, name):
        meaning, pick = operation.Parameters.meanings().get(name), self.random.choice
        match meaning and meaning.form:
            case "formula":
                return pick(_FORMULAS)
            case "time":
                return pick(_TIMES)
            case "duration":
                return pick(["6 hours", "36 hours", "1.5 days", 96.0])
            case "colormap":
                return pick(sorted(colormaps))
            case "color":
                return pick([pick(sorted(color_names())), f"#{self.random.randrange(2**24):06x}"])
            case "column":
                return pick(["value", "persistence", "kind", "size", "speed", "x"])
            case "colors":
                colors = [pick(sorted(color_names())), f"#{self.random.randrange(2**24):06x}"]
                return {pick(_KINDS): pick(colors) for _ in range(pick([1, 1, 2]))}
        return self._of_schema(_schemas(operation)[name], None if issubclass(operation, Root) else _KINDS[1:])

    def _of_schema(self, schema, texts):
        random = self.random
        if "anyOf" in schema:
            return self._of_schema(random.choice([one for one in schema["anyOf"] if one["type"] != "null"]), texts)
        if "enum" in schema:
            return random.choice(schema["enum"])
        match schema["type"]:
            case "boolean":
                return random.random() < 0.5
            case "string":
                return texts and random.choice(texts)
            case "integer":
                low = schema.get("minimum", 0)
                return random.randint(low, min(schema.get("maximum", 5000), low + random.choice([3, 3, 5, 5000])))
            case "number":
                low, high = schema.get("minimum", schema.get("exclusiveMinimum", -3)), schema.get("maximum", 9)
                number = random.uniform(low, high)
                return random.choice([round(number), round(number, 2), number, number * 1e-7, number * 1e17])
            case "array" if "prefixItems" in schema:
                return sorted(self._of_schema(part, texts) for part in schema["prefixItems"])
            case "array":
                least = schema.get("minItems", 0)
                count = random.randint(least, min(schema.get("maxItems", 3), 3))
                parts = [self._of_schema(schema["items"], texts) for _ in range(count)]
                if order := schema["items"].get("enum"):
                    return [choice for choice in order if choice in parts]
                return None if None in parts else parts
        raise AssertionError(f"No value can be drawn from {schema}.")
