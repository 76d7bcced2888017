"""Reads request bodies within limits, in memory alone."""

import asyncio
import io
from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import python_multipart
from python_multipart.exceptions import FormParserError
from starlette.requests import Request

from qcuegraph.api.body_budget import BodyBudget, Claim
from qcuegraph.errors import EmptyFile, InvalidRequest, QCueGraphError, TooLarge
from qcuegraph.extraction.source import Source
from qcuegraph.json_size import has_more_values
from qcuegraph.settings import MB

MAX_QUERY_BYTES = MB
MAX_QUERY_VALUES = 1000  # a valid one has under a hundred
HELD_UPLOADS = 4  # times the largest upload: the bytes of all the large bodies in hand
MAX_FIELDS = 100
FORM_PART_BYTES = MB  # parsed at once. The event loop cannot run while a part is copied


async def read_query(
    request: Request, max_values: int = MAX_QUERY_VALUES, if_too_large: QCueGraphError | None = None
) -> bytes:
    """The body of a JSON request, which must be small. `if_too_large` is raised in place of the usual errors."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_QUERY_BYTES:
            raise if_too_large or TooLarge(
                "A JSON request may be 1 MB. Upload the file to /documents, and send its id."
            )
    if has_more_values(body, max_values):
        raise if_too_large or InvalidRequest(
            f"The request has over {max_values} options and values. See /openapi.json."
        )
    return body


class BodyLimiter:
    """Bounds large bodies, each and all together. One is judged by its declared length, and again as it streams."""

    def __init__(self, max_upload_mb: int) -> None:
        self._max_bytes = max_upload_mb * MB
        self._budget = BodyBudget(HELD_UPLOADS * self._max_bytes)

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytes]:
        """The body, whose bytes count as held until the block ends."""
        declared, claim = int(request.headers.get("content-length", 0)), Claim()
        self._check_size(declared)
        self._budget.make_room(claim, declared)
        try:
            yield await self._receive(request, claim)
        finally:
            self._budget.give_back(claim)

    async def _receive(self, request: Request, claim: Claim) -> bytes:
        with io.BytesIO() as body:  # which, unlike a list of parts, is not copied at the end
            async with self._budget.arriving(claim):
                async for part in request.stream():
                    self._check_size(claim.size + len(part))
                    self._budget.take(claim, len(part))
                    body.write(part)
            return body.getvalue()

    def _check_size(self, body_bytes: int) -> None:
        if body_bytes > self._max_bytes:
            raise TooLarge(
                f"The body is past the limit of {self._max_bytes // MB} MB. "
                "Send less, or raise QCUEGRAPH_MAX_UPLOAD_MB."
            )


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
    if any(fields.get("document", [])):
        raise InvalidRequest("document: a form has `file` in its place. To name an uploaded document, send JSON.")
    return Source(files[0], lines[-1].removeprefix(BOM_UTF8)), fields


def as_text(fields: dict[str, list[bytes]], lists: str) -> dict[str, object]:
    """A form's fields. The one that `lists` names has all of its values, and any other its last."""
    try:
        return {
            name: [*map(bytes.decode, given)] if name == lists else given[-1].decode() for name, given in fields.items()
        }
    except UnicodeDecodeError:
        raise InvalidRequest("A field of the form is not UTF-8.") from None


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
        for start in range(0, len(body), FORM_PART_BYTES):
            parser.write(body[start : start + FORM_PART_BYTES])
        parser.finalize()
    except (FormParserError, ValueError):
        raise InvalidRequest("The multipart body is malformed.") from None
    return fields
