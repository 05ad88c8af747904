"""A node's form, generated from its operation's parameters."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from pydantic_core import to_jsonable_python

from topopilot.apps.web.facts import hex_color
from topopilot.commands.plan import PlanNode, standard_values
from topopilot.commands.roles import Slot
from topopilot.data.colors import USUAL_COLORMAPS, color_table, rgb
from topopilot.errors import BadInput
from topopilot.formats.source import Source
from topopilot.workflow.node import Node, Root, Values
from topopilot.workflow.parameters import Meaning
from topopilot.workflow.types import DataType

_SWATCH_STOPS = 12
_ONE_OR_PAIRS = {"many": False, "pairs": True}  # A list of pairs is typed in the same box, as JSON.


def form(node: Node) -> list[dict[str, Any]]:
    """The page sends back what was entered as it is, for the gate to judge."""
    sources = node.sources if isinstance(node, Root) else ()
    return fields(type(node), node.params.model_dump(mode="json"), [given.type for given in node.inputs], sources)


def fields(
    operation: type[Node], values: Values, types: Sequence[DataType], sources: Sequence[Source] = ()
) -> list[dict[str, Any]]:
    """The form of an operation with these input types, or of a loader of these files. Any value may be lacking."""
    values = to_jsonable_python(operation.Parameters.defaults()) | dict(values)
    arrays = list(dict.fromkeys(array.name for source in sources for array in source.header.arrays))

    def suits(name: str, value: Any) -> bool:
        try:
            operation.check_values({**standard, name: value}, types)
        except BadInput:
            return False
        return True

    standard = standard_values(PlanNode(operation, values))
    found = []
    for name, schema in _schemas(operation).items():
        value, meaning = values.get(name), operation.Parameters.meanings().get(name)
        about = {"name": name, "value": value, "help": schema.get("description", ""), "form": meaning and meaning.form}
        about |= {"axis": meaning and meaning.axis, "isNeeded": Slot(operation, name).is_required}
        found.append(about | _presets(meaning) | _widget(schema, meaning, value, partial(suits, name), arrays))
    return found


@cache
def _schemas(operation: type[Node]) -> dict[str, Any]:
    return dict(operation.Parameters.model_json_schema()["properties"])


def _presets(meaning: Meaning | None) -> dict[str, Any]:
    """The values that have names of their own, or that a question offers, where others can be typed too."""
    named = {**meaning.choices, **meaning.slot_choices} if meaning and meaning.form in ("size", "color") else {}
    presets = [(value, words[0]) for value, words in named.items()]
    if meaning and meaning.everything is not None and meaning.form == "number":
        presets.append((meaning.everything, "all"))
    if meaning and meaning.question and (meaning.form == "formula" or meaning.unit == "fraction"):
        presets += [(answer, answer) for answer, _ in meaning.question.choices]
    return {"presets": [("", "none")] if meaning and meaning.form == "label" else presets}


def _widget(
    schema: dict[str, Any], meaning: Meaning | None, value: Any, suits: Callable[[Any], bool], arrays: list[str]
) -> dict[str, Any]:
    options = schema.get("anyOf", [schema])
    shapes = [option for option in options if option.get("type") != "null"]
    shape = next((one for one in shapes if (one.get("type") == "array") == isinstance(value, list)), shapes[0])
    kind = shape.get("type")
    many = kind == "array"
    item = (shape.get("items") or shape.get("prefixItems", [{}])[0]) if many else shape
    item = item.get("anyOf", [item])[0]
    common = {"many": many, "optional": len(shapes) < len(options)}
    if meaning and meaning.form == "colormap":
        names = dict.fromkeys([value] * isinstance(value, str) + list(USUAL_COLORMAPS))
        return common | _ONE_OR_PAIRS | {"widget": "colormap", "swatches": {name: _swatch(name) for name in names}}
    if meaning and meaning.form == "opacity":
        return common | _ONE_OR_PAIRS | {"widget": "text"}
    if meaning and meaning.form == "colors":
        kinds = [kind for kind in dict.fromkeys(["all", *meaning.choices, *value]) if suits({kind: "red"})]
        swatches = {color: hex_color(rgb(color)) for color in value.values()}
        return common | {"widget": "colors", "options": kinds, "swatches": swatches}
    if "enum" in item:
        choices = [choice for choice in item["enum"] if suits([choice] if many else choice)]
        return common | {"widget": "choice", "options": choices}
    if meaning and meaning.form == "arrays":
        return common | {"widget": "words", "options": arrays}
    if kind == "boolean":
        return common | ({"widget": "choice", "options": [True, False]} if common["optional"] else {"widget": "switch"})
    if item.get("type") in ("number", "integer"):
        count = shape.get("maxItems") if shape.get("minItems") == shape.get("maxItems") else None
        return common | {"widget": "numbers" if many else "text", "numeric": True, "count": count}
    if item.get("type") == "string":
        return common | ({"widget": "words", "options": []} if many else {"widget": "text"})
    return common | {"widget": "json"}


@cache
def _swatch(colormap: str) -> list[str]:
    table = color_table(colormap)
    return [hex_color(tuple(table[stop * (len(table) - 1) // _SWATCH_STOPS])) for stop in range(_SWATCH_STOPS + 1)]
