"""Reads request bodies within limits, in memory alone."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import python_multipart
from python_multipart.exceptions import FormParserError
from starlette.requests import Request

from qcuegraph.errors import Busy, EmptyFile, InvalidRequest, TooLarge
from qcuegraph.extraction.source import Source
from qcuegraph.settings import MB

MAX_QUERY_BYTES = MB
HELD_UPLOADS = 8  # times the largest upload: the bytes of all the large bodies in hand
STALL_S = 60  # without a byte, after which a body is given up
MAX_FIELDS = 100


async def read_query(request: Request) -> bytes:
    """The body of a JSON request, which must be small."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_QUERY_BYTES:
            raise TooLarge("A JSON request may be 1 MB. Upload the file to /documents, and send its id.")
    return body


class BodyLimiter:
    """Bounds large bodies, each and all together. One is judged by its declared length, and again as it streams."""

    def __init__(self, max_upload_mb: int) -> None:
        self._max_bytes = max_upload_mb * MB
        self._held_bytes = 0

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytes]:
        """The body, whose bytes count as held until the block ends."""
        declared = int(request.headers.get("content-length", 0))
        self._check(declared, further_bytes=declared)
        chunks, size = [], 0
        try:
            async with _until_stalled() as deadline:
                async for chunk in request.stream():
                    self._check(size + len(chunk), further_bytes=len(chunk))
                    chunks.append(chunk)
                    size += len(chunk)
                    self._held_bytes += len(chunk)
                    deadline.reschedule(asyncio.get_running_loop().time() + STALL_S)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self._held_bytes -= size

    def _check(self, body_bytes: int, further_bytes: int) -> None:
        if body_bytes > self._max_bytes:
            raise TooLarge(
                f"The body is past the limit of {self._max_bytes // MB} MB. "
                "Send less, or raise QCUEGRAPH_MAX_UPLOAD_MB."
            )
        if self._held_bytes + further_bytes > HELD_UPLOADS * self._max_bytes:
            raise Busy("Too many large requests are in hand. Try again shortly.")


@asynccontextmanager
async def _until_stalled() -> AsyncIterator[asyncio.Timeout]:
    try:
        async with asyncio.timeout(STALL_S) as deadline:
            yield deadline
    except TimeoutError:
        raise InvalidRequest(f"The body stopped arriving for {STALL_S} s. Send it again.") from None


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


async def read_form(request: Request, body: bytes) -> tuple[Source, dict[str, list[bytes]]]:
    """The `file` field with its `lines`, and the other fields."""
    fields = await asyncio.to_thread(_parse_form, request.headers["content-type"], body)
    files, lines = fields.pop("file", []), fields.pop("lines", [b""])
    if not files:
        raise EmptyFile("The form has no field named `file`, or is cut off.")
    if len(files) > 1:
        raise InvalidRequest("file: send one file in a request.")
    return Source(files[0], lines[-1].removeprefix(BOM_UTF8)), fields


def _parse_form(content_type: str, body: bytes) -> dict[str, list[bytes]]:
    """Starlette's parser would put large files on disk, which a read-only container does not have."""
    fields: dict[str, list[bytes]] = {}

    def keep(part: Any) -> None:
        if sum(map(len, fields.values())) >= MAX_FIELDS:
            raise InvalidRequest(f"A form may have {MAX_FIELDS} fields.")
        value = part.file_object.getvalue() if hasattr(part, "file_object") else part.value
        fields.setdefault((part.field_name or b"").decode(errors="replace"), []).append(value or b"")

    try:
        config = {"MAX_MEMORY_FILE_SIZE": len(body) + 1}
        parser = python_multipart.create_form_parser(
            {"Content-Type": content_type.encode("latin-1")}, keep, keep, config=config
        )
        parser.write(body)
        parser.finalize()
    except (FormParserError, ValueError):
        raise InvalidRequest("The multipart body is malformed.") from None
    return fields
