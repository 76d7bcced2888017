"""Turns a caller's JSON Schema into a plain tree of bounded size, with every `$ref` written out."""

from typing import Any
from urllib.parse import unquote

import orjson

from qcuegraph.errors import InvalidRequest
from qcuegraph.json_pointer import follow

Json = dict[str, Any]

MAX_PARTS = 4000  # of the tree
MAX_BYTES = 1 << 20  # of what those say, as a long `enum` does for every field that refers to it
MAX_PATTERNS = 200
MAX_DEPTH = 32
MAX_REPEATS = 4  # times that a definition may lie within itself. Data that is nested deeper does not fit

_ONE_SCHEMA = frozenset(
    "items additionalProperties unevaluatedItems unevaluatedProperties propertyNames contains not if then else".split()
)
_LIST_OF_SCHEMAS = frozenset("allOf anyOf oneOf prefixItems".split())
_SCHEMAS_BY_NAME = frozenset("properties patternProperties dependentSchemas".split())
_HOLD_SCHEMAS = _ONE_SCHEMA | _LIST_OF_SCHEMAS | _SCHEMAS_BY_NAME
_CONDITIONS = frozenset(["not", "if", "contains"])
_ASK_FOR_PRESENCE = frozenset(["required", "dependentRequired", "minProperties"])
_LEFT_OUT = frozenset(
    "$schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $defs definitions dependencies additionalItems "
    "contentSchema default examples".split()
)
_NOTHING_IS_FETCHED = "schema: a `$ref` must point within it, as `#/$defs/Item` does. No URL or file is fetched."
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_TYPES: dict[str, type | tuple[type, ...]] = {
    "object": dict, "array": list, "string": str, "boolean": bool, "integer": int, "number": (int, float)
}  # fmt: skip


def without_references(root: Json) -> Json:
    """In the terms of draft 2020-12. It requires no property, and of formats it keeps only `date`.

    Raises InvalidRequest. What is wrong in any other way is left as it is, for the validator to name.
    """
    _refuse_outside_references(root)
    tree = _Writer(root).write(root, followed=(), depth=0, is_condition=False)
    return tree if isinstance(tree, dict) else {}


def as_one(schema: Any, data: Any = None) -> Json:
    """One schema for a part of the tree: all of its `allOf`, and the branch of its `anyOf` that suits the data best."""
    if not isinstance(schema, dict):
        return {}
    if "allOf" not in schema and "anyOf" not in schema:
        return schema
    parts = [as_one(part, data) for part in schema.get("allOf", [])]
    if branches := [as_one(branch, data) for branch in schema.get("anyOf", [])]:
        parts.append(max(branches, key=lambda branch: _suitability(branch, data)))
    return merged([*parts, {key: value for key, value in schema.items() if key not in ("allOf", "anyOf")}])


def merged(parts: list[Json]) -> Json:
    """Later parts' keywords win, and properties add up."""
    whole = {key: value for part in parts for key, value in part.items()}
    if "properties" in whole:
        whole["properties"] = {name: each for part in parts for name, each in part.get("properties", {}).items()}
    return whole


def types_named(schema: Json) -> list[str]:
    """Empty where it names none."""
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else named


def own_choices(schema: Json) -> list[Any]:
    """What its `const` or its `enum` allows."""
    choices: list[Any] = [schema["const"]] if "const" in schema else schema.get("enum", [])
    return choices


def _suitability(branch: Json, data: Any) -> tuple[bool, bool, int, int]:
    types = [_TYPES[name] for name in types_named(branch) or _TYPES if name in _TYPES]
    has_type = any(data is None or isinstance(data, each) for each in types)
    properties, keys = branch.get("properties", {}), data if isinstance(data, dict) else {}
    return has_type, bool(types), sum(key in properties for key in keys), -len(properties) if keys else len(properties)


class _Writer:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._parts = self._bytes = self._patterns = 0

    def write(self, schema: Any, followed: tuple[str, ...], depth: int, is_condition: bool) -> Any:
        """`followed` are the references that led here."""
        self._count(schema, depth)
        if not isinstance(schema, dict):
            return schema

        def inner(part: Any, keyword: str) -> Any:
            return self.write(part, followed, depth + 1, is_condition or keyword in _CONDITIONS)

        written: Json = {}
        for keyword, value in _in_new_terms(schema).items():
            if keyword in _ONE_SCHEMA:
                written[keyword] = inner(value, keyword)
            elif keyword in _LIST_OF_SCHEMAS and isinstance(value, list):
                written[keyword] = [inner(part, keyword) for part in value]
            elif keyword in _SCHEMAS_BY_NAME and isinstance(value, dict):
                written[keyword] = {name: inner(part, keyword) for name, part in value.items()}
            elif keyword not in _REFERENCES and (is_condition or not _is_lifted(keyword, value)):
                written[keyword] = value
        for reference in (schema[keyword] for keyword in _REFERENCES if keyword in schema):
            target = self._resolve(reference)
            if followed.count(reference) >= MAX_REPEATS:
                return False
            target = self.write(target, (*followed, reference), depth + 1, is_condition)
            written = {"allOf": [target, written]} if written else target
        return written

    def _count(self, schema: Any, depth: int) -> None:
        self._parts += 1
        if isinstance(schema, dict):
            own = {keyword: value for keyword, value in schema.items() if keyword not in _HOLD_SCHEMAS | _LEFT_OUT}
            self._bytes += len(orjson.dumps(own))
            by_pattern = schema.get("patternProperties")
            self._patterns += ("pattern" in schema) + (len(by_pattern) if isinstance(by_pattern, dict) else 0)
        if self._parts > MAX_PARTS or self._bytes > MAX_BYTES or self._patterns > MAX_PATTERNS or depth > MAX_DEPTH:
            raise InvalidRequest(
                f"schema: it is too large. With each `$ref` written out, it may have {MAX_PARTS} parts and "
                f"{MAX_PATTERNS} patterns, nested {MAX_DEPTH} deep. Split it."
            )

    def _resolve(self, reference: Any) -> Any:
        if not _points_within(reference):
            raise InvalidRequest(_NOTHING_IS_FETCHED)
        try:
            return follow(unquote(reference), self._root)
        except LookupError:
            raise InvalidRequest(f"schema: there is nothing at the `$ref` {reference[:80]!r}.") from None


def _points_within(reference: Any) -> bool:
    return isinstance(reference, str) and (reference == "#" or reference.startswith("#/"))


def _refuse_outside_references(part: Any) -> None:
    """Also those in a definition that nothing uses."""
    if isinstance(part, dict) and isinstance(part.get("$ref"), str) and not _points_within(part["$ref"]):
        raise InvalidRequest(_NOTHING_IS_FETCHED)
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _refuse_outside_references(inner)


def _in_new_terms(schema: Json) -> Json:
    """With nulls for absent fields, several of a `oneOf` may fit, so it becomes an `anyOf`."""
    schema = {keyword: value for keyword, value in schema.items() if keyword not in _LEFT_OUT}
    if "oneOf" in schema and "anyOf" not in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if isinstance(schema.get("anyOf"), list):  # zod writes an optional field with a branch that nothing fits
        schema["anyOf"] = [branch for branch in schema["anyOf"] if branch != {"not": {}}] or schema["anyOf"]
    if isinstance(schema.get("items"), list):  # a tuple, as draft 7 writes it
        schema["prefixItems"] = schema.pop("items")
    return schema


def _is_lifted(keyword: str, value: Any) -> bool:
    """Whether a rule is not held against the reader. One that is malformed stays, so that it is refused."""
    if keyword == "format":  # a page's "www.example.com" is no `uri`, and is still the right value
        return isinstance(value, str) and value != "date"
    return keyword in _ASK_FOR_PRESENCE and isinstance(value, list if keyword == "required" else dict | int)
