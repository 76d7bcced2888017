"""A schema as a reader's structured output takes it, in the subset that OpenAI's strict mode and vLLM share.

It gives only the data's shape. A rule such as `pattern` is left to the check of the reply, since a reader that is
forced to obey it would change what it has read.
"""

from typing import Any

from qcuegraph.reader.schema_tree import Json, merged, own_choices, types_named

_NULL = {"type": "null"}
_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def response_format_for(tree: Json) -> Json | None:
    """None for a schema whose shape is open, as that of an object with any keys is. The prompt alone then gives it."""
    try:
        shape = _shape_of(tree)
    except _OpenShape:
        return None
    if shape.get("type") != "object":
        return None
    return {"type": "json_schema", "json_schema": {"name": "extraction", "strict": True, "schema": shape}}


class _OpenShape(Exception):
    pass


def _shape_of(schema: Any) -> Json:
    schema = _with_all_of_merged(schema)
    if "anyOf" in schema and "properties" not in schema:
        return {"anyOf": [option for branch in schema["anyOf"] if branch for option in _options(_shape_of(branch))]}
    choices = own_choices(schema)
    types = _types_of(schema, choices)
    if len(types) > 1:
        return {"anyOf": [_shape_of(schema | {"type": name}) for name in types]}
    shape: Json = {"type": types[0]}
    if types == ["object"]:
        shape |= _object_shape(schema)
    elif types == ["array"]:
        shape["items"] = _shape_of(schema.get("items"))
    elif fitting := [choice for choice in choices if choice is not None and types != ["null"]]:
        shape["enum"] = fitting
    elif types == ["string"] and "format" in schema:
        shape["format"] = schema["format"]
    return shape


def _with_all_of_merged(schema: Any) -> Json:
    if schema is False:
        return _NULL
    if not isinstance(schema, dict) or "prefixItems" in schema:
        raise _OpenShape
    own = {keyword: value for keyword, value in schema.items() if keyword != "allOf"}
    return merged([*map(_with_all_of_merged, schema.get("allOf", [])), own])


def _types_of(schema: Json, choices: list[Any]) -> list[str]:
    implied = ["object"] if "properties" in schema else ["array"] if "items" in schema else []
    types = types_named(schema) or implied or [_TYPE_NAMES.get(type(each), "") for each in choices]
    if not types or "" in types:
        raise _OpenShape
    return list(dict.fromkeys(types))


def _object_shape(schema: Json) -> Json:
    """Strict mode requires every property, so an absent one is null."""
    has_other_keys = schema.get("additionalProperties") or schema.keys() & {"patternProperties", "anyOf", "then"}
    if not schema.get("properties") or has_other_keys:
        raise _OpenShape
    properties = {name: _or_null(_shape_of(each)) for name, each in schema["properties"].items()}
    return {"properties": properties, "required": list(properties), "additionalProperties": False}


def _or_null(shape: Json) -> Json:
    return {"anyOf": [*(option for option in _options(shape) if option != _NULL), _NULL]}


def _options(shape: Json) -> list[Json]:
    options: list[Json] = shape.get("anyOf", [shape])
    return options
