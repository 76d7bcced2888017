"""Puts a reader's harmless slips of form right, so that they cost no further call. What is left must fit the schema."""

import re
from typing import Any

from qcuegraph.reader.schema_tree import Json
from qcuegraph.values.amounts import as_amount
from qcuegraph.values.dates import as_date
from qcuegraph.values.wording import letters_of

_SAYS_ABSENT = frozenset(["", "null", "n/a", "-", "–", "—"])  # but not "none", which a form may well say
_MAY_ADD_KEYS = frozenset(["patternProperties", "dependentSchemas", "then", "else"])
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def mended_text(text: str, for_text: Json, for_number: Json) -> Any:
    """`for_text` is the branch of the field's schema that suits a text best, and `for_number` that for a number."""
    choices = {choice.casefold(): choice for choice in for_text.get("enum", []) if isinstance(choice, str)}
    if text in choices.values():
        return text
    if (plain := text.strip().casefold()) in choices or plain in _SAYS_ABSENT:
        return choices.get(plain)
    if for_text.get("format") == "date" and len(days := as_date(text)) == 1:
        (day,) = days
        return f"{day.year}-{day.month:02}-{day.day:02}"
    may_stay_text = _names_type(for_text, "string") and _PLAIN_NUMBER.fullmatch(text)
    if _names_type(for_number, "number", "integer") and not may_stay_text and len(numbers := as_amount(text)) == 1:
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
    return {key: part for key, part in renamed.items() if key in properties or (missing and part is not None)}


def unknown_keys(data: Json, schema: Json) -> list[str]:
    """Those that the schema does not name, unless it says that it takes others."""
    if schema.get("additionalProperties") not in (None, False) or schema.keys() & _MAY_ADD_KEYS:
        return []
    return [key for key in data if key not in schema["properties"]] if schema.get("properties") else []


def unwrapped(data: Any, schema: Json) -> Any:
    """A reader that is asked for a list may give an object that holds only that list."""
    is_wrapped = _names_type(schema, "array") and isinstance(data, dict) and len(data) == 1
    return next((part for part in data.values() if isinstance(part, list)), data) if is_wrapped else data


def _names_type(schema: Json, *names: str) -> bool:
    named = schema.get("type", [])
    return any(name in names for name in ([named] if isinstance(named, str) else named))
