"""JSON Schemas cut down to what a model needs, since every token of them is sent with every request."""

from typing import Any

Schema = dict[str, Any]
_NULL = {"type": "null"}


def lean(schema: Schema, definitions: Schema | None = None) -> Schema:
    """Without titles, references, empty defaults, or the null that leaving a value out already means."""
    definitions = schema.get("$defs", definitions or {})
    kept = {key: value for key, value in schema.items() if key not in ("title", "$defs", "$ref")}
    if "$ref" in schema:
        return lean({**definitions[schema["$ref"].rpartition("/")[2]], **kept}, definitions)
    if kept.get("default") in (None, "", [], {}):
        kept.pop("default", None)
    options = [lean(option, definitions) for option in kept.pop("anyOf", ()) if option != _NULL]
    for key in ("items", "additionalProperties"):
        if isinstance(kept.get(key), dict):
            kept[key] = lean(kept[key], definitions)
    if "properties" in kept:
        kept["properties"] = {name: lean(part, definitions) for name, part in kept["properties"].items()}
    return {**options[0], **kept} if len(options) == 1 else kept | ({"anyOf": options} if options else {})
