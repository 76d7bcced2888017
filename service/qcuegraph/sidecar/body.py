"""Parses a request's body and writes it again, within limits and without ever holding the event loop up.

Python's JSON parser lets no other thread run, and copies each string twice. So the bulk of a large body's base64 is
set aside first. A short mark stands in its place, until the file is wanted or the body is written.
"""

import io
import json  # not orjson, which rounds a whole number of over 64 bits, and refuses half of a surrogate pair
import secrets
import string
from itertools import groupby

from qcuegraph.errors import TooLarge
from qcuegraph.json_size import has_more_syntax
from qcuegraph.settings import MB
from qcuegraph.sidecar.conversation import Json

MAX_SYNTAX_BYTES = 256 << 10  # outside strings: some 20,000 messages
MAX_PARSED_BYTES = 32 * MB  # once its base64 is set aside
MAX_PLAIN_BYTES = 4 * MB  # a body up to this size is parsed as it is
BLOCK_BYTES = 64 << 10  # a block that is all base64 is set aside
KEPT_BYTES = 64  # at the start of a run of such blocks. They may end an escape, or tell what kind of file it is
_BASE64 = (string.ascii_letters + string.digits + "+/").encode()


class ParsedBody:
    """`fields` is the parsed JSON, to be read and edited in place."""

    def __init__(self, body: bytes) -> None:
        """Raises TooLarge past a limit, and ValueError or RecursionError for what is not plain JSON."""
        if has_more_syntax(body, MAX_SYNTAX_BYTES):
            raise TooLarge
        self._mark = b"<%b>" % secrets.token_hex(16).encode()
        self._set_aside: list[memoryview] = []
        parts = [memoryview(body)] if len(body) <= MAX_PLAIN_BYTES else self._without_base64(body)
        if sum(map(len, parts)) > MAX_PARSED_BYTES:
            raise TooLarge
        self.fields: Json = json.loads(b"".join(parts).decode("utf-8-sig", "surrogatepass"))

    def restored(self, text: bytes) -> bytes:
        """Any part of `fields`, with what was set aside put back."""
        if not self._set_aside:
            return text
        first, *rest = text.split(self._mark)
        with io.BytesIO() as whole:
            whole.write(first)
            for number, after in zip(rest[::2], rest[1::2], strict=True):
                run = self._set_aside[int(number)]
                for start in range(0, len(run), BLOCK_BYTES):
                    whole.write(run[start : start + BLOCK_BYTES])
                whole.write(after)
            return whole.getvalue()

    def written(self) -> bytes:
        # Half of a surrogate pair has no form in UTF-8, and becomes the JSON escape that it came as.
        text = json.dumps(self.fields, ensure_ascii=False, separators=(",", ":"))
        return self.restored(text.encode(errors="backslashreplace"))

    def _without_base64(self, body: bytes) -> list[memoryview]:
        def is_base64(start: int) -> bool:
            return not body[start : start + BLOCK_BYTES].translate(None, delete=_BASE64)

        whole, parts, kept_from = memoryview(body), [], 0
        for is_run, blocks in groupby(range(0, len(body) - BLOCK_BYTES, BLOCK_BYTES), is_base64):
            if is_run:
                starts = list(blocks)
                start, end = starts[0] + KEPT_BYTES, starts[-1] + BLOCK_BYTES
                parts += [
                    whole[kept_from:start],
                    memoryview(b"%b%d%b" % (self._mark, len(self._set_aside), self._mark)),
                ]
                self._set_aside.append(whole[start:end])
                kept_from = end
        return [*parts, whole[kept_from:]]
