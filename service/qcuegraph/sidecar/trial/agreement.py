"""Whether two replies to one request say the same. JSON and calls to tools are compared field by field."""

import calendar
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from qcuegraph.json_pointer import pointer_to
from qcuegraph.reader.replies import is_still_thinking, without_thoughts
from qcuegraph.sidecar.replies import RelayedReply

MAX_FALSE_STARTS = 200  # brackets that open no JSON, after which the rest of a reply is taken as prose

_BLOCK = "[JSON]"  # stands in the prose for a block of JSON that was taken out of it
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=str)
_OPENING = re.compile(r"[\[{]")
_WRAPPING = re.compile(r"```(?:json)?|</?json>", re.IGNORECASE)
_KEY = re.compile(r'"[^"\n]*"\s*:')
_MONTHS = "|".join(calendar.month_name[1:] + calendar.month_abbr[1:])
_NUMBER = re.compile(
    rf"""
    [-−–(]? (?:[$€£¥₹₩₽₺฿]\ ?)? [-−–]? (?<![A-Za-z\d])  # its sign and its currency
    (?:\.|[A-Za-z]*) \d (?:[A-Za-z\d]|[.,]\d)* [-−–%]?  # with any letters that it touches, as in an identifier
    | (?i: (?<=\d[ -])(?:{_MONTHS}|thousand|million|billion|trillion)\b | \b(?:{_MONTHS})(?=[ .-]+\d) )
    """,
    re.VERBOSE,
)

Result = Literal[
    "same",
    "same_fields",  # the same JSON or calls, with other words around them
    "same_numbers",  # prose in other words, with the same numbers in the same order
    "different",
    "rejected",  # the reader took the original, and refused the second request as a bad one
    "failed",  # the second call got no reply, which says nothing about its images
]
Fields = dict[str, tuple[type, Any]]  # by JSON Pointer. Each value comes after its type, since Python takes true for 1


@dataclass(frozen=True)
class Comparison:
    """Fields are named by their JSON Pointers. Prose has none."""

    result: Result
    same_fields: list[str] = field(default_factory=list)
    different_fields: list[str] = field(default_factory=list)


class _Content(NamedTuple):
    fields: Fields
    prose: str  # whatever is not JSON


def compare(original: RelayedReply, second: RelayedReply) -> Comparison:
    """A field that only one of them has is a different one."""
    first, other = _content_of(original), _content_of(second)
    pointers = list(first.fields | other.fields)
    same = [pointer for pointer in pointers if first.fields.get(pointer) == other.fields.get(pointer)]
    different = [pointer for pointer in pointers if first.fields.get(pointer) != other.fields.get(pointer)]
    return Comparison("different" if different else _by_words(first.prose, other.prose, bool(same)), same, different)


def _by_words(original: str, second: str, has_fields: bool) -> Result:
    """For the prose of two replies that differ in no field."""
    if original == second:
        return "same"
    if _KEY.search(original) or _KEY.search(second):  # JSON that is cut off or broken, whose values were not compared
        return "different"
    numbers, other_numbers = _numbers_in(original), _numbers_in(second)
    if has_fields:  # only one of them may name the invoice before its data
        return "different" if numbers and other_numbers and numbers != other_numbers else "same_fields"
    return "same_numbers" if numbers and numbers == other_numbers else "different"


def says_nothing(reply: RelayedReply) -> bool:
    """As when a model spends all of its tokens on reasoning."""
    return not reply.tool_calls and not _said(reply)


def _said(reply: RelayedReply) -> str:
    text = without_thoughts(reply.text)
    return "" if is_still_thinking(text) else text


def _content_of(reply: RelayedReply) -> _Content:
    fields, prose = _split(_said(reply))
    for number, call in enumerate(reply.tool_calls):
        arguments, prefix = _split(call.arguments.strip() or "{}"), f"/tool_calls/{number}"
        fields[f"{prefix}/name"] = str, call.name
        of_arguments = arguments.fields if arguments.prose == _BLOCK else {"": (str, call.arguments)}
        fields |= {f"{prefix}/arguments{pointer}": value for pointer, value in of_arguments.items()}
    return _Content(fields, prose)


def _split(text: str) -> _Content:
    """Each block of JSON in a text, and the rest. The pointers of a second block start with /block_2."""
    if _KEY.match(text):  # the caller began the reply itself, with a bracket
        text = "{" + text
    fields: Fields = {}
    prose, position, blocks, false_starts = "", 0, 0, 0
    while false_starts < MAX_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        prose += text[position : opening.start()]
        if block := _block_at(text, opening.start(), [f"block_{blocks + 1}"] if blocks else []):
            fields, position, blocks = fields | block.fields, block.end, blocks + 1
            prose += f" {_BLOCK} "
        else:
            prose, position, false_starts = prose + opening[0], opening.end(), false_starts + 1
    prose += text[position:]
    if fields:
        prose = _WRAPPING.sub("", prose)
    return _Content(fields, " ".join(prose.split()).removesuffix("."))


class _Block(NamedTuple):
    fields: Fields
    end: int


def _block_at(text: str, start: int, path: list[str | int]) -> _Block | None:
    """None where no JSON starts there. Nor is a footnote's "[1]" or a tick box's "[ ]" JSON, in a line of prose."""
    with suppress(ValueError, ArithmeticError, RecursionError):
        data, end = _DECODER.raw_decode(text, start)
        is_plain_list = isinstance(data, list) and all(isinstance(item, Decimal) for item in data)
        is_alone_on_its_lines = text[start - 1 : start] in ("", "\n") and text[end : end + 1] in ("", "\n")
        if is_alone_on_its_lines or not is_plain_list:
            return _Block(dict(_fields_in(data, path)), end)
    return None


def _fields_in(data: Any, path: list[str | int]) -> Iterator[tuple[str, tuple[type, Any]]]:
    """An empty list or object is a value."""
    if data and isinstance(data, dict | list):
        for step, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _fields_in(part, [*path, step])
    else:
        yield pointer_to(path), (type(data), data)


def _numbers_in(prose: str) -> list[str]:
    """With the months and the words of scale that go with them. Markdown's emphasis plays no part."""
    return [number.replace(" ", "") for number in _NUMBER.findall(prose.replace("*", ""))]
