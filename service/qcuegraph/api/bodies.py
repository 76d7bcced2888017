"""Reads request bodies within limits, in memory alone."""

import asyncio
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
STALL_S = 60
MAX_FIELDS = 100


async def read_query(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_QUERY_BYTES:
            raise TooLarge("A JSON request may be 1 MB. Upload the file to /documents, and send its id.")
    return body


class Intake:
    """Large bodies. Each is judged by its declared length and again as it streams."""

    def __init__(self, max_upload_mb: int) -> None:
        self._limit = max_upload_mb * MB
        self._held = 0

    @asynccontextmanager
    async def body(self, request: Request) -> AsyncIterator[bytes]:
        self._check(int(request.headers.get("content-length", 0)), 0)
        chunks, size = [], 0
        try:
            async with asyncio.timeout(STALL_S) as stall:
                async for chunk in request.stream():
                    self._check(size + len(chunk), size)
                    chunks.append(chunk)
                    size += len(chunk)
                    self._held += len(chunk)
                    stall.reschedule(asyncio.get_running_loop().time() + STALL_S)
        except BaseException as error:
            self._held -= size
            if isinstance(error, TimeoutError):
                raise InvalidRequest(f"The body stopped arriving for {STALL_S} s. Send it again.") from None
            raise
        body = b"".join(chunks)
        chunks.clear()
        try:
            yield body
        finally:
            self._held -= size

    def _check(self, size: int, counted: int) -> None:
        if size > self._limit:
            raise TooLarge(
                f"The body is past the limit of {self._limit // MB} MB. Send less, or raise QCUEGRAPH_MAX_UPLOAD_MB."
            )
        if self._held + size - counted > HELD_UPLOADS * self._limit:
            raise Busy("Too many large requests are in hand. Try again shortly.")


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
    return Source(files[0], lines[-1].removeprefix(b"\xef\xbb\xbf")), fields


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
