"""The words in which the reader is asked to fill a schema in, and the data in its reply."""

import re
from collections.abc import Sequence
from typing import Any

import orjson
import pydantic_core
from rapidfuzz import fuzz

from qcuegraph.json_pointer import follow
from qcuegraph.json_size import has_more_values
from qcuegraph.reader.schema import Schema
from qcuegraph.values.value import Content, Value

MAX_REPLY_VALUES = 20_000
MAX_NEIGHBOURS, MAX_QUOTED_CHARACTERS = 2, 60  # of an item's other values, by which the reader finds its row
MAX_DESCRIPTION_CHARACTERS = 200
MIN_LIKENESS = 50  # out of 100, between two readings of one value
_CODE_FENCE = re.compile(r"```(?:json)?\s*([\[{].*?)```", re.DOTALL)

ONLY_JSON = "Reply with the JSON alone."
_FILL_IN = (
    "Fill in this JSON Schema from the document. Copy names and identifiers exactly as printed. Give every row of a "
    "list, from every page. Use null for whatever the document does not say, even if the schema requires it."
)
_READ_AGAIN = (
    "These values were first read from a small image of a document, and may have been misread. The images show "
    "enlarged parts of it. Read each value again, character by character, and give it in the same form as before. "
    "Give null for one that is not in these parts. Reply with one JSON object that has these keys:"
)


class UnfitReply(ValueError):
    """The reply is not data that fits the schema. The message says why."""


def request_to_fill(schema: Schema, instructions: str | None, fault: UnfitReply | None = None) -> str:
    """`fault` is what was wrong with an earlier reply."""
    parts = [_FILL_IN, schema.text, instructions, f"An earlier reply was refused. {fault}" if fault else None]
    return "\n".join(filter(None, parts))


def request_to_read_again(doubted: Sequence[Value], values: Sequence[Value], instructions: str | None) -> str:
    """`values` are all of the data's."""
    lines = [_READ_AGAIN]
    for value in doubted:
        line = f"{_quoted(value.pointer)}: first read as {_quoted(value.content)}"
        in_item = (other for other in values if value.item and other.item == value.item and other not in doubted)
        beside = [other for other in in_item if other.content is not None]
        if beside:
            quoted = (_quoted(other.content)[:MAX_QUOTED_CHARACTERS] for other in beside[:MAX_NEIGHBOURS])
            line += f", in the row with {' and '.join(quoted)}"
        lines.append(f"{line}. {' '.join(value.description.split())[:MAX_DESCRIPTION_CHARACTERS]}".rstrip())
    return "\n".join(
        filter(None, [*lines, instructions and f"The first reading had these instructions: {instructions}"])
    )


def data_in(reply: str, schema: Schema) -> Any:
    """With null for each absent field. Raises UnfitReply."""
    given = json_in(reply)
    if not schema.faults_in(data := schema.completed(given)):
        return data
    data = schema.completed(schema.mended(given))
    if faults := schema.faults_in(data):
        raise UnfitReply(f"It does not fit the schema. {' '.join(faults)}")
    return data


def json_in(reply: str) -> Any:
    """The object or the list in a reply, which may have a code fence or a sentence around it. Raises UnfitReply."""
    if has_more_values(reply.encode(), MAX_REPLY_VALUES):
        raise UnfitReply(f"It has over {MAX_REPLY_VALUES} values.")
    if not reply.startswith(("{", "[")) and (fenced := _CODE_FENCE.search(reply)):
        reply = fenced[1]
    brackets = sorted((pair for pair in ("{}", "[]") if pair[0] in reply), key=lambda pair: reply.index(pair[0]))
    if reply.startswith(("{", "[")):  # if that is broken, an object or a list inside it must not pass for the data
        brackets = brackets[:1]
    for opening, closing in map(tuple, brackets):
        try:
            return pydantic_core.from_json(reply[reply.index(opening) : reply.rfind(closing) + 1], allow_inf_nan=False)
        except ValueError:
            continue
    raise UnfitReply("It is not JSON.")


def second_reading(reply: Any, value: Value) -> Any:
    """A value from the reply to `request_to_read_again`, or None. Some readers answer in the data's own shape."""
    try:
        is_by_pointer = isinstance(reply, dict) and value.pointer in reply
        content = reply[value.pointer] if is_by_pointer else follow(value.pointer, reply)
    except LookupError:
        return None
    if isinstance(content, dict | list):
        return None
    # A page may show that an amount is below zero only by its column, which a close-up leaves out.
    return -abs(content) if (value.number or 0) < 0 and isinstance(content, int | float) else content


def are_alike(first: Content, second: Content) -> bool:
    """Whether they may be two readings of the same print. A remark such as "not visible" is none."""
    return not isinstance(second, str) or fuzz.ratio(str(first), second) >= MIN_LIKENESS


def _quoted(content: Any) -> str:
    return orjson.dumps(content).decode() if isinstance(content, str) else str(content)
