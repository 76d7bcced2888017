"""A caller's JSON Schema: what is refused, what the reader is told, and whether its data fits.

Any property may be null, whatever the schema says, since a field that the document lacks must not be made up.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import Any

import jsonschema_rs
import orjson

from qcuegraph.errors import InvalidRequest
from qcuegraph.json_pointer import pointer_to
from qcuegraph.reader import mending
from qcuegraph.reader.schema_tree import Json, as_one, without_references
from qcuegraph.reader.structured_output import response_format_for
from qcuegraph.values.value import Content, Path, Value

MAX_SCHEMA_BYTES = 64 << 10
TOO_LARGE = f"schema: it may be {MAX_SCHEMA_BYTES >> 10} KB. Split it, or shorten its descriptions."
MAX_VALUES = 50_000  # of the data, with a null for each absent field
MAX_FAULT_CHARACTERS = 200
MAX_FAULTS = 5  # that the reader is told of
# These bound the time that a `pattern` can take.
_PATTERN_LIMITS = jsonschema_rs.FancyRegexOptions(backtrack_limit=20_000, size_limit=1 << 20)


class Schema:
    def __init__(self, given: Json) -> None:
        """Raises InvalidRequest for one that is invalid, is too large, or refers to anything outside itself."""
        try:
            self.text = orjson.dumps(given).decode()
        except orjson.JSONEncodeError:
            raise InvalidRequest("schema: it is nested too deeply, or has a number of over 64 bits.") from None
        if len(self.text.encode()) > MAX_SCHEMA_BYTES:
            raise InvalidRequest(TOO_LARGE)
        self._tree = without_references(orjson.loads(self.text))
        try:
            self._validator = jsonschema_rs.Draft202012Validator(
                self._tree, validate_formats=True, pattern_options=_PATTERN_LIMITS
            )
        except ValueError as error:
            raise InvalidRequest(f"schema: it is not valid JSON Schema. {_describe(error)}") from None
        self._chosen_branches: dict[object, Json] = {}
        self.fields = list(_fields_of(self._tree, ()))
        if not any(field.path for field in self.fields):
            raise InvalidRequest(
                "schema: it asks for nothing. Give an object with `properties`, or an array's `items`."
            )
        self.response_format = response_format_for(self._tree)

    @property
    def has_lists(self) -> bool:
        return any(field.item for field in self.fields)

    def faults_in(self, data: Any) -> list[str]:
        """The first few ways in which the data does not fit."""
        errors = map(_describe, self._validator.iter_errors(_without_nulls(data)))
        return list(islice(chain(self._unknown_keys(self._tree, data, ()), errors), MAX_FAULTS))

    def completed(self, data: Any) -> Any:
        """The data with null for every property that it leaves out or leaves blank. Raises InvalidRequest."""
        return self._completed(self._tree, data, count())

    def mended(self, data: Any) -> Any:
        """For data that does not fit: the same, with its slips of form put right."""
        return self._mended(self._tree, mending.unwrapped(data, self._suited(self._tree, data)))

    def mended_value(self, content: Content, value: Value, data: Any) -> Content:
        """For what is to take the place of one of the data's values."""
        schema = self._part_for(value, data)
        mended: Content = None if mending.says_absent(content, schema) else self._mended(schema, content)
        return mended

    def values_in(self, data: Any) -> list[Value]:
        """Everything in the data that is neither a list nor an object."""
        return list(self._values_in(self._tree, data, ()))

    def response_format_for_values(self, values: Sequence[Value], data: Any) -> Json | None:
        """For an object that has some of the data's values again, each under its pointer."""
        return response_format_for({"properties": {value.pointer: self._part_for(value, data) for value in values}})

    def _part_for(self, value: Value, data: Any) -> Json:
        schema = self._tree
        for step in value.path:
            schema, data = _schema_under(self._suited(schema, data), step), data[step]
        return schema

    def _suited(self, schema: Json, data: Any) -> Json:
        """`as_one` for a part of the tree. The items of a list mostly have one shape, so its choice is remembered."""
        if not schema:
            return schema
        shape = id(schema), type(data), tuple(data) if isinstance(data, dict) else ()
        if shape not in self._chosen_branches:
            self._chosen_branches[shape] = as_one(schema, data)
        return self._chosen_branches[shape]

    def _values_in(self, schema: Json, data: Any, path: Path) -> Iterator[Value]:
        schema = self._suited(schema, data)
        if not isinstance(data, dict | list):
            yield _as_value(schema, path, data)
            return
        for step, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from self._values_in(_schema_under(schema, step), part, (*path, step))

    def _completed(self, schema: Json, data: Any, counter: Iterator[int]) -> Any:
        if next(counter) > MAX_VALUES:
            raise InvalidRequest(f"schema: its data has over {MAX_VALUES} values. Split it, or ask for fewer `pages`.")
        schema = self._suited(schema, data)
        if isinstance(data, list):
            return [self._completed(_schema_under(schema, place), part, counter) for place, part in enumerate(data)]
        if not isinstance(data, dict):
            return data
        completed = {}
        for key, part in (dict.fromkeys(schema.get("properties", {})) | data).items():
            under = _schema_under(schema, key)
            completed[key] = self._completed(under, None if mending.says_absent(part, under) else part, counter)
        return completed

    def _mended(self, schema: Json, data: Any) -> Any:
        if isinstance(data, str):
            return mending.mended_text(data, schema)
        schema = self._suited(schema, data)
        if isinstance(data, list):
            return [self._mended(_schema_under(schema, place), part) for place, part in enumerate(data)]
        if not isinstance(data, dict):
            return data
        parts = mending.with_schemas_keys(data, schema)
        return {key: self._mended(_schema_under(schema, key), part) for key, part in parts.items()}

    def _unknown_keys(self, schema: Json, data: Any, path: Path) -> Iterator[str]:
        """Such a key may hold the value of a property that would otherwise pass for absent."""
        if isinstance(data, dict | list):
            schema = self._suited(schema, data)
            for key in mending.unknown_keys(data, schema) if isinstance(data, dict) else ():
                yield f"The schema has no {pointer_to((*path, key))[:MAX_FAULT_CHARACTERS]}."
            for step, part in data.items() if isinstance(data, dict) else enumerate(data):
                yield from self._unknown_keys(_schema_under(schema, step), part, (*path, step))


def _describe(error: ValueError) -> str:
    where = pointer_to(getattr(error, "instance_path", []))
    message = getattr(error, "message", str(error))
    return (f"At {where}: {message}" if where else message)[:MAX_FAULT_CHARACTERS]


def _schema_under(schema: Json, step: str | int) -> Json:
    if isinstance(step, str):
        found = schema.get("properties", {}).get(step, schema.get("additionalProperties"))
    else:
        in_order = schema.get("prefixItems", [])
        found = in_order[step] if step < len(in_order) else schema.get("items")
    return found if isinstance(found, dict) else {}


def _as_value(schema: Json, path: Path, content: Any) -> Value:
    return Value(path, content, str(schema.get("description", "")), is_choice="enum" in schema or "const" in schema)


def _fields_of(schema: Json, path: Path) -> Iterator[Value]:
    """What the schema asks for, with one item of each list."""
    schema = as_one(schema)
    steps: list[str | int] = list(schema.get("properties", {}))
    if "items" in schema or "prefixItems" in schema or (path and schema.get("type") == "array"):
        steps.append(0)
    if isinstance(schema.get("additionalProperties"), dict):
        steps.append("")
    for step in steps:
        yield from _fields_of(_schema_under(schema, step), (*path, step))
    if not steps:
        yield _as_value(schema, path, None)


def _without_nulls(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_nulls(part) for key, part in data.items() if part is not None}
    return list(map(_without_nulls, data)) if isinstance(data, list) else data
