"""JSON Pointers, as RFC 6901 has them: `/items/0/price`."""

from collections.abc import Iterable
from typing import Any


def pointer_to(path: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def follow(pointer: str, data: Any) -> Any:
    """Raises LookupError where there is nothing at the pointer."""
    for step in pointer.split("/")[1:]:
        if isinstance(data, list) and step.isdecimal():
            data = data[int(step[:9])]
        elif isinstance(data, dict):
            data = data[step.replace("~1", "/").replace("~0", "~")]
        else:
            raise LookupError(pointer)
    return data
