"""Measures JSON before it is parsed. A parser takes up to a hundred bytes a byte for `[{},{},…]`, and never pauses."""

from collections.abc import Iterator

PART_BYTES = 256 << 10  # scanned at once, in a few milliseconds at worst. Other threads run between parts
_WHITESPACE = b" \t\r\n"


def has_more_values(json: bytes, limit: int) -> bool:
    """Whether it has more than about `limit` values, counting those inside lists and objects."""
    if len(json) <= limit:
        return False
    count = 0
    for syntax in _outside_strings(json):
        count += syntax.count(b",") + syntax.count(b"[") + syntax.count(b"{")
        if count > limit:
            return True
    return False


def has_more_syntax(json: bytes, limit_bytes: int) -> bool:
    """Whether its brackets, quotes, numbers and the like take more than `limit_bytes`. What strings say is free."""
    if len(json) <= limit_bytes:
        return False
    size = 0
    for syntax in _outside_strings(json):
        size += len(syntax.translate(None, delete=_WHITESPACE))
        if size > limit_bytes:
            return True
    return False


def _outside_strings(json: bytes) -> Iterator[bytes]:
    """A part at a time, with a quote in place of each string."""
    is_in_string, open_escape = False, b""
    for start in range(0, len(json), PART_BYTES):
        part = open_escape + json[start : start + PART_BYTES]
        if b"\\" in part:
            part = part.replace(b"\\\\", b"").replace(b'\\"', b"")
        open_escape = b"\\" if part.endswith(b"\\") else b""
        if is_in_string and b'"' not in part:  # as in most of an image
            continue
        pieces = part.split(b'"')
        yield b'"'.join(pieces[1::2] if is_in_string else pieces[::2])
        if len(pieces) % 2 == 0:
            is_in_string = not is_in_string
