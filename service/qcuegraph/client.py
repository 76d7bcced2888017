"""The Python client. It loads no OCR and no numpy.

with Client() as client:
    print(client.observe("invoice.pdf", "What is the balance due?").box)
"""

import asyncio
import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, Unpack

import httpx2
from pydantic import ValidationError

from qcuegraph.blocking import Blocking, blocking
from qcuegraph.errors import DocumentNotFound, QCueGraphError, ServiceUnreachable, from_code
from qcuegraph.schemas import (
    Answer,
    Answers,
    DocumentStatus,
    Observation,
    Observations,
    OptionValues,
    PageGraph,
    Problem,
    SuppliedLine,
    SuppliedLines,
)

DEFAULT_URL = "http://127.0.0.1:8000"
POLL_S = (0.02, 0.5)  # the first and the longest pause while a document is read
MAX_HASHES = 1024

File = str | os.PathLike[str] | bytes | DocumentStatus
"""A path, a file's bytes, or what `upload` returned."""


class AsyncClient:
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
        status = None
        if lines is None:
            with suppress(DocumentNotFound):
                status = await self.status(file)
        if status is None or status.status == "failed":
            status = await self._send(file, lines)
        pause = POLL_S[0]
        while status.status == "processing":
            if progress:
                progress(status)
            await asyncio.sleep(pause)
            pause, status = min(1.3 * pause, POLL_S[1]), await self.status(status)
        if status.error:
            raise from_code(status.error.code, status.error.detail)
        return status

    async def status(self, file: File) -> DocumentStatus:
        return DocumentStatus.model_validate_json(
            (await self._call("GET", f"/documents/{await self._id(file)}")).content
        )

    async def delete(self, file: File) -> None:
        await self._call("DELETE", f"/documents/{await self._id(file)}")

    async def page(self, file: File, number: int = 1) -> PageGraph:
        path = f"/documents/{await self._id(file)}/pages/{number}"
        return PageGraph.model_validate_json(await self._about(file, "GET", path))

    async def observe(self, file: File, question: str, **options: Unpack[OptionValues]) -> Observation:
        return Observation.model_validate_json(await self._ask("/observe", file, {"question": question, **options}))

    async def observe_all(
        self, file: File, questions: Sequence[str], **options: Unpack[OptionValues]
    ) -> list[Observation]:
        reply = await self._ask("/observe", file, {"questions": list(questions), **options})
        return Observations.model_validate_json(reply).observations

    async def render(self, file: File, question: str, **options: Unpack[OptionValues]) -> bytes:
        """The view, as PNG or JPEG."""
        return await self._ask("/render", file, {"question": question, **options})

    async def answer(self, file: File, question: str, **options: Unpack[OptionValues]) -> Answer:
        return Answer.model_validate_json(await self._ask("/answer", file, {"question": question, **options}))

    async def answer_all(self, file: File, questions: Sequence[str], **options: Unpack[OptionValues]) -> list[Answer]:
        return Answers.model_validate_json(
            await self._ask("/answer", file, {"questions": list(questions), **options})
        ).answers

    async def _ask(self, path: str, file: File, query: dict[str, object]) -> bytes:
        return await self._about(file, "POST", path, json={"document": await self._id(file), **query})

    async def _about(self, file: File, method: str, path: str, **request: Any) -> bytes:
        """A call about a document, which is uploaded if the service never had it or has let it expire."""
        try:
            return (await self._call(method, path, **request)).content
        except DocumentNotFound:
            await self.upload(file)
            return (await self._call(method, path, **request)).content

    async def _send(self, file: File, lines: Sequence[SuppliedLine] | None) -> DocumentStatus:
        if isinstance(file, DocumentStatus):
            raise DocumentNotFound
        data = file if isinstance(file, bytes) else await asyncio.to_thread(Path(file).read_bytes)
        body = (
            {"content": data}
            if lines is None
            else {"files": {"file": data, "lines": SuppliedLines.dump_json(list(lines))}}
        )
        reply = await self._call("POST", "/documents", headers={"Prefer": "respond-async"}, **body)
        return DocumentStatus.model_validate_json(reply.content)

    async def _id(self, file: File) -> str:
        """A path is hashed again only when its file has changed."""
        if isinstance(file, DocumentStatus):
            return file.id
        if isinstance(file, bytes):
            return hashlib.sha256(file).hexdigest()
        facts = os.stat(file)  # noqa: PTH116 - quicker than making a Path
        version = facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
        if version not in self._hashes:
            digest = await self._id(await asyncio.to_thread(Path(file).read_bytes))
            if len(self._hashes) >= MAX_HASHES:
                self._hashes.clear()
            self._hashes[version] = digest
        return self._hashes[version]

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
            asked = reply.headers.get("Retry-After", "")
            pause = max(0.1, int(asked)) if asked.isdecimal() else 2
            if reply.status_code not in (429, 503) or (waited := waited + pause) > self._patience_s:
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
    observe = blocking(AsyncClient.observe)
    observe_all = blocking(AsyncClient.observe_all)
    render = blocking(AsyncClient.render)
    answer = blocking(AsyncClient.answer)
    answer_all = blocking(AsyncClient.answer_all)
