"""JSON Pointers, as RFC 6901 has them: `/items/0/price`."""

from collections.abc import Iterable
from typing import Any

MAX_INDEX_DIGITS = 9  # that are read of a list's index. No list is so long, and `int` refuses thousands of digits


def pointer_to(path: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def follow(pointer: str, data: Any) -> Any:
    """Raises LookupError where there is nothing at the pointer."""
    for step in pointer.split("/")[1:]:
        if isinstance(data, list) and step.isdecimal():
            data = data[int(step[:MAX_INDEX_DIGITS])]
        elif isinstance(data, dict):
            data = data[step.replace("~1", "/").replace("~0", "~")]
        else:
            raise LookupError(pointer)
    return data
