"""A node's form, generated from its operation's parameters."""

from functools import cache
from typing import Any

from topopilot.apps.web.facts import hex_color
from topopilot.data.colors import color_table, rgb
from topopilot.errors import BadInput
from topopilot.workflow.node import Node, Root

_USUAL_COLORMAPS = [
    "viridis",
    "inferno",
    "plasma",
    "magma",
    "cividis",
    "kindlmann",
    "turbo",
    "coolwarm",
    "rdbu",
    "terrain",
    "gray",
]
_SWATCH_STOPS = 12
_ONE_OR_PAIRS = {"many": False, "pairs": True}  # A list of pairs is typed in the same box, as JSON.


def form(node: Node) -> list[dict[str, Any]]:
    """The page sends back what was entered as it is, for the gate to judge."""
    schemas, values = _schemas(type(node)), node.params.model_dump(mode="json")
    return [
        {"name": name, "value": value, "help": schemas[name].get("description", "")}
        | _widget(node, name, schemas[name], value)
        for name, value in values.items()
    ]


@cache
def _schemas(operation: type[Node]) -> dict[str, Any]:
    return dict(operation.Parameters.model_json_schema()["properties"])


def _widget(node: Node, name: str, schema: dict[str, Any], value: Any) -> dict[str, Any]:
    options = schema.get("anyOf", [schema])
    shapes = [option for option in options if option.get("type") != "null"]
    shape = next((one for one in shapes if (one.get("type") == "array") == isinstance(value, list)), shapes[0])
    kind, meaning = shape.get("type"), node.Parameters.meanings().get(name)
    many = kind == "array"
    item = (shape.get("items") or shape.get("prefixItems", [{}])[0]) if many else shape
    common = {"many": many, "optional": len(shapes) < len(options)}
    if meaning and meaning.form == "colormap":
        names = dict.fromkeys([value] * isinstance(value, str) + _USUAL_COLORMAPS)
        return common | _ONE_OR_PAIRS | {"widget": "colormap", "swatches": {name: _swatch(name) for name in names}}
    if meaning and meaning.form == "opacity":
        return common | _ONE_OR_PAIRS | {"widget": "text"}
    if meaning and meaning.form == "colors":
        kinds = [kind for kind in dict.fromkeys(["all", *meaning.choices, *value]) if _suits(node, name, {kind: "red"})]
        swatches = {color: hex_color(rgb(color)) for color in value.values()}
        return common | {"widget": "colors", "options": kinds, "swatches": swatches}
    if "enum" in item:
        choices = [choice for choice in item["enum"] if _suits(node, name, [choice] if many else choice)]
        return common | {"widget": "choice", "options": choices}
    if meaning and meaning.form == "arrays" and isinstance(node, Root):
        arrays = dict.fromkeys(array.name for source in node.sources for array in source.header.arrays)
        return common | {"widget": "words", "options": list(arrays)}
    if kind == "boolean":
        return common | ({"widget": "choice", "options": [True, False]} if common["optional"] else {"widget": "switch"})
    if item.get("type") in ("number", "integer"):
        count = shape.get("maxItems") if shape.get("minItems") == shape.get("maxItems") else None
        return common | {"widget": "numbers" if many else "text", "numeric": True, "count": count}
    if item.get("type") == "string":
        return common | ({"widget": "words", "options": []} if many else {"widget": "text"})
    return common | {"widget": "json"}


def _suits(node: Node, name: str, value: Any) -> bool:
    try:
        node.check_values({**dict(node.params), name: value}, [given.type for given in node.inputs])
    except BadInput:
        return False
    return True


@cache
def _swatch(colormap: str) -> list[str]:
    table = color_table(colormap)
    return [hex_color(tuple(table[stop * (len(table) - 1) // _SWATCH_STOPS])) for stop in range(_SWATCH_STOPS + 1)]
