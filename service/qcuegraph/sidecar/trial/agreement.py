"""Whether two replies to one request say the same. JSON and calls to tools are compared field by field."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from qcuegraph.json_pointer import pointer_to
from qcuegraph.reader.filling import CODE_FENCE
from qcuegraph.reader.replies import without_thoughts
from qcuegraph.sidecar.replies import RelayedReply

# With its sign or its accountant's bracket, and with any letters that it touches, as in an identifier.
_NUMBER = re.compile(r"[-−(]?[$€£¥]?(?<![A-Za-z\d])[A-Za-z]*\d(?:[A-Za-z\d]|[.,]\d)*")

Result = Literal[
    "same",
    "same_numbers",  # prose in other words, with the same numbers in the same order
    "different",
    "rejected",  # the reader took the original, and refused the second request as a bad one
    "failed",  # the second call got no reply, which says nothing about its images
]


@dataclass(frozen=True)
class Comparison:
    """Fields are named by their JSON Pointers. Prose has none."""

    result: Result
    same_fields: list[str] = field(default_factory=list)
    different_fields: list[str] = field(default_factory=list)


class _Content(NamedTuple):
    fields: dict[str, tuple[type, Any]]  # each value after its type, since Python takes true for 1
    prose: str  # whatever is not JSON


def compare(original: RelayedReply, second: RelayedReply) -> Comparison:
    """A field that only one of them has is a different one."""
    first, other = _content_of(original), _content_of(second)
    numbers = _NUMBER.findall(first.prose)
    has_same_numbers = numbers == _NUMBER.findall(other.prose)
    if not first.fields and not other.fields:
        if first.prose == other.prose:
            return Comparison("same")
        return Comparison("same_numbers" if numbers and has_same_numbers else "different")

    pointers = list(first.fields | other.fields)
    same = [pointer for pointer in pointers if first.fields.get(pointer) == other.fields.get(pointer)]
    different = [pointer for pointer in pointers if first.fields.get(pointer) != other.fields.get(pointer)]
    # The words beside the data, such as "Here is the invoice", count only for the numbers in them.
    return Comparison("same" if has_same_numbers and not different else "different", same, different)


def says_nothing(reply: RelayedReply) -> bool:
    """As when a model spends all of its tokens on reasoning."""
    return not reply.tool_calls and not without_thoughts(reply.text)


def _content_of(reply: RelayedReply) -> _Content:
    data, prose = _split(without_thoughts(reply.text))
    fields = dict(_fields_in(data, [])) if data is not None else {}
    for number, call in enumerate(reply.tool_calls):
        arguments, rest = _split(call.arguments.strip() or "{}")
        described = {"name": call.name, "arguments": call.arguments if rest.strip() else arguments}
        fields |= _fields_in(described, ["tool_calls", number])
    return _Content(fields, " ".join(prose.split()).removesuffix("."))


def _split(text: str) -> tuple[Any, str]:
    """The JSON in a text, or None, and the rest. It is the whole text, a fenced block, or an object at the end."""
    fenced = CODE_FENCE.search(text)
    candidates = [(text, text)]
    if fenced:
        candidates.append((fenced[1], fenced[0]))
    elif "{" in text:
        candidates.append((text[text.index("{") :],) * 2)
    for written, with_fence in candidates:
        with suppress(ValueError, ArithmeticError):
            data = json.loads(written, parse_float=Decimal, parse_int=Decimal, parse_constant=str)
            if isinstance(data, dict | list):
                return data, text.replace(with_fence, "", 1)
    return None, text


def _fields_in(data: Any, path: list[str | int]) -> Iterator[tuple[str, tuple[type, Any]]]:
    """An empty list or object is a value."""
    if data and isinstance(data, dict | list):
        for step, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _fields_in(part, [*path, step])
    else:
        yield pointer_to(path), (type(data), data)
