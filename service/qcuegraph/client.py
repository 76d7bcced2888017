"""The Python client. It loads no OCR and no numpy.

with Client() as client:
    print(client.observe("invoice.pdf", "What is the balance due?").box)
"""

import asyncio
import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import httpx2
from pydantic import ValidationError

from qcuegraph.blocking import Blocking, blocking
from qcuegraph.errors import DocumentNotFound, InvalidRequest, QCueGraphError, ServiceUnreachable, from_code
from qcuegraph.given_files import DocumentId, bytes_of, resolve
from qcuegraph.schemas import (
    Answer,
    Answers,
    DocumentStatus,
    Extraction,
    ExtractOptionValues,
    File,
    Observation,
    Observations,
    OptionValues,
    Outline,
    PageGraph,
    Problem,
    SchemaLike,
    SuppliedLine,
    SuppliedLines,
    json_schema_of,
)

DEFAULT_URL = "http://127.0.0.1:8000"
FIRST_POLL_S, LONGEST_POLL_S = 0.02, 0.5  # pauses while a document is read
POLL_GROWTH = 1.3
MIN_RETRY_S, DEFAULT_RETRY_S = 0.1, 2  # pauses before a busy service is tried again
MAX_HASHES = 1024  # of files, that are remembered

_TRY_AGAIN = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


class _Document(NamedTuple):
    id: str
    content: Path | bytes | None  # None where only the id was given


class AsyncClient:
    """Talks to a running service. A file is uploaded only when the service lacks it or has let it expire."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, timeout_s: float = 300, patience_s: float = 60
    ) -> None:
        """Defaults come from QCUEGRAPH_URL and QCUEGRAPH_API_KEY. A busy service is tried again for `patience_s`."""
        key = api_key or os.environ.get("QCUEGRAPH_API_KEY")
        self._url = url or os.environ.get("QCUEGRAPH_URL") or DEFAULT_URL
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx2.AsyncClient(base_url=self._url, headers=headers, timeout=timeout_s)
        self._patience_s = patience_s
        self._hashes: dict[tuple[int, ...], str] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def upload(
        self,
        file: File,
        lines: Sequence[SuppliedLine] | None = None,
        progress: Callable[[DocumentStatus], object] | None = None,
    ) -> DocumentStatus:
        """Sends the file if the service lacks it, and waits until it is ready. `lines` is your own OCR."""
        return await self._upload(await self._identify(file), lines, progress)

    async def status(self, file: File) -> DocumentStatus:
        """How far the service has got with a file. Raises DocumentNotFound if it does not have it."""
        return await self._status((await self._identify(file)).id)

    async def delete(self, file: File) -> None:
        """Removes the file from the service, with all that was made from it."""
        await self._call("DELETE", f"/documents/{(await self._identify(file)).id}")

    async def page(self, file: File, number: int = 1) -> PageGraph:
        """A page's nodes and edges. Pages count from 1."""
        return PageGraph.model_validate_json(await self._get(file, f"pages/{number}"))

    async def outline(self, file: File, max_characters: int | None = None) -> Outline:
        """Each page's headings. `max_characters` caps all of them together."""
        cap = None if max_characters is None else {"max_characters": max_characters}
        return Outline.model_validate_json(await self._get(file, "outline", params=cap))

    async def observe(self, file: File, question: str, **options: Unpack[OptionValues]) -> Observation:
        """Where the evidence is, and what showing it would cost."""
        return Observation.model_validate_json(await self._ask("/observe", file, {"question": question, **options}))

    async def observe_all(
        self, file: File, questions: Sequence[str], **options: Unpack[OptionValues]
    ) -> list[Observation]:
        """`observe` for several questions, in one call."""
        reply = await self._ask("/observe", file, {"questions": list(questions), **options})
        return Observations.model_validate_json(reply).observations

    async def render(self, file: File, question: str, **options: Unpack[OptionValues]) -> bytes:
        """The view, as PNG or JPEG."""
        return await self._ask("/render", file, {"question": question, **options})

    async def answer(self, file: File, question: str, **options: Unpack[OptionValues]) -> Answer:
        """The reader's answer from the view, with the places where it stands."""
        return Answer.model_validate_json(await self._ask("/answer", file, {"question": question, **options}))

    async def answer_all(self, file: File, questions: Sequence[str], **options: Unpack[OptionValues]) -> list[Answer]:
        """`answer` for several questions, in one call."""
        reply = await self._ask("/answer", file, {"questions": list(questions), **options})
        return Answers.model_validate_json(reply).answers

    async def extract(self, file: File, schema: SchemaLike, **options: Unpack[ExtractOptionValues]) -> Extraction:
        """The schema filled in by the reader, with each value checked against the page."""
        reply = await self._ask("/extract", file, {"schema": json_schema_of(schema), **options})
        return Extraction.model_validate_json(reply)

    async def _ask(self, path: str, file: File, query: dict[str, object]) -> bytes:
        document = await self._identify(file)
        return await self._call_or_upload(document, "POST", path, json={"document": document.id, **query})

    async def _get(self, file: File, part: str, **request: Any) -> bytes:
        document = await self._identify(file)
        return await self._call_or_upload(document, "GET", f"/documents/{document.id}/{part}", **request)

    async def _call_or_upload(self, document: _Document, method: str, path: str, **request: Any) -> bytes:
        """A call about a document, which is uploaded if the service never had it or has let it expire."""
        try:
            return (await self._call(method, path, **request)).content
        except DocumentNotFound:
            await self._upload(document)
            return (await self._call(method, path, **request)).content

    async def _upload(
        self,
        document: _Document,
        lines: Sequence[SuppliedLine] | None = None,
        progress: Callable[[DocumentStatus], object] | None = None,
    ) -> DocumentStatus:
        status = await self._send_unless_there(document, lines)
        pause = FIRST_POLL_S
        while status.status == "processing":
            if progress:
                progress(status)
            await asyncio.sleep(pause)
            pause = min(POLL_GROWTH * pause, LONGEST_POLL_S)
            status = await self._status(status.id)
        if status.error:
            raise from_code(status.error.code, status.error.detail)
        return status

    async def _send_unless_there(self, document: _Document, lines: Sequence[SuppliedLine] | None) -> DocumentStatus:
        if document.content is None:
            if lines is not None:
                raise InvalidRequest("`lines` are uploaded with their file. Give the file, and not its id.")
            return await self._status(document.id)
        if lines is None:
            with suppress(DocumentNotFound):
                if (status := await self._status(document.id)).status != "failed":
                    return status
        data = await bytes_of(document.content)
        body = (
            {"content": data}
            if lines is None
            else {"files": {"file": data, "lines": SuppliedLines.dump_json(list(lines))}}
        )
        reply = await self._call("POST", "/documents", headers={"Prefer": "respond-async"}, **body)
        return DocumentStatus.model_validate_json(reply.content)

    async def _status(self, document_id: str) -> DocumentStatus:
        return DocumentStatus.model_validate_json((await self._call("GET", f"/documents/{document_id}")).content)

    async def _identify(self, file: File) -> _Document:
        """A path is hashed again only when its file has changed."""
        given = await resolve(file)
        if isinstance(given, DocumentId):
            return _Document(given.id, None)
        if isinstance(given, bytes):
            return _Document(hashlib.sha256(given).hexdigest(), given)
        facts = given.stat()
        version = facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
        if version not in self._hashes:
            digest = hashlib.sha256(await bytes_of(given)).hexdigest()
            if len(self._hashes) >= MAX_HASHES:
                self._hashes.clear()
            self._hashes[version] = digest
        return _Document(self._hashes[version], given)

    async def _call(self, method: str, path: str, **request: Any) -> httpx2.Response:
        waited = 0.0
        while True:
            try:
                reply = await self._http.request(method, path, **request)
            except httpx2.TransportError as error:
                raise ServiceUnreachable(
                    f"No reply from {self._url} ({type(error).__name__}). Is `qcuegraph serve` running there?"
                ) from error
            if reply.is_success:
                return reply
            retry_after = reply.headers.get("Retry-After", "")
            pause = max(MIN_RETRY_S, int(retry_after)) if retry_after.isdecimal() else DEFAULT_RETRY_S
            waited += pause
            if reply.status_code not in _TRY_AGAIN or waited > self._patience_s:
                raise _error_in(reply)
            await asyncio.sleep(pause)


def _error_in(reply: httpx2.Response) -> QCueGraphError:
    try:
        problem = Problem.model_validate_json(reply.content)
    except ValidationError:
        return ServiceUnreachable(
            f"{reply.url.host} answered with status {reply.status_code}, and not as Q-CueGraph does."
        )
    return from_code(problem.code, problem.detail)


class Client(Blocking[AsyncClient]):
    """`AsyncClient`, for code that does not await."""

    def __init__(self, url: str | None = None, api_key: str | None = None, **waits: float) -> None:
        super().__init__(AsyncClient(url, api_key, **waits))

    upload = blocking(AsyncClient.upload)
    status = blocking(AsyncClient.status)
    delete = blocking(AsyncClient.delete)
    page = blocking(AsyncClient.page)
    outline = blocking(AsyncClient.outline)
    observe = blocking(AsyncClient.observe)
    observe_all = blocking(AsyncClient.observe_all)
    render = blocking(AsyncClient.render)
    answer = blocking(AsyncClient.answer)
    answer_all = blocking(AsyncClient.answer_all)
    extract = blocking(AsyncClient.extract)
