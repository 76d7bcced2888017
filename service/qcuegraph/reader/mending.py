"""Puts a reader's harmless slips of form right, so that they cost no further call. What is left must fit the schema."""

from typing import Any

from qcuegraph.reader.schema_tree import Json, as_one, own_choices, types_named
from qcuegraph.values.amounts import as_amount
from qcuegraph.values.dates import as_date
from qcuegraph.values.wording import letters_of

_SAYS_ABSENT = frozenset(["", "null", "n/a", "-", "–", "—"])  # but not "none", which a form may well say
_MAY_ADD_KEYS = "additionalProperties unevaluatedProperties patternProperties dependentSchemas then else".split()


def says_absent(content: Any, schema: Json) -> bool:
    """As "N/A" does, unless the schema lists it."""
    return isinstance(content, str) and content.strip().casefold() in _SAYS_ABSENT and content not in _choices(schema)


def mended_text(text: str, schema: Json) -> Any:
    """A choice in another case, a date in another notation, or a number where no text may be."""
    choices = _choices(schema)
    alike = [choice for choice in choices if isinstance(choice, str) and choice.casefold() == text.strip().casefold()]
    if choices:
        return alike[0] if len(alike) == 1 else text
    for_text = as_one(schema, text)
    if for_text.get("format") == "date" and len(days := as_date(text)) == 1:
        (day,) = days
        return day.in_iso_form()
    types = types_named(for_text)
    must_be_number = ("number" in types or "integer" in types) and "string" not in types
    if must_be_number and not any(map(str.isalpha, text)) and len(numbers := as_amount(text)) == 1:
        (number,) = numbers
        return int(number) if number == number.to_integral_value() else float(number)
    return text


def with_schemas_keys(data: Json, schema: Json) -> Json:
    """An object's keys as the schema spells them: "InvoiceNumber" becomes "invoice_number".

    Where it has all of the schema's properties, whatever else the reader added is dropped.
    """
    properties = schema.get("properties", {})
    if not (unknown := unknown_keys(data, schema)):
        return data
    missing = {letters_of(name): name for name in properties if name not in data}
    names = {key: missing.pop(letters_of(key)) for key in unknown if letters_of(key) in missing}
    renamed = {names.get(key, key): part for key, part in data.items()}
    if properties.keys().isdisjoint(renamed):
        return renamed
    return {key: part for key, part in renamed.items() if key in properties or (missing and part is not None)}


def unknown_keys(data: Json, schema: Json) -> list[str]:
    """Those that the schema does not name, unless it says that it takes others."""
    if any(schema.get(keyword, False) is not False for keyword in _MAY_ADD_KEYS):
        return []
    return [key for key in data if key not in schema["properties"]] if schema.get("properties") else []


def unwrapped(data: Any, schema: Json) -> Any:
    """A reader that is asked for a list may give an object that holds only that list."""
    is_wrapped = "array" in types_named(schema) and isinstance(data, dict) and len(data) == 1
    return next((part for part in data.values() if isinstance(part, list)), data) if is_wrapped else data


def _choices(schema: Any) -> list[Any]:
    """All that it lists, in any branch."""
    if not isinstance(schema, dict):
        return []
    branches = schema.get("anyOf", []) + schema.get("allOf", [])
    return own_choices(schema) + [each for branch in branches for each in _choices(branch)]
